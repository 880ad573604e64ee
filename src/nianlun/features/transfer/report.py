"""The account of an import, in which every record of the source has a place."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nianlun.features.call import Call
from nianlun.features.transfer.drafts import Remark, Skipped
from nianlun.model.words import chapter, say

_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Note:
    file: str
    # The row, in a table or a list; 0 for a whole file.
    line: int
    why: str


@dataclass(frozen=True, slots=True)
class Offer:
    """A setting that would make Nianlun behave as the source did."""

    setting: str
    value: Any
    message: str


@dataclass(frozen=True, slots=True)
class Report:
    """`records` is the sum of `saved`, `pending`, `duplicates`, `already`, `skipped` and `left_out`."""

    format: str
    path: str
    preview: bool
    records: int
    saved: int
    pending: int
    duplicates: int
    # Imported by an earlier run, whatever has become of them since.
    already: int
    # What was saved, by kind of entry or sort of page.
    kinds: dict[str, int]
    skipped: tuple[Note, ...]
    # Kept out on purpose, such as what the user had deleted.
    left_out: tuple[Note, ...]
    warnings: tuple[Note, ...]
    offers: tuple[Offer, ...]
    # What `undo` takes. None for a preview, and when nothing changed.
    change: str | None
    message: str


@dataclass(slots=True)
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    notes: list[Skipped | Remark] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)

    @property
    def records(self) -> int:
        return self.counts.total()

    @property
    def changed(self) -> bool:
        return bool(self.counts["saved"] or self.counts["pending"])

    def count(self, status: str, kind: str = "") -> None:
        self.counts[status] += 1
        if status == "saved":
            self.kinds[kind] += 1

    def held_back(self, kind: str) -> None:
        """An entry that was counted as saved has gone to the inbox."""
        self.counts.update(saved=-1, pending=1)
        self.kinds[kind] -= 1

    def note(self, note: Skipped | Remark) -> None:
        self.notes.append(note)
        if isinstance(note, Skipped):
            self.count("noted")


def report_of(call: Call, tally: Tally, format: str, path: Path, change: str | None) -> Report:
    """`change` is None for a preview."""
    lists: dict[str, list[Note]] = {"skipped": [], "left_out": [], "warnings": []}
    names = {file: call.mask(file) for file in {note.place.file for note in tally.notes}}
    for note in sorted(tally.notes, key=lambda note: (note.place.file, note.place.line)):
        which = "warnings" if isinstance(note, Remark) else "left_out" if note.on_purpose else "skipped"
        why = call.mask(note.why) if note.place.file != names[note.place.file] else note.why
        lists[which].append(Note(names[note.place.file], note.place.line, why))
    counts, kinds = tally.counts, dict((+tally.kinds).most_common())
    opening = "transfer.imported" if change else "transfer.would_import"
    lines = [say(opening, format=say(f"transfer.format_{format}"), records=tally.records, saved=counts["saved"])]
    if kinds:
        lines.append("  " + ", ".join(f"{_label(kind)} {count}" for kind, count in kinds.items()))
    lines += [say(f"transfer.{key}", count=counts[key]) for key in ("pending", "duplicate", "already") if counts[key]]
    for which, notes in lists.items():
        if notes:
            lines.append(say(f"transfer.{which}", count=len(notes)))
            lines += [f"  {note.file}{f':{note.line}' if note.line else ''}  {note.why}" for note in notes[:_SHOWN]]
            lines += [say("transfer.more", count=len(notes) - _SHOWN)] * (len(notes) > _SHOWN)
    undoable = change if tally.changed else None
    if change:
        lines += [offer.message for offer in tally.offers] + [say("transfer.undo")] * bool(undoable)
    return Report(
        *(format, str(path), not change, tally.records),
        *(counts["saved"], counts["pending"], counts["duplicate"], counts["already"]),
        kinds,
        *(tuple(lists["skipped"]), tuple(lists["left_out"]), tuple(lists["warnings"])),
        *(tuple(tally.offers), undoable, "\n".join(lines)),
    )


def _label(kind: str) -> str:
    return say(f"transfer.sort_{kind}" if f"sort_{kind}" in chapter("transfer") else f"kind.{kind}")
