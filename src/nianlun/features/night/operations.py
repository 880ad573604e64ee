"""Running the night, on time or on request, and reading what it did."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from nianlun.features import mirror, pages
from nianlun.features.call import Call
from nianlun.features.cited import spell_out
from nianlun.features.night import schedule
from nianlun.features.night.run import FAILURES, Dream, Run, page_path
from nianlun.features.night.state import State
from nianlun.features.operation import operation
from nianlun.features.paging import Limit, Offset
from nianlun.language.dates import parse_day, parse_span
from nianlun.model.errors import NianlunError, NotFound, Refused
from nianlun.model.words import say


@dataclass(frozen=True, slots=True)
class DreamLine:
    day: date
    path: str


@dataclass(frozen=True, slots=True)
class DreamPage:
    day: date
    path: str
    # As on disk, with its citations; `message` has the cited memories' present words in their place.
    text: str
    message: str


@dataclass(frozen=True, slots=True)
class NightStatus:
    last_run: datetime | None
    # None in manual mode, and on every device but the named one.
    next_run: datetime | None
    device: str
    spent_today: int
    spent_30_days: int
    cap: int
    waiting: tuple[str, ...]
    message: str


@operation("dream", agent="never")
def dream(call: Call, dry_run: bool = False, since: str | None = None) -> Dream:
    """With `since`, chats from that day on that Nianlun did not witness are read too."""
    if not schedule.runs_here(call):
        raise Refused("night.elsewhere", device=call.settings.night.device, here=call.store.device)
    now = call.now()
    first = datetime.combine(parse_span(since, now.date())[0], time(), now.tzinfo).timestamp() if since else None
    with schedule.alone(call), schedule.state_of(call) as state:
        return Run(call, state).dream(dry_run=True, since=first) if dry_run else _run(call, state, first)


def _run(call: Call, state: State, since: float | None = None) -> Dream:
    schedule.note_attempt(call, state)
    call.store.refresh(force=True)
    run = Run(call, state)
    try:
        result = run.dream(dry_run=False, since=since)
    except NianlunError as error:
        state.note("last", (call.now().timestamp(), [call.mask(str(error))]))
        raise
    state.note("last", (call.now().timestamp(), run.waits))
    if not any(reason in FAILURES for reason in result.waiting):
        schedule.note_whole(call, state)
    return result


@operation("night.tick", agent="gated")
def tick(call: Call) -> Dream | None:
    """Do what is due, which is usually nothing. An expected failure goes to the status, never to the chat."""
    result = None
    with suppress(NianlunError), schedule.state_of(call) as state:
        schedule.watch_mode(call, state)
        if call.settings.mode != "manual" and schedule.runs_here(call) and schedule.is_due(call, state):
            with schedule.alone(call):
                # Another process may have finished it since.
                result = _run(call, state) if schedule.is_due(call, state) else None
    mirror.sync_if_due(call)
    return result


@operation("dream.status", agent="never")
def night_status(call: Call) -> NightStatus:
    now, night = call.now(), call.settings.night
    today = now.date()
    with schedule.state_of(call) as state:
        at, waiting = state.fact("last") or (None, ())
        spent, in_a_month = state.spent(today, today), state.spent(today - timedelta(days=29), today)
    last = datetime.fromtimestamp(at, now.tzinfo) if at else None
    coming = None
    if not schedule.runs_here(call):
        when = say("night.elsewhere", device=night.device, here=call.store.device)
    elif call.settings.mode == "manual":
        when = say("night.manual")
    else:
        coming = schedule.last_slot(call) + timedelta(days=1)
        when = say("night.next", when=f"{coming:%Y-%m-%d %H:%M}")
    ran = say("night.last", when=f"{last:%Y-%m-%d %H:%M}") if last else say("night.never")
    spending = say("night.spending", today=spent, cap=night.tokens, month=in_a_month)
    message = "\n".join([f"{ran} {when}", spending, *waiting])
    return NightStatus(last, coming, night.device, spent, in_a_month, night.tokens, tuple(waiting), message)


@operation("dream.list", agent="never")
def list_dreams(call: Call, limit: Limit = 30, offset: Offset = 0) -> list[DreamLine]:
    """The latest first."""
    folder = call.path("dreams/")
    query = """SELECT path FROM files WHERE path > ?1 || '/' AND path < ?1 || '/:' AND length(path) = length(?1) + 14
    ORDER BY path DESC LIMIT ?2 OFFSET ?3"""
    found = []
    for (path,) in call.catalog.rows(query, folder, limit, offset):
        with suppress(ValueError):
            found.append(DreamLine(date.fromisoformat(path[-13:-3]), path))
    return found


@operation("dream.read", agent="never")
def read_dream(call: Call, day: str | None = None) -> DreamPage:
    """Without a day, the latest."""
    today = call.now().date()
    chosen = parse_day(day, today, "past") if day else next((line.day for line in list_dreams(call)), today)
    page = pages.read(call, page_path(call, chosen)).sound()
    if page.source is None:
        raise NotFound("night.no_dream", day=chosen)
    return DreamPage(chosen, page.path, page.body, spell_out(call, page.body))
