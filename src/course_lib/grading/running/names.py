"""What a piece of code does to global names, as far as can be told without running it."""

import ast
from collections.abc import Iterable, Iterator

from course_lib.grading.running.magics import CALL

ANY = "*"
"""Stands for the names that ``import *`` or ``%run`` sets."""
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
        case ast.alias(name, other):
            yield (other or name).partition(".")[0]
        case ast.Name(name, ast.Store()):
            yield name
        case ast.Call(ast.Name(name), [ast.Constant("run"), *_]) if name == CALL:
            yield ANY
        case _ if not isinstance(node, ast.expr) or isinstance(
            node, ast.Tuple | ast.List | ast.Starred
        ):
            for child in ast.iter_child_nodes(node):
                yield from bound(child)


def used(root: ast.AST) -> set[str]:
    """The names that are read or deleted, but for a function's or a comprehension's own."""
    found: set[str] = set()
    waiting: list[tuple[ast.AST, frozenset[str]]] = [(root, frozenset())]
    while waiting:
        node, own = waiting.pop()
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Store) and node.id not in own:
                found.add(node.id)
        elif isinstance(node, _FUNCTIONS):
            inside = own | _locals(node)
            body = node.body if isinstance(node.body, list) else [node.body]
            waiting += [(child, inside) for child in body]
            waiting += [(child, own) for child in (node.args, *getattr(node, "decorator_list", ()))]
        else:
            if isinstance(node, _COMPREHENSIONS):
                own |= {name for loop in node.generators for name in bound(loop.target)}
            waiting += [(child, own) for child in ast.iter_child_nodes(node)]
    return found


def _locals(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    own = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    if isinstance(function, ast.Lambda):
        return own
    own |= {name for statement in function.body for name in bound(statement)}
    return own - _declared_global(ast.walk(function))


def _declared_global(nodes: Iterable[ast.AST]) -> set[str]:
    return {name for node in nodes if isinstance(node, ast.Global) for name in node.names}


def altered(nodes: list[ast.AST], among: set[str]) -> set[str]:
    """The names of things that are stored into, or whose method is called for its effect."""
    found = _declared_global(nodes)
    for node in nodes:
        match node:
            case (
                ast.Expr(ast.Call(ast.Attribute(base)))
                | ast.Attribute(base, _, ast.Store() | ast.Del())
                | ast.Subscript(base, _, ast.Store() | ast.Del())
            ):
                while isinstance(base, ast.Attribute | ast.Subscript):
                    base = base.value
                if isinstance(base, ast.Name) and base.id in among:
                    found.add(base.id)
    return found


def is_inert(node: ast.stmt | None) -> bool:
    """Whether it can do nothing but set the names that ``bound`` gives."""
    match node:
        case None | ast.Pass() | ast.Raise():
            return True
        case ast.FunctionDef(decorator_list=[]):
            runs: ast.AST = node.args
        case ast.Assign() | ast.AnnAssign() | ast.Expr():
            runs = node
        case _:
            return False
    return not any(
        isinstance(part, ast.Call | ast.NamedExpr | ast.Await)
        or (isinstance(part, ast.Attribute | ast.Subscript) and isinstance(part.ctx, ast.Store))
        for part in ast.walk(runs)
    )
