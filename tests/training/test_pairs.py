import csv
import gzip
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.training import read_pairs
from course_lib.training.storage.text import cut_to_fit, split_lines, tidy

PAIRS = [("a café", "un café"), ('the "blue" mat', 'le tapis "bleu"'), ("a dog, too", "un chien")]
PLAIN = "".join(f"{source}\t{target}\n" for source, target in PAIRS)


def spreadsheet(quoting):
    text = io.StringIO()
    csv.writer(text, delimiter="\t", quoting=quoting).writerows(PAIRS)
    return text.getvalue()


FORMS = {
    "plain": PLAIN,
    "no last newline": PLAIN.rstrip(),
    "attribution": PLAIN.replace("\n", "\tCC-BY 2.0 #1 & #2\n"),
    "some attributions": PLAIN.replace("\n", "\tCC-BY 2.0\n", 1),
    "byte-order mark": "\ufeff" + PLAIN,
    "joined files": PLAIN.replace("\n", "\n\ufeff"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "blank lines": "\n \n" + PLAIN.replace("\n", "\n\n\t\n"),
    "header": "English\tFrançais\n" + PLAIN,
    "header of codes": "\ufeffen\tfr\r\n" + PLAIN,
    "header of fields": "source_text\ttarget_text\tattribution\n" + PLAIN,
    "header that swaps": "target\tsource\n" + "".join(f"{t}\t{s}\n" for s, t in PAIRS),
    "gzip": gzip.compress(PLAIN.encode()),
    "utf-16": PLAIN.encode("utf-16"),
    "decomposed accents": unicodedata.normalize("NFD", PLAIN),
    "odd spaces": PLAIN.replace(" ", "\u00a0 ").replace("\t", " \t "),
    "line separator": PLAIN.replace("a dog", "a\u2028dog"),
    "sentence numbers": "".join(f"{n}\t{s}\t9{n}\t{t}\n" for n, (s, t) in enumerate(PAIRS)),
    "data frame": "\ten\tfr\n" + "".join(f"{n}\t{s}\t{t}\n" for n, (s, t) in enumerate(PAIRS)),
    "quoted where needed": spreadsheet(csv.QUOTE_MINIMAL),
    "line break in a cell": spreadsheet(csv.QUOTE_MINIMAL).replace("a café", '"a\ncafé"'),
    "tab in a cell": spreadsheet(csv.QUOTE_MINIMAL).replace("a café", '"a\tcafé"'),
    "colour codes": PLAIN.replace("a café", "\x1b[32ma café\x1b[0m"),
    "all quoted": spreadsheet(csv.QUOTE_ALL),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "pairs.tsv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pairs(path, **options)

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_file_gives_the_same_pairs(read, form):
    found = read(FORMS[form])
    assert (found.pairs, found.skipped) == (PAIRS, {})


def test_unusable_rows_are_listed_by_line(read):
    found = read(f"My pairs\n\nen\tfr\n{PLAIN}no tab\n\tseul\nalone\t\n{'a' * 1001}\tb\n")
    assert found.pairs == PAIRS
    assert found.skipped == {
        1: "no tab",
        7: "no tab",
        8: "empty source",
        9: "empty target",
        10: "source over 1,000 characters",
    }
    assert found.notes == ["line 3 is taken as a header (en, fr)"]


@pytest.mark.parametrize(
    "first", [("go", "va"), ("it", "ça"), ("in English", "en anglais"), ("12", "douze"), ("1", "1")]
)
def test_a_short_first_pair_is_not_a_header(read, first):
    assert read("\t".join(first) + "\n" + PLAIN).pairs == [first, *PAIRS]


def test_the_guess_about_a_header_can_be_overruled(read):
    assert read("English\tanglais\n" + PLAIN, header=False).pairs[0] == ("English", "anglais")
    assert read("left\tright\n" + PLAIN, header=True).pairs == PAIRS


def test_quotation_marks_in_sentences_are_kept(read):
    pairs = [('"The dog sleeps', '"Le chien dort'), ('"A mat."', '"Un tapis."'), *PAIRS]
    assert read("".join(f"{s}\t{t}\n" for s, t in pairs)).pairs == pairs


def test_a_quotation_that_spans_rows_does_not_join_them(read):
    assert len(read('"A dog\tUn chien\na cat\tun chat\nand a mat"\tet un tapis\n').pairs) == 3


def test_lines_are_still_counted_after_a_cell_of_two_lines(read):
    assert read('"a\ndog"\tun chien\nno tab\n').skipped == {3: "no tab"}


def test_numbers_can_be_what_is_translated(read):
    assert read("1\tun\n2\tdeux\n3\ttrois\n").pairs == [("1", "un"), ("2", "deux"), ("3", "trois")]


def test_columns_can_be_chosen(read):
    assert read(PLAIN, columns=(2, 1)).pairs == [(target, source) for source, target in PAIRS]
    with pytest.raises(ValueError, match="line 1: no column 3"):
        read(PLAIN, columns=(1, 3))
    with pytest.raises(ValueError, match="two different columns"):
        read(PLAIN, columns=(1, 1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("en\tfr\n", "only a header"),
        (PLAIN.replace("\t", ","), "commas"),
        (PLAIN.replace("\t", ";"), "semicolons"),
        (PLAIN.replace("\t", "    "), "put a tab"),
        (PLAIN.encode("cp1252"), "line 1.*UTF-8"),
    ],
)
def test_a_file_with_no_pairs_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_the_real_pairs_are_read_whole_and_unchanged(reference_data):
    path = reference_data / "data" / "tatoeba-en-fr.valid.tsv.gz"
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    assert read_pairs(path).pairs == [tuple(line.split("\t")) for line in lines]


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (b"", []),
        (b"\n", [""]),
        (b"a", ["a"]),
        (b"\xef\xbb\xbfa\r\n\r\nb\r\n", ["a", "", "b"]),
        (b"a\rb\r", ["a", "b"]),
        (b"a\rb\n", ["a b"]),
        ("a\u2028b\x0c\x85c\n".encode(), ["a\u2028b\x0c\x85c"]),
        ("a\r\nb\r\n".encode("utf-16"), ["a", "b"]),
    ],
)
def test_lines_end_only_at_line_endings(data, lines):
    assert split_lines(data, "input") == lines


@given(st.text(st.characters(exclude_categories=())))
def test_tidy_text_is_one_line_that_can_be_written(text):
    assert len(tidy(text).encode().decode().splitlines()) <= 1
    assert tidy(tidy(text)) == tidy(text)


@given(st.text("ab .?。"), st.integers(1, 9))
def test_cutting_loses_nothing_and_every_piece_fits(text, limit):
    pieces = cut_to_fit(tidy(text), lambda piece: len(piece) <= limit)
    assert all(0 < len(piece) <= limit for piece in pieces)
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


def test_long_text_is_cut_at_sentences_before_words():
    pieces = cut_to_fit("A dog. Is it black? Yes it is a black dog", lambda text: len(text) < 14)
    assert pieces == ["A dog.", "Is it black?", "Yes it is", "a black dog"]
