import pytest

from course_lib import phrasebook
from course_lib.training import train


def pytest_itemcollected(item):
    if "trained" in item.fixturenames:
        item.add_marker("slow")


@pytest.fixture(scope="session")
def tiny():
    """Settings under which an epoch of forty pairs takes a moment."""
    sizes = {"d_model": 32, "d_ff": 32, "n_encoder_layers": 1, "n_decoder_layers": 1}
    return {**sizes, "batch_tokens": 100, "device": "cpu"}


@pytest.fixture(scope="session")
def pairs():
    return phrasebook.pairs(40)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, pairs, tiny):
    """A translator that has learned the forty pairs by heart, and its folder."""
    folder = tmp_path_factory.mktemp("run")
    # A higher rate can leave a token undecided, and rounding then chooses between translations.
    settings = {"dropout": 0.0, "label_smoothing": 0.0, "learning_rate": 0.01}
    return train(pairs, folder, **tiny, **settings), folder
