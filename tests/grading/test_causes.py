"""Where marks are lost, the feedback gives the real cause and a true example."""

import textwrap
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from grading.attempts import HELPER, NEEDS_HELPER, SOFTMAX, WINDOW, attempt, retyped, said
from grading.classroom import cells, grades, hand_in, notebook, softmax_with, task

from course_lib.grading import Limits, grade
from course_lib.grading.authoring.assignment import load
from course_lib.grading.running.sandbox.launching import launchers
from course_lib.grading.sample.text import WRONG
from course_lib.grading.submissions.notebooks import Cell

WRONG_SOFTMAX = WRONG["tempered_softmax"][0]
BROKEN = SOFTMAX.replace("temperature):", "temperature)")
STUB = task().handed_out[4].source
ABOUT_SOFTMAX = {
    "commented out": (textwrap.indent(SOFTMAX, "# "), [], "cell 5, but it is commented out"),
    "body commented out": (STUB + "\n    # return scores", [], "`return` in cell 5 is commented"),
    "in a string": (f"'''{SOFTMAX}'''", [], "inside a string"),
    "timed": ("%%timeit" + SOFTMAX, [], "under `%%timeit`"),
    "syntax": (BROKEN, [], "SyntaxError: expected ':'"),
    "syntax in the body": (softmax_with("x = (1"), [], "'(' was never closed"),
    "syntax after the stub": (STUB, [BROKEN], "cell 15, line 2"),
    "syntax after a draft": (WRONG_SOFTMAX, [BROKEN], "An earlier version was marked instead"),
    "return not indented": (SOFTMAX.replace("    return", "return"), [], "'return' outside"),
    "raise left above": (softmax_with("raise NotImplementedError"), [], "Delete that line"),
    "raise left below": (SOFTMAX.replace("return", "raise NotImplementedError #"), [], "`return`"),
    "unwritten helper": (NEEDS_HELPER, ["def peak(x): raise NotImplementedError"], "calls `peak`"),
    "failed import": ("from absent import peak\n" + NEEDS_HELPER, [], "No module named 'absent'"),
    "failed star": ("from absent import *\n" + NEEDS_HELPER, [], "No module named 'absent'"),
    "file not handed in": ("%run absent.py\n" + NEEDS_HELPER, [], "(`%run absent.py`) failed"),
    "indented": ("x = 1" + textwrap.indent(SOFTMAX, "  "), [], "unexpected indent"),
    "broken helper": (NEEDS_HELPER, [HELPER.replace(":", "")], "It needs `peak`, but cell 15"),
    "half a table": ("T = {}\nT[0] = 1 / 0\n" + softmax_with("T[0]"), [], "ZeroDivisionError"),
    "misspelt": (SOFTMAX.replace("tempered_s", "tempred_S"), [], "defines `tempred_Softmax`"),
    "misspelt helper": (NEEDS_HELPER, [HELPER.replace("peak", "peaks")], "defines `peaks`"),
    "another name": (
        STUB,
        [SOFTMAX.replace("tempered_softmax", "mine"), "public_check('tempered_softmax', mine)"],
        "tries something else",
    ),
}


@pytest.mark.parametrize(("answer", "after", "words"), ABOUT_SOFTMAX.values(), ids=ABOUT_SOFTMAX)
def test_the_cause_is_given_beside_a_function(one_launcher, answer, after, words):
    scores, _ = attempt(one_launcher, tempered_softmax=answer, after=after)
    assert scores["tempered_softmax"].points == 0
    assert words in said(scores["tempered_softmax"])
    assert said(scores["window_mask"]) == said(scores["n_scores"]) == ""


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("n_scores = 6 x 37", "SyntaxError"),
        ("n_scores = ...\nn_scores == 8214", "compares"),
        ("n_scores = ...\n# n_scores = 8214", "commented out"),
        ("n_scores = ...\nn_score = 8214", "defines `n_score`"),
        ("%timeit n_scores = 8214", "after `%timeit`"),
        ("heads = 1 / 0\nn_scores = heads * 37**2", "ZeroDivisionError"),
        ("n_scores = tempered_softmax(1, 1)", "calls `tempered_softmax`, which you have not"),
    ],
)
def test_the_cause_is_given_beside_a_prediction(one_launcher, answer, words):
    scores, _ = attempt(one_launcher, tempered_softmax=STUB, n_scores=answer)
    assert words in said(scores["n_scores"])


@pytest.mark.parametrize(
    ("kind", "words"), [("markdown", "a Markdown cell"), ("raw", "a raw cell")]
)
@pytest.mark.parametrize("start", ["def tempered_softmax", "def peak", "n_scores = 6"])
def test_code_in_a_cell_that_is_not_run(one_launcher, kind, words, start):
    work = retyped(cells(before=[HELPER], tempered_softmax=NEEDS_HELPER), start, kind)
    scores, _ = attempt(one_launcher, work)
    assert words in said(scores["n_scores" if "=" in start else "tempered_softmax"])


def test_a_mended_bug_that_did_not_run_is_not_called_unmended(one_launcher):
    work = [*task().handed_out, Cell("code", WINDOW.replace("& (", "& (("))]
    assert "SyntaxError" in attempt(one_launcher, work)[0]["window_mask"].message


def test_an_answer_that_calls_an_unwritten_one_says_which(one_launcher):
    calls = WINDOW.replace("    back", "    tempered_softmax(1, 1)\n    back", 1)
    scores, _ = attempt(one_launcher, tempered_softmax=STUB, window_mask=calls)
    assert said(scores["window_mask"]) == "It calls `tempered_softmax`, which you have not written."
    assert said(scores["tempered_softmax"]) == ""


def test_failures_that_have_nothing_to_do_with_it_are_not_blamed(one_launcher):
    scratch = ["scores = absent()", "import numpy as np, absent", "print 'x'", "# n_scores = 8214"]
    wrong = {name: answers[0] for name, answers in WRONG.items()}
    scores, notes = attempt(one_launcher, **wrong, after=scratch)
    assert [score.notes for score in scores.values()] == [[], [], []]
    assert len(notes) == 3


def window_with(line):
    return WINDOW.replace("    back", f"    {line}\n    back", 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trouble", "words"),
    [("while length == 4: pass", "out of time"), ("length == 4 and os._exit(1)", "ended")],
)
def test_the_example_is_one_on_which_it_is_stopped(little_time, one_launcher, trouble, words):
    assignment = load(little_time) if "while" in trouble else task()
    answer = "import os\n" + window_with(trouble)
    score = attempt(one_launcher, assignment=assignment, window_mask=answer)[0]["window_mask"]
    assert score.evidence["Input"] == "length = 4\nwindow = 2"
    assert words in score.message and words in score.evidence["Yours"]


def test_a_loop_on_a_hidden_probe_has_no_example_and_costs_one_part(little_time, one_launcher):
    answer = window_with("while length == 11: pass")
    scores, _ = attempt(one_launcher, assignment=load(little_time), window_mask=answer)
    score = scores["window_mask"]
    assert (score.parts, score.evidence, score.right_in_public) == ([False, True], {}, True)


@pytest.mark.slow
def test_no_example_is_blamed_for_memory_that_another_took():
    answer = "kept = []\n" + window_with("kept.append(bytearray(b'x') * 100 * 2**20)")
    limits = Limits(seconds=600, memory_mb=150)
    with launchers(1, "auto", limits, [], []) as ((launcher,), _):
        scores, _ = attempt(launcher, assignment=replace(task(), limits=limits), window_mask=answer)
    assert scores["window_mask"].evidence == {}


def test_the_words_fit_the_example(one_launcher):
    answer = window_with("if length == 4: return np.ones((4, 4), bool)\n    assert length > 1")
    score = attempt(one_launcher, window_mask=answer)[0]["window_mask"]
    assert "length = 4" in score.evidence["Input"]
    assert "not the expected one" in score.message


def test_the_page_has_it_beside_the_question_and_the_instructor_is_told(assignment, tmp_path):
    work = notebook(
        tempered_softmax=BROKEN,
        window_mask=window_with("assert length > 1"),
        after=["n_scores = 5"],
    )
    grade(assignment, hand_in(tmp_path / "in", {"a.ipynb": work}), tmp_path / "out")
    page = BeautifulSoup((tmp_path / "out/feedback/a.html").read_text("utf-8"), "html.parser")
    softmax, window, prediction, _ = (card.get_text() for card in page.select(".card"))
    assert "SyntaxError" in softmax
    assert "No public example fails" in window
    assert "set again" in prediction
    assert page.get_text().count("set again") == 1
    assert "set again" in grades(tmp_path / "out")["a"]["notes"]
