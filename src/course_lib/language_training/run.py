"""A language model in training, with all that it takes to carry on after a stop."""

import copy
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch.optim import Optimizer

from course_lib.language_training.export import write_model_folder
from course_lib.language_training.settings import Settings
from course_lib.llama import Llama, LlamaConfig
from course_lib.tokenization import BPE
from course_lib.training.step import make_optimisers
from course_lib.training.storage import state

KIND = state.Kind("course-language-model", 1, "course train-lm")


@dataclass(kw_only=True)
class History:
    """How far a run has come. Times are in seconds, summed over every sitting."""

    budget: float
    spent: float = 0.0
    first_second: float = 0.0  # Where the present schedule began: later, if minutes were added.
    first_step: int = 0
    losses: list[float] = field(default_factory=list)
    scores: list[tuple[int, float]] = field(default_factory=list)  # Step, and nats a character.


@dataclass(kw_only=True)
class Run:
    model: Llama
    best: Llama  # As it was at the lowest score.
    tokenizer: BPE
    optimisers: list[Optimizer]
    settings: Settings
    fingerprint: str  # Of the text that is trained on and the text that is held out.
    history: History

    @staticmethod
    def begin(
        model: Llama, tokenizer: BPE, settings: Settings, fingerprint: str, history: History
    ) -> "Run":
        return Run(
            model=model,
            best=copy.deepcopy(model),
            tokenizer=tokenizer,
            optimisers=make_optimisers(model, boost=1.0, decay=settings.weight_decay),
            settings=settings,
            fingerprint=fingerprint,
            history=history,
        )

    @property
    def progress(self) -> float:
        """The share of the schedule that has passed, by the clock or by the steps."""
        history = self.history
        by_time = (history.spent - history.first_second) / (history.budget - history.first_second)
        steps = len(history.losses) - history.first_step
        by_steps = steps / max(1, self.settings.most_steps - history.first_step)
        return min(1.0, max(by_time, by_steps))

    def save(self, folder: Path) -> None:
        """The checkpoint first: the model's own files can always be written again from it."""
        description = {
            "config": asdict(self.model.config),
            "settings": asdict(self.settings),
            "history": asdict(self.history),
            "fingerprint": self.fingerprint,
            "vocabulary": self.tokenizer.vocabulary,
            "merges": self.tokenizer.merges,
            "special_tokens": self.tokenizer.special_tokens,
        }
        weights = state.weights_of(self.model) | state.weights_of(self.best, "best")
        state.write_state(folder, KIND, description, weights, self.optimisers)
        write_model_folder(folder, self.best if self.history.scores else self.model, self.tokenizer)

    @staticmethod
    def load(folder: Path, device: torch.device) -> "Run":
        with state.reading_state(folder, KIND) as (saved, tensors):
            run = Run.begin(
                state.move(Llama(LlamaConfig(**saved["config"])), device),
                BPE(saved["vocabulary"], saved["special_tokens"], merges=saved["merges"]),
                Settings(**saved["settings"]),
                saved["fingerprint"],
                History(**saved["history"]),
            )
            state.restore_weights(run.model, tensors)
            state.restore_weights(run.best, tensors, "best")
            state.restore_optimisers(run.optimisers, tensors)
            return run
