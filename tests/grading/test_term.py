"""Run after run into one output folder: late work, overrides, and what changed."""

import base64
import json
import os
import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from grading.classroom import grades, hand_in, notebook, read_rows, task, zipped
from grading.marking import save_workbook, type_in

from course_lib.grading import grade
from course_lib.grading.marking.finding import Names
from course_lib.grading.marking.overrides import read_overrides
from course_lib.grading.store import Store
from course_lib.grading.submissions import handins
from course_lib.grading.submissions.notebooks import notebook_json

pytestmark = pytest.mark.slow

WRONG = {"n_scores": "n_scores = 0"}
HEADER = "student,question,mark,comment\n"


def totals(out):
    return {student: row["total"] for student, row in grades(out).items()}


def said(summary, *words):
    return any(all(word in warning for word in words) for warning in summary.warnings)


@pytest.fixture
def own(assignment, tmp_path):
    """An assignment that the test may change."""
    return shutil.copytree(assignment, tmp_path / "ps1")


def make_worth_five(own):
    checks = (own / "checks.py").read_text()
    (own / "checks.py").write_text(checks.replace("SCORES, points=1", "SCORES, points=5"))


def test_a_term_of_regrading(assignment, tmp_path, monkeypatch):
    work, out = tmp_path / "in", tmp_path / "out"
    hand_in(work, {f"{name}.ipynb": notebook() for name in "abce"} | {"d.pdf": "%PDF"})
    first = grade(assignment, work, out)
    assert (first.graded, first.unchanged, first.not_graded, first.to_mark) == (4, 0, 1, 4)
    assert first.changes == []

    type_in(out, {"a": "2", "b": "1.5", "c": "1"}, comment="See me")
    with open(out / "overrides.csv", "a") as file:
        file.write("b,n_scores,0.5,Late\nd,total,6,Marked from the PDF\n")
    (out / "grades.csv").write_text("edited by hand")
    hand_in(work, {"a.ipynb": notebook(why_subtract="New", **WRONG)})
    (work / "c.ipynb").unlink()
    sheet = (out / "marks.csv").read_bytes()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(handins, "choose", interrupt)
        grade(assignment, work, out)
    assert (out / "marks.csv").read_bytes() == sheet

    second = grade(assignment, work, out, forget=["c"])
    assert (second.graded, second.unchanged, second.to_mark) == (3, 2, 1)
    assert {s: (r["status"], r["auto_total"], r["total"]) for s, r in grades(out).items()} == {
        "a": ("graded", "7", "9"),
        "b": ("graded", "8", "9"),
        "c": ("missing", "", ""),
        "d": ("unreadable", "", "6"),
        "e": ("graded", "8", "8"),
    }
    assert second.changes[0] == (
        "a: n_scores 1 -> 0, why_subtract none -> 2, auto_total 8 -> 7, total 8 -> 9"
    )
    assert [line[0] for line in second.changes] == list("abdc")
    assert second.changes[0].replace(">", "&gt;") in (out / "report.html").read_text("utf-8")
    logged = [list(row.values())[1:] for row in read_rows(out / "changes.csv")]
    assert ["b", "n_scores", "1", "0.5"] in logged
    assert said(second, "changed since", "a (why_subtract)")
    assert next((out / "backups").glob("grades-*")).read_text() == "edited by hand"
    assert "See me" in (out / "feedback" / "b.html").read_text("utf-8")
    assert read_rows(out / "marks.csv")[2]["mark"] == "1"


def test_late_work_joins_the_class_and_mended_checks_reach_everyone(own, tmp_path):
    out, late = tmp_path / "out", tmp_path / "late.ipynb"
    sections = [hand_in(tmp_path / name, {f"{name}.ipynb": notebook()}) for name in "ab"]
    grade(own, sections, out)
    type_in(out, {"a": "2"})
    for section in sections:
        shutil.rmtree(section)
    late.write_text(notebook(**WRONG))
    assert grade(own, late, out).changes[1:] == ["late: new to the class, total 7"]
    assert totals(out) == {"a": "10", "b": "8", "late": "7"}
    assert len(list((out / "feedback").iterdir())) == 3
    make_worth_five(own)
    assert grade(own, late, out).unchanged == 0
    assert totals(out) == {"a": "14", "b": "12", "late": "7"}


def test_running_the_first_command_again_does_not_undo_a_resubmission(assignment, tmp_path):
    out, export = tmp_path / "out", tmp_path / "export.csv"
    export.write_text("Student,ID,Attention warm-up (1)\nOne,101,\n")
    hand_in(tmp_path, {"all.zip": zipped({"one_101_900_a.ipynb": notebook(**WRONG)})})
    hand_in(tmp_path, {"one_101.ipynb": notebook()})
    grade(assignment, tmp_path / "all.zip", out, gradebook=export)
    assert said(grade(assignment, tmp_path / "one_101.ipynb", out), "gradebook.csv", "out of date")
    again = grade(assignment, tmp_path / "all.zip", out, gradebook=export)
    assert said(again, "one_101 (graded one_101.ipynb, and not a.ipynb in all.zip")
    assert read_rows(out / "gradebook.csv")[0]["Attention warm-up (1)"] == "8"
    grade(assignment, tmp_path / "all.zip", out, forget=["one_101"])
    assert totals(out) == {"one_101": "7"}


def test_of_two_downloads_the_later_real_work_counts(assignment, tmp_path):
    blank = notebook_json(task().handed_out, {})
    early = {f"{name}_{n}_90{n}_a.ipynb": notebook(**WRONG) for n, name in enumerate("abc")}
    late = {"a_LATE_0_910_a.ipynb": notebook(), "b_1_911_a.ipynb": blank, "c_2_912_a.pdf": "%PDF"}
    hand_in(tmp_path, {"early.zip": zipped(early), "late.zip": zipped(late)})
    for order in (["early.zip", "late.zip"], ["late.zip", "early.zip"]):
        out = tmp_path / f"out-{order[0]}"
        grade(assignment, [tmp_path / name for name in order], out)
        assert totals(out) == {"a_0": "8", "b_1": "7", "c_2": "7"}
        assert grades(out)["a_0"]["late"] == "late"


def test_marks_follow_a_student_whose_file_s_name_is_read_better_later(assignment, tmp_path):
    work, out = hand_in(tmp_path / "in", {"lab_204_1001_7001_a.ipynb": notebook()}), tmp_path / "o"
    grade(assignment, work, out)
    type_in(out, {"lab_204": "2"})
    (out / "overrides.csv").write_text(HEADER + "lab_204,n_scores,0.5,\n")
    export = tmp_path / "export.csv"
    export.write_text("Student,ID,Attention warm-up (1)\nOne,204,\nTwo,1001,\n")
    grade(assignment, work, out, gradebook=export)
    assert [list(row.values())[2] for row in read_rows(out / "gradebook.csv")] == ["", "9.5"]
    assert grade(assignment, work, out).changes == []
    assert totals(out) == {"lab_204_1001": "9.5"}


def test_a_second_run_at_once_is_refused(assignment, tmp_path):
    work = hand_in(tmp_path / "in", {"a.ipynb": notebook()})
    with Store(tmp_path / "out").locked():
        done = course("grade", assignment, work, "--out", tmp_path / "out")
    assert (done.returncode, b"another run is grading" in done.stderr) == (1, True)
    assert not (tmp_path / "out" / "grades.csv").exists()
    assert grade(assignment, work, tmp_path / "out").graded == 1


def course(*arguments, **environment):
    command = [sys.executable, "-m", "course_lib", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment)


def test_every_warning_is_printed_in_a_code_page_that_lacks_a_name(assignment, tmp_path):
    work = hand_in(tmp_path / "in", {"छात्र.pdf": "%PDF", "학생.pdf": "%PDF"})
    done = course("grade", assignment, work, "--out", tmp_path / "o", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0
    assert done.stdout.decode("cp1252").count("was not graded") == 2


def test_an_override_that_a_regrade_overtakes_is_reported_until_it_is_seen(own, tmp_path):
    work, out = hand_in(tmp_path / "in", {"a.ipynb": notebook()}), tmp_path / "out"
    grade(own, work, out)
    type_in(out, {"a": "1"})
    (out / "overrides.csv").write_text(HEADER + "a,total,8.1,Late\n")
    assert grade(own, work, out).warnings == []
    make_worth_five(own)
    mended = grade(own, work, out)
    assert mended.changes == ["a: n_scores 1 -> 5, auto_total 8 -> 12"]
    for summary in (mended, grade(own, work, out)):
        assert said(summary, "a (total is set to 8.1; without that it was 9, and is now 13)")
    (out / "overrides.csv").write_text(HEADER + "a,total,8.1,Late. Checked.\n")
    assert grade(own, work, out).warnings == []


def test_a_warning_outlasts_a_run_that_could_not_finish(assignment, tmp_path):
    work, out = hand_in(tmp_path / "in", {"a.ipynb": notebook()}), tmp_path / "out"
    hand_in(out, {"overrides.csv": HEADER + "a,total,5,Late\n"})
    grade(assignment, work, out)
    (out / "overrides.csv").write_text(HEADER)
    (out / "grades.csv").unlink()
    (out / "grades.csv").mkdir()
    with pytest.raises(OSError):
        grade(assignment, work, out)
    (out / "grades.csv").rmdir()
    summary = grade(assignment, work, out)
    assert said(summary, "a (total: was 5 'Late', now none)")
    assert summary.changes == ["a: total 5 -> 8"]
    assert "a,total,5,Late" in next(out.glob("backups/overrides-*")).read_text()


def overrides(out):
    found, problems = read_overrides(Store(out), task(), Names(["007", "é"], {}), {})
    return {place: (mark.points, mark.comment) for place, mark in found.items()}, problems


def test_overrides_are_read_as_excel_saves_them_and_never_rewritten(tmp_path):
    lines = ["Student;Question;Mark;Comment", "7;N_scores;0,5;Déjà vu", "é;total;11;Bonus"]
    lines += ["x;total;1;", "é;nothing;1;", "é;n_scores;2;", "7;total;11;", "7;total;355;bonus"]
    content = "\r\n".join(lines).encode("cp1252")
    (tmp_path / "overrides.csv").write_bytes(content)
    for _ in range(2):
        found, problems = overrides(tmp_path)
        assert found == {("007", "n_scores"): (0.5, "Déjà vu"), ("é", "total"): (11, "Bonus")}
        assert [problem.split(", ")[1] for problem in problems] == [
            f"line {n}" for n in range(4, 9)
        ]
        assert (tmp_path / "overrides.csv").read_bytes() == content
        (tmp_path / "overrides.csv").unlink()


def test_overrides_in_several_sheets_merge_and_a_disagreement_is_held_back(tmp_path):
    (tmp_path / "overrides.csv").write_text(HEADER + "007,total,5,\n")
    rows = [{"student": who, "question": "total", "mark": "6"} for who in ("007", "é")]
    save_workbook(tmp_path / "overrides.xlsx", rows)
    found, (problem,) = overrides(tmp_path)
    assert found == {("é", "total"): (6, "")}
    assert "5 in overrides.csv, line 2; 6 in overrides.xlsx, line 2" in problem


def test_markers_and_students_see_the_pictures_in_an_answer(assignment, tmp_path):
    content = {name: base64.b64encode(name.encode()).decode() for name in ("a", "b", "c", "d")}
    links = (
        "![](attachment:my%20sketch.png) <img src='figures/c.png' onerror=x>\n"
        f"![](data:image/png;base64,{content['d']}) ![](lost.png)"
    )
    data = json.loads(notebook(why_subtract=links))
    at = next(i for i, cell in enumerate(data["cells"]) if "attachment:" in "".join(cell["source"]))
    data["cells"][at]["attachments"] = {"my sketch.png": {"image/png": content["a"]}}
    plot = {"output_type": "display_data", "data": {"image/png": content["b"] + "\n"}}
    data["cells"].insert(at + 1, {"cell_type": "code", "source": "pass", "outputs": [plot]})
    files = {"s/ps1.ipynb": json.dumps(data), "s/figures/c.png": "c"}
    grade(assignment, hand_in(tmp_path / "in", files), tmp_path / "out")
    for name in ("answers.html", "feedback/s.html"):
        page = BeautifulSoup((tmp_path / "out" / name).read_text("utf-8"), "html.parser")
        assert [image["src"] for image in page("img")] == [
            f"data:image/png;base64,{content[name]}" for name in "acdb"
        ]
        assert "![](lost.png)" in page.get_text()
    assert read_rows(tmp_path / "out" / "marks.csv")[0]["answer"].count("in answers.html]") == 4
