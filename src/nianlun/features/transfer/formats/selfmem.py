"""selfmem: four files of JSON Lines, which become the three ledgers."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from nianlun.features.transfer.drafts import Draft, Memory, Place
from nianlun.features.transfer.reading import (
    Record,
    bytes_of,
    each_file,
    filled,
    json_lines,
    keyword,
    lines_of,
    moment,
    others,
    required,
    words,
)
from nianlun.model.entry import Kind

# Each file's kind, the field that is its text, and our names for its other texts and times.
FILES: dict[str, tuple[Kind, str, dict[str, str], dict[str, str]]] = {
    "self-note.jsonl": ("note", "text", {"why": "why"}, {}),
    "self-note-crease.jsonl": ("crease", "of", {"note": "why", "why": "note_why"}, {}),
    "judgments.jsonl": (
        *("judgment", "claim", {"why": "why", "check": "check", "verdict": "note"}),
        {"dueAt": "due_at", "verdictAt": "settled_at"},
    ),
    "handoff.jsonl": ("handoff", "text", {}, {}),
}


def read(root: Path, now: datetime) -> Iterator[Draft]:
    files = [root / name for name in FILES if (root / name).exists()]
    return each_file(root, files, lambda _, path: read_file(path, now))


def read_file(path: Path, now: datetime) -> Iterator[Draft]:
    kind, main, texts, times = FILES[path.name]

    def convert(place: Place, found: Record) -> Iterator[Draft]:
        at = moment(found.get("at"))
        extra = {ours: words(found, theirs) for theirs, ours in texts.items()}
        for theirs, ours in times.items():
            if when := moment(found.get(theirs), theirs):
                extra[ours] = (when.astimezone(now.tzinfo) if when.tzinfo else when).isoformat()
        unknown = others(found, "selfmem", ("id", "at", "status", main, *texts, *times))
        status = keyword(found, "status")
        outcome = status if kind == "judgment" and status in {"right", "wrong"} else None
        fields = filled(outcome=outcome, extra=filled(**extra) | unknown)
        # Ids were given out without a lock and can repeat, so the time is part of the key.
        yield Memory(place, f"selfmem:{kind}:{words(found, 'id')}:{at}", kind, required(found, main), at, fields)

    return json_lines(lines_of(bytes_of(path)), path.name, convert)
