import json
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from small_models import greedy, random_gpt2, random_llama

from course_lib import hub
from course_lib.corpus import python_manual
from course_lib.counting import count
from course_lib.generation import generate
from course_lib.pretrained import load_language_model
from course_lib.tokenization import BPE

IDS = torch.randint(50, (2, 40), generator=torch.Generator().manual_seed(0))
families = pytest.mark.parametrize("make", [random_gpt2, random_llama])


@torch.no_grad()
def gap(ours, theirs, ids=IDS):
    return float((ours(ids) - theirs(ids).logits).abs().max())


def edit(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def edit_tensors(folder, change):
    tensors = {name: x.clone() for name, x in load_file(folder / "model.safetensors").items()}
    change(tensors)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})


@families
@pytest.mark.parametrize("seed", range(8))
def test_a_random_model_gives_transformers_logits_and_text(make, seed, tmp_path):
    dtype = [torch.float32, torch.bfloat16, torch.float16][seed % 3]
    make(seed).to(dtype).save_pretrained(tmp_path, max_shard_size="2KB" if seed % 2 else "1GB")
    assert (tmp_path / "model.safetensors.index.json").exists() == bool(seed % 2)
    theirs = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=torch.float32)
    ours = load_language_model(tmp_path)
    assert not ours.training and {p.dtype for p in ours.parameters()} == {torch.float32}
    assert sum(p.numel() for p in ours.parameters()) == theirs.num_parameters()
    assert gap(ours, theirs) < 1e-4
    prompt = IDS[0, :5].tolist()
    assert generate(ours, prompt, 20) == greedy(theirs, prompt, 20)
    assert generate(ours, prompt, 20, cache=False) == greedy(theirs, prompt, 20)


def test_the_base_of_rope_is_read_where_older_files_have_it(tmp_path):
    theirs = random_llama(rope_theta=77.0)
    theirs.save_pretrained(tmp_path)
    edit(tmp_path, rope_parameters=None, rope_scaling=None, rope_theta=77)
    assert gap(load_language_model(tmp_path), theirs) < 1e-4


@pytest.mark.parametrize("dropped", [{"model_type"}, {"model_type", "architectures"}])
def test_a_gpt2_config_from_before_model_type(tmp_path, dropped):
    theirs = random_gpt2()
    theirs.save_pretrained(tmp_path)
    path = tmp_path / "config.json"
    settings = json.loads(path.read_text())
    path.write_text(json.dumps({key: settings[key] for key in settings.keys() - dropped}))
    assert gap(load_language_model(tmp_path), theirs) < 1e-4


def test_rope_agrees_far_into_a_long_text(tmp_path):
    theirs = random_llama(num_hidden_layers=1, num_attention_heads=1, num_key_value_heads=1,
                          hidden_size=32, head_dim=32, max_position_embeddings=2000)  # fmt: skip
    theirs.save_pretrained(tmp_path)
    assert gap(load_language_model(tmp_path), theirs, IDS.flatten().repeat(25)[None]) < 1e-4


@families
def test_a_tied_table_is_found_under_either_name_or_both(make, tmp_path):
    theirs = make(tie_word_embeddings=True)
    theirs.save_pretrained(tmp_path)
    table = theirs.lm_head.weight.detach()
    edit_tensors(tmp_path, lambda tensors: tensors.update({"lm_head.weight": table}))
    ours = load_language_model(tmp_path)
    assert sum(p.numel() for p in ours.parameters()) == theirs.num_parameters()
    name = next(name for name, p in theirs.named_parameters() if p is theirs.lm_head.weight)
    edit_tensors(tmp_path, lambda tensors: tensors.pop(name))
    assert gap(load_language_model(tmp_path), theirs) < 1e-4


@families
def test_an_output_layer_of_its_own_is_used_though_the_config_says_tied(make, tmp_path):
    make(tie_word_embeddings=False).save_pretrained(tmp_path)
    edit(tmp_path, tie_word_embeddings=True)
    theirs = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    assert gap(load_language_model(tmp_path), theirs) < 1e-4


@pytest.mark.parametrize(
    ("make", "settings", "cause"),
    [
        (random_llama, {"model_type": "qwen2"}, "model_type='qwen2'.*'gpt2' or 'llama'"),
        (random_llama, {"model_type": None}, "model_type=None"),
        (random_llama, {"hidden_act": "gelu"}, "hidden_act='gelu'"),
        (random_llama, {"rope_scaling": {"type": "linear", "factor": 2}}, "rope_scaling.*linear"),
        (random_llama, {"rope_parameters": {"rope_type": "llama3"}}, "rope_type.*llama3"),
        (random_llama, {"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary"),
        (random_llama, {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        (random_llama, {"rope_interleaved": True}, "rope_interleaved"),
        (random_llama, {"sliding_window": 8}, "sliding_window=8"),
        (random_llama, {"quantization_config": {"bits": 4}}, "quantization_config"),
        (random_llama, {"auto_map": {"AutoModel": "own.Model"}}, "auto_map"),
        (random_llama, {"num_key_value_heads": 7}, "evenly"),
        (random_llama, {"hidden_size": "wide"}, "whole number"),
        (random_llama, {"intermediate_size": 5}, "has shape"),
        (random_llama, {"num_hidden_layers": 9}, "has no tensor"),
        (random_llama, {"num_hidden_layers": 10**12}, "GB of memory"),
        (random_llama, {"num_hidden_layers": 5000}, "5,000 layers"),
        (random_llama, {"vocab_size": 10**12}, "GB of memory"),
        (random_llama, {"vocab_size": 10**30}, "too large"),
        (random_gpt2, {"scale_attn_weights": False}, "scale_attn_weights"),
        (random_gpt2, {"scale_attn_by_inverse_layer_idx": True}, "inverse_layer_idx"),
        (random_gpt2, {"add_cross_attention": True}, "add_cross_attention"),
        (random_gpt2, {"activation_function": "tanh"}, "activation_function='tanh'"),
        (random_gpt2, {"is_causal": False}, "is_causal"),
    ],
)
def test_what_is_not_reproduced_is_refused_by_name(make, settings, cause, tmp_path):
    make().save_pretrained(tmp_path)
    edit(tmp_path, **settings)
    with pytest.raises(ValueError, match=cause) as error:
        load_language_model(tmp_path)
    assert "\n" not in str(error.value)


def test_a_tensor_that_the_config_leaves_out_is_not_ignored(tmp_path):
    random_llama(attention_bias=True).save_pretrained(tmp_path)
    edit(tmp_path, attention_bias=False)
    with pytest.raises(ValueError, match=r"the tensor layers\.0\.self_attn\.._proj\.bias"):
        load_language_model(tmp_path)


@pytest.mark.slow
def test_loading_and_writing_import_no_transformers(tmp_path):
    random_llama().save_pretrained(tmp_path)
    script = (
        "import sys; from course_lib import generation, pretrained; "
        "generation.generate(pretrained.load_language_model(sys.argv[1]), [1], 2); "
        "sys.exit('transformers' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 0


@pytest.mark.pretrained
@pytest.mark.parametrize("name", [hub.GPT2, hub.SMOLLM2])
def test_a_published_model_gives_transformers_logits_and_text(name):
    folder = hub.fetch(name, "config.json").parent
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    ours = load_language_model(name)
    prompt = BPE.from_pretrained(name).encode("In 1999, a black dog on a blue mat dreamt that")
    assert gap(ours, theirs, torch.tensor([prompt])) < 1e-3
    assert generate(ours, prompt, 16) == greedy(theirs, prompt, 16)
    assert sum(p.numel() for p in ours.parameters()) == count(name).total


@pytest.mark.pretrained
@torch.no_grad()
def test_on_a_long_text_gpt2_differs_from_transformers_only_by_rounding():
    """In float32 its logits, which pass 300 in size, can round by more than 1e-3."""
    ids = torch.tensor([BPE.from_pretrained(hub.GPT2).encode(python_manual()[:3000])[:256]])
    ours = load_language_model(hub.GPT2).double()(ids)
    folder = hub.fetch(hub.GPT2, "config.json").parent
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float64)
    assert (ours - theirs(ids).logits).abs().max() < 1e-8
