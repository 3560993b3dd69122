"""Which of a student's files is their work."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from course_lib.grading.authoring.assignment import Assignment
from course_lib.grading.submissions.intake import File, Submission, unzip
from course_lib.grading.submissions.notebooks import Cell, read_cells
from course_lib.grading.submissions.own_files import own_files, runs
from course_lib.grading.submissions.written import find_answers

MAX_TRIED = 20


@dataclass
class Work:
    file: File
    cells: list[Cell]
    written: dict[str, str]
    modules: dict[str, bytes] = field(default_factory=dict)
    """The student's other files that the notebook may use, by their paths from it."""
    notes: list[str] = field(default_factory=list)


def choose(submission: Submission, assignment: Assignment) -> Work:
    """The latest file with work on this assignment in it, a notebook before a script.

    Raises ``ValueError`` with the reason if there is none.
    """
    problems: dict[File, str] = {}
    files = sorted(_unpacked(submission.files, problems), key=_precedence, reverse=True)
    usable: list[Work] = []
    for file in files[:MAX_TRIED]:
        if usable and file.suffix not in (".ipynb", ".py"):
            break
        try:
            usable.append(_read(file, assignment))
        except ValueError as error:
            if not usable or file.suffix == ".ipynb":
                problems[file] = str(error)
    if not usable:
        raise ValueError("; ".join([*problems.values()][:3]) or "there is no notebook in it")

    def is_run_by_another(work: Work) -> bool:
        return any(runs(other.cells, work.file) for other in usable if other is not work)

    work = max(usable, key=lambda w: (not is_run_by_another(w), is_started(w, assignment)))
    own = own_files(work.file, work.cells, files, submission.system == "canvas")
    work.modules = own.contents
    others = [w.file.name for w in usable if w is not work and w.file not in own.files]
    unread = [f"{problem}." for file, problem in problems.items() if file not in own.files]
    if others or unread:
        passed_over = f", and not {', '.join(others)}" if others else ""
        work.notes = [f"Graded {work.file.name}{passed_over}.", *unread[:3]]
    work.notes += own.notes
    return work


def _unpacked(files: list[File], problems: dict[File, str]) -> Iterator[File]:
    """The files, with each zip's members where they would be if it were unpacked in place."""
    for file in files:
        if file.suffix != ".zip":
            yield file
            continue
        try:
            yield from [replace(m, parts=(*file.parts[:-1], *m.parts)) for m in unzip(file)]
        except ValueError as error:
            problems[file] = str(error)


def _precedence(file: File) -> tuple[int, float, str]:
    return {".ipynb": 2, ".py": 1}.get(file.suffix, 0), file.saved, PurePosixPath(file.name).stem


def _read(file: File, assignment: Assignment) -> Work:
    cells = read_cells(file.read(), file.name)
    written = find_answers(cells, assignment.handed_out, list(assignment.written))
    text = "\n".join(cell.source for cell in cells)
    if not any(re.search(rf"\b{question.name}\b", text) for question in assignment.questions):
        raise ValueError(
            f"{file.name} has none of this assignment's answers; is it the wrong file?"
        )
    return Work(file, cells, written)


def is_started(work: Work, assignment: Assignment) -> bool:
    given = {line.strip() for cell in assignment.handed_out for line in cell.source.split("\n")}
    code = (line.strip() for c in work.cells if c.kind == "code" for line in c.source.split("\n"))
    return any(work.written.values()) or any(x not in given and x[:1] != "#" for x in code if x)
