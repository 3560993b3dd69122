"""What ``course count --json`` prints."""

import json
from pathlib import Path
from typing import Any

from tools.record_release import course, write_json

CONFIG = {"model_type": "t5", "num_layers": 2, "tie_word_embeddings": False}
COMMANDS = [
    "base --length 40 --source-length 30",
    "gpt2 bert-base --depth 2",
    "mixtral-8x7b --layers 4 --set tie_word_embeddings=true --batch 2 --precision bfloat16",
    "config.json",
]


def observe(folder: Path, arguments: str) -> Any:
    return json.loads(course("count", *arguments.split(), "--json", cwd=folder))


def write(folder: Path) -> None:
    write_json(folder / "config.json", CONFIG)
    write_json(folder / "expected.json", {line: observe(folder, line) for line in COMMANDS})
