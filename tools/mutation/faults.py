"""Functions that mutants call. Each takes numbers, arrays and tensors alike."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


def at_least(x: Any, bound: int) -> Any:
    return x.clip(min=bound) if hasattr(x, "clip") else max(x, type(x)(bound))


def at_most(x: Any, bound: int) -> Any:
    return x.clip(max=bound) if hasattr(x, "clip") else min(x, type(x)(bound))


def floored(x: Any) -> Any:
    return x // 1


def ceiled(x: Any) -> Any:
    return -(-x // 1)


def truncated(x: Any) -> Any:
    return x.trunc() if hasattr(x, "trunc") else np.trunc(x)


def rounded(x: Any, decimals: int = 0) -> Any:
    return x.round(decimals=decimals) if hasattr(x, "round") else round(x, decimals)


def in_32_bits(x: Any) -> Any:
    return (x + 2**31) % 2**32 - 2**31


def first(items: Iterable[Any], count: int) -> Iterator[Any]:
    return itertools.islice(items, count)


def without_repeats(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))
