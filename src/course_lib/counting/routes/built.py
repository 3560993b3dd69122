"""A count from transformers, which builds the model on the meta device: shapes, with no numbers."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from course_lib.config import TransformerConfig
from course_lib.counting.configs.overrides import MAX_LAYERS, override_any
from course_lib.counting.configs.settings import show, whole
from course_lib.counting.counted import TRANSFORMERS, Count
from course_lib.counting.routes import closed_form
from course_lib.counting.routes.tensors import Tensor, parts_of, printable

MAX_SECONDS = 60
MAX_BYTES = 2_000_000_000
BUILDER = Path(__file__).with_name("builder.py")

LAYERS = re.compile(r"(num|n)_(\w+_)?(layers?|blocks)|(en|de)coder_layers|depth")
# Keys that can make transformers fetch files or import code. None of them changes a size.
RUNS_CODE = re.compile(
    r"auto_map|trust_remote_code|configuration_files|_?(attn|experts)_implementation(_\w+)?"
)
SEALED = {"HF_HUB_OFFLINE": "1", "USE_HUB_KERNELS": "0", "CUDA_VISIBLE_DEVICES": ""}


def count_built(
    config: Mapping[str, Any] | TransformerConfig, overrides: Mapping[str, Any]
) -> Count:
    if isinstance(config, TransformerConfig):
        raise ValueError("transformers has no class for the course's own Transformer")
    config, overrides = closed_form.with_class_chosen(config, overrides)
    closed_form.listed_class(config)
    closed_form.refuse_uncounted(config, "pruned_heads", "tie_encoder_decoder")
    try:
        changed, changes = override_any(config, overrides)
        request = json.dumps(_checked(changed))
    except (TypeError, RecursionError):
        raise ValueError("the config cannot be written as JSON; give it plain values") from None
    if missing := [name for name in ("torch", "transformers") if find_spec(name) is None]:
        raise ValueError(
            f"transformers could build it from its config; run `pip install {' '.join(missing)}`, "
            "or count the weights, by their folder or hub name"
        )
    answer = _ask(request)
    if "refusal" in answer:
        raise ValueError(printable(answer["refusal"]))
    tensors = [Tensor(name, tuple(shape), tied_to) for name, shape, tied_to in answer["tensors"]]
    if not any(tensor.size for tensor in tensors):
        raise ValueError(f"{answer['library']} builds it with no parameters; check its sizes")
    how = f"This is the class of {answer['library']}. Kinds of part go by the tensors' names."
    notes = [how, *closed_form.general_notes(config), *answer["notes"]]
    if changes:
        notes.append(f"Changed, whether or not the class uses it: {'; '.join(changes)}.")
    parts = parts_of(tensors)
    return Count(answer["class"], children=parts, shapes="", notes=tuple(notes), route=TRANSFORMERS)


def _checked(value: Any) -> Any:
    """A copy without the keys that run code. Transformers would take -1 layers to mean none."""
    if isinstance(value, list | tuple):
        return [_checked(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    for key, size in value.items():
        is_depth = LAYERS.fullmatch(str(key)) and isinstance(size, int | float)
        if is_depth and whole(key, size, int(key == "num_hidden_layers")) > MAX_LAYERS:
            raise ValueError(
                f"{key}={show(size)} is more than the {MAX_LAYERS:,} that transformers is asked "
                "to build; choose fewer"
            )
    return {key: _checked(item) for key, item in value.items() if not RUNS_CODE.fullmatch(str(key))}


def _ask(request: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        question, answer, log = (Path(folder, name) for name in ("question", "answer", "log"))
        question.write_text(request)
        # In an empty folder and with -P, so that no file of the model's can be imported.
        command = [sys.executable, "-P", str(BUILDER), str(question), str(answer)]
        with log.open("wb") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=os.environ | SEALED,
            )
            try:
                _wait_within_limits(process)
            finally:
                process.kill()
                process.wait()
        if answer.exists():
            return json.loads(answer.read_text())
        last = log.read_text(errors="replace").strip().rpartition("\n")[2][:300]
        return {"refusal": f"transformers did not run ({last or f'status {process.returncode}'})"}


def _wait_within_limits(process: "subprocess.Popen[bytes]") -> None:
    import psutil

    deadline, remedy = time.monotonic() + MAX_SECONDS, "check its sizes, or count the weights"
    while process.poll() is None:
        if time.monotonic() > deadline:
            raise ValueError(f"transformers took over {MAX_SECONDS} s to build it; {remedy}")
        with suppress(psutil.NoSuchProcess):
            watched = psutil.Process(process.pid)  # On Windows, a venv's python starts another.
            if sum(p.memory_info().rss for p in (watched, *watched.children())) > MAX_BYTES:
                raise ValueError(
                    f"transformers took over {MAX_BYTES / 1e9:g} GB to build it; {remedy}"
                )
        time.sleep(0.05)
