"""What every tokenizer does, whatever its way of cutting a word into tokens."""

import operator
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any, ClassVar, NamedTuple, Self

from course_lib.files import PathLike
from course_lib.tokenization import published, storage
from course_lib.tokenization.added_tokens import AddedToken, Finder, as_added_tokens
from course_lib.tokenization.checks import as_text, as_texts, require

__all__ = ["pad"]

PADDING_TOKENS = ("[PAD]", "<pad>", "<PAD>", "<|pad|>", "<|endoftext|>")
REMEMBERED_WORDS = 250_000


class Batch(NamedTuple):
    """Several texts as rows of one length."""

    ids: list[list[int]]
    """A row of ids for each text, padded on the right."""
    mask: list[list[bool]]
    """``True`` for a real token and ``False`` for padding."""


def pad(rows: Sequence[list[int]], pad_id: int) -> Batch:
    """Fill every row up to the longest, and record which entries are real."""
    length = max(len(row) for row in rows)
    ids = [row + [pad_id] * (length - len(row)) for row in rows]
    mask = [[position < len(row) for position in range(length)] for row in rows]
    return Batch(ids, mask)


class Tokenizer(ABC):
    """Turns text into ids and back. Get one from ``train``, ``load`` or ``from_pretrained``."""

    _kinds: ClassVar[dict[str, type["Tokenizer"]]] = {}

    def __init_subclass__(cls) -> None:
        cls._kinds.setdefault(cls.__name__, cls)

    def __init__(
        self,
        vocabulary: Iterable[str],
        special_tokens: Iterable[str | AddedToken] = (),
        before: Sequence[str] = (),
        after: Sequence[str] = (),
        padding: str | None = None,
    ) -> None:
        self._tokens = tuple(vocabulary)
        self._ids = {token: number for number, token in enumerate(self._tokens)}
        repeated = [token for n, token in enumerate(self._tokens) if self._ids[token] != n]
        require(not repeated, f"the vocabulary repeats {repeated[:3]}; a token has only one id")
        added = self._added = as_added_tokens(special_tokens)
        usual = [token for token in PADDING_TOKENS if token in self.special_tokens]
        self._padding = padding or next(chain(usual, self._tokens), "")
        self._require_tokens([*(token.content for token in added), *before, *after, self._padding])
        self._before, self._after = list(before), list(after)
        self._in_raw_text = Finder({t.content: t for t in added if not t.normalized})
        self._in_tidy_text = Finder({self._normalise(t.content): t for t in added if t.normalized})
        self._remembered: dict[str, list[int]] = {}

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """Every token, in the order of the ids."""
        return self._tokens

    @property
    def vocab_size(self) -> int:
        """How many tokens there are, special ones included."""
        return len(self._tokens)

    @property
    def special_tokens(self) -> tuple[str, ...]:
        """The tokens that are markers for the model rather than text."""
        return tuple(token.content for token in self._added if token.special)

    @property
    def pad_id(self) -> int:
        """The id that fills short rows. It is the padding token's, ``<|endoftext|>``'s, or 0."""
        return self._ids[self._padding]

    def token_to_id(self, token: str) -> int:
        """The id of one token of the vocabulary."""
        if not isinstance(token, str) or token not in self._ids:
            raise ValueError(f"{token!r} is not in the vocabulary; tokenize() shows how it is cut")
        return self._ids[token]

    def id_to_token(self, id: int) -> str:
        """The token that has this id."""
        try:
            number = operator.index(id)  # NumPy's and torch's whole numbers will do.
        except TypeError:
            raise ValueError(f"an id must be a whole number, not {id!r:.60}") from None
        if not 0 <= number < len(self._tokens):
            raise ValueError(
                f"id {number} is outside the vocabulary, whose ids run from 0 to "
                f"{self.vocab_size - 1}; use the tokenizer that made the ids"
            )
        return self._tokens[number]

    def tokenize(self, text: str) -> list[str]:
        """Cut a text into tokens, adding none."""
        return [self._tokens[number] for number in self.encode(text, add_special_tokens=False)]

    def encode(self, text: str, add_special_tokens: bool = True) -> list[int]:
        """The ids of a text, between the markers that the model expects, if it expects any."""
        ids: list[int] = []
        remembered = self._remembered.get
        for part in self._parts(as_text(text)):
            if isinstance(part, AddedToken):
                ids.append(self._ids[part.content])
            else:
                for word in self._words(part):
                    ids += remembered(word) or self._encode_word(word)
        if add_special_tokens:
            ids[:0] = map(self._ids.__getitem__, self._before)
            ids += map(self._ids.__getitem__, self._after)
        return ids

    def encode_batch(self, texts: Iterable[str], add_special_tokens: bool = True) -> Batch:
        """Encode several texts, and pad them on the right to one length."""
        require(not isinstance(texts, str), "encode_batch takes a list of texts; pass [text]")
        rows = [self.encode(text, add_special_tokens) for text in as_texts(texts)]
        require(rows, "the batch is empty; give at least one text")
        return pad(rows, self.pad_id)

    def decode(self, ids: Iterable[int], skip_special_tokens: bool = False) -> str:
        """The text of one row of ids: a list, an array or a tensor."""
        row = ids.tolist() if hasattr(ids, "tolist") else ids
        is_row = isinstance(row, Iterable) and not isinstance(row, str)
        require(is_row, f"decode takes a row of ids, not one {type(row).__name__}; pass a list")
        row = list(row)
        require(not row or not isinstance(row[0], list), "decode takes one row; loop over a batch")
        skipped = set(self.special_tokens if skip_special_tokens else ())
        return self._join([token for token in map(self.id_to_token, row) if token not in skipped])

    def save(self, path: PathLike) -> None:
        """Write the whole tokenizer as one JSON file."""
        storage.write(path, self._describe())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a file that ``save`` wrote. ``Tokenizer.load`` accepts every kind."""
        return cls._build(storage.read(path), path, "load")

    @classmethod
    def from_pretrained(cls, name_or_folder: PathLike) -> Self:
        """Read a published model's tokenizer. One that we cannot match exactly is refused."""
        return cls._build(published.read(name_or_folder), name_or_folder, "from_pretrained")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {self.vocab_size:,} tokens>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self._describe() == other._describe()

    def __hash__(self) -> int:
        return hash(self._tokens)

    @abstractmethod
    def _normalise(self, text: str) -> str:
        """The text, tidied."""

    @abstractmethod
    def _words(self, text: str) -> list[str]:
        """The words of a tidied text. No token reaches from one into the next."""

    @abstractmethod
    def _split(self, word: str) -> list[int]:
        """The ids of one word."""

    @abstractmethod
    def _join(self, tokens: list[str]) -> str:
        """The text that the tokens stand for."""

    def _describe(self) -> dict[str, Any]:
        """The kind, and the arguments that make this tokenizer again."""
        return {
            "special_tokens": [asdict(token) for token in self._added],
            "before": self._before,
            "after": self._after,
            "padding": self._padding,
            "vocabulary": list(self._tokens),
        }

    @classmethod
    def _build(cls, description: dict[str, Any], source: PathLike, method: str) -> Self:
        kind = description.pop("kind")
        maker: Any = cls if cls is not Tokenizer else cls._kinds[kind]
        fits = issubclass(maker, cls._kinds[kind])
        require(fits, f"{source} holds a {kind}, not a {cls.__name__}; use {kind}.{method}")
        remedy = published.remedy(source) if method == "from_pretrained" else storage.REMEDY
        with storage.blaming(source, remedy):
            description["special_tokens"] = [AddedToken(**t) for t in description["special_tokens"]]
            return maker(**description)

    def _parts(self, text: str) -> list[str | AddedToken]:
        """The added tokens of a text, and the tidied stretches around them."""
        parts: list[str | AddedToken] = []
        for part in self._in_raw_text.split(text):
            if isinstance(part, str):
                parts += self._in_tidy_text.split(self._normalise(part))
            else:
                parts.append(part)
        return parts

    def _encode_word(self, word: str) -> list[int]:
        # Most words of a text are repeats, so each is cut up only once.
        if len(self._remembered) >= REMEMBERED_WORDS:
            self._remembered.clear()
        ids = self._remembered[word] = self._split(word)
        return ids

    def _count_words(self, texts: str | Iterable[str]) -> Counter[str]:
        """How often each word occurs in the text to train on."""
        parts = chain.from_iterable(map(self._parts, as_texts(texts)))
        counts = Counter(chain.from_iterable(self._words(p) for p in parts if isinstance(p, str)))
        require(
            any(map(str.strip, counts)), "the text to train on is empty; give at least one word"
        )
        return counts

    def _require_tokens(self, tokens: Iterable[str]) -> None:
        missing = [token for token in tokens if token not in self._ids]
        require(not missing, f"the vocabulary lacks {missing[:3]}, which it needs")
