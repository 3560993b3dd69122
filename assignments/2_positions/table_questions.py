"""Questions 5 and 6: positions in a packed batch, and a table of the wrong length."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from course_lib.exercises import Exercise, Mistake
from course_lib.grading import Part, Question

Probes = Iterator[tuple]


def packed_positions(documents: np.ndarray) -> np.ndarray:
    """Each token's position within its own document, and -1 at padding. Shape (B, n)."""
    positions = np.full(documents.shape, -1)
    for row, column in zip(*np.nonzero(documents), strict=True):
        continues = column > 0 and documents[row, column] == documents[row, column - 1]
        positions[row, column] = positions[row, column - 1] + 1 if continues else 0
    return positions


def counted_by_label(documents: np.ndarray) -> np.ndarray:
    earlier = np.tril(documents[:, :, None] == documents[:, None, :], -1)
    return np.where(documents > 0, earlier.sum(axis=-1), -1)


def packing_examples(rng: np.random.Generator) -> Probes:
    yield (np.array([[1, 1, 1, 2, 2, 0]]),)
    yield (np.array([[0, 0, 7, 7, 3], [3, 3, 5, 3, 3]]),)


def packed(rng: np.random.Generator, rows: list[list[int]]) -> Probes:
    for lengths in ([3, 1, 4, 2], [2, 5, 2, 3]):
        yield (np.array([np.repeat(labels, rng.permutation(lengths)) for labels in rows]),)


def reused_and_extreme(rng: np.random.Generator) -> Probes:
    yield from packed(rng, [[1, 2, 1, 2], [2, 3, 4, 2]])
    yield (np.array([[4]]),)
    yield (np.array([[5, 5, 0, 5, 5], [0, 0, 0, 0, 0], [9000, 9000, 9001, 9001, 9000]]),)
    yield (np.repeat([[6, 0, 2], [1, 1, 1]], [70, 1, 9], axis=1),)
    yield (rng.integers(0, 3, (70, 3)),)
    yield (np.arange(140)[None] // 2,)
    yield (np.full((1, 600), 3),)


PACKED_POSITIONS = Question(
    Exercise(
        name="packed_positions",
        title="Several documents in one row",
        kind="implement",
        difficulty="core",
        minutes=15,
        reference=packed_positions,
        probes=packing_examples,
        mistakes=[
            Mistake(
                "positions never restart",
                why="Your positions run along the row, straight past the start of a document.",
                nudge="Compare each label with the one before it.",
                wrong=lambda d: np.where(d > 0, (d > 0).cumsum(axis=1) - 1, -1),
                also=[lambda d: np.where(d > 0, np.arange(d.shape[1]), -1)],
            ),
            Mistake(
                "counting from 1",
                why="Your documents start at position 1.",
                nudge="Which row of a table of positions comes first?",
                wrong=lambda d: packed_positions(d) + (d > 0),
            ),
            Mistake(
                "padding given positions",
                why="Padding should be marked with −1, and you treat it as a position.",
                nudge="Deal with label 0 separately.",
                wrong=lambda d: packed_positions(d + 1),
                also=[lambda d: packed_positions(d).clip(0)],
            ),
            Mistake(
                "count carried between rows",
                why="A row that starts with the label on which the last ended goes on counting.",
                nudge="What must be reset at the start of each row?",
                wrong=lambda d: packed_positions(d.reshape(1, -1)).reshape(d.shape),
            ),
            Mistake(
                "one count for each label",
                why="When a label comes back, you go on from where it left off.",
                nudge="A document is a run of equal labels, and labels may be reused.",
                wrong=counted_by_label,
            ),
        ],
    ),
    hidden=[
        Part("full rows", 2, partial(packed, rows=[[1, 2, 3, 4], [9, 6, 8, 5]])),
        Part("padding", 2, partial(packed, rows=[[0, 1, 2, 3], [4, 5, 0, 6], [7, 8, 0, 0]])),
        Part("reused labels, and other extremes", 1, reused_and_extreme),
    ],
    credit={
        "counting from 1": 0.7,
        "count carried between rows": 0.7,
        "one count for each label": 0.7,
        "padding given positions": 0.4,
        "positions never restart": 0,
    },
)


def resize_table(table: np.ndarray, length: int) -> np.ndarray:
    """Stretch or squeeze a table of positions to `length` rows, keeping its first and last."""
    places = np.linspace(0, len(table) - 1, length)
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
    fraction = (places - below)[:, None]
    return (1 - fraction) * table[below] + fraction * table[above]


def resize_table_with_bugs(table: np.ndarray, length: int) -> np.ndarray:
    """Stretch or squeeze a table of positions to `length` rows, keeping its first and last."""
    step = max((len(table) - 1) / (length - 1), 0.5)
    places = np.minimum(np.arange(length) * step, len(table) - 1)
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
    fraction = (places - below)[:, None]
    return fraction * table[below] + (1 - fraction) * table[above]


def misresized(table: np.ndarray, length: int, flaw: str) -> np.ndarray:
    last = len(table) - 1
    step = len(table) / length if flaw == "ratio" else last / (length - 1)
    places = np.minimum(np.arange(length) * (max(step, 0.5) if flaw == "limit" else step), last)
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
    fraction = (above - places if flaw == "swapped" else places - below)[:, None]
    return (1 - fraction) * table[below] + fraction * table[above]


def resizing_examples(rng: np.random.Generator) -> Probes:
    table = np.array([[0.0, 6.0], [12.0, 0.0], [24.0, 6.0]])
    yield from [(table, 5), (table, 4), (table[:2], 5)]


def resized(rng: np.random.Generator, cases: list[tuple[int, int]]) -> Probes:
    for old, new in cases:
        yield rng.normal(size=(old, 3)), new


def large_stretches(rng: np.random.Generator) -> Probes:
    yield from resized(rng, [(4, 13), (2, 9), (5, 18), (1, 4), (70, 150), (2, 300)])
    yield rng.normal(size=(2, 70)), 5
    yield np.array([[9000.0, -9000.0], [5000.0, -7000.0]]), 7


RESIZE_TABLE = Question(
    Exercise(
        name="resize_table",
        title="Two bugs in a stretched table",
        kind="debug",
        difficulty="core",
        minutes=20,
        reference=resize_table,
        stub=resize_table_with_bugs,
        probes=resizing_examples,
        mistakes=[
            Mistake(
                "nearer row weighs less",
                why="A new row that lies close to an old one takes after the other neighbour.",
                nudge="What should you get as the fraction approaches 0?",
                wrong=partial(misresized, flaw="swapped"),
            ),
            Mistake(
                "stretch limited to twice",
                why="When the table more than doubles, its last row is repeated to fill the rest.",
                nudge="Print the places for a large stretch. Are they evenly spaced?",
                wrong=partial(misresized, flaw="limit"),
            ),
            Mistake(
                "rows counted for gaps",
                why="Your step is the ratio of the numbers of rows, so the ends do not line up.",
                nudge="How many gaps are there between n rows?",
                wrong=partial(misresized, flaw="ratio"),
            ),
        ],
    ),
    hidden=[
        Part("small changes", 3, partial(resized, cases=[(5, 7), (9, 4), (6, 6), (8, 11), (7, 2)])),
        Part("large stretches", 2, large_stretches),
    ],
    credit={
        "nearer row weighs less": 0.6,
        "stretch limited to twice": 0.6,
        "rows counted for gaps": 0.6,
    },
)
