"""The instructor's marks are never lost."""

import pytest
from grading.classroom import read_rows
from grading.marking import ANSWERS, Q, save, type_in, update

from course_lib.grading.store import Store

TYPED = {"007": "1.5", "20260000000012345": "0", "é": "2"}


@pytest.fixture
def out(tmp_path):
    update(tmp_path)
    type_in(tmp_path, TYPED, comment="Très bien")
    return tmp_path


POINTS = {student: float(mark) for student, mark in TYPED.items()}


def test_each_answer_stands_beside_its_rubric(out):
    row = read_rows(out / "marks.csv")[0]
    assert row["answer"] == "Ça s'annule: α;\n'=1+1"
    assert row["rubric"].startswith("[1] Says that the common factor")
    assert (row["out of"], row["model answer"][:13]) == ("2", "It multiplies")


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8-sig", ";"), ("cp1252", ";"), ("utf-16", "\t")]
)
def test_a_round_trip_through_excel(out, encoding, delimiter):
    numbers = {"007": "7", "20260000000012345": "2,026E+16"}
    rows = [
        {"marker": "first"}
        | row
        | {"mark": row["mark"].replace(".", ","), "student": numbers.get(row["student"], "é")}
        for row in reversed(read_rows(out / "marks.csv"))
    ]
    save(out / "marks.csv", rows, encoding, delimiter)
    for _ in range(2):
        assert update(out) == (POINTS, "")
    rows = read_rows(out / "marks.csv", delimiter)
    assert [(r["student"], r["comment"], r["marker"]) for r in rows] == [
        (student, "Très bien", "first") for student in TYPED
    ]
    assert "α" in rows[0]["answer"]


def test_marks_are_found_without_the_key_column(out):
    rows = [row | {"student": row["student"].lstrip("0")} for row in read_rows(out / "marks.csv")]
    save(out / "marks.csv", [{k: v for k, v in row.items() if k != "key"} for row in rows])
    assert update(out) == (POINTS, "")


@pytest.mark.parametrize("cell", ["good", "01-Feb", "3", "-1", "nan"])
def test_a_bad_cell_is_reported_and_kept_and_spoils_no_other(out, cell):
    type_in(out, {"007": cell})
    points, problems = update(out)
    assert points == POINTS | {"007": None}
    assert f"007 (why_subtract: {cell} in marks.csv)" in problems
    assert read_rows(out / "marks.csv")[0]["mark"] == cell


def test_a_changed_answer_is_reported_until_the_instructor_has_looked(out):
    new = ANSWERS | {("é", Q): "Something else", ("007", Q): "And this"}
    for _ in range(2):
        points, problems = update(out, new)
        assert points == POINTS
        assert "changed since you marked it" in problems
        assert problems.endswith("007 (why_subtract); é (why_subtract).")
    rows = read_rows(out / "marks.csv")
    assert (rows[2]["answer"], rows[2]["changed"][-9:]) == ("Something else", "It was: c")
    save(out / "marks.csv", [rows[0] | {"mark": "1"}, rows[1], rows[2] | {"changed": ""}])
    assert update(out, new) == (POINTS | {"007": 1}, "")


def test_marks_outlast_a_removed_submission(out):
    _, problems = update(out, {("é", Q): "c"})
    assert "Marks kept" in problems
    assert update(out) == (POINTS, "")


@pytest.mark.parametrize("loss", ["the sheet", "some rows", "the state"])
def test_marks_outlast_the_loss_of(out, loss):
    update(out)
    if loss == "some rows":
        save(out / "marks.csv", read_rows(out / "marks.csv")[:1])
    else:
        (out / ("marks.csv" if loss == "the sheet" else ".state/marks.json")).unlink()
    assert update(out) == (POINTS, "")


def backed_up(out):
    return [[row["mark"] for row in read_rows(path)] for path in out.glob("backups/marks*.csv")]


def test_a_mark_cleared_on_purpose_goes_with_a_warning_and_a_backup(out):
    update(out)
    type_in(out, {"é": ""})
    points, problems = update(out)
    assert points == POINTS | {"é": None}
    assert "now blank" in problems and "é (why_subtract: mark blank here, 2 before)" in problems
    assert list(TYPED.values()) in backed_up(out)


def test_two_rows_that_disagree_are_both_shown_and_neither_counts(out):
    rows = read_rows(out / "marks.csv")
    save(out / "marks.csv", [*rows, rows[0] | {"mark": "1"}])
    for _ in range(2):
        assert update(out)[0] == POINTS | {"007": None}
    shown = read_rows(out / "marks.csv")[0]["markers disagree"]
    assert shown == "1.5 in marks.csv, 1 in marks.csv (row 2 for it)"


def test_a_sheet_saved_while_it_is_read_is_not_written_over(out, monkeypatch):
    write = Store.write

    def save_first(store, *arguments, **options):
        type_in(out, {"é": "1"})
        return write(store, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(ValueError, match="grade again"):
        patch.setattr(Store, "write", save_first)
        update(out)
    assert update(out)[0] == POINTS | {"é": 1}


def test_a_comment_outlasts_a_code_page_that_cannot_spell_it(out):
    type_in(out, {}, comment="बहुत अच्छा, très")
    update(out)
    save(out / "marks.csv", read_rows(out / "marks.csv"), "cp1252")
    assert update(out) == (POINTS, "")
    assert read_rows(out / "marks.csv")[0]["comment"] == "बहुत अच्छा, très"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"format 1", b"format 2", "upgrade"),
        (b",mark,", b",points,", "headed 'mark'"),
        (b",1.5,", b",1,5,", "write 1.5 for 1,5"),
        (b"\n007,", "\né,".encode(), "sorted without the rest"),
    ],
)
def test_a_sheet_that_cannot_be_trusted_is_refused_and_left_as_it_is(out, old, new, words):
    content = (out / "marks.csv").read_bytes().replace(old, new)
    (out / "marks.csv").write_bytes(content)
    with pytest.raises(ValueError, match=words):
        update(out)
    assert (out / "marks.csv").read_bytes() == content


def test_newer_state_is_refused(out):
    (out / ".state" / "marks.json").write_text('{"format": 3}')
    with pytest.raises(ValueError, match="format 3"):
        update(out)
