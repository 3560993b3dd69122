from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.tokenization.fast_merges import LONG_WORD, MergeTable, learn_merges_fast
from course_lib.tokenization.merges import (
    apply_merges,
    count_pairs,
    frequency,
    join,
    learn_merges,
    likelihood,
    merge_pair,
)
from course_lib.tokenization.wordpiece import common_first, spell

word_counts = st.dictionaries(
    st.text("abc", min_size=1, max_size=14), st.integers(1, 40), min_size=1, max_size=25
)


def test_pairs_are_weighted_by_their_words():
    assert count_pairs({("a", "a", "a"): 2, ("a", "b"): 5}) == {("a", "a"): 4, ("a", "b"): 5}


def test_a_merge_runs_from_the_left_without_overlap():
    assert merge_pair(tuple("aaabaa"), ("a", "a"), "aa") == ("aa", "a", "b", "aa")


def test_wordpiece_score():
    assert likelihood(10, 15, 15) == 10 / (15 * 15)


@pytest.mark.parametrize("learn", [learn_merges, learn_merges_fast])
def test_the_two_scores_choose_differently(learn):
    words = {tuple("ab"): 10, tuple("xy"): 2}
    assert learn(words, "abxy", 1) == [("a", "b")]
    assert learn(words, "abxy", 1, likelihood) == [("x", "y")]
    assert learn(words, "abxy", 9, common_first(3)) == [("a", "b"), ("x", "y")]


@settings(max_examples=150)
@given(word_counts)
def test_fast_bpe_training_equals_plain(counts):
    words = {tuple(word): count for word, count in counts.items()}
    assert learn_merges_fast(words, "cab", 60) == learn_merges(words, "cab", 60, frequency)


@settings(max_examples=150)
@given(word_counts, st.sampled_from([likelihood, common_first(30)]))
def test_fast_wordpiece_training_equals_plain(counts, score):
    arguments = {spell(w): n for w, n in counts.items()}, [*"abc", "##a", "##b", "##c"], 60, score
    assert learn_merges_fast(*arguments, "##") == learn_merges(*arguments, "##")


@pytest.mark.slow
@pytest.mark.parametrize("score", [frequency, likelihood, common_first(5)])
def test_fast_training_equals_plain_on_prose(score):
    words = Counter(map(tuple, (pytest.approx.__doc__ + Counter.__doc__).split()))
    arguments = words, sorted({c for word in words for c in word}), 150, score
    assert learn_merges_fast(*arguments) == learn_merges(*arguments)


@given(word_counts, st.text("abc", max_size=LONG_WORD // 2), st.sampled_from([1, LONG_WORD]))
def test_fast_encoding_equals_plain_for_short_and_long_words(counts, word, repeats):
    merges = learn_merges_fast(counts, "abc", 30)
    tokens = [*"abc", *map(join, merges)]
    table = MergeTable(merges, {token: n for n, token in enumerate(tokens)})
    expected = apply_merges(tuple(word * repeats), {pair: n for n, pair in enumerate(merges)})
    assert tuple(tokens[n] for n in table.apply(map(tokens.index, word * repeats))) == expected
