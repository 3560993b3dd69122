"""The figures as the lessons draw them, with their real data and in the site's own style."""

from pathlib import Path

import pytest
from figures.legibility import assert_legible

LESSONS = sorted(path.stem for path in (Path(__file__).parents[2] / "lessons").glob("*.ipynb"))
OTHER_DRAWINGS = ".cell_output :is(img, svg, canvas):not(.course-picture *, .cf-live *, button *)"


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_no_figure_in_a_chapter_has_clipped_or_overlapping_text(new_page, site, name):
    page = new_page()
    page.goto((site / "lessons" / f"{name}.html").as_uri())
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert page.locator(".course-picture").count()
    assert not page.locator(OTHER_DRAWINGS).count(), "only a Picture can be checked; use one"
    assert_legible(page)
