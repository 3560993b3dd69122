import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.grading.running.planning import Plan, describe
from course_lib.grading.running.statements import split


def runs(source):
    return [ast.unparse(s.node) if s.node else None for s in split(1, source)[0]]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('x = """\n%not magic\n!nor this\n"""', ["x = '\\n%not magic\\n!nor this\\n'"]),
        ("x = (7\n% 2)\n%pwd", ["x = 7 % 2", "pass"]),
        ("  x = 1\n  y = 2", ["x = 1", "y = 2"]),
        (">>> x = 1", ["x = 1"]),
        ("x = 1\ndef f(:\n    pass\ny = 2", ["x = 1", None, "y = 2"]),
        ("x = 1\ndef f():\n# nothing\ny = 2", ["x = 1", None, "y = 2"]),
        ("def f():\n    return 1\n  oops\ny = 2", [None, "y = 2"]),
        ("try:\n    a = 1\ny = 2", [None, "y = 2"]),
        ("x = 'open\ny = 2", [None, "y = 2"]),
        ("x = 1\n\0\ny = 2", ["x = 1", "y = 2"]),
        ("%%timeit\nx = 1", []),
        ("# Is it quick?\n%%timeit -n 1\nx = 1", []),
        ("%timeit x = 1", ["pass"]),
        ("%%capture out\n%%time\nx = 1", ["x = 1"]),
        ("%%capture\n%%timeit\nx = 1", []),
        ("%prun -q x = 1\ny = %time x + 1", ["x = 1", "y = x + 1"]),
        ("get_ipython().run_cell_magic('timeit', '', 'x = 1')", []),
        ("if __name__ == '__main__':\n    x = 1\n    y = 2", ["x = 1", "y = 2"]),
    ],
)
def test_what_is_left_to_run(source, expected):
    assert runs(source) == expected


@given(st.lists(st.sampled_from(["(", ")", "def f():", "    x", "%x", "!", "'", "if", "", "@"])))
def test_a_definition_survives_whatever_comes_after_it(lines):
    source = "\n".join(["def answer():\n    return 1", "pass", *lines])
    assert runs(source)[0] == "def answer():\n    return 1"


def needed(source):
    statements, lines = split(1, source)
    plan = Plan({"steps": describe(statements, {1: lines}, {}), "untouched": []}, ["f"])
    return [not plan.is_scratch(index) for index in range(len(statements))]


def test_scratch_work_is_what_no_answer_can_depend_on():
    source = "import a\nt = []\nt.append(1)\ndef f(): return t\nu = f()\nprint(u)\nf()"
    assert needed(source) == [True] * 4 + [False] * 3


def test_a_call_that_fills_an_answer_s_table_is_not_scratch_work():
    source = "t = {}\ndef fill(): t[0] = 1\ndef set_up(): fill()\nset_up()\ndef f(): return t"
    assert all(needed(source))


def test_an_answer_does_not_depend_on_globals_that_share_a_name_with_its_locals():
    source = "x = y = z = 1\ndef f(x):\n    y = [z for z in x]\n    return y"
    assert needed(source) == [False, True]
