"""Grading a whole class."""

import hashlib
import os
import queue
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
from tqdm import tqdm

from course_lib.files import PathLike
from course_lib.grading.authoring.assignment import Assignment, load
from course_lib.grading.marking.marks import MARKS, open_sheet, update_marks
from course_lib.grading.marking.overrides import OVERRIDES, read_overrides
from course_lib.grading.marking.sheets import printable
from course_lib.grading.reporting import pages
from course_lib.grading.reporting.gradebook import Entry, Gradebook, fill, read_gradebook
from course_lib.grading.reporting.records import Record, grades_csv
from course_lib.grading.running.attempt import Attempt, check_solutions
from course_lib.grading.running.sandbox.launching import Launcher, launchers
from course_lib.grading.running.sandbox.session import SandboxError
from course_lib.grading.running.scoring import Score
from course_lib.grading.store import Store, digest
from course_lib.grading.submissions.choosing import choose
from course_lib.grading.submissions.intake import Submission, submissions_in

GRADES, GRADEBOOK = "grades.csv", "gradebook.csv"


@dataclass(frozen=True)
class Summary:
    """What a run of ``grade`` did: numbers of students, of written answers still ``to_mark``, a
    statement of the ``protection`` in force, and ``warnings`` that the instructor should read."""

    graded: int
    unchanged: int
    not_graded: int
    to_mark: int
    protection: str
    warnings: list[str]


def grade(
    assignment: PathLike,
    submissions: PathLike,
    out: PathLike,
    *,
    gradebook: PathLike | None = None,
    column: str | None = None,
    scale: bool = False,
    sandbox: str = "auto",
    jobs: int | None = None,
    regrade: bool = False,
    progress: bool = False,
) -> Summary:
    """Grade a folder of submissions, or a Canvas or Moodle download, into the folder ``out``.

    The options are those of ``course grade``. A second run grades only what has changed, and
    takes in the marks and overrides that have been typed into ``out`` since the first.
    """
    task, source, store = load(assignment), Path(submissions), Store(Path(out).resolve())
    if gradebook is None and (column or scale):
        raise ValueError("--column and --scale apply to a gradebook; give --gradebook as well")
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs={jobs} is too few; give 1 or more, or leave it out")
    titles = (task.title, task.folder.name)
    book = None if gradebook is None else read_gradebook(Path(gradebook), titles, column)
    _check_folder(store, task, source)
    private = [task.folder, store.out, *([book.sheet.path] if book else [])]
    with submissions_in(source, ignore=private) as students:
        store.out.mkdir(parents=True, exist_ok=True)
        count = min(len(students), jobs or _cores(task))
        hidden = private_paths(task, source, *private)
        with launchers(count, sandbox, task.limits, task.preload, hidden) as (pool, protection):
            if progress:
                tqdm.write(protection)
            check_solutions(task, pool[0])
            store.save("assignment", {"title": task.title, "names": _names(task)})
            with closing(_grade_all(task, students, pool, store, regrade)) as results:
                bar = tqdm(results, "Grading", len(students), unit="student", disable=not progress)
                done = {record.who.student: record for record in bar}
    records = [done[submission.student] for submission in students]
    warnings = _add_instructors_marks(task, records, store)
    warnings += _lacking_packages(task, records)
    if backup := store.write(GRADES, grades_csv(task, records)):
        warnings.append(
            f"{GRADES} had been edited, and is rewritten on every run. Your version is in "
            f"backups/{backup.name}; put changes of marks in {OVERRIDES}."
        )
    if book:
        warnings += _fill_gradebook(task, records, store, book, scale)
    pages.write_all(task, records, store, protection, warnings)
    graded = [record for record in records if record.status == "graded"]
    failed = [
        f"{r.who.student} was not graded: {r.notes[0]}" for r in records if r.status != "graded"
    ]
    return Summary(
        graded=len(graded),
        unchanged=sum(record.reused for record in graded),
        not_graded=len(failed),
        to_mark=sum(len(record.to_mark) for record in graded),
        protection=protection,
        warnings=failed + warnings,
    )


def private_paths(task: Assignment, *others: Path) -> list[Path]:
    """What no student may see, even if it lies among Python's own files."""
    return [task.folder, task.folder.parent, Path.cwd(), Path(os.path.expanduser("~")), *others]


def _names(task: Assignment) -> list[str]:
    return [question.name for question in task.questions]


def _check_folder(store: Store, task: Assignment, source: Path) -> None:
    """Find what would stop us at the end, before the instructor has waited for the grading."""
    if store.out == source.resolve():
        raise ValueError("--out is the folder of submissions; give it a folder of its own")
    earlier = store.load("assignment")
    if earlier and not set(earlier["names"]) & set(_names(task)):
        raise ValueError(f"{store.out} holds the marks for {earlier['title']!r}; use another --out")
    for name in (MARKS, OVERRIDES):
        open_sheet(store.out / name)


def _cores(task: Assignment) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    each = (task.limits.memory_mb + 256) * 2**20
    return max(1, min(cores or 1, int(psutil.virtual_memory().available // each)))


def _grade_all(
    task: Assignment,
    students: Sequence[Submission],
    pool: list[Launcher],
    store: Store,
    regrade: bool,
) -> Generator[Record, None, None]:
    idle: queue.SimpleQueue[Launcher] = queue.SimpleQueue()
    for launcher in pool:
        idle.put(launcher)

    def recall(student: str) -> dict:
        return {} if regrade else store.load(f"results/{digest(student)[:20]}")

    def work(submission: Submission) -> tuple[Record, dict | None]:
        launcher = idle.get()
        try:
            return grade_one(task, submission, launcher, recall)
        finally:
            idle.put(launcher)

    with ThreadPoolExecutor(len(pool)) as threads:
        try:
            for future in as_completed([threads.submit(work, s) for s in students]):
                # Only this thread saves, so a run cut short by Ctrl-C is never taken for a result.
                record, result = future.result()
                if result:
                    store.save(f"results/{digest(record.who.student)[:20]}", result)
                    result.clear()
                yield record
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for launcher in pool:
                launcher.close()


def grade_one(
    task: Assignment, submission: Submission, launcher: Launcher, recall: Callable[[str], dict]
) -> tuple[Record, dict | None]:
    """One student's record and, if their code had to be run, what to remember of that."""
    earlier = recall(submission.student)
    try:
        try:
            work = choose(submission, task)
        except ValueError as error:
            return Record(submission, "unreadable", [printable(f"{error}").rstrip(".")]), None
        code = [(cell.kind, cell.source * (cell.kind == "code")) for cell in work.cells]
        modules = {name: hashlib.sha256(data).hexdigest() for name, data in work.modules.items()}
        fingerprint = digest(task.fingerprint, code, modules)
        if reused := earlier.get("fingerprint") == fingerprint:
            scores = {name: Score(**score) for name, score in earlier["scores"].items()}
            notes = earlier["notes"]
        else:
            scores, notes = Attempt(task, launcher, work.cells, work.modules).run()
    except SandboxError as error:
        return Record(submission, "error", [printable(str(error))]), None
    except Exception as error:  # Whatever one file provokes in us, the rest are still graded.
        return Record(submission, "error", [printable(f"the grader failed: {error!r}")[:300]]), None
    record = Record(submission, "graded", work.notes + notes, scores, work.written, reused)
    plain = {name: asdict(score) for name, score in scores.items()}
    return record, None if reused else {"fingerprint": fingerprint, "scores": plain, "notes": notes}


def _add_instructors_marks(task: Assignment, records: list[Record], store: Store) -> list[str]:
    """Put marks and overrides into the records, and add one for a marked student who has gone."""
    answers = {(r.who.student, name): text for r in records for name, text in r.answers.items()}
    marks, problems = update_marks(store, task, answers)
    by_student = {record.who.student: record for record in records}
    everyone = store.load("students") | {
        r.who.student: [r.who.name, r.who.system, r.who.system_id] for r in records
    }
    store.save("students", everyone)
    overrides, more = read_overrides(store, task, everyone)
    for target, given in (("marks", marks), ("overrides", overrides)):
        for (student, question), mark in given.items():
            if student in everyone and student not in by_student:
                gone = ["the submission is no longer there; its marks are kept"]
                by_student[student] = Record(
                    Submission(student, *everyone[student]), "missing", gone
                )
                records.append(by_student[student])
            if student in by_student:
                getattr(by_student[student], target)[question] = mark
    return problems + more


def _lacking_packages(task: Assignment, records: list[Record]) -> list[str]:
    """An answer may be right on the student's machine, with a package that ours lacks."""
    students = [
        record.who.student
        for record in records
        if (record.auto_total or 0) < task.auto_points
        and "ModuleNotFoundError" in repr((record.notes, record.scores))
    ]
    advice = "Lost marks, and import a module that is not here (install it and add --regrade)"
    return [f"{advice}: {'; '.join(students)}."] if students else []


def _fill_gradebook(
    task: Assignment, records: list[Record], store: Store, book: Gradebook, scale: bool
) -> list[str]:
    if book.sheet.path.resolve() == store.out / GRADEBOOK:
        store.back_up(book.sheet.path)
    entries = [Entry(r.who.student, r.who.system, r.who.system_id, r.total(task)) for r in records]
    content, notes = fill(book, entries, task.points, scale)
    store.write(GRADEBOOK, content)
    if waiting := sum(bool(record.to_mark) for record in records):
        notes.insert(
            0,
            f"DO NOT UPLOAD YET: {waiting} of the totals lack marks for written answers. "
            f"Fill in {MARKS}, and grade again.",
        )
    column = book.sheet.header[book.column].strip()
    return [
        f"{GRADEBOOK}: {note}" for note in [f"The totals are in the column {column!r}.", *notes]
    ]
