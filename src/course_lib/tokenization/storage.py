"""The one JSON file in which a tokenizer is saved. ``docs/tokenizers.md`` describes it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from course_lib.files import PathLike, read_text, write_text
from course_lib.tokenization.checks import require

FORMAT, VERSION = "course_lib.tokenizer", 2
REMEDY = "save or copy it again"

ADDED_TOKEN = {"content": str, "special": bool, "normalized": bool, "lstrip": bool, "rstrip": bool}
_SHARED = {
    "special_tokens": [ADDED_TOKEN],
    "before": [str],
    "after": [str],
    "padding": str,
    "vocabulary": [str],
}
_TIDYING = {"unknown": str, "lowercase": bool, "strip_accents": bool, "split_chinese": bool}
FIELDS: dict[str, dict[str, Any]] = {
    "WordTokenizer": _SHARED | _TIDYING,
    "WordPiece": _SHARED | _TIDYING,
    "BPE": _SHARED | {"merges": [(str, str)]},
}
# Version 2 added these. A tokenizer that uses neither is still written as version 1.
OPTIONS = {"BPE": {"split_digits", "drop_unknown_bytes"}}


def write(path: PathLike, description: dict[str, Any]) -> None:
    require(not os.path.isdir(path), f"{path} is a folder; give the name of a file to write")
    version = VERSION if description.keys() & OPTIONS.get(description["kind"], ()) else 1
    fields = {"format": FORMAT, "version": version, **description}
    lines = (f'"{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    try:
        write_text(path, text.encode("utf-8", "backslashreplace").decode("utf-8"))
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}; choose another place") from None


def read(path: PathLike) -> dict[str, Any]:
    """The description that ``write`` was given."""
    published = "for a published model's files, give their folder to from_pretrained"
    require(not os.path.isdir(path), f"{path} is a folder; give the saved file, or, {published}")
    fields = read_json(path)
    require(fields.pop("format", None) == FORMAT, f"{path} was not written by save; {published}")
    version = fields.pop("version", None)
    newer = isinstance(version, int) and version > VERSION
    require(not newer, f"{path} has format version {version}, not {VERSION}; upgrade course_lib")
    with blaming(path):
        require(version in (1, VERSION), f"its version is {version!r}")
        fields.setdefault("padding", "")
        check(fields)
    return fields


def read_json(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    with blaming(path):
        require(text.strip(), "it is empty")
        fields = json.loads(text)
        require(isinstance(fields, dict), "it does not hold a JSON object")
    return fields


def check(description: dict[str, Any]) -> None:
    """Refuse a description with a field that is missing, unknown or of the wrong type."""
    kind = str(description.get("kind"))
    require(kind in FIELDS, f"its kind is {kind}, which is none of {', '.join(FIELDS)}")
    for name, shape in FIELDS[kind].items():
        require(name in description, f"it has no {name!r}")
        require(fits(description[name], shape), f"its {name!r} is malformed")
    options = description.keys() & OPTIONS.get(kind, ())
    for name in options:
        require(isinstance(description[name], bool), f"its {name!r} is malformed")
    unknown = description.keys() - FIELDS[kind].keys() - options - {"kind"}
    require(not unknown, f"it has the unknown fields {sorted(unknown)}")


def fits(value: Any, shape: Any) -> bool:
    """Whether a value from JSON has a shape such as ``str``, ``[str]`` or ``{"name": str}``."""
    if isinstance(shape, type):
        return isinstance(value, shape)
    if isinstance(shape, dict):
        same_keys = isinstance(value, dict) and value.keys() == shape.keys()
        return same_keys and all(fits(value[name], shape[name]) for name in shape)
    if isinstance(shape, tuple):
        return isinstance(value, list) and tuple(map(type, value)) == shape
    return isinstance(value, list) and all(fits(item, shape[0]) for item in value)


@contextmanager
def blaming(source: PathLike, remedy: str = REMEDY) -> Iterator[None]:
    """Say which file a fault is in, and what to do about it."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        cause = str(error)
        if isinstance(error, json.JSONDecodeError):
            cause = f"it is cut short or is not JSON: {cause}"
        raise ValueError(f"{source} is damaged ({cause}); {remedy}") from None
