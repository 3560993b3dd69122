"""Finding the sentences in a table that may also hold ids, language codes, labels and scores."""

import math
import re
import statistics
import unicodedata
from collections.abc import Callable, Sequence
from itertools import combinations

Row = list[str]
Column = list[str]  # The cells of a sample of rows, with "" for any that is missing.

SAMPLED_ROWS = 2000
TEXT, LABELS, LANGUAGES, NUMBERS, IDS = "text", "labels", "language codes", "numbers", "ids"

_SOURCE = {"source", "src", "input", "original", "msgid"}
_TARGET = {"target", "tgt", "trg", "output", "translation", "reference", "ref", "msgstr"}
_CODES = (
    "en|fr|de|es|it|pt|nl|ru|pl|tr|ar|zh|ja|ko"
    "|eng|fra|fre|deu|ger|spa|ita|por|nld|rus|pol|tur|ara|cmn|zho|jpn|kor|hin"
)
_LANGUAGE = (
    "english|french|german|spanish|italian|portuguese|dutch|russian|polish|turkish|arabic"
    f"|chinese|japanese|korean|hindi|anglais|fran[cç]ais|deutsch|englisch|español|inglés|{_CODES}"
    "|英文|英语|中文|英語|日本語"
)
_COLUMN_NAME = re.compile(
    rf"\b({'|'.join(_SOURCE | _TARGET)}|text|sentences?|words|id|{_LANGUAGE})\b"
)
_OTHER_NAME = re.compile(
    r"(.*[ _])?(id|lang|language|split|domain|label|score|url)\d?|unnamed: 0", re.I
)

_SUBTAGS = "([-_][a-z]{2,4})*"  # As in pt-BR, cmn_Hans and en-fr.
_CODE_SHAPE = re.compile(f"[a-z]{{2,3}}{_SUBTAGS}", re.I)
_KNOWN_CODE = re.compile(f"({_CODES}){_SUBTAGS}", re.I)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PATTERNS = {
    NUMBERS: r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+| ?%)?",
    "dates": rf"\d+([-/.:]\d+)+([ T][\d:.+-]+ ?([ap]m|z|utc|gmt)?)?|(\d+ )?{_MONTH}[\d, ]* \d{{4}}",
    "addresses": r"(\w+://|www\.)\S+|\S+@\S+\.\w+",
    "attributions": r"(CC[- ]BY|CC0|©).*|.*\bAttribution: .*",
    IDS: r"(?=.*[\d_])[\w.:#/|+={}-]+|[a-f]{8,}",
}
_KINDS = {kind: re.compile(pattern, re.I | re.ASCII) for kind, pattern in _PATTERNS.items()}
_STOP = re.compile(r"[.!?…。！？؟।]\W*$")


def is_header(top: Row, body: Sequence[Row], chosen: tuple[int, int] | None) -> bool:
    """Whether this first row names the columns of the rows below it."""
    if not body:
        return all(map(_is_name, filter(None, top)))
    columns = _columns(body)
    kinds = _kinds(columns)
    texts = [n for n, kind in kinds.items() if kind == TEXT]
    names = [top[n] for n in chosen or (texts if len(texts) > 1 else (0, 1)) if n < len(top)]
    if sum(map(_is_name, names)) > 1 or (not chosen and _named(top, kinds)):
        return True
    if len(kinds) < 3 or any(_STOP.search(name) or name.count(" ") > 2 for name in names):
        return False
    others = [n for n, kind in kinds.items() if kind != TEXT and n < len(top)]
    return any(_stands_out(top[n], columns[n], kinds[n], first=n == 0) for n in others)


def _stands_out(cell: str, below: Column, kind: str, first: bool) -> bool:
    """Whether a cell is a name above ids or labels, and so not one of them."""
    if cell in below:
        return False
    if _OTHER_NAME.fullmatch(cell):
        return True
    if kind not in _KINDS or not all(map(_KINDS[kind].fullmatch, below)):
        return False
    # Pandas gives its index no name. In a later column, a word may be a missing score: "NaN".
    return first and not _KINDS[kind].fullmatch(cell) and not re.search(r"\d", cell)


def choose_columns(body: Sequence[Row], header: Row, name: str) -> tuple[int, int]:
    """The source's column and the target's, counting from 0. A doubtful choice is refused."""
    columns = _columns(body)
    kinds = _kinds(columns)
    if len(kinds) < 2:
        return 0, 1
    if pair := _named(header, kinds) or _by_content(columns, kinds, header):
        return pair
    held = ", ".join(
        f"column {n + 1} has {kind} ({next(filter(None, columns[n]))[:30]!r})"
        for n, kind in list(kinds.items())[:12]
    )
    raise ValueError(
        f"cannot tell which columns of {name} are a sentence and its translation: {held}; "
        "choose two by number, with --columns SOURCE TARGET (in Python, columns=)"
    )


def mixed_languages(body: Sequence[Row]) -> list[str]:
    """A note for each column of language codes that holds more than one."""
    columns = _columns(body)
    codes = {n: set(columns[n]) - {""} for n, kind in _kinds(columns).items() if kind == LANGUAGES}
    return [
        f"column {n + 1} names several languages ({', '.join(sorted(found)[:6])}); all are used"
        for n, found in codes.items()
        if len(found) > 1
    ]


def _columns(rows: Sequence[Row]) -> dict[int, Column]:
    """Those that most rows fill."""
    rows = rows[:: len(rows) // SAMPLED_ROWS + 1]
    width = max(map(len, rows), default=0)
    columns = {n: [row[n] if n < len(row) else "" for row in rows] for n in range(width)}
    return {n: cells for n, cells in columns.items() if 2 * cells.count("") < len(cells)}


def _kinds(columns: dict[int, Column]) -> dict[int, str]:
    kinds = {
        n: next((kind for kind, form in _KINDS.items() if _mostly(form.fullmatch, cells)), TEXT)
        for n, cells in columns.items()
    }
    prose = [n for n, kind in kinds.items() if kind == TEXT and _are_sentences(columns[n])]
    for n, cells in columns.items():
        # "cat" and "dog" have the shape of codes too, so the shape alone is not enough.
        known = len(prose) > 1 or _mostly(_KNOWN_CODE.fullmatch, cells)
        if known and _mostly(_CODE_SHAPE.fullmatch, cells, 0.9):
            kinds[n] = LANGUAGES
    for digits in (r"\g<0>", "0"):  # The second time, "line 1" and "line 2" are one label.
        texts = [n for n, kind in kinds.items() if kind == TEXT]
        variety = {n: len({re.sub(r"\d+", digits, cell) for cell in columns[n]}) for n in texts}
        usual = sorted(variety.values())[-2] if len(texts) > 2 else 0
        for n in texts:
            few = variety[n] <= min(usual / 2, 2 * math.sqrt(usual))
            a_title = variety[n] == 1 and not _mostly(_STOP.search, columns[n])
            if few and (a_title or n not in prose):
                kinds[n] = LABELS
    return kinds


def _named(header: Row, kinds: dict[int, str]) -> tuple[int, int] | None:
    """The columns called source and target. Those words may also head a corpus or a language."""
    names = {n: re.sub("[ _-]?(text|sentence)$", "", name.lower()) for n, name in enumerate(header)}
    names = {n: name for n, name in names.items() if kinds.get(n) not in (LABELS, LANGUAGES)}
    sources, targets = ([n for n in names if names[n] in side] for side in (_SOURCE, _TARGET))
    targets = [n for n in targets if names[n] != "ref"] or targets  # It may be a reference number.
    if len(sources) != 1 or len(targets) != 1:
        return None
    others = [n for n, kind in kinds.items() if kind == TEXT]
    both_text = sources[0] in others and targets[0] in others
    return (sources[0], targets[0]) if both_text or len(others) < 2 else None


def _by_content(
    columns: dict[int, Column], kinds: dict[int, str], header: Row
) -> tuple[int, int] | None:
    texts = [n for n, kind in kinds.items() if kind == TEXT]
    named = [n for n in texts if n < len(header) and re.fullmatch(_LANGUAGE, header[n].lower())]
    if len(named) > 1:
        return named[0], named[1]
    if len(texts) < 2:
        return _with_no_choice(columns, kinds)
    pair = _likeliest({n: columns[n] for n in texts}) if len(texts) > 2 else (texts[0], texts[1])
    if pair is None:
        return None
    first, second = (columns[n] for n in pair)
    few, many = sorted((len(set(first)), len(set(second))))
    only_labels = few <= min(many / 10, math.sqrt(many))
    # What looked like labels may be a dictionary's headwords, each with several meanings.
    passed_over = LABELS in [kind for n, kind in kinds.items() if n < pair[1]]
    return None if only_labels or (passed_over and not _alike(first, second)) else pair


def _with_no_choice(columns: dict[int, Column], kinds: dict[int, str]) -> tuple[int, int] | None:
    """Numbers, dates and formulas can be what is translated, but a sentence's id is not."""
    left = [n for n, kind in kinds.items() if kind in (TEXT, NUMBERS, IDS, "dates")]
    left = list(kinds) if len(kinds) == 2 else left
    if len(left) != 2:
        return None
    for one, other in (left, left[::-1]):
        if kinds[one] == LANGUAGES and 2 * len(set(columns[one])) <= len(columns[one]):
            return None
        if kinds[one] != TEXT and kinds[other] == TEXT and _are_sentences(columns[other]):
            spelt_out = kinds[one] in (NUMBERS, "dates") and len(kinds) == 2
            if not spelt_out or _mostly(_STOP.search, columns[other]):
                return None
    return left[0], left[1]


def _likeliest(texts: dict[int, Column]) -> tuple[int, int] | None:
    """Of three or more columns of text: the first two, unless something speaks against it."""
    a, b, *_ = texts
    prose = [n for n, cells in texts.items() if _are_sentences(cells)]
    if a not in prose and b not in prose:  # A glossary, or two kinds of label before the pairs.
        return (a, b) if len(prose) < 2 else None
    to_beat = 2 * _correlation(texts[a], texts[b])
    better = [
        (c, d)
        for c, d in combinations(prose[:12], 2)
        if (c, d) != (a, b) and _in_step(texts[c], texts[d], to_beat)
    ]
    if better:
        return better[0] if len(better) == 1 else None
    stopped = [n for n, cells in texts.items() if _mostly(_STOP.search, cells)]
    if a in stopped and b in stopped:
        return a, b
    # In a file sorted by length, the lengths say little. Full stops may still point elsewhere.
    agree = _in_step if len(stopped) > 1 else _alike
    return (a, b) if agree(texts[a], texts[b]) else None


def _alike(first: Column, second: Column) -> bool:
    short, long = sorted(sum(map(_length, cells)) for cells in (first, second))
    return long <= 2 * short or _in_step(first, second)


def _in_step(first: Column, second: Column, to_beat: float = 0.0) -> bool:
    """Long sentences have long translations. In a few rows that could be chance."""
    return _correlation(first, second) > max(0.6, 2 / math.sqrt(len(first)), to_beat)


def _correlation(first: Column, second: Column) -> float:
    try:
        return statistics.correlation(list(map(_length, first)), list(map(_length, second)))
    except statistics.StatisticsError:  # One row, or lengths that never vary.
        return 0.0


def _length(cell: str) -> int:
    """In letters. A Chinese, Japanese or Korean character says about as much as three."""
    return sum(3 if unicodedata.east_asian_width(each) == "W" else 1 for each in cell)


def _are_sentences(cells: Column) -> bool:
    return _mostly(
        lambda cell: cell.count(" ") > 1 or _STOP.search(cell) or _length(cell) > 17, cells
    )


def _mostly(test: Callable[[str], object], cells: Column, share: float = 0.5) -> bool:
    filled = list(filter(None, cells))
    return sum(bool(test(cell[:200])) for cell in filled) > share * len(filled)


def _is_name(cell: str) -> bool:
    name = re.sub(r"_(latn|cyrl|arab|han[st]|deva|jpan|hang)$|\d$", "", cell.lower())
    name = name.replace("_", " ")
    rest = re.sub(r"[\s\d()/#-]", "", _COLUMN_NAME.sub("", name))
    return not rest and bool(_COLUMN_NAME.search(name))
