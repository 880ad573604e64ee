"""Putting something in the inbox. A proposal is an entry that holds either a draft or an operation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from nianlun.features.call import Call
from nianlun.features.operation import Operation
from nianlun.model.entry import RECORDS, Entry, metadata, new_id, to_json
from nianlun.model.words import say

_SOURCE = {"id", "at", "by", "chat", "turn", "quote", "unverified"}


@dataclass(frozen=True, slots=True)
class Saved:
    """What became of a write. `id` is the entry, its original if a duplicate, or the proposal if pending."""

    status: Literal["saved", "duplicate", "conflict", "pending", "refused"]
    id: str | None
    message: str = ""
    # Existing memories near the text, so that the caller can see what it should replace.
    closest: tuple[Entry, ...] = ()


def propose_draft(call: Call, draft: Entry, reason: str, against: tuple[str, ...] = (), id: str | None = None) -> Saved:
    """`reason` is the catalogue key that says why it waits; `against` are the entries that it contradicts."""
    extra = {"reason": reason, "draft_kind": draft.kind, "draft": metadata(draft), "against": list(against)}
    return _propose(call, draft.text, extra, id)


def propose_operation(
    call: Call, operation: Operation, arguments: Mapping[str, Any], reason: str = "operation.waits"
) -> Saved:
    """The operation runs as the owner if they accept."""
    return _propose(call, operation.description, {"reason": reason, "op": operation.name, "arguments": dict(arguments)})


def _substance(extra: Mapping[str, Any]) -> str:
    """What is proposed, apart from its text and from who proposed it when."""
    draft = {name: value for name, value in extra.get("draft", {}).items() if name not in _SOURCE}
    day = extra["draft"].get("at", "")[:10] if extra.get("draft_kind") in RECORDS else None
    return to_json([extra.get("op"), extra.get("arguments"), extra.get("draft_kind"), draft, day])


def _propose(call: Call, text: str, extra: dict[str, Any], id: str | None = None) -> Saved:
    with call.change("propose") as change:
        for waiting in call.catalog.same_text(call.persona, text):
            if waiting.kind == "proposal" and _substance(waiting.extra) == _substance(extra):
                return Saved("pending", waiting.id, say(extra["reason"]))
        proposal = Entry(id or new_id(), call.persona, "proposal", text, change.now, extra=extra)
        stored = change.put(replace(proposal, by=call.actor.via, chat=call.actor.chat, turn=call.actor.turn))
        return Saved("pending", stored.id, say(extra["reason"]))
