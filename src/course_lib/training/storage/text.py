"""Sentences as the translator reads and writes them: tidy, on one line, and not too long."""

import re
import unicodedata
from collections.abc import Callable

from course_lib.files import unicode_text

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\u200b]")
_SENTENCE_END = re.compile(r"(?<=[.!?…]) (?=[^\W\d])|(?<=[。！？])")


def tidy(text: str) -> str:
    """The text with composed accents, single plain spaces, and nothing that ends a line."""
    return " ".join(_INVISIBLE.sub(" ", unicodedata.normalize("NFC", text)).split())


def tidy_source(text: str) -> str:
    """A source sentence, tidied. Some keyboards curl apostrophes, which must not change a word."""
    return tidy(text).replace("’", "'")


def split_lines(data: bytes, name: str) -> list[str]:
    """The lines of a text, as ``wc -l`` counts them. ``str.splitlines`` would find more."""
    text = unicode_text(data, name).replace("\r\n", "\n")
    text = text.replace("\r", " " if "\n" in text else "\n")
    return text.removesuffix("\n").split("\n") if text else []


def cut_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Cut text that does not fit into sentences, and a sentence that does not fit into halves."""
    text = text.strip()
    if len(text) <= 1 or fits(text):
        return [text] if text else []
    parts = [part for part in _SENTENCE_END.split(text) if part]
    if len(parts) == 1:
        middle = len(text) // 2
        spaces = [space.start() for space in re.finditer(" ", text)]
        cut = min(spaces, key=lambda space: abs(space - middle), default=middle)
        parts = [text[:cut], text[cut:]]
    return [piece for part in parts for piece in cut_to_fit(part, fits)]
