"""Hand results on: fill in a grade sheet, pack the feedback, or write them into nbgrader."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.commands import add_out_option, chosen_gradebook
from grader.errors import UserError
from grader.text import count, print_lines

if TYPE_CHECKING:
    from grader.grades import StudentResult
    from grader.store.gradebook import Gradebook


def configure(parser: ArgumentParser) -> None:
    add_out_option(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--sheet", type=Path, metavar="FILE", help="fill in a copy of this downloaded sheet")
    what.add_argument("--feedback", action="store_true", help="pack the students' pages in a zip")
    what.add_argument("--nbgrader", type=Path, metavar="COURSE_DIR", help="write into this nbgrader course")
    parser.add_argument("--assignment", metavar="NAME", help="nbgrader's name for it, if not the course's")
    parser.add_argument("--column", metavar="NAME", help="the sheet's column for the grades")
    parser.add_argument(
        "--to",
        type=Path,
        metavar="FILE",
        help="default: filled.csv (or the sheet's own type) or feedback.zip, beside the results",
    )


def run(arguments: Namespace) -> int:
    from grader.pipeline.exports import note_export, outdated_exports
    from grader.pipeline.outputs import is_own_file, publish, write_report

    if arguments.to and is_own_file(arguments.out, arguments.to):
        raise UserError(f"{arguments.to} is one of the results. Name another file with --to FILE.")
    if arguments.column and not arguments.sheet:
        raise UserError("--column goes with --sheet.")
    if arguments.assignment and not arguments.nbgrader:
        raise UserError("--assignment goes with --nbgrader.")
    if arguments.to and arguments.nbgrader:
        raise UserError("--to goes with --sheet or --feedback.")
    if arguments.to and arguments.feedback and arguments.to.suffix.lower() != ".zip":
        raise UserError("The feedback is packed in a .zip file. Give --to a name with that ending.")
    with chosen_gradebook(arguments) as book:
        notes: list[str] = []
        students = publish(book, notes)
        print_lines(notes)
        was_outdated = outdated_exports(book, students)
        if folder := arguments.nbgrader:
            _transfer(book, folder, arguments.assignment)
            note_export(
                book, students, folder, nbgrader=str(folder.absolute()), assignment=arguments.assignment
            )
        elif sheet := arguments.sheet:
            target = _fill(book, students, sheet, arguments.column, arguments.to)
            note_export(book, students, target, sheet=str(sheet.absolute()), column=arguments.column)
        else:
            target = arguments.to or book.folder / "feedback.zip"
            _pack(book, students, target)
            note_export(book, students, target, feedback=True)
        if was_outdated:
            write_report(book, students)
    return 0


def _fill(
    book: "Gradebook", students: "list[StudentResult]", sheet: Path, column: str | None, to: Path | None
) -> Path:
    from grader.report.files import replacing
    from grader.sheets import fill_sheet

    filled = fill_sheet(sheet, students, book.course, column=column)
    target = to or book.folder / f"filled{filled.suffix}"
    endings = {target.suffix.lower(), filled.suffix}
    if len(endings) > 1 and endings & {".xlsx", ".xlsm", ".xls", ".ods"}:
        raise UserError(f"The filled sheet is a {filled.suffix} file. Give --to a name with that ending.")
    if target.exists() and target.samefile(sheet):
        raise UserError(f"{sheet} would be overwritten. Name another file with --to FILE.")
    with replacing(target) as partial:
        partial.write_bytes(filled.data)
    for note in filled.notes:
        print(note)
    grades = count(filled.written, "grade")
    platform = f" for {filled.platform}" if filled.platform else ""
    print(f'Wrote {target}{platform}, with {grades} under "{filled.column}".')
    return target


def _pack(book: "Gradebook", students: "list[StudentResult]", target: Path) -> None:
    from grader.report.pack import pack_feedback

    pack_feedback(book.folder / "feedback", students, target, book["layout"])
    print(f"Wrote {target}. It holds every student's page, so do not hand the zip itself to the class.")
    if waiting := sum(student.provisional for student in students):
        print(f"{count(waiting, 'page')} in it will show a provisional total. The report says why.")


def _transfer(book: "Gradebook", folder: Path, assignment: str | None) -> None:
    from grader.nbgrader import require_nbgrader

    require_nbgrader()
    from grader.jupyter.transfer import transfer

    for line in transfer(book, folder, assignment):
        print(line)
