"""What a translator's checkpoint holds: everything needed to translate, or to carry on training."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch.optim import Optimizer

from course_lib.config import TransformerConfig
from course_lib.files import PathLike
from course_lib.model import Transformer
from course_lib.tokenization import BPE
from course_lib.training.scores import Validation
from course_lib.training.settings import Settings
from course_lib.training.step import make_optimisers
from course_lib.training.storage import state

KIND = state.Kind("course-translator", 1, "course train")

# The fields of a checkpoint that JSON holds just as they are.
_PLAIN = ("fingerprint", "held_out", "first_step", "longest", "length_ratio", "n_steps", "losses")


@dataclass(kw_only=True)
class Checkpoint:
    """What the file holds: the fields of a ``Translator``, then those of its ``Run``."""

    model: Transformer
    tokenizer: BPE
    longest: int
    length_ratio: float
    n_steps: int
    losses: list[float]
    validations: list[Validation]

    optimisers: list[Optimizer]
    settings: Settings
    fingerprint: str
    held_out: bool
    first_step: int


def write_checkpoint(saved: Checkpoint, folder: Path) -> None:
    description = {
        "settings": asdict(saved.settings),
        "config": asdict(saved.model.config),
        "vocabulary": saved.tokenizer.vocabulary,
        "merges": saved.tokenizer.merges,
        "special_tokens": saved.tokenizer.special_tokens,
        **{name: getattr(saved, name) for name in _PLAIN},
        "validations": saved.validations,
    }
    state.write_state(folder, KIND, description, state.weights_of(saved.model), saved.optimisers)


def read_checkpoint(folder: PathLike, device: torch.device, to_train: bool = True) -> Checkpoint:
    with state.reading_state(folder, KIND) as (saved, tensors):
        with torch.random.fork_rng(devices=[]):
            model = Transformer(TransformerConfig(**saved["config"]))
        state.restore_weights(model, tensors)
        state.move(model, device).eval()
        # Torch takes seconds to make its first optimiser, and translating needs none.
        optimisers = state.restore_optimisers(make_optimisers(model), tensors) if to_train else []
        return Checkpoint(
            model=model,
            tokenizer=BPE(saved["vocabulary"], saved["special_tokens"], merges=saved["merges"]),
            validations=[Validation(*row) for row in saved["validations"]],
            optimisers=optimisers,
            settings=Settings(**saved["settings"]),
            **{name: saved[name] for name in _PLAIN},
        )
