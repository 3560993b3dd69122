"""What each release stored opens whole: we find in it all that the release itself found."""

import shutil

import pytest
import torch
from released.comparing import in_each_release, lost

from course_lib.training import Translator
from tools.record_release import assignment, counts, marking, read_json, tokenizers, translator


@in_each_release("tokenizers")
def test_tokenizers(path):
    expected = read_json(path / "expected.json")
    for name, recorded in expected["files"].items():
        assert lost(recorded, tokenizers.observe(path / name, expected["texts"]), name) == []


@in_each_release("counts")
def test_the_count_s_json(path):
    for arguments, recorded in read_json(path / "expected.json").items():
        assert lost(recorded, counts.observe(path, arguments), arguments) == []


@in_each_release("translator")
def test_a_translator_has_the_same_weights_history_and_translations(path):
    expected = read_json(path / "expected.json")
    for name, recorded in expected["runs"].items():
        assert lost(recorded, translator.observe(path / name, expected["sentences"]), name) == []


@in_each_release("translator")
def test_a_stopped_run_ends_where_the_release_ended_it(path, tmp_path):
    runs = read_json(path / "expected.json")["runs"]
    assert len(runs["stopped"]["losses"]) < len(runs["finished"]["losses"])
    translator.resume(path, tmp_path / "run")
    ours, theirs = (Translator.load(run, "cpu") for run in (tmp_path / "run", path / "finished"))

    # Another processor rounds differently, and each step carries the difference on.
    assert ours.losses == pytest.approx(runs["finished"]["losses"], abs=1e-3)
    assert [scores.loss for scores in ours.validations] == pytest.approx(
        [loss for _, loss, _ in runs["finished"]["validations"]], abs=1e-3
    )
    weights = ours.model.state_dict()
    for name, tensor in theirs.model.state_dict().items():
        # A key's bias changes no output. Its gradient is all rounding error, which Adam magnifies.
        if not name.endswith("key.bias"):
            torch.testing.assert_close(weights[name], tensor, atol=1e-3, rtol=0)


class Marking:
    """A copy of a release's output folder, for today's grader to carry on in."""

    def __init__(self, path, tmp_path):
        self.task = path.parents[1] / "assignment"
        self.out = shutil.copytree(path / "out", tmp_path / "out")
        self.expected = read_json(path / "expected.json")

    def grade(self, *, everyone=False):
        files = dict(self.expected["files"])
        if not everyone:
            del files[self.expected["gone"]]
        assignment.grade_class(self.task, files, self.out)
        return marking.observe(self.out, self.expected["columns"], self.expected["phrases"])


@pytest.mark.slow
@in_each_release("marking/*")
def test_marks_comments_and_overrides_are_kept_run_after_run(path, tmp_path):
    folder = Marking(path, tmp_path)
    assert folder.grade() == folder.expected["as left"]
    assert folder.grade() == folder.expected["as left"]


@pytest.mark.slow
@in_each_release("marking/*")
def test_the_state_alone_restores_them(path, tmp_path):
    folder = Marking(path, tmp_path)
    shutil.rmtree(folder.out / "backups")
    for sheet in folder.out.glob("*.csv"):
        sheet.unlink()
    assert folder.grade() == folder.expected["as left"]


@pytest.mark.slow
@in_each_release("marking/*")
def test_a_mark_typed_in_the_old_sheet_and_a_submission_that_returns_both_count(path, tmp_path):
    folder = Marking(path, tmp_path)
    marking.type_marks(folder.out, folder.expected["typed later"])
    assert folder.grade(everyone=True) == folder.expected["carried on"]


def test_a_new_key_is_allowed_and_any_other_difference_is_a_loss():
    recorded = {"total": 1, "parts": [{"share": 0.5}]}
    assert lost(recorded, {"total": 1, "parts": [{"share": 0.5, "new": 2}], "new": 3}) == []
    assert lost(recorded, {"total": 1.0, "parts": [{}]}) == [
        "/total was 1 and is 1.0",
        "/parts/0/share is gone",
    ]
    assert lost(recorded, {"total": 1, "parts": []}) == ["/parts was [{'share': 0.5}] and is []"]
