"""Running one student's notebook, and scoring what its answers do.

When a statement brings the process down, the notebook is run again in a new process without it.
So whatever a scratch cell or one bad answer does, everything else is still marked.
"""

import base64
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from course_lib.exercises.running import Outcome
from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.marking.sheets import printable
from course_lib.grading.running.sandbox.launching import Launcher
from course_lib.grading.running.sandbox.session import SandboxError, Session, Stopped
from course_lib.grading.running.scoring import Score
from course_lib.grading.submissions.notebooks import Cell

MAX_NOTES = 12
PATIENCE = 6  # After this many stops, or their time, scratch work is left out altogether.
REASONS = {
    "time": "ran out of time",
    "memory": "ran out of memory",
    "processes": "started too many processes or threads",
    "output": "returned too much data",
    "ended": "ended the Python process",
}


class _Step(NamedTuple):
    cell: int
    line: int
    text: str
    needed: bool
    shadows: bool


class Attempt:
    def __init__(
        self,
        assignment: Assignment,
        launcher: Launcher,
        cells: Sequence[Cell],
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        self._assignment, self._launcher = assignment, launcher
        self._seconds = assignment.limits.seconds
        contents = {**(files or {}), **assignment.files}
        self._request = {
            "cells": [(n, c.source) for n, c in enumerate(cells, start=1) if c.kind == "code"],
            "files": {name: base64.b64encode(data).decode() for name, data in contents.items()},
            "stubs": assignment.stubs,
        }
        self._session: Session | None = None
        self._steps: list[_Step] = []
        self._untouched: list[str] = []
        self._fatal: set[int] = set()
        self._notes: dict[int, str] = {}
        self._left_out: set[int] = set()
        self._scratch_seconds = 0.0

    def run(self) -> tuple[dict[str, Score], list[str]]:
        """Each question's score, and notes on the statements that did not run."""
        requests = self._assignment.requests
        try:
            # What is quoted back to the student comes from before any hidden probe is sent.
            public = {name: self._try(groups[0]) for name, groups in requests.items()}
            notes = list(dict.fromkeys(self._notes[i] for i in sorted(self._notes)))
            hidden = {name: list(map(self._try, groups[1:])) for name, groups in requests.items()}
        finally:
            self._end()
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"There were {len(notes) - MAX_NOTES} more like these."]
        return {name: self._score(name, [public[name], *hidden[name]]) for name in requests}, notes

    def _score(self, name: str, groups: list[list[Outcome] | str]) -> Score:
        scorer = self._assignment.scorers[name]
        if all(group == "missing" for group in groups):
            message = f"Your notebook does not define `{name}`. Is it spelt just so?"
            return Score(0, "missing", message, parts=[False] * len(scorer.question.hidden))
        filled = [
            [Outcome("timeout")] * len(probes) if isinstance(group, str) else group
            for group, probes in zip(groups, scorer.groups, strict=True)
        ]
        score = scorer.score(filled, name in self._untouched)
        if reason := next((g for g in groups if isinstance(g, str) and g in REASONS), None):
            score.status, score.message = "stopped", f"Your code {REASONS[reason]}."
        return score

    def _try(self, request: dict[str, Any]) -> list[Outcome] | str:
        """One outcome for each probe, or why there are none."""
        result = self._ask(request)
        suspects = set()
        if result in ("memory", "processes", "ended"):
            # Scratch work may be holding the memory, or have left something running.
            suspects = {i for i, step in enumerate(self._steps) if not step.needed}
        elif _calls_data(result):
            suspects = {i for i, step in enumerate(self._steps) if step.shadows}
        if not suspects:
            return result
        self._end()
        notes, self._left_out = dict(self._notes), suspects
        second = self._ask(request)
        self._notes, self._left_out = notes, set()
        self._end()
        if isinstance(second, str) or _calls_data(second):
            return result
        for index in () if isinstance(result, str) else suspects:
            self._note(
                index, "reuses the name of a function, so it was left out where that mattered"
            )
        return second

    def _ask(self, request: dict[str, Any]) -> list[Outcome] | str:
        session = self._session or self._run_notebook()
        try:
            reply = session.ask(request, self._seconds)
            if reply.get("missing"):
                return "missing"
            if reply.get("memory"):
                raise Stopped("memory")
            return _outcomes(reply, len(request["probes"] or [()]))
        except Stopped as stop:
            self._end()
            return stop.reason

    def _run_notebook(self) -> Session:
        while len(self._fatal) <= 3 * PATIENCE and self._scratch_seconds < 30 * self._seconds:
            session, plan = self._launcher.start(self._request)
            self._session, self._untouched = session, plan["untouched"]
            self._steps = [_Step(*step) for step in plan["steps"]]
            finished = self._run_statements(session)
            self._scratch_seconds += session.seconds
            if finished:
                return session
            self._end()
        raise SandboxError("too much of the notebook had to be stopped; it needs marking by hand")

    def _run_statements(self, session: Session) -> bool:
        skipped = self._fatal | self._left_out
        waiting = deque((i, True) for i in range(len(self._steps)) if i not in skipped)
        while waiting:
            index, first_time = waiting.popleft()
            spent = (self._scratch_seconds + session.seconds) / self._seconds
            if spent > 30:
                return False
            impatient = len(self._fatal) >= PATIENCE or spent > 2 * PATIENCE
            if impatient and not self._steps[index].needed:
                self._notes[-1] = "So much had to be stopped that other scratch work was left out."
                continue
            try:
                reply = session.ask({"statement": index}, self._seconds)
                if reply.get("memory"):
                    raise Stopped("memory")
            except Stopped as stop:
                self._fatal.add(index)
                self._note(index, REASONS[stop.reason])
                return False
            self._notes.pop(index, None)
            if reply.get("error"):
                self._note(index, f"failed with {str(reply['error'])[:200]}")
            if reply.get("again") and first_time:
                waiting.append((index, False))
        return True

    def _note(self, index: int, what: str) -> None:
        cell, line, text = self._steps[index][:3]
        self._notes[index] = printable(f"In cell {cell}, line {line} (`{text}`) {what}.")

    def _end(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()


def _calls_data(result: list[Outcome] | str) -> bool:
    """Whether it failed as code does when a function's or module's name holds something else."""
    errors = ("TypeError", "AttributeError", "not callable")
    return not isinstance(result, str) and any(outcome.error in errors for outcome in result)


def _outcomes(reply: dict[str, Any], count: int) -> list[Outcome]:
    """The student's code can write anything at all on the line to the grader."""
    try:
        if len(reply["outcomes"]) == count:
            return [Outcome.from_data(data) for data in reply["outcomes"]]
    except (KeyError, TypeError, ValueError):
        pass
    raise Stopped("ended")


def check_solutions(assignment: Assignment, launcher: Launcher) -> None:
    """Refuse to go on if even the instructor's own answers would lose marks here."""
    try:
        scores, notes = Attempt(assignment, launcher, assignment.solution).run()
    except SandboxError as error:
        raise ValueError(f"the solutions in assignment.ipynb could not be run: {error}") from None
    for name, score in scores.items():
        if score.status != "passed":
            details = " ".join([score.message, score.evidence.get("Error", ""), *notes]).strip()
            raise ValueError(
                f"the solution to {name} in assignment.ipynb does not pass its own checks "
                f"({score.status}: {details}); mend it or checks.py. Graded code has no network, "
                "and no files but those in files/"
            )
