"""A handout's lessons, as a student opens them in a browser with no network."""

import re
from dataclasses import replace

import pytest
from helpers import ROOT

from grader.course import load_course
from grader.i18n import LANGUAGES
from grader.lessons import heading_anchor
from grader.publish.course_files import course_files
from grader.publish.pages import lesson_pages

COURSE = load_course(ROOT)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_lesson_is_typeset_and_fits_a_phone(browser, tmp_path, language):
    course = replace(COURSE, language=language)
    course.activate()
    files = course_files(course)
    for name, content in (files | lesson_pages(course, files)).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    phone = browser.new_page(offline=True, viewport={"width": 360, "height": 700})
    for module, exercises in course.modules.items():
        phone.goto((tmp_path / "exercises/lessons" / language / f"{module}.html").as_uri())
        assert phone.locator("math").count()
        assert not re.search(r"\$|\\[a-z]", phone.inner_text("body"))
        assert "Mathematical Foundations of Reinforcement Learning" in phone.inner_text("footer")
        assert phone.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert phone.evaluate("document.documentElement.scrollWidth") <= 360
        anchors = phone.evaluate("[...document.querySelectorAll('[id]')].map(heading => heading.id)")
        assert {heading_anchor(course.sections[exercise.id]) for exercise in exercises} <= set(anchors)
    phone.locator("nav a").first.click()
    assert phone.url.endswith(f"/{language}/mean.html")


def test_links_lead_to_pages_and_a_broken_formula_is_shown_as_written():
    lesson = rb"[next](beyond.md#top) [web](https://example.org/a.md) $x^1^2 <b>$ costs $5 or $6"
    (html,) = lesson_pages(COURSE, {"exercises/lessons/en/mean.md": lesson}).values()
    for part in (b'"beyond.html#top"', b"/a.md", b"x^1^2 &lt;b&gt;", b"$5 or $6"):
        assert part in html


def test_feedback_links_to_the_section(home):
    shown = home.pytest("--color=yes", "exercises/mean.py").stdout
    assert f"{home.folder.as_uri()}/exercises/lessons/en/mean.html#all-at-once" in shown
    assert (home.folder / "exercises/lessons/en/mean.html").exists()
