"""The values in a ``config.json``, checked, and completed with its family's defaults."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from course_lib.counting.sizes import Size
from course_lib.counting.tree import Part

LARGEST_SIZE = 2**63 - 1

# The symbol that stands for each size in the formulas, and the keys that families give it.
_KEYS = {
    "V": "vocab_size",
    "V_dec": "decoder_vocab_size",
    "P": "max_position_embeddings n_positions max_length",
    "S": "type_vocab_size n_segments",
    "d": "hidden_size dim n_embd d_model",
    "d_emb": "embedding_size",
    "d_ff": "intermediate_size hidden_dim n_inner d_ff",
    "d_ff_enc": "encoder_ffn_dim",
    "d_ff_dec": "decoder_ffn_dim",
    "d_expert": "moe_intermediate_size",
    "d_k": "head_dim d_kv d_k",
    "d_v": "v_head_dim d_v",
    "d_rope": "qk_rope_head_dim",
    "d_plain": "qk_nope_head_dim",
    "d_pool": "pooler_output_size",
    "r_q": "q_lora_rank",
    "r_kv": "kv_lora_rank",
    "h": "num_attention_heads n_heads n_head num_heads",
    "h_enc": "encoder_attention_heads",
    "h_dec": "decoder_attention_heads",
    "h_kv": "num_key_value_heads",
    "N": "num_hidden_layers n_layers n_layer num_layers",
    "N_enc": "encoder_layers n_encoder_layers",
    "N_dec": "decoder_layers num_decoder_layers n_decoder_layers",
    "G": "num_hidden_groups",
    "N_inner": "inner_group_num",
    "E": "num_local_experts num_experts n_routed_experts",
    "E_shared": "n_shared_experts",
    "k": "num_experts_per_tok",
    "L": "num_labels",
    "buckets": "relative_attention_num_buckets",
    "channels": "num_channels",
    "stride": "encoder_stride",
}
SYMBOLS = {key: symbol for symbol, keys in _KEYS.items() for key in keys.split()}
MAY_BE_ZERO = {
    "type_vocab_size",
    "num_labels",
    "n_shared_experts",
    "first_k_dense_replace",
    "qk_nope_head_dim",
}

# Those that learn nothing. PReLU has a parameter, and names such as "swiglu" mean custom code.
ACTIVATIONS = (
    *("gelu", "gelu_10", "gelu_accurate", "gelu_fast", "gelu_new", "gelu_python", "quick_gelu"),
    *("gelu_python_tanh", "gelu_pytorch_tanh", "hardswish", "laplace", "leaky_relu", "linear"),
    *("mish", "relu", "relu2", "relu6", "sigmoid", "silu", "sqrtsoftplus", "swish", "tanh"),
)
ACTIVATION_KEYS = {
    *("hidden_act", "hidden_activation", "activation", "activation_function", "pooler_act"),
    *("classifier_activation", "dense_act_fn"),
}

Builder = Callable[["Settings"], list[Part | None]]


@dataclass(frozen=True)
class Family:
    """One ``model_type``: what its config holds, and what each of its classes is made of.

    Attributes:
        name: The ``model_type``.
        prefix: How its classes' names begin.
        defaults: Every key that the family reads, with its value when a config leaves it out.
        classes: For the rest of each class's name, the functions that list its parts.
        aliases: Other names for keys. As in transformers, an alias wins over the key itself.
        new_aliases: Aliases that transformers 4 ignores.
        nullable: Keys that may be null although their default is not.
    """

    name: str
    prefix: str
    defaults: Mapping[str, Any]
    classes: Mapping[str, tuple[Builder, ...]]
    aliases: Mapping[str, str] = field(default_factory=dict)
    new_aliases: Mapping[str, str] = field(default_factory=dict)
    nullable: tuple[str, ...] = ()


class Settings:
    """A family's keys as attributes, with each size a ``Size``. ``given`` is the config itself."""

    def __init__(self, family: Family, given: Mapping[str, Any], overridden: set[str]) -> None:
        self.family, self.given, self.overridden = family, given, overridden
        self.notes: list[str] = []
        self.values = {
            key: self._check(key, key, given.get(key, default))
            for key, default in family.defaults.items()
        }
        for alias, key in {**family.aliases, **family.new_aliases}.items():
            if alias in given and self._check(alias, key, given[alias]) != self.values[key]:
                if alias in family.new_aliases:
                    self.as_in_version_5(f"{alias} is read as {key}")
                elif key in given:
                    self.note(f"{alias} and {key} disagree; as in transformers, {alias} is used.")
                self.values[key] = self._check(alias, key, given[alias])

    def __getattr__(self, key: str) -> Any:
        try:
            return self.__dict__["values"][key]
        except KeyError:
            raise AttributeError(f"{key} is not among the family's defaults") from None

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def as_in_version_5(self, difference: str) -> None:
        self.note(f"Counted as transformers 5 does; version 4 differs: {difference}.")

    def head_width(self, width_key: str, heads_key: str) -> int:
        """The width over the number of heads, which must divide it."""
        d, h = self.values[width_key], self.values[heads_key]
        if d % h:
            raise ValueError(
                f"{width_key}={d} is not divisible by {heads_key}={h}; choose a multiple of {h}"
            )
        return d // h

    def labels(self) -> int:
        """How many labels a classifier has: ``num_labels``, or the entries of ``id2label``."""
        names, stated = self.given.get("id2label"), self.given.get("num_labels")
        if names is None:
            return self.num_labels
        if not isinstance(names, Mapping) or not all(_is_id(key) for key in names):
            raise ValueError('id2label must map numbers to names, as in {"0": "no", "1": "yes"}')
        n_names = len({int(key) for key in names})
        if stated is not None and stated != n_names:
            raise ValueError(
                f"num_labels={stated} but id2label has {n_names} entries, and transformers 4 and 5 "
                "believe different ones; override num_labels to say which is meant"
            )
        return Size("L", n_names)

    def _check(self, spelling: str, key: str, value: Any) -> Any:
        default = self.family.defaults[key]
        if value is None and key == "num_labels":
            value = default
        if value is None and (default is None or key in self.family.nullable):
            return None
        if key in ACTIVATION_KEYS and value not in ACTIVATIONS:
            raise ValueError(
                f"{spelling}={show(value)} is not an activation known to have no parameters; "
                "choose one such as gelu, relu or silu"
            )
        if isinstance(default, bool) and not isinstance(value, bool):
            raise ValueError(f"{spelling}={show(value)} is a switch; give true or false")
        if key in SYMBOLS:
            return Size(SYMBOLS[key], whole(spelling, value, 0 if key in MAY_BE_ZERO else 1))
        if type(default) is int:
            return whole(spelling, value, 0 if key in MAY_BE_ZERO else 1)
        return value


def whole(key: str, value: Any, smallest: int = 1) -> int:
    """``value``, if it can be a size."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < smallest:
        raise ValueError(
            f"{key}={show(value)} is not a valid size; give a whole number, {smallest} or more"
        )
    if int(value) > LARGEST_SIZE:
        raise ValueError(f"{key} is too large to be a size; give at most {LARGEST_SIZE:,}")
    return int(value)


def show(value: Any) -> str:
    """A value from a user's file, short and on one line, to quote in a message."""
    try:
        text = json.dumps(value, default=repr)
    except (RecursionError, TypeError, ValueError):
        text = "..."
    return text if len(text) <= 60 else text[:57] + "..."


def _is_id(key: Any) -> bool:
    digits = str(key).removeprefix("-")
    return digits.isdecimal() and len(digits) < 19
