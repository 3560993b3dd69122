"""Submissions to the sample assignment, and ways to read what grading wrote."""

import csv
import functools
import io
import tempfile
import zipfile
from pathlib import Path

from course_lib.grading import sample
from course_lib.grading.authoring.assignment import load
from course_lib.grading.sample.text import RIGHT
from course_lib.grading.submissions.notebooks import Cell, notebook_json

FULL = {"tempered_softmax": "4", "window_mask": "3", "n_scores": "1"}
# A test may be able to reach only one limit, or it would depend on which came first.
LITTLE_TIME = "\nfrom course_lib.grading import Limits\nLIMITS = Limits(seconds=0.5)\n"
LITTLE_MEMORY = (
    "\nfrom course_lib.grading import Limits\nLIMITS = Limits(seconds=600, memory_mb=150)\n"
)
# Over LITTLE_MEMORY for as long as it takes to be noticed. It would take 400 MB at the most.
HOG = "import time; hog = (bytearray(b'x') * 400 * 2**20, time.sleep(600))"


def write_assignment(folder, extra=""):
    sample.write_assignment(folder)
    with open(folder / "checks.py", "a") as checks:
        checks.write(extra)
    return folder


@functools.cache
def task():
    with tempfile.TemporaryDirectory() as folder:
        return load(write_assignment(Path(folder) / "ps1"))


def cells(*, before=(), after=(), **answers):
    """A correct notebook but for ``answers``, with scratch cells before and after them."""
    made = sample.answered(task(), RIGHT | answers)
    first, last = (
        [Cell("code", s, f"{id(group)}-{i}") for i, s in enumerate(group)]
        for group in (before, after)
    )
    return made[:3] + first + made[3:] + last


def notebook(**changes):
    return notebook_json(cells(**changes), {})


def softmax_with(line):
    """The correct softmax, with one more line at the start of its body."""
    return RIGHT["tempered_softmax"].replace("    shifted =", f"    {line}\n    shifted =")


def hand_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read_rows(path, delimiter=","):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def grades(out):
    return {row["student"]: row for row in read_rows(out / "grades.csv")}


def marks_of(row):
    return {name: row[name] for name in FULL}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
