import os

import pytest
from grading.classroom import TIGHT, write_assignment

from course_lib.grading import Limits
from course_lib.grading.running.sandbox.launching import launchers


@pytest.fixture(scope="session")
def assignment(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("course") / "ps1")


@pytest.fixture(scope="session")
def tight_assignment(tmp_path_factory):
    """The same with low limits, so that tests which reach them are quick and small."""
    return write_assignment(tmp_path_factory.mktemp("course") / "ps1", TIGHT)


@pytest.fixture(scope="session")
def sandbox():
    try:
        with launchers(1, "require", Limits(), [], []) as (pool, _):
            return pool[0].route
    except ValueError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
