"""The figures of chapters 4 to 6 draw what they are given."""

from itertools import pairwise

import numpy as np
import pytest
from figures.reading import (
    Drawing,
    curves,
    downwards,
    in_line_with,
    only_panel,
    panels,
    read,
    rightwards,
    rows,
    saying,
    scale,
    shaded,
    under,
    words,
)

from course_lib.figures import attention, layers

ATTEND, FEED, NORM = "self-attention", "feed-forward", "layer norm"
STEPS = {ATTEND, FEED, NORM, "masked self-attention", "cross-attention", "+"}


def steps_of(drawing):
    return [thing for thing in drawing.boxes + drawing.loose_labels if thing.words in STEPS]


def run_upwards(drawing, steps):
    """The steps from the bottom. Each must point at the next, and each sum must have two inputs."""
    steps, joins = downwards(steps)[::-1], drawing.joins()
    assert set(pairwise(steps)) <= set(joins)
    assert all([end for _, end in joins].count(plus) == 2 for plus in saying("+", steps))
    return words(steps)


def test_the_encoders_layer_is_drawn_in_the_order_in_which_it_runs():
    drawing = Drawing(layers.encoder_layer_diagram())
    assert run_upwards(drawing, steps_of(drawing)) == [ATTEND, "+", NORM, FEED, "+", NORM]


def test_each_placement_of_the_norm_is_under_its_name():
    drawing = Drawing(layers.norm_placements())
    titles = [drawing.label("post-norm (the paper)"), drawing.label("pre-norm")]
    post, pre = under(titles, steps_of(drawing)).values()
    assert run_upwards(drawing, post) == [ATTEND, "+", NORM, FEED, "+", NORM]
    assert run_upwards(drawing, pre) == [NORM, ATTEND, "+", NORM, FEED, "+"]


def test_the_decoders_layer_reads_the_memory_in_its_cross_attention():
    drawing = Drawing(layers.decoder_layer_diagram())
    sublayers = ["masked self-attention", "cross-attention", FEED]
    expected = [step for sublayer in sublayers for step in (sublayer, "+", NORM)]
    assert run_upwards(drawing, steps_of(drawing)) == expected
    assert ("memory, from\nthe encoder", "cross-attention") in drawing.links()


@pytest.mark.parametrize(
    ("draw", "word"),
    [
        (attention.attention_diagram, "softmax"),
        (lambda: attention.heads_diagram(["a", "dog"], 3), "3 bands"),
        (layers.feed_forward_diagram, "ReLU"),
        (layers.tying_diagram, "three times"),
    ],
)
def test_diagrams_carry_their_alt_text(draw, word):
    assert word in draw()._repr_html_().split("viewBox")[0]


def test_one_query_shows_the_weighted_average():
    picture = attention.one_query(["x", "y"], 0, [0, 1.1], [0.25, 0.75], [[4, 0], [0, 2]])
    named = {name: entries for name, *entries in read(Drawing(picture).labels)}
    assert [named[name] for name in ("key", "score", "weight", "value")] == [
        ["x", "y"],
        ["0.0", "1.1"],
        ["0.25", "0.75"],
        ["(4, 0)", "(0, 2)"],
    ]
    assert {"the query of “x”", "output (1.00, 1.50)"} <= named.keys()
    assert "0.75, goes to 'y'" in picture.alt


def test_panels_share_one_scale():
    tables = {str(n): np.full((2, 3), n / 10).tolist() for n in range(5)}
    drawn = panels(attention.weight_panels(tables, ["a", "b"], ["x", "y", "z"], alt="Weights."))
    assert {title: shaded(axes) for title, axes in drawn.items()} == tables
    assert {scale(axes) for axes in drawn.values()} == {(0, 1)}


def test_each_step_of_the_norm_has_its_own_bars():
    steps = {"before": [1, 3], "after": [-1, 1]}
    picture = layers.norm_steps(steps)
    for title, vector in steps.items():
        bars = rightwards(Drawing(picture, title).shapes)
        assert [bar.artist.get_height() for bar in bars] == vector


def test_a_loss_curve_averages_each_window():
    axes = only_panel(layers.loss_curves({"run": [4, 2, 2, 0, 7]}, alt="Loss.", window=2))
    assert curves(axes) == {"run": [[2, 3], [4, 1], [5, 7]]}


def test_each_label_stands_above_the_token_before_it():
    picture = layers.shift_diagram(["<s>", "un", "</s>"])
    named = {name.words: entries for name, *entries in rows(Drawing(picture).labels)}
    above = {token.words: in_line_with(token, named["label"]).words for token in named["input"]}
    assert above == {"<s>": "un", "un": "</s>"}
    assert list(named).index("label") < list(named).index("input")
    assert "&lt;s&gt;" in picture._repr_html_()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: attention.one_query(["x"], 0, [0, 1], [1], [[1]]), "lengths differ"),
        (lambda: attention.weight_panels({"w": np.eye(3)}, ["a"], alt=""), "a row for each query"),
        (lambda: attention.weight_panels({}, ["a"], alt=""), "one or more"),
        (lambda: layers.shift_diagram(["<s>"]), "nothing to predict"),
    ],
)
def test_bad_input(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
