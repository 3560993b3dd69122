import math

import pytest
from scheduling import container_limits, count_workers

GB = 2**30


@pytest.mark.parametrize(
    ("cores", "memory", "workers"),
    [(2, 16 * GB, 2), (64, 7 * GB, 2), (64, 512 * GB, 8), (0.5, 16 * GB, 1), (4, GB, 1)],
)
def test_workers_are_bounded_by_cores_and_by_memory(cores, memory, workers):
    assert count_workers(cores, memory) == workers


@pytest.mark.parametrize(
    ("files", "limits"),
    [
        ({}, (math.inf, math.inf)),
        ({"cpu.max": "max 100000\n", "memory.max": "max\n"}, (math.inf, math.inf)),
        ({"cpu.max": "250000 100000\n", "memory.max": "4096\n"}, (2.5, 4096)),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "10\n"}, (math.inf, math.inf)),
        ({"cpu/cpu.cfs_quota_us": "30\n", "cpu/cpu.cfs_period_us": "10\n"}, (3, math.inf)),
        ({"memory/memory.limit_in_bytes": "4096\n"}, (math.inf, 4096)),
    ],
)
def test_a_containers_limits_are_read_in_either_layout(tmp_path, files, limits):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert container_limits(tmp_path) == limits
