"""For each function in the lessons' exercises, one random input that its prompt allows.

These are written from the prompts, and share nothing with the probes. Scores reach 1,000 where
the prompt says so or the learner is given a softmax that copes.
"""

import itertools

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
    visible,
    whole,
    with_zeros,
    word,
)


def pair_totals(rng):
    n_words, longest = sizes(rng, 2)
    letters = pick(rng, *LETTERS)
    words = [word(rng, letters, whole(rng, 1, longest + 2)) for _ in range(n_words - 1)]
    return ({text: whole(rng, 1, 5000 // n_words // longest + 1) for text in words},)


def join_pair(rng):
    kinds = pick(rng, ["a"], ["a", "b"], ["a", "b", "ab", "ba", "aa"], ["a", "A", " ", "a b", "é"])
    tokens = [pick(rng, *kinds) for _ in range(whole(rng, 0, 100))]
    return tokens, pick(rng, *kinds), pick(rng, *kinds)


def wordpiece_pieces(rng):
    text = word(rng, pick(rng, *LETTERS), whole(rng, 1, 90))
    pieces = parts_of(rng, text, pick(rng, 0, 5, 40)) + pick(rng, [], [text], *[list(text)] * 3)
    share = pick(rng, 0.7, 1)
    known = [mark + p for p in dict.fromkeys(pieces) for mark in ("", "##") if rng.random() < share]
    return text, known


def bpe_tokens(rng):
    """The merges are a possible history: each makes a new token from two that exist."""
    letters = pick(rng, *LETTERS)
    text, merges, known = word(rng, letters, whole(rng, 1, 100)), [], set(letters)
    tokens = list(pick(rng, text, word(rng, letters, 200)))
    for _ in range(whole(rng, 0, 100)):
        if pairs := [pair for pair in itertools.pairwise(tokens) if "".join(pair) not in known]:
            merges.append(pair := pick(rng, *pairs))
            known.add("".join(pair))
            for i in range(len(tokens)):
                if tuple(tokens[i : i + 2]) == pair:
                    tokens[i : i + 2] = ["".join(pair)]
    return text, merges


def look_up(rng):
    vocab_size, width, length = sizes(rng, 3)
    return numbers(rng, vocab_size, width), rng.integers(vocab_size, size=length)


def all_cosines(rng):
    return (numbers(rng, *sizes(rng, 2, most=70)),)


def nearest_ids(rng):
    while True:
        n_rows, width = sizes(rng, 2, least=2)
        table, token_id = numbers(rng, n_rows, width), int(rng.integers(n_rows))
        table[token_id] *= pick(rng, 1, -1)
        if rng.random() < 0.1:  # Another token may point exactly the same way.
            table[token_id - 1] = 2 * table[token_id]
        cosines = table @ table[token_id] / np.linalg.norm(table, axis=1)
        if is_clear(np.delete(cosines, token_id) / cosines[token_id], 1e-4):
            return table, token_id, whole(rng, 1, n_rows - 1)


def input_vectors(rng):
    table, ids = look_up(rng)
    return table, ids, rng.uniform(-1, 1, (len(ids), table.shape[1]))


def sentence_vectors(rng):
    batch, length, width = sizes(rng, 3)
    return with_zeros(rng, numbers(rng, batch, length, width)), visible(rng, batch, length)


def sinusoidal_table(rng):
    return tuple(pick(rng, *[sizes(rng, 2)] * 30, [5000, 2], [2, 512]))


def add_positions(rng):
    return (with_zeros(rng, numbers(rng, *sizes(rng, 3))),)


def shifting_matrix(rng):
    """The prompt leaves open whether a shift can go backwards."""
    return whole(rng, 0, 100), 2 * sizes(rng, 1)[0]


def offset_distance(rng):
    return whole(rng, 0, 5000) * pick(rng, 1, 1, 1, -1), 2 * whole(rng, 1, 256)


def stable_softmax(rng):
    return (numbers(rng, *sizes(rng, 2), largest=1000),)


def attention_weights(rng):
    """The prompt says that the check tries no fully masked row."""
    n_queries, n_keys, width = sizes(rng, 3)
    return *queries_and_keys(rng, n_queries, n_keys, width, 1000), visible(rng, n_queries, n_keys)


def cut_into_heads(rng):
    batch, length, n_heads, d_k = sizes(rng, 4)
    return numbers(rng, batch, length, n_heads * d_k), n_heads


def window_mask(rng):
    batch, length = sizes(rng, 2, most=75)
    window = pick(rng, whole(rng, 1, length + 2), length * 9 // 10 + 1)
    return flags(rng, 1 if length > 9 else batch, length), window


def layer_norm(rng):
    shape = sizes(rng, pick(rng, 2, 3))
    x, gain, bias = (with_zeros(rng, numbers(rng, *s)) for s in (shape, shape[-1:], shape[-1:]))
    return x, gain, bias, pick(rng, 1e-12, 1e-6, 1e-5, 0.1, 1.0)


def position_wise(rng):
    length, d, d_ff = sizes(rng, 3)
    shapes = [(length, d), (d, d_ff), (d_ff,), (d_ff, d), (d,)]
    return tuple(numbers(rng, *shape, largest=400) for shape in shapes)


def post_norm_layer(rng):
    length, d = sizes(rng, 2, most=70)
    x, mix = with_zeros(rng, numbers(rng, length, d)), rng.dirichlet(np.ones(length), length)
    return x, pick(rng, mix, mix, np.eye(length)), numbers(rng, d, d, largest=100)


pre_norm_layer = post_norm_layer


def inputs_and_labels(rng):
    start, end, *words = rng.permutation(pick(rng, 5, 50_000))[:40].tolist()
    return [pick(rng, *words) for _ in range(whole(rng, 0, 100))], start, pick(rng, end, end, start)


def read_source(rng):
    n_target, n_source, width = sizes(rng, 3)
    return *queries_and_keys(rng, n_target, n_source, width, 1000), visible(rng, n_source)


def next_probabilities(rng):
    length, vocab_size, width = sizes(rng, 3)
    return queries_and_keys(rng, length, vocab_size, width, 1000 / width**0.5)


def three_sublayers(rng):
    n_target, n_source, d = sizes(rng, 3, most=70)
    x, memory = (numbers(rng, n, d, largest=4) for n in (n_target, n_source))
    far = pick(rng, 0, 1) * rng.choice([-20, 0, 20], (n_target + 1, 1)) / d**0.25
    x, memory = x + far[1:], memory + far[0]
    return x, memory, rng.normal(size=(d, d))


def attention_count(rng):
    return whole(rng, 1, 20_000), whole(rng, 1, 128), whole(rng, 1, 512), whole(rng, 1, 512)


def distinct_parameters(rng):
    uses = []
    for number in range(pick(rng, 0, 1, 3, 6, 6, 90)):
        n_axes = int(rng.integers(5))
        shape = tuple(whole(rng, 1, [1, 10**5, 10**5, 3000, 99][n_axes]) for _ in range(n_axes))
        uses += [(f"tensor {number}", shape)] * pick(rng, 1, 1, 2, 3)
    return ([uses[i] for i in rng.permutation(len(uses))],)


def whole_model_count(rng):
    h, d_k, d_ff, n_layers = (whole(rng, 1, most) for most in (128, 128, 60_000, 100))
    return h * d_k, h, d_ff, n_layers, whole(rng, 1, 300_000), whole(rng, 1, 10_000)


def grouped_attention_weights(rng):
    h_kv = whole(rng, 1, 96)
    return whole(rng, 1, 20_000), h_kv * whole(rng, 1, 8), h_kv, whole(rng, 1, 256)


def kv_cache_bytes(rng):
    counts = (whole(rng, 1, most) for most in (128, 200_000, 130, 96, 256))
    return *counts, pick(rng, 4, 8, 16, 32)


def active_in_mixture(rng):
    n_experts = whole(rng, 1, 256)
    return whole(rng, 1, 20_000), whole(rng, 1, 60_000), n_experts, whole(rng, 1, n_experts)


def encoder_layer_flops(rng):
    return whole(rng, 1, 100_000), whole(rng, 1, 20_000), whole(rng, 1, 80_000)


def apply_stored_linear(rng):
    *front, n_inputs, n_outputs = sizes(rng, pick(rng, 2, 3, 4))
    shapes = [(*front, n_inputs), (n_outputs, n_inputs), (n_outputs,)]
    return tuple(numbers(rng, *shape, largest=100) for shape in shapes)


def bert_input_sum(rng):
    length, vocab_size, width, spare = sizes(rng, 4)
    segments = (np.arange(length) >= rng.integers(1, length + 1)).astype(int)
    tables = (numbers(rng, n, width, largest=100) for n in (vocab_size, length + spare, 2))
    return rng.integers(vocab_size, size=length), segments, *tables


def mask_probabilities(rng):
    """These are BERT's logits, which are far too small to overflow."""
    length, vocab_size = sizes(rng, 2)
    mask_id, *others = rng.permutation(vocab_size + 1).tolist()
    ids = rng.permutation([mask_id, *rng.choice(others, length - 1)])
    return numbers(rng, length, vocab_size + 1, largest=60), ids, mask_id


def weight_on_previous(rng):
    n_heads, length = sizes(rng, 2, most=70)
    return (rng.dirichlet(np.full(length + 1, pick(rng, 0.05, 1)), (n_heads, length + 1)),)


def papers_rate(rng):
    warm_up = whole(rng, 1, 20_000)
    step = pick(rng, warm_up, warm_up + 1, whole(rng, 1, warm_up), whole(rng, 1, 1_000_000))
    return step, whole(rng, 1, 20_000), warm_up


def translation_loss(rng):
    batch, length, vocab_size = sizes(rng, 3)
    real = np.arange(length) < rng.integers(1, length + 1, (batch, 1))
    ids = rng.integers(1, vocab_size + 1, (batch, length)) * pick(rng, real, real, True)
    return numbers(rng, batch, length, vocab_size + 1, largest=1000), ids


def ngram_precision(rng):
    words = pick(rng, ["le"], ["le", "Le", "chat"], ["a", "b", "ab"], list("abcdefghijkl"))
    n = whole(rng, 1, 5)
    ours, theirs = ([pick(rng, *words) for _ in range(whole(rng, k, 90))] for k in (n, 1))
    return ours, pick(rng, theirs, theirs, theirs + ours), n


def extend_beam(rng):
    while True:
        beam_size, vocab_size = sizes(rng, 2)
        logits = rng.normal(size=(beam_size, vocab_size)) * pick(rng, 1, 1, 30)
        log_probs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        scores = -rng.random(beam_size) * pick(rng, 0, 3, 100) - pick(rng, 0, 900)
        if is_clear(np.sort(scores[:, None] + log_probs, axis=None)[-beam_size - 1 :]):
            return scores, log_probs


def alibi_penalties(rng):
    n_heads, length = sizes(rng, 2, most=70)
    return 2 ** rng.uniform(-8, 0, n_heads), length


def rotate_pairs(rng):
    length, pairs = sizes(rng, 2)
    return (with_zeros(rng, numbers(rng, length, 2 * pairs)),)


def rotary_scores(rng):
    length, pairs = sizes(rng, 2, most=70)
    return tuple(numbers(rng, length, 2 * pairs, largest=100) for _ in range(2))
