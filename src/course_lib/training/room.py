"""Refusing work that memory cannot hold, and naming the cause when it runs out all the same."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

import psutil
import torch

_FULL = re.compile(r"out of memory|allocate memory|not enough memory|bad_alloc|ALLOC_FAILED", re.I)
_GPU = re.compile(r"\b(CUDA|cuDNN|NVIDIA|HIP|MPS|XPU)\b")


class MachineError(ValueError):
    """The machine could not do the work. No file is at fault."""


def at_most(name: str, value: float, largest: int) -> None:
    if value > largest:
        raise ValueError(f"{name}={value!r:.60} is too large; give {largest:,} at most")


def check_memory(needed: int, device: torch.device, work: str, remedy: str) -> None:
    free = psutil.virtual_memory().available
    if device.type == "cuda":
        # What torch has reserved but is not using is free to us, though not to the driver.
        spare = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free = min(free, torch.cuda.mem_get_info(device)[0] + spare)
    if needed > free:
        raise MachineError(  # Decimal, since the need may be beyond any float.
            f"{work} needs about {Decimal(needed) / 10**9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB are free ({device}); {remedy}"
        )


@contextmanager
def blaming_the_machine(doing: str, remedy: str = "") -> Iterator[None]:
    """Turn a full memory or a failing GPU into one line. Torch has no one class for either."""
    try:
        yield
    except (MemoryError, RuntimeError, OSError) as error:
        said = str(error).strip().split("\n")[0].split(". ")[0] or type(error).__name__
        on_gpu = isinstance(error, RuntimeError) and bool(_GPU.search(str(error)))
        on_gpu |= isinstance(error, torch.OutOfMemoryError)
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or _FULL.search(str(error)):
            cause = f"{'the GPU' if on_gpu else 'this machine'} ran out of memory"
            remedies = ["close other programs", remedy, "use --device cpu" if on_gpu else ""]
        elif on_gpu:
            cause, remedies = "the GPU failed", ["try again", "use --device cpu"]
        else:
            raise
        advice = ", or ".join(filter(None, remedies))
        raise MachineError(f"{cause} while {doing} ({said}); {advice}") from None
