"""An autograder for Gradescope: the zip to upload, and what runs there for each submission.

It follows Gradescope's documented layout, and has not been tried on the live service.
"""

import json
import re
import sys
import time
import traceback
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from course_lib.files import replacing, write_text
from course_lib.grading.authoring.assignment import Assignment, load
from course_lib.grading.authoring.questions import Question
from course_lib.grading.batch import private_paths
from course_lib.grading.marking.sheets import printable
from course_lib.grading.running.attempt import Attempt, check_solutions
from course_lib.grading.running.sandbox.launching import launchers
from course_lib.grading.running.sandbox.mounts import LIBRARY
from course_lib.grading.running.sandbox.session import SandboxError
from course_lib.grading.running.sandbox.worker import HEAVY
from course_lib.grading.running.scoring import Score
from course_lib.grading.submissions.choosing import Work, choose
from course_lib.grading.submissions.intake import Submission, submissions_in

SECONDS = 480  # Of the 600 that Gradescope allows unless it is told otherwise.
_SETUP = """#!/usr/bin/env bash
# Runs once, when Gradescope builds the image. Its own Python may be older than we need.
set -euo pipefail
apt-get update
apt-get install -y bubblewrap python3-pip
python3 -m pip install --target /opt/uv uv
export PATH="/opt/uv/bin:$PATH" UV_PYTHON_INSTALL_DIR=/opt/python
uv venv --python {python} /opt/course
uv pip install --python /opt/course/bin/python --compile-bytecode --torch-backend cpu \\
    -r /autograder/source/requirements.txt
"""
_RUN = """#!/usr/bin/env bash
set -euo pipefail
root="$(cd "$(dirname "$0")" && pwd)"
[ -d "$root/source" ] || root="$(dirname "$root")"
python=/opt/course/bin/python
[ -x "$python" ] || python=python3
mkdir -p "$root/results"
# Where bubblewrap cannot run, the student's code runs as another user, whom these keep out.
chmod -R a+rX "$root/source/library"
chmod 700 "$root/source/assignment" "$root/results"
export PYTHONPATH="$root/source/library"
exec "$python" -P -m course_lib.grading.for_gradescope "$root"
"""
# What the grader needs, and whatever of the library a student may import.
_PACKAGES = (
    *("numpy", "psutil", "jinja2", "tqdm", "beautifulsoup4", "nbformat", "openpyxl", "filelock"),
    *("matplotlib", "pygments", "torch", "jaxtyping", "safetensors", "huggingface_hub"),
    *("regex", "sacrebleu"),
)


def write_zip(task: Assignment, path: Path) -> Path:
    pins = "".join(f"{name}=={version(name).partition('+')[0]}\n" for name in _PACKAGES)
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    scripts = {"setup.sh": _SETUP.format(python=python), "run_autograder": _RUN}
    members = {name: text.encode() for name, text in scripts.items()}
    members["requirements.txt"] = pins.encode()
    for file in [task.folder / "assignment.ipynb", *sorted(task.folder.glob("*.py"))]:
        members[f"assignment/{file.name}"] = file.read_bytes()
    members |= {f"assignment/{name}": content for name, content in task.files.items()}
    for file in sorted(LIBRARY.rglob("*")):
        if file.is_file() and file.suffix not in (".pyc", ".ipynb"):
            members[f"library/{file.relative_to(LIBRARY.parent).as_posix()}"] = file.read_bytes()
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in members.items():
            info = zipfile.ZipInfo(name)
            info.create_system = 3  # Unix, or the permissions would be ignored.
            info.external_attr = (0o100755 if name in scripts else 0o100644) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return path


def results(root: Path) -> dict[str, Any]:
    """The content of ``results.json``, which must always have a ``score`` or ``tests``."""
    deadline = time.monotonic() + SECONDS
    try:
        task = load(root / "source" / "assignment")
        try:
            work = _handed_in(root / "submission", task)
        except ValueError as error:
            return _not_graded(f"{str(error).rstrip('.')}. Hand in your notebook (.ipynb) again.")
        hidden = private_paths(task, root)
        with launchers(1, "auto", task.limits, _preload(task, work), hidden) as (pool, protection):
            print(protection)
            check_solutions(task, pool[0])
            scores, notes = Attempt(task, pool[0], work.cells, work.modules, deadline).run()
    except SandboxError as error:
        return _not_graded(f"{error}. Tell your instructor.")
    except Exception:
        traceback.print_exc()  # For the instructor alone: it may quote the solutions.
        return _not_graded(
            "the autograder failed, through no fault of yours. Tell your instructor."
        )
    # Students can submit again and again, so nothing that depends on a mark is shown early.
    held_back = {note for score in scores.values() for note in score.notes}
    intro = "Your notebook was read and run. Marks appear when they are published."
    return {
        "output": "\n".join([intro, *work.notes, *(n for n in notes if n not in held_back)]),
        "tests": [_test(task.scorers[name].question, score) for name, score in scores.items()],
    }


def _handed_in(folder: Path, task: Assignment) -> Work:
    if not any(folder.glob("*")):
        raise ValueError("no file was handed in")
    with submissions_in(folder) as found:
        return choose(Submission("", files=[f for each in found for f in each.files]), task)


def _preload(task: Assignment, work: Work) -> list[str]:
    """With only one student, their slow imports too can be paid for once, and not at each stop."""
    texts = [cell.source for cell in work.cells if cell.kind == "code"]
    texts += [data.decode("latin-1") for name, data in work.modules.items() if name.endswith(".py")]
    imported = re.findall(r"(?m)^[ \t]*(?:import|from) +(\w+)", "\n".join(texts))
    return [*task.preload, *(name for name in HEAVY if name in imported)]


def _not_graded(reason: str) -> dict[str, Any]:
    output = f"Not graded: {reason}\nThe 0 is there only because Gradescope needs a score."
    return {"score": 0, "output": printable(output)}


def _test(question: Question, score: Score) -> dict[str, Any]:
    lines = [f"Mistake: {score.mistake}."] if score.mistake else []
    lines += [score.message or f"{score.status.capitalize()}.", *score.notes]
    for part, right in zip(question.hidden, score.parts, strict=True):
        lines.append(f"{'Right' if right else 'Wrong'}: {part.label}")
    if score.right_in_public:
        lines.append("No public example shows this: it fails only on hidden inputs.")
    lines += [f"{caption}:\n{text}" for caption, text in score.evidence.items()]
    return {
        "name": question.name,
        "score": score.points,
        "max_score": question.points,
        "output": printable("\n".join(lines)),
        "visibility": "after_published",
    }


if __name__ == "__main__":
    found = results(Path(sys.argv[1]))
    write_text(Path(sys.argv[1], "results", "results.json"), json.dumps(found, indent=1))
