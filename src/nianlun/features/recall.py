"""Searching, listing and reading memories."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import Field

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.language.dates import parse_span
from nianlun.model.entry import LIVE, MEMORY_KINDS, Entry, Kind, MemoryKind, State
from nianlun.search.search import Scope


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    text: str
    kind: Kind
    at: datetime
    ref: str | None
    state: State
    why: str
    entry: Entry


def hit(entry: Entry, why: str = "") -> Hit:
    return Hit(entry.id, entry.text, entry.kind, entry.at, entry.ref, entry.state, why, entry)


@operation("recall", agent="read")
def recall(
    call: Call,
    query: str = "",
    limit: Annotated[int, Field(ge=1)] = 10,
    kind: MemoryKind | None = None,
    project: str | None = None,
    when: str | None = None,
    state: State | None = None,
    offset: Annotated[int, Field(ge=0)] = 0,
    wait: bool = True,
) -> list[Hit]:
    """With no query, the latest memories that pass the filters."""
    first, last = parse_span(when, call.now().date()) if when else (None, None)
    scope = Scope((kind,) if kind else MEMORY_KINDS, (state,) if state else LIVE, project, first, last)
    if not query.strip():
        found = call.catalog.select(
            *(call.persona, scope.kinds, scope.states),
            project=project, first=first, last=last, newest_first=True, limit=limit, offset=offset,
        )  # fmt: skip
        return [hit(entry) for entry in found]
    matches = call.engine.search.find(call.persona, query, scope, offset + limit, wait=wait)
    return [hit(match.entry, match.why) for match in matches[offset:]]


@operation("memories", agent="read")
def memories(call: Call) -> list[Hit]:
    return [hit(entry) for entry in call.catalog.select(call.persona, states=["active"])]
