"""Similar work: what is listed, what is not, and who can see it. The example students were written for these tests."""

import ast
import json
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from helpers import ROOT, grader, solution, write_class
from hypothesis import given, settings
from hypothesis import strategies as st
from platforms import notebook
from term import desk, refused, run, write  # noqa: F401

from grader.course import load_course
from grader.jupyter.source_notebooks import write_notebooks
from grader.publish.stubs import stub_module
from grader.results import ExerciseResult
from grader.similarity import scales
from grader.similarity.course_code import Reader
from grader.similarity.search import Author, Search
from grader.similarity.work import Work
from grader.submission import Source

HOSTILE = "</pre></details><script>alert(1)</script><img src=x onerror=alert(2)> {{ 7 * 7 }} \u202e \x1b[2J"
ORIGINAL = """import numpy as np


def batch_mean(samples):
    total = np.zeros(samples.shape[1:])
    for row in range(samples.shape[0]):
        total = total + samples[row] / samples.shape[0]
    return total


def update_mean(w, x, k):
    old_share = (k - 1.0) / k
    return old_share * w + (1.0 - old_share) * x


def incremental_mean(samples):
    seen, mean = 0, None
    for value in samples:
        seen += 1
        mean = 1.0 * value if mean is None else mean * (seen - 1) / seen + value / seen
        yield mean


def estimate_mean(samples, w1, step):
    out = np.full((len(samples) + 1,) + np.shape(w1), np.nan)
    out[0] = w1
    for j in range(1, len(out)):
        gap = samples[j - 1] - out[j - 1]
        out[j] = out[j - 1] + gap * step(j)
    return out


def tracking_step(k):
    return max(1 / 30, 1 / (k + 7))
"""
DISGUISED = '''import numpy
def tracking_step(k: int) -> float: return max(1. / 30, (1 / (k + 7)))
def estimate_mean(samples, w1, step):
\t"""My own words."""
\tpath = numpy.full(
\t\t(len(samples) + 1,) + numpy.shape(w1),  # room for everything that comes later
\t\tnumpy.nan,
\t)
\tpath[0] = w1
\tfor t in range(1, len(path)): d = samples[t-1] - path[t-1]; path[t] = path[t-1] + \\
\t\td * step(t)
\treturn path
def update_mean(w, x, k):
\ta = (k-1)/k
\treturn a*w + (1-a)*x
def incremental_mean(samples):
\t(n, m) = (0, None)
\tfor s in samples:
\t\tn += 1
\t\tm = 1.0*s if m is None else m*(n-1)/n + s/n
\t\tyield m
def batch_mean(samples):
\tacc = numpy.zeros(samples.shape[1:])
\tfor i in range(samples.shape[0]):
\t\tacc = acc + samples[i] / samples.shape[0]
\treturn acc
'''


def plain(mean="np.mean(samples, axis=0)", update="w + (x - w) / k", step="0.05", name="w"):
    """The answers that anyone might write."""
    return f"""import numpy as np
def batch_mean(samples):
    return {mean}
def update_mean(w, x, k):
    return {update}
def incremental_mean(samples):
    {name} = 0
    for k, x in enumerate(samples, 1):
        {name} = update_mean({name}, x, k)
        yield {name}
def estimate_mean(samples, w1, step):
    {name} = [w1]
    for k, x in enumerate(samples, 1):
        {name}.append({name}[-1] - step(k) * ({name}[-1] - x))
    return np.array({name})
def tracking_step(k):
    return {step}
"""


OTHERS = {
    "c": plain(),
    "d": plain("samples.mean(0)", step="0.03", name="est"),
    "e": plain("sum(samples) / len(samples)", "((k - 1) * w + x) / k", name="m"),
}


@pytest.fixture(scope="module")
def reader():
    return Reader.of(load_course(ROOT))


def work(reader, text, results=None):
    files = text if isinstance(text, dict) else {"mean": text}
    return Work(reader.passages({m: Source(f"{m}.py", text) for m, text in files.items()}, results or {}))


def found(reader, students):
    """Each finding as its ids run together."""
    works = {Author(id): w if isinstance(w, Work) else work(reader, w) for id, w in students.items()}
    outlines = {author: work.outline for author, work in works.items()}
    search = Search(outlines, lambda author: works[author].pack(), reader.solutions())
    return [
        "".join(author.id for author in (*f.one, *f.other)) + ("" if f.other else " and solutions")
        for f in search.findings(lambda work, shared, items, _count: (work(shared, item) for item in items))
    ]


@pytest.mark.parametrize(
    "copy",
    [
        ORIGINAL,
        DISGUISED,
        ORIGINAL.replace("\n", "\r\n") + "print(batch_mean(np.arange(5.0)), 'as I hoped')\n",
        ORIGINAL.replace("return total", "return (total"),
    ],
    ids=["verbatim", "disguised", "with trial code", "with a syntax error"],
)
def test_a_copy_is_found_among_five(reader, copy):
    assert found(reader, {"a": ORIGINAL, "b": copy, **OTHERS}) == ["ab"]


def test_one_copied_module_shows_beside_different_ones(reader):
    roots = (ROOT / "examples/class/example-loops/robbins_monro.py").read_text("utf-8")
    other_roots = (ROOT / "examples/class/example-complete/robbins_monro.py").read_text("utf-8")
    a, b = {"mean": ORIGINAL, "robbins_monro": roots}, {"mean": DISGUISED, "robbins_monro": other_roots}
    assert found(reader, {"a": a, "b": b, **OTHERS}) == ["ab"]


def test_many_copies_do_not_hide_each_other(reader):
    ring = {id: f"# handed in by example student {id}\n{ORIGINAL}" for id in "vwxyz"}
    assert found(reader, {**ring, **OTHERS}) == ["vwxyz"]


def test_short_right_answers_are_not_listed(reader):
    assert found(reader, {"a": plain(name="path"), "b": plain(name="ws"), **OTHERS}) == []
    short = "def batch_mean(samples):\n    return samples.mean(axis=0)\n"
    assert found(reader, dict.fromkeys("abc", short)) == []


def schedules(*answers):
    names = "power_law_exponents own_schedule too_fast_schedule too_slow_schedule sum_of_squares harmonic_gap"
    pairs = zip(names.split(), answers, strict=True)
    return {"convergence": "".join(f"def {name}():\n    return {answer}\n" for name, answer in pairs)}


def test_short_answers_that_are_typed_alike_to_the_last_remark_are_listed(reader):
    usual = [
        "sp.Interval.Lopen(0.5, 1)",
        "1 / (k + 1)",
        "1 / k**2",
        "1 / sp.sqrt(k)",
        "sp.pi**2 / 6",
        "sp.EulerGamma",
    ]
    remarks = ["p-series", "just shifted", "converges", "tends to 0", "Basel", "about 0.577"]
    own = [f"{answer.replace(' ', '')}  #{remark}" for answer, remark in zip(usual, remarks, strict=True)]
    honest = {str(n): schedules(usual[0], f"1 / (k + {n // 2})", *usual[2:]) for n in range(2, 10)}
    assert found(reader, {"a": schedules(*own), **honest}) == []
    assert found(reader, {"a": schedules(*own), "b": schedules(*own), **honest}) == ["ab"]
    assert found(reader, {**dict.fromkeys("abc", schedules(*own)), **honest}) == ["abc"]


PROOF = '''def prove_minimum():
    return """
        E((w - X)**2/2) - E((E(X) - X)**2/2)
        = E((w - E(X))*(w + E(X) - 2*X))/2    # a difference of two squares
        = (w - E(X))**2/2
    """
'''


@pytest.mark.parametrize(
    "body",
    [
        "'''E[(w-X)^2/2] - E[(E[X]-X)^2/2]\n= E[(w-E[X])*(w+E[X]-2*X)]/2 #A difference of two squares.'''",
        repr(PROOF.split('"""')[1]),
        '[\n(E((w - E(X)) * (w + E(X) - 2 * X)) / 2, "algebra"),  # a difference of two squares\n]',
    ],
    ids=["respelled", "on one line", "as a list"],
)
def test_a_proof_in_text_is_read_line_by_line_without_its_start_and_goal(reader, body):
    [original] = work(reader, {"proofs": PROOF}).passages
    [copy] = work(reader, {"proofs": f"def prove_minimum():\n    return {body}\n"}).passages
    assert len(original.lines) == len(original.comments) == 1
    assert {*original.lines, *original.comments} <= {*copy.lines, *copy.comments}


def test_what_much_of_the_class_writes_counts_for_nothing(reader):
    shown_in_class = ORIGINAL.partition("def tracking_step")[0]
    students = {str(n): f"{shown_in_class}def tracking_step(k):\n    return 0.0{n}\n" for n in range(20, 32)}
    assert found(reader, students) == []
    assert found(reader, {"a": students["20"], "b": students["21"], **OTHERS}) == ["ab"]


def test_stubs_lessons_and_given_cells_count_for_nothing(reader, tmp_path):
    course = reader.course
    assert work(reader, {module: stub_module(course, module) for module in course.modules}).marks == set()
    lesson = course.lesson("proofs").read_text("utf-8").split("```python\n")[1].partition("```")[0]
    assert work(reader, {"proofs": lesson}).marks == set()
    assert work(reader, {"proofs": lesson.replace("E(", "E(2 * ")}).marks

    course = load_course(ROOT, Path(write(tmp_path / "one.toml", 'exercises = ["mean"]')))
    write_notebooks(course, tmp_path)
    cells = json.loads(next(tmp_path.glob("source/*/mean.ipynb")).read_bytes())["cells"]
    code = [c["source"] for c in cells if c["cell_type"] == "code" and "BEGIN SOLUTION" not in c["source"]]
    assert work(reader, "".join(f"# %% cell {n}\n{cell}\n" for n, cell in enumerate(code))).marks == set()


def test_rare_comments_and_mistakes_add_to_the_evidence(reader):
    def remarked(text):
        text = text.replace("    yield", "    # careful, this bit me twice on the train home\n        yield")
        return text.replace(
            "    return np.array", "    # 这里一定要转成数组，不然后面画图的时候会报错\n    return np.array"
        )

    def mistaken(text):
        names = {e.name: f"a slip in {e.name}" for e in reader.course.modules["mean"]}
        results = {n: ExerciseResult(f"mean.{n}", "failed", 0, 1, mistake=names[n]) for n in names}
        return work(reader, text, results)

    others = {str(n): plain(f"samples.sum(0) / {n}", step=f"0.0{n}") for n in range(20, 60)}
    a, b = plain(step="1 / 41"), plain(step="1 / 41", name="v")
    assert found(reader, {"a": a, "b": b, **others}) == []
    assert found(reader, {"a": remarked(a), "b": remarked(b), **others}) == ["ab"]
    assert found(reader, {"a": mistaken(a), "b": mistaken(b), **others}) == ["ab"]


@pytest.mark.parametrize("module", ["mean", "gradient_descent", "proofs"])
def test_a_lone_submission_that_is_the_solutions(reader, module):
    as_in_the_repository = (ROOT / "solutions" / f"{module}.py").read_text("utf-8")
    for text in (solution(module), as_in_the_repository, ast.unparse(ast.parse(solution(module)))):
        assert found(reader, {"a": {module: text}}) == ["a and solutions"]


def test_a_formatter_changes_no_mark_of_code(reader):
    texts = {module: solution(module) for module in reader.course.modules}
    reformatted = {module: ast.unparse(ast.parse(text)) for module, text in texts.items()}
    shapes = [
        {p.exercise: p.shape for p in work(reader, t).passages if p.lines} for t in (texts, reformatted)
    ]
    assert shapes[0] == shapes[1]


def test_solutions_that_have_spread_are_found_and_make_no_pairs(reader):
    files = {"gradient_descent": solution("gradient_descent")}
    students = {id: {**files, "mean": text} for id, text in OTHERS.items()}
    assert sorted(found(reader, students)) == [f"{id} and solutions" for id in OTHERS]


def test_listed_alternatives_are_solutions_too(reader):
    solutions = reader.solutions()
    listed = solutions.with_alternatives.passages[len(solutions.plain.passages) :]
    longest = {p.exercise: p for p in sorted(listed, key=lambda p: len(p.lines)) if "gradient" in p.source}
    pasted = "\n".join(solutions.sources[passage.source].text for passage in longest.values())
    assert found(reader, {"a": {"gradient_descent": pasted}, **OTHERS}) == ["a and solutions"]


def test_the_work_of_comparing_grows_only_with_the_class(reader, monkeypatch):
    weighed, weigh = [], scales.weigh
    monkeypatch.setattr(scales, "weigh", lambda *works: weighed.append(1) or weigh(*works))
    students = {f"{n} ": f"{ORIGINAL}print({n})\n" if n % 2 else DISGUISED for n in range(400)}
    found(reader, students)
    assert 400 < len(weighed) < 8 * 400


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"([{}]):;,.#\\\n\r\t '\"\0\ud800é1", '"""', "def ", "batch_mean", "x", "1e"]))
)
def test_any_text_can_be_read(reader, pieces):
    marks = work(reader, "".join(pieces)).marks
    assert all(isinstance(mark, int) for mark in marks)
    assert work(reader, ORIGINAL + "".join(pieces)).marks & work(reader, ORIGINAL).marks


# Through the command. The desk remembers verdicts, and these students' are beside the point.


@pytest.fixture
def grade(desk, monkeypatch):  # noqa: F811
    def not_started(self, _sources, ids, *_rest, is_alone=False):
        return [ExerciseResult(id, "not started", 0.0, self.course.find(id).points) for id in ids]

    def grade(students, *options, out="results"):
        write_class(Path(f"class-{out}"), {id: {"mean.py": text} for id, text in students.items()})
        run("grade", f"class-{out}", "--out", out, "--settings", "mean.toml", *options)
        return similar(out)

    monkeypatch.setattr("term.RememberingMarker.mark", not_started)
    write("mean.toml", 'exercises = ["mean"]')
    return grade


def similar(out="results"):
    return [entry["students"] for entry in json.loads(Path(out, "results.json").read_bytes())["similar"]]


def test_the_list_follows_the_class(grade, monkeypatch):
    assert grade({"a": ORIGINAL, **OTHERS}) == []
    assert grade({"b": DISGUISED}) == [["a", "b"]]
    with monkeypatch.context() as patch:
        patch.setattr("grader.pipeline.comparing.Search", None)
        assert grade({}) == [["a", "b"]]
        run("override", "a", "--score", 3, "--reason", "An example")
        assert similar() == [["a", "b"]]
    assert grade({}, "--no-similarity") == grade({}) == []
    assert 'id="similar"' not in Path("results/report.html").read_text("utf-8")
    with closing(sqlite3.connect("results/gradebook.sqlite")) as database, database:
        database.execute("UPDATE passages SET passages = x'00'")
    assert grade({}, "--similarity") == [["a", "b"]]
    assert grade({"b": plain(name="v")}) == []


def test_workers_find_what_one_process_does(grade, monkeypatch):
    students = {"a": ORIGINAL, "b": DISGUISED, "f": solution("mean"), **OTHERS}
    assert sorted(grade(students, out="alone")) == [["a", "b"], ["f"]]
    monkeypatch.setattr("grader.pipeline.comparing._WORTH_WORKERS", 1)
    monkeypatch.setattr("grader.pipeline.comparing._BATCH", 4)
    grade(students)
    alone, shared = (json.loads(Path(out, "results.json").read_bytes()) for out in ("alone", "results"))
    assert alone["similar"] == shared["similar"]


def test_members_of_one_group_are_no_pair(grade):
    write("roster.csv", "id,name,group\na,Example A,one\nb,Example B,one\nc,Example C,\nf,Example F,two\n")
    assert grade({"a": ORIGINAL, "b": ORIGINAL, **OTHERS}, "--roster", "roster.csv") == []
    assert grade({"b": ORIGINAL + "print(batch_mean(np.ones(3)))\n"}) == []
    assert grade({"b": ORIGINAL, "f": DISGUISED}) == [["a", "b", "f"]]


def test_an_earlier_class(grade):
    assert grade({"x": ORIGINAL, "y": ORIGINAL}, out="last-year") == [["x", "y"]]
    assert grade({"a": DISGUISED, **OTHERS}) == []
    assert grade({}, "--earlier", "last-year") == grade({}) == [["a"]]
    entry = json.loads(Path("results/results.json").read_bytes())["similar"][0]
    assert (entry["with"], entry["sides"]) == ("earlier", [["a"], ["x", "y"]])

    assert "holds no gradebook" in refused("grade", "--earlier", "class-results")
    assert "another class's" in refused("grade", "--earlier", "results")
    write("last-year/gradebook.sqlite", "not a database")
    assert "Cannot read the earlier class" in refused("grade", "--earlier", "last-year")
    assert "left out of the comparison" in run("grade", "--settings", "mean.toml")
    assert similar() == []


def test_an_earlier_class_of_the_first_release_is_read_and_left_alone(grade):
    folder = shutil.copytree(ROOT / "tests/released/results", Path("old"))
    with closing(sqlite3.connect(folder / "gradebook.sqlite")) as database, database:
        details = {"sources": {"mean": {"path": "mean.py", "text": ORIGINAL}}, "problem": None}
        packed = zlib.compress(json.dumps(details).encode())
        database.execute("UPDATE students SET details = ? WHERE id = '1001'", [packed])
        database.execute("UPDATE students SET details = x'00' WHERE id = '1002'")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert grade({"a": DISGUISED, **OTHERS}, "--earlier", folder) == [["a"]]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A real run. One copier has a file and the other a notebook, and both have a hostile comment."""
    folder = tmp_path_factory.mktemp("similar")
    text = ORIGINAL.replace("    out[0]", f"    # {HOSTILE} {'long' * 100}\n    out[0]").replace(
        "- 1.0", "- 2.0"
    )
    students = {id: {"mean.py": text} for id, text in {"first-of-two": text, **OTHERS}.items()}
    write_class(
        folder / "class", {**students, "second-of-two": {"mean.ipynb": notebook(*text.split("\n\n\n"))}}
    )
    write(folder / "mean.toml", 'exercises = ["mean"]')
    for out, option in (("results", "--similarity"), ("without", "--no-similarity")):
        done = grader(
            "grade", "class", "--out", out, "--settings", "mean.toml", "--seed", 1, option, cwd=folder
        )
        assert ("Similar work: 1 case" in done.stdout) == (out == "results")
        assert grader("export", "--feedback", "--out", out, cwd=folder).returncode == 0
    return folder


def test_nothing_but_the_report_and_the_list_shows_it(graded):
    def seen(out):
        with zipfile.ZipFile(out / "feedback.zip") as archive:
            packed = {name: archive.read(name) for name in archive.namelist()}
        files = {path.name: path.read_bytes() for path in (out / "grades.csv", *out.glob("feedback/*"))}
        return packed, files, json.loads((out / "results.json").read_bytes())["students"]

    assert similar(graded / "results") == [["first-of-two", "second-of-two"]]
    assert seen(graded / "results") == seen(graded / "without")


def test_no_adapter_or_export_can_reach_it():
    users = [path for path in (ROOT / "grader").rglob("*.*") if path.suffix in (".py", ".html")]
    words = ("grader.similarity", "similar_work", '"similar"', "facts.similar")
    names = {
        p.name
        for p in users
        if p.parent.name != "similarity" and any(w in p.read_text("utf-8") for w in words)
    }
    assert names == {
        "gradebook.py",
        "comparing.py",
        "outputs.py",
        "terminal.py",
        "overview.html",
        "similar.html",
    }


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_shows_both_sides_as_text(graded, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((graded / "results/report.html").as_uri())
    page.get_by_role("link", name="Similar work").click()
    page.locator(".finding summary .number").click()

    strongest = page.locator(".passage").first
    assert strongest.locator("h3").inner_text() == "mean.estimate_mean"
    assert "1 rare comment in common · shared by nobody else" in strongest.inner_text()
    assert "The same mistake" in page.locator(".passage", has_text="mean.update_mean").inner_text()
    left, right = strongest.locator("figure").all()
    assert "cell 5, line 2" in right.inner_text()
    for side in (left, right):
        assert "<script>alert(1)</script>" in side.locator("mark", has_text="#").inner_text()
        assert r"{{ 7 * 7 }} \u202e \x1b[2J" in side.inner_text()
    assert page.locator("#similar script, #similar img").count() == 0
    assert (left.bounding_box()["y"] == right.bounding_box()["y"]) == (width > 800)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
