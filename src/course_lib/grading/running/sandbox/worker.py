"""The student's process: it runs what the grader asks for, one step at a time, and reports.

It is given no expected value, so nothing that the student's code does to it can earn a mark.
"""

import __future__

import ast
import base64
import contextlib
import importlib
import inspect
import json
import linecache
import mmap
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

from course_lib.exercises.plain import decode
from course_lib.exercises.running import Outcome, run, state
from course_lib.grading.running import names, planning
from course_lib.grading.running.sandbox.shell import Shell, lay_out
from course_lib.grading.running.statements import Statement, split

# Importing these is slow and takes memory, and neither is held against the student.
HEAVY = ("numpy", "torch", "matplotlib", "course_lib", "scipy", "pandas", "IPython")
_OUT_OF_MEMORY = re.compile(r"MemoryError|can't allocate memory|not enough memory")
_UNSET = object()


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
        self.stubs, self.scratch = stubs, os.getcwd()
        self.lines: dict[int, list[str]] = {}
        everything: list[Statement] = []
        for number, source in cells:
            everything += split(number, source)[0]
            lines = self.lines[number] = [line + "\n" for line in source.split("\n")]
            linecache.cache[f"<cell {number}>"] = (len(source), None, lines, f"<cell {number}>")
        self.statements, self.untouched = planning.without_spare_stubs(everything, stubs)
        contents = {name: base64.b64decode(content) for name, content in files.items()}
        for name, content in contents.items():
            if name.endswith(".py"):
                everything += split(0, content.decode("utf-8-sig", "replace"))[0]
        preload(m for m in imported_by(everything) if m.partition(".")[0] in HEAVY)
        lay_out(contents)
        self.names = Shell().names
        self.flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT

    def plan(self) -> dict[str, Any]:
        """Each statement in a few words. No code of the student's has run yet."""
        steps = planning.describe(self.statements, self.lines, self.stubs)
        return {"steps": steps, "untouched": self.untouched}

    def execute(self, index: int) -> dict[str, Any]:
        """Run a statement, and say how it failed and which answers it changed, if it did."""
        statement = self.statements[index]
        if statement.node is None:
            return {"error": statement.error}
        if planning.is_bare_check(statement):
            return {}
        before = {name: self.names.get(name, _UNSET) for name in self.stubs}
        reply: dict[str, Any] = {}
        try:
            module, file = ast.Module([statement.node], []), f"<cell {statement.cell}>"
            code = compile(module, file, "exec", self.flags, dont_inherit=True)
            self.flags |= code.co_flags & __future__.annotations.compiler_flag
            result = eval(code, self.names)
            if code.co_flags & inspect.CO_COROUTINE:
                importlib.import_module("asyncio").run(result)
        except BaseException as error:
            reply = self._failure(statement, error)
        changed = {
            name: self._how_set(name, statement)
            for name, old in before.items()
            if not _same(old, self.names.get(name, _UNSET))
        }
        return reply | {"changed": changed} if changed else reply

    def _failure(self, statement: Statement, error: BaseException) -> dict[str, Any]:
        text = type(error).__name__
        with contextlib.suppress(BaseException):
            text = f"{text}: {error}"[:200].removesuffix(": ")
        reply: dict[str, Any] = {"error": text, "memory": bool(_OUT_OF_MEMORY.search(text))}
        if isinstance(error, NotImplementedError):
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename.startswith(("<cell", self.scratch)):
                reply["unwritten"] = frame.f_code.co_name
        if type(error) is NameError and isinstance(error.name, str):
            reply["undefined"] = error.name
        if isinstance(statement.node, ast.Import | ast.ImportFrom):
            reply["imported"] = sorted(statement.binds & self.names.keys())
        return reply

    def _how_set(self, name: str, statement: Statement) -> str:
        """One of the words that ``answers.Change`` explains."""
        if name not in self.names:
            return "deleted"
        loops = (node for node in statement.nodes if isinstance(node, ast.For))
        if not callable(self.names[name]) or any(name in names.bound(n.target) for n in loops):
            return "reused"
        for node in statement.nodes:
            if isinstance(node, ast.ImportFrom) and {name, names.ANY} & {*names.bound(node)}:
                file = getattr(sys.modules.get(node.module or ""), "__file__", None)
                if not os.path.abspath(file or os.sep).startswith(self.scratch + os.sep):
                    return "imported"
        return "brought along" if names.ANY in statement.binds else "defined"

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


def _same(old: Any, new: Any) -> bool:
    return old is new or (type(old) is type(new) and type(old) in (int, float, str) and old == new)
