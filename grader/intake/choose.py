"""Which of a student's files is the source of each module."""

import sys
from dataclasses import dataclass, field

from grader.course import Course
from grader.i18n import _
from grader.intake.code import CodeFile

_DEEPEST_IMPORT = 6
_NEVER_HELPERS = {"conftest", "grader", "exercises", "solutions", "__main__"}


@dataclass
class Choice:
    course: Course
    files: list[CodeFile]
    sources: dict[str, CodeFile] = field(default_factory=dict)  # by import name
    rivals: dict[str, list[CodeFile]] = field(default_factory=dict)  # different copies, by import name
    passed_over: dict[CodeFile, str] = field(default_factory=dict)  # with the reason
    doubtful: set[CodeFile] = field(default_factory=set)  # passed over, but worth the instructor's look

    def __post_init__(self) -> None:
        self.functions: dict[str, set[str]] = {}
        for exercise in self.course.offered:
            self.functions.setdefault(exercise.module, set()).add(exercise.name)
        for module in self.functions:
            self._choose_module(module)
        if any(file.parts[-1] != f"{file.module}.py" for file in self.files):
            self._add_helpers()

    def is_answered(self, module: str) -> bool:
        return module in self.sources and bool(self._answers(self.sources[module], module))

    def matters(self, name: str) -> bool:
        """Whether a grade can depend on this module."""
        return (
            name not in self.functions
            or any(exercise.points for exercise in self.course.modules.get(name, ()))
            or any(name in dotted.split(".") for file in self.sources.values() for dotted in file.imports)
        )

    def _choose_module(self, module: str) -> None:
        copies = [f for f in self.files if f.module == module or f.defined & self.functions[module]]
        copies = [f for f in copies if f.import_name not in ("conftest", *self.course.support)]
        # Where copies are equal, this order decides which one the feedback names.
        copies.sort(key=lambda f: (f.parts[-1] != f"{module}.py", f.module != module, len(f.parts)))
        if len(copies) > 1:
            copies = self._serious_copies(copies, module)
        if copies:
            self._settle(module, copies)

    def _serious_copies(self, copies: list[CodeFile], module: str) -> list[CodeFile]:
        answers = {file: self._answers(file, module) for file in copies}
        # A module's own file may import some of its answers from other files, which are then helpers.
        for file in [file for file in copies if _is_exactly(file, module)]:
            imported = {dotted.rpartition(".")[2] for dotted in file.imports} - {module}
            for helper in [other for other in answers if other.import_name in imported and other is not file]:
                if helper.module in (None, module) and file in answers:
                    answers[file] |= answers.pop(helper)
        real = [file for file in answers if answers[file]]
        if not real:
            # What is no stub may still define its answers in a way that only running it shows.
            unknown = [
                f for f in answers if _is_exactly(f, module) and not f.defined & self.functions[module]
            ]
            real = [next((file for file in unknown if file.essence), next(iter(answers)))]
        for file in answers.keys() - real:
            self.passed_over[file] = _("answers nothing, and {path} is used instead", path=real[0].path)
        own = next((file for file in real if file.module == module), None)
        if own is None:
            return [file for file in real if file.module is None] or real
        for file in real:
            if file.module is None and answers[file] < answers[own]:
                self.passed_over[file] = _("repeats some functions of {path}, which is used", path=own.path)
                self.doubtful.add(file)
        # Another module's file may have its own version of a function, for its own use.
        return [file for file in real if file.module in (None, module) and file not in self.doubtful]

    def _answers(self, file: CodeFile, module: str) -> set[str]:
        return (
            file.written & self.functions[module] & (file.written if file.module == module else file.defined)
        )

    def _settle(self, name: str, copies: list[CodeFile]) -> None:
        first, *others = copies
        if any(other.essence != first.essence for other in others):
            self.rivals[name] = copies
            return
        self.sources[name] = first
        for other in others:
            self.passed_over[other] = _("the same code as {path}", path=first.path)

    def _add_helpers(self) -> None:
        importable: dict[str, list[CodeFile]] = {}
        for file in self.files:
            if ".ipynb" not in file.parts[-1].lower():
                parts = [*file.parts[-_DEEPEST_IMPORT:-1], file.import_name]
                parts = parts[:-1] if parts[-1] == "__init__" else parts
                for start in range(len(parts)):
                    importable.setdefault(".".join(parts[start:]), []).append(file)
        waiting = list(self.sources.items())
        while waiting:
            importer_name, importer = waiting.pop()
            for name in sorted(helper_names(self.course, importer_name, importer) & importable.keys()):
                if name not in self.sources and name not in self.rivals:
                    self._settle(name, _nearest(importable[name], importer))
                    if name in self.sources:
                        waiting.append((name, self.sources[name]))


def helper_names(course: Course, importer_name: str, importer: CodeFile) -> set[str]:
    """The import names under which a file may load the student's own helper modules."""
    taken = {*_NEVER_HELPERS, *course.support, *course.offered_modules}
    package = importer_name if importer.import_name == "__init__" else importer_name.rpartition(".")[0]
    names = set()
    for dotted in importer.imports:
        parts = dotted.removeprefix("exercises.").lstrip(".").split(".")[:_DEEPEST_IMPORT]
        is_absolute = not dotted.startswith((".", "exercises."))
        if is_absolute and (parts[0] in sys.stdlib_module_names or parts[0] in course.libraries):
            continue
        if package and dotted.startswith("."):
            ups = len(dotted) - len(dotted.lstrip(".")) - 1
            parts = package.split(".")[: -ups or None] + parts
        if parts[0] not in taken:
            names |= {".".join(parts[:end]) for end in range(1, len(parts) + 1)}
    return names


def _is_exactly(file: CodeFile, module: str) -> bool:
    return file.import_name.lower() == module.lower()


def _nearest(files: list[CodeFile], importer: CodeFile) -> list[CodeFile]:
    """Those that Python would find first from the importer's folder."""

    def distance(file: CodeFile) -> tuple[int, int]:
        shared = sum(file.parts[:end] == importer.parts[:end] for end in range(len(importer.parts)))
        return -shared, len(file.parts)

    least = min(map(distance, files))
    return [file for file in files if distance(file) == least]
