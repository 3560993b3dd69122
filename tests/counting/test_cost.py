import re

import pytest
import torch
from counting.random_configs import build
from counting.test_transformer import configs
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from course_lib.counting import architectures, costs, count, count_parameters
from course_lib.counting.configs.overrides import BOOK_NAMES, override_family
from course_lib.counting.families import FAMILIES
from course_lib.model import Transformer

BATCH, LENGTH, SOURCE_LENGTH = 2, 5, 7


def measure(work):
    # The counter has no formula for the fused attention of a CPU.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        result = work()
    by_module = counter.get_flop_counts()
    # Some versions of transformers write RoPE's table of angles as a product of matrices.
    angles = sum(sum(n.values()) for name, n in by_module.items() if name.endswith("rotary_emb"))
    return counter.get_total_flops() - angles, result


@pytest.mark.slow
@settings(max_examples=30)
@given(configs(), st.integers(1, 3), st.integers(2, 9), st.integers(2, 9))
def test_flops_equal_torchs_counter_on_the_courses_model(config, batch, length, source_length):
    model, two_stacks = Transformer(config), config.n_encoder_layers and config.n_decoder_layers
    lengths = (source_length, length) if two_stacks else (length,)
    ids = [torch.zeros(batch, n, dtype=torch.long) for n in lengths]
    ours = costs(count_parameters(config), batch=batch, length=length, source_length=source_length)
    assert ours.forward_flops == measure(lambda: model(*ids))[0]
    assert ours.training_flops == measure(lambda: model(*ids).sum().backward())[0]
    assert ours.forward_flops == sum(ours.flops_by_kind.values())
    assert ours.weight_bytes == sum(parameter.nbytes for parameter in model.parameters())


TINY = {
    "vocab_size": 30,
    "d_model": 16,
    "n_layers": 2,
    "n_heads": 4,
    "d_ff": 12,
    "num_key_value_heads": 2,
    "embedding_size": 6,
    "moe_intermediate_size": 10,
    "num_experts": 8,
    "n_routed_experts": 8,
    "num_experts_per_tok": 2,
    "first_k_dense_replace": 1,
    "image_size": 8,
    "patch_size": 4,
    "encoder_stride": 4,
}


def tiny_config(family, architecture):
    known = {*FAMILIES[family].defaults, *BOOK_NAMES}
    sizes = {key: value for key, value in TINY.items() if key in known}
    ids = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "decoder_start_token_id": 0}
    config = {"model_type": family, "architectures": [architecture], **ids}
    if family == "deepseek_v3":
        config |= {"num_key_value_heads": 4, "n_group": 2, "topk_group": 1}
    return override_family(FAMILIES[family], config, sizes)


def cache_bytes(cache):
    if hasattr(cache, "cross_attention_cache"):
        return cache_bytes(cache.self_attention_cache) + cache_bytes(cache.cross_attention_cache)
    return sum(layer.keys.nbytes + layer.values.nbytes for layer in cache.layers)


@pytest.mark.slow
@pytest.mark.parametrize("family", architectures())
def test_flops_and_cache_equal_those_of_transformers(family):
    for architecture in architectures()[family]:
        if re.search("MultipleChoice|(T5|Bart)ForSequence", architecture):
            continue  # These want inputs of a special form.
        config = tiny_config(family, architecture)
        model = build(config, "cpu", attn_implementation="eager", experts_implementation="eager")
        inputs = {"input_ids": torch.full((BATCH, LENGTH), 5)}
        if family == "vit":
            inputs = {"pixel_values": torch.ones(BATCH, 3, 8, 8)}
        elif model.config.is_encoder_decoder:
            source = torch.full((BATCH, SOURCE_LENGTH), 5)
            inputs = {"input_ids": source, "decoder_input_ids": inputs["input_ids"]}
        elif "cross-attention" in count(config).by_kind():
            inputs["encoder_hidden_states"] = torch.ones(BATCH, SOURCE_LENGTH, TINY["d_model"])
        ours = costs(count(config), batch=BATCH, length=LENGTH, source_length=SOURCE_LENGTH)
        flops, output = measure(lambda model=model, inputs=inputs: model.eval()(**inputs))
        assert ours.forward_flops == flops, architecture
        if not re.search("TokenClassification|Answering", architecture):  # They drop their cache.
            cache = getattr(output, "past_key_values", None)
            assert ours.cache_bytes == (cache_bytes(cache) if cache else 0), architecture


@pytest.mark.slow
@pytest.mark.parametrize("family", ["mistral", "mixtral", "phi3", "gemma2", "qwen2", "qwen3_moe"])
@pytest.mark.parametrize(
    "keys",
    [
        {"use_sliding_window": True},
        {"use_sliding_window": True, "max_window_layers": 1},
        {"use_sliding_window": False},
    ],
)
def test_a_window_limits_the_cache_as_in_transformers(family, keys):
    config = tiny_config(family, architectures()[family][1])
    config |= {"num_hidden_layers": 3, "sliding_window": 4, **keys}
    model = build(config, "cpu", experts_implementation="eager").eval()
    # Between steps, transformers keeps one token fewer: the new token completes the window.
    layers = model(torch.full((BATCH, 9), 5)).past_key_values.layers
    n_kept = sum(layer.keys.shape[-2] + layer.is_sliding for layer in layers)
    each = 2 * layers[0].keys[:, :, 0].nbytes
    assert costs(count(config), batch=BATCH, length=9).cache_bytes == n_kept * each


def test_windows_worked_by_hand():
    def cache(model, length=8192):
        return costs(model, length=length, precision="bfloat16").cache_bytes // (2 * 8 * 256 * 2)

    assert cache(count("gemma-2-9b")) == 21 * 8192 + 21 * 4096
    assert cache(count("gemma-2-9b"), length=100) == 42 * 100
    assert cache(count("gemma-2-9b", n_layers=3, sliding_window=10)) == 8192 + 2 * 10
    assert cache(count("gemma-2-9b", sliding_window=None)) == 42 * 8192
    types = ["full_attention"] * 41 + ["sliding_attention"]
    assert cache(count("gemma-2-9b", layer_types=types)) == 41 * 8192 + 4096


@pytest.mark.parametrize(
    ("options", "n_bytes"),
    [
        *(({"precision": name}, 2) for name in ("int4", "int8", "float8", "float16")),
        ({}, 4),
        ({"precision": "int4", "cache_precision": "fp8"}, 1),
    ],
)
def test_the_cache_has_a_precision_of_its_own(options, n_bytes):
    cost = costs(count("llama-3-8b"), length=8192, **options)
    assert cost.cache_bytes == 2 * 8192 * 32 * 8 * 128 * n_bytes


@pytest.mark.slow
def test_pixels_need_no_gradient():
    config = tiny_config("vit", "ViTForImageClassification")
    model = build(config, "cpu", attn_implementation="eager")
    flops, _ = measure(lambda: model(torch.ones(1, 3, 8, 8)).logits.sum().backward())
    assert costs(count(config)).training_flops == flops


def test_memory_worked_by_hand():
    cost = costs(count("llama-3-8b"), batch=3, length=8192, precision="bf16")
    assert cost.cache_bytes == 2 * 3 * 8192 * 32 * 8 * 128 * 2
    assert (cost.weight_bytes, cost.training_bytes) == (2 * 8_030_261_248, 16 * 8_030_261_248)
    assert costs(count("roberta-base"), precision="int4").weight_bytes == 62_348_717


@pytest.mark.parametrize(
    ("preset", "options", "message"),
    [
        ("gpt2", {"batch": 0}, "batch=0"),
        ("gpt2", {"length": 1.5}, "length=1.5"),
        ("gpt2", {"source_length": True}, "source_length=true"),
        ("gpt2", {"precision": "float13"}, "choose from float32"),
        ("gpt2", {"cache_precision": "float13"}, "cache_precision="),
        ("vit-base", {"length": 512}, "always reads 197 tokens"),
    ],
)
def test_bad_options_are_refused(preset, options, message):
    with pytest.raises(ValueError, match=message):
        costs(count(preset), **options)
