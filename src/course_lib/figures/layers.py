"""The figures of chapters 5 and 6: how the layers of the encoder and the decoder are wired."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any

from matplotlib.axes import Axes

from course_lib.arguments import whole_number
from course_lib.figures.charts import as_array, legend_above
from course_lib.figures.diagrams import arrow, box, canvas, label
from course_lib.figures.picture import Picture, new_figure, styled
from course_lib.figures.style import BLUE, DASHES, GREY, INK, OLIVE, PINK, tint

__all__ = [
    "decoder_layer_diagram",
    "encoder_layer_diagram",
    "feed_forward_diagram",
    "loss_curves",
    "norm_placements",
    "norm_steps",
    "shift_diagram",
    "tying_diagram",
]

FEED_FORWARD = ("feed-forward", "feed-forward")
ENCODER = (("attention", "self-attention"), FEED_FORWARD)
DECODER = (
    ("attention", "masked self-attention"),
    ("cross-attention", "cross-attention"),
    FEED_FORWARD,
)
BOX, PLUS, RISE, FLOOR = (1.9, 0.32), 0.1, 1.65, 0.35


def _sublayer(axes: Axes, x: float, y: float, part: str, name: str, norm_first: bool) -> float:
    """Draw a sublayer in its residual connection, upwards from ``y``, and return its height."""
    main, plus, norm = (y + 1.0, y + 1.45, y + 0.5) if norm_first else (y + 0.5, y + 0.95, y + 1.4)
    box(axes, (x, main), name, part, BOX)
    box(axes, (x, norm), "layer norm", "norm", BOX)
    axes.plot(x, plus, "o", markersize=144 * PLUS, markerfacecolor="none", color=INK)
    label(axes, (x, plus), "+")
    for centre, reach in sorted([(main, BOX[1] / 2), (norm, BOX[1] / 2), (plus, PLUS)]):
        if centre == min(main, norm):
            fork, side = y + 0.1, x + BOX[0] / 2 + 0.22
            arrow(axes, (x, fork), (side, fork), (side, plus), (x + PLUS, plus))
        arrow(axes, (x, y), (x, centre - reach))
        y = centre + reach
    return main


def _layer(
    axes: Axes, x: float, sublayers: Sequence[tuple[str, str]], norm_first: bool = False
) -> list[float]:
    """Draw a whole layer, and return the height of each sublayer's box."""
    label(axes, (x, 0.16), "one vector for each token", style="italic")
    heights = []
    for number, (part, name) in enumerate(sublayers):
        floor = FLOOR + number * RISE
        heights.append(_sublayer(axes, x, floor, part, name, norm_first))
        axes.plot((x, x), (floor + 1.56, floor + RISE), color=INK, linewidth=1)
    top = FLOOR + len(sublayers) * RISE
    arrow(axes, (x, top), (x, top + 0.15))
    label(axes, (x, top + 0.3), "to the next layer", style="italic")
    return heights


def _note(axes: Axes, x: float, y: float, text: str, side: str) -> None:
    label(axes, (x, y), text, ha=side, style="italic")


@styled
def encoder_layer_diagram() -> Picture:
    """Draw one layer of the paper's encoder."""
    figure, axes = canvas(4.15, 5.8)
    notes = ("tokens read\none another", "each token is\nworked on alone")
    for y, note in zip(_layer(axes, 2.9, ENCODER), notes, strict=True):
        _note(axes, 1.8, y, note, "right")
        _note(axes, 4.2, y, "residual\nconnection", "left")
    return Picture(
        figure,
        "An encoder layer, from the bottom up: self-attention, an addition and a layer norm, then "
        "feed-forward, an addition and a layer norm. A residual connection runs around each.",
    )


@styled
def norm_placements() -> Picture:
    """Draw a post-norm layer beside a pre-norm one."""
    figure, axes = canvas(4.5, 6.2)
    for x, title, norm_first in ((1.4, "post-norm (the paper)", False), (4.5, "pre-norm", True)):
        _layer(axes, x, ENCODER, norm_first)
        label(axes, (x, 4.3), title, weight="bold")
    return Picture(
        figure,
        "Two encoder layers. In post-norm, each layer norm follows the addition, so the residual "
        "path runs through it. In pre-norm, each comes before the sublayer and the path avoids it.",
    )


@styled
def decoder_layer_diagram() -> Picture:
    """Draw one layer of the paper's decoder, with the memory that it reads."""
    figure, axes = canvas(5.8, 6.8)
    heights = _layer(axes, 3.9, DECODER)
    notes = ("reads the\ntarget so far", "reads the\nsource", "works on each\ntoken alone")
    for y, note in zip(heights, notes, strict=True):
        _note(axes, 5.2, y, note, "left")
    box(axes, (0.85, heights[1]), "memory, from\nthe encoder", "tokens", (1.4, 0.56))
    arrow(axes, (1.55, heights[1]), (3.9 - BOX[0] / 2, heights[1]))
    label(axes, (2.25, heights[1] + 0.14), "keys and values", style="italic")
    _note(axes, 3.8, heights[1] - 0.33, "queries", "right")
    return Picture(
        figure,
        "A decoder layer, from the bottom up: masked self-attention, cross-attention and "
        "feed-forward, each with a residual connection and a layer norm. Cross-attention takes its "
        "queries from below, and its keys and values from the encoder's memory.",
    )


@styled
def feed_forward_diagram() -> Picture:
    """Draw one token's vector being widened, bent and narrowed."""
    figure, axes = canvas(2.7, 6.6)
    narrow, wide = [3.9 + 0.45 * (n - 1) for n in range(3)], [1.425 + 0.45 * n for n in range(12)]
    for outer in (0.3, 2.4):
        for start, end in product(narrow, wide):
            inset = 0.1 if outer < 1 else -0.1
            axes.plot((start, end), (outer + inset, 1.35 - inset), color=tint(GREY, 0.6), lw=0.6)
        axes.plot(narrow, [outer] * 3, "o", markersize=13, mfc=tint(PINK, 0.5), mec=PINK)
    for place, x in enumerate(wide):
        fill = tint(BLUE, 0.7) if place in (0, 3, 4, 6, 9, 11) else "none"
        axes.plot(x, 1.35, "o", markersize=13, mfc=fill, mec=BLUE)
    for y, text in ((0.3, "one token"), (1.35, "4 times wider,\nafter ReLU"), (2.4, "its update")):
        label(axes, (0.05, y), text, ha="left")
    _note(axes, 5.6, 0.65, "expand", "left")
    _note(axes, 5.6, 2.05, "contract", "left")
    return Picture(
        figure,
        "Three input numbers feed twelve hidden numbers, of which ReLU has set half to zero. "
        "Those feed three output numbers.",
    )


@styled
def norm_steps(steps: Mapping[str, Any]) -> Picture:
    """Show one vector as bars, after each named step of layer norm."""
    figure = new_figure(2.5)
    grid = figure.subplots(1, len(steps), sharey=True, squeeze=False)[0]
    for axes, (title, vector) in zip(grid, steps.items(), strict=True):
        entries = as_array(vector)
        axes.bar(range(len(entries)), entries, color=OLIVE)
        axes.axhline(0, color=GREY, linewidth=1)
        axes.set(title=title, xlabel="column", xticks=range(len(entries)))
    grid[0].set_ylabel("entry")
    return Picture(figure, f"A vector's entries as bars, at these steps: {'; '.join(steps)}.")


@styled
def loss_curves(runs: Mapping[str, Any], *, alt: str, window: int = 10) -> Picture:
    """Plot each named run's loss, averaged over every ``window`` steps to calm the line."""
    window = whole_number("window", window, 1)
    figure = new_figure(3.2)
    axes = figure.subplots()
    for (name, losses), dashes in zip(runs.items(), cycle(DASHES)):
        loss = as_array(losses)
        spans = [(at, min(at + window, len(loss))) for at in range(0, len(loss), window)]
        means = [loss[start:end].mean() for start, end in spans]
        axes.plot([end for _, end in spans], means, label=name, linestyle=dashes)
    axes.set(xlabel="training step", ylabel="loss (lower is better)", ylim=(0, None))
    axes.grid()
    legend_above(figure)
    return Picture(figure, alt)


@styled
def shift_diagram(tokens: Sequence[str]) -> Picture:
    """Draw a target, with its start and end tokens, as the decoder's input and its labels."""
    if len(tokens) < 2:
        raise ValueError("there is nothing to predict; give a start token and at least one more")
    figure, axes = canvas(2.3)
    step = 6.2 / (len(tokens) - 1)
    box(axes, (4.0, 1.15), "decoder and output layer", "attention", (6.1, 0.4))
    for y, name in ((0.25, "input"), (2.05, "label")):
        _note(axes, 0.75, y, name, "right")
    for place in range(len(tokens) - 1):
        x, size = 0.9 + step * (place + 0.5), (step - 0.12, 0.34)
        box(axes, (x, 0.25), tokens[place], "tokens", size)
        box(axes, (x, 2.05), tokens[place + 1], "output", size)
        arrow(axes, (x, 0.42), (x, 0.95))
        arrow(axes, (x, 1.35), (x, 1.88))
    return Picture(
        figure,
        f"The decoder's input is '{' '.join(tokens[:-1])}' and its labels are "
        f"'{' '.join(tokens[1:])}'. Above each input token stands the token that follows it.",
    )


@styled
def tying_diagram() -> Picture:
    """Draw the three uses of the one embedding table."""
    figure, axes = canvas(2.3, 6.6)
    box(axes, (3.3, 0.35), "one table: a row for each token", "embedding", (3.0, 0.5))
    uses = (
        (1.1, "encoder's embedding\nid → its row", "embedding"),
        (3.3, "decoder's embedding\nid → its row", "embedding"),
        (5.5, "output layer\nvector · every row", "output"),
    )
    for x, text, part in uses:
        box(axes, (x, 1.85), text, part, (1.95, 0.62))
        arrow(axes, (3.3, 0.6), (3.3, 1.0), (x, 1.0), (x, 1.54))
    return Picture(
        figure,
        "One table is used three times: the encoder and the decoder look up its rows, and the "
        "output layer takes a vector's dot product with every row.",
    )
