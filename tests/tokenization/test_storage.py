import json

import pytest

from course_lib.tokenization import BPE, Tokenizer, WordPiece, WordTokenizer


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved" / "tokens.json"


def test_a_loaded_tokenizer_is_the_saved_one(kind, awkward_texts, path):
    texts = [*awkward_texts[:20], "half \ud83d"]
    saved = kind.train(texts, 2_000, ["<pad>", "«é»"])
    saved.save(path)
    loaded = Tokenizer.load(path)
    assert type(loaded) is kind
    assert loaded == saved == kind.load(str(path))
    assert loaded.encode_batch(texts) == saved.encode_batch(texts)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows(trained, path, encoding):
    trained.save(path)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert Tokenizer.load(path) == trained


def test_version_1_stays_readable(tmp_path):
    (tmp_path / "old.json").write_text(
        """{"format": "course_lib.tokenizer", "version": 1, "kind": "WordPiece", "unknown": "?",
        "lowercase": true, "strip_accents": true, "split_chinese": true,
        "special_tokens": [{"content": "<s>", "special": true, "normalized": false,
                            "lstrip": false, "rstrip": false}],
        "before": ["<s>"], "after": [], "padding": "?", "vocabulary": ["?", "<s>", "dog", "##s"]}"""
    )
    assert WordPiece.load(tmp_path / "old.json").encode("DÖGS cats") == [1, 2, 3, 0]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda f: f.update(version=3), "version 3.*upgrade"),
        (lambda f: f.pop("version"), "its version is None"),
        (lambda f: f.pop("format"), "not written by save.*from_pretrained"),
        (lambda f: f.update(kind="Unigram"), "its kind is Unigram"),
        (lambda f: f.pop("merges"), "no 'merges'"),
        (lambda f: f.update(dropout=0.1), "unknown fields.*dropout"),
        (lambda f: f["merges"].append(["a"]), "'merges' is malformed"),
        (lambda f: f["merges"].append(["q", "z"]), "lacks.*qz"),
        (lambda f: f["merges"].pop(), "lacks the merges"),
        (lambda f: f["vocabulary"].append(7), "'vocabulary' is malformed"),
        (lambda f: f["vocabulary"].append("a"), "repeats.*'a'"),
        (lambda f: f["vocabulary"].remove("~"), "lacks.*~"),
        (lambda f: f.update(before=["<s>"]), "lacks.*<s>"),
        (lambda f: f["special_tokens"].append({"content": "a"}), "'special_tokens' is malformed"),
    ],
)
def test_a_damaged_field_is_refused_by_cause(corpus, path, damage, cause):
    BPE.train(corpus, 280).save(path)
    fields = json.loads(path.read_text("utf-8"))
    damage(fields)
    path.write_text(json.dumps(fields))
    with pytest.raises(ValueError, match=f"tokens.json.*{cause}"):
        BPE.load(path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b'{"format": "course_lib.tok', "cut short"),
        (b"[1, 2]", "JSON object"),
        (b"[" * 100_000, "damaged"),
        (b"\x80\x04\x95", "a pickle"),
        (b"caf\xe9", "not Unicode"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_tokenizer(tmp_path, data, cause):
    (tmp_path / "tokens.json").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        BPE.load(tmp_path / "tokens.json")


def test_wrong_kinds_and_places(path):
    words = WordTokenizer.train("a dog")
    with pytest.raises(ValueError, match="cannot read"):
        BPE.load(path)
    words.save(path)
    with pytest.raises(ValueError, match=r"use WordTokenizer\.load"):
        BPE.load(path)
    for use in (words.save, BPE.load):
        with pytest.raises(ValueError, match="is a folder"):
            use(path.parent)
    with pytest.raises(ValueError, match="cannot write"):
        words.save(path / "inside a file.json")
