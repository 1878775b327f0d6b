"""The catalogues are complete, and what a student sees through the real commands is Chinese."""

import ast
import re
import runpy
import shutil
import zipfile
from string import Formatter
from types import SimpleNamespace

import pytest
from helpers import ROOT, grade, solution
from student_home import Home

from grader.course import load_course
from grader.publish.handout import write_folder
from grader.student.console import Console
from grader.text import columns

script = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "translations.py")))
RERUN = "Run scripts/translations.py, and see docs/translating.md."
CHINESE = re.compile("[\u4e00-\u9fff]")
ENGLISH = re.compile(r"\b[A-Za-z]{2,} [a-z]{2,} [a-z]{2,}\b")
MISTAKES = {
    "mean": solution("mean", batch_mean="return np.sum(samples, axis=0)"),
    "proofs": solution("proofs", prove_noise_unbiased='return [(E(X), "linearity")]'),
}


@pytest.fixture(scope="module")
def messages():
    return {package.name: found for package, found in script.extract(load_course(ROOT)).items()}


@pytest.fixture(
    scope="module",
    params=[
        (name, language) for name in ("grader", "exercises", "solutions") for language in script.TRANSLATED
    ],
    ids="-".join,
)
def catalogue(request):
    package, language = request.param
    path = script.po_path(ROOT / package, language)
    return SimpleNamespace(package=package, language=language, path=path, entries=script.read(path))


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "settings.toml"
    path.write_text('language = "zh_CN"')
    return path


@pytest.fixture(scope="module")
def handout(tmp_path_factory, settings):
    folder = tmp_path_factory.mktemp("handout")
    write_folder(load_course(ROOT, settings), folder)
    load_course(ROOT)
    return folder


@pytest.fixture
def student(handout, tmp_path, student_python):
    home = Home(shutil.copytree(handout, tmp_path / "handout"), student_python)
    home.write(**MISTAKES)
    return home


def test_every_message_is_translated_and_none_is_left_over(catalogue, messages):
    assert {entry.id for entry in catalogue.entries if entry.id} == set(messages[catalogue.package]), RERUN
    assert script.untranslated(catalogue.entries) == [], RERUN
    assert not catalogue.entries.obsolete, RERUN


def test_the_compiled_catalogue_is_fresh(catalogue, messages):
    merged = script.merge(messages[catalogue.package], script.read(catalogue.path), catalogue.language)
    assert catalogue.path.with_suffix(".mo").read_bytes() == script.compiled(merged), RERUN


def test_translations_keep_their_fields(catalogue):
    def fields(text):
        return {tuple(field) for _text, *field in Formatter().parse(text) if field[0] is not None}

    assert [e.id for e in catalogue.entries if e.id and fields(e.id) != fields(e.string)] == []


def test_a_reworded_message_waits_for_a_translator(tmp_path):
    path = tmp_path / "messages.po"
    path.write_text('msgid "It is 5% of {total}."\nmsgstr "OLD"\n\nmsgid "Gone"\nmsgstr "GONE"\n')
    reworded, new = "It is 6% of {total}.", "100% sure"
    merged = script.merge({reworded: [], new: []}, script.read(path), "zh_CN")
    assert [(e.id, e.string, e.flags) for e in merged if e.id] == [
        (reworded, "OLD", {"fuzzy"}),
        (new, None, set()),
    ]
    assert script.untranslated(merged) == [reworded, new]
    assert b"OLD" not in script.compiled(merged)


def test_stubs_are_chinese_and_keep_their_formulas(handout):
    for module in load_course(ROOT).modules:
        english, chinese = (
            ast.parse((folder / "exercises" / f"{module}.py").read_bytes()) for folder in (ROOT, handout)
        )
        for source, stub in zip([english, *english.body], [chinese, *chinese.body], strict=True):
            if isinstance(stub, ast.Module | ast.FunctionDef):
                docstring = ast.get_docstring(stub)
                assert CHINESE.search(docstring)
                assert not ENGLISH.search(docstring), docstring
                formulas = r"(?m)^(?:Start: +|Goal: +|    (?=\S+ (?:=|<-) ))(.+)"
                for formula in re.findall(formulas, ast.get_docstring(source)):
                    assert formula in docstring


def test_the_handout_has_no_message_of_a_hidden_check(handout, messages):
    with zipfile.ZipFile(handout / "course.pyz") as archive:
        shipped = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".mo"))
    assert "随机近似".encode() in shipped
    assert messages["solutions"]
    assert [message for message in messages["solutions"] if message.encode() in shipped] == []


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_pytest_speaks_chinese(student, encoding):
    output = student.pytest("-v", "-k", "batch_mean or prove_noise", encoding=encoding).stdout
    summary = output[output.index("\n  mean ") : output.rindex("\n=")]
    assert "这是样本的总和。" in summary
    assert re.search("batch_mean: [一-鿿]", summary)
    assert "下一步：修改 batch_mean" in summary
    assert "      起点      E(" in summary
    assert "      第 1 行   E(X)" in summary
    assert "?" not in summary
    assert not ENGLISH.search(summary), summary


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_console_without_chinese_gets_english(student, encoding):
    assert "That is the sum of the samples." in student.pytest("-k", "batch_mean", encoding=encoding).stdout
    assert "Hint 1 of 3" in student.grader("hint", "batch_mean", encoding=encoding).stdout


@pytest.mark.parametrize("width", range(24, 40, 3))
def test_chinese_is_wrapped_by_its_width(width):
    text = (
        "你的第一次更新用的是 k = 2 的步长（即 step(2)），请阅读“更新规则”一节。k 从 1 开始，不是从 0 开始。"
    )
    lines = Console("utf-8", colour=False, width=width).wrap(text, "  ")
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(width - 12 < columns(line) < width for line in lines[:-1])
    assert any("k = 2" in line for line in lines)
    assert not any(line.lstrip()[0] in "，。）”" or line[-1] in "（“" for line in lines)


def test_the_feedback_page_is_chinese_and_follows_the_secret_catalogue(tmp_path):
    course, settings = tmp_path / "course", tmp_path / "settings.toml"
    for name in ("exercises", "solutions"):
        shutil.copytree(ROOT / name, course / name)
    settings.write_text(
        'language = "zh_CN"\nexercises = ["mean.batch_mean", "convergence.broken_conditions"]'
    )
    files = {
        "mean.py": MISTAKES["mean"],
        "convergence.py": solution("convergence", broken_conditions="return {'A': 'slope'}"),
    }

    def page_text():
        grade(tmp_path, {"li": files}, "--course", course, "--settings", settings)
        (path,) = (tmp_path / "out").glob("feedback/*.html")
        return re.sub(
            r'(?s)<style>.*?</style>|<pre class="code">.*?</pre>|<.*?>', "\n", path.read_text("utf-8")
        )

    text = page_text()
    for expected in ("随机近似", "先改这一题", "这是样本的总和。", "指出不满足的条件"):
        assert expected in text
    assert not ENGLISH.search(text), text
    shutil.rmtree(course / "solutions" / "locale")
    assert "Names the conditions that fail" in page_text()
