"""Try a program's mutants on probes or on allowed inputs, as the checker would."""

import pickle
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch  # noqa: F401  # With torch loaded the checker also tries tensors, so always load it.

from course_lib.exercises import Exercise
from course_lib.exercises.comparing import Tolerance, difference
from course_lib.exercises.declaration import Probe
from course_lib.exercises.judging import Judge
from course_lib.exercises.plain import to_plain
from course_lib.exercises.running import run
from tools.mutation.edits import Mutant, mutants
from tools.mutation.programs import Limited, OutOfSteps, Program, little_memory
from tools.mutation.survey import survey

UNLIMITED = 10**9


@dataclass
class _Case:
    arguments: Probe
    expected: Any
    steps: int = 0

    def __post_init__(self) -> None:
        self.pickled, self.pickled_result = map(pickle.dumps, (self.arguments, self.expected))


class Trial:
    """Inputs on which to try the mutants of one right answer.

    An input on which that answer itself fails, by working in float32 say, is left out.
    """

    def __init__(self, exercise: Exercise, program: Program, inputs: Sequence[Probe]) -> None:
        self.program, self.tolerance = program, Tolerance(exercise.rtol, exercise.atol)
        self.cases: list[_Case] = []
        original = Limited(program.build(), UNLIMITED)
        for arguments, right in zip(inputs, Judge(exercise, probes=inputs).expected, strict=True):
            if self._passes_checker(original, _Case(arguments, right.value)):
                self.cases.append(_Case(arguments, right.value, original.steps))
        self.cases.sort(key=lambda case: case.steps + len(case.pickled) // 8)

    def mutants(self) -> list[Mutant]:
        inputs = [case.arguments for case in self.cases]
        return mutants(self.program.source, survey(self.program, inputs))

    def passed_by(self, candidates: Sequence[Mutant]) -> list[Mutant]:
        """The mutants that are right on every input."""
        with little_memory(), warnings.catch_warnings(action="ignore"):
            return [mutant for mutant in candidates if self._passes(mutant)]

    def _passes(self, mutant: Mutant) -> bool:
        try:
            function = self.program.build(mutant.source)
        except Exception:  # The change was to a decorator or a default value.
            return False
        return all(self._right(Limited(function, 10 * c.steps + 1000), c) for c in self.cases)

    def _right(self, function: Callable[..., Any], case: _Case) -> bool:
        """A short cut to the checker's verdict, for a call that returns and edits nothing."""
        arguments = pickle.loads(case.pickled)
        before = pickle.dumps(arguments)
        try:
            value = to_plain(function(*arguments))
        except (OutOfSteps, MemoryError, NameError):
            return False
        except Exception:
            return self._passes_checker(function, case)
        if pickle.dumps(value) != case.pickled_result and self._differs(value, case):
            return False
        return pickle.dumps(arguments) == before or self._passes_checker(function, case)

    def _passes_checker(self, function: Callable[..., Any], case: _Case) -> bool:
        (outcome,) = run(function, [case.arguments], None)
        return outcome.kind == "value" and not (
            outcome.edited or self._differs(outcome.value, case)
        )

    def _differs(self, value: Any, case: _Case) -> bool:
        return difference(case.expected, value, self.tolerance) is not None
