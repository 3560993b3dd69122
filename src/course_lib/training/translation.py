"""Training a translator: its epochs, its validation and what it reports."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch

from course_lib.files import PathLike
from course_lib.training.batches import PAD, IdPair, group_by_length, make_batch
from course_lib.training.loop import Step, learn, progress_bar, reporter, run_to_the_end
from course_lib.training.room import at_most, blaming_the_machine
from course_lib.training.run import Run
from course_lib.training.scores import Validation, signed_bleu
from course_lib.training.settings import changed, check_room, settings_for
from course_lib.training.starting import begin, encode_pairs, hold_out, plan, resume, tidied
from course_lib.training.step import next_token_loss, warm_up_and_decay
from course_lib.training.storage.pairs import Pair
from course_lib.training.storage.state import claiming
from course_lib.training.translator import Translator, choose_device

WARM_UP_SHARE = 0.05
MOST_EPOCHS = 1_000_000
LARGE = 2_000_000  # Parameters. A smaller model gains little from a second thread.


def train(
    pairs: Iterable[Pair],
    out: PathLike | None = None,
    *,
    valid: Iterable[Pair] | None = None,
    device: str | None = None,
    progress: bool = False,
    save_seconds: float = 60.0,
    **settings: Any,
) -> Translator:
    """Learn a vocabulary from pairs of sentences, and train a Transformer to translate them.

    Args:
        pairs: Each sentence with its translation.
        out: A folder for checkpoints. If it holds a run on the same pairs, that run carries on.
        valid: Pairs to score after each epoch. By default a few of ``pairs`` are set aside.
        device: Such as ``"cpu"`` or ``"cuda"``. By default a GPU, if there is one.
        progress: Whether to show a progress bar and the scores on standard error.
        save_seconds: The longest time between checkpoints.
        settings: Any fields of ``Settings``. The others are chosen to suit the number of pairs.
    """
    pairs = tidied(pairs, "pairs")
    if not pairs:
        raise ValueError("there are no pairs to train on; give at least one")
    valid = None if valid is None else tidied(valid, "valid")
    asked = changed(settings_for(len(pairs)), settings)
    at_most("epochs", asked.epochs, MOST_EPOCHS)
    place, folder = choose_device(device), None if out is None else Path(out)
    say = reporter(progress)

    def save() -> None:
        if folder and run:
            run.save(folder)

    with (
        blaming_the_machine("training", "choose smaller sizes"),
        claiming(folder) if folder else nullcontext(),
        torch.random.fork_rng([]),
    ):
        run = resume(folder, pairs, settings, place) if folder else None
        if run is None:
            check_room(asked, place)  # The weights alone, so that the worst is refused at once.
            say("Learning a vocabulary.")
            run = begin(pairs, valid is None, settings, place)
        pairs, set_aside = hold_out(pairs) if run.held_out else (pairs, [])
        valid = set_aside if valid is None else valid
        ids = encode_pairs(run.translator.tokenizer, pairs)
        if plan(run, ids, settings.get("epochs", run.settings.epochs)):
            save()
        for line in _summary(run, pairs, valid) if progress else ():
            say(line)
        done, n_steps = len(run.translator.losses), run.translator.n_steps
        bar = progress_bar(done, n_steps, progress, unit="step")
        large = sum(parameter.numel() for parameter in run.translator.model.parameters()) >= LARGE
        run_to_the_end(_steps(run, ids, valid, say), save, save_seconds, bar, all_cores=large)
    run.translator.model.eval()
    return run.translator


def _steps(
    run: Run, ids: list[IdPair], valid: list[Pair], say: Callable[[str], None]
) -> Iterator[Step]:
    translator, settings = run.translator, run.settings
    losses, per_epoch = translator.losses, translator.n_steps // settings.epochs
    for epoch in range(len(losses) // per_epoch + 1, settings.epochs + 1):
        batches = group_by_length(ids, settings.batch_tokens, f"{settings.seed}/{epoch}")
        for batch in batches[len(losses) % per_epoch :]:
            _learn_from(run, batch)
            ends_epoch = len(losses) % per_epoch == 0
            if ends_epoch and valid:
                scores, signature = _validate(translator, valid, epoch)
                translator.validations.append(scores)
                say(_describe(scores, signature))
            recent = sum(losses[-50:]) / len(losses[-50:])
            yield Step(len(losses), f"epoch {epoch}, loss {recent:.2f}", milestone=ends_epoch)


def _describe(scores: Validation, signature: str) -> str:
    return (
        f"Epoch {scores.epoch}: validation loss {scores.loss:.3f}, "
        f"greedy BLEU {scores.bleu:.1f} ({signature})"
    )


def _learn_from(run: Run, pairs: list[IdPair]) -> None:
    translator, settings = run.translator, run.settings
    model, batch = translator.model, make_batch(pairs, translator.device)
    step, n_steps = len(translator.losses) - run.first_step, translator.n_steps - run.first_step
    share = warm_up_and_decay(step, n_steps, math.ceil(WARM_UP_SHARE * n_steps))
    loss = partial(next_token_loss, model, batch, settings.label_smoothing)
    learn(model, run.optimisers, loss, translator.losses, settings, share)


@torch.no_grad()
def _validate(translator: Translator, pairs: list[Pair], epoch: int) -> tuple[Validation, str]:
    total = n_tokens = 0.0
    for group in group_by_length(encode_pairs(translator.tokenizer, pairs), 1000, "valid"):
        batch = make_batch(group, translator.device)
        real = int((batch.expected != PAD).sum())
        total += real * next_token_loss(translator.model.eval(), batch).item()
        n_tokens += real
    sources, references = zip(*pairs, strict=True)
    score, signature = signed_bleu(translator.translate(sources, beam_size=1), references)
    return Validation(epoch, total / n_tokens, score), signature


def _summary(run: Run, pairs: list[Pair], valid: list[Pair]) -> Iterator[str]:
    translator, epochs = run.translator, run.settings.epochs
    done, size = len(translator.losses), sum(p.numel() for p in translator.model.parameters())
    if done == translator.n_steps:
        yield f"This run is complete. To train it further, ask for more epochs than {epochs}."
        if valid:  # Scored afresh, since a checkpoint does not say how its BLEU was computed.
            yield _describe(*_validate(translator, valid, epochs))
        return
    yield (
        f"Training {size:,} parameters on {len(pairs):,} pairs for {epochs} "
        f"{'epoch' if epochs == 1 else 'epochs'} ({translator.device}), "
        + (f"validating on {len(valid):,}." if valid else "with none to spare for validation.")
    )
    if seen := len({source for source, _ in valid} & {source for source, _ in pairs}):
        yield f"The scores will flatter: {seen:,} of the validation sources are trained on too."
    if done:
        yield f"Resuming from step {done:,} of {translator.n_steps:,}."
