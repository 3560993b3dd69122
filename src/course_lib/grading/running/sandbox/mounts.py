"""What the sandbox can see: the system's programs, Python, its packages and this library."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import course_lib

LIBRARY = Path(course_lib.__file__).resolve().parent
_SYSTEM = (
    *(f"{top}/{name}" for top in ("", "/usr") for name in ("bin", "sbin", "lib", "lib64", "lib32")),
    *("/usr/libexec", "/etc/ld.so.cache", "/etc/alternatives", "/nix/store"),
)


def interpreter() -> Path:
    """Python itself, and not a virtual environment's link to it."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def packages() -> list[Path]:
    """The folders of installed packages. The rest of ``sys.path`` may be the instructor's own."""
    folders = [Path(p) for p in sys.path if Path(p).name in ("site-packages", "dist-packages")]
    folders.append(Path(np.__file__).parents[1])
    return list(dict.fromkeys(folder.resolve() for folder in folders if folder.is_dir()))


def python_path() -> str:
    folders = packages()
    ours = [] if LIBRARY.parent in folders else [LIBRARY.parent]
    return os.pathsep.join(map(str, ours + folders))


def visible() -> list[Path]:
    """Never a whole prefix or checkout: those can hold a course folder as well."""
    prefixes = {Path(sys.base_prefix), Path(sys.base_prefix).resolve()}
    python = [prefix / name for prefix in prefixes for name in ("lib", "lib64")]
    paths = {*map(Path, _SYSTEM), *python, interpreter(), *packages(), LIBRARY}
    return sorted(path for path in paths if path.exists())


def arguments(private: Iterable[Path]) -> list[str]:
    """Bubblewrap's mounts. A private path inside a visible one is covered over."""
    shown = visible()
    hidden = {
        path / secret.relative_to(path.resolve())
        for secret in map(Path.resolve, private)
        for path in shown
        if secret.exists() and path.resolve() in secret.parents
    }
    mounts, covers = [], []
    state: dict[Path, bool] = {}
    for path in sorted({*shown, *hidden}, key=lambda path: path.parts):
        show = path in shown
        if next((state[parent] for parent in path.parents if parent in state), False) == show:
            continue
        state[path] = show
        if show:  # Left to itself, bubblewrap makes parents that only its own user can enter.
            mounts += [word for folder in path.parents[-2::-1] for word in ("--dir", str(folder))]
        if show or not path.is_dir():
            mounts += ["--ro-bind", str(path) if show else os.devnull, str(path)]
        else:
            mounts += ["--tmpfs", str(path)]
            covers += ["--remount-ro", str(path)]
    return mounts + covers


def under_tmp() -> list[str]:
    """What a fresh ``/tmp`` would hide, and has to be put back."""
    return sorted({path.parts[2] for path in visible() if Path("/tmp") in path.parents})
