"""The figures as the lessons draw them, with their real data and in the site's own style."""

from pathlib import Path

import pytest
from figures.legibility import assert_legible

LESSONS = sorted(path.stem for path in (Path(__file__).parents[2] / "lessons").glob("*.ipynb"))


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_no_figure_in_a_chapter_has_clipped_or_overlapping_text(new_page, site, name):
    page = new_page()
    page.goto((site / "lessons" / f"{name}.html").as_uri())
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert page.locator(".course-picture").count()
    others = page.locator(".cell_output :is(img, svg, canvas):not(.course-picture *, .cf-live *)")
    assert not others.count(), "the check cannot read this drawing; show it as a Picture"
    assert_legible(page)
