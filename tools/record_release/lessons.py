"""The lessons that ``course init`` gives a learner, with only their code cells and tags."""

import tempfile
from pathlib import Path

from tools.record_release import course, read_json, write_json


def write(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as book:
        course("init", book)
        for path in Path(book, "lessons").glob("*.ipynb"):
            cells = {
                f"cell {number}": {"source": "".join(cell["source"]), **tags_of(cell)}
                for number, cell in enumerate(read_json(path)["cells"], start=1)
                if cell["cell_type"] == "code"
            }
            write_json(folder / f"{path.stem}.json", cells, depth=1)


def tags_of(cell: dict) -> dict[str, list[str]]:
    tags = cell["metadata"].get("tags")
    return {"tags": tags} if tags else {}
