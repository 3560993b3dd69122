"""Reading a file of sentence pairs, as people have them."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from course_lib.files import PathLike, read_text
from course_lib.training.storage.layout import choose_columns, is_header, mixed_languages
from course_lib.training.storage.text import tidy

Pair = tuple[str, str]
Rows = dict[int, list[str]]  # The cells of each line that is not blank, by line number.

MAX_CHARACTERS = 1000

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
        path: Text in UTF-8 or UTF-16, gzipped or not. A ``.csv`` may have commas or semicolons.
        columns: The source's column and the target's, counting from 1. By default they are the
            two that hold sentences, not ids, codes or labels. If that is unclear, they are needed.
        header: Whether the first row names the columns. By default it does if its cells are
            words such as "source" or "English".
    """
    if columns is not None and (min(columns) < 1 or columns[0] == columns[1]):
        raise ValueError(f"columns={columns} must be two different columns, counting from 1")
    text = read_text(path)
    rows = _rows(text)
    if re.search(r"\.csv(\.gz)?$", str(path), re.I):  # Tatoeba's files have that name, and tabs.
        tabbed = 2 * sum(len(cells) > 1 for cells in rows.values()) >= len(rows)
        rows = rows if tabbed else _csv_rows(path, text)
    table = {n: cells for n, cells in rows.items() if sum(map(bool, cells)) > 1}
    if not table:
        raise ValueError(_why_no_table(path, rows))

    notes = []
    chosen = (columns[0] - 1, columns[1] - 1) if columns else None
    (top, names), body = next(iter(table.items())), list(table.values())[1:]
    if header or (header is None and is_header(names, body, chosen)):
        notes.append(f"line {top} is taken as a header ({', '.join(names)})")
        del rows[top]
    else:
        names, body = [], [names, *body]
    source, target = chosen or choose_columns(body, names, str(path))
    if (source, target) != (0, 1) or any(any(cells[2:]) for cells in table.values()):
        notes.append(f"translating column {source + 1} to column {target + 1}, ignoring any others")
        notes += mixed_languages(body)

    skipped = {n: why for n, cells in rows.items() if (why := _fault(cells, source, target))}
    pairs = [(cells[source], cells[target]) for n, cells in rows.items() if n not in skipped]
    if not pairs:
        first = next((f"line {n}: {why}" for n, why in skipped.items()), "it has only a header")
        raise ValueError(f"{path} has no usable pair ({first}); check the file and its columns")
    return PairFile(pairs, skipped, notes)


def _rows(text: str) -> Rows:
    lines = enumerate(text.split("\n"), start=1)
    return _tidied(_spreadsheet_rows(text) or {n: line.split("\t") for n, line in lines})


def _tidied(rows: Rows) -> Rows:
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
    return _parsed(text, "\t")


def _csv_rows(path: PathLike, text: str) -> Rows:
    """Sentences have commas of their own, so only rows of equal length show a sound cut."""
    odd_lines, text = {}, re.sub(r"\Asep=[,;]\n", "\n", text)  # A line that only Excel reads.
    for mark in ";,":
        rows = _tidied(_parsed(text, mark))
        widths = Counter(len(cells) for cells in rows.values() if len(cells) > 1)
        if 2 * widths.total() > len(rows):
            [(usual, _)] = widths.most_common(1)
            if len(widths) == 1:
                return rows
            odd_lines[mark] = next(n for n, row in rows.items() if len(row) not in (1, usual))
    where = f" (see line {min(odd_lines.values())})" if odd_lines else ""
    raise ValueError(
        f"the rows of {path} do not divide into the same columns at commas or semicolons{where}; "
        "put quotation marks round each sentence, or save it as tab-separated"
    )


def _parsed(text: str, mark: str) -> Rows:
    reader = csv.reader(
        io.StringIO(text), delimiter=mark, strict=True, skipinitialspace=mark != "\t"
    )
    rows, line = {}, 1
    try:
        for cells in reader:
            rows[line], line = cells, reader.line_num + 1
    except csv.Error:
        return {}
    return rows


def _why_no_table(path: PathLike, rows: Rows) -> str:
    if not rows:
        return f"{path} is empty; give a sentence, a tab and its translation on each line"
    if all(cells[0][:1] in '{}[]"' for cells in rows.values()) and '":' in str(rows):
        return f"{path} seems to be JSON; save its pairs as tab-separated text"
    marks = {",": "commas", ";": "semicolons", "|": "bars"}
    for mark, name in marks.items():
        if sum(mark in cells[0] for cells in rows.values()) > 0.9 * len(rows):
            remedy = "save it as tab-separated" + ("" if mark == "|" else ", or name it .csv")
            return f"{path} seems to have {name} between its columns; {remedy}"
    return (
        f"no line of {path} has two columns; put a tab between a sentence and its translation, "
        "as `paste` does with a file for each language"
    )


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
