import os

import pytest
from grading.classroom import LITTLE_MEMORY, LITTLE_TIME, write_assignment

from course_lib.grading import Limits
from course_lib.grading.running.sandbox.launching import launchers


@pytest.fixture(scope="session")
def assignment(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("course") / "ps1")


@pytest.fixture(scope="session")
def little_time(tmp_path_factory):
    """The same with a low limit, so that tests which reach it are quick."""
    return write_assignment(tmp_path_factory.mktemp("course") / "ps1", LITTLE_TIME)


@pytest.fixture(scope="session")
def little_memory(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("course") / "ps1", LITTLE_MEMORY)


@pytest.fixture(scope="session")
def sandbox():
    try:
        with launchers(1, "require", Limits(), [], []) as (pool, _):
            return pool[0].route
    except ValueError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(scope="module")
def one_launcher():
    with launchers(1, "auto", Limits(), ["numpy.random"], []) as ((launcher,), _):
        yield launcher
