"""Several markers, and copies of sheets saved in any order."""

import datetime
import tempfile
from pathlib import Path

import pytest
from grading.classroom import read_rows
from grading.marking import Q, save, save_workbook, update
from hypothesis import given
from hypothesis import strategies as st

from course_lib.grading.marking import workbooks
from course_lib.grading.marking.finding import passed_over

ANSWERS = {(student, Q): f"The answer of {student}" for student in "abc"}
NONE = dict.fromkeys("abc")


class Desk:
    def __init__(self, out):
        self.out = out
        self.grade()
        self.blank = self.copy()

    def grade(self, answers=ANSWERS):
        self.points, self.problems = update(self.out, answers)
        return self.points

    def copy(self):
        return read_rows(self.out / "marks.csv")

    def save(self, name, copy, column="mark", **cells):
        rows = [row | {column: cells.get(row["student"], row.get(column, ""))} for row in copy]
        if name.lower().endswith(".xlsx"):
            save_workbook(self.out / name, rows)
        else:
            save(self.out / name, rows, "utf-8-sig")
        return rows


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_an_older_copy_adds_its_own_marks_and_clears_none(desk):
    desk.save("marks.csv", desk.save("marks.csv", desk.blank, a="2"), "comment", a="Well put")
    desk.grade()
    desk.save("marks.csv", desk.blank, b="1")
    assert desk.grade() == {"a": 2, "b": 1, "c": None}
    assert "older copy" in desk.problems and "a (why_subtract: mark blank here, 2" in desk.problems
    assert (desk.copy()[0]["mark"], desk.copy()[0]["comment"]) == ("2", "Well put")
    assert any(read_rows(path)[0]["comment"] for path in desk.out.glob("backups/*"))
    assert (desk.grade(), desk.problems) == ({"a": 2, "b": 1, "c": None}, "")


@pytest.mark.parametrize("name", ["marks.csv", "marks_one.csv", "marks.xlsx"])
@pytest.mark.parametrize("old", ["as typed", "as rewritten"])
def test_an_older_copy_does_not_undo_a_correction(desk, name, old):
    typed = desk.save(name, desk.blank, a="0.5")
    desk.grade()
    rewritten = desk.copy()
    desk.save(name, rewritten, a="2")
    assert (desk.grade()["a"], desk.problems) == (2, "")
    desk.save(name, typed if old == "as typed" else rewritten)
    assert desk.grade()["a"] == 2
    assert "a (why_subtract: mark 0.5 here, 2 before)" in desk.problems
    desk.save("marks.csv", desk.copy(), a="0.5")  # This time it is meant.
    assert desk.grade()["a"] == 0.5


@pytest.mark.parametrize("name", ["marks.csv", "marks_one.xlsx"])
def test_a_sheet_that_stays_open_can_be_corrected(desk, name):
    for mark in ("1", "2"):
        desk.save(name, desk.blank, a=mark)
        assert desk.grade()["a"] == float(mark)


def test_markers_sheets_merge_and_are_left_as_they_are(desk):
    desk.save("marks_one.csv", desk.save("marks_one.csv", desk.blank, a="1"), "comment", c="Thin")
    desk.save("Marks Two.XLSX", desk.save("x.csv", desk.blank, b="1.5"), "comment", c="Unclear")
    save(desk.out / "marks3.csv", [{"Student": "C", "Question": Q, "Mark": "0,5"}], "cp1252", ";")
    theirs = {p: p.read_bytes() for p in desk.out.glob("?arks*") if p.name != "marks.csv"}
    for _ in range(2):
        assert (desk.grade(), desk.problems) == ({"a": 1, "b": 1.5, "c": 0.5}, "")
    assert set(desk.copy()[2]["comment"].split("\n")) == {"Thin", "Unclear"}
    for path, content in theirs.items():
        assert path.read_bytes() == content
        assert content in [copy.read_bytes() for copy in desk.out.glob("backups/*")]
        path.unlink()
    assert desk.grade() == {"a": 1, "b": 1.5, "c": 0.5}


@pytest.mark.slow
@pytest.mark.parametrize("first", ["marks.csv", "marks_one.csv"])
@pytest.mark.parametrize("when", ["at once", "later", "having seen it"])
@pytest.mark.parametrize(("settler", "mark"), [("marks.csv", 1.5), ("marks_two.xlsx", 1)])
def test_a_disagreement_is_listed_until_it_is_settled(desk, first, when, settler, mark):
    desk.save(first, desk.blank, a="1", b="2")
    if when != "at once":
        desk.grade()
    copy = desk.copy() if when == "having seen it" else desk.blank
    desk.save("marks_two.xlsx", copy, a="2", b="2")
    for _ in range(2):
        assert desk.grade() == {"a": None, "b": 2, "c": None}
        assert f"a (why_subtract: 1 in {first}, 2 in marks_two.xlsx)" in desk.problems
    desk.save(settler, desk.copy() if settler == "marks.csv" else copy, a=str(mark), b="2")
    assert desk.grade()["a"] == mark
    assert (desk.grade()["a"], desk.problems) == (mark, "")


def test_what_a_copy_only_shows_is_not_its_marker_s_opinion(desk):
    desk.save("marks_one.csv", desk.blank, a="1")
    desk.grade()
    desk.save("marks_two.csv", desk.copy(), b="1")
    desk.save("marks_one.csv", desk.blank, a="2")
    assert (desk.grade(), desk.problems) == ({"a": 2, "b": 1, "c": None}, "")


def test_a_renamed_sheet_is_the_same_marker(desk):
    desk.save("marks_one.csv", desk.blank, a="1")
    desk.grade()
    (desk.out / "marks_one.csv").rename(desk.out / "marks_final.csv")
    desk.grade()
    desk.save("marks_final.csv", desk.blank, a="2")
    assert desk.grade()["a"] == 2


def test_a_mark_for_an_answer_that_has_changed_meanwhile_is_flagged(desk):
    new = ANSWERS | {("a", Q): "Something else"}
    desk.grade(new)
    desk.save("marks_one.xlsx", desk.blank, a="1")
    for _ in range(2):
        assert desk.grade(new)["a"] == 1
        assert desk.copy()[0]["changed"].endswith("It was: The answer of a")
    (desk.out / ".state" / "marks.json").write_text("{")
    desk.grade(new)
    assert desk.copy()[0]["changed"].endswith("It was: The answer of a")


def test_a_marker_s_row_for_nobody_is_named_and_counts_once_the_work_comes(desk):
    save(desk.out / "marks_one.csv", [{"student": "D", "question": Q, "mark": "1"}])
    assert desk.grade() == NONE
    assert "no such student or question: D (why_subtract: 1)" in desk.problems
    assert desk.grade(ANSWERS | {("d", Q): "Late"})["d"] == 1


def test_every_tab_of_a_workbook_is_read(desk):
    one, two = ([desk.blank[i] | {"mark": "1"}] for i in range(2))
    save_workbook(desk.out / "marks.xlsx", one, two)
    assert desk.grade() == {"a": 1, "b": 1, "c": None}


@pytest.mark.parametrize("cell", [datetime.date(2027, 2, 1), True, "=1+1"])
def test_a_workbook_s_cell_that_is_no_number_is_reported(desk, cell):
    desk.save("marks.xlsx", desk.blank, a=cell)
    assert desk.grade() == NONE
    assert "not a number" in desk.problems
    assert not desk.copy()[0]["mark"].startswith("=")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("marks_two.xlsx", b"PK\x03\x04", "damaged"),
        ("marks_two.csv", b"student,points\na,1\n", "headed 'question'"),
        ("marks_two.csv", b"student,question,mark,format 9\n", "upgrade"),
    ],
)
def test_one_marker_s_bad_sheet_is_named_and_stops_nobody_else(desk, name, content, words):
    (desk.out / name).write_bytes(content)
    desk.save("marks_one.csv", desk.blank, a="1")
    assert desk.grade()["a"] == 1
    assert all(part in desk.problems for part in ("NOT READ", name, words))


def test_a_workbook_past_the_limit_is_refused(desk, monkeypatch):
    desk.save("marks.xlsx", desk.blank, a="1")
    monkeypatch.setattr(workbooks, "MAX_BYTES", 1000)
    assert desk.grade() == NONE
    assert "unpacks to over 1,000 bytes" in desk.problems


def test_sheets_that_are_not_read_are_not_passed_over_in_silence(desk):
    for name in ("marks.ods", "Copy of marks.csv", "~$marks.xlsx", "export.csv"):
        (desk.out / name).touch()
    assert passed_over(desk.out)[0].startswith("Not read: Copy of marks.csv; marks.ods. ")


SHEETS = st.sampled_from(["marks.csv", "marks_one.csv", "marks_two.csv"])
STEPS = st.tuples(SHEETS, st.integers(0, 20), st.sampled_from([None, *"abc"]))


@pytest.mark.slow
@given(st.lists(STEPS, max_size=6))
def test_no_order_of_copies_loses_a_mark(steps):
    """Any earlier copy is saved under any name, with at most one new mark in it."""
    with tempfile.TemporaryDirectory() as folder:
        desk, expected = Desk(Path(folder)), dict(NONE)
        copies = [desk.blank]
        for name, age, student in steps:
            fresh = student and expected[student] is None
            cells = {student: str(len(copies) / 10)} if fresh else {}
            copies.append(desk.save(name, copies[age % len(copies)], **cells))
            expected |= {student: float(mark) for student, mark in cells.items()}
            assert desk.grade() == expected
            copies.append(desk.copy())
