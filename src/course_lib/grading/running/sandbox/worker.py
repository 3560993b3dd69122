"""The student's process: it runs what the grader asks for, one step at a time, and reports.

It is given no expected value, so nothing that the student's code does to it can earn a mark.
"""

import __future__

import ast
import base64
import builtins
import contextlib
import importlib
import itertools
import json
import linecache
import mmap
import os
import re
import sys
import types
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

from course_lib.exercises.plain import decode
from course_lib.exercises.running import Outcome, run, state
from course_lib.grading.authoring.public_checks import CHECK
from course_lib.grading.running.statements import Statement, needed_for, shadowing, split

# Importing these is slow and takes memory, and neither is held against the student.
HEAVY = ("numpy", "torch", "matplotlib", "course_lib", "scipy", "pandas", "IPython")
_OUT_OF_MEMORY = re.compile(r"MemoryError|can't allocate memory|not enough memory")


def preload(modules: Iterable[str]) -> None:
    for module in modules:
        with contextlib.suppress(Exception):  # The statement that imports it will say why not.
            importlib.import_module(module)


def imported_by(statements: Iterable[Statement]) -> list[str]:
    modules = []
    for node in (node for statement in statements for node in statement.nodes):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [module for module in modules if not module.endswith("__main__")]


def serve(reader: IO[bytes], writer: IO[bytes], shut_in: Callable[[], None]) -> None:
    # Our own copies, which a student's patches to json or os do not reach.
    loads, dumps, getpid, process = json.loads, json.dumps, os.getpid, os.getpid()
    notebook = None
    for line in reader:
        request = loads(line)
        if notebook is None:
            notebook = Notebook(**request)
            reply = notebook.plan() | {"memory": _resident_bytes()}
            shut_in()
        elif "statement" in request:
            reply = notebook.execute(request["statement"])
        else:
            reply = notebook.answer(request["name"], request["probes"])
        if getpid() != process:  # The student's code forked, and this is the copy.
            os._exit(0)
        writer.write(dumps(reply).encode() + b"\n")
        writer.flush()


class Notebook:
    def __init__(
        self, cells: list[tuple[int, str]], files: dict[str, str], stubs: dict[str, str]
    ) -> None:
        self.stubs = stubs
        self.lines: dict[int, list[str]] = {}
        self.statements: list[Statement] = []
        for number, source in cells:
            statements, self.lines[number] = split(number, source)
            self.statements += [s for s in statements if not _is_public_check(s)]
            lines = [line + "\n" for line in self.lines[number]]
            linecache.cache[f"<cell {number}>"] = (len(source), None, lines, f"<cell {number}>")
        preload(m for m in imported_by(self.statements) if m.partition(".")[0] in HEAVY)
        for name, content in files.items():
            with contextlib.suppress(OSError):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(base64.b64decode(content))
        sys.path.append(os.getcwd())
        sys.modules["__main__"] = types.ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])
        self.flags = 0
        _imitate_jupyter()

    def plan(self) -> dict[str, Any]:
        """Each statement in a few words. No code of the student's has run yet."""
        stale: set[Statement] = set()
        untouched = []
        for name, stub in self.stubs.items():
            setting = [s for s in self.statements if name in s.binds]
            copies = [s for s in setting if s.node and ast.dump(s.node) == stub]
            if len(copies) == len(setting):
                untouched.append(name)
            else:  # A spare copy of the code that was handed out is not the student's last word.
                stale.update(s for s in copies if s is not setting[0])
        self.statements = [s for s in self.statements if s not in stale]
        facts = needed_for(self.stubs, self.statements), shadowing(self.statements)
        steps = [
            (s.cell, s.line, self.lines[s.cell][s.line - 1].strip()[:80], *more)
            for s, *more in zip(self.statements, *facts, strict=True)
        ]
        return {"steps": steps, "untouched": untouched}

    def execute(self, index: int) -> dict[str, Any]:
        statement = self.statements[index]
        if statement.node is None:
            return {"error": statement.error}
        try:
            module, name = ast.Module([statement.node], []), f"<cell {statement.cell}>"
            code = compile(module, name, "exec", self.flags, dont_inherit=True)
            self.flags |= code.co_flags & __future__.annotations.compiler_flag
            exec(code, self.names)
        except NotImplementedError:
            return {}
        except BaseException as error:
            text = type(error).__name__
            with contextlib.suppress(BaseException):
                text = f"{text}: {error}"[:200].removesuffix(": ")
            # Cells can be run in any order, so a name may be defined further down.
            again = isinstance(error, NameError) and bool(statement.binds)
            later = {name for s in self.statements[index + 1 :] for name in s.binds}
            return {
                "error": text,
                "memory": bool(_OUT_OF_MEMORY.search(text)),
                "again": again and not statement.binds & later,
            }
        return {}

    def answer(self, name: str, probes: list[Any] | None) -> dict[str, Any]:
        if name not in self.names:
            return {"missing": True}
        try:
            if probes is None:
                outcomes = state(self.names[name])
            else:
                outcomes = run(self.names[name], [decode(p) for p in probes], seconds=None)
        except KeyboardInterrupt:
            outcomes = [Outcome("exception", error="KeyboardInterrupt")] * len(probes or [()])
        memory = any(_OUT_OF_MEMORY.search(o.error + o.message) for o in outcomes)
        return {"outcomes": [outcome.to_data() for outcome in outcomes], "memory": memory}


def _resident_bytes() -> int:
    if sys.platform == "linux":  # psutil would look for our pid in another namespace's /proc.
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    return importlib.import_module("psutil").Process().memory_info().rss


def _is_public_check(statement: Statement) -> bool:
    """A check that only shows its result need not run: the grader tries the same examples."""
    match statement.node:
        case ast.Expr(ast.Call(ast.Name(name), [ast.Constant(), ast.Name()])):
            return name == CHECK
    return False


def _imitate_jupyter() -> None:
    questions = itertools.count()

    def nothing(*arguments: Any, **options: Any) -> None:
        pass

    def no_answer(prompt: object = "") -> str:
        if next(questions) > 1000:
            raise EOFError("nobody is there to answer input()")
        return ""

    shell = types.SimpleNamespace(run_line_magic=nothing, system=nothing, getoutput=nothing)
    vars(builtins).update(input=no_answer, display=nothing, get_ipython=lambda: shell)
    sys.breakpointhook = nothing
