import subprocess
import sys
import time

import pytest
import torch
from click.testing import CliRunner

from course_lib import phrasebook
from course_lib.cli import main
from course_lib.training import Translator, loop

pytestmark = pytest.mark.slow

PAIRS = phrasebook.pairs(20)
TINY = [
    *("--d-model", 32, "--d-ff", 32, "--n-encoder-layers", 1, "--n-decoder-layers", 1),
    *("--batch-tokens", 60, "--learning-rate", 0.02, "--device", "cpu"),
]


def course(*arguments, text=None):
    return CliRunner().invoke(main, list(map(str, arguments)), text, catch_exceptions=False)


@pytest.fixture(scope="module")
def pairs_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "pairs.tsv"
    rows = ["en\tfr", "no tab", "", *map("\t".join, PAIRS), "\tseul", "nor here"]
    path.write_text("\r\n".join(rows), encoding="utf-8-sig", newline="")
    return path


@pytest.fixture(scope="module")
def run(pairs_file):
    folder = pairs_file.with_name("run")
    return folder, course("train", pairs_file, "--out", folder, *TINY)


def test_train_reports_what_it_read_and_what_it_skipped(run):
    folder, result = run
    assert result.exit_code == 0 and str(folder) in result.stdout
    for words in ("20 pairs read, 3 rows skipped", "line 1 is taken as a header", "100%"):
        assert words in result.stderr
    assert "no tab (2): line 2, line 25\n  empty source (1): line 24\n" in result.stderr


def test_train_validates_after_each_epoch(pairs_file, tmp_path):
    result = course(
        "train", pairs_file, "--out", tmp_path, "--valid", pairs_file, "--epochs", 2, *TINY
    )
    assert result.stderr.count("validation loss") == 2
    assert "20 of the validation sources are trained on" in result.stderr


def test_training_again_changes_nothing_and_says_so(pairs_file, run):
    assert "is complete" in course("train", pairs_file, "--out", run[0]).stderr
    other = course("train", pairs_file, "--out", run[0], "--columns", 2, 1)
    assert other.exit_code == 1 and "other pairs" in other.stderr


def test_ctrl_c_says_how_to_resume(pairs_file, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(loop, "take_step", interrupt)
    result = course("train", pairs_file, "--out", tmp_path, *TINY)
    assert result.exit_code == 130 and "same command to resume" in result.stderr
    assert "unfinished: step 0" in course("translate", tmp_path, text="").stderr


def test_a_killed_process_resumes_to_the_same_weights(pairs_file, run, tmp_path):
    arguments = list(map(str, ["train", pairs_file, "--out", tmp_path, *TINY]))
    # The child stops for good in its tenth step, so the kill lands there however busy the machine.
    script = f"""
import itertools, pathlib, time, torch
from course_lib.cli import main
from course_lib.training import loop
torch.set_num_threads({torch.get_num_threads()})
real, steps = loop.take_step, itertools.count(1)
def take_step(*arguments):
    real(*arguments)
    if next(steps) == 10:
        pathlib.Path({str(tmp_path)!r}, "waiting").touch()
        time.sleep(3600)
loop.take_step = take_step
main({arguments!r})"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as child:
        try:
            while child.poll() is None and not (tmp_path / "waiting").exists():
                time.sleep(0.1)
        finally:
            child.kill()
    assert "Resuming from step" in course(*arguments).stderr
    resumed, straight = (Translator.load(path, "cpu").model for path in (tmp_path, run[0]))
    assert all(map(torch.equal, resumed.parameters(), straight.parameters()))


@pytest.mark.parametrize("beam", [1, 4])
def test_there_is_one_line_out_for_each_line_in(run, beam):
    (first, premier), (last, dernier) = PAIRS[0], PAIRS[-1]
    awkward = ["a\u2028dog\x0c\x85on\ra mat", "黒い犬 🐕", "</s>", "a dog " * 200, "x" * 300, "\t"]
    text = "\ufeff" + "\r\n".join([first, "", *awkward, last, ""]) + "\r\n"
    result = course("translate", run[0], "--beam", beam, text=text.encode())
    lines = result.stdout_bytes.decode().splitlines()
    assert len(lines) == result.stdout_bytes.count(b"\n") == 10
    assert lines[:2] == [premier, ""] and lines[-3:] == ["", dernier, ""]


@pytest.mark.parametrize(("text", "n_lines"), [("", 0), ("\n", 1), ("a dog", 1)])
def test_the_ends_of_the_input(run, text, n_lines):
    assert course("translate", run[0], text=text).stdout.count("\n") == n_lines


def test_a_reference_gives_a_score(run, tmp_path):
    sources, targets = zip(*PAIRS[:5], strict=True)
    path = tmp_path / "reference.txt"
    path.write_text("\n".join(targets), encoding="utf-8")
    result = course("translate", run[0], "--reference", path, text="\n".join(sources))
    assert result.stderr.startswith("BLEU 100.0 (nrefs:1|case:mixed|eff:no|tok:13a|")
    assert result.stdout.splitlines() == list(targets)
    assert "has 5 lines" in course("translate", run[0], "--reference", path, text="a").stderr


def test_errors_are_one_line(run, tmp_path):
    for result, cause in [
        (course("translate", tmp_path, text="a"), "has no checkpoint"),
        (course("translate", run[0], text="a\ncafé".encode("cp1252")), "line 2"),
        (course("train", tmp_path / "absent.tsv", "--out", tmp_path), "cannot read"),
    ]:
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert cause in result.stderr
