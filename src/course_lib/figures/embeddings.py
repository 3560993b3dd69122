"""Chapter 2's pictures: the lookup, cosines, and where words lie."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Arc, Rectangle

from course_lib.cooccurrence import main_directions
from course_lib.embeddings import WordVectors, cosine, unit_rows
from course_lib.figures.charts import as_array, draw_heatmap
from course_lib.figures.diagrams import Point, arrow, box, canvas, label
from course_lib.figures.picture import Picture, new_figure, styled
from course_lib.figures.style import BLUE, GREY, INK, PART_COLOURS, SERIES, tint

__all__ = ["angles", "cosine_grids", "cosine_histogram", "lookup", "one_hot_product", "word_maps"]

PINK = PART_COLOURS["embedding"]
ROW = 0.3  # The height of a matrix's row, in inches.
MARKERS = "os^Dv<>P"


def _matrix(
    axes: Axes, corner: Point, values: Any, lit: Any, cell: float = 0.45, colour: str = PINK
) -> None:
    """Write out a matrix from its top left ``corner``, shading the cells that are ``lit``."""
    values = as_array(values)
    digits = 0 if np.all(values == values.round()) else 1
    for (row, column), value in np.ndenumerate(values):
        x, y = corner[0] + column * cell, corner[1] - (row + 1) * ROW
        shade = 0.35 if np.broadcast_to(lit, values.shape)[row, column] else 0.04
        axes.add_patch(
            Rectangle((x, y), cell, ROW, facecolor=tint(colour, shade), edgecolor=tint(GREY, 0.5))
        )
        text = format(value, f"z.{digits}f").replace("-", "−")
        label(axes, (x + cell / 2, y + ROW / 2), text, fontsize=9)


@styled
def lookup(vocabulary: Sequence[str], table: Any, ids: Sequence[int]) -> Picture:
    """Draw each id pointing at its row of a small table, and the rows that come out."""
    table = as_array(table)
    height = ROW * max(len(table), 1.4 * len(ids)) + 0.55
    figure, axes = canvas(height)
    top, width = height - 0.45, 0.45 * table.shape[1]
    left, right = 2.45, 7.1 - width
    _matrix(axes, (left, top), table, np.isin(np.arange(len(table)), ids)[:, None])
    for id, word in enumerate(vocabulary):
        label(axes, (left - 0.78, top - (id + 0.5) * ROW), f"{id}  {word}", ha="left")
    middle = top - len(table) * ROW / 2
    _matrix(axes, (right, middle + len(ids) * ROW / 2), table[list(ids)], True)
    for place, id in enumerate(ids):
        steps, row = (len(ids) - 1) / 2 - place, top - (id + 0.5) * ROW
        box(axes, (0.5, middle + 1.4 * ROW * steps), f"{vocabulary[id]}: {id}", size=(0.9, ROW))
        arrow(axes, (0.95, middle + 1.4 * ROW * steps), (left - 0.84, row))
        arrow(axes, (left + width + 0.03, row), (right - 0.03, middle + ROW * steps))
    for x, title in (
        (0.5, "token: id"),
        (left + width / 2, f"table, {len(table)} × {table.shape[1]}"),
        (right + width / 2, f"vectors, {len(ids)} × {table.shape[1]}"),
    ):
        label(axes, (x, top + 0.22), title, weight="bold")
    chosen = ", ".join(f"{vocabulary[id]} picks row {id}" for id in ids)
    return Picture(figure, f"An embedding lookup: {chosen}. The rows are stacked in that order.")


@styled
def one_hot_product(one_hot: Any, table: Any) -> Picture:
    """Draw one-hot rows times a small table, and the product."""
    one_hot, table = as_array(one_hot), as_array(table)
    height = ROW * max(one_hot.shape) + 0.55
    figure, axes = canvas(height, 1.34 + 0.28 * len(table) + 0.9 * table.shape[1])
    middle, x = (height - 0.35) / 2, 0.15
    for title, values, lit, cell, colour, sign in (
        ("one-hot rows", one_hot, one_hot == 1, 0.28, GREY, "×"),
        ("table", table, one_hot.any(axis=0)[:, None], 0.45, PINK, "="),
        ("vectors", one_hot @ table, True, 0.45, PINK, ""),
    ):
        width, top = cell * values.shape[1], middle + len(values) * ROW / 2
        _matrix(axes, (x, top), values, lit, cell, colour)
        shape = " × ".join(map(str, values.shape))
        label(axes, (x + width / 2, top + 0.2), f"{title}, {shape}", weight="bold")
        label(axes, (x + width + 0.26, middle), sign, fontsize=16)
        x += width + 0.52
    return Picture(
        figure, "A matrix with a single 1 in each row, times the table, gives rows of the table."
    )


@styled
def angles(first: Any, others: Sequence[Any]) -> Picture:
    """Draw one two-dimensional vector beside each of some others, with their cosine."""
    figure = new_figure(2.3)
    first = as_array(first)
    ends = np.vstack([first, as_array(others), [0, 0]])
    low, high = ends.min(axis=0) - 0.6, ends.max(axis=0) + 0.6
    cosines = [format(cosine(first, other), "z.2f").replace("-", "−") for other in others]
    panels = figure.subplots(1, len(others), squeeze=False, sharey=True)[0]
    for axes, other, title in zip(panels, as_array(others), cosines, strict=True):
        for end, colour in ((other, BLUE), (first, PINK)):
            style = {"arrowstyle": "-|>", "color": colour, "lw": 2, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", tuple(end), (0, 0), arrowprops=style)
        start, stop = sorted(np.degrees(np.arctan2(v[1], v[0])) for v in (first, other))
        axes.add_patch(Arc((0, 0), 2.4, 2.4, theta1=start, theta2=stop, edgecolor=GREY))
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", xlabel="column 0")
        axes.set_title(f"cosine {title}")
        axes.locator_params(integer=True, nbins=5)
        axes.grid()
    panels[0].set_ylabel("column 1")
    return Picture(figure, f"Pairs of arrows from the origin, with cosines {', '.join(cosines)}.")


@styled
def cosine_grids(tables: Mapping[str, WordVectors], words: Sequence[str], alt: str) -> Picture:
    """Shade the cosine between every two of some words, in each named table."""
    figure = new_figure(3.7)
    panels = figure.subplots(1, len(tables), squeeze=False, sharey=True)[0]
    for axes, (title, vectors) in zip(panels, tables.items(), strict=True):
        rows = unit_rows(np.array([vectors[word] for word in words]))
        image = draw_heatmap(axes, rows @ rows.T, words, words, limit=1, signed=True)
        axes.set_xticklabels(words, rotation=90, ha="center", va="top", rotation_mode="default")
        axes.set(title=title, aspect="equal")
    figure.colorbar(image, ax=panels, label="cosine", shrink=0.8, ticks=[-1, 0, 1])
    return Picture(figure, alt)


@styled
def word_maps(
    tables: Mapping[str, WordVectors], families: Mapping[str, Sequence[str]], alt: str
) -> Picture:
    """Flatten the families' vectors onto the two directions in which they differ most."""
    figure = new_figure(3.7)
    words = [word for members in families.values() for word in members]
    ends = np.cumsum([len(members) for members in families.values()])
    panels = figure.subplots(1, len(tables), squeeze=False)[0]
    for axes, (title, vectors) in zip(panels, tables.items(), strict=True):
        rows = unit_rows(np.array([vectors[word] for word in words]))
        rows -= rows.mean(axis=0)
        groups = np.split(rows @ main_directions(rows.T @ rows, 2), ends[:-1])
        for family, points, colour, marker in zip(families, groups, cycle(SERIES), cycle(MARKERS)):
            axes.scatter(*points.T, s=26, color=tint(colour, 0.7), marker=marker, label=family)
        axes.set(title=title, xlabel="first direction", xticks=[], yticks=[])
    panels[0].set_ylabel("second direction")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return Picture(figure, alt)


@styled
def cosine_histogram(vectors: WordVectors, word: str, marked: Sequence[str]) -> Picture:
    """Count the other words at each cosine with ``word``, and point out the ``marked`` ones."""
    figure = new_figure(3.2)
    axes = figure.subplots()
    cosines = np.delete(vectors.similarities(word), vectors.id(word))
    axes.hist(cosines, bins=80, color=tint(PINK, 0.7), histtype="stepfilled", edgecolor=PINK)
    notes = [f"{other}\nrank {vectors.rank(word, other):,}" for other in marked]
    marks = [vectors.similarity(word, other) for other in marked]
    letter, taken = np.ptp(axes.get_xlim()) / 70, -np.inf  # About 70 letters span the axes.
    along_the_top = axes.get_xaxis_transform()
    for at, note in sorted(zip(marks, notes, strict=True)):
        # A note steps to the right of the one before it, and its line bends to follow.
        half = letter * (max(map(len, note.splitlines())) + 1) / 2
        middle = max(at, taken + half)
        taken = middle + half
        (line,) = axes.plot([at, at, middle], [0, 0.9, 1], "--", transform=along_the_top)
        line.set(color=INK, linewidth=1)
        axes.text(middle, 1.02, note, ha="center", transform=along_the_top)
    axes.set(xlabel=f"cosine with “{word}”", ylabel="number of tokens")
    places = "; ".join(note.replace("\n", " has ") for note in notes)
    return Picture(
        figure,
        f"Histogram of the cosine between {word} and every other token, with its middle at "
        f"{np.median(cosines):.2f}. {places}.",
    )
