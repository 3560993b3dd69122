"""Files of published models: from a folder, from the cache, or from the Hugging Face hub."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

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
PATIENCE_SECONDS = 5.0  # To connect, and twice this for an answer, unless the user sets a time-out.

Answer = TypeVar("Answer")

_LFS_POINTER = b"version https://git-lfs"
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)


def fetch(name_or_folder: PathLike, filename: str) -> Path:
    """The path of one file of a model: from a folder, else from the cache, else from the hub."""
    name = os.fspath(name_or_folder)
    return _at_hand(name, filename) or _download(name, filename)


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


def remedy_for_damage(name_or_folder: PathLike, filename: str, *others: str) -> str:
    """What to do about a damaged file, worded to follow a semicolon."""
    name = os.fspath(name_or_folder)
    if not os.path.isdir(name):  # Without the flag, the client hands back the copy that it has.
        files = shlex.join([filename, *others])
        return f"run `hf download {name} {files} --force-download` for a fresh copy"
    with suppress(HubError):
        if read_start(name, filename, len(_LFS_POINTER))[0] == _LFS_POINTER:
            return f"it is only a Git LFS pointer, so run `git lfs pull` in {name}"
    other = "save the model again" if filename.endswith(".safetensors") else "mend it"
    return f"copy {filename} again from where the model came, or {other}"


def fetch_again(name: str, filename: str) -> Path:
    """Replace the cache's copy of a file. If the download fails, that copy stays."""
    return _download(name, filename, again=True)


def fetch_optional(name_or_folder: PathLike, filename: str) -> Path | None:
    """As ``fetch``, but ``None`` when the model has no such file."""
    try:
        return fetch(name_or_folder, filename)
    except MissingFileError:
        return None


def first_of(name_or_folder: PathLike, *filenames: str) -> Path | None:
    """The first of these files that can be had, or ``None`` if the model has none of them."""
    possible = [filename for filename in filenames if _may_have(name_or_folder, filename)]
    return first_answer(lambda filename: fetch(name_or_folder, filename), possible)


def first_answer(ask: Callable[[str], Answer], filenames: Iterable[str]) -> Answer | None:
    """What ``ask`` gives for the first of these files that is not missing or out of reach."""
    offline = None
    for filename in filenames:
        try:
            return ask(filename)
        except MissingFileError:
            continue
        except OfflineError as error:  # A later one may be in the cache.
            offline = offline or error
    if offline:
        raise offline
    return None


def find(name_or_folder: PathLike, filename: str, needed: bool = True) -> Path | None:
    """A file that a model may not have. Offline, one that is not in the cache counts as absent.

    One that is not ``needed`` counts as absent too if the hub answers, but does not give it.
    """
    with suppress(OfflineError if needed else HubError):
        return first_of(name_or_folder, filename)
    return None


def files_of(lessons: Iterable[str]) -> list[tuple[str, str]]:
    """Each model's name and file that these lessons read. No lesson at all means every lesson."""
    needs = [LESSON_FILES.get(lesson, {}) for lesson in list(lessons) or LESSON_FILES]
    files = ((name, file) for need in needs for name in need for file in need[name])
    return list(dict.fromkeys(files))


def is_cached(name: str, filename: str) -> bool:
    try:
        return not os.path.isdir(name) and _at_hand(name, filename) is not None
    except HubError:
        return False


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


def _download(name: str, filename: str, again: bool = False) -> Path:
    hub_network.require_hub(name, filename, PATIENCE_SECONDS)
    return hub_network.download(name, filename, again)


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
    # The cache also remembers the files that were asked for in vain.
    if cached is not None or _left_out_of_listing(name, filename):
        raise hub_network.missing(name, filename)
    return None


def _left_out_of_listing(name: str, filename: str) -> bool:
    """When a newer client downloads a whole model, it keeps the list of its files."""
    import huggingface_hub

    folder = Path(huggingface_hub.constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    if not os.path.isdir(folder / "trees"):  # Reading the list takes a slow import.
        return False
    try:
        return filename not in {file.path for file in huggingface_hub.get_cached_repo_tree(name)}
    except Exception:  # There is no list, or this client is too old to read one.
        return False


def _may_have(name_or_folder: PathLike, filename: str) -> bool:
    """The lessons' models are known, so the hub is never asked for files that they do not need."""
    name = os.fspath(name_or_folder)
    return filename in COURSE_FILES.get(name, [filename]) or os.path.isdir(name)
