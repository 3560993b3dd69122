"""Modules and data that are handed in beside the notebook."""

import pytest
from grading.attempts import EVERY_POINT, attempt, points
from grading.classroom import hand_in, notebook, task, zipped

from course_lib.grading.running.sandbox import shell
from course_lib.grading.submissions import own_files
from course_lib.grading.submissions.choosing import choose
from course_lib.grading.submissions.intake import submissions_in
from course_lib.grading.submissions.notebooks import Cell, notebook_json

N = "N = 8214"
PACKAGE = {
    "lib/__init__.py": "from .a import N",
    "lib/a.py": "from lib.b.c import N",
    "lib/b/c.py": N,
}
CASES = {
    "run": ("%run utils.py", {"utils.py": N}),
    "run by a longer path": ('%run "./my lib/my utils.py" -x', {"my lib/my utils.py": N}),
    "run a module": ("%run -m lib.utils", {"lib/utils.py": N}),
    "run a notebook": (
        "%run more.ipynb",
        {"more.ipynb": notebook_json([Cell("code", f"%pwd\nn_scores = {N}", "a")], {})},
    ),
    "sub-folder": ("from lib.utils import N", {"lib/utils.py": N}),
    "sibling": ("from utils import N", {"utils.py": "from sizes import N", "sizes.py": N}),
    "package": ("from lib import N", PACKAGE),
    "folder lost on upload": ("from lib.utils import N", {"utils.py": N}),
    "path of their own machine": (
        "import sys; sys.path.append('C:/Users/me/src')\nfrom utils import N",
        {"src/utils.py": N},
    ),
    "named like a package": ("from yaml import N", {"yaml.py": N}),
    "zip beside it": ("from lib import N", {"code.zip": zipped(PACKAGE)}),
    "data": ("N = int(open('data/n.txt').read())", {"data/n.txt": "8214"}),
    "data by pattern": (
        "import glob\nN = int(open(glob.glob('*.csv')[0]).read())",
        {"q.csv": "8214"},
    ),
    "a module's data": (
        "from lib.utils import N",
        {
            "lib/utils.py": "N = int(open(__file__.replace('utils.py', 'n')).read())",
            "lib/n": "8214",
        },
    ),
    "above the notebook": (
        "import sys; sys.path.append('..')\nfrom up.u import N",
        {"../up/u.py": N},
    ),
    "renamed by a browser": ("from utils import N", {"utils (1).py": N}),
    "the very name wins": ("from utils import N", {"utils.py": N, "utils-1.py": "N = 0"}),
}


def chosen(folder, files):
    """The work of one student in a class of two."""
    other = "other_2_8_ps1.ipynb" if "_" in min(files) else "zz/ps1.ipynb"
    with submissions_in(hand_in(folder, files | {other: notebook()})) as found:
        return choose(found[0], task())


@pytest.mark.slow
@pytest.mark.parametrize("packed", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize("case", CASES)
def test_they_are_there_when_the_notebook_runs(one_launcher, case, packed, tmp_path):
    code, beside = CASES[case]
    files = {f"work/{name}".replace("work/../", ""): data for name, data in beside.items()}
    files["work/ps1.ipynb"] = notebook(before=[code], n_scores="n_scores = N")
    if packed and "code.zip" not in beside:
        files = {"all.zip": zipped(files)}
    work = chosen(tmp_path, {f"s/{name}": data for name, data in files.items()})
    scores, notes = attempt(one_launcher, work.cells, work.modules)
    assert (points(scores), work.notes + notes) == (EVERY_POINT, [])


def test_on_canvas_the_latest_upload_of_a_module_takes_its_name(tmp_path):
    files = {
        "a_1_5_ps1-1.ipynb": notebook(before=["import utils"]),
        "a_1_4_utils.py": "old",
        "a_1_7_utils-2.py": "new",
        "a_1_6_utils-1.py": "older",
    }
    assert chosen(tmp_path, files).modules["utils.py"] == b"new"


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 100), ("MAX_FILES", 1)])
def test_a_file_over_the_limits_is_named_and_code_comes_first(limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(own_files, limit, value)
    files = {"s/a.ipynb": notebook(before=["import u\nopen('big.txt')"]), "s/u.py": N}
    work = chosen(tmp_path, files | {"s/big.txt": "x" * 99, "s/report.pdf": "x" * 999})
    assert list(work.modules) == ["u.py"]
    assert [note.partition(",")[0] for note in work.notes] == ["big.txt was left out"]


def test_nothing_is_written_outside_the_scratch_folder(tmp_path, monkeypatch):
    scratch = tmp_path / "outer" / "scratch"
    scratch.mkdir(parents=True)
    monkeypatch.chdir(scratch)
    monkeypatch.setattr(shell.sys, "path", list(shell.sys.path))
    monkeypatch.setattr(shell.sys, "dont_write_bytecode", False)
    names = ["../../in.txt", "../" * (shell.MAX_DEPTH + 1) + "out.txt", str(tmp_path / "out.txt")]
    shell.lay_out(dict.fromkeys(names, b""))
    (written,) = tmp_path.rglob("*.txt")
    assert written.name == "in.txt" and scratch in written.parents
