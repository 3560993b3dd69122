"""The tests' site, which is made from what nbval saw, is the site that a real build makes."""

import shutil

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from small_book import code, course, nbval, without_the_hub, write_book, write_lesson

from tools import kept_outputs

DRAW = """\
from course_lib.figures import Picture
from course_lib.figures.picture import new_figure
open("runs.txt", "a").write("ran ")
Picture(new_figure(1), "An empty picture")"""
MIXED = "from IPython.display import HTML; print('one'); display(HTML('<b>two</b>')); print('3')"


def stored(source, *outputs):
    return new_code_cell(source, outputs=list(outputs), execution_count=1)


def shown(text):
    return new_output("display_data", {"text/plain": text})


@pytest.mark.slow
def test_a_build_from_kept_outputs_runs_nothing_and_equals_a_real_one_offline(tmp_path):
    real = write_book(
        tmp_path / "real",
        stored(DRAW, shown("<Picture>")),
        code("raise RuntimeError('needs the hub')", "pretrained"),
        stored(
            MIXED,
            new_output("stream", name="stdout", text="one\n3\n"),
            shown("<IPython.core.display.HTML object>"),
        ),
        stored("nothing = None"),
    )
    copy = shutil.copytree(real, tmp_path / "copy")
    offline = without_the_hub(tmp_path)
    keep = ["-p", "tools.kept_outputs", f"--keep-outputs={tmp_path / 'kept'}"]
    run = nbval(copy, *keep, **offline)
    assert "3 passed, 1 skipped" in run.stdout, run.stdout
    kept_outputs.use_in(copy, tmp_path / "kept")

    for book in (real, copy):
        run = course("build", book, **offline)
        assert run.returncode == 0, run.stderr
        assert (book / "lessons" / "runs.txt").read_text() == "ran "
    for name in ("_sources/lessons/01_small.ipynb", "lessons/01_small.html"):
        made, wanted = ((book / "_build/html" / name).read_text("utf-8") for book in (copy, real))
        assert made == wanted
    assert all(part in made for part in ("An empty picture", "<b>two</b>", "cell was not run"))


@pytest.mark.parametrize(
    ("kept", "words"),
    [(None, "is missing"), (stored("2"), "has changed"), (new_code_cell("1"), "was not run")],
)
def test_outputs_that_do_not_fit_the_lesson_are_refused(tmp_path, kept, words):
    if kept:
        write_lesson(tmp_path / "lesson.ipynb", kept)
    with pytest.raises(ValueError, match=words):
        kept_outputs.fill(new_notebook(cells=[stored("1")]), tmp_path / "lesson.ipynb")
