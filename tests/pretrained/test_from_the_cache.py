"""Every loader, on what the hub's client leaves in its cache: offline, in part, and damaged."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers
from click.testing import CliRunner
from huggingface_hub import constants, hf_hub_download, snapshot_download
from mock_hub import serving
from small_models import random_gpt2, shaken
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

from course_lib import hub, hub_network
from course_lib.cli.download import download
from course_lib.embeddings import WordVectors
from course_lib.generation.chat import ChatTemplate
from course_lib.pretrained import load_encoder, load_language_model, load_masked_lm
from course_lib.tokenization import Tokenizer

TEXT = "The black dog naps on the café's blue rug"
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "black", "dog"]
IDS = torch.tensor([[2, 5, 6, 7, 3]])
BERT, GPT2, PLAIN, CASED = (f"someone/{name}" for name in ("bert", "gpt2", "plain", "cased"))
INDEX = "model.safetensors.index.json"
LOADERS = {
    "encoder": (BERT, lambda name: load_encoder(name)(IDS).tolist()),
    "masked": (BERT, lambda name: load_masked_lm(name)(IDS).tolist()),
    "vectors": (BERT, lambda name: WordVectors.from_pretrained(name).table.tolist()),
    "wordpiece": (BERT, Tokenizer.from_pretrained),
    "vocab.txt": (PLAIN, Tokenizer.from_pretrained),
    "one file": (PLAIN, lambda name: load_encoder(name)(IDS).tolist()),
    "language": (GPT2, lambda name: load_language_model(name)(IDS).tolist()),
    "bpe": (GPT2, Tokenizer.from_pretrained),
    "chat": (GPT2, ChatTemplate.from_pretrained),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=8, num_hidden_layers=1, **sizes)
    bert = shaken(transformers.BertForMaskedLM(config), 0)
    bert.save_pretrained(root / BERT, max_shard_size="2KB")
    bert.save_pretrained(root / PLAIN)
    config.save_pretrained(root / CASED)
    (root / PLAIN / "vocab.txt").write_text("\n".join(WORDS))
    for name, words in [(BERT, WORDS), (CASED, [*WORDS, "The"])]:
        vocabulary = {word: n for n, word in enumerate(words)}
        pieces = BertWordPieceTokenizer(vocabulary, lowercase=name == BERT)
        pieces.save(str(root / name / "tokenizer.json"))
    (root / CASED / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    random_gpt2().save_pretrained(root / GPT2, max_shard_size="4KB")
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator([TEXT] * 2, vocab_size=270, show_progress=False)
    bpe.save(str(root / GPT2 / "tokenizer.json"))
    template = "{% for m in messages %}{{ m.content }}{% endfor %}"
    (root / GPT2 / "chat_template.jinja").write_text(template)
    assert (root / BERT / INDEX).exists() and (root / GPT2 / INDEX).exists()
    return root


@pytest.fixture
def mock(models, tmp_path):
    with serving(models, tmp_path / "cache") as mock:
        yield mock


@pytest.fixture
def unplug(mock, monkeypatch):
    """Cut the network, so that each try takes 10 s by a pretended clock. Return the tries."""

    def unplug():
        waits = []
        monkeypatch.setattr(hub_network, "_findings", {})
        monkeypatch.setattr(hub_network, "_probe", lambda *_: waits.append(10) or "; no network")
        monkeypatch.setattr(hub_network, "monotonic", lambda: sum(waits))
        return waits

    return unplug


@pytest.mark.parametrize("whole", [True, False], ids=["whole model", "file by file"])
@pytest.mark.parametrize("loader", LOADERS)
def test_what_the_client_cached_loads_offline(models, mock, unplug, loader, whole):
    name, load = LOADERS[loader]
    if whole:
        snapshot_download(name)
    else:  # This leaves no list of the model's files.
        for filename in mock.files(name):
            hf_hub_download(name, filename)
    waits = unplug()
    assert load(name) == load(models / name)
    weights_only = loader in ("encoder", "masked", "one file", "language")
    assert len(waits) <= (0 if weights_only else 1)


@pytest.mark.parametrize("loader", LOADERS)
def test_a_model_of_which_only_the_config_is_cached_blames_the_network(mock, unplug, loader):
    name, load = LOADERS[loader]
    hub.fetch(name, "config.json")
    waits = unplug()
    with pytest.raises(hub.OfflineError):
        load(name)
    assert len(waits) == 1


def test_a_cased_tokenizer_does_not_lose_its_capitals_for_want_of_its_settings(mock, monkeypatch):
    for filename in ("config.json", "tokenizer.json"):
        hf_hub_download(CASED, filename)
    with monkeypatch.context() as patch:
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(hub.OfflineError, match=r"tokenizer_config\.json"):
            Tokenizer.from_pretrained(CASED)
    assert Tokenizer.from_pretrained(CASED).encode("The dog") == [2, 8, 7, 3]


def test_a_busy_hub_is_not_taken_for_a_model_with_no_template(mock):
    mock.refusals["chat_template.jinja"] = 429, {}
    with pytest.raises(hub.HubError, match="try later"):
        ChatTemplate.from_pretrained(GPT2)


def test_word_vectors_fetch_only_the_shard_with_the_table(mock):
    WordVectors.from_pretrained(BERT)
    assert len({each.path for each in mock.requests if "-of-" in each.path}) == 1


DAMAGE = [
    ("one file", "model.safetensors"),
    ("encoder", "config.json"),
    ("masked", INDEX),
    ("vectors", "model-00002-*"),
    ("language", "model-00002-*"),
    ("wordpiece", "tokenizer.json"),
    ("chat", "chat_template.jinja"),
]


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.slow
@pytest.mark.parametrize(("loader", "pattern"), DAMAGE)
def test_the_remedy_for_a_file_cut_short_in_the_cache_works(models, mock, loader, pattern):
    name, load = LOADERS[loader]
    expected = load(name)
    cut_short(hub.fetch(name, next((models / name).glob(pattern)).name))
    with pytest.raises(ValueError, match="is damaged") as error:
        load(name)
    program, *arguments = shlex.split(re.search("run `(.+)`", str(error.value))[1])
    command = [shutil.which(program, path=Path(sys.executable).parent), *arguments]
    subprocess.run(command, env=mock.environment, check=True, capture_output=True)
    assert load(name) == expected


def test_a_tokenizer_cut_anywhere_names_the_command(mock):
    path = hub.fetch(GPT2, "tokenizer.json")
    whole = path.read_bytes()
    for content in (b"", whole[:100], whole[: whole.index("Ġ".encode()) + 1], bytes(500), b"{}"):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"`hf download {GPT2} tokenizer.json --force"):
            Tokenizer.from_pretrained(GPT2)


@pytest.mark.parametrize(("loader", "pattern"), DAMAGE)
def test_a_damaged_file_in_a_folder_is_left_as_it_is(models, tmp_path, loader, pattern):
    name, load = LOADERS[loader]
    folder = shutil.copytree(models / name, tmp_path / "mine")
    cut_short(path := next(folder.glob(pattern)))
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"copy {path.name} again"):
        load(folder)
    assert path.read_bytes() == before


def test_weights_cloned_without_git_lfs(models, tmp_path):
    folder = shutil.copytree(models / PLAIN, tmp_path / "mine")
    (folder / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(ValueError, match="git lfs pull"):
        load_encoder(folder)


def test_course_download_replaces_only_what_is_damaged(models, mock):
    weights = (models / PLAIN / "model.safetensors").read_bytes()
    files = dict.fromkeys(hub.COURSE_FILES[hub.BERT], json.dumps({}).encode())
    mock.repos[hub.BERT] = files | {"model.safetensors": weights}
    assert CliRunner().invoke(download, ["9"]).exit_code == 0
    cut_short(path := hub.fetch(hub.BERT, "model.safetensors"))
    assert "damaged" in CliRunner().invoke(download, ["9", "--list"]).output
    mock.requests.clear()
    assert CliRunner().invoke(download, ["9"]).exit_code == 0
    assert path.read_bytes() == weights
    assert {Path(request.path).name for request in mock.requests} <= {"", "model.safetensors"}
