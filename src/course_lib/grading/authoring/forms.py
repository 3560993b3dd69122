"""The form that a prediction must have, in terms too broad to give its value away."""

import math
from typing import Any

import numpy as np

from course_lib.exercises.wording import describe

_NUMBER, _TRUTH, _SEQUENCE = "a number", "True or False", "a tuple or list"


def form_of(value: Any) -> list[str]:
    """The kind of a value, then the kind that all its entries share, and so on. Never a length."""
    if not isinstance(value, list | tuple | np.ndarray):
        return [_kind(value)]
    inner = [form_of(entry) for entry in _entries(value)]
    return [_SEQUENCE, *inner[0]] if inner and inner.count(inner[0]) == len(inner) else [_SEQUENCE]


def misfit(value: Any, form: list[str], subject: str = "Your answer") -> str:
    """Why ``value`` cannot be right whatever it holds, or nothing if it can."""
    wanted, *inner = form
    kind = _kind(value)
    if kind != wanted and {kind, wanted} != {_NUMBER, _TRUTH}:  # True and 1 are marked alike.
        advice = _advice(value) if wanted in (_NUMBER, _TRUTH) else ""
        return f"{subject} is {describe(value, sizes=False)}, but it should be {wanted}.{advice}"
    entries = _entries(value) if inner else []
    problems = (misfit(entry, inner, "An entry of your answer") for entry in entries)
    return next(filter(None, problems), "")


def caution(value: Any) -> str:
    """What can be said when the form is not known."""
    if _kind(value) in (_NUMBER, _TRUTH):
        return "" if math.isfinite(value) else "Your answer is not a finite number."
    kind, advice = describe(value, sizes=False), _advice(value)
    return (
        f"Your answer is {kind}. If the question asks for a number, that is the wrong type.{advice}"
    )


def _kind(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return _SEQUENCE
    return "a set" if isinstance(value, frozenset) else describe(value, sizes=False)


def _entries(value: Any) -> list[Any]:
    return value.tolist() if isinstance(value, np.ndarray) else list(value)


def _advice(value: Any) -> str:
    if isinstance(value, tuple):
        return " Python reads `1,000` as two numbers: write `1000` or `1_000`."
    return " Leave out the quotes." if isinstance(value, str) else ""
