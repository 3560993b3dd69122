"""One run of a student's process: questions in, replies out, and a watch on what it uses."""

import contextlib
import json
import math
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import psutil

from course_lib.grading.authoring.questions import Limits

MAX_REPLY_BYTES = 32 * 2**20
POLL_SECONDS = 0.1
WAITING_ALLOWANCE = 3  # A step may sleep for this many times its processor time.
WALL_ALLOWANCE = 100  # Beyond this it is the machine that is at fault, and not the student.
MEMORY_SLACK = 128 * 2**20  # Pages of libraries, which come into memory as they are used.


class SandboxError(Exception):
    """A failure of ours or of the machine's. It never costs the student a mark."""


class Stopped(Exception):
    """The student's process did not finish a step, and is gone."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass
class _Step:
    seconds: float
    computed: float = 0
    waited: float = 0
    elapsed: float = 0


class Session:
    def __init__(
        self,
        reader: IO[bytes],
        writer: IO[bytes],
        limits: Limits,
        processes: Callable[[], list[psutil.Process]],
        interrupt: Callable[[], None],
        clean_up: Callable[[], None],
    ) -> None:
        self._reader, self._writer, self._limits = reader, writer, limits
        self._processes, self._interrupt, self._clean_up = processes, interrupt, clean_up
        self._step: _Step | None = None
        self._breach = ""
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        self.baseline: int | None = None
        """The bytes in use before any code of the student's ran, once that is known."""
        self.seconds = 0.0
        """The time used so far, computing or asleep. Waiting for a free core does not count."""
        self.until = math.inf
        """When, by ``time.monotonic``, a step is stopped however little time it has had."""

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        self._step = _Step(seconds)
        line, reply = b"", None
        with contextlib.suppress(OSError, ValueError, RecursionError):
            self._writer.write(json.dumps(request).encode() + b"\n")
            self._writer.flush()
            line = self._reader.readline(MAX_REPLY_BYTES)
            reply = json.loads(line)
        self._step = None
        if self._breach == "busy":
            raise SandboxError("the machine was too busy to run it; grade again")
        if self._breach or not isinstance(reply, dict):
            raise Stopped(self._breach or ("output" if len(line) == MAX_REPLY_BYTES else "ended"))
        return reply

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        self._watcher.join()
        try:
            self._clean_up()
        finally:
            for stream in (self._reader, self._writer):
                with contextlib.suppress(OSError):
                    stream.close()

    def _watch(self) -> None:
        previous, cpu_before, clock = None, 0.0, time.monotonic()
        while not self._closed.wait(POLL_SECONDS):
            step = self._step
            cpu, memory, tasks, runnable = self._measure()
            # A long gap means that the grader itself was suspended.
            gap, clock = min(time.monotonic() - clock, 5), time.monotonic()
            computed, cpu_before = max(0, cpu - cpu_before), cpu
            waited = gap if computed < 0.02 * gap and not runnable else 0
            self.seconds += computed + waited / WAITING_ALLOWANCE
            if step is not None and step is previous:
                step.computed += computed
                step.waited += waited
                step.elapsed += gap
            previous = step
            if step is not None and step is self._step:
                self._breach = self._breached(step, memory, tasks)
            if self._breach:
                self._interrupt()
                return

    def _breached(self, step: _Step, memory: int, tasks: int) -> str:
        if memory > self._limits.memory_mb * 2**20 + MEMORY_SLACK:
            return "memory"
        # Where the kernel counts them, it has refused more long before this.
        if tasks > self._limits.processes + 16:
            return "processes"
        if step.computed > step.seconds or step.waited > WAITING_ALLOWANCE * step.seconds:
            return "time"
        if time.monotonic() > self.until:
            return "late"
        return "busy" if step.elapsed > WALL_ALLOWANCE * max(step.seconds, 3) else ""

    def _measure(self) -> tuple[float, int, int, bool]:
        cpu, memory, tasks, runnable = 0.0, 0, 0, False
        for process in self._processes():
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                tasks += process.num_threads()
                runnable |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                if self.baseline is not None:
                    memory += max(0, process.memory_info().rss - self.baseline)
        # Windows calls every process running.
        return cpu, memory, tasks, runnable and sys.platform != "win32"
