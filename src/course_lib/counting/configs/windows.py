"""Sliding windows, which change no parameter but limit the KV cache."""

from typing import Any

from course_lib.counting.configs.settings import Family, Settings, show, whole

_QWEN = {"sliding_window": 4096, "use_sliding_window": False}
# The keys that each family reads, with transformers' defaults.
DEFAULTS: dict[str, dict[str, Any]] = {
    "mistral": {"sliding_window": 4096, "layer_types": None},
    "mixtral": {"sliding_window": None},
    "phi3": {"sliding_window": None},
    "gemma2": {"sliding_window": 4096, "layer_types": None},
    "qwen2": {**_QWEN, "max_window_layers": 28, "layer_types": None},
    "qwen3": {**_QWEN, "max_window_layers": 28, "layer_types": None},
    "qwen3_moe": _QWEN,
}


def take_overrides(family: Family, overrides: dict[str, Any]) -> dict[str, Any]:
    """Remove from ``overrides`` those that concern the window, and return them."""
    taken = {key: overrides.pop(key) for key in DEFAULTS.get(family.name, ()) if key in overrides}
    if taken.get("sliding_window") is not None:
        whole("sliding_window", taken["sliding_window"])
    whole("max_window_layers", taken.get("max_window_layers", 0), 0)
    if not isinstance(switch := taken.get("use_sliding_window", False), bool):
        raise ValueError(f"use_sliding_window={show(switch)} is a switch; give true or false")
    # A saved list of the layers' types was derived from the keys that are now changed.
    return {"layer_types": None, **taken} if set(taken) - {"sliding_window"} else taken


def of(c: Settings) -> tuple[int | None, tuple[int, int]]:
    """The window, and how many layers of how many have it."""
    given = {key: c.given.get(key, value) for key, value in DEFAULTS.get(c.family.name, {}).items()}
    window, types = given.get("sliding_window"), given.get("layer_types")
    if type(window) is not int or window < 1 or not given.get("use_sliding_window", True):
        return None, (0, 1)
    n_layers, n_full = int(c.num_hidden_layers), given.get("max_window_layers")
    if isinstance(types, list | tuple) and len(types) == n_layers:
        n_sliding = types.count("sliding_attention")
    elif c.family.name == "gemma2":
        n_sliding = (n_layers + 1) // 2
    else:
        n_sliding = n_layers - min(max(n_full, 0), n_layers) if type(n_full) is int else n_layers
    return (window, (n_sliding, n_layers)) if n_sliding else (None, (0, 1))
