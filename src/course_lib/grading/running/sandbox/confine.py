"""What a process does to itself on Linux before it runs a student's code."""

import ctypes
import os
import resource
import signal
from pathlib import Path

DISK_BYTES = 128 * 2**20

_libc = ctypes.CDLL(None, use_errno=True)
_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_PIDS = 0x20000, 0x8000000, 0x10000000, 0x20000000
_NO_SUID_OR_DEVICES, _BIND_ALL = 0x6, 0x5000
_SET_DEATH_SIGNAL, _SET_DUMPABLE, _SET_REAPER, _NO_NEW_PRIVILEGES = 1, 4, 36, 38


def _call(name: str, *arguments: object) -> None:
    passed = [ctypes.c_ulong(a) if isinstance(a, int) else a for a in arguments]
    if getattr(_libc, name)(*passed) != 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def become(user: int) -> None:
    """Stop being root, to whom the kernel applies no limit on processes."""
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


def adopt_orphans() -> None:
    _call("prctl", _SET_REAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    _call("prctl", _SET_DEATH_SIGNAL, int(signal.SIGKILL), 0, 0, 0)


def isolate(keep: list[str]) -> None:
    """Carry on in a new process with files, processes and shared memory of its own.

    Bubblewrap shuts out the instructor's machine. This shuts out the process that forked us and
    every other student that it forks. ``keep`` names what must stay visible under ``/tmp``.
    """
    user, group = os.getuid(), os.getgid()
    _call("prctl", _SET_DUMPABLE, 1, 0, 0, 0)  # Or our own files in /proc would be root's.
    _call("unshare", _NEW_USERS | _NEW_MOUNTS | _NEW_IPC | _NEW_PIDS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    kept = {name: os.open(f"/tmp/{name}", os.O_PATH) for name in keep}
    _fresh("/tmp")
    _fresh("/dev/shm")
    for name, handle in kept.items():
        os.mkdir(f"/tmp/{name}")
        source, target = f"/proc/self/fd/{handle}".encode(), os.fsencode(f"/tmp/{name}")
        _call("mount", source, target, None, _BIND_ALL, None)
        os.close(handle)
    _continue_in_child()  # The first process of the namespace: when it ends, they all do.
    die_with_parent()
    _continue_in_child()  # An ordinary one, which signals can kill as they do a Jupyter kernel.


def seal() -> None:
    """Hide the other processes, and give up the powers that ``isolate`` needed."""
    facts = {name: Path("/proc", name).read_bytes() for name in ("cpuinfo", "meminfo", "stat")}
    _fresh("/proc")
    for name, content in facts.items():
        Path("/proc", name).write_bytes(content)
    header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    _call("capset", header, none)
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)


def _fresh(folder: str) -> None:
    options = f"size={DISK_BYTES},nr_inodes=10000".encode()
    _call("mount", b"tmpfs", folder.encode(), b"tmpfs", _NO_SUID_OR_DEVICES, options)


def _continue_in_child() -> None:
    if child := os.fork():
        os.closerange(3, 256)  # The grader learns that the child has died when its line closes.
        while os.wait()[0] != child:
            pass
        os._exit(0)


def limit(seconds: float, memory_mb: int, processes: int | None) -> None:
    """Have the kernel enforce limits, the one on memory counted from what is in use now."""
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limits = {
        resource.RLIMIT_DATA: in_use + memory_mb * 2**20,
        resource.RLIMIT_CPU: seconds,  # Matters only if the grader, which is stricter, has died.
        resource.RLIMIT_FSIZE: DISK_BYTES,
        resource.RLIMIT_NOFILE: 256,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_NPROC: processes,
    }
    for kind, value in limits.items():
        hard = resource.getrlimit(kind)[1]
        if value is not None and (hard == resource.RLIM_INFINITY or value < hard):
            resource.setrlimit(kind, (int(value), int(value)))
