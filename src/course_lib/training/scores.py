"""Scoring translations against references."""

from collections.abc import Sequence
from typing import NamedTuple

from sacrebleu.metrics import BLEU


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
    """The BLEU of a whole set of translations, from 0 to 100: cased, with sacreBLEU's defaults."""
    if isinstance(translations, str) or isinstance(references, str):
        raise ValueError("BLEU scores lists of sentences; for one sentence, write [sentence]")
    if len(translations) != len(references) or not len(references):
        raise ValueError(
            f"there are {len(translations)} translations and {len(references)} references; "
            "give one reference for each translation, and at least one"
        )
    # force only silences a warning about sentences that end in a space and a full stop.
    return BLEU(force=True).corpus_score(list(translations), [list(references)]).score
