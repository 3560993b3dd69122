"""What a notebook expects of Jupyter: its folder, its built-in names, and a few magics."""

import builtins
import contextlib
import importlib
import importlib.util
import itertools
import json
import os
import re
import shlex
import sys
import types
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from course_lib.grading.running import magics
from course_lib.grading.running.statements import split

MAX_DEPTH = 8  # How many folders above the notebook a file may lie.
_VARIABLE = re.compile(r"\$(\w+)|\{(\w+)\}")


def lay_out(files: Mapping[str, bytes]) -> None:
    """Write files, named by their paths from the notebook, and move into the notebook's folder."""
    scratch = Path.cwd()
    depth = max((PurePosixPath(name).parts.count("..") for name in files), default=0)
    folder = scratch.joinpath(*["notebook"] * min(depth, MAX_DEPTH))
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    with_code = {}
    for name, content in files.items():
        with contextlib.suppress(OSError, ValueError):
            path = Path(os.path.normpath(folder / name))
            if scratch in path.parents:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                if path.suffix == ".py":
                    with_code[str(path.parent)] = True
    # Jupyter's order. Last come the folders that the student's own machine may have had listed.
    packages = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    standard = [entry for entry in sys.path if entry not in packages]
    sys.path[:] = [*standard, "", *packages, str(folder), *with_code]
    sys.path_importer_cache.pop("", None)
    sys.dont_write_bytecode = True


class Shell:
    """Making one gives the process a ``__main__``, whose ``names`` the notebook's code runs in."""

    def __init__(self) -> None:
        sys.modules["__main__"] = types.ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])
        self._questions = itertools.count()
        ipython = types.SimpleNamespace(
            run_line_magic=self._magic, system=_nothing, getoutput=_nothing
        )
        vars(builtins).update(input=self._input, display=_nothing, get_ipython=lambda: ipython)
        vars(builtins)[magics.CALL] = self._magic
        sys.breakpointhook = _nothing

    def _input(self, prompt: object = "") -> str:
        if next(self._questions) > 1000:
            raise EOFError("nobody is there to answer input()")
        return ""

    def _magic(self, name: str, line: str, body: str = "") -> None:
        if name not in ("reset", "cd", "run", "writefile"):
            return
        line = _VARIABLE.sub(lambda m: str(self.names.get(m[1] or m[2], m[0])), line)
        words = shlex.split(line.replace("\\", "/"), comments=True)
        options = list(itertools.takewhile(lambda word: word.startswith("-"), words))
        words = words[len(options) :]
        if name == "reset":  # To keep the other names costs nobody a mark.
            for shadow in self.names.keys() & vars(builtins).keys():
                if not shadow.startswith("__"):
                    del self.names[shadow]
        elif name == "cd" and words:
            with contextlib.suppress(OSError):  # It may be a folder of the student's own machine.
                os.chdir(words[0])
        elif name == "writefile":
            path = Path(words[0])
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(
                "a" if {"-a", "--append"} & {*options} else "w", encoding="utf-8"
            ) as file:
                file.write(body + "\n")
            importlib.invalidate_caches()
        elif name == "run" and words:
            self._run(_script(words[0], "-m" in options), words, options)

    def _run(self, path: Path, arguments: list[str], options: list[str]) -> None:
        """A script has names of its own, which are copied afterwards even if it failed."""
        if path.suffix == ".ipynb":
            for cell in json.loads(path.read_bytes())["cells"]:
                source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
                exec(compile("\n".join(split(0, source)[1]), path.name, "exec"), self.names)
            return
        own = {"__name__": path.stem if "-n" in options else "__main__"}
        names = self.names if "-i" in options else own
        names["__file__"] = str(path.resolve())
        code = compile(path.read_bytes(), names["__file__"], "exec")
        folder, sys.argv = str(path.resolve().parent), arguments
        sys.path.insert(0, folder)
        try:
            with contextlib.suppress(SystemExit):
                exec(code, names)
        finally:
            sys.path.remove(folder)
            self.names.update({k: v for k, v in own.items() if not k.startswith("__")})


def _script(name: str, is_module: bool) -> Path:
    if is_module and (found := importlib.util.find_spec(name)) and found.origin:
        return Path(found.origin)
    return Path(name if Path(name).is_file() or Path(name).suffix else f"{name}.py")


def _nothing(*arguments: Any, **options: Any) -> None:
    pass
