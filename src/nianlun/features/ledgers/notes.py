"""Self-notes: a few things that the agent wants to keep about itself, and the creases of those it let go."""

from dataclasses import dataclass, replace
from datetime import datetime

from nianlun.features.call import Call
from nianlun.features.ledgers.lines import held, latest, line_of, moment, new_line, words, would_add
from nianlun.features.operation import operation
from nianlun.features.paging import Limit
from nianlun.features.proposals import Saved
from nianlun.model.entry import Entry
from nianlun.model.errors import BadInput
from nianlun.model.words import say

MOST_NOTES = 40


@dataclass(frozen=True, slots=True)
class Note:
    id: str
    text: str
    why: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Crease:
    """Which note was evicted, when and why."""

    id: str
    text: str
    why: str
    at: datetime
    note_why: str
    written_at: datetime | None


@operation("note.add", agent="gated", preview=lambda call, text, why: would_add("note", text, why))
def add_note(call: Call, text: str, why: str = "") -> Saved:
    note = new_line(call, "note", text, why=why)
    if proposal := held(call, "note.add", text=text, why=why):
        return proposal
    with call.change("note.add") as change:
        for known in call.catalog.same_text(call.persona, note.text):
            if (known.kind, known.state, words(known, "why")) == ("note", "active", words(note, "why")):
                return Saved("duplicate", known.id, say("writing.duplicate", id=known.id))
        evicted = make_room(call, 1)
        change.put(note)
    key = "ledgers.noted_evicting" if evicted else "writing.saved"
    return Saved("saved", note.id, say(key, id=note.id, most=MOST_NOTES, evicted=", ".join(evicted)))


@operation("note.list", agent="read")
def list_notes(call: Call) -> list[Note]:
    """The oldest first, which is the order of eviction."""
    return [Note(note.id, note.text, words(note, "why"), note.at) for note in reversed(latest(call, "note"))]


def _check_eviction(call: Call, id: str, why: str) -> str:
    if not why.strip():
        raise BadInput("ledgers.no_reason")
    return say("ledgers.would_evict", why=why, text=line_of(call, "note", id).text)


@operation("note.evict", agent="gated", preview=_check_eviction)
def evict_note(call: Call, id: str, why: str) -> Saved:
    with call.change("note.evict"):
        _check_eviction(call, id, why)
        if proposal := held(call, "note.evict", id=id, why=why):
            return proposal
        _fold(call, id, why.strip())
    return Saved("saved", id, say("ledgers.evicted", id=id))


@operation("note.creases", agent="read")
def list_creases(call: Call, limit: Limit = 50) -> list[Crease]:
    """The latest `limit`, the oldest of them first."""
    return [
        Crease(line.id, line.text, words(line, "why"), line.at, words(line, "note_why"), moment(line, "written_at"))
        for line in reversed(latest(call, "crease", limit))
    ]


def make_room(call: Call, places: int = 0) -> list[str]:
    """Evict the oldest notes until `places` more would fit. Returns their ids."""
    with call.change("note.evict"):
        surplus = latest(call, "note")[MOST_NOTES - places :]
        return [_fold(call, note.id, say("ledgers.full", most=MOST_NOTES)).id for note in reversed(surplus)]


def _fold(call: Call, id: str, why: str) -> Entry:
    """The note itself becomes the crease, so its text stays under one id, where erasure finds all of it."""
    with call.change("note.evict") as change:
        note = change.get(call.persona, id)
        extra = {**note.extra, "why": why, "note_why": words(note, "why"), "written_at": note.at.isoformat()}
        return change.put(replace(note, kind="crease", at=change.now.replace(microsecond=0), extra=extra))
