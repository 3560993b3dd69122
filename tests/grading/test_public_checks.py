"""The public check and nbgrader's hidden test agree with the grader on form and on time."""

import types
from dataclasses import replace

import numpy as np
import pytest
from grading.classroom import task
from hypothesis import given
from hypothesis import strategies as st

from course_lib.exercises import running
from course_lib.exercises.comparing import Tolerance, difference
from course_lib.grading import Limits, for_nbgrader, load_checks
from course_lib.grading.authoring.forms import form_of, misfit
from course_lib.grading.authoring.public_checks import FORMS, TIME_LIMIT, pack, unpack
from course_lib.grading.sample.checks import window_mask


def stored_in(cells, cell_id, old):
    """What is packed in a cell. If ``old``, without what the first handouts lack."""
    data = unpack(next(cell for cell in cells if cell.id == cell_id).source.split('"""')[1])
    return pack({k: v for k, v in data.items() if not old or k not in (FORMS, TIME_LIMIT)})


def public_check(seconds=10, old=False):
    cells = replace(task(), limits=Limits(seconds=seconds)).handed_out
    return load_checks(stored_in(cells, "public-checks", old))


def hidden_test(answer, seconds=10, old=False):
    cells, _ = for_nbgrader.source_cells(replace(task(), limits=Limits(seconds=seconds)))
    return for_nbgrader.points(answer, stored_in(cells, "marks-window_mask", old))


@pytest.mark.parametrize(
    ("answer", "words"),
    [((8, 214), "two numbers"), ("10", "quotes"), ([10], "a list"), (np.ones(1), "an array")],
)
def test_a_prediction_of_the_wrong_type_is_named(answer, words):
    result = public_check()("n_scores", answer)
    assert (result.status, result.verdict) == ("wrong type", "not yet")
    assert words in result.message and "should be a number" in result.message
    assert words in public_check(old=True)("n_scores", answer).message


@pytest.mark.parametrize("old", [False, True])
def test_every_number_is_only_answered(old):
    check = public_check(old=old)
    said = {repr(check("n_scores", n)) for n in (8214, 5, 8214.0, np.int64(3), np.array(0.5))}
    assert said == {"n_scores: answered.\nYou will learn whether it is right when graded."}


def test_a_form_holds_no_value_and_no_length():
    assert form_of((2, 3)) == form_of([7.5] * 9) == form_of(np.arange(4))
    assert "An entry of your answer is a string" in misfit(("2", 3), form_of((2, 3)))


SMALL = st.recursive(
    st.sampled_from([0, 1, 1.0, True, False, "a", b"a", np.ones(1), np.ones((1, 1), bool), {1}]),
    lambda inner: st.lists(inner, max_size=2) | st.tuples(inner),
    max_leaves=3,
)


@given(SMALL, SMALL)
def test_no_right_answer_is_told_that_its_form_is_wrong(expected, answer):
    assert misfit(expected, form_of(expected)) == ""
    assert difference(expected, answer, Tolerance()) or not misfit(answer, form_of(expected))


@pytest.fixture
def taking(monkeypatch):
    """Makes right answers whose every call takes so many seconds, on a clock of the test's own."""
    clock = types.SimpleNamespace(now=0)
    clock.monotonic = clock.process_time = lambda: clock.now

    def call_within(seconds, function):
        start, value = clock.now, function()
        if seconds and clock.now - start > seconds:
            raise running.OutOfTime
        return value

    def make(seconds):
        def answer(length, window):
            clock.now += seconds
            return window_mask(length, window)

        return answer

    monkeypatch.setattr(running, "time", clock)
    monkeypatch.setattr(running, "call_within", call_within)
    return make


def test_a_slow_answer_passes_under_a_generous_limit(taking):
    assert public_check(120)("window_mask", taking(30)).passed
    assert hidden_test(taking(30), 120) == 3


def test_the_limit_is_for_a_whole_part_and_no_example_is_blamed_for_that(taking):
    result = public_check()("window_mask", taking(6))
    assert (result.status, result.example) == ("timeout", None)
    assert "10 s in all" in result.message
    assert hidden_test(taking(4)) == 1  # One part has three probes, and the other two.


def test_where_no_limit_was_stored_each_call_gets_the_usual_one(taking):
    assert public_check(old=True)("window_mask", taking(6)).passed
    assert hidden_test(taking(6), old=True) == 3
    assert "may allow more" in public_check(old=True)("window_mask", taking(11)).message


@pytest.mark.slow
def test_a_loop_is_shown_on_its_own_example_and_costs_its_own_part():
    def answer(length, window):
        while length in (4, 11):
            pass
        return window_mask(length, window)

    assert public_check(0.5)("window_mask", answer).example.arguments["length"] == 4
    assert hidden_test(answer, 0.5) == 1


def test_a_raise_that_was_left_in_is_pointed_at():
    def answer(length, window):
        raise NotImplementedError
        return window_mask(length, window)

    assert "line 2 of answer" in public_check()("window_mask", answer).message
