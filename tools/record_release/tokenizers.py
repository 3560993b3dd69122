"""Saved tokenizers: each kind, and each field of the format away from its default."""

import tempfile
from pathlib import Path
from typing import Any

from course_lib import phrasebook
from course_lib.tokenization import BPE, Tokenizer, WordPiece, WordTokenizer
from tools.record_release import write_json

TEXTS = [
    "a black dog on blue mat",
    "Le CAFÉ de l'éléphant, s'il vous plaît!",
    "the  dog's\t12 cats\n猫と犬 🙂",
    "[CLS] a [MASK] dog <mask> on<pad> a <END> mat <end>  sleeps",
    "",
]


def observe(path: Path, texts: list[str]) -> dict[str, Any]:
    tokenizer = Tokenizer.load(path)
    rows = [tokenizer.encode(text) for text in texts]
    return {
        "kind": type(tokenizer).__name__,
        "vocabulary": list(tokenizer.vocabulary),
        "merges": [list(pair) for pair in getattr(tokenizer, "merges", ())],
        "special_tokens": list(tokenizer.special_tokens),
        "pad_id": tokenizer.pad_id,
        "ids": rows,
        "decoded": [tokenizer.decode(ids) for ids in rows],
        "decoded without markers": [tokenizer.decode(ids, True) for ids in rows],
    }


def write(folder: Path) -> None:
    text = [sentence for pair in phrasebook.pairs(20) for sentence in pair] + TEXTS[1:3]
    bpe = BPE.train(text, 320, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    tokenizers = {
        "bpe": bpe,
        "bpe_published": as_published(bpe),
        "wordpiece": WordPiece.train(text, 160),
        "wordpiece_uncased": WordPiece.train(text, 160, lowercase=True, strip_accents=True),
        "words": WordTokenizer.train(text, 60, lowercase=True),
        "words_own_markers": WordTokenizer(
            ["?", "_", "a", "dog", "猫と犬"],
            ["?", "_"],
            padding="_",
            unknown="?",
            split_chinese=False,
        ),
    }
    for name, tokenizer in tokenizers.items():
        tokenizer.save(folder / f"{name}.json")
    seen = {f"{name}.json": observe(folder / f"{name}.json", TEXTS) for name in tokenizers}
    write_json(folder / "expected.json", {"texts": TEXTS, "files": seen}, depth=3)


def as_published(bpe: BPE) -> Tokenizer:
    """By way of files like RoBERTa's, which give it markers and tokens that swallow spaces."""
    added = {
        bpe.token_to_id("<mask>"): {"content": "<mask>", "special": True, "lstrip": True},
        bpe.vocab_size: {"content": "<end>", "special": False, "rstrip": True, "normalized": True},
    }
    config = {"tokenizer_class": "RobertaTokenizer", "added_tokens_decoder": added}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_json(folder / "tokenizer_config.json", config, depth=0)
        write_json(folder / "vocab.json", {token: n for n, token in enumerate(bpe.vocabulary)})
        (folder / "merges.txt").write_text("\n".join(map(" ".join, bpe.merges)), encoding="utf-8")
        return Tokenizer.from_pretrained(folder)
