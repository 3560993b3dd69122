"""The notebooks that each release gave out run on today's library."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from released.comparing import in_each_release

from course_lib.book import offline
from tools.record_release import assignment, read_json


@pytest.fixture
def run_fresh(tmp_path):
    """Run cells in a new process, in ``tmp_path``, and return what went wrong."""

    def run(cells):
        settings = {"OMP_NUM_THREADS": "1", "MPLBACKEND": "agg", "PYTHONUTF8": "1"}
        done = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("kernel.py")],
            input=json.dumps(cells),
            cwd=tmp_path,
            env=os.environ | settings | {"IPYTHONDIR": str(tmp_path / ".ipython")},
            capture_output=True,
            encoding="utf-8",
        )
        return f"exit status {done.returncode}\n{done.stderr}" if done.returncode else None

    return run


@pytest.mark.slow
@in_each_release("lessons/*.json")
def test_a_lesson_runs_and_its_asserts_hold(path, run_fresh):
    cells = read_json(path)
    tagged = {name for name, cell in cells.items() if "pretrained" in cell.get("tags", ())}
    reason = offline.reason_to_skip() if tagged else None
    skipped = tagged if reason else ()
    failure = run_fresh({name: cells[name]["source"] for name in cells if name not in skipped})
    assert failure is None, failure
    if reason:
        pytest.skip(f"only the cells that are not tagged pretrained were run: {reason}")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("assert 1 > 2", "AssertionError"),
        ("class Figure:\n    def _repr_html_(self): return 1 / 0\nFigure()", "ZeroDivisionError"),
    ],
    ids=["an assert", "a figure"],
)
def test_a_cell_that_fails_or_cannot_be_drawn_is_noticed(source, words, run_fresh):
    failure = run_fresh({"cell 1": "1 + 1", "cell 2": source, "cell 3": "2 + 2"})
    assert "cell 2 failed" in failure
    assert words in failure


@in_each_release("assignment")
def test_a_handout_runs_untouched(path, run_fresh, tmp_path):
    handout = assignment.handout(path)
    shutil.copytree(handout.parent, tmp_path, dirs_exist_ok=True)
    cells = nbformat.read(handout, 4).cells
    failure = run_fresh({cell.id: cell.source for cell in cells if cell.cell_type == "code"})
    assert failure is None, failure


@in_each_release("assignment")
def test_a_handout_s_checks_pass_right_answers_and_fail_wrong_ones(path):
    for name, case in read_json(path / "expected.json").items():
        assert assignment.public_checks(path, case["answers"]) == case["public checks"], name


@in_each_release("assignment")
def test_an_nbgrader_source_gives_the_same_points(path):
    for name, case in read_json(path / "expected.json").items():
        assert assignment.nbgrader_points(path, case["answers"]) == case["nbgrader points"], name


@in_each_release("assignment")
def test_filled_handouts_get_the_same_points_from_the_assignment_s_folder(path):
    cases = read_json(path / "expected.json")
    points = assignment.graded_points(path, {name: cases[name]["answers"] for name in cases})
    assert points == {name: cases[name]["points"] for name in cases}
