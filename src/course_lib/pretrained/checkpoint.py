"""Reading a published model's files: its settings, and its tensors from safetensors only."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from course_lib import hub, model_files
from course_lib.files import PathLike

OLD_ENDINGS = {"gamma": "weight", "beta": "bias"}


def read_settings(source: PathLike) -> dict[str, Any]:
    """A model's ``config.json``, with the ``model_type`` that the oldest ones leave out."""
    path = hub.fetch(source, "config.json")
    settings = model_files.read_json(source, path, model_files.MAX_SETTINGS_BYTES)
    return settings | {"model_type": settings.get("model_type") or _old_type(settings)}


def _old_type(settings: Mapping[str, Any]) -> str | None:
    named = settings.get("architectures")
    first = str(named[0] if isinstance(named, list) else named) if named else ""
    if found := re.fullmatch(r"(Bert|GPT2)(Model|For\w+|\w+Heads?Model)", first):
        return found[1].lower()
    if named:
        return None
    if {"n_embd", "n_layer"} <= settings.keys() and "afn" not in settings:  # afn is GPT-1's.
        return "gpt2"
    # RoBERTa has BERT's keys and tensors, but one segment, and positions that start after its
    # padding id. Read as a BERT, it would give wrong vectors and no error.
    two_segments = settings.get("type_vocab_size", 1) != 1
    return "bert" if two_segments and not settings.get("pad_token_id") else None


def refuse_others(
    source: PathLike, settings: Mapping[str, Any], supported: Mapping[str, list[object]]
) -> None:
    """Refuse any value of these keys that is not listed. ``None`` stands for an absent key."""
    for key, values in supported.items():
        if settings.get(key) not in values:
            choices = " or ".join(repr(value) for value in values if value not in (None, {}))
            raise ValueError(
                f"{source} has {key}={settings.get(key)!r:.80}, which these layers do not "
                f"reproduce; choose a model {f'with {key} {choices}' if choices else 'without it'}"
            )


def plain_name(stored: str, prefix: str) -> str:
    """A tensor's name without a task model's prefix, and with today's ending."""
    module, _, ending = stored.removeprefix(prefix).rpartition(".")
    return f"{module}.{OLD_ENDINGS.get(ending, ending)}"


class Checkpoint:
    """The tensors of one published model, each read only when it is asked for."""

    def __init__(self, source: PathLike, prefix: str = "bert.") -> None:
        self.source = source
        self._stored: dict[str, tuple[Any, str]] = {}
        for path in model_files.weight_files(source):
            file = model_files.open_tensors(source, path, "pt")
            names = file.keys()
            self._stored |= {plain_name(name, prefix): (file, name) for name in names}
        self.unread = dict.fromkeys(self._stored)

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def rename(self, old: str, new: str) -> None:
        self._stored[new], self.unread[new] = self._stored.pop(old), self.unread.pop(old)

    def tensor(self, name: str, shape: Sequence[int]) -> Tensor:
        if name not in self:
            raise ValueError(
                f"{self.source} has no tensor {name}; check that the download is whole and that "
                "config.json belongs to these weights"
            )
        file, stored_name = self._stored[name]
        tensor = file.get_tensor(stored_name)
        self.unread.pop(name, None)
        if tensor.shape != tuple(shape):
            raise ValueError(
                f"{stored_name} in {self.source} has shape {tuple(tensor.shape)}, but config.json "
                f"implies {tuple(shape)}; use the config that came with these weights"
            )
        if not tensor.is_floating_point() or tensor.itemsize < 2:
            raise ValueError(f"{stored_name} holds {tensor.dtype}; use unquantized weights")
        # A copy, so that the model outlives any later change to the file.
        return tensor.to(torch.float32, copy=True)

    def fill(self, module: nn.Module, names: Mapping[str, str]) -> None:
        """Give the parameters of ``module`` their tensors. ``names`` maps ours to theirs."""
        shapes = {name: tensor.shape for name, tensor in module.state_dict().items()}
        tensors = {ours: self.tensor(theirs, shapes[ours]) for ours, theirs in names.items()}
        module.load_state_dict(tensors, assign=True, strict=False)
