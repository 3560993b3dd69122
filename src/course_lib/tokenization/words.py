"""The simplest tokenizer: one token for each word."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Self

from course_lib.tokenization.added_tokens import AddedToken, as_added_tokens
from course_lib.tokenization.base import Tokenizer
from course_lib.tokenization.checks import room_to_learn
from course_lib.tokenization.text import QUICK_BERT_WORD, normalise

UNKNOWN = "[UNK]"

# Only at the start of a token, which is all that BERT's own decoder looks at.
_NO_SPACE_BEFORE = re.compile(r"[.?!,]|n't|'m|'s|'ve|'re")


class WordLevel(Tokenizer):
    """What words and WordPiece share: BERT's way of finding words, and a token for unknown ones."""

    def __init__(
        self,
        vocabulary: Iterable[str],
        special_tokens: Iterable[str | AddedToken] = (),
        before: Sequence[str] = (),
        after: Sequence[str] = (),
        padding: str | None = None,
        *,
        unknown: str = UNKNOWN,
        lowercase: bool = False,
        strip_accents: bool = False,
        split_chinese: bool = True,
    ) -> None:
        self._unknown = unknown
        self._tidying = {
            "lowercase": bool(lowercase),
            "strip_accents": bool(strip_accents),
            "split_chinese": bool(split_chinese),
        }
        super().__init__(vocabulary, special_tokens, before, after, padding)
        self._require_tokens([unknown])

    @classmethod
    def _untrained(cls, special_tokens: Iterable[str], **tidying: bool) -> Self:
        """A tokenizer that has only its special tokens, ``[UNK]`` always among them."""
        special = [token.content for token in as_added_tokens(special_tokens)]
        if UNKNOWN not in special:
            special.append(UNKNOWN)
        return cls(special, special, (), (), None, unknown=UNKNOWN, **tidying)

    def _normalise(self, text: str) -> str:
        return normalise(text, **self._tidying)

    def _words(self, text: str) -> list[str]:
        return QUICK_BERT_WORD.findall(text)

    def _join(self, tokens: list[str]) -> str:
        return "".join(tokens[:1] + [self._spaced(token) for token in tokens[1:]])

    def _spaced(self, token: str) -> str:
        return token if _NO_SPACE_BEFORE.match(token) else " " + token

    def _describe(self) -> dict[str, Any]:
        return {"unknown": self._unknown, **self._tidying, **super()._describe()}


class WordTokenizer(WordLevel):
    """One token for each known word or punctuation mark, and ``[UNK]`` for any other."""

    @classmethod
    def train(
        cls,
        texts: str | Iterable[str],
        vocab_size: int | None = None,
        special_tokens: Iterable[str] = ("[PAD]", UNKNOWN),
        *,
        lowercase: bool = False,
    ) -> Self:
        """Keep the special tokens, then the commonest words: all of them, or as many as fit."""
        blank = cls._untrained(special_tokens, lowercase=lowercase)
        special, room = blank.vocabulary, None
        if vocab_size is not None:
            room = room_to_learn(vocab_size, len(special), "the special tokens")
        counts = blank._count_words(texts)
        words = sorted(counts.keys() - special, key=lambda word: (-counts[word], word))
        return cls([*special, *words[:room]], special, lowercase=lowercase)

    def _split(self, word: str) -> list[int]:
        return [self._ids[word if word in self._ids else self._unknown]]

    def _describe(self) -> dict[str, Any]:
        return {"kind": "WordTokenizer", **super()._describe()}
