"""Checks that travel inside a notebook, as stored inputs and results with no code."""

import base64
import inspect
import json
import textwrap
import zlib
from collections.abc import Callable
from typing import Any

from course_lib.exercises import Result
from course_lib.exercises.judging import from_examples
from course_lib.exercises.plain import decode, encode
from course_lib.exercises.running import run, state
from course_lib.grading.running.scoring import Scorer

FORMAT = 1
CHECK = "public_check"


def canonical(value: Any) -> str:
    """Plain data as JSON that is the same in every run, which the order of a set is not."""

    def in_order(data: Any) -> Any:
        if isinstance(data, dict):
            ((tag, entries),) = data.items()
            return {tag: sorted(entries, key=repr) if tag.endswith("set") else in_order(entries)}
        return [in_order(entry) for entry in data] if isinstance(data, list) else data

    return json.dumps(in_order(encode(value)))


def pack(data: dict[str, Any]) -> str:
    """Plain data as the lines of a string in a notebook."""
    text = f'{{"format": {FORMAT}, "data": {canonical(data)}}}'
    packed = base64.b64encode(zlib.compress(text.encode(), 9)).decode()
    return '"""\n' + textwrap.fill(packed, 96) + '\n"""'


def unpack(text: str) -> dict[str, Any]:
    try:
        stored = json.loads(zlib.decompress(base64.b64decode(text)))
    except (ValueError, zlib.error):
        raise ValueError("this cell was changed; copy it again from the assignment") from None
    if stored["format"] > FORMAT:
        raise ValueError("this notebook was made by a newer course_lib; upgrade yours")
    return {name: decode(entry) for name, entry in stored["data"]["dict"]}


def examples_of(scorer: Scorer) -> dict[str, Any] | None:
    """What the student may see of a question. Of a prediction, that is nothing."""
    exercise = scorer.question.exercise
    if exercise.kind == "predict":
        return None
    return {
        "parameters": list(inspect.signature(exercise.reference).parameters),
        "probes": scorer.public.probes,
        "expected": [outcome.value for outcome in scorer.public.expected],
        "rtol": exercise.rtol,
        "atol": exercise.atol,
    }


class _Recorded(Result):
    @property
    def verdict(self) -> str:
        return "answered"

    @property
    def _look(self) -> tuple[str, str]:
        return "#2b8cd1", "●"


def load_checks(stored: str) -> Callable[[str, Any], Result]:
    """The ``public_check(name, answer)`` of a released notebook, made from the examples in it."""

    def public_check(name: str, answer: Any) -> Result:
        questions = unpack(stored)
        if name not in questions:
            raise ValueError(f"no question is called {name!r}; choose {', '.join(questions)}")
        if (examples := questions[name]) is not None:
            judge = from_examples(name, **examples)
            return judge.judge(run(answer, judge.probes))
        kind = state(answer)[0].kind
        if kind == "value":
            return _Recorded(name, "answered", "You will learn whether it is right when graded.")
        if kind == "not attempted":
            return Result(name, kind, "")
        return Result(name, "wrong type", "Give the value itself, such as a number or a tuple.")

    return public_check
