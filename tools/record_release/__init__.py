"""Write, with a release, the fixtures that tests/released/ opens with every later library.

Each module's ``write`` fills a folder through the public API and the command alone. It records
what the module's other functions observe there, and the tests call the same functions and compare.
Inputs are stored with the results, so changing them here leaves older releases' tests as they are.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def course(*arguments: str | Path, cwd: Path | None = None) -> str:
    """What the ``course`` command prints."""
    command = [sys.executable, "-m", "course_lib", *arguments]
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return done.stdout


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, data: Any, depth: int = 2) -> None:
    """With a line for each entry down to ``depth``, and whatever lies deeper on that line."""

    def text(value: Any, level: int) -> str:
        if level == depth or not isinstance(value, dict) or not value:
            return json.dumps(value, ensure_ascii=False)
        indent = " " * level
        lines = [f"{indent} {text(k, depth)}: {text(v, level + 1)}" for k, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"{text(data, 0)}\n".encode())
