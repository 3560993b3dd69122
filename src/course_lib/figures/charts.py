"""The three everyday charts: lines, bars and a grid of numbers."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from course_lib.figures.picture import Picture, new_figure, styled
from course_lib.figures.style import BLUE, DASHES, PART_COLOURS, SIGNED, WIDTH, ramp

Labels = Sequence[str] | None


def as_array(values: Any) -> np.ndarray:
    """Numbers from a list, an array or a tensor, without importing torch."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().double().numpy()
    return np.asarray(values, dtype=float)


def colour_of(part: str | None) -> str:
    if part is not None and part not in PART_COLOURS:
        raise ValueError(f"part={part!r} is unknown; choose from {', '.join(PART_COLOURS)}")
    return BLUE if part is None else PART_COLOURS[part]


def log_scale(axes: Axes, which: str) -> None:
    """Make the ``"x"`` or ``"y"`` axis logarithmic, with plain numbers at its ticks."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}" if 1 <= x < 1e7 else f"{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def legend_above(figure: Figure) -> None:
    """Put the legend over the chart, in three columns or as many as fit."""
    for n_columns in (3, 2, 1):
        legend = figure.legend(loc="outside upper center", ncols=n_columns)
        if n_columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


@styled
def lines(
    x: Any,
    series: Mapping[str, Any],
    *,
    x_label: str,
    y_label: str,
    alt: str,
    log_x: bool = False,
    log_y: bool = False,
) -> Picture:
    """Plot each named series against ``x``."""
    figure = new_figure(3.4)
    axes = figure.subplots()
    x = as_array(x)
    for (name, y), dashes in zip(series.items(), cycle(DASHES)):
        axes.plot(x, as_array(y), label=name, linestyle=dashes, marker="o" if len(x) < 16 else "")
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid()
    if np.all(x == x.round()):
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    for which, logarithmic in (("x", log_x), ("y", log_y)):
        if logarithmic:
            log_scale(axes, which)
    if len(series) > 1:
        legend_above(figure)
    return Picture(figure, alt)


@styled
def bars(
    values: Mapping[str, float],
    *,
    x_label: str,
    alt: str,
    number_format: str = ",.4g",
    part: str | None = None,
) -> Picture:
    """Draw a labelled bar for each value, in the colour of a ``part`` of the model if given."""
    figure = new_figure(0.8 + 0.32 * len(values))
    axes = figure.subplots()
    sizes = [float(value) for value in values.values()]
    drawn = axes.barh(range(len(sizes)), sizes, tick_label=list(values), color=colour_of(part))
    axes.bar_label(drawn, [format(size, number_format) for size in sizes], padding=4)
    axes.set(xlabel=x_label, xmargin=0.16)
    axes.invert_yaxis()
    return Picture(figure, alt)


def draw_heatmap(
    axes: Axes,
    values: Any,
    rows: Labels = None,
    columns: Labels = None,
    *,
    part: str | None = None,
    limit: float | None = None,
    number_format: str | None = None,
    signed: bool = False,
) -> AxesImage:
    """Shade a grid on ``axes``: blue to red if it has negative entries, else in one colour."""
    grid = as_array(values)
    if grid.ndim != 2:
        raise ValueError(f"a heat map needs two axes, not shape {grid.shape}; index the others")
    finite = grid[np.isfinite(grid)]
    limit = limit or float(np.abs(finite).max(initial=1e-12))
    signed = signed or bool((finite < 0).any())
    colours, lowest = (SIGNED, -limit) if signed else (ramp(colour_of(part)), 0)
    image = axes.imshow(grid, cmap=colours, vmin=lowest, vmax=limit, aspect="auto")
    for axis, labels in ((axes.yaxis, rows), (axes.xaxis, columns)):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        if labels is not None:
            axis.set_ticks(range(len(labels)), labels)
    if columns is not None and len(columns) * max(map(len, columns)) > 48:
        axes.set_xticklabels(columns, rotation=45, ha="right", rotation_mode="anchor")
    if number_format is not None:
        for (row, column), value in np.ndenumerate(grid):
            label = format(value, "z" + number_format).replace("-", "−").replace("inf", "∞")
            axes.text(column, row, label, ha="center", va="center", fontsize=9)
    return image


@styled
def heatmap(
    values: Any,
    rows: Labels = None,
    columns: Labels = None,
    *,
    x_label: str,
    y_label: str,
    value_label: str,
    alt: str,
    part: str | None = None,
    number_format: str = ".2f",
) -> Picture:
    """Show a matrix as shaded cells. A small one has its numbers written in."""
    shape = as_array(values).shape
    n_rows, n_columns = shape if len(shape) == 2 else (1, 1)
    small = n_rows <= 16 and n_columns <= 10
    width = min(WIDTH, 2.2 + 0.6 * n_columns) if small else WIDTH
    height = 1.0 + 0.3 * n_rows if small or rows is not None else 3.8
    room_for_labels = 0.6 + 0.08 * max(len(y_label), len(value_label))
    figure = new_figure(max(height, room_for_labels, 2.0), width)
    axes = figure.subplots()
    written = number_format if small else None
    image = draw_heatmap(axes, values, rows, columns, part=part, number_format=written)
    axes.set(xlabel=x_label, ylabel=y_label)
    figure.colorbar(image, label=value_label)
    return Picture(figure, alt)
