"""A trained model with its tokenizer: text in, text out."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import torch
from torch import Tensor

from course_lib.arguments import whole_number
from course_lib.files import PathLike
from course_lib.model import Transformer
from course_lib.threads import sharing_cores
from course_lib.tokenization import BPE
from course_lib.training.batches import END, SPECIAL_TOKENS, make_batch, pad
from course_lib.training.decoding import beam_search, cached_predictor, check_beam, greedy_search
from course_lib.training.room import blaming_the_machine, check_memory
from course_lib.training.scores import Validation
from course_lib.training.step import stacks
from course_lib.training.storage.checkpoint import Checkpoint, read_checkpoint
from course_lib.training.storage.text import cut_to_fit, tidy, tidy_source

_SMALLER = "choose a smaller beam or batch size"
_INSIDE_SPECIAL = re.compile("|".join(f"(?<=<)(?={token[1:]})" for token in SPECIAL_TOKENS))


class Alignment(NamedTuple):
    """Where the decoder looked while it chose each token of a translation.

    Attributes:
        source: The source's tokens as text, each with any space before it.
        target: The translation's tokens, likewise.
        weights: The cross-attention weights, (layer, head, target token, source token).
    """

    source: list[str]
    target: list[str]
    weights: Tensor


def encode(tokenizer: BPE, sentence: str) -> list[int]:
    # The space gives a word the same tokens at the start of a sentence as in the middle.
    # The split keeps a "</s>" that someone typed from becoming the end token.
    parts = _INSIDE_SPECIAL.split(" " + tidy(sentence))
    return [token for part in parts for token in tokenizer.encode(part)]


def choose_device(name: str | None = None) -> torch.device:
    """The named device; by default a GPU if there is one."""
    gpu = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        return gpu or torch.device("cpu")
    usable = ["cpu"]
    if gpu is not None:
        usable += [gpu.type, *(f"{gpu.type}:{n}" for n in range(torch.accelerator.device_count()))]
    if name not in usable:
        raise ValueError(f"device {name!r} is not available here; choose from {', '.join(usable)}")
    return torch.device(name)


@dataclass(eq=False, repr=False)
class Translator:
    """What ``train`` returns. Get a saved one with ``Translator.load``.

    Attributes:
        model: The Transformer.
        tokenizer: The BPE tokenizer that both languages share.
        longest: The tokens in the longest source trained on. Longer text is translated in pieces.
        length_ratio: The target tokens for each source token in the training pairs.
        n_steps: How many steps the whole run of training takes.
        losses: The training loss at each step taken so far.
        validations: The scores after each epoch, if there were pairs to validate on.
    """

    model: Transformer
    tokenizer: BPE
    longest: int
    length_ratio: float
    n_steps: int = 0
    losses: list[float] = field(default_factory=list)
    validations: list[Validation] = field(default_factory=list)

    @staticmethod
    def load(folder: PathLike, device: str | None = None) -> "Translator":
        """Read the folder that ``train`` wrote, on to a GPU if there is one."""
        return translator_in(read_checkpoint(folder, choose_device(device), to_train=False))

    @torch.no_grad()
    def translate(
        self,
        sentences: Iterable[str],
        beam_size: int = 4,
        batch_size: int = 64,
        on_progress: Callable[[int, int], object] | None = None,
    ) -> list[str]:
        """One line of translation for each sentence; an empty one for an empty one.

        A ``beam_size`` of 1 is greedy search. ``on_progress(done, total)`` follows each batch.
        """
        if isinstance(sentences, str):
            raise ValueError("translate takes a list of sentences; for one, write [sentence]")
        sentences = list(sentences)
        if wrong := [sentence for sentence in sentences if not isinstance(sentence, str)]:
            raise ValueError(f"cannot translate {wrong[0]!r}; give each sentence as a string")
        check_beam(beam_size)
        whole_number("batch_size", batch_size, 1)
        lines = [cut_to_fit(tidy_source(sentence), self._fits) for sentence in sentences]
        ids = {piece: encode(self.tokenizer, piece) for pieces in lines for piece in pieces}
        waiting = sorted(ids, key=lambda piece: len(ids[piece]))
        done: dict[str, str] = {}
        batches = [waiting[start : start + batch_size] for start in range(0, len(ids), batch_size)]
        with sharing_cores() as cores, blaming_the_machine("translating", _SMALLER):
            for pieces in batches[-2:]:  # The longest sentences. The last batch may be a small one.
                self._check_room(len(pieces), len(ids[pieces[-1]]), beam_size)
            for pieces in batches:
                cores.adjust()
                written = self._search([ids[piece] for piece in pieces], beam_size)
                done.update(zip(pieces, map(self.tokenizer.decode, written), strict=True))
                if on_progress:
                    on_progress(len(done), len(waiting))
        return [tidy(" ".join(done[piece] for piece in pieces)) for pieces in lines]

    @torch.no_grad()
    @sharing_cores()
    def align(self, sentence: str, beam_size: int = 4) -> Alignment:
        """Translate one sentence, and keep the cross-attention weights behind each token."""
        if not isinstance(sentence, str) or not tidy(sentence):
            raise ValueError(f"cannot align {sentence!r}; give one sentence, as a string")
        source = encode(self.tokenizer, tidy_source(sentence))
        check_beam(beam_size)
        self._check_room(1, len(source), beam_size)
        [target] = self._search([source], beam_size)
        batch = make_batch([(source, target)], self.device)
        encoder, decoder = stacks(self.model)
        trace = decoder.trace(batch.given, encoder(batch.source))
        return Alignment(
            [self.tokenizer.decode([token]) for token in [*source, END]],
            [self.tokenizer.decode([token]) for token in [*target, END]],
            torch.cat(trace.cross_attention).cpu(),
        )

    @property
    def device(self) -> torch.device:
        """Where the model's weights are."""
        return self.model.output.weight.device

    def __repr__(self) -> str:
        return f"<Translator after {len(self.losses):,} steps of training>"

    def _fits(self, text: str) -> bool:
        # A model copes with a little more than it has seen, and cutting loses the context.
        return len(encode(self.tokenizer, text)) <= self.longest + 8

    def _limit(self, source_length: int) -> int:
        return math.ceil(2 * self.length_ratio * source_length) + 10

    def _check_room(self, n_sentences: int, length: int, beam_size: int) -> None:
        """Each hypothesis has its scores, its keys and values, and a record of its drafts."""
        config, limit = self.model.config, self._limit(length)
        cache = 2 * config.d_model * (config.n_decoder_layers + 1) * (length + limit)
        searching = beam_size * (4 * config.vocab_size + cache + limit * (limit + 40))
        encoding = length * (2 * config.d_ff + 3 * config.n_heads * length)
        work = f"a beam of {beam_size:,} on a batch of {n_sentences:,}"
        check_memory(4 * n_sentences * max(searching, encoding), self.device, work, _SMALLER)

    def _search(self, sources: Sequence[list[int]], beam_size: int) -> list[list[int]]:
        self.model.eval()
        predict = cached_predictor(self.model, pad([[*ids, END] for ids in sources], self.device))
        limits = torch.tensor([self._limit(len(ids)) for ids in sources], device=self.device)
        if beam_size == 1:
            return greedy_search(predict, limits)
        return beam_search(predict, limits, beam_size)


def translator_in(saved: Checkpoint) -> Translator:
    return Translator(**{each.name: getattr(saved, each.name) for each in fields(Translator)})
