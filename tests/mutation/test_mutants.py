"""Any small change to a reference that alters its result on an allowed input is caught."""

import dataclasses
import functools
import random

import pytest

from tools.mutation.programs import extract
from tools.mutation.subjects import KINDS, generators, subjects
from tools.mutation.trials import Trial

INPUTS = 40
each_subject = pytest.mark.parametrize("subject", subjects().values(), ids=subjects())


@functools.cache
def trials(subject):
    """The reference on its probes and on allowed inputs, and its mutants in a seeded order."""
    (program,) = subject.programs(others=False)
    allowed = Trial(subject.exercise, program, subject.allowed(INPUTS))
    mutants = allowed.mutants()
    random.Random(0).shuffle(mutants)
    return Trial(subject.exercise, program, subject.probes), allowed, mutants


def survivors(subject, part=slice(None)):
    probed, allowed, mutants = trials(subject)
    passed = probed.passed_by(mutants[part])
    alike = allowed.passed_by(passed)
    return [mutant.change for mutant in passed if mutant not in alike]


@each_subject
def test_no_wrong_mutant_passes_among_the_first(subject):
    probed, allowed, mutants = trials(subject)
    assert (len(probed.cases), len(allowed.cases)) == (len(subject.probes), INPUTS)
    assert len(mutants) >= 10
    assert survivors(subject, slice(20)) == []


@pytest.mark.slow
@each_subject
def test_no_wrong_mutant_passes_among_the_rest(subject):
    assert survivors(subject, slice(20, None)) == []


@pytest.mark.parametrize("kind", KINDS)
def test_every_function_exercise_has_a_generator_of_allowed_inputs(kind):
    names = {name for name, subject in subjects().items() if subject.kind == kind}
    assert names
    assert names - generators(kind).keys() == set()


def test_weak_probes_let_wrong_mutants_through():
    subject = subjects()["stable_softmax"]
    weak = dataclasses.replace(subject, probes=subject.probes[:1])
    assert any("max" in change and "mean" in change for change in survivors(weak))


def test_a_mutant_that_never_ends_is_stopped_by_its_steps():
    source = "def halvings(n):\n  k = 0\n  while n > 1:\n    n //= 2\n    k += 1\n  return k"
    program = extract("reference", "halvings", source, {})
    exercise = dataclasses.replace(
        subjects()["stable_softmax"].exercise, reference=program.build(), mistakes=[]
    )
    trial = Trial(exercise, program, [(1,), (9,)])
    by_change = {mutant.change.split(": ", 1)[1]: mutant for mutant in trial.mutants()}
    endless, harmless = by_change["n //= 2 -> pass"], by_change["n > 1 -> (n != 1)"]
    assert trial.passed_by([endless, harmless]) == [harmless]
