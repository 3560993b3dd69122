"""Whose a file is, from the name that Canvas or Moodle gave it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

# Canvas keeps Ruby's word characters, which unlike Python's include combining marks.
_WORD = r"[\w\x80-\U0010ffff]"
_CANVAS = re.compile(
    r"(?:(?P<early>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]+)"
    rf"|(?P<name>{_WORD}*?)(?P<late>_LATE)?_(?P<id>[0-9]+))"
    r"_(?:(?P<attachment>[0-9]+)_(?P<file>.+)|(?:text|link)\.html)"
)
# Canvas leaves a name no number between underscores, but it can end in one, as team_1 does.
_CANVAS_TEAM = re.compile(
    rf"(?P<name>{_WORD}*?_[0-9]+)_(?P<id>[0-9]+)"
    r"_(?:(?P<attachment>[0-9]{3,})_(?P<file>.+)|(?:text|link)\.html)"
)
# The number is a participant's or a group's. Moodle's default group has none.
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")


@dataclass(frozen=True)
class Label:
    """What a system's name for a file or a folder says."""

    system: str
    name: str
    number: str
    file: str
    """The student's own name for the file."""
    late: bool = False
    attachment: int = 0
    anonymous: str = ""
    misread: str = ""
    """The student who would be named by the other way of reading it."""

    @property
    def student(self) -> str:
        if self.anonymous:
            return f"anon_{self.anonymous}"
        return f"{self.name}_{self.number}" if self.number else self.name


def letters(text: str) -> str:
    """A name or a title in any script, without case, spaces or punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c for c in folded if unicodedata.category(c)[0] in "LMN")


def is_labelled(name: str) -> bool:
    return bool(_MOODLE.fullmatch(name) or _CANVAS.fullmatch(name))


def read_labels(names: Collection[str], roster: Mapping[str, str]) -> dict[str, Label]:
    """The names that a system made. ``roster`` has the name of each Canvas user that we know."""
    moodle = {
        name: Label("moodle", found["name"], found["id"] or "", found["file"])
        for name in names
        if (found := _MOODLE.fullmatch(name))
    }
    canvas = {name: label for name in names if (label := _canvas(name, roster))}
    return _really_canvas(canvas, roster) | moodle


def _canvas(name: str, roster: Mapping[str, str]) -> Label | None:
    if not (found := _CANVAS.fullmatch(name)):
        return None
    label = _label(found.groupdict())
    if label.late or label.anonymous or not (found := _CANVAS_TEAM.fullmatch(name)):
        return label
    # In a_1_1001_7001_b, is 1 the user, and 7001 the start of their file's own name?
    team = _label(found.groupdict())
    if not _is_on(roster, label) and (len(label.number) <= 2 or team.number in roster):
        return replace(team, misread=label.student)
    return replace(label, misread=team.student)


def _label(parts: Mapping[str, str | None]) -> Label:
    return Label(
        system="canvas",
        name=parts["name"] or "",
        number=parts["id"] or "",
        file=parts["file"] or "",
        late=bool(parts.get("late") or parts.get("early")),
        attachment=int(parts["attachment"] or 0),
        anonymous=parts.get("anonymous") or "",
    )


def _is_on(roster: Mapping[str, str], label: Label) -> bool:
    return label.number in roster and letters(roster[label.number]) == letters(label.name)


def _really_canvas(labels: dict[str, Label], roster: Mapping[str, str]) -> dict[str, Label]:
    """``student_2026_01_work.ipynb`` only looks like one of Canvas's names."""
    people, owners = defaultdict(set), defaultdict(set)
    for label in labels.values():
        people[label.number or label.anonymous].add(label.name)
        owners[label.attachment].add(label.number or label.anonymous)
    notebooks = sum(name.endswith(".ipynb") for name in labels)
    if len(people) == 1 and notebooks > 2:  # As with work_1_1001_a.ipynb, work_1_1002_b.ipynb ...
        return {n: x for n, x in labels.items() if x.anonymous or _is_on(roster, x)}
    # Canvas never gives one user id to two people. Only teammates can share an attachment.
    return {
        name: label
        for name, label in labels.items()
        if _is_on(roster, label)
        or (
            len(people[label.number or label.anonymous]) == 1
            and (not label.attachment or len(owners[label.attachment]) == 1)
        )
    }
