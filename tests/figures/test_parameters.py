from itertools import product

import pytest
from figures.reading import Drawing, in_line_with, level_with, nearest, under

from course_lib.config import TransformerConfig
from course_lib.figures import parameters

COUNTS = {
    "small": {"attention": 1_000_000, "feed-forward": 3_000_000},
    "large": {"attention": 6_000_000, "feed-forward": 2_000_000},
}


def in_legend(picture, bar):
    """The name that the legend gives to bars of this one's look."""
    (legend,) = picture.figure.legends
    look = (bar.artist.get_facecolor(), bar.artist.get_hatch())
    keys = zip(legend.get_texts(), legend.legend_handles, strict=True)
    (name,) = (t.get_text() for t, key in keys if (key.get_facecolor(), key.get_hatch()) == look)
    return name


def test_a_linear_layer_has_a_wire_for_each_parameter():
    drawing = Drawing(parameters.linear_layer(3, 4))
    names = [drawing.label(name) for name in ("3 inputs", "4 outputs", "4 biases")]
    inputs, outputs, biases = under(names, drawing.shapes).values()
    wires = [
        frozenset(nearest(end, drawing.shapes) for end in drawing.ends(line))
        for line in drawing.axes.lines
    ]
    expected = [*product(inputs, outputs), *((o, level_with(o, biases)) for o in outputs)]
    assert set(wires) == set(map(frozenset, expected))
    assert (len(inputs), len(outputs), len(biases), len(wires)) == (3, 4, 4, 3 * 4 + 4)


def test_areas_are_in_proportion_to_the_counts():
    config = TransformerConfig(d_model=64, n_heads=4, d_ff=100, d_k=8)
    counts = {
        "query\n64 × 32": 64 * 32,
        "key\n64 × 32": 64 * 32,
        "value\n64 × 64": 64 * 64,
        "output\n64 × 64": 64 * 64,
        "expand\n64 × 100": 6400,
        "contract (on its side)\n64 × 100": 6400,
        "": 128,  # A norm has no room for words.
    }
    shapes = Drawing(parameters.layer_to_scale(config)).shapes
    assert sorted(shape.words for shape in shapes) == sorted([*counts, ""])
    each = [shape.bounds.width * shape.bounds.height / counts[shape.words] for shape in shapes]
    assert each == pytest.approx([each[0]] * len(each))


def test_each_part_of_each_model_has_a_bar_with_its_number():
    picture = parameters.sizes(COUNTS)
    drawing = Drawing(picture)
    shown = {
        (in_legend(picture, bar), in_line_with(bar, drawing.x_ticks).words): (
            bar.artist.get_height(),
            in_line_with(bar, drawing.labels).words,
        )
        for bar in drawing.shapes
    }
    assert shown == {
        ("small", "attention"): (1, "1.0"),
        ("small", "feed-forward"): (3, "3.0"),
        ("large", "attention"): (6, "6.0"),
        ("large", "feed-forward"): (2, "2.0"),
    }


def test_each_models_shares_lie_end_to_end():
    picture = parameters.shares(COUNTS)
    drawing = Drawing(picture)
    shown = {
        (level_with(bar, drawing.y_ticks).words, bar.words): tuple(bar.artist.get_bbox().intervalx)
        for bar in drawing.shapes
    }
    assert shown == {
        ("small", "attention\n25.0%"): (0, 0.25),
        ("small", "feed-forward\n75.0%"): (0.25, 1),
        ("large", "attention\n75.0%"): (0, 0.75),
        ("large", "feed-forward\n25.0%"): (0.75, 1),
    }
    assert all(bar.words.startswith(in_legend(picture, bar)) for bar in drawing.shapes)
    assert "large: attention 6,000,000" in picture.alt


def test_a_named_model_is_labelled_at_its_own_dot():
    picture = parameters.score_against({"a": 20, "b": 25}, {"size": {"b": 2, "a": 1}}, ["a"])
    drawing = Drawing(picture)
    dots = sorted(dot for group in drawing.axes.collections for dot in group.get_offsets().tolist())
    assert dots == [[1, 20], [2, 25]]
    (name,) = drawing.labels
    beside = min(dots, key=lambda dot: name.distance_to(drawing.axes.transData.transform(dot)))
    assert (name.words, beside) == ("a", [1, 20])


def test_a_bar_spans_the_vocabularies_that_fit():
    picture = parameters.vocabulary_ranges({"row": range(10, 14)}, [12])
    (bar,) = Drawing(picture).shapes
    assert tuple(bar.artist.get_bbox().intervalx) == (10, 14)
    assert "row: 10 to 13" in picture.alt
