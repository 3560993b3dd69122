"""How the tests share a machine: how many workers, how many threads, and which files go first."""

import collections
import gc
import math
import os
from pathlib import Path

import psutil
import pytest

MOST_WORKERS = 8  # With more, the rest would only wait for the longest file.
BYTES_A_WORKER = 3 * 2**30  # Itself, and the browser or the lesson's kernel that it starts.
THREAD_POOLS = ("OMP", "MKL", "OPENBLAS", "RAYON")
LEFT_OUT_OF_QUICK = ("slow", "browser", "pretrained")


def container_limits(folder=Path("/sys/fs/cgroup")):
    """The cores and bytes that a container is allowed, which may be far fewer than it sees."""

    def numbers(*names):
        words = " ".join((folder / name).read_text() for name in names if (folder / name).exists())
        return [int(word) if word.isdigit() else math.inf for word in words.split()] or [math.inf]

    quota, *period = numbers("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    memory, *_ = numbers("memory.max", "memory/memory.limit_in_bytes")
    return quota / period[0] if period else math.inf, memory


def count_workers(cores, memory):
    return max(1, int(min(cores, memory / BYTES_A_WORKER, MOST_WORKERS)))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ:
        return None
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores, memory = container_limits()
    return count_workers(min(seen or 1, cores), min(psutil.virtual_memory().available, memory))


def pytest_configure(config):
    # The workers inherit these. Torch crawls when its threads outnumber the cores.
    if config.getoption("numprocesses", None):
        os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS})


def pytest_itemcollected(item):
    if "chromium" in getattr(item, "fixturenames", ()):
        item.add_marker("browser")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Hand out the long files first, so that the short ones can even out the workers' ends."""
    if hasattr(config, "workerinput") and not config.getoption("nbval", False):
        long = collections.Counter(
            item.path for item in items if any(map(item.get_closest_marker, LEFT_OUT_OF_QUICK))
        )
        items.sort(key=lambda item: -long[item.path])


def pytest_collection_finish():
    # Or sweeping over torch and transformers stalls whichever test it falls in, and the checker
    # would charge that time to the answer that it was running.
    gc.freeze()
