"""The exchange format: JSON Lines, one memory a line."""

from collections.abc import Iterator
from typing import Any, cast

from nianlun.features.transfer.drafts import Draft, Memory, Place
from nianlun.features.transfer.reading import Record, json_lines, moment, required, words
from nianlun.model.entry import MEMORY_KINDS, Entry, Kind
from nianlun.model.errors import BadInput

_SOURCE = ("ref", "speaker", "chat")


def read(text: str, name: str) -> Iterator[Draft]:
    return json_lines(text, name, _memory)


def _memory(place: Place, found: Record) -> Iterator[Draft]:
    found = {name.strip().lower(): value for name, value in found.items()}
    text = required(found, "text")
    kind = words(found, "kind").strip().lower() or "fact"
    if kind not in MEMORY_KINDS:
        raise BadInput("transfer.bad_kind", known=", ".join(MEMORY_KINDS))
    at = moment(found.get("at"))
    fields = {name: words(found, name) or None for name in _SOURCE}
    key = "\0".join(map(str, (kind, at, *fields.values())))
    yield Memory(place, key, cast(Kind, kind), text, at, fields)


def line_of(entry: Entry) -> dict[str, Any]:
    source = {name: getattr(entry, name) for name in _SOURCE if getattr(entry, name)}
    return {"text": entry.text, "kind": entry.kind, "at": entry.at.isoformat(), **source}
