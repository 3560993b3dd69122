"""The folder of each release, and how what it recorded is compared with what we find."""

from pathlib import Path

import pytest

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


def in_each_release(pattern):
    """Run a test on each ``path`` that matches, in the folder of every release."""
    paths = [path for release in RELEASES for path in sorted(release.glob(pattern))]
    assert paths, f"no release has {pattern}"
    names = [path.relative_to(RELEASES[0].parent).as_posix() for path in paths]
    return pytest.mark.parametrize("path", paths, ids=names)


def lost(recorded, found, where=""):
    """Each key or value of ``recorded`` that ``found`` lacks. It may have more keys."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        gone = [f"{where}/{key} is gone" for key in recorded if key not in found]
        pairs = [(key, value, found[key]) for key, value in recorded.items() if key in found]
    elif isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        gone, pairs = [], zip(range(len(found)), recorded, found, strict=True)
    else:
        wanted = pytest.approx(recorded, rel=1e-12) if isinstance(recorded, float) else recorded
        same = type(found) is type(recorded) and found == wanted
        return [] if same else [f"{where} was {recorded!r:.200} and is {found!r:.200}"]
    return gone + [fault for key, old, new in pairs for fault in lost(old, new, f"{where}/{key}")]
