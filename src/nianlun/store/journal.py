"""The journal: one line for each change, from which audit, undo and page versions follow.

A step holds the state before it and only the revision after it. Text therefore stands in the journal only
under the id or path that it belongs to, where erasure can find it.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from nianlun.model.actor import Actor
from nianlun.model.entry import to_json
from nianlun.store.catalog import Catalog
from nianlun.store.files import read_bytes

Sort = Literal["entry", "page", "append", "move", "backup"]
Burial = Literal["erased", "rejected", "undone"]
# An import of a whole vault is one line.
FILE_BYTES = 2**31


@dataclass(frozen=True, slots=True)
class Step:
    """`target` is an entry's id, the path of a page or of what was moved, or the backup that undoes a restore."""

    sort: Sort
    target: str
    persona: str = ""
    # An entry's record or a page's text, or for an append its length; None when the step created it.
    before: Any = None
    # The revision that the step left, None when it left nothing; for a move, the new path.
    after: str | None = None
    # The revision before the step, which outlives `before`.
    parent: str | None = None
    # Erased or past the undo period: `before` is gone.
    dropped: bool = False
    # The text that the step wrote, for pages with versions: a hand edit after it would otherwise hide it.
    written: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    at: datetime
    actor: Actor
    persona: str
    op: str
    why: str = ""
    undoes: str | None = None
    steps: tuple[Step, ...] = ()
    # (key, why) pairs. A key is an id, a page's path or a text's mark, and never text.
    tombstones: tuple[tuple[str, Burial], ...] = ()


def _filled(value: Actor | Step) -> dict[str, Any]:
    fields = ((name, getattr(value, name)) for name in value.__slots__)
    return {name: item for name, item in fields if item or (name in {"before", "written"} and item is not None)}


def _head(change: Change) -> dict[str, Any]:
    head = {"id": change.id, "at": change.at.isoformat(), "actor": _filled(change.actor)}
    return {**head, "persona": change.persona, "op": change.op, "why": change.why, "undoes": change.undoes}


def to_line(change: Change) -> bytes:
    body = {"steps": [_filled(step) for step in change.steps], "tombstones": change.tombstones}
    return to_json({name: value for name, value in {**_head(change), **body}.items() if value}).encode() + b"\n"


def from_line(line: str | bytes) -> Change:
    data = json.loads(line)
    return Change(
        *(data["id"], datetime.fromisoformat(data["at"]), Actor(**data["actor"]), data.get("persona", "")),
        *(data["op"], data.get("why", ""), data.get("undoes")),
        tuple(Step(**step) for step in data.get("steps", ())),
        tuple((key, why) for key, why in data.get("tombstones", ())),
    )


def read_lines(root: Path, path: str) -> list[bytes]:
    return (read_bytes(root / path, FILE_BYTES) or b"").splitlines(keepends=True)


def parse_line(line: bytes) -> Change | None:
    """None for a damaged line."""
    try:
        change = from_line(line)
        names = [change.id, change.op, change.persona, change.why, change.undoes or "", change.actor.chat or ""]
        names += (name for step in change.steps for name in (step.target, step.after or "", step.parent or ""))
        # Raises unless all of them are text that a file can hold.
        "".join([*names, *(name for pair in change.tombstones for name in pair)]).encode()
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return change if change.at.tzinfo else None


def record(catalog: Catalog, change: Change, path: str) -> None:
    """Make the change findable. Its payloads stay in the journal file alone."""
    actor = change.actor
    serial = catalog.value(
        "INSERT INTO changes VALUES(NULL,?,?,?,?,?,?,?,?,?,?)"
        " ON CONFLICT DO UPDATE SET path = excluded.path, head = excluded.head RETURNING serial",
        *(change.id, path, change.at.timestamp(), change.persona, actor.role, actor.chat, actor.turn),
        *(change.op, change.undoes, to_json(_head(change))),
    )
    catalog.rows("DELETE FROM steps WHERE serial = ?", serial)
    steps = [(serial, step.target, step.after, step.parent, step.dropped) for step in change.steps]
    catalog.many("INSERT INTO steps VALUES(?,?,?,?,?)", steps)
    catalog.many(
        "INSERT INTO tombstones VALUES(?,?,?,0) ON CONFLICT DO UPDATE SET at = excluded.at, swept = 0"
        " WHERE excluded.at > at",
        [(key, why, change.at.timestamp()) for key, why in change.tombstones],
    )


def unrecord(catalog: Catalog, ids: Iterable[str]) -> None:
    """For changes that the journal no longer holds. Their tombstones stay."""
    for id in ids:
        catalog.rows("DELETE FROM steps WHERE serial = (SELECT serial FROM changes WHERE id = ?)", id)
        catalog.rows("DELETE FROM changes WHERE id = ?", id)


def rewritten(lines: Iterable[bytes], rewrite: Callable[[Change], Change], *, keep_damaged: bool = True) -> bytes:
    """A journal file with each change passed through `rewrite`. A damaged line stays, for `doctor` to name."""
    result = []
    for line in lines:
        change = parse_line(line)
        new = change and rewrite(change)
        if change or keep_damaged:
            result.append(to_line(new) if new and new != change else line)
    return b"".join(result)


def without_payload(step: Step) -> Step:
    return replace(step, before=None, written=None, dropped=True)


def heads(catalog: Catalog, condition: str = "1", *values: object, limit: int = -1, offset: int = 0) -> list[Change]:
    """Changes without their steps, the latest first. The condition is our own SQL over `changes`."""
    query = f"SELECT head FROM changes WHERE {condition} ORDER BY at DESC, serial DESC LIMIT ? OFFSET ?"
    return [from_line(head) for (head,) in catalog.rows(query, *values, limit, offset)]


def touching(catalog: Catalog, target: str) -> list[Change]:
    return heads(catalog, "serial IN (SELECT serial FROM steps WHERE target = ?)", target)


def load(root: Path, catalog: Catalog, id: str) -> Change | None:
    """The change with its steps."""
    if path := catalog.value("SELECT path FROM changes WHERE id = ?", id):
        opening = to_json({"id": id})[:-1].encode()
        return next((parse_line(line) for line in read_lines(root, path) if line.startswith(opening)), None)
    return None
