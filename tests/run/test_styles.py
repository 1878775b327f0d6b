"""Whatever is right after a plain `import` gets full marks, and home says what grading says."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import ROOT, grade, write_class

STYLES = {
    name: case
    for path in sorted(Path(__file__).with_name("styles").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text("utf-8")).items()
    if [*sys.version_info[:2]] <= case.get("last_python", [4])
}


def files_of(case):
    newline, encoding = case.get("newline", "\n"), case.get("encoding", "utf-8")
    return {path: text.replace("\n", newline).encode(encoding) for path, text in case["files"].items()}


def verdicts_of(script, folder):
    command = [sys.executable, "-P", Path(__file__).with_name(script), folder]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=ROOT, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """For each way of checking, each style's statuses by exercise."""
    folder = tmp_path_factory.mktemp("styles")
    results = grade(folder, {name: files_of(case) for name, case in STYLES.items()})
    graded = {id: {e["id"]: e["status"] for e in s["exercises"].values()} for id, s in results.items()}
    homes = {
        name: {f"exercises/{p}": data for p, data in files_of(case).items()} for name, case in STYLES.items()
    }
    write_class(folder / "homes", homes)
    (folder / "homes" / "wanted.json").write_text(
        json.dumps({n: case["exercises"] for n, case in STYLES.items()})
    )
    at_home = verdicts_of("check_homes.py", folder / "homes")
    return {"grading": graded, "home": at_home, "import": verdicts_of("check_imports.py", folder / "homes")}


def test_grading_and_home_agree_with_a_plain_import(verdicts):
    assert len(STYLES) >= 150
    failures = {
        (way, name, exercise): statuses[name].get(exercise)
        for way, statuses in verdicts.items()
        for name, case in STYLES.items()
        for exercise in case["exercises"]
        if statuses[name].get(exercise) != "passed"
    }
    assert failures == {}
    assert verdicts["home"] == verdicts["grading"]
