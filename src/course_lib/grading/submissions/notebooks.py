"""Reading the cells of a notebook or of its ``.py`` export, whatever state its metadata is in."""

import json
import re
from dataclasses import dataclass

from course_lib.files import decode

MAX_CELLS = 2_000
MAX_CODE_CHARACTERS = 1_000_000

# How Jupyter, and editors that use the percent format, start a cell of a script.
_CELL_START = re.compile(r"^# ?(?:In ?\[[ \d*]*\]:?|%%(?: .*)?) *$", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    kind: str
    """``code``, ``markdown`` or ``raw``."""
    source: str
    id: str = ""
    tags: tuple[str, ...] = ()


def read_cells(data: bytes, name: str) -> list[Cell]:
    """The cells of a notebook or script. A file is known by what it holds, then by its name."""
    if data.startswith(b"%PDF"):
        raise ValueError(f"{name} is a PDF; the notebook itself (.ipynb) is needed")
    text = re.sub(r"\r\n?", "\n", decode(data).text.lstrip("\ufeff"))
    if text.count("\0", 0, 200) > len(text[:200]) / 4:
        raise ValueError(f"{name} is not text; the notebook (.ipynb) is needed")
    if not text.strip():
        raise ValueError(f"{name} is empty")
    if text.lstrip().startswith("{") and ('"cells"' in text or not name.lower().endswith(".py")):
        cells = _notebook(text, name)
    elif name.lower().endswith(".py") or _CELL_START.search(text):
        cells = [Cell("code", source) for source in _script(text)]
    else:
        kind = "a web page" if text.lstrip().startswith("<") else "not a notebook"
        raise ValueError(f"{name} is {kind}; the notebook itself (.ipynb) is needed")
    if len(cells) > MAX_CELLS:
        raise ValueError(f"{name} has more than the limit of {MAX_CELLS:,} cells")
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > MAX_CODE_CHARACTERS:
        raise ValueError(f"{name} has over the limit of {MAX_CODE_CHARACTERS:,} characters of code")
    return cells


def _notebook(text: str, name: str) -> list[Cell]:
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is cut short or damaged: it is not JSON ({error})") from None
    try:
        cells = notebook.get("cells")
        if cells is None:  # Version 3 of the format.
            cells = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
        return [_cell(cell) for cell in cells]
    except (KeyError, TypeError, AttributeError):
        raise ValueError(
            f"{name} is JSON, but not a notebook: its cells are missing or damaged"
        ) from None


def _cell(cell: dict) -> Cell:
    source = "".join(cell.get("source") or cell.get("input") or "")
    metadata = cell["metadata"] if isinstance(cell.get("metadata"), dict) else {}
    tags = metadata.get("tags")
    kind = re.sub(r"\W", "", cell.get("cell_type", "code")).lower()
    if kind not in ("code", "markdown", "raw", "heading"):
        raise KeyError(kind)  # Skipping the cell could cost a right answer its marks.
    return Cell(
        kind=kind,
        source=re.sub(r"\r\n?", "\n", source),
        id=str(cell.get("id") or metadata.get("id") or ""),
        tags=tuple(map(str, tags)) if isinstance(tags, list) else (),
    )


def _script(text: str) -> list[str]:
    return [source.strip("\n") for source in _CELL_START.split(text) if source.strip()]
