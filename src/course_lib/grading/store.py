"""What the output folder remembers from one run to the next."""

import contextlib
import hashlib
import json
import re
import time
from pathlib import Path
from typing import Any

from course_lib.files import replacing, write_text
from course_lib.grading.marking.sheets import Sheet, heading

FORMAT = 1
FORMAT_HEADING = f"format {FORMAT}"


def digest(*things: Any) -> str:
    return hashlib.sha256(json.dumps(things).encode()).hexdigest()


def refuse_newer(version: int, path: Path) -> None:
    if version > FORMAT:
        raise ValueError(
            f"{path} is in format {version}, and this course_lib reads up to {FORMAT}; upgrade it"
        )


def check_format(sheet: Sheet) -> None:
    for cell in sheet.header.cells:
        if found := re.fullmatch(r"format (\d+)", heading(cell)):
            refuse_newer(int(found[1]), sheet.path)


class Store:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.folder = out / ".state"

    def load(self, name: str) -> dict[str, Any]:
        """What was saved as ``name``. If that is damaged it is forgotten: all can be redone."""
        path = self.folder / f"{name}.json"
        try:
            saved = json.loads(path.read_bytes())
            version, data = int(saved["format"]), saved.get("data", {})
        except (OSError, ValueError, KeyError, TypeError):
            return {}
        refuse_newer(version, path)
        return data

    def save(self, name: str, data: dict[str, Any]) -> None:
        write_text(self.folder / f"{name}.json", json.dumps({"format": FORMAT, "data": data}))

    def back_up(self, path: Path) -> Path:
        """Keep a copy of a file that the instructor has worked on, once for each content."""
        content = path.read_bytes()
        ending = f"{hashlib.sha256(content).hexdigest()[:8]}{path.suffix}"
        folder = self.out / "backups"
        if not (copy := next(folder.glob(f"{path.stem}-*-{ending}"), None)):
            copy = folder / f"{path.stem}-{time.strftime('%Y%m%d-%H%M%S')}-{ending}"
            with replacing(copy) as scratch:
                scratch.write_bytes(content)
        return copy

    def write(self, name: str, content: bytes) -> Path | None:
        """Write a spreadsheet. If someone had edited the old one, return its backup."""
        path, ours, copy = self.out / name, self.load("written"), None
        with contextlib.suppress(FileNotFoundError):
            if path.read_bytes() == content:
                return None
            if ours.get(name) != hashlib.sha256(path.read_bytes()).hexdigest():
                copy = self.back_up(path)
        try:
            with replacing(path) as scratch:
                scratch.write_bytes(content)
        except PermissionError:
            raise ValueError(
                f"cannot replace {path}; if a spreadsheet has it open, close it and grade again "
                "(nothing is lost, and nothing is graded twice)"
            ) from None
        self.save("written", ours | {name: hashlib.sha256(content).hexdigest()})
        return copy
