"""The route through the weights' headers, against torch's own count of the model that was saved."""

import json
import random

import numpy as np
import pytest
import torch
from counting.random_configs import build
from hypothesis import given, settings
from hypothesis import strategies as st
from mock_hub import serving
from safetensors.torch import load_file, save_file, save_model
from torch import nn

from course_lib import hub
from course_lib.counting import costs, count, group, report
from course_lib.counting.routes import headers
from course_lib.counting.routes.tensors import Tensor, parts_of
from course_lib.counting.tree import walk
from course_lib.training import Translator

OPT = {
    "model_type": "opt",
    "architectures": ["OPTForCausalLM"],
    **{"vocab_size": 50, "hidden_size": 16, "ffn_dim": 24, "word_embed_proj_dim": 16},
    **{"num_hidden_layers": 3, "num_attention_heads": 2, "max_position_embeddings": 20},
}
OWN = {"model_type": "mine", "architectures": ["Mine"]}


def live(model):
    return sum(parameter.numel() for parameter in model.parameters())


def store(folder, tensors, config=None, filename="model.safetensors"):
    folder.mkdir(exist_ok=True)
    save_file(tensors, folder / filename)
    if config:
        (folder / "config.json").write_text(json.dumps(config))
    return folder


def refusal(source, **options):
    with pytest.raises(ValueError) as raised:
        count(source, **options)
    [line] = str(raised.value).splitlines()
    return line


@pytest.fixture
def sharded(tmp_path):
    model = build(OPT, "cpu")
    model.save_pretrained(tmp_path, max_shard_size="6KB")
    (tmp_path / "config.json").unlink()
    shards = sorted(tmp_path.glob("model-*"))
    assert len(shards) > 3
    return tmp_path, shards, live(model)


class Learners(nn.Module):
    def __init__(self):
        super().__init__()
        self.token_embedding = nn.Embedding(30, 8)
        self.blocks = nn.ModuleList(nn.TransformerEncoderLayer(8, 2, 12) for _ in range(11))
        self.steady = nn.BatchNorm1d(8)
        self.temperature = nn.Parameter(torch.tensor(1.0))
        self.head = nn.Linear(8, 30, bias=False)
        self.head.weight = self.token_embedding.weight
        self.register_buffer("mask", torch.ones(9, 9).tril())
        self.register_buffer("places", torch.arange(9))


@pytest.mark.parametrize("config", [None, {"width": 8}, OWN])
@pytest.mark.parametrize("filename", ["model.safetensors", "my model (1).safetensors"])
def test_a_learners_own_design(tmp_path, config, filename):
    model = Learners()
    save_model(model, tmp_path / filename)
    (tmp_path / f"._{filename}").write_bytes(b"\0\5\26\7")
    if config:
        (tmp_path / "config.json").write_text(json.dumps(config))
    for counted in (count(tmp_path), count(tmp_path / filename)):
        assert (counted.route, counted.total) == ("weights", live(model))
        assert (counted["blocks"].repeats, counted["blocks"].each) == (11, live(model.blocks[0]))
        assert counted.by_kind()["attention"] == 11 * live(model.blocks[0].self_attn)
        assert f"Left out: {81 + 9 + 8 + 8 + 1} stored numbers" in report(counted)
        assert "what is stored" in report(counted)


def test_shards_by_their_index_their_folder_or_any_one_of_them(sharded):
    folder, shards, total = sharded
    index = folder / "model.safetensors.index.json"
    assert [count(source).total for source in (folder, index, shards[1])] == [total] * 3
    assert count(folder)["model.decoder/layers"].repeats == 3
    index.unlink()
    assert count(folder).total == total


def test_a_second_copy_of_the_weights_is_not_added(sharded):
    folder, shards, total = sharded
    (folder / "consolidated.safetensors").write_bytes(shards[0].read_bytes())
    assert count(folder).total == total
    (folder / "consolidated.safetensors").rename(folder / "copy.safetensors")
    (folder / "model.safetensors.index.json").unlink()
    assert "several sets of weights" in refusal(folder)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-1], "its header says"),
        (lambda data: data[:20], "cut short"),
        (lambda data: b"", "damaged"),
        (lambda data: b"\xff" * 8 + data[8:], "cut short"),
        (lambda data: data.replace(b'"shape":[16', b'"shape":[61'), "header cannot be read"),
        (lambda data: data.replace(b'"dtype"', b'"dtipe"'), "header cannot be read"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda data: b"GGUF\3\0\0\0" + bytes(50), "a GGUF file"),
        (None, "is missing"),
    ],
)
def test_a_faulty_shard_is_named_and_never_gives_a_smaller_count(sharded, spoil, cause):
    folder, shards, _ = sharded
    shard = shards[2]
    shard.write_bytes(spoil(shard.read_bytes())) if spoil else shard.unlink()
    assert cause in refusal(folder) and shard.name in refusal(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda places: places | {"extra": "../other.safetensors"}, "points outside"),
        (lambda places: places | {"extra": min(places.values())}, "which no shard holds"),
        (lambda places: list(places), "no readable weight_map"),
        (lambda places: {str(n): f"{n}.safetensors" for n in range(2001)}, "2,000 shards"),
    ],
)
def test_a_faulty_index(sharded, change, cause):
    index = sharded[0] / "model.safetensors.index.json"
    index.write_text(
        json.dumps({"weight_map": change(json.loads(index.read_text())["weight_map"])})
    )
    assert cause in refusal(sharded[0])


def zeros(*shape, dtype=torch.float16):
    return torch.zeros(*shape, dtype=dtype)


PACKED = {
    "GPTQ or AWQ": {"q.qweight": zeros(4, 32, dtype=torch.int32), "q.scales": zeros(1, 32)},
    "bitsandbytes": {"q.weight": zeros(512, 1, dtype=torch.uint8), "q.weight.absmax": zeros(16)},
    "four to a float": {"q.weight": zeros(256, 1), "q.weight.absmax": zeros(16)},
    "MXFP4": {"experts.up_blocks": zeros(2, 8, 1, 16, dtype=torch.uint8)},
    "MLX": {"q.weight": zeros(32, 4, dtype=torch.uint32), "q.scales": zeros(32, 1)},
    "in 64 bits": {"q.weight": zeros(32, 2, dtype=torch.int64)},
    "under any name": {"q.codes": zeros(32, 4, dtype=torch.int16)},
    "float4": {"q.weight": torch.empty(32, 16, dtype=torch.float4_e2m1fn_x2)},
}


@pytest.mark.parametrize("method", PACKED)
def test_packed_weights_are_never_a_count(tmp_path, method):
    store(tmp_path, {"embedding.weight": zeros(10, 32), **PACKED[method]})
    assert "quantised" in refusal(tmp_path)


def test_nor_are_weights_that_only_the_config_calls_quantised(tmp_path):
    store(tmp_path, {"q.data": zeros(8)}, OWN | {"quantization_config": {"quant_method": "new"}})
    assert "quantised" in refusal(tmp_path, route="weights")


def test_float8_is_not_packed_but_its_scales_are_no_parameters(tmp_path):
    tensors = {"q.weight": zeros(8, 8, dtype=torch.float8_e4m3fn), "router.scale": zeros(8)}
    scales = {"q.weight_scale_inv": zeros(2, 2), "q.input_scale": zeros(1), "k_scale": zeros(1)}
    counted = count(store(tmp_path, tensors | scales))
    assert counted.total == 64 + 8
    assert "Left out: 6 stored numbers in the scales" in report(counted)


def test_a_known_family_keeps_its_closed_form_unless_the_weights_are_asked_for(tmp_path):
    store(tmp_path, {"weight": zeros(3, 5)}, {"model_type": "gpt2"})
    assert count(tmp_path).route == "closed-form"
    assert count(tmp_path, route="weights").total == 15
    assert "leave out n_layers" in refusal(tmp_path, route="weights", n_layers=2)
    assert "holds no weights" in refusal(tmp_path / "config.json", route="weights")
    assert "choose from closed-form" in refusal(tmp_path, route="guess")


def test_the_weights_settle_what_a_config_leaves_open(tmp_path):
    store(tmp_path, {"weight": zeros(3, 5)}, {"model_type": "bert", "pruned_heads": {"0": [1]}})
    assert count(tmp_path).total == 15
    assert "pruned_heads" in count(tmp_path).notes[-1]


def test_a_tied_matrix_that_is_stored_twice_is_said_to_be(tmp_path):
    tensors = {"embed.weight": zeros(9, 4), "lm_head.weight": zeros(9, 4)}
    counted = count(store(tmp_path, tensors, OWN | {"tie_word_embeddings": True}))
    assert counted.total == 72 and "stored as well, so its 36 numbers" in report(counted)


def test_a_table_that_may_be_fixed_is_counted_and_pointed_out(tmp_path):
    counted = count(store(tmp_path, {"positions.pe": zeros(1, 50, 4), "out.weight": zeros(4)}))
    assert counted.total == 204 and "not learned: 200 numbers" in report(counted)


def test_weights_one_folder_down_are_pointed_out(tmp_path):
    store(tmp_path / "checkpoint-500", {"weight": zeros(3)})
    assert "checkpoint-500" in refusal(tmp_path)
    counted = count(store(tmp_path, {"weight": zeros(5)}))
    assert counted.total == 5 and "checkpoint-500" in report(counted)


def test_a_translators_checkpoint_without_its_optimiser(repository):
    folder = repository / "tests/released/0.1.0/translator/stopped"
    assert count(folder).total == live(Translator.load(folder, "cpu").model)


@pytest.mark.parametrize(("filename", "named"), [("q4.gguf", "GGUF"), ("model.pt", "pickle")])
def test_a_folder_of_another_format(tmp_path, filename, named):
    (tmp_path / filename).write_bytes(b"")
    assert named in refusal(tmp_path)


def test_a_local_folder_of_weights_wins_over_a_preset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store(tmp_path / "base", {"weight": zeros(3, 5)})
    assert count("base").total == 15


def test_what_the_route_cannot_know_is_left_out_in_every_form(tmp_path):
    counted = count(store(tmp_path, {"experts.0.weight": zeros(3, 5)}))
    cost = costs(counted, precision="float16")
    assert counted.active is cost.forward_flops is cost.training_flops is cost.cache_bytes is None
    assert (cost.weight_bytes, cost.training_bytes) == (30, 240)
    known, unknown = json.loads(report(count("gpt2"), counted, form="json"))
    assert known.keys() == unknown.keys() and known["costs"].keys() == unknown["costs"].keys()
    assert (known["route"], unknown["route"], unknown["active"]) == ("closed-form", "weights", None)
    assert "forward pass" not in report(counted)
    assert report(count("gpt2"), counted).count("not known") == 4
    for form in ("text", "json", "csv"):
        assert "cannot know the active parameters" in report(counted, form=form)


def test_a_tensors_name_stays_text(tmp_path):
    counted = count(store(tmp_path, {"=1+1.weight": zeros(2), "a\x1b[2J\n.weight": zeros(2)}))
    assert ",'=1+1," in report(counted, form="csv")
    assert "\x1b" not in report(counted)


STEPS = st.sampled_from(["layers", "0", "1", "2", "01", "10", "weight", "bias", "attn", "é", ""])


@settings(max_examples=300)
@given(st.dictionaries(st.lists(STEPS, max_size=5).map(".".join), st.lists(st.integers(0, 3))))
def test_every_tensor_is_in_the_tree_once_whatever_its_name_and_place(shapes):
    tensors = [Tensor(name, tuple(shape[:4])) for name, shape in shapes.items()]
    random.Random(0).shuffle(tensors)
    tree = group("model", *parts_of(tensors))
    assert tree.total == sum(np.zeros(tensor.shape).size for tensor in tensors)
    assert sum(tree.by_kind().values()) == tree.total
    assert sum(row.in_all for row in walk(tree) if not row.part.children) == tree.total


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_HEADER_BYTES", "header of"), ("MAX_TENSORS", "limit of 10 tensors")]
)
def test_limits(sharded, monkeypatch, limit, cause):
    monkeypatch.setattr(headers, limit, 10)
    assert cause in refusal(sharded[0])


@pytest.mark.parametrize("first_read", [30, headers.FIRST_READ])
def test_of_a_hub_model_only_the_headers_are_sent(
    sharded, tmp_path_factory, monkeypatch, first_read
):
    folder, shards, total = sharded
    tensors = load_file(shards[0]) | {"large.weight": zeros(2000, 2000)}
    save_file(tensors, shards[0])
    (folder / "config.json").write_text(json.dumps(OWN))
    monkeypatch.setattr(headers, "FIRST_READ", first_read)
    with serving({"someone/model": folder}, tmp_path_factory.mktemp("cache")) as mock:
        assert count("someone/model").total == total + 2000 * 2000
        assert mock.bytes_sent < 200_000
        mock.refusals[shards[1].name] = (503, {})
        assert "later" in refusal("someone/model", route="weights")


def test_a_hub_model_with_no_config_or_with_nothing(tmp_path):
    repos = {"a/bare": store(tmp_path / "bare", {"weight": zeros(3, 5)}), "a/empty": {"x": b"x"}}
    with serving(repos, tmp_path / "cache"):
        assert count("a/bare").total == 15
        assert "has no config.json" in refusal("a/empty")


@pytest.mark.pretrained
@pytest.mark.parametrize("name", [hub.GPT2, hub.SMOLLM2])
def test_published_weights_agree_with_the_closed_form_kind_by_kind(name):
    stored, described = count(name, route="weights"), count(name)
    assert (stored.route, described.route) == ("weights", "closed-form")
    assert stored.by_kind() == described.by_kind()
