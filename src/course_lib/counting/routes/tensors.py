"""From tensors' names and shapes to a tree of parts, with layers that are alike shown once."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from course_lib.counting.routes.kinds import kind_of
from course_lib.counting.tree import Part

DEEPEST = 40
# A module's own tensors, which are shown as one part. Any other tensor is a part by itself.
USUAL = ("weight", "bias", "gain", "gamma", "beta")


class Tensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    tied_to: str | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def parts_of(tensors: Iterable[Tensor]) -> tuple[Part, ...]:
    """The parts at the top of the tree. Every tensor is in it exactly once."""
    top: dict[str, Any] = {}  # A module's children by name, and under "" its own tensors.
    for tensor in tensors:
        path = [printable(step) for step in re.split("[./]", tensor.name) if step] or ["unnamed"]
        if len(path) > DEEPEST:
            raise ValueError(f"a tensor's name has more than {DEEPEST} levels; is it a model?")
        module = top
        for step in path[:-1] if len(path) > 1 and path[-1] in USUAL else path:
            module = module.setdefault(step, {})
        module.setdefault("", []).append(tensor)
    return _children(top, ())


def printable(name: str) -> str:
    """A name from a user's file, with nothing in it that a terminal would obey."""
    return name if name.isprintable() else name.encode("unicode_escape").decode()


def _children(module: dict[str, Any], path: tuple[str, ...]) -> tuple[Part, ...]:
    parts = [_part(name, inner, (*path, name)) for name, inner in module.items() if name]
    alike: dict[Part, list[int]] = {}
    for part in sorted(filter(_is_numbered, parts), key=lambda part: int(part.name)):
        alike.setdefault(replace(part, name=""), []).append(int(part.name))
    numbered = [
        replace(part, name=_ranges(numbers), repeats=len(numbers) * part.repeats)
        for part, numbers in alike.items()
    ]
    return (*numbered, *(part for part in parts if not _is_numbered(part)))


def _part(name: str, module: dict[str, Any], path: tuple[str, ...]) -> Part:
    tensors = sorted(module.get("", []), key=lambda tensor: -len(tensor.shape))
    children = _children(module, path)
    if not tensors and len(children) == 1 and not name.isdecimal():
        [only] = children  # A list of like layers, or a wrapper around one module.
        is_list = all(step.isdecimal() for step in module) and only.repeats > 1
        return replace(only, name=name if is_list else f"{name}.{only.name}")
    held = [tensor for tensor in tensors if tensor.tied_to is None]
    own = Part(
        name,
        sum(tensor.size for tensor in held),
        kind=kind_of(path) if tensors else None,
        tied_to=next((tensor.tied_to for tensor in tensors if tensor.tied_to), None),
        shapes=" + ".join("·".join(map(str, tensor.shape)) or "1" for tensor in held),
    )
    if tensors and children:  # So that the parts add up to the whole.
        return Part(name, children=(replace(own, name="(its own)"), *children), shapes="")
    return replace(own, children=children)


def _is_numbered(part: Part) -> bool:
    return re.fullmatch("0|[1-9][0-9]{0,8}", part.name) is not None


def _ranges(numbers: Sequence[int]) -> str:
    """0, 1, 2, 5 is ``0-2, 5``. A long list is cut short, since its length is shown beside it."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    texts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(texts if len(texts) <= 4 else [*texts[:2], "...", texts[-1]])
