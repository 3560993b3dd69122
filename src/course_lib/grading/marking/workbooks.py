"""Excel workbooks, read as the sheets that saving each tab as CSV would give."""

import io
import warnings
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from course_lib.grading.marking.sheets import MAX_BYTES, Row, Sheet, heading

SUFFIXES = (".xlsx", ".xlsm")


def read_tabs(path: Path, data: bytes, headings: Collection[str]) -> dict[str, Sheet]:
    """By title, the tabs that have all of ``headings`` in one of their first rows."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        tabs = _tabs(data) if size <= MAX_BYTES else None
    except Exception:  # openpyxl meets damage with errors of every kind.
        raise ValueError(
            f"{path} is damaged, has a password, or is no workbook; save it again as .xlsx or CSV"
        ) from None
    if tabs is None:
        raise ValueError(f"{path} unpacks to over {MAX_BYTES:,} bytes; is it the right file?")
    sheets = {}
    for title, rows in tabs.items():
        for i, row in enumerate(rows[:20]):
            if set(headings) <= set(map(heading, row.cells)):
                for short in rows:
                    short.cells.extend([""] * (len(row.cells) - len(short.cells)))
                sheets[title] = Sheet(path, "", b"", "", "", row, rows[i + 1 :])
                break
    return sheets


def _tabs(data: bytes) -> dict[str, list[Row]]:
    import openpyxl  # Slow to import, and most runs have no workbook.

    tabs: dict[str, list[Row]] = {}
    with warnings.catch_warnings(action="ignore"):  # About styles and the like, which we ignore.
        values, formulas = (
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed).worksheets
            for computed in (True, False)
        )
        for pair in zip(values, formulas, strict=True):
            for tab in pair:
                tab.reset_dimensions()  # The stated size can be wrong.
            rows = tabs[pair[0].title] = []
            for line, both in enumerate(zip(*(tab.rows for tab in pair), strict=True), start=1):
                if any(cells := list(map(_text, *both))):
                    rows.append(Row(line, cells, []))
    return tabs


def _text(cell: Any, formula: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None:  # A formula that no program has worked out is not an empty cell.
        return "" if formula.value is None or cell.data_type == "str" else str(formula.value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{100 * value:g}%" if "%" in cell.number_format else f"{value:.15g}"
    return unescape(str(value)).replace("\r\n", "\n")
