import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.config import TransformerConfig
from course_lib.counting import architectures, count, report
from course_lib.counting.configs.presets import PRESETS
from course_lib.counting.families import FAMILIES


def config(architecture, **keys):
    return {"architectures": [architecture], **keys}


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"model_type": "mamba"}, 'model_type="mamba" has no closed form'),
        ({"model_type": ["bert"]}, "model_type="),
        ({"hidden_size": 8}, "no model_type"),
        (config("BertForTeaLeaves", model_type="bert"), "BertForTeaLeaves"),
        (config("LlamaForCausalLM", model_type="mistral"), "not a class of mistral"),
        ({"architectures": ["BertModel", "BertForMaskedLM"]}, "several classes"),
        ({"model_type": "bert", "architectures": "BertModel"}, "not a list"),
        (config("BertModel", pruned_heads={"0": [1]}), "pruned_heads"),
        (config("BertModel", position_embedding_type="relative_key"), "position_embedding_type"),
        (config("BertModel", hidden_act="prelu"), "hidden_act"),
        (config("BertModel", add_cross_attention=True), "is_decoder=true"),
        (config("BertModel", hidden_size=100), "hidden_size=100 is not divisible"),
        (config("BertModel", hidden_size=-768), "hidden_size=-768"),
        (config("BertModel", hidden_size=76.8), "hidden_size=76.8"),
        (config("BertModel", hidden_size="768"), 'hidden_size="768"'),
        (config("BertModel", hidden_size=None), "hidden_size=null"),
        (config("BertModel", num_hidden_layers=True), "num_hidden_layers=true"),
        (config("BertModel", vocab_size=10**400), "vocab_size is too large"),
        (config("BertModel", tie_word_embeddings="false"), "true or false"),
        (config("BertModel", tie_word_embeddings=None), "tie_word_embeddings=null"),
        (config("GPT2Model", hidden_size=-1), "hidden_size=-1"),
        (config("LlamaModel", max_position_embeddings=-1), "max_position_embeddings"),
        (config("LlamaModel", per_layer_config={"0": {"head_dim": 8}}), "per_layer_config"),
        (config("BartModel", tie_encoder_decoder=True), "tie_encoder_decoder"),
        (config("BertForTokenClassification", num_labels=3, id2label={"0": "a"}), "has 1 entries"),
        (config("BertForTokenClassification", id2label=["a"]), "id2label"),
        (config("DistilBertForQuestionAnswering", num_labels=3), "num_labels=3"),
        (config("T5Model", feed_forward_proj="gated-prelu"), "feed_forward_proj"),
        (config("T5EncoderModel", is_decoder=True), "is_decoder"),
        (config("T5ForConditionalGeneration", scale_decoder_outputs=False), "scale_decoder"),
        (config("ViTModel", image_size=[224]), "image_size"),
        (config("Qwen3MoeModel", mlp_only_layers=3), "mlp_only_layers"),
        (3, "cannot count a"),
    ],
)
def test_what_cannot_be_counted_is_refused_by_name(given, named):
    with pytest.raises(ValueError) as refusal:
        count(given, route="closed-form")
    assert named in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (config("BertForMaskedLM", tie_word_embeddings=False), "as transformers 5"),
        (config("BartModel", tie_word_embeddings=False), "as transformers 5"),
        (config("BartModel", num_hidden_layers=3), "as transformers 5"),
        (config("MarianMTModel", share_encoder_decoder_embeddings=False), "as transformers 5"),
        (config("ViTModel", head_dim=8), "as transformers 5"),
        (config("GPT2LMHeadModel", torchscript=True), "as transformers 5"),
        (config("GPT2Model", n_layer=2, num_hidden_layers=3), "num_hidden_layers is used"),
        (config("Phi3Model", auto_map={"AutoModel": "own.Model"}), "auto_map"),
        (config("LlamaModel", quantization_config={"bits": 4}), "before quantisation"),
        (config("LlamaModel", num_key_value_heads=5), "cannot run"),
        (config("MixtralModel", num_experts_per_tok=9), "cannot run"),
        ({"model_type": "bert"}, "bare model"),
    ],
)
def test_what_could_mislead_is_said(given, said):
    assert said in " ".join(count(given).notes)
    assert said in report(count(given))


def test_an_ordinary_config_needs_no_note():
    harmless = {"pruned_heads": {}, "id2label": None, "num_labels": None, "auto_map": None}
    assert count(config("BertForSequenceClassification", **harmless)).notes == ()


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 10**20) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
GENERAL_KEYS = ["model_type", "architectures", "id2label", "sliding_window", "pruned_heads"]


@settings(max_examples=400)
@given(st.data(), st.sampled_from(list(FAMILIES)), JSON_VALUES)
def test_any_value_in_any_key_is_counted_or_refused_in_one_line(data, family, value):
    key = data.draw(st.sampled_from([*FAMILIES[family].defaults, *GENERAL_KEYS]))
    architecture = data.draw(st.sampled_from(architectures()[family]))
    try:
        model = count(config(architecture, model_type=family) | {key: value}, route="closed-form")
    except ValueError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert json.loads(report(model, form="json"))["total"] == model.total > 0


@pytest.mark.parametrize("family", FAMILIES)
def test_a_billion_layers_are_never_listed(family):
    def total(n_layers):
        return count({"model_type": family}, n_layers=n_layers).total

    assert total(10**9) == total(10) + (10**9 - 10) * (total(11) - total(10))


def test_the_books_names_work_for_every_shape_of_model():
    assert count("gpt2", d_model=1024, n_layers=24, n_heads=16).total == count("gpt2-medium").total
    assert count("base", d_model=1024, d_ff=4096, n_heads=16).total == count("big").total
    bart = count("bart-large", n_layers=2, d_ff=8).symbols
    assert [bart[symbol] for symbol in ("N_enc", "N_dec", "d_ff_enc", "d_ff_dec")] == [2, 2, 8, 8]
    assert "decoder" not in count(TransformerConfig(n_decoder_layers=0), n_layers=2)


def test_an_override_beats_an_alias_and_a_derived_key():
    assert count(config("GPT2Model", hidden_size=24), n_embd=48).symbols["d"] == 48
    assert count("gpt2", hidden_size=48).symbols["d"] == 48
    labelled = config("BertForTokenClassification", id2label={"0": "a"})
    assert count(labelled, num_labels=9).symbols["L"] == 9
    gated = count(config("T5Model", is_gated_act=False), feed_forward_proj="gated-gelu")
    assert "encoder/layers/feed-forward/gate" in gated
    resaved = config("T5ForConditionalGeneration", scale_decoder_outputs=False)
    assert count(resaved, tie_word_embeddings=True)["output"].total == 0


def test_an_override_that_changes_nothing_says_so():
    assert count("qwen3-30b-a3b", d_ff=8).notes == ("d_ff does not enter this model's count.",)
    assert count("qwen3-8b", d_ff=8).notes == ()
    assert "No layer has the window" in count("qwen3-8b", sliding_window=8).notes[0]


@pytest.mark.parametrize(
    ("preset", "overrides", "message"),
    [
        ("gpt2", {"n_embed": 8}, "did you mean n_embd"),
        ("mistral-7b", {"mlp_bias": True}, '"mlp_bias" is not a setting that sizes mistral'),
        ("gpt2", {"architecture": "BertModel"}, "not a class of gpt2"),
        ("base", {"d_modle": 8}, "did you mean d_model"),
        ("base", {"d_model": 510}, "not divisible"),
        ("base", {"d_ff": 10**30}, "too large"),
        ("gpt2", {"n_layers": 2.5}, "n_layer=2.5"),
    ],
)
def test_bad_overrides_are_refused(preset, overrides, message):
    with pytest.raises(ValueError, match=message):
        count(preset, **overrides)


def test_numpy_sizes_do_not_overflow():
    assert count("gpt3", n_layers=np.int32(96)).total == count("gpt3").total


def test_the_courses_own_config_can_be_a_file(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(asdict(TransformerConfig.big())))
    assert count(tmp_path).total == 214_245_376


def test_a_local_model_wins_over_a_preset_of_the_same_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gpt2").mkdir()
    assert count("GPT-2").total == count("gpt2").total == 124_439_808
    (tmp_path / "gpt2" / "config.json").write_text('{"model_type": "bert"}')
    assert count("gpt2").name == "BertModel"


def test_a_new_name_for_a_known_design_is_counted_by_its_class():
    renamed = {**PRESETS["kimi-k2"], "model_type": "kimi_k2"}
    model = count(renamed, n_layers=61)
    assert (model.route, model.total) == ("closed-form", 1_026_408_209_408)
    assert "counted as deepseek_v3" in model.notes[0]
    assert count(renamed, architecture="DeepseekV3Model").total == model.total - 163_840 * 7168


def test_a_known_class_is_not_given_its_defaults_when_the_sizes_lie_elsewhere():
    nested = config("LlamaForCausalLM", model_type="mine", text_config={"hidden_size": 8})
    with pytest.raises(ValueError, match="no closed form"):
        count(nested, route="closed-form")


def test_a_config_from_before_model_type():
    old = {key: value for key, value in PRESETS["bert-base"].items() if key != "architectures"}
    assert count(old, model_type="bert").total == 109_482_240
    assert count(old, architecture="BertForMaskedLM").total == 109_514_298
    with pytest.raises(ValueError, match="--set model_type="):
        count(old)
    assert count(old | {"type_vocab_size": 2}).total == 109_482_240
    assert "counted as a BERT" in count(old | {"type_vocab_size": 2}).notes[0]
