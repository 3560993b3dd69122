"""Imports run one way, and the light parts stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

LIBRARY = Path(__file__).parents[1] / "src" / "course_lib"
LIGHT = ["tokenization", "counting", "positions", "embeddings", "phrasebook", "exercises", "cli"]
# A package may import those to its right. Whatever is not named here is the teaching core.
LAYERS = ["__main__", "cli", "book", "grading", "exercises", "figures"]
NOT_IN_THE_CORE = {"matplotlib", "IPython", "nbformat", "sphinx", "click"}
ORACLES = {"transformers", "tokenizers", "peft", "nbgrader", "playwright", "pytest", "hypothesis"}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def depth(package):
    return LAYERS.index(package) if package in LAYERS else len(LAYERS)


def test_imports_run_one_way():
    faults = []
    for path in LIBRARY.rglob("*.py"):
        own = depth(path.relative_to(LIBRARY).parts[0].removesuffix(".py"))
        for top, *rest in imports_of(path):
            if (path, top) == (LIBRARY / "counting/routes/builder.py", "transformers"):
                continue  # A script, run in its own process and only where that is installed.
            upwards = top == "course_lib" and rest and depth(rest[0]) < own
            if upwards or top in ORACLES or (own == len(LAYERS) and top in NOT_IN_THE_CORE):
                faults.append(f"{path.relative_to(LIBRARY)} imports {'.'.join([top, *rest])}")
    assert not faults


@pytest.mark.slow
@pytest.mark.parametrize("package", LIGHT)
def test_a_light_part_loads_neither_torch_nor_matplotlib(package):
    script = (
        f"import sys, course_lib.{package}; print(*{{'torch', 'matplotlib'}} & {{*sys.modules}})"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == ""
