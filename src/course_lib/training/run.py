"""A run of training: a translator, with all that it takes to carry on after a stop."""

from dataclasses import dataclass, fields
from pathlib import Path

import torch
from torch.optim import Optimizer

from course_lib.training.settings import Settings
from course_lib.training.storage.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from course_lib.training.translator import Translator, translator_in


@dataclass
class Run:
    """A translator in training."""

    translator: Translator
    optimisers: list[Optimizer]
    settings: Settings
    fingerprint: str  # Of the training pairs.
    held_out: bool  # Whether some of them were set aside for validation.
    first_step: int = 0  # Where the present warm-up began: later than 0 if epochs were added.

    def save(self, folder: Path) -> None:
        saved = Checkpoint(
            **{each.name: getattr(self.translator, each.name) for each in fields(Translator)},
            optimisers=self.optimisers,
            settings=self.settings,
            fingerprint=self.fingerprint,
            held_out=self.held_out,
            first_step=self.first_step,
        )
        write_checkpoint(saved, folder)

    @staticmethod
    def load(folder: Path, device: torch.device) -> "Run":
        saved = read_checkpoint(folder, device)
        return Run(
            translator_in(saved),
            saved.optimisers,
            saved.settings,
            saved.fingerprint,
            saved.held_out,
            saved.first_step,
        )
