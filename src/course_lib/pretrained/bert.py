"""BERT is this course's encoder with a few settings changed and its tensors renamed."""

from typing import Any

import torch

from course_lib.config import TransformerConfig
from course_lib.files import PathLike
from course_lib.model import Encoder
from course_lib.pretrained.checkpoint import Checkpoint, read_settings, refuse_others

# What a key means when config.json leaves it out: the settings of BERT base.
DEFAULTS = {
    "vocab_size": 30_522,
    "hidden_size": 768,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "num_hidden_layers": 12,
    "max_position_embeddings": 512,
    "type_vocab_size": 2,
    "hidden_act": "gelu",
    "hidden_dropout_prob": 0.1,
    "layer_norm_eps": 1e-12,
    "tie_word_embeddings": True,
    "position_embedding_type": "absolute",
    "is_decoder": False,
}
ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_python": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
}
SUPPORTED: dict[str, list[object]] = {
    "model_type": ["bert"],
    "hidden_act": list(ACTIVATIONS),
    "position_embedding_type": ["absolute"],
    "is_decoder": [False],
}

EMBEDDING_NAMES = {
    "embedding.tokens": "embeddings.word_embeddings.weight",
    "embedding.positions": "embeddings.position_embeddings.weight",
    "embedding.segments": "embeddings.token_type_embeddings.weight",
    "embedding.norm.gain": "embeddings.LayerNorm.weight",
    "embedding.norm.bias": "embeddings.LayerNorm.bias",
}
LAYER_NAMES = {
    "attention.query": "attention.self.query",
    "attention.key": "attention.self.key",
    "attention.value": "attention.self.value",
    "attention.output": "attention.output.dense",
    "around_attention.norm": "attention.output.LayerNorm",
    "feed_forward.expand": "intermediate.dense",
    "feed_forward.contract": "output.dense",
    "around_feed_forward.norm": "output.LayerNorm",
}


def load_encoder(name_or_folder: PathLike) -> Encoder:
    """Load a BERT checkpoint, bare or with any task's head, into an ``Encoder`` in eval mode."""
    config = read_config(name_or_folder)
    checkpoint = Checkpoint(name_or_folder)
    with torch.device("meta"):  # Shapes only: random numbers would be overwritten at once.
        encoder = Encoder(config)
    checkpoint.fill(encoder, {name: bert_name(name) for name in encoder.state_dict()})
    return encoder.eval()


def bert_name(ours: str) -> str:
    """What BERT's files call one of our encoder's parameters."""
    if ours in EMBEDDING_NAMES:
        return EMBEDDING_NAMES[ours]
    _, number, *module, kind = ours.split(".")
    kind = "weight" if kind == "gain" else kind
    return f"encoder.layer.{number}.{LAYER_NAMES['.'.join(module)]}.{kind}"


def bert_config(settings: dict[str, Any]) -> TransformerConfig:
    """Say in this course's words what a BERT ``config.json`` says."""
    return TransformerConfig(
        vocab_size=settings["vocab_size"],
        d_model=settings["hidden_size"],
        n_heads=settings["num_attention_heads"],
        d_ff=settings["intermediate_size"],
        n_encoder_layers=settings["num_hidden_layers"],
        n_decoder_layers=0,
        positions="learned",
        max_length=settings["max_position_embeddings"],
        n_segments=settings["type_vocab_size"],
        scale_embeddings=False,
        embedding_norm=True,
        activation=ACTIVATIONS[settings["hidden_act"]],
        norm_eps=settings["layer_norm_eps"],
        dropout=settings["hidden_dropout_prob"],
        tie_embeddings=settings["tie_word_embeddings"],
        output_bias=True,
    )


def read_config(source: PathLike) -> TransformerConfig:
    settings = DEFAULTS | read_settings(source)
    refuse_others(source, settings, SUPPORTED)
    if settings.get("auto_map"):
        raise ValueError(f"{source} brings its own model code (auto_map); choose a plain BERT")
    try:
        return bert_config(settings)
    except ValueError as error:
        raise ValueError(f"config.json of {source} does not describe a model: {error}") from None
