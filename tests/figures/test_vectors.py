"""The pictures of chapters 2 and 3 draw the data that they are given."""

import numpy as np
import pytest
from figures.reading import (
    Drawing,
    hands,
    level_with,
    nearest,
    only_panel,
    panels,
    read,
    rows,
    scale,
    shaded,
    under,
)

from course_lib.embeddings import WordVectors
from course_lib.figures import embeddings, positions
from course_lib.positions import sinusoidal

TABLE = np.array([[3.0, 4.0], [4.0, 3.0], [-4.0, 3.0], [0.5, -2.0]])
VECTORS = WordVectors(["a", "b", "c", "d"], TABLE)


def matrices(drawing, *titles):
    """The numbers in the cells under each title."""
    cells = [shape for shape in drawing.shapes if shape not in drawing.boxes]
    grids = under([drawing.label(title) for title in titles], cells).values()
    return [[[float(n.replace("−", "-")) for n in row] for row in read(grid)] for grid in grids]


def test_each_id_of_a_lookup_points_at_its_row_which_comes_out():
    picture = embeddings.lookup(VECTORS.words, TABLE, [3, 0])
    drawing = Drawing(picture)
    table, chosen = matrices(drawing, "table, 4 × 2", "vectors, 2 × 2")
    assert (table, chosen) == (TABLE.tolist(), [[0.5, -2], [3, 4]])
    # An arrow leaves a row at its last number, and meets its copy at the first.
    copies = {("−2.0", "0.5"), ("4.0", "3.0")}
    assert drawing.links() == {("d: 3", "3  d"), ("a: 0", "0  a"), *copies}
    assert "d picks row 3, a picks row 0" in picture.alt


def test_one_hot_product_ends_in_the_product():
    drawing = Drawing(embeddings.one_hot_product(np.eye(4)[[3]], TABLE))
    shown = matrices(drawing, "one-hot rows, 1 × 4", "table, 4 × 2", "vectors, 1 × 2")
    assert shown == [[[0, 0, 0, 1]], TABLE.tolist(), [[0.5, -2]]]


def test_each_pair_of_arrows_is_titled_with_its_cosine():
    picture = embeddings.angles(TABLE[0], TABLE[1:3])
    assert {title: set(hands(axes)) for title, axes in panels(picture).items()} == {
        "cosine 0.96": {((0, 0), (3, 4)), ((0, 0), (4, 3))},
        "cosine 0.00": {((0, 0), (3, 4)), ((0, 0), (-4, 3))},
    }
    assert "0.96, 0.00" in picture.alt


def test_cosine_grids():
    axes = only_panel(embeddings.cosine_grids({"t": VECTORS}, ["b", "c"], "alt"))
    np.testing.assert_allclose(shaded(axes), [[1, -0.28], [-0.28, 1]])
    assert scale(axes) == (-1, 1)


def test_a_map_of_flat_vectors_keeps_their_distances():
    picture = embeddings.word_maps({"t": VECTORS}, {"one": ["c"], "two": ["a", "b"]}, "alt")
    dots = {group.get_label(): group.get_offsets() for group in only_panel(picture).collections}
    (c,), (a, b) = dots["one"], dots["two"]
    assert np.linalg.norm(a - c) == pytest.approx(2**0.5)
    assert np.linalg.norm(a - b) == pytest.approx(0.08**0.5)


def test_the_histogram_marks_words_at_their_cosines():
    picture = embeddings.cosine_histogram(VECTORS, "a", ["c", "b"])
    drawing = Drawing(picture)
    marks = {
        nearest(
            max(drawing.ends(line), key=lambda end: end[1]), drawing.labels
        ).words: line.get_xdata()[0]
        for line in drawing.axes.lines
    }
    assert marks == pytest.approx({"c\nrank 2": 0, "b\nrank 1": 0.96})
    assert "c has rank 2; b has rank 1" in picture.alt


def test_only_equal_rows_are_joined():
    picture = positions.matching_rows("abc", TABLE[:3], "xyz", TABLE[[2, 3, 1]])
    drawing = Drawing(picture)
    left, right = ([drawing.label(word) for word in sentence] for sentence in ("abc", "xyz"))
    joined = {
        (nearest(tail, left).words, nearest(tip, right).words) for tail, tip in drawing.arrows()
    }
    assert joined == {("b", "z"), ("c", "x")}
    images = sorted(drawing.axes.images, key=lambda image: image.get_window_extent().x0)
    assert [i.get_array().tolist() for i in images] == [
        TABLE[:3].tolist(),
        TABLE[[2, 3, 1]].tolist(),
    ]
    assert "2 of the 3 rows" in picture.alt


def test_a_push_starts_at_its_word():
    picture = positions.push_arrows({"a": (1, 2), "b": (5, 5)}, {"t": {"a": (0.5, -1)}}, "alt")
    drawing = Drawing(picture)
    assert hands(drawing.axes) == [((1, 2), (1.5, 1))]
    places = drawing.axes.transData.transform([(1, 2), (5, 5)])
    assert [nearest(place, drawing.labels).words for place in places] == ["a", "b"]


def test_the_gallery_shows_each_table():
    drawn = panels(positions.code_gallery({"one": -TABLE, "two": 2 * TABLE}, "alt"))
    assert {title: shaded(axes) for title, axes in drawn.items()} == {
        "one\nup to 4.0": (-TABLE).tolist(),
        "two\nup to 8.0": (2 * TABLE).tolist(),
    }


def test_the_dots_on_the_waves_are_the_row_even_at_an_odd_width():
    dots = {}
    for axes in positions.waves(5, [0, 1, 2], length=30, position=7).figure.axes:
        names = {w.get_color(): w.get_label() for w in axes.lines if "sine" in w.get_label()}
        for dot in (line for line in axes.lines if len(line.get_xydata()) == 1):
            column = 2 * int(axes.get_ylabel()[-1]) + names[dot.get_color()].startswith("cosine")
            dots[column] = dot.get_xydata()[0]
    expected = [(7, value) for value in sinusoidal(8, 5)[7]]
    np.testing.assert_allclose([dots[column] for column in sorted(dots)], expected)


def test_the_dials_hands_are_the_rows():
    drawing = Drawing(positions.dials([2, 9], 6))
    pointing = {}
    for hand in hands(drawing.axes):
        tail, tip = drawing.axes.transData.transform(hand)
        pointing[nearest(tail, drawing.shapes)] = (tip - tail) / np.linalg.norm(tip - tail)
    shown = {
        level_with(row[0], drawing.labels).words: np.concatenate([pointing[dial] for dial in row])
        for row in rows(drawing.shapes)
    }
    assert shown == {f"position {n}": pytest.approx(sinusoidal(10, 6)[n]) for n in (2, 9)}


def test_each_hand_of_a_rotation_points_at_its_position():
    drawing = Drawing(positions.rotation([1], 3, frequency=1))
    tips = {
        nearest(drawing.axes.transData.transform(tip), drawing.labels).words: tip
        for _, tip in hands(drawing.axes)
    }
    assert tips == {str(n): pytest.approx(tuple(sinusoidal(5, 2)[n])) for n in (1, 4)}
