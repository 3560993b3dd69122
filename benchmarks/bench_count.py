"""The whole ``course count`` process against transformers on the meta device."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import race, report
from course_lib.counting.configs.presets import PRESETS

PEER = """
import sys, torch, transformers
config = transformers.AutoConfig.from_pretrained(sys.argv[1])
with torch.device("meta"):
    model = getattr(transformers, config.architectures[0])(config)
print(sum(parameter.numel() for parameter in model.parameters()))
"""
MODELS = {"bert-base": "bert", "llama-3-8b": "llama", "deepseek-v3": "deepseek_v3"}


def children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def output(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, *arguments], text=True)


def compare(name: str, folder: str) -> None:
    totals = set()
    ours, peer = race(
        lambda: totals.add(
            json.loads(output("-m", "course_lib", "count", folder, "--json"))["total"]
        ),
        lambda: totals.add(int(output("-c", PEER, folder))),
        rounds=3,
        clock=children_cpu_seconds,
    )
    if len(totals) != 1:
        sys.exit(f"the counts of {name} differ: {totals}")
    report(f"count {name}", ours, peer, "at most 0.05, aim 0.02")


def peak_megabytes() -> float:
    """The most memory that any child has used so far."""
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6


def main() -> None:
    if sys.platform == "win32":
        sys.exit(
            "this benchmark reads the CPU time of child processes, which Windows does not give"
        )
    start = children_cpu_seconds()
    output("-m", "course_lib", "count", "deepseek-v3", "--layers", str(10**9))
    seconds = children_cpu_seconds() - start
    print(f"a billion layers: {seconds:.2f} s, peak {peak_megabytes():.0f} MB (under 50)")
    with tempfile.TemporaryDirectory() as folder:
        for name, family in MODELS.items():
            config = {"model_type": family, **PRESETS[name]}
            Path(folder, "config.json").write_text(json.dumps(config))
            compare(name, folder)


if __name__ == "__main__":
    main()
