import copy

import pytest
import torch
from torch.testing import assert_close

from course_lib.config import POSITION_SCHEMES
from course_lib.model import Decoder, Embedding, Encoder, LayerNorm, Transformer
from course_lib.positions import sinusoidal

every_scheme = pytest.mark.parametrize("positions", POSITION_SCHEMES)


@pytest.mark.parametrize(("first", "expected"), [(1.0, 1.732005), (0.001, 0.234978)])
def test_layer_norm_divides_by_n_with_epsilon_inside_the_root(first, expected):
    output = LayerNorm(4, eps=1e-5)(torch.tensor([first, 0, 0, 0]))
    assert output[0].item() == pytest.approx(expected, abs=1e-6)


def test_tokens_are_scaled_before_positions_are_added(small):
    embedding, ids = Embedding(small(d_model=16)), torch.tensor([[3, 1, 3]])
    expected = 4 * embedding.tokens[ids] + torch.tensor(sinusoidal(3, 16)).float()
    assert_close(embedding(ids), expected)


def test_positions_run_along_the_sequence_and_not_the_batch(small):
    embedding = Embedding(small(d_model=4))
    torch.nn.init.zeros_(embedding.tokens)
    x = embedding(torch.zeros(2, 3, dtype=torch.long))
    assert torch.equal(x[0], x[1])
    assert x[0, 1].tolist() == pytest.approx([0.841471, 0.540302, 0.01, 0.99995], abs=1e-6)


def test_berts_embedding_adds_segments_and_then_normalises(small):
    bert = {"positions": "learned", "n_segments": 2, "embedding_norm": True}
    embedding = Embedding(small(scale_embeddings=False, **bert))
    ids, segments = torch.tensor([[3, 1, 3]]), torch.tensor([[0, 1, 1]])
    total = embedding.tokens[ids] + embedding.positions[:3] + embedding.segments[segments]
    assert_close(embedding(ids, segments), torch.nn.functional.layer_norm(total, [24]))
    assert_close(embedding(ids), embedding(ids, 0 * segments))


def test_padded_keys_get_no_weight_in_any_head(small):
    real = torch.arange(16) < torch.tensor([[16], [9], [1]])
    for weights in Encoder(small()).trace(torch.randint(19, (3, 16)), real).attention:
        assert torch.equal(weights > 0, real[:, None, None, :].expand(3, 4, 16, 16))


@every_scheme
def test_padding_changes_nothing(small, unsettled, positions):
    model = unsettled(Transformer(small(positions=positions)))
    source, target = torch.randint(19, (1, 7)), torch.randint(19, (1, 5))
    padded = model(source, target, torch.arange(7)[None] < 4, torch.arange(5)[None] < 3)
    assert_close(padded[:, :3], model(source[:, :4], target[:, :3]))


@every_scheme
def test_an_item_of_nothing_but_padding_leaves_everything_finite(small, positions):
    model, ids = Transformer(small(positions=positions)), torch.randint(19, (2, 3))
    real = torch.tensor([[False, True, True], [False, False, False]])
    logits = model(ids, ids, real, real)
    logits.sum().backward()
    assert logits.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@every_scheme
@pytest.mark.parametrize("n_encoder_layers", [0, 2])
def test_the_decoder_cannot_see_the_future(small, positions, n_encoder_layers):
    model = Transformer(small(positions=positions, n_encoder_layers=n_encoder_layers))
    source = [torch.randint(19, (1, 7))] if n_encoder_layers else []
    first, second = (model(*source, torch.tensor([[1, 2, token, 4]]))[0] for token in (3, 9))
    assert ((first - second).abs().amax(-1) > 1e-5).tolist() == [False, False, True, True]


def test_an_encoder_alone_gives_logits(small):
    model, ids = Transformer(small(n_decoder_layers=0)), torch.randint(19, (3, 5))
    real = torch.arange(5) < torch.tensor([[5], [2], [3]])
    expected = model.encoder(ids, real) @ model.encoder.embedding.tokens.T
    assert model.decoder is None
    assert_close(model(ids, source_mask=real), expected)


@pytest.mark.parametrize("norm_first", [False, True])
def test_a_trace_is_the_forward_pass_with_its_working(small, unsettled, norm_first):
    config = small(norm_first=norm_first)
    encoder, decoder = unsettled(Encoder(config)), unsettled(Decoder(config))
    source, target = torch.randint(19, (2, 7)), torch.randint(19, (2, 5))
    real = torch.arange(7) < torch.tensor([[7], [3]])
    read = encoder.trace(source, real)
    written = decoder.trace(target, read.output, memory_mask=real)
    assert_close(read.output, encoder(source, real))
    assert_close(read.hidden_states[1], encoder.layers[0](encoder.embedding(source), real)[0])
    assert_close(written.output, decoder(target, read.output, memory_mask=real))
    assert [len(read.hidden_states), len(written.hidden_states)] == [3, 4]
    assert [weights.shape for weights in written.attention] == [(2, 4, 5, 5)] * 3
    assert [weights.shape for weights in written.cross_attention] == [(2, 4, 5, 7)] * 3


@pytest.mark.parametrize(("tied", "n_tables"), [(True, 1), (False, 3)])
def test_tying_survives_copying_converting_and_loading(small, tied, n_tables):
    model = copy.deepcopy(Transformer(small(tie_embeddings=tied))).double()
    model.load_state_dict(Transformer(model.config).state_dict())
    tables = model.encoder.embedding.tokens, model.decoder.embedding.tokens, model.output.weight
    assert len({id(table) for table in tables}) == n_tables


def test_dropout_acts_only_in_training(small):
    encoder, ids = Encoder(small(dropout=0.5)), torch.randint(19, (2, 5))
    assert not torch.equal(encoder(ids), encoder(ids))
    encoder.embedding.eval()
    assert not torch.equal(encoder(ids), encoder(ids))
    assert torch.equal(encoder.eval()(ids), encoder(ids))


@pytest.mark.slow
@every_scheme
def test_the_model_follows_its_device_and_precision(small, positions):
    model, ids = Transformer(small(positions=positions)), torch.randint(19, (2, 5))
    with torch.autocast("cpu", torch.bfloat16):
        assert model(ids, ids).dtype == torch.bfloat16
        assert model.encoder.trace(ids).output.isfinite().all()
    assert model.double()(ids, ids).dtype == torch.float64
    assert model.to("meta")(ids.to("meta"), ids.to("meta")).shape == (2, 5, 19)
