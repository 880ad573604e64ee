"""meow-memory: one database for each workspace."""

import re
from collections.abc import Iterator
from functools import partial

from nianlun.features.transfer.drafts import Draft, Memory, Place
from nianlun.features.transfer.formats.database import LAYERS, Tables
from nianlun.features.transfer.reading import (
    Record,
    each_record,
    filled,
    importance,
    moment,
    nested,
    others,
    required,
    strings,
    words,
)
from nianlun.model.entry import MemoryKind

_PLACED = ("id", "title", "content", "importance", "keywords", "status", "source_session", "created_at", "project")
_COUNTERS = ("hit_count", "last_accessed_at", "updated_at")
_EVERYWHERE = "全局"


def read(tables: Tables, name: str) -> Iterator[Draft]:
    for table, kind in LAYERS.items():
        yield from each_record(f"{name}/{table}", tables.get(table, []), partial(_memory, kind))


def _memory(kind: MemoryKind, place: Place, row: Record) -> Iterator[Draft]:
    projects = [name for name in strings(re.split("[,，]", words(row, "project"))) if name != _EVERYWHERE]
    fields = filled(
        state="active" if words(row, "status") in {"active", ""} else "archived",
        title=words(row, "title"),
        importance=importance(row.get("importance")),
        words=strings(nested(row, "keywords")),
        chat=words(row, "source_session"),
        # An entry has one project, so one that had several belongs to all and is tagged with them.
        project=projects[0] if len(projects) == 1 else None,
        tags=strings([*(projects if len(projects) > 1 else ()), words(row, "subcategory")]),
        extra=others(row, "meow", (*_PLACED, *_COUNTERS, "subcategory")),
    )
    at = moment(row.get("created_at"), "created_at")
    yield Memory(place, f"meow:{kind}:{words(row, 'id')}", kind, required(row, "content"), at, fields)
