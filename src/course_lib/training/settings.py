"""The choices that define a run of training."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

import torch
from torch import nn

from course_lib.config import TransformerConfig
from course_lib.model import Transformer
from course_lib.training.batches import SPECIAL_TOKENS
from course_lib.training.room import at_most, check_memory

__all__ = ["new_model"]

_SMALLEST = {"seed": 0, "vocab_size": 256 + len(SPECIAL_TOKENS)}
_LARGEST = {"n_encoder_layers": 1000, "n_decoder_layers": 1000}
_SHARES = ("dropout", "label_smoothing")


@dataclass(frozen=True)
class Settings:
    """How ``train`` builds and trains a translator. These defaults suit 100,000 pairs or more.

    Args:
        epochs: How many times to pass through the pairs.
        seed: Fixes the first weights, the order of the batches and the dropout.
        vocab_size: The most tokens in the BPE vocabulary that both languages share.
        d_model: The width of each token's vector.
        n_heads: The number of heads in each attention.
        d_ff: The inner width of the feed-forward network.
        n_encoder_layers: The number of layers in the encoder.
        n_decoder_layers: The number of layers in the decoder.
        dropout: The share of each sublayer's output that is dropped in training.
        batch_tokens: The most tokens on either side of a batch, padding included.
        learning_rate: The rate at the end of the warm-up, from which it falls to zero.
            The embedding table, gains and biases take three times this rate.
        label_smoothing: The share of each right answer that is spread over the whole vocabulary.
    """

    epochs: int = 1
    seed: int = 0
    vocab_size: int = 5000
    d_model: int = 224
    n_heads: int = 4
    d_ff: int = 576
    n_encoder_layers: int = 3
    n_decoder_layers: int = 2
    dropout: float = 0.0
    batch_tokens: int = 1100
    learning_rate: float = 0.0035
    label_smoothing: float = 0.1

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if name in _SHARES:
                wanted, valid = "0 or more, below 1", _is(value, int, float) and 0 <= value < 1
            elif name == "learning_rate":
                wanted = "a small number above 0, such as 0.004"
                valid = _is(value, int, float) and 0 < value <= 1e30  # Or a step overflows float32.
            else:
                smallest = _SMALLEST.get(name, 1)
                wanted = f"a whole number, {smallest} or more"
                valid = _is(value, int) and value >= smallest
            if not valid:
                raise ValueError(f"{name}={value!r} is not allowed; give {wanted}")
        if self.d_model % self.n_heads:
            raise ValueError(
                f"d_model={self.d_model} is not divisible by n_heads={self.n_heads}; "
                f"choose a multiple of {self.n_heads}"
            )


def _is(value: object, *kinds: type) -> bool:
    return isinstance(value, kinds) and not isinstance(value, bool)


def settings_for(n_pairs: int) -> Settings:
    """Defaults for this many pairs: the fewer, the smaller the model and the more epochs."""
    full = Settings()
    settings = replace(
        full,
        epochs=min(40, math.ceil(20_000 / n_pairs)),
        vocab_size=min(full.vocab_size, 500 + n_pairs // 2),
        batch_tokens=min(full.batch_tokens, 160 + n_pairs // 20),
    )
    if n_pairs >= 20_000:
        return settings
    return replace(
        settings, d_model=96, d_ff=256, n_encoder_layers=2, dropout=0.1, learning_rate=0.004
    )


def changed(settings: Settings, choices: dict[str, Any]) -> Settings:
    known = [field.name for field in fields(Settings)]
    if unknown := set(choices) - set(known):
        raise ValueError(f"there is no setting {min(unknown)!r}; choose from {', '.join(known)}")
    return replace(settings, **choices)


def n_parameters(settings: Settings, vocab_size: int) -> int:
    """Those in the matrices of ``new_model``."""
    attention, feed_forward = 4 * settings.d_model, 2 * settings.d_ff
    encoder = settings.n_encoder_layers * (attention + feed_forward)
    decoder = settings.n_decoder_layers * (2 * attention + feed_forward)
    return settings.d_model * (vocab_size + encoder + decoder)


def bytes_to_train(settings: Settings, vocab_size: int, n_pairs: int, longest: int) -> int:
    """Roughly: the weights with their gradients and saved copies, and what a step remembers."""
    tokens = max(longest, min(settings.batch_tokens, n_pairs * longest))
    attention = 8 * settings.d_model + 2 * settings.n_heads * longest
    feed_forward = 4 * settings.d_model + 2 * settings.d_ff
    encoder = settings.n_encoder_layers * (attention + feed_forward)
    decoder = settings.n_decoder_layers * (2 * attention + feed_forward)
    for_a_token = encoder + decoder + 3 * vocab_size
    return 4 * (8 * n_parameters(settings, vocab_size) + tokens * for_a_token)


def check_room(
    settings: Settings,
    device: torch.device,
    vocab_size: int = _SMALLEST["vocab_size"],
    n_pairs: int = 1,
    longest: int = 1,
) -> None:
    """Refuse sizes that cannot be trained here. The defaults are the least that any pairs need."""
    for name, largest in _LARGEST.items():
        at_most(name, getattr(settings, name), largest)
    names = ["d_model", "d_ff", "n_heads", "n_encoder_layers", "n_decoder_layers"]
    names += ["vocab_size", "batch_tokens"]
    sizes = ", ".join(f"{name}={getattr(settings, name)}" for name in names)
    needed = bytes_to_train(settings, vocab_size, n_pairs, longest)
    check_memory(needed, device, f"training with {sizes}", "choose smaller sizes")


def new_model(settings: Settings, vocab_size: int) -> Transformer:
    """The paper's Transformer at these sizes, with small random weights."""
    config = TransformerConfig(
        vocab_size=vocab_size,
        d_model=settings.d_model,
        n_heads=settings.n_heads,
        d_ff=settings.d_ff,
        n_encoder_layers=settings.n_encoder_layers,
        n_decoder_layers=settings.n_decoder_layers,
        dropout=settings.dropout,
    )
    model = Transformer(config)
    quieten(model)
    return model


def quieten(model: nn.Module) -> None:
    """A short run goes further from a start in which each sublayer adds little to its input."""
    for name, parameter in model.named_parameters():
        if name.endswith(("output.weight", "contract.weight")):
            parameter.data *= 0.3
        elif parameter.ndim == 2:
            parameter.data *= 0.4 if name.endswith("tokens") else 0.5
