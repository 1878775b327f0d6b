"""Which of a student's files is the source of each module."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from grader.course import Course
from grader.i18n import _
from grader.intake.code import CodeFile, File, words
from grader.intake.helpers import Helpers
from grader.intake.ipynb import written_files

# Each costs a search through all the files, and someone may hand in hundreds of copies of a module.
_MOST_COPIES_FOLLOWED = 24


@dataclass
class Choice:
    course: Course
    files: list[CodeFile]
    others: list[File] = field(default_factory=list)  # that are not code
    chosen: dict[CodeFile, int] = field(default_factory=dict)  # by the instructor. The highest number wins.
    modules: dict[str, CodeFile] = field(default_factory=dict)
    rivals: dict[str, list[CodeFile]] = field(default_factory=dict)  # different copies, by import name
    passed_over: dict[CodeFile, str] = field(default_factory=dict)  # with the reason
    doubtful: dict[CodeFile, str] = field(
        default_factory=dict
    )  # worth the instructor's look, with the reason

    def __post_init__(self) -> None:
        self.functions: dict[str, set[str]] = {}
        for exercise in self.course.offered:
            self.functions.setdefault(exercise.module, set()).add(exercise.name)
        self._importable = [*self.files, *written_files(self.files)]
        self._loaded: dict[CodeFile, set[CodeFile]] = {}
        for module in self.functions:
            self._choose_module(module)
        self.along = Helpers(self.course, self.modules, self._importable, self.others, self.chosen)
        self.rivals |= self.along.rivals

    @cached_property
    def answered(self) -> set[str]:
        """The functions that are started, as far as the text shows."""
        return {name for module, file in self.modules.items() for name in self._answers(file, module)}

    def unset(self, functions: set[str]) -> list[str]:
        """Those of these functions that are no exercise under the settings, and that no graded module answers."""
        unset = functions - {exercise.name for exercise in self.course.exercises}
        offered = {name for names in self.functions.values() for name in names & unset}
        return sorted(unset - (offered and self.answered))  # Finding what is answered takes a while.

    def is_answered(self, module: str) -> bool:
        file = self.modules.get(module)
        return file is not None and (bool(self._answers(file, module)) or self._is_opaque(file, module))

    def is_candidate(self, file: CodeFile) -> bool:
        """Whether it is used, or competes with a file that is."""
        used = [other for other in self.along.files.values() if isinstance(other, CodeFile)]
        return any(other.import_name == file.import_name for other in used) or any(
            file.is_exactly(module) or self._answers(file, module) for module in self.functions
        )

    def matters(self, name: str) -> bool:
        """Whether a grade can depend on this module."""
        return (
            name not in self.functions
            or any(exercise.points for exercise in self.course.modules.get(name, ()))
            or any(
                isinstance(file, CodeFile) and name.lower() in file.imported_words
                for file in self.along.files.values()
            )
        )

    def _choose_module(self, module: str) -> None:
        functions = self.functions[module]
        copies = [f for f in self.files if f.module == module or functions & {*f.defined, *f.in_text_cells}]
        copies = [f for f in copies if f.import_name not in ("conftest", *self.course.support)]
        # Where copies are equal, this order decides which one the feedback names.
        copies.sort(
            key=lambda f: (f.backup_marks, f.parts[-1] != f"{module}.py", f.module != module, len(f.parts))
        )
        elsewhere = self._serving_others(copies, module)
        copies = self._chosen_copies([f for f in copies if f not in elsewhere], module)
        if len(copies) > 1:
            copies = self._serious_copies(copies, module)
        if copies:
            self._settle(module, copies)
        if source := self.modules.get(module):
            for file in elsewhere:
                self._doubt_if_it_answers_more(file, source, module)

    def _serving_others(self, copies: list[CodeFile], module: str) -> list[CodeFile]:
        """The copies that only share a function's name with the module's own file: helpers, and other modules."""
        own = [file for file in copies if file.is_exactly(module)]
        if not own or len(copies) == 1:
            return []
        helpers = {helper for file in self.files for helper in self._helpers_of(file)}
        is_started = any(self._answers(file, module) for file in own)
        return [
            file
            for file in copies
            if (
                file in helpers
                or (file.module not in (None, module) and (file.is_exactly(file.module) or file.backup_marks))
            )
            and (is_started or file not in self.chosen)
            and (file not in own or len(own) > 1)
        ]

    def _helpers_of(self, file: CodeFile) -> set[CodeFile]:
        """What a module's own file may load."""
        if not (file.module and file.is_exactly(file.module)):
            return set()
        if file not in self._loaded and len(self._loaded) < _MOST_COPIES_FOLLOWED:
            along = Helpers(self.course, {file.module: file}, self._importable).files.values()
            self._loaded[file] = {other for other in along if isinstance(other, CodeFile)} - {file}
        return self._loaded.get(file, set())

    def _chosen_copies(self, copies: list[CodeFile], module: str) -> list[CodeFile]:
        ranks = {
            file: self.chosen[file]
            for file in copies
            if file in self.chosen and (file.is_exactly(module) or self._answers(file, module))
        }
        if not ranks:
            return copies
        chosen = [file for file in ranks if ranks[file] == max(ranks.values())]
        for file in set(copies) - set(chosen):
            self.passed_over[file] = _("the instructor chose {path} instead", path=chosen[0].path)
        return chosen

    def _serious_copies(self, copies: list[CodeFile], module: str) -> list[CodeFile]:
        answers = {file: self._answers(file, module) for file in copies}
        real = [file for file in copies if answers[file] or self._is_opaque(file, module)]
        if not real:
            # What is no stub may still define its answers in a way that only running it shows.
            unknown = [f for f in copies if f.is_exactly(module) and not f.defined & self.functions[module]]
            real = [next((file for file in unknown if file.essence), copies[0])]
        for file in answers.keys() - real:
            self.passed_over[file] = _("answers nothing, and {path} is used instead", path=real[0].path)
        real = [file for file in real if not self._is_backup(file, real, module)]
        own = next((file for file in real if file.module == module), None)
        if own is None:
            return [file for file in real if file.module is None] or real
        lesser = [
            file
            for file in real
            if file.module is None and (answers[file] < answers[own] or self._is_opaque(own, module))
        ]
        for file in lesser:
            self.doubtful[file] = _("repeats some functions of {path}, which is used", path=own.path)
        # Another module's file may have its own version of a function, for its own use.
        return [file for file in real if file.module in (None, module) and file not in lesser]

    def _is_backup(self, file: CodeFile, copies: list[CodeFile], module: str) -> bool:
        for original in copies:
            if original.backup_marks < file.backup_marks and (
                original.module == module or words(original.import_name) <= words(file.import_name)
            ):
                self.passed_over[file] = _("an older copy of {path}, which is used", path=original.path)
                if file.superseded == "perhaps" and file.essence != original.essence:
                    self.doubtful[file] = _("differs from {path}, which is used", path=original.path)
                self._doubt_if_it_answers_more(file, original, module)
                return True
        return False

    def _doubt_if_it_answers_more(self, file: CodeFile, source: CodeFile, module: str) -> None:
        more = self._answers(file, module) - self._answers(source, module)
        more &= {exercise.name for exercise in self.course.exercises}
        if more and not self._is_opaque(source, module):
            self.doubtful[file] = _(
                "has {functions}, but only {path} counts for that, where it is not started",
                functions=some(sorted(more)),
                path=source.path,
            )

    def _answers(self, file: CodeFile, module: str) -> set[str]:
        if not file.is_exactly(module):
            return file.written & file.defined & self.functions[module]
        if self.functions[module] <= file.written:
            return set(self.functions[module])
        # What it imports from a module of its own name is another file's answer.
        is_wrapper = any(dotted.split(".")[-2:-1] == [module] for dotted in file.imports)
        names = file.written | (set() if is_wrapper else file.bound_otherwise)
        if self.functions[module] - names:
            # It may import its answers, but what it leaves as a stub is not among them.
            stubs = set() if file.is_dynamic or file.star_imports else file.defined
            names = names.union(*(helper.written - stubs for helper in self._helpers_of(file)))
        return names & self.functions[module]

    def _is_opaque(self, file: CodeFile, module: str) -> bool:
        """Whether it is the module's own file, and only running it would show its answers."""
        installed = {*self.course.libraries, *self.course.support}
        return (
            file.is_exactly(module)
            and not file.defined & self.functions[module]
            and (file.is_dynamic or any(installed.isdisjoint(name.split(".")) for name in file.star_imports))
        )

    def _settle(self, name: str, copies: list[CodeFile]) -> None:
        first, *others = copies
        if any(other.essence != first.essence for other in others):
            self.rivals[name] = copies
            return
        self.modules[name] = first
        for other in others:
            self.passed_over[other] = _("the same code as {path}", path=first.path)


def some(names: Iterable[str]) -> str:
    """A list that is short enough for a sentence."""
    listed = list(names)
    return ", ".join(listed[:6]) + (", …" if len(listed) > 6 else "")
