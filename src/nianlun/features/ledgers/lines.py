"""What the lines of all three ledgers have in common."""

import re
from collections.abc import Sequence
from datetime import datetime

from nianlun.features import evidence, gate
from nianlun.features.call import Call
from nianlun.features.proposals import Saved
from nianlun.features.writing import hold
from nianlun.language.fold import fold
from nianlun.model.entry import Entry, Kind
from nianlun.model.errors import BadInput, NotFound
from nianlun.model.words import say

# People ask for a line by its ledger's name, without the words that ask for a memory.
_NAMES = {
    "note": r"自记|\bnotes?\b",
    "judgment": r"判断|预测|judge?ment|prediction",
    "handoff": r"交接|hand.?o(?:ff|ver)",
}
_DEEDS = (
    r"[写留记做加删]|一下|放下|去掉|[对错]了|\b(?:write|leave|make|add|do|record|drop|evict|settle|mark|right|wrong)\b"
)
_NO_REQUEST = r"别|不[要用必]|什么|哪|\b(?:don'?t|not|never|no|what|which)\b"


def held(call: Call, op: str, **arguments: object) -> Saved | None:
    """The proposal that the agent's write becomes in review mode. In manual mode, refuses what was not asked for."""
    if not call.actor.is_agent:
        return None
    if call.settings.mode == "review":
        return hold(call, op, "writing.waits_review", **arguments)
    message = fold(said.passage) if (said := evidence.latest(call)) else ""
    named = re.search(_NAMES[op.partition(".")[0]], message) and re.search(_DEEDS, message)
    if not named or re.search(_NO_REQUEST, message):
        evidence.require_request(call)
    return None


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
