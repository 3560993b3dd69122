"""Cells can be run in any order, so a statement may use a name that is defined further down."""

from collections.abc import Sequence

from course_lib.grading.running.names import ANY
from course_lib.grading.running.planning import Step

Order = tuple[int, ...]
"""The steps to run, by their indices in the plan."""


def brought_forward(
    steps: Sequence[Step], order: Order, position: int, name: str, tried: set[tuple[int, int]]
) -> Order:
    """``order``, with what defines ``name`` put before the step at ``position``, which lacked it.

    Each move is added to ``tried`` and is made only once, since two steps may lack each other.
    """
    user, later = order[position], range(position + 1, len(order))
    sources = (
        at
        for wanted in (name, ANY)
        for at in later
        if wanted in steps[order[at]].binds and (user, order[at]) not in tried
    )
    if (source := next(sources, None)) is None:
        return order
    tried.add((user, order[source]))
    cell = [at for at in later if steps[order[at]].cell == steps[order[source]].cell]
    group = {source} | {at for at in cell if at > source and name in steps[order[at]].may_change}
    for at in reversed(cell):
        wanted = {used for other in group if other > at for used in steps[order[other]].uses}
        if wanted.intersection(steps[order[at]].may_change):
            group.add(at)
    moved = [order[at] for at in sorted(group)]
    passed = [steps[order[at]] for at in range(position, max(group)) if at not in group]
    involved = {n for i in moved for n in steps[i].uses + steps[i].may_change} - {name}
    # If they could do otherwise in their own place, they run there too, and have the last word.
    again = ANY in involved or any(involved.intersection(step.may_change) for step in passed)
    rest = [order[at] for at in later if again or at not in group]
    return (*order[:position], *moved, user, *rest)
