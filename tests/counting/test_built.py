"""The route through transformers. Most cases call the builder here, to spare a process each."""

import csv
import json

import pytest
import torch
import transformers
from counting.random_configs import build
from counting.test_weights import OPT, PACKED, live, refusal, store

from course_lib.counting import architectures, count, report
from course_lib.counting.routes import builder, built

pytestmark = pytest.mark.slow


@pytest.fixture
def here(monkeypatch, tmp_path_factory):
    def ask(request):
        question, answer = (tmp_path_factory.mktemp("built") / name for name in "qa")
        question.write_text(request)
        builder.main(str(question), str(answer))
        return json.loads(answer.read_text())

    monkeypatch.setattr(built, "_ask", ask)


def test_a_design_with_no_closed_form_in_a_process_that_runs_none_of_its_code(
    tmp_path, monkeypatch
):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for name in ("own", "torch", "transformers", "json"):
        (tmp_path / f"{name}.py").write_text(code)
    custom = {"auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    custom |= {"trust_remote_code": True, "attn_implementation": "someone/kernel"}
    (tmp_path / "config.json").write_text(json.dumps(OPT | custom))
    monkeypatch.chdir(tmp_path)
    counted = count(".")
    assert (counted.route, counted.total) == ("transformers", live(build(OPT, "cpu")))
    assert counted["lm_head"].tied_to == "model.decoder.embed_tokens"
    assert counted.active is None and "auto_map" in report(counted)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("MAX_SECONDS", 0, "over 0 s"), ("MAX_BYTES", 5e7, "0.05 GB")]
)
def test_the_process_is_ended_at_its_limits(monkeypatch, limit, value, cause):
    import psutil

    before = set(psutil.Process().children())
    monkeypatch.setattr(built, limit, value)
    assert cause in refusal(OPT)
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize("layers", [10**9, -1, 0, 2.5])
def test_an_impossible_depth_is_refused_before_anything_is_started(monkeypatch, layers):
    monkeypatch.delattr(built, "_ask")
    assert f"num_hidden_layers={layers}" in refusal(OPT | {"num_hidden_layers": layers})
    nested = {"model_type": "llava", "text_config": {"num_hidden_layers": layers}}
    assert f"num_hidden_layers={layers}" in refusal(nested)


def test_without_transformers_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(built, "find_spec", lambda name: None if name == "transformers" else name)
    assert '"OPTForCausalLM"' in refusal(OPT) and "`pip install transformers`" in refusal(OPT)


@pytest.mark.parametrize("family", architectures())
def test_the_kinds_read_from_names_are_those_of_the_closed_form(here, family):
    config = {"model_type": family, "architectures": [architectures()[family][1]]}
    assert count(config, route="transformers").by_kind() == count(config).by_kind()


@pytest.mark.parametrize("prefix", ["T5", "MT5", "UMT5", "LongT5"])
def test_an_untied_t5_of_any_kind_is_counted_as_from_pretrained_loads_it(here, tmp_path, prefix):
    sizes = {"vocab_size": 20, "d_model": 8, "d_kv": 4, "d_ff": 6, "num_layers": 1, "num_heads": 2}
    name = f"{prefix}ForConditionalGeneration"
    config = {"model_type": prefix.lower(), "architectures": [name], **sizes}
    model = build(config, "cpu")
    tied = count(config, route="transformers")
    assert tied.total == live(model) and "only the weights can say" in report(tied)

    model.lm_head.weight = torch.nn.Parameter(torch.randn(20, 8))
    model.save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))
    loaded = getattr(transformers, name).from_pretrained(tmp_path)
    assert count(tmp_path, route="transformers").total == live(loaded) == tied.total + 20 * 8
    resaved = config | {"scale_decoder_outputs": False}
    assert "scale_decoder_outputs" in refusal(resaved, route="transformers")


def test_a_config_as_transformers_5_saves_infinity(here, tmp_path):
    config = transformers.Mamba2Config(num_hidden_layers=2)
    config.save_pretrained(tmp_path)
    with torch.device("meta"):
        assert count(tmp_path).total == live(transformers.Mamba2Model(config))


def test_quantised_weights_are_counted_from_their_config(here, tmp_path):
    store(tmp_path, PACKED["MXFP4"], OPT | {"quantization_config": {"quant_method": "mxfp4"}})
    counted = count(tmp_path)
    assert (counted.route, counted.total) == ("transformers", live(build(OPT)))
    assert "The weights were not counted" in report(counted)
    assert "before quantisation" in report(counted)
    store(tmp_path, PACKED["MXFP4"], {"model_type": "mine"})
    assert "no such class" in refusal(tmp_path) and "quantised" in refusal(tmp_path)


def test_changes_reach_inside_a_model_with_two_towers(here):
    text = {"model_type": "llama", "hidden_size": 64, "num_hidden_layers": 2}
    vision = {"model_type": "clip_vision_model", "num_hidden_layers": 2}
    config = {"model_type": "llava", "architectures": ["LlavaForConditionalGeneration"]}
    config |= {"text_config": text, "vision_config": vision}
    changed = config | {
        "text_config": text | {"num_hidden_layers": 5},
        "vision_config": vision | {"num_hidden_layers": 3},
    }
    counted = count(config, n_layers=5, **{"vision_config.num_hidden_layers": 3})
    assert counted.total == live(build(changed))
    assert text["num_hidden_layers"] == vision["num_hidden_layers"] == 2
    assert "did you mean hidden_size" in refusal(OPT, hiden_size=8)
    assert "text_config.num_hidden_layers=5; vision_config.num" in report(counted)
    assert '"d_ff" is not in its config' in refusal(config, d_ff=8)
    alone = build({**text, "architectures": ["LlamaModel"]})
    assert count(config, architecture="LlamaModel").total == live(alone)


@pytest.mark.parametrize("n_layers", [1, 5])
def test_a_list_of_the_layers_types_follows_their_number(here, n_layers):
    saved = transformers.GptOssConfig(num_hidden_layers=2).to_dict()
    with torch.device("meta"):
        model = transformers.GptOssModel(transformers.GptOssConfig(num_hidden_layers=n_layers))
    assert count(saved, n_layers=n_layers).total == live(model)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "llama", "architectures": ["LLaMAForCausalLM"]}, "LlamaForCausalLM"),
        ({"model_type": "tea"}, 'model_type="tea"'),
        ({"model_type": "bert", "architectures": ["BertForTeaLeaves"]}, '"BertForTeaLeaves"'),
        ({"model_type": "opt", "architectures": ["pipeline"]}, "no such class"),
        ({"model_type": "opt", "architectures": ["OPTPreTrainedModel"]}, "no such class"),
        ({"model_type": "tea", "architectures": ["LlamaModel"], "width": 8}, "which this is not"),
        (OPT | {"hidden_size": -16}, "could not build it"),
        (OPT | {"hidden_size": "16"}, "hidden_size"),
        (OPT | {"pruned_heads": {"0": [1]}}, "pruned_heads"),
    ],
)
def test_what_transformers_cannot_build_is_refused_by_name(here, config, cause):
    assert cause in refusal(config)


@pytest.mark.parametrize(("folder", "n_configs"), [("configs", 52), ("configs/recent", 16)])
def test_published_configs_are_exact_or_refused_by_name(here, reference_data, folder, n_configs):
    with open(reference_data / folder / "expected.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == n_configs
    for row in rows:
        path = reference_data / folder / f"{row['name']}.json"
        if not row["parameters"]:
            assert row["architecture"] in refusal(path)
            continue
        for model in (count(path), count(path, route="transformers")):
            assert (model.name, model.total) == (row["architecture"], int(row["parameters"]))
