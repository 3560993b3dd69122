"""A small assignment and a generated class, to show the whole flow and to test it."""

import random
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from course_lib.files import read_text, replacing, write_text
from course_lib.grading.authoring.assignment import Assignment, load
from course_lib.grading.marking.sheets import to_csv
from course_lib.grading.sample.text import CELLS, RIGHT, TITLE, WRONG
from course_lib.grading.submissions import written
from course_lib.grading.submissions.notebooks import Cell, notebook_json

__all__: list[str] = []

SIZE = 24
_SCRATCH = ("%matplotlib inline\n!pip install numpy", "print(weights)", "import os\nos._exit(1)")


def write_assignment(folder: Path) -> Path:
    cells = [Cell(kind, source.strip(), f"cell-{i}") for i, (kind, source) in enumerate(CELLS)]
    write_text(folder / "assignment.ipynb", notebook_json(cells, {}))
    write_text(folder / "checks.py", read_text(Path(__file__).with_name("checks.py")))
    return folder


def answered(task: Assignment, answers: Mapping[str, str]) -> list[Cell]:
    """The student's notebook with these answers typed in, each in place of its whole cell."""
    sources = {f"cell-{task.homes[n]}": text for n, text in answers.items() if n in task.homes}
    for cell in task.handed_out:
        if (name := written.name_of(cell) or "") in answers:
            sources[cell.id] = cell.source.replace(written.PLACEHOLDER, answers[name])
    return [replace(c, source=sources.get(c.id, c.source).strip()) for c in task.handed_out]


def random_answers(rng: random.Random) -> dict[str, str]:
    """Answers that are right a little over half of the time, and now and then left out."""
    return {
        name: right if rng.random() < 0.55 else rng.choice(WRONG[name])
        for name, right in RIGHT.items()
        if rng.random() < 0.95
    }


def write_class(folder: Path) -> tuple[Path, Path, Path]:
    """Write the assignment, a Canvas download and a Canvas export, and return their paths.

    What is already there stays, so running the sample again shows a second run.
    """
    paths = folder / "attention-warm-up", folder / "submissions.zip", folder / "canvas-export.csv"
    assignment, download, export = paths
    if not assignment.exists():
        write_assignment(assignment)
    if not download.exists():
        with replacing(download) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, content in _submissions(load(assignment)).items():
                archive.writestr(name, content, zipfile.ZIP_DEFLATED)
    if not export.exists():
        rows = [
            ["Student", "ID", "SIS Login ID", "Section", f"{TITLE} (501)"],
            ["    Points Possible", "", "", "", "10.00"],
            *([f"student-{n:03}", f"{1000 + n}", f"s{n:03}", "A", ""] for n in range(1, SIZE + 2)),
        ]
        write_text(export, to_csv(rows))
    return paths


def _submissions(task: Assignment) -> dict[str, str]:
    rng, files = random.Random(0), {}
    for n in range(1, SIZE + 1):
        cells = answered(task, random_answers(rng))
        if n % 7 == 0:
            cells.insert(3, Cell("code", _SCRATCH[n // 7 - 1], "scratch"))
        start = f"student{n:03}{'_LATE' if n == 5 else ''}_{1000 + n}_{7000 + n}_attention-warm-up"
        text = notebook_json(cells, {})
        if n == 12:
            files[f"{start}.pdf"] = "%PDF-1.7\n"
        else:
            files[f"{start}.ipynb"] = text[:900] if n == 18 else text
    return files
