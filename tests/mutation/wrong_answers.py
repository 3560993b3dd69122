"""Plausible wrong answers that no one small edit of a solution gives. They are model-made.

Each is registered under the exercise that it answers.
"""

import math
import zlib
from collections import Counter

import numpy as np

WRONG = {}


def answers(exercise):
    def register(function):
        WRONG[function.__name__] = exercise, function
        return function

    return register


def softmax(scores):
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def shares(powers):
    return powers / powers.sum(axis=-1, keepdims=True)


def variants(exercise, make, **settings):
    """One answer for each setting, made by `make(*arguments, setting)`."""
    for name, setting in settings.items():
        WRONG[name] = exercise, lambda *arguments, setting=setting: make(*arguments, setting)


# Tokens and embeddings


def cut_ends(word, vocabulary, longest):
    pieces = []
    while word:
        marker = "@@" if pieces else ""
        fits = [
            n for n in range(1, min(len(word), longest) + 1) if word[-n:] + marker in vocabulary
        ]
        if not fits:
            return ["<unk>"]
        pieces.insert(0, word[-fits[-1] :] + marker)
        word = word[: -fits[-1]]
    return pieces


variants("cut_from_right", cut_ends, pieces_of_up_to_10=10, pieces_of_up_to_32=32)


@answers("cut_from_right")
def goes_back_on_a_choice(word, vocabulary, marker=""):
    for start in range(len(word)):
        if word[start:] + marker in vocabulary:
            rest = goes_back_on_a_choice(word[:start], vocabulary, "@@") if start else []
            if rest != ["<unk>"]:
                return [*rest, word[start:] + marker]
    return ["<unk>"]


@answers("cut_from_right")
def strips_the_piece_as_a_set_of_letters(word, vocabulary):
    pieces = []
    while word:
        marker = "@@" if pieces else ""
        fits = [word[i:] for i in range(len(word)) if word[i:] + marker in vocabulary]
        if not fits:
            return ["<unk>"]
        pieces.insert(0, fits[0] + marker)
        word = word.rstrip(fits[0])
    return pieces


def cheapest(word, costs, settings):
    infinity, longest = settings
    best = [(0, [])] + [(infinity, ["<unk>"])] * len(word)
    for end in range(1, len(word) + 1):
        for start in range(max(0, end - longest), end):
            total = best[start][0] + costs.get(word[start:end], math.inf)
            if total < best[end][0]:
                best[end] = total, [*best[start][1], word[start:end]]
    return best[-1][1]


variants("cheapest_cut", cheapest, infinity_is_9999=(9999, 999), looks_back_20=(math.inf, 20))


@answers("cheapest_cut")
def multiplies_probabilities_until_they_vanish(word, costs):
    best = [(1.0, [])] + [(0.0, ["<unk>"])] * len(word)
    for end in range(1, len(word) + 1):
        for start in range(end):
            chance = best[start][0] * math.exp(-costs.get(word[start:end], math.inf))
            if chance > best[end][0]:
                best[end] = chance, [*best[start][1], word[start:end]]
    return best[-1][1]


def windows_at(ids, size, overlap, pad_id, starts):
    pieces = [ids[start : start + size] for start in starts(len(ids), size, overlap)]
    windows = [piece + [pad_id] * (size - len(piece)) for piece in pieces]
    return windows, [[i < len(piece) for i in range(size)] for piece in pieces]


variants(
    "make_windows",
    windows_at,
    loses_a_short_document=lambda n, size, overlap: range(0, n - overlap, size - overlap),
    one_window_of_nothing=lambda n, size, overlap: range(0, max(1, n - overlap), size - overlap),
)


@answers("spelling_vector")
def slides_along_bytes(word, table, n):
    marked = f"<{word}>".encode()
    grams = [marked[i : i + n] for i in range(len(marked) - n + 1)] or [marked]
    return table[[zlib.crc32(gram) % len(table) for gram in grams]].mean(axis=0)


@answers("spelling_vector")
def measures_the_word_without_its_marks(word, table, n):
    marked = f"<{word}>"
    grams = [marked] if len(word) < n else [marked[i : i + n] for i in range(len(word) + 3 - n)]
    return table[[zlib.crc32(gram.encode()) % len(table) for gram in grams]].mean(axis=0)


def divided(ids, mask, table, counts, a, guard):
    weights = (a / (a + counts / counts.sum()))[ids] * mask
    return np.einsum("bn,bnd->bd", weights, table[ids]) / guard(weights.sum(axis=1))[:, None]


variants(
    "weighted_means",
    divided,
    total_at_least_1=lambda total: np.maximum(total, 1),
    total_plus_a_millionth=lambda total: total + 1e-6,
)


@answers("weighted_means")
def takes_id_0_for_padding(ids, mask, table, counts, a):
    return divided(ids, mask & (ids != 0), table, counts, a, lambda total: total + (total == 0))


def search(query, vectors, k, penalty, settings):
    taken, floor = settings
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    relevance = units @ query / np.linalg.norm(query)
    chosen = [int(relevance.argmax())]
    while len(chosen) < min(k, len(units)):
        scores = np.maximum(relevance - penalty * (units @ units[chosen].T).max(axis=1), floor)
        scores[chosen] = taken
        chosen.append(int(scores.argmax()))
    return chosen


variants(
    "varied_search",
    search,
    chosen_score_minus_2=(-2, -np.inf),
    best_starts_at_minus_1=(-np.inf, -1),
)


# Positions


def clocks(times, n_clocks, shortest, longest, change):
    times, periods = change(times, np.geomspace(shortest, longest, n_clocks))
    angles = 2 * np.pi * times[..., None] / periods
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


variants(
    "clock_code",
    clocks,
    wraps_at_the_longest_period=lambda times, periods: (times % periods[-1], periods),
    periods_in_the_type_of_the_times=lambda times, periods: (times, periods.astype(times.dtype)),
    squeezes_the_times=lambda times, periods: (times.squeeze(), periods),
)


def reading(hands, periods, nearest):
    turns = np.arctan2(hands[:, 1], hands[:, 0]) / (2 * np.pi) % 1
    time = turns[-1] * periods[-1]
    for turn, period in zip(turns[-2::-1], periods[-2::-1], strict=True):
        time = (nearest(time / period - turn, periods[-1] / period) + turn) * period
    return time


def among(candidates, k):
    return min(candidates, key=lambda whole: abs(whole - k))


variants(
    "read_clocks",
    reading,
    only_k_from_0=lambda k, turns: among(range(1000), k),
    adds_a_half_and_truncates=lambda k, turns: int(k + 0.5),
    only_k_from_minus_1=lambda k, turns: among(range(-1, 1000), k),
    only_k_below_100=lambda k, turns: among(range(-100, 100), k),
    only_k_within_the_slowest_turn=lambda k, turns: among(range(-9, math.ceil(turns)), k),
    only_k_and_the_next=lambda k, turns: among([int(k), int(k) + 1], k),
)


@answers("read_clocks")
def wraps_the_answer(hands, periods):
    return reading(hands, periods, lambda k, turns: round(k)) % periods[-1]


@answers("read_clocks")
def skips_the_middle_clocks(hands, periods):
    return reading(hands[[0, -1]], periods[[0, -1]], lambda k, turns: round(k))


@answers("read_clocks")
def takes_hands_to_have_length_1(hands, periods):
    x = hands[:, 0].clip(-1, 1)
    tips = np.column_stack([x, np.sign(hands[:, 1]) * np.sqrt(1 - x**2)])
    return reading(tips, periods, lambda k, turns: round(k))


@answers("packed_positions")
def counts_on_across_padding(documents):
    positions = np.full(documents.shape, -1)
    for b, row in enumerate(documents):
        last, count = None, 0
        for i in np.flatnonzero(row):
            count, last = count + 1 if row[i] == last else 0, row[i]
            positions[b, i] = count
    return positions


@answers("resize_table")
def needs_two_rows(table, length):
    places = np.linspace(0, len(table) - 1, length)
    below = np.minimum(places.astype(int), len(table) - 2).clip(0)
    fraction = (places - below)[:, None]
    return (1 - fraction) * table[below] + fraction * table[below + 1]


@answers("resize_table")
def lowers_the_limit_on_the_step(table, length):
    step = max((len(table) - 1) / (length - 1), 0.01)
    places = np.minimum(np.arange(length) * step, len(table) - 1)
    return np.column_stack([np.interp(places, range(len(table)), column) for column in table.T])


@answers("rotate_on_grid")
def sine_from_the_cosine(x, cells, speeds):
    cos = np.cos(cells @ speeds.T)
    turned = (x[..., 0::2] + 1j * x[..., 1::2]) * (cos + 1j * np.sqrt(1 - cos**2))
    return np.stack([turned.real, turned.imag], axis=-1).reshape(x.shape)


@answers("offset_bias")
def reach_of_at_most_32(table, n_queries, n_keys):
    middle = table.shape[1] // 2
    offsets = np.arange(n_keys) - np.arange(n_keys)[-n_queries:, None]
    return table[:, offsets.clip(-min(middle, 32), min(middle, 32)) + middle]


# Attention and the encoder


@answers("local_mask")
def padding_adds_no_distance(real, is_global, radius):
    places = real.cumsum(axis=1)
    near = abs(places[:, :, None] - places[:, None]) <= radius
    return (near | is_global[:, :, None] | is_global[:, None]) & real[:, :, None] & real[:, None]


@answers("local_mask")
def slices_from_a_negative_start(real, is_global, radius):
    near = np.zeros((real.shape[1],) * 2, bool)
    for i in range(len(near)):
        near[i, i - radius : i + radius + 1] = True
    return (near | is_global[:, :, None] | is_global[:, None]) & real[:, :, None] & real[:, None]


@answers("trace_sources")
def keep_of_0_taken_as_missing(weights, keep):
    keep, total = keep or 0.5, np.eye(weights.shape[-1])
    for layer in weights:
        total = keep * total + (1 - keep) * layer.mean(axis=0) @ total
    return total


def sunk(query, key, value, mask, sink, peak_of):
    raw = query @ key.T / np.sqrt(key.shape[1])
    scores = np.where(mask, raw, -np.inf)
    peak = peak_of(raw, scores, sink)
    powers = np.exp(scores - peak)
    return powers @ value / (powers.sum(axis=1, keepdims=True) + np.exp(sink - peak))


def top(scores, sink):
    return np.maximum(scores.max(axis=1, keepdims=True), sink)


variants(
    "sink_attention",
    sunk,
    one_maximum_for_all_rows=lambda raw, scores, sink: max(scores.max(), sink),
    one_maximum_without_the_sink=lambda raw, scores, sink: scores.max(),
    maximum_before_the_mask=lambda raw, scores, sink: top(raw, sink),
    maximum_never_negative=lambda raw, scores, sink: top(scores, sink).clip(0),
    shifted_by_the_sink=lambda raw, scores, sink: sink,
    shifted_by_the_mean=lambda raw, scores, sink: raw.mean(axis=1, keepdims=True),
)


def masked_by(query, key, value, mask, sink, hide):
    scores = hide(query @ key.T / np.sqrt(key.shape[1]), mask)
    return softmax(np.column_stack([scores, np.full(len(query), sink)]))[:, :-1] @ value


variants(
    "sink_attention",
    masked_by,
    masked_with_minus_1000=lambda scores, mask: np.where(mask, scores, -1000),
    masked_by_taking_off_1000=lambda scores, mask: scores - 1000 * ~mask,
    scores_clipped_at_700=lambda scores, mask: np.where(mask, scores.clip(-700, 700), -np.inf),
)


@answers("absorb")
def peak_never_negative(peak, total, weighted, scores, values):
    if scores.max() == -np.inf:
        return peak, total, weighted
    new = max(peak, scores.max(), 0)
    shrink, powers = np.exp(peak - new), np.exp(scores - new)
    return new, shrink * total + powers.sum(), shrink * weighted + powers @ values


@answers("absorb")
def factor_as_a_ratio_of_powers(peak, total, weighted, scores, values):
    if scores.max() == -np.inf:
        return peak, total, weighted
    new = max(peak, scores.max())
    shrink, powers = np.exp(peak) / np.exp(new), np.exp(scores - new)
    return new, shrink * total + powers.sum(), shrink * weighted + powers @ values


@answers("absorb")
def skips_a_block_with_any_masked_key(peak, total, weighted, scores, values):
    if np.isinf(scores).any():
        return peak, total, weighted
    new = max(peak, scores.max())
    shrink, powers = np.exp(peak - new), np.exp(scores - new)
    return new, shrink * total + powers.sum(), shrink * weighted + powers @ values


@answers("shared_heads")
def one_maximum_for_all_heads(query, key, value, d_k):
    q, k, v = (x.reshape(len(x), -1, d_k).swapaxes(0, 1) for x in (query, key, value))
    k, v = (x.repeat(len(q) // len(x), axis=0) for x in (k, v))
    scores = q @ k.swapaxes(1, 2) / np.sqrt(d_k)
    return (shares(np.exp(scores - scores.max())) @ v).swapaxes(0, 1).reshape(query.shape)


def layer(x, w, eps, size):
    z = w["gain"] * x / size((x**2).mean(axis=1, keepdims=True), eps)
    scores = z @ w["query"] @ (z @ w["key"]).T / np.sqrt(w["key"].shape[1])
    gated = (z @ w["gate"]).clip(0) * (z @ w["up"])
    return x + softmax(scores) @ z @ w["value"] + gated @ w["down"]


variants(
    "parallel_layer",
    layer,
    epsilon_omitted=lambda square, eps: np.sqrt(square),
    epsilon_misplaced=lambda square, eps: np.sqrt(square) + eps,
    epsilon_fixed=lambda square, eps: np.sqrt(square + 1e-5),
    epsilon_as_a_floor=lambda square, eps: np.sqrt(np.maximum(square, eps)),
)


# Counting


def thrifty(vocab_size, e, d, d_ff, n_layers, share, runs):
    sublayers = 4 * d * d + 5 * d + 2 * d * d_ff + d_ff
    return vocab_size * e + e * d * (e != d) + runs(n_layers, share) * sublayers + 4 * d * n_layers


variants(
    "thrifty_parameters",
    thrifty,
    runs_rounded_to_nearest=lambda n, share: max(1, round(n / share)),
    leftover_layers_unshared=lambda n, share: n // share + n % share,
)


@answers("count_checkpoint")
def ties_only_between_neighbours(tensors):
    learned = [tensor for tensor in tensors if tensor["learned"]]
    before = [None, *(tensor["storage"] for tensor in learned)]
    pairs = zip(learned, before, strict=False)
    return sum(math.prod(t["shape"]) for t, storage in pairs if t["storage"] != storage)


@answers("count_checkpoint")
def ties_by_sorted_shape(tensors):
    kept = {(t["storage"], *sorted(t["shape"])) for t in tensors if t["learned"]}
    return sum(math.prod(identity[1:]) for identity in kept)


@answers("count_checkpoint")
def four_axes_at_most(tensors):
    return sum({t["storage"]: math.prod(t["shape"][:4]) for t in tensors if t["learned"]}.values())


@answers("window_flops")
def window_assumed_to_fill(n, window, d, d_kv):
    pairs = n * window - window * (window - 1) // 2
    return {"projections": 4 * n * d * (d + d_kv), "pairs": 4 * d * pairs}


def paged(lengths, windows, d_kv, page, bits, count):
    needed = [(n - min(n, window or n), n) for n in lengths for window in windows]
    return count(sum(-(-n // page) - first // page for first, n in needed) * page, d_kv, bits)


variants(
    "cache_bytes",
    paged,
    whole_bytes_a_number=lambda tokens, d_kv, bits: tokens * 2 * d_kv * math.ceil(bits / 8),
    whole_bytes_a_vector=lambda tokens, d_kv, bits: tokens * 2 * (d_kv * bits // 8),
)


@answers("cache_bytes")
def an_empty_sequence_takes_a_page(lengths, windows, d_kv, page, bits):
    lengths = [max(length, 1) for length in lengths]
    return paged(lengths, windows, d_kv, page, bits, lambda tokens, d, b: tokens * d * b // 4)


def widest(budget, vocab_size, n_layers, limit):
    best = (0, 0, 0)
    for d in range(64, limit + 1, 64):
        d_ff = 256 * math.ceil(d / 96)
        size = (vocab_size + 1) * d + n_layers * (4 * d * d + 3 * d * d_ff + 2 * d)
        best = (d, d_ff, size) if size <= budget else best
    return best


variants("widest_model", widest, **{f"stops_at_{d}": d for d in (4096, 10_000, 16_384, 32_768)})


# The lessons


def joined_text(tokens, left, right, gap):
    text = gap.join(tokens).replace(left + gap + right, left + right)
    return text.split(gap) if tokens else []


variants("join_pair", joined_text, replaces_between_spaces=" ", replaces_between_bars="|")


@answers("pair_totals")
def counts_without_overlaps(word_counts):
    totals = Counter()
    for word, count in word_counts.items():
        for pair in {word[i : i + 2] for i in range(len(word) - 1)}:
            totals[pair] += count * word.count(pair)
    return totals


def neighbours(table, token_id, k, own):
    units = table / np.linalg.norm(table, axis=1, keepdims=True)
    cosines = units @ units[token_id]
    if own is None:
        return np.argsort(-cosines, kind="stable")[1 : k + 1]
    cosines[token_id] = own
    return np.argsort(-cosines)[:k]


variants("nearest_ids", neighbours, own_cosine_set_to_0=0, drops_the_first_in_the_ranking=None)


@answers("sentence_vectors")
def padding_only_at_the_end(vectors, mask):
    return [rows[: real.sum()].mean(axis=0) for rows, real in zip(vectors, mask, strict=True)]


variants(
    "stable_softmax",
    lambda scores, shifted: shares(np.exp(shifted(scores))),
    subtracts_the_mean=lambda scores: scores - scores.mean(axis=1, keepdims=True),
    subtracts_the_first_score=lambda scores: scores - scores[:, :1],
    subtracts_the_minimum=lambda scores: scores - scores.min(axis=1, keepdims=True),
    subtracts_the_largest_size=lambda scores: scores - abs(scores).max(axis=1, keepdims=True),
)


def hidden(scores, mask):
    return np.where(mask, scores, -np.inf)


variants(
    "attention_weights",
    lambda query, key, mask, weights: weights(query @ key.T / np.sqrt(key.shape[1]), mask),
    one_maximum_for_the_table=lambda s, mask: shares(np.exp(hidden(s, mask) - s.max())),
    row_maximum_before_the_mask=lambda s, mask: shares(np.exp(s - s.max(1)[:, None]) * mask),
    renormalised_after_the_mask=lambda s, mask: shares(softmax(s) * mask),
    shifted_by_the_row_mean=lambda s, mask: shares(np.exp(hidden(s, mask) - s.mean(1)[:, None])),
    hidden_score_minus_1000=lambda s, mask: softmax(np.where(mask, s, -1000)),
    zero_taken_for_hidden=lambda s, mask: softmax(hidden(s, s * mask != 0)),
)


@answers("translation_loss")
def log_of_a_padded_probability(logits, expected):
    chances = np.take_along_axis(softmax(logits), expected[..., None], axis=-1)[..., 0]
    return -np.log(chances[expected != 0] + 1e-9).mean()


@answers("ngram_precision")
def words_run_together(translation, reference, n):
    ours, theirs = (
        Counter("".join(words[i : i + n]) for i in range(len(words) - n + 1))
        for words in (translation, reference)
    )
    return (ours & theirs).total() / ours.total()


@answers("extend_beam")
def ranks_by_probability(scores, log_probs):
    chances = np.exp(scores[:, None] + log_probs)
    best = np.argsort(-chances, axis=None, kind="stable")[: len(scores)]
    return [divmod(index, log_probs.shape[1]) for index in best]


@answers("kv_cache_bytes")
def bytes_rounded_down_first(batch, length, n_layers, h_kv, d_k, bits):
    return 2 * batch * length * n_layers * h_kv * d_k * (bits // 8)
