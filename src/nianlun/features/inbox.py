"""The inbox (待确认): what waits for the owner, and their yes or no."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from nianlun.features import calendar, gate, replies, table
from nianlun.features.call import Call
from nianlun.features.conflicts import conflicts
from nianlun.features.operation import operation
from nianlun.features.paging import Limit, Offset
from nianlun.features.proposals import Saved
from nianlun.model.entry import LIVE, Entry, from_metadata, new_id
from nianlun.model.errors import BadInput, NianlunError, Refused
from nianlun.model.words import say
from nianlun.store.transaction import Transaction


@dataclass(frozen=True, slots=True)
class Item:
    """One decision. `inbox.accept` and `inbox.reject` take a draft or an operation; `conflict.resolve` takes a
    conflict, and `promise.settle` or `promise.extend` an overdue promise."""

    id: str
    sort: Literal["draft", "operation", "conflict", "overdue"]
    # The proposed memory, what the operation would do, the conflict's sides or the promise.
    text: str
    # Why it waits, in words for the owner.
    reason: str
    at: datetime
    # The stored entry, whose `by`, `chat` and `turn` say where it came from.
    entry: Entry
    draft: Entry | None = None
    op: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # What a draft would replace, what an operation would touch, or every side of a conflict.
    others: tuple[Entry, ...] = ()


@dataclass(frozen=True, slots=True)
class Decided:
    ids: tuple[str, ...]
    # What became of each accepted proposal: a `Saved`, or the operation's own result.
    results: tuple[Any, ...]
    message: str


def _draft(proposal: Entry) -> Entry:
    """A line typed into the inbox by hand is a proposed fact."""
    meta = proposal.extra.get("draft") or {"id": new_id(), "at": proposal.at.isoformat()}
    try:
        kind = proposal.extra.get("draft_kind", "fact")
        say(f"kind.{kind}")
        return from_metadata(proposal.persona, kind, proposal.text, meta, proposal.at.tzinfo)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise BadInput("inbox.damaged", id=proposal.id) from None


def _present(call: Call, ids: Any) -> tuple[Entry, ...]:
    found = (call.catalog.get(call.persona, id) for id in ids if isinstance(id, str))
    return tuple(entry for entry in found if entry)


def _reason(proposal: Entry) -> str:
    """The reason was worded for the agent. This chapter words the gate's reasons again for the owner."""
    key = str(proposal.extra.get("reason"))
    for candidate in (f"inbox.{key.partition('.')[2]}", key):
        with suppress(KeyError, OSError):
            return say(candidate)
    return say("inbox.waits")


def _item(call: Call, proposal: Entry) -> Item:
    item = Item(proposal.id, "draft", proposal.text, _reason(proposal), proposal.at, proposal)
    name, arguments = proposal.extra.get("op"), proposal.extra.get("arguments") or {}
    try:
        if not name:
            others = _present(call, proposal.extra.get("against", ()))
            return replace(item, draft=_draft(proposal), others=tuple(one for one in others if one.state in LIVE))
        others = _present(call, [arguments.get("id"), arguments.get("to"), *arguments.get("ids", ())])
        item = replace(item, sort="operation", op=name, arguments=arguments, others=others)
        if name == "erase":
            return replace(item, text=_erasure(call, arguments))
        declared = table.lookup(name)
        if declared.preview:
            return replace(item, text=declared.preview(call, **dict(declared.check(arguments))))
        return item
    except NianlunError as error:
        # What it was about may be gone. It can still be rejected.
        return replace(item, reason=str(error))


def _erasure(call: Call, arguments: Mapping[str, Any]) -> str:
    """The operation's own preview searches the whole vault for repeats, which is too slow for a list."""
    id, also = str(arguments.get("id")), arguments.get("also", ())
    named = [
        replies.named(call, [entry]) if (entry := call.catalog.get(call.persona, key)) else key for key in (id, *also)
    ]
    key = "inbox.erase_with_repeats" if arguments.get("repeats") else "inbox.erase"
    return f"{say(key, what=' '.join(named), id=id)} {say('erase.reach')}"


def _overdue(call: Call) -> list[Item]:
    return [
        Item(promise.id, "overdue", promise.text, say("inbox.overdue", due=promise.due), promise.at, promise)
        for reminder in calendar.overdue(call)
        if (promise := reminder.entry)
    ]


@operation("inbox.list", agent="read")
def waiting(call: Call, limit: Limit = 50, offset: Offset = 0) -> list[Item]:
    """Conflicts, then overdue promises, then proposals with the latest first."""
    items = [
        Item(one.id, "conflict", " / ".join(side.text for side in one.sides), say("inbox.conflict"),
             one.sides[-1].at, one.sides[-1], others=one.sides)
        for one in conflicts(call, offset + limit)
    ]  # fmt: skip
    items += _overdue(call)
    shown = items[offset : offset + limit]
    room, skipped = limit - len(shown), max(offset - len(items), 0)
    proposals = call.catalog.select(
        call.persona, ["proposal"], ["active"], newest_first=True, limit=room, offset=skipped
    )
    return shown + [_item(call, proposal) for proposal in proposals]


def _proposals(call: Call, change: Transaction, ids: list[str]) -> list[Entry]:
    if ids == ["all"]:
        ids = [proposal.id for proposal in call.catalog.select(call.persona, ["proposal"], ["active"])]
    found = [change.get(call.persona, id) for id in dict.fromkeys(ids)]
    if not found:
        raise BadInput("inbox.none_chosen")
    for entry in found:
        if entry.kind != "proposal":
            raise BadInput("inbox.is_conflict" if entry.state == "frozen" else "inbox.not_a_proposal", id=entry.id)
    return found


@operation("inbox.accept", agent="never")
def accept(call: Call, ids: list[str], text: str | None = None, both: bool = False) -> Decided:
    """All of them or none. `text` edits one first. A draft replaces what it contradicts, unless `both` are true."""
    with call.change("inbox.accept") as change:
        proposals = _proposals(call, change, ids)
        if text is not None and len(proposals) > 1:
            raise BadInput("inbox.edit_one")
        # Room in the core is made before the lines that wait for it come in.
        proposals.sort(key=lambda proposal: proposal.extra.get("op") not in ("core.retire", "core.tidy"))
        results = []
        for proposal in proposals:
            try:
                change.remove(proposal)
                results.append(_carry_out(call, change, proposal, text, both))
            except NianlunError as error:
                if len(proposals) == 1:
                    raise
                raise Refused("inbox.one_failed", id=proposal.id, cause=error) from error
    notes = [result.message for result in results if isinstance(result, Saved) and result.status == "conflict"]
    if len(results) == 1:
        notes = [results[0] if isinstance(results[0], str) else getattr(results[0], "message", "")]
    message = " ".join([say("inbox.accepted", count=len(results)), *notes]).strip()
    return Decided(tuple(proposal.id for proposal in proposals), tuple(results), message)


def _carry_out(call: Call, change: Transaction, proposal: Entry, text: str | None, both: bool) -> Any:
    if name := proposal.extra.get("op"):
        edit = {} if text is None else {"text": text}
        if edit and "text" not in table.lookup(name).parameters.model_fields:
            raise BadInput("inbox.no_text", id=proposal.id)
        return table.run(call, name, {**proposal.extra.get("arguments", {}), **edit})
    draft = _draft(proposal)
    against = [known for known in _present(call, proposal.extra.get("against", ())) if known.state in LIVE]
    accepted = {**draft.extra, "accepted": change.now.date().isoformat()}
    draft = replace(draft, text=draft.text if text is None else text, unverified=False, replaces=None, extra=accepted)
    if change.find(call.persona, draft.id):
        draft = replace(draft, id=new_id())
    return gate.enter(call, change, draft, over=() if both else against, beside=against if both else ())


@operation("inbox.reject", agent="never")
def reject(call: Call, ids: list[str]) -> Decided:
    """A rejected text is not proposed, imported or learned at night again."""
    with call.change("inbox.reject") as change:
        proposals = _proposals(call, change, ids)
        for proposal in proposals:
            change.remove(proposal)
            for mark in () if proposal.extra.get("op") else gate.marks(proposal.text):
                change.bury(mark, "rejected")
    return Decided(tuple(proposal.id for proposal in proposals), (), say("inbox.rejected", count=len(proposals)))
