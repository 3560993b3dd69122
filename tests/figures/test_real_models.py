import pytest
from figures.reading import Drawing, in_line_with, level_with, lit, nearest, rows, under, words

from course_lib.counting import count
from course_lib.figures import real_models


def pattern(cells, marked):
    """The cells row by row, with ``#`` for each that is marked."""
    return ["".join("#" if cell in marked else "." for cell in row) for row in rows(cells)]


def test_the_bars_are_the_models_parts():
    model = count("gpt2")
    picture = real_models.parts(model)
    assert Drawing(picture).bars() == pytest.approx(
        {k: n / 1e6 for k, n in model.by_kind().items()}
    )
    assert "feed-forward 56,669,184" in picture.alt


def test_only_the_model_with_both_stacks_has_cross_attention():
    drawing = Drawing(real_models.three_shapes())
    titles = [drawing.label(t) for t in ("Encoder only", "Decoder only", "Encoder and decoder")]
    encoder, decoder, both = (sorted(words(b)) for b in under(titles, drawing.boxes).values())
    assert encoder == ["attention", "feed-forward"]
    assert decoder == ["feed-forward", "masked attention"]
    assert both == sorted([*encoder, *decoder, "cross-attention"])
    assert ("memory", "cross-attention") in drawing.links()


def test_only_the_gated_network_has_a_third_matrix():
    drawing = Drawing(real_models.gating())
    joins = drawing.joins()

    def leading_to(thing):
        return [
            thing.words,
            *(w for start, end in joins if end is thing for w in leading_to(start)),
        ]

    networks = [set(leading_to(end)) for _, end in joins if end.words == "output"]
    assert sorted(networks, key=len) == [
        {"x", "expand", "ReLU", "contract", "output"},
        {"x", "expand", "gate", "SiLU", "multiply", "contract", "output"},
    ]
    assert {("gate", "SiLU"), ("SiLU", "multiply"), ("expand", "multiply")} <= drawing.links()


@pytest.mark.parametrize("n_shared", [1, 2, 6])
def test_every_query_head_is_joined_to_one_of_the_shared_heads(n_shared):
    drawing = Drawing(real_models.shared_heads(6, [n_shared]))
    named = {level_with(row[0], drawing.labels).words: row for row in rows(drawing.boxes)}
    queries, shared = named["queries"], named["keys and\nvalues"]
    wires = {
        frozenset(nearest(end, drawing.boxes) for end in drawing.ends(line))
        for line in drawing.axes.lines
    }
    assert (len(queries), len(shared)) == (6, n_shared)
    assert wires == {frozenset([q, shared[n * n_shared // 6]]) for n, q in enumerate(queries)}


def test_groups_must_be_equal():
    with pytest.raises(ValueError, match="must divide"):
        real_models.shared_heads(8, [3])


def test_the_chosen_experts_carry_their_weights():
    picture = real_models.experts([0, 0.75, 0, 0.25])
    drawing = Drawing(picture)
    experts = [box for box in drawing.boxes if box.words.startswith("expert")]
    weights = {nearest(t, experts).words: t.words for t in drawing.labels if "×" in t.words}
    assert weights == {"expert\n1": "× 0.75", "expert\n3": "× 0.25"}
    assert set(words(lit(experts))) == weights.keys()
    assert {end for start, end in drawing.links() if start == "router"} == weights.keys()
    assert "expert 1 with weight 0.75 and expert 3" in picture.alt


def test_a_product_lights_one_row_one_column_and_one_entry():
    drawing = Drawing(real_models.matrix_product(2, 3, 4))
    names = [drawing.label(name) for name in ("2 tokens × 3", "weights, 3 × 4", "2 tokens × 4")]
    grids = [pattern(cells, lit(drawing.shapes)) for cells in under(names, drawing.shapes).values()]
    assert grids == [["###", "..."], ["#...", "#...", "#..."], ["#...", "...."]]


def test_each_step_computes_one_key_and_value():
    drawing = Drawing(real_models.cache_steps(["a", "b", "c"]))
    new, old = (
        nearest(drawing.label(meaning), drawing.shapes)
        for meaning in ("computed now", "read from the cache")
    )
    cells = [cell for cell in drawing.shapes if cell not in (new, old)]
    computed = [cell for cell in cells if cell.artist.get_fc() == new.artist.get_fc()]
    assert pattern(cells, computed) == ["#", ".#", "..#"]
    assert {c.artist.get_fc() for c in cells if c not in computed} == {old.artist.get_fc()}
    steps, tokens = (
        [drawing.label(w) for w in ws] for ws in (["step 1", "step 2", "step 3"], "abc")
    )
    when = {level_with(cell, steps).words: in_line_with(cell, tokens).words for cell in computed}
    assert when == {"step 1": "a", "step 2": "b", "step 3": "c"}
