"""Why an answer lost marks, when the reason lies in the notebook and not in its arithmetic."""

import builtins
import difflib
import re
from collections.abc import Iterator, Mapping, Sequence

from course_lib.exercises.running import Outcome
from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.marking.sheets import printable
from course_lib.grading.running import magics
from course_lib.grading.running.answers import Answer
from course_lib.grading.running.names import ANY
from course_lib.grading.running.planning import MAX_QUOTED, Plan
from course_lib.grading.running.runner import Failure
from course_lib.grading.running.scoring import Score
from course_lib.grading.submissions.notebooks import Cell

MAX_CAUSES = 3
MAX_NAMES = 10
_NOTHING_THERE = ("missing", "not attempted")


class Causes:
    """Works only from the notebook's text, its first run and the public examples."""

    def __init__(
        self,
        cells: Sequence[Cell],
        assignment: Assignment,
        plan: Plan,
        failures: Mapping[int, Failure],
    ) -> None:
        self._cells, self._plan, self._failures = cells, plan, failures
        self._answers = assignment.scorers.keys()
        lines = (line for cell in assignment.handed_out for line in cell.source.split("\n"))
        self._given = {line.strip()[:MAX_QUOTED] for line in lines}
        self._bound = {name for step in plan.steps for name in step.binds}

    def explain(self, answer: Answer, public: Sequence[Outcome], score: Score) -> None:
        """Add the causes to ``score``, in place of a message that would only mislead."""
        used = self._plan.names_used_by(answer.name, surely=True)
        unknown = used - self._bound - vars(builtins).keys() - {answer.name, magics.CALL}
        errors = "\n".join(
            [*(o.message for o in public), *(f.what for f in self._failures.values())]
        )
        lacking = sorted(unknown & set(re.findall(r"name '(\w+)' is not defined", errors)))[
            :MAX_NAMES
        ]
        found = [
            *self._failed(answer, used, bool(lacking), score.status),
            *self._unwritten(answer, used, public, score.status),
            *self._not_run(answer.name, answer.is_written),
            *self._body_commented_out(answer, score.status),
        ]
        if not answer.is_written and not found:
            found += self._misspelt(answer.name)
        for name in lacking:
            found += [*self._not_run(name, False)] or self._misspelt(name)
        causes = [printable(cause) for cause in dict.fromkeys(found)][:MAX_CAUSES]
        if causes and score.status in _NOTHING_THERE:
            score.message = causes.pop(0)
        score.notes += causes

    def _failed(self, answer: Answer, used: set[str], lacks: bool, status: str) -> Iterator[str]:
        steps, name = self._plan.steps, answer.name
        set_last = {n: i for i, s in enumerate(steps) if i not in self._failures for n in s.binds}
        for index, failure in sorted(self._failures.items()):
            step = steps[index]
            lost = {n for n in step.binds + step.alters if set_last.get(n, -1) < index}
            lost -= set(failure.imported)
            what = f"{step.place} {failure.what}"
            if failure.unwritten.isidentifier():
                what = f"{step.place} calls `{failure.unwritten}`, which you have not finished"
            beside = answer.definition and answer.definition.cell == step.cell
            stops_cell = "SyntaxError" in failure.what and beside
            if name in lost or (name in step.binds and not answer.is_written):
                stands = " An earlier version was marked instead." if answer.is_written else ""
                yield f"Your answer did not take effect: {what}.{stands}"
            elif needed := sorted(lost & used):
                yield f"It needs `{needed[0]}`, but {what}."
            elif ANY in step.binds and (lacks or not answer.is_written):
                yield f"It may need a name from a file or module, but {what}."
            elif stops_cell and status in (*_NOTHING_THERE, "error", "returned None"):
                yield f"Its cell has a syntax error: {what}."

    def _unwritten(
        self, answer: Answer, used: set[str], public: Sequence[Outcome], status: str
    ) -> Iterator[str]:
        if not answer.is_written:
            return
        written = {name for step in self._plan.steps if not step.blank for name in step.binds}
        blank = sorted(used & self._bound - written)
        stop = next((o for o in public if o.kind == "not attempted" and o.where), None)
        if stop and (function := stop.where.rpartition(" ")[2]) in blank:
            yield f"It calls `{function}`, which you have not written."
        elif stop:
            yield (
                f"Your code stops at {stop.where}, which still says `{stop.line}`. "
                "Delete that line, and end the function with a `return`."
            )
        elif blank and status in ("unfinished", "error"):
            yield f"It uses `{blank[0]}`, which you have not written."

    def _not_run(self, name: str, is_written: bool) -> Iterator[str]:
        """Where the notebook's text defines ``name`` to no effect."""
        sets = rf"(?:def +{name} *\(|{name} *=(?!=| *[!%]))"
        for number, cell in enumerate(self._cells, start=1):
            if name not in cell.source:
                continue
            lines = [line.strip() for line in cell.source.split("\n")]
            own = "\n".join(line for line in lines if line[:MAX_QUOTED] not in self._given)
            # A function's first line is often the one that was handed out.
            text = "\n".join(lines) if own.strip() else ""
            plain = re.search(rf"(?m)^`*{sets}", text if cell.kind == "code" else own) or re.search(
                rf"(?m)^def +{name} *\(", text
            )
            there = f"{'Another' if is_written else 'Your'} `{name}` is in cell {number}"
            if cell.kind != "code":
                if plain:
                    kind = "raw" if cell.kind == "raw" else "Markdown"
                    yield f"{there}, a {kind} cell, and only code cells are run."
            elif magic := magics.skipped_by(cell.source):
                if plain and (magic == "%%timeit" or not is_written):
                    yield f"{there}, under `{magic}`, which keeps none of the names that it sets."
            elif is_written:
                continue
            elif re.search(rf"(?m)^%timeit .*\b{sets}", text):
                yield f"{there}, after `%timeit`, which keeps none of the names that it sets."
            elif re.search(rf"(?m)^#[# ]*{sets}", own):
                yield f"{there}, but it is commented out."
            elif re.search(rf"(?m)^{name} *==", text):
                yield f"Cell {number} has `{name} ==`, which compares. One `=` sets a value."
            elif plain and not any(s.cell == number and name in s.binds for s in self._plan.steps):
                yield f"{there}, but inside a string, a class or another function."

    def _body_commented_out(self, answer: Answer, status: str) -> Iterator[str]:
        if answer.definition and status in ("not attempted", "returned None"):
            number = answer.definition.cell
            lines = {line.strip() for line in self._cells[number - 1].source.split("\n")}
            if any(re.match(r"#[# ]*return\b", line) for line in lines - self._given):
                yield f"The `return` in cell {number} is commented out."

    def _misspelt(self, name: str) -> Iterator[str]:
        candidates = {
            other.lower(): (other, step)
            for step in self._plan.steps
            for other in step.binds
            if other != name and other not in self._answers and step.text not in self._given
        }
        for close in difflib.get_close_matches(name.lower(), candidates, 1, cutoff=0.8):
            other, step = candidates[close]
            yield f"Cell {step.cell} defines `{other}`, but the name that is needed is `{name}`."
        for step in self._plan.steps:
            if name in step.checks and name not in step.uses:
                yield (
                    f"The check in {step.place} tries something else. "
                    f"Only what is called `{name}` is marked."
                )
