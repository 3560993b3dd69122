"""Filling marks into the instructor's own Canvas or Moodle export, and changing nothing else."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from course_lib.grading.marking.sheets import (
    Row,
    Sheet,
    format_number,
    heading,
    identifier,
    parse_number,
    printable,
    read_sheet,
)

# The columns by which a file's stem may name its student. Names are not among them: two can agree.
_IDENTIFIERS = (
    "ID",
    "SIS User ID",
    "SIS Login ID",
    "Integration ID",
    "ID number",
    "Email address",
    "Username",
)
_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")
_MOODLE_ASSIGNMENT = re.compile(r"Assignment: (.*) \(Real\)")
_PARTICIPANT = re.compile(r"\D+?(\d+)")


@dataclass(frozen=True)
class Entry:
    """One student's total, and what is known of who they are."""

    student: str
    system: str
    system_id: str
    total: float | None


@dataclass(frozen=True)
class Gradebook:
    sheet: Sheet
    system: str
    """Whose ids the sheet has: ``canvas``, ``moodle`` (a grading worksheet), or empty."""
    column: int
    students: list[Row]
    maximum: float | None
    decimal_comma: bool


def read_gradebook(path: Path, titles: Sequence[str], column: str | None = None) -> Gradebook:
    """Read an export, and find the column for the assignment that has one of these titles."""
    sheet = read_sheet(path, ("Student", "Section", "Identifier", "Grade", *_IDENTIFIERS))
    rows = sheet.rows
    maximum = None
    if sheet.column("Student", "LastName") is not None and sheet.column("ID") is not None:
        system, where = "canvas", _assignment_column(sheet, _CANVAS_ASSIGNMENT, titles, column)
        possible = [row for row in rows if "points possible" in map(heading, row.cells)]
        maximum = parse_number(possible[0][where]) if possible else None
        rows = [row for row in rows if row not in possible and _identifiers(sheet, row)]
    elif sheet.column("Identifier") is not None or _is_translated_worksheet(sheet):
        system, where = "moodle", _grade_column(sheet, column)
        limit = sheet.column("Maximum Grade")
        maximum = parse_number(rows[0][where + 1 if limit is None else limit]) if rows else None
    elif sheet.column(*_IDENTIFIERS) is not None:
        system, where = "", _assignment_column(sheet, _MOODLE_ASSIGNMENT, titles, column)
    else:
        raise ValueError(
            f"{path} is not a gradebook that is known here; use Canvas's Grades > Export, "
            "or the grading worksheet of the Moodle assignment"
        )
    commas = any(re.fullmatch(r"\d+,\d\d?", cell.strip()) for r in sheet.rows for cell in r.cells)
    return Gradebook(sheet, system, where, rows, maximum, commas)


def fill(
    book: Gradebook, entries: Sequence[Entry], points: float, scale: bool = False
) -> tuple[bytes, list[str]]:
    """The export with each matched student's total in it, and what the instructor should know."""
    if scale and not book.maximum:
        raise ValueError(f"{book.sheet.path} gives no maximum to scale to; leave out --scale")
    factor = book.maximum / points if scale and book.maximum else 1
    matched, unmatched = _match(book, entries)
    values, excused, replaced = {}, [], []
    for row, entry in matched:
        old = row[book.column].strip()
        if old.upper() == "EX":
            excused.append(entry.student)
        elif entry.total is not None:
            new = format_number(round(entry.total * factor, 2))
            if parse_number(old) != float(new):
                values[row.line] = new.replace(".", ",") if book.decimal_comma else new
                replaced += [f"{entry.student} (was {old})"] * (old not in ("", "-"))
    taken = {row.line for row, _ in matched}
    absent = [_label(book, row) for row in book.students if row.line not in taken]
    lists = {
        "Not matched to exactly one gradebook row, so not entered": unmatched,
        "In the gradebook with no matching submission, left as they were": absent,
        "Not graded, so left as they were in the gradebook": [
            entry.student for _, entry in matched if entry.total is None
        ],
        "Excused in the gradebook, and left so": excused,
        "Had another mark in the gradebook, now replaced": replaced,
    }
    notes = [f"{title}: {printable('; '.join(names))}." for title, names in lists.items() if names]
    if unmatched and not book.system and any(entry.system == "moodle" for entry in entries):
        notes.append("A Moodle download matches only its assignment's grading worksheet.")
    if book.maximum and book.maximum != points and not scale:
        notes.append(
            f"The gradebook's column is out of {book.maximum:g} and the assignment out of "
            f"{points:g}. The marks went in as they are; add --scale to convert them."
        )
    return book.sheet.with_cells(book.column, values), notes


def _match(book: Gradebook, entries: Sequence[Entry]) -> tuple[list[tuple[Row, Entry]], list[str]]:
    by_id, by_identifier = defaultdict(list), defaultdict(list)
    for row in book.students:
        by_id[_system_id(book, row)].append(row)
        for name in _identifiers(book.sheet, row):
            by_identifier[name].append(row)
    claims = defaultdict(list)
    for entry in entries:
        if not entry.system:
            rows = by_identifier[identifier(entry.student)]
        else:
            rows = by_id[entry.system_id] if entry.system == book.system and entry.system_id else []
        if len(rows) == 1:
            claims[rows[0].line].append((rows[0], entry))
    matched = [claim[0] for claim in claims.values() if len(claim) == 1]
    found = {entry.student for _, entry in matched}
    return matched, [entry.student for entry in entries if entry.student not in found]


def _identifiers(sheet: Sheet, row: Row) -> set[str]:
    columns = (sheet.column(name) for name in _IDENTIFIERS)
    return {identifier(row[i]) for i in columns if i is not None} - {""}


def _system_id(book: Gradebook, row: Row) -> str:
    if book.system == "canvas":
        return identifier(row[book.sheet.column("ID") or 0])
    found = _PARTICIPANT.fullmatch(row[book.sheet.column("Identifier") or 0].strip())
    return found[1] if found else ""


def _label(book: Gradebook, row: Row) -> str:
    first = book.sheet.column("Student", "LastName", "Identifier", "First name") or 0
    return f"{row[first].strip()} ({row[first + 1].strip()})"


def _named_column(sheet: Sheet, column: str, titles: dict[int, str]) -> int:
    exact = [i for i, cell in enumerate(sheet.header.cells) if heading(cell) == heading(column)]
    found = exact or [i for i, title in titles.items() if heading(title) == heading(column)]
    if len(found) != 1:
        choices = ", ".join(repr(cell) for cell in sheet.header.cells)
        raise ValueError(f"{sheet.path} has no one column {column!r}; choose from {choices}")
    return found[0]


def _assignment_column(
    sheet: Sheet, pattern: re.Pattern[str], titles: Sequence[str], column: str | None
) -> int:
    cells = [cell.strip() for cell in sheet.header.cells]
    found = {i: match[1] for i, cell in enumerate(cells) if (match := pattern.fullmatch(cell))}
    if column is not None:
        return _named_column(sheet, column, found)

    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    wanted = set(map(letters, titles))
    same = [i for i, cell in enumerate(cells) if letters(found.get(i, cell)) in wanted]
    if len(same or found) == 1:
        return next(iter(same or found))
    if not found:
        raise ValueError(
            f"{sheet.path} has no assignment's column; create the assignment and export again, "
            "or name the column with --column"
        )
    choices = ", ".join(repr(cells[i]) for i in same or found)
    raise ValueError(f"which column of {sheet.path} is {titles[0]!r}? Give --column: {choices}")


def _is_translated_worksheet(sheet: Sheet) -> bool:
    """Headings follow Moodle's language, but every row starts with one word and a number."""
    words = {re.sub(r"\d+$", "", row[0].strip()) for row in sheet.rows}
    numbered = all(_PARTICIPANT.fullmatch(row[0].strip()) for row in sheet.rows)
    return numbered and len(words) == 1 and bool(_maximum_columns(sheet))


def _maximum_columns(sheet: Sheet) -> list[int]:
    return [
        i
        for i in range(2, len(sheet.header.cells))
        if len({row[i] for row in sheet.rows}) == 1 and parse_number(sheet.rows[0][i])
    ]


def _grade_column(sheet: Sheet, column: str | None) -> int:
    if column is not None:
        return _named_column(sheet, column, {})
    if sheet.column("Scale") is not None:
        raise ValueError(f"{sheet.path} is marked on a scale; set the grade type to Point")
    if (english := sheet.column("Grade")) is not None:
        return english
    # In any language the grade stands just before the maximum, which is the same in every row.
    for maximum in _maximum_columns(sheet)[-1:]:
        grades = [row[maximum - 1].strip() for row in sheet.rows]
        if all(not cell or parse_number(cell) is not None for cell in grades):
            return maximum - 1
    raise ValueError(f"cannot tell which column of {sheet.path} is the grade; give --column")
