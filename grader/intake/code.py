"""What a file of code is, judged by its name and text. The text may be hostile, or not parse at all."""

import re
from dataclasses import dataclass
from functools import cached_property

from grader.course import Course

# No pattern here may take more than linear time. Escapes are consumed outside strings too for that reason.
# Groups are atomic rather than possessive, which Python gets wrong before 3.11.5.
STRING_OR_COMMENT = re.compile(
    r'''"""(?>(?:[^"\\]++|\\[\s\S]|"(?!""))*)"""'''
    r"""|'''(?>(?:[^'\\]++|\\[\s\S]|'(?!''))*)'''"""
    r"""|"(?>(?:[^"\\\n]++|\\[\s\S])*)"?|'(?>(?:[^'\\\n]++|\\[\s\S])*)'?|#.*|\\[\s\S]"""
)
_DEFINITION = re.compile(r"\n(?:def[ \t]++(\w++)|(\w++)[ \t]*+=[ \t]*+lambda\b)")
_ASSIGNMENT = re.compile(r"\n(\w++)[ \t]*+=(?!=)")
_NEXT_STATEMENT = re.compile(r"\n[^\s)]")
_END_OF_HEADER = re.compile(r":[ \t]*+(?=\n|raise\b|pass\b|\.\.\.)")
_STUB_BODY = re.compile(r"(?>(?:\s*+(?:raise\s++NotImplementedError\s*+(?:\(\s*+\))?|pass|\.\.\.))+)\s*+")
_IMPORT = re.compile(
    r"\bfrom[ \t]++(?P<origin>[\w.]++)[ \t]++import\b[ \t]*+(?P<names>\([\w\s,]*+|[\w \t,]*+)"
    r"|\bimport[ \t]++(?P<modules>[\w \t.,]++)"
)
_IMPORT_BY_NAME = re.compile(r"""(?:import_module|__import__)\(["']([\w.]{1,100}+)""")
_NO_EFFECT = ("#", "get_ipython().")

# mean.py, mean.py.txt, mean.py (1), mean.py-1.txt, mean.ipynb.json
_CODE_ENDING = re.compile(r"\.(?:py|ipynb)[-_ ()\d]*+(?:\.(?:txt|json))?$", re.IGNORECASE)
_COPY_NUMBER = re.compile(r"(?:-\d+| ?\(\d+\)| \d+)$")


@dataclass(eq=False)
class CodeFile:
    path: str  # as the instructor finds it
    parts: tuple[str, ...]  # the path that the student gave it
    text: str
    module: str | None  # that it is named after

    @cached_property
    def _lines(self) -> str:
        return "\n" + self.text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def defined(self) -> set[str]:
        """The functions at its top level."""
        return {function or assigned for function, assigned in _DEFINITION.findall(self._lines)}

    @cached_property
    def written(self) -> set[str]:
        """Those that are more than a stub. In a module's own file, `name = ...` may be an answer too."""
        found = list(_DEFINITION.finditer(self._lines))
        ends = [*(match.start() for match in found[1:]), len(self._lines)]
        return {
            match[1] or match[2]
            for match, end in zip(found, ends, strict=False)
            if not _is_stub(self._lines[match.end() : end])
        } | set(_ASSIGNMENT.findall(self._lines) if self.import_name.lower() == self.module else ())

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

    @property
    def import_name(self) -> str:
        """The name that it had before a browser or a platform numbered it."""
        return _COPY_NUMBER.sub("", _CODE_ENDING.sub("", self.parts[-1]))


def is_code(name: str, course: Course) -> bool:
    bare = name.lower().removesuffix(".txt")
    return bool(_CODE_ENDING.search(name)) or bare in course.offered_modules


def module_named(name: str, course: Course) -> str | None:
    """The module that a file is named after: Mean.py, mean (1).py, mean_final.ipynb, robbins-monro.py."""
    words = re.sub(r"[^a-z\d]", "_", name.lower())
    named = [
        module
        for module in course.offered_modules
        if words.startswith(module.lower()) and not words[len(module) :][:1].isalpha()
    ]
    return max(named, key=len, default=None)


def _is_stub(definition: str) -> bool:
    code = _NEXT_STATEMENT.split(STRING_OR_COMMENT.sub("", definition), maxsplit=1)[0]
    header = _END_OF_HEADER.search(code)
    return bool(header and _STUB_BODY.fullmatch(code, header.end()))
