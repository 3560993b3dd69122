"""Cutting a notebook's code into top-level statements, so that one can fail and the rest run.

Both IPython's own syntax and syntax errors are dealt with only where Python objects, so a line of
a string that happens to start with ``%`` is left alone.
"""

import ast
import builtins
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

MAX_REPAIRS = 200
_RUNS_ITS_BODY = {"time", "timeit", "capture", "prun"}
_MAGIC = re.compile(r"(\s*)(?:(?:[\w, ]+=\s*)?[%!].*|\?.*|[\w.*]+\?\??\s*)")
_BARE_MAGIC = re.compile(r"(\s*)(?:pip|conda|cd|ls|matplotlib|load_ext) [^=(]*")
_CONTINUES = re.compile(r"$|[\s#)\]}]|(?:else|elif|except|finally)\b")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Statement:
    cell: int
    line: int
    node: ast.stmt | None
    error: str = ""
    """Why there is no node."""

    @cached_property
    def binds(self) -> set[str]:
        """The global names that it may set."""
        return set(_bound(self.node)) if self.node else set()

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node)) if self.node else []

    @cached_property
    def mentions(self) -> set[str]:
        return {node.id for node in self.nodes if isinstance(node, ast.Name)}

    @property
    def defines(self) -> bool:
        return isinstance(self.node, (*_DEFINITIONS, ast.Import, ast.ImportFrom))


def split(cell: int, source: str) -> tuple[list[Statement], list[str]]:
    """A cell's statements, and its lines as the statements number them."""
    lines = _as_python(source.replace("\0", " ")).split("\n")
    statements: list[Statement] = []
    pieces = [(0, len(lines))]
    repairs = 0
    while pieces:
        start, end = pieces.pop()
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse("\n" * start + "\n".join(lines[start:end]))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            at = min(max((getattr(error, "lineno", None) or 0) - 1, start), end - 1)
            repairs += 1
            if repairs < MAX_REPAIRS and _remove_magic(lines, at):
                pieces.append((start, end))
                continue
            first, last = (start, end) if repairs >= MAX_REPAIRS else _around(lines, at, start, end)
            if start < first == at:  # Python may be objecting to what is unfinished above.
                pieces += [(start, at), (at, end)]
                continue
            reason = f"SyntaxError: {getattr(error, 'msg', 'it cannot be read')}"
            statements.append(Statement(cell, at + 1, None, reason))
            pieces += [piece for piece in ((start, first), (last, end)) if piece[0] < piece[1]]
        else:
            for node in _flattened(tree.body):
                if (body := _exported_magic(node)) is None:
                    statements.append(Statement(cell, node.lineno, node))
                else:
                    inner = split(cell, body)[0]
                    statements += [Statement(cell, node.lineno, s.node, s.error) for s in inner]
    return sorted(statements, key=lambda statement: statement.line), lines


def needed_for(names: Collection[str], statements: Sequence[Statement]) -> list[bool]:
    """Which statements the named answers might depend on. The others are scratch work."""
    wanted, needed = set(names), [False] * len(statements)
    defined = {name for statement in statements if statement.defines for name in statement.binds}
    data = {name for statement in statements for name in statement.binds} - defined
    growing = True
    while growing:
        growing = False
        for i, statement in enumerate(statements):
            # Any statement that mentions some data might also change it.
            touches = set() if statement.defines else statement.mentions & data
            if not needed[i] and (statement.binds | touches) & wanted:
                needed[i] = growing = True
                wanted |= statement.mentions
    return [need or statement.defines for need, statement in zip(needed, statements, strict=True)]


def shadowing(statements: Sequence[Statement]) -> list[bool]:
    """Which statements put data under the name of a function or module, as ``sum = 0`` does."""
    taken, found = set(vars(builtins)) - {"_"}, []
    for statement in statements:
        kinds = set(map(type, statement.nodes))
        sets_data = not kinds & {*_DEFINITIONS, ast.Lambda, ast.alias}
        found.append(sets_data and bool(statement.binds & taken))
        taken |= statement.binds if statement.defines else set()
    return found


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield (node.asname or node.name).partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.expr) or isinstance(node, ast.Tuple | ast.List | ast.Starred):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def _as_python(source: str) -> str:
    """What IPython does to a whole cell before Python sees it."""
    if found := re.match(r"(\s*)%%(\w+)(.*)\n?", source):
        body, words = source[found.end() :], found[3].split()
        if found[2] in ("writefile", "file") and words:
            mode = "a" if "-a" in words else "w"
            return f"with open({words[-1]!r}, {mode!r}, encoding='utf-8') as _: _.write({body!r})"
        source = found[1] + "\n" + body if found[2] in _RUNS_ITS_BODY else ""
    if source.lstrip().startswith(">>> "):
        source = re.sub(r"(?m)^(>>>|\.\.\.) ?", "", source)
    first = re.search(r"(?m)^([ \t]*)[^\s#]", source)
    return re.sub(rf"(?m)^{first[1]}", "", source) if first and first[1] else source


def _remove_magic(lines: list[str], at: int) -> bool:
    found = _MAGIC.fullmatch(lines[at]) or _BARE_MAGIC.fullmatch(lines[at])
    if not found:
        return False
    timed, count = re.subn(r"%time ", "", lines[at], count=1)
    while not count and lines[at].endswith("\\") and at + 1 < len(lines):
        lines[at], at = "", at + 1
    lines[at] = timed if count else found[1] + "pass"
    return True


def _around(lines: list[str], at: int, start: int, end: int) -> tuple[int, int]:
    """The lines of the top-level statement that holds line ``at``."""
    first = next((i for i in range(at, start, -1) if not _CONTINUES.match(lines[i])), start)
    last = next((i for i in range(at + 1, end) if not _CONTINUES.match(lines[i])), end)
    return first, last


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            yield from node.body
        else:
            yield node


def _exported_magic(node: ast.stmt) -> str | None:
    """The code in a magic as a ``.py`` export writes it: a call to ``get_ipython()``."""
    match node:
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), [*arguments])
        ):
            match method, [getattr(argument, "value", None) for argument in arguments]:
                case "run_cell_magic", [str(name), str(options), str(body)]:
                    return f"%%{name} {options}\n{body}"
                case "run_line_magic", ["time", str(body)]:
                    return body
            return ""
    return None
