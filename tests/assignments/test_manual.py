"""The example in the manual is an assignment that works."""

import csv
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_lib import grading


@pytest.mark.slow
def test_the_example_is_released_and_graded_as_described(repository, tmp_path):
    manual = (repository / "docs" / "writing-assignments.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```(python|markdown)\n(.*?)```", manual, re.S)
    make = {"python": new_code_cell, "markdown": new_markdown_cell}
    folder, submissions = tmp_path / "mine", tmp_path / "class"
    folder.mkdir()
    submissions.mkdir()
    (folder / "checks.py").write_text(blocks[0][1], encoding="utf-8")
    cells = [make[kind](source) for kind, source in blocks[1:]]
    nbformat.write(new_notebook(cells=cells), folder / "assignment.ipynb")

    released = grading.release(folder, tmp_path / "released").read_text(encoding="utf-8")
    assert "return ids[1]" in released
    assert not any(secret in released for secret in ("ids[-1]", "12 - 1", "Counts grow"))
    answers = {
        "right": "[c / max(1, sum(counts)) for c in counts]",
        "zeros": "counts / sum(counts)",
        "percentages": "100 * counts / max(1, sum(counts))",
    }
    for student, answer in answers.items():
        work = released.replace("raise NotImplementedError", f"return {answer}")
        (submissions / f"{student}.ipynb").write_text(work, encoding="utf-8")
    grading.grade(folder, submissions, tmp_path / "marked")
    with (tmp_path / "marked" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        totals = {row["student"]: float(row["auto_total"]) for row in csv.DictReader(file)}
    assert totals == {"right": 4, "zeros": 3, "percentages": 2}
