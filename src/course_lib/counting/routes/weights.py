"""A count of what is stored, from the headers of a model's safetensors."""

import re
from collections.abc import Mapping
from typing import Any

from course_lib.config import TransformerConfig
from course_lib.counting.configs.settings import show
from course_lib.counting.counted import WEIGHTS, Count
from course_lib.counting.routes.headers import Entry, Headers, folders_with_weights, read_headers
from course_lib.counting.routes.tensors import Tensor, parts_of, printable

FLOATS = ("F64", "F32", "F16", "BF16", "C64")
# Whole numbers and truth values that say where to look, and are not weights in disguise.
BOOKKEEPING = re.compile(r"mask|_ids$|index$|indices$|idx$|attn\.bias$|attention\.bias$|tid2eid$")
# Packing hides in floats too: bitsandbytes can keep four weights in each bfloat16.
PACKED = re.compile(r"(qweight|qzeros|weight_packed|absmax|quant_map|quant_state.*|\bW_q)$")
BUFFER = re.compile(r"(running_mean|running_var|inv_freq|masked_bias|(cos|sin)_cached)$")
MASK = re.compile(r"(mask|tril|\.bias)$")
SCALE = re.compile(
    r"(scale_inv|(weight|input|output|(\b|_)[qkv]|kv)_scale(_\w+)?|scale_(weight|input))$"
)
FIXED = re.compile(r"\b(pe|pos(ition(al)?)?_?(enc(oding)?|table)|sinusoids?|freqs(_cis)?|cos|sin)$")
OUTPUT = re.compile(r"(lm_head|embed_out)\.weight$")


def count_stored(source: str, config: Mapping[str, Any] | TransformerConfig | None) -> Count:
    headers, said = read_headers(source), config if isinstance(config, Mapping) else {}
    entries = _the_model_in(headers)
    _refuse_packed(entries, headers.n_bytes)
    tensors, left_out = [], dict[str, list[Tensor]]()
    in_float8 = {_module(name) for name, entry in entries.items() if _is_float8(entry)}
    if said.get("quantization_config") and not in_float8:
        raise ValueError(
            "its config says that they are quantised, so a stored number may hold several weights; "
            "count the unquantised model"
        )
    for name, entry in sorted(entries.items()):  # So that like layers list their parts alike.
        tensor = Tensor(name, entry.shape)
        if in_float8 and _is_scale(name, entry, in_float8):
            left_out.setdefault("the scales of float8 weights", []).append(tensor)
        elif _is_buffer(name, entry):
            left_out.setdefault("what look like buffers, not parameters", []).append(tensor)
        else:
            tensors.append(tensor)
    if not any(tensor.size for tensor in tensors):
        raise ValueError(f"{headers.filenames[0] if entries else 'it'} holds no weights")
    notes = [
        f"Left out: {sum(tensor.size for tensor in others):,} stored numbers in {what}, such as "
        f"{printable(others[0].name)}."
        for what, others in left_out.items()
    ]
    notes = [_how(headers, len(tensors)), *notes, *_warnings(source, headers, entries, said)]
    parts = parts_of(tensors)
    return Count(_class(said), children=parts, shapes="", notes=tuple(notes), route=WEIGHTS)


def _the_model_in(headers: Headers) -> dict[str, Entry]:
    """The course's checkpoints also hold the optimiser's averages, and the best weights so far."""
    if not any(key.startswith("course-") for key in headers.metadata):
        return headers.entries
    ours = (name for name in headers.entries if name.startswith("model/"))
    return {name.removeprefix("model/"): headers.entries[name] for name in ours}


def _refuse_packed(entries: Mapping[str, Entry], n_bytes: int) -> None:
    for name, entry in entries.items():
        is_table = entry.dtype in ("I64", "BOOL") and not name.endswith("weight")
        is_plain = entry.dtype in FLOATS or entry.dtype.startswith("F8") or not entry.shape
        if PACKED.search(name) or not (is_plain or is_table or BOOKKEEPING.search(name)):
            raise ValueError(
                f"its {n_bytes:,} bytes look quantised, and a packed number can hold several "
                f"weights ({show(name)} is {printable(entry.dtype)}); count the unquantised model, "
                "or if that is only a buffer, save the model without it"
            )


def _module(name: str) -> str:
    return name.rpartition(".")[0]


def _is_float8(entry: Entry) -> bool:
    return entry.dtype.startswith("F8") and entry.dtype != "F8_E8M0"


def _is_scale(name: str, entry: Entry, in_float8: set[str]) -> bool:
    beside_weights = _module(name) in in_float8 and "scale" in name.rpartition(".")[2]
    return entry.dtype == "F8_E8M0" or beside_weights or bool(SCALE.search(name))


def _is_buffer(name: str, entry: Entry) -> bool:
    if entry.dtype not in FLOATS and not _is_float8(entry):
        return True
    shape = entry.shape
    is_square = len(shape) >= 2 and shape[-1] == shape[-2] > 1 and set(shape[:-2]) <= {1}
    is_mask = is_square and MASK.search(name) and (len(shape) == 4 or not name.endswith("bias"))
    return bool(is_mask or BUFFER.search(name))


def _how(headers: Headers, n_tensors: int) -> str:
    first, *others = headers.filenames
    where = f"{1 + len(others):,} shards" if others else printable(first)
    return (
        f"This counts what is stored: {n_tensors:,} tensors in {where}. The class may have more "
        "or fewer, such as another task head. Kinds of part go by the tensors' names."
    )


def _warnings(
    source: str, headers: Headers, entries: Mapping[str, Entry], config: Mapping[str, Any]
) -> list[str]:
    notes = []
    output = next(filter(OUTPUT.search, entries), None)
    if output and config.get("tie_word_embeddings") is True:
        notes.append(
            f"The config ties the embeddings, but {printable(output)} is stored as well, so its "
            f"{Tensor(output, entries[output].shape).size:,} numbers are counted."
        )
    if fixed := list(filter(FIXED.search, entries)):
        size = sum(Tensor(name, entries[name].shape).size for name in fixed)
        notes.append(
            f"Counted, but perhaps fixed and not learned: {size:,} numbers in tables of positions, "
            f"such as {printable(fixed[0])}."
        )
    if others := folders_with_weights(source):
        notes.append(f"Not counted: the weights in its folders {show(others)}.")
    if headers.filenames[0].startswith("adapter_model"):
        notes.append("This is an adapter alone, without the model that it adapts.")
    if len(entries) < len(headers.entries):
        notes.append("Left out: what the checkpoint keeps only to carry on training.")
    return notes


def _class(config: Mapping[str, Any]) -> str:
    match config.get("architectures"):
        case [str(name)] if name.isidentifier():
            return name
    return "model"
