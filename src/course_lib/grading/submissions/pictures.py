"""Pictures in written answers: pasted, plotted, or handed in beside the notebook.

A sheet of marks holds only text, so there each picture is a label, which the pages turn back into
the picture. The label comes from the content, so an answer with a new picture is a new answer.
"""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from course_lib.grading.submissions.intake import File

MAX_BYTES = 16 * 2**20
LABEL = re.compile(r"(\[picture [0-9a-f]{8}, shown in answers\.html\])")
_KINDS = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_PLOT = "\0"  # Starts the name of a plot, which no text refers to.
_PASTED = re.compile(rf"data:(?:{'|'.join(map(re.escape, _KINDS))});base64,[A-Za-z0-9+/=]+")
_LINK = re.compile(
    r"""!\[[^\]\n]{0,500}\]\(<?(?P<markdown>(?:[^()<>"\n]|\([^()\n]*\))++)>?(?: *"[^"\n]*")?\)"""
    r"""|<img\b[^<>]{0,500}?\bsrc=["'](?P<html>[^"']++)["'][^<>]{0,500}>"""
)


def pictures_in(cell: dict[str, Any]) -> dict[str, str]:
    """The pictures in a cell's JSON. Damage to them must not cost the student their code."""
    found = {}
    with suppress(AttributeError, TypeError, UnicodeError):
        plots = {
            f"{_PLOT}{i}": out.get("data", {}) for i, out in enumerate(cell.get("outputs", ()))
        }
        for name, bundle in (plots | (cell.get("attachments") or {})).items():
            if kind := next((kind for kind in _KINDS if kind in bundle), None):
                content = "".join(bundle[kind])
                if content.lstrip().startswith("<"):  # A plot in SVG is stored as it is.
                    content = base64.b64encode(content.encode()).decode()
                found[name] = f"data:{kind};base64,{''.join(content.split())}"
    return {name: address for name, address in found.items() if _PASTED.fullmatch(address)}


def with_labels(source: str, pictures: Mapping[str, str]) -> str:
    """A cell's text with a label in place of each picture, and one below it for each plot."""

    def labelled(link: re.Match[str]) -> str:
        name = _target(link).removeprefix("attachment:")
        address = pictures.get(name) or pictures.get(unquote(name)) or name
        return _label(address) if _PASTED.fullmatch(address) else link[0]

    text = _PASTED.sub(lambda found: _label(found[0]), _LINK.sub(labelled, source))
    plots = [_label(address) for name, address in pictures.items() if name.startswith(_PLOT)]
    return "\n".join([text, *plots])


def gather(
    answers: Mapping[str, str], cells: Iterable[tuple[str, Mapping[str, str]]], files: list[File]
) -> tuple[dict[str, str], dict[str, str]]:
    """The answers with files that they link to labelled too, and the picture for each label."""
    known = {
        _label(address): address
        for source, pictures in cells
        for address in (*pictures.values(), *_PASTED.findall(source))
    }
    shown: dict[str, str] = {}

    def room() -> int:
        return MAX_BYTES - sum(map(len, shown.values())) * 3 // 4

    def keep(label: str) -> str:
        if label in known and label not in shown:
            if len(known[label]) * 3 // 4 > room():
                return "[a picture that is too large to show; see the notebook]"
            shown[label] = known[label]
        return label

    def linked(link: re.Match[str]) -> str:
        name = PurePosixPath(unquote(_target(link)).replace("\\", "/")).name
        kind = mimetypes.guess_type(name)[0]
        for file in files:
            if file.name == name and kind in _KINDS and file.size <= room():
                with suppress(ValueError):
                    address = f"data:{kind};base64,{base64.b64encode(file.read()).decode()}"
                    known[_label(address)] = address
                    return keep(_label(address))
        return link[0]

    texts = {
        name: _LINK.sub(linked, LABEL.sub(lambda found: keep(found[0]), text))
        for name, text in answers.items()
    }
    return texts, shown


def _target(link: re.Match[str]) -> str:
    return (link["markdown"] or link["html"]).strip()


def _label(address: str) -> str:
    return f"[picture {hashlib.sha256(address.encode()).hexdigest()[:8]}, shown in answers.html]"
