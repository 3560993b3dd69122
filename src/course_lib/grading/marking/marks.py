"""The sheet of written answers.

It is rewritten on each run, with every cell that the instructor typed carried over as typed.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.marking.sheets import (
    Row,
    Sheet,
    as_text,
    format_number,
    from_text,
    heading,
    identifier,
    parse_number,
    printable,
    read_sheet,
    to_csv,
)
from course_lib.grading.store import FORMAT_HEADING, Store, check_format, digest

MARKS = "marks.csv"
NO_ANSWER = "(no answer found)"
_COLUMNS = (
    *("student", "question", "answer", "rubric", "model answer", "out of"),
    *("mark", "comment", "changed", "key"),
)
_CHANGED = "The answer has changed since it was marked. Mark it again, or clear this cell. It was: "

Place = tuple[str, str]
"""A student and a question."""


@dataclass(frozen=True)
class Mark:
    points: float | None
    comment: str = ""
    changed: bool = False


@dataclass
class _Line:
    student: str
    question: str
    answer: str = ""
    mark: str = ""
    comment: str = ""
    changed: str = ""
    key: str = ""
    extra: dict[str, str] = field(default_factory=dict)
    """Columns that the instructor added."""

    @property
    def worked_on(self) -> bool:
        return bool("".join([self.mark, self.comment, *self.extra.values()]).strip())


def _row_key(place: Place) -> str:
    """Spreadsheets turn 007 into 7 and long ids into 1.2E+15, but they leave this alone."""
    return "k" + digest(*place)[:12]


def open_sheet(path: Path) -> Sheet | None:
    """A sheet of marks, if it is there. Refuses one that cannot be read without guessing."""
    if not path.exists():
        return None
    sheet = read_sheet(path, ("student", "question", "mark"))
    check_format(sheet)
    for name in ("student", "question", "mark"):
        if [heading(cell) for cell in sheet.header.cells].count(name) != 1:
            raise ValueError(
                f"{path} needs one column headed {name!r}; mend its first row, "
                "or delete it to get back the one from the last run"
            )
    width, mark = len(sheet.header.cells), sheet.column("mark") or 0
    for row in sheet.rows:
        split = row[mark].strip().isdecimal() and row[mark + 1].isdecimal()
        if len(row.cells) > width and split and sheet.separator == ",":
            raise ValueError(
                f"{path}, line {row.line}, has a cell too many; "
                f"write {row[mark]}.{row[mark + 1]} for {row[mark]},{row[mark + 1]}"
            )
    return sheet


def cell_of(sheet: Sheet, row: Row, name: str) -> str:
    column = sheet.column(name)
    return "" if column is None else from_text(row[column])


def look_up(cell: str, students: Collection[str]) -> str | None:
    """The one student that a cell names, allowing for case and for dropped leading zeros."""
    if cell in students:
        return cell

    def plain(text: str) -> str:
        return re.sub(r"^0+(?=\d+$)", "", identifier(text))

    found = [student for student in students if plain(student) == plain(cell)]
    return found[0] if len(found) == 1 else None


def _line(sheet: Sheet, row: Row) -> _Line:
    names = ("student", "question", "answer", "mark", "comment", "changed", "key")
    line = _Line("", "")
    vars(line).update({name: cell_of(sheet, row, name) for name in names})
    line.question, line.key = line.question.strip().lower(), line.key.strip().lower()
    for i, cell in enumerate(row.cells):
        title = heading(sheet.header[i])
        if cell and (title not in _COLUMNS or sheet.column(title) != i):
            is_own = title not in ("", FORMAT_HEADING, *_COLUMNS) and sheet.column(title) == i
            line.extra[sheet.header[i] if is_own else f"column {i + 1}"] = cell
    return line


def _lines_of(sheet: Sheet, places: Collection[Place]) -> dict[Place, list[_Line]]:
    keys, students = {_row_key(p): p for p in places}, {student for student, _ in places}
    lines = defaultdict(list)
    for row in sheet.rows:
        if len(row.cells) <= (sheet.column("mark") or 0):
            continue  # Cut short before its mark, so the mark was not cleared on purpose.
        line = _line(sheet, row)
        place = keys.get(line.key.partition("-")[0])
        if place is None:
            place = (look_up(line.student, students) or line.student, line.question)
        elif (line.student, line.question) in places and (
            line.question != place[1] or not look_up(line.student, [place[0]])
        ):
            raise ValueError(
                f"{sheet.path}, line {row.line}: the key is for {place[0]} ({place[1]}), and not "
                "for this row; if some columns were sorted without the rest, undo that"
            )
        line.student, line.question = place
        lines[place].append(line)
    return lines


def update_marks(
    store: Store, assignment: Assignment, answers: Mapping[Place, str]
) -> tuple[dict[Place, Mark], list[str]]:
    """Bring the sheet up to date with ``answers``; return its marks, and what needs attention."""
    sheet = open_sheet(store.out / MARKS)
    saved = [_Line(**line) for line in store.load("marks").get("lines", [])]
    before = {(line.student, line.question): line for line in saved}
    typed = _lines_of(sheet, {*answers, *before}) if sheet else {}
    order = {name: i for i, name in enumerate(assignment.written)}
    kept, marks, problems = [], {}, defaultdict(list)
    for place in sorted({*answers, *before, *typed}, key=lambda p: (order.get(p[1], 1e9), p)):
        old, label = before.get(place), printable(f"{place[0]} ({place[1]})")
        lines = typed.get(place) or [old or _Line(*place)]
        lines = [line for line in lines if line.worked_on] or lines[:1]
        if old and old.mark.strip() and not any(line.mark.strip() for line in lines):
            problems["Marked before but now blank (earlier sheets are in backups/)"].append(label)
        if place in answers:
            for line in lines:
                _refresh(line, old, answers[place])
            maximum = assignment.written[place[1]].points
            marks[place], problem = _mark(lines, maximum)
            problems[problem].append(label)
        elif lines[0].worked_on:
            marks[place] = Mark(None)
            problems["Marks kept, but not counted, as there is no such answer now"].append(label)
        kept += lines if place in marks else []
    if assignment.written or sheet:
        _write(store, assignment, kept, sheet.separator if sheet else ",")
    problems.pop("", None)
    for other in ("marks.xlsx", "marks.ods", "marks.numbers"):
        if (store.out / other).exists() and any(mark.points is None for mark in marks.values()):
            problems["Only this file is read, so save your marks as CSV over it from"].append(other)
    return marks, [f"{MARKS}: {what}: {'; '.join(who)}." for what, who in problems.items()]


def _refresh(line: _Line, old: _Line | None, answer: str) -> None:
    key = f"{_row_key((line.student, line.question))}-{digest(answer)[:8]}"
    shown = line.key or (old.key if old else key)
    marked_again = old and old.changed and parse_number(old.mark) != parse_number(line.mark)
    if marked_again or not line.mark.strip():
        line.changed = ""
    if line.mark.strip() and shown != key and not line.changed.strip():
        line.changed = _CHANGED + (old.answer if old and old.key == shown else line.answer)
    line.answer, line.key = answer or NO_ANSWER, key


def _mark(lines: list[_Line], maximum: float) -> tuple[Mark, str]:
    given = [line for line in lines if line.mark.strip()]
    comment = " ".join(dict.fromkeys(line.comment.strip() for line in lines)).strip()
    values = {parse_number(line.mark) for line in given}
    if len(values) > 1:
        return Mark(None, comment), "Not counted, as two rows give different marks"
    points = values.pop() if values else None
    if given and (points is None or not 0 <= points <= maximum):
        return Mark(
            None, comment
        ), f"Not counted, as the mark is not a number from 0 to {maximum:g}"
    changed = any(line.changed.strip() for line in given)
    problem = "The answer has changed since you marked it, and the old mark counts until you look"
    return Mark(points, comment, changed), problem * changed


def _write(store: Store, assignment: Assignment, lines: list[_Line], separator: str) -> None:
    extra = list(dict.fromkeys(title for line in lines for title in line.extra))
    rows = [[*_COLUMNS, *extra, FORMAT_HEADING]]
    for line in lines:
        question = assignment.written.get(line.question)
        rubric = (
            "\n".join(f"[{n:g}] {text}" for text, n in question.rubric.items()) if question else ""
        )
        model = assignment.model_answers.get(line.question, "")
        out_of = format_number(question.points if question else None)
        texts = map(as_text, (line.student, line.question, line.answer, rubric, model))
        row = [*texts, out_of.replace(".", "," if separator == ";" else "."), line.mark]
        row += map(as_text, (line.comment, line.changed, line.key))
        rows.append([*row, *(line.extra.get(title, "") for title in extra), ""])
    # With the byte-order mark, Excel reads accents rightly and saves them back the same way.
    store.write(MARKS, codecs.BOM_UTF8 + to_csv(rows, separator).encode())
    store.save("marks", {"lines": [asdict(line) for line in lines]})
