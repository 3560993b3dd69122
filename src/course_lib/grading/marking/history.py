"""All that has been typed for one written answer, and what of it stands.

Sheets are copies of one another, saved in any order, so the latest need not be the truth. Each
row carries a stamp that says how much of the history it showed when it was written. A cell that
differs from what it showed is an edit; one that does not is only old news.
"""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from course_lib.grading.marking.sheets import parse_number
from course_lib.grading.store import digest

MARKS = "marks.csv"
"""The one sheet that is rewritten, to show what stands."""
MARK, COMMENT = "mark", "comment"


class Notice(Enum):
    STALE = "An older copy lacks later work, which is kept (to undo it, edit the new marks.csv)"
    CLEARED = "Marked before but now blank (earlier sheets are in backups/)"
    REPLACED = "Replaces what another sheet or copy said (earlier sheets are in backups/)"


@dataclass(frozen=True)
class Edit:
    column: str
    value: str
    sheet: str
    replaces: list[int] = field(default_factory=list)
    """The positions of the earlier edits that it puts an end to."""


@dataclass
class History:
    edits: list[Edit] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    """Each version of the answer by its id, the latest last."""
    marked: str = ""
    """The id of the version that the mark was given for."""
    read: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    """The cells that we have dealt with, in the sheets that we do not rewrite."""

    def stamp(self, length: int | None = None) -> str:
        return digest([list(vars(edit).values()) for edit in self.edits[:length]])[:6]

    def seen_by(self, stamp: str) -> int:
        """How many edits a row with this stamp showed."""
        return next((n for n in range(len(self.edits), 0, -1) if self.stamp(n) == stamp), 0)

    def standing(self, column: str, length: int | None = None) -> dict[int, Edit]:
        edits = {i: edit for i, edit in enumerate(self.edits[:length]) if edit.column == column}
        ended = {i for edit in edits.values() for i in edit.replaces}
        return {i: edit for i, edit in edits.items() if edit.value and i not in ended}

    def cell(self, column: str, length: int | None = None) -> str:
        """The mark if all agree on it, or all that has been said in another column."""
        values = list(dict.fromkeys(e.value for e in self.standing(column, length).values()))
        if column == MARK:
            return values[0] if values and all(same(v, values[0]) for v in values) else ""
        return "\n".join(v for v in values if not any(_quotes(other, v) for other in values))

    @property
    def sources(self) -> str:
        return ", ".join(f"{edit.value} in {edit.sheet}" for edit in self.standing(MARK).values())

    @property
    def disagreement(self) -> str:
        return "" if self.cell(MARK) else self.sources

    @property
    def columns(self) -> list[str]:
        """Those in which something stands."""
        return [c for c in dict.fromkeys(e.column for e in self.edits) if self.standing(c)]

    def take(
        self, sheet: str, column: str, value: str, seen: int, present: Collection[str]
    ) -> Notice | None:
        """Take in one cell of a row that showed ``seen`` edits. ``present`` names every sheet."""
        if sheet != MARKS and self.read.get(sheet, {}).get(column) == [seen, value]:
            return None
        notice = self._take(sheet, column, value, seen, present)
        # A stale cell is not done with: it is reported until someone mends it.
        if sheet != MARKS and notice is not Notice.STALE:
            self.read.setdefault(sheet, {})[column] = [seen, value]
        return notice

    def _take(
        self, sheet: str, column: str, value: str, seen: int, present: Collection[str]
    ) -> Notice | None:
        standing = self.standing(column)
        own = next((edit for edit in standing.values() if edit.sheet == sheet), None)
        behind = any(edit.column == column for edit in self.edits[seen:])
        stands = any(same(value, edit.value) for edit in standing.values())
        untouched = same(value, self.cell(column, seen))
        # A marker who goes back to what their copy first showed is giving way to a colleague.
        gives_way = untouched and stands and sheet != MARKS and own and not same(value, own.value)
        if untouched and not (behind and gives_way):
            lacks = behind and not stands and not same(value, self.cell(column))
            return Notice.STALE if lacks and (own or sheet == MARKS) else None
        if behind and not stands and (not value or self._has_said(sheet, column, value)):
            return Notice.STALE if value or own or (sheet == MARKS and standing) else None

        ended = [i for i in standing if self._may_end(i, sheet, own, seen, present)]
        lost = [i for i in ended if not same(value, self.edits[i].value)]
        if not lost and (own or not value):
            return None
        self.edits.append(Edit(column, value, sheet, ended))
        if not value:
            return Notice.CLEARED
        unaware = sheet == MARKS and any(i >= seen for i in lost)
        overruled = column == MARK and not all(_kin(sheet, self.edits[i].sheet) for i in lost)
        return Notice.REPLACED if unaware or overruled or gives_way else None

    def _has_said(self, sheet: str, column: str, value: str) -> bool:
        """Whether a sheet held this value before. Anyone's copy can be saved as marks.csv."""
        theirs = (edit for edit in self.edits if sheet == MARKS or _kin(sheet, edit.sheet))
        return any(edit.column == column and same(value, edit.value) for edit in theirs)

    def _may_end(
        self, i: int, sheet: str, own: Edit | None, seen: int, present: Collection[str]
    ) -> bool:
        """A marker can replace their own word. The main sheet can replace any that it showed."""
        edit = self.edits[i]
        kin = _kin(sheet, edit.sheet)
        if edit is own or (i < seen and (kin or _kin(sheet, MARKS))):
            return True
        # Their own word again, from a sheet that they have exported or renamed.
        echo = own is not None and same(edit.value, own.value)
        return echo and (kin or edit.sheet not in present)


def same(typed: str, known: str) -> bool:
    """Whether a cell still says what it did, allowing for what spreadsheets do to it."""
    if (number := parse_number(typed)) is not None:
        return number == parse_number(known)
    typed, known = (" ".join(unicodedata.normalize("NFC", t).split()) for t in (typed, known))
    # Excel's plain CSV has a question mark for each letter that its code page lacks.
    return typed in (known, known.encode("cp1252", "replace").decode("cp1252"))


def _kin(sheet: str, other: str) -> bool:
    """Whether two files are one marker's sheet, as marks_b.csv and marks_b.xlsx are."""
    first, second = (re.sub(r"\.\w+$", "", name.casefold()) for name in (sheet, other))
    return first == second


def _quotes(text: str, part: str) -> bool:
    return text != part and bool(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text))
