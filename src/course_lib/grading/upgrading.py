"""Bringing an output folder's state from format 1 to format 2.

Format 1 kept scores but not the work, and left the rest to ``grades.csv``. Its marks are read by
``marking.marks.load_histories``.
"""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from course_lib.grading.authoring.assignment import TRAILING_COLUMNS
from course_lib.grading.marking.finding import cell_of
from course_lib.grading.marking.marks import load_histories
from course_lib.grading.marking.sheets import parse_number, read_sheet
from course_lib.grading.reporting.records import GRADES
from course_lib.grading.roll import result_name
from course_lib.grading.store import Store
from course_lib.grading.submissions.handins import HandIn


def upgrade(store: Store) -> None:
    if not (last_run := store.load("pages")) or store.load("reported"):
        return
    rows, questions = _grades(store), store.load("assignment").get("names", [])
    answers: dict[str, dict[str, str]] = {student: {} for student in last_run}
    for (student, question), history in load_histories(store).items():
        answers.setdefault(student, {})[question] = next(reversed(history.answers.values()), "")
    for student, page in last_run.items():
        result, row = store.load(result_name(student)), rows.get(student, {})
        status = row.get("status") or _status_on(store.out / "feedback" / page)
        if "work" in result or status == "missing" or (status == "graded" and not result):
            continue
        problem = "" if status == "graded" else row.get("notes") or status
        work = HandIn("", late=bool(row.get("late")), problem=problem, answers=answers[student])
        store.save(result_name(student), result | {"work": asdict(work)})
    store.save("reported", {s: _reported(row, questions) for s, row in rows.items()})


def _status_on(page: Path) -> str:
    """A student whose file was taken away still has old scores, which must not come back."""
    graded = page.is_file() and b"could not be graded automatically" not in page.read_bytes()
    return "graded" if graded else "missing"


def _grades(store: Store) -> dict[str, dict[str, str]]:
    with suppress(ValueError):  # Without it the scores still stand, and no change is listed.
        sheet = read_sheet(store.out / GRADES, ("student", "status", *TRAILING_COLUMNS))
        rows = [{c: cell_of(sheet, row, c) for c in sheet.header.cells} for row in sheet.rows]
        return {row["student"]: row for row in rows if "student" in row}
    return {}


def _reported(row: dict[str, str], questions: list[str]) -> dict[str, Any]:
    marks = {name: parse_number(row.get(name, "")) for name in (*questions, "auto_total", "total")}
    beneath = sum(marks[name] or 0 for name in questions) if row.get("status") == "graded" else None
    overrides = {
        name: {"points": marks[name], "basis": beneath if name == "total" else None}
        for name in marks
        if f"The mark for {name} is overridden." in row.get("notes", "")
    }
    return {"marks": marks, "overrides": overrides}
