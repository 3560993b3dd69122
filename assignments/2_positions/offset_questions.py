"""Questions 7 and 8: positions that act only through offsets."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from course_lib.exercises import Exercise, Mistake
from course_lib.grading import Part, Question

Probes = Iterator[tuple]


def rotate_on_grid(x: np.ndarray, cells: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """Turn each pair of entries of x, shape (..., n, d), by its angle for that token's cell."""
    angles = cells @ speeds.T
    first, second = x[..., 0::2], x[..., 1::2]
    turned = np.empty(x.shape)
    turned[..., 0::2] = first * np.cos(angles) - second * np.sin(angles)
    turned[..., 1::2] = first * np.sin(angles) + second * np.cos(angles)
    return turned


def rotate_halves(x: np.ndarray, cells: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    order = np.arange(x.shape[-1]).reshape(2, -1).T.ravel()
    return rotate_on_grid(x[..., order], cells, speeds)[..., order.argsort()]


def rotate_overwriting(x: np.ndarray, cells: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    angles, turned = cells @ speeds.T, rotate_on_grid(x, cells, speeds)
    turned[..., 1::2] = turned[..., 0::2] * np.sin(angles) + x[..., 1::2] * np.cos(angles)
    return turned


def grid_examples(rng: np.random.Generator) -> Probes:
    speeds = np.array([[np.pi / 2, 0.0], [0.0, np.pi / 2]])
    yield np.array([[1.0, 0.0, 3.0, 4.0]]), np.array([[1, 2]]), speeds
    yield np.arange(6.0).reshape(3, 1, 2), np.array([[2, 1]]), np.array([[0.25, 0.5]])


def on_grid(rng: np.random.Generator, shapes: list[tuple[int, ...]]) -> Probes:
    for shape in shapes:
        cells, speeds = rng.integers(0, 7, (shape[-2], 2)), rng.uniform(-1, 1, (shape[-1] // 2, 2))
        yield rng.normal(size=shape), cells, speeds


def rotate_without_minus(x: np.ndarray, cells: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    turned = rotate_on_grid(x, cells, speeds)
    turned[..., 0::2] = rotate_on_grid(x, cells, -speeds)[..., 0::2]
    return turned


def batched_and_extreme(rng: np.random.Generator) -> Probes:
    yield from on_grid(
        rng, [(3, 5, 4), (2, 3, 4, 10), (1, 1, 1, 1, 2), (70, 2), (70, 1, 2), (1, 140)]
    )
    x = np.array([[9000.0, -7000.0, -8000.0, 9000.0], [-9000.0, 8000.0, 7000.0, -9000.0]])
    yield x, np.array([[0, 1], [1, 0]]), np.array([[0.125, -0.25], [0.25, -0.125]])
    yield abs(x), np.array([[0, 1], [1, 0]]), np.full((2, 2), 1.5)
    yield x / 4096, np.array([[90, 0], [0, 70]]), np.array([[2.5, -1.5], [-3.0, 1.25]])


ROTATE_ON_GRID = Question(
    Exercise(
        name="rotate_on_grid",
        title="Positions in a picture",
        kind="implement",
        difficulty="core",
        minutes=25,
        reference=rotate_on_grid,
        probes=grid_examples,
        mistakes=[
            Mistake(
                "turned clockwise",
                why="You rotate by minus the angle.",
                nudge="Where should a quarter turn take (1, 0)?",
                wrong=lambda x, cells, speeds: rotate_on_grid(x, cells, -speeds),
            ),
            Mistake(
                "minus sign lost",
                why="You add both terms of each pair's first entry, which changes its length.",
                nudge="Where should a quarter turn take (0, 1)?",
                wrong=rotate_without_minus,
            ),
            Mistake(
                "row or column left out",
                why="Your angles depend on only one of a cell's two numbers.",
                nudge="How many terms does the angle have?",
                wrong=lambda x, cells, speeds: rotate_on_grid(x, cells * [1, 0], speeds),
                also=[lambda x, cells, speeds: rotate_on_grid(x, cells * [0, 1], speeds)],
            ),
            Mistake(
                "row and column swapped",
                why="You multiply the row by the speed that is meant for the column.",
                nudge="Both `cells` and `speeds` list the row first.",
                wrong=lambda x, cells, speeds: rotate_on_grid(x, cells[:, ::-1], speeds),
            ),
            Mistake(
                "halves for neighbours",
                why="You pair entry i with entry i + d/2. Some models do, but this one does not.",
                nudge="Which two entries make up pair 0?",
                wrong=rotate_halves,
            ),
            Mistake(
                "first entry overwritten",
                why="You work out each pair's second entry from the first one's new value.",
                nudge="A slice is a view of its array. Write the results somewhere else.",
                wrong=rotate_overwriting,
            ),
        ],
    ),
    hidden=[
        Part("one picture", 4, partial(on_grid, shapes=[(5, 6), (3, 8), (4, 2)])),
        Part("batches, heads and extremes", 2, batched_and_extreme),
    ],
    credit={
        "turned clockwise": 0.7,
        "minus sign lost": 0.7,
        "row or column left out": 0.7,
        "row and column swapped": 0.7,
        "halves for neighbours": 0.7,
        "first entry overwritten": 0.7,
    },
)


def offset_bias(table: np.ndarray, n_queries: int, n_keys: int) -> np.ndarray:
    """Each head's bias for each query and key, with shape (h, n_queries, n_keys)."""
    reach = table.shape[1] // 2
    offsets = np.arange(n_keys) - np.arange(n_keys - n_queries, n_keys)[:, None]
    return table[:, offsets.clip(-reach, reach) + reach]


def mirrored(table: np.ndarray) -> np.ndarray:
    reach = table.shape[1] // 2
    return table[:, abs(np.arange(-reach, reach + 1)) + reach]


def bias_examples(rng: np.random.Generator) -> Probes:
    yield np.array([[10.0, 20.0, 30.0]]), 3, 3
    yield np.array([[1.0, 2.0, 3.0, 4.0, 5.0], [-1.0, -2.0, -3.0, -4.0, -5.0]]), 1, 4


def biased(rng: np.random.Generator, cases: list[tuple[int, int, int]]) -> Probes:
    for reach, n_queries, n_keys in cases:
        yield rng.normal(size=(3, 2 * reach + 1)), n_queries, n_keys


def fewer_queries(rng: np.random.Generator) -> Probes:
    yield from biased(rng, [(4, 2, 5), (2, 1, 6), (1, 1, 1), (0, 2, 3)])
    yield rng.normal(size=(1, 2 * 70 + 1)), 72, 75
    yield rng.normal(size=(70, 3)), 1, 2
    yield rng.normal(size=(1, 5)), 2, 90
    yield np.array([[-9000.0, 0.0, 9000.0]]), 2, 3


OFFSET_BIAS = Question(
    Exercise(
        name="offset_bias",
        title="A number for every offset",
        kind="implement",
        difficulty="core",
        minutes=20,
        reference=offset_bias,
        probes=bias_examples,
        mistakes=[
            Mistake(
                "offset reversed",
                why="You take the key's position from the query's, so before and after swap.",
                nudge="What is the offset of the key just before the query?",
                wrong=lambda table, q, k: offset_bias(table[:, ::-1], q, k),
            ),
            Mistake(
                "distance for offset",
                why="You give a key before the query the same bias as one after it.",
                nudge="Which columns of the table do you never read?",
                wrong=lambda t, q, k: offset_bias(mirrored(t), q, k),
            ),
            Mistake(
                "offset used as the index",
                why="A negative index counts from the end of the row, without any error.",
                nudge="Which column holds offset 0?",
                wrong=lambda t, q, k: offset_bias(np.roll(t, t.shape[1] // 2, axis=1), q, k),
            ),
            Mistake(
                "queries counted from 0",
                why="With fewer queries than keys, you put them at the start of the sequence.",
                nudge="What is the position of the last query?",
                wrong=lambda table, q, k: offset_bias(table, k, k)[:, :q],
            ),
            Mistake(
                "no bias beyond the reach",
                why="You give distant keys a bias of 0.",
                nudge="Which entries of the table should they share?",
                wrong=lambda table, q, k: offset_bias(np.pad(table, [(0, 0), (1, 1)]), q, k),
            ),
        ],
    ),
    hidden=[
        Part("short sequences", 2, partial(biased, cases=[(4, 5, 5), (3, 2, 2)])),
        Part("offsets beyond the reach", 2, partial(biased, cases=[(2, 7, 7), (0, 4, 4)])),
        Part("fewer queries than keys, at any size", 2, fewer_queries),
    ],
    credit={
        "offset reversed": 0.7,
        "distance for offset": 0.7,
        "offset used as the index": 0.7,
        "queries counted from 0": 0.4,
        "no bias beyond the reach": 0.4,
    },
)
