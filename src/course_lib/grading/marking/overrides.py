"""Marks that the instructor puts in place of ours. Their sheets are read and never rewritten."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from course_lib.files import replacing
from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.marking.finding import (
    FORMAT_HEADING,
    HEADINGS,
    Names,
    Place,
    cell_of,
    open_sheets,
    sheets_named,
)
from course_lib.grading.marking.marks import Mark
from course_lib.grading.marking.sheets import parse_number, printable, to_csv
from course_lib.grading.store import Store

OVERRIDES = "overrides.csv"
TOTAL = "total"
NOT_APPLIED = "was not applied"
_BONUS = re.compile(r"(?i)bonus|extra credit")


@dataclass(frozen=True)
class _Line:
    where: str
    points: float
    comment: str


def read_overrides(
    store: Store, assignment: Assignment, names: Names, in_force: Mapping[Place, float]
) -> tuple[dict[Place, Mark], list[str]]:
    """The marks that replace a question's or, under the name ``total``, the whole result.

    ``in_force`` has the totals that an earlier run took from an override.
    """
    ours, saved = store.out / OVERRIDES, store.load("overrides")
    if not ours.exists():
        blank = to_csv([[*HEADINGS, "comment", FORMAT_HEADING]]).encode("utf-8-sig")
        with replacing(ours) as scratch:
            scratch.write_bytes(bytes.fromhex(saved.get("bytes", "")) or blank)
    lines, problems = _lines(store, assignment, names, in_force)
    overrides = {}
    for place, given in lines.items():
        if len({line.points for line in given}) == 1:
            comments = dict.fromkeys(line.comment for line in given if line.comment)
            overrides[place] = Mark(given[0].points, " ".join(comments))
        else:
            marks = "; ".join(f"{line.points:g} in {line.where}" for line in given)
            problems.append(
                f"The override for {place[0]} ({place[1]}) {NOT_APPLIED}, as its rows disagree: "
                f"{marks}. Keep one."
            )
    now: list[list[Any]] = [[*place, m.points, m.comment] for place, m in overrides.items()]
    problems += _undone(saved.get("applied", []), overrides, names)
    store.save("overrides", {"bytes": ours.read_bytes().hex(), "applied": now})
    return overrides, list(map(printable, problems))


def _lines(
    store: Store, assignment: Assignment, names: Names, in_force: Mapping[Place, float]
) -> tuple[dict[Place, list[_Line]], list[str]]:
    maxima = {question.name: question.points for question in assignment.questions}
    maxima[TOTAL] = assignment.points
    lines, problems = defaultdict(list), []
    for path in sheets_named(store.out, "overrides"):
        data, sheets = open_sheets(path)
        rows = [(name, sheet, row) for name, sheet in sheets.items() for row in sheet.rows]
        if rows:
            store.back_up(path, data)
        for name, sheet, row in rows:
            who, question, mark, comment = (
                cell_of(sheet, row, title).strip() for title in (*HEADINGS, "comment")
            )
            student, question, points = names.find(who), question.lower(), parse_number(mark)
            where, most = f"{name}, line {row.line}", maxima.get(question, 0)
            meant = _BONUS.search(comment) or in_force.get((student or "", question)) == points
            if student is None:
                problem = f"no one student is called {who!r}; copy the name from grades.csv"
            elif question not in maxima:
                problem = f"{question!r} is no question; choose from {', '.join(maxima)}"
            elif points is None or not 0 <= points <= (2 * most if question == TOTAL else most):
                problem = f"{mark!r} for {student} is not a number from 0 to {most:g}"
            elif points > most and not meant:
                problem = (
                    f"{mark} for {student} is more than the {most:g} that there are; "
                    "if you mean it, put the word bonus in the comment"
                )
            else:
                lines[student, question].append(_Line(where, points, comment))
                continue
            problems.append(f"{where}, {NOT_APPLIED}: {problem}.")
    return lines, problems


def _undone(before: list[list[Any]], overrides: Mapping[Place, Mark], names: Names) -> list[str]:
    """These sheets have no stamps, so an older copy looks just like a change of mind."""
    undone = []
    for student, question, points, comment in before:
        student = names.renamed.get(student, student)
        now = overrides.get((student, question), Mark(None))
        if now.points != points or comment not in now.comment:
            was, present = (
                "none" if p is None else f"{p:g} {text!r}" if text else f"{p:g}"
                for p, text in ((points, comment), (now.points, now.comment))
            )
            undone.append(f"{student} ({question}: was {was}, now {present})")
    advice = "If an older copy was saved over the sheet, the later one is in backups/"
    return [f"Overrides removed or altered: {'; '.join(undone)}. {advice}."] if undone else []
