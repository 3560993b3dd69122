"""Marks that the instructor puts in place of ours. Their sheet is read and never rewritten."""

from collections.abc import Iterable

from course_lib.files import replacing
from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.marking.marks import Mark, Place, cell_of, look_up, open_sheet
from course_lib.grading.marking.sheets import parse_number, to_csv
from course_lib.grading.store import FORMAT_HEADING, Store

OVERRIDES = "overrides.csv"


def read_overrides(
    store: Store, assignment: Assignment, students: Iterable[str]
) -> tuple[dict[Place, Mark], list[str]]:
    """The marks that replace a question's or, under the name ``total``, the whole result."""
    path = store.out / OVERRIDES
    if not path.exists():
        last = store.load("overrides").get("bytes")
        blank = to_csv([["student", "question", "mark", "comment", FORMAT_HEADING]])
        with replacing(path) as scratch:
            scratch.write_bytes(bytes.fromhex(last) if last else blank.encode("utf-8-sig"))
    sheet = open_sheet(path)
    assert sheet
    store.save("overrides", {"bytes": path.read_bytes().hex()})
    if sheet.rows:
        store.back_up(path)
    maxima = {question.name: question.points for question in assignment.questions}
    known = set(students)
    overrides: dict[Place, Mark] = {}
    problems = []
    for row in sheet.rows:
        who, question, mark, comment = (
            cell_of(sheet, row, name).strip() for name in ("student", "question", "mark", "comment")
        )
        student, question, points = look_up(who, known), question.lower(), parse_number(mark)
        if student is None:
            problem = f"no one student is called {who!r}; copy the name from grades.csv"
        elif question not in (*maxima, "total"):
            problem = f"{question!r} is no question; choose from {', '.join(maxima)}, total"
        elif points is None or not 0 <= points <= maxima.get(question, float("inf")):
            problem = f"{mark!r} is not a number from 0 to the question's points"
        elif overrides.setdefault((student, question), Mark(points, comment)).points != points:
            problem = f"an earlier line gives {student} another mark; keep one"
        else:
            continue
        problems.append(f"{OVERRIDES}, line {row.line}, was not applied: {problem}.")
    return overrides, problems
