"""When a run is due, and where it may happen."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import zip_longest

from filelock import FileLock, Timeout

from nianlun.features.call import Call
from nianlun.features.night.state import State
from nianlun.model.errors import NianlunError, Refused
from nianlun.store import journal, layout
from nianlun.store.settings_file import parse_settings

_RETRY_AFTER = timedelta(hours=1)
_TRIES_A_NIGHT = 3
_SPANS_KEPT = 50
_MODE_SET = """SELECT max(at) FROM changes WHERE serial IN (SELECT serial FROM steps WHERE target = 'nianlun.toml')
AND json_extract(head, '$.why') = 'mode'"""


def last_slot(call: Call) -> datetime:
    """The latest time, up to now, at which a run was to start."""
    now = call.now()
    hour, minute = map(int, call.settings.night.at.split(":"))
    slot = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return slot if slot <= now else slot - timedelta(days=1)


def runs_here(call: Call) -> bool:
    return call.settings.night.device in ("", call.store.device)


@contextmanager
def alone(call: Call) -> Iterator[None]:
    """One run at a time across processes and threads. The system frees the lock of a process that is killed."""
    lock = FileLock(call.engine.state / "night-run.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise Refused("night.running") from None
    try:
        yield
    finally:
        lock.release()


def state_of(call: Call) -> closing[State]:
    return closing(State(call.engine))


def manual_spans(call: Call, state: State) -> list[tuple[float, float]]:
    """When the vault was in manual mode before now. What was said then was not said to be remembered."""
    seen = watch_mode(call, state)
    return [] if call.settings.mode == "manual" else [*seen, *_journalled_spans(call)]


def _journalled_spans(call: Call) -> Iterator[tuple[float, float]]:
    """The journal knows of a spell that no tick saw, as long as its changes can be undone."""
    heads = journal.touching(call.catalog, layout.SETTINGS)[:_SPANS_KEPT]
    for head, earlier in zip_longest(heads, heads[1:]):
        change = journal.load(call.store.root, call.catalog, head.id)
        for step in change.steps if change else ():
            with suppress(NianlunError):
                if step.target == layout.SETTINGS and parse_settings(str(step.before), step.target).mode == "manual":
                    yield earlier.at.timestamp() if earlier else 0, head.at.timestamp()


def watch_mode(call: Call, state: State) -> list[tuple[float, float]]:
    """The spells of manual mode that this machine has seen end, by a hand edit too."""
    spans, opened = state.fact("manual spans") or ([], None)
    manual = call.settings.mode == "manual"
    if manual != (opened is not None):
        switched = call.catalog.value(_MODE_SET) or 0
        if opened is not None:
            # With no record of the switch, the settings were edited by hand.
            spans = [*spans, (opened, switched if switched > opened else call.now().timestamp())][-_SPANS_KEPT:]
        state.note("manual spans", (spans, switched if manual else None))
    return list(spans)


def _name(call: Call) -> str:
    # A host that cannot read the chats must not use up the night of one that can.
    return "attempt with transcripts" if call.host.keeps_transcripts else "attempt"


def is_due(call: Call, state: State) -> bool:
    now, slot = call.now().timestamp(), last_slot(call).timestamp()
    if not (attempt := state.fact(_name(call))):
        # A new vault's first night is tonight.
        starts = (
            call.catalog.value("SELECT min(at) FROM changes"),
            call.catalog.value("SELECT min(at) FROM entries"),
            call.engine.chats.value("SELECT min(began) FROM chats"),
        )
        return any(start is not None and start < slot for start in starts)
    at, tries, whole = attempt
    if not slot <= at <= now + timedelta(days=1).total_seconds():
        return True
    return bool(not whole and tries < _TRIES_A_NIGHT and now - at >= _RETRY_AFTER.total_seconds())


def note_attempt(call: Call, state: State) -> None:
    """Before the run, so that one that crashes is not started again every few minutes."""
    at, tries, _ = state.fact(_name(call)) or (0, 0, False)
    state.note(_name(call), (call.now().timestamp(), tries + 1 if at >= last_slot(call).timestamp() else 1, False))


def note_whole(call: Call, state: State) -> None:
    at, tries, _ = state.fact(_name(call))
    state.note(_name(call), (at, tries, True))
