"""Fixtures for tests in a real browser."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import Locator, Page, expect, sync_playwright

from course_lib.book.browser import find_chromium
from course_lib.book.offline import in_ci

ROOT = Path(__file__).parents[1]
SOURCES = [*sorted((ROOT / "book").rglob("*.md")), *sorted((ROOT / "lessons").glob("*.ipynb"))]
PAGES = [path.relative_to(ROOT).with_suffix("").as_posix() for path in SOURCES]
LESSONS = [name for name in PAGES if name.startswith("lessons/")]

# Every wait is for something that must happen. This only ends a test that would hang.
PATIENCE_MS = 300_000
expect.set_options(timeout=PATIENCE_MS)

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Figure</title>
<meta name="viewport" content="width=device-width">
<body style="margin: 16px; font-family: sans-serif; color-scheme: light dark; {colours}">{body}"""
OUTSIDE = re.compile(r"^(?!file:|http://127\.0\.0\.1:)")
LIGHT = "color: #222832; background: white"
DARK = "color: #ced6dd; background: #121212; --pst-color-background: #121212"


def unavailable(reason):
    """Skip for want of something that this machine lacks. CI must lack nothing."""
    (pytest.fail if in_ci() else pytest.skip)(reason)


@pytest.fixture(scope="session")
def chromium():
    try:
        return find_chromium()
    except ValueError as error:
        unavailable(str(error))


# Playwright keeps an event loop running, which tests in other files should not have to meet.
@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        # Where there is no graphics card, imitating one costs a third of a page's time.
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu"], timeout=PATIENCE_MS
        )
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """Open pages. The test fails if one has a script error, or asks for anything from outside."""
    contexts, faults = [], []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    def new_page(width=1280, height=900, dark=False, **options):
        context = browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme="dark" if dark else "light",
            **options,
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.route(OUTSIDE, refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error.stack or error}"))
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert not faults


@dataclass
class OpenFigure:
    page: Page
    root: Locator

    def call(self, function, *arguments):
        """Call one of the pure functions that the script passed to ``course.figure``."""
        script = "(root, [name, args]) => root.courseFunctions[name](...args)"
        return self.root.evaluate(script, [function, list(arguments)])

    def control(self, label):
        return self.root.get_by_label(label, exact=True)

    @property
    def status(self):
        return self.root.get_by_role("status").text_content()

    @property
    def overflows(self):
        """Whether anything sticks out of the figure's frame, sideways."""
        return self.root.evaluate("root => root.scrollWidth > root.clientWidth")


@pytest.fixture
def open_figure(new_page):
    """Show interactive figures on a page of their own, and return the first."""

    def open_figure(*figures, width=760, dark=False, touch=False):
        page = new_page(width, dark=dark, has_touch=touch)
        errors = []
        page.on("pageerror", errors.append)
        body = "".join(figure._repr_html_() for figure in figures)
        page.set_content(PAGE.format(colours=DARK if dark else LIGHT, body=body))
        assert page.locator("[data-figure].cf-ready").count() == len(figures), errors
        return OpenFigure(page, page.locator("[data-figure]").first)

    return open_figure
