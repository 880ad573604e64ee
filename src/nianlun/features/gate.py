"""The gate that every new memory passes, whichever host, importer or night run it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from nianlun.features import core, evidence, freezing, neighbours, replies
from nianlun.features.call import Call
from nianlun.features.evidence import Said
from nianlun.features.proposals import Saved, propose_draft
from nianlun.language import intent
from nianlun.language.compare import canonical
from nianlun.model import limits
from nianlun.model.entry import LIVE, MEMORY_KINDS, PERSONAL, RECORDS, Entry, Kind, digest, new_id
from nianlun.model.errors import BadInput, Refused
from nianlun.model.words import say
from nianlun.store.catalog import Row, text_mark
from nianlun.store.transaction import Transaction

_CLOSEST = 3
# The operations in which the agent sums up, and may add core lines under the default setting.
_SUMMARIES = ("day.file", "period.write")


@dataclass(frozen=True, slots=True)
class _Backing:
    """What stands behind a draft."""

    # The owner wrote it, or the user's own words bear it out.
    trusted: bool
    said: Said | None = None
    # The user says that something has changed.
    corrects: bool = False


def draft(call: Call, kind: Kind, text: str, at: datetime | None = None, **fields: Any) -> Entry:
    """A new entry with its source filled in. A time with no zone is the user's."""
    now = call.now()
    at = now.replace(microsecond=0) if at is None else at
    at = at.astimezone(now.tzinfo) if at.tzinfo else at.replace(tzinfo=now.tzinfo)
    source = {"by": call.actor.via, "chat": call.actor.chat, "turn": call.actor.turn}
    return Entry(fields.pop("id", None) or new_id(), call.persona, kind, text, at, **{**source, **fields})


def marks(text: str) -> tuple[str, str]:
    """The tombstone keys of a text: one for its spelling, and one that its plain rewordings share."""
    return text_mark(text), digest(f"\0{canonical(text)}", 20)


def memory(call: Call, change: Transaction, id: str) -> Entry:
    """A stored memory. Ledger lines and proposals have operations of their own."""
    entry = change.get(call.persona, id)
    if entry.kind not in MEMORY_KINDS:
        raise BadInput("writing.not_a_memory", id=entry.id, kind=say(f"kind.{entry.kind}"))
    return entry


def admit(call: Call, entry: Entry) -> Saved:
    """Store a draft, merge it, hold it or refuse it. A refusal stages nothing, so a batch can go on."""
    try:
        with call.change("remember") as change:
            return _import(call, change, entry) if call.actor.via == "import" else enter(call, change, entry)
    except Refused as refusal:
        return Saved("refused", None, str(refusal))


def enter(
    call: Call, change: Transaction, entry: Entry, over: Sequence[Entry] = (), beside: Sequence[Entry] = ()
) -> Saved:
    """Like `admit`, but raises a refusal. The owner has chosen it `over` some entries, or to stand `beside` them."""
    for text in filter(None, (entry.text, entry.quote, entry.title, entry.summary, *entry.tags, *entry.words)):
        change.screen(text)
    if entry.title and entry.text.isascii() and " " not in entry.text:
        # The title may be the label of a password.
        change.screen(f"{entry.title}: {entry.text}")
    if not entry.text.strip():
        raise BadInput("writing.empty")
    core.check_length(call, entry)
    if beside:
        entry = replace(entry, extra={**entry.extra, "beside": [known.id for known in beside]})
    ended = [*_replaced_by_name(call, change, entry), *over]
    exact = neighbours.same_wording(call, entry, text_mark(entry.text))
    found = neighbours.around(call, change, entry, exact)
    rivals = [*found.rivals, *_overtaken(call, entry, found)]
    rivals = [known for known in rivals if known.id not in {old.id for old in ended}]
    backing = _backing(call, entry, [*ended, *rivals])
    if call.actor.is_agent:
        entry = replace(entry, unverified=not backing.trusted)
        _honour_the_past(call, change, entry, exact, backing)
    if backing.corrects:
        # What was said before a memory was made cannot correct it.
        ended += [known for known in rivals if known.at <= entry.at or known.at > change.now]
        rivals = [known for known in rivals if known not in ended]
    if call.actor.is_agent and entry.kind not in ("core", "rule") and any(old.kind == "core" for old in ended):
        entry = replace(entry, kind="core") if len(entry.text) <= call.settings.core.line_chars else entry
    twin = next((known for known in found.twins if known not in ended and _stands_for(known, entry, backing)), None)
    if twin and not ended:
        return _merge(call, change, twin, entry, backing)
    if reason := _reason_to_wait(call, change, entry, backing, exact, ended, rivals):
        return _hold(call, entry, reason, [*ended, *rivals])
    if twin:
        return _merge(call, change, twin, entry, backing, ended)
    if refusal := core.lack_of_room(call, entry, ended):
        raise refusal
    entry = freezing.freeze(change, replace(entry, replaces=ended[0].id) if ended else entry, rivals)
    for old in ended:
        freezing.supersede(change, old, entry)
    if backing.trusted and change.op == "remember":
        _withdraw_proposals(change, entry, exact)
    message = replies.outcome(call, "writing.saved", entry, rivals, ended)
    return Saved("conflict" if rivals else "saved", entry.id, message, tuple(rivals) or found.near[:_CLOSEST])


def _overtaken(call: Call, entry: Entry, found: neighbours.Neighbours) -> Sequence[Entry]:
    """A dated move may be history. It is news if the user tells of it as a recent change."""
    said = evidence.find(call, entry.quote) if found.outdated else None
    return found.outdated if said and said.wishes("change") and not intent.is_of_another_time(said.passage) else ()


def _withdraw_proposals(change: Transaction, entry: Entry, exact: Sequence[Row]) -> None:
    """The owner need not decide on what the user has now said, as when the agent tries again with a quote."""
    for row in exact:
        held = row.entry.extra.get("draft", {})
        plain = entry.kind not in RECORDS and not any(name in held for name in ("due", "on", "project", "replaces"))
        if plain and row.entry.extra.get("draft_kind") == entry.kind:
            change.remove(change.get(entry.persona, row.entry.id))


def _import(call: Call, change: Transaction, entry: Entry) -> Saved:
    """Imported text only ever adds: it strengthens, replaces, freezes and revives nothing."""
    if len(entry.text) > limits.ENTRY_CHARS:
        change.screen(entry.text)
    mark = text_mark(entry.text)
    taken, buried = call.catalog.rows(
        "SELECT EXISTS(SELECT 1 FROM entries WHERE id = ?1 AND persona = ?2),"
        " (SELECT why FROM tombstones WHERE key IN (?1, ?3) AND why != 'undone')",
        *(entry.id, entry.persona, mark),
    )[0]
    if taken:
        return _duplicate(entry.id)
    exact = neighbours.same_wording(call, entry, mark)
    for row in exact:
        if _imported_before(row, entry, change):
            waits = row.entry.kind == "proposal" != entry.kind
            return Saved("pending", row.entry.id, say("operation.waits")) if waits else _duplicate(row.entry.id)
    if buried:
        raise Refused(f"writing.was_{buried}")
    found = neighbours.around(call, change, entry) if entry.state == "active" else neighbours.Neighbours()
    for twin in found.twins:
        if _stands_for(twin, entry, _Backing(False)) and _same_dates(twin, entry):
            return _duplicate(twin.id)
    reason = evidence.reason_to_hold(call, [entry], vouched=False, asked=True)
    if found.rivals:
        reason = "writing.waits_conflict"
    elif core.lack_of_room(call, entry):
        reason = "writing.waits_room"
    if reason:
        return _hold(call, entry, reason, found.rivals)
    return Saved("saved", change.put(entry).id, say("writing.saved", id=entry.id))


def _imported_before(row: Row, entry: Entry, change: Transaction) -> bool:
    known = row.entry
    if known.kind == "proposal" != entry.kind:
        held = known.extra.get("draft", {})
        same_source = (held.get("project"), held.get("ref")) == (entry.project, entry.ref)
        return known.extra.get("draft_kind") == entry.kind and same_source
    # One file may hold the same words twice, as a chain that came back to where it began.
    if row.n > change.counter and (known.state, known.replaced_by) != (entry.state, entry.replaced_by):
        return False
    as_good = known.state not in LIVE or core.is_retired(known) or _stands_for(known, entry, _Backing(False))
    return as_good and _same_dates(known, entry) and (entry.kind in MEMORY_KINDS or known.extra == entry.extra)


def _same_dates(known: Entry, new: Entry) -> bool:
    return new.due in (None, known.due) and new.on in (None, known.on)


def _duplicate(id: str) -> Saved:
    return Saved("duplicate", id, say("writing.duplicate", id=id))


def _replaced_by_name(call: Call, change: Transaction, entry: Entry) -> list[Entry]:
    if not entry.replaces:
        return []
    old = memory(call, change, entry.replaces)
    if old.state == "replaced":
        raise Refused("writing.replaced_already", id=old.id, by=old.replaced_by or "-")
    return [old]


def _backing(call: Call, entry: Entry, against: Sequence[Entry]) -> _Backing:
    if not call.actor.is_agent:
        corrects = bool(against) and (
            intent.wishes(entry.quote or "", "change") or intent.wishes(entry.text, "correction")
        )
        return _Backing(True, corrects=corrects)
    said = evidence.find(call, entry.quote)
    text, old = evidence.wording(entry), "\n".join(known.text for known in against)
    if not said or not (said.bears_out(text, old) if against else said.backs(text)):
        return _Backing(False, said)
    if any(evidence.is_overtaken(call, said, known) for known in against):
        return _Backing(False, said)
    named = [known for known in against if known.id == entry.replaces and evidence.needs_words(call, known)]
    trusted = all(evidence.may_replace(said, known, entry) for known in named)
    return _Backing(trusted, said, trusted and said.wishes("change"))


def _honour_the_past(call: Call, change: Transaction, entry: Entry, exact: Sequence[Row], backing: _Backing) -> None:
    """Only the user, saying it anew, brings back what the owner got rid of. Old chats do not."""
    night = call.actor.via == "night"
    if (backing.trusted and not night) or any(row.entry.state in LIVE for row in exact if row.entry.kind != "proposal"):
        return
    buried = set().union(*map(call.catalog.buried, marks(entry.text)))
    for why in ("erased", "rejected", "undone") if night else ("erased", "rejected"):
        if why in buried:
            raise Refused(f"writing.was_{why}")
    if night and (
        any(row.entry.state not in LIVE for row in exact)
        or (entry.kind not in RECORDS and neighbours.was_given_up(call, change, entry))
    ):
        raise Refused("writing.was_given_up")


def _stands_for(known: Entry, new: Entry, backing: _Backing) -> bool:
    """Whether nothing is lost if `known` is kept in place of `new`, given that they say the same."""
    if known.kind == new.kind or known.kind in ("core", "rule"):
        return new.kind != "core" or known.kind == "core"
    return new.kind not in ("core", "rule") and (backing.trusted or new.kind not in PERSONAL or known.kind in PERSONAL)


def _merge(
    call: Call, change: Transaction, twin: Entry, entry: Entry, backing: _Backing, ended: Sequence[Entry] = ()
) -> Saved:
    for old in ended:
        freezing.supersede(change, old, replace(twin, at=entry.at, since=entry.since))
    twin = merged = change.get(twin.persona, twin.id)
    if not _same_dates(twin, entry):
        merged = replace(merged, due=entry.due or twin.due, on=entry.on or twin.on)
        if reason := evidence.reason_to_hold(call, [twin], vouched=backing.trusted, asked=_asked(call, entry, backing)):
            return _hold(call, entry, reason, ())
    held = call.actor.is_agent and (call.settings.mode != "auto" or twin.kind == "rule")
    if backing.trusted and not held:
        merged = _strengthened(merged, entry, backing)
    merged = change.put(merged)
    return Saved("duplicate", twin.id, replies.outcome(call, "writing.duplicate", merged, ended=ended), (merged,))


def _strengthened(twin: Entry, entry: Entry, backing: _Backing) -> Entry:
    twin = replace(
        twin,
        kind=entry.kind if entry.kind in PERSONAL and twin.kind not in (*PERSONAL, "rule") else twin.kind,
        tags=tuple(dict.fromkeys(twin.tags + entry.tags)),
        words=tuple(dict.fromkeys(twin.words + entry.words)),
        importance=max(twin.importance, entry.importance) if entry.importance > 3 else twin.importance,
    )
    if twin.unverified:
        twin = replace(twin, unverified=False, quote=entry.quote, chat=entry.chat, turn=entry.turn)
    if not backing.said:
        return replace(twin, repeats=twin.repeats + 1)
    # One chat is one piece of evidence, however often it is saved or read again at night.
    if entry.chat in (None, twin.chat, twin.extra.get("repeated_in")):
        return twin
    return replace(twin, repeats=twin.repeats + 1, extra={**twin.extra, "repeated_in": entry.chat})


def _asked(call: Call, entry: Entry, backing: _Backing) -> bool:
    """Whether the user asked for this to be kept. It matters in manual mode alone."""
    if call.settings.mode != "manual" or not call.actor.is_agent:
        return True
    last = evidence.latest(call)
    if backing.said and backing.trusted:
        requested = backing.said.wishes("keep") or backing.said.wishes("lasting")
        return requested or backing.corrects or bool(last and last.leaves_the_choice())
    if not last or not last.wishes("keep") or (entry.quote and not backing.said):
        return False
    if entry.kind == "diary" or last.leaves_the_choice():
        return True
    # A true quote of the request is the user asking. Whether it bears the text out is for the inbox to settle.
    return bool(backing.said and backing.said.age == 0) or last.bears_out(entry.text)


def _reason_to_wait(
    call: Call,
    change: Transaction,
    entry: Entry,
    backing: _Backing,
    exact: Sequence[Row],
    ended: Sequence[Entry],
    rivals: Sequence[Entry],
) -> str | None:
    if not call.actor.is_agent or (entry.kind == "conversation" and not ended):
        return None
    unasked = entry.kind == "core" and not any(old.kind == "core" for old in ended) and _unasked(call, change, backing)
    if unasked and call.settings.core.unasked == "never" and evidence.can_hear(call):
        raise Refused("core.not_asked")
    given_up = [row.entry for row in exact if row.entry.state not in LIVE and not backing.trusted]
    touched = [entry, *ended, *given_up, *(rival for rival in rivals if rival.kind == "rule")]
    if reason := evidence.reason_to_hold(call, touched, vouched=backing.trusted, asked=_asked(call, entry, backing)):
        return reason
    if evidence.outranked(rivals, vouched=backing.trusted):
        return "writing.waits_conflict"
    if any(known.at > entry.at and known.at <= change.now for known in (*ended, *rivals)):
        return "writing.waits_conflict"
    if unasked:
        return "writing.waits_unasked"
    return "writing.waits_room" if core.lack_of_room(call, entry, ended) else None


def _unasked(call: Call, change: Transaction, backing: _Backing) -> bool:
    """Whether a core line is the agent's own idea, at a time when the setting does not allow that."""
    setting = call.settings.core.unasked
    words = [said for said in (backing.said, evidence.latest(call)) if said]
    summing_up = call.actor.via == "night" or change.op in _SUMMARIES or any(said.wishes("summary") for said in words)
    if setting == "always" or (setting == "summary" and summing_up):
        return False
    return not any(said.wishes("standing") and not said.wishes("summary") for said in words)


def _hold(call: Call, entry: Entry, reason: str, against: Sequence[Entry]) -> Saved:
    saved = propose_draft(call, entry, reason, tuple(known.id for known in against))
    lines = [saved.message, *replies.dates_understood(call, entry)]
    if against:
        lines.append(say("writing.stands", others=replies.named(call, against)))
    return replace(saved, message=" ".join(lines), closest=tuple(against))
