"""The instructor's marks are never lost."""

import csv

import pytest
from grading.classroom import grades, hand_in, notebook, read_rows, task

from course_lib.grading import batch, grade
from course_lib.grading.marking.marks import update_marks
from course_lib.grading.marking.overrides import read_overrides
from course_lib.grading.store import Store

Q = "why_subtract"
ANSWERS = {("007", Q): "Ça s'annule: α;\n=1+1", ("20260000000012345", Q): "b", ("é", Q): "c"}
TYPED = {"007": "1.5", "20260000000012345": "0", "é": "2"}


def save(path, rows, encoding="utf-8", delimiter=","):
    with open(path, "w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def update(out, answers=ANSWERS):
    marks, problems = update_marks(Store(out), task(), answers)
    return {student: mark.points for (student, _), mark in marks.items()}, " ".join(problems)


def type_in(out, marks, **others):
    rows = read_rows(out / "marks.csv")
    save(
        out / "marks.csv", [r | others | {"mark": marks.get(r["student"], r["mark"])} for r in rows]
    )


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
    assert "007 (why_subtract)" in problems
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


def test_an_old_copy_saved_over_the_sheet_is_noticed_and_the_marks_are_in_a_backup(out):
    update(out)
    type_in(out, dict.fromkeys(TYPED, ""))
    assert "now blank" in update(out)[1]
    backups = [[row["mark"] for row in read_rows(path)] for path in (out / "backups").iterdir()]
    assert list(TYPED.values()) in backups


def test_two_rows_that_disagree_are_both_kept_and_neither_counts(out):
    rows = read_rows(out / "marks.csv")
    save(out / "marks.csv", [*rows, rows[0] | {"mark": "1"}])
    assert update(out)[0] == POINTS | {"007": None}
    assert [row["mark"] for row in read_rows(out / "marks.csv")][:2] == ["1.5", "1"]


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
    (out / ".state" / "marks.json").write_text('{"format": 2}')
    with pytest.raises(ValueError, match="format 2"):
        update(out)


def test_overrides_are_read_as_excel_saves_them_and_never_rewritten(tmp_path):
    lines = ["Student;Question;Mark;Comment", "7;N_scores;0,5;Déjà vu", "é;total;11;", "x;total;1;"]
    lines += ["é;nothing;1;", "é;n_scores;2;", "007;n_scores;1;"]
    content = "\r\n".join(lines).encode("cp1252")
    (tmp_path / "overrides.csv").write_bytes(content)
    for _ in range(2):
        found, problems = read_overrides(Store(tmp_path), task(), ["007", "é"])
        assert {place: (mark.points, mark.comment) for place, mark in found.items()} == {
            ("007", "n_scores"): (0.5, "Déjà vu"),
            ("é", "total"): (11, ""),
        }
        assert [problem.split(", ")[1] for problem in problems] == [
            f"line {n}" for n in (4, 5, 6, 7)
        ]
        assert (tmp_path / "overrides.csv").read_bytes() == content
        (tmp_path / "overrides.csv").unlink()


def test_a_term_of_regrading(assignment, tmp_path, monkeypatch):
    work, out = tmp_path / "in", tmp_path / "out"
    hand_in(work, {f"{name}.ipynb": notebook() for name in "abc"} | {"d.pdf": "%PDF"})
    first = grade(assignment, work, out)
    assert (first.graded, first.unchanged, first.not_graded, first.to_mark) == (3, 0, 1, 3)

    type_in(out, {"a": "2", "b": "1.5", "c": "1"}, comment="See me")
    with open(out / "overrides.csv", "a") as file:
        file.write("b,n_scores,0.5,Late\nd,total,6,Marked from the PDF\n")
    (out / "grades.csv").write_text("edited by hand")
    hand_in(work, {"a.ipynb": notebook(n_scores="n_scores = 0", why_subtract="New")})
    (work / "c.ipynb").unlink()
    sheet = (out / "marks.csv").read_bytes()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batch, "choose", interrupt)
        grade(assignment, work, out)
    assert (out / "marks.csv").read_bytes() == sheet

    second = grade(assignment, work, out)
    assert (second.graded, second.unchanged, second.to_mark) == (2, 1, 0)
    assert {s: (r["status"], r["auto_total"], r["total"]) for s, r in grades(out).items()} == {
        "a": ("graded", "7", "9"),
        "b": ("graded", "8", "9"),
        "c": ("missing", "", ""),
        "d": ("unreadable", "", "6"),
    }
    assert any("changed since" in w and "a (why_subtract)" in w for w in second.warnings)
    assert next((out / "backups").glob("grades-*")).read_text() == "edited by hand"
    assert "See me" in (out / "feedback" / "b.html").read_text("utf-8")
    assert read_rows(out / "marks.csv")[2]["mark"] == "1"


def test_changed_checks_regrade_everyone(assignment, tmp_path):
    own = hand_in(tmp_path / "ps1", {p.name: p.read_bytes() for p in assignment.iterdir()})
    work = hand_in(tmp_path / "in", {"a.ipynb": notebook()})
    grade(own, work, tmp_path / "out")
    checks = (own / "checks.py").read_text()
    (own / "checks.py").write_text(checks.replace("SCORES, points=1", "SCORES, points=5"))
    assert grade(own, work, tmp_path / "out").unchanged == 0
    assert grades(tmp_path / "out")["a"]["auto_total"] == "12"


def test_marks_saved_as_a_workbook_are_not_passed_over_in_silence(tmp_path):
    (tmp_path / "marks.xlsx").touch()
    assert "save your marks as CSV" in update(tmp_path)[1]
