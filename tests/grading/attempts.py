"""Scoring notebooks of the sample assignment one at a time, with no class around them."""

from dataclasses import replace

from grading.classroom import cells, task

from course_lib.grading.running.attempt import Attempt
from course_lib.grading.sample.text import RIGHT

EVERY_POINT = {"tempered_softmax": 4, "window_mask": 3, "n_scores": 1}
SOFTMAX, WINDOW = RIGHT["tempered_softmax"], RIGHT["window_mask"]
HELPER = "def peak(x): return x.max(axis=-1, keepdims=True)"
NEEDS_HELPER = SOFTMAX.replace("scores.max(axis=-1, keepdims=True)", "peak(scores)")


def attempt(launcher, notebook=None, files=None, assignment=None, **changes):
    """The scores and the notes, for these cells or for ``classroom.cells(**changes)``."""
    notebook = notebook or cells(**changes)
    return Attempt(assignment or task(), launcher, notebook, files).run()


def points(scores):
    return {name: score.points for name, score in scores.items()}


def said(score):
    return " ".join([score.message, *score.notes])


def without_checks(notebook):
    return [cell for cell in notebook if not cell.id.startswith("check-")]


def retyped(notebook, words, kind):
    return [replace(cell, kind=kind) if words in cell.source else cell for cell in notebook]
