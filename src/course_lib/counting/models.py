"""Count any model: find its config, its family and its class, and list the parts."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from course_lib.config import TransformerConfig
from course_lib.counting.configs import presets, sources
from course_lib.counting.configs.overrides import BOOK_NAMES, override_family, override_own
from course_lib.counting.configs.settings import SYMBOLS, Family, Settings, show
from course_lib.counting.families import FAMILIES
from course_lib.counting.transformer import count_parameters
from course_lib.counting.tree import Part
from course_lib.files import PathLike

# Options of every family that change the count in ways that a family's description does not hold.
UNCOUNTED = {
    "pruned_heads": "transformers 4 removes those heads and version 5 keeps them",
    "tie_encoder_decoder": "transformers 4 shares the two stacks' weights and version 5 does not",
    "per_layer_config": "it gives layers sizes of their own",
}


@dataclass(frozen=True, repr=False)
class Count(Part):
    """A whole model's tree of parts. Its ``name`` is the class that was counted.

    Attributes:
        source: The preset, file, folder or hub name that it came from.
        notes: What a reader must know to read the count rightly, a sentence each.
        keys: For each symbol in the formulas that a key of the config sets, that key.
        window: How far back some or all of its layers attend, if they have such a limit.
    """

    source: str = ""
    notes: tuple[str, ...] = ()
    keys: Mapping[str, str] = field(default_factory=dict, compare=False)
    window: int | None = None

    def __repr__(self) -> str:
        return "\n".join([self.text(), *self.notes])


def count(source: PathLike | Mapping[str, Any] | TransformerConfig, /, **overrides: Any) -> Count:
    """The exact parameters of a model, as ``from_pretrained`` would load it, or a ``ValueError``.

    Args:
        source: A preset such as ``"gpt2"``, a ``config.json``, a model's folder, a hub name (only
            its config is fetched), a config's contents, or a ``TransformerConfig``.
        **overrides: Keys of the config to change. ``d_model``, ``d_ff``, ``n_heads`` and
            ``n_layers`` work for every family, and ``architecture`` chooses the class.
    """
    name, notes, config = "config", [], source
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        preset = sources.find_preset(name) if isinstance(source, str) else None
        config = presets.PRESETS[preset] if preset else sources.read_config(name)
        notes = [presets.NOTES[preset]] if preset in presets.NOTES else []
    try:
        if isinstance(config, Mapping) and _is_own(config):
            config = TransformerConfig(**config)
        if isinstance(config, TransformerConfig):
            tree = count_parameters(override_own(config, overrides))
            keys = {"N": "n_layers", **_keys(vars(config))}
            return Count(tree.name, children=tree.children, source=name, keys=keys)
        if isinstance(config, Mapping):
            return _count_published(name, config, overrides, notes)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    raise ValueError(f"cannot count a {type(source).__name__}; give a name, a path or a config")


def preset_names() -> list[str]:
    """The models that ``count`` knows by name, with no file and no network."""
    return list(presets.PRESETS)


def architectures() -> dict[str, list[str]]:
    """Each family that ``count`` knows, by its ``model_type``, with the names of its classes."""
    return {name: _classes(family) for name, family in FAMILIES.items()}


def _is_own(config: Mapping[str, Any]) -> bool:
    """Whether these are the fields of a ``TransformerConfig``, with a key no other family has."""
    return {"n_encoder_layers"} <= set(config) <= {f.name for f in fields(TransformerConfig)}


def _count_published(
    name: str, config: Mapping[str, Any], overrides: dict[str, Any], notes: list[str]
) -> Count:
    if "architecture" in overrides:
        # Another class never means another family, even where only the old class named it.
        model_type = config.get("model_type") or _identify(config)[0].name
        chosen = [overrides.pop("architecture")]
        config = {**config, "model_type": model_type, "architectures": chosen}
    family, architecture = _identify(config)
    for key, why in UNCOUNTED.items():
        if config.get(key):
            raise ValueError(f"{key} is not counted, because {why}; remove it to count without it")
    settings = Settings(family, override_family(family, config, overrides), set(overrides))
    builders = family.classes[architecture.removeprefix(family.prefix)]
    parts = tuple(part for build in builders for part in build(settings) if part is not None)
    notes += [*_general_notes(settings), *settings.notes]
    keys, window = _keys(family.defaults), _window(family, config)
    model = Count(architecture, children=parts, source=name, keys=keys, window=window)
    for key in overrides:
        symbols = BOOK_NAMES.get(key) or (SYMBOLS.get(key),)
        if None not in symbols and model.symbols.keys().isdisjoint(symbols):
            notes.append(f"{key} does not enter this model's count.")
    return replace(model, notes=tuple(notes))


def _keys(config: Mapping[str, Any]) -> dict[str, str]:
    return {SYMBOLS[key]: key for key in config if key in SYMBOLS}


def _identify(config: Mapping[str, Any]) -> tuple[Family, str]:
    model_type, listed = config.get("model_type"), config.get("architectures") or []
    if not isinstance(listed, list | tuple) or not all(isinstance(name, str) for name in listed):
        raise ValueError(
            f'architectures={show(listed)} is not a list of names, as ["BertModel"] is'
        )
    if len(set(listed)) > 1:
        raise ValueError(f"architectures lists several classes, {show(listed)}; choose one")
    if model_type is None:
        owners = [f.name for f in FAMILIES.values() if listed and listed[0] in _classes(f)]
        if not owners:
            raise ValueError("there is no model_type and no known class; is it a model's config?")
        model_type = owners[0]
    if not isinstance(model_type, str) or model_type not in FAMILIES:
        raise ValueError(
            f"model_type={show(model_type)} is not a family that can be counted; "
            f"these are {', '.join(FAMILIES)}"
        )
    family = FAMILIES[model_type]
    architecture = listed[0] if listed else f"{family.prefix}Model"
    if architecture not in _classes(family):
        raise ValueError(
            f"{show(architecture)} is not a class of {family.name} that can be counted; "
            f"choose an architecture from {', '.join(_classes(family))}"
        )
    return family, architecture


def _classes(family: Family) -> list[str]:
    return [family.prefix + ending for ending in family.classes]


def _general_notes(c: Settings) -> list[str]:
    ties = c.values.get("tie_word_embeddings")
    if c.given.get("torchscript") and ties:
        c.as_in_version_5("with torchscript=true it copies matrices that would be tied")
    applies = {
        "The config names no class, so this is the bare model.": not c.given.get("architectures"),
        "auto_map points to the model's own code, which may differ; this is transformers' class.": (
            c.given.get("auto_map")
        ),
        "quantization_config is set; these are the parameters before quantisation.": (
            c.given.get("quantization_config")
        ),
    }
    return [note for note, condition in applies.items() if condition]


def _window(family: Family, config: Mapping[str, Any]) -> int | None:
    if family.name.startswith("qwen"):
        window = config.get("sliding_window", 4096) if config.get("use_sliding_window") else None
    else:
        defaults = {"mistral": 4096, "gemma2": 4096, "mixtral": None, "phi3": None}
        slides = family.name in defaults
        window = config.get("sliding_window", defaults[family.name]) if slides else None
    return window if isinstance(window, int) else None
