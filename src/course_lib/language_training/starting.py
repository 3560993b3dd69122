"""Before the first step: beginning a run, or picking one up."""

from pathlib import Path
from typing import Any

import torch

from course_lib.arguments import whole_number
from course_lib.language_training import settings, texts
from course_lib.language_training.export import FILES
from course_lib.language_training.run import History, Run
from course_lib.llama import Llama, LlamaConfig
from course_lib.pretrained.language_models import MOST_LAYERS
from course_lib.tokenization import BPE
from course_lib.training.room import at_most, check_memory
from course_lib.training.settings import quieten
from course_lib.training.step import reseed
from course_lib.training.storage.state import CHECKPOINT

DEFAULT_MINUTES = 5.0
# A deeper model would not load. The other two are beyond any memory and any text.
LARGEST = {"n_layers": MOST_LAYERS, "d_model": 10**9, "context": 10**9}


def check_sizes(choices: dict[str, Any], device: torch.device) -> None:
    """Refuse sizes that no text could make fit, before time is spent on a vocabulary."""
    least = dict(zip(("d_model", "n_layers"), settings.SIZES[0], strict=True)) | {"context": 1}
    sizes = {name: whole_number(name, choices.get(name, least[name]), 1) for name in least}
    for name, largest in LARGEST.items():
        at_most(name, sizes[name], largest)
    config = settings.sized(sizes["d_model"], sizes["n_layers"], vocab_size=257, max_length=1)
    _check_room(config, 1, device)


def _check_room(config: LlamaConfig, rows: int, device: torch.device) -> None:
    work = f"training with d_model={config.d_model}, n_layers={config.n_layers}"
    work += f", context={config.max_length}" if config.max_length > 1 else ""
    check_memory(settings.bytes_to_train(config, rows), device, work, "choose smaller sizes")


def begin(
    tokenizer: BPE,
    ids: texts.Stream,
    fingerprint: str,
    minutes: float | None,
    choices: dict[str, Any],
    device: torch.device,
) -> Run:
    history = History(budget=60 * (minutes or DEFAULT_MINUTES))
    work = settings.measure_speed(device) * history.budget
    config, chosen = settings.plan(len(ids), tokenizer.vocab_size, work, choices)
    _check_room(config, chosen.rows, device)
    reseed(chosen.seed, "weights")
    model = Llama(config)
    quieten(model)
    return Run.begin(model.to(device), tokenizer, chosen, fingerprint, history)


def resume(
    folder: Path,
    fingerprint: str,
    minutes: float | None,
    choices: dict[str, Any],
    device: torch.device,
) -> Run | None:
    """The run in the folder, if there is one. It must be the run that is being asked for."""
    if not (folder / CHECKPOINT).exists():
        if taken := [name for name in FILES if (folder / name).exists()]:
            raise ValueError(
                f"{folder} has a {taken[0]} but no run to carry on, and training would replace "
                "it; train in a new folder"
            )
        return None
    run = Run.load(folder, device)
    if run.fingerprint != fingerprint:
        raise ValueError(
            f"{folder} holds a run on another text, or with another --valid; train in a new folder"
        )
    config, history = run.model.config, run.history
    fixed = vars(config) | {"context": config.max_length, "seed": run.settings.seed}
    for name, value in choices.items():
        if fixed[name] != value:
            raise ValueError(
                f"{folder} holds a run with {name}={fixed[name]}, not {value}; "
                "leave that setting out to carry on, or train in a new folder"
            )
    if minutes is not None and 60 * minutes != history.budget:
        if 60 * minutes <= history.spent:
            raise ValueError(
                f"this run has already trained for {history.spent / 60:.2f} minutes; give more, "
                "leave the minutes out to carry on, or train in a new folder"
            )
        history.budget = 60 * minutes  # The time that is left gets a schedule of its own.
        if len(history.losses) < run.settings.most_steps:
            history.first_second, history.first_step = history.spent, len(history.losses)
    return run
