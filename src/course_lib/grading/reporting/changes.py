"""Which marks differ from the last run's, and which overrides those changes have overtaken."""

import codecs
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.marking.finding import Place
from course_lib.grading.marking.overrides import TOTAL
from course_lib.grading.marking.sheets import as_text, format_number, to_csv
from course_lib.grading.reporting.records import Record
from course_lib.grading.store import Store

CHANGES = "changes.csv"
AUTO = "auto_total"


class Changes:
    """This run's marks against those that the last finished run reported."""

    def __init__(self, store: Store, task: Assignment, renamed: Mapping[str, str]) -> None:
        self._store, self._task = store, task
        saved = store.load("reported")
        self._before: dict[str, dict[str, Any]] = {renamed.get(s, s): v for s, v in saved.items()}
        self._now: dict[str, dict[str, Any]] = {}
        self._rows: list[tuple[str, str, str, str]] = []

    @property
    def overridden_totals(self) -> dict[Place, float]:
        return {
            (student, TOTAL): facts["overrides"][TOTAL]["points"]
            for student, facts in self._before.items()
            if TOTAL in facts["overrides"]
        }

    def compare(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        """A line for each student whose marks changed, and warnings."""
        overtaken = []
        for record in records:
            student, marks = record.who.student, self._marks(record)
            overrides = {name: self._basis(record, name) for name in record.overrides}
            self._now[student] = {"marks": marks, "overrides": overrides}
            for name, facts in overrides.items():
                was, now = map(_shown, (facts["basis"], self._beneath(record, name)))
                if facts["basis"] is not None and was != now:
                    overtaken.append(
                        f"{student} ({name} is set to {_shown(facts['points'])}; without that it "
                        f"was {was}, and is now {now})"
                    )
        lines = (
            [self._line(student) for student in self._now | self._before] if self._before else []
        )
        warning = (
            "These overrides still count, but the marks beneath them have changed since. Alter "
            f"each one's mark, or its comment if the mark is to stay: {'; '.join(overtaken)}."
        )
        return [line for line in lines if line], [warning] if overtaken else []

    def save(self) -> None:
        """Add the changes to their log, and make this run the one to compare with."""
        if self._rows:
            path, now = self._store.out / CHANGES, time.strftime("%Y-%m-%d %H:%M:%S")
            header = [] if path.exists() else [["when", "student", "question", "was", "now"]]
            rows = [[now, as_text(student), *rest] for student, *rest in self._rows]
            with open(path, "ab") as log:
                log.write((codecs.BOM_UTF8 if header else b"") + to_csv(header + rows).encode())
        self._store.save("reported", self._now)

    def _marks(self, record: Record) -> dict[str, float | None]:
        marks = {question.name: record.points(question.name) for question in self._task.questions}
        return marks | {AUTO: record.auto_total, TOTAL: record.total(self._task)}

    def _beneath(self, record: Record, name: str) -> float | None:
        """What a mark would be without its own override."""
        others = {other: mark for other, mark in record.overrides.items() if other != name}
        return self._marks(replace(record, overrides=others))[name]

    def _basis(self, record: Record, name: str) -> dict[str, Any]:
        """An override, with the mark that its author saw beneath it."""
        mark, before = record.overrides[name], self._before.get(record.who.student)
        facts = {"points": mark.points, "comment": mark.comment}
        old = before["overrides"].get(name) if before else None
        # Format 1 did not remember the comment.
        if old and old["basis"] is not None and facts | old == old | facts:
            return facts | {"basis": old["basis"]}
        basis = self._beneath(record, name)
        # It was typed before this run, so its author cannot have seen what this run changed.
        if before and name in record.scores and not old:
            basis = before["marks"].get(name)
        elif before and name == TOTAL and None not in (basis, before["marks"][AUTO]):
            basis -= (record.auto_total or 0) - before["marks"][AUTO]
        return facts | {"basis": basis}

    def _line(self, student: str) -> str:
        was, now = (run.get(student, {}).get("marks", {}) for run in (self._before, self._now))
        rows = [
            (student, name, format_number(was.get(name)), format_number(now.get(name)))
            for name in now | was
            if format_number(was.get(name)) != format_number(now.get(name))
        ]
        self._rows += rows
        if not was:
            return f"{student}: new to the class, total {_shown(now[TOTAL])}"
        if not now:
            return f"{student}: no longer in the class, total was {_shown(was[TOTAL])}"
        moves = [f"{name} {old or 'none'} -> {new or 'none'}" for _, name, old, new in rows]
        return f"{student}: {', '.join(moves)}" if moves else ""


def _shown(points: float | None) -> str:
    return format_number(points) or "none"
