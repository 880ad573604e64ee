"""An entry: one list item of the vault. Memories, ledger lines and proposals are all entries."""

import base64
import hashlib
import json
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from datetime import date, datetime, tzinfo
from operator import attrgetter
from typing import Any, Literal, get_args

MemoryKind = Literal[
    "core", "rule", "user", "relationship", "project", "fact", "lesson", "topic", "diary", "conversation"
]
Kind = MemoryKind | Literal["note", "crease", "judgment", "handoff", "amendment", "proposal"]
State = Literal["active", "frozen", "replaced", "archived"]
LinkType = Literal["cause", "similar", "opposite", "sequence", "part_of"]

MEMORY_KINDS: tuple[MemoryKind, ...] = get_args(MemoryKind)
STATES: tuple[State, ...] = get_args(State)
LIVE: tuple[State, ...] = ("active", "frozen")
# Records of what happened: they cannot contradict anything, and merge only within a day and a ref.
RECORDS: tuple[MemoryKind, ...] = ("diary", "conversation")
# The kinds that state something, and so can be repeated in other words or contradicted.
STATEMENTS: tuple[MemoryKind, ...] = tuple(kind for kind in MEMORY_KINDS if kind not in RECORDS)
# Standing beliefs about the user: the agent needs the user's own words to touch them.
PERSONAL: tuple[MemoryKind, ...] = ("core", "user", "relationship")


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    persona: str
    kind: Kind
    text: str
    at: datetime
    state: State = "active"
    # A digest of everything else, so a hand edit is a new revision too. The transaction sets both.
    rev: str = ""
    parent: str = ""
    # Where it came from. `by` is the entry point; it is empty for a line typed by hand.
    by: str = ""
    chat: str | None = None
    turn: int | None = None
    quote: str | None = None
    unverified: bool = False
    ref: str | None = None
    speaker: str | None = None
    project: str | None = None
    title: str | None = None
    summary: str | None = None
    tags: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    importance: int = 3
    repeats: int = 0
    due: date | None = None
    outcome: str | None = None
    on: str | None = None
    since: date | None = None
    until: date | None = None
    replaces: str | None = None
    replaced_by: str | None = None
    conflicts: tuple[str, ...] = ()
    # (type, id) pairs.
    links: tuple[tuple[str, str], ...] = ()
    # Fields of one kind alone, and fields that this release does not know.
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def day(self) -> date:
        return self.at.date()

    def ended_before(self, day: date) -> bool:
        return self.until is not None and self.until < day


_PLACED = {"id", "persona", "kind", "text", "at", "rev", "parent", "extra"}
_DEFAULTS = {f.name: f.default for f in fields(Entry) if f.name not in _PLACED}
_optional_values = attrgetter(*_DEFAULTS)
_DATES = ("due", "since", "until")
_LISTS = ("tags", "words", "conflicts")
_NUMBERS = ("turn", "importance", "repeats")
to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def digest(text: str, length: int = 10) -> str:
    raw = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=20).digest()
    return raw.hex()[:length]


def new_id() -> str:
    """Random, and led by a letter so that no YAML reader or spreadsheet takes it for a number."""
    return "m" + base64.b32encode(secrets.token_bytes(10)).decode("ascii").lower()[:10]


def provisional_id(persona: str, kind: Kind, text: str, day: date) -> str:
    """The id of a hand-typed line. The same words on another day are another record."""
    return "h" + digest(f"{persona}\0{day if kind in RECORDS else ''}\0{text}")


def metadata(entry: Entry) -> dict[str, Any]:
    """What is stored beside the text: the id, the time and each field that is not at its default."""
    found: dict[str, Any] = {"id": entry.id, "at": entry.at.isoformat()}
    for (name, default), value in zip(_DEFAULTS.items(), _optional_values(entry), strict=True):
        if value != default:
            found[name] = value.isoformat() if name in _DATES else value
    for name in sorted(entry.extra):
        found.setdefault(name, entry.extra[name])
    return found


def revision(kind: Kind, text: str, meta: Mapping[str, Any]) -> str:
    return digest(f"{kind}\0{text}\0{to_json(meta)}", 8)


def from_metadata(persona: str, kind: Kind, text: str, meta: Mapping[str, Any], zone: tzinfo | None) -> Entry:
    """The inverse of `metadata`. Raises `ValueError` or `TypeError` for a value of the wrong shape."""
    known: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    for name, value in meta.items():
        if name in _DATES:
            known[name] = date.fromisoformat(value)
        elif name in _LISTS:
            known[name] = tuple(map(str, [value] if isinstance(value, str) else value))
        elif name in _NUMBERS:
            known[name] = int(value)
        elif name == "links":
            known[name] = tuple((str(how), str(to)) for how, to in value)
        elif name == "unverified":
            known[name] = bool(value)
        elif name in _DEFAULTS or name in {"id", "rev", "parent"}:
            known[name] = str(value)
        elif name != "at":
            extra[name] = value
    if known.get("state", "active") not in STATES:
        raise ValueError("state")
    at = datetime.fromisoformat(meta["at"])
    at = at if at.tzinfo else at.replace(tzinfo=zone)
    return Entry(persona=persona, kind=kind, text=text, at=at, extra=extra, **known)


def to_record(entry: Entry) -> dict[str, Any]:
    """The whole entry as JSON data, apart from its persona and revision."""
    return {"kind": entry.kind, "text": entry.text, "meta": metadata(entry)}


def from_record(persona: str, record: Mapping[str, Any]) -> Entry:
    return from_metadata(persona, record["kind"], record["text"], record["meta"], None)


def strings_in(value: Any) -> Iterator[str]:
    """Every string in JSON data, keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.items():
            yield from strings_in(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item)
