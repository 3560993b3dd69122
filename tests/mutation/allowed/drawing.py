"""Sizes and values that reach the extremes often."""

import numpy as np

LETTERS = ["a", "ab", "abc", "aAbB", "aéß猫", "abcdefghijklmnopqrstuvwxyz"]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def whole(rng, low, high):
    """From low to high, both included, with each order of magnitude as likely as the next."""
    if rng.random() < 0.25:
        return pick(rng, low, low, high)
    return min(high, low - 1 + int(np.exp(rng.uniform(0, np.log(high - low + 2)))))


def sizes(rng, count, least=1, most=90):
    """The lengths of some axes. Now and then one of them is long."""
    drawn = rng.integers(least, least + 5, count).tolist()
    if rng.random() < 0.15 * count**0.5:
        drawn = rng.integers(least, least + 3, count).tolist()
        drawn[rng.integers(count)] = int(rng.integers(most * 3 // 4, most + 1))
    return drawn


def numbers(rng, *shape, largest=10_000):
    """Floats near 0 or far from it, of one sign or both, in rows that may differ widely."""
    rows = (*shape[:-1], 1)
    scale = pick(rng, 1, 1, largest / 4, 0.001, np.exp(rng.uniform(-7, np.log(largest / 4), rows)))
    values = rng.normal(size=shape) * scale
    shifted = values + rng.uniform(-0.5, 0.5, rows) * largest
    at_the_ends = values + rng.choice([-0.9, 0, 0.9], pick(rng, rows, shape)) * largest
    values = pick(rng, *[values] * 3, abs(values), -abs(values), shifted, *[at_the_ends] * 2)
    return values.clip(-largest, largest)


def with_zeros(rng, values):
    """Perhaps with some entries, or some rows, set to 0."""
    keep = pick(
        rng, True, True, rng.random(values.shape) < 0.7, rng.random(values.shape[:-1]) < 0.7
    )
    return values * (keep[..., None] if np.ndim(keep) == values.ndim - 1 > 0 else keep)


def flags(rng, *shape):
    return rng.random(shape) < pick(rng, 0, 0.2, 0.5, 0.8, 1)


def visible(rng, *shape):
    """A mask with at least one True in each row."""
    return flags(rng, *shape) | (
        np.arange(shape[-1]) == rng.integers(shape[-1], size=(*shape[:-1], 1))
    )


def queries_and_keys(rng, n_queries, n_keys, width, largest):
    """Vectors whose scaled scores stay within `largest`, and may all be near either end."""
    query, key = numbers(rng, n_queries, width, largest=100), rng.normal(size=(n_keys, width))
    key += pick(rng, 0, 0, 300) * rng.normal(size=width)
    if rng.random() < 0.5:
        return query / max(1, abs(query).max() / 3), key / max(1, abs(key).max() / 3)
    query *= largest / abs(query @ key.T / width**0.5).max()
    balance = pick(rng, 1, abs(query).max())
    return query / balance, key * balance


def word(rng, letters, length):
    return "".join(rng.choice(list(letters), length).tolist())


def parts_of(rng, text, count):
    """Some runs of a text's letters, of any length."""
    starts = rng.integers(len(text), size=count)
    return [
        text[start : start + pick(rng, 1, 2, 3, 4, whole(rng, 1, len(text)))] for start in starts
    ]


def is_clear(scores, gap=1e-3):
    """Whether no two scores are near enough to tie."""
    return bool((np.diff(np.sort(scores, axis=None)) > gap).all())
