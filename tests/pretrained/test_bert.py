import json
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from course_lib import hub
from course_lib.pretrained import fill_mask, load_encoder, load_masked_lm
from course_lib.tokenization import WordPiece

SIZES = {
    "vocab_size": 41,
    "hidden_size": 24,
    "num_attention_heads": 3,
    "intermediate_size": 17,
    "num_hidden_layers": 2,
    "max_position_embeddings": 13,
}
IDS = torch.randint(41, (3, 7), generator=torch.Generator().manual_seed(0))
MASK = torch.arange(7) < torch.tensor([[7], [4], [1]])


def saved(folder, kind="BertModel", max_shard_size="1GB", **changes):
    """A small random BERT from transformers, in which no gain is 1 and no bias 0."""
    torch.manual_seed(0)
    model = getattr(transformers, kind)(transformers.BertConfig(**SIZES | changes)).eval()
    for parameter in model.parameters():
        parameter.data.normal_(std=0.4)
    model.save_pretrained(folder, max_shard_size=max_shard_size)
    return model


def edit_tensors(folder, edit):
    path = folder / "model.safetensors"
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    save_file(edit(tensors), path)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def assert_same_states(source, theirs, ids=IDS, mask=MASK):
    ours = load_encoder(source)
    assert not ours.training
    with torch.no_grad():
        expected = theirs.base_model(ids, attention_mask=mask).last_hidden_state
        torch.testing.assert_close(ours(ids, mask), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "kind",
    [
        "BertModel",
        "BertForMaskedLM",
        "BertForPreTraining",
        "BertForSequenceClassification",
        "BertForTokenClassification",
        "BertForQuestionAnswering",
    ],
)
def test_any_head_loads(tmp_path, kind):
    assert_same_states(tmp_path, saved(tmp_path, kind))


@pytest.mark.parametrize(
    "changes",
    [
        {"hidden_act": name}
        for name in ("relu", "gelu_python", "gelu_new", "gelu_fast", "gelu_pytorch_tanh")
    ]
    + [{"layer_norm_eps": 0.1}, {"type_vocab_size": 1}, {"max_shard_size": "8KB"}],
    ids=str,
)
def test_settings_are_honoured(tmp_path, changes):
    assert_same_states(tmp_path, saved(tmp_path, **changes))


def test_old_names_and_a_config_saved_on_windows(tmp_path):
    theirs = saved(tmp_path, "BertForMaskedLM")

    def old(name):
        return name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    edit_tensors(tmp_path, lambda tensors: {old(name): t for name, t in tensors.items()})
    config = tmp_path / "config.json"
    config.write_text(config.read_text(), encoding="utf-16", newline="\r\n")
    assert_same_states(tmp_path, theirs)


@pytest.mark.parametrize("named", [[], ["architectures"]])
def test_a_config_from_before_model_type(tmp_path, named):
    theirs = saved(tmp_path, "BertForMaskedLM")
    path = tmp_path / "config.json"
    settings = json.loads(path.read_text())
    keys = [*SIZES, "hidden_act", "type_vocab_size", *named]
    path.write_text(json.dumps({key: settings[key] for key in keys}))
    assert_same_states(tmp_path, theirs)
    torch.testing.assert_close(load_masked_lm(tmp_path)(IDS), theirs(IDS).logits, atol=1e-4, rtol=0)


def test_half_precision_is_widened(tmp_path):
    theirs = saved(tmp_path).bfloat16().float()
    edit_tensors(tmp_path, lambda tensors: {name: t.bfloat16() for name, t in tensors.items()})
    assert_same_states(tmp_path, theirs)


@pytest.mark.parametrize("tied", [True, False])
def test_masked_lm_logits_with_two_segments(tmp_path, tied):
    theirs = saved(tmp_path, "BertForMaskedLM", tie_word_embeddings=tied)
    ours = load_masked_lm(tmp_path)
    segments = (torch.arange(7) > 2).long().expand(3, 7)
    expected = theirs(IDS, attention_mask=MASK, token_type_ids=segments).logits
    torch.testing.assert_close(ours(IDS, MASK, segments=segments), expected, atol=1e-4, rtol=0)
    assert (ours.output.weight is ours.encoder.embedding.tokens) == tied


def test_a_missing_tensor_is_named(tmp_path):
    saved(tmp_path)
    name = "encoder.layer.1.output.dense.bias"
    edit_tensors(tmp_path, lambda tensors: {k: t for k, t in tensors.items() if k != name})
    with pytest.raises(ValueError, match=f"no tensor {name}"):
        load_encoder(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"intermediate_size": 18}, r"intermediate.dense.weight .* \(17, 24\).* \(18, 24\)"),
        ({"model_type": "roberta"}, "model_type='roberta'"),
        ({"model_type": None, "architectures": ["RobertaModel"]}, "model_type=None"),
        ({"model_type": None, "architectures": None, "pad_token_id": 1}, "model_type=None"),
        ({"hidden_act": "silu"}, "hidden_act='silu'"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"is_decoder": True}, "is_decoder"),
        ({"auto_map": {"AutoModel": "custom.Model"}}, "auto_map"),
        ({"num_attention_heads": 5}, "config.json .* not divisible"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(tmp_path, changes, message):
    saved(tmp_path)
    edit_config(tmp_path, **changes)
    with pytest.raises(ValueError, match=message):
        load_encoder(tmp_path)


def test_damaged_and_pickled_files_are_refused(tmp_path):
    saved(tmp_path)
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(ValueError, match="damaged"):
        load_encoder(tmp_path)
    weights.rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(ValueError, match=r"no model\.safetensors"):
        load_encoder(tmp_path)
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(ValueError, match="not valid JSON"):
        load_encoder(tmp_path)


def test_an_over_long_input_and_a_missing_head(tmp_path):
    saved(tmp_path)
    with pytest.raises(ValueError, match=r"14 tokens.* only 13"):
        load_encoder(tmp_path)(torch.zeros(1, 14, dtype=torch.long))
    with pytest.raises(ValueError, match="no head for masked tokens"):
        load_masked_lm(tmp_path)


@pytest.mark.slow
def test_transformers_is_not_imported(tmp_path):
    saved(tmp_path)
    program = (
        "import sys; from course_lib.pretrained import load_encoder; load_encoder(sys.argv[1]); "
        "assert 'transformers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


@pytest.mark.pretrained
def test_real_bert():
    folder = hub.fetch(hub.BERT, "model.safetensors").parent
    theirs = transformers.BertForMaskedLM.from_pretrained(folder).eval()
    their_tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    texts = ["a black dog on a blue [MASK].", "Naïve cafés [MASK] open late, don't they?", "[MASK]"]
    batch = their_tokenizer(texts, padding=True, return_tensors="pt")
    assert_same_states(hub.BERT, theirs, batch.input_ids, batch.attention_mask.bool())

    model, tokenizer = load_masked_lm(hub.BERT), WordPiece.from_pretrained(hub.BERT)
    pipeline = transformers.pipeline("fill-mask", theirs, tokenizer=their_tokenizer, device="cpu")
    for text in texts:
        tokens, probabilities = zip(*fill_mask(model, tokenizer, text), strict=True)
        expected = pipeline(text)
        assert list(tokens) == their_tokenizer.convert_ids_to_tokens([e["token"] for e in expected])
        assert probabilities == pytest.approx([e["score"] for e in expected], abs=1e-4)
    with pytest.raises(ValueError, match="exactly one"):
        fill_mask(model, tokenizer, "nothing is hidden")
    with pytest.raises(ValueError, match="top=0"):
        fill_mask(model, tokenizer, "[MASK]", top=0)
