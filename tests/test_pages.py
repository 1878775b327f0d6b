"""Both pages, in a real browser."""

import html
import os
import shutil
from dataclasses import replace

import pytest

from grader.course import load_course
from grader.report.feedback import feedback_page
from grader.report.names import page_name
from grader.report.overview import class_page
from grader.results import ExerciseResult, Move, Override, StudentResult
from grader.submission import FileNote, Source

HOSTILE = "</title></pre><img src=x onerror=alert(1)><script>alert(2)</script>\x1b[31m\u202e\udcff{0}"
SHOWN = r"<script>alert(2)</script>\x1b[31m\u202e\udcff{0}"
LONG = "W" * 300
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable and not os.environ.get("CI"):
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """A tab in which a script error, a dialog, a blocked load or a request for anything but a page fails."""
    tab, faults = browser.new_page(offline=True), []
    tab.set_default_timeout(10_000)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []


@pytest.fixture
def show(page, tmp_path):
    def show(student, sources=None):
        path = tmp_path / "page.html"
        path.write_text(feedback_page(load_course(), student, sources or {}), "utf-8")
        page.goto(path.as_uri())
        return page.locator("body").inner_text()

    return show


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def failed(exercise, **fields):
    return ExerciseResult(exercise, "failed", 0, 3, **fields)


def hostile_student(text):
    line = {"latex": "", "mathml": f"<mi>{html.escape(text)}</mi>", "rule": text, "valid": False}
    exercises = (
        failed("mean.update_mean", feedback=text, output=text, mistake=text, line=1),
        failed(
            "mean.batch_mean", checks=({"title": text, "status": "failed"},), override=Override(1, text, True)
        ),
        failed("proofs.prove_minimum", exhibit={"kind": "proof", "lines": [line]}),
        ExerciseResult("proofs.optimum", "undecided", None, 1, text),
    )
    files = (FileNote(text, "flagged", text), FileNote(text, "ignored", text))
    return StudentResult(text, 100, exercises, name=text + "!", submitted_at=text, late=True, files=files)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    course, folder = load_course(), tmp_path_factory.mktemp("report")
    students = [
        StudentResult(
            f"s{number}",
            100,
            (
                ExerciseResult("mean.batch_mean", "passed", number % 98, 97),
                failed("mean.update_mean", mistake="wrong sign" if number % 4 else "step off by one"),
            ),
            name={1: "José Ejemplo", 2: "张三"}.get(number, "Ada Example"),
            submitted_at="2026-09-24 21:26",
            late=number % 100 == 0,
        )
        for number in range(997)
    ]
    students += [
        hostile_student(HOSTILE),
        hostile_student(LONG),
        StudentResult("Bob #1?", 100, reason="A PDF."),
    ]
    (folder / "feedback").mkdir()
    for student in students[-3:]:
        (folder / "feedback" / page_name(student.id)).write_text(feedback_page(course, student, {}), "utf-8")
    strays = [FileNote(HOSTILE, "flagged", HOSTILE), FileNote("__MACOSX", "ignored", "made by macOS")]
    moves = [Move("s5", 2.5, 5), Move(HOSTILE, None, 0), Move(LONG, 1, None)]
    text = class_page(course, iter(students), strays=strays, moves=moves)
    (folder / "report.html").write_text(text, "utf-8")
    return (folder / "report.html").as_uri()


def column(page, number):
    cells = page.locator(f"#students tbody tr:not([hidden]) td:nth-child({number})")
    return [text.strip() for text in cells.all_text_contents()]


def test_the_report_starts_with_what_needs_attention(page, report):
    page.goto(report)
    assert page.locator("h2").first.inner_text() == "Needs attention"
    assert page.locator("#attention h3").all_inner_texts() == [
        "Not graded 1",
        "Undecided 2",
        "Overrides to confirm 2",
        "Flagged files 2",
        "Files that belong to no student 1",
    ]
    assert page.locator(".command").first.inner_text() == "grader override 'Bob #1?' --score N --reason TEXT"
    assert "2.5 → 5" in page.locator("#moves").inner_text()
    assert sum(map(int, page.locator(".histogram li").all_inner_texts())) == 997
    assert "mean.update_mean" in page.locator("#hardest").inner_text()
    assert page.locator("#mistakes li").first.inner_text().split()[:3] == ["wrong", "sign", "747"]
    assert "made by macOS" in page.locator("#ignored").text_content()


def test_the_table_sorts_by_number_and_keeps_the_ungraded_apart_from_zeros(page, report):
    page.goto(report)
    for descending in (False, True):
        page.locator("#students th button", has_text="Score").click()
        *scores, ungraded = column(page, 3)
        assert (len(scores), ungraded) == (999, "")
        assert scores == sorted(scores, key=float, reverse=descending)


def test_the_table_is_searched_by_id_name_and_note_and_leads_to_feedback(page, report):
    page.goto(report)
    for query, ids in {"JOSE": ["s1"], "张": ["s2"], "late s9": ["s900"], "not graded": ["Bob #1?"]}.items():
        page.fill("#search", query)
        assert column(page, 1) == ids
    assert page.locator("#shown").inner_text() == "1 of 1000"
    page.locator("#students tr:not([hidden]) a").click()
    assert "This is not a zero" in page.locator("main").inner_text()


def test_hostile_text_stays_text_in_the_report(page, report):
    page.goto(report)
    assert SHOWN in page.locator("#students").inner_text()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert fits_a_phone(page)
    page.locator("#attention a[href$='#proofs.optimum']").first.click()
    assert SHOWN in page.locator(":target").inner_text()


def test_a_report_on_nobody_still_opens(page, tmp_path):
    (tmp_path / "report.html").write_text(class_page(load_course(), [], strays=[], moves=[]), "utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    assert "Nothing" in page.locator("#attention").inner_text()


@pytest.mark.parametrize(("text", "shown"), [(HOSTILE, SHOWN), (LONG, LONG)], ids=["markup", "long"])
def test_hostile_text_stays_text_in_feedback(page, show, text, shown):
    body = show(hostile_student(text), {"mean": Source(text, f'"""{text}"""\n{text} # {text}')})
    assert body.count(shown) >= 12
    assert page.locator("img, script").count() == 0
    assert fits_a_phone(page)


def test_a_verdict_links_to_the_line_that_python_means(page, show):
    code = "\n# \x0c \u2028 张三\r\n" * 100 + "def update_mean(): ...\r"
    show(
        StudentResult("ada", 100, (failed("mean.update_mean", line=201),)), {"mean": Source("mean.py", code)}
    )
    page.get_by_text("mean.py, line 201").click()
    top_of_last_line = """code => {
        const range = document.createRange();
        range.selectNode(code.lastChild);
        return [...range.getClientRects()].at(-1).top;
    }"""
    top = page.locator(".listing .code").evaluate(top_of_last_line)
    assert page.locator(":target").bounding_box()["y"] == pytest.approx(top, abs=2)
    assert 0 < top < page.viewport_size["height"]


def test_proofs_are_typeset_and_wrong_paths_are_drawn(page, show):
    line = {"latex": "", "mathml": "<mfrac><mi>w</mi><mn>2</mn></mfrac>", "rule": "algebra", "valid": False}
    proof = failed("proofs.prove_minimum", exhibit={"kind": "proof", "lines": [line]})
    path = failed(
        "mean.estimate_mean", exhibit={"kind": "paths", "yours": [0, 2, None], "expected": [0, 1, 1]}
    )
    assert "not finite" in show(StudentResult("ada", 100, (path, proof)))
    above, below, yours, expected = (
        page.locator(selector).first.bounding_box()
        for selector in ("mi", "mn", "path.yours", "path.expected")
    )
    assert above["y"] + above["height"] <= below["y"]
    assert yours["height"] > 1.5 * expected["height"] > 0


def test_the_first_thing_to_fix_is_the_cause_of_a_mistake_that_costs_points(page, show):
    exercises = (
        replace(failed("beyond.td_zero"), max_score=0),
        ExerciseResult("mean.batch_mean", "not started", 0, 2, "There is no such function."),
        failed("mean.incremental_mean", fix_first="mean.update_mean"),
        failed("mean.update_mean"),
    )
    body = show(StudentResult("ada", 100, exercises))
    assert "optional extras" in body
    assert "There is no such function." in body
    assert page.locator("#first-to-fix a").inner_text() == "mean.update_mean"


@pytest.mark.parametrize(
    ("fields", "totals", "words"),
    [
        ({"reason": "The disk was full."}, [], "The disk was full."),
        ({"reason": "A PDF.", "override": Override(80, "Marked by hand.")}, ["80"], "Marked by hand."),
        ({"exercises": (ExerciseResult("proofs.optimum", "undecided", None, 1),)}, ["0"], "is provisional"),
    ],
)
def test_a_total_that_is_not_the_plain_sum_says_why(page, show, fields, totals, words):
    assert words in show(StudentResult("ada", 100, **fields))
    assert page.locator(".total b").all_inner_texts() == totals
