import os
import sys
import zipfile

import pytest
from grading.classroom import cells, hand_in, notebook, task, zipped
from hypothesis import given
from hypothesis import strategies as st

from course_lib.grading.sample.text import RIGHT
from course_lib.grading.submissions import intake, notebooks
from course_lib.grading.submissions.choosing import choose
from course_lib.grading.submissions.intake import submissions_in
from course_lib.grading.submissions.naming import read_labels
from course_lib.grading.submissions.notebooks import Cell, notebook_json
from course_lib.grading.submissions.written import find_answers

CANVAS = {
    "studentone_101_9001_ps1.ipynb": "a",
    "studentone_101_9002_notes_2_3_final.pdf": "b",
    "student_two_LATE_102_9003_ps1 (1).ipynb": "c",
    "LATE_anon_a1B2c_9004_ps1.ipynb": "d",
    "studentthree_103_text.html": "e",
}


def who(source, roster=None):
    with submissions_in(source, roster=roster) as found:
        return {s.student: (s.system, s.system_id, s.late, len(s.files)) for s in found}


def chosen(source):
    with submissions_in(source) as (submission,):
        return choose(submission, task())


@pytest.mark.parametrize("form", ["folder", "zip", "wrapped zip", "zip in a folder"])
def test_a_canvas_download_as_it_comes(form, tmp_path):
    prefix = "submissions/" * (form == "wrapped zip")
    archive = {"all.zip": zipped({prefix + name: text for name, text in CANVAS.items()})}
    hand_in(tmp_path, CANVAS if form == "folder" else archive)
    assert who(tmp_path if "folder" in form else tmp_path / "all.zip") == {
        "anon_a1B2c": ("canvas", "", True, 1),
        "student_two_102": ("canvas", "102", True, 1),
        "studentone_101": ("canvas", "101", False, 2),
        "studentthree_103": ("canvas", "103", False, 1),
    }


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_a_moodle_download_in_folders_or_flat(joint, tmp_path):
    names = [f"Étudiant 001_{n}_assignsubmission_file{joint}ps1.ipynb" for n in (71, 72)]
    hand_in(tmp_path, {"all.zip": zipped(dict.fromkeys(names, "x"))})
    assert who(tmp_path / "all.zip") == {
        "Étudiant 001_71": ("moodle", "71", False, 1),
        "Étudiant 001_72": ("moodle", "72", False, 1),
    }


@pytest.mark.parametrize(
    ("name", "roster", "user"),
    [
        ("team_1_1001_7001_a.ipynb", {}, "1001"),
        ("team_1_1001_7001_2_positions.ipynb", {"1": "Student One"}, "1001"),
        ("team_1_LATE_1001_7001_a.ipynb", {}, "1001"),
        ("team_12_1001_text.html", {}, "1001"),
        ("room_204_1001_7001_a.ipynb", {"1001": "Student One", "204": "Student Two"}, "1001"),
        ("studentone_1001_7001_2_positions.ipynb", {}, "1001"),
        ("studentone_1001_7001_20261226_a.ipynb", {}, "1001"),
        ("studentone_12_7001_20261226_a.ipynb", {"12": "Student, One", "7001": "Two"}, "12"),
        ("छात्रएक_1002_7002_a.ipynb", {}, "1002"),
        ("นักเรียนหนึ่ง_LATE_1003_7003_a.ipynb", {}, "1003"),
        ("دانش\u200cآموز_1004_7004_a.ipynb", {}, "1004"),
    ],
)
def test_canvas_s_user_is_found_whatever_the_name(name, roster, user, tmp_path):
    ((system, number, *_),) = who(hand_in(tmp_path, {name: "x"}), roster).values()
    assert (system, number) == ("canvas", user)


@given(st.text(st.characters(categories=["L", "M"]), min_size=1), st.integers(100, 10**7))
def test_a_name_in_any_script_keeps_its_user(name, user):
    file = f"{name}_{user}_{user + 5000}_4_counting.ipynb"
    assert read_labels([file], {})[file].number == str(user)


def test_a_whole_class_can_be_anonymous(tmp_path):
    files = {f"anon_a{n}_900{n}_ps1.ipynb": "x" for n in range(4)}
    assert list(who(hand_in(tmp_path, files))) == [f"anon_a{n}" for n in range(4)]


def test_one_student_s_folder_out_of_a_download_is_still_theirs(tmp_path):
    folder = hand_in(tmp_path / "Student 7_7_assignsubmission_file", {"ps1.ipynb": "x"})
    assert who(folder) == {"Student 7_7": ("moodle", "7", False, 1)}


@pytest.mark.parametrize("pattern", ["s{}_2026_01_ps1", "work_1_100{}_final"])
def test_names_that_only_look_like_canvas_s_are_not_merged(pattern, tmp_path):
    stems = [pattern.format(n) for n in range(3)]
    assert list(who(hand_in(tmp_path, {f"{stem}.ipynb": "x" for stem in stems}))) == stems


def test_a_folder_for_each_student_even_an_empty_one(tmp_path):
    hand_in(tmp_path, {"a/ps1.ipynb": "x", "a/.ipynb_checkpoints/x.ipynb": "x", "b/c/d.py": "x"})
    (tmp_path / "e").mkdir()
    assert {name: facts[3] for name, facts in who(tmp_path).items()} == {"a": 1, "b": 1, "e": 1}


def test_the_later_of_two_submissions_is_graded_and_that_is_said(tmp_path):
    later, earlier = notebook(after=["'later'"]), notebook()
    work = chosen(hand_in(tmp_path, {"s_1_10_a.ipynb": later, "s_1_9_b.ipynb": earlier}))
    assert work.cells[-1].source == "'later'"
    assert work.notes == ["Graded a.ipynb, and not b.ipynb."]


@pytest.mark.parametrize("later", [lambda: notebook_json(task().handed_out, {}), lambda: "{"])
def test_a_blank_or_broken_later_file_does_not_displace_real_work(later, tmp_path):
    work = chosen(hand_in(tmp_path, {"s_1_10_a.ipynb": later(), "s_1_9_b.ipynb": notebook()}))
    assert work.file.name == "b.ipynb"
    assert "a.ipynb" in " ".join(work.notes)


def test_a_student_s_own_module_comes_along(tmp_path):
    files = {"s/ps1.ipynb": notebook(before=["import mine"]), "s/mine.py": "N = 1", "s/x.py": "1"}
    assert chosen(hand_in(tmp_path, files)).modules == {"mine.py": b"N = 1"}


def test_an_archive_writes_nothing_anywhere(tmp_path):
    names = ["../escaped.ipynb", f"{tmp_path}/absolute.ipynb", "..\\windows.ipynb"]
    hand_in(tmp_path / "deep", {"all.zip": zipped(dict.fromkeys(names, notebook()))})
    with submissions_in(tmp_path / "deep" / "all.zip") as found:
        assert all(choose(submission, task()).written for submission in found)
        assert {"escaped", "windows"} < {submission.student for submission in found}
    assert [path.name for path in tmp_path.rglob("*")] == ["deep", "all.zip"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_a_link_to_the_solutions_is_not_followed(assignment, tmp_path):
    (tmp_path / "s.ipynb").symlink_to(assignment / "assignment.ipynb")
    with pytest.raises(ValueError, match="a link"):
        chosen(tmp_path)


def test_an_oversized_file_is_refused_unread(tmp_path, monkeypatch):
    with open(tmp_path / "s.ipynb", "wb") as file:
        file.truncate(intake.MAX_FILE_BYTES + 1)
    with submissions_in(tmp_path) as (submission,):
        os.remove(tmp_path / "s.ipynb")
        with pytest.raises(ValueError, match="over the limit of 128 MB"):
            choose(submission, task())


@pytest.mark.parametrize(
    ("limit", "members", "words"),
    [
        ("MAX_FILE_BYTES", {f"{i}.ipynb": " " * 600 for i in range(2)}, "unpacks to over"),
        ("MAX_STUDENT_FILES", {str(i): "" for i in range(1001)}, "more than the limit of 1,000"),
    ],
)
def test_a_student_s_oversized_archive_is_refused(limit, members, words, tmp_path, monkeypatch):
    monkeypatch.setattr(intake, limit, 1000)
    with pytest.raises(ValueError, match=words):
        chosen(hand_in(tmp_path, {"s.zip": zipped(members)}))


def test_an_oversized_download_is_refused_but_not_for_one_student_s_file(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(intake, "MAX_DOWNLOAD_BYTES", 150)
    hand_in(tmp_path, {"one.zip": zipped({"a": "x" * 999, "b": "x"})})
    hand_in(tmp_path, {"all.zip": zipped({"a": "x" * 99, "b": "x" * 99})})
    assert list(who(tmp_path / "one.zip")) == ["a", "b"]
    with pytest.raises(ValueError, match="unpacks to over"):
        who(tmp_path / "all.zip")


def test_a_long_list_of_members_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    hand_in(tmp_path, {"s.zip": zipped({f"{i:0999}": "" for i in range(600)})})
    monkeypatch.setattr(intake, "MAX_DOWNLOAD_FILES", 1000)
    monkeypatch.setattr(zipfile, "ZipFile", None)
    with pytest.raises(ValueError, match="more than the limit"):
        chosen(tmp_path)


def test_compression_that_cannot_be_bounded_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("s.ipynb", notebook())
    with pytest.raises(ValueError, match="ordinary zip"):
        chosen(tmp_path / "all.zip")


def test_too_much_code_is_refused():
    with pytest.raises(ValueError, match="limit of 1,000,000 characters"):
        notebooks.read_cells(b"x = 1\n" * 200_000, "s.py")


@pytest.mark.parametrize(("name", "words"), [("absent", "not exist"), (".", "no submissions")])
def test_a_wrong_path_is_named(name, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        who(tmp_path / name)


LABEL = "**Answer: why_subtract** (2 points; keep this line)"


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ([("markdown", f"{LABEL}\n\n*Write your answer here.*")], ""),
        ([("markdown", f"{LABEL} Same line.")], "Same line."),
        ([("markdown", "The label was typed over.")], "The label was typed over."),
        ([("markdown", f"{LABEL}\n*Write your answer here.*"), ("markdown", "Next.")], "Next."),
        ([("markdown", f"{LABEL}\nOne."), ("code", "# Two.")], "One.\n\nTwo."),
        ([("markdown", f"{LABEL}\nOld."), ("markdown", f"{LABEL}\nNew.")], "New."),
        ([("markdown", f"{LABEL}\nKept."), ("markdown", LABEL)], "Kept."),
        ([("raw", "Answer: why\\_subtract\n# Mine\n- a")], "# Mine\n- a"),
    ],
)
def test_a_written_answer_is_found_with_no_metadata(typed, found):
    bare = [Cell(cell.kind, cell.source) for cell in cells()]
    at = next(i for i, cell in enumerate(bare) if RIGHT["why_subtract"] in cell.source)
    bare[at : at + 1] = [Cell(*cell) for cell in typed]
    assert find_answers(bare, task().handed_out, ["why_subtract"]) == {"why_subtract": found}
