"""What a model costs to run and to train: arithmetic, and bytes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from course_lib.counting.configs.settings import show, whole
from course_lib.counting.counted import Count
from course_lib.counting.tree import Part, walk

BITS = {"float32": 32, "bfloat16": 16, "float16": 16, "float8": 8, "int8": 8, "int4": 4}
SHORT_NAMES = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16", "fp8": "float8"}
USUAL_LENGTH = 512

# A float32 weight, its gradient and Adam's two averages. Mixed precision comes to the same:
# 2 + 2 for the 16-bit weight and gradient, and 4 + 4 + 4 for a float32 copy and the averages.
TRAINING_BYTES = 16


@dataclass(frozen=True)
class Costs:
    """The costs of one batch. FLOPs are those of matrix products, two for each multiply-add.

    Only a closed form knows the FLOPs and the cache. For another route they are ``None``.

    Attributes:
        batch: The number of sequences.
        length: The tokens in each.
        source_length: The tokens in each source, where there is cross-attention.
        precision: The number format of the weights.
        forward_flops: One pass over every token, with all pairs in attention, masked or not.
        training_flops: That pass and the backward pass.
        flops_by_kind: ``forward_flops`` split as ``Part.by_kind`` splits parameters, with the
            products between pairs of tokens under ``"pairs"``.
        weight_bytes: The parameters alone.
        training_bytes: Weights, gradients and Adam's state; not the activations.
        cache_bytes: The keys and values that a decoder's layers keep: those of every token, or
            of the tokens in a layer's sliding window.
        cache_precision: The number format of those.
    """

    batch: int
    length: int
    source_length: int
    precision: str
    forward_flops: int | None
    training_flops: int | None
    flops_by_kind: dict[str, int] | None
    weight_bytes: int
    training_bytes: int
    cache_bytes: int | None
    cache_precision: str = field(default="float32", kw_only=True)


def costs(
    model: Part,
    *,
    batch: int = 1,
    length: int | None = None,
    source_length: int | None = None,
    precision: str = "float32",
    cache_precision: str | None = None,
) -> Costs:
    """The FLOPs and bytes of a model from ``count`` or ``count_parameters``.

    ``length`` is 512 unless given, or a ViT's patches and class token; a source is as long as its
    target unless ``source_length`` is given. The cache has the weights' precision unless
    ``cache_precision`` is given, but a model with quantised weights still computes in 16 bits.
    """
    if not isinstance(model, Part):
        raise ValueError(f"{show(model)} is not a counted model; pass what count() returns")
    precision = _precision("precision", precision)
    computed_in = precision if BITS[precision] >= 16 else "bfloat16"
    cache_precision = _precision("cache_precision", cache_precision or computed_in)
    batch, length = whole("batch", batch), _length(model, length)
    source_length = whole("source_length", length if source_length is None else source_length)
    stored = Costs(
        batch,
        length,
        source_length,
        precision,
        forward_flops=None,
        training_flops=None,
        flops_by_kind=None,
        weight_bytes=_bytes(model.total, precision),
        training_bytes=model.total * TRAINING_BYTES,
        cache_bytes=None,
        cache_precision=cache_precision,
    )
    return stored if model.active is None else _with_running_costs(model, stored)


def _with_running_costs(model: Part, cost: Costs) -> Costs:
    batch, length, source_length = cost.batch, cost.length, cost.source_length
    lengths = {"tokens": length, "source": source_length, "sequence": 1, "patches": length - 1}
    flops: Counter[str] = Counter()
    n_cached = 0
    for part, kind, runs, n_vectors in _uses(model, lengths):
        n_keys = source_length if kind == "cross-attention" else n_vectors
        flops[kind] += 2 * batch * runs * n_vectors * int(part.products)
        flops["pairs"] += 2 * batch * runs * n_vectors * n_keys * int(part.pair_products)
        n_cached += batch * runs * n_keys * int(part.cached)
    if isinstance(model, Count) and model.window is not None:
        n_sliding, n_layers = model.windowed
        n_forgotten = n_sliding * max(length - model.window, 0)
        n_cached -= n_forgotten * n_cached // (n_layers * length)
    # Going back, each product needs a gradient for both of its factors, except that pixels do not.
    from_pixels = flops["embedding"] if "patches" in model.symbols else 0
    return replace(
        cost,
        forward_flops=flops.total(),
        training_flops=3 * flops.total() - from_pixels,
        flops_by_kind=dict(+flops),
        cache_bytes=_bytes(n_cached, cost.cache_precision),
    )


def _precision(option: str, name: str) -> str:
    name = SHORT_NAMES.get(name, name)
    if name not in BITS:
        raise ValueError(f"{option}={show(name)} is unknown; choose from {', '.join(BITS)}")
    return name


def _bytes(n_numbers: int, precision: str) -> int:
    return -(-n_numbers * BITS[precision] // 8)


def _length(model: Part, length: int | None) -> int:
    if "patches" not in model.symbols:
        return whole("length", USUAL_LENGTH if length is None else length)
    fixed = model.symbols["patches"] + 1
    if length not in (None, fixed):
        raise ValueError(f"{model.name} always reads {fixed} tokens; leave out length")
    return fixed


def _uses(model: Part, lengths: dict[str, int]) -> Iterator[tuple[Part, str, int, int]]:
    """Each part with its kind, how often it runs in one pass, and how many vectors it reads."""
    inherited: dict[tuple[str, ...], tuple[int, int]] = {}
    for path, part, kind, _ in walk(model):
        runs, n_vectors = inherited[path[:-1]] if path else (1, lengths["tokens"])
        runs *= int(part.repeats if part.runs is None else part.runs)
        n_vectors = lengths[part.reads] if part.reads else n_vectors
        inherited[path] = runs, n_vectors
        yield part, kind, runs, n_vectors
