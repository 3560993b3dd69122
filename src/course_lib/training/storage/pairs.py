"""Reading a file of tab-separated sentence pairs, as people have them."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from course_lib.files import PathLike, read_text
from course_lib.training.storage.text import tidy

Pair = tuple[str, str]
Rows = dict[int, list[str]]  # The cells of each line that is not blank, by line number.

MAX_CHARACTERS = 1000

_SOURCE = {"source", "src", "input", "original"}
_TARGET = {"target", "tgt", "trg", "output", "translation", "reference"}
_COLUMN_NAME = re.compile(
    rf"\b({'|'.join(_SOURCE | _TARGET)}|text|sentences?|words|id"
    "|english|french|german|spanish|italian|portuguese|dutch|russian|polish|turkish|arabic"
    "|chinese|japanese|korean|hindi|anglais|fran[cç]ais|deutsch|englisch|español|inglés"
    "|en|fr|de|es|it|pt|nl|ru|pl|tr|ar|zh|ja|ko"
    r"|eng|fra|fre|deu|ger|spa|ita|por|nld|rus|pol|tur|ara|cmn|zho|jpn|kor|hin)\b"
)
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])')


@dataclass(frozen=True)
class PairFile:
    """What ``read_pairs`` found.

    Attributes:
        pairs: Each usable row's source and target.
        skipped: Why each other row could not be used, by line number. Blank lines are not listed.
        notes: What was assumed about the file's layout, such as that its first row is a header.
    """

    pairs: list[Pair]
    skipped: dict[int, str]
    notes: list[str]


def read_pairs(
    path: PathLike, columns: tuple[int, int] | None = None, header: bool | None = None
) -> PairFile:
    """Read a file with a sentence, a tab and its translation on each line.

    Args:
        path: Text in UTF-8 or UTF-16, gzipped or not.
        columns: The source's column and the target's, counting from 1. By default they are the
            first two, not counting columns of row numbers.
        header: Whether the first row names the columns. By default it does if its cells are
            words such as "source" or "English".
    """
    if columns is not None and (min(columns) < 1 or columns[0] == columns[1]):
        raise ValueError(f"columns={columns} must be two different columns, counting from 1")
    rows = _rows(read_text(path))
    table = {n: cells for n, cells in rows.items() if sum(map(bool, cells)) > 1}
    if not table:
        raise ValueError(_why_no_table(path, rows))

    notes = []
    source, target = (columns[0] - 1, columns[1] - 1) if columns else _text_columns(table)
    top, names = next(iter(table.items()))
    if header or (header is None and _is_header(names, source, target)):
        notes.append(f"line {top} is taken as a header ({', '.join(names)})")
        del rows[top]
        if columns is None:
            source, target = _named(names, _SOURCE, _TARGET) or (source, target)
    if (source, target) != (0, 1) or any(any(cells[2:]) for cells in table.values()):
        notes.append(f"translating column {source + 1} to column {target + 1}, ignoring any others")

    skipped = {n: why for n, cells in rows.items() if (why := _fault(cells, source, target))}
    pairs = [(cells[source], cells[target]) for n, cells in rows.items() if n not in skipped]
    if not pairs:
        first = next((f"line {n}: {why}" for n, why in skipped.items()), "it has only a header")
        raise ValueError(f"{path} has no usable pair ({first}); check the file and its columns")
    return PairFile(pairs, skipped, notes)


def _rows(text: str) -> Rows:
    rows = _spreadsheet_rows(text) or {
        n: line.split("\t") for n, line in enumerate(text.split("\n"), start=1)
    }
    rows = {n: [tidy(cell) for cell in cells] for n, cells in rows.items()}
    return {n: cells for n, cells in rows.items() if any(cells)}


def _spreadsheet_rows(text: str) -> Rows:
    """The rows, if a spreadsheet quoted them. In other files, quotation marks are just text."""
    quoted = _QUOTED_CELL.findall(text)
    rest = _QUOTED_CELL.sub("", text)
    needed = any(re.search('["\t\n]', cell) for cell in quoted)
    swallows_rows = any("\t" in cell and "\n" in cell for cell in quoted)
    if '"' in rest or swallows_rows or (not needed and re.search(r"[^\s\d]", rest)):
        return {}
    reader, rows, line = csv.reader(io.StringIO(text), delimiter="\t"), {}, 1
    try:
        for cells in reader:
            rows[line], line = cells, reader.line_num + 1
    except csv.Error:
        return {}
    return rows


def _why_no_table(path: PathLike, rows: Rows) -> str:
    if not rows:
        return f"{path} is empty; give a sentence, a tab and its translation on each line"
    marks = {",": "commas", ";": "semicolons", "|": "bars"}
    for mark, name in marks.items():
        if sum(mark in cells[0] for cells in rows.values()) > 0.9 * len(rows):
            return f"{path} seems to have {name} between its columns; save it as tab-separated"
    return f"no line of {path} has two columns; put a tab between a sentence and its translation"


def _text_columns(table: Rows) -> tuple[int, int]:
    """The first two columns that hold words, or failing that the first two."""
    words = Counter(
        column
        for cells in table.values()
        for column, cell in enumerate(cells)
        if cell and not cell.isdecimal()
    )
    wordy = sorted(column for column, count in words.items() if count > max(1, len(table) / 2))
    return (wordy[0], wordy[1]) if len(wordy) > 1 else (0, 1)


def _is_header(cells: list[str], source: int, target: int) -> bool:
    if _fault(cells, source, target):
        return False
    names = [cells[column].lower().replace("_", " ") for column in (source, target)]
    return all(
        not re.sub(r"[\s\d()/#-]", "", _COLUMN_NAME.sub("", name)) and _COLUMN_NAME.search(name)
        for name in names
    )


def _named(header: list[str], *kinds: set[str]) -> tuple[int, ...]:
    """The column that the header names for each kind, if it names exactly one for each."""
    found = [[i for i, name in enumerate(header) if name.lower() in kind] for kind in kinds]
    return tuple(each[0] for each in found) if all(len(each) == 1 for each in found) else ()


def _fault(cells: list[str], source: int, target: int) -> str | None:
    if len(cells) == 1:
        return "no tab"
    for column, side in ((source, "source"), (target, "target")):
        if column >= len(cells):
            return f"no column {column + 1}"
        if not cells[column]:
            return f"empty {side}"
        if len(cells[column]) > MAX_CHARACTERS:
            return f"{side} over {MAX_CHARACTERS:,} characters"
    return None
