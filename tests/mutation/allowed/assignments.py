"""For each function in the assignments, one random input that the notebook's text allows.

These are written from the text, and share nothing with the probes.
"""

import itertools
import math

import numpy as np
from drawing import (
    LETTERS,
    flags,
    is_clear,
    numbers,
    parts_of,
    pick,
    queries_and_keys,
    sizes,
    whole,
    with_zeros,
    word,
)


def cut_from_right(rng):
    text = word(rng, pick(rng, *LETTERS), whole(rng, 1, 100))
    pieces = parts_of(rng, text, pick(rng, 0, 5, 40)) + pick(rng, [], [text], *[list(text)] * 3)
    share = pick(rng, 0.7, 1)
    return text, {piece + end for piece in pieces for end in ("", "@@") if rng.random() < share}


def cheapest_cut(rng):
    while True:
        text = word(rng, pick(rng, *LETTERS), whole(rng, 1, 110))
        pieces = parts_of(rng, text, pick(rng, 0, 8, 60)) + pick(rng, [], list(text), list(text))
        pieces += [text[-n:] for n in range(1, pick(rng, 1, 1, 15))]
        text += pick(rng, "", "", "", "", "z")
        scale = pick(rng, 0.05, 0.5, 5, 20, 700)  # A probability can be as small as exp(-700).
        power = pick(rng, 0, 0, 1, 2)
        costs = {p: min(700, scale * len(p) ** power) * rng.uniform(0.01, 1) for p in pieces}
        totals = [[0.0]]
        for end in range(1, len(text) + 1):
            fits = [(start, costs.get(text[start:end])) for start in range(end)]
            totals.append(sorted(t + cost for s, cost in fits if cost for t in totals[s])[:2])
        if is_clear(totals[-1]):
            return text, costs


def make_windows(rng):
    size, top = whole(rng, 1, 90), pick(rng, 3, 50_000)
    ids = rng.integers(top, size=whole(rng, 0, pick(rng, *[150] * 9, 600))).tolist()
    return ids, size, pick(rng, 0, size - 1, whole(rng, 0, size - 1)), pick(rng, 0, 1, top - 1)


def spelling_vector(rng):
    length, n_rows, width, n = sizes(rng, 4)
    table = with_zeros(rng, numbers(rng, pick(rng, n_rows, 50), width))
    length, n = pick(rng, *[(length, n)] * 9, (90, whole(rng, 9, 90)))
    return word(rng, pick(rng, *LETTERS), length), table, n


def weighted_means(rng):
    batch, length, vocab_size, width = sizes(rng, 4)
    counts = np.array([whole(rng, 0, pick(rng, 9, 10**10)) for _ in range(vocab_size)])
    counts[rng.integers(vocab_size)] += 1
    ids, table = rng.integers(vocab_size, size=(batch, length)), numbers(rng, vocab_size, width)
    return ids, flags(rng, batch, length), with_zeros(rng, table), counts, 10 ** rng.uniform(-5, 0)


def varied_search(rng):
    while True:
        n_rows, width = pick(rng, sizes(rng, 2), sizes(rng, 2), (15, 3))
        query, vectors = numbers(rng, width + 1), numbers(rng, n_rows, width + 1)
        k, penalty = whole(rng, 1, 20), pick(rng, 0.0, 0.5, rng.uniform(0, 3), rng.uniform(0, 20))
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        left, chosen = list(range(n_rows)), []
        while left and len(chosen) < k:
            scores = units[left] @ query / np.linalg.norm(query)
            scores -= penalty * (units[left] @ units[chosen].T).max(axis=1) if chosen else 0
            if not is_clear(np.sort(scores)[-2:], 1e-4):
                break
            chosen.append(left.pop(scores.argmax()))
        else:
            return query, vectors, k, penalty


def clock_code(rng):
    n_clocks, *shape = sizes(rng, pick(rng, 2, 2, 3, 4))
    shortest = 10 ** rng.uniform(-2, 4)
    longest = shortest * (10 ** rng.uniform(0, 4) if n_clocks > 1 else 1)
    times = rng.uniform(-1, 1, shape) * shortest * pick(rng, 1, 30)
    return pick(rng, times, abs(times), times.astype(int)), n_clocks, shortest, longest


def read_clocks(rng):
    while True:
        n_clocks = whole(rng, 1, pick(rng, *[12] * 9, 70))
        periods = 10 ** rng.uniform(-2, 4) * np.sort(280 ** rng.random(n_clocks))
        time = pick(rng, 0, 1, rng.random(), rng.random()) * periods[-1]
        turns = (time / periods + rng.normal(size=n_clocks) * pick(rng, 0.01, 0.1)) % 1
        estimate, clear = turns[-1] * periods[-1], 0.001 < turns[-1] < 0.999
        for turn, period in zip(turns[::-1], periods[::-1], strict=True):
            clear &= abs((estimate / period - turn) % 1 - 0.5) > 0.01
            estimate = (round(estimate / period - turn) + turn) * period
        if clear and -2 * periods[0] < estimate < periods[-1] + 2 * periods[0]:
            tips = np.exp(2j * np.pi * turns) * pick(rng, 1, rng.uniform(0.5, 1.5, n_clocks))
            return np.column_stack([tips.real, tips.imag]), periods


def packed_positions(rng):
    batch, length = sizes(rng, 2)
    labels = pick(rng, [0, 1], [0, 1, 2, 3], [5], [0, 70, 80, 9000, 9001])
    runs = np.cumsum(flags(rng, batch * length))
    return (rng.choice(labels, runs[-1] + 1)[runs].reshape(batch, length),)


def resize_table(rng):
    n_rows, width, length = sizes(rng, 3)
    return with_zeros(rng, numbers(rng, n_rows, width)), pick(rng, length + 1, whole(rng, 2, 400))


def rotate_on_grid(rng):
    *front, n, pairs = sizes(rng, pick(rng, 2, 2, 3, 4, 5))
    cells = rng.integers(pick(rng, 2, 8, 200), size=(n, 2))
    speeds = with_zeros(rng, rng.normal(size=(pairs, 2)) * pick(rng, 0.01, 1, 3))
    return with_zeros(rng, numbers(rng, *front, n, 2 * pairs)), cells, speeds.clip(-7, 7)


def offset_bias(rng):
    n_heads, reach, n_keys = sizes(rng, 3)
    table = numbers(rng, n_heads, 2 * reach - 1)
    if rng.random() < 0.03:
        return numbers(rng, 1, 151), 68, 70
    return table, pick(rng, min(n_keys, 5), whole(rng, 1, min(n_keys, 20))), n_keys


def local_mask(rng):
    batch, n = sizes(rng, 2, most=75)
    batch = 1 if n > 9 else batch
    return flags(rng, batch, n), flags(rng, batch, n), pick(rng, whole(rng, 0, n + 2), n * 9 // 10)


def trace_sources(rng):
    n_layers, n_heads, n = sizes(rng, 3)
    shape = (min(n_layers, 2), 1, n) if n > 9 else (n_layers, n_heads, n)
    weights = rng.dirichlet(np.full(n, pick(rng, 0.05, 1)), shape)
    return weights, pick(rng, 0.0, 1.0, 0.99, rng.random(), rng.random())


def sink_attention(rng):
    n_queries, n_keys, d_k, d_v = sizes(rng, 4)
    query, key = queries_and_keys(rng, n_queries, n_keys, d_k, 9000)
    a_score = rng.choice((query @ key.T).ravel()) / d_k**0.5
    sink = pick(rng, 0.0, rng.normal(), rng.uniform(-9000, 9000), a_score + rng.normal())
    return query, key, numbers(rng, n_keys, d_v), flags(rng, n_queries, n_keys), float(sink)


def absorb(rng):
    m, d_v = sizes(rng, 2)
    level = pick(rng, 0, rng.uniform(-9000, 9000))
    scores = np.where(flags(rng, m), -np.inf, level + rng.normal(size=m) * pick(rng, 0, 1, 3, 900))
    so_far = -math.inf, 0.0, np.zeros(d_v)
    if rng.random() < 0.7:
        peak = pick(rng, level, level + rng.normal(), rng.uniform(-9000, 9000))
        so_far = float(peak), pick(rng, 1.0, 10 ** rng.uniform(0, 5)), numbers(rng, d_v)
    return *so_far, scores, numbers(rng, m, d_v)


def shared_heads(rng):
    n_queries, n_keys, n_groups, sharing, d_k = sizes(rng, 5)
    query, key = queries_and_keys(rng, n_queries * n_groups * sharing, n_keys * n_groups, d_k, 9000)
    value = numbers(rng, n_keys, n_groups * d_k)
    return query.reshape(n_queries, -1), key.reshape(n_keys, -1), value, d_k


def parallel_layer(rng):
    n, d, d_k, d_ff = sizes(rng, 4)
    shapes = {"query": (d, d_k), "key": (d, d_k), "value": (d, d), "gain": (d,)}
    shapes |= {"gate": (d, d_ff), "up": (d, d_ff), "down": (d_ff, d)}
    w = {name: rng.normal(size=shape) * pick(rng, 1, 1, 1, 50) for name, shape in shapes.items()}
    eps = pick(rng, 0.0, 1e-6, 1e-5, 0.1, 1.0)
    return with_zeros(rng, numbers(rng, n, d)) if eps else numbers(rng, n, d), w, eps


def thrifty_parameters(rng):
    d, n_layers = whole(rng, 1, 20_000), whole(rng, 1, 130)
    e = pick(rng, d, whole(rng, 1, d), whole(rng, 1, d))
    share = pick(rng, n_layers, whole(rng, 1, 140), whole(rng, 1, n_layers))
    return whole(rng, 1, 300_000), e, d, whole(rng, 1, 80_000), n_layers, share


def count_checkpoint(rng):
    tensors = []
    for storage in rng.permutation(pick(rng, 0, 1, 3, 6, 6, 90)).tolist():
        n_axes = int(rng.integers(6))
        shape = tuple(
            whole(rng, pick(rng, 0, *[1] * 9), [1, 10**5, 10**5, 3000, 99, 20][n_axes])
            for _ in range(n_axes)
        )
        learned = bool(rng.random() < 0.8)
        for view in [shape, shape[::-1], (math.prod(shape),)][: pick(rng, 1, 1, 2, 3)]:
            tensors.append({"storage": storage, "shape": view, "learned": learned})
    return ([tensors[i] for i in rng.permutation(len(tensors))],)


def window_flops(rng):
    d_kv, n = whole(rng, 1, 5000), whole(rng, 1, 100_000)
    return n, pick(rng, n, whole(rng, 1, 100_000), whole(rng, 1, n)), d_kv * whole(rng, 1, 8), d_kv


def cache_bytes(rng):
    n_sequences, n_layers = sizes(rng, 2, least=0)
    longest = pick(rng, 20, 200, 200, 9000 if n_sequences * n_layers < 5 else 20)
    lengths = [whole(rng, 0, longest) for _ in range(n_sequences)]
    windows = [pick(rng, None, whole(rng, 1, longest), longest // 2) for _ in range(n_layers)]
    return lengths, windows, whole(rng, 1, 8192), whole(rng, 1, 256), pick(rng, 4, 8, 12, 16, 32)


def widest_model(rng):
    vocab_size, n_layers, d = whole(rng, 1, 300_000), whole(rng, 1, 130), 64 * whole(rng, 1, 770)
    d_ff = next(width for width in itertools.count(0, 256) if 3 * width >= 8 * d)
    exact = (vocab_size + 1) * d + n_layers * (4 * d * d + 3 * d * d_ff + 2 * d)
    return pick(rng, exact, exact - 1, exact + 1, whole(rng, 0, exact)), vocab_size, n_layers
