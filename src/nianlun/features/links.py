"""Typed links between memories. A link is stored on the memory that it starts from."""

from dataclasses import replace
from typing import Any

from nianlun.features import evidence, gate
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.proposals import Saved
from nianlun.features.writing import give_reason, hold
from nianlun.language.intent import mentions
from nianlun.model.entry import Entry, LinkType
from nianlun.model.errors import BadInput, NotFound
from nianlun.model.words import say

_BOTH_WAYS = ("similar", "opposite")


def _held(call: Call, name: str, ends: list[Entry], quote: str | None, **arguments: Any) -> Saved | None:
    said = evidence.find(call, quote)
    vouched = bool(said and (said.asks(ends, "link") or all(mentions(said.passage, end.text) for end in ends)))
    asked = evidence.last_asks(call, quote, "link", "keep")
    reason = evidence.reason_to_hold(call, ends, vouched=vouched, asked=asked)
    return hold(call, name, reason, quote=quote, **arguments) if reason else None


@operation("link", agent="gated")
def link(call: Call, id: str, to: str, type: LinkType = "similar", quote: str | None = None) -> Saved:
    with call.change("link") as change:
        start, end = gate.memory(call, change, id), gate.memory(call, change, to)
        if start.id == end.id:
            raise BadInput("links.itself")
        values = {"id": start.id, "to": end.id, "type": type}
        if (type, end.id) in start.links or (type in _BOTH_WAYS and (type, start.id) in end.links):
            return Saved("duplicate", start.id, say("links.already", **values))
        if held := _held(call, "link", [start, end], quote, **values):
            return held
        give_reason(change, quote)
        change.put(replace(start, links=(*start.links, (type, end.id))))
        return Saved("saved", start.id, say("links.linked", **values))


@operation("unlink", agent="gated")
def unlink(call: Call, id: str, to: str, type: LinkType | None = None, quote: str | None = None) -> Saved:
    """Remove the links between two memories, whichever way they run. `to` may be gone already."""
    with call.change("unlink") as change:
        start, end = gate.memory(call, change, id), change.find(call.persona, to)
        ends = [start, end] if end and end.id != start.id else [start]
        left = [
            replace(entry, links=tuple(one for one in entry.links if one[1] != other or type not in (None, one[0])))
            for entry, other in zip(ends, (to, id), strict=False)
        ]
        if left == ends:
            raise NotFound("links.none", id=start.id)
        if held := _held(call, "unlink", ends, quote, id=id, to=to, type=type):
            return held
        give_reason(change, quote)
        for entry in left:
            change.put(entry)
        return Saved("saved", start.id, say("links.unlinked", id=start.id, to=to))
