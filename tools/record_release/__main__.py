"""Record a release: python -m tools.record_release tests/released/VERSION

To record another copy of the library than the installed one, put its src/ in PYTHONPATH.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import course_lib
from tools.record_release import assignment, counts, lessons, marking, tokenizers, translator


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit(__doc__)
    folder, library = Path(arguments[0]), Path(course_lib.__file__).parent
    if folder.exists():
        sys.exit(f"{folder} exists, and a release is recorded only once; name a new folder")
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "release")
        # Marking uses the assignment and its handout, so it comes after them.
        for part in (lessons, tokenizers, translator, counts, assignment, marking):
            name = part.__name__.rpartition(".")[2]
            (made / name).mkdir(parents=True)
            part.write(made / name)
        places = [str(place).encode() for place in (scratch, library, Path.cwd(), sys.prefix)]
        for path in made.rglob("*"):
            if path.is_file() and any(place in path.read_bytes() for place in places):
                sys.exit(f"{path.relative_to(made)} holds a path of this machine; leave it out")
        shutil.copytree(made, folder)
    print(f"Wrote {folder} with the library in {library}.")


if __name__ == "__main__":
    main(sys.argv[1:])
