"""What the four commands that run a model say when the sizes, the machine or the file are wrong."""

import errno
import pathlib
from types import SimpleNamespace

import openpyxl
import psutil
import pytest
import torch
from click.testing import CliRunner

from course_lib import phrasebook
from course_lib.cli import main
from course_lib.corpus import python_manual
from course_lib.training import Settings, Translator, beam_search, loop, starting
from course_lib.training.settings import n_parameters, new_model
from course_lib.training.storage import state

pytestmark = pytest.mark.slow

PAIRS = [("a black dog", "一只黑色的狗"), ("a blue mat", "一块蓝色的垫子")]
TINY = "--d-model 32 --d-ff 32 --n-encoder-layers 1 --n-decoder-layers 1 --learning-rate 0.02"
SAVED = ["translate run", "train pairs.tsv --out run", "train-lm text.txt --out lm"]
HUGE = 10**400


def course(command, text="a black dog\na blue mat\n"):
    arguments = [*command.split(), "--device", "cpu"]
    return CliRunner().invoke(main, arguments, text, catch_exceptions=False)


def refusal(command, **options):
    result = course(command, **options)
    assert (result.exit_code, result.stdout) == (1, "")
    last = result.stderr.splitlines()[-1]
    assert last.startswith("Error: ")
    return last


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, lines in {
            "pairs.tsv": ["\t".join(["eng", "cmn", *pair]) for pair in PAIRS],
            "many.tsv": map("\t".join, phrasebook.pairs(3000)),
            "right.txt": [target for _, target in PAIRS],
            "text.txt": [python_manual()[:5000]],
        }.items():
            (folder / name).write_text("\n".join(lines), "utf-8")
        assert course("train-lm text.txt --out lm --minutes 0.002").exit_code == 0
        trained = course(f"train pairs.tsv --valid pairs.tsv --out run --epochs 60 {TINY}")
    return folder, trained


@pytest.fixture(autouse=True)
def in_the_folder_with_2_gb_free(made, monkeypatch):
    monkeypatch.chdir(made[0])
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2 * 10**9))


def test_chinese_after_language_codes_is_learned_and_scores_100(made):
    assert "first pair: a black dog -> 一只黑色的狗\n" in made[1].stderr
    for result in (
        made[1],
        course("translate run --reference right.txt"),
        course("train pairs.tsv --valid pairs.tsv --out run"),
    ):
        assert "BLEU 100.0 (nrefs:1|case:mixed|eff:no|tok:zh|smooth:exp|version:" in result.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train pairs.tsv --d-model 100000", "d_model=100000"),
        (f"train pairs.tsv --d-model {HUGE}", "GB of memory"),
        ("train pairs.tsv --d-ff 1000000000", "d_ff=1000000000"),
        ("train pairs.tsv --n-encoder-layers 100000", "1,000 at most"),
        ("train pairs.tsv --n-decoder-layers 100000 --d-model 4", "1,000 at most"),
        (f"train pairs.tsv --epochs {HUGE}", "epochs="),
        ("train pairs.tsv --learning-rate 1e300", "learning_rate="),
        ("train many.tsv --batch-tokens 1000000000 --d-ff 4096", "batch_tokens=1000000000"),
        ("train-lm text.txt --d-model 100000", "d_model=100000"),
        (f"train-lm text.txt --d-model {HUGE}", "too large"),
        ("train-lm text.txt --n-layers 100000 --d-model 4", "1,000 at most"),
        ("train-lm text.txt --context 1000000", "too few for a context"),
        ("train-lm text.txt --context 1000 --n-layers 200", "context=1000"),
        ("train-lm text.txt --minutes 1e308", "minutes="),
    ],
    ids=lambda value: value[:50],
)
def test_sizes_that_cannot_fit_are_refused_and_leave_nothing(command, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(starting, "new_model", lambda *_: pytest.fail("a model was made"))
    assert cause in refusal(f"{command} --out {tmp_path / 'new' / 'run'}")
    assert not list(tmp_path.iterdir())


def test_a_ceiling_that_is_never_reached_costs_nothing(tmp_path):
    ceilings = f"--vocab-size {HUGE} --batch-tokens {HUGE}"
    assert course(f"train pairs.tsv --out {tmp_path} --epochs 1 {ceilings}").exit_code == 0
    assert course(f"translate run --batch-size {HUGE}").stdout == course("translate run").stdout
    assert course(f"generate lm a --max-new-tokens 2 --top-k {HUGE} --seed {HUGE}").exit_code == 0


def test_the_size_that_is_checked_is_the_model_s():
    settings = Settings(d_model=8, d_ff=20)
    matrices = [each for each in new_model(settings, 300).parameters() if each.ndim == 2]
    assert n_parameters(settings, 300) == sum(each.numel() for each in matrices)


def test_a_beam_that_cannot_fit_is_refused():
    assert "beam_size=10000000 is too large" in refusal("translate run --beam 10000000", text="")
    assert "a beam of 100,000 on a batch of 2 needs" in refusal("translate run --beam 100000")
    with pytest.raises(ValueError, match="too large"):
        Translator.load("run", "cpu").align("a dog", beam_size=10**7)
    with pytest.raises(ValueError, match="too large"):
        beam_search(None, torch.tensor([5]), 10**7)


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


FULL = "CUDA out of memory. Tried to allocate 2.00 MiB.\nSee the documentation."
TROUBLES = [
    (torch.OutOfMemoryError(FULL), "the GPU ran out of memory"),
    (RuntimeError("MPS backend out of memory (MPS allocated: 1 GB)"), "the GPU ran out of memory"),
    (RuntimeError("CUDA error: CUDA-capable device(s) is/are busy\nMore."), "are busy"),
    (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "machine ran out of memory"),
    (MemoryError(), "machine ran out of memory"),
    (OSError(errno.ENOMEM, "Cannot allocate memory"), "machine ran out of memory"),
]


@pytest.mark.parametrize("command", [*SAVED, "generate lm a"])
@pytest.mark.parametrize(("error", "cause"), [*TROUBLES, (RuntimeError("lost"), "cpu (lost)")])
def test_a_device_that_cannot_take_the_model_is_named(command, error, cause, monkeypatch):
    before = {path: path.read_bytes() for path in pathlib.Path().glob("*/*.safetensors")}
    monkeypatch.setattr(torch.nn.Module, "to", failing(error))
    message = refusal(command)
    assert cause in message and "damaged" not in message and "new folder" not in message
    assert len(before) == 3 and all(path.read_bytes() == data for path, data in before.items())


@pytest.mark.parametrize("command", SAVED)
@pytest.mark.parametrize("stage", ["safe_open", "restore_weights"])
@pytest.mark.parametrize(("error", "cause"), [*TROUBLES, (OSError(errno.EIO, "I/O"), "its disk")])
def test_trouble_in_loading_is_not_blamed_on_the_file(command, stage, error, cause, monkeypatch):
    monkeypatch.setattr(state, stage, failing(error))
    message = refusal(command)
    assert cause in message and "damaged" not in message


@pytest.mark.parametrize("command", SAVED)
def test_a_checkpoint_that_may_not_be_read_is_not_called_missing(command, monkeypatch):
    monkeypatch.setattr(pathlib.Path, "open", failing(PermissionError(13, "Permission denied")))
    assert "checkpoint.safetensors: Permission denied" in refusal(command)


@pytest.mark.parametrize("command", ["train pairs.tsv", "train-lm text.txt"])
def test_memory_that_runs_out_in_training_is_named(command, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "take_step", failing(torch.OutOfMemoryError(FULL)))
    assert "ran out of memory while training" in refusal(f"{command} --out {tmp_path}")


def test_a_workbook_is_named(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "pairs.xlsx"
    book.active.append(PAIRS[0])
    book.save(path)
    for message in (
        refusal(f"train {path} --out new"),
        refusal(f"train pairs.tsv --valid {path} --out new"),
        refusal(f"train-lm {path} --out new"),
        refusal(f"translate run --reference {path}"),
        refusal("translate run", text=path.read_bytes()),
    ):
        assert "workbook" in message
