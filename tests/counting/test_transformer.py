import csv
from dataclasses import fields, replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.config import ACTIVATIONS, POSITION_SCHEMES, TransformerConfig
from course_lib.counting import count_parameters
from course_lib.counting.tree import walk
from course_lib.model import Transformer

FIELDS = {
    "vocab_size": st.integers(1, 50),
    "d_model": st.integers(1, 40),
    "n_heads": st.integers(1, 5),
    "d_ff": st.integers(1, 40),
    "n_encoder_layers": st.integers(0, 3),
    "n_decoder_layers": st.integers(0, 3),
    "d_k": st.none() | st.integers(1, 9),
    "d_v": st.none() | st.integers(1, 9),
    "bias": st.booleans(),
    "tie_embeddings": st.booleans(),
    "output_bias": st.booleans(),
    "norm_first": st.booleans(),
    "dropout": st.sampled_from([0.0, 0.1]),
    "positions": st.sampled_from(POSITION_SCHEMES),
    "max_length": st.integers(9, 30),
    "activation": st.sampled_from(ACTIVATIONS),
    "norm_eps": st.sampled_from([1e-5, 1e-12]),
    "scale_embeddings": st.booleans(),
    "embedding_norm": st.booleans(),
    "n_segments": st.integers(0, 3),
}


@st.composite
def configs(draw):
    values = draw(st.fixed_dictionaries(FIELDS))
    if None in (values["d_k"], values["d_v"]):
        values["d_model"] *= values["n_heads"]
    if values["positions"] == "rope":
        values["d_model"] *= 2
        values["d_k"] = values["d_k"] and 2 * values["d_k"]
    if not values["n_encoder_layers"]:
        values["n_decoder_layers"] += 1
    return TransformerConfig(**values)


def part_that_holds(parameter_name):
    """encoder.layers.0.around_feed_forward.norm.gain is in encoder/layers/feed-forward norm."""
    words = [w for w in parameter_name.split(".") if w not in ("weight", "bias", "gain")]
    path = "/".join(word for word in words if not word.isdigit())
    if "around_" in path:
        path = path.replace("around_", "").replace("/norm", " norm")
    path = path.replace("/embedding", " embedding").replace("final_norm", "final norm")
    return path.replace("_", "-")


def test_the_property_test_varies_every_field():
    assert set(FIELDS) == {field.name for field in fields(TransformerConfig)}


@pytest.mark.slow
@settings(max_examples=150)
@given(configs())
def test_every_part_equals_the_live_model(config):
    with torch.device("meta"):
        model = Transformer(config)
    live = {}
    for name, parameter in model.named_parameters():
        path = part_that_holds(name)
        live[path] = live.get(path, 0) + parameter.numel()
    tree = count_parameters(config)
    assert {"/".join(row.path): row.in_all for row in walk(tree) if row.part.own} == live
    assert tree.total == tree.active == sum(tree.by_kind().values()) == sum(live.values())


@given(configs())
def test_every_formula_evaluates_to_its_count(config):
    tree = count_parameters(config)
    for row in walk(tree):
        python = row.part.formula.replace("·", "*").replace("²", "**2")
        assert eval(python, tree.symbols) == row.part.total


def test_both_exact_columns_of_the_papers_table(reference_data):
    with open(reference_data / "data" / "paper-table-3.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 20
    for row in rows:
        sizes = {key: int(row[key]) for key in ("d_model", "d_ff", "d_k", "d_v")}
        layers = dict.fromkeys(("n_encoder_layers", "n_decoder_layers"), int(row["layers"]))
        for vocab_size in (37_000, 40_960):
            config = TransformerConfig(vocab_size, n_heads=int(row["heads"]), **sizes, **layers)
            assert count_parameters(config).total == int(row[f"exact_vocab_{vocab_size}"])


@pytest.mark.parametrize(
    ("config", "total"),
    [
        (TransformerConfig.base(), 63_082_496),
        (TransformerConfig.base(output_bias=True), 63_119_496),
        (TransformerConfig.big(output_bias=True), 214_282_376),
        (TransformerConfig.base(output_bias=True, tie_embeddings=False), 101_007_496),
        (TransformerConfig.base(vocab_size=40_960), 65_110_016),
    ],
)
def test_totals_worked_by_hand(config, total):
    assert count_parameters(config).total == total


def test_parts_of_base_worked_by_hand():
    base = count_parameters(TransformerConfig.base())
    layer = base["encoder"]["layers"]
    assert (layer["attention"].total, layer["attention"].formula) == (1_050_624, "4·d² + 4·d")
    assert (layer["attention norm"].total, layer["feed-forward"].total) == (1_024, 2_099_712)
    assert (base["encoder"].total, base["decoder"].total) == (18_914_304, 25_224_192)
    assert base["output"].tied_to == "encoder embedding"


def test_a_billion_layers_are_never_listed():
    config = replace(TransformerConfig.base(), n_encoder_layers=10**9)
    assert count_parameters(config)["encoder"].total == 3_152_384 * 10**9


def test_a_name_is_not_a_config():
    with pytest.raises(ValueError, match=r"count\(\) takes names"):
        count_parameters("base")
