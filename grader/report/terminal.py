"""What the instructor's commands print: the summary of a run, and the grades that a decision changed."""

from collections import Counter
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from grader.course import Course
from grader.grades import FolderFacts, Move, StudentResult
from grader.report.attention import Concerns, needs_attention
from grader.report.names import who
from grader.report.summary import BANDS, ClassSummary, StudentRow
from grader.report.table import total
from grader.text import count, one_line, points, printable

SMALL_CLASS = 40
_MOST_LISTED = 10
_BAR_WIDTH = 40


def print_summary(course: Course, students: Sequence[StudentResult], facts: FolderFacts) -> None:
    summary = ClassSummary(students, facts.strays)
    terminal = _Terminal()
    if len(summary.rows) <= SMALL_CLASS:
        terminal.students(summary.rows, course.out_of)
    elif summary.scores:
        terminal.distribution(summary.bands(course.out_of), course.out_of)
    terminal.totals(summary)
    if facts.moves:
        terminal.moves(facts.moves)
    for concerns in needs_attention(course, students, facts):
        terminal.concerns(concerns)
    if facts.similar:
        terminal.line(f"\nSimilar work: {count(len(facts.similar), 'case')} to read in the report.", "bold")
    terminal.line("")
    for label, name in (("Report", "report.html"), ("Grades", "grades.csv"), ("Feedback", "feedback")):
        terminal.line(f"{label:<10}{facts.out / name}")


def print_changed(
    pairs: Sequence[tuple[StudentResult, StudentResult]], facts: FolderFacts, notes: Sequence[str]
) -> None:
    """Print what a decision did. `pairs` are the students whom it was about, before and after it."""
    terminal = _Terminal()
    for before, after in pairs[:SMALL_CLASS]:
        terminal.line(
            f"{who(after.id, after.name)}: the total was {total(before)} and is now {total(after)}."
        )
        if len(after.steps) > 1:
            terminal.line(f"  {_working(after)}")
        if after.override and after.points != before.points:
            terminal.line(
                "  Their total is set by hand, so no exercise's score counts until you remove that."
            )
        if after.override and after.lateness and after.lateness.days:
            terminal.line("  Their work was late, and nothing is taken off a total that is set by hand.")
    if len(pairs) > SMALL_CLASS:
        terminal.line(f"And {len(pairs) - SMALL_CLASS} more.")
    terminal.line(f"The report, the pages and the grades in {facts.out} are up to date.")
    for note in notes:
        terminal.line(note, "yellow")
    for path, renew in facts.outdated.items():
        terminal.line(f"{path} is out of date. Export again: {renew}", "yellow")


def _working(student: StudentResult) -> str:
    words = {
        "points": "{amount} points",
        "out_of": "out of {amount} = {result}",
        "late": "{amount}% off for lateness = {result}",
        "override": "set to {amount}",
        "absent": "absent, 0",
        "scale": "times {factor:g} ({reason}) = {result}",
        "add": "{factor:+g} ({reason}) = {result}",
        "floor": "never below 0",
    }
    return "; ".join(
        words[step.kind].format(
            amount=points(step.amount),
            factor=step.amount,
            result=points(step.result),
            reason=one_line(step.reason, 40),
        )
        for step in student.steps
    )


class _Terminal:
    def __init__(self) -> None:
        self._console = Console(highlight=False)

    def students(self, rows: Sequence[StudentRow], max_score: float) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column("Student", overflow="fold")
        for heading in (f"Score /{points(max_score)}", "Passed", "Failed", "Not started"):
            table.add_column(heading, justify="right", overflow="fold")
        table.add_column(overflow="fold")
        for row in rows:
            student, counts = row
            table.add_row(
                self._text(who(student.id, student.name)),
                Text("-" if student.score is None else points(student.score), "bold"),
                *(str(number) if any(counts) else "" for number in counts),
                Text(", ".join(filter(None, [row.standing, "late" if student.late else ""])), "yellow"),
            )
        self._console.print(table)

    def distribution(self, bands: Sequence[int], max_score: float) -> None:
        block = "#" if self._console.options.ascii_only else "█"
        table = Table.grid(padding=(0, 1))
        table.add_column(justify="right", overflow="fold")
        table.add_column(justify="right", overflow="fold")
        table.add_column(style="cyan", overflow="crop")
        for band, number in reversed(list(enumerate(bands))):
            bar = block * round(_BAR_WIDTH * number / max(bands))
            table.add_row(f"from {points(max_score * band / BANDS)}", str(number), bar)
        self._console.print(table)

    def totals(self, summary: ClassSummary) -> None:
        standings = Counter(row.standing for row in summary.rows if row.standing)
        exceptions = "".join(f", {number} {standing}" for standing, number in sorted(standings.items()))
        self.line(f"\n{count(len(summary.rows), 'student')}{exceptions}.", "bold")
        if len(summary.scores) > 1:
            spread = ", ".join(f"{name} {points(value)}" for name, value in summary.spread.items())
            self.line(f"{spread.capitalize()}.")

    def moves(self, moves: Sequence[Move]) -> None:
        self.line(f"\n{count(len(moves), 'score')} moved since the last run", "bold")
        for move in moves[:_MOST_LISTED]:
            before, after = ("not graded" if s is None else points(s) for s in (move.before, move.after))
            self.line(f"  {one_line(move.id, 60)}: {before} -> {after}")
        self._rest(len(moves))

    def concerns(self, concerns: Concerns) -> None:
        self.line(f"\n{concerns.title} ({len(concerns.items)})", "bold yellow")
        for item in concerns.items[:_MOST_LISTED]:
            subject = ", ".join(filter(None, [who(item.student or "", item.name), item.exercise, item.path]))
            self._paragraph(
                self._text(subject and f"{one_line(subject)}: ", "bold")
                + self._text(one_line(item.detail, 500))
            )
        self._rest(len(concerns.items))
        self._paragraph(Text(concerns.advice, "dim"))
        # The report has the commands for every item.
        for way in (*concerns.items[0].ways, *concerns.ways):
            self.line(f"  {way.label}:", "dim")
            self.line(f"    {way.command}", "cyan")

    def line(self, text: str, style: str = "") -> None:
        """Print a line without wrapping it, so that a path or a command can be copied."""
        self._console.print(self._text(text, style), soft_wrap=True)

    def _paragraph(self, text: Text) -> None:
        self._console.print(Padding(text, (0, 0, 0, 2), expand=False))

    def _rest(self, number: int) -> None:
        if number > _MOST_LISTED:
            self.line(f"  and {number - _MOST_LISTED} more, in the report")

    def _text(self, text: str, style: str = "") -> Text:
        """Free of markup and escapes, and within what the console can encode."""
        return Text(printable(text), style)
