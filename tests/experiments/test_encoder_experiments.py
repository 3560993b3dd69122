"""Chapter 5's experiments: the order task, the ablations and the stages."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from course_lib.config import POSITION_SCHEMES, TransformerConfig
from course_lib.experiments import order
from course_lib.experiments.ablation import PIECES, without
from course_lib.experiments.stages import stages
from course_lib.model import Encoder

IDS = torch.tensor([[3, 1, 4, 5, 2]])


def tiny(n_encoder_layers=1, **changes):
    torch.manual_seed(0)
    return Encoder(TransformerConfig(7, 32, 4, 64, n_encoder_layers, **changes))


@given(n=st.integers(1, 9), seed=st.integers(0, 1000))
def test_labels_say_whether_black_comes_first(n, seed):
    ids, labels = order.examples(n, seed)
    rows = [[order.VOCABULARY[i] for i in row] for row in ids]
    assert len(rows) == n
    for words, label in zip(rows, labels, strict=True):
        assert [words.count(word) for word in ("[CLS]", "black", "blue")] == [1, 1, 1]
        assert words[0] == "[CLS]"
        assert label == (words.index("black") < words.index("blue"))
    for first, second in zip(rows[::2], rows[1::2], strict=False):
        assert [{"black": "blue", "blue": "black"}.get(word, word) for word in first] == second


@pytest.mark.slow
def test_the_task_is_learned_with_positions_and_not_without():
    seeing, blind = order.Classifier(tiny()), order.Classifier(tiny(positions="none"))
    order.train(seeing)
    with torch.no_grad():  # A notebook may have switched gradients off.
        assert len(order.train(blind, steps=40)) == 40
    assert order.accuracy(seeing) > 0.95
    assert order.accuracy(blind) == pytest.approx(0.5, abs=0.005)


def test_each_ablation_leaves_the_formula_without_that_piece():
    encoder = tiny()
    layer, x, before = encoder.layers[0], encoder.embedding(IDS), encoder(IDS)
    norm, feed = layer.around_attention.norm, layer.feed_forward  # Untrained norms are alike.
    update = layer.attention(x)[0]
    expected = {
        "positions": tiny(positions="none")(IDS),
        "attention": norm(norm(x) + feed(norm(x))),
        "feed-forward": norm(norm(x + update)),
        "layer norm": x + update + feed(x + update),
        "residual connections": norm(feed(norm(update))),
    }
    for piece in PIECES:
        assert_close(without(encoder, piece)(IDS), expected[piece])
    assert torch.equal(encoder(IDS), before)


@pytest.mark.parametrize("positions", POSITION_SCHEMES)
def test_any_position_scheme_can_be_removed(positions):
    blind = without(tiny(positions=positions), "positions")
    assert_close(blind(IDS.flip(1)), blind(IDS).flip(1))


@pytest.mark.parametrize("positions", POSITION_SCHEMES)
@pytest.mark.parametrize("norm_first", [False, True])
def test_stages_end_at_the_output_and_use_every_parameter_once(positions, norm_first):
    encoder = tiny(2, positions=positions, norm_first=norm_first)
    found = stages(encoder, IDS)
    assert_close(found[-1].value, encoder(IDS))
    assert sum(s.n_parameters for s in found) == sum(p.numel() for p in encoder.parameters())
    weights = [stage.value for stage in found if stage.name == "attention weights"]
    assert_close(weights, encoder.trace(IDS).attention)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: order.examples(0), "n=0"),
        (lambda: order.train(order.Classifier(tiny()), steps=0), "steps=0"),
        (lambda: without(tiny(), "heads"), "choose from positions, attention"),
        (lambda: stages(tiny(dropout=0.1), IDS), r"encoder.eval\(\)"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
