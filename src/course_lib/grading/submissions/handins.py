"""A student's work in a form that can be kept, and which of two such hand-ins counts."""

import base64
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.marking.sheets import printable
from course_lib.grading.store import digest
from course_lib.grading.submissions import pictures
from course_lib.grading.submissions.choosing import choose, is_started
from course_lib.grading.submissions.intake import File, Submission, unzip

ZIP_SECONDS = 2  # A zip tells the time no more closely than this.


@dataclass(frozen=True)
class HandIn:
    source: str
    """The folder, download or file that it came in."""
    system: str = ""
    late: bool = False
    file: str = ""
    saved: float = 0
    problem: str = ""
    """Why there is nothing to grade."""
    started: bool = False
    cells: list[list[str]] = field(default_factory=list)
    """Each one's kind and source."""
    modules: dict[str, str] = field(default_factory=dict)
    """The student's other files, in base 64."""
    answers: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)
    """The ids of the hand-ins that this one counts in place of."""

    @property
    def id(self) -> str:
        return digest(self.problem, self.cells, self.modules, self.answers)[:16]

    @property
    def where(self) -> str:
        source = Path(self.source).name
        return printable(source if self.file in ("", source) else f"{self.file} in {source}")


def read(submission: Submission, task: Assignment, source: Path) -> HandIn:
    facts = HandIn(str(source.resolve()), submission.system, submission.late)
    try:
        work = choose(submission, task)
    except ValueError as error:
        return replace(facts, problem=printable(str(error)).rstrip("."))
    linked = any("![" in text or "<img" in text for text in work.written.values())
    answers, shown = pictures.gather(
        work.written,
        ((cell.source, cell.pictures) for cell in work.cells),
        _unpacked(submission.files) if linked else [],
    )
    return replace(
        facts,
        file=work.file.name,
        saved=work.file.saved,
        started=is_started(work, task),
        cells=[[cell.kind, cell.source] for cell in work.cells],
        modules={name: base64.b64encode(data).decode() for name, data in work.modules.items()},
        answers=answers,
        pictures=shown,
        notes=work.notes,
    )


def later(old: HandIn, new: HandIn, same_run: bool) -> tuple[HandIn, str]:
    """The hand-in that counts, and a word on the choice if they came from different places."""
    if new.id == old.id:
        keeps_place = new.source != old.source
        return (old if keeps_place else replace(new, displaced=old.displaced)), ""
    reason = ""
    if new.source == old.source:
        pass
    elif new.problem and not old.problem:
        reason = f"as {new.problem}"
    elif old.started and not new.started:
        reason = "which has no work in it"
    elif new.started > old.started or old.problem:
        pass
    elif new.id in old.displaced or _is_older(new, old, same_run):
        reason = "which is earlier"
    winner, loser = (old, new) if reason else (new, old)
    displaced = [i for i in dict.fromkeys([*old.displaced, loser.id]) if i != winner.id]
    word = f"graded {winner.where}, and not {loser.where}{', ' if reason else ''}{reason}"
    return replace(winner, displaced=displaced), "" if new.source == old.source else word


def _is_older(new: HandIn, old: HandIn, same_run: bool) -> bool:
    """Canvas numbers its files in order. Other times say more of the copying than of the work."""
    if "canvas" in (old.system, new.system):
        return old.system == new.system and new.saved < old.saved
    return same_run and new.saved < old.saved - ZIP_SECONDS


def _unpacked(files: list[File]) -> list[File]:
    found = list(files)
    for file in files:
        with suppress(ValueError):
            found += unzip(file) if file.suffix == ".zip" else []
    return found
