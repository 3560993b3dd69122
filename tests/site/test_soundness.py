"""Every page of the built book in a real browser, in each theme at each width."""

from importlib.resources import files
from pathlib import Path

import pytest
from browsing import PAGES

AXE = files("axe_playwright_python").joinpath("axe.min.js").read_text(encoding="utf-8")
INSPECT = Path(__file__).with_name("inspect_page.js").read_text(encoding="utf-8")
ACCESSIBILITY = Path(__file__).with_name("accessibility.js").read_text(encoding="utf-8")


def change_theme(page, theme):
    page.emulate_media(color_scheme=theme)
    page.locator(f"html[data-theme={theme}]").wait_for(state="attached")


def faults_on(page, first, second):
    """What is wrong with a page that was opened in the ``first`` theme, in that and the second."""
    page.evaluate("async () => { await window.MathJax?.startup?.promise; }")
    faults = [(first, fault) for fault in page.evaluate(INSPECT)]
    change_theme(page, second)
    faults += [(second, fault) for fault in page.evaluate(INSPECT)]
    page.evaluate(AXE)
    faults += [(second, fault) for fault in page.evaluate(ACCESSIBILITY)]
    change_theme(page, first)
    colours = {"runOnly": ["color-contrast", "link-in-text-block"]}
    return faults + [(first, fault) for fault in page.evaluate(ACCESSIBILITY, colours)]


# Loading is dear, so each width is loaded once: one from file://, and one under a sub-path.
@pytest.mark.parametrize(
    ("width", "themes"), [(375, ("light", "dark")), (1280, ("dark", "light"))], ids=["375", "1280"]
)
@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_sound(new_page, site, address, name, width, themes):
    page, failed = new_page(width, dark=themes[0] == "dark"), []
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.on("response", lambda response: response.status < 400 or failed.append(response.url))
    page.on("console", lambda message: message.type != "error" or failed.append(message.text))
    page.goto(f"{address if width == 1280 else site.as_uri() + '/'}{name}.html")
    assert page.locator("html").get_attribute("data-theme") == themes[0]
    assert not faults_on(page, *themes) + failed


THEMED = """<!doctype html><html data-theme="light"><script>
matchMedia("(prefers-color-scheme: dark)").onchange = (query) => {
  document.documentElement.dataset.theme = query.matches ? "dark" : "light";
};
</script><style>[data-theme=dark] article { color: white; background: black }</style>
<article class="bd-article"><p>Plain text</p><div><p>More plain text</p></div>"""


def kinds_of_fault(new_page, content):
    page = new_page(375)
    page.set_content(THEMED + content)
    return {(theme, fault.split(":")[0]) for theme, fault in faults_on(page, "light", "dark")}


def test_the_inspection_finds_what_it_looks_for(new_page):
    found = kinds_of_fault(
        new_page,
        '<p style="width: 900px">It costs $x^2$.</p><button></button>'
        '<span class="math">\\(x\\)</span><div data-figure="dead"></div>',
    )
    kinds = {"sideways scroll", "formula", "raw TeX", "figure", "axe button-name"}
    assert {kind for _, kind in found} == kinds


@pytest.mark.parametrize(
    ("content", "theme"),
    [
        ('<p style="color: #eee">Pale text</p>', "light"),
        ('<p style="color: #222">Dark text</p>', "dark"),
        ('<div style="background: #eee"><p>Text on a pale ground</p></div>', "dark"),
        ('<div style="background: #222"><p>Text on a dark ground</p></div>', "light"),
    ],
    ids=["pale text", "dark text", "pale ground", "dark ground"],
)
def test_faint_text_is_found_after_plain_text_and_in_its_own_theme(new_page, content, theme):
    assert kinds_of_fault(new_page, content) == {(theme, "axe color-contrast")}
