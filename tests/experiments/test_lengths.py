import numpy as np
import pytest
import torch

from course_lib.experiments import lengths


def previous(digits):
    return digits.roll(1, dims=1)


def test_accuracy_is_by_position_and_leaves_out_the_first():
    def right_only_at_even_positions(digits):
        wrong = torch.arange(digits.shape[1]) % 2
        return torch.nn.functional.one_hot((previous(digits) + wrong) % 10, 10)

    accuracy = lengths.accuracy_by_position(right_only_at_even_positions, previous, 6)
    assert accuracy.tolist() == [0, 1, 0, 1, 0]
    with pytest.raises(ValueError, match="length"):
        lengths.accuracy_by_position(right_only_at_even_positions, previous, 1)


def test_every_scheme_trains_on_the_same_short_rows():
    seen = {"learned": [], "rope": []}
    for scheme, rows in seen.items():

        def task(digits, rows=rows):
            rows.append(digits.tolist())
            return digits

        lengths.train(lengths.small_config(scheme), task, seed=3, steps=10)
    assert seen["learned"] == seen["rope"]
    assert {len(batch[0]) for batch in seen["rope"]} == set(range(8, 17))


def test_a_seed_fixes_the_model_and_leaves_the_learners_randomness_alone():
    before = torch.get_rng_state()
    config = lengths.small_config("alibi")
    one, again, other = (lengths.train(config, previous, s, 3).output.weight for s in (0, 0, 1))
    assert torch.equal(one, again) and not torch.equal(one, other)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.slow
def test_a_race_has_a_score_for_each_seed_and_length():
    scores = lengths.race(lambda digits: digits, seeds=[0], schemes=["none"])
    np.testing.assert_array_equal(scores["none"], np.ones((1, len(lengths.TEST_LENGTHS))))
