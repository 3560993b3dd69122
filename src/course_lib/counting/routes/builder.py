"""A script: build one of transformers' own classes on the meta device, and list its parameters.

It is given the config's file, and a file to write JSON to. It runs in a process of its own, which
can be stopped whatever the config makes it do.
"""

import copy
import difflib
import json
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_MAPPING_NAMES

LIBRARY = f"transformers {transformers.__version__}"


class RefusalError(Exception):
    """Its message is ready for the user."""


def find_class(config: dict[str, Any]) -> Any:
    bare = MODEL_MAPPING_NAMES.get(config.get("model_type") or "", "")
    bare = bare if isinstance(bare, str) else bare[0]
    name = (config.get("architectures") or [bare])[0]
    found: Any = getattr(transformers, name, None) if name.isidentifier() else None
    if isinstance(found, type) and issubclass(found, transformers.PreTrainedModel):
        if found.config_class is not None and not name.endswith("PreTrainedModel"):
            return found
    elif getattr(found, "is_dummy", False):
        found()  # It stands in for a class that needs another package, and says which.
    remedy = "upgrade transformers, or count the weights, by their folder or hub name"
    if bare:
        family = [n for n in dir(transformers) if n.startswith(bare.removesuffix("Model"))]
        [close] = difflib.get_close_matches(name[:100], family, 1, 0)
        remedy += f", or choose one of its classes, as in --architecture {close}"
    raise RefusalError(f"{LIBRARY} has no such class. A model's own code is never run; {remedy}")


def settings_for(model_class: Any, config: dict[str, Any]) -> dict[str, Any]:
    """The part of the config that the class reads. Given any other, it would use its defaults."""
    kind, stated = model_class.config_class, config.get("model_type") or ""
    if stated == kind.model_type:
        return config
    for inner in config.values():
        if isinstance(inner, dict) and inner.get("model_type") == kind.model_type:
            return inner
    registered = stated in transformers.CONFIG_MAPPING
    if registered and transformers.CONFIG_MAPPING[stated] is kind:
        return config
    read = vars(kind()).keys() | kind.attribute_map.keys()
    sizes = [key for key in read & config.keys() if key.endswith(("_size", "layers", "_config"))]
    if len(sizes) < 2:
        raise RefusalError(
            f"{model_class.__name__} reads the config of a {kind.model_type}, which this is not; "
            "choose another architecture"
        )
    return config


def untie(model: Any, given: dict[str, Any]) -> list[str]:
    """T5 and its relatives are always built tied, and untied only when their weights are loaded."""
    try:
        embedding, output = model.get_input_embeddings(), model.get_output_embeddings()
        if output.weight is not embedding.weight:
            return []
    except (AttributeError, NotImplementedError):
        return []
    untied = type(model.config).from_dict(copy.deepcopy(given) | {"tie_word_embeddings": False})
    if not getattr(untied, "tie_word_embeddings", False):
        return []
    if given.get("tie_word_embeddings") is False:
        output.weight = torch.nn.Parameter(torch.empty_like(output.weight))
        return ["The output has a matrix of its own, as the config says and from_pretrained loads."]
    if given.get("scale_decoder_outputs") is False:
        raise RefusalError(
            "with scale_decoder_outputs=false only the weights can say whether the output is "
            "tied; count them, or set tie_word_embeddings=false"
        )
    return [
        "The output is counted as tied, but in this family only the weights can say. Untied, it "
        f"adds {output.weight.numel():,}; set tie_word_embeddings=false to count that."
    ]


def describe(config: dict[str, Any]) -> dict[str, Any]:
    model_class = find_class(config)
    given = settings_for(model_class, config)
    with torch.device("meta"):
        model = model_class(model_class.config_class.from_dict(copy.deepcopy(given)))
    notes, first_names, tensors = untie(model, given), dict[int, str](), []
    for name, module in model.named_modules():  # A tied matrix counts under its embedding.
        if isinstance(module, torch.nn.Embedding):
            first_names.setdefault(id(module.weight), f"{name}.weight")
    for name, parameter in model.named_parameters(remove_duplicate=False):
        first = first_names.setdefault(id(parameter), name)
        tied_to = None if first == name else first.removesuffix(".weight")
        tensors.append([name, list(parameter.shape), tied_to])
    return {"class": model_class.__name__, "library": LIBRARY, "notes": notes, "tensors": tensors}


def main(question: str, reply: str) -> None:
    try:
        answer = describe(transformers.PretrainedConfig.get_config_dict(question)[0])
    except RefusalError as error:
        answer = {"refusal": str(error)}
    except Exception as error:  # Several hundred classes each fail in their own way.
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        answer = {"refusal": f"{LIBRARY} could not build it ({cause})"}
    Path(reply).write_text(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
