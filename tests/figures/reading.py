"""Reading a picture as a person does: by what is near, inside, above or joined to what.

Tests that use these know neither a figure's coordinates nor the order in which it was drawn.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.transforms import Bbox


@dataclass(frozen=True, eq=False)
class Thing:
    """A label or a shape, the words in it, and the space that it takes on the page."""

    artist: object
    words: str
    bounds: Bbox

    @property
    def centre(self):
        return self.bounds.get_points().mean(axis=0)

    def holds(self, other):
        return self.bounds.contains(*other.centre)

    def distance_to(self, point):
        return np.linalg.norm(point - np.clip(point, *self.bounds.get_points()))


class Drawing:
    """The things in one panel of a picture: its only one, or the one with this ``title``."""

    def __init__(self, picture, title=None):
        self.axes = only_panel(picture) if title is None else panels(picture)[title]
        if picture.figure.get_layout_engine() is None:
            FigureCanvasAgg(picture.figure)
        else:
            picture.figure.draw_without_rendering()
        self.labels = _written(self.axes.texts)
        self.x_ticks = _written(self.axes.get_xticklabels())
        self.y_ticks = _written(self.axes.get_yticklabels())
        filled = [p for p in self.axes.patches if p.get_facecolor()[3] and not _is_arrow(p)]
        self.shapes = [self._with_words(patch) for patch in filled]
        self.boxes = [shape for shape in self.shapes if isinstance(shape.artist, FancyBboxPatch)]
        self.loose_labels = [t for t in self.labels if not any(s.holds(t) for s in self.shapes)]

    def _with_words(self, patch):
        bounds = patch.get_window_extent()
        inside = [label for label in self.labels if bounds.contains(*label.centre)]
        return Thing(patch, "\n".join(words(downwards(inside))), bounds)

    def label(self, text):
        (found,) = saying(text, self.labels)
        return found

    def box(self, text):
        (found,) = saying(text, self.boxes)
        return found

    def ends(self, line):
        return line.get_transform().transform(line.get_xydata())[[0, -1]]

    def arrows(self):
        """Each arrow's tail and tip. A line that leads up to an arrow is part of it."""
        legs = [self.ends(line) for line in self.axes.lines]
        for patch in filter(_is_arrow, self.axes.patches):
            tail, *rest = patch.get_transform().transform(patch.get_path().vertices[:-1])
            tip = max(rest, key=lambda point: np.linalg.norm(point - tail))
            yield next((start for start, end in legs if np.allclose(end, tail)), tail), tip

    def joins(self, things=None):
        """For each arrow, the thing that it comes from and the thing that it points at."""
        things = things or self.shapes + self.loose_labels
        return [(nearest(tail, things), nearest(tip, things)) for tail, tip in self.arrows()]

    def links(self, things=None):
        """``joins``, in words."""
        return {(start.words, end.words) for start, end in self.joins(things)}

    def bars(self):
        """The length of each horizontal bar, under the name on the axis beside it."""
        return {level_with(bar, self.y_ticks).words: bar.artist.get_width() for bar in self.shapes}


def _is_arrow(patch):
    return isinstance(patch, FancyArrowPatch)


def _written(texts):
    return [Thing(t, t.get_text(), t.get_window_extent()) for t in texts if t.get_text().strip()]


def _has_data(axes):
    return axes.get_label() != "<colorbar>" and (axes.has_data() or axes.texts)


def only_panel(picture):
    (axes,) = filter(_has_data, picture.figure.axes)
    return axes


def panels(picture):
    return {axes.get_title(): axes for axes in picture.figure.axes if _has_data(axes)}


def shaded(axes):
    """The numbers that a panel's one image shows."""
    (image,) = axes.images
    return image.get_array().tolist()


def scale(axes):
    (image,) = axes.images
    return image.get_clim()


def curves(axes):
    """The points of each line, under its name in the legend."""
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


def hands(axes):
    """The tail and the tip of each annotation's arrow, in the panel's own units."""
    return [(t.xyann, t.xy) for t in axes.texts if getattr(t, "arrow_patch", None)]


def words(things):
    return [thing.words for thing in things]


def saying(text, things):
    return [thing for thing in things if thing.words == text]


def nearest(place, things):
    point = getattr(place, "centre", place)
    return min((t for t in things if t is not place), key=lambda t: t.distance_to(point))


def level_with(thing, things):
    return min(things, key=lambda other: abs(other.centre[1] - thing.centre[1]))


def in_line_with(thing, things):
    """Of ``things``, the one most nearly above or below ``thing``."""
    return min(things, key=lambda other: abs(other.centre[0] - thing.centre[0]))


def rightwards(things):
    return sorted(things, key=lambda thing: thing.centre[0])


def downwards(things):
    return sorted(things, key=lambda thing: -thing.centre[1])


def rows(things):
    """The things in rows from the top, each from the left."""
    first, *others = downwards(things)
    found = [[first]]
    for above, thing in pairwise([first, *others]):
        if thing.centre[1] < above.bounds.y0:
            found.append([])
        found[-1].append(thing)
    return [rightwards(row) for row in found]


def read(things):
    return [words(row) for row in rows(things)]


def under(headings, things):
    """The things that belong under each heading: those nearer to it than to another, sideways."""
    return {h.words: [t for t in things if in_line_with(t, headings) is h] for h in headings}


def lit(shapes):
    """The shapes that are filled more strongly than the others."""
    strengths = [shape.artist.get_facecolor()[3] for shape in shapes]
    middle = (min(strengths) + max(strengths)) / 2
    return [shape for shape, strength in zip(shapes, strengths, strict=True) if strength > middle]
