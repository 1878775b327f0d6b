"""What a file of code is, judged by its name and text. The text may be hostile, or not parse at all."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from grader.course import Course
from grader.i18n import _
from grader.intake.entries import Entry

# No pattern here may take more than linear time. Escapes are consumed outside strings too for that reason.
# Groups are atomic rather than possessive, which Python gets wrong before 3.11.5.
STRING_OR_COMMENT = re.compile(
    r'''"""(?>(?:[^"\\]++|\\[\s\S]|"(?!""))*)"""'''
    r"""|'''(?>(?:[^'\\]++|\\[\s\S]|'(?!''))*)'''"""
    r"""|"(?>(?:[^"\\\n]++|\\[\s\S])*)"?|'(?>(?:[^'\\\n]++|\\[\s\S])*)'?|#.*|\\[\s\S]"""
)
_DEFINITION = re.compile(r"\n(?:(?:def|class)[ \t]++(\w++)|(\w++)[ \t]*+=[ \t]*+lambda\b)")
_ASSIGNMENT = re.compile(r"\n(\w++)[ \t]*+=(?!=)")
_NEXT_STATEMENT = re.compile(r"\n[^\s)]")
_METHOD = re.compile(r"\n[ \t]++def[ \t]")
_DECORATOR = re.compile(r"\n[ \t]++@.*+")
_END_OF_HEADER = re.compile(r":[ \t]*+(?=\n|raise\b|pass\b|\.\.\.)")
_STUB_BODY = re.compile(r"(?>(?:\s*+(?:raise\s++NotImplementedError\s*+(?:\(\s*+\))?|pass|\.\.\.))+)\s*+")
_IMPORT = re.compile(
    r"\bfrom[ \t]++(?P<origin>[\w.]++)[ \t]++import\b[ \t]*+(?P<names>\([\w\s,]*+|[\w \t,]*+)"
    r"|\bimport[ \t]++(?P<modules>[\w \t.,]++)"
)
_IMPORT_BY_NAME = re.compile(r"""(?:import_module|__import__)\(["']([\w.]{1,100}+)""")
_IMPORT_STATEMENT = re.compile(r"\b(?:from|import)\b[^\n;(]*+(?:\([^)]*+)?")
_STAR_IMPORT = re.compile(r"\bfrom[ \t]*+([\w.]{1,100}+)[ \t]++import[ \t]*+\*")
_LOADS_BY_NAME = re.compile(
    r"\b(?:import_module|__import__|exec|runpy|pkgutil|spec_from_file_location|SourceFileLoader|find_spec)\b"
)
_BINDS_BY_NAME = re.compile(r"\b(?:globals|locals|vars|setattr|exec)\(|\bsys\.modules\b|\ndef __getattr__\b")
# A class, a function inside `if` or `try`, `a, b = ...` and `a: T = ...`
_OTHER_BINDING = re.compile(r"\n(?:(?:class|[ \t]++def)[ \t]++(\w++)|(\w[\w \t,]*+)(?::[^\n=]*+)?=(?!=))")
_QUOTED_PATH = re.compile(r"[\w ./()-]{1,200}")
_ANY_FILE_WITH_ENDING = re.compile(r"""[*}"'](\.\w++)["']""")
_NO_EFFECT = ("#", "get_ipython().")

# mean.py, mean.py.txt, mean.py (1), mean.py-1.txt, mean.ipynb.json
_CODE_ENDING = re.compile(r"\.(?:py|ipynb)[-_ ()\d]*+(?:\.(?:txt|json))?$", re.IGNORECASE)
_COPY_NUMBER = re.compile(r"(?:-\d+| ?\(\d+\)| \d+)$")
_BACKUP = re.compile(
    r"(?<![a-z])(?:cop(?:y|ies|ie|ia)|kopie|old(?:er)?|back-?ups?|bak|bkp|orig|prev(?:ious)?|drafts?|checkpoint"
    r"|autosaved?)(?![a-z])|副本|复件|拷贝|拷貝|複製|备份|備份|草稿|旧|舊|コピー|복사본|копия",
    re.IGNORECASE,
)


@dataclass(eq=False)
class File:
    """One of a student's files."""

    entry: Entry
    parts: tuple[str, ...]  # the path that the student gave it
    prefix: str = ""  # what the platform put before that path
    # Whether it lies in an archive whose files are also there unpacked. "yes" is an instructor's repair.
    superseded: Literal["", "perhaps", "yes"] = ""
    module: str | None = None  # that it is named after
    fault: str = ""  # why it cannot be read, in words that follow its name

    @property
    def path(self) -> str:
        """The file's path in the download, with the platform's prefix."""
        return self.prefix + "/".join(self.parts)

    @property
    def sentence(self) -> str:
        return _("{path} {fault}.", path=self.path, fault=self.fault)


@dataclass(eq=False)
class CodeFile(File):
    text: str = ""
    in_text_cells: set[str] = field(default_factory=set)  # the exercises that a notebook answers there
    is_prose: bool = False  # a notebook with text cells and no code

    @cached_property
    def _lines(self) -> str:
        return "\n" + self.text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def defined(self) -> set[str]:
        """The functions and classes at its top level."""
        return {function or assigned for function, assigned in _DEFINITION.findall(self._lines)}

    @cached_property
    def written(self) -> set[str]:
        """The definitions that are more than a stub. In a module's own file, `name = ...` may be one too."""
        found = list(_DEFINITION.finditer(self._lines))
        ends = [*(match.start() for match in found[1:]), len(self._lines)]
        return {
            match[1] or match[2]
            for match, end in zip(found, ends, strict=False)
            if not _is_stub(self._lines[match.end() : end], is_class=match[0][1:].split()[0] == "class")
        } | set(_ASSIGNMENT.findall(self._lines) if self.is_exactly(self.module) else ())

    @cached_property
    def essence(self) -> list[str]:
        """Equal for copies that differ only in line endings, blank lines and lines of comment."""
        lines = (line.rstrip() for line in self._lines.split("\n"))
        return [line for line in lines if line and not line.lstrip().startswith(_NO_EFFECT)]

    @cached_property
    def imports(self) -> set[str]:
        """Every dotted name that its imports may load as a module. Relative ones start with a dot."""
        names = set()
        for match in _IMPORT.finditer(re.sub(r"#.*|\\\n", " ", self._lines)):
            origin = match["origin"] or ""
            listed = (match["names"] or match["modules"] or "").lstrip("(").split(",")[:100]
            stem = origin[:100] + ("." if origin.strip(".") else "")
            names |= {origin, *(stem + item.split()[0] for item in listed if item.strip())}
        return {*names, *_IMPORT_BY_NAME.findall(self._lines)} - {""}

    @cached_property
    def _code_and_strings(self) -> tuple[str, list[str]]:
        """The code without comments and strings, and the strings other than docstrings."""
        strings = []

        def remove(match: re.Match[str]) -> str:
            before = match.string[max(match.start() - 200, 0) : match.start()].rstrip(" \t")
            is_docstring = match[0][:3] in ('"""', "'''") and before.endswith("\n")
            if match[0][0] in "\"'" and not is_docstring:
                strings.append(match[0])
            return " "

        return STRING_OR_COMMENT.sub(remove, self._lines), strings

    @cached_property
    def imported_words(self) -> set[str]:
        return words(" ".join(_IMPORT_STATEMENT.findall(self._code_and_strings[0])))

    @cached_property
    def star_imports(self) -> list[str]:
        return _STAR_IMPORT.findall(self._code_and_strings[0])

    @cached_property
    def quoted_words(self) -> set[str]:
        # In "data\\rates.json" and "a\nrates", a letter after a backslash may or may not begin the word.
        text = " ".join(self._code_and_strings[1])
        return words(text) | words(re.sub(r"\\\w", " ", text))

    @cached_property
    def quoted_paths(self) -> list[str]:
        """The first of its strings that may be a file's path."""
        texts = (text.strip("\"'") for text in self._code_and_strings[1])
        return list(dict.fromkeys(text for text in texts if "." in text and _QUOTED_PATH.fullmatch(text)))[
            :200
        ]

    @cached_property
    def quoted_endings(self) -> set[str]:
        """The endings of file names that it builds or searches for, as in "*.csv" and f"{name}.csv"."""
        return set(_ANY_FILE_WITH_ENDING.findall(" ".join(self._code_and_strings[1])))

    @cached_property
    def loads_by_name(self) -> bool:
        """Whether it can run a file without an import statement."""
        return bool(_LOADS_BY_NAME.search(self._code_and_strings[0]))

    @cached_property
    def is_dynamic(self) -> bool:
        """Whether it can make a function without a statement that names it."""
        return bool(_BINDS_BY_NAME.search(self._code_and_strings[0]))

    @cached_property
    def bound_otherwise(self) -> set[str]:
        """The names that it may give a value, other than by a `def` or a plain assignment at its top level."""
        found = _OTHER_BINDING.findall(self._code_and_strings[0])
        names = {name for match in found for name in re.findall(r"\w+", " ".join(match))}
        return names | self.imported_words | (self.quoted_words if self.is_dynamic else set())

    @cached_property
    def import_name(self) -> str:
        """The name that it had before a browser or a platform numbered it."""
        return unnumbered(_CODE_ENDING.sub("", self.parts[-1]))

    @cached_property
    def backup_marks(self) -> int:
        """How many names in its path say that it is a backup."""
        return bool(self.superseded) + sum(bool(_BACKUP.search(name)) for name in self.parts)

    def is_exactly(self, module: str | None) -> bool:
        """Whether it is this module's own file, rather than one such as mean_final.py."""
        is_package = self.parts[-2:] == (module, "__init__.py")
        return module is not None and (is_package or self.import_name.lower() == module.lower())


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def unnumbered(name: str) -> str:
    """The name without the "-1" or " (1)" that platforms and browsers add to a second file of one name."""
    return _COPY_NUMBER.sub("", name)


def is_code(name: str, course: Course) -> bool:
    bare = name.lower().removesuffix(".txt")
    return bool(_CODE_ENDING.search(name)) or bare in course.offered_modules


def module_named(name: str, course: Course) -> str | None:
    """The module that a file is named after: Mean.py, mean (1).py, mean_final.ipynb, robbins-monro.py."""
    plain = re.sub(r"[^a-z\d]", "_", name.lower())
    named = [
        module
        for module in course.offered_modules
        if plain.startswith(module.lower()) and not plain[len(module) :][:1].isalpha()
    ]
    return max(named, key=len, default=None)


def _is_stub(definition: str, *, is_class: bool = False) -> bool:
    code = _NEXT_STATEMENT.split(STRING_OR_COMMENT.sub("", definition), maxsplit=1)[0]
    if is_class:
        methods = _METHOD.split(_DECORATOR.sub("", code))[1:]
        return bool(methods) and all(map(_is_stub, methods))
    header = _END_OF_HEADER.search(code)
    return bool(header and _STUB_BODY.fullmatch(code, header.end()))
