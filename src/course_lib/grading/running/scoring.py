"""From what an answer did to its points, and to words that give nothing hidden away."""

import builtins
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from course_lib.exercises.declaration import Probe
from course_lib.exercises.judging import Judge
from course_lib.exercises.running import Outcome
from course_lib.exercises.wording import show
from course_lib.grading.authoring.questions import Question


@dataclass
class Score:
    """One student's result on one question. All of it may be shown to that student."""

    points: float
    status: str
    message: str = ""
    mistake: str | None = None
    parts: list[bool] = field(default_factory=list)
    evidence: dict[str, str] = field(default_factory=dict)
    """Captions and text that show a failure on a public example."""
    credited: bool = False
    """Whether the points are those for the mistake, being more than the parts earned."""


class Scorer:
    """One question with its probes drawn. Build it once for the whole class."""

    def __init__(self, question: Question) -> None:
        exercise = question.exercise
        self.question = question
        self.groups: list[list[Probe]] = [exercise.draw(0)]
        """The public probes, and then each hidden part's."""
        # Each part has a seed of its own, or it could repeat the public examples.
        for seed, part in enumerate(question.hidden, start=1):
            self.groups.append(replace(exercise, probes=part.probes).draw(seed))
        self.public = Judge(exercise, probes=self.groups[0])
        self.judge = Judge(exercise, probes=[probe for group in self.groups for probe in group])

    def score(self, groups: Sequence[Sequence[Outcome]], untouched: bool = False) -> Score:
        """Score one list of outcomes for each of ``self.groups``."""
        question = self.question
        outcomes = [outcome for group in groups for outcome in group]
        right = iter(self.judge.right(outcomes))
        public, *parts = (all([next(right) for _ in group]) for group in groups)  # noqa: C419
        if public and all(parts):
            return Score(question.points, "passed", parts=parts)
        result = self.judge.judge(outcomes, untouched)
        # Code handed out with a bug is right on some probes, which is no work of the student's.
        unchanged = self.judge.judge(outcomes, True) if result.mistake else result
        if unchanged.status == "not attempted":
            return Score(0, result.status, result.message, result.mistake, [False] * len(parts))
        earned = sum(part.points for part, ok in zip(question.hidden, parts, strict=True) if ok)
        credit = question.credit.get(result.mistake or "", 0) * question.points
        message = result.message
        # A hidden probe's exception is the student's own text, and could hold that probe.
        kinds = {o.error for o in outcomes if o.kind == "exception" and hasattr(builtins, o.error)}
        if result.status == "error" and kinds:
            message = f"Your code raised `{min(kinds)}`."
        evidence = {} if public else self._evidence(groups[0])
        points = round(max(earned, credit), 4)
        return Score(
            points, result.status, message, result.mistake, parts, evidence, credit > earned
        )

    def _evidence(self, outcomes: Sequence[Outcome]) -> dict[str, str]:
        if self.question.exercise.kind == "predict":
            return {"You answered": show(outcomes[0].value)} if outcomes[0].kind == "value" else {}
        result = self.public.judge(outcomes)
        if not result.example:
            return {}
        shown = {"Input": result.example.inputs, **dict(result.example.results)}
        return shown | ({"Error": result.error} if result.error else {})
