"""Judge an answer's outcomes against the reference and the known mistakes.

No code of the learner's runs here: outcomes are plain data.
"""

import inspect
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from course_lib.exercises.comparing import Difference, Tolerance, difference
from course_lib.exercises.declaration import Exercise, Mistake, Probe
from course_lib.exercises.result import Example, Result
from course_lib.exercises.running import Outcome, run_probe, state
from course_lib.exercises.wording import describe, location, shape_of

# Loops, NumPy and torch each have their own exception for sizes that do not fit.
_SIZE_ERRORS = {"IndexError", "ValueError", "RuntimeError"}
_STILL_BUGGY = "The function still has its bug."


class Judge:
    """One exercise on one draw of probes. Build it once to judge any number of answers."""

    def __init__(
        self, exercise: Exercise, seed: int = 0, probes: Sequence[Probe] | None = None
    ) -> None:
        if not exercise.checked:
            raise ValueError(
                f"{exercise.name} is answered in words, so there is nothing to check; "
                "compare your answer with the one folded beneath it"
            )
        self.exercise = exercise
        self.tolerance = Tolerance(exercise.rtol, exercise.atol)
        self.probes = exercise.draw(seed) if probes is None else list(probes)
        self.expected = self._outcomes_of(exercise.reference)
        for outcome in self.expected:
            if outcome.kind != "value" or outcome.edited:
                fault = "edits its input" if outcome.edited else f"gives no value ({outcome.kind})"
                raise ValueError(
                    f"mend the reference of {exercise.name}: on one of its probes it {fault} "
                    f"{outcome.error} {outcome.message}".strip()
                )

    def _outcomes_of(self, ours: Any) -> list[Outcome]:
        return [run_probe(ours, probe) for probe in self.probes] if callable(ours) else state(ours)

    @cached_property
    def _known(self) -> list[tuple[Mistake, list[Outcome]]]:
        return [(m, self._outcomes_of(form)) for m in self.exercise.mistakes for form in m.forms]

    @cached_property
    def _of_stub(self) -> list[Outcome]:
        return self._outcomes_of(self.exercise.stub)

    def matching(self, outcomes: Sequence[Outcome]) -> list[Mistake]:
        """The known mistakes that behave as ``outcomes`` do on every probe."""
        found = [m for m, known in self._known if all(map(self._alike, known, outcomes))]
        return list(dict.fromkeys(found))

    def _alike(self, known: Outcome, actual: Outcome) -> bool:
        if known.kind != actual.kind or (known.edited and not actual.edited):
            return False
        if known.kind == "exception":
            return known.error == actual.error or {known.error, actual.error} <= _SIZE_ERRORS
        return known.kind == "value" and not difference(known.value, actual.value, self.tolerance)

    def right(self, outcomes: Sequence[Outcome]) -> list[bool]:
        """For each probe, whether the answer gave the right result and left its input alone."""
        if len(outcomes) != len(self.probes):
            raise ValueError(f"give one outcome for each of the {len(self.probes)} probes")
        pairs = zip(self.expected, outcomes, strict=True)
        return [not actual.edited and self._alike(expected, actual) for expected, actual in pairs]

    def judge(self, outcomes: Sequence[Outcome], untouched: bool = False) -> Result:
        """The verdict on one outcome a probe. ``untouched`` says that the code is the stub's."""
        failed = [i for i, right in enumerate(self.right(outcomes)) if not right]
        verdict = self._verdict(outcomes, failed, untouched)
        total = len(outcomes)
        return Result(self.exercise.name, n_passed=total - len(failed), n_probes=total, **verdict)

    def _verdict(
        self, outcomes: Sequence[Outcome], failed: list[int], untouched: bool
    ) -> dict[str, Any]:
        exercise = self.exercise
        if not failed:
            tried = f"It gives the right result on all {len(outcomes)} inputs."
            return {"status": "passed", "message": tried if len(outcomes) > 1 else ""}
        if all(outcome.kind == "not attempted" for outcome in outcomes):
            return {"status": "not attempted", "message": ""}
        smallest = min(failed, key=lambda i: (outcomes[i].kind == "cut off", self._size(i)))
        outcome, expected = outcomes[smallest], self.expected[smallest].value
        found = None
        if outcome.kind == "value":
            found = difference(expected, outcome.value, self.tolerance)
        arguments = self._named(self.probes[smallest])
        evidence: dict[str, Any] = {"error": _error(outcome)}
        was_called = outcome.kind != "cut off" and outcome.error != "not callable"
        if exercise.kind != "predict" and was_called:
            evidence["example"] = Example(arguments, expected, outcome, found)
        if not untouched and len(mistakes := self.matching(outcomes)) == 1:
            named = mistakes[0]
            message = f"{named.why} {named.nudge}"
            return {"status": "mistake", "message": message, "mistake": named.name, **evidence}
        if exercise.kind == "debug" and all(map(self._alike, self._of_stub, outcomes)):
            evidence["tinkered"] = not untouched
            return {"status": "not attempted", "message": _STILL_BUGGY, **evidence}
        if exercise.kind == "predict":
            status, message = _about_prediction(outcome, found)
        else:
            status, message = _about_function(outcome, found, list(arguments))
            if found and outcome.edited:
                message += " It also changes its input in place, which it should not."
        return {"status": status, "message": message, **evidence}

    def _size(self, index: int) -> int:
        return _size(self.probes[index]) + _size(self.expected[index].value)

    def _named(self, probe: tuple[Any, ...]) -> dict[str, Any]:
        reference = self.exercise.reference
        names = list(inspect.signature(reference).parameters) if probe else []
        if len(names) < len(probe):
            names = [f"argument {i + 1}" for i in range(len(probe))]
        return dict(zip(names, probe, strict=False))


def from_examples(
    name: str,
    parameters: Sequence[str],
    probes: Sequence[Probe],
    expected: Sequence[Any],
    rtol: float | None = None,
    atol: float | None = None,
) -> Judge:
    """A judge that holds only stored inputs and results, so a student can be given it."""
    results = iter(expected)

    def replay(*arguments: Any) -> Any:
        return next(results)

    replay.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter(p, inspect.Parameter.POSITIONAL_ONLY) for p in parameters]
    )
    exercise = Exercise(
        name=name,
        title=name,
        kind="implement",
        difficulty="core",
        minutes=0,
        prompt="",
        reference=replay,
        probes=lambda rng: probes,
        rtol=rtol,
        atol=atol,
    )
    return Judge(exercise)


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.size
    if isinstance(value, dict):
        return _size(list(value.items()))
    if isinstance(value, list | tuple | set):
        return sum(map(_size, value))
    return len(value) if isinstance(value, str | bytes) else 1


def _error(outcome: Outcome) -> str:
    """The learner's line and what it raised, laid out as the end of a traceback."""
    lines = []
    if outcome.where:
        lines.append(f"At {outcome.where}" + (f":\n    {outcome.line}" if outcome.line else ""))
    if outcome.kind == "exception":
        lines.append(f"{outcome.error}: {outcome.message}".strip().removesuffix(":"))
    return "\n".join(lines)


def _about_function(
    outcome: Outcome, found: Difference | None, names: list[str]
) -> tuple[str, str]:
    """A status and a message that states no size or value, since probes may be secret."""
    if outcome.kind == "exception":
        return "error", "Your code raised an exception."
    if outcome.kind == "not attempted":
        return "unfinished", "Some inputs still reach a part that you have not written."
    if outcome.kind == "timeout":
        return "timeout", (
            "Your function was stopped because it did not return. "
            "Does every loop get closer to its end each time round?"
        )
    if outcome.kind == "cut off":
        return "timeout", "Your function is too slow: it ran out of time on these inputs together."
    if outcome.error == "not callable":
        return "wrong type", "Pass the function itself, with no brackets after its name."
    if outcome.kind == "unusable":
        return "wrong type", (
            "Your function returned something that cannot be compared. "
            "Return numbers, text, lists, dicts, arrays or tensors."
        )
    if found is None:
        changed = [f"`{name}`" for i, name in enumerate(names) if i in outcome.edited]
        return "input edited", (
            f"The result is right, but your function changed {' and '.join(changed) or 'its input'}"
            " in place, and the caller may still need it. Work on a copy: `x = x + y` makes one, "
            "while `x += y` and `x[i] = y` do not."
        )
    if outcome.value is None:
        return "returned None", "Your function returned `None`. Is a `return` missing?"
    if found.kind == "nan":
        return "not finite", (
            "Your result holds NaN (not a number) or infinity. Look for a division by zero, "
            "`exp` of a large number, or the root or logarithm of a negative one."
        )
    part = "A part of your result" if found.path else "Your result"
    return {
        "type": ("wrong type", f"{part} is not the kind of thing that was asked for."),
        "shape": ("wrong shape", f"{part} has the wrong shape."),
        "length": ("wrong shape", f"{part} has the wrong length."),
        "keys": ("wrong", f"{part} has the wrong keys."),
        "value": ("wrong", "Your function runs, but its result is not the expected one."),
    }[found.kind]


def _about_prediction(outcome: Outcome, found: Difference | None) -> tuple[str, str]:
    """Showing the expected value would end the exercise, so speak only of the answer's form."""
    if found is None:
        return "wrong type", "Give the value itself, such as a number or a tuple."
    part = f"Entry {location(found.path)} of your answer" if found.path else "Your answer"
    if found.kind == "nan":
        return "not finite", f"{part} holds NaN (not a number) or infinity."
    if found.kind == "type" or (found.kind == "shape" and not shape_of(found.expected)):
        wanted = describe(found.expected, sizes=False)
        message = f"{part} is {describe(found.actual, sizes=False)}, but it should be {wanted}."
        if isinstance(found.actual, tuple) and not shape_of(found.expected):
            message += " Python reads `1,000` as two numbers: write `1000` or `1_000`."
        return "wrong type", message
    if found.kind in ("shape", "length"):
        return "wrong shape", f"{part} has the wrong number of entries."
    return "wrong", "That is not the answer. Work through it again, one step at a time."
