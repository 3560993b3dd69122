"""Counts and costs as text, JSON and CSV."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from course_lib.columns import columns
from course_lib.counting.configs.settings import show
from course_lib.counting.cost import Costs, costs
from course_lib.counting.counted import CLOSED_FORM, TRANSFORMERS, WEIGHTS, Count
from course_lib.counting.tree import KINDS, Row, walk

FORMAT_VERSION = 1

Report = tuple[Count, Costs]

_FLOPS = ("FLOPs", "kFLOPs", "MFLOPs", "GFLOPs", "TFLOPs", "PFLOPs", "EFLOPs")
_BYTES = ("bytes", "kB", "MB", "GB", "TB", "PB", "EB")
_COST_LINES = {
    "forward_flops": ("forward pass", _FLOPS, "matrix products; a multiply-add is 2"),
    "training_flops": ("training step", _FLOPS, "forward and backward"),
    "weight_bytes": ("weights", _BYTES, ""),
    "training_bytes": ("training with Adam", _BYTES, "16 bytes a parameter; no activations"),
    "cache_bytes": ("KV cache", _BYTES, "in {cache_precision}"),
}
_ROUTES = {
    CLOSED_FORM: "Counted in closed form, from the config.",
    WEIGHTS: "Counted from the headers of the weights: this is what is stored.",
    TRANSFORMERS: "Counted by transformers, which built the model from the config without weights.",
}
_UNKNOWN = "not known"
_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹·×", "0123456789*x")


def report(*models: Count, form: str = "text", depth: int | None = None, **batch: Any) -> str:
    """What ``course count`` prints: one model's tree and costs, or several side by side.

    ``form`` is ``"text"``, ``"json"`` or ``"csv"``, and ``depth`` limits the levels of the tree.
    Other keywords are those of ``costs``.
    """
    if not models or not all(isinstance(model, Count) for model in models):
        raise ValueError('a report needs counted models; try report(count("gpt2"))')
    rows = [(model, costs(model, **batch)) for model in models]
    if form == "text":
        return side_by_side(rows) if len(rows) > 1 else as_text(*rows[0], depth)
    if form == "json":
        data = [as_data(*row, depth) for row in rows]
        return json.dumps(data if len(data) > 1 else data[0], indent=2)
    if form == "csv":
        return as_csv(rows, depth)
    raise ValueError(f"form={show(form)} is unknown; choose from text, json, csv")


def rounded(amount: int | None, units: Sequence[str]) -> str:
    """An amount in the largest decimal unit that it fills: 497759232 bytes is 497.8 MB."""
    if amount is None:
        return _UNKNOWN
    power = min((len(str(amount)) - 1) // 3, len(units) - 1)
    return f"{amount / 1000**power:.4g} {units[power]}"


def in_ascii(text: str) -> str:
    """Formulas as a spreadsheet or an old terminal writes them: 4·d² is 4*d^2."""
    return re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"^\g<0>", text).translate(_DIGITS)


def notes(model: Count, cost: Costs) -> list[str]:
    """The model's own notes, and any about the length that was asked for."""
    said, n_positions = list(model.notes), model.symbols.get("P", cost.length)
    if model.window is not None and cost.length > model.window:
        said.append(
            f"A sliding window of {model.window:,} tokens limits the cache in "
            "{:,} of {:,} layers. The FLOPs still count every pair.".format(*model.windowed)
        )
    if model.active is None:
        said.append("This route cannot know the active parameters, the FLOPs or the KV cache.")
    if cost.length > n_positions:
        said.append(f"The costs are for more tokens than the model's {n_positions:,} positions.")
    return said


def as_text(model: Count, cost: Costs, depth: int | None = None) -> str:
    """One model: its total, its tree, what the symbols stand for, and its costs."""
    headline = f"{model.source} ({model.name}): {model.total:,} parameters"
    if model.active not in (None, model.total):
        headline += f", {model.active:,} active for each token"
    symbols = [
        [symbol, model.keys.get(symbol, ""), f"{value:,}"]
        for symbol, value in model.symbols.items()
    ]
    lines = [
        [label, rounded(getattr(cost, field), units), remark.format(**vars(cost))]
        for field, (label, units, remark) in _COST_LINES.items()
        if getattr(cost, field) is not None
    ]
    heading = f"In {cost.precision}" if model.active is None else f"For {_batch(cost)}"
    sections = [
        f"{headline}\n{_ROUTES[model.route]}",
        model.text(depth),
        "Where:\n" + textwrap.indent(columns(symbols, left=(0, 1)), "  ") if symbols else "",
        f"{heading}:\n" + textwrap.indent(columns(lines, left=(0, 1, 2)), "  "),
        "\n".join(f"Note: {note}" for note in notes(model, cost)),
    ]
    return "\n\n".join(filter(None, sections))


def side_by_side(reports: Sequence[Report]) -> str:
    """Several models, a column each. Their trees differ, so parts are matched by kind."""
    models, kinds = [model for model, _ in reports], [model.by_kind() for model, _ in reports]
    lines = [["", *(model.source for model in models)], ["class", *(m.name for m in models)]]
    lines.append(["route", *(model.route for model in models)])
    for kind in KINDS:
        cells = [
            f"{totals[kind]:,} {totals[kind] / model.total:6.1%}" if kind in totals else ""
            for model, totals in zip(models, kinds, strict=True)
        ]
        if any(cells):
            lines.append([kind, *cells])
    lines.append(["total", *(f"{model.total:,} 100.0%" for model in models)])
    if any(model.active != model.total for model in models):
        lines.append(["active", *map(_active, models)])
    lines.append([""] * len(lines[0]))
    lines.append(["batch × length", *(f"{c.batch:,} × {c.length:,}" for _, c in reports)])
    lines.append(["precision", *(cost.precision for _, cost in reports)])
    if any(cost.cache_precision != cost.precision for _, cost in reports):
        lines.append(["cache precision", *(cost.cache_precision for _, cost in reports)])
    for field, (label, units, _) in _COST_LINES.items():
        lines.append([label, *(rounded(getattr(cost, field), units) for _, cost in reports)])
    remarks = [f"Note on {m.source}: {note}" for m, cost in reports for note in notes(m, cost)]
    return "\n\n".join(filter(None, [columns(lines), "\n".join(remarks)]))


def as_data(model: Count, cost: Costs, depth: int | None = None) -> dict[str, Any]:
    """Everything, ready for JSON. At every level, the totals of the parts add up to the whole."""
    nodes: dict[tuple[str, ...], dict[str, Any]] = {}
    for row in walk(model, depth):
        nodes[row.path] = {"name": row.part.name, **_figures(row, model), "parts": []}
        if row.path:
            nodes[row.path[:-1]]["parts"].append(nodes[row.path])
    return {
        "version": FORMAT_VERSION,
        "source": model.source,
        "class": model.name,
        "route": model.route,
        "total": model.total,
        "active": model.active,
        "notes": notes(model, cost),
        "symbols": model.symbols,
        "by_kind": model.by_kind(),
        "costs": asdict(cost),
        "parts": nodes[()]["parts"],
    }


def as_csv(reports: Sequence[Report], depth: int | None = None) -> str:
    """A row for each part. Each model's first row is the whole, and also holds its costs."""
    records = []
    for model, cost in reports:
        whole = {"active": model.active, **asdict(cost), "notes": " ".join(notes(model, cost))}
        del whole["flops_by_kind"]
        # Columns are only ever added at the end, where they move no other.
        whole["version"] = FORMAT_VERSION
        whole |= {"cache_precision": whole.pop("cache_precision"), "route": model.route}
        for row in walk(model, depth):
            place = {"part": "/".join(row.path) or "total", "depth": len(row.path)}
            record = {"source": model.source, "class": model.name, **place, **_figures(row, model)}
            record["formula"] = in_ascii(row.part.formula)
            records.append(record if row.path else record | whole)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in record.items()} for record in records)
    return text.getvalue().removesuffix("\n")


def _figures(row: Row, model: Count) -> dict[str, Any]:
    return {
        "formula": row.part.formula,
        "count": row.part.total,
        "repeats": int(row.part.repeats),
        "total": row.in_all,
        "share": round(row.in_all / model.total, 6),
        "tied_to": row.part.tied_to,
    }


def _active(model: Count) -> str:
    active = model.active
    return _UNKNOWN if active is None else f"{active:,} {active / model.total:6.1%}"


def _batch(cost: Costs) -> str:
    source = f" (source {cost.source_length:,})" if cost.source_length != cost.length else ""
    return f"a batch of {cost.batch:,} × {cost.length:,} tokens{source} in {cost.precision}"


def _inert(value: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, and a file may have any name."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value
