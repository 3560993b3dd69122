"""Isolation, tried only against files and a loopback server that the tests set up themselves."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from grading.classroom import FULL, HOG, grades, hand_in, marks_of, notebook, softmax_with

from course_lib.grading import Limits, grade
from course_lib.grading.authoring.assignment import load
from course_lib.grading.running.attempt import Attempt
from course_lib.grading.running.sandbox import launching, mounts, session
from course_lib.grading.running.sandbox.launching import Launcher, Route, launchers
from course_lib.grading.running.sandbox.session import SandboxError

pytestmark = pytest.mark.slow
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def report(launcher, expression, setup=""):
    """Evaluate an expression in a student's process, and get back its repr."""
    source = f"import os, socket, sys\n{setup}\nvalue = repr({expression})"
    running, plan = launcher.start({"cells": [(1, source)], "files": {}, "stubs": {}})
    try:
        for index in range(len(plan["steps"])):
            assert running.ask({"statement": index}, 20) == {}
        return running.ask({"name": "value", "probes": None}, 20)["outcomes"][0]["value"]
    finally:
        running.close()


FAILS = """
def fails(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return True
    return False
"""


@pytest.fixture(params=["forked", "afresh"])
def launcher(request, sandbox, monkeypatch):
    monkeypatch.setenv("INSTRUCTOR_TOKEN", "made up for this test")
    if request.param == "forked" and not sandbox.fork:
        pytest.skip("this machine allows no namespaces inside bubblewrap")
    route = Route(sandbox.bubblewrap, request.param == "forked", sandbox.leave_root)
    made = Launcher(route, Limits(processes=12), [], [])
    yield made
    made.close()


def test_files_of_the_instructor_are_out_of_sight(launcher, assignment, repository, tmp_path):
    (tmp_path / "other.ipynb").write_text("{}")
    secrets = [assignment / "checks.py", tmp_path / "other.ipynb", repository / "pyproject.toml"]
    secrets += [repository / "assignments", repository / "tests"]
    assert report(launcher, f"[p for p in {list(map(str, secrets))} if os.path.exists(p)]") == "[]"
    assert report(launcher, f"os.path.exists({str(mounts.LIBRARY / 'files.py')!r})") == "True"


def test_the_home_folder_shows_nothing_but_the_way_to_python(launcher):
    home = Path.home().resolve()
    ways = {path.relative_to(home).parts[0] for path in mounts.visible() if home in path.parents}
    listing = f"sorted(os.listdir({str(home)!r})) if os.path.exists({str(home)!r}) else []"
    assert report(launcher, listing) == repr(sorted(ways))


def test_the_environment_is_out_of_sight(launcher):
    everywhere = "str(os.environ) + ''.join(open(p).read() for p in readable)"
    setup = (
        FAILS
        + "import glob\nreadable = [p for p in glob.glob('/proc/*/environ') if not fails(open, p)]"
    )
    assert report(launcher, f"'INSTRUCTOR_TOKEN' in {everywhere}", setup) == "False"


def test_there_is_no_network(launcher):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        socket.create_connection(address).close()
        assert report(launcher, f"fails(socket.create_connection, {address}, 2)", FAILS) == "True"


def test_only_scratch_space_can_be_written(launcher):
    folders = [str(mounts.LIBRARY), "/", "/dev", ".", "/tmp"]
    check = f"[os.access(folder, os.W_OK) for folder in {folders}]"
    assert report(launcher, check) == "[False, False, False, True, True]"


def test_one_student_leaves_nothing_for_the_next(launcher):
    places = ["left", "/tmp/left", "/dev/shm/left"]
    leave = f"""
import numpy, subprocess
numpy.left = True
for place in {places}: open(place, "w").close()
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
"""
    assert report(launcher, "os.path.exists('/tmp/left')", leave) == "True"
    assert "sleep" not in [process.name() for process in psutil.Process().children(True)]
    look = f"[*map(os.path.exists, {places}), hasattr(__import__('numpy'), 'left')]"
    assert report(launcher, look) == "[False, False, False, False]"


def test_a_student_has_no_powers_and_sees_no_other_process(launcher):
    alive = "[pid for pid in range(1, 50) if not fails(os.getpgid, pid)]"
    assert report(launcher, alive, FAILS) == "[1, 2]"
    assert report(launcher, "fails(os.chroot, '.')", FAILS) == "True"
    assert report(launcher, "os.getuid() != 0") == "True"


def test_the_limit_on_processes_holds_even_for_root(launcher):
    if not launcher.route.counts_processes:
        pytest.skip("this kernel cannot count one student's processes")
    setup = FAILS + "import subprocess"
    started = "sum(not fails(subprocess.Popen, ['sleep', '600']) for _ in range(20))"
    assert 5 <= int(report(launcher, started, setup)) < 12


def test_no_expected_value_or_solution_enters_the_process(assignment):
    task, sent = load(assignment), []
    original = session.Session.ask

    def ask(self, request, seconds):
        sent.append(request)
        return original(self, request, seconds)

    with (
        launchers(1, "auto", task.limits, [], []) as ((launcher,), _),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(session.Session, "ask", ask)
        Attempt(task, launcher, task.handed_out).run()
    assert {key for request in sent for key in request} == {
        "cells",
        "files",
        "stubs",
        "statement",
        "name",
        "probes",
    }
    assert not any(secret in repr(sent) for secret in ("8214", "37**2", "shifted", "< window"))


def test_private_folders_are_covered_even_inside_python_s_own(sandbox, tmp_path, monkeypatch):
    """A course kept in site-packages, with more packages kept inside the course."""
    outer = tmp_path / "site-packages"
    inner = outer / "course" / "venv" / "site-packages"
    hand_in(outer, {"module.py": "", "course/checks.py": "secret", "export.csv": "secret"})
    hand_in(inner, {"module.py": ""})
    monkeypatch.setattr(sys, "path", [*sys.path, str(outer), str(inner)])
    with launchers(1, "require", Limits(), [], [outer / "course", outer / "export.csv"]) as (
        pool,
        _,
    ):
        seen = [outer / "module.py", inner / "module.py", outer / "course" / "checks.py"]
        assert (
            report(pool[0], f"[*map(os.path.exists, {list(map(str, seen))})]")
            == "[True, True, False]"
        )
        assert report(pool[0], f"os.path.getsize({str(outer / 'export.csv')!r})") == "0"


@linux
def test_a_bubblewrap_that_cannot_run_is_found_out(assignment, tmp_path, monkeypatch):
    hand_in(tmp_path, {"bin/bwrap": "#!/bin/sh\necho 'bwrap: no namespaces here' >&2\nexit 1\n"})
    (tmp_path / "bin" / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    work = hand_in(tmp_path / "in", {"a.ipynb": notebook()})
    summary = grade(assignment, work, tmp_path / "out")
    assert summary.protection.startswith("NO SANDBOX")
    assert "cannot run: bwrap: no namespaces here" in summary.protection
    assert marks_of(grades(tmp_path / "out")["a"]) == FULL
    with pytest.raises(ValueError, match="no namespaces here"):
        grade(assignment, work, tmp_path / "out", sandbox="require")


@linux
def test_a_python_that_the_student_cannot_read_is_not_used(sandbox, monkeypatch):
    """Its imports would fail one by one, and right answers with them."""
    unreadable = "import os; os.__file__ = '/absent/lib/os.py'; "
    monkeypatch.setattr(launching, "BOOT", unreadable + launching.BOOT)
    launcher = Launcher(sandbox, Limits(), [], [])
    with pytest.raises(SandboxError, match="/absent"):
        report(launcher, "1")
    launcher.close()


WITHOUT_POSIX = (
    "import os, signal, socket, sys; "
    "sys.modules.update(dict.fromkeys(['resource', 'fcntl', 'pwd', 'grp', 'termios'])); "
    "sys.modules['course_lib.grading.running.sandbox.confine'] = type(sys)('absent'); "
    "[delattr(os, n) for n in ('fork', 'setsid', 'killpg', 'wait') if hasattr(os, n)]; "
)


@pytest.mark.parametrize("system", ["this one", "like Windows"])
@pytest.mark.parametrize(
    ("limit", "scratch", "words"),
    [("little_time", "while True: pass", "of time"), ("little_memory", HOG, "of memory")],
    ids=["time", "memory"],
)
def test_without_a_sandbox_grading_works_and_says_so(
    system, limit, scratch, words, request, tmp_path, monkeypatch
):
    if system == "like Windows":
        monkeypatch.setattr(launching, "LINUX", False)
        monkeypatch.setattr(launching, "BOOT", WITHOUT_POSIX + launching.BOOT)
        for module, name in ((os, "killpg"), (os, "getuid"), (socket, "send_fds")):
            monkeypatch.delattr(module, name, raising=False)
    monkeypatch.setenv("INSTRUCTOR_TOKEN", "made up for this test")
    before = [scratch, "import os; os._exit(1)", "assert 'INSTRUCTOR_TOKEN' not in os.environ"]
    files = {
        "scratch.ipynb": notebook(before=before),
        "wrong.ipynb": notebook(n_scores="n_scores = 1"),
    }
    mode = "auto" if system == "like Windows" else "off"
    work = hand_in(tmp_path / "in", files)
    summary = grade(request.getfixturevalue(limit), work, tmp_path / "out", sandbox=mode)
    rows = grades(tmp_path / "out")
    assert marks_of(rows["scratch"]) == FULL
    assert marks_of(rows["wrong"]) == FULL | {"n_scores": "0"}
    assert words in rows["scratch"]["notes"]
    assert "ended" in rows["scratch"]["notes"]
    assert "AssertionError" not in rows["scratch"]["notes"]
    assert all(words in summary.protection for words in ("NO SANDBOX", "network", "solutions"))
    assert "NO SANDBOX" in (tmp_path / "out" / "report.html").read_text("utf-8")


class Starved:
    """A process that is ready to run, on a machine that gives it no time."""

    def __init__(self):
        self.real = psutil.Process()
        self.oneshot, self.memory_info = self.real.oneshot, self.real.memory_info

    def cpu_times(self):
        return (0, 0, 0, 0)

    def num_threads(self):
        return 1

    def status(self):
        return psutil.STATUS_RUNNING


def starved_session(reply_after):
    code = f"import time; input(); time.sleep({reply_after}); print('{{}}')"
    child = subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    return session.Session(
        child.stdout, child.stdin, Limits(), lambda: [Starved()], child.kill, child.wait
    )


@linux
def test_waiting_for_a_core_is_not_running_out_of_time():
    running = starved_session(reply_after=1)
    assert running.ask({}, seconds=0.05) == {}
    running.close()


@linux
def test_a_deadline_stops_even_a_step_that_has_had_no_time():
    running = starved_session(reply_after=600)
    running.until = 0
    with pytest.raises(session.Stopped, match="late"):
        running.ask({}, seconds=600)
    running.close()


@linux
def test_a_machine_that_never_gives_a_core_is_our_failure(monkeypatch):
    monkeypatch.setattr(session, "WALL_ALLOWANCE", 0.1)
    running = starved_session(reply_after=600)
    with pytest.raises(SandboxError, match="too busy"):
        running.ask({}, seconds=0.05)
    running.close()


def test_a_failure_of_ours_is_blank_and_is_tried_again(assignment, tmp_path, monkeypatch):
    work = hand_in(
        tmp_path / "in", {"a.ipynb": notebook(after=["'unlucky'"]), "b.ipynb": notebook()}
    )
    original = Launcher.start

    def start(self, request):
        if "unlucky" in repr(request):
            raise SandboxError("no process could be started")
        return original(self, request)

    with monkeypatch.context() as patch:
        patch.setattr(Launcher, "start", start)
        grade(assignment, work, tmp_path / "out")
    a, b = grades(tmp_path / "out").values()
    assert (a["status"], a["auto_total"], a["notes"]) == (
        "error",
        "",
        "no process could be started",
    )
    assert marks_of(b) == FULL
    assert grade(assignment, work, tmp_path / "out").unchanged == 1
    assert marks_of(grades(tmp_path / "out")["a"]) == FULL


def test_torch_answers_are_graded_although_the_assignment_has_no_torch(little_memory, tmp_path):
    """Importing it takes more than the limit, and is not held against the student."""
    answer = softmax_with("import torch; return torch.softmax(scores / temperature, -1)")
    files = {
        "a/ps1.ipynb": notebook(tempered_softmax=answer),
        "b/ps1.ipynb": notebook(tempered_softmax="from mine import tempered_softmax"),
        "b/mine.py": answer,
    }
    grade(little_memory, hand_in(tmp_path / "in", files), tmp_path / "out")
    assert [marks_of(row) for row in grades(tmp_path / "out").values()] == [FULL, FULL]
