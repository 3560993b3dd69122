"""An assignment's folder, its handout and its nbgrader source, and what they make of answers.

The assignment is the sample, with one more question for the parts of the format that it lacks:
a data file, a module beside ``checks.py``, limits, and every kind of value that can be stored.
"""

import ast
import contextlib
import csv
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from course_lib.grading import grade
from tools.record_release import course, write_json

Answers = dict[str, str]
"""For each question, the text that a student puts in its cell."""

NAME = "warm-up"
SOFTMAX = """\
def tempered_softmax(scores, temperature):
    weights = np.exp({})
    return weights / weights.sum(axis=-1, keepdims=True)"""
SHIFTED = "(scores - scores.max(axis=-1, keepdims=True))"
WINDOW = """\
def window_mask(length, window):
    back = np.arange(length)[:, None] - np.arange(length)
    return (back {} 0) & (back {})"""
DESCRIBE = """\
def describe(words):
    return {{
        "words": set(words),
        "pairs": {{frozenset(pair) for pair in zip(words, words[1:])}},
        "bytes": [word.encode() for word in words],
        "lengths": np.array([len(word) for word in words], dtype=int),
        "shortest": (min(map(len, words), default={}), None),
    }}"""
RIGHT_DESCRIBE = DESCRIBE.format("np.inf")

ANSWERS: dict[str, Answers] = {
    "untouched": {},
    "not attempted": {
        "tempered_softmax": "def tempered_softmax(scores, temperature): raise NotImplementedError",
        "window_mask": WINDOW.format(">=", "<= window"),
        "n_scores": "n_scores = ...",
        "describe": "def describe(words): raise NotImplementedError",
    },
    "right": {
        "tempered_softmax": SOFTMAX.format(f"{SHIFTED} / temperature"),
        "window_mask": WINDOW.format(">=", "< window"),
        "n_scores": "n_scores = 6 * 37**2",
        "describe": RIGHT_DESCRIBE,
    },
    "some parts right": {
        "tempered_softmax": SOFTMAX.format("scores / temperature"),
        "window_mask": WINDOW.format(">=", "< min(window, length - 1)"),
        "describe": DESCRIBE.format("0"),
    },
    "credited mistake": {"tempered_softmax": SOFTMAX.format(f"{SHIFTED} * temperature")},
    "wrong": {
        "tempered_softmax": SOFTMAX.format("0 * scores"),
        "window_mask": WINDOW.format(">", "<= window"),
        "n_scores": "n_scores = 37 * 37",
        "describe": "def describe(words):\n    return {}",
    },
}

MORE_CHECKS = """
from describing import describe

from course_lib.grading import Limits

FORMAT = 1
LIMITS = Limits(seconds=20, memory_mb=512, processes=32)
QUESTIONS.append(
    Question(
        Exercise(
            name="describe",
            title="Describing words",
            kind="implement",
            difficulty="core",
            minutes=5,
            reference=describe,
            probes=lambda rng: [(["un", "café"],), ([],)],
        ),
        hidden=[
            Part("some words", 1.5, lambda rng: [(["a", "black", "猫", "a"],)]),
            Part("one word or none", 0.5, lambda rng: [(["mat"],), ([],)]),
        ],
    )
)
"""


def filled(path: Path, answers: Answers) -> nbformat.NotebookNode:
    """The notebook with each answer in place of its question's cell, or under its label."""
    notebook = nbformat.read(path, 4)
    for name, answer in answers.items():
        home = re.compile(rf"^(def {name}\(|{name} =|\*\*Answer: {name}\*\*.*)", re.MULTILINE)
        [cell] = [cell for cell in notebook.cells if home.search(cell.source)]
        label = cell.source.partition("\n")[0]
        cell.source = answer if cell.cell_type == "code" else f"{label}\n\n{answer}"
    return notebook


def cell_values(path: Path, answers: Answers) -> list[tuple[nbformat.NotebookNode, Any]]:
    """Run the filled notebook in this process, and return the value of each cell that has one."""
    names: dict[str, Any] = {}
    values = []
    with contextlib.chdir(path.parent):
        for cell in filled(path, answers).cells:
            body = ast.parse(cell.source).body if cell.cell_type == "code" else []
            last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
            exec(ast.unparse(ast.Module(body, [])), names)
            if last:
                values.append((cell, eval(ast.unparse(last), names)))
    return values


def handout(folder: Path) -> Path:
    return folder / "handout" / f"{NAME}.ipynb"


def public_checks(folder: Path, answers: Answers) -> dict[str, str]:
    """The status that the handout's check gives each question."""
    return {result.name: result.status for _, result in cell_values(handout(folder), answers)}


def nbgrader_points(folder: Path, answers: Answers) -> dict[str, float]:
    """The value of each graded cell, which nbgrader takes as its points.

    This notebook holds the solutions, so they stand in for any answer that is left out.
    """
    source = folder / "nbgrader" / "source" / NAME / f"{NAME}.ipynb"
    graded = ((cell.metadata.nbgrader, value) for cell, value in cell_values(source, answers))
    return {facts.grade_id: value for facts, value in graded if facts.grade}


def grade_class(folder: Path, files: dict[str, Answers], out: Path) -> None:
    """Grade filled copies of the handout in ``folder``, each under its name in ``files``."""
    with tempfile.TemporaryDirectory() as submissions:
        for name, answers in files.items():
            Path(submissions, name).parent.mkdir(exist_ok=True)
            notebook = filled(handout(folder), answers)
            nbformat.write(notebook, Path(submissions, name))
        grade(folder / NAME, submissions, out, jobs=1)


def graded_points(folder: Path, work: dict[str, Answers]) -> dict[str, dict[str, float]]:
    """What ``grade`` gives each filled handout for each checked question."""
    students = {f"student{number:03}": name for number, name in enumerate(work, start=1)}
    with tempfile.TemporaryDirectory() as out:
        grade_class(folder, {f"{s}.ipynb": work[name] for s, name in students.items()}, Path(out))
        with open(Path(out, "grades.csv"), encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
    return {students[row["student"]]: {q: float(row[q]) for q in work["right"]} for row in rows}


def write(folder: Path) -> None:
    task = folder / NAME
    with tempfile.TemporaryDirectory() as sample:
        course("grade", "--sample", "--out", sample)
        [checks] = Path(sample).glob("*/checks.py")
        shutil.copytree(checks.parent, task)
    add_question(task)
    course("release", task, "--out", folder / "handout")
    course("release", task, "--out", folder / "nbgrader", "--for", "nbgrader")
    points = graded_points(folder, ANSWERS)
    seen = {
        name: {
            "answers": answers,
            "public checks": public_checks(folder, answers),
            "points": points[name],
            "nbgrader points": nbgrader_points(folder, answers),
        }
        for name, answers in ANSWERS.items()
    }
    write_json(folder / "expected.json", seen)


def add_question(task: Path) -> None:
    (task / "files").mkdir()
    (task / "files" / "words.txt").write_bytes(b"a black dog\n")
    (task / "describing.py").write_bytes(f"import numpy as np\n\n\n{RIGHT_DESCRIBE}\n".encode())
    with open(task / "checks.py", "ab") as checks:
        checks.write(MORE_CHECKS.encode())
    notebook = nbformat.read(task / "assignment.ipynb", 4)
    head, _, body = RIGHT_DESCRIBE.partition("\n")
    cells = {
        "words": 'with open("files/words.txt") as file:\n    words = file.read().split()',
        "describe": f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION",
    }
    notebook.cells += [nbformat.v4.new_code_cell(text, id=name) for name, text in cells.items()]
    nbformat.write(notebook, task / "assignment.ipynb")
