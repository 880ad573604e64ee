"""The audit, and undo in any order."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from nianlun.features import backups
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.model.entry import from_record
from nianlun.model.errors import Changed, NotFound
from nianlun.model.words import say
from nianlun.store import journal
from nianlun.store.catalog import text_mark
from nianlun.store.journal import Change, Step
from nianlun.store.transaction import Transaction, page_revision

_SHOWN_STEPS = 5
# An undo that was itself undone leaves the first change standing again.
UNDONE = (
    "EXISTS(SELECT 1 FROM changes u WHERE u.undoes = changes.id"
    " AND NOT EXISTS(SELECT 1 FROM changes r WHERE r.undoes = u.id))"
)
_NOT_ERASED = "EXISTS(SELECT 1 FROM steps s WHERE s.serial = changes.serial AND NOT s.dropped)"
# A merge after a sync and a kept turn are nobody's last action, so a bare undo passes over them.
_STANDING = f"undoes IS NULL AND op NOT IN ('merge', 'conversation') AND NOT {UNDONE} AND {_NOT_ERASED}"


@dataclass(frozen=True, slots=True)
class AuditRow:
    id: str
    at: datetime
    who: Literal["owner", "agent"]
    via: str
    persona: str
    chat: str | None
    turn: int | None
    op: str
    why: str
    # The first few entries or pages that it touched, as (id or path, present text), and how many in all.
    what: tuple[tuple[str, str], ...]
    count: int
    undone: bool
    undoable: bool


@dataclass(frozen=True, slots=True)
class Undone:
    change: AuditRow
    message: str


def _row(call: Call, change: Change) -> AuditRow:
    catalog = call.catalog
    serial, undone, whole = catalog.rows(
        f"SELECT serial, {UNDONE}, {_NOT_ERASED} FROM changes WHERE id = ?", change.id
    )[0]
    shown = "SELECT target, (SELECT text FROM entries WHERE id = target) FROM steps WHERE serial = ? LIMIT ?"
    what = tuple((target, call.mask(text or "")) for target, text in catalog.rows(shown, serial, _SHOWN_STEPS))
    count = catalog.value("SELECT count(*) FROM steps WHERE serial = ?", serial)
    actor = change.actor
    return AuditRow(
        *(change.id, change.at, actor.role, actor.via, change.persona, actor.chat, actor.turn, change.op),
        *(change.why, what, count, bool(undone), bool(whole) and not undone and not _expired(call, change)),
    )


def _expired(call: Call, change: Change) -> bool:
    return call.now() - change.at > timedelta(days=call.settings.undo_days)


@operation("history", agent="never")
def history(
    call: Call,
    limit: Annotated[int, Field(ge=1)] = 20,
    who: Literal["owner", "agent"] | None = None,
    op: str | None = None,
    chat: str | None = None,
    turn: int | None = None,
    target: str | None = None,
    offset: Annotated[int, Field(ge=0)] = 0,
) -> list[AuditRow]:
    filters = {
        "role = ?": who,
        "op = ?": op,
        "chat = ?": chat,
        "turn = ?": turn,
        "serial IN (SELECT serial FROM steps WHERE target = ?)": target,
    }
    given = {clause: value for clause, value in filters.items() if value is not None}
    found = journal.heads(call.catalog, " AND ".join(given) or "1", *given.values(), limit=limit, offset=offset)
    return [_row(call, change) for change in found]


@operation("undo", agent="never")
def undo(call: Call, id: str | None = None, chat: str | None = None) -> Undone:
    """Without an id, the latest change that still stands: of one chat, if `chat` is given."""
    with call.change("undo") as transaction:
        change = journal.load(call.store.root, call.catalog, id or _latest(call, chat))
        if not change:
            raise NotFound("history.no_change")
        row = _row(call, change)
        if not row.undoable:
            cause = "already" if row.undone else "expired" if _expired(call, change) else "erased"
            raise Changed(f"history.{cause}", days=call.settings.undo_days)
        transaction.undoes = change.id
        for step in reversed(change.steps):
            if not step.dropped and not (step.sort == "entry" and "erased" in call.catalog.buried(step.target)):
                _take_back(call, transaction, step)
    what = "; ".join((text or target)[:60] for target, text in row.what)
    return Undone(replace(row, undone=True, undoable=False), say("history.undone", op=row.op, what=what))


def _latest(call: Call, chat: str | None) -> str:
    condition = _STANDING + (" AND chat = ?" if chat else "")
    for change in journal.heads(call.catalog, condition, *([chat] if chat else []), limit=1):
        return change.id
    raise NotFound("history.nothing")


def _take_back(call: Call, transaction: Transaction, step: Step) -> None:
    overwrites = Changed("history.overwrites", what=step.target)
    if step.sort == "move":
        if not step.after or not (call.store.root / step.after).exists():
            raise overwrites
        transaction.move(step.after, step.target)
    elif step.sort == "backup":
        if call.catalog.value(f"SELECT id FROM changes WHERE {_STANDING} ORDER BY serial DESC LIMIT 1") != step.parent:
            raise overwrites
        backups.put_back(call, transaction, step.target)
    elif step.sort in {"page", "append"}:
        text = transaction.read_page(step.target)
        if page_revision(text) != step.after:
            raise overwrites
        transaction.write_page(step.target, (text or "")[: step.before] if step.sort == "append" else step.before)
    else:
        present = transaction.find(step.persona, step.target)
        if (present and present.rev) != step.after:
            raise overwrites
        if step.before:
            transaction.put(replace(from_record(step.persona, step.before), rev=step.after or ""))
        elif present:
            transaction.remove(present)
            transaction.bury(text_mark(present.text), "undone")
