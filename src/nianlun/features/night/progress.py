"""How far the night has got.

The file is written in the run's own change, so each batch counts as done exactly when it is applied. It is
outside the journal, so undoing a run does not have the next one learn it all again. It holds no memory's text.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache

from pydantic import TypeAdapter, ValidationError

from nianlun.features.call import Call
from nianlun.store import layout
from nianlun.store.files import read_bytes
from nianlun.store.transaction import Transaction

_PATH = f"{layout.OWN}/night.json"
# A message's time, and its number among the pieces of that same time.
Place = tuple[float, int]


@dataclass
class Reading:
    """Everything up to `since` is read, and beyond it each chat up to its place."""

    since: float = 0
    places: dict[str, Place] = field(default_factory=dict)


@dataclass
class Marks:
    """One persona's."""

    # The catalog's epoch and counter, and the time, when new entries were last looked over.
    linked: tuple[str, int, float] = ("", 0, 0)
    folded: date = date.min
    periods: list[str] = field(default_factory=list)
    # What was put to the owner or the model and when, so that a no is not asked again the next night.
    offered: dict[str, date] = field(default_factory=dict)


@dataclass
class Progress:
    transcripts: Reading = field(default_factory=Reading)
    kept: Reading = field(default_factory=Reading)
    # Chats from before Nianlun was connected: the span that the owner asked for, while any of it is unread.
    asked: tuple[float, float] | None = None
    earlier: dict[str, Place] = field(default_factory=dict)
    personas: dict[str, Marks] = field(default_factory=dict)


@cache
def _adapter() -> TypeAdapter[Progress]:
    return TypeAdapter(Progress)


def load(call: Call) -> Progress:
    if data := read_bytes(call.store.root / _PATH):
        with suppress(ValidationError):
            return _adapter().validate_json(data)
    # With the marks lost, going on from the last run is safer than reading again what may have been erased since.
    last = call.catalog.value("SELECT max(at) FROM changes WHERE op = 'dream'") or 0
    return Progress(Reading(last), Reading(last))


def save(change: Transaction, progress: Progress) -> None:
    change.write_file(_PATH, _adapter().dump_json(progress))
