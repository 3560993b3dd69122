"""A whole model that has been counted, by whichever route."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from course_lib.counting.tree import Part

CLOSED_FORM, WEIGHTS, TRANSFORMERS = ROUTES = ("closed-form", "weights", "transformers")


@dataclass(frozen=True, repr=False)
class Count(Part):
    """A whole model's tree of parts. Its ``name`` is the class that was counted.

    Attributes:
        source: The preset, file, folder or hub name that it came from.
        notes: What a reader must know to read the count rightly, a sentence each.
        keys: For each symbol in the formulas that a key of the config sets, that key.
        window: How far back some or all of its layers attend, if they have such a limit.
        windowed: How many of its layers have that limit, and how many layers there are.
        route: How it was counted: ``"closed-form"``, ``"weights"`` or ``"transformers"``.
    """

    source: str = ""
    notes: tuple[str, ...] = ()
    keys: Mapping[str, str] = field(default_factory=dict, compare=False)
    window: int | None = None
    windowed: tuple[int, int] = field(default=(0, 1), kw_only=True)
    route: str = field(default=CLOSED_FORM, kw_only=True)

    def __repr__(self) -> str:
        return "\n".join([self.text(), *self.notes])
