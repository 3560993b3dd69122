"""Keeping a student's process in the state that a question is to be asked in.

When a statement brings the process down, the notebook is run again in a new process without it.
So whatever a scratch cell or one bad answer does, everything else is still marked.
"""

import base64
import math
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from course_lib.exercises.running import Outcome
from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.running.ordering import Order, brought_forward
from course_lib.grading.running.planning import Plan
from course_lib.grading.running.sandbox.launching import Launcher
from course_lib.grading.running.sandbox.session import SandboxError, Session, Stopped
from course_lib.grading.running.scoring import MISSING, REASONS
from course_lib.grading.submissions.notebooks import Cell

PATIENCE = 6  # After this many stops, or twice their time, scratch work is left out altogether.
MAX_MOVES = 40
SLOW_SECONDS = 0.5  # Scratch work that takes longer is run only once.


@dataclass(frozen=True)
class Failure:
    what: str
    """The rest of a sentence about the statement."""
    unwritten: str = ""
    """The function, if any, in which it met ``raise NotImplementedError``."""
    imported: tuple[str, ...] = ()
    """The names that a failed import has set all the same, or found set."""


class Runner:
    """What it learns in ``start`` comes from before any hidden probe, and so may be quoted."""

    plan: Plan
    order: Order

    def __init__(
        self,
        assignment: Assignment,
        launcher: Launcher,
        cells: Sequence[Cell],
        files: Mapping[str, bytes],
        deadline: float,
    ) -> None:
        self._launcher, self._seconds = launcher, assignment.limits.seconds
        self._answers = list(assignment.stubs)
        contents = {**files, **assignment.files}
        self._request = {
            "cells": [(n, c.source) for n, c in enumerate(cells, start=1) if c.kind == "code"],
            "files": {name: base64.b64encode(data).decode() for name, data in contents.items()},
            "stubs": assignment.stubs,
        }
        self.failures: dict[int, Failure] = {}
        self.changes: dict[int, dict[str, str]] = {}
        """For each position in ``order``, the answers that were changed there, and how."""
        self.left_scratch_out = False
        self._started, self._deadline = time.monotonic(), deadline
        self._stopped: dict[Order | None, set[int]] = defaultdict(set)
        """The steps that brought the process down: in the first run, or in one order only."""
        self._finished: set[int] = set()
        self._slow: set[int] = set()
        self._spent = 0.0
        self._session: Session | None = None
        self._done: list[int] = []
        self._spared: set[int] = set()
        self._knows_secrets = False

    def start(self) -> None:
        """Run the notebook from the top, until it is known how to get to the end."""
        self.plan = Plan(self._new_process(), self._answers)
        self.order = tuple(range(len(self.plan.steps)))
        moves: set[tuple[int, int]] = set()
        while not self._first_run(moves):
            self._new_process()

    def ask(
        self, request: dict[str, Any], order: Order, quoted: bool, seconds: float = math.inf
    ) -> list[Outcome]:
        """One outcome for each probe, from a process that has run the steps in ``order``.

        ``seconds`` is by the clock, and comes on top of the assignment's own limit.
        """
        count = len(request["probes"] or [()])
        if quoted and self._knows_secrets:
            self.close()
        try:
            session = self._process_for(request["name"], order)
            self._knows_secrets |= not quoted
            reply = self._send(session, request, time.monotonic() + seconds)
            return [MISSING] * count if reply.get("missing") else _outcomes(reply, count)
        except Stopped as stop:
            self.close()
            return [Outcome("cut off", error=stop.reason)] * count

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def _new_process(self) -> dict[str, Any]:
        self.close()
        self._session, described = self._launcher.start(self._request)
        self._done, self._spared, self._knows_secrets = [], set(), False
        return described

    def _first_run(self, moves: set[tuple[int, int]]) -> bool:
        self.changes.clear()
        for position, index in enumerate(self.order):
            self._done.append(index)
            if index in self._stopped[None]:
                continue
            if self._has_no_time_for(index):
                self.left_scratch_out = True
                continue
            try:
                reply = self._execute(index)
            except Stopped as stop:
                self._stopped[None].add(index)
                self.failures[index] = Failure(REASONS[stop.reason])
                return False
            self._record(position, reply)
            name = reply.get("undefined")
            if name and len(moves) < MAX_MOVES and not self.plan.is_scratch(index):
                order = brought_forward(self.plan.steps, self.order, position, str(name), moves)
                if order != self.order:
                    self.order = order
                    return False
        return True

    def _record(self, position: int, reply: dict[str, Any]) -> None:
        index, imported = self.order[position], reply.get("imported")
        self.failures.pop(index, None)
        if reply.get("error"):
            self.failures[index] = Failure(
                f"failed with {str(reply['error'])[:200]}",
                str(reply.get("unwritten", ""))[:200],
                tuple(map(str, imported)) if isinstance(imported, list) else (),
            )
        if isinstance(reply.get("changed"), dict):
            self.changes[position] = reply["changed"]

    def _process_for(self, answer: str, order: Order) -> Session:
        while time.monotonic() < self._deadline:
            on_the_way = order[: len(self._done)] == tuple(self._done)
            if not self._session or not on_the_way or self._spared & self.plan.needs[answer]:
                self._new_process()
            for index in order[len(self._done) :]:
                self._done.append(index)
                if index in self._slow and self.plan.is_scratch(index, [answer]):
                    self._spared.add(index)
                elif index not in self._stopped[None] and index not in self._stopped[order]:
                    try:
                        if not self._has_no_time_for(index):
                            self._execute(index)
                    except Stopped:
                        self._stopped[order].add(index)
                        self.close()
                        break
            if self._session:
                return self._session
        raise Stopped("late")

    def _has_no_time_for(self, index: int) -> bool:
        step = self.plan.steps[index]
        stops, limits = sum(map(len, self._stopped.values())), self._spent / self._seconds
        if self._deadline == math.inf and (stops > 3 * PATIENCE or limits > 30):
            raise SandboxError(
                "too much of the notebook had to be stopped; it needs marking by hand"
            )
        if step.defines or step.inert:
            return False
        if time.monotonic() > self._after(1 / 2) and index not in self._finished:
            return True
        hurried = time.monotonic() > self._after(1 / 4)
        return (stops >= PATIENCE or limits > 2 * PATIENCE or hurried) and self.plan.is_scratch(
            index
        )

    def _after(self, share: float) -> float:
        """When this share of the time has gone. Most of it is kept for the answers."""
        return self._started + share * (self._deadline - self._started)

    def _execute(self, index: int) -> dict[str, Any]:
        session = self._session
        assert session
        moment = (self._deadline - self._started) / 150
        until = max(self._after(1 / 4), time.monotonic() + moment)
        before = session.seconds
        try:
            request = {"statement": index}
            reply = self._send(session, request, math.inf if index in self._finished else until)
        finally:
            self._spent += session.seconds - before
        self._finished.add(index)
        if session.seconds - before > SLOW_SECONDS:
            self._slow.add(index)
        return reply

    def _send(self, session: Session, request: dict[str, Any], until: float) -> dict[str, Any]:
        session.until = min(until, self._deadline)
        reply = session.ask(request, self._seconds)
        if reply.get("memory"):
            raise Stopped("memory")
        return reply


def _outcomes(reply: dict[str, Any], count: int) -> list[Outcome]:
    """The student's code can write anything at all on the line to the grader."""
    try:
        if len(reply["outcomes"]) == count:
            return [Outcome.from_data(data) for data in reply["outcomes"]]
    except (KeyError, TypeError, ValueError):
        pass
    raise Stopped("ended")
