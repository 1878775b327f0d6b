"""What an instructor meets over a term: documents, groups, repairs, sections, late files and choices."""

import platforms
import pytest
from helpers import all_work, work_of
from platforms import PLATFORMS, Person, notebook, write_tree, zipped

from grader.course import load_course
from grader.errors import UserError
from grader.intake import read_submissions, same_person


def answer(mark):
    return f"def batch_mean(samples):\n    return {mark!r}\n"


A, B, C = answer("a"), answer("b"), answer("c")
SGD = "def sgd(grad, draw, w1, step, n):\n    return [w1]\n"


def read(folder, files, **options):
    return read_submissions(write_tree(folder / "download", files), load_course(), **options)


def read_zip(folder, files):
    return read_submissions(write_tree(folder, {"all.zip": zipped(files)}) / "all.zip", load_course())


def means(intake):
    return {s.id: s.sources["mean"].text if "mean" in s.sources else None for s in all_work(intake)}


def flags(submission):
    return {note.path: note.topic for note in submission.files if note.fate == "flagged"}


def documents(submission):
    return [note.path for note in submission.files if note.topic == "document"]


# Documents


@pytest.mark.parametrize(
    "name",
    [
        "proofs.pdf",
        "证明.docx",
        "IMG_1.HEIC",
        "scans/1.jpg",
        "proofs.md",
        "a.txt",
        "a.tex",
        "a.rar",
        "a.xopp",
    ],
)
def test_any_file_that_is_not_for_programs_is_a_document(tmp_path, name):
    (ada,) = all_work(read(tmp_path, {"mean.py": A, name: "?", "samples.csv": "1"}))
    assert documents(ada) == [name]


@pytest.mark.parametrize(
    "files",
    [
        {"ada_1_10_mean.py": A, "ada_1_text.html": "<p>Proof"},
        {"ada_1_10_mean.py": A, "ada_1_link.html": "<a>"},
        {
            "Ada_1_assignsubmission_file/mean.py": A,
            "Ada_1_assignsubmission_onlinetext/onlinetext.html": "<p>",
        },
        {
            "Ada_1_assignsubmission_file_mean.py": A,
            "Ada_1_assignsubmission_onlinetext_onlinetext.html": "<p>",
        },
        {"mean.py": A, "proofs.ipynb": notebook({"cell_type": "markdown", "source": "$x = x$"})},
        {"2023010109-张三.zip": zipped({"mean.py": A}), "2023010109-张三.doc": "?"},
    ],
    ids=lambda files: list(files)[-1],
)
def test_online_text_and_prose_are_documents(tmp_path, files):
    (ada,) = all_work(read(tmp_path, files))
    assert len(documents(ada)) == 1


def test_the_courses_lessons_and_figures_are_no_documents(tmp_path):
    lesson = load_course().lesson("proofs").read_text("utf-8")
    files = {"mean.py": A, "figures/running_mean.png": "?", "cubic-1.png": "?", "proofs.md": lesson}
    (ada,) = all_work(
        read(tmp_path, files | {"figures/proof.png": "?", "mine/proofs.md": lesson + "My proof"})
    )
    assert documents(ada) == ["figures/proof.png", "mine/proofs.md"]


def test_a_replaced_document_has_another_digest(tmp_path):
    versions = [all_work(read(tmp_path, {"mean.py": A, "proofs.pdf": text}))[0] for text in ("1", "1", "2")]
    first, same, second = [version.files[1].digest for version in versions]
    assert first == same != second


# Groups

NAMES = {"1": "Ada Example", "2": "Bob Sample", "3": "Eve Model", "4": "Ivy Instance"}


def teams(first, second):
    return platforms.moodle([Person("3", first, {"mean.py": A}), Person("1", second, {"mean.py": B})])


@pytest.mark.parametrize(
    ("in_download", "in_worksheet"),
    [
        (("Group 1", "Group 2"),) * 2,
        (("Falcons", "猎鹰"),) * 2,
        (("RD team a", "Ada"), ("R&D: team_a", "Ada")),
    ],
)
def test_a_moodle_teams_work_goes_to_its_members(tmp_path, in_download, in_worksheet):
    first, second = in_worksheet
    groups = {"1": first, "2": first, "3": second, "4": ""}
    intake = read_zip(tmp_path, teams(*in_download)).for_class(NAMES, groups)
    assert means(intake) == {"1": A, "2": A, "3": B}
    assert (work_of(intake, "2").name, work_of(intake, "2").group) == ("Bob Sample", in_download[0])


@pytest.mark.parametrize(
    ("folders", "names"),
    [
        (("Group 1", "Team B"), {}),
        (("第1组", "第2组"), {}),
        (("Falcons", "Owls"), NAMES),
        (("Team Eve", "Team Ada"), NAMES),
    ],
)
def test_moodle_teams_without_known_members_are_refused(tmp_path, folders, names):
    with pytest.raises(UserError, match=r"Moodle groups.*worksheet"):
        read_zip(tmp_path, teams(*folders)).for_class(names, {})


def test_a_teams_number_is_no_id_even_before_the_roster_is_read(tmp_path):
    assert read_zip(tmp_path, teams("Group 1", "Group 2")).ids == ["group-1", "group-3"]


def test_the_default_group_and_a_group_off_the_roster(tmp_path):
    files = teams("Falcons", "Owls") | {"Default group_assignsubmission_file/mean.py": C}
    intake = read_zip(tmp_path, files).for_class(NAMES, {"1": "Falcons", "4": "Default group"})
    assert means(intake) == {"1": A, "4": C}
    assert [(note.path, note.topic) for note in intake.strays] == [("Owls_1_assignsubmission_file", "group")]


def test_two_teams_of_one_name_are_refused(tmp_path):
    with pytest.raises(UserError, match="Two groups"):
        read_zip(tmp_path, teams("Owls", "Owls")).for_class(NAMES, {"1": "Owls"})


@pytest.mark.parametrize(
    "folders",
    [
        ("Eve Model", "Example Ada"),
        ("Participant", "Participant"),
        ("Group 1-Eve Model", "Group 1-Ada Example"),
    ],
)
def test_people_in_groups_keep_their_own_work(tmp_path, folders):
    intake = read_zip(tmp_path, teams(*folders)).for_class(NAMES, dict.fromkeys(NAMES, "Group 1"))
    assert means(intake) == {"3": A, "1": B}
    assert not any(map(flags, all_work(intake)))


def test_one_name_that_disagrees_with_the_roster_is_flagged(tmp_path):
    intake = read_zip(tmp_path, teams("Eve Model", "Zoé Other")).for_class(NAMES, {})
    assert [list(flags(student).values()) for student in all_work(intake)] == [["group"], []]


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        (["group_1_126_459_mean.py", "group_2_LATE_131_460_mean.py"], ["126", "131"]),
        (["group_1_126_459_mean.py", "group_1_126_text.html"], ["126"]),
        (["lab_1_126_459_mean.py", "lab_2_131_460_mean.py"], ["126", "131"]),
        (["group1_126_459_2024_mean.py"], ["126"]),
        (["ada_7_459_2023010109_mean.py", "bob_8_460_group_1_7_3_mean.py"], ["7", "8"]),
    ],
)
def test_a_canvas_groups_number_is_no_user_id(tmp_path, files, ids):
    assert means(read_zip(tmp_path, dict.fromkeys(files, A))) == dict.fromkeys(ids, A)


def test_a_canvas_group_goes_to_its_members_or_is_flagged(tmp_path):
    intake = read_zip(
        tmp_path, {"group_1_2_459_mean.py": A, "modeleve_3_460_mean.py": B, "owls_4_461_mean.py": C}
    )
    groups = {"1": "Group 1", "2": "Group 1", "3": "Group 1b", "4": "Owls"}
    assert means(intake.for_class(NAMES, groups)) == {"1": A, "2": A, "3": B, "4": C}
    assert not any(map(flags, all_work(intake.for_class(NAMES, groups))))
    assert [s.id for s in all_work(intake.for_class(NAMES, {})) if "group" in flags(s).values()] == ["2", "4"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Zoé Example", "EXAMPLE, Zoe", True),
        ("三 张", "张三", True),
        ("", "Ada", True),
        ("张三", "张四", False),
    ],
)
def test_names_are_compared_as_people_write_them(one, other, same):
    assert same_person(one, other) == same


# Repairs and late files

BROKEN = {
    "mean.py": A,
    "gradient_descent.py": SGD.encode("utf-16"),
    "proofs.py": "def prove_minimum(): return 1",
}
FLAT = {
    "2023010109-张三": "2023010110-李四.zip",
    "ada_2023010109_10_work": "bob_2023010110_11_work.zip",
    "hw_2023010109_attempt_2024-09-24-21-26-00_work": "hw_2023010110_attempt_2024-09-24-21-26-00_work.zip",
    "Ada_2023010109_assignsubmission_file_work": "Bob_2023010110_assignsubmission_file_work.zip",
    "2023010109-5 - Ada - Sep 24, 2024 926 PM - work": "2023010110-5 - Bob - Sep 24, 2024 926 PM - work.zip",
    "2023010109": "2023010110.zip",
}


@pytest.mark.parametrize(("name", "other"), FLAT.items(), ids=list(FLAT))
@pytest.mark.parametrize("archive", ["kept", "removed", "damaged", "rar"])
def test_an_unpacked_archive_is_the_same_student_and_counts(tmp_path, name, other, archive):
    kept = {"kept": {".zip": zipped(BROKEN)}, "removed": {}, "damaged": {".zip": "?"}, "rar": {".rar": "?"}}[
        archive
    ]
    files = {f"{name}/mean.py": B, f"{name}/gradient_descent.py": SGD, other: zipped({"mean.py": C})}
    intake = read(tmp_path, files | {name + ending: content for ending, content in kept.items()})
    assert means(intake) == {"2023010109": B, "2023010110": C}
    repaired = work_of(intake, "2023010109")
    assert (repaired.sources["gradient_descent"].text, flags(repaired)) == (SGD, {})
    assert ("proofs" in repaired.sources) == (archive == "kept")


def test_a_whole_chaoxing_class_may_be_unpacked(tmp_path):
    intake = read(tmp_path, {"2023010109-张三/mean.py": A, "2023010110-李四 2/代码/mean.py": B})
    assert means(intake) == {"2023010109": A, "2023010110": B}


def test_a_zip_unpacked_inside_a_students_folder_gives_way_with_a_flag(tmp_path):
    intake = read(
        tmp_path, platforms.moodle([Person("1", "Ada", {"hw.zip": zipped({"mean.py": A}), "hw/mean.py": B})])
    )
    (ada,) = all_work(intake)
    assert (ada.sources["mean"].text, flags(ada)) == (B, {"hw.zip/mean.py": "copy"})


@pytest.mark.parametrize(
    ("files", "id", "late"),
    [
        ({"ada_LATE_12_34_mean-1.py": A}, "12", True),
        ({"2023010109-张三.zip": zipped({"作业/mean.py": A})}, "2023010109", None),
        ({"2023010109-张三/mine/mean.py": A}, "2023010109", None),
        ({"Ada Example_12_assignsubmission_file/mean.py": A}, "12", None),
        ({"hw_ada_attempt_2024-09-24-21-26-00_mean.py": A}, "ada", None),
        ({"hw_1_2_final.py": A}, "hw_1_2_final", None),
    ],
)
def test_one_late_file_gets_its_platforms_id(tmp_path, files, id, late):
    (path,) = write_tree(tmp_path, files).iterdir()
    intake = read_submissions(path, load_course())
    assert (means(intake), intake.is_single, work_of(intake, id).late) == ({id: A}, True, late)
    assert means(read_submissions(path, load_course(), student="other")) == {"other": A}


def test_a_download_with_a_name_like_a_students_is_still_a_class(tmp_path):
    files = {"20240924-成绩.zip": zipped({f"{name}/mean.py": A for name in ("ada", "bob", "eve")})}
    intake = read_submissions(*write_tree(tmp_path, files).iterdir(), load_course())
    assert (intake.ids, intake.is_single) == (["ada", "bob", "eve"], False)


# Sections


@pytest.mark.parametrize("reader", [read, read_zip])
@pytest.mark.parametrize(
    ("folders", "ids"),
    [
        ("section1/ada section2/bob", "ada bob"),
        ("一班/ada 二班/bob eve", "ada bob eve"),
        ("mon/ada mon/bob tue/eve tue/ivy", "ada bob eve ivy"),
        ("lab1/ada lab1/bob lab1/eve lab2/ivy", "ada bob eve ivy"),
        ("all/A/2023001 all/B/2023002", "2023001 2023002"),
        ("Section-A/ada Section-B/ada", "Section-A-ada Section-B-ada"),
        ("Section-A/2023001 Section-B/2023001", "2023001"),
        ("ada/first ada/second bob/first bob/second", "ada bob"),
        ("ada/x ada/y ada/z bob", "ada bob"),
        ("ada/mine bob/own", "ada bob"),
    ],
)
def test_sections_are_read_as_their_students(tmp_path, reader, folders, ids):
    assert reader(tmp_path, {f"{folder}/mean.py": A for folder in folders.split()}).ids == ids.split()


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_section_may_be_a_platforms_download(tmp_path, platform):
    people = [Person("2023001", "张三", {"mean.py": A}), Person("2023002", "李四", {"mean.py": B})]
    intake = read(
        tmp_path, {f"{n}.zip": zipped(PLATFORMS[platform]([p])) for n, p in zip("AB", people, strict=True)}
    )
    assert (intake.layout, means(intake)) == (platform, {"2023001": A, "2023002": B})


def test_a_student_cannot_hand_in_a_download(tmp_path):
    forged = zipped(platforms.moodle([Person("ada", "Ada", {}), Person("1", "Ada", {"mean.py": B})]))
    assert read(tmp_path, {"1/mean.py": A, "2.zip": forged}).ids == ["1", "2"]


# Choices


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_choice_settles_copies_and_holds_in_the_next_download(tmp_path, platform):
    work = {"mean.py": A, "mean_final.py": B}
    (ada,) = all_work(read_zip(tmp_path, PLATFORMS[platform]([Person("2023001", "Ada", work)])))
    assert "different copies" in ada.problem and "Choose" in ada.remedy and "Choose" not in ada.problem
    assert sorted(note.choice for note in ada.files if note.choice) == list(work)

    again = Person("2023001", "Ada Renamed", {"gradient_descent.py": SGD} | work, late=True)
    intake = read(tmp_path, PLATFORMS[platform]([again]))
    for choices, text in [(["mean_final.py"], B), (["mean_final.py", "mean.py"], A)]:
        chosen = work_of(intake, "2023001", choices)
        assert (chosen.sources["mean"].text, chosen.sources["gradient_descent"].text) == (text, SGD)
        assert flags(chosen) == {}


@pytest.mark.parametrize("now", [{}, {"mean_final.py": "# emptied"}])
def test_a_choice_that_matches_no_answers_is_reported(tmp_path, now):
    ada = work_of(read(tmp_path, {"mean.py": A} | now), "download", ["mean_final.py"])
    assert (ada.sources["mean"].text, flags(ada)) == (A, {"mean_final.py": "choice"})


def test_a_backup_or_a_helper_can_be_chosen(tmp_path):
    files = {"mean.py": A, "mean_old.py": "import tools\n" + B, "tools-1.py": "x = 1", "tools-2.py": "x = 2"}
    intake = read(tmp_path, files)
    assert "copies of tools" in work_of(intake, "download", ["mean_old.py"]).problem
    assert work_of(intake, "download", ["mean_old.py", "tools-2.py"]).sources["tools"].text == "x = 2"


@pytest.mark.parametrize(
    ("build", "first", "last"),
    [
        (platforms.blackboard, "2024-09-24-09-00-00", "2024-10-01-08-00-05"),
        (platforms.brightspace, "Sep 24, 2024 926 PM", "Oct 1, 2024 1205 AM"),
    ],
)
def test_an_earlier_attempt_can_be_chosen(tmp_path, build, first, last):
    files = build([Person("1", "Ada", {"mean.py": A})], first) | build(
        [Person("1", "Ada", {"mean.py": B})], last
    )
    intake = read_zip(tmp_path, files)
    (earlier,) = [note.choice for note in work_of(intake, "1").files if "earlier" in note.reason]
    assert work_of(intake, "1", [earlier]).sources["mean"].text == A
