import math

import numpy as np
import pytest
import torch
from figures.reading import (
    Drawing,
    curves,
    downwards,
    in_line_with,
    level_with,
    only_panel,
    rightwards,
    rows,
    shaded,
    words,
)

from course_lib.figures.translation import (
    alignment_map,
    learning_curve,
    search_tree,
    shifted_targets,
    training_loop,
)
from course_lib.training import Alignment


def test_each_expected_token_stands_above_the_one_given():
    picture = shifted_targets(["<s>", "un"], ["a", "</s>"])
    named = {name.words: entries for name, *entries in rows(Drawing(picture).labels)}
    above = [
        (token.words, in_line_with(token, named["expected"]).words) for token in named["given"]
    ]
    assert above == [("<s>", "a"), ("un", "</s>")]
    assert list(named).index("expected") < list(named).index("given")
    assert "given <s> un" in picture.alt
    with pytest.raises(ValueError, match="give as many"):
        shifted_targets(["<s>"], [])


def test_the_loops_arrows_lead_through_its_stages_and_back():
    links = Drawing(training_loop()).links()
    assert {start.splitlines()[0]: end.splitlines()[0] for start, end in links} == {
        "1. batch": "2. forward",
        "2. forward": "3. backward",
        "3. backward": "4. update",
        "4. update": "1. batch",
    }


def test_the_curve_draws_the_losses_given():
    picture = learning_curve([5, 4, 3, 2], [3.5, 1.5], 100)
    drawn = curves(only_panel(picture))
    assert drawn["training"] == [[1, 5], [2, 4], [3, 3], [4, 2]]
    assert drawn["validation"] == [[2, 3.5], [4, 1.5]]
    assert {loss for _, loss in drawn["an even guess, ln V"]} == {math.log(100)}
    assert "5.0 to 2.0" in picture.alt


def test_the_tree_multiplies_along_each_path():
    choices = {(): {"a": 0.7, "b": 0.3}, ("a",): {"c": 0.4, "d": 0.6}}
    picture = search_tree(choices, {"greedy": ["a", "d"]})
    drawing = Drawing(picture)
    totals = {"c": "0.28", "d": "0.42  ← greedy", "b": "0.30"}
    written = [drawing.label(total) for total in totals.values()]
    assert {word: level_with(drawing.box(word), written).words for word in totals} == totals
    assert "a d: 0.42" in picture.alt


def test_the_map_averages_the_heads_of_one_layer():
    weights = torch.rand(2, 3, 2, 4, generator=torch.Generator().manual_seed(0)).softmax(-1)
    found = Alignment([" a", " do", "g", "</s>"], [" un", "</s>"], weights)
    drawing = Drawing(alignment_map(found, 0))
    np.testing.assert_allclose(shaded(drawing.axes), weights[0].sum(0) / 3, atol=1e-6)
    assert words(rightwards(drawing.x_ticks)) == ["a", "do", "·g", "</s>"]
    assert words(downwards(drawing.y_ticks)) == ["un", "</s>"]
    with pytest.raises(ValueError, match="0 to 1"):
        alignment_map(found, 2)
