"""A model's parameters as a tree of named parts."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from course_lib.columns import columns
from course_lib.counting.sizes import Size, as_size

KINDS = (
    *("embedding", "positions", "attention", "cross-attention", "feed-forward", "norm", "output"),
    "other",
)
LONGEST_FORMULA = 46


@dataclass(frozen=True, repr=False)
class Part:
    """A named piece of a model. Print it to see the tree; index it to reach a piece inside.

    ``model["encoder"]["layers"]`` and ``model["encoder/layers"]`` are the same part. The parts
    inside a repeated part describe one copy, so a billion layers cost no more to count than one.

    Attributes:
        name: What the part is called within its parent.
        own: The parameters that it holds itself, apart from its children's.
        children: The parts that it is made of.
        kind: Its heading in ``by_kind``; ``None`` means the same as its parent's.
        repeats: How many copies the model holds, each with parameters of its own.
        runs: How many times a token passes through a copy, if that is not ``repeats``.
        tied_to: The part whose matrix this one shares, and therefore does not count.
        products: The multiply-adds by its weights, for each vector that it reads.
        reads: What it reads, if not what its parent reads: ``"source"`` (each token of the
            source), ``"sequence"`` (one vector for a whole sequence) or ``"patches"``.
        pair_products: In attention, the multiply-adds for each pair of a query and a key.
        cached: In attention, the numbers that a decoder stores for each token that it attends to.
        shapes: For a part known only by its tensors, their shapes, which stand for its formula.
            Nothing is then known of how it runs.
    """

    name: str
    own: int = 0
    children: tuple["Part", ...] = ()
    kind: str | None = None
    repeats: int = 1
    runs: int | None = None
    tied_to: str | None = None
    products: int = 0
    reads: str | None = None
    pair_products: int = 0
    cached: int = 0
    shapes: str | None = field(default=None, kw_only=True)

    @property
    def total(self) -> int:
        """The parameters in all copies of this part, with tied matrices counted once."""
        return int(self.repeats) * self.each

    @cached_property
    def each(self) -> int:
        """The parameters in one copy."""
        return int(self.own) + sum(child.total for child in self.children)

    @property
    def active(self) -> int | None:
        """The total without the experts that a token does not visit, or ``None`` if not known."""
        inside = [n for child in self.children if (n := child.active) is not None]
        if self.shapes is not None or len(inside) < len(self.children):
            return None
        used = self.repeats if self.runs is None else min(self.runs, self.repeats)
        return int(used) * (int(self.own) + sum(inside))

    @cached_property
    def formula(self) -> str:
        """The total, written in the symbols of the model's sizes."""
        if self.shapes is not None:
            return self.shapes
        each, repeats = size_of_one(self).formula, as_size(self.repeats).formula
        if repeats != "1" and " " in each + repeats:
            return f"{bracket(repeats)}·{bracket(each)}"
        if repeats != "1":
            return (self.repeats * size_of_one(self)).formula
        return self.children[0].formula if len(self.children) == 1 and not self.own else each

    @property
    def symbols(self) -> dict[str, int]:
        """The value of each symbol in the formulas."""
        parts = [row.part for row in walk(self)]
        sizes = (size for part in parts for size in (part.repeats, part.runs or 0, part.own))
        return {symbol: value for size in sizes for symbol, value in as_size(size).symbols.items()}

    def by_kind(self) -> dict[str, int]:
        """The total split into embedding, attention, feed-forward and so on."""
        return {kind: int(size) for kind, size in sizes_by_kind(self).items()}

    def times(self, repeats: int, runs: int | None = None) -> "Part":
        """This part repeated, as layers and experts are."""
        return replace(self, repeats=repeats, runs=runs)

    def text(self, depth: int | None = None) -> str:
        """The tree as a table, down to ``depth`` levels below this part."""
        lines = [
            ["part", "formula" if self.shapes is None else "shapes", "count", "in all", "share"]
        ]
        for row in walk(self, depth):
            part, in_all = row.part, f"{row.in_all:,}"
            share = f"{row.in_all / (self.total or 1):.1%}"
            lines.append([row.label, short_formula(part), f"{part.total:,}", in_all, share])
        if all(line[2] == line[3] for line in lines[1:]):
            lines = [line[:3] + line[4:] for line in lines]
        return columns(lines, left=(0, 1))

    def __getitem__(self, path: str) -> "Part":
        name, _, rest = path.partition("/")
        for child in self.children:
            if child.name == name:
                return child[rest] if rest else child
        names = ", ".join(child.name for child in self.children) or "no smaller parts"
        raise KeyError(f"{self.name} has no part called {name!r}; it has {names}")

    def __contains__(self, path: str) -> bool:
        return any("/".join(row.path) == path for row in walk(self))

    def __iter__(self) -> Iterator["Part"]:
        return iter(self.children)

    def __repr__(self) -> str:
        return self.text()


def group(name: str, *parts: Part | None, kind: str | None = None) -> Part:
    """A part made of other parts. ``None`` stands for one that this model does without."""
    return Part(name, children=tuple(part for part in parts if part is not None), kind=kind)


class Row(NamedTuple):
    """A part as seen from the top of its tree."""

    path: tuple[str, ...]
    part: Part
    kind: str
    copies: int  # How many the whole model holds.

    @property
    def in_all(self) -> int:
        return self.copies * self.part.each

    @property
    def label(self) -> str:
        repeats = f" ×{self.part.repeats:,}" if self.part.repeats != 1 else ""
        runs = "" if self.part.runs is None else f" ({self.part.runs:,} runs a token)"
        return "  " * len(self.path) + self.part.name + repeats + runs


def walk(top: Part, depth: int | None = None) -> Iterator[Row]:
    """Every part down to ``depth``, parents before their children."""

    def visit(path: tuple[str, ...], part: Part, kind: str, copies: int) -> Iterator[Row]:
        row = Row(path, part, part.kind or kind, copies * int(part.repeats))
        yield row
        if depth is None or len(path) < depth:
            for child in part.children:
                yield from visit((*path, child.name), child, row.kind, row.copies)

    return visit((), top, "output", 1)


def size_of_one(part: Part) -> Size:
    """``part.each``, with its formula."""
    size = as_size(part.own)
    for child in part.children:
        size += child.repeats * size_of_one(child)
    return size


def sizes_by_kind(top: Part, active: bool = False) -> dict[str, Size]:
    """``top.by_kind()`` with its formulas; if ``active``, of the experts that a token visits."""
    sizes, copies = dict.fromkeys(KINDS, as_size(0)), dict[tuple[str, ...], int]()
    for path, part, kind, _ in walk(top):
        used = min(part.runs, part.repeats) if active and part.runs else part.repeats
        copies[path] = copies[path[:-1]] * used if path else used
        sizes[kind] = sizes.get(kind, as_size(0)) + copies[path] * part.own
    return {kind: size for kind, size in sizes.items() if size}


def bracket(formula: str) -> str:
    return f"({formula})" if " " in formula else formula


def short_formula(part: Part) -> str:
    """The formula as a table shows it: one too long to read points to the rows that make it up."""
    if part.tied_to is not None:
        return f"{part.formula} + tied matrix" if part.own else f"tied to {part.tied_to}"
    if len(part.formula) <= LONGEST_FORMULA or not part.children or part.shapes is not None:
        return part.formula
    repeats = as_size(part.repeats).formula
    return "sum of its parts" if repeats == "1" else f"{bracket(repeats)}·(sum of its parts)"
