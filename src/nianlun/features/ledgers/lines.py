"""What the lines of all three ledgers have in common."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import Field

from nianlun.features import gate
from nianlun.features.call import Call
from nianlun.model.entry import Entry, Kind
from nianlun.model.errors import BadInput, NotFound
from nianlun.model.words import say

Limit = Annotated[int, Field(ge=1, le=1_000_000)]


def new_line(call: Call, kind: Kind, text: str, project: str | None = None, **extra: str) -> Entry:
    if not text.strip():
        raise BadInput("writing.empty")
    filled = {name: value.strip() for name, value in extra.items() if value.strip()}
    return gate.draft(call, kind, text.strip(), project=project, extra=filled)


def would_add(kind: Kind, text: str, *details: object) -> str:
    """What the owner is shown of a line that waits in the inbox."""
    if not text.strip():
        raise BadInput("writing.empty")
    return say(
        "ledgers.would_add", ledger=say(f"kind.{kind}"), text="\n".join(map(str, filter(None, (text, *details))))
    )


def line_of(call: Call, kind: Kind, id: str) -> Entry:
    entry = call.entry(id)
    if entry.kind != kind or entry.state != "active":
        raise NotFound("ledgers.not_in_ledger", id=entry.id, ledger=say(f"kind.{kind}"))
    return entry


def latest(call: Call, kind: Kind, limit: int = -1, condition: str = "1", values: Sequence[object] = ()) -> list[Entry]:
    """The newest first. `condition` is our own SQL."""
    query = f"persona = ? AND kind = ? AND state = 'active' AND {condition} ORDER BY at DESC, n DESC LIMIT ?"
    return [row.entry for row in call.catalog.where(query, call.persona, kind, *values, limit)]


def words(entry: Entry, name: str) -> str:
    return str(entry.extra.get(name) or "")


def moment(entry: Entry, name: str) -> datetime | None:
    """None if it is missing or was mistyped by hand."""
    try:
        found = datetime.fromisoformat(words(entry, name))
    except ValueError:
        return None
    return found if found.tzinfo else found.replace(tzinfo=entry.at.tzinfo)
