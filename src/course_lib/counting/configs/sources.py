"""From what a user names (a preset, a file, a folder, a hub model) to a config."""

import difflib
import json
import os
import re
from collections.abc import Iterable
from typing import Any

from course_lib import files, hub
from course_lib.counting.configs.presets import PRESETS

MAX_BYTES = 4_000_000  # A config that names 20,000 labels takes about half of this.
MAX_ENTRIES = 120_000  # Parsed, an entry takes far more memory than its text.


def find_preset(source: str) -> str | None:
    """The preset that ``source`` names, in any case and with any hyphens. A local model wins."""
    if os.path.isfile(source) or os.path.isfile(os.path.join(source, "config.json")):
        return None
    plain = {re.sub("[-_ ]", "", name): name for name in PRESETS}
    return plain.get(re.sub("[-_ ]", "", source.lower()))


def read_config(source: str) -> dict[str, Any]:
    """The contents of a ``config.json``: this file, the one in this folder, or the hub's."""
    if not os.path.isdir(source) and (os.path.exists(source) or source.lower().endswith(".json")):
        return parse(files.read_bytes(source, MAX_BYTES), source)
    try:
        path = hub.fetch(source, "config.json")
    except hub.HubError as error:
        close = closest(source.lower(), PRESETS, cutoff=0.75)
        if close is None:
            raise
        raise type(error)(f"{error}; or did you mean the preset {close}?") from None
    return parse(files.read_bytes(path, MAX_BYTES), f"config.json of {source}")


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
