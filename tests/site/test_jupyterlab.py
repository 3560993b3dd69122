"""Interactive figures in a real JupyterLab, on a learner's own sentence."""

import contextlib
import json
import os
import re
import secrets
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect
from small_book import write_lesson

from course_lib.book.site import own_kernel

CELL = f"""\
from course_lib.figures import Picture
from course_lib.figures.interactive import Interactive
from course_lib.figures.picture import new_figure

runs = globals().get("runs", 0) + 1
data = {{"sentence": f"my <b>own</b> $sentence$ {{runs}}"}}
script = {str(Path(__file__).with_name("every_control.js"))!r}
Interactive("controls", data, Picture(new_figure(1), "The still"), "Mine", script)
"""

THE_BOOKS_FIGURES = """\
from course_lib.embeddings import WordVectors
from course_lib.figures.interactive import (
    alignment, bert_attention, bpe_merges, calculator, encoder_journey, neighbours, push, waves
)
from course_lib.training import train

mine = "my cat eats a pear"
translator = train([(mine, "mon chat mange une poire")], epochs=2, d_model=8, device="cpu")
encoder, tokenizer = translator.model.encoder.eval(), translator.tokenizer
vectors = WordVectors.random(mine.split(), d_model=16)
display(
    bpe_merges.bpe_merges(tokenizer, mine),
    neighbours.neighbours(vectors, mine, k=2),
    waves.wave_explorer(),
    push.push_explorer(vectors, mine),
    encoder_journey.encoder_journey(encoder, tokenizer, mine),
    calculator.calculator(),
    bert_attention.attention_explorer(encoder, tokenizer, mine),
    alignment.alignment(translator, [mine]),
)
"""


@pytest.fixture
def lab(request, chromium, tmp_path):
    """The address of a notebook in a JupyterLab of its own, on loopback."""
    write_lesson(
        tmp_path / "mine.ipynb",
        new_code_cell(request.param),
        kernelspec={"name": "python3", "display_name": "Python 3"},
    )
    token = secrets.token_hex()
    folders = {
        f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")
    }
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *("--port=0", "--core-mode", "--LabApp.extension_manager=readonly"),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with own_kernel(tmp_path / "kernel"):
        environment = {**os.environ, **folders, "JUPYTER_TOKEN": token}
        server = subprocess.Popen(command, cwd=tmp_path, env=environment)
    try:
        deadline = time.monotonic() + 300
        while not list((tmp_path / "RUNTIME").glob("jpserver-*-open.html")):
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        port = json.loads(next((tmp_path / "RUNTIME").glob("jpserver-*.json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/mine.ipynb?token={token}"
    finally:
        # Asked politely, the server can wait for ever on a kernel's connection.
        for process in [psutil.Process(server.pid), *psutil.Process(server.pid).children(True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


@pytest.mark.parametrize("lab", [CELL], ids=["every control"], indirect=True)
def test_a_figure_works_in_jupyterlab_and_again_when_its_cell_is_rerun(lab, new_page):
    page = new_page(height=1400)
    page.goto(lab)
    page.get_by_text(re.compile(r"Python 3 \| (Idle|Unknown)")).wait_for()
    figure = page.locator("[data-figure]")
    for run in (1, 2):
        page.locator(".jp-CodeCell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        box = figure.get_by_label("Sentence")
        expect(box).to_have_value(f"my <b>own</b> $sentence$ {run}")
        # Outside the figure, these keys would add a cell, delete one and move the selection.
        box.press("End")
        box.press_sequentially(" add")
        figure.get_by_role("radio").first.click()
        for key in ["ArrowDown", "a", "d", "d"]:
            page.keyboard.press(key)
        state = json.loads(figure.get_by_role("status").text_content())
        assert (state["sentence"], state["word"]) == (f"my <b>own</b> $sentence$ {run} add", 1)
        assert page.locator(".jp-Cell").count() == 2
        assert figure.bounding_box()["width"] > 500
        assert not figure.get_by_role("img", name="The still").is_visible()


@pytest.mark.parametrize("lab", [THE_BOOKS_FIGURES], ids=["all eight"], indirect=True)
def test_the_books_figures_answer_in_jupyterlab(lab, new_page):
    page = new_page(height=1400)
    page.goto(lab)
    page.get_by_text(re.compile(r"Python 3 \| (Idle|Unknown)")).wait_for()
    page.locator(".jp-CodeCell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    figures = page.locator("[data-figure]")
    expect(figures).to_have_count(8)
    for figure in figures.all():
        status = figure.get_by_role("status").first
        expect(status).not_to_be_empty()
        before = status.text_content()
        figure.locator("input[type=range], [role=radio][aria-checked=true]").first.press("End")
        expect(status).not_to_have_text(before)
