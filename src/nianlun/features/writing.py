"""Saving, revising, archiving and restoring memories."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from nianlun.features import core, evidence, freezing, gate, neighbours, replies
from nianlun.features.call import Call
from nianlun.features.operation import DECLARED, operation
from nianlun.features.projects import project_name
from nianlun.features.proposals import Saved, propose_operation
from nianlun.language.dates import parse_day, parse_span
from nianlun.language.recurrence import parse_recurrence
from nianlun.model.entry import LIVE, STATEMENTS, Entry, MemoryKind
from nianlun.model.errors import BadInput, Changed, Refused
from nianlun.model.words import say
from nianlun.store.catalog import text_mark
from nianlun.store.transaction import Transaction

Importance = Annotated[int, Field(ge=1, le=5)]
Labels = Annotated[tuple[str, ...], Field(max_length=100)]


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
    tags: Labels = (),
    importance: Importance = 3,
    words: Labels = (),
    since: str | None = None,
    until: str | None = None,
    ref: str | None = None,
    speaker: str | None = None,
) -> Saved:
    if call.actor.is_agent:
        if kind == "conversation":
            raise Refused("writing.verbatim")
        # The agent may file a diary entry under a past day. All else is dated when it is written, and is its own.
        at, speaker = at if kind == "diary" else None, None
    fields = {"quote": quote, "title": title, "summary": summary, "ref": ref, "speaker": speaker, "replaces": replaces}
    entry = gate.draft(call, kind, text, at, **{name: value or None for name, value in fields.items()})
    if call.actor.is_agent and entry.at > call.now():
        raise BadInput("writing.future_diary")
    dates = _read_dates({"due": due, "on": on, "since": since, "until": until}, call.now().date())
    project = _project(call, kind, project)
    entry = replace(entry, project=project, tags=_labels(tags), words=_labels(words), importance=importance, **dates)
    _check_period(entry)
    return gate.admit(call, entry)


def _project(call: Call, kind: str, name: str | None) -> str | None:
    """The name of the chat's own project means that project, and not another of the same name."""
    if kind != "project":
        return None
    own = call.project and (name or "").lower() in ("", project_name(call.project).lower())
    return call.project if own else name or None


def _labels(labels: Labels) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))


def _read_dates(given: Mapping[str, str | None], today: date) -> dict[str, Any]:
    """Dates as people say them. An empty text clears the field."""

    def read(name: str, text: str) -> date | str:
        if name == "on":
            return parse_recurrence(text, today)
        if name == "due":
            return parse_day(text, today)
        lean: Literal["past", "future"] = "past" if name == "since" else "future"
        return parse_span(text, today, lean)[name == "until"]

    return {name: read(name, text) if text.strip() else None for name, text in given.items() if text is not None}


def _check_period(entry: Entry) -> None:
    if entry.since and entry.until and entry.until < entry.since:
        raise BadInput("writing.backwards", since=entry.since, until=entry.until)


def give_reason(change: Transaction, quote: str | None) -> None:
    """The audit shows the user's words as the reason for a change."""
    change.screen(quote or "")
    change.why = quote or ""


def hold(call: Call, name: str, reason: str, /, **arguments: Any) -> Saved:
    """Put the agent's call of this operation in the inbox."""
    given = {key: value for key, value in arguments.items() if value is not None}
    return propose_operation(call, DECLARED[name], given, reason)


@operation("revise", agent="gated")
def revise(
    call: Call,
    id: str,
    text: str | None = None,
    kind: MemoryKind | None = None,
    due: str | None = None,
    on: str | None = None,
    tags: Labels | None = None,
    importance: Importance | None = None,
    words: Labels | None = None,
    title: str | None = None,
    summary: str | None = None,
    project: str | None = None,
    since: str | None = None,
    until: str | None = None,
    quote: str | None = None,
    rev: str | None = None,
) -> Saved:
    """Change a memory in place. What is not given stays, an empty value clears, and `rev` guards against a race."""
    changes: dict[str, Any] = {"text": text, "kind": kind, "importance": importance, "project": project}
    changes |= {"title": title, "summary": summary, "tags": tags and _labels(tags), "words": words and _labels(words)}
    changes = {name: value for name, value in changes.items() if value is not None}
    changes |= {name: None for name in ("title", "summary") if changes.get(name) == ""}
    changes |= _read_dates({"due": due, "on": on, "since": since, "until": until}, call.now().date())
    with call.change("revise") as change:
        old = gate.memory(call, change, id)
        if rev and rev != old.rev:
            raise Changed("store.changed", what=old.id)
        new = replace(old, **changes)
        if project is not None or new.kind != old.kind:
            new = replace(new, project=_project(call, new.kind, project))
        if new == old:
            return Saved("saved", old.id, say("writing.unchanged", id=old.id))
        if new.due != old.due:
            new = replace(new, outcome=None)
        _check_revision(call, change, old, new)
        found = neighbours.around(call, change, new) if _claim(new) != _claim(old) else None
        if call.actor.is_agent:
            vouched, asked = _revision_backing(call, old, new, quote)
            if new.text != old.text:
                _check_not_buried(call, new, vouched)
                new = replace(new, unverified=not vouched, quote=quote, by=call.actor.via)
                new = replace(new, chat=call.actor.chat, turn=call.actor.turn)
            rivals = found.rivals if found else ()
            if reason := _reason_to_wait(call, [old, new], rivals, vouched, asked):
                # Dates go in as they were understood today, since the owner may accept next week.
                plain = {name: _as_argument(value) for name, value in changes.items()}
                return hold(call, "revise", reason, id=old.id, rev=old.rev, quote=quote, **plain)
        elif new.text != old.text:
            new = replace(new, unverified=False)
        give_reason(change, quote)
        if found:
            return _place(call, change, "writing.revised", old, new, found)
        return Saved("saved", old.id, replies.outcome(call, "writing.revised", change.put(new)))


def _as_argument(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value if isinstance(value, int) else str(value or "")


def _claim(entry: Entry) -> tuple[object, ...]:
    return entry.text, entry.kind in STATEMENTS, entry.project, entry.due, entry.on, entry.since, entry.until


def _check_revision(call: Call, change: Transaction, old: Entry, new: Entry) -> None:
    reworded = (new.text, new.kind) != (old.text, old.kind)
    if call.actor.is_agent and reworded and "conversation" in (old.kind, new.kind):
        raise Refused("writing.verbatim")
    if not new.text.strip():
        raise BadInput("writing.empty")
    if new.text != old.text:
        change.screen(new.text)
    _check_period(new)
    if reworded:
        core.check_length(call, new)
        if refusal := core.lack_of_room(call, new, [old]):
            raise refusal


def _revision_backing(call: Call, old: Entry, new: Entry, quote: str | None) -> tuple[bool, bool]:
    """Whether the user's words bear the revision out, and whether they ask for it."""
    said = evidence.find(call, quote)
    if not said or evidence.is_overtaken(call, said, old):
        return False, False
    asked = said.wishes("keep") or said.wishes("change")
    if evidence.wording(new) != evidence.wording(old):
        return said.bears_out(evidence.wording(new), evidence.wording(old)) and evidence.may_replace(
            said, old, new
        ), asked
    vouched = said.asks([old], "keep", "change") or said.bears_out(new.text)
    # A new date needs no other words than the date, as in 改到下周五.
    vouched = vouched or (said.age == 0 and said.wishes("change") and (new.due, new.on) != (old.due, old.on))
    if new.kind == "core" != old.kind and call.settings.core.unasked != "always":
        vouched = vouched and said.wishes("standing")
    return vouched, asked


def _check_not_buried(call: Call, entry: Entry, vouched: bool) -> None:
    if (not vouched or call.actor.via == "night") and "erased" in call.catalog.buried(text_mark(entry.text)):
        raise Refused("writing.was_erased")


def _reason_to_wait(
    call: Call, touched: list[Entry], rivals: tuple[Entry, ...], vouched: bool, asked: bool
) -> str | None:
    rules = [rival for rival in rivals if rival.kind == "rule"]
    reason = evidence.reason_to_hold(call, [*touched, *rules], vouched=vouched, asked=asked)
    return reason or ("writing.waits_conflict" if evidence.outranked(rivals, vouched=vouched) else None)


def _place(call: Call, change: Transaction, key: str, old: Entry, new: Entry, found: neighbours.Neighbours) -> Saved:
    """Store a memory whose claim has changed: thaw what it no longer contradicts, and freeze what it now does."""
    if new.state not in LIVE:
        return Saved("saved", new.id, replies.outcome(call, key, change.put(new)))
    stored = change.put(replace(new, state="active", conflicts=()))
    freezing.release(change, old)
    if twin := next((known for known in found.twins if _absorbs(known, new)), None):
        freezing.supersede(change, stored, replace(twin, at=change.now))
        return Saved("duplicate", twin.id, say("writing.merged", id=new.id, twin=twin.id), (twin,))
    stored = freezing.freeze(change, stored, found.rivals)
    message = replies.outcome(call, key, stored, found.rivals)
    return Saved("conflict" if found.rivals else "saved", stored.id, message, found.rivals)


def _absorbs(known: Entry, entry: Entry) -> bool:
    as_good = (known.kind, known.due, known.on) == (entry.kind, entry.due, entry.on)
    return as_good and known.unverified <= entry.unverified


@operation("archive", agent="gated")
def archive(call: Call, id: str, quote: str | None = None) -> Saved:
    with call.change("archive") as change:
        entry = gate.memory(call, change, id)
        if entry.state != "archived":
            said = evidence.find(call, quote)
            vouched = bool(said and said.asks([entry], "put_away", "change"))
            asked = vouched or evidence.last_asks(call, quote, "put_away")
            if reason := evidence.reason_to_hold(call, [entry], vouched=vouched, asked=asked):
                return hold(call, "archive", reason, id=entry.id, quote=quote)
            give_reason(change, quote)
            freezing.put_away(change, entry)
        return Saved("saved", entry.id, say("writing.archived", what=replies.named(call, [entry])))


@operation("restore", agent="gated")
def restore(call: Call, id: str, quote: str | None = None) -> Saved:
    """Bring back an archived memory as it was, a replaced one as valid again, or a retired core line."""
    with call.change("restore") as change:
        old = gate.memory(call, change, id)
        new = _restored(old)
        if new == old:
            return Saved("saved", old.id, say("writing.unchanged", id=old.id))
        if refusal := core.lack_of_room(call, new):
            raise refusal
        found = neighbours.around(call, change, new)
        if call.actor.is_agent:
            said = evidence.find(call, quote)
            vouched = bool(said and (said.asks([old], "bring_back") or (said.age == 0 and said.bears_out(old.text))))
            asked = bool(said and said.wishes("bring_back")) or evidence.last_asks(call, quote, "bring_back")
            if reason := _reason_to_wait(call, [new], found.rivals, vouched, asked):
                return hold(call, "restore", reason, id=old.id, quote=quote)
        give_reason(change, quote)
        return _place(call, change, "writing.restored", old, new, replace(found, twins=()))


def _restored(entry: Entry) -> Entry:
    if entry.state == "archived":
        return replace(entry, state="replaced" if entry.replaced_by else "active")
    if entry.state == "replaced":
        return replace(entry, state="active", replaced_by=None, until=None)
    return core.reinstated(entry) if core.is_retired(entry) else entry
