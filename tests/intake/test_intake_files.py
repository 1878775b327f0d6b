"""Which of one student's files are graded."""

import cProfile
import os
import pstats
import stat
import sys
import time
import zipfile

import pytest
from helpers import all_work
from platforms import notebook, write_tree, zipped

from grader.course import load_course
from grader.intake import Unreadable, notebook_source, read_notebook, read_submission, read_submissions, walk

REAL = "def batch_mean(samples):\n    return sum(samples) / len(samples)\n"
OTHER = "def batch_mean(samples):\n    return samples.mean(axis=0)\n"
MORE = REAL + "\ndef update_mean(w, x, k):\n    return w - (w - x) / k\n"
SGD = "def sgd(grad, draw, w1, step, n):\n    return [w1]\n"
STUB = '''import numpy as np

def batch_mean(
    samples: np.ndarray,
) -> np.ndarray:
    """The mean of the rows. For example:

    return 1
    """
    # YOUR CODE HERE
    raise NotImplementedError
'''
HANDOUT = {
    "exercises/course.toml": "",
    "exercises/figures.py": OTHER,
    "exercises/checks/mean.py": OTHER,
    "exercises/lessons/en/mean.md": "",
    "grader/course.py": OTHER,
    "conftest.py": "",
}
CHECKOUT = HANDOUT | {
    "solutions/mean.py": OTHER,
    "solutions/hidden/mean.py": OTHER,
    "solutions/catalogue/mean.py": OTHER,
    "examples/class/ada/mean.py": OTHER,
    "tests/test_mean.py": OTHER,
}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


@pytest.fixture(params=["folder", "zip"])
def hand_in(request, tmp_path):
    def read(files):
        tree = {"ada.zip": zipped(files)} if request.param == "zip" else files
        return read_submission(write_tree(tmp_path, tree), load_course(), "ada")

    return read


def texts(submission):
    assert submission.problem is None
    return {name: source.text for name, source in submission.sources.items()}


def with_fate(submission, fate):
    return [note.path.removeprefix("ada.zip/") for note in submission.files if note.fate == fate]


@pytest.mark.parametrize(
    "name",
    ["a/b/mean.py", "Mean.PY", "mean (1).py", "mean-1.py", "mean.py.txt", "mean.txt", "hw6.py", "作业.py"],
)
def test_a_renamed_file_beats_the_stub(hand_in, name):
    submission = hand_in({"handout/mean.py": STUB, name: REAL})
    assert texts(submission) == {"mean": REAL}
    assert with_fate(submission, "graded") == [name]


@pytest.mark.parametrize(
    "beside",
    [
        HANDOUT,
        CHECKOUT,
        {".venv/lib/mean.py": OTHER, ".git/mean.py": OTHER, ".ipynb_checkpoints/mean-checkpoint.py": OTHER},
        {"env/pyvenv.cfg": "", "env/bin/mean.py": OTHER},
        {"pyvenv.cfg": "", "bin/mean.py": OTHER},
        {"__MACOSX/mean.py": "\0", "._mean.py": "\0", "mean.py~": OTHER, "samples.csv": "1"},
        {"old/copy/mean.py": "\ufeff# a copy\r\n" + REAL.replace("\n", "\r\n")},
        {"mean.ipynb": notebook("%matplotlib inline", REAL)},
        {"mean.ipynb": notebook(STUB, STUB.replace("Error", "Error()"))},
        {"mean.py": "def batch_mean(s):\n    pass\n\ndef update_mean(w, x, k): ...\n"},
        {"mean.py": "", "mean_test.py": "from mean import *\n"},
    ],
)
def test_what_lies_beside_the_work_is_ignored(hand_in, beside):
    submission = hand_in({"exercises/mean.py": REAL} | beside)
    assert texts(submission) == {"mean": REAL}
    assert with_fate(submission, "flagged") == []
    noted = with_fate(submission, "ignored")
    assert all(any(f"{name}/".startswith(f"{path}/") for path in noted) for name in beside)


def test_an_unsolved_checkout_earns_only_its_stubs(hand_in):
    assert texts(hand_in(CHECKOUT | {"exercises/mean.py": STUB})) == {"mean": STUB}


def test_a_folder_that_is_merely_called_solutions_is_the_students(hand_in):
    assert texts(hand_in(HANDOUT | {"exercises/mean.py": STUB, "solutions/mean.py": REAL})) == {"mean": REAL}


@pytest.mark.parametrize(
    "code",
    [
        "def batch_mean(samples:\n    return (\n",
        "def batch_mean(s):\n    if not len(s):\n        raise NotImplementedError\n",
        "def batch_mean(s):\n    return 1\n    raise NotImplementedError\n",
        "batch_mean = lambda s: 1\n",
        STUB + REAL,
        REAL + STUB,
        REAL.replace("\n", "\r"),
    ],
)
def test_any_attempt_is_more_than_a_stub(hand_in, code):
    assert texts(hand_in({"mean.py": STUB, "hw6.py": code})) == {"mean": code}


@pytest.mark.parametrize("rival", ["new/mean.py", "mean 2.py", "mean (1).py", "mean_final.py", "hw6.py"])
def test_different_copies_are_put_to_the_instructor(hand_in, rival):
    submission = hand_in({"mean.py": REAL, rival: OTHER})
    assert "mean.py" in submission.problem and rival in submission.problem
    assert submission.sources == {}
    assert len(with_fate(submission, "flagged")) == 2


def test_copies_of_a_module_without_points_hold_nothing_up(hand_in):
    copies = {f"{n}/beyond.py": f"def td_zero():\n    return {n}\n" for n in (1, 2)}
    submission = hand_in({"mean.py": REAL} | copies)
    assert texts(submission) == {"mean": REAL}
    assert with_fate(submission, "flagged") == list(copies)


def test_a_scratch_file_with_fewer_answers_is_flagged(hand_in):
    submission = hand_in({"mean.py": MORE, "scratch.py": OTHER})
    assert texts(submission) == {"mean": MORE}
    assert with_fate(submission, "flagged") == ["scratch.py"]


def test_one_file_may_hold_several_modules(hand_in):
    assert texts(hand_in({"all.py": REAL + SGD})) == {"mean": REAL + SGD, "gradient_descent": REAL + SGD}


def test_a_module_may_keep_its_own_version_of_another_modules_function(hand_in):
    assert texts(hand_in({"mean.py": REAL, "gradient_descent.py": OTHER + SGD}))["mean"] == REAL


def test_helpers_follow_imports(hand_in):
    imports = "import random, conftest, tools as t\nfrom . import (\n  a,  # (why)\n  notation)\n"
    files = {
        "work/mean.py": imports + "from lib.b import f\n" + REAL,
        "work/tools-1.py": "def f():\n    from exercises.deep import g\n",
        "work/a.py": "near = 1",
        "far/away/a.py": "far = 1",
        "work/lib/__init__.py": "",
        "work/lib/b.py": "from .c import f",
    }
    unused = ["deep.py", "lib/c.py", "random.py", "conftest.py", "notation.py", "unused.py"]
    sources = texts(hand_in(files | {f"work/{name}": "" for name in unused}))
    assert sorted(sources) == ["a", "deep", "lib", "lib.b", "lib.c", "mean", "tools"]
    assert sources["a"] == "near = 1"


def test_a_module_may_import_its_answers(hand_in):
    own = "from first import batch_mean\n" + MORE.removeprefix(REAL)
    assert texts(hand_in({"mean.py": own, "first.py": REAL})) == {"mean": own, "first": REAL}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "No file"),
        ({"answers.pdf": "%PDF"}, "answers.pdf"),
        ({"work.rar": "Rar!", "mean.py": STUB}, "work.rar"),
        ({"mean.py": REAL.encode("utf-16")}, "UTF-16"),
        ({"mean.ipynb": notebook(REAL)[:-9], "mean.py": STUB}, "not a valid notebook"),
        ({"mean.py": REAL + "#" * walk.MAX_CODE}, "larger than 4 MB"),
    ],
)
def test_work_that_cannot_be_read_is_not_a_zero(hand_in, files, cause):
    assert cause in hand_in(files).problem


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("mean.py", REAL.encode("utf-16"), "UTF-16"),
        ("mean.ipynb", notebook(REAL)[:-9], "not a valid notebook"),
        ("mean.zip", zipped({"mean.py": REAL})[:-30], "damaged"),
    ],
    ids=["UTF-16", "notebook", "zip"],
)
def test_an_unreadable_file_holds_up_only_its_module(hand_in, name, content, cause):
    submission = hand_in({name: content, "handout/mean.py": STUB, "gradient_descent.py": SGD})
    assert texts(submission) == {"mean": "", "gradient_descent": SGD}
    assert cause in submission.sources["mean"].problem and name in submission.sources["mean"].problem
    assert with_fate(submission, "flagged") == [name]


@pytest.mark.parametrize(
    "backup",
    [
        *("mean-Copy1.ipynb", "mean copy.py", "mean copy 2.py", "mean - Copy.py", "mean - Copy (2).py"),
        *(
            "mean_old.py",
            "mean_backup.py",
            "mean.bak.py",
            "mean - 副本.py",
            "Copy of mean.ipynb",
            "old_mean.py",
        ),
        *("backup/mean.py", "Old/mean.py", "备份/mean.py", "mean (conflicted copy 2024-09-24).py"),
    ],
)
def test_a_backup_is_flagged_only_if_it_answers_more(tmp_path, backup):
    for code, flagged in {OTHER: [], MORE: [backup]}.items():
        files = {"mean.py": REAL, backup: notebook(code) if backup.endswith("nb") else code}
        submission = read_submission(write_tree(tmp_path, files), load_course(), "ada")
        assert texts(submission) == {"mean": REAL}
        assert with_fate(submission, "flagged") == flagged


def test_a_backup_is_told_by_comparison(hand_in):
    files = {"hw - Copy/hw6.py": REAL, "hw - Copy/hw6-Copy1.py": OTHER}
    assert texts(hand_in(files)) == {"mean": REAL}


def test_work_in_a_backup_beats_the_stub(hand_in):
    assert texts(hand_in({"mean.py": STUB, "mean copy.py": REAL})) == {"mean": REAL}


@pytest.mark.parametrize(
    ("others", "flagged"),
    [
        ({"gradient_descent.py": OTHER + SGD}, ["gradient_descent.py"]),
        ({"gradient_descent.py": "import tools\n" + SGD, "tools.py": OTHER}, ["tools.py"]),
        ({"gradient_descent.py": SGD, "gradient_descent_old.py": OTHER + SGD}, ["gradient_descent_old.py"]),
    ],
)
def test_a_namesake_in_another_module_is_no_answer_beside_the_stub(hand_in, others, flagged):
    submission = hand_in({"mean.py": STUB} | others)
    assert texts(submission)["mean"] == STUB
    assert with_fate(submission, "flagged") == flagged


@pytest.mark.parametrize(
    "own",
    [
        "globals()['batch_' + 'mean'] = sum\n",
        "def __getattr__(name):\n    return sum\n",
        "from tools import *\n",
        "from numpy import mean as batch_mean\n",
        "if True:\n    def batch_mean(s):\n        return 1\n",
        STUB + "globals().update({'batch_mean': sum})\n",
    ],
)
def test_a_file_that_makes_its_answers_dynamically_is_the_source(hand_in, own):
    files = {"mean.py": own, "handout/mean.py": STUB, "gradient_descent.py": OTHER + SGD, "tools.py": ""}
    assert texts(hand_in(files))["mean"] == own


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("# coding: gbk\n步长 = 1\n".encode("gbk"), "步长 = 1"),
        (b"#!/usr/bin/python\r\n# -*- coding: latin-1 -*-\r\n\xe9 = 1\r\n", "é = 1\r\n"),
        ("# coding: gbk\nx = 1  # 长\n".encode(), "x = 1  # 长"),
        ("x = 1  # 步长\n".encode("gbk"), "x = 1  # \ufffd"),
        (b"# coding: nonsense\nx = 1\n", "x = 1"),
        (b"# coding: hex\nx = 1\n", "x = 1"),
    ],
)
def test_code_is_decoded_as_python_does_or_else_rescued(hand_in, data, text):
    assert text in texts(hand_in({"mean.py": data}))["mean"]


@pytest.mark.parametrize(
    ("kind", "text", "is_answer"),
    [
        ("markdown", "def update_mean(w, x, k):\n    return w", True),
        ("raw", 'def update_mean(\n    w, x, k\n):\n    """Mean."""\n\n    return w', True),
        ("markdown", "# def update_mean(w, x, k):\n    return w", True),
        ("markdown", "Mine:\n```python\nupdate_mean = lambda w, x, k: w\n```", True),
        ("markdown", "def update_mean(w, x, k):\n    raise NotImplementedError", False),
        ("markdown", "`def update_mean(w, x, k)` comes next.", False),
        ("markdown", OTHER, False),
    ],
)
def test_an_answer_in_a_text_cell_is_flagged_and_explained(hand_in, kind, text, is_answer):
    content = notebook(REAL, {"cell_type": kind, "source": text})
    submission = hand_in({"mean.ipynb": content})
    source = submission.sources["mean"]
    assert with_fate(submission, "graded") == ["mean.ipynb"]
    assert [note.topic for note in submission.files if note.fate == "flagged"] == ["text cell"] * is_answer
    assert {name: "text cell" in remark for name, remark in source.remarks.items()} == (
        {"update_mean": True} if is_answer else {}
    )
    assert read_notebook(content.encode(), source.path, load_course()) == source


def test_a_definition_in_the_lessons_own_text_is_no_answer(tmp_path):
    files = {"exercises/course.toml": "[points.mean]\nbatch_mean = 1", "exercises/lessons/en/mean.md": OTHER}
    course = load_course(write_tree(tmp_path, files))
    for text, remarks in {OTHER: [], REAL: ["batch_mean"]}.items():
        cells = [{"cell_type": "markdown", "source": text}]
        assert list(read_notebook({"cells": cells}, "mean.ipynb", course).remarks) == remarks


@pytest.mark.parametrize(("addition", "flagged"), [("# a note\n", []), ("X = 1\n", ["notation.py"])])
def test_an_edited_support_module_is_flagged(hand_in, addition, flagged):
    original = (load_course().public / "notation.py").read_text("utf-8")
    submission = hand_in({"mean.py": "import notation\n" + REAL, "notation.py": original + addition})
    assert list(texts(submission)) == ["mean"]
    assert with_fate(submission, "flagged") == flagged


def test_an_unreadable_file_beside_readable_work_is_flagged(hand_in):
    submission = hand_in({"mean.py": REAL, "mean.ipynb": "{", "data.7z": ""})
    assert texts(submission) == {"mean": REAL}
    assert with_fate(submission, "flagged") == ["data.7z", "mean.ipynb"]


@pytest.mark.parametrize("name", ["ps1 (1).ipynb", "Untitled.ipynb.json", "mean.py"])
def test_notebook_cells_are_numbered(hand_in, name):
    markdown = {"cell_type": "markdown", "source": OTHER}
    solution = {"cell_type": "code", "source": REAL, "outputs": [{"text": "x" * 10**6}]}
    submission = hand_in({name: "\ufeff" + notebook(markdown, "x = 1", None, solution)})
    assert texts(submission) == {"mean": f"# %% cell 2\nx = 1\n# %% cell 4\n{REAL}"}


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%matplotlib inline\n!echo \\\n  it's\nx = 1", "# %matplotlib inline\n# !echo \\\n#   it's\nx = 1"),
        ("if x:\n    !ls (\nsum?\n??sum", "if x:\n    pass  # !ls (\n# sum?\n# ??sum"),
        ("files = !ls\npip install numpy", "# files = !ls\n# pip install numpy"),
        ("%%time\nx = 1", "# %%time\nx = 1"),
        ("\n%%bash\nls -l", ""),
        ("%time x = f()\ny = %time g()", "x = f()\ny = g()"),
        ("%run ./tools.py", "from tools import *"),
        ("  x = 1\n  y = 2", "x = 1\ny = 2"),
        ("x = '\ud800\0'", "x = '\ufffd\ufffd'"),
        ("x = (5\n  % 2\n  != 1)\ny = 5 \\\n  % 2", None),
        ("s = '''\n%d\n!\n'''  # why?\nt = '(' != \"it's\"", None),
    ],
)
def test_ipython_syntax_becomes_python(cell, python):
    expected = cell if python is None else python
    assert notebook_source({"cells": [{"source": cell}]}) == f"# %% cell 1\n{expected}\n"


@pytest.mark.parametrize(
    "data", [b"", b"[]", b'"cells"', b'{"cells": 1}', b"[" * 10**5, b"9" * 10**5], ids=len
)
def test_other_json_is_no_notebook(data):
    with pytest.raises(Unreadable, match="not a valid notebook"):
        notebook_source(data)


def member(name, **fields):
    info = zipfile.ZipInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def with_index_field(archive, offset, value):
    """The zip, with a field of its first member's index record overwritten."""
    start = archive.index(b"PK\1\2") + offset
    return archive[:start] + value + archive[start + len(value) :]


def nested(levels):
    return zipped({"inner.zip": nested(levels - 1)}) if levels else zipped({"mean.py": REAL})


BAD_ZIPS = {
    "parent": (lambda: zipped({"mean.py": REAL, "a/../../b.py": ""}), "outside"),
    "backslashes": (lambda: zipped({"mean.py": REAL, "..\\b.py": ""}), "outside"),
    "absolute": (lambda: zipped({"mean.py": REAL, "/b.py": ""}), "outside"),
    "drive": (lambda: zipped({"mean.py": REAL, "C:/b.py": ""}), "outside"),
    "link": (lambda: zipped({member("mean.py", external_attr=stat.S_IFLNK << 16): "../ada"}), "link"),
    "encrypted": (lambda: with_index_field(zipped({"mean.py": REAL}), 8, b"\1"), "encrypted"),
    "bzip2": (lambda: zipped({member("mean.py", compress_type=zipfile.ZIP_BZIP2): REAL}), "unusual"),
    "truncated": (lambda: zipped({"mean.py": REAL})[:-30], "damaged"),
    "understated": (lambda: with_index_field(zipped({"mean.py": "#" * 10**7}), 24, b"\1\0\0\0"), "damaged"),
    "bomb": (lambda: with_index_field(zipped({"a.bin": "", "mean.py": REAL}), 24, b"\0\0\0\x7f"), "300 MB"),
    "many": (lambda: zipped({f"{n}.txt": "" for n in range(walk.MAX_FILES)}), "2000 files"),
    "index": (lambda: zipped({f"{n}/" + "a" * 60_000: "" for n in range(300)}), "too many files"),
    "folders": (lambda: zipped({"a/" * 20_000 + "mean.py": REAL}), "nested"),
    "zips": (lambda: nested(walk.MAX_ZIP_DEPTH), "nested"),
}


@pytest.mark.parametrize(("make", "cause"), BAD_ZIPS.values(), ids=BAD_ZIPS)
def test_a_bad_zip_is_refused_for_that_student_alone(tmp_path, make, cause):
    write_tree(tmp_path, {"ada.zip": nested(walk.MAX_ZIP_DEPTH - 1), "eve.zip": make()})
    ada, eve = all_work(read_submissions(tmp_path, load_course()))
    assert texts(ada) == {"mean": REAL}
    assert cause in eve.problem and not eve.sources
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ada.zip", "eve.zip"]


def test_notebooks_share_one_limit_on_output(hand_in):
    cell = {"source": REAL, "outputs": "," * (walk.MAX_JSON_VALUES * 2 // 3)}
    submission = hand_in({"a.ipynb": notebook(cell), "b.ipynb": notebook(cell)})
    assert (with_fate(submission, "graded"), with_fate(submission, "flagged")) == (["a.ipynb"], ["b.ipynb"])


def test_a_deep_crowded_zip_is_refused_quickly(tmp_path):
    write_tree(tmp_path, {"eve.zip": zipped({"a/" * 35 + str(n): "" for n in range(20_000)})})
    course = load_course()
    # Calls are counted, since seconds depend on the machine. A visit to each member's folders would take millions.
    with cProfile.Profile() as profile:
        assert "2000 files" in read_submission(tmp_path, course, "eve").problem
    assert pstats.Stats(profile).total_calls < 1_500_000


def test_a_zipped_environment_counts_towards_no_limit(tmp_path):
    environment = {f".venv/{n}.py": "" for n in range(walk.MAX_FILES + 1)}
    link = member(".venv/python", external_attr=stat.S_IFLNK << 16)
    write_tree(tmp_path, {"ada.zip": zipped(environment | {link: "python3", "./mean.py": REAL})})
    assert texts(read_submission(tmp_path / "ada.zip", load_course(), "ada")) == {"mean": REAL}


@posix_only
def test_links_and_pipes_are_never_read(tmp_path):
    write_tree(tmp_path, {"ada/mean.py": REAL, "bob/mean.py": OTHER, "file/": "", "folder/": "", "pipe/": ""})
    (tmp_path / "file/mean.py").symlink_to(tmp_path / "ada/mean.py")
    (tmp_path / "folder/work").symlink_to(tmp_path / "ada")
    (tmp_path / "whole").symlink_to(tmp_path / "ada")
    os.mkfifo(tmp_path / "pipe/mean.py")
    _ada, _bob, *others = all_work(read_submissions(tmp_path, load_course()))
    assert [other.id for other in others] == ["file", "folder", "pipe", "whole"]
    assert all("link or a device" in other.problem and not other.sources for other in others)


@pytest.mark.parametrize(
    "unit",
    [
        '\\"""',
        "'",
        "(",
        " ",
        "\n",
        "a,",
        "a.",
        "from a import (",
        "import ",
        "\ndef sgd(",
        ":",
        "%a\\\n",
        "#\n",
    ],
)
def test_hostile_text_takes_linear_time(hand_in, unit):
    text = f"def batch_mean(s): NotImplementedError\n{unit * 50_000}!"
    start = time.process_time()
    submission = hand_in({"mean.py": text, "a.py": "", "b.ipynb": notebook(unit * 50_000 + "!", text)})
    assert time.process_time() - start < 3
    assert "different copies" in submission.problem
