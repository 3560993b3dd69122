"""Training a language model: its schedule, its scores and samples, and what it reports."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from course_lib.generation import generate
from course_lib.language_training import texts
from course_lib.language_training.run import Run
from course_lib.language_training.scoring import loss_of, nats_a_character
from course_lib.language_training.settings import vocab_size_for
from course_lib.language_training.starting import begin, check_sizes, resume
from course_lib.training.loop import Step, learn, progress_bar, reporter, run_to_the_end
from course_lib.training.room import at_most, blaming_the_machine
from course_lib.training.starting import fingerprint
from course_lib.training.storage.state import claiming
from course_lib.training.storage.text import tidy
from course_lib.training.translator import choose_device

WARM_UP_STEPS = 20
MOST_SCORES, SECONDS_A_SCORE = 8, 15  # Each score comes with a sample, and takes time.
SCORED_TOKENS = 16_000  # Of the held-out text, during the run. At the end all of it is scored.
SAVE_SECONDS = 30.0
MOST_MINUTES = 1_000_000
BAR = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


def train_language_model(
    paths: Sequence[Path],
    out: Path,
    *,
    valid: Path | None = None,
    minutes: float | None = None,
    device: str | None = None,
    progress: bool = False,
    **choices: Any,
) -> float:
    """Train in ``out``, or carry on there. Return the best model's nats a held-out character."""
    started, say = time.monotonic(), reporter(progress)
    if minutes is not None and not 0 < minutes < math.inf:
        raise ValueError(f"minutes={minutes} is not allowed; give a number above 0, such as 5")
    at_most("minutes", minutes or 0, MOST_MINUTES)
    place = choose_device(device)
    given = None if valid is None else texts.read_texts([valid], texts.MOST_VALID_BYTES)[0]
    files = texts.read_texts(paths, texts.MOST_BYTES)
    if len(files) < len(paths):
        say(f"Left out {len(paths) - len(files)} of {len(paths)} files, as blank or as copies.")
    text, held_out = texts.split(files, given)
    del files
    mark = fingerprint([*map(fingerprint, texts.pieces(text)), held_out])
    with (
        blaming_the_machine("training", "choose smaller sizes"),
        claiming(out),
        torch.random.fork_rng([]),
    ):
        run = resume(out, mark, minutes, choices, place)
        if run is None:
            check_sizes(choices, place)
        tokenizer = run.tokenizer if run else texts.learn_vocabulary(text, vocab_size_for(text))
        ids, held_out_ids = texts.encode(tokenizer, text), texts.encode(tokenizer, held_out)
        if min(len(ids), len(held_out_ids)) < 2:
            raise ValueError("the text is one thing repeated; give a text with more in it")
        if run is None:
            run = begin(tokenizer, ids, mark, minutes, choices, place)
            # Getting ready counts against the minutes, but never takes more than half of them.
            ready = min(time.monotonic() - started, run.history.budget / 2)
            run.history.spent = run.history.first_second = ready
        run.save(out)
        for line in _summary(run, text, held_out, len(ids)):
            say(line)
        steps = _steps(run, ids, held_out_ids[:SCORED_TOKENS], say)
        bar = progress_bar(int(1000 * run.progress), 1000, progress, bar_format=BAR)
        run_to_the_end(steps, partial(run.save, out), SAVE_SECONDS, bar, all_cores=True)
    step, score = min(run.history.scores, key=lambda each: each[1])
    if len(held_out_ids) > SCORED_TOKENS:
        score = nats_a_character(run.best, tokenizer, held_out_ids)
    say(f"Kept step {step:,}, the best: {score:.3f} nats a character on the held-out text.")
    return score


def _steps(
    run: Run, ids: texts.Stream, held_out: texts.Stream, say: Callable[[str], None]
) -> Iterator[Step]:
    """The learning rate falls in a line, to reach zero just as the time or the steps run out."""
    model, settings, history, losses = run.model, run.settings, run.history, run.history.losses
    batches = texts.batches(ids, settings.rows, model.config.max_length, settings.seed, len(losses))
    n_scores = max(2, min(MOST_SCORES, int(history.budget / SECONDS_A_SCORE)))
    began = time.monotonic() - history.spent
    while (before := run.progress) < 1:
        share = min((len(losses) - history.first_step + 1) / WARM_UP_STEPS, 1 - before)
        loss = partial(loss_of, model, next(batches))
        learn(model, run.optimisers, loss, losses, settings, share)
        model.tokens.data *= 1 - share * settings.learning_rate * settings.weight_decay / 3
        history.spent = time.monotonic() - began
        due = int(n_scores * run.progress) > int(n_scores * before)
        if due:
            say(_score(run, held_out))
        note = f"step {len(losses):,}, loss {sum(losses[-50:]) / len(losses[-50:]):.2f} a token"
        yield Step(int(1000 * run.progress), note, milestone=due)


def _score(run: Run, held_out: texts.Stream) -> str:
    """Score the model, and keep it if it is the best so far. Return the score with a sample."""
    history, step = run.history, len(run.history.losses)
    score = nats_a_character(run.model, run.tokenizer, held_out)
    if all(score < earlier for _, earlier in history.scores):
        run.best.load_state_dict(run.model.state_dict())
    history.scores.append((step, score))
    prompt = held_out[: min(4, run.model.config.max_length)].tolist()
    written = generate(run.model, prompt, 40, temperature=0.8, seed=step)
    sample = tidy(run.tokenizer.decode(prompt + written))
    return f"Step {step:,}: {score:.3f} nats a held-out character.\n  {sample}"


def _summary(run: Run, text: str, held_out: str, n_tokens: int) -> Iterator[str]:
    config, history = run.model.config, run.history
    if len(history.losses) >= run.settings.most_steps:
        yield "This run is complete. It has read its text so often that only more text would help."
        return
    if run.progress == 1:
        yield f"This run is complete. To go on, ask for more minutes than {history.budget / 60:g}."
        return
    size = sum(parameter.numel() for parameter in run.model.parameters())
    yield (
        f"Training {size:,} parameters (width {config.d_model}, {config.n_layers} layers, context "
        f"{config.max_length}, dropout {config.dropout:g}) for at most {history.budget / 60:g} min "
        f"({run.model.tokens.device}), on {len(text):,} characters in {n_tokens:,} tokens. "
        f"{len(held_out):,} characters are held out."
    )
    if texts.repeats(held_out, text):
        yield "The scores will flatter: much of the held-out text is in the training text too."
    if history.losses:
        yield f"Resuming from step {len(history.losses):,}, after {history.spent / 60:.1f} minutes."
