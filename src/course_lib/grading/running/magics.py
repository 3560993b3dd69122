"""IPython's own syntax, rewritten as the Python that has the same effect on a notebook's names."""

import ast
import re

CALL = "__magic__"
"""The function that carries out, in the student's process, a magic that Python has no words for."""
_CARRIED_OUT = {"run", "cd", "reset"}
# Not timeit, which runs its code inside a function and so sets no name.
_RUNS_ITS_CODE = {"time", "capture", "prun"}
_CELL_MAGIC = re.compile(r"((?:[ \t]*(?:#.*)?\n)*)[ \t]*%%(\w+)(.*)\n?")
_MAGIC = re.compile(r"(\s*)(?:(?:[\w, ]+=\s*)?[%!].*|\?.*|[\w.*]+\?\??\s*)")
_BARE_MAGIC = re.compile(r"(\s*)(?:pip|conda|cd|ls|run|time|timeit|matplotlib|load_ext) [^=]*")
_NAMED = re.compile(r"%?(\w+) *(.*)")


def as_python(source: str) -> str:
    """What IPython does to a whole cell before Python sees it. Lines keep their numbers."""
    while found := _CELL_MAGIC.match(source):
        body, words = source[found.end() :], found[3].split()
        if found[2] in ("writefile", "file") and words:
            return f"{found[1]}{CALL}('writefile', {found[3]!r}, {body!r})"
        source = f"{found[1]}\n{body}" if found[2] in _RUNS_ITS_CODE else ""
    if source.lstrip().startswith(">>> "):
        source = re.sub(r"(?m)^(>>>|\.\.\.) ?", "", source)
    first = re.search(r"(?m)^([ \t]*)[^\s#]", source)
    return re.sub(rf"(?m)^{first[1]}", "", source) if first and first[1] else source


def skipped_by(source: str) -> str:
    """The cell magic, if any, because of which this cell's code sets no name."""
    while found := _CELL_MAGIC.match(source):
        if found[2] not in _RUNS_ITS_CODE:
            return f"%%{found[2]}"
        source = source[found.end() :]
    return ""


def replace_line(lines: list[str], at: int) -> bool:
    """Put Python in the place of line ``at``, if that is a magic or a shell command."""
    found = _MAGIC.fullmatch(lines[at]) or _BARE_MAGIC.fullmatch(lines[at])
    if not found:
        return False
    timed, count = re.subn(r"%(?:time|prun(?: +-[qr])*) +", "", lines[at], count=1)
    named = _NAMED.fullmatch(lines[at].strip())
    if count:
        lines[at] = timed
    elif named and named[1] in _CARRIED_OUT:
        lines[at] = f"{found[1]}{CALL}({named[1]!r}, {named[2]!r})"
    else:
        while lines[at].endswith("\\") and at + 1 < len(lines):
            lines[at], at = "", at + 1
        lines[at] = found[1] + "pass"
    return True


def exported(node: ast.stmt) -> str | None:
    """The magic that a ``.py`` export has written as a call to ``get_ipython()``."""
    match node:
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), [*arguments])
        ):
            match method, [getattr(argument, "value", None) for argument in arguments]:
                case "run_cell_magic", [str(name), str(options), str(body)]:
                    return f"%%{name} {options}\n{body}"
                case "run_line_magic", [str(name), str(rest)]:
                    return f"%{name} {rest}"
            return ""
    return None
