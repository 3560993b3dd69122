"""The only module that downloads: files of published models, from the Hugging Face hub."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from course_lib import hub_network
from course_lib.files import PathLike
from course_lib.hub_network import HubError, MissingFileError
from course_lib.hub_network import OfflineError as OfflineError

__all__ = [
    "BERT",
    "GPT2",
    "MINILM",
    "SMOLLM2",
    "SMOLLM2_INSTRUCT",
    "HubError",
    "download_course_files",
    "fetch",
]

BERT = "google-bert/bert-base-uncased"
GPT2 = "openai-community/gpt2"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M"
SMOLLM2_INSTRUCT = "HuggingFaceTB/SmolLM2-135M-Instruct"

_TOKENIZER = ("config.json", "tokenizer.json", "tokenizer_config.json")
_WHOLE = (*_TOKENIZER, "model.safetensors")
# For each of these models, all the files that are read, and their megabytes.
MEGABYTES = {
    name: dict(zip(_WHOLE, (0.0, tokenizer, 0.0, weights), strict=True))
    for name, tokenizer, weights in [
        (BERT, 0.5, 440.4),
        (GPT2, 1.4, 548.1),
        (MINILM, 0.5, 90.9),
        (SMOLLM2, 2.1, 269.1),
        (SMOLLM2_INSTRUCT, 2.1, 269.1),
    ]
}
COURSE_FILES = dict.fromkeys(MEGABYTES, _WHOLE)
LESSON_FILES: dict[str, dict[str, tuple[str, ...]]] = {
    "1": {BERT: _TOKENIZER, GPT2: _TOKENIZER},
    "2": {BERT: _WHOLE},
    "9": {BERT: _WHOLE},
    "12": {GPT2: _WHOLE},
    "13": {SMOLLM2: _WHOLE},
    "14": {MINILM: _WHOLE, SMOLLM2: _WHOLE, SMOLLM2_INSTRUCT: _WHOLE},
    "encoder": {BERT: _WHOLE},
    "gpt2": {GPT2: _WHOLE},
}
PATIENCE_SECONDS = 5.0

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)


def fetch(name_or_folder: PathLike, filename: str) -> Path:
    """The path of one file of a model: from a folder, else from the cache, else from the hub."""
    name = os.fspath(name_or_folder)
    if path := _at_hand(name, filename):
        return path
    hub_network.require_hub(name, filename, PATIENCE_SECONDS)
    return hub_network.download(name, filename)


def read_start(name_or_folder: PathLike, filename: str, n_bytes: int) -> tuple[bytes, int]:
    """The first ``n_bytes`` of a model's file, and the whole file's size. Nothing is stored."""
    name = os.fspath(name_or_folder)
    if path := _at_hand(name, filename):
        try:
            with path.open("rb") as file:
                size = path.stat().st_size
                return file.read(min(n_bytes, size)), size
        except OSError as error:
            raise HubError(f"cannot read {path}: {error.strerror}; check the path") from None
    hub_network.require_hub(name, filename, PATIENCE_SECONDS)
    return hub_network.read_start(name, filename, n_bytes)


def remedy_for_damage(name_or_folder: PathLike, filename: str) -> str:
    """What to do about a damaged file, worded to follow a semicolon."""
    name = os.fspath(name_or_folder)
    if os.path.isdir(name):
        return f"replace {filename} with a whole copy from where it came, or save the model again"
    # Without the flag, the client hands back the copy that it has.
    return f"run `hf download {name} {shlex.quote(filename)} --force-download` to replace it"


def fetch_optional(name_or_folder: PathLike, filename: str) -> Path | None:
    """As ``fetch``, but ``None`` when the model has no such file."""
    try:
        return fetch(name_or_folder, filename)
    except MissingFileError:
        return None


def find(name_or_folder: PathLike, filename: str, needed: bool = True) -> Path | None:
    """A file that a model may not have. One that is not ``needed`` is absent if it is not had."""
    name = os.fspath(name_or_folder)
    if filename not in COURSE_FILES.get(name, [filename]) and not os.path.isdir(name):
        return None
    try:
        return fetch_optional(name, filename)
    except HubError:
        if needed:
            raise
        return None


def files_of(lessons: Iterable[str]) -> list[tuple[str, str]]:
    """Each model's name and file that these lessons read. No lesson at all means every lesson."""
    needs = [LESSON_FILES.get(lesson, {}) for lesson in list(lessons) or LESSON_FILES]
    files = ((name, file) for need in needs for name in need for file in need[name])
    return list(dict.fromkeys(files))


def is_cached(name: str, filename: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(name, filename), str)


def download_course_files() -> list[Path]:
    """Put every pretrained file that the lessons use into the cache, and return their paths."""
    return [fetch(name, filename) for name, filename in files_of(())]


def why_unavailable() -> str | None:
    """Fetch the lessons' pretrained files. Return the reason if that fails, else ``None``."""
    try:
        download_course_files()
    except HubError as error:
        return str(error)
    return None


def _at_hand(name: str, filename: str) -> Path | None:
    """The file, if it is in a folder or the cache; ``None`` if only the hub can tell."""
    if os.path.isdir(name):
        if not os.path.isfile(Path(name) / filename):
            raise MissingFileError(f"the folder {name} has no {filename}; is it a model's folder?")
        return Path(name) / filename
    if os.path.exists(name) or not _HUB_NAME.fullmatch(name):
        raise HubError(f"{name!r} is not a folder or a hub name; give one such as {BERT}")

    from huggingface_hub import try_to_load_from_cache

    with hub_network.explained(name, filename):
        cached = try_to_load_from_cache(name, filename)
    if isinstance(cached, str):
        return Path(cached)
    if cached is not None:  # The cache also remembers which files a model does not have.
        raise hub_network.missing(name, filename)
    return None
