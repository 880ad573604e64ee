"""The gate that every new memory passes, whichever host, importer or night run it comes from."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from nianlun.features.call import Call
from nianlun.features.proposals import Saved, propose_draft
from nianlun.language.compare import compare
from nianlun.language.fold import bare
from nianlun.model import limits
from nianlun.model.entry import LIVE, MEMORY_KINDS, PERSONAL, RECORDS, Entry, Kind, new_id
from nianlun.model.errors import Refused
from nianlun.model.words import say
from nianlun.store.catalog import text_mark
from nianlun.store.transaction import Transaction

_CANDIDATES = 12


def draft(call: Call, kind: Kind, text: str, at: datetime | None = None, **fields: Any) -> Entry:
    """A new entry with its source filled in. A time with no zone is the user's."""
    now = call.now()
    at = now.replace(microsecond=0) if at is None else at
    at = at.astimezone(now.tzinfo) if at.tzinfo else at.replace(tzinfo=now.tzinfo)
    source = {"by": call.actor.via, "chat": call.actor.chat, "turn": call.actor.turn}
    return Entry(fields.pop("id", None) or new_id(), call.persona, kind, text, at, **{**source, **fields})


def user_said(call: Call, quote: str | None) -> str | None:
    """The message of the user's that holds `quote`, if there is one."""
    needle = bare(quote or "")
    if len(needle) < 2:
        return None
    heard = call.heard if call.heard is not None else call.engine.chats.typed(call.actor.chat or "")
    return next((message for message in heard if needle in bare(message)), None)


def admit(call: Call, entry: Entry) -> Saved:
    """Store a draft, merge it, hold it or refuse it. A refusal stages nothing, so a batch can go on."""
    try:
        with call.change("remember") as change:
            return _admit(call, change, entry)
    except Refused as refusal:
        return Saved("refused", None, str(refusal))


def _admit(call: Call, change: Transaction, entry: Entry) -> Saved:
    if len(entry.text) > limits.ENTRY_CHARS:
        change.screen(entry.text)
    imported = call.actor.via == "import"
    trusted = bool(user_said(call, entry.quote)) if call.actor.is_agent else not imported
    entry = replace(entry, unverified=True) if call.actor.is_agent and not trusted else entry
    if (not trusted or call.actor.via == "night") and "erased" in call.catalog.buried(text_mark(entry.text)):
        raise Refused("writing.was_erased")
    old = change.get(entry.persona, entry.replaces) if entry.replaces and not imported else None
    twins = [known for known in call.catalog.same_text(entry.persona, entry.text) if _stands_for(known, entry)]
    judged = entry.kind not in RECORDS and entry.state == "active" and not twins
    near = call.engine.search.nearest(entry.persona, entry.text, _CANDIDATES) if judged else []
    near = [known for known in near if known.id != entry.replaces and known.project == entry.project]
    relations = [(known, compare(known.text, entry.text)) for known in near]
    twins += [known for known, relation in relations if relation == "same" and _stands_for(known, entry)]
    if not old and (twin := next((known for known in twins if imported or known.state in LIVE), None)):
        if trusted:
            twin = change.get(twin.persona, twin.id)
            change.put(replace(twin, repeats=twin.repeats + 1))
        return Saved("duplicate", twin.id, say("writing.duplicate", id=twin.id))
    rivals = [change.get(known.persona, known.id) for known, relation in relations if relation == "conflict"]
    if reason := _reason_to_wait(call, entry, old, rivals, trusted):
        return propose_draft(call, entry, reason, tuple(rival.id for rival in rivals))
    if rivals:
        entry = change.put(replace(entry, state="frozen", conflicts=tuple(rival.id for rival in rivals)))
        for rival in rivals:
            change.put(replace(rival, state="frozen", conflicts=(*rival.conflicts, entry.id)))
    else:
        entry = change.put(entry)
    if old:
        change.put(replace(old, state="replaced", replaced_by=entry.id, until=entry.day))
    if rivals:
        return Saved("conflict", entry.id, say("writing.conflict", id=entry.id), tuple(rivals))
    return Saved("saved", entry.id, say("writing.saved", id=entry.id), tuple(near[:3]))


def _stands_for(known: Entry, new: Entry) -> bool:
    """Whether nothing is lost if `known` is kept in place of `new`, given that they say the same."""
    if known.kind not in MEMORY_KINDS or known.project != new.project:
        return False
    if known.kind in RECORDS or new.kind in RECORDS:
        return (known.kind, known.day, known.ref, known.speaker) == (new.kind, new.day, new.ref, new.speaker)
    same_dates = new.due in (None, known.due) and new.on in (None, known.on)
    return same_dates and (known.kind == new.kind or new.kind not in (*PERSONAL, "rule"))


def _reason_to_wait(call: Call, entry: Entry, old: Entry | None, rivals: list[Entry], trusted: bool) -> str | None:
    if call.actor.is_agent:
        kinds = {entry.kind, old.kind} if old else {entry.kind}
        if call.settings.mode == "review":
            return "writing.waits_review"
        if "rule" in kinds:
            return "writing.waits_rule"
        if not trusted and kinds.intersection(PERSONAL):
            return "writing.waits_quote"
    return "writing.waits_conflict" if rivals and not trusted else None
