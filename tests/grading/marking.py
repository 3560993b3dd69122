"""What markers do to sheets."""

import csv

import openpyxl
from grading.classroom import read_rows, task

from course_lib.grading.marking.marks import update_marks
from course_lib.grading.store import Store

Q = "why_subtract"
ANSWERS = {("007", Q): "Ça s'annule: α;\n=1+1", ("20260000000012345", Q): "b", ("é", Q): "c"}


def save(path, rows, encoding="utf-8", delimiter=","):
    with open(path, "w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def update(out, answers=ANSWERS):
    marks, problems = update_marks(Store(out), task(), answers, {})
    return {student: mark.points for (student, _), mark in marks.items()}, " ".join(problems)


def type_in(out, marks, **others):
    rows = read_rows(out / "marks.csv")
    save(
        out / "marks.csv", [r | others | {"mark": marks.get(r["student"], r["mark"])} for r in rows]
    )


def save_workbook(path, *tabs):
    """As Excel would: with numbers as numbers, and nothing in an empty cell."""

    def typed(cell):
        is_number = isinstance(cell, str) and cell.replace(".", "", 1).isdecimal()
        return float(cell) if is_number else cell or None

    book = openpyxl.Workbook()
    book.active["A1"] = "A first tab, of notes"
    for rows in tabs:
        tab = book.create_sheet()
        for row in [list(rows[0]), *(row.values() for row in rows)]:
            tab.append(list(map(typed, row)))
    book.save(path)
