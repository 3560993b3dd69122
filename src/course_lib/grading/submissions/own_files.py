"""The modules and data that a student handed in beside their notebook, and where each belongs."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from course_lib.files import decode
from course_lib.grading.submissions.intake import File
from course_lib.grading.submissions.notebooks import Cell

MAX_FILES = 200
MAX_BYTES = 16 * 2**20
_CODE = (".py", ".ipynb")
# Canvas calls a second utils.py utils-1.py, and a browser utils (1).py.
_COPY = re.compile(r"(?:-\d+| ?\(\d+\))+$")
_LOADS_CODE = re.compile(r"\b(?:import|run)|\.py\b")


@dataclass
class OwnFiles:
    files: list[File] = field(default_factory=list)
    contents: dict[str, bytes] = field(default_factory=dict)
    """By their paths from the notebook."""
    notes: list[str] = field(default_factory=list)


class _Mentions:
    """The words and paths in some code. Those on lines that load more code are kept apart."""

    def __init__(self) -> None:
        self.words: set[str] = set()
        self.loaded: set[str] = set()
        self.paths: dict[str, set[str]] = {}
        """For a file's name, the paths with folders in them by which it is called."""

    def add(self, code: str) -> None:
        for line in code.split("\n"):
            words = _words(line)
            self.words |= words
            paths = re.findall(r"[\w./-]+", line) if "/" in line else []
            if _LOADS_CODE.search(line):
                self.loaded |= words
                paths += _modules(line)
            for path in (path for path in paths if "/" in path and not path.startswith("/")):
                self.paths.setdefault(posixpath.basename(path), set()).add(posixpath.normpath(path))

    def include(self, path: PurePosixPath) -> bool:
        stem = _words(_COPY.sub("", path.stem))
        if path.suffix == ".ipynb":
            return stem | {"ipynb"} <= self.loaded
        words = self.loaded if path.suffix == ".py" else self.words
        if stem <= words or not words.isdisjoint(path.parent.parts):
            return True
        return path.suffix != ".py" and path.suffix[1:] in words  # As for glob("*.txt").


def own_files(
    notebook: File, cells: Sequence[Cell], files: Sequence[File], from_canvas: bool
) -> OwnFiles:
    """The files that the notebook names, or that those name in turn, within the limits."""
    home = "/".join(("", *notebook.parts[:-1], ""))
    waiting = {
        file: PurePosixPath(posixpath.relpath("/".join(("", *file.parts)), home))
        for file in sorted(files, key=lambda file: (file.suffix not in _CODE, file.size))
        if file is not notebook
    }
    if not waiting:
        return OwnFiles()
    mentions, own = _Mentions(), OwnFiles()
    mentions.add("\n".join(cell.source for cell in cells if cell.kind == "code"))
    found: dict[File, bytes] = {}
    paths = dict(waiting)
    while named := [file for file, path in waiting.items() if mentions.include(path)]:
        for file in named:
            del waiting[file]
            try:
                found[file] = _read(file, found.values())
            except ValueError as error:
                own.notes = [*own.notes, f"{error}."][:3]
            if file in found and file.suffix in _CODE:
                mentions.add(decode(found[file]).text)
    # A later upload replaces an earlier one. Elsewhere a file that has the very name keeps it.
    own.files = sorted(found, key=lambda file: file.saved, reverse=True)
    if not from_canvas:
        own.files.sort(key=lambda file: bool(_COPY.search(paths[file].stem)))
    for file in own.files:
        for name in _names(paths[file], mentions):
            own.contents.setdefault(name, found[file])
    # An upload loses its folders, so a file also goes wherever the code looks for it.
    for name, content in list(own.contents.items()):
        for other in sorted(mentions.paths.get(posixpath.basename(name), ()))[:3]:
            if f"{posixpath.dirname(other)}.py" not in own.contents:  # from relu import relu
                own.contents.setdefault(other, content)
    return own


def _read(file: File, so_far: Collection[bytes]) -> bytes:
    if len(so_far) >= MAX_FILES or sum(map(len, so_far)) + file.size > MAX_BYTES:
        raise ValueError(
            f"{file.name} was left out, as the files beside a notebook are limited to "
            f"{MAX_FILES} and to {MAX_BYTES // 2**20} MB in all"
        )
    return file.read()


def runs(cells: Sequence[Cell], file: File) -> bool:
    """Whether a notebook has ``%run`` for this file."""
    command = re.compile(rf"(?m)^[ \t]*%run .*\b{re.escape(file.name)}")
    return any(command.search(cell.source) for cell in cells if cell.kind == "code")


def _names(path: PurePosixPath, mentions: _Mentions) -> Iterator[str]:
    yield str(path)
    original = _COPY.sub("", path.stem)
    if original and path.stem not in mentions.words:
        yield str(path.with_name(original + path.suffix))


def _words(text: str) -> set[str]:
    return {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text)}


def _modules(line: str) -> list[str]:
    """The files that a line may import, were each name in it a module."""
    found = re.match(r"\s*(?:from +(\w[\w.]*) +)?import +(.*)", line)
    if not found:
        return []
    package, names = found[1], re.findall(r"\w[\w.]*", found[2])
    dotted = [package, *(f"{package}.{name}" for name in names)] if package else names
    return [name.replace(".", "/") + ".py" for name in dotted]
