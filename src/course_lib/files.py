"""Reading text files as people save them, and writing files without ever losing the old one."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

__all__ = ["read_text"]

PathLike = str | os.PathLike[str]

_AS_TEXT, _UNPACK = "save it as UTF-8 text, such as CSV", "unpack it, and give the file inside"
_AS_MODEL = "for a model, give its config.json, or a folder or hub name with safetensors"
# What people bring in place of text, by its first bytes.
_NOT_TEXT = [
    (rb"GGUF(.\0\0\0|\0\0\0.)", "a GGUF file", _AS_MODEL),
    (rb'.{4}\0{4}\{"', "a safetensors file", "for a model, end its name in .safetensors"),
    (rb"PK\x03\x04.*/data\.pkl|\x80[\x02-\x05]", "a pickle, as torch.save writes", _AS_MODEL),
    (rb"\x89HDF", "an HDF5 file", _AS_MODEL),
    (rb"PK\x03\x04.*xl/work", "an Excel workbook", _AS_TEXT),
    (rb"PK\x03\x04.*opendocument\.spreadsheet", "an OpenDocument workbook", _AS_TEXT),
    (rb"PK\x03\x04.*word/", "a Word document", "save it as UTF-8 text"),
    (rb"\xd0\xcf\x11\xe0", "an old Excel workbook or Word document", _AS_TEXT),
    (rb"PAR1\x15", "a Parquet file", _AS_TEXT),
    (rb"%PDF-\d", "a PDF", "save its words as UTF-8 text"),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "compressed with bzip2, xz or zstd", _UNPACK),
]


class Decoded(NamedTuple):
    """``mark + text.encode(encoding)`` gives the bytes back."""

    text: str
    encoding: str
    mark: bytes


def decode(data: bytes) -> Decoded:
    """Unicode, or else what Excel and Notepad save in western Europe and the Americas."""
    from bs4 import UnicodeDammit  # Slow to import, and `course count` never needs it.

    # Latin-1 takes any byte, so nothing is ever guessed from statistics.
    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    mark = data[: len(data) - len(found.markup)]
    return Decoded(found.unicode_markup or "", found.original_encoding or "utf-8", mark)


def read_text(path: PathLike, max_bytes: int | None = None) -> str:
    """Read UTF-8 or UTF-16 text, gzipped or not, with any byte-order mark and line ending.

    Lines come back ending in ``\\n``. A file longer than ``max_bytes``, once unzipped, is refused.
    """
    return re.sub(r"\r\n?", "\n", unicode_text(read_bytes(path, max_bytes), str(path)))


def read_bytes(path: PathLike, max_bytes: int | None = None) -> bytes:
    """A text file's content, unzipped if it is gzipped."""
    try:
        with open(path, "rb") as file:
            zipped = file.peek(2)[:2] == b"\x1f\x8b"
            stream: io.BufferedIOBase = gzip.GzipFile(fileobj=file) if zipped else file
            data = stream.read(-1 if max_bytes is None else max_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is a damaged gzip file ({error}); copy it again") from None
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}; check the path") from None
    refuse_other_formats(data, path)
    if max_bytes is not None and len(data) > max_bytes:
        raise ValueError(f"{path} is over the limit of {max_bytes:,} bytes; is it the right file?")
    return data


def refuse_other_formats(data: bytes, name: PathLike) -> None:
    for start, what, remedy in _NOT_TEXT:
        if re.match(start, data[:100_000], re.DOTALL):
            raise ValueError(f"{name} is {what}, which is not read here; {remedy}")


def unicode_text(data: bytes, name: str) -> str:
    """Text that a model will learn from. It may be in any script, so no code page is assumed."""
    refuse_other_formats(data, name)
    text, encoding, _ = decode(data)
    if not encoding.startswith("utf"):
        valid = re.split("[\udc80-\udcff]", data.decode(errors="surrogateescape"), maxsplit=1)[0]
        at = len(valid.encode())
        byte, line = data[at : at + 1].hex(), data.count(b"\n", 0, at) + 1
        raise ValueError(
            f"{name} is not Unicode text (byte 0x{byte} on line {line}); save it as UTF-8"
        )
    if encoding == "utf-8" and text.count("\0", 0, 200) > len(text[:200]) / 4:
        raise ValueError(f"{name} is binary, or UTF-16 with no byte-order mark; save it as UTF-8")
    return text


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write, which takes the place of ``path`` only once it is whole."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        yield scratch
        with open(scratch, "rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text. If that is interrupted, the old file is still there."""
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode("utf-8"))
