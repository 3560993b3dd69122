"""Work that passes its checks when run from the top keeps its marks, and nobody guesses twice."""

import nbformat
import pytest
from grading.attempts import (
    EVERY_POINT,
    HELPER,
    NEEDS_HELPER,
    SOFTMAX,
    WINDOW,
    attempt,
    points,
    said,
    without_checks,
)
from grading.classroom import cells, hand_in, softmax_with, task
from nbclient import NotebookClient

from course_lib.grading.running.sandbox.launching import Launcher
from course_lib.grading.sample.text import WRONG
from course_lib.grading.submissions.notebooks import Cell, notebook_json

WRONG_SOFTMAX = WRONG["tempered_softmax"][0]
SET_UP = f"""{HELPER}
SIGNS = {{"exponent": 1}}
class Options:
    axis = -1
"""
NEEDS_MUCH = (
    NEEDS_HELPER.replace("np.exp(", "np.exp(SIGNS['exponent'] * max(1, 0) * ")
    .replace("axis=-1", "axis=Options.axis")
    .strip()
)
FILES = {"draft.py": b"def peak(x): return 1 / 0\ndef tempered_softmax(x, t): return x"}
LATER = {
    "rebinds the helper": "def peak(x, y): return x",
    "harms only hidden inputs": "def peak(x): return 0",
    "imports over the helper": "from math import sqrt as peak",
    "imports over a module": "import math as np",
    "imports over the answer": "from numpy import maximum as tempered_softmax",
    "imports over it twice": "from numpy import add as tempered_softmax\n" * 2,
    "imports everything": "from draft import *",
    "hides a built-in": "from numpy import *",
    "runs a draft": "%run draft.py",
    "deletes the helper": "del peak",
    "deletes the answers": "del tempered_softmax, n_scores",
    "changes a table": "SIGNS['exponent'] = -1",
    "changes it by another name": "other = SIGNS\nother.clear()",
    "changes it in a function": "def flip(): SIGNS.update(exponent=-1)\nflip()",
    "changes a class": "Options.axis = 0",
    "patches a module": "np.exp = np.abs",
    "patches what the grader uses": "np.errstate = None",
    "patches it by name": "setattr(np, 'exp', np.abs)",
    "loops over the helper's name": "for peak in range(3): pass",
    "loops over the answer's name": "for tempered_softmax in (min, max): pass",
    "keeps a result under it": "tempered_softmax = tempered_softmax(np.eye(2), 1)",
    "catches an error under it": "try: 1 / 0\nexcept Exception as tempered_softmax: pass",
    "resets": "%reset -f",
    "clears the globals": "globals().clear()",
    "makes the helper crash": "import os\ndef peak(x): os._exit(1)",
    "times a cell": "%%timeit -n 1 -r 1\nn_scores = 0",
    "times a line": "%timeit -n 1 -r 1 n_scores = 0",
}


def followed_by(*later, answer=NEEDS_MUCH):
    return cells(before=[SET_UP], tempered_softmax=answer, after=later)


@pytest.mark.slow
@pytest.mark.parametrize("later", LATER.values(), ids=LATER)
def test_later_cells_cost_nothing(one_launcher, later):
    scores, notes = attempt(one_launcher, followed_by(later), FILES)
    assert (points(scores), notes) == (EVERY_POINT, [])


@pytest.mark.parametrize(
    "answer",
    [f"{NEEDS_MUCH}\npeak = None", f"del peak\n{NEEDS_MUCH}\n{HELPER}"],
    ids=["at its definition", "at the end of its cell"],
)
def test_nor_do_they_when_the_checks_were_deleted(one_launcher, answer):
    notebook = without_checks(followed_by("SIGNS.clear()", answer=answer))
    assert points(attempt(one_launcher, notebook)[0]) == EVERY_POINT


def test_each_answer_has_the_helper_that_stood_at_its_own_check(one_launcher):
    window = "def peak(n): return np.arange(n)\n" + WINDOW.replace("np.arange", "peak")
    scores, _ = attempt(
        one_launcher,
        before=[HELPER],
        tempered_softmax=NEEDS_HELPER,
        window_mask=window,
        after=["peak = 3"],
    )
    assert points(scores) == EVERY_POINT


def test_a_helper_may_be_mended_between_two_checks(one_launcher):
    check = "print(public_check('tempered_softmax', tempered_softmax))"
    scores, _ = attempt(
        one_launcher, tempered_softmax=NEEDS_HELPER, after=[HELPER, check, "del peak"]
    )
    assert points(scores) == EVERY_POINT


def test_a_wrong_answer_is_judged_as_it_was_checked_and_quotes_no_hidden_probe(one_launcher):
    remembers = WINDOW.replace("    back", "    assert peak is None, seen\n    back", 1)
    scores, _ = attempt(
        one_launcher,
        before=["seen = []", HELPER],
        tempered_softmax=NEEDS_HELPER.replace(
            "    shifted", "    seen.append(scores)\n    shifted"
        ),
        window_mask=remembers.replace("peak is None", "length > 4 and peak"),
        after=["del peak"],
    )
    assert points(scores) == EVERY_POINT | {"window_mask": 2}
    assert scores["window_mask"].evidence["Error"].endswith("AssertionError: []")
    assert "as it stood in cell" in said(scores["window_mask"])


def test_wrong_answers_alone_cost_no_second_run(one_launcher, monkeypatch):
    started, start = [], Launcher.start
    monkeypatch.setattr(Launcher, "start", lambda *both: started.append(1) or start(*both))
    wrong = {name: answers[0] for name, answers in WRONG.items()}
    assert sum(points(attempt(one_launcher, **wrong)[0]).values()) == 0
    assert len(started) == 1
    attempt(one_launcher, **wrong, after=["print(1)"])
    assert len(started) == 1 + 2


@pytest.mark.parametrize(
    ("later", "name"),
    [
        ("n_scores = 5", "n_scores"),
        ("n_scores += 1\ndel n_scores", "n_scores"),
        ("for n_scores in range(3): pass", "n_scores"),
        ("def guess():\n    global n_scores\n    n_scores = 5\nguess()", "n_scores"),
        ("%%capture\nn_scores = 5", "n_scores"),
        (WRONG_SOFTMAX, "tempered_softmax"),
        ("tempered_softmax = lambda scores, temperature: scores", "tempered_softmax"),
        ("from draft import tempered_softmax", "tempered_softmax"),
    ],
)
def test_the_last_answer_counts_and_both_are_told(one_launcher, later, name):
    scores, notes = attempt(one_launcher, files=FILES, after=[later])
    assert points(scores) == EVERY_POINT | {name: 0}
    assert len(notes) == 1
    assert f"`{name}` was set again after it was checked, in cell 15" in notes[0]
    assert notes[0] in scores[name].notes


def test_a_library_s_function_is_not_a_second_guess(one_launcher):
    library = "import math\n" + SOFTMAX + "\nmath.tempered_softmax = tempered_softmax"
    later = ["from math import tempered_softmax"]
    scores, _ = attempt(one_launcher, before=[library], tempered_softmax=WRONG_SOFTMAX, after=later)
    assert scores["tempered_softmax"].mistake == "softmax down the columns"


def test_the_stub_left_below_a_script_of_their_own_does_not_undo_it(one_launcher):
    files = {"mine.py": f"import numpy as np\n{SOFTMAX}\n{WINDOW}\nn_scores = 8214".encode()}
    notebook = [Cell("code", "%run mine.py"), *task().handed_out]
    assert points(attempt(one_launcher, notebook, files)[0]) == EVERY_POINT


def test_an_answer_built_in_steps_before_its_check_was_not_set_again(one_launcher):
    assert attempt(one_launcher, before=["n_scores = 0"], n_scores="n_scores += 5")[1] == []


FURTHER_DOWN = {
    "for": "n_scores = 0\nfor head in range(6):\n    n_scores += 37\n    n_scores += rest()",
    "while": "n = 0\nwhile n < 6 * (rest() + 37): n += 1\nn_scores = n",
    "append": "found = []\nfound.append(rest() + 37)\nn_scores = 6 * sum(found)",
    "if": "if rest(): n_scores = 8214",
    "table": "n_scores = sum(table.values())",
    "store": "empty['n'] = 8214\nn_scores = empty['n']",
    "class": "class Mine(Base): pass\nn_scores = Mine.n",
    "star": "n_scores = prod([6, 37, 37])",
}
BELOW = [
    "def rest(): return width() * 36",
    "table = {}\nfor head in range(6): table[head] = 37**2",
    "empty = dict()\nclass Base: n = 8214",
    "SIZE = 37\ndef width(): return SIZE",
    "from math import *",
]


@pytest.mark.parametrize("answer", FURTHER_DOWN.values(), ids=FURTHER_DOWN)
def test_any_statement_may_use_a_name_defined_further_down(one_launcher, answer):
    scores, notes = attempt(one_launcher, n_scores=answer, after=BELOW)
    assert (points(scores), notes) == (EVERY_POINT, [])


def test_a_definition_brought_forward_still_has_the_last_word(one_launcher):
    scores, _ = attempt(
        one_launcher, before=["h = 1", "print(n_scores)", "h = 6"], n_scores="n_scores = h * 37**2"
    )
    assert points(scores) == EVERY_POINT


def test_statements_that_lack_each_other_fail_and_are_named(one_launcher):
    scores, _ = attempt(one_launcher, n_scores="n_scores = a", after=["a = b", "b = a"])
    assert points(scores) == EVERY_POINT | {"n_scores": 0}
    assert "name 'a' is not defined" in said(scores["n_scores"])


def test_a_name_reused_before_the_check_is_forgiven_too(one_launcher):
    scores, _ = attempt(
        one_launcher, before=["max = 3"], tempered_softmax=softmax_with("max(1, 2)")
    )
    assert points(scores) == EVERY_POINT
    assert "without cell 4, line 1 (`max = 3`)" in said(scores["tempered_softmax"])


SCRIPTS = {
    "lib/one.py": "from two import TWO\nONE = TWO - 1\nif __name__ == '__main__': MAIN = 1",
    "lib/two.py": "TWO = 2",
    "shared.py": "SHARED = ONE + 1",
    "apart.py": "APART = 'ONE' in globals()",
}
MAGICS = [
    "a = b = c = d = e = f = 0",
    "%%timeit -n 1 -r 1\na = 1",
    "%timeit -n 1 -r 1 b = 1",
    "%%time\nc = 1",
    "%%capture\n%%time\nd = 1",
    "%time e = 1",
    "%%prun -q\nf = 1",
    "%run lib/one.py\n%run -i shared\nname = 'apart'\n%run {name}.py",
    "%%writefile written.py\nW = 7",
    "import asyncio, written\ng = await asyncio.sleep(0, written.W)",
    "%cd lib\nh = len(open('two.py').read())",
    "n_scores = (a, b, c, d, e, f, g, h, ONE, TWO, MAIN, SHARED, APART)\nprint(n_scores)",
]


def in_jupyter(notebook, folder):
    """What each code cell shows, by its id."""
    made = nbformat.reads(notebook_json(notebook, {}), 4)
    place = {"metadata": {"path": str(folder)}}
    NotebookClient(made, timeout=600, startup_timeout=600, resources=place).execute()
    return {
        cell.id: "".join(o.get("text") or o["data"]["text/plain"] for o in cell.outputs)
        for cell in made.cells
        if cell.cell_type == "code"
    }


@pytest.mark.slow
def test_magics_set_the_names_that_they_set_in_jupyter(one_launcher, tmp_path):
    notebook = [Cell("code", source, f"cell-{i}") for i, source in enumerate(MAGICS)]
    printed = in_jupyter(notebook, hand_in(tmp_path, SCRIPTS))[notebook[-1].id]
    scores, notes = attempt(one_launcher, notebook, {k: v.encode() for k, v in SCRIPTS.items()})
    assert (scores["n_scores"].evidence["You answered"], notes) == (printed.strip(), [])


@pytest.mark.slow
def test_a_notebook_that_passes_its_checks_in_jupyter_earns_every_point(one_launcher, tmp_path):
    harms = ["changes a table", "runs a draft", "imports over the answer", "times a cell", "resets"]
    notebook = followed_by(*(LATER[harm] for harm in harms))
    shown = in_jupyter(notebook, hand_in(tmp_path, FILES))
    verdicts = [shown[f"check-{name}"].split()[1] for name in EVERY_POINT]
    assert verdicts == ["correct.", "correct.", "answered."]
    assert points(attempt(one_launcher, notebook, FILES)[0]) == EVERY_POINT
