"""Which safetensors files make up a model, and what their headers list. No weights are read.

The safetensors library reads only whole local files, so the header is read here: eight bytes that
give its length, then that much JSON.
"""

import json
import math
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from course_lib import files, hub
from course_lib.counting.configs.settings import show
from course_lib.counting.configs.sources import WEIGHT_ENDINGS, NoWeightsError

MAX_HEADER_BYTES = 25_000_000
MAX_INDEX_BYTES = 64_000_000
MAX_SHARDS = 2_000
MAX_NAME = 500
MAX_TENSORS = 500_000
FIRST_READ = 100_000  # Enough for most headers, which then take one request.

INDEX = ".index.json"
USUAL_NAMES = [
    f"{stem}.safetensors{ending}"
    for stem in ("model", "diffusion_pytorch_model", "consolidated", "adapter_model")
    for ending in ("", INDEX)
]
OTHER_FORMATS = {".gguf": "GGUF", ".onnx": "ONNX", ".h5": "HDF5"} | dict.fromkeys(
    (".bin", ".pt", ".pth", ".ckpt"), "a pickle, which can run code"
)
_SHARD = re.compile(r"(.*-)(\d+)(-of-(\d+)\.safetensors)")


class Entry(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


class Headers(NamedTuple):
    filenames: list[str]
    entries: dict[str, Entry]
    metadata: dict[str, Any]
    n_bytes: int


def read_headers(source: str) -> Headers:
    """Those of a file, a folder or a hub model. A shard stands for the whole set."""
    if source.lower().endswith(WEIGHT_ENDINGS) and not os.path.isdir(source):
        if not os.path.isfile(source):
            raise ValueError("there is no such file; check the path")
        return _read_set(str(Path(source).parent), Path(source).name)
    if os.path.isdir(source):
        return _read_set(source, _choose(source))

    def present(filename: str) -> str:
        hub.read_start(source, filename, 8)
        return filename

    if filename := hub.first_answer(present, USUAL_NAMES):
        return _read_set(source, filename)
    raise NoWeightsError("the hub has no model.safetensors for it")


def folders_with_weights(source: str) -> list[str]:
    """One level down, where a pipeline keeps its models and a trainer its checkpoints."""
    return sorted({path.parent.name for path in Path(source).glob("*/*.safetensors")})


def _choose(folder: str) -> str:
    # A Mac leaves a hidden ._ twin beside each file on a memory stick.
    names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    if usual := [name for name in USUAL_NAMES if name in names]:
        return usual[0]
    weights = [name for name in names if name.lower().endswith(WEIGHT_ENDINGS)]
    sets = {_SHARD.sub(r"\1\3", name): name for name in weights}
    choices = [name for name in weights if name.endswith(INDEX)] or list(sets.values())
    if len(choices) > 1:
        raise ValueError(
            f"the folder holds several sets of weights, {show(choices)}; name the file to count"
        )
    if choices:
        return choices[0]
    if inner := folders_with_weights(folder):
        raise NoWeightsError(f"its weights lie in the folders {show(inner)}; name one of them")
    for name in names:
        if kind := OTHER_FORMATS.get(Path(name).suffix.lower()):
            raise NoWeightsError(f"{show(name)} is {kind}; only safetensors are read")
    raise NoWeightsError("there are no safetensors in it")


def _read_set(where: str, filename: str) -> Headers:
    filenames, promised = _shards(where, filename)
    entries, metadata, n_bytes = dict[str, Entry](), dict[str, Any](), 0
    pool = ThreadPoolExecutor(1 if os.path.isdir(where) else 8)
    try:
        for shard in pool.map(lambda name: _read_one(where, name), filenames):
            if twice := entries.keys() & shard.entries.keys():
                raise ValueError(f"two shards hold {show(min(twice))}; are they of one model?")
            entries |= shard.entries
            metadata |= shard.metadata
            n_bytes += shard.n_bytes
            if len(entries) > MAX_TENSORS:
                raise ValueError(f"it has more than the limit of {MAX_TENSORS:,} tensors")
    finally:
        pool.shutdown(cancel_futures=True)
    if absent := promised - entries.keys():
        raise ValueError(
            f"{filename} lists {show(min(absent))}, which no shard holds; is it theirs?"
        )
    return Headers(filenames, entries, metadata, n_bytes)


def _shards(where: str, filename: str) -> tuple[list[str], set[str]]:
    """The files that go with this one, and the tensors that an index says they hold."""
    names, promised = [filename], set[str]()
    if filename.endswith(INDEX):
        data = files.read_bytes(hub.fetch(where, filename), MAX_INDEX_BYTES)
        try:
            places = json.loads(data)["weight_map"]
            names, promised = sorted(set(places.values())), set(places)
            paths = [PurePosixPath(name.replace("\\", "/")) for name in names]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _damaged(where, filename, "it has no readable weight_map") from None
        if any(path.is_absolute() or ".." in path.parts for path in paths):
            raise _damaged(where, filename, "it points outside the model's folder")
    elif shard := _SHARD.fullmatch(filename):
        start, number, end, total = shard.groups()
        numbers = range(1, min(int(total), MAX_SHARDS + 1) + 1)
        names = [f"{start}{n:0{len(number)}}{end}" for n in numbers]
        # Some sets count from 0, and end at their total or one before it.
        if os.path.isfile(first := os.path.join(where, f"{start}{0:0{len(number)}}{end}")):
            if names and not os.path.isfile(os.path.join(where, names[-1])):
                names.pop()
            names.insert(0, os.path.basename(first))
    if len(names) > MAX_SHARDS:
        raise ValueError(f"it has more than the limit of {MAX_SHARDS:,} shards")
    return names, promised


def _read_one(where: str, filename: str) -> Headers:
    try:
        start, size = hub.read_start(where, filename, FIRST_READ)
    except hub.MissingFileError:
        raise ValueError(f"{show(filename)} is missing; fetch all of the model's files") from None
    end = 8 + int.from_bytes(start[:8], "little")
    if start[8:9] != b"{":
        files.refuse_other_formats(start, filename)
        raise _damaged(where, filename, "it does not begin as safetensors do")
    if end > size:
        raise _damaged(where, filename, "it is cut short")
    if end > MAX_HEADER_BYTES:
        raise ValueError(
            f"the header of {filename} is over the limit of {MAX_HEADER_BYTES:,} bytes"
        )
    if end > len(start):
        start, _ = hub.read_start(where, filename, end)
    try:
        header = json.loads(start[8:end])
        metadata = dict(header.pop("__metadata__", None) or {})
        entries = {name: _entry(**listed) for name, listed in header.items()}
        promised = end + max((listed["data_offsets"][1] for listed in header.values()), default=0)
    except (ValueError, TypeError, RecursionError):
        raise _damaged(where, filename, "its header cannot be read") from None
    if any(len(name) > MAX_NAME for name in entries):
        raise ValueError(f"a tensor in {filename} has a name of over {MAX_NAME} characters")
    if promised != size:
        raise _damaged(where, filename, f"it has {size:,} bytes, and its header says {promised:,}")
    return Headers([filename], entries, metadata, size)


def _entry(dtype: str, shape: list[int], data_offsets: list[int], **_: Any) -> Entry:
    """One tensor of a header, if its shape agrees with the bytes that it is given."""
    (first, last), bits = data_offsets, re.search(r"\d+", dtype)
    if len(shape) > 64 or not all(type(n) is int and 0 <= n < 2**63 for n in (*shape, first, last)):
        raise ValueError
    if math.prod(shape) * (int(bits[0]) if bits else 8) != 8 * (last - first):
        raise ValueError
    return Entry(dtype, tuple(shape))


def _damaged(where: str, filename: str, how: str) -> ValueError:
    return ValueError(f"{filename} is damaged ({how}); {hub.remedy_for_damage(where, filename)}")
