import codecs
import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.grading.marking.sheets import as_text, from_text, parse_number, read_sheet
from course_lib.grading.reporting.gradebook import Entry, fill, read_gradebook

CANVAS = (
    'Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),"PS 1 (12)",Current Score\r\n'
    ",,,,,,Manual Posting,\r\n"
    "    Points Possible,,,,,5.00,10.00,(read only)\r\n"
    '"One, Étudiant",101,0042,s1,A,4.00,{},80.0\r\n'
    '"Two, ""Student""",102,0043,s2,A,,{},\r\n'
    "Three,103,0044,s3,A,1.50,EX,\r\n"
    "Four,104,0045,s4,A,,3.00,"
)
MOODLE = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (grade)","Feedback comments"\n'
    '"Participant 71","Student 001",s1@example.org,Submitted,{},10.00,Yes,-,"two\nlines"\n'
    '"Participant 72","Student 001",s2@example.org,Submitted,{},10.00,Yes,-,\n'
)
GERMAN = (
    "ID;Vollständiger Name;Status;Bewertung;Bestwertung;Bewertung kann geändert werden\r\n"
    "Teilnehmer/in71;Student 001;Abgegeben;{};10,00;Ja\r\n"
    "Teilnehmer/in72;Student 002;Abgegeben;{};10,00;Ja\r\n"
)
MOODLE_EXPORT = (
    '"First name","Last name","ID number","Email address","Assignment: PS 1 (Real)",Total\n'
    "Student,001,s1,s1@example.org,{},-\nStudent,002,s2,s2@example.org,{},-\n"
)


def filled(tmp_path, content, entries, column=None, scale=False, points=10):
    (tmp_path / "export.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    book = read_gradebook(tmp_path / "export.csv", ["PS 1"], column)
    data, notes = fill(book, entries, points, scale)
    return data, " ".join(notes)


def two(system, first, second):
    if not system:
        return [Entry(first, "", "", 7.5), Entry(second, "", "", 0)]
    return [Entry("a", system, first, 7.5), Entry("b", system, second, 0)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("template", "entries", "mark"),
    [
        (CANVAS, two("canvas", "101", "102"), "7.5"),
        (CANVAS, two("", "S1", "0043"), "7.5"),
        (CANVAS.replace(",", ";").replace(".", ","), two("canvas", "101", "102"), "7,5"),
        (CANVAS.replace(",101,", ",101.0,"), two("canvas", "101", "102"), "7.5"),
        (MOODLE, two("moodle", "71", "72"), "7.5"),
        (MOODLE, two("", "s1@example.org", "s2@example.org"), "7.5"),
        (MOODLE.replace("10.00", '"10,00"'), two("moodle", "71", "72"), '"7,5"'),
        (GERMAN, two("moodle", "71", "72"), "7,5"),
        (MOODLE_EXPORT, two("", "s1", "s2"), "7.5"),
    ],
    ids=range(9),
)
def test_marks_go_in_and_every_other_byte_stays(template, entries, mark, encoding, tmp_path):
    data, _ = filled(tmp_path, template.format("", "").encode(encoding), entries)
    assert data == template.format(mark, "0").encode(encoding)


def test_whoever_is_not_matched_is_listed_and_left_alone(tmp_path):
    entries = [
        Entry("stranger", "canvas", "999", 9),
        Entry("Four", "", "", 9),  # A name is not an identifier.
        Entry("other system", "moodle", "101", 9),
        Entry("s2", "", "", 9),
        Entry("0043", "", "", 8),  # Two claims on one row.
        Entry("excused", "canvas", "103", 9),
        Entry("ungraded", "canvas", "104", None),
    ]
    data, notes = filled(tmp_path, CANVAS.format("", ""), entries)
    assert data == CANVAS.format("", "").encode()
    assert "not entered: stranger; Four; other system; s2; 0043." in notes
    assert all(words in notes for words in ("Étudiant (101)", "so: excused", "book: ungraded"))


def test_a_replaced_mark_is_reported(tmp_path):
    _, notes = filled(tmp_path, CANVAS.format("7.50", "2"), two("canvas", "101", "102"))
    assert "now replaced: b (was 2)." in notes


def test_another_maximum_is_reported_and_scaled_only_on_request(tmp_path):
    arguments = tmp_path, CANVAS.format("", ""), two("canvas", "101", "102")
    data, notes = filled(*arguments, points=30)
    assert data == CANVAS.format("7.5", "0").encode()
    assert "--scale" in notes
    assert filled(*arguments, points=30, scale=True)[0] == CANVAS.format("2.5", "0").encode()


def test_a_column_is_never_guessed_among_several(tmp_path):
    export, entries = CANVAS.replace("PS 1", "Homework"), two("canvas", "101", "102")
    with pytest.raises(ValueError, match=r"--column: 'Quiz \(11\)', 'Homework \(12\)'"):
        filled(tmp_path, export.format("", ""), entries)
    data, _ = filled(tmp_path, export.format("", ""), entries, column="homework")
    assert data == export.format("7.5", "0").encode()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n1,2\n", "not a gradebook"),
        ("", "empty"),
        (b"PK\x03\x04\x14\x00\x00\x00", "workbook"),
        (MOODLE.replace("Maximum Grade", "Scale"), "scale"),
        (CANVAS.partition("Étudiant")[0], "never closed"),
    ],
)
def test_what_is_not_a_usable_export_is_refused(content, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        filled(tmp_path, content, [])


CELL = st.text(st.sampled_from('a1 ,;"\n\té=-'), max_size=6)


@given(st.lists(st.lists(CELL, min_size=2, max_size=2)), st.sampled_from(",;\t"))
def test_sheets_are_read_as_the_csv_module_wrote_them(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["student", "mark"], *rows])
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    path.write_bytes(codecs.BOM_UTF8 + text.getvalue().encode())
    read = [row.cells for row in read_sheet(path, ["student", "mark"]).rows]
    assert read == [row for row in rows if "".join(row).strip()]


@given(CELL)
def test_no_cell_can_start_a_formula_and_none_is_changed_for_good(text):
    assert not as_text(text).lstrip().startswith(("=", "+", "-", "@"))
    assert not any(f"{sign}=" in as_text(text) for sign in ";\t\n")
    assert from_text(as_text(text)) == text


@pytest.mark.parametrize(
    "cell", ["nan", "inf", "1e999", "1/2", "01-Feb", "1,2,3", "1_0", "50%", ""]
)
def test_only_plain_numbers_are_marks(cell):
    assert parse_number(cell) is None
