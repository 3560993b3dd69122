import codecs
import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.grading.marking.sheets import as_text, from_text, parse_number, read_sheet
from course_lib.grading.reporting.filling import fill
from course_lib.grading.reporting.gradebook import read_gradebook
from course_lib.grading.submissions.intake import Submission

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
    "Teilnehmer/in72;Student 001;Abgegeben;{};10,00;Ja\r\n"
)
MOODLE_EXPORT = (
    '"First name","Last name","ID number","Email address","Assignment: PS 1 (Real)",Total\n'
    "Student,001,s1,s1@example.org,{},-\nStudent,002,s2,s2@example.org,{},-\n"
)


def entry(student, system, number, total, name=""):
    return Submission(student, name, system, number), total


def filled(tmp_path, content, entries, column=None, scale=False, points=10):
    (tmp_path / "export.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    book = read_gradebook(tmp_path / "export.csv", ["PS 1"], column)
    data, notes = fill(book, entries, points, scale)
    return data, " ".join(notes)


def two(system, first, second):
    if not system:
        return [entry(first, "", "", 7.5), entry(second, "", "", 0)]
    names = ("oneétudiant", "twostudent") if system == "canvas" else ("Student 001",) * 2
    return [entry("a", system, first, 7.5, names[0]), entry("b", system, second, 0, names[1])]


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
        entry("stranger", "canvas", "999", 9),
        entry("Four", "", "", 9),  # A name is not an identifier.
        entry("other system", "moodle", "101", 9),
        entry("s2", "", "", 9),
        entry("0043", "", "", 8),  # Two claims on one row.
        entry("excused", "canvas", "103", 9),
        entry("ungraded", "canvas", "104", None),
    ]
    data, notes = filled(tmp_path, CANVAS.format("", ""), entries)
    assert data == CANVAS.format("", "").encode()
    assert "not entered: stranger; Four; other system." in notes
    assert "claim one row" in notes and "s2 and 0043" in notes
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
    ("title", "differs"), [("Midterm", True), ("PS 11", True), ("PS 1.1", True), ("ps_1", False)]
)
def test_the_only_column_is_filled_with_a_warning_if_its_title_differs(title, differs, tmp_path):
    export = f"Student,ID,{title} (400)\nOne Étudiant,101,{{}}\n"
    arguments = tmp_path, export.format(""), two("canvas", "101", "102")
    data, notes = filled(*arguments)
    assert data == export.format("7.5").encode()
    assert ("title differs" in notes) == differs
    assert "title differs" not in filled(*arguments, column=title)[1]


@pytest.mark.parametrize("column", ["ID", "Section", "Current Score"])
def test_a_column_that_is_not_for_marks_is_refused(column, tmp_path):
    with pytest.raises(ValueError, match="not for marks"):
        filled(tmp_path, CANVAS.format("", ""), [], column=column)


def worksheet(headings, rows):
    lines = [f"Participant {n},{name},Submitted,{group},,10.00" for n, name, group in rows]
    return "\n".join([headings, *lines])


ENGLISH = "Identifier,Full name,Status,Group,Grade,Maximum Grade"
FRENCH = "Identifiant,Nom complet,Statut,Groupe,Note,Note maximale"


def marks_for(tmp_path, export, folders):
    """Each row's grade when the first folder earns 1, the second 2, and so on."""
    entries = [
        entry(f"{name}_{number}", "moodle", str(number), total, name)
        for total, (name, number) in enumerate(folders, start=1)
    ]
    data, notes = filled(tmp_path, export, entries)
    return [row[-2] for row in csv.reader(data.decode().splitlines()[1:])], notes


@pytest.mark.parametrize("headings", [ENGLISH, FRENCH])
@pytest.mark.parametrize(
    ("groups", "folders"),
    [
        (("Team Red", "Team Blue"), ("Team Red", "Team Blue")),
        (("R&D: one_a", "टीम दो"), ("Ramp;D one a", "टीम दो")),
        (("Lab 1.1", "Lab 11"), ("Lab 1.1", "Lab 11")),
        (("Who?", "Default group"), ("Who_", "Default group")),
    ],
)
def test_a_moodle_team_s_mark_goes_to_every_member(headings, groups, folders, tmp_path):
    rows = [(n, f"Student {n}", groups[n > 6]) for n in (5, 6, 7, 8)] + [(9, "Student 9", "Other")]
    marks, _ = marks_for(tmp_path, worksheet(headings, rows), zip(folders, (7, 8), strict=True))
    assert marks == ["1", "1", "2", "2", ""]


@pytest.mark.parametrize("headings", [ENGLISH, FRENCH, ENGLISH.replace("Group", "Other")])
@pytest.mark.parametrize(
    ("name", "entered"),
    [
        *[(name, True) for name in ("Étudiant Sept", "Sept Etudiant", "Participant")],
        ("Red-Étudiant Sept", True),
        *[(name, False) for name in ("Team Green", "Étudiant Huit", "Étudiant")],
    ],
)
def test_a_folder_whose_name_contradicts_its_row_is_not_entered(headings, name, entered, tmp_path):
    export = worksheet(headings, [(7, "Étudiant Sept", "Red"), (8, "Étudiant Huit", "Red")])
    marks, notes = marks_for(tmp_path, export, [(name, 7)])
    assert marks == ["1" if entered else "", ""]
    assert ("not entered" in notes) != entered


def test_two_groups_of_one_name_get_nothing(tmp_path):
    export = worksheet(ENGLISH, [(7, "Student 7", "Red"), (8, "Student 8", "Red")])
    assert marks_for(tmp_path, export, [("Red", 7), ("Red", 8)])[0] == ["", ""]


def test_a_canvas_team_is_entered_for_one_user_and_a_classmate_s_name_for_nobody(tmp_path):
    entries = [entry("t", "canvas", "101", 7.5, "team_1"), entry("x", "canvas", "102", 1, "three")]
    data, notes = filled(tmp_path, CANVAS.format("", ""), entries)
    assert data == CANVAS.format("7.5", "").encode()
    assert "teammates" in notes and "so not entered: x." in notes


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
