"""Where a student's process starts.

Importing torch takes seconds and forking takes milliseconds. So on Linux one process imports and
then forks for each run. It never reads a submission, so its children inherit nothing of another's.
"""

import contextlib
import gc
import os
import signal
import site
import socket
import sys
import traceback
from typing import Any

from course_lib.grading.running.sandbox import worker

if sys.platform == "linux":
    from course_lib.grading.running.sandbox import confine


def main(settings: dict[str, Any]) -> None:
    if settings["become"]:
        confine.become(settings["become"])
    site.setquit()
    site.sethelper()
    worker.preload(settings["preload"])
    if settings["fork"]:
        _fork_for_each_run(socket.socket(fileno=os.dup(0)), settings)
    else:
        _serve(os.dup(0), os.dup(1), settings["folder"], settings)


def _fork_for_each_run(control: socket.socket, settings: dict[str, Any]) -> None:
    if settings["isolate"]:
        confine.adopt_orphans()
    gc.freeze()  # A collection in the child would otherwise copy every page that holds an object.
    control.sendall(b".")
    while True:
        folder, lines, _, _ = socket.recv_fds(control, 4096, 1)
        if not lines:
            return
        if (child := os.fork()) == 0:
            try:
                control.close()
                os.setsid()
                os.set_inheritable(lines[0], False)
                confine.die_with_parent()
                if settings["isolate"]:
                    confine.isolate(settings["keep"])
                _serve(lines[0], os.dup(lines[0]), os.fsdecode(folder), settings)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(lines[0])
        control.recv(1)  # The grader has finished with this run, or has died.
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(ProcessLookupError):
                kill(child, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        control.sendall(b".")


def _serve(reading: int, writing: int, folder: str, settings: dict[str, Any]) -> None:
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), folder))
    if "tempfile" in sys.modules:
        sys.modules["tempfile"].tempdir = None  # type: ignore[attr-defined]

    # Were these out of reach, a student's imports would fail and a right answer would get 0.
    for module in (os, worker, sys.modules["numpy"]):
        with open(module.__file__ or "", "rb"):
            pass

    def shut_in() -> None:
        if settings["limits"]:
            confine.limit(**settings["limits"])
        if settings["isolate"]:
            confine.seal()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)

    with open(reading, "rb") as reader, open(writing, "wb") as writer:
        worker.serve(reader, writer, shut_in)
    os._exit(0)  # Without waiting for the student's threads.
