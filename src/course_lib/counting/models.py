"""Count any model: find what was named, and take the first route that can answer."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from course_lib.config import TransformerConfig
from course_lib.counting.configs import presets, sources
from course_lib.counting.configs.settings import show
from course_lib.counting.configs.sources import NoWeightsError, Source
from course_lib.counting.counted import CLOSED_FORM, ROUTES, TRANSFORMERS, WEIGHTS, Count
from course_lib.counting.families import FAMILIES
from course_lib.counting.routes import closed_form
from course_lib.files import PathLike
from course_lib.hub import HubError


def count(
    source: PathLike | Mapping[str, Any] | TransformerConfig,
    /,
    *,
    route: str | None = None,
    **overrides: Any,
) -> Count:
    """The exact parameters of a model, or a ``ValueError``. No weights are loaded.

    Args:
        source: A preset such as ``"gpt2"``, a ``config.json``, a safetensors file, a model's
            folder, a hub name, a config's contents, or a ``TransformerConfig``.
        route: ``"closed-form"`` for a design that the book describes, ``"weights"`` to read the
            headers of its safetensors, or ``"transformers"`` to have that library build it without
            weights. By default, the first of these that can answer.
        **overrides: Keys of the config to change. ``d_model``, ``d_ff``, ``n_heads`` and
            ``n_layers`` work for every family, and ``architecture`` chooses the class.
    """
    if route is not None and route not in ROUTES:
        raise ValueError(f"route={show(route)} is unknown; choose from {', '.join(ROUTES)}")
    if isinstance(source, str | os.PathLike):
        found = sources.find(source, weights_only=route == WEIGHTS)
    elif isinstance(source, Mapping | TransformerConfig):
        found = Source("config", source)
    else:
        raise ValueError(f"cannot count a {type(source).__name__}; give a name, a path or a config")
    try:
        model = _by(route, found, overrides) if route else _by_any_route(found, overrides)
    except ValueError as error:
        kind = type(error) if isinstance(error, HubError) else ValueError
        if str(error).startswith((f"{found.name} ", f"the folder {found.name} ")):
            raise kind(str(error)) from None
        raise kind(f"{found.name}: {error}") from None
    return replace(model, source=found.name, notes=(*found.notes, *model.notes))


def preset_names() -> list[str]:
    """The models that ``count`` knows by name, with no file and no network."""
    return list(presets.PRESETS)


def architectures() -> dict[str, list[str]]:
    """Each family that has a closed form, by its ``model_type``, with the names of its classes."""
    return {name: closed_form.classes(family) for name, family in FAMILIES.items()}


def _by(route: str, source: Source, overrides: dict[str, Any]) -> Count:
    # The general routes are imported here, so that a closed form does not wait for them.
    if route == WEIGHTS:
        from course_lib.counting.routes.weights import count_stored

        if not source.has_files:
            raise ValueError("a config holds no weights; give the model's folder or its hub name")
        if overrides:
            raise ValueError(
                f"stored weights have fixed sizes; leave out {', '.join(overrides)}, or count a "
                "config"
            )
        return count_stored(source.name, source.config)
    if source.config is None:
        raise ValueError(f"there is no config.json, which the route {route} needs")
    if route == TRANSFORMERS:
        from course_lib.counting.routes.built import count_built

        return count_built(source.config, overrides)
    return closed_form.count_described(source.config, overrides)


def _by_any_route(source: Source, overrides: dict[str, Any]) -> Count:
    if source.config is None:
        try:
            return _by(WEIGHTS, source, overrides)
        except NoWeightsError as error:
            raise source.why_no_config(error) from None
    try:
        return _by(CLOSED_FORM, source, overrides)
    except ValueError as error:
        refusal = error
    # A config that is faulty, and not merely unknown, is not handed on to transformers.
    unknown, about_weights = isinstance(refusal, closed_form.UnknownDesignError), []
    if source.has_files and not overrides:
        try:
            model = _by(WEIGHTS, source, overrides)
        except ValueError as error:
            if unknown or not isinstance(error, NoWeightsError):
                about_weights = [f"The weights were not counted: {error}"]
        else:
            is_published = isinstance(source.config, Mapping) and "model_type" in source.config
            faulty = is_published and not unknown
            faults = [f"No closed form was used: {refusal}."] if faulty else []
            return replace(model, notes=(*model.notes, *faults))
    if not unknown:
        raise ValueError(". ".join([str(refusal), *about_weights]))
    try:
        model = _by(TRANSFORMERS, source, overrides)
    except ValueError as error:
        raise ValueError(". ".join([f"{refusal}, and {error}", *about_weights])) from None
    return replace(model, notes=(*model.notes, *(f"{note}." for note in about_weights)))
