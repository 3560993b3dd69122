"""Finding the sentences among the other columns that pairs come with."""

import csv
import gzip
import hashlib
import io
import random
import uuid

import pytest

from course_lib import phrasebook
from course_lib.training import read_pairs


def digest(n):
    return hashlib.md5(str(n).encode()).hexdigest()


def word(n):
    return "".join(random.Random(n).choices("abcdefghijklmnop", k=4 + n % 5))


OTHERS = {
    "eng": lambda n: "eng",
    "fra": lambda n: "fra",
    "codes": lambda n: ["eng_Latn", "pt-BR", "swh", "yue", "EN", "en-fr"][n % 6],
    "index": str,
    "number": lambda n: str(n * 7919 % 1000),
    "s1": lambda n: f"s{n}",
    "path": lambda n: f"en/2004/{word(n)}.xml.gz",
    "uuid": lambda n: str(uuid.UUID(digest(n))),
    "hash": lambda n: digest(n)[:8],
    "score": lambda n: str(random.Random(n).gauss(0, 1)),
    "date": lambda n: f"2024-03-{n % 28 + 1:02} 10:{n % 60:02}:00",
    "day": lambda n: f"{n % 28 + 1} March {1990 + n}",
    "url": lambda n: f"https://example.org/{word(n)}",
    "line": lambda n: f"line {n} of part {n // 7}",
    "language": lambda n: "English",
    "corpus": lambda n: "Debates of the parliament, first series",
    "credit": lambda n: f"CC-BY 2.0 (France) Attribution: example.org #{n} ({word(n)})",
    # These can be told from text only in a file of some length.
    "split": lambda n: ["train", "train", "dev", "test"][n % 4],
    "domain": lambda n: ["news", "film subtitles", "law"][n % 3],
    "name": word,
    "title": lambda n: f"A talk about {word(n // 5)} and its uses",
}
ALWAYS_CLEAR = list(OTHERS)[:-4]
SENTENCES = phrasebook.pairs(60)
GLOSSARY = [("dog", "chien"), ("cat", "chat"), ("mat", "tapis"), ("sea", "mer"), ("rat", "rat")]
CHINESE = [("A black dog.", "一只黑狗"), ("I have 3 cats.", "我有3只猫"), ("Hello!", "你好")]


def table(layout, pairs):
    def cell(name, n):
        return pairs[n]["ST".index(name)] if name in "ST" else OTHERS[name](n)

    return [[cell(name, n) for name in layout.split()] for n in range(len(pairs))]


@pytest.fixture
def read(tmp_path):
    def read(rows, name="pairs.tsv", **options):
        text = rows if isinstance(rows, str) else "".join("\t".join(row) + "\n" for row in rows)
        (tmp_path / name).write_text(text, "utf-8")
        return read_pairs(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("pairs", [SENTENCES, SENTENCES[:3], SENTENCES[:3] * 9, GLOSSARY, CHINESE])
@pytest.mark.parametrize(
    "layout",
    [
        *("eng fra S T", "s1 S T", "index S number T", "index eng S number fra T", "S T credit"),
        *("eng S fra T", "uuid score S T", "url url S T", "S score T", "corpus date S T"),
        *("language S T", "hash line day S T"),
    ],
)
def test_the_sentences_are_found(read, layout, pairs):
    assert read(table(layout, pairs)).pairs == pairs


@pytest.mark.parametrize("layout", ["eng fra S T", "s1 S T", "index S number T", "S T credit"])
def test_one_row_is_enough(read, layout):
    assert read(table(layout, SENTENCES[:1])).pairs == SENTENCES[:1]


@pytest.mark.parametrize("other", OTHERS)
@pytest.mark.parametrize("layout", ["{} S T", "S {} T", "S T {}"])
def test_any_other_column_may_stand_anywhere(read, layout, other):
    assert read(table(layout.format(other), SENTENCES)).pairs == SENTENCES


@pytest.mark.parametrize("seed", range(30))
def test_any_mixture_of_other_columns(read, seed):
    draw = random.Random(seed)
    names = draw.choices([*ALWAYS_CLEAR, "split", "domain"], k=draw.randint(1, 6))
    first, second = sorted(draw.choices(range(len(names) + 1), k=2))
    layout = [*names[:first], "S", *names[first:second], "T", *names[second:]]
    assert read(table(" ".join(layout), SENTENCES)).pairs == SENTENCES


@pytest.mark.parametrize(
    ("header", "layout"),
    [
        ("src_lang,tgt_lang,src,tgt", "eng fra S T"),
        ("src_lang,tgt_lang,sentence,phrase", "eng fra S T"),
        ("source,target,source_text,target_text", "eng fra S T"),
        ("source,text,translation", "corpus S T"),
        ("source,text,translation", "url S T"),
        ("key,Welsh,Breton", "s1 S T"),
        (",0,1", "index S T"),
        ("Unnamed: 0,left,right", "index S T"),
        ("domain,left,right", "domain S T"),
        ("author,topic,en,fr", "name name S T"),
        ("id,target,source", "uuid T S"),
    ],
)
def test_a_header_is_passed_over_and_its_names_are_used(read, header, layout):
    assert read([header.split(","), *table(layout, SENTENCES)]).pairs == SENTENCES


def test_a_missing_score_does_not_make_a_header(read):
    rows = table("S T score", GLOSSARY)
    rows[0][2] = "NaN"
    assert read(rows).pairs == GLOSSARY


@pytest.mark.parametrize(
    "rows",
    [
        [(*pair, other[1]) for pair, other in zip(SENTENCES, SENTENCES[::-1], strict=True)],
        [(source, target, target.upper()) for source, target in SENTENCES],
        [(*pair, SENTENCES[n][0]) for n, pair in enumerate(GLOSSARY)],
        [("Go now.", "Allez-y maintenant.", "first"), ("Go now.", "Va, maintenant.", "second")],
        [("dog", "狗", "gǒu"), ("kitchen", "厨房", "chúfáng"), ("cat", "猫", "māo")],
        [("1", "un"), ("121", "cent vingt et un"), ("122", "cent vingt deux")],
        [("3 May 1979", "1979-05-03"), ("Monday the 4th of June 2001", "2001-06-04")],
        [("H2O", "water"), ("CO2", "carbon dioxide"), ("O3", "ozone")],
        [("it", "ça"), ("of", "de"), ("in", "en")][::-1],
        [(f"word{n}", f"mot{n}", "CC-BY 2.0") for n in range(9)],
        [(f"sentence number {n}", f"phrase numéro {n}", "news") for n in range(9)],
    ],
)
def test_the_first_two_columns_stay_when_they_are_a_pair(read, rows):
    assert read(rows).pairs == [row[:2] for row in rows]


@pytest.mark.parametrize(
    "layout", ["name name S T", "eng S", "s1 S", "url S", "index eng S", "S domain", "eng fra"]
)
def test_a_doubtful_choice_is_refused_and_can_be_made_by_hand(read, layout):
    rows = table(layout, SENTENCES)
    with pytest.raises(ValueError, match=r"cannot tell.*column 1 has.*column 2 has.*--columns"):
        read(rows)
    assert read(rows, columns=(2, 1), header=False).pairs == [(row[1], row[0]) for row in rows]


@pytest.mark.parametrize("layout", ["name S T", "S title T"])
def test_full_stops_raise_a_doubt_where_lengths_say_nothing(read, layout):
    pairs = [(f"{word(5 * n)} is here.", f"{word(n)} est là.") for n in range(30)]
    with pytest.raises(ValueError, match="cannot tell"):
        read(table(layout, pairs))


@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_csv_is_read(read, mark, quoting):
    pairs = [("a dog, too", "un chien; aussi"), ('the "blue" mat', "le tapis, bleu"), *GLOSSARY]
    text = io.StringIO()
    rows = [["", "en", "fr"], *table("index S T", pairs)]
    csv.writer(text, delimiter=mark, quoting=quoting).writerows(rows)
    assert read(text.getvalue(), "pairs.CSV").pairs == pairs
    assert read(f"sep={mark}\n{text.getvalue()}", "pairs.csv").pairs == pairs


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("pairs.csv", "a cat,un chat\na mat,un tapis\na dog, too,un chien\n", "see line 3"),
        ("pairs.csv", 'a cat,"un chat\na mat,un tapis\n', "quotation marks"),
        ("pairs.txt", "a cat,un chat\n", "name it .csv"),
        ("pairs.jsonl", '{"en": "a cat", "fr": "un chat"}\n', "JSON"),
    ],
)
def test_a_file_that_might_be_cut_wrongly_is_refused(read, name, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, name)


@pytest.mark.parametrize("layout", ["eng fra S T", "s1 S T", "S T credit", "name S T"])
@pytest.mark.parametrize("n_rows", [40, 1000])
def test_real_pairs_are_found(read, reference_data, layout, n_rows):
    data = (reference_data / "data" / "tatoeba-en-fr.valid.tsv.gz").read_bytes()
    pairs = [tuple(line.split("\t")) for line in gzip.decompress(data).decode().splitlines()]
    assert read(table(layout, pairs[:n_rows])).pairs == pairs[:n_rows]


TWO = [("The dog is asleep.", "Le chien dort."), ("I have two cats.", "J'ai deux chats.")]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("target_text\tsource_text", "{1}\t{0}"),
        ("tgt_text\tinput_text", "{1}\t{0}"),
        ("ref\ttarget\tsource", "17\t{1}\t{0}"),
        ("src\tmt\tref", "{0}\tIl y a {1}\t{1}"),
        *((names, "{0}\t{1}") for names in ("sentence1\tsentence2", "eng_Latn\tfra_Latn")),
        *((names, "{0}\t{1}") for names in ("英文\t中文", "msgid\tmsgstr")),
    ],
)
def test_the_headers_of_published_data_sets(tmp_path, header, row):
    lines = [header, *(row.format(*pair) for pair in TWO)]
    (tmp_path / "pairs.tsv").write_text("\n".join(lines), encoding="utf-8")
    assert read_pairs(tmp_path / "pairs.tsv").pairs == TWO


@pytest.mark.parametrize("second", ["fra", "deu"])
def test_several_languages_in_one_file_are_pointed_out(tmp_path, second):
    lines = [f"eng\t{code}\t{a}\t{b}" for code, (a, b) in zip(("fra", second), TWO, strict=True)]
    (tmp_path / "pairs.tsv").write_text("\n".join(lines), encoding="utf-8")
    notes = " ".join(read_pairs(tmp_path / "pairs.tsv").notes)
    assert ("several languages (deu, fra)" in notes) == (second == "deu")
