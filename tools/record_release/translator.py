"""A run stopped by Ctrl-C in the middle of an epoch, and the same run resumed to its end."""

import hashlib
import itertools
import shutil
import signal
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch.optim.optimizer import register_optimizer_step_post_hook

from course_lib import phrasebook
from course_lib.training import Translator, read_pairs, train
from tools.record_release import write_json

# No dropout, since one seed drops other entries on another kind of processor.
SETTINGS: dict[str, Any] = {
    "d_model": 16,
    "d_ff": 24,
    "n_heads": 2,
    "n_encoder_layers": 1,
    "n_decoder_layers": 1,
    "vocab_size": 340,
    "batch_tokens": 400,
    "dropout": 0.0,
    "label_smoothing": 0.05,
    "learning_rate": 0.01,
    "seed": 3,
}


def observe(run: Path, sentences: list[str]) -> dict[str, Any]:
    translator = Translator.load(run, "cpu")
    weights = translator.model.state_dict()
    return {
        "config": asdict(translator.model.config),
        "weights": {
            name: hashlib.sha256(tensor.numpy().tobytes()).hexdigest()[:12]
            for name, tensor in weights.items()
        },
        "vocabulary": list(translator.tokenizer.vocabulary),
        "special_tokens": list(translator.tokenizer.special_tokens),
        "ids": [translator.tokenizer.encode(sentence) for sentence in sentences],
        **{n: getattr(translator, n) for n in ("longest", "length_ratio", "n_steps", "losses")},
        "validations": [list(scores) for scores in translator.validations],
        "greedy": translator.translate(sentences, beam_size=1),
        "beam": translator.translate(sentences),
    }


def resume(folder: Path, run: Path) -> Translator:
    """Finish a copy of the stopped run, with every setting taken from its checkpoint."""
    shutil.copytree(folder / "stopped", run)
    return train(read_pairs(folder / "pairs.tsv").pairs, run, device="cpu")


def write(folder: Path) -> None:
    # Enough pairs that some are set aside for validation, which a resumed run must do alike.
    pairs = sorted(phrasebook.pairs(2000), key=lambda pair: len(pair[0]))[:220]
    (folder / "pairs.tsv").write_bytes("".join(f"{a}\t{b}\n" for a, b in pairs).encode())
    train(pairs, folder / "stopped", device="cpu", epochs=30, **SETTINGS)
    # Added epochs have a schedule of their own, which the checkpoint must remember too.
    stop_early(pairs, folder / "stopped", epochs=33)
    resume(folder, folder / "finished")
    for lock in folder.glob("*/.*"):
        lock.unlink()
    sentences = [source for source, _ in pairs[::40]]
    seen = {name: observe(folder / name, sentences) for name in ("stopped", "finished")}
    write_json(folder / "expected.json", {"sentences": sentences, "runs": seen}, depth=3)


def stop_early(pairs: list[tuple[str, str]], run: Path, epochs: int) -> None:
    updates = itertools.count(1)

    def press_ctrl_c(*_: object) -> None:
        if next(updates) == 25:
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
    with register_optimizer_step_post_hook(press_ctrl_c), suppress(KeyboardInterrupt):
        train(pairs, run, device="cpu", epochs=epochs)
