"""A run's checkpoint: one file with everything needed to carry on training.

The tensors and the JSON that describes the rest share a safetensors file, so that one rename
replaces them together.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import filelock
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from course_lib.files import PathLike, replacing
from course_lib.training.room import MachineError, blaming_the_machine

CHECKPOINT = "checkpoint.safetensors"
LOCK = ".training.lock"

Tensors = dict[str, Tensor]
Model = TypeVar("Model", bound=nn.Module)


class Kind(NamedTuple):
    """A kind of checkpoint."""

    format: str
    version: int
    command: str  # The one that writes it.


def weights_of(model: nn.Module, label: str = "model") -> Tensors:
    return {f"{label}/{name}": p.detach() for name, p in model.named_parameters()}


def write_state(
    folder: Path, kind: Kind, description: Any, weights: Tensors, optimisers: list[Optimizer]
) -> None:
    tensors = dict(weights)
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{number}/{index}/{key}": value for key, value in state.items()}
    write_tensors(
        folder / CHECKPOINT,
        tensors,
        {kind.format: json.dumps({"version": kind.version, **description})},
    )


def write_tensors(path: Path, tensors: Tensors, metadata: dict[str, str]) -> None:
    data = save({name: tensor.cpu() for name, tensor in tensors.items()}, metadata)
    with replacing(path) as scratch:
        scratch.write_bytes(data)


@contextmanager
def reading_state(folder: PathLike, kind: Kind) -> Iterator[tuple[dict[str, Any], Tensors]]:
    """Give the description and the tensors. An error in using them is blamed on the file.

    Not so a lack of memory or a failing GPU: whoever is told "damaged" may delete a good run.
    """
    path = Path(folder) / CHECKPOINT
    try:
        path.open("rb").close()  # safetensors reports any file that it cannot open as missing.
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise ValueError(
            f"{folder} has no {CHECKPOINT}; name the folder that `{kind.command}` wrote"
        ) from None
    except OSError as error:
        raise _unreadable(path, error) from None
    with _blaming(path, kind), safe_open(path, "pt") as file:
        metadata = dict(file.metadata())
        others = [key for key in metadata if key.startswith("course-") and key != kind.format]
        saved = {} if others else json.loads(metadata[kind.format])
        newer = not others and saved["version"] > kind.version
        # Copies, since Windows cannot replace a file that is still mapped into memory.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    if others:
        holds = others[0].removeprefix("course-").replace("-", " ")
        raise ValueError(f"{folder} holds a {holds}, not a run of `{kind.command}`; use another")
    if newer:
        raise ValueError(
            f"{path} has format version {saved['version']}, and this course_lib reads up to "
            f"{kind.version}; upgrade course_lib"
        )
    with _blaming(path, kind):
        yield saved, tensors


def move(model: Model, device: torch.device) -> Model:
    """``model.to(device)``. Whatever goes wrong in that is the device's fault."""
    try:
        with blaming_the_machine(f"moving the model to {device}"):
            return model.to(device)
    except RuntimeError as error:
        said = str(error).strip().split("\n")[0]
        raise MachineError(f"cannot use {device} ({said}); choose another --device") from None


def restore_weights(model: nn.Module, tensors: Tensors, label: str = "model") -> None:
    """Take this model's weights out of ``tensors``."""
    for name, parameter in model.named_parameters():
        parameter.data.copy_(tensors.pop(f"{label}/{name}").view(parameter.shape))


def restore_optimisers(optimisers: list[Optimizer], tensors: Tensors) -> list[Optimizer]:
    states = [optimiser.state_dict() for optimiser in optimisers]
    for name, tensor in tensors.items():
        _, number, index, key = name.split("/")
        states[int(number)]["state"].setdefault(int(index), {})[key] = tensor
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    return optimisers


@contextmanager
def claiming(folder: Path) -> Iterator[None]:
    """Keep any other run out of the folder. The claim ends with the process, however that ends.

    A new folder is taken away again if nothing was saved in it.
    """
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; name a folder to train in")
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another run is training in {folder}; wait, or use a new one") from None
    try:
        for unfinished in folder.glob(".*.safetensors.*.partial"):
            unfinished.unlink()
        yield
    finally:
        unused = made and all(path.name == LOCK for path in folder.glob("*"))
        lock.release()
        if unused:
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                for each in made:
                    each.rmdir()


@contextmanager
def _blaming(path: Path, kind: Kind) -> Iterator[None]:
    try:
        with blaming_the_machine(f"loading {path}"):
            yield
    except MachineError:
        raise
    except OSError as error:
        raise _unreadable(path, error) from None
    except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(
            f"{path} is damaged, or `{kind.command}` did not write it ({error}); "
            "restore it from a copy, or train in a new folder"
        ) from None


def _unreadable(path: Path, error: OSError) -> ValueError:
    return ValueError(
        f"cannot read {path}: {error.strerror or error}; check its permissions and its disk"
    )
