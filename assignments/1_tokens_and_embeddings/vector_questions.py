"""Questions 6 to 8: vectors for words and sentences, and a search among them."""

import zlib
from collections.abc import Iterator
from functools import partial

import numpy as np

from course_lib.exercises import Exercise, Mistake
from course_lib.grading import Part, Question

Probes = Iterator[tuple]


def row_of(gram: str, n_rows: int) -> int:
    """The row of a table in which a character n-gram is kept."""
    return zlib.crc32(gram.encode()) % n_rows


def spelling_vector(word: str, table: np.ndarray, n: int) -> np.ndarray:
    """The mean of the table's rows for the n-grams of "<" + word + ">"."""
    marked = f"<{word}>"
    grams = [marked[i : i + n] for i in range(len(marked) - n + 1)] or [marked]
    return table[[row_of(gram, len(table)) for gram in grams]].mean(axis=0)


def misspelt_vector(word: str, table: np.ndarray, n: int, flaw: str) -> np.ndarray:
    marked = word if flaw == "unmarked" else f"<{word}>"
    grams = [marked[i : i + n] for i in range(len(marked) - n + (flaw != "last"))] or [marked]
    rows = table[[row_of(g, len(table)) for g in (sorted(set(grams)) if flaw == "set" else grams)]]
    return rows.sum(axis=0) if flaw == "sum" else rows.mean(axis=0)


def spelling_examples(rng: np.random.Generator) -> Probes:
    table = np.arange(14.0).reshape(7, 2)
    yield from [("dog", table, 3), ("banana", table, 3), ("a", table, 4)]


def spelt(rng: np.random.Generator, cases: list[tuple[str, int]]) -> Probes:
    for word, n in cases:
        yield word, rng.normal(size=(31, 5)), n


def short_and_unusual(rng: np.random.Generator) -> Probes:
    yield from spelt(rng, [("on", 5), ("i", 6), ("be", 4), ("Éa", 9), ("cat", 4), ("Zoë", 1)])
    word = "".join(rng.choice(list("abcDEF"), 80))
    for n_rows, width, n in [(1, 1, 3), (101, 2, 3), (3, 70, 4), (31, 2, 70), (7, 2, 90)]:
        yield word, rng.normal(size=(n_rows, width)), n
    yield "ox", np.array([[9000.0, -9000.0, 0, 0], [7000.0, -5000.0, 0, 0]]), 2


SPELLING_VECTOR = Question(
    Exercise(
        name="spelling_vector",
        title="A vector for a word never seen",
        kind="implement",
        difficulty="warm-up",
        minutes=15,
        reference=spelling_vector,
        given=[row_of],
        probes=spelling_examples,
        mistakes=[
            Mistake(
                "word boundaries missing",
                why="Without `<` and `>`, the start of a word looks like the middle of another.",
                nudge="Mark the word before you slide along it.",
                wrong=partial(misspelt_vector, flaw="unmarked"),
            ),
            Mistake(
                "last n-gram dropped",
                why="The n-gram that ends in `>` is missing.",
                nudge="How many n-grams does a string of exactly n characters have?",
                wrong=partial(misspelt_vector, flaw="last"),
            ),
            Mistake(
                "repeats counted once",
                why="An n-gram that occurs twice should weigh twice as much.",
                nudge="Are you keeping the n-grams in a set?",
                wrong=partial(misspelt_vector, flaw="set"),
            ),
            Mistake(
                "sum for mean",
                why="Your vectors grow with the length of the word.",
                nudge="How many rows did you add up?",
                wrong=partial(misspelt_vector, flaw="sum"),
            ),
        ],
    ),
    hidden=[
        Part("ordinary words", 3, partial(spelt, cases=[("black", 3), ("mat", 2), ("café", 4)])),
        Part("repeated n-grams", 1, partial(spelt, cases=[("couscous", 3), ("hahaha", 2)])),
        Part("words shorter than n, and other extremes", 1, short_and_unusual),
    ],
    credit={
        "word boundaries missing": 0.7,
        "last n-gram dropped": 0.7,
        "repeats counted once": 0.7,
        "sum for mean": 0.7,
    },
)


def weighted_means(
    ids: np.ndarray, mask: np.ndarray, table: np.ndarray, counts: np.ndarray, a: float
) -> np.ndarray:
    """One vector a sentence: the weighted mean of its real tokens' vectors, shape (B, d)."""
    weights = (a / (a + counts / counts.sum()))[ids] * mask
    totals = weights.sum(axis=1, keepdims=True)
    return (weights[:, :, None] * table[ids]).sum(axis=1) / np.where(totals > 0, totals, 1)


def misweighted(
    ids: np.ndarray, mask: np.ndarray, table: np.ndarray, counts: np.ndarray, a: float, flaw: str
) -> np.ndarray:
    weights = (a / (a + (counts if flaw == "counts" else counts / counts.sum())))[ids]
    totals = {"length": mask, "divisor": weights}.get(flaw, weights * mask).sum(axis=1)[:, None]
    sums = ((weights * mask)[:, :, None] * table[ids]).sum(axis=1)
    if flaw == "undivided":
        return sums
    return sums / (totals if flaw == "empty" else np.where(totals > 0, totals, 1))


def sentence_examples(rng: np.random.Generator) -> Probes:
    table, counts = np.array([[9.0, 9.0], [1.0, 0.0], [0.0, 1.0]]), np.array([0, 90, 10])
    yield np.array([[1, 2]]), np.array([[True, True]]), table, counts, 0.1
    mask = np.array([[True, True, False], [False, False, False]])
    yield np.array([[2, 1, 0], [0, 0, 0]]), mask, table, counts, 0.1


def batches(rng: np.random.Generator, lengths: list[int]) -> Probes:
    for a in (0.01, 0.2):
        mask = rng.permuted(np.arange(6) < np.array(lengths)[:, None], axis=1)
        ids = rng.integers(0, 11, mask.shape)
        yield ids, mask, rng.normal(size=(11, 4)), rng.integers(1, 30, 11) ** 2, a


def extreme_batches(rng: np.random.Generator) -> Probes:
    yield from batches(rng, [3, 0, 5])
    for batch, length, vocab_size, width in [
        (1, 1, 1, 1),
        (70, 2, 90, 2),
        (2, 90, 5, 3),
        (2, 2, 3, 70),
    ]:
        ids = rng.integers(vocab_size, size=(batch, length))
        mask = np.arange(batch * length).reshape(ids.shape) % 7 != 2
        yield ids, mask, rng.normal(size=(vocab_size, width)), rng.integers(1, 9, vocab_size), 0.05
    # Common tokens weigh next to nothing, and one that the corpus lacks weighs 1.
    ids, mask = np.array([[0, 1], [1, 2], [2, 3]]), np.ones((3, 2), bool)
    table = np.array([[0.0, -90_000.0], [60_000.0, -70_000.0], [0.0, 0.0], [1.0, 2.0]])
    yield ids, mask, table, np.array([6 * 10**9, 3 * 10**9, 50_000, 0]), 1e-5
    yield ids, mask, table, np.array([1, 0, 0, 0]), 1.0


WEIGHTED_MEANS = Question(
    Exercise(
        name="weighted_means",
        title="Let the rare words speak",
        kind="implement",
        difficulty="core",
        minutes=20,
        reference=weighted_means,
        probes=sentence_examples,
        mistakes=[
            Mistake(
                "padding averaged in",
                why="A sentence's vector changes with the amount of padding beside it.",
                nudge="What weight should a position get where the mask is False?",
                wrong=lambda ids, mask, *rest: weighted_means(ids, mask | True, *rest),
            ),
            Mistake(
                "padding in the divisor",
                why="You leave padding out of the sum, but still divide by its weights.",
                nudge="Mask the weights once, before either sum.",
                wrong=partial(misweighted, flaw="divisor"),
            ),
            Mistake(
                "counts for frequencies",
                why="Your weights use raw counts, so they change with the size of the corpus.",
                nudge="What should the values of p add up to?",
                wrong=partial(misweighted, flaw="counts"),
            ),
            Mistake(
                "divided by the length",
                why="You divide by the number of tokens, so the weights do not sum to 1.",
                nudge="A sentence of one word should get exactly that word's vector.",
                wrong=partial(misweighted, flaw="length"),
            ),
            Mistake(
                "not divided",
                why="You return the weighted sum, so longer sentences get longer vectors.",
                nudge="What stands below the line in the formula?",
                wrong=partial(misweighted, flaw="undivided"),
            ),
            Mistake(
                "empty sentence gives NaN",
                why="A row that is all padding has total weight 0, and you divide by it.",
                nudge="Decide what to divide by in that case.",
                wrong=partial(misweighted, flaw="empty"),
            ),
        ],
    ),
    hidden=[
        Part("no padding", 3, partial(batches, lengths=[6, 6, 6])),
        Part("padding", 2, partial(batches, lengths=[6, 1, 4])),
        Part("a row that is all padding, and other extremes", 1, extreme_batches),
    ],
    credit={
        "counts for frequencies": 0.7,
        "divided by the length": 0.7,
        "not divided": 0.7,
        "empty sentence gives NaN": 0.7,
        "padding averaged in": 0.4,
        "padding in the divisor": 0.4,
    },
)


def varied_search(query: np.ndarray, vectors: np.ndarray, k: int, penalty: float) -> list[int]:
    """The indices of k rows, in the order chosen: near the query, and unlike one another."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    relevance = units @ query / np.linalg.norm(query)
    chosen: list[int] = []
    for _ in range(min(k, len(vectors))):
        likeness = (units @ units[chosen].T).max(axis=1) if chosen else 0.0
        scores = relevance - penalty * likeness
        scores[chosen] = -np.inf
        chosen.append(int(scores.argmax()))
    return chosen


def missearch(query: np.ndarray, vectors: np.ndarray, k: int, penalty: float, flaw: str) -> list:
    units = vectors if flaw == "dot" else vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    relevance = units @ query / (1 if flaw in ("dot", "query") else np.linalg.norm(query))
    chosen = [int(relevance.argmax())]
    while len(chosen) < min(k, len(vectors)):
        cosines = units @ units[chosen].T
        likeness = {"last": cosines[:, -1], "floor": cosines.max(axis=1).clip(0)}
        likeness |= {"mean": cosines.mean(axis=1), "sum": cosines.sum(axis=1)}
        scores = relevance - penalty * likeness.get(flaw, cosines.max(axis=1))
        if flaw != "repeat":
            scores[chosen] = -np.inf
        chosen.append(int(scores.argmax()))
    return chosen


def search_examples(rng: np.random.Generator) -> Probes:
    vectors = np.array([[24.0, 7.0], [12.0, 5.0], [4.0, -3.0], [0.0, 1.0]])
    for k, penalty in [(2, 0.0), (3, 0.5), (9, 0.5)]:
        yield np.array([2.0, 0.0]), vectors, k, penalty
    yield (
        np.array([1.0, 0.0]),
        np.array([[-3.0, -3.0], [3.0, -2.0], [3.0, 1.0], [3.0, 0.0]]),
        3,
        1.5,
    )


def searches(rng: np.random.Generator, k: int, penalties: list[float]) -> Probes:
    for penalty in penalties * 3:
        vectors = rng.normal(size=(9, 4)) * rng.uniform(0.3, 3, size=(9, 1))
        yield 3 * rng.normal(size=4), vectors, k, penalty


def extreme_searches(rng: np.random.Generator) -> Probes:
    yield from searches(rng, 12, [0.0, 0.6])
    for n_rows, width, k in [(1, 2, 1), (4, 3, 1), (90, 3, 5), (5, 70, 4), (15, 3, 10)]:
        query, vectors = rng.normal(size=width), rng.normal(size=(n_rows, width))
        vectors[-1] += 5 * query
        yield query, vectors, k, 0.337
    for scale in (0.001, 9000.0):
        query, vectors = rng.normal(size=3), rng.normal(size=(9, 3))
        yield scale * query, vectors * np.geomspace(0.001, 9000, 9)[:, None], 9, 1.3
        yield scale * abs(query), -scale * abs(vectors), 9, 4.5
        yield scale * np.array([-1.0, -2.0, 0.1]), scale * rng.normal(size=(12, 3)), 12, 4.5
    # Close calls: the rows lie near one line, some each way, and all of the query is at its end.
    for width in (3, 70):
        vectors = np.outer([1, -1] * 10, np.ones(width)) + 0.2 * rng.normal(size=(20, width))
        yield np.eye(width)[-1] - np.eye(width)[-2] / 2, 9000 * vectors, 20, 2.337
    yield rng.normal(size=3), 1 + 0.1 * rng.normal(size=(12, 3)), 12, 19.995
    vectors = np.array([[1.0, 0.0], [-1.0, 0.3], [-1.0, 0.2], [0.0, 1.0]])
    for penalty in (4.0, 19.0):  # Scores above 1.
        yield np.array([1.0, 0.0]), vectors, 2, penalty
    for sign in (1, -1):
        yield sign * np.array([9000.0, 4500.0]), sign * np.array([[1.0, 0.9], [1.0, 0.5]]), 1, 0.5


VARIED_SEARCH = Question(
    Exercise(
        name="varied_search",
        title="Results that do not repeat themselves",
        kind="implement",
        difficulty="stretch",
        minutes=25,
        reference=varied_search,
        probes=search_examples,
        mistakes=[
            Mistake(
                "dot product for cosine",
                why="Long vectors win your search, whichever way they point.",
                nudge="What should happen to the result if one row is doubled?",
                wrong=partial(missearch, flaw="dot"),
            ),
            Mistake(
                "query not normalised",
                why="The query's length scales the relevance but not the penalty.",
                nudge="A plain ranking survives that. Does a difference of two terms?",
                wrong=partial(missearch, flaw="query"),
            ),
            Mistake(
                "only the last choice compared",
                why="Your third result may repeat the first, as you compare it with the second.",
                nudge="Over which rows does the maximum run?",
                wrong=partial(missearch, flaw="last"),
            ),
            Mistake(
                "likenesses pooled",
                why="You add up or average a row's cosines to the chosen rows.",
                nudge="Which one of the chosen rows should decide the penalty?",
                wrong=partial(missearch, flaw="mean"),
                also=[partial(missearch, flaw="sum")],
            ),
            Mistake(
                "penalty added",
                why="Your search favours rows that are like those already chosen.",
                nudge="Should a likeness raise a score, or lower it?",
                wrong=lambda query, vectors, k, penalty: varied_search(query, vectors, k, -penalty),
            ),
            Mistake(
                "likeness never negative",
                why="Your running maximum starts at 0, but a cosine can be as low as −1.",
                nudge="What should it be once exactly one row has been chosen?",
                wrong=partial(missearch, flaw="floor"),
            ),
            Mistake(
                "row chosen twice",
                why="A row that has been chosen can still have the best score.",
                nudge="Take it out of the running.",
                wrong=partial(missearch, flaw="repeat"),
            ),
        ],
    ),
    hidden=[
        Part("no penalty", 2, partial(searches, k=4, penalties=[0.0])),
        Part("with a penalty", 4, partial(searches, k=5, penalties=[0.4, 0.9, 2.0])),
        Part("k beyond the number of rows, and other extremes", 1, extreme_searches),
    ],
    credit={
        "dot product for cosine": 0.7,
        "query not normalised": 0.7,
        "only the last choice compared": 0.7,
        "likenesses pooled": 0.7,
        "penalty added": 0.7,
        "likeness never negative": 0.7,
        "row chosen twice": 0.7,
    },
)
