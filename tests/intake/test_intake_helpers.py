"""What goes along with a student's modules, at home and in grading."""

import shutil
import subprocess
import sys

import pytest
from helpers import all_work
from platforms import notebook, write_tree, zipped

from grader.course import load_course
from grader.intake import read_submission, read_submissions
from grader.intake.helpers import MAX_DATA, MAX_HELPERS
from grader.jupyter.source_notebooks import write_notebooks
from grader.publish.handout import write_folder
from grader.student.submit import pack
from grader.student.work import read_work
from grader.submission import DATA, file_name

ANSWER = "def batch_mean(samples):\n    return VALUE\n"
HERE = "import sys, pathlib\nhere = pathlib.Path(__file__).parent\n"
TOOL = "VALUE = 7\n"
# How mean.py comes by VALUE, and the files that it needs for that.
STYLES = {
    "import": ("from exercises.tools import VALUE", {"tools.py": TOOL}),
    "importlib": (
        "import importlib\nVALUE = importlib.import_module('exercises.to' + 'ols').VALUE",
        {"tools.py": TOOL},
    ),
    "sys.path": (
        HERE + "sys.path.append(str(here / 'my-lib'))\nfrom tools import VALUE",
        {"my-lib/tools.py": "from deeper import VALUE", "my-lib/deeper.py": TOOL, "other/tools.py": "x = 1"},
    ),
    "pkgutil": (
        "import pkgutil\nfrom . import rules\n"
        "found = pkgutil.iter_modules(rules.__path__, 'exercises.rules.')\n"
        "VALUE = sum(pkgutil.resolve_name(module.name).N for module in found)",
        {"rules/__init__.py": "", "rules/a.py": "N = 3", "rules/b.py": "N = 4"},
    ),
    "runpy": (
        HERE + "import runpy\nVALUE = runpy.run_path(str(here / 'v1.2.py'))['VALUE']",
        {"v1.2.py": TOOL},
    ),
    "exec": (HERE + "exec(open(here / 'my tools.py').read())", {"my tools.py": TOOL}),
    "json": (
        HERE + "import json\nVALUE = json.load(open(here / 'data' / 'rate.json'))",
        {"data/rate.json": "7"},
    ),
    "bytes": (
        HERE + "VALUE = (here / ('table' + '.npy')).read_bytes()[0] - 248",
        {"table.npy": b"\xff\0\r\n"},
    ),
    "glob": (
        HERE + "VALUE = sum(int(p.read_text()) for p in here.glob('*.csv'))",
        {"a.csv": "3", "b.csv": "4"},
    ),
    "a helper's data": (
        "from .lib.tools import VALUE",
        {"lib/tools.py": HERE + "VALUE = int((here / 'n.txt').read_text())", "lib/n.txt": "7"},
    ),
    "a library's name": ("from .statistics import VALUE", {"statistics.py": TOOL}),
    "a folder above": ("from tools import VALUE", {"../tools.py": TOOL}),
    "beside a copy": ("from .tools import VALUE", {"tools.py": TOOL, "tools 2.py": "", "old/tools.py": ""}),
}


def texts(sources):
    return {key: source.text for key, source in sources.items()}


def hand_in(tmp_path, files):
    return read_submission(write_tree(tmp_path, files), load_course(), "ada")


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handout")
    write_folder(load_course(), folder)
    return folder


@pytest.fixture
def home(pristine, tmp_path):
    return load_course(shutil.copytree(pristine, tmp_path / "handout"))


@pytest.mark.parametrize(("code", "files"), STYLES.values(), ids=STYLES)
def test_home_the_zip_and_the_whole_folder_give_the_same_working_files(home, tmp_path, code, files):
    write_tree(home.public, {"mean.py": f"{code}\n{ANSWER}"} | files)
    sources = read_work(home)
    pack(home, home.root / "submission.zip")
    for handed_in in (home.root / "submission.zip", home.root):
        submission = read_submission(handed_in, home, "ada")
        assert texts(submission.sources) == texts(sources)
        assert [note for note in submission.files if note.fate == "flagged"] == []

    copies = {
        str(file_name(key, source.path)): source.text.encode("latin-1" if key.startswith(DATA) else "utf-8")
        for key, source in sources.items()
    }
    folder = write_tree(tmp_path / "scratch" / "exercises", copies)
    script = "import sys; sys.path += ['.', 'exercises']; import exercises.mean as m; print(m.batch_mean(0))"
    assert subprocess.check_output([sys.executable, "-IS", "-c", script], cwd=folder.parent).strip() == b"7"


def test_the_courses_files_and_unnamed_ones_stay_behind(home):
    code = "import importlib, figures, checks, notation\n'hints lessons course.toml *.toml README.md'\n__import__(x)\n"
    write_tree(home.public, {"mean.py": code + ANSWER, "unnamed.json": "", "notation.pyc": ""})
    assert list(read_work(home)) == list(home.modules)
    assert list(read_submission(home.root, home, "ada").sources) == list(home.modules)


def test_the_courses_own_notebooks_bring_nothing_along_and_raise_no_flag(tmp_path):
    course = load_course()
    write_notebooks(course, tmp_path)
    submission = read_submission(tmp_path / "source" / course.name, course, "ada")
    assert list(submission.sources) == list(course.modules)
    assert not any(source.remarks for source in submission.sources.values())
    assert [note for note in submission.files if note.fate == "flagged"] == []


def test_home_is_told_of_a_file_that_grading_cannot_read(home):
    write_tree(home.public, {"mean.py": ANSWER.encode("utf-16")})
    assert "UTF-16" in read_work(home)["mean"].problem


def test_words_in_comments_and_names_of_variables_bring_nothing_along(tmp_path):
    code = '"""See notes and data."""\ndata = scratch = 1  # scratch.py\nprint("scratch")\n' + ANSWER
    files = {"mean.py": code, "scratch.py": "", "data/a.csv": "", "notes.json": ""}
    assert texts(hand_in(tmp_path, files).sources) == {"mean": code}


def test_a_word_does_not_turn_a_rival_copy_into_a_helper(tmp_path):
    code = "import importlib\nimportlib.import_module('final')\nprint('final mean')\n" + ANSWER
    assert "different copies" in hand_in(tmp_path, {"mean.py": code, "final/mean.py": ANSWER}).problem


def test_files_that_a_platform_flattened_and_numbered_are_found(tmp_path):
    code = "import tools\nopen('data/rate.json')\n" + ANSWER
    files = {"ada_1_10_mean-1.py": code, "ada_1_11_tools-1.py": TOOL, "ada_1_12_rate-1.json": "7"}
    (ada,) = all_work(read_submissions(write_tree(tmp_path, files), load_course()))
    assert texts(ada.sources) == {"mean": code, "tools": TOOL, DATA + "data/rate.json": "7"}


def test_too_much_data_is_flagged_and_refuses_nothing(tmp_path):
    files = {"mean.py": "'data'\n" + ANSWER} | {f"data/{n}.csv": "1" * (MAX_DATA * 2 // 3) for n in (1, 2)}
    submission = hand_in(tmp_path, files)
    assert list(submission.sources) == ["mean", DATA + "data/1.csv"]
    assert [note.path for note in submission.files if note.fate == "flagged"] == ["data/2.csv"]


def test_too_many_helpers_are_flagged_and_refuse_nothing(tmp_path):
    files = {"mean.py": "import lib\n" + ANSWER} | {f"lib/m{n}.py": "" for n in range(MAX_HELPERS)}
    submission = hand_in(tmp_path, files)
    assert len(submission.sources) == MAX_HELPERS
    assert [note.topic for note in submission.files if note.fate == "flagged"] == ["unreadable"]


def test_no_key_leads_out_of_the_folder_or_onto_another_file(tmp_path):
    names = ["../a.csv", "/b.csv", "x/../../c.csv", "mean.py/d.csv", "e.csv", "e.csv/f.csv"]
    files = {"work/mean.py": f"{names}\n{ANSWER}"} | {f"else/{letter}.csv": "" for letter in "abcdef"}
    submission = hand_in(tmp_path, {"ada.zip": zipped(files)})
    assert list(submission.sources) == ["mean", DATA + "e.csv"]


def test_a_writefile_cell_makes_its_helper(tmp_path):
    cells = ("%%writefile tools.py\nA = 1", "%%writefile -a tools.py\nB = 2", "import tools", ANSWER)
    assert hand_in(tmp_path, {"mean.ipynb": notebook(*cells)}).sources["tools"].text == "A = 1\nB = 2\n"
