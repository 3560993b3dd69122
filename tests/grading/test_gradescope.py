"""What Gradescope is told, whatever is handed in."""

import math
import re
import subprocess
import sys
import types
import zipfile
from importlib import metadata

import pytest
from grading.attempts import HELPER, NEEDS_HELPER, WINDOW
from grading.classroom import hand_in, notebook, write_assignment
from packaging.requirements import Requirement

from course_lib.grading import for_gradescope
from course_lib.grading.authoring.assignment import load
from course_lib.grading.running import attempt, runner
from course_lib.grading.running.sandbox.session import Session, Stopped

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs Linux")


def results(root, files, checks=""):
    write_assignment(root / "source" / "assignment", checks)
    (root / "submission").mkdir()
    hand_in(root / "submission", files)
    return for_gradescope.results(root)


@pytest.mark.parametrize(
    ("files", "words"),
    [({"ps1.pdf": "%PDF-1.7"}, "is a PDF"), ({"a.ipynb": "{"}, "cut short"), ({}, "no file")],
)
def test_what_cannot_be_read_has_a_score_a_reason_and_a_remedy(files, words, tmp_path):
    found = results(tmp_path, files)
    assert found["score"] == 0
    assert words in found["output"]
    assert "Hand in your notebook (.ipynb) again." in found["output"]


def test_a_failure_of_ours_has_a_score_and_quotes_no_solution(tmp_path):
    found = results(tmp_path, {"a.ipynb": notebook()}, "\nraise ValueError(8214)")
    assert found["score"] == 0
    assert "Tell your instructor" in found["output"] and "8214" not in found["output"]


@pytest.mark.slow
def test_nothing_shown_at_once_tells_a_right_prediction_from_a_wrong_one(tmp_path):
    right, wrong = (
        results(
            tmp_path / str(n),
            {"a.ipynb": notebook(n_scores="n_scores = 1", after=[f"n_scores = {n}"])},
        )
        for n in (8214, 5)
    )
    assert right["output"] == wrong["output"]
    assert "set again" in wrong["tests"][2]["output"]


LOOP = "__import__('os')._exit(1)"


@pytest.fixture
def clock(monkeypatch):
    """Half a processor, on which ``LOOP`` takes all the time it is given and the rest none."""
    clock = types.SimpleNamespace(now=0)
    clock.monotonic = lambda: clock.now
    ask = Session.ask

    def ask_slowly(session, request, seconds):
        until, session.until = session.until, math.inf
        try:
            return ask(session, request, seconds)
        except Stopped:
            reason = "late" if until < clock.now + 2 * seconds else "time"
            clock.now = max(clock.now, min(until, clock.now + 2 * seconds)) + 0.1
            raise Stopped(reason) from None

    monkeypatch.setattr(Session, "ask", ask_slowly)
    for module in (for_gradescope, attempt, runner):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [10, 120])
def test_loops_everywhere_leave_time_for_the_marks_that_were_earned(seconds, clock, tmp_path):
    work = notebook(
        before=["from mine import peak", *[LOOP] * 9, *[f"np.x = {LOOP}"] * 20],
        tempered_softmax=NEEDS_HELPER.replace(
            "    shifted", f"    if scores.max() > 99: {LOOP}\n    shifted"
        ),
        window_mask=WINDOW.replace("    back", f"    if length < 6: {LOOP}\n    back", 1),
        n_scores="n_scores = int(8214)",
        after=["del peak"],
    )
    limits = f"\nfrom course_lib.grading import Limits\nLIMITS = Limits(seconds={seconds})"
    tests = results(tmp_path, {"a.ipynb": work, "mine.py": HELPER}, limits)["tests"]
    assert [test["score"] for test in tests] == [3, 2, 1]
    assert clock.now < 500


def with_their_requirements(names):
    found, waiting = set(), list(names)
    while waiting:
        name = re.sub(r"[-_.]+", "-", waiting.pop().lower())
        if name not in found:
            found.add(name)
            needs = map(Requirement, metadata.requires(name) or [])
            waiting += [r.name for r in needs if not r.marker or r.marker.evaluate({"extra": ""})]
    return found


@pytest.mark.slow
def test_the_requirements_cover_what_the_route_imports(tmp_path):
    task = load(write_assignment(tmp_path / "source" / "assignment"))
    with zipfile.ZipFile(for_gradescope.write_zip(task, tmp_path / "a.zip")) as archive:
        pinned = re.findall(r"(.+)==", archive.read("requirements.txt").decode())
    hand_in(tmp_path, {"submission/a.ipynb": notebook()})
    allowed = with_their_requirements(pinned) | {"course-lib"}
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if not {re.sub(r"[-_.]+", "-", owner.lower()) for owner in owners} & allowed
        and module not in sys.stdlib_module_names
    ]
    assert "nbgrader" in absent
    code = (
        f"import pathlib, sys; sys.modules.update(dict.fromkeys({absent}))\n"
        "from course_lib.grading import for_gradescope\n"
        f"print(len(for_gradescope.results(pathlib.Path({str(tmp_path)!r}))['tests']))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.endswith("\n3\n"), done.stderr
