"""A run's checkpoint: one file with everything needed to translate, or to carry on training.

The tensors and the JSON that describes the rest share a safetensors file, so that one rename
replaces them together.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import filelock
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch.optim import Optimizer

from course_lib.config import TransformerConfig
from course_lib.files import PathLike, replacing
from course_lib.model import Transformer
from course_lib.tokenization import BPE
from course_lib.training.scores import Validation
from course_lib.training.settings import Settings
from course_lib.training.step import make_optimisers

CHECKPOINT = "checkpoint.safetensors"
FORMAT, VERSION = "course-translator", 1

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
    tensors = {f"model/{name}": p.detach() for name, p in saved.model.named_parameters()}
    for number, optimiser in enumerate(saved.optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{number}/{index}/{key}": value for key, value in state.items()}
    description = {
        "version": VERSION,
        "settings": asdict(saved.settings),
        "config": asdict(saved.model.config),
        "vocabulary": saved.tokenizer.vocabulary,
        "merges": saved.tokenizer.merges,
        "special_tokens": saved.tokenizer.special_tokens,
        **{name: getattr(saved, name) for name in _PLAIN},
        "validations": saved.validations,
    }
    data = save({k: v.cpu() for k, v in tensors.items()}, {FORMAT: json.dumps(description)})
    with replacing(folder / CHECKPOINT) as scratch:
        scratch.write_bytes(data)


def read_checkpoint(folder: PathLike, device: torch.device, to_train: bool = True) -> Checkpoint:
    path = Path(folder) / CHECKPOINT
    if not path.is_file():
        raise ValueError(f"{folder} has no {CHECKPOINT}; name the folder that `course train` wrote")
    with _blaming(path), safe_open(path, "pt") as file:
        saved = json.loads(file.metadata()[FORMAT])
        newer = saved["version"] > VERSION
        # Copies, since Windows cannot replace a file that is still mapped into memory.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    if newer:
        raise ValueError(
            f"{path} has format version {saved['version']}, and this course_lib reads up to "
            f"{VERSION}; upgrade course_lib"
        )
    with _blaming(path):
        with torch.random.fork_rng(devices=[]):
            model = Transformer(TransformerConfig(**saved["config"]))
        for name, parameter in model.named_parameters():
            parameter.data.copy_(tensors.pop(f"model/{name}").view(parameter.shape))
        model.to(device).eval()
        # Torch takes seconds to make its first optimiser, and translating needs none.
        optimisers = _restore(make_optimisers(model), tensors) if to_train else []
        return Checkpoint(
            model=model,
            tokenizer=BPE(saved["vocabulary"], saved["special_tokens"], merges=saved["merges"]),
            validations=[Validation(*row) for row in saved["validations"]],
            optimisers=optimisers,
            settings=Settings(**saved["settings"]),
            **{name: saved[name] for name in _PLAIN},
        )


@contextmanager
def claiming(folder: Path) -> Iterator[None]:
    """Keep any other run out of the folder. The claim ends with the process, however that ends."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; name a folder to train in")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".training.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another run is training in {folder}; wait, or use a new one") from None
    try:
        for unfinished in folder.glob(f".{CHECKPOINT}.*.partial"):
            unfinished.unlink()
        yield
    finally:
        lock.release()


def _restore(optimisers: list[Optimizer], tensors: dict[str, torch.Tensor]) -> list[Optimizer]:
    states = [optimiser.state_dict() for optimiser in optimisers]
    for name, tensor in tensors.items():
        _, number, index, key = name.split("/")
        states[int(number)]["state"].setdefault(int(index), {})[key] = tensor
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    return optimisers


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(
            f"{path} is damaged, or `course train` did not write it ({error}); "
            "restore it from a copy, or train in a new folder"
        ) from None
