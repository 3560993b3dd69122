"""Keep what the lessons showed under nbval, so that the tests' site need not run them again.

As a pytest plugin this writes each notebook, pictures and all, to the folder that
``--keep-outputs`` names. As a Sphinx extension it puts those outputs into the book's pages.
"""

from pathlib import Path
from typing import Any

import nbformat
import pytest
import yaml
from ipykernel.ipkernel import IPythonKernel

from course_lib.files import read_text, write_text


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--keep-outputs", type=Path, help="a folder for the notebooks as they ran")


def pytest_sessionfinish(session: pytest.Session) -> None:
    folder = session.config.getoption("keep_outputs")
    # Every worker collects every cell, but only one of them runs it.
    cells: list[Any] = [item for item in session.items if hasattr(item, "cell")]
    notebooks = {item.parent for item in cells if item.test_outputs is not None}
    for item in cells:
        item.cell.outputs = item.test_outputs or []
        item.cell.execution_count = None if item.test_outputs is None else item.cell_num + 1
    for notebook in notebooks if folder else ():
        write_text(folder / notebook.path.name, nbformat.writes(notebook.nb))


def use_in(book: Path, folder: Path) -> None:
    """Set a copy of the book to take its outputs from ``folder``, and to run nothing."""
    settings = yaml.safe_load(read_text(book / "_config.yml"))
    settings["execute"]["execute_notebooks"] = "off"
    settings["sphinx"]["local_extensions"] = {__name__: str(Path(__file__).parents[1])}
    settings["sphinx"]["config"]["kept_outputs"] = str(folder.resolve())
    write_text(book / "_config.yml", yaml.safe_dump(settings))


def fill(notebook: nbformat.NotebookNode, path: Path) -> None:
    """Give each cell that a build would run the outputs that it has in the notebook at ``path``."""
    remedy = "run `python -m tools.run_lessons` again"
    if not path.is_file():
        raise ValueError(f"{path} is missing; {remedy}")
    cells, kept = (
        [cell for cell in source.cells if cell.cell_type == "code"]
        for source in (notebook, nbformat.read(path, as_version=4))
    )
    if [cell.source for cell in cells] != [cell.source for cell in kept]:
        raise ValueError(f"the lesson's code has changed since {path} was kept; {remedy}")
    for cell, ran in zip(cells, kept, strict=True):
        if "skip-execution" not in cell.metadata.get("tags", ()):
            if ran.execution_count is None:
                raise ValueError(f"{path} has a cell that was not run; {remedy}")
            cell.outputs, cell.execution_count = ran.outputs, ran.execution_count
    # A run also records the kernel's language, by which the code is coloured.
    notebook.metadata["language_info"] = IPythonKernel.language_info


def _fill_page(app: Any, page: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(page))
    if path.suffix == ".ipynb":
        notebook = nbformat.reads(source[0], as_version=4)
        fill(notebook, Path(app.config.kept_outputs, path.name))
        source[0] = nbformat.writes(notebook)


def setup(app: Any) -> None:
    app.add_config_value("kept_outputs", "", "env")
    # After the book's own extension, which marks the cells to skip and puts its note under each.
    app.connect("source-read", _fill_page, priority=900)
