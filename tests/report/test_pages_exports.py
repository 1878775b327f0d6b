"""What the report stage writes beside the pages: file names, grades.csv, the terminal and the zip."""

import csv
import io
import subprocess
import sys
from importlib.util import cache_from_source
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.course import load_course
from grader.errors import UserError
from grader.feedback import Feedback
from grader.grades import FolderFacts, Move, StudentResult
from grader.report import templating
from grader.report.attention import needs_attention
from grader.report.names import page_name
from grader.report.pack import pack_feedback
from grader.report.plot import plot_paths
from grader.report.table import grades_csv
from grader.report.terminal import print_summary
from grader.results import ExerciseResult, Override
from grader.submission import FileNote

PASSED = ExerciseResult("mean.batch_mean", "passed", 2, 2)
UNDECIDED = ExerciseResult("mean.update_mean", "undecided", None, 3, Feedback("Cannot tell."))
HOSTILE = "[bold]张三[/nothing]\x1b]0;title\x07\x9b2J\u202e:smile:\udcff"


def test_the_report_stage_imports_no_heavy_library():
    modules = [f"grader.report.{name}" for name in ("feedback", "overview", "table", "terminal", "pack")]
    code = f"import sys, grader.sheets, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "sympy", "matplotlib"} & set(loaded.split())


def test_page_names_are_readable_safe_and_distinct():
    assert [page_name(plain) for plain in ("ada", "0012", "张三")] == ["ada.html", "0012.html", "张三.html"]
    ids = ["ada", "Ada", "ADA", "a/b", "a_b", "../ada", "", ".", "con", "nul.x", "é", "e\u0301", "ada\n"]
    names = [page_name(student_id) for student_id in [*ids, "𝒜" * 300, "𝒜" * 301, HOSTILE]]
    assert len({name.casefold() for name in names}) == len(names)
    for name in names:
        assert not set(name) & set('/\\:*?"<>|\n\x1b')
        assert name.partition(".")[0] not in ("", "con", "nul")
        assert len(name.encode()) < 255


def table(*students):
    text = grades_csv(load_course(), students)
    assert text.encode().startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))


def test_only_a_final_total_is_a_number_in_the_csv():
    final, provisional, ungraded = table(
        StudentResult("007", 100, (PASSED,), name="张三", submitted_at="2026-09-24 21:26", late=True),
        StudentResult("bob", 100, (PASSED, UNDECIDED)),
        StudentResult("eve", 100, reason="Two copies."),
    )
    assert list(final.values())[:9] == [
        "007",
        "张三",
        "graded",
        "2",
        "100",
        "no",
        "2026-09-24 21:26",
        "yes",
        "2",
    ]
    assert (provisional["score"], provisional["mean.update_mean"]) == ("2 (provisional)", "undecided")
    assert (ungraded["score"], ungraded["mean.batch_mean"]) == ("not graded", "")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", "＝1", "a;=1", HOSTILE])
def test_no_cell_of_the_csv_is_a_formula(text):
    (row,) = table(StudentResult(text, 100, name=text, submitted_at=text))
    parts = [part for cell in row.values() for part in cell.split(";")]
    assert not [part for part in parts if part.strip().startswith(tuple("=+-@＝")) or not part.isprintable()]


def summary(monkeypatch, students, encoding="utf-8", **more):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    print_summary(load_course(), students, FolderFacts(**more))
    stream.seek(0)
    return stream.read()


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252", "gbk"])
def test_peoples_text_stays_text_on_any_console(monkeypatch, encoding, size):
    flagged = (FileNote(HOSTILE, "flagged", HOSTILE),)
    students = [StudentResult(HOSTILE, 100, reason=HOSTILE, name=HOSTILE, files=flagged)]
    students += [StudentResult(str(number), 100, (PASSED,)) for number in range(size)]
    moves = [Move(HOSTILE, 1, None)]
    text = summary(monkeypatch, students, encoding, strays=flagged, moves=moves, out=Path(HOSTILE))
    assert not set(text) & set("\x1b\x07\x9b\u202e")
    assert r"[/nothing]\x1b]0;title\x07\x9b2J\u202e:smile:" in text


def test_a_large_class_gets_its_spread_and_exceptions_only(monkeypatch):
    students = [StudentResult(f"s{number}", 100, (PASSED,)) for number in range(1000)]
    students.append(StudentResult("bob", 100, (UNDECIDED,)))
    text = summary(monkeypatch, students, moves=[Move("s5", 1.5, 2)], out=Path("week 6"))
    assert len(text.splitlines()) < 40
    assert "1,001 students, 1 provisional." in text
    assert "lowest 2," in text
    assert "s5: 1.5 -> 2" in text
    assert "grader override bob mean.update_mean --score N --reason TEXT --out" in text
    assert f"'{Path('week 6').absolute()}'" in text


def test_what_an_override_has_settled_needs_no_attention():
    settled = [
        StudentResult("ada", 100, reason="A PDF.", override=Override(80, "By hand")),
        StudentResult("bob", 100, (UNDECIDED,), override=Override(80, "By hand")),
        StudentResult("eve", 100, (ExerciseResult("beyond.td_zero", "undecided", None, 0),)),
    ]
    assert needs_attention(load_course(), settled, FolderFacts(Path("results"))) == []


PATHS = st.lists(st.none() | st.floats(), max_size=6)


@given(PATHS, PATHS)
def test_any_two_paths_give_a_small_finite_plot_or_none(yours, expected):
    plot = plot_paths({"kind": "paths", "yours": yours, "expected": expected})
    assert plot is None or (len(plot.svg) < 4000 and "nan" not in plot.svg and "inf" not in plot.svg)


def test_a_long_path_that_diverges_is_thinned_and_does_not_flatten_the_expected_one():
    plot = plot_paths({"kind": "paths", "yours": [1.1**k for k in range(5000)], "expected": [1.0] * 5000})
    assert plot.incomplete
    assert len(plot.svg) < 10_000
    assert "e+" not in plot.svg


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        ("Canvas", ["101.html", "102.html"]),
        (
            "Moodle",
            [
                "Ada 7 Example_101_assignsubmission_file_/feedback.html",
                "张三_102_assignsubmission_file_/feedback.html",
            ],
        ),
    ],
)
def test_feedback_is_packed_as_the_platform_wants(tmp_path, layout, names):
    students = [StudentResult("101", 100, name="../Ada_7_Example"), StudentResult("102", 100, name="张三")]
    for student_id in ("101", "102", "withdrawn"):
        (tmp_path / page_name(student_id)).write_text(student_id)
    pack_feedback(tmp_path, students, tmp_path / "back.zip", layout)
    with ZipFile(tmp_path / "back.zip") as archive:
        assert archive.namelist() == names
        assert archive.read(names[1]) == b"102"


def test_a_missing_page_leaves_the_earlier_zip_alone(tmp_path):
    target = tmp_path / "back.zip"
    target.write_text("earlier")
    with pytest.raises(UserError, match="no page for ada"):
        pack_feedback(tmp_path, [StudentResult("ada", 100)], target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_damaged_stale_or_missing_cache_of_templates_is_passed_over(tmp_path, monkeypatch):
    def compiled():
        return templating._environment.__wrapped__().get_template("page.css").render()

    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path))
    style = compiled()
    (folder := Path(cache_from_source(templating.__file__)).parent).mkdir(parents=True, exist_ok=True)
    assert compiled() == style
    (cached,) = folder.glob("*.jinja.pyc")
    earlier = cached.read_bytes()
    monkeypatch.setattr("jinja2.__version__", "99")
    assert compiled() == style
    assert cached.read_bytes() != earlier and [*folder.glob("*.jinja.pyc")] == [cached]
    cached.write_bytes(cached.read_bytes()[:20])
    assert compiled() == style
