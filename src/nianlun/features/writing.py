"""Saving, revising, archiving and restoring memories."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import Field

from nianlun.features import gate
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.proposals import Saved
from nianlun.language.dates import parse_day
from nianlun.model.entry import Entry, MemoryKind

Importance = Annotated[int, Field(ge=1, le=5)]


@operation("remember", agent="gated")
def remember(
    call: Call,
    text: str,
    kind: MemoryKind = "fact",
    at: datetime | None = None,
    replaces: str | None = None,
    quote: str | None = None,
    due: str | None = None,
    on: str | None = None,
    project: str | None = None,
    title: str | None = None,
    summary: str | None = None,
    tags: tuple[str, ...] = (),
    importance: Importance = 3,
) -> Saved:
    fields = {"quote": quote, "title": title, "summary": summary, "tags": tags, "importance": importance}
    project = (project or call.project) if kind == "project" else None
    entry = gate.draft(call, kind, text, at, replaces=replaces, project=project, **fields)
    return gate.admit(call, replace(entry, due=parse_day(due, call.now().date()) if due else None, on=on))


@operation("archive", agent="write")
def archive(call: Call, id: str) -> Entry:
    with call.change("archive") as change:
        return change.put(replace(change.get(call.persona, id), state="archived"))


@operation("restore", agent="write")
def restore(call: Call, id: str) -> Entry:
    with call.change("restore") as change:
        return change.put(replace(change.get(call.persona, id), state="active"))
