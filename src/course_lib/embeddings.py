"""Word vectors: random, learned from text, or read from BERT, and which of them lie close."""

import difflib
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike
from safetensors import safe_open

from course_lib import hub, model_files
from course_lib.arguments import converted_by, whole_number, whole_numbers
from course_lib.cooccurrence import count_adjacent, learn_table, split_words
from course_lib.files import PathLike
from course_lib.tokenization import WordPiece
from course_lib.tokenization.checks import as_texts

__all__ = ["WordVectors", "cosine"]

TABLE_NAME = "embeddings.word_embeddings.weight"


def _two_directions(a: ArrayLike, b: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    a, b = _as_numbers(a).astype(np.float64), _as_numbers(b).astype(np.float64)
    if a.ndim != 1 or a.shape != b.shape:
        raise ValueError(f"the shapes are {a.shape} and {b.shape}; give two vectors of one width")
    if not (a.any() and b.any()):
        raise ValueError("a vector of zeros points nowhere, so it has no cosine; give another")
    return a / np.abs(a).max(), b / np.abs(b).max()  # So that no square overflows or vanishes.


@converted_by(_two_directions)
def cosine(a: ArrayLike, b: ArrayLike) -> float:
    """The cosine of the angle between two vectors: 1 if aligned, 0 at right angles, -1 opposed."""
    return float(np.dot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b)))


def _as_numbers(values: object) -> np.ndarray:
    if hasattr(values, "detach"):  # A tensor, perhaps a model's own parameter.
        values = values.detach().cpu().float().numpy()
    try:
        numbers = np.array(values, dtype=None if isinstance(values, np.ndarray) else np.float64)
        finite = np.isfinite(numbers).all()
    except (TypeError, ValueError):
        raise ValueError(f"{values!r:.60} is not an array of numbers; give vectors") from None
    if not finite:
        raise ValueError("the vectors hold NaN or infinity; give finite numbers")
    return numbers if numbers.dtype == np.float32 else numbers.astype(np.float64, copy=False)


def unit_rows(table: Float[np.ndarray, "row width"]) -> Float[np.ndarray, "row width"]:
    """Each row divided by its length. A row of zeros stays as it is."""
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    return table / np.where(lengths > 0, lengths, 1)


class WordVectors:
    """An embedding ``table`` with the ``words`` that its rows stand for.

    ``vectors["dog"]`` is one word's row, and ``"dog" in vectors`` says whether there is one.
    """

    def __init__(self, words: Iterable[str], table: ArrayLike) -> None:
        self.words = tuple(as_texts(words))
        self.table = _as_numbers(table)
        if self.table.ndim != 2 or len(self.table) != len(self.words) or not self.table.size:
            raise ValueError(
                f"the table has shape {self.table.shape}, for {len(self.words)} words; "
                "give at least one word, and one row for each"
            )
        self._ids = {word: id for id, word in enumerate(self.words)}
        if len(self._ids) < len(self.words):
            twice = next(word for id, word in enumerate(self.words) if self._ids[word] != id)
            raise ValueError(f"{twice!r} is listed twice; give each word once")
        self.table.flags.writeable = False  # An edit would leave the lengths below out of date.
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self.table, self.table, dtype=np.float64))

    @classmethod
    def random(cls, words: Iterable[str], d_model: int = 512, seed: int = 0) -> Self:
        """Vectors as a new model has them: random, and each of length close to 1."""
        words, d_model = tuple(as_texts(words)), whole_number("d_model", d_model, 1)
        generator = np.random.default_rng(whole_number("seed", seed))
        return cls(words, generator.normal(0, d_model**-0.5, (len(words), d_model)))

    @classmethod
    def learn(
        cls,
        texts: str | Iterable[str],
        d_model: int = 64,
        *,
        window: int = 1,
        vocab_size: int | None = 20_000,
    ) -> Self:
        """Learn vectors from the words that stand up to ``window`` places to either side.

        Text is put in lower case, and no context reaches past the end of a line. The commonest
        ``vocab_size`` words get a vector, or all if that is ``None``. For the text of a file, pass
        ``course_lib.files.read_text(path)``.
        """
        d_model = whole_number("d_model", d_model, 1)
        vocab_size = None if vocab_size is None else whole_number("vocab_size", vocab_size, 1)
        lines = (line for text in as_texts(texts) for line in text.splitlines())
        pairs = count_adjacent(map(split_words, lines), whole_number("window", window, 1))
        if not pairs:
            raise ValueError("no line has two words, so there are no contexts; give sentences")
        return cls(*learn_table(pairs, d_model, vocab_size))

    @classmethod
    def from_pretrained(cls, name_or_folder: PathLike = hub.BERT) -> Self:
        """The embedding table of a BERT model. None of its other weights are read."""
        words = WordPiece.from_pretrained(name_or_folder).vocabulary
        table = _read_table(name_or_folder)
        return cls(words, table[: len(words)])  # Some models pad the table with unused rows.

    def id(self, word: str) -> int:
        """The number of a word's row."""
        if not isinstance(word, str):
            raise ValueError(f"{word!r:.60} is not a word; for rows by number, index .table")
        if word not in self._ids:
            close = difflib.get_close_matches(word.lower().strip()[:100], self.words)
            advice = f"did you mean {' or '.join(map(repr, close))}?" if close else "see .words"
            raise ValueError(f"{word!r:.60} has no vector; {advice}")
        return self._ids[word]

    def similarity(self, word: str, other: str) -> float:
        """The cosine between two words' vectors."""
        return cosine(self[word], self[other])

    def similarities(self, word: str) -> Float[np.ndarray, " word"]:
        """The cosine between one word and every word, itself included. A row of zeros gets 0."""
        vector, length = self[word], self._lengths[self.id(word)]
        if length == 0:
            raise ValueError(f"the vector of {word!r} is all zeros; learn from more text")
        # Summed in float64: among thousands of words, float32's rounding would change the ranks.
        products = np.einsum("ij,j->i", self.table, vector, dtype=np.float64)
        return products / (length * np.where(self._lengths > 0, self._lengths, 1))

    @whole_numbers(k=0)
    def neighbours(self, word: str, k: int = 5) -> list[tuple[str, float]]:
        """The ``k`` other words with the largest cosines, nearest first, each with its cosine."""
        cosines = self.similarities(word)
        nearest_first = np.argsort(-cosines, kind="stable")
        others = nearest_first[nearest_first != self.id(word)]  # Else it would be its own nearest.
        return [(self.words[id], float(cosines[id])) for id in others[:k]]

    def rank(self, word: str, other: str) -> int:
        """Where ``other`` stands among the neighbours of ``word``: 1 if nearest, 0 if the same."""
        if self.id(word) == self.id(other):
            return 0
        return 1 + [name for name, _ in self.neighbours(word, len(self))].index(other)

    def widen(self, d_model: int, seed: int = 0) -> Self:
        """Vectors of length 1 with the same cosines, spread at random over ``d_model`` columns."""
        width = self.table.shape[1]
        shape = (whole_number("d_model", d_model, width), width)
        axes, triangle = np.linalg.qr(
            np.random.default_rng(whole_number("seed", seed)).normal(size=shape)
        )
        return type(self)(self.words, unit_rows(self.table) @ (axes * np.sign(np.diag(triangle))).T)

    def __getitem__(self, word: str) -> Float[np.ndarray, " d_model"]:
        return self.table[self.id(word)]

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, width {self.table.shape[1]}>"


def _read_table(source: PathLike) -> np.ndarray:
    for path in model_files.weight_files(source, TABLE_NAME):
        with model_files.open_tensors(source, path, "numpy") as file:
            stored = file.keys()
            if name := next((name for name in stored if name.endswith(TABLE_NAME)), None):
                dtype = file.get_slice(name).get_dtype()
                if dtype == "BF16":
                    return _read_bfloat16(path, name)
                if dtype not in ("F16", "F32", "F64"):
                    raise ValueError(
                        f"the table in {path} is stored as {dtype}; save it as float32"
                    )
                return file.get_tensor(name).astype(np.float32, copy=False)
    raise ValueError(f"{source} has no tensor {TABLE_NAME}; give a BERT model")


def _read_bfloat16(path: PathLike, name: str) -> np.ndarray:
    """NumPy has no bfloat16, so for such a file alone safetensors imports torch."""
    with safe_open(path, framework="pt") as file:
        return file.get_tensor(name).float().numpy()
