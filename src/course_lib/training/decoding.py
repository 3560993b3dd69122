"""Writing translations a token at a time, for a whole batch of sentences at once."""

import math
from collections.abc import Callable

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from course_lib.arguments import checked_by, whole_number
from course_lib.model import Transformer
from course_lib.model.cache import KVCache
from course_lib.model.cached_decoder import CACHED_SCHEMES, layers_of, read_on
from course_lib.model.shapes import Ids
from course_lib.training.batches import END, PAD, START
from course_lib.training.room import at_most
from course_lib.training.step import stacks

__all__ = ["predictor"]

WIDEST_BEAM = 100_000

# Given some hypotheses, and which sentence each translates, the next token's log-probabilities.
Predict = Callable[[Ids, Int[Tensor, " batch"]], Float[Tensor, "batch vocab_size"]]
Limits = Int[Tensor, " sentence"]
Hypotheses = Int[Tensor, "*which position"]


def predictor(model: Transformer, source: Ids) -> Predict:
    """Run the encoder once, and return a function that asks the decoder what comes next."""
    encoder, decoder = stacks(model)
    real = source != PAD
    memory = encoder(source, real)

    def predict(drafts: Ids, sentence: Tensor) -> Tensor:
        last = decoder(drafts, memory[sentence], memory_mask=real[sentence])[:, -1]
        return _log_probs(model.output(last))

    return predict


def cached_predictor(model: Transformer, source: Ids) -> Predict:
    """As ``predictor``, for one search: each draft is one from the call before, a token longer."""
    encoder, decoder = stacks(model)
    if model.config.positions not in CACHED_SCHEMES:
        return predictor(model, source)
    real = source != PAD
    memory = encoder(source, real)
    read = [each.cross_attention.project(memory[:, :1], memory)[1:] for each in layers_of(decoder)]
    cache = KVCache()
    row_of: dict[tuple[int, ...], int] = {}  # Where each draft's keys and values are in the cache.

    def predict(drafts: Ids, sentence: Tensor) -> Tensor:
        names = list(map(tuple, torch.cat([sentence[:, None], drafts], dim=1).tolist()))
        if row_of:
            cache.keep_rows(sentence.new_tensor([row_of[name[:-1]] for name in names]))
        row_of.update((name, row) for row, name in enumerate(names))
        sources = [
            (key[sentence], value[sentence], real[sentence, None, None]) for key, value in read
        ]
        last = read_on(decoder, drafts[:, cache.length :], cache, sources)[:, -1]
        return _log_probs(model.output(last))

    return predict


def _log_probs(logits: Tensor) -> Tensor:
    logits[:, [PAD, START]] = -math.inf  # Neither belongs in a translation.
    return logits.log_softmax(dim=-1)


def greedy_search(predict: Predict, limits: Limits) -> list[list[int]]:
    """Write each sentence by always taking the likeliest next token.

    ``predict(hypotheses, sentence)`` gives each hypothesis's log-probabilities for its next token.
    A sentence stops at the end token, or when it has as many tokens as ``limits`` allows it.
    """
    hypotheses = limits.new_full((len(limits), 1), START)  # (sentence, position)
    while (growing := unfinished(hypotheses, limits)).any():
        sentence = growing.nonzero()[:, 0]
        token = torch.full_like(limits, END)  # A finished hypothesis just ends again.
        token[growing] = predict(hypotheses[growing], sentence).argmax(dim=-1)
        hypotheses = torch.cat([hypotheses, token[:, None]], dim=-1)
    return without_marks(hypotheses)


def check_beam(beam_size: int, length_penalty: float = 1.0) -> None:
    at_most("beam_size", whole_number("beam_size", beam_size, 1), WIDEST_BEAM)
    if not 0 <= length_penalty < math.inf:
        raise ValueError(f"length_penalty={length_penalty} is not allowed; 0 to 1 is usual")


@checked_by(check_beam)
def beam_search(
    predict: Predict, limits: Limits, beam_size: int = 4, length_penalty: float = 1.0
) -> list[list[int]]:
    """Keep each sentence's ``beam_size`` likeliest hypotheses at every step, and return its best.

    The best has the highest log-probability divided by ``length ** length_penalty``.
    """
    # 1. Start with one hypothesis. The beam's other places are empty: their probability is 0.
    hypotheses = limits.new_full((len(limits), beam_size, 1), START)  # (sentence, beam, position)
    scores = torch.full((len(limits), beam_size), -math.inf, device=limits.device)
    scores[:, 0] = 0.0
    while (growing := unfinished(hypotheses, limits[:, None]) & (scores > -math.inf)).any():
        # 2. Score every hypothesis followed by every token: (sentence, beam, vocab_size).
        totals = scores[..., None] + next_log_probs(predict, hypotheses, growing)
        # 3. Keep the best of each sentence's table, and find their rows and columns.
        scores, best = totals.flatten(start_dim=1).topk(beam_size)
        row, token = best // totals.shape[-1], best % totals.shape[-1]
        # 4. Copy the hypothesis of each such row, and add the token to it.
        hypotheses = torch.cat([pick(hypotheses, row), token[..., None]], dim=-1)
    # 5. Choose each sentence's winner, allowing for length.
    per_token = scores / lengths(hypotheses, limits[:, None]) ** length_penalty
    return without_marks(pick(hypotheses, per_token.argmax(dim=1, keepdim=True))[:, 0])


def unfinished(hypotheses: Hypotheses, limits: Tensor) -> Bool[Tensor, " *which"]:
    """Which hypotheses have not written the end token, and have room for another token."""
    return (hypotheses[..., -1] != END) & (hypotheses.shape[-1] <= limits)


def next_log_probs(
    predict: Predict, hypotheses: Hypotheses, growing: Bool[Tensor, " *which"]
) -> Float[Tensor, "*which vocab_size"]:
    """Ask ``predict`` about the growing hypotheses. The others can only end again, at no cost."""
    sentence = growing.nonzero()[:, 0]
    predicted = predict(hypotheses[growing], sentence)
    log_probs = predicted.new_full((*growing.shape, predicted.shape[-1]), -math.inf)
    log_probs[..., END] = 0.0
    log_probs[growing] = predicted
    return log_probs


def pick(hypotheses: Hypotheses, rows: Int[Tensor, "sentence chosen"]) -> Tensor:
    """For each sentence, the hypotheses at these places in its beam."""
    return hypotheses.take_along_dim(rows[..., None], dim=1)


def lengths(hypotheses: Hypotheses, limits: Tensor) -> Int[Tensor, " *which"]:
    """How many tokens each hypothesis chose, counting the end token unless its limit stopped it."""
    words = (hypotheses[..., 1:] != END).sum(dim=-1)
    return torch.minimum(words + 1, limits).clamp(min=1)


def without_marks(hypotheses: Ids) -> list[list[int]]:
    """Each hypothesis as a list, without its start and end tokens."""
    return [[token for token in ids[1:] if token != END] for ids in hypotheses.tolist()]
