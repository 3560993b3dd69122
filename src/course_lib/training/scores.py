"""Scoring translations against references."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sacrebleu.metrics import BLEU

from course_lib.training.storage.text import tidy

# How Unicode's names begin, for the scripts in which spaces do not divide words. Korean has
# spaces, but between phrases, and sacreBLEU divides it further too.
_CHINESE = ("CJK", "BOPOMOFO")
_UNSPACED = (
    *(*_CHINESE, "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HANGUL", "THAI", "LAO", "KHMER"),
    *("MYANMAR", "TIBETAN", "TAI ", "NEW TAI LUE", "YI ", "JAVANESE", "BALINESE", "BUGINESE"),
)


class Validation(NamedTuple):
    """The scores after an epoch, on pairs that are not trained on.

    Attributes:
        epoch: The epoch, counting from 1.
        loss: The cross-entropy for each target token, with no label smoothing.
        bleu: The BLEU of greedy translations.
    """

    epoch: int
    loss: float
    bleu: float


def bleu(translations: Sequence[str], references: Sequence[str]) -> float:
    """The BLEU of a whole set of translations, from 0 to 100: cased, by sacreBLEU.

    It counts words, or characters if the references' script puts no spaces between words.
    """
    return signed_bleu(translations, references)[0]


def signed_bleu(translations: Sequence[str], references: Sequence[str]) -> tuple[float, str]:
    """The score, and the signature by which sacreBLEU says how it was computed."""
    if isinstance(translations, str) or isinstance(references, str):
        raise ValueError("BLEU scores lists of sentences; for one sentence, write [sentence]")
    if len(translations) != len(references) or not len(references):
        raise ValueError(
            f"there are {len(translations)} translations and {len(references)} references; "
            "give one reference for each translation, and at least one"
        )
    # An accent may be stored in two ways that look the same, and a translator writes only one.
    translations, references = list(map(tidy, translations)), list(map(tidy, references))
    name = _tokenizer_for(references)
    split = BLEU(tokenize=name).tokenizer
    # With no run of four tokens to match, as in a glossary, even the references would score 0.
    short = all(len(split(reference).split()) < 4 for reference in references)
    # force only silences a warning about sentences that end in a space and a full stop.
    metric = BLEU(force=True, tokenize=name, effective_order=short)
    return metric.corpus_score(translations, [references]).score, str(metric.get_signature())


def _tokenizer_for(references: list[str]) -> str:
    """Japanese and Korean get "char", since their own tokenizers need MeCab and a dictionary."""
    n_unspaced, names = 0, list[str]()
    for reference in references:
        words = [list(filter(None, map(_unspaced_name, word))) for word in reference.split()]
        # An English sentence that quotes a Chinese name is still English.
        if sum(map(len, words)) > words.count([]):
            n_unspaced += 1
            names.extend(name for word in words for name in word)
    if n_unspaced < len(references) / 10:
        return "13a"
    return "zh" if sum(name.startswith(_CHINESE) for name in names) > 0.9 * len(names) else "char"


@cache
def _unspaced_name(character: str) -> str | None:
    name = unicodedata.name(character, "")
    return name if name.startswith(_UNSPACED) else None
