"""No figure has clipped or overlapping text, and the check for that finds what it should."""

import inspect
import pkgutil
from importlib import import_module

import pytest
from browsing import LIGHT, PAGE
from figures.cases import CASES
from figures.legibility import assert_legible, text_faults
from matplotlib.patches import Circle

import course_lib.figures
from course_lib.figures import Picture, lines
from course_lib.figures.diagrams import canvas, label
from course_lib.figures.interactive import Interactive
from course_lib.figures.picture import new_figure, styled


@pytest.fixture
def show(new_page):
    def show(figure):
        page = new_page()
        page.set_content(PAGE.format(colours=LIGHT, body=figure._repr_html_()))
        return page

    return show


@pytest.fixture
def faults_in(show):
    return lambda figure: {fault for _, _, fault in text_faults(show(figure))}


def name_of(draw):
    return f"{draw.__module__.removeprefix('course_lib.figures.')}.{draw.__name__}"


def returns(function, *kinds):
    annotation = inspect.signature(function).return_annotation
    return any(annotation in (kind, kind.__name__) for kind in kinds)


@pytest.mark.parametrize(
    ("draw", "call"),
    [
        pytest.param(
            draw,
            call,
            id=f"{name_of(draw)}-{number}",
            marks=[pytest.mark.slow] * returns(draw, Interactive),
        )
        for draw, calls in CASES.items()
        for number, call in enumerate(calls)
    ],
)
def test_no_text_is_clipped_or_overlaps(show, draw, call):
    assert_legible(show(call(draw)))


def test_every_public_figure_has_a_case():
    found = pkgutil.walk_packages(course_lib.figures.__path__, "course_lib.figures.")
    modules = [course_lib.figures, *(import_module(module.name) for module in found)]
    public = [getattr(m, name) for m in modules for name in getattr(m, "__all__", ())]
    figures = [f for f in public if inspect.isfunction(f) and returns(f, Picture, Interactive)]
    covered = [draw for draw, calls in CASES.items() if calls]
    assert set(map(name_of, figures)) == set(map(name_of, covered)), "see tests/figures/cases.py"


@styled
def written(*labels):
    """A picture, 4 inches by 2, of some ``(place, text, style)``."""
    figure, axes = canvas(2, 4)
    for place, text, style in labels:
        label(axes, place, text, **style)
    return Picture(figure, "Labels.")


def test_text_over_any_edge_is_clipped(faults_in):
    picture = written(
        ((0.05, 1), "left", {}),
        ((3.95, 1), "right", {}),
        ((2, 1.9), "top line\nsecond line", {}),
        ((2, 0.02), "bottom", {}),
        ((9, 9), 'far & "away"', {}),
        ((0.02, 0.5), "near", {"ha": "left"}),
        ((1, 0.2), "too tall when turned", {"rotation": 90}),
        ((3.9, 1.6), "turned", {"rotation": 90}),
    )
    cut = ["left", "right", "top line", "bottom", 'far & "away"', "too tall when turned"]
    assert faults_in(picture) == {f"“{words}” is clipped" for words in cut}


def test_text_is_clipped_by_its_axes_or_a_shape(faults_in):
    figure = new_figure(3, 3)
    axes = figure.add_axes((0.25, 0.25, 0.5, 0.5))
    figure.set_layout_engine("none")
    label(axes, (1, 0.8), "cut", clip_on=True)
    label(axes, (1, 0.5), "free")
    for place, words in (((0.2, 0.2), "corner"), ((0.5, 0.5), "middle")):
        label(axes, place, words, clip_on=True)
        axes.texts[-1].set_clip_path(Circle((0.5, 0.5), 0.45, transform=axes.transData))
    assert faults_in(Picture(figure, "")) == {"“cut” is clipped", "“corner” is clipped"}


@pytest.mark.parametrize(
    ("place", "first", "second", "meet"),
    [
        ((2.3, 1.05), {}, {}, True),
        ((2, 1.16), {}, {}, False),
        ((2, 1), {"ha": "right"}, {"ha": "left"}, True),
        ((2.1, 1), {"ha": "right"}, {"ha": "left"}, False),
        # Upright boxes around these two would overlap.
        ((2.25, 1), {"rotation": 45}, {"rotation": 45}, False),
        ((2.1, 1), {"rotation": 45}, {"rotation": 45}, True),
        ((2, 1.3), {}, {"rotation": 90}, True),
    ],
)
def test_labels_overlap_only_where_their_letters_meet(faults_in, place, first, second, meet):
    picture = written(((2, 1), "the first label", first), (place, "the other label", second))
    assert faults_in(picture) == (
        {"“the first label” overlaps “the other label”"} if meet else set()
    )


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda axes: axes.set_xticks([0.5, 0.51], ["one", "two"]), "“one” overlaps “two”"),
        (lambda axes: axes.legend(["key"], loc="center"), "“note” overlaps “key”"),
        (lambda axes: axes.set_title("title", y=0.45), "“note” overlaps “title”"),
        (lambda axes: axes.yaxis.set_label_coords(0.5, 0.5), "“y” overlaps “note”"),
        (lambda axes: axes.set_ylabel("long " * 20), f"“{'long ' * 20}” is clipped"),
    ],
    ids=["ticks", "legend", "title", "axis label", "long axis label"],
)
def test_every_kind_of_text_in_a_chart_is_read(faults_in, spoil, fault):
    picture = lines([0, 1], {"line": [0, 1]}, x_label="x", y_label="y", alt="")
    axes = picture.figure.axes[0]
    axes.annotate("note", (0.5, 0.5), ha="center", va="center", size=30)
    spoil(axes)
    assert faults_in(picture) == {fault}


def test_a_picture_in_which_no_text_is_found_does_not_pass(faults_in):
    assert faults_in(written()) == {"no text was found"}


PLANTED = """course.figure((ui) => {
  const { canvas, el, text } = course;
  const slide = ui.slider("Slide", { max: 2 });
  const pick = ui.select("Pick", ["in", "out"]);
  const chip = ui.chips("Chip", ["roomy", "tight"]);
  const tick = ui.checkbox("Tick");
  ui.view((width) => [
    canvas(width, 120, "Labels",
      text(50, 20, "fixed"), text(150 - 50 * slide.value, 20, "sliding"),
      text(50, pick.value === "in" ? 50 : 120, "picked"),
      text(-60, 200, "upright", { transform: "rotate(-90)" }),
      text(200, tick.value ? 45 : 100, "ticked"),
      text(400, 80, "for wide screens")),
    el("div", { style: { width: chip.value ? "9px" : "auto", overflow: "hidden" } }, "boxed"),
  ]);
});"""


def test_an_interactive_figure_is_read_in_print_on_a_phone_and_as_it_moves(faults_in, tmp_path):
    script = tmp_path / "planted.js"
    script.write_text(PLANTED, encoding="utf-8")
    figure = Interactive("planted", {}, written(((0, 1), "still", {})), "Planted", script)
    assert faults_in(figure) == {
        "“still” is clipped",
        "“for wide screens” is clipped",
        "“fixed” overlaps “sliding”",
        "“picked” is clipped",
        "“boxed” is clipped",
        "“upright” overlaps “ticked”",
    }
