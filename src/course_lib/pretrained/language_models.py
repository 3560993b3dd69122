"""Loading a published language model into this course's layers."""

from dataclasses import replace
from types import ModuleType

import psutil
import torch

from course_lib.config import TransformerConfig
from course_lib.files import PathLike
from course_lib.llama import Llama, LlamaConfig
from course_lib.model import Transformer
from course_lib.pretrained import gpt2, llama
from course_lib.pretrained.checkpoint import Checkpoint, read_settings, refuse_others

Config = TransformerConfig | LlamaConfig

FAMILIES = {"gpt2": gpt2, "llama": llama}
SUPPORTED: dict[str, list[object]] = {
    "auto_map": [None, {}],
    "quantization_config": [None],
    "sliding_window": [None],
    "attention_chunk_size": [None],
    "is_causal": [True, None],
}
OUTPUT = "lm_head.weight"
NOT_WEIGHTS = (".attn.bias", ".attn.masked_bias", "rotary_emb.inv_freq")  # Masks and RoPE's speeds.
MOST_LAYERS = 1000


def load_language_model(name_or_folder: PathLike) -> Transformer | Llama:
    """Load a model of GPT-2's or Llama's design, in float32 and in eval mode.

    GPT-2 becomes a ``Transformer`` with no encoder. Either kind turns ids of shape (batch, length)
    into logits. A setting or a tensor that these layers do not reproduce is refused by name.
    """
    family, config = read_config(name_or_folder)
    check_room(name_or_folder, config)  # Before a download that may take an hour.
    checkpoint = Checkpoint(name_or_folder, family.PREFIX)
    if config.tie_embeddings and OUTPUT in checkpoint:
        table = (config.vocab_size, config.d_model)
        if family.TOKENS not in checkpoint:
            checkpoint.rename(OUTPUT, family.TOKENS)
        elif not checkpoint.tensor(OUTPUT, table).equal(checkpoint.tensor(family.TOKENS, table)):
            config = replace(config, tie_embeddings=False)  # The weights outrank the setting.
    model = _without_weights(config)
    for name, parameter in model.named_parameters():
        tensor = family.tensor_for(name, parameter.shape, checkpoint)
        torch.utils.swap_tensors(parameter, torch.nn.Parameter(tensor))  # A tied pair stays tied.
    if unread := [name for name in checkpoint.unread if not name.endswith(NOT_WEIGHTS)]:
        raise ValueError(
            f"{name_or_folder} has the tensor {unread[0]}, for which its config.json leaves no "
            "place; choose a plain language model, with the config that came with its weights"
        )
    return model.eval()


def read_config(source: PathLike) -> tuple[ModuleType, Config]:
    settings = read_settings(source)
    refuse_others(source, settings, {"model_type": list(FAMILIES)})
    family = FAMILIES[settings["model_type"]]
    settings = family.DEFAULTS | settings
    refuse_others(source, settings, SUPPORTED | family.SUPPORTED)
    try:
        return family, family.to_config(settings)
    except (ValueError, TypeError) as error:
        raise ValueError(f"config.json of {source} does not fit these layers: {error}") from None


def check_room(source: PathLike, config: Config) -> None:
    layers = "n_layers" if isinstance(config, LlamaConfig) else "n_decoder_layers"
    n_layers, free = getattr(config, layers), psutil.virtual_memory().available
    try:  # Two short stacks give the size of a layer, however many of them the config asks for.
        models = [_without_weights(replace(config, **{layers: n})) for n in (1, 2)]  # type: ignore[arg-type]
    except (RuntimeError, TypeError):  # Torch cannot even count that high.
        raise ValueError(f"{source} is too large for any memory; check its config.json") from None
    one, two = (sum(parameter.numel() for parameter in model.parameters()) for model in models)
    size = one + (n_layers - 1) * (two - one)
    if 4 * size > free:
        raise ValueError(
            f"{source} has {size:,} parameters, which need {4 * size / 1e9:,.1f} GB of memory in "
            f"float32, and {free / 1e9:,.1f} GB are free; choose a smaller model"
        )
    if n_layers > MOST_LAYERS:
        raise ValueError(f"{source} has {n_layers:,} layers; the limit is {MOST_LAYERS:,}")


def _without_weights(config: Config) -> Transformer | Llama:
    with torch.device("meta"):  # Shapes only: random numbers would be overwritten at once.
        return Llama(config) if isinstance(config, LlamaConfig) else Transformer(config)
