"""What the code imports is declared, and a Hypothesis that cannot be made repeatable is refused."""

import ast
import re
import sys
import tomllib
from importlib import metadata

from helpers import ROOT, grader
from packaging.utils import canonicalize_name


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = [project["name"], *project["dependencies"], *project["optional-dependencies"]["nbgrader"]]
    declared = {canonicalize_name(re.match(r"[\w-]+", requirement)[0]) for requirement in requirements}
    imported = {
        (getattr(node, "module", None) or alias.name).partition(".")[0]
        for package in ("grader", "exercises", "solutions")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    } - {*sys.stdlib_module_names, "grader", "exercises", "solutions"}
    distributions = metadata.packages_distributions()
    assert "numpy" in imported
    assert {canonicalize_name(distributions.get(name, [name])[0]) for name in imported} - declared == set()


def test_a_hypothesis_without_the_patched_name_stops_grading(tmp_path):
    script = (
        "from hypothesis.internal.conjecture import providers; del providers.is_local_module_file;"
        "from grader.cli import main; raise SystemExit(main())"
    )
    work = ROOT / "examples/class/example-unfinished/mean.py"
    done = grader("grade", work, "--out", tmp_path, command=[sys.executable, "-c", script])
    assert done.returncode == 2
    assert "is_local_module_file" in done.stderr
