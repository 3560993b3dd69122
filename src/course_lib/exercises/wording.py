"""Plain data put into short text that is the same on every platform."""

from typing import Any

import numpy as np

from course_lib.exercises.comparing import Difference

MAX_ENTRIES = 24
MAX_CHARACTERS = 500


def shape_of(value: Any) -> tuple[int, ...]:
    if isinstance(value, np.ndarray):
        return value.shape
    return (len(value),) if isinstance(value, list | tuple | dict | set | str | bytes) else ()


def describe(value: Any, sizes: bool = True) -> str:
    """What kind of thing this is, as in "a list of length 3"."""
    if value is None:
        return "None"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if sizes else "an array"
    if isinstance(value, int | float):
        return "True or False" if isinstance(value, bool) else "a number"
    name = type(value).__name__
    kind = {"str": "a string", "bytes": "bytes"}.get(name, f"a {name}")
    return f"{kind} of length {len(value)}" if sizes else kind


def location(path: tuple[Any, ...]) -> str:
    return "".join(f"[{show(key)}]" for key in path)


def number(value: Any, digits: int = 4) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    value = float(value)
    if abs(value) < 1e-13:  # Rounding noise, which differs from one machine to the next.
        return "0.0"
    if not 1e-3 <= abs(value) < 1e9:
        return f"{value:.3g}"
    text = f"{value:.{digits}f}".rstrip("0")
    return text + "0" if text.endswith(".") else text


def show(value: Any) -> str:
    """The value much as Python would write it, rounded, and cut short if it is long."""
    text = _show(value)
    cut = len(text) > MAX_CHARACTERS and not isinstance(value, np.ndarray)
    return text[:MAX_CHARACTERS] + " ..." if cut else text


def _show(value: Any) -> str:
    if isinstance(value, np.ndarray):
        widest = max((len(number(entry)) for entry in value.flat[:200]), default=0)
        return np.array2string(
            value,
            max_line_width=100,
            separator=", ",
            threshold=96,
            edgeitems=3 if value.ndim < 3 else 2,
            formatter={"all": lambda entry: number(entry).rjust(widest if value.ndim > 1 else 0)},
        )
    if isinstance(value, dict):
        entries = [f"{_show(k)}: {_show(v)}" for k, v in list(value.items())[: MAX_ENTRIES + 1]]
    elif isinstance(value, set | frozenset):
        entries = sorted(map(_show, value))
    elif isinstance(value, list | tuple):
        entries = [_show(entry) for entry in value[: MAX_ENTRIES + 1]]
    else:
        return number(value) if isinstance(value, float) else repr(value)
    if len(entries) > MAX_ENTRIES:
        entries[MAX_ENTRIES:] = ["..."]
    tall = any("\n" in entry for entry in entries)
    inside = ",\n".join(entries).replace("\n", "\n ") if tall else ", ".join(entries)
    if isinstance(value, tuple):
        return f"({inside},)" if len(value) == 1 else f"({inside})"
    return f"[{inside}]" if isinstance(value, list) else f"{{{inside}}}"


def point_at(found: Difference) -> str:
    """One sentence that says where to look."""
    want, got = found.expected, found.actual
    result = f"result{location(found.path)}"
    if found.kind in ("type", "shape", "length"):
        return f"`{result}` should be {describe(want)}, and yours is {describe(got)}."
    if found.kind == "keys":
        missing = [key for key in want if key not in got]
        if missing:
            return f"`{result}` lacks the key {show(missing[0])}."
        extra = next(key for key in got if key not in want)
        return f"`{result}` should not have the key {show(extra)}."
    count = ""
    if found.wrong is not None:
        index = tuple(int(i) for i in np.argwhere(found.wrong)[0])
        result += str(list(index))
        want, got = want[index].item(), got[index].item()
        wrong = int(found.wrong.sum())
        count = f"{wrong} of {found.wrong.size} entries {'differs' if wrong == 1 else 'differ'}. "
    elif not found.path and show(want) != show(got):
        return ""
    texts = (show(want), show(got)) if show(want) != show(got) else (repr(want), repr(got))
    return f"{count}`{result}` should be {texts[0]}, and yours is {texts[1]}."
