"""The exchange format: JSON Lines, one memory a line."""

from collections.abc import Iterator
from typing import cast

from nianlun.features.transfer.drafts import Draft, Memory, Place
from nianlun.features.transfer.exporting import SOURCE_FIELDS
from nianlun.features.transfer.reading import Record, filled, keyword, moment, others, required, words
from nianlun.model.entry import MEMORY_KINDS, Kind
from nianlun.model.errors import BadInput


def spelled(found: Record) -> Record:
    return {name.strip().lower(): value for name, value in found.items()}


def memory(place: Place, found: Record) -> Iterator[Draft]:
    found = spelled(found)
    text = required(found, "text")
    kind = keyword(found, "kind") or "fact"
    if kind not in MEMORY_KINDS:
        raise BadInput("transfer.bad_kind", known=", ".join(MEMORY_KINDS))
    at = moment(found.get("at"))
    source = {name: words(found, name) for name in SOURCE_FIELDS}
    extra = others(found, "imported", ("text", "kind", "at", *SOURCE_FIELDS))
    key = "\0".join((kind, str(at), *source.values()))
    yield Memory(place, key, cast(Kind, kind), text, at, filled(**source, extra=extra))
