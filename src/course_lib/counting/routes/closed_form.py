"""A count from formulas: find the config's family and its class, and list the parts."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from course_lib.config import TransformerConfig
from course_lib.counting.configs import windows
from course_lib.counting.configs.overrides import BOOK_NAMES, override_family, override_own
from course_lib.counting.configs.settings import SYMBOLS, Family, Settings, show
from course_lib.counting.counted import Count
from course_lib.counting.families import FAMILIES
from course_lib.counting.transformer import count_parameters

# Options of every family that change the count in ways that a family's description does not hold.
UNCOUNTED = {
    "pruned_heads": "transformers 4 removes those heads and version 5 keeps them",
    "tie_encoder_decoder": "transformers 4 shares the two stacks' weights and version 5 does not",
    "per_layer_config": "it gives layers sizes of their own",
}
# The first BERTs' configs name neither a family nor a class. ALBERT's add an embedding_size.
OLD_BERT = {"hidden_size", "num_hidden_layers", "intermediate_size", "type_vocab_size"}


class UnknownDesignError(ValueError):
    """The config may be sound, but no family describes its class."""


def count_described(
    config: Mapping[str, Any] | TransformerConfig, overrides: Mapping[str, Any]
) -> Count:
    if isinstance(config, Mapping) and _is_own(config):
        config = TransformerConfig(**config)
    if isinstance(config, TransformerConfig):
        tree = count_parameters(override_own(config, overrides))
        return Count(
            tree.name, children=tree.children, keys={"N": "n_layers", **_keys(vars(config))}
        )
    return _count_published(*with_class_chosen(config, overrides))


def classes(family: Family) -> list[str]:
    return [family.prefix + ending for ending in family.classes]


def with_class_chosen(
    config: Mapping[str, Any], overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The config with ``model_type`` and ``architecture`` applied, and the other overrides."""
    config, others = dict(config), dict(overrides)
    if "model_type" in others:
        config["model_type"] = others.pop("model_type")
    if "architecture" in others:
        # Another class never means another family, even where only the old class named it.
        if config.get("model_type") is None and (owner := _owner(listed_class(config))):
            config["model_type"] = owner.name
        config["architectures"] = [others.pop("architecture")]
    return config, others


def listed_class(config: Mapping[str, Any]) -> str | None:
    listed = config.get("architectures") or []
    if not isinstance(listed, list | tuple) or not all(isinstance(name, str) for name in listed):
        raise ValueError(
            f'architectures={show(listed)} is not a list of names, as ["BertModel"] is'
        )
    if len(set(listed)) > 1:
        raise ValueError(f"architectures lists several classes, {show(listed)}; choose one")
    return listed[0] if listed else None


def refuse_uncounted(config: Mapping[str, Any], *keys: str) -> None:
    for key in keys:
        if config.get(key):
            why = UNCOUNTED[key]
            raise ValueError(f"{key} is not counted, because {why}; remove it to count without it")


def general_notes(config: Mapping[str, Any]) -> list[str]:
    applies = {
        "The config names no class, so this is the bare model.": not config.get("architectures"),
        "auto_map points to the model's own code, which may differ; this is transformers' class.": (
            config.get("auto_map")
        ),
        "quantization_config is set; these are the parameters before quantisation.": (
            config.get("quantization_config")
        ),
    }
    return [note for note, condition in applies.items() if condition]


def _is_own(config: Mapping[str, Any]) -> bool:
    """Whether these are the fields of a ``TransformerConfig``, with a key no other family has."""
    return {"n_encoder_layers"} <= set(config) <= {f.name for f in fields(TransformerConfig)}


def _count_published(config: dict[str, Any], overrides: dict[str, Any]) -> Count:
    family, architecture = _identify(config)
    refuse_uncounted(config, *UNCOUNTED)
    config |= (of_window := windows.take_overrides(family, overrides))
    settings = Settings(family, override_family(family, config, overrides), set(overrides))
    builders = family.classes[architecture.removeprefix(family.prefix)]
    parts = tuple(part for build in builders for part in build(settings) if part is not None)
    if config.get("torchscript") and settings.values.get("tie_word_embeddings"):
        settings.as_in_version_5("with torchscript=true it copies matrices that would be tied")
    notes = [*_about_the_family(config, family), *general_notes(config), *settings.notes]
    window, windowed = windows.of(settings)
    if of_window.get("sliding_window") and window is None:
        notes.append("No layer has the window; see use_sliding_window and max_window_layers.")
    keys = _keys(family.defaults)
    model = Count(architecture, children=parts, keys=keys, window=window, windowed=windowed)
    for key in overrides:
        symbols = BOOK_NAMES.get(key) or (SYMBOLS.get(key),)
        if None not in symbols and model.symbols.keys().isdisjoint(symbols):
            notes.append(f"{key} does not enter this model's count.")
    return replace(model, notes=tuple(notes))


def _keys(config: Mapping[str, Any]) -> dict[str, str]:
    return {SYMBOLS[key]: key for key in config if key in SYMBOLS}


def _owner(architecture: str | None) -> Family | None:
    return next((family for family in FAMILIES.values() if architecture in classes(family)), None)


def _identify(config: Mapping[str, Any]) -> tuple[Family, str]:
    model_type, listed = config.get("model_type"), listed_class(config)
    if not isinstance(model_type, str | None):
        raise ValueError(f'model_type={show(model_type)} is not a name, as "bert" is')
    family, owner = FAMILIES.get(model_type or ""), _owner(listed)
    if family and owner not in (None, family):
        raise ValueError(
            f"{show(listed)} is not a class of {family.name} that can be counted; "
            f"choose an architecture from {', '.join(classes(family))}"
        )
    if family and not listed:
        return family, f"{family.prefix}Model"
    # Under a new name, a family is borrowed only if its sizes are where the family reads them.
    if owner and listed and (family or model_type is None or _states_sizes(config, owner)):
        return owner, listed
    if model_type is None and not listed:
        if set(config) >= OLD_BERT and "embedding_size" not in config:
            return FAMILIES["bert"], "BertModel"
        raise ValueError(
            "there is no model_type and no known class; if it is a model's config, name its "
            "family, as in --set model_type=gpt2"
        )
    named = [show(listed)] if listed else []
    if model_type is not None:
        named.append(f"model_type={show(model_type)}")
    raise UnknownDesignError(f"{' of '.join(named)} has no closed form")


def _states_sizes(config: Mapping[str, Any], family: Family) -> bool:
    stated = {SYMBOLS.get(key) for key in config if key in family.defaults}
    return all(not stated.isdisjoint(BOOK_NAMES[name]) for name in ("d_model", "n_layers"))


def _about_the_family(config: Mapping[str, Any], family: Family) -> list[str]:
    model_type = config.get("model_type")
    if model_type not in (None, family.name):
        return [f"model_type={show(model_type)} is counted as {family.name}, whose class it names."]
    if model_type is None and not config.get("architectures"):
        return ["The config names no model_type; its keys are BERT's, so it is counted as a BERT."]
    return []
