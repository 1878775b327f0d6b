"""What a handout holds, and what it must not."""

import ast
import hashlib
import io
import shutil
import zipfile

from helpers import GRADER, ROOT, all_solutions, grader, solution
from student_home import Home

from grader.course import load_course
from grader.publish.handout import handout_files

SECRET = "the answer is 42"


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def with_archive(files):
    with zipfile.ZipFile(io.BytesIO(files["course.pyz"])) as archive:
        return {**files, **{name: archive.read(name) for name in archive.namelist()}}


def functions(text):
    return {ast.dump(node) for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)}


def assert_no_secret(files):
    secret = {dump for path in (ROOT / "solutions").rglob("*.py") for dump in functions(path.read_bytes())}
    for name, content in with_archive(files).items():
        assert not {"solutions", "hidden", "catalogue", "bundled", "publish"} & set(name.split("/")), name
        assert SECRET.encode() not in content, name
        if name.endswith(".py"):
            assert not functions(content) & secret, name
    assert files["exercises/mean.py"].count(b"raise NotImplementedError") == 5


def test_solved_exercises_and_stray_files_stay_behind(tmp_path):
    course = tmp_path / "course"
    for name in ("exercises", "solutions"):
        shutil.copytree(ROOT / name, course / name)
    for name, text in all_solutions().items():
        (course / "exercises" / name).write_text(f"{text}\n# {SECRET}", "utf-8")
    strays = "mean.py~ answers.py checks/answers.py lessons/en/notes.md lessons/figures/a.png hints/old.toml"
    for name in (*strays.split(), "__pycache__/mean.pyc", "settings.toml"):
        (course / "exercises" / name).parent.mkdir(exist_ok=True)
        (course / "exercises" / name).write_text(f"# {SECRET}")
    assert grader("handout", tmp_path / "handout", "--course", course, command=GRADER).returncode == 0
    files = contents(tmp_path / "handout")
    assert_no_secret(files)
    clean = handout_files(load_course(ROOT))
    assert {name for name in {*files, *clean} if files.get(name) != clean.get(name)} == set()


def test_an_installed_wheel_makes_the_same_handout(wheel_environment, tmp_path):
    settings = tmp_path / "week.toml"
    settings.write_text('exercises = ["mean", "proofs"]')
    installed = {"command": [wheel_environment / "bin/grader"], "cwd": tmp_path}
    done = grader("handout", "handout", "--settings", settings, **installed)
    assert done.returncode == 0, done.stderr
    files = contents(tmp_path / "handout")
    assert_no_secret(files)
    assert files.keys() == handout_files(load_course(ROOT, settings)).keys()


def test_every_module_loads_with_only_the_handouts_libraries(home):
    files = with_archive(contents(home.folder))
    names = [name.removesuffix(".py").replace("/", ".") for name in files if name.endswith(".py")]
    names = [name for name in names if name.startswith("grader.") and not name.endswith("__")]
    # Only a course whose cases are not stored needs Hypothesis.
    names.remove("grader.checks.drawing")
    assert not (home.folder / "grader").exists()
    assert home.run("-c", f"import {', '.join(names)}").returncode == 0
    assert home.run("-c", "import importlib.util as u; print(u.find_spec('rich'))").stdout == "None\n"
    listed = home.grader("--help").stdout
    assert "watch" in listed and "handout" not in listed
    home.write(mean=solution("mean"))
    home.grader("plot", "running_mean")
    assert (home.folder / "figures" / "running_mean.png").exists()


def test_installing_gives_the_grader_command(home, install):
    command = [install("from-handout", f"--editable={home.folder}") / "bin/grader"]
    assert "Hand in" in grader("submit", command=command, cwd=home.folder / "exercises").stdout


def test_settings_choose_exercises_points_and_language(tmp_path, student_python):
    settings = tmp_path / "week.toml"
    settings.write_text(
        'language = "zh"\nexercises = ["mean.update_mean", "proofs"]\npoints.mean.update_mean = 7.5'
    )
    grader("handout", tmp_path / "week.zip", "--settings", settings)
    with zipfile.ZipFile(tmp_path / "week.zip") as archive:
        archive.extractall(tmp_path)
    files = contents(tmp_path / "week")
    assert b"def batch_mean" not in files["exercises/mean.py"]
    assert not [
        name for name in with_archive(files) if name.endswith("/convergence.py") or "lessons/en" in name
    ]
    assert "安装" in files["README.md"].decode()
    output = Home(tmp_path / "week", student_python).pytest().stdout
    assert "0 / 7.5" in output and "16 not started" in output
    assert "exists already" in grader("handout", tmp_path / "week.zip").stderr


def test_a_refresh_keeps_all_work_and_drops_what_is_no_longer_set(home, tmp_path):
    home.write(mean="import math", proofs="# my idea", tools="mine = 1")
    (home.folder / "README.md").write_text("my notes")
    # As the first release's handouts have it.
    (home.folder / "grader/__pycache__").mkdir(parents=True)
    (home.folder / "grader/cli.py").touch()
    with (home.folder / ".handout").open("a") as manifest:
        manifest.write(f"{hashlib.sha256().hexdigest()[:16]} grader/cli.py\n")
    before = contents(home.folder)
    (tmp_path / "week.toml").write_text('exercises = ["mean", "robbins_monro.dvoretzky"]')
    done = grader("handout", home.folder, "--settings", tmp_path / "week.toml")
    after = contents(home.folder)
    for name in ("exercises/mean.py", "exercises/proofs.py", "exercises/tools.py", "README.md"):
        assert after[name] == before[name]
    assert done.stdout.count("left alone") == 3
    assert "exercises/convergence.py" not in after
    assert not (home.folder / "grader").exists()
    assert after["exercises/robbins_monro.py"].count(b"def ") == 1


def test_other_folders_are_not_written_over(tmp_path, tmp_path_factory):
    settings = tmp_path_factory.mktemp("settings") / "week.toml"
    settings.write_text('exercises = ["mean.update_mean"]')
    (tmp_path / "README.md").write_text("mine")
    assert "is in the way" in grader("handout", tmp_path, "--settings", settings).stderr
    (tmp_path / "solutions").mkdir()
    assert "part of the course itself" in grader("handout", tmp_path).stderr
    assert contents(tmp_path) == {"README.md": b"mine"}
