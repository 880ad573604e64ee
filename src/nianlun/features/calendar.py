"""Promises and recurring dates: what is coming up, and what became of a promise."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Annotated, Literal
from weakref import WeakKeyDictionary

from pydantic import Field

from nianlun.features import evidence
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.projects import belongs
from nianlun.features.proposals import Saved
from nianlun.features.writing import hold
from nianlun.language import intent
from nianlun.language.dates import parse_day, say_day
from nianlun.language.fold import fold
from nianlun.language.recurrence import describe, next_occurrence, years_counted
from nianlun.language.shorten import one_line
from nianlun.model.entry import LIVE, MEMORY_KINDS, Entry
from nianlun.model.errors import BadInput
from nianlun.model.words import say
from nianlun.store.catalog import Catalog

_DATE_DAYS_AHEAD = 3
_PROMISE_DAYS_AHEAD = 7
# After this an overdue promise still waits in the lists, but no longer interrupts chats.
_OVERDUE_DAYS = 7
_LINE_CHARS = 200
_DATED = "FROM entries INDEXED BY entries_dated WHERE dated AND persona = ?"
_VERDICT = (
    r"完成|搞定|兑现|做到|爽约|食言|来不及|算了|[做写弄办改交还发买去忘][完好过]?[了啦]|没[做写弄办交还发买去能赶]"
    r"|延期|改期|[改推延挪][迟后]?[到至]|推迟|再给"
    r"|\b(?:done|did|didn'?t|kept|finished|sent|paid|missed|broke|broken|forgot|extend|postpone|move|push|reschedule)\b"
)

Status = Literal["open", "overdue", "kept", "broken"]


@dataclass(frozen=True, slots=True)
class Reminder:
    """`line` says what, when and how far off. An overdue promise waits for the owner."""

    entry: Entry
    day: date
    line: str
    status: Status | Literal["recurring"]
    # Which anniversary this is, if the date began in a known year.
    count: int | None = None


# For each persona: what the row numbers were worked out from, and the numbers. No text is kept.
_near: WeakKeyDictionary[Catalog, dict[str, tuple[object, list[int]]]] = WeakKeyDictionary()


def coming_up(call: Call) -> list[Reminder]:
    """What should come up unprompted today, the nearest first. Another project's dates stay out."""
    today = call.now().date()
    entries = call.catalog.numbered(_rows_near(call, today)).values()
    found = [one for entry in entries if belongs(entry.project, call.project) for one in _reminders(call, entry, today)]
    return sorted(found, key=lambda one: (one.day < today, abs(one.day - today), one.entry.id))


def overdue(call: Call) -> list[Reminder]:
    """The promises that wait for the owner, however old."""
    return [promise for promise in list_promises(call) if promise.status == "overdue"]


@operation("calendar.upcoming", agent="read")
def upcoming(call: Call, days: Annotated[int, Field(ge=0, le=3660)] = 30) -> list[Reminder]:
    """Overdue promises, then each promise and the next turn of each recurring date within `days`."""
    today = call.now().date()
    last = today + timedelta(days)
    found = [promise for promise in list_promises(call) if promise.day <= last]
    for entry in call.catalog.dated(call.persona):
        if day := _next_turn(entry, today, last):
            found.append(_recurring(call, entry, day, today))
    return sorted(found, key=lambda one: one.day)


@operation("promise.list", agent="read")
def list_promises(call: Call, settled: bool = False) -> list[Reminder]:
    """Open promises by their due date. `settled` adds those that were kept or broken."""
    today = call.now().date()
    entries = [entry for entry in call.catalog.dated(call.persona) if settled or not entry.outcome]
    return sorted((_promise(call, entry, entry.due, today) for entry in entries if entry.due), key=lambda one: one.day)


def _preview_settling(call: Call, id: str, outcome: str, **_: object) -> str:
    return say(f"calendar.would_{outcome}", text=call.entry(id).text)


@operation("promise.settle", agent="gated", preview=_preview_settling)
def settle_promise(call: Call, id: str, outcome: Literal["kept", "broken"], quote: str | None = None) -> Saved:
    with call.change("promise.settle") as change:
        entry = _checked(change.get(call.persona, id))
        if reason := _reason_to_wait(call, entry, quote):
            return hold(call, "promise.settle", reason, id=id, outcome=outcome)
        change.why = quote or ""
        change.put(replace(entry, outcome=outcome))
    return Saved("saved", id, say(f"calendar.now_{outcome}", id=id))


def _preview_extending(call: Call, id: str, due: str, **_: object) -> str:
    return say("calendar.would_extend", day=say_day(parse_day(due, call.now().date())), text=call.entry(id).text)


@operation("promise.extend", agent="gated", preview=_preview_extending)
def extend_promise(call: Call, id: str, due: str, quote: str | None = None) -> Saved:
    """Give a promise a new due date. One that was settled is open again."""
    today = call.now().date()
    day = parse_day(due, today)
    if day < today:
        raise BadInput("calendar.past", day=say_day(day))
    understood = say("calendar.new_due", day=say_day(day))
    with call.change("promise.extend") as change:
        entry = _checked(change.get(call.persona, id))
        if reason := _reason_to_wait(call, entry, quote):
            # The owner may accept it on another day, when "next Friday" is another Friday.
            waiting = hold(call, "promise.extend", reason, id=id, due=day.isoformat())
            return replace(waiting, message=f"{waiting.message} {understood}")
        change.why = quote or ""
        change.put(replace(entry, due=day, outcome=None))
    return Saved("saved", id, f"{say('calendar.extended', id=id)} {understood}")


def _checked(entry: Entry) -> Entry:
    if not entry.due or entry.kind not in MEMORY_KINDS:
        raise BadInput("calendar.no_promise", id=entry.id)
    if entry.state not in LIVE:
        raise BadInput("calendar.put_away", id=entry.id)
    return entry


def _reason_to_wait(call: Call, entry: Entry, quote: str | None) -> str | None:
    """The user's words must be about this promise, or be a verdict in the message in hand, such as 做完了."""
    said = evidence.find(call, quote)
    vouched = said is not None and (
        intent.mentions(said.passage, entry.text) or (said.age == 0 and bool(re.search(_VERDICT, fold(said.passage))))
    )
    if reason := evidence.reason_to_hold(call, [entry], vouched=vouched, asked=vouched):
        return reason
    late = entry.due is not None and entry.due < call.now().date()
    return "calendar.waits_overdue" if call.actor.is_agent and late and not vouched else None


def _rows_near(call: Call, today: date) -> list[int]:
    """Worked out again only on a new day, or when a dated entry has changed: row numbers never repeat."""
    catalog = call.catalog
    with catalog.lock:
        state = (today, catalog.epoch, catalog.rows(f"SELECT count(*), max(n) {_DATED}", call.persona))
        known = _near.setdefault(catalog, {})
        if call.persona not in known or known[call.persona][0] != state:
            rows = catalog.where(f"n IN (SELECT n {_DATED}) AND +state = 'active'", call.persona)
            known[call.persona] = state, [row.n for row in rows if _reminders(call, row.entry, today)]
        return known[call.persona][1]


def _reminders(call: Call, entry: Entry, today: date) -> list[Reminder]:
    found = []
    if entry.due and not entry.outcome and -_OVERDUE_DAYS <= (entry.due - today).days <= _PROMISE_DAYS_AHEAD:
        found.append(_promise(call, entry, entry.due, today))
    if day := _next_turn(entry, today, today + timedelta(_DATE_DAYS_AHEAD)):
        found.append(_recurring(call, entry, day, today))
    return found


def _next_turn(entry: Entry, today: date, last: date) -> date | None:
    day = next_occurrence(entry.on, max(today, entry.since or today)) if entry.on else None
    return day if day and day <= min(last, entry.until or last) else None


def _promise(call: Call, entry: Entry, due: date, today: date) -> Reminder:
    status: Status = "overdue" if due < today else "open"
    if entry.outcome:
        status = "broken" if entry.outcome == "broken" else "kept"
    line = say(f"calendar.{status}", when=_when(due, today), text=one_line(call.mask(entry.text), _LINE_CHARS))
    return Reminder(entry, due, line, status)


def _recurring(call: Call, entry: Entry, day: date, today: date) -> Reminder:
    on = entry.on or ""
    count = years_counted(on, day)
    key = "calendar.anniversary" if count else "calendar.recurring"
    line = say(
        key, when=_when(day, today), text=one_line(call.mask(entry.text), _LINE_CHARS), rule=describe(on), count=count
    )
    return Reminder(entry, day, line, "recurring", count)


def _when(day: date, today: date) -> str:
    days = (day - today).days
    key = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(days, "ahead" if days > 0 else "ago")
    return say(f"calendar.{key}", day=say_day(day), days=abs(days))
