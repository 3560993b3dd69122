"""A copy of the Makefile sets up .venv in a scratch folder, with stand-ins for Python."""

import os
import re
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    os.name != "posix" or not shutil.which("make"), reason="needs make and a POSIX shell"
)

# A Python of its own name and version. The environments that it makes link back to it.
PYTHON = """#!/bin/sh
exec "{real}" -I -S "{behaviour}" "$0" {minor} "$@"
"""
BEHAVIOUR = """
import os, sys, types
from pathlib import Path

called, minor, option, *arguments = sys.argv[1:]
base, venv = Path(called).resolve(), Path(".venv").absolute()
if option == "-V":
    print(f"Python 3.{minor}.0")
elif option == "-c":
    sys.version_info, sys._base_executable = (3, int(minor), 0), str(base)
    sys.modules["pip"] = None if "NO_PIP" in os.environ else types.ModuleType("pip")
    sys.modules["ensurepip"] = None if "NO_ENSUREPIP" in os.environ else types.ModuleType("e")
    exec(arguments[0])
elif arguments[0] == "venv":
    (venv / "bin").mkdir(parents=True, exist_ok=True)
    for name in ("python", "python3"):
        if not (venv / "bin" / name).is_symlink():  # As venv does, it keeps an old link.
            (venv / "bin" / name).symlink_to(base)
    for name, text in ("pip", f"#!{venv}/bin/python"), ("jupyter", "#!/bin/sh"):
        (venv / "bin" / name).write_text(text + "\\n", encoding="utf-8")
        (venv / "bin" / name).chmod(0o755)
elif arguments[:2] == ["pip", "install"]:
    with (venv / "installs").open("a") as log:
        print(base.parent.name, file=log)
    sys.exit("FAIL" in os.environ)
"""


class Computer:
    """It has a clone, the system's few tools and Python 3.12, with others off the path."""

    def __init__(self, home, repository):
        self.home, self.clone = home, home / "my course"
        self.clone.mkdir()
        shutil.copy(repository / "Makefile", self.clone)
        for name in ("pyproject.toml", "constraints.txt"):
            (self.clone / name).touch()
            os.utime(self.clone / name, (0, 0))
        (home / "behaviour.py").write_text(BEHAVIOUR)
        self.system = self.python("system", 12)
        self.other = self.python("other one", 13)
        for tool in ("make", "grep", "rm", "touch"):
            (home / "system" / tool).symlink_to(shutil.which(tool))

    def python(self, folder, minor, name="python3"):
        path = self.home / folder / name
        path.parent.mkdir(exist_ok=True)
        behaviour = self.home / "behaviour.py"
        path.write_text(PYTHON.format(real=sys.executable, behaviour=behaviour, minor=minor))
        path.chmod(0o755)
        return path

    def make(self, python=None, *, works=True, **variables):
        done = subprocess.run(
            [shutil.which("make"), "lab", *([f"PYTHON={python}"] if python else [])],
            cwd=self.clone,
            env={"PATH": str(self.system.parent), "HOME": str(self.home)} | variables,
            capture_output=True,
            text=True,
        )
        assert (done.returncode == 0) == works, done.stdout + done.stderr
        return done.stderr

    @property
    def installs(self):
        """The Python of each install that this very .venv has seen."""
        return (self.clone / ".venv" / "installs").read_text().splitlines()


@pytest.fixture
def computer(tmp_path, repository):
    return Computer(tmp_path.resolve(), repository)


def test_a_good_environment_is_kept_however_its_python_is_named(computer):
    computer.make(computer.other)
    (computer.home / "link").symlink_to(computer.other)
    for name in (None, computer.other, "../link", "~/other one/python3", ".venv/bin/python"):
        computer.make(name)
    assert computer.installs == ["other one"]


@pytest.mark.parametrize("failed", [True, False])
def test_another_python_gets_a_new_environment(computer, failed):
    computer.make(works=not failed, **({"FAIL": "1"} if failed else {}))
    computer.make(computer.other)
    assert computer.installs == ["other one"]
    computer.make("python3")  # The system's, though .venv has one of that name too.
    assert computer.installs == ["system"]
    computer.make(PYTHON=str(computer.other))
    assert computer.installs == ["other one"]


def test_after_a_failure_plain_make_carries_on_and_a_named_python_starts_again(computer):
    computer.make(computer.other, works=False, FAIL="1")
    computer.make(works=False, FAIL="1")
    assert computer.installs == ["other one"] * 2
    computer.make(computer.other)
    computer.make(computer.other)
    assert computer.installs == ["other one"]


@pytest.mark.parametrize("named", [True, False])
def test_an_environment_made_by_hand_is_installed_into(computer, named):
    subprocess.run([computer.other, "-m", "venv", ".venv"], cwd=computer.clone, check=True)
    (computer.clone / ".venv" / "installs").write_text("the CPU build\n")
    computer.make(computer.other if named else None)
    assert computer.installs == ["the CPU build", "other one"]


def test_new_pins_are_installed_into_the_same_environment(computer):
    computer.make(computer.other)
    os.utime(computer.clone / ".venv" / "installed", (1, 1))
    os.utime(computer.clone / "constraints.txt", (9, 9))
    computer.make()
    computer.make()
    assert computer.installs == ["other one"] * 2


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("harm", ["half made", "moved", "copied", "Python removed", "pip lost"])
def test_a_broken_environment_is_replaced(computer, harm, named):
    computer.make(computer.other)
    (computer.clone / ".venv" / "installs").write_text("the old one\n")
    if harm == "half made":
        (computer.clone / ".venv" / "bin" / "pip").unlink()
    elif harm == "moved":
        computer.clone = computer.clone.rename(computer.home / "thèse")
    elif harm == "copied":
        computer.clone = shutil.copytree(computer.clone, computer.home / "copy", symlinks=True)
    elif harm == "Python removed":
        computer.other.unlink()
    python = computer.other if named and computer.other.exists() else None
    computer.make(python, **({"NO_PIP": "1"} if harm == "pip lost" else {}))
    computer.make(python)
    assert computer.installs == ["other one" if python else "system"]


@pytest.mark.parametrize(
    ("minor", "found"), [(10, "Python 3.10.0"), (15, "Python 3.15.0"), (None, "missing")]
)
def test_an_unsuitable_python_is_refused_and_costs_nothing(computer, minor, found):
    computer.make()
    python = computer.python("unsuitable", minor) if minor else "typo"
    assert f"3.11 to 3.14, and {python} is {found}." in computer.make(python, works=False)
    computer.make()
    assert computer.installs == ["system"]


def test_a_python_that_cannot_make_environments_costs_nothing(computer):
    computer.make()
    assert "python3-venv" in computer.make(computer.other, works=False, NO_ENSUREPIP="1")
    assert computer.installs == ["system"]


def test_the_search_passes_over_a_python_that_is_too_new_for_torch(computer):
    computer.python("system", 15)
    assert "python3 is Python 3.15.0" in computer.make(works=False)
    (computer.home / "system" / "python3.13").symlink_to(computer.other)
    computer.make()
    assert computer.installs == ["other one"]


def test_the_set_up_page_and_conda_name_the_pinned_torch(repository):
    """A new pin may have builds for other Pythons and Macs, so these must be looked at again."""
    pin = re.search(r"(?m)^torch==(\d+\.\d+)", (repository / "constraints.txt").read_text())[1]
    assert f"PyTorch {pin}," in (repository / "book" / "setup.md").read_text(encoding="utf-8")
    assert f"pytorch-cpu={pin}\n" in (repository / "environment.yml").read_text()
