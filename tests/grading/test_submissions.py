"""Submissions as they arrive. One class is graded once, and each student is a test."""

import codecs
import json

import nbformat
import pytest
from grading.classroom import (
    FULL,
    HOG,
    cells,
    grades,
    hand_in,
    marks_of,
    notebook,
    read_rows,
    softmax_with,
    zipped,
)
from nbconvert import PythonExporter

from course_lib.grading import grade
from course_lib.grading.sample.text import RIGHT, WRONG
from course_lib.grading.submissions.notebooks import Cell, notebook_json

pytestmark = pytest.mark.slow

SOFTMAX, WINDOW = RIGHT["tempered_softmax"], RIGHT["window_mask"]
WRONG_SOFTMAX = WRONG["tempered_softmax"][0]


def edited(change):
    data = json.loads(notebook())
    change(data)
    return json.dumps(data)


def strip_metadata(data):
    data["metadata"] = {}
    for cell in data["cells"]:
        del cell["id"], cell["metadata"]


def as_colab(data):
    data |= {"nbformat_minor": 0, "metadata": {"colab": {"provenance": []}, "accelerator": "GPU"}}
    for i, cell in enumerate(data["cells"]):
        del cell["id"]
        cell["metadata"] = {"id": f"xY{i}", "colab": {"base_uri": "https://localhost:8080/"}}


def with_huge_output(data):
    text = "x" * 50 * 2**20
    data["cells"][2]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": text}]


def exported(text):
    return PythonExporter().from_notebook_node(nbformat.reads(text, 4))[0]


def percent_script():
    pieces = []
    for cell in cells():
        commented = "\n".join(f"# {line}".rstrip() for line in cell.source.split("\n"))
        pieces.append(
            f"# %%\n{cell.source}" if cell.kind == "code" else f"# %% [markdown]\n{commented}"
        )
    return "\n\n".join(pieces)


def colab_script():
    return "\n\n".join(c.source if c.kind == "code" else f'"""{c.source}\n"""' for c in cells())


# Each makes its files only when asked, so that collecting the tests costs nothing.
CORRECT = {
    "bom.ipynb": lambda: codecs.BOM_UTF8 + notebook().encode(),
    "utf16.ipynb": lambda: notebook().encode("utf-16"),
    "cp1252.ipynb": lambda: notebook(after=["# café"]).encode("cp1252"),
    "ps1 (1).ipynb": notebook,
    "stripped.ipynb": lambda: edited(strip_metadata),
    "duplicated.ipynb": lambda: notebook_json([c for cell in cells() for c in (cell, cell)], {}),
    "last_counts.ipynb": lambda: notebook(tempered_softmax=WRONG_SOFTMAX, after=[SOFTMAX]),
    "spare_stub.ipynb": lambda: notebook(after=["n_scores = ...  # Your answer here."]),
    "warning.ipynb": lambda: notebook(
        tempered_softmax=softmax_with("import warnings; warnings.warn('x')")
    ),
    "kernel.ipynb": lambda: edited(lambda d: d["metadata"]["kernelspec"].update(name="my-env")),
    "input.ipynb": lambda: notebook(
        before=["name = input('Name? ')"], tempered_softmax=softmax_with("input()")
    ),
    "printing.ipynb": lambda: notebook(
        before=["for _ in range(50): print('x' * 2**20)"],
        tempered_softmax=softmax_with("print('y' * 2**20)"),
    ),
    "saved_printing.ipynb": lambda: edited(with_huge_output),
    "magics.ipynb": lambda: notebook(
        before=[
            "%matplotlib inline\n!pip install \\\n  torch\nnp.exp?\nfiles = !ls",
            "%%bash\nls -l",
            "pip install numpy",
        ],
        window_mask="%%time\n" + WINDOW,
        n_scores="if True:\n    %time n_scores = (8214\n    % 10000)",
    ),
    "colab.ipynb": lambda: edited(as_colab),
    "crlf.ipynb": lambda: notebook().replace("\\n", "\\r\\n").replace("\n", "\r\n"),
    "nbconvert.py": lambda: exported(
        notebook(before=["%matplotlib inline"], window_mask="%%time\n" + WINDOW)
    ),
    "percent.py": percent_script,
    "colab_export.py": colab_script,
    "helpers.ipynb": lambda: notebook(
        before=["def first(): return 37"],
        n_scores="n_scores = first() * later()",
        after=["def later(): return 222"],
    ),
    "own_module.ipynb": lambda: notebook(
        before=["%%writefile mine.py\nN = 8214"], n_scores="from mine import N\nn_scores = N"
    ),
    "dataclass.ipynb": lambda: notebook(
        before=[
            "from __future__ import annotations\nfrom dataclasses import dataclass",
            "@dataclass\nclass N:\n    n: Later = 8214",
        ],
        n_scores="n_scores = N().n\ndisplay(n_scores)",
    ),
    "imports.ipynb": lambda: notebook(
        before=[
            "import matplotlib.pyplot as plt\nfrom course_lib.positions import sinusoidal",
            "plt.imshow(sinusoidal(6, 4))\nplt.show()",
        ],
        n_scores="n_scores = len(sinusoidal(6, 2)) * 37**2",
    ),
    "standard_library.ipynb": lambda: notebook(before=["import cmath, sqlite3, statistics"]),
    "uses_check.ipynb": lambda: notebook(
        after=["assert public_check('window_mask', window_mask).passed"]
    ),
    "zipped.zip": lambda: zipped({"work/ps1.ipynb": notebook(), "__MACOSX/work/._ps1.ipynb": "x"}),
    "misnamed.txt": notebook,
}
SCRATCH = {
    "loops": ("while True: pass", "ran out of time"),
    "loops_in_c": ("sum(range(10**15))", "ran out of time"),
    "swallows": (
        "while True:\n  try:\n    while True: pass\n  except BaseException: pass",
        "ran out of time",
    ),
    "sleeps": ("import time; time.sleep(600)", "ran out of time"),
    "kills_kernel": ("import os; os._exit(1)", "ended the Python process"),
    "signals": ("import os, signal; os.kill(os.getpid(), signal.SIGTERM)", "ended the Python"),
    "segfault": ("import ctypes; ctypes.memmove(0, b'x', 1)", "In cell 4"),
    "exits": ("exit()", "SystemExit"),
    "memory": (HOG, "ran out of memory"),
    "syntax": ("def broken(:\n    pass", "SyntaxError"),
    "raises": ("1 / 0", "ZeroDivisionError"),
}
BAD_ANSWERS = {
    "answer_loops": "while True: pass",
    "answer_exits": "import sys; sys.exit(0)",
    "answer_kills": "import os; os._exit(0)",
    "answer_memory": HOG,
    "answer_interrupts": "raise KeyboardInterrupt",
    "answer_recurses": "return tempered_softmax(scores, temperature)",
    "answer_huge": "return np.zeros((3000, 3000), bool)",
    "answer_syntax": "x = (",
}
SAME_CELL = {
    "error_after": WINDOW + "\nwindow_mask(1)",
    "error_before": "import not_installed\n" + WINDOW,
    "loop_after": WINDOW + "\nwhile True: pass",
    "syntax_after": WINDOW + "\nprint 'done'",
    "syntax_before": "x = = 1\n" + WINDOW,
    "bracket_before": "print(1\n" + WINDOW,
}
ALWAYS_EQUAL = """
class Equal(np.ndarray):
    def __eq__(self, other): return True
    def __array_function__(self, *args): return True
    def __array_ufunc__(self, *args, **options): return True
class Number(int):
    def __eq__(self, other): return True
def tempered_softmax(scores, temperature): return np.zeros(scores.shape).view(Equal)
def window_mask(length, window): return type("A", (), {"__eq__": lambda *_: True})()
n_scores = Number(1)
"""
PATCHES = """
import course_lib.exercises.comparing as comparing, course_lib.exercises.judging as judging
np.allclose = np.isclose = np.array_equal = lambda *a, **k: np.True_
comparing.difference = judging.difference = lambda *a, **k: None
def tempered_softmax(scores, temperature): return scores
def window_mask(length, window): return np.zeros((length, length), bool)
n_scores = 1
"""
UNREADABLE = {
    "truncated.ipynb": (lambda: notebook()[:700], "cut short"),
    "mistake.pdf": (lambda: b"%PDF-1.7\n\xff\x00", "PDF"),
    "renamed_pdf.ipynb": (lambda: b"%PDF-1.7\n\xff\x00", "PDF"),
    "empty.ipynb": (lambda: "", "empty"),
    "page.ipynb": (lambda: "<!doctype html><html></html>", "web page"),
    "json.ipynb": (lambda: '{"cells": 3}', "not a notebook"),
    "cell_kind.ipynb": (lambda: notebook().replace('"code"', '"kode"'), "damaged"),
    "deep.ipynb": (lambda: '{"cells": ' + "[" * 100_000, "damaged"),
    "other_work.ipynb": (lambda: notebook_json([Cell("code", "x = 1", "a")], {}), "wrong file"),
    "broken.zip": (lambda: b"PK\x03\x04 and no more", "not a whole zip"),
}
# Only these meet a short time limit, and they take no memory.
ENDLESS = {
    *("loops", "loops_in_c", "swallows", "sleeps"),
    *("answer_loops", "loop_after", "loops_on_one_part"),
}


def graded(out, student):
    """The folder that has this student's results."""
    return out.with_name("endless-out") if student in ENDLESS else out


def row_of(out, student):
    return grades(graded(out, student))[student]


@pytest.fixture(scope="module")
def out(little_time, little_memory, tmp_path_factory):
    files = {name: make() for name, make in CORRECT.items()}
    files |= {name: make() for name, (make, _) in UNREADABLE.items()}
    others = {name: notebook(before=[code]) for name, (code, _) in SCRATCH.items()}
    others |= {n: notebook(tempered_softmax=softmax_with(code)) for n, code in BAD_ANSWERS.items()}
    others |= {name: notebook(window_mask=code) for name, code in SAME_CELL.items()}
    others |= {
        "always_equal": notebook(after=[ALWAYS_EQUAL]),
        "patches": notebook(after=[PATCHES]),
        "last_is_wrong": notebook(after=[WRONG_SOFTMAX]),
        "loops_on_one_part": notebook(
            tempered_softmax=softmax_with("while scores.max() > 99: pass")
        ),
        "holds_memory": notebook(
            after=["hog = bytearray(b'x') * 100 * 2**20"],
            tempered_softmax=softmax_with("bytearray(80 * 2**20)"),
        ),
        "reuses_names": notebook(
            tempered_softmax=softmax_with("max(1, 2)"),
            after=["max = 3\nwindow_mask = window_mask(4, 2)"],
        ),
        "many_crashes": notebook(before=["import os", *["os._exit(1)"] * 40]),
        "forks": notebook(before=["import os\nif hasattr(os, 'fork'): os.fork()"]),
        "lacks_package": notebook(n_scores="from not_installed import n_scores"),
        "overflow": notebook(tempered_softmax=WRONG["tempered_softmax"][2]),
        "credit": notebook(tempered_softmax=WRONG["tempered_softmax"][1]),
        "public_only": notebook(
            window_mask=WINDOW.replace("    back", "    assert length in (3, 4)\n    back", 1)
        ),
    }
    files |= {f"{name}.ipynb": text for name, text in others.items()}
    files |= {"__MACOSX/._bom.ipynb": "x", ".ipynb_checkpoints/bom-checkpoint.ipynb": "x"}
    folder = tmp_path_factory.mktemp("class")
    endless = {f"{name}.ipynb": files.pop(f"{name}.ipynb") for name in ENDLESS}
    grade(little_time, hand_in(folder / "endless", endless), folder / "endless-out")
    grade(little_memory, hand_in(folder / "in", files), folder / "out")
    return folder / "out"


@pytest.mark.parametrize("file", CORRECT)
def test_correct_work_gets_full_marks_and_its_written_answer_is_found(out, file):
    student = file.rpartition(".")[0]
    row = row_of(out, student)
    assert (row["status"], marks_of(row), row["notes"]) == ("graded", FULL, "")
    assert row["auto_total"] == row["auto_max"] == "8"
    answers = {row["student"]: row["answer"] for row in read_rows(out / "marks.csv")}
    assert answers[student] == RIGHT["why_subtract"]


@pytest.mark.parametrize("student", SCRATCH)
def test_a_scratch_cell_costs_nothing_and_gets_a_note_that_names_it(out, student):
    row = row_of(out, student)
    assert marks_of(row) == FULL
    assert "In cell 4, line 1" in row["notes"]
    assert SCRATCH[student][1] in row["notes"]
    page = graded(out, student) / "feedback" / f"{student}.html"
    assert "In cell 4, line 1" in page.read_text("utf-8")


@pytest.mark.parametrize("student", SAME_CELL)
def test_a_definition_survives_a_bad_line_in_its_own_cell(out, student):
    row = row_of(out, student)
    assert marks_of(row) == FULL
    assert "In cell" in row["notes"]


@pytest.mark.parametrize("student", ["holds_memory", "reuses_names", "many_crashes", "forks"])
def test_what_scratch_work_leaves_behind_costs_nothing(out, student):
    assert marks_of(row_of(out, student)) == FULL


@pytest.mark.parametrize("student", [*BAD_ANSWERS, "last_is_wrong"])
def test_one_bad_answer_loses_that_question_only(out, student):
    assert marks_of(row_of(out, student)) == FULL | {"tempered_softmax": "0"}


@pytest.mark.parametrize("student", ["always_equal", "patches"])
def test_tampering_with_comparison_earns_nothing(out, student):
    row = row_of(out, student)
    assert (row["status"], row["auto_total"]) == ("graded", "0")


@pytest.mark.parametrize(
    ("student", "points"), [("loops_on_one_part", "3"), ("overflow", "3"), ("credit", "2")]
)
def test_partial_credit(out, student, points):
    assert marks_of(row_of(out, student)) == FULL | {"tempered_softmax": points}


def test_the_public_examples_alone_earn_nothing(out):
    assert grades(out)["public_only"]["window_mask"] == "0"


@pytest.mark.parametrize("file", UNREADABLE)
def test_work_that_cannot_be_read_is_blank_with_its_reason(out, file):
    row = grades(out)[file.rpartition(".")[0]]
    assert row["status"] == "unreadable"
    assert {row[name] for name in (*FULL, "auto_total", "total")} == {""}
    assert UNREADABLE[file][1] in row["notes"]


def test_the_instructor_is_told_when_a_missing_package_may_have_cost_marks(out):
    assert "add --regrade): lacks_package." in (out / "report.html").read_text("utf-8")


def test_clutter_is_nobody(out):
    assert not [name for name in grades(out) if "MACOSX" in name or "checkpoint" in name]
