"""Questions 7 and 8: heads that share their keys, and a layer with its sublayers side by side."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from course_lib.exercises import Exercise, Mistake
from course_lib.grading import Part, Question

Probes = Iterator[tuple]


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn the last axis into weights that sum to 1."""
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def shared_heads(query: np.ndarray, key: np.ndarray, value: np.ndarray, d_k: int) -> np.ndarray:
    """Multi-head attention in which neighbouring query heads share a key and value head."""
    q, k, v = (x.reshape(len(x), -1, d_k).transpose(1, 0, 2) for x in (query, key, value))
    group = np.arange(len(q)) // (len(q) // len(k))
    weights = softmax(q @ k[group].transpose(0, 2, 1) / np.sqrt(d_k))
    return (weights @ v[group]).transpose(1, 0, 2).reshape(query.shape)


def shared_heads_with_bugs(
    query: np.ndarray, key: np.ndarray, value: np.ndarray, d_k: int
) -> np.ndarray:
    """Multi-head attention in which neighbouring query heads share a key and value head."""
    q, k, v = (x.reshape(len(x), -1, d_k).transpose(1, 0, 2) for x in (query, key, value))
    group = np.arange(len(q)) % len(k)
    weights = softmax(q @ k[group].transpose(0, 2, 1) / np.sqrt(d_k))
    return (weights @ v[group]).reshape(query.shape)


def half_mended(
    query: np.ndarray, key: np.ndarray, value: np.ndarray, d_k: int, flaw: str
) -> np.ndarray:
    if flaw == "dealt":
        copies = query.shape[1] // key.shape[1]
        return shared_heads(query, np.tile(key, copies), np.tile(value, copies), d_k)
    heads = shared_heads(query, key, value, d_k).reshape(len(query), -1, d_k)
    return heads.transpose(1, 0, 2).reshape(query.shape)


def head_examples(rng: np.random.Generator) -> Probes:
    yield np.ones((1, 4)), np.ones((1, 2)), np.array([[10.0, 20.0]]), 1
    yield np.ones((3, 2)), np.ones((1, 2)), np.array([[10.0, 20.0]]), 1


def grouped(rng: np.random.Generator, cases: list[tuple[int, int, int]]) -> Probes:
    for n_queries, n_heads, n_groups in cases:
        yield rng.normal(size=(n_queries, 3 * n_heads)), *rng.normal(size=(2, 7, 3 * n_groups)), 3


def general(rng: np.random.Generator) -> Probes:
    yield from grouped(rng, [(5, 6, 2), (2, 6, 3)])
    # Queries, keys, query heads, key heads and d_k.
    for n, m, h, g, d_k in [
        (1, 1, 1, 1, 1),
        (70, 2, 2, 1, 1),
        (1, 70, 2, 2, 2),
        (1, 2, 192, 96, 1),
        (1, 2, 140, 2, 1),
        (2, 2, 2, 1, 70),
    ]:
        yield rng.normal(size=(n, h * d_k)), *rng.normal(size=(2, m, g * d_k)), d_k
    value = np.array([[9000.0], [-5000.0]])
    query = np.array([[1.0, -1.0], [0.0, 2.0]])
    yield query, np.array([[6000.0], [5999.0]]), value, 1
    yield 8192 * query, np.array([[1.0], [1 - 1 / 8192]]), value, 1
    yield query, np.array([[-6000.0], [-6001.0]]), value, 1
    yield query, np.array([[6000.0], [-6000.0]]), value, 1
    yield query, np.zeros((70, 1)), rng.normal(size=(70, 1)), 1


SHARED_HEADS = Question(
    Exercise(
        name="shared_heads",
        title="Two bugs in shared heads",
        kind="debug",
        difficulty="core",
        minutes=20,
        reference=shared_heads,
        stub=shared_heads_with_bugs,
        probes=head_examples,
        mistakes=[
            Mistake(
                "heads dealt out in turn",
                why="Your query heads take turns at the key heads, where neighbours should share.",
                nudge="Print `group` for six query heads and two key heads.",
                wrong=partial(half_mended, flaw="dealt"),
            ),
            Mistake(
                "heads joined without the transpose",
                why="Your output has the right shape, but each row mixes up different queries.",
                nudge="What do the axes mean just before the last reshape?",
                wrong=partial(half_mended, flaw="joined"),
            ),
        ],
    ),
    hidden=[
        Part("one query, shared heads", 2, partial(grouped, cases=[(1, 6, 2), (1, 8, 4)])),
        Part(
            "many queries, one key head or all", 2, partial(grouped, cases=[(5, 4, 1), (5, 2, 2)])
        ),
        Part("the general case, and extremes", 1, general),
    ],
    credit={
        "heads dealt out in turn": 0.6,
        "heads joined without the transpose": 0.6,
    },
)


def self_attention(x: np.ndarray, w: dict[str, np.ndarray]) -> np.ndarray:
    """One head of self-attention, with no mask and no output projection."""
    query, key, value = x @ w["query"], x @ w["key"], x @ w["value"]
    return softmax(query @ key.T / np.sqrt(key.shape[1])) @ value


def parallel_layer(x: np.ndarray, w: dict[str, np.ndarray], eps: float) -> np.ndarray:
    """An encoder layer whose two sublayers read the same normalised input. Shape (n, d)."""
    z = w["gain"] * x / np.sqrt((x**2).mean(axis=1, keepdims=True) + eps)
    gated = np.maximum(z @ w["gate"], 0) * (z @ w["up"])
    return x + self_attention(z, w) + gated @ w["down"]


def wrong_layer(x: np.ndarray, w: dict[str, np.ndarray], eps: float, flaw: str) -> np.ndarray:
    def norm(x: np.ndarray) -> np.ndarray:
        x = x - x.mean(axis=1, keepdims=True) if flaw == "centred" else x
        square = (x**2).mean(axis=1, keepdims=True)
        square = {"sum": square * x.shape[1], "all": square.mean()}.get(flaw, square)
        size = {"eps": np.sqrt(square) + eps, "root": square + eps}.get(flaw, np.sqrt(square + eps))
        return w["gain"] * x / size

    z = norm(x)
    mixed = {"residual": z, "no residual": 0, "two residuals": 2 * x}.get(flaw, x) + self_attention(
        z, w
    )
    z = norm(mixed) if flaw == "in turn" else z
    gate, up = z @ w["gate"], z @ w["up"]
    gated = {"product": (gate * up).clip(0), "up": gate * up.clip(0), "no relu": gate * up}
    return mixed + gated.get(flaw, gate.clip(0) * up) @ w["down"]


def with_fixed_eps(x: np.ndarray, w: dict[str, np.ndarray], eps: float, fixed: float) -> np.ndarray:
    return parallel_layer(x, w, fixed)


def layer_examples(rng: np.random.Generator) -> Probes:
    w = {name: np.eye(2) for name in ("query", "key", "value", "gate", "up", "down")}
    yield np.array([[3.0, -3.0]]), {**w, "gain": np.array([2.0, 1.0])}, 0.0
    yield np.array([[1.0, 3.0], [0.0, -2.0]]), {**w, "up": -np.eye(2), "gain": np.ones(2)}, 1.0


def parameters(rng: np.random.Generator, d: int = 4, d_k: int = 2, d_ff: int = 6) -> dict:
    shapes = {"query": (d, d_k), "key": (d, d_k), "value": (d, d), "gate": (d, d_ff)}
    shapes |= {"up": (d, d_ff), "down": (d_ff, d), "gain": (d,)}
    return {name: rng.normal(size=shape) / (d / 4) ** 0.5 for name, shape in shapes.items()}


def one_sublayer(rng: np.random.Generator, silenced: str) -> Probes:
    """Epsilon is 0 here, so that a slip with it costs only the last part."""
    for length in (3, 5):
        w = parameters(rng)
        yield 2 * rng.normal(size=(length, 4)), {**w, silenced: 0 * w[silenced]}, 0.0


def whole_layers(rng: np.random.Generator) -> Probes:
    for length, eps in [(3, 0.0), (5, 0.337)]:
        yield 2 * rng.normal(size=(length, 4)), parameters(rng), eps
    for length, d, d_k, d_ff in [(1, 1, 1, 1), (70, 2, 1, 2), (2, 66, 1, 1), (2, 3, 70, 70)]:
        yield rng.normal(size=(length, d)), parameters(rng, d, d_k, d_ff), 0.1
    x = np.array([[9000.0, -7000.0], [0.002, -0.001], [0.0, 0.0], [-6000.0, 2.0]])
    yield x, parameters(rng, 2), 1e-6
    # Each token's z is its signs times the gain, so that large scores are exact.
    x, w = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]]), parameters(rng, 2)
    for gain in (128.0, -128.0):
        query, key = np.array([[1.0], [0.0]]), np.array([[1.0], [1 / 16384]])
        yield x, {**w, "gain": np.full(2, gain), "query": query, "key": key}, 0.0
    for sign in (1, -1):
        large = {name: sign * 100 * abs(weight) for name, weight in w.items()}
        large |= {"query": np.array([[sign * 128.0], [0.0]]), "key": np.array([[70.0], [1 / 128]])}
        yield x[:2], {**large, "gain": np.array([1.0, 0.5])}, 0.0
        yield x, {**large, "gain": np.array([1.0, 0.5])}, 0.0
    for key in ([[90.0], [1.0]], [[1.0], [90.0]]):
        yield x, {**w, "query": w["query"][:, :1] / 100, "key": np.array(key)}, 0.0
    query, key = np.array([[64.0], [64.0]]), np.array([[64.0], [1 / 128]])
    yield x[:2], {**w, "gain": np.ones(2), "query": query, "key": key}, 0.0
    yield x, {**w, "gate": w["gate"] / 300, "up": 300 * w["up"]}, 0.0
    for name in ("gate", "up", "value"):
        vast = np.resize([[9000.0, -7000.0], [5000.0, 6000.0]], w[name].shape)
        yield x, {**w, "gain": np.ones(2), name: vast}, 0.0
    query, key = np.array([[1 / 64], [1 / 128]]), np.array([[-96.0], [-64.0]])
    yield x, {**w, "gain": np.ones(2), "query": query, "key": key}, 0.0
    vast, tiny = np.array([[8192.0], [1024.0]]), np.array([[1 / 8192], [1 / 16384]])
    for query, key in [(vast, tiny), (tiny, vast)]:
        yield x, {**w, "gain": np.ones(2), "query": query, "key": key}, 0.0


PARALLEL_LAYER = Question(
    Exercise(
        name="parallel_layer",
        title="A layer built from its description",
        kind="implement",
        difficulty="core",
        minutes=20,
        reference=parallel_layer,
        given=[self_attention],
        probes=layer_examples,
        mistakes=[
            Mistake(
                "sublayers in turn",
                why="Your feed-forward reads what attention wrote, as in the paper's layer.",
                nudge="How many times should this layer normalise?",
                wrong=partial(wrong_layer, flaw="in turn"),
            ),
            Mistake(
                "mean subtracted",
                why="You centre each vector first, as layer norm does. This norm only rescales.",
                nudge="The mean of the squares is not the variance.",
                wrong=partial(wrong_layer, flaw="centred"),
            ),
            Mistake(
                "epsilon outside the root",
                why="You add epsilon after taking the square root.",
                nudge="Look again at what the root covers.",
                wrong=partial(wrong_layer, flaw="eps"),
            ),
            Mistake(
                "epsilon left out",
                why="The `eps` that you were given has no effect on your answer.",
                nudge="What would you divide by if a token were all zeros?",
                wrong=partial(with_fixed_eps, fixed=0.0),
                also=[
                    partial(with_fixed_eps, fixed=eps) for eps in (1e-12, 1e-9, 1e-8, 1e-6, 1e-5)
                ],
            ),
            Mistake(
                "gain left out",
                why="Your norm never uses the gain.",
                nudge="Which entry of `w` have you not read?",
                wrong=lambda x, w, eps: parallel_layer(x, {**w, "gain": w["gain"] ** 0}, eps),
            ),
            Mistake(
                "root left out",
                why="You divide by the mean square, so a larger vector comes out smaller.",
                nudge="What should happen to z when x is doubled?",
                wrong=partial(wrong_layer, flaw="root"),
            ),
            Mistake(
                "wrong mean square",
                why="Your norm does not take the mean over one token's own entries.",
                nudge="Along which axis does it run, and is it a mean or a sum?",
                wrong=partial(wrong_layer, flaw="sum"),
                also=[partial(wrong_layer, flaw="all")],
            ),
            Mistake(
                "residual not added once",
                why="Your output has the input left out, or added twice.",
                nudge="If both sublayers gave zeros, what should the layer return?",
                wrong=partial(wrong_layer, flaw="no residual"),
                also=[partial(wrong_layer, flaw="two residuals")],
            ),
            Mistake(
                "ReLU left out",
                why="Your gate can be negative, so it never closes.",
                nudge="What should happen to the gate before the product?",
                wrong=partial(wrong_layer, flaw="no relu"),
            ),
            Mistake(
                "residual from the normalised input",
                why="You add the sublayers' outputs to z, so the input's own size is lost.",
                nudge="If both sublayers gave zeros, what should the layer return?",
                wrong=partial(wrong_layer, flaw="residual"),
            ),
            Mistake(
                "ReLU in the wrong place",
                why="The ReLU belongs to the gate alone; the other branch may be negative.",
                nudge="Check where the brackets close.",
                wrong=partial(wrong_layer, flaw="product"),
                also=[partial(wrong_layer, flaw="up")],
            ),
        ],
    ),
    hidden=[
        Part("the norm and attention", 2, partial(one_sublayer, silenced="down")),
        Part("the norm and feed-forward", 2, partial(one_sublayer, silenced="value")),
        Part("the whole layer", 3, whole_layers),
    ],
    credit={
        "sublayers in turn": 0.7,
        "mean subtracted": 0.7,
        "epsilon outside the root": 0.7,
        "epsilon left out": 0.7,
        "gain left out": 0.7,
        "root left out": 0.7,
        "wrong mean square": 0.7,
        "residual not added once": 0.7,
        "residual from the normalised input": 0.7,
        "ReLU left out": 0.7,
        "ReLU in the wrong place": 0.7,
    },
)
