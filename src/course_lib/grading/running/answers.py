"""Which definition of an answer counts, and at which points of the notebook it may be tried."""

from collections.abc import Mapping
from typing import NamedTuple

from course_lib.grading.running.names import ANY
from course_lib.grading.running.ordering import Order
from course_lib.grading.running.planning import Plan, Step

_REACH_ANY_NAME = {ANY, "eval", "exec", "globals"}


class Change(NamedTuple):
    position: int
    how: str
    """``defined`` as a function on purpose; ``brought along`` with all the names in a file of the
    student's own; ``imported`` from a library; ``reused`` for data or in a loop; or ``deleted``."""


class Answer:
    """One answer's history in a run from the top."""

    def __init__(
        self,
        name: str,
        is_function: bool,
        plan: Plan,
        order: Order,
        changes: Mapping[int, Mapping[str, str]],
    ) -> None:
        self.name, self._plan, self._order = name, plan, order
        self._steps = [plan.steps[index] for index in order]
        self.is_function = is_function
        self._checks = [at for at, step in enumerate(self._steps) if name in step.checks]
        self._changes = [Change(at, how[name]) for at, how in changes.items() if name in how]
        self._definitions: list[int] = []
        for change in self._changes:
            if self._counts(change):
                self._definitions.append(change.position)

    def _counts(self, change: Change) -> bool:
        """Whether a change is meant as the answer, given the definitions so far."""
        if self._steps[change.position].blank and self.definition:
            # The code that was handed out may have been left below the `%run` of their own.
            theirs = Change(self._definitions[-1], "imported") not in self._changes
            return not (theirs and ANY in self.definition.binds)
        if not self.is_function:
            return change.how != "deleted"
        borrowed = change.how in ("brought along", "imported")
        return change.how == "defined" or (borrowed and not self.is_written)

    @property
    def definition(self) -> Step | None:
        return self._steps[self._definitions[-1]] if self._definitions else None

    @property
    def is_written(self) -> bool:
        return self.definition is not None and not self.definition.blank

    def at_the_end(self) -> Order:
        """The whole notebook, but for later steps that put something else under its name."""
        later = [c for c in self._changes if self.is_written and c.position > self._definitions[-1]]
        ends = [*(change.position for change in later[1:]), len(self._order)]
        accidents = {
            at
            for (at, how), end in zip(later, ends, strict=False)
            if how != "brought along" and not (how == "imported" and self._checked(at, end))
        }
        if not accidents:
            return self._order
        # The second of two like imports changed nothing, but would without the first.
        texts = {self._steps[at].text for at in accidents}
        return tuple(
            index
            for at, index in enumerate(self._order)
            if at < min(accidents) or self._steps[at].text not in texts
        )

    def as_checked(self) -> list[Order]:
        """The notebook up to its first and last check, where what follows them could matter.

        If the check was deleted, up to the definition and to the end of its cell.
        """
        if not self.is_written:
            return []
        start = end = self._definitions[-1]
        while end + 1 < len(self._steps) and self._steps[end + 1].cell == self._steps[start].cell:
            end += 1
        points = [at for at in self._checks if at >= start] or [start, end]
        used = self._plan.names_used_by(self.name, surely=False)
        unknown = used & _REACH_ANY_NAME or any(ANY in step.binds for step in self._steps)

        def matters(step: Step) -> bool:
            return not step.inert or bool(step.binds and (unknown or used.intersection(step.binds)))

        last = max((at for at, step in enumerate(self._steps) if matters(step)), default=0)
        return [self._order[: at + 1] for at in sorted({points[0], points[-1]}) if at < last]

    def set_again(self) -> str:
        """A note, if an earlier answer was checked and then replaced."""
        earlier = [at for at in self._definitions[:-1] if not self._steps[at].blank]
        if not earlier:
            return ""
        first, last = self._steps[earlier[0]], self._steps[self._definitions[-1]]
        if self._checked(earlier[0], self._definitions[-1]):
            when = "after it was checked"
        elif first.cell != last.cell and not self._checked(earlier[0], len(self._steps)):
            when = f"after cell {first.cell}"
        else:
            return ""
        what = "definition" if self.is_function else "value"
        return f"`{self.name}` was set again {when}, in {last.place}. Its last {what} counts."

    def _checked(self, start: int, end: int) -> bool:
        return any(start <= at < end for at in self._checks)
