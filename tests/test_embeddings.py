import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

from course_lib import cooccurrence, hub, phrasebook
from course_lib.embeddings import TABLE_NAME, WordVectors, cosine, unit_rows
from course_lib.files import read_text

COMPASS = WordVectors(["east", "far east", "north-east", "north", "west", "nowhere"],
                      [[1, 0], [9, 0], [5, 5], [0, 1], [-1, 0], [0, 0]])  # fmt: skip


def cosines(vectors, words):
    rows = unit_rows(np.array([vectors[word] for word in words]))
    return rows @ rows.T


@pytest.fixture(scope="module")
def learned():
    return WordVectors.learn(phrasebook.english(10_000))


@given(st.integers(0, 1000), st.integers(1, 20), st.sampled_from([1e-200, 1, 1e200]))
def test_cosine_is_torchs_at_any_scale(seed, width, scale):
    a, b = np.random.default_rng(seed).normal(size=(2, width))
    expected = torch.cosine_similarity(torch.tensor(a), torch.tensor(b), dim=0).item()
    assert cosine(a * scale, b.tolist()) == pytest.approx(expected)


def test_neighbours_and_ranks_by_hand():
    words, values = zip(*COMPASS.neighbours("far east", 99), strict=True)
    assert words == ("east", "north-east", "north", "nowhere", "west")
    assert values == pytest.approx([1, 0.5**0.5, 0, 0, -1])
    assert [COMPASS.rank("far east", word) for word in COMPASS] == [1, 0, 2, 3, 5, 4]
    assert COMPASS.similarity("east", "west") == -1
    assert "east" in COMPASS and "south" not in COMPASS


def test_a_models_own_table_is_accepted_and_copied():
    parameter = torch.nn.Parameter(torch.eye(2))
    vectors = WordVectors(["a", "b"], parameter)
    parameter.data.zero_()
    assert vectors["b"].tolist() == [0, 1]


def test_random_vectors_are_seeded_and_of_length_one():
    first, again, other = (WordVectors.random(list("abc"), 2048, seed) for seed in (1, 1, 2))
    assert np.array_equal(first.table, again.table)
    assert not np.array_equal(first.table, other.table)
    assert np.linalg.norm(first.table, axis=1) == pytest.approx(1, abs=0.05)


def test_widening_keeps_every_cosine(learned):
    wide = learned.widen(100)
    assert wide.table.shape == (376, 100)
    np.testing.assert_allclose(wide.table @ wide.table.T, cosines(learned, learned), atol=1e-12)


def test_pairs_and_scores_by_hand():
    pairs = cooccurrence.count_adjacent([["a", "b", "a", "b"], ["c"]], window=2)
    assert pairs == {("a", "b"): 2, ("b", "a"): 1, ("a", "a"): 1, ("b", "b"): 1}
    scores = cooccurrence.ppmi(np.array([[3.0, 1, 0]]), usual=np.array([0.25, 0.5, 0.25]))
    np.testing.assert_allclose(scores, [[np.log(3), 0, 0]])


@pytest.mark.parametrize("window", [1, 3])
def test_learning_in_blocks_is_the_plain_svd(monkeypatch, window):
    monkeypatch.setattr(cooccurrence, "ROWS_AT_ONCE", 37)
    sentences = [sentence.split() for sentence in phrasebook.english(300)]
    words = sorted({word for sentence in sentences for word in sentence})
    counts = np.zeros((len(words), 2, len(words)))
    for sentence in sentences:
        for i, j in np.ndindex(len(sentence), len(sentence)):
            if 0 < abs(i - j) <= window:
                counts[words.index(sentence[i]), int(j > i), words.index(sentence[j])] += 1
    counts = counts.reshape(len(words), -1)
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    u, s, _ = np.linalg.svd(np.log((counts / expected).clip(1)), full_matrices=False)
    theirs = WordVectors(words, (u * s)[:, :10])
    ours = WordVectors.learn(map(" ".join, sentences), 10, window=window)
    np.testing.assert_allclose(cosines(ours, words), cosines(theirs, words), atol=1e-8)


def test_families_are_learned(learned):
    family = phrasebook.family
    assert np.mean([family(w) == family(learned.neighbours(w, 1)[0][0]) for w in learned]) > 0.85
    assert {family(word) for word, _ in learned.neighbours("black", 8)} == {"colour"}
    assert learned.rank("black", "on") > 100
    assert learned.neighbours("hot", 1)[0][0] == "cold"


def test_a_tiny_text_still_gives_the_width_asked_for():
    vectors = WordVectors.learn("The cat sat.\nthe DOG sat.\nalone", 50)
    assert vectors.words == ("sat", ".", "cat", "dog", "the")
    assert vectors.table.shape == (5, 50)
    assert vectors.similarity("cat", "dog") == pytest.approx(1)
    assert WordVectors.learn("a b a c", vocab_size=2).words == ("a", "b")


def test_any_script_and_either_spelling_of_an_accent():
    vectors = WordVectors.learn(["un café noir", "un cafe\u0301 Чай", "काली बिल्ली", "黑狗"])
    assert set(vectors) == {"un", "café", "noir", "чай", "काली", "बिल्ली", "黑", "狗"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_as_a_clean_one(tmp_path, encoding):
    lines = phrasebook.english(50)
    (tmp_path / "text.txt").write_bytes("\r\n".join(lines).encode(encoding))
    ours, clean = WordVectors.learn(read_text(tmp_path / "text.txt")), WordVectors.learn(lines)
    assert ours.words == clean.words
    assert np.array_equal(ours.table, clean.table)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_square_of_the_vocabulary(monkeypatch):
    monkeypatch.setattr(cooccurrence, "N_CONTEXT_WORDS", 50)
    lines = [f"the w{i} of" for i in range(20_000)] + ["zeta zulu"]
    tracemalloc.start()
    vectors = WordVectors.learn(lines, 8, vocab_size=None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(vectors) == 20_002 and "zulu" not in vectors
    assert peak < 50e6  # One dense table of counts would take 6.4 GB.


@pytest.fixture
def bert_folder(tmp_path):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "dog"]
    (tmp_path / "vocab.txt").write_text("\n".join(words) + "\n")
    return tmp_path


@pytest.mark.parametrize("prefix", ["", "bert."])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_folders_table_is_read(bert_folder, prefix, dtype):
    table = torch.randn(8, 3, generator=torch.Generator().manual_seed(0)).to(dtype)
    tensors = {prefix + TABLE_NAME: table, "a": torch.ones(5, dtype=torch.bfloat16)}
    save_file(tensors, bert_folder / "model.safetensors")
    vectors = WordVectors.from_pretrained(bert_folder)
    assert len(vectors) == 6
    assert vectors["dog"].tolist() == table[5].tolist()


def test_a_table_that_numpy_can_hold_is_read_without_torch(bert_folder):
    tensors = {TABLE_NAME: torch.ones(6, 2), "a": torch.ones(5, dtype=torch.bfloat16)}
    save_file(tensors, bert_folder / "model.safetensors")
    script = """if True:
        import sys
        from course_lib.embeddings import WordVectors
        print(len(WordVectors.from_pretrained(sys.argv[1])), "torch" in sys.modules)"""
    output = subprocess.check_output([sys.executable, "-c", script, bert_folder], text=True)
    assert output.split() == ["6", "False"]


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"other": torch.ones(6, 2)}, "give a BERT model"),
        ({TABLE_NAME: torch.ones(6, 2, dtype=torch.int8)}, "stored as I8"),
        ({TABLE_NAME: torch.ones(4, 2)}, "for 6 words"),
        (None, "damaged"),
    ],
)
def test_a_bad_checkpoint_is_refused(bert_folder, tensors, message):
    path = bert_folder / "model.safetensors"
    save_file(tensors, path) if tensors else path.write_bytes(b"not a checkpoint")
    with pytest.raises(ValueError, match=message):
        WordVectors.from_pretrained(bert_folder)


@pytest.mark.pretrained
def test_berts_table():
    from transformers import AutoModel

    bert = WordVectors.from_pretrained()
    theirs = AutoModel.from_pretrained(hub.fetch(hub.BERT, "model.safetensors").parent)
    assert np.array_equal(bert.table, theirs.get_input_embeddings().weight.detach())
    assert bert.id("black") == 2304
    assert round(bert.similarity("black", "blue"), 3) == 0.511
    assert round(bert.similarity("black", "on"), 3) == 0.209
    assert bert.rank("black", "blue") == 5

    # What chapter 2 says of the direction in which most rows lean.
    rows = unit_rows(bert.table)
    lean = rows @ rows.mean(axis=0)
    numerals = [bert.id(word) for word, _ in bert.neighbours("mat", 6)[1:]]
    assert lean[bert.id("black")] < np.median(lean) < lean[numerals].min()


def test_neither_torch_nor_matplotlib_is_loaded(bert_folder):
    save_file({TABLE_NAME: torch.ones(6, 2)}, bert_folder / "model.safetensors")
    code = (
        "import sys, course_lib.positions, course_lib.phrasebook, course_lib.embeddings as e;"
        "e.WordVectors.from_pretrained(sys.argv[1]);"
        "assert not {'torch', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, bert_folder], check=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: COMPASS["Nort"], "'Nort' has no vector; did you mean 'north'"),
        (lambda: COMPASS.rank("east", "zzz"), "see .words"),
        (lambda: COMPASS[0], "index .table"),
        (lambda: COMPASS.neighbours("east", -1), "k=-1"),
        (lambda: COMPASS.neighbours("nowhere"), "all zeros"),
        (lambda: COMPASS.widen(1), "2 or more"),
        (lambda: cosine([0, 0], [1, 1]), "points nowhere"),
        (lambda: cosine([1, 2], [1, 2, 3]), "one width"),
        (lambda: cosine("dog", "cat"), "not an array of numbers"),
        (lambda: WordVectors(["a"], [[np.nan]]), "finite"),
        (lambda: WordVectors(["a", "a"], np.eye(2)), "'a' is listed twice"),
        (lambda: WordVectors(["a"], np.eye(2)), "one row for each"),
        (lambda: WordVectors.learn(""), "give sentences"),
        (lambda: WordVectors.learn(["one", "two"]), "give sentences"),
        (lambda: WordVectors.learn(b"a b"), "read_text"),
        (lambda: WordVectors.learn("a b", 0), "d_model=0"),
        (lambda: WordVectors.learn("a b", window=0), "window=0"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
