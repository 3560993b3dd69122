"""Finding and opening the sheets that people have saved in the output folder."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from course_lib.grading.marking import workbooks
from course_lib.grading.marking.sheets import (
    Row,
    Sheet,
    from_text,
    heading,
    identifier,
    parse_sheet,
    printable,
    sheet_bytes,
)
from course_lib.grading.store import refuse_newer

FORMAT = 1
FORMAT_HEADING = f"format {FORMAT}"
HEADINGS = ("student", "question", "mark")
_READ = (".csv", *workbooks.SUFFIXES)
_UNREAD = (".xls", ".xlsb", ".ods", ".fods", ".numbers", ".tsv", ".txt", ".gsheet")

Place = tuple[str, str]
"""A student and a question."""


class Names:
    """The class's students, by any way in which a sheet may have come to spell them."""

    def __init__(self, students: Iterable[str], renamed: Mapping[str, str]) -> None:
        self.renamed = renamed
        self._exact = {**{student: student for student in students}, **renamed}
        self._loose: dict[str, set[str]] = defaultdict(set)
        for spelling, student in self._exact.items():
            self._loose[self.plain(spelling)].add(student)

    def find(self, cell: str) -> str | None:
        """The one student that a cell names, allowing for case and for dropped leading zeros."""
        found = self._loose.get(self.plain(cell), ())
        return self._exact.get(cell) or (next(iter(found)) if len(found) == 1 else None)

    @staticmethod
    def plain(text: str) -> str:
        return re.sub(r"^0+(?=\d+$)", "", identifier(text))


def sheets_named(out: Path, start: str) -> list[Path]:
    return [p for p in _files(out) if p.name.lower().startswith(start) and _suffix(p) in _READ]


def passed_over(out: Path) -> list[str]:
    """A warning about files that look like someone's marks, and that are not read."""
    read = {*sheets_named(out, "marks"), *sheets_named(out, "overrides")}
    names = [
        printable(path.name)
        for path in _files(out)
        if re.search("(?i)mark|overrid", path.stem)
        and _suffix(path) in (*_READ, *_UNREAD)
        and path not in read
    ]
    advice = "Save each as CSV or .xlsx, under a name that starts with marks or overrides"
    return [f"Not read: {'; '.join(names)}. {advice}."] if names else []


def open_sheets(path: Path) -> tuple[bytes, dict[str, Sheet]]:
    """A file's bytes, and its sheets by name. Refuses one that cannot be read without guessing."""
    data, name = sheet_bytes(path), printable(path.name)
    if _suffix(path) not in workbooks.SUFFIXES:
        sheets = {name: parse_sheet(path, data, HEADINGS)}
    elif tabs := workbooks.read_tabs(path, data, HEADINGS):
        sheets = {
            f"{name} (tab {printable(title)})" if i else name: sheet
            for i, (title, sheet) in enumerate(tabs.items())
        }
    else:
        raise ValueError(f"{path} has no tab with columns headed {', '.join(HEADINGS)}; add them")
    for sheet in sheets.values():
        _check(sheet)
    return data, sheets


def cell_of(sheet: Sheet, row: Row, name: str) -> str:
    column = sheet.column(name)
    return "" if column is None else from_text(row[column])


def _files(out: Path) -> list[Path]:
    return sorted(path for path in out.iterdir() if not path.name.startswith((".", "~$")))


def _suffix(path: Path) -> str:
    return path.suffix.lower()


def _check(sheet: Sheet) -> None:
    headings = [heading(cell) for cell in sheet.header.cells]
    for title in headings:
        if found := re.fullmatch(r"format (\d+)", title):
            refuse_newer(int(found[1]), FORMAT, sheet.path)
    for name in HEADINGS:
        if headings.count(name) != 1:
            raise ValueError(
                f"{sheet.path} needs one column headed {name!r}; mend its first row, "
                "or move it out of the folder (backups/ has what earlier runs read)"
            )
    mark = headings.index("mark")
    for row in sheet.rows:
        split = row[mark].strip().isdecimal() and row[mark + 1].isdecimal()
        if len(row.cells) > len(headings) and split and sheet.separator == ",":
            raise ValueError(
                f"{sheet.path}, line {row.line}, has a cell too many; "
                f"write {row[mark]}.{row[mark + 1]} for {row[mark]},{row[mark + 1]}"
            )
