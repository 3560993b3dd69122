"""A book of one small lesson with the real settings, for tests that must build one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from course_lib.book.contents import source_folder

ROOT = Path(__file__).parents[1]
TOC = "format: jb-book\nroot: book/welcome\nchapters:\n  - file: lessons/01_small\n"


def code(source, *tags):
    stale = [new_output("stream", name="stdout", text="a stale output")]
    return new_code_cell(source, metadata={"tags": list(tags)}, outputs=stale, execution_count=1)


def write_lesson(path, *cells, **metadata):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(
        new_notebook(cells=[new_markdown_cell("# Small"), *cells], metadata=metadata), path
    )


def write_book(folder, *cells, **metadata):
    source = source_folder()
    shutil.copytree(source / "book" / "_static", folder / "book" / "_static")
    shutil.copy(source / "_config.yml", folder)
    (folder / "_toc.yml").write_text(TOC)
    (folder / "book" / "welcome.md").write_text("# Welcome\n")
    write_lesson(folder / "lessons" / "01_small.ipynb", *cells, **metadata)
    return folder


def python(*arguments, cwd=None, executable=sys.executable, **environment):
    """Run Python as a user would who has not activated its environment, outside CI."""
    plain = {**os.environ, "PATH": os.defpath, "CI": "", "PYTHONUTF8": "1", **environment}
    command = [executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=plain, capture_output=True, encoding="utf-8")


def course(*arguments, **options):
    return python("-m", "course_lib", *arguments, **options)


def nbval(folder, *options, **environment):
    """Run the notebooks in ``folder`` under nbval, with the settings that the lessons have."""
    shutil.copy(ROOT / "conftest.py", folder)
    settings = ["--nbval", "--nbval-current-env", "--nbval-kernel-startup-timeout=300", "-ra"]
    paths = f"-opythonpath='{ROOT / 'tests'}' '{ROOT}'"
    return python("-m", "pytest", *settings, paths, *options, cwd=folder, **environment)


def without_the_hub(folder):
    return {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder / "empty-cache")}
