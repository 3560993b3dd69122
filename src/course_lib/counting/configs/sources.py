"""From what a user names (a preset, a file, a folder, a hub model) to its config."""

import difflib
import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from course_lib import files, hub
from course_lib.config import TransformerConfig
from course_lib.counting.configs.presets import NOTES, PRESETS

MAX_BYTES = 4_000_000  # A config that names 20,000 labels takes about half of this.
MAX_ENTRIES = 120_000  # Parsed, an entry takes far more memory than its text.
WEIGHT_ENDINGS = (".safetensors", ".safetensors.index.json")


class NoWeightsError(hub.MissingFileError):
    """A model has no safetensors at all."""


class Source(NamedTuple):
    """What was named. It ``has_files`` unless it is a config and nothing more."""

    name: str
    config: Mapping[str, Any] | TransformerConfig | None
    has_files: bool = False
    notes: tuple[str, ...] = ()

    def why_no_config(self, no_weights: NoWeightsError) -> hub.HubError:
        where = "the folder " if os.path.isdir(self.name) else ""
        message = f"{where}{self.name} has no config.json, and {no_weights}"
        return _with_preset(hub.MissingFileError(message), self.name)


def find(source: files.PathLike, weights_only: bool = False) -> Source:
    """A preset, a file, a folder or a hub model. For ``weights_only``, no config is needed."""
    name = os.fspath(source)
    if isinstance(source, str) and not weights_only and (preset := find_preset(name)):
        return Source(name, PRESETS[preset], notes=(NOTES[preset],) if preset in NOTES else ())
    if address := re.match(r"https?://[^/]+/([^/?#]+/[^/?#]+)", name):
        raise hub.HubError(f"{name} is an address; give the model's name, {address[1]}")
    if not os.path.isdir(name):
        if name.lower().endswith(WEIGHT_ENDINGS):
            return Source(name, None, has_files=True)
        if os.path.exists(name) or name.lower().endswith(".json"):
            return Source(name, parse(files.read_bytes(name, MAX_BYTES), name))
    try:
        path = hub.fetch(name, "config.json")
    except hub.MissingFileError:
        return Source(name, None, has_files=True)
    except hub.HubError as error:
        raise (error if weights_only else _with_preset(error, name)) from None
    try:
        config = parse(files.read_bytes(path, MAX_BYTES), f"config.json of {name}")
    except ValueError as error:
        if weights_only:
            return Source(name, None, has_files=True)
        if os.path.isdir(name):
            raise
        cause = str(error).rpartition("; ")[0]
        raise ValueError(f"{cause}; {hub.remedy_for_damage(name, 'config.json')}") from None
    return Source(name, config, has_files=True)


def find_preset(source: str) -> str | None:
    """The preset that ``source`` names, in any case and with any hyphens. A local model wins."""
    plain = {re.sub("[-_ ]", "", name): name for name in PRESETS}
    preset = plain.get(re.sub("[-_ ]", "", source.lower()))
    if preset and os.path.isdir(source):
        is_local = any(n == "config.json" or n.endswith(WEIGHT_ENDINGS) for n in os.listdir(source))
        return None if is_local else preset
    return None if os.path.isfile(source) else preset


def _with_preset(error: hub.HubError, name: str) -> hub.HubError:
    close = closest(name.lower(), PRESETS, cutoff=0.75)
    return type(error)(f"{error}; or did you mean the preset {close}?") if close else error


def parse(data: bytes, name: str) -> dict[str, Any]:
    """``json`` finds the encoding itself; ``files.read_text`` would double the command's time."""
    if sum(map(data.count, b",[{")) > MAX_ENTRIES:
        raise ValueError(
            f"{name} has too many entries or levels for a config; is it the right file?"
        )
    try:
        config = json.loads(data)
    except RecursionError:
        raise ValueError(
            f"{name} is nested too deeply for a config; is it the right file?"
        ) from None
    except UnicodeDecodeError as error:
        byte, line = error.object[error.start], error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{name} is not Unicode text (byte 0x{byte:02x} on line {line}); save it as UTF-8"
        ) from None
    except json.JSONDecodeError as error:
        if "\0" in error.doc[:200]:
            raise ValueError(f"{name} is binary, not JSON; is it the right file?") from None
        raise ValueError(
            f"{name} is not valid JSON ({_fault(error)}); mend it, or fetch it again"
        ) from None
    except ValueError:
        raise ValueError(f"{name} holds a number with thousands of digits; mend it") from None
    if not isinstance(config, dict):
        raise ValueError(f"{name} is not a JSON object of keys and values; is it the right file?")
    return config


def _fault(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return "it is empty"
    lines = re.split(r"\r\n?|\n", error.doc[: error.pos])  # error.lineno overlooks a lone CR.
    return f"{error.msg}, line {len(lines)}, column {len(lines[-1]) + 1}"


def closest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(word[:100], list(choices), 1, cutoff)), None)
