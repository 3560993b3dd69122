"""Finding written answers by their names, in a notebook or in the comments of its export."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from course_lib.grading.marking.sheets import printable
from course_lib.grading.submissions.notebooks import Cell
from course_lib.grading.submissions.pictures import with_labels

MAX_CHARACTERS = 10_000
PLACEHOLDER = "*Write your answer here.*"
_LABEL = re.compile(
    r"""(?:r?\"\"\"|[\s#*>])*Answer\s*:[\s*`]*(?P<name>[a-z][a-z0-9_]*)[`*]*"""
    r"(?: *\([^()]*keep this line\))?[ :]*(?P<rest>.*)",
    re.IGNORECASE,
)
_UNWRITTEN = re.compile(r"[*_]*Write your answer here\.?[*_]*|^YOUR ANSWER HERE$", re.MULTILINE)


@dataclass(frozen=True)
class _Line:
    text: str
    cell: Cell
    may_start_cell: bool


def heading(name: str, points: float) -> str:
    return f"**Answer: {name}** ({points:g} point{'' if points == 1 else 's'}; keep this line)"


def name_of(cell: Cell) -> str | None:
    """The written question that this cell of the assignment answers, if any."""
    found = _LABEL.fullmatch(cell.source.strip().partition("\n")[0])
    return found["name"] if found and cell.kind == "markdown" else None


def find_answers(
    cells: Sequence[Cell], handed_out: Sequence[Cell], names: Sequence[str]
) -> dict[str, str]:
    """Each answer runs from its label to the next cell that was handed out, or the next label."""
    script = all(cell.kind == "code" for cell in cells)
    lines = [
        _Line(text, cell, i == 0 or script)
        for cell in cells
        for i, text in enumerate(with_labels(cell.source, cell.pictures).strip().split("\n"))
    ]
    labels = {}
    for i, line in enumerate(lines):
        found = _LABEL.fullmatch(line.text[:MAX_CHARACTERS].replace("\\_", "_"))
        if found and found["name"].lower() in names:
            labels[i] = found
    answers = {}
    for place, own in enumerate(handed_out):
        if (name := name_of(own)) is None or name not in names:
            continue
        starts = [(i + 1, m["rest"]) for i, m in labels.items() if m["name"].lower() == name]
        if not starts:  # The label was typed over: go by the cell's id, or by the question above.
            starts = [(i, "") for i, line in enumerate(lines) if line.cell.id == own.id][:1]
        if not starts and place:
            above = _bare(handed_out[place - 1].source.strip().rpartition("\n")[2])
            starts = [(i + 1, "") for i, x in enumerate(lines) if _bare(x.text) == above][:1]
        stops = {_bare(cell.source.strip().partition("\n")[0]) for cell in handed_out[place + 1 :]}
        stops = {stop for stop in stops if len(stop) >= (8 if script else 1)}
        texts = [_read(lines, start, rest, stops, set(labels)) for start, rest in starts[-20:]]
        answers[name] = next((text for text in reversed(texts) if text), "")
    return answers


def _bare(line: str) -> str:
    return re.sub(r'^r?"""', "", line).strip(' \t#"')


def _read(lines: list[_Line], start: int, first: str, stops: set[str], labels: set[int]) -> str:
    kept = [first]
    for i in range(start, len(lines)):
        line = lines[i]
        if i in labels or (line.may_start_cell and _bare(line.text) in stops):
            break
        if i and line.cell is not lines[i - 1].cell:
            kept.append("")
        code = line.cell.kind == "code"
        kept.append(re.sub(r'^# ?|^r?"""|"""$', "", line.text) if code else line.text)
    text = _UNWRITTEN.sub("", "\n".join(line.rstrip() for line in kept)[: 2 * MAX_CHARACTERS])
    text = printable(re.sub(r"\n{3,}", "\n\n", text).strip())
    if len(text) > MAX_CHARACTERS:
        return text[:MAX_CHARACTERS] + "\n[Cut short here: see the notebook for the rest.]"
    return text
