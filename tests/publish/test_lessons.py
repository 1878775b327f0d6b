"""Lessons and hints fit the course, agree across languages, and say true things."""

import inspect
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT

from grader.course import load_course
from grader.i18n import LANGUAGES
from grader.judge.declared import hints_for
from grader.lessons import EXERCISE_MARKER
from grader.symbolic.proofs import RULES, Induction, Theorem

COURSE = load_course(ROOT)
LESSONS = COURSE.public / "lessons"
FIGURE = re.compile(r"^!\[[^\]]+\]\(\.\./figures/(\w+)\.png\)\n\n> ", re.MULTILINE)
DISPLAY = re.compile(r"\n\n\$\$\n(.+)\n\$\$\n\n")
INLINE = re.compile(r"(.?)\$([^$\n]+)\$")

every_language = pytest.mark.parametrize("language", LANGUAGES)
every_module = pytest.mark.parametrize("module", COURSE.modules)


def lesson(language, module):
    return (LESSONS / language / f"{module}.md").read_text("utf-8")


def hints(language):
    course = replace(COURSE, language=language)
    return {exercise.id: hints_for(course, exercise) for exercise in course.offered}


def notation():
    return dict(vars(COURSE.load("exercises.notation")))


@every_language
@every_module
def test_each_exercise_is_named_and_then_placed_in_order(language, module):
    placed = re.findall(r"`(\w+)`.*\n\n<!-- exercise: \1 -->$", lesson(language, module), re.MULTILINE)
    assert placed == EXERCISE_MARKER.findall(lesson(language, module))
    assert placed == [exercise.name for exercise in COURSE.modules[module]]


@every_module
def test_languages_have_the_same_headings_figures_and_formulas(module):
    def outline(text):
        parts = re.findall(r"^#+ |<!--.*-->|figures/\w+|^\$\$\n.+\n\$\$", text, re.MULTILINE)
        return parts, {formula for _, formula in INLINE.findall(text)}

    english, *others = (outline(lesson(language, module)) for language in LANGUAGES)
    assert others == [english] * len(others)


@every_language
def test_each_figure_is_shown_once_with_a_caption_after_what_it_needs(language):
    figures = COURSE.load("exercises.figures").FIGURES
    text = "\n".join(lesson(language, module) for module in COURSE.modules)
    assert sorted(FIGURE.findall(text)) == sorted(figures)
    assert sorted(path.stem for path in (LESSONS / "figures").iterdir()) == sorted(figures)
    for shown in FIGURE.finditer(text):
        done = EXERCISE_MARKER.findall(text, 0, shown.start())
        assert set(inspect.signature(figures[shown[1]]).parameters) <= set(done)


@every_language
@every_module
def test_formulas_survive_markdown(language, module):
    text = lesson(language, module)
    prose = DISPLAY.sub("\n\n", text)
    inline = INLINE.findall(prose)
    assert "$" not in INLINE.sub("", prose)
    assert [formula for before, formula in inline if before not in ("", " ")] == []
    formulas = [*DISPLAY.findall(text), *(formula for _, formula in inline)]
    assert [formula for formula in formulas if re.search(r"[*<>|]|\\[^a-zA-Z]|\}_", formula)] == []


@every_language
def test_every_exercise_has_three_hints_without_code(language):
    by_id = hints(language)
    for id, texts in by_id.items():
        assert len(set(texts)) == 3, id
        assert not re.search(r"[`$]|\*\*|\b(np|sp|rng)\.\w", " ".join(texts)), id


@every_language
def test_fixed_answers_are_not_given_away(language):
    texts = [lesson(language, module) for module in COURSE.modules]
    texts += [hint for listed in hints(language).values() for hint in listed]
    assert not re.search(r"\\pi|π|1\.64|0\.577|EulerGamma|Mascheroni|马歇罗尼|Lopen", "\n".join(texts))


@every_language
def test_the_checker_accepts_the_worked_proof(language):
    names = notation()
    for module in ("proofs", "bounds"):
        exec(*re.findall(r"```python\n(.*?)```", lesson(language, module), re.DOTALL), names)
    e, k, read = names["e"], names["k"], names["proof_lines"]
    halving = Induction(e[k], 1 / k, relation="<=", given={e[1]: 1, e[k + 1]: e[k] / 2})
    assert all(line["valid"] for line in halving(read(names["prove_halving"]))["lines"])
    *ends, given = re.findall(r"[:：] +(.+)", names["prove_halfway"].__doc__)
    start, goal, left, right = (eval(text, names) for text in (*ends, *given.split("=")))
    shown = Theorem(start, goal, given={left: right})(read(names["prove_halfway"]))
    assert [line["valid"] for line in shown["lines"]] == [True] * 4


@every_language
def test_the_checker_accepts_the_example_of_each_rule(language):
    rows = re.findall(r"^\| `(\w+)` \|.*\| `(.+)` \| `(.+)` \|$", lesson(language, "proofs"), re.MULTILINE)
    assert {rule for rule, _, _ in rows} == set(RULES) - {"given"}
    for rule, *sides in rows:
        before, after = (eval(side, notation()) for side in sides)
        assert Theorem(before, after)([(after, rule)])["lines"][-1]["valid"]


@pytest.mark.parametrize(("shift", "share"), [(0, 0.995), (1, 0.29), (4, 0)])
def test_the_cubic_diverges_as_often_as_the_lesson_says(shift, share):
    rng, runs = np.random.default_rng(0), 50_000
    with np.errstate(all="ignore"):
        path = COURSE.load("solutions.robbins_monro").robbins_monro(
            lambda w: w * w * w - 5 + rng.normal(size=runs), np.zeros(runs), lambda k: 1 / (k + shift), 30
        )
    assert np.mean(~np.isfinite(path[-1])) == pytest.approx(share, abs=0.008)


def test_the_table_of_the_lecture_has_every_exercise_and_figure():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "lecture.md").read_text("utf-8")))
    assert {exercise.name for exercise in COURSE.offered} <= named
    assert COURSE.load("exercises.figures").FIGURES.keys() <= named
