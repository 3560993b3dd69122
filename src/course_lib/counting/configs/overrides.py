"""Changing hyper-parameters, by a family's own keys or by the book's names."""

from collections.abc import Collection, Mapping
from dataclasses import fields, replace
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


def override_any(config: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The same for a design with no family here, whose keys are known only from its config.

    ``vision_config.depth`` reaches inside. A plain name reaches the language model's config too.
    """
    changed = dict(config)
    for name, value in overrides.items():
        inner, dot, rest = name.partition(".")
        if dot and isinstance(changed.get(inner), Mapping):
            changed[inner] = override_any(changed[inner], {rest: value})
            continue
        text = {}
        if isinstance(changed.get("text_config"), Mapping):
            text = changed["text_config"] = dict(changed["text_config"])
        known = [*changed, *text, "tie_word_embeddings", "num_labels"]
        for key in _keys_meant(name, dict.fromkeys(known), "this model"):
            if key in SYMBOLS and value is not None:
                whole(key, value, 0 if key in MAY_BE_ZERO else 1)
            for holder in [c for c in (changed, text) if key in c] or [changed]:
                for stale in DERIVED.get(key, ()):
                    holder.pop(stale, None)
                holder[key] = value
    return changed


def _keys_meant(name: str, known: Collection[str], owner: str) -> list[str]:
    if name in known:
        return [name]
    if keys := [key for key in known if SYMBOLS.get(key) in BOOK_NAMES.get(name, ())]:
        return keys
    close = closest(name, [*known, *BOOK_NAMES], cutoff=0.8)
    remedy = f"did you mean {close}?" if close else f"choose from {', '.join(known)}"
    raise ValueError(f"{show(name)} is not a setting that sizes {owner}; {remedy}")
