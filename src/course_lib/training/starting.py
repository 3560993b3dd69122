"""Before the first step: checking the pairs, and beginning a run or picking one up."""

import hashlib
import heapq
import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from course_lib.tokenization import BPE
from course_lib.training.batches import SPECIAL_TOKENS, IdPair, group_by_length
from course_lib.training.run import Run
from course_lib.training.settings import changed, check_room, new_model, settings_for
from course_lib.training.step import make_optimisers, reseed
from course_lib.training.storage.pairs import Pair
from course_lib.training.storage.state import CHECKPOINT
from course_lib.training.storage.text import tidy, tidy_source
from course_lib.training.translator import Translator, encode


def begin(pairs: list[Pair], held_out: bool, choices: dict[str, Any], device: torch.device) -> Run:
    """A new run: a vocabulary learned from the pairs that it will train on, and random weights."""
    settings = changed(settings_for(len(pairs)), choices)
    kept = hold_out(pairs)[0] if held_out else pairs
    texts = (" " + sentence for pair in kept for sentence in pair)
    tokenizer = BPE.train(texts, settings.vocab_size, SPECIAL_TOKENS)
    long = heapq.nlargest(100, chain.from_iterable(kept), key=lambda text: len(text.encode()))
    longest = max(len(encode(tokenizer, sentence)) for sentence in long) + 1
    check_room(settings, device, tokenizer.vocab_size, len(kept), longest)
    reseed(settings.seed, "weights")
    model = new_model(settings, tokenizer.vocab_size).to(device)
    translator = Translator(model, tokenizer, longest=0, length_ratio=1.0)
    return Run(translator, make_optimisers(model), settings, fingerprint(pairs), held_out)


def resume(
    folder: Path, pairs: list[Pair], choices: dict[str, Any], device: torch.device
) -> Run | None:
    """The run in the folder, if there is one. It must be the run that is being asked for."""
    if not (folder / CHECKPOINT).exists():
        return None
    run = Run.load(folder, device)
    if run.fingerprint != fingerprint(pairs):
        raise ValueError(f"{folder} holds a run on other pairs; train in a new folder")
    for name, value in asdict(run.settings).items():
        if name != "epochs" and choices.get(name, value) != value:
            raise ValueError(
                f"{folder} holds a run with {name}={value}, not {choices[name]}; "
                "leave that setting out to carry on, or train in a new folder"
            )
    return run


def plan(run: Run, ids: list[IdPair], epochs: int) -> bool:
    """Fix the number of steps, and say if it changed: then the rest get a schedule of their own."""
    translator = run.translator
    translator.longest = max(len(source) for source, _ in ids)
    translator.length_ratio = sum(len(t) for _, t in ids) / sum(len(s) for s, _ in ids)
    n_steps = epochs * len(group_by_length(ids, run.settings.batch_tokens, "count"))
    if n_steps < len(translator.losses):
        raise ValueError(
            f"this run is already past epoch {epochs}, of {run.settings.epochs}; "
            "leave the epochs out to carry on, or train in a new folder"
        )
    if n_steps == translator.n_steps:
        return False
    translator.n_steps, run.first_step = n_steps, len(translator.losses)
    run.settings = changed(run.settings, {"epochs": epochs})
    return True


def hold_out(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Set aside a twentieth of the sources, 500 at most, with every translation that they have."""
    sources = sorted({source for source, _ in pairs})
    count = min(500, len(sources) // 20) if len(sources) >= 200 else 0
    aside = set(random.Random(0).sample(sources, count))
    return [p for p in pairs if p[0] not in aside], [p for p in pairs if p[0] in aside]


def tidied(pairs: Iterable[Pair], name: str) -> list[Pair]:
    if isinstance(pairs, str) or not isinstance(pairs, Iterable):
        raise ValueError(f"{name} must be a list of pairs; for a file, use read_pairs(path).pairs")
    result = []
    for number, pair in enumerate(pairs):
        sides = pair if isinstance(pair, Sequence) and not isinstance(pair, str) else ()
        texts = [tidy(side) if isinstance(side, str) else "" for side in sides]
        if len(texts) != 2 or not all(texts):
            raise ValueError(f"{name}[{number}] is {pair!r}; give a sentence and its translation")
        result.append((tidy_source(texts[0]), texts[1]))
    return result


def encode_pairs(tokenizer: BPE, pairs: list[Pair]) -> list[IdPair]:
    return [(encode(tokenizer, source), encode(tokenizer, target)) for source, target in pairs]


def fingerprint(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
