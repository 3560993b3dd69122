"""A notebook's plan: what each statement may do, and which statements each answer may depend on.

It is drawn up in the student's process before any of their code runs, so the grader can trust it
and never has to parse that code itself.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from course_lib.grading.authoring.public_checks import CHECK
from course_lib.grading.running import names
from course_lib.grading.running.statements import Statement

MAX_QUOTED = 80


@dataclass(frozen=True)
class Step:
    cell: int
    line: int
    text: str
    binds: list[str]
    uses: list[str]
    alters: list[str]
    """The names whose values it plainly changes, itself or through a function that it calls."""
    may_change: list[str]
    """All of those and of ``binds``, and any data that it so much as mentions."""
    checks: list[str]
    """The answers whose public check it calls."""
    defines: bool
    inert: bool
    blank: bool
    """Whether it is the code that was handed out, or as empty as that."""
    shadows: bool
    """Whether it puts data under the name of a function or module, as ``sum = 0`` does."""

    @property
    def place(self) -> str:
        return f"cell {self.cell}, line {self.line} (`{self.text}`)"


class Plan:
    """The grader's view of what ``describe`` found."""

    def __init__(self, described: Mapping[str, Any], answers: Collection[str]) -> None:
        self.steps = [Step(**step) for step in described["steps"]]
        self.untouched: list[str] = described["untouched"]
        self.needs = {name: self._reached(name, surely=False) for name in answers}
        """For each answer, the steps that it might depend on. The others are scratch work."""

    def is_scratch(self, index: int, answers: Iterable[str] | None = None) -> bool:
        needed = any(index in self.needs[name] for name in answers or self.needs)
        return not (needed or self.steps[index].defines)

    def names_used_by(self, answer: str, surely: bool) -> set[str]:
        """The answer's own name, and those that it uses at any remove."""
        steps = self._reached(answer, surely) if surely else self.needs[answer]
        return {answer, *(name for index in steps for name in self.steps[index].uses)}

    def _reached(self, answer: str, surely: bool) -> set[int]:
        changers = defaultdict(list)
        for index, step in enumerate(self.steps):
            for name in step.binds + step.alters if surely else step.may_change:
                changers[name].append(index)
        reached: set[int] = set()
        wanted = [answer] if surely else [answer, names.ANY]
        while wanted:
            for index in changers.pop(wanted.pop(), ()):
                if index not in reached:
                    reached.add(index)
                    wanted += self.steps[index].uses
        return reached


def without_spare_stubs(
    statements: Sequence[Statement], stubs: Mapping[str, str]
) -> tuple[list[Statement], list[str]]:
    """The statements to run, and the answers that are set only by the code that was handed out.

    A spare copy of that code is not the student's last word.
    """
    spare: set[Statement] = set()
    untouched = []
    for name, stub in stubs.items():
        setting = [s for s in statements if name in s.binds]
        copies = [s for s in setting if s.node and ast.dump(s.node) == stub]
        if len(copies) == len(setting):
            untouched.append(name)
        else:
            spare.update(s for s in copies if s is not setting[0])
    return [s for s in statements if s not in spare], untouched


def describe(
    statements: Sequence[Statement], lines: Mapping[int, list[str]], stubs: Mapping[str, str]
) -> list[dict[str, Any]]:
    """A ``Step`` for each statement, as plain data."""
    defined = {name for s in statements if s.defines for name in s.binds}
    data = {name for s in statements for name in s.binds} - defined
    functions = defaultdict(list)
    for statement in (s for s in statements if s.defines):
        for name in statement.binds:
            functions[name].append(statement)
    taken, steps = set(vars(builtins)) - {"_"}, []
    for s in statements:
        skipped = is_bare_check(s)
        runs = not (s.defines or skipped)
        alters = _altered_by(s, functions) if runs else set()
        sets_data = not {*map(type, s.nodes)} & {*names.DEFINITIONS, ast.Lambda, ast.alias}
        step = Step(
            s.cell,
            s.line,
            lines[s.cell][s.line - 1].strip()[:MAX_QUOTED],
            binds=sorted(s.meant),
            uses=sorted(s.uses),
            alters=sorted(alters),
            may_change=sorted(s.meant | alters | (s.uses & data if runs else set())),
            checks=[] if s.defines else _checked_by(s),
            defines=s.defines,
            inert=skipped or names.is_inert(s.node),
            blank=_is_blank(s, stubs),
            shadows=sets_data and bool(s.binds & taken),
        )
        steps.append(vars(step))
        if s.defines:
            taken |= s.binds
    return steps


def is_bare_check(statement: Statement) -> bool:
    """A check that only shows its result need not run: the grader tries the same examples."""
    match statement.node:
        case ast.Expr(ast.Call(ast.Name(name), [ast.Constant(), ast.Name()])):
            return name == CHECK
    return False


def _checked_by(statement: Statement) -> list[str]:
    found = []
    for node in statement.nodes:
        match node:
            case ast.Call(ast.Name(function), [ast.Constant(str(name)), *_]) if function == CHECK:
                found.append(name)
    return found


def _altered_by(statement: Statement, functions: Mapping[str, list[Statement]]) -> set[str]:
    altered, seen, waiting = set(statement.alters), set(statement.uses), list(statement.uses)
    while waiting:
        for function in functions.get(waiting.pop(), ()):
            altered |= function.alters
            waiting += function.uses - seen
            seen |= function.uses
    return altered


def _is_blank(statement: Statement, stubs: Mapping[str, str]) -> bool:
    match statement.node:
        case ast.Assign(value=ast.Constant(value)) if value is ... or value is None:
            return True
        case ast.FunctionDef(body=[ast.Raise()] | [ast.Expr(ast.Constant()), ast.Raise()]):
            return True
        case ast.stmt() as node:
            return any(stubs[name] == ast.dump(node) for name in statement.binds & stubs.keys())
    return False
