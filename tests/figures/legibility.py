"""The one check for clipped or overlapping text, made on figures as a browser draws them."""

from pathlib import Path

SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
WIDTHS = (1280, 375)


def text_faults(page):
    """What cannot be read in the page's figures, as a set of ``(figure, when, fault)``.

    Interactive figures are tried on a wide screen and on a phone, with each control moved through
    its values. Pictures only scale, so they are read once: in print, which shows the stills too.
    """

    def look(selector, where):
        found = page.evaluate(SCRIPT, selector)
        return {(each["figure"], f"{where}, {each['when']}", each["fault"]) for each in found}

    page.emulate_media(media="print")
    faults = look(".course-picture", "in print")
    page.emulate_media(media="screen")
    for width in WIDTHS if page.locator("[data-figure]").count() else ():
        page.set_viewport_size({"width": width, "height": 900})
        faults |= look("[data-figure]", f"{width} pixels wide")
    return faults


def assert_legible(page):
    faults = sorted(text_faults(page))
    assert not faults, "\n".join(f"{fault} ({figure}; {when})" for figure, when, fault in faults)
