"""The names by which an instructor chooses one of a student's files, which hold from download to download."""

from collections.abc import Sequence

from grader.intake.code import CodeFile


class Names:
    def __init__(self, files: Sequence[CodeFile]) -> None:
        self._by_spelling: list[dict[str, list[CodeFile]]] = [{}, {}, {}]
        for file in files:
            for index, name in zip(self._by_spelling, _spellings(file), strict=True):
                index.setdefault(name, []).append(file)

    def find(self, name: str) -> CodeFile | None:
        """The file of this name, unless there is none or several."""
        found = next((index[name] for index in self._by_spelling if name in index), [])
        return found[0] if len(found) == 1 else None

    def of(self, file: CodeFile) -> str:
        """Its shortest name that no other file has."""
        return next((name for name in reversed(_spellings(file)) if self.find(name) is file), "")


def _spellings(file: CodeFile) -> tuple[str, str, str]:
    """Its path in the download, then without the platform's prefix, and then without the outermost zip."""
    inside = file.parts[1:] if file.parts[0].lower().endswith(".zip") else file.parts
    return file.path, "/".join(file.parts), "/".join(inside)
