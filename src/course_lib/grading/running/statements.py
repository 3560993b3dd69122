"""Cutting a notebook's code into top-level statements, so that one can fail and the rest run.

Both IPython's own syntax and syntax errors are dealt with only where Python objects, so a line of
a string that happens to start with ``%`` is left alone.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from course_lib.grading.running import magics, names

MAX_REPAIRS = 200
_CONTINUES = re.compile(r"$|[\s#)\]}]|(?:else|elif|except|finally)\b")
_SETS = re.compile(
    r"(?im)^ *(?:def|class) +(\w+)|^(\w+) *(?:=|\(.*: *$)|^(?:from|import) .* (\w+)$"
)


@dataclass(frozen=True)
class Statement:
    cell: int
    line: int
    node: ast.stmt | None
    error: str = ""
    """Why there is no node."""
    unread: str = ""
    """The lines that Python could not read."""

    @cached_property
    def binds(self) -> set[str]:
        """The global names that it may set."""
        return set(names.bound(self.node)) if self.node else set()

    @cached_property
    def meant(self) -> set[str]:
        """Those that it would set, had it no syntax error."""
        return self.binds | {"".join(groups) for groups in _SETS.findall(self.unread.strip())}

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node)) if self.node else []

    @cached_property
    def uses(self) -> set[str]:
        """The global names that it reads, now or when a function of its own is called."""
        return names.used(self.node) if self.node else set()

    @cached_property
    def alters(self) -> set[str]:
        """The global names whose values it plainly changes, as ``table[0] = 1`` does."""
        return names.altered(self.nodes, self.uses)

    @property
    def defines(self) -> bool:
        return isinstance(self.node, (*names.DEFINITIONS, ast.Import, ast.ImportFrom))


def split(cell: int, source: str) -> tuple[list[Statement], list[str]]:
    """A cell's statements, and its lines as the statements number them."""
    lines = magics.as_python(source.replace("\0", " ")).split("\n")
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
            if repairs < MAX_REPAIRS and magics.replace_line(lines, at):
                pieces.append((start, end))
                continue
            first, last = (start, end) if repairs >= MAX_REPAIRS else _around(lines, at, start, end)
            if start < first == at:  # Python may be objecting to what is unfinished above.
                pieces += [(start, at), (at, end)]
                continue
            reason = f"SyntaxError: {getattr(error, 'msg', 'it cannot be read')}"
            statements.append(Statement(cell, at + 1, None, reason, "\n".join(lines[first:last])))
            pieces += [piece for piece in ((start, first), (last, end)) if piece[0] < piece[1]]
        else:
            for node in _flattened(tree.body):
                if (body := magics.exported(node)) is None:
                    statements.append(Statement(cell, node.lineno, node))
                else:
                    inner = split(cell, body)[0]
                    statements += [replace(s, line=node.lineno) for s in inner]
    return sorted(statements, key=lambda statement: statement.line), lines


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
