import json
import os

import pytest
import torch
import transformers
from counting.random_configs import build, random_config, reference_count

from course_lib.counting import architectures, count, preset_names
from course_lib.counting.configs.presets import PRESETS
from course_lib.counting.tree import walk

# For a longer search: COURSE_RANDOM_CONFIGS=100 pytest tests/counting/test_families.py
N_SEEDS = int(os.environ.get("COURSE_RANDOM_CONFIGS", "4"))
FAMILIES = architectures()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Initializing zero-element tensors")
@pytest.mark.parametrize("family", FAMILIES)
def test_random_configs_equal_transformers(family):
    for architecture in FAMILIES[family]:
        n_compared = 0
        for seed in range(5 * N_SEEDS):
            config = random_config(family, architecture, seed, leave_out_depth=seed % 4 == 3)
            try:
                expected = reference_count(config)
            except Exception:  # Some combinations of keys describe no model.
                continue
            try:
                total = count(config).total
            except ValueError as error:
                assert "a lone decoder needs one size" in str(error), config
                continue
            assert total == expected, config
            if (n_compared := n_compared + 1) == N_SEEDS:
                break
        assert n_compared == N_SEEDS, architecture


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_every_default_equals_transformers(family):
    config = {"model_type": family, "architectures": [FAMILIES[family][1]]}
    assert count(config).total == reference_count(config)


def test_the_families_are_the_promised_ones():
    promised = """bert roberta xlm-roberta distilbert albert electra modernbert vit gpt2 gpt_neox
        llama mistral mixtral qwen2 qwen3 qwen3_moe gemma2 phi3 deepseek_v3 t5 bart marian"""
    assert set(FAMILIES) == set(promised.split())


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_every_formula_evaluates_to_its_count(family):
    for architecture in FAMILIES[family]:
        model = count({"model_type": family}, architecture=architecture)
        for row in walk(model):
            python = row.part.formula.replace("·", "*").replace("²", "**2").replace("/", "//")
            assert eval(python, model.symbols) == row.part.total, row.path
        assert sum(model.by_kind().values()) == model.total


KNOWN_TOTALS = {
    "base": 63_082_496,
    "big": 214_245_376,
    "bert-base": 109_482_240,
    "roberta-base": 124_697_433,
    "vit-base": 86_567_656,
    "gpt2": 124_439_808,
    "gpt3": 96 * (12 * 12288**2 + 13 * 12288) + (50257 + 2048 + 2) * 12288,
    "t5-small": 60_506_624,
    "llama-2-7b": 6_738_415_616,
    "llama-2-70b": 68_976_648_192,
    "llama-3-8b": 8_030_261_248,
    "llama-3-70b": 70_553_706_496,
    "llama-3.1-405b": 405_853_388_800,
    "mixtral-8x7b": 46_702_792_704,
    "gemma-2-9b": 9_241_705_984,
    "qwen3-0.6b": 596_049_920,
    "qwen3-235b-a22b": 235_093_634_560,
    "kimi-k2": 1_026_408_209_408,
    "qwen3-8b": 8_190_735_360,
    "qwen3-30b-a3b": 30_532_122_624,
    "deepseek-v3": 671_026_404_352,
}
ADVERTISED = {
    "bert-large": 336e6,
    "distilbert-base": 66e6,
    "albert-base": 12e6,
    "gpt2-medium": 355e6,
    "gpt2-large": 774e6,
    "gpt2-xl": 1558e6,
    "t5-base": 220e6,
    "t5-11b": 11e9,
    "bart-large": 406e6,
    "mistral-7b": 7.3e9,
}


@pytest.mark.parametrize("name", preset_names())
def test_presets_have_their_published_size(name):
    assert count(name).total == (KNOWN_TOTALS.get(name) or pytest.approx(ADVERTISED[name], 0.03))


def test_counting_leaves_presets_and_configs_as_they_were():
    before = json.dumps(PRESETS["vit-base"])
    count("vit-base", num_labels=3, d_model=384, architecture="ViTModel")
    assert json.dumps(PRESETS["vit-base"]) == before


def test_bert_as_a_masked_language_model():
    assert count("bert-base", architecture="BertForMaskedLM").total == 109_514_298


def test_active_parameters_worked_by_hand():
    mixtral = count("mixtral-8x7b")
    assert mixtral.total - mixtral.active == 32 * 6 * 3 * 4096 * 14336
    deepseek = count("deepseek-v3")
    assert deepseek.total - deepseek.active == 58 * 248 * 3 * 7168 * 2048
    assert count("albert-base").active == count("albert-base").total


def test_gemma_is_tied_unless_it_says_otherwise_and_llama_is_not():
    assert count({"architectures": ["Gemma2ForCausalLM"]})["output"].tied_to == "embedding"
    assert count({"architectures": ["LlamaForCausalLM"]})["output"].tied_to is None


def test_flan_t5_small_has_an_output_matrix_of_its_own():
    sizes = {"num_layers": 8, "num_heads": 6, "d_ff": 1024, "feed_forward_proj": "gated-gelu"}
    assert count("t5-small", **sizes, tie_word_embeddings=False).total == 76_961_152


def test_an_untied_t5_is_counted_as_from_pretrained_loads_it(tmp_path):
    sizes = {"vocab_size": 20, "d_model": 8, "d_kv": 4, "d_ff": 6, "num_layers": 1, "num_heads": 2}
    config = {"model_type": "t5", "architectures": ["T5ForConditionalGeneration"], **sizes}
    model = build(config, device="cpu")
    model.lm_head.weight = torch.nn.Parameter(torch.randn(20, 8))
    model.save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))
    loaded = transformers.T5ForConditionalGeneration.from_pretrained(tmp_path)
    assert count(tmp_path).total == sum(parameter.numel() for parameter in loaded.parameters())
    assert count(tmp_path).total == count(config).total + 20 * 8
