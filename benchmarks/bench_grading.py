"""``course grade`` against nbgrader on the same submissions, and on a class ten times the size.

Both are timed by the clock, as whole commands, so run this on a quiet machine. nbgrader grades one
submission at a time, so ours is timed on one core as well as on all of them.
"""

import argparse
import csv
import os
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil

from benchmarks.timing import report
from course_lib.files import read_text, write_text
from course_lib.grading import release, sample
from course_lib.grading.authoring.assignment import load

TARGETS = dict.fromkeys(["NumPy", "torch"], "at most 0.033")
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
WITH_TORCH = """
def tempered_softmax(scores, temperature):
    return torch.softmax(torch.as_tensor(scores) / temperature, dim=-1)
"""


def command(folder: Path, *words: str, watch: bool = False) -> tuple[float, float]:
    """Seconds by the clock and, if watched, the most megabytes that all its processes held."""
    start, peak = time.perf_counter(), 0
    with open(folder / "log.txt", "w") as log:
        python = [sys.executable, "-m", *words]
        process = psutil.Popen(
            python, cwd=folder, env=os.environ | {"PATH": PATH}, stdout=log, stderr=log
        )
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        if process.wait():
            sys.exit(f"{' '.join(words)} failed:\n{read_text(folder / 'log.txt')[-2000:]}")
    return time.perf_counter() - start, peak / 2**20


def set_up(folder: Path, library: str) -> str:
    """Write the sample assignment, and return the notebook that nbgrader hands out for it."""
    notebook = sample.write_assignment(folder / "ps1") / "assignment.ipynb"
    if library == "torch":
        write_text(notebook, read_text(notebook).replace("numpy as np", "numpy as np, torch"))
    release(folder / "ps1", folder, "nbgrader")
    write_text(folder / "nbgrader_config.py", "c = get_config()\nc.Execute.timeout = 120\n")
    command(folder, "nbgrader", "generate_assignment", "ps1")
    return read_text(folder / "release" / "ps1" / "ps1.ipynb")


def hand_in(folder: Path, handed_out: str, library: str, size: int) -> None:
    homes, rng = load(folder / "ps1").homes, random.Random(0)
    for n in range(size):
        answers = sample.random_answers(rng)
        if library == "torch" and n % 2:
            answers["tempered_softmax"] = WITH_TORCH
        sources = {f"cell-{homes[name]}": answers[name] for name in answers.keys() & homes.keys()}
        notebook = nbformat.reads(handed_out, 4)
        for cell in notebook.cells:
            cell.source = sources.get(cell.id, cell.source)
        write_text(folder / f"submitted/student-{n:03}/ps1/ps1.ipynb", nbformat.writes(notebook))


def ours(folder: Path, out: str, *options: str, watch: bool = False) -> tuple[float, float]:
    words = ("course_lib", "grade", "ps1", "submitted", "--out", out, *options)
    return command(folder, *words, watch=watch)


def totals(path: Path, student: str, total: str) -> dict[str, float]:
    return {r[student]: float(r[total]) for r in csv.DictReader(read_text(path).splitlines())}


def compare(folder: Path, library: str) -> None:
    peer, _ = command(folder, "nbgrader", "autograde", "ps1")
    command(folder, "nbgrader", "export")
    theirs = totals(folder / "grades.csv", "student_id", "score")
    for out, cores, options in (("all", "every core", ()), ("one", "--jobs 1", ("--jobs", "1"))):
        seconds, _ = ours(folder, out, *options)
        if totals(folder / out / "grades.csv", "student", "auto_total") != theirs:
            sys.exit(f"the two graders gave different marks with {library}")
        report(f"{len(theirs)} {library} submissions, {cores}", seconds, peer, TARGETS[library])
    print(f"  Both gave the same marks. {read_text(folder / 'log.txt').splitlines()[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=50, help="submissions in the comparison")
    parser.add_argument("--only", choices=[*TARGETS, "scale"])
    options = parser.parse_args()
    for part in [options.only] if options.only else [*TARGETS, "scale"]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            handed_out = set_up(folder, part)
            if part != "scale":
                hand_in(folder, handed_out, part, options.size)
                compare(folder, part)
                continue
            for size in (options.size, 5 * options.size, 10 * options.size):
                hand_in(folder, handed_out, part, size)
                seconds, peak = ours(folder, f"out-{size}", watch=True)
                each = 1000 * seconds / size
                print(
                    f"{size} submissions: {seconds:.1f} s, {each:.0f} ms each, peak {peak:.0f} MB"
                )


if __name__ == "__main__":
    main()
