"""Random terms, against a model that knows the rules of docs/instructors.md and nothing of the gradebook."""

import math
import shutil
from fractions import Fraction
from pathlib import Path

from helpers import write_class
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from term import RIGHT, ROOTS, WRONG, desk, grades, refused, run, timed_download, write  # noqa: F401

IDS = ["1001", "1002", "1003", "1004", "1005"]
ids, halves = st.sampled_from(IDS), st.integers(0, 4).map(lambda n: Fraction(n, 2))
reasons, days = st.sampled_from(["A", "B"]), st.integers(0, 3)
SHEET = "Student,ID,Section,Homework (1)\nPoints Possible,,,{}\n" + "".join(f"S{id},{id},A,\n" for id in IDS)


def rounded(number):
    return Fraction(math.floor(number * 100 + Fraction(1, 2)), 100)


class Term(RuleBasedStateMachine):
    @initialize()
    def first_download(self):
        shutil.rmtree("results", ignore_errors=True)
        self.points, self.out_of, self.late, self.zero = (
            {"batch_mean": 2, "update_mean": 3},
            None,
            False,
            False,
        )
        self.extensions, self.overrides, self.adjustments, self.uploads = {}, {}, {}, 0
        # By id: which upload it is, whether update_mean is right, and the days late if they are known.
        self.work = {"1001": (0, True, 0), "1002": (0, False, 1), "1003": (0, False, 2)}
        self.platform = dict(self.work)
        write("roster.csv", "\n".join(["id", *IDS]))
        self.download("--roster", "roster.csv", "--no-similarity")

    # What the instructor does

    def grade(self, *arguments):
        lines = [
            f"exercises = {[f'mean.{name}' for name in self.points]}",
            f"zero_if_absent = {str(self.zero).lower()}",
        ]
        lines += [f"out_of = {self.out_of}"] * bool(self.out_of)
        lines += ["[points.mean]", *(f"{name} = {points}" for name, points in self.points.items())]
        if self.late:
            lines += [
                "[late]",
                "deadline = 2024-10-10T23:59:59+08:00",
                "percent_per_day = 15",
                "[late.extensions]",
            ]
            lines += [f"{id} = 2024-10-{10 + extra}" for id, extra in self.extensions.items()]
        run("grade", *arguments, "--settings", write("settings.toml", "\n".join(lines)))

    def files(self, upload, is_right):
        return {"mean.py": (RIGHT if is_right else WRONG)["mean.py"] + f"# {upload}"}

    def download(self, *options):
        uploads = {
            id: (self.files(*work[:2]), f"2024-10-{10 + work[2]}-12-00-00")
            for id, work in self.platform.items()
        }
        self.grade(timed_download("download.zip", uploads), *options)

    @rule()
    def download_again(self):
        self.download()

    @rule(id=ids, is_right=st.booleans(), late=days)
    def hand_in_on_the_platform(self, id, is_right, late):
        self.uploads += 1
        late = max(late, self.platform.get(id, [0])[-1])  # Time does not run backwards.
        self.work[id] = self.platform[id] = (self.uploads, is_right, late)
        self.download()

    @rule(id=ids, is_right=st.booleans(), late=st.none() | days)
    def send_by_email(self, id, is_right, late):
        self.uploads += 1
        self.work[id] = (self.uploads, is_right, late)
        self.grade(write("mean.py", self.files(self.uploads, is_right)["mean.py"]), "--student", id)
        if late is not None:
            run("settle", id, "--time", f"2024-10-{10 + late} 12:00")

    @rule()
    def aim_the_next_homework_at_this_folder(self):
        refused(
            "grade", write_class(Path("week2"), dict.fromkeys(IDS[:3], ROOTS)), "--settings", "settings.toml"
        )

    @rule(out_of=st.sampled_from([None, 10, 20]), late=st.booleans(), zero=st.booleans())
    def change_the_policy(self, out_of, late, zero):
        self.out_of, self.late, self.zero = out_of, late, zero
        self.grade()

    @rule(id=ids, extra=days)
    def extend(self, id, extra):
        self.late, self.extensions[id] = True, extra
        self.grade()

    @rule(points=st.sampled_from([None, 2, 3, 30]))
    def drop_or_reweigh_an_exercise(self, points):
        self.points = {"batch_mean": 2} | ({"update_mean": points} if points else {})
        self.download()

    @rule(id=ids, name=st.sampled_from(["update_mean", "total"]), score=halves, by_sheet=st.booleans())
    def override(self, id, name, score, by_sheet):
        self.uploads += 1  # makes the reason a new one
        reason = f"Appeal {self.uploads}"
        command = ["override", id, *[name] * (name != "total"), "--score", float(score), "--reason", reason]
        if by_sheet:
            command = [
                "import",
                write("marks.csv", f"id,exercise,score,reason\n{id},{name},{float(score)},{reason}"),
            ]
        if name == "total" or (name in self.points and id in self.work):
            run(*command)
            self.overrides[id, name] = (score, self.basis(id, name))
        else:
            refused(*command)

    @rule(pick=st.integers(0, 9))
    def remove_an_override(self, pick):
        if keys := [key for key in self.overrides if key[1] in ("total", *self.points)]:
            id, name = keys[pick % len(keys)]
            run("override", id, *[name] * (name != "total"), "--remove")
            del self.overrides[id, name]

    @rule(
        id=ids, kind=st.sampled_from(["add", "scale"]), amount=halves, reason=reasons, negative=st.booleans()
    )
    def adjust(self, id, kind, amount, reason, negative):
        amount = -amount if negative and kind == "add" else amount
        run("adjust", id, f"--{kind}", float(amount), "--reason", reason)
        self.adjustments.pop((id, kind, reason), None)
        self.adjustments[id, kind, reason] = (amount, self.maximum)

    @rule()
    def upload(self):
        if final := {id: cell for id in IDS if (cell := self.expected(id)).replace(".", "").isdecimal()}:
            run("export", "--sheet", write("sheet.csv", SHEET.format(self.maximum)))
            rows = [
                line.split(",") for line in Path("results/filled.csv").read_text("utf-8").splitlines()[2:]
            ]
            assert {row[1]: row[3] for row in rows if row[3]} == final

    # The model

    @property
    def maximum(self):
        return self.out_of or sum(self.points.values())

    def basis(self, id, name):
        return self.work.get(id, [None])[0], self.points.get(name, self.maximum)

    def expected(self, id):
        doubt, total = False, None
        if (id, "total") in self.overrides:
            total, basis = self.overrides[id, "total"]
            doubt = basis != self.basis(id, "total")
        elif id in self.work:
            _upload, is_right, late = self.work[id]
            second = self.points.get("update_mean", 0) * is_right
            if (id, "update_mean") in self.overrides and "update_mean" in self.points:
                second, basis = self.overrides[id, "update_mean"]
                doubt = basis != self.basis(id, "update_mean")
            total = rounded(Fraction(2 + second) * self.maximum / sum(self.points.values()))
            if self.late:
                doubt |= late is None
                total = rounded(total * (100 - 15 * max(0, (late or 0) - self.extensions.get(id, 0))) / 100)
        elif self.zero:
            total = Fraction(0)
        else:
            return "not graded"
        own = [(key[1], *value) for key, value in self.adjustments.items() if key[0] == id]
        for kind, amount, then in sorted(own, key=lambda adjustment: adjustment[0] == "add"):
            total = rounded(total * amount) if kind == "scale" else total + amount
            fits = then == self.maximum if self.out_of else then / 2 <= self.maximum <= then * 2
            doubt |= kind == "add" and not fits
        return f"{float(max(total, 0)):g}" + " (provisional)" * doubt

    @invariant()
    def the_grades_are_the_models(self):
        assert grades() == {id: self.expected(id) for id in IDS}

    @invariant()
    def no_outdated_sheet_lies_ready_to_upload(self):
        if (filled := Path("results/filled.csv")).exists():
            rows = [line.split(",") for line in filled.read_text("utf-8").splitlines()[2:]]
            assert all(row[3] == self.expected(row[1]) for row in rows if row[3])


def test_random_terms(desk):  # noqa: F811
    options = settings(
        max_examples=25,
        stateful_step_count=20,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(11)(Term), settings=options)
