"""Opening a published model's files, each refused with a remedy if it is damaged."""

import json
import os
from pathlib import Path
from typing import Any

from course_lib import files, hub
from course_lib.files import PathLike

WHOLE, INDEX = "model.safetensors", "model.safetensors.index.json"
MAX_BYTES = 100_000_000  # A vocabulary can be large.
MAX_SETTINGS_BYTES = 20_000_000  # A config, or an index of shards.


def damaged(source: PathLike, path: Path, cause: object) -> ValueError:
    return ValueError(f"{path} is damaged ({cause}); {hub.remedy_for_damage(source, path.name)}")


def read_text(source: PathLike, path: Path, max_bytes: int = MAX_BYTES) -> str:
    try:
        return files.read_text(path, max_bytes)
    except ValueError as error:
        # Nobody saved a file of the cache in another encoding: it ends inside a character.
        if os.path.isdir(source) or "save it as UTF-8" not in str(error):
            raise
        raise damaged(source, path, "it is not Unicode text") from None


def read_json(source: PathLike, path: Path, max_bytes: int = MAX_BYTES) -> dict[str, Any]:
    text = read_text(source, path, max_bytes)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"it is cut short or is not valid JSON: {error}" if text.strip() else "it is empty"
        raise damaged(source, path, cause) from None
    if not isinstance(content, dict):
        raise damaged(source, path, "it does not hold a JSON object")
    return content


def open_tensors(source: PathLike, path: Path, framework: str) -> Any:
    from safetensors import SafetensorError, safe_open

    try:
        return safe_open(path, framework=framework)
    except SafetensorError as error:
        raise damaged(source, path, error) from None


def weight_files(source: PathLike, ending: str = "") -> list[Path]:
    """The safetensors files. Of shards, only those with a tensor whose name has this ending."""
    name = os.fspath(source)
    # With the index in the cache, the hub need not be asked whether there is one whole file too.
    sharded = hub.is_cached(name, INDEX) and not hub.is_cached(name, WHOLE)
    path = hub.fetch(name, INDEX) if sharded else hub.first_of(name, WHOLE, INDEX)
    if path is None:
        raise ValueError(
            f"{source} has no model.safetensors. Other formats are not read, because a pickle can "
            "run code; convert the model with transformers' save_pretrained"
        )
    if path.name == WHOLE:
        return [path]
    shards = read_json(source, path, MAX_SETTINGS_BYTES).get("weight_map")
    if not isinstance(shards, dict):
        raise damaged(source, path, "it has no weight_map")
    names = {Path(str(shard)).name for tensor, shard in shards.items() if tensor.endswith(ending)}
    return [hub.fetch(source, shard) for shard in sorted(names)]


def is_whole(name: str, filename: str) -> bool:
    """Whether the cache holds this JSON or safetensors file, and it can be opened."""
    if not hub.is_cached(name, filename):
        return False
    path = hub.fetch(name, filename)
    try:
        if path.suffix == ".json":
            read_json(name, path)
        else:
            open_tensors(name, path, "numpy")
    except ValueError:
        return False
    return True
