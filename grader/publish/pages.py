"""Lessons as pages that open offline. Formulas become MathML, which browsers typeset without any script."""

import re
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from latex2mathml.converter import convert

from grader.course import Course
from grader.i18n import _
from grader.lessons import markdown_parser
from grader.publish.archive import TEMPLATES
from grader.publish.course_files import Files

_LESSON_LINK = re.compile(r'(<a href="[^":#]+)\.md(?=["#])')
# TeX leaves a gap between a function's name and a bare argument, and the converter does not.
_FUNCTION = re.compile(r"(\\(?:sin|cos|tanh?|ln|log|exp)) (?=\w)")
# A browser stretches only some of these bars to the height of a nearby fraction. Plain ones never stretch.
_BAR = re.compile(r"\\[lr]([vV])ert(?![a-zA-Z])")
_TITLE = re.compile(r"<h1[^>]*>(.*?)</h1>", re.DOTALL)


def lesson_pages(course: Course, files: Files) -> Files:
    """A page beside each lesson among these files."""
    markdown = markdown_parser(_mathml)
    bodies = {
        (course.root / name).with_suffix(".html"): markdown.render(content.decode("utf-8-sig"))
        for name, content in files.items()
        if name.startswith("exercises/lessons/") and name.endswith(".md")
    }
    titles = {path: _title(body) or escape(path.stem) for path, body in bodies.items()}
    in_order = [course.lesson(module).with_suffix(".html") for module in course.modules]
    template = Template((TEMPLATES / "lesson.html").read_text("utf-8"))

    def page(path: Path) -> bytes:
        return template.substitute(
            language=course.language.replace("_", "-"),
            course=escape(_(course.title)),
            title=titles[path],
            body=_LESSON_LINK.sub(r"\1.html", bodies[path]),
            lessons="".join(_entry(other, titles[other], path) for other in in_order if other in titles),
            source=markdown.render(_(course.source)),
        ).encode()

    return {path.relative_to(course.root).as_posix(): page(path) for path in bodies}


def _mathml(latex: str, options: dict[str, Any]) -> str:
    """A formula that cannot be converted is shown as it was written."""
    latex = _BAR.sub(lambda bar: "|" if bar[1] == "v" else r"\|", latex)
    try:
        return convert(
            _FUNCTION.sub(r"\1\\,", latex), display="block" if options["display_mode"] else "inline"
        )
    except Exception:  # The converter's errors have no common base.
        return f"<code>{escape(latex)}</code>"


def _title(body: str) -> str:
    heading = _TITLE.search(body)
    return re.sub("<.*?>", "", heading[1]) if heading else ""


def _entry(page: Path, title: str, current: Path) -> str:
    address = escape(f"../{page.parent.name}/{page.name}")
    return f"<li>{title}</li>" if page == current else f'<li><a href="{address}">{title}</a></li>'
