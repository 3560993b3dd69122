"""Every piece equals torch's own on copied weights: outputs and gradients."""

import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from course_lib.config import TransformerConfig
from course_lib.model import (
    Decoder,
    Embedding,
    Encoder,
    FeedForward,
    LayerNorm,
    MultiHeadAttention,
    Transformer,
    causal_mask,
)
from course_lib.model.twins import torch_twin

both_norms = pytest.mark.parametrize("norm_first", [False, True], ids=["post-norm", "pre-norm"])
both_biases = pytest.mark.parametrize("bias", [True, False], ids=["biases", "no-biases"])
activations = pytest.mark.parametrize("activation", ["relu", "gelu", "gelu_tanh"])


def close(ours, theirs):
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)


def padding(*lengths):
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]


def agree(ours, twin, our_output, their_output, inputs=()):
    """Compare two outputs, then the gradients of one random measure of them."""
    close(our_output, their_output)
    direction = torch.randn_like(our_output) / our_output.numel() ** 0.5
    gradients = copy.deepcopy(ours)
    found = torch.autograd.grad(our_output, [*inputs, *ours.parameters()], direction)
    for slot, gradient in zip(gradients.parameters(), found[len(inputs) :], strict=True):
        slot.data = gradient
    in_their_order = [*found[: len(inputs)], *torch_twin(gradients).parameters()]
    expected = torch.autograd.grad(their_output, [*inputs, *twin.parameters()], direction)
    assert max(gradient.abs().max() for gradient in expected) > 0.01
    close(in_their_order, list(expected))


@both_biases
@pytest.mark.parametrize("eps", [1e-12, 1e-5, 0.5])
def test_layer_norm(unsettled, bias, eps):
    ours = unsettled(LayerNorm(24, eps, bias))
    twin, x = torch_twin(ours), (3 + 2 * torch.randn(3, 5, 24)).requires_grad_()
    assert type(twin) is nn.LayerNorm
    agree(ours, twin, ours(x), twin(x), [x])


@both_biases
@activations
def test_feed_forward(small, unsettled, bias, activation):
    ours = unsettled(FeedForward(small(bias=bias, activation=activation)))
    twin, x = torch_twin(ours), torch.randn(3, 5, 24, requires_grad=True)
    agree(ours, twin, ours(x), twin(x), [x])
    with torch.no_grad():
        close(ours(x), twin(x))


@both_biases
@pytest.mark.parametrize("need_weights", [False, True], ids=["fused", "plain"])
@pytest.mark.parametrize("cross", [False, True], ids=["self", "cross"])
def test_multi_head_attention(small, unsettled, bias, need_weights, cross):
    ours = unsettled(MultiHeadAttention(small(bias=bias)))
    twin, x = torch_twin(ours), torch.randn(3, 5, 24, requires_grad=True)
    memory = torch.randn(3, 7, 24) if cross else None
    source = x if memory is None else memory
    real, allowed = padding(source.shape[1], 2, 4), causal_mask(source.shape[1])[:5]
    output, weights = ours(x, memory, allowed & real[:, None, None, :], need_weights)
    expected, expected_weights = twin(
        x, source, source, key_padding_mask=~real, attn_mask=~allowed, average_attn_weights=False
    )
    assert type(twin) is nn.MultiheadAttention
    close(weights, expected_weights if need_weights else None)
    agree(ours, twin, output, expected, [x])


@both_norms
@both_biases
@activations
def test_encoder(small, unsettled, norm_first, bias, activation):
    ours = unsettled(Encoder(small(norm_first=norm_first, bias=bias, activation=activation)))
    twin, ids, real = torch_twin(ours), torch.randint(19, (3, 7)), padding(7, 2, 5)
    assert type(twin) is nn.TransformerEncoder
    agree(ours, twin, ours(ids, real), twin(ours.embedding(ids), src_key_padding_mask=~real))
    with torch.no_grad():  # Both take faster paths here.
        close(ours.eval()(ids), twin.eval()(ours.embedding(ids)))


@both_norms
@both_biases
def test_decoder(small, unsettled, norm_first, bias):
    ours = unsettled(Decoder(small(norm_first=norm_first, bias=bias)))
    twin, ids = torch_twin(ours), torch.randint(19, (3, 5))
    memory = torch.randn(3, 7, 24, requires_grad=True)
    real, real_memory = padding(3, 5, 1), padding(7, 2, 5)
    expected = twin(
        ours.embedding(ids),
        memory,
        tgt_mask=torch.ones(5, 5, dtype=torch.bool).triu(1),
        tgt_key_padding_mask=~real,
        memory_key_padding_mask=~real_memory,
    )
    assert type(twin) is nn.TransformerDecoder
    agree(ours, twin, ours(ids, memory, real, real_memory), expected, [memory])


@both_norms
def test_a_decoder_alone_is_torchs_encoder_with_a_causal_mask(small, unsettled, norm_first):
    ours = unsettled(Decoder(small(norm_first=norm_first, n_encoder_layers=0)))
    twin, ids = torch_twin(ours), torch.randint(19, (3, 5))
    future = nn.Transformer.generate_square_subsequent_mask(5)
    agree(ours, twin, ours(ids), twin(ours.embedding(ids), future))


@both_norms
@pytest.mark.parametrize("tied", [True, False], ids=["tied", "untied"])
def test_transformer(small, unsettled, norm_first, tied):
    config = small(norm_first=norm_first, tie_embeddings=tied, output_bias=True)
    ours = unsettled(Transformer(config))
    twin, source, target = torch_twin(ours), torch.randint(19, (3, 7)), torch.randint(19, (3, 5))
    real_source, real_target = padding(7, 2, 5), padding(3, 5, 1)
    vectors = twin(
        ours.encoder.embedding(source),
        ours.decoder.embedding(target),
        tgt_mask=torch.ones(5, 5, dtype=torch.bool).triu(1),
        src_key_padding_mask=~real_source,
        tgt_key_padding_mask=~real_target,
        memory_key_padding_mask=~real_source,
    )
    expected = vectors @ ours.output.weight.T + ours.output.bias
    assert type(twin) is nn.Transformer
    agree(ours, twin, ours(source, target, real_source, real_target), expected)


@pytest.mark.slow
@both_norms
@torch.no_grad()
def test_the_base_encoder(unsettled, norm_first):
    ours = unsettled(Encoder(TransformerConfig.base(vocab_size=19, norm_first=norm_first))).eval()
    ids, real = torch.randint(19, (2, 9)), padding(9, 4)
    close(ours(ids, real), torch_twin(ours)(ours.embedding(ids), src_key_padding_mask=~real))


@pytest.mark.slow
@given(
    n_heads=st.integers(1, 4),
    d_head=st.integers(1, 5),
    lengths=st.lists(st.integers(1, 6), min_size=1, max_size=3),
    norm_first=st.booleans(),
)
def test_encoders_of_any_size(small, unsettled, n_heads, d_head, lengths, norm_first):
    torch.manual_seed(0)
    config = small(d_model=n_heads * d_head, n_heads=n_heads, norm_first=norm_first)
    ours, real = unsettled(Encoder(config)).double(), padding(*lengths)
    ids = torch.randint(19, real.shape)
    close(ours(ids, real), torch_twin(ours)(ours.embedding(ids), src_key_padding_mask=~real))


def test_a_twin_shares_no_memory_and_draws_no_random_numbers(small):
    ours = Transformer(small()).eval()
    before = torch.get_rng_state()
    twin = torch_twin(ours)
    assert torch.equal(torch.get_rng_state(), before)
    assert not {p.data_ptr() for p in ours.parameters()} & {p.data_ptr() for p in twin.parameters()}
    assert not any(module.training for module in twin.modules())


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        (Embedding, {}, "no twin for Embedding; give one of"),
        (Encoder, {"positions": "rope"}, "no RoPE"),
        (Encoder, {"positions": "alibi"}, "no ALiBi"),
        (MultiHeadAttention, {"d_k": 5}, "leave d_k and d_v unset"),
        (Encoder, {"n_encoder_layers": 0}, "give it a layer"),
        (Transformer, {"n_decoder_layers": 0}, "twin of your one stack"),
    ],
)
def test_what_torch_cannot_express_is_refused(small, kind, changes, message):
    with pytest.raises(ValueError, match=message):
        torch_twin(kind(small(**changes)))
