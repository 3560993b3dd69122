"""An output folder of ``grade`` that is half marked, for each way of handing in."""

import csv
import html
import io
import shutil
import tempfile
from pathlib import Path
from typing import Any

from tools.record_release import write_json
from tools.record_release.assignment import ANSWERS, grade_class

Rows = list[dict[str, str]]

QUESTION = "why_subtract"
OWN_COLUMN = "second marker"
# The name of student n's file, and the separator that the instructor's spreadsheet writes.
SOURCES = {
    "folder": ("student00{n}.ipynb", ","),
    "canvas": ("student00{n}_100{n}_700{n}_warm-up.ipynb", ","),
    "moodle": ("Student 00{n}_50{n}_assignsubmission_file/warm-up.ipynb", ";"),
}
# Each student's work, then the mark, the comment and the added cell that are typed beside it.
CLASS = {
    1: ("right", "2", 'Clear; "très bien", and\nshort.', "agreed"),
    2: ("some parts right", "0.5", "Why does it cancel?", ""),
    3: ("credited mistake", "1", "Marked before the answer changed.", ""),
    4: ("right", "1.5", "Marked before the file went.", "seen"),
    5: ("wrong", "0", "", ""),
    6: ("untouched", "", "A comment with no mark yet.", ""),
}
CHANGES, GOES, UNMARKED = 3, 4, 6
OVERRIDES = [
    (2, "n_scores", "0.5", "Shown on paper."),
    (4, "window_mask", "2", "Handed in late."),
    (5, "total", "7.5", "Agreed after an appeal."),
]


def read_sheet(path: Path) -> tuple[Rows, str]:
    """The rows by the names of the columns, and the separator."""
    text = path.read_bytes().decode("utf-8-sig")
    separator = max(",;\t", key=text.partition("\n")[0].count)
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=separator)), separator


def write_sheet(path: Path, rows: Rows, separator: str) -> None:
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if cell.strip() else None


def observe(out: Path, columns: list[str], phrases: list[str]) -> dict[str, Any]:
    """For each student: these columns of the grades, their marks, and the phrases fed back."""
    seen: dict[str, Any] = {}
    for row in read_sheet(out / "grades.csv")[0]:
        [page] = (out / "feedback").glob(f"{row['student'].replace(' ', '?')}*.html")
        text = html.unescape(page.read_text(encoding="utf-8"))
        seen[row["student"]] = {
            "status": row["status"],
            "grades": {name: number(row[name]) for name in columns},
            "feedback": [phrase for phrase in phrases if phrase in text],
            "marks": [],
        }
    for row in read_sheet(out / "marks.csv")[0]:
        seen[row["student"]]["marks"].append(
            {
                **{name: row.get(name) for name in ("question", "answer", "comment", OWN_COLUMN)},
                "mark": number(row["mark"]),
                "changed": [p for p in phrases if p in row["changed"]] if row["changed"] else None,
            }
        )
    return seen


def type_marks(out: Path, marks: dict[str, str]) -> None:
    rows, separator = read_sheet(out / "marks.csv")
    rows = [row | {"mark": marks.get(row["student"], row["mark"])} for row in rows]
    write_sheet(out / "marks.csv", rows, separator)


def write(folder: Path) -> None:
    for source, (pattern, separator) in SOURCES.items():
        write_class(folder.parent / "assignment", folder / source, pattern, separator)


def write_class(task: Path, folder: Path, pattern: str, separator: str) -> None:
    out, point = folder / "out", "," if separator == ";" else "."
    work = {n: ANSWERS[kind] | {QUESTION: f"First answer {n}."} for n, (kind, *_) in CLASS.items()}
    grade_class(task, {pattern.format(n=n): answers for n, answers in work.items()}, out)

    rows = read_sheet(out / "marks.csv")[0]
    students = dict(zip(CLASS, (row["student"] for row in rows), strict=True))
    for row, (_, mark, comment, own) in zip(rows, CLASS.values(), strict=True):
        row |= {"mark": mark.replace(".", point), "comment": comment, OWN_COLUMN: own}
    write_sheet(out / "marks.csv", rows, separator)
    blank = dict.fromkeys((out / "overrides.csv").read_text("utf-8-sig").strip().split(","), "")
    overrides = [
        blank | {"student": students[n], "question": q, "mark": m.replace(".", point), "comment": c}
        for n, q, m, c in OVERRIDES
    ]
    write_sheet(out / "overrides.csv", overrides, separator)

    work[CHANGES][QUESTION] = "Second answer."
    everyone = {pattern.format(n=n): answers for n, answers in work.items()}
    gone = pattern.format(n=GOES)
    grade_class(task, {name: everyone[name] for name in everyone if name != gone}, out)

    columns = [*ANSWERS["right"], QUESTION, "auto_total", "auto_max", "to_mark", "total", "max"]
    phrases = [f"First answer {CHANGES}.", *(entry[3] for entry in OVERRIDES)]
    phrases += [comment for _, _, comment, _ in CLASS.values() if comment]
    typed_later = {students[UNMARKED]: f"1{point}5"}
    expected = {"files": everyone, "gone": gone, "typed later": typed_later}
    expected |= {"columns": columns, "phrases": phrases, "as left": observe(out, columns, phrases)}
    with tempfile.TemporaryDirectory() as scratch:
        later = shutil.copytree(out, Path(scratch, "out"))
        type_marks(later, typed_later)
        grade_class(task, everyone, later)
        expected["carried on"] = observe(later, columns, phrases)
    write_json(folder / "expected.json", expected)
    # Every run writes the pages afresh, and they are most of the folder's size.
    shutil.rmtree(out / "feedback")
    (out / "report.html").unlink()
