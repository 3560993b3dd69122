"""Probes at the extremes, which catch a hard-coded bound or an axis squeezed away."""

from collections.abc import Iterator

import numpy as np

LONG = 70


def edge_shapes(*usual: int, least: int = 1) -> Iterator[tuple[int, ...]]:
    """These sizes, with each in turn as small as it can be, and then long."""
    for axis in range(len(usual)):
        for size in (least, LONG):
            yield (*usual[:axis], size, *usual[axis + 1 :])


def far_apart(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Rows in the thousands, near 1 and in the thousandths, in turn. Signs alternate in a row."""
    digits = rng.integers(5, 10, shape) * (-1.0) ** np.arange(shape[-1])
    return digits * np.resize([1000, 0.25, 0.001], (*shape[:-1], 1))
