"""Bring the .po files up to date with the code, compile them, and list what is left to translate."""

import ast
import sys
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from jinja2.ext import babel_extract

from grader.course import Course, load_course
from grader.i18n import DOMAIN, LANGUAGES
from grader.judge.declared import declaration
from grader.publish.stubs import read_solution

ROOT = Path(__file__).resolve().parent.parent
TRANSLATED = [language for language in LANGUAGES if language != "en"]
# The first argument of the last three is a mistake's name, which heads a failure.
_MARKERS = ("_", "N_", "Wrong", "Mistake", "Misuse")

Messages = dict[str, list[Path]]  # each with the files that use it


class _PlainCatalog(Catalog):
    """Babel's own header holds dates and placeholder names, so no two runs would write the same bytes."""

    @property
    def mime_headers(self) -> list[tuple[str, str]]:
        return [
            ("Language", str(self.locale_identifier)),
            ("MIME-Version", "1.0"),
            ("Content-Type", "text/plain; charset=utf-8"),
            ("Content-Transfer-Encoding", "8bit\n"),
        ]

    @mime_headers.setter
    def mime_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        raise NotImplementedError


def extract(course: Course) -> dict[Path, Messages]:
    """The messages by package. Each goes to the first package that uses it, so only secrets are in the last."""
    engine = course.root / "grader"
    found = {
        engine: _marked(engine),
        course.public: [*_marked(course.public), *_published(course), *_declared(course)],
        course.secret: [*_marked(course.secret), *_declared(course, hidden=True)],
    }
    packages: dict[Path, Messages] = {}
    for package, uses in found.items():
        messages: Messages = {}
        for message, path in uses:
            if not any(message in earlier for earlier in packages.values()):
                messages.setdefault(message, []).append(path.relative_to(course.root))
        packages[package] = messages
    return packages


def po_path(package: Path, language: str) -> Path:
    return package / "locale" / language / "LC_MESSAGES" / f"{DOMAIN}.po"


def read(path: Path) -> Catalog:
    return read_po(BytesIO(path.read_bytes() if path.exists() else b""), abort_invalid=path.exists())


def merge(messages: Messages, old: Catalog, language: str) -> Catalog:
    """A reworded message keeps its old translation, marked fuzzy."""
    template = Catalog()
    for text, paths in messages.items():
        template.add(text, locations=[(path.as_posix(), 0) for path in paths])
    old.update(template)
    catalogue = _PlainCatalog(language, header_comment="# See docs/translating.md.", fuzzy=False)
    for text in messages:
        message = old[text]
        # Babel takes any % for a format, and any braces for fields.
        message.flags &= {"fuzzy"}
        catalogue[text] = message
    return catalogue


def compiled(catalogue: Catalog) -> bytes:
    buffer = BytesIO()
    write_mo(buffer, catalogue)
    return buffer.getvalue()


def untranslated(catalogue: Catalog) -> list[str]:
    return [str(message.id) for message in catalogue if message.id and (message.fuzzy or not message.string)]


def _marked(package: Path) -> Iterator[tuple[str, Path]]:
    # Babel's extractor for Python misses a call inside an f-string before Python 3.12.
    for path in sorted(package.rglob("*.py")):
        calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
        for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
            match call:
                case ast.Call(ast.Name(name), [ast.Constant(str(message)), *_]) if name in _MARKERS:
                    yield message, path
    for path in sorted(package.rglob("*.html")):
        options = {"silent": "false"}
        for _line, text, *_rest in extract_from_file(babel_extract, path, {"_": None}, options=options):  # type: ignore[arg-type]
            yield str(text), path


def _published(course: Course) -> Iterator[tuple[str, Path]]:
    """The title, the source, and the docstrings that stubs carry."""
    for text in filter(None, [course.title, course.source]):
        yield text, course.public / "course.toml"
    for exercise in course.offered:
        solution = read_solution(course, exercise.module)
        for docstring in filter(None, [solution.docstring, solution.functions[exercise.name].docstring]):
            yield docstring, course.secret / f"{exercise.module}.py"


def _declared(course: Course, *, hidden: bool = False) -> Iterator[tuple[str, Path]]:
    """The titles of hidden checks, or else those of public ones, the mistakes and the hints."""
    for exercise in course.offered:
        declared = declaration(course, exercise)
        texts = [check.title for check in (declared.hidden if hidden else declared.checks)]
        if not hidden:
            texts += [
                *(text for a in declared.answers for text in (a.mistake or "", a.cause)),
                *declared.hints,
            ]
        for text in filter(None, texts):
            yield text, course.secret / f"{exercise.module}.py"


def main() -> int:
    waiting = 0
    for package, messages in extract(load_course(ROOT)).items():
        for language in TRANSLATED:
            path = po_path(package, language)
            catalogue = merge(messages, read(path), language)
            buffer = BytesIO()
            write_po(buffer, catalogue, width=0, include_lineno=False)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(buffer.getvalue().rstrip() + b"\n")
            path.with_suffix(".mo").write_bytes(compiled(catalogue))
            missing = untranslated(catalogue)
            print(f"{path.relative_to(ROOT)}: {len(messages) - len(missing)} of {len(messages)} translated")
            for message in missing:
                print(f"  {message[:100]!r}")
            waiting += len(missing)
    return 1 if waiting else 0


if __name__ == "__main__":
    sys.exit(main())
