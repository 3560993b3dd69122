"""Changing hyper-parameters, by a family's own keys or by the book's names."""

import copy
import re
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from itertools import cycle, islice
from typing import Any

from course_lib.config import TransformerConfig
from course_lib.counting.configs.settings import MAY_BE_ZERO, SYMBOLS, Family, show, whole
from course_lib.counting.configs.sources import closest

# These names work for every model. Each sets all the keys that have one of its symbols.
BOOK_NAMES = {
    "d_model": ("d",),
    "d_ff": ("d_ff", "d_ff_enc", "d_ff_dec"),
    "n_heads": ("h", "h_enc", "h_dec"),
    "n_layers": ("N", "N_enc", "N_dec"),
}
# A key that transformers derives from another, stores, and would then believe instead.
DERIVED = {"num_labels": ("id2label",), "feed_forward_proj": ("is_gated_act", "dense_act_fn")}
PER_LAYER = re.compile(r"(layer_types|block_type|no_rope_layers)$")  # Lists with a layer's length.
MAX_LAYERS = 1_000  # Of a model that is really built, one layer at a time.


def override_family(
    family: Family, config: Mapping[str, Any], overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """A copy of ``config`` with the changes made."""
    changed, aliases = dict(config), {**family.aliases, **family.new_aliases}
    for name, value in overrides.items():
        for key in _keys_meant(aliases.get(name, name), family.defaults, family.name):
            stale = [alias for alias in aliases if aliases[alias] == key]
            for other in (*stale, *DERIVED.get(key, ())):
                changed.pop(other, None)
            changed[key] = value
    return changed


def override_own(config: TransformerConfig, overrides: Mapping[str, Any]) -> TransformerConfig:
    """The same for the course's own config. ``n_layers`` does not add a stack that it lacks."""
    known = [field.name for field in fields(config)]
    changes = {}
    for name, value in overrides.items():
        for key in _keys_meant(name, known, "the course's Transformer"):
            if key == name or getattr(config, key):
                changes[key] = value
    config = replace(config, **changes)
    for key in known:
        if key in SYMBOLS and getattr(config, key):
            whole(key, getattr(config, key))
    return config


def override_any(
    config: Mapping[str, Any], overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The same for a design with no family here, whose keys are known only from its config.

    ``vision_config.depth`` reaches inside. A plain name reaches the language model's config too.
    Also returned is each change that was made, in words.
    """
    changed, made = copy.deepcopy(dict(config)), []
    for name, value in overrides.items():
        *path, last = name.split(".")
        holder: Any = changed
        for step in path:
            holder = holder.get(step) if isinstance(holder, dict) else None
        prefix = name.removesuffix(last)
        holders = {prefix: holder} if isinstance(holder, dict) else {}
        if holders and isinstance(holder.get("text_config"), dict):
            holders[f"{prefix}text_config."] = holder["text_config"]
        places = [(at, key) for at in holders for key in _keys_named(last, holders[at])]
        if not places and holders and last in ("tie_word_embeddings", "num_labels"):
            places = [(prefix, last)]
        if not places:
            sizes = [at + key for at in holders for key, n in holders[at].items() if type(n) is int]
            close = closest(name, sizes, cutoff=0.8)
            listed = f", or choose from {', '.join(sizes)}" if sizes else ""
            remedy = f"did you mean {close}?" if close else f"add its key to the file{listed}"
            raise ValueError(f"{show(name)} is not in its config; {remedy}")
        for at, key in places:
            made += [at + change for change in _set(holders[at], key, value)]
    return changed, made


def _set(config: dict[str, Any], key: str, value: Any) -> list[str]:
    if key in SYMBOLS and value is not None:
        whole(key, value, 0 if key in MAY_BE_ZERO else 1)
    for stale in DERIVED.get(key, ()):
        config.pop(stale, None)
    old, config[key], made = config.get(key), value, [f"{key}={show(value)}"]
    if SYMBOLS.get(key) == "N" and value is not None and value <= MAX_LAYERS:
        for other, types in config.items():
            if PER_LAYER.search(other) and isinstance(types, list) and 0 < len(types) == old:
                config[other] = list(islice(cycle(types), value))
                made.append(f"{other} cut or repeated to match")
    return made


def _keys_named(name: str, known: Collection[str]) -> list[str]:
    if name in known:
        return [name]
    return [key for key in known if SYMBOLS.get(key) in BOOK_NAMES.get(name, ())]


def _keys_meant(name: str, known: Collection[str], owner: str) -> list[str]:
    if keys := _keys_named(name, known):
        return keys
    close = closest(name, [*known, *BOOK_NAMES.keys() - {name}], cutoff=0.8)
    remedy = f"did you mean {close}?" if close else f"choose from {', '.join(known)}"
    raise ValueError(f"{show(name)} is not a setting that sizes {owner}; {remedy}")
