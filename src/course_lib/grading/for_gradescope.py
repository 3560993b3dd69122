"""An autograder for Gradescope: the zip to upload, and what runs there for each submission.

It follows Gradescope's documented layout, and has not been tried on the live service.
"""

import json
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from course_lib.files import replacing, write_text
from course_lib.grading.authoring.assignment import Assignment, load
from course_lib.grading.batch import grade_one, private_paths
from course_lib.grading.running.attempt import check_solutions
from course_lib.grading.running.sandbox.launching import launchers
from course_lib.grading.running.sandbox.mounts import LIBRARY
from course_lib.grading.submissions.intake import Submission, submissions_in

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
    *("numpy", "psutil", "jinja2", "tqdm", "matplotlib", "pygments", "regex"),
    *("torch", "jaxtyping", "safetensors", "huggingface_hub"),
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
    """The content of ``results.json``. Work that could not be graded gets no score at all."""
    try:
        task = load(root / "source" / "assignment")
        hidden = private_paths(task, root)
        with (
            submissions_in(root / "submission") as found,
            launchers(1, "auto", task.limits, task.preload, hidden) as ((launcher,), protection),
        ):
            print(protection)
            check_solutions(task, launcher)
            everything = Submission("", files=[file for each in found for file in each.files])
            record, _ = grade_one(task, everything, launcher, lambda student: {})
    except ValueError as error:
        print(error)  # For the instructor alone: it may quote the solutions.
        return {"output": "Not graded: the autograder could not start. Tell your instructor."}
    if record.status != "graded":
        return {"output": f"Not graded: {record.notes[0]}"}
    tests = []
    for name, score in record.scores.items():
        question = task.scorers[name].question
        lines = [f"Mistake: {score.mistake}."] * bool(score.mistake)
        lines.append(score.message or f"{score.status.capitalize()}.")
        for part, right in zip(question.hidden, score.parts, strict=True):
            lines.append(f"{'Right' if right else 'Wrong'}: {part.label}")
        lines += [f"{caption}:\n{text}" for caption, text in score.evidence.items()]
        test = {"name": name, "score": score.points, "max_score": question.points}
        # Students can submit again and again, so a mark seen early would give a prediction away.
        tests.append(test | {"output": "\n".join(lines), "visibility": "after_published"})
    intro = "Your notebook was read and run. Marks appear when they are published."
    return {"output": "\n".join([intro, *record.notes]), "tests": tests}


if __name__ == "__main__":
    found = results(Path(sys.argv[1]))
    write_text(Path(sys.argv[1], "results", "results.json"), json.dumps(found, indent=1))
    sys.exit(0 if "tests" in found else 1)
