"""The journal: one line for each change, from which audit, undo and page versions follow.

A step holds the state before it and only the revision after it. Text therefore stands in the journal only
under the id or path that it belongs to, where erasure can find it.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from nianlun.model.actor import Actor
from nianlun.model.entry import to_json
from nianlun.model.errors import StorageError
from nianlun.store.catalog import Catalog
from nianlun.store.files import read_bytes

Burial = Literal["erased", "rejected", "undone"]
# An import of a whole vault is one line.
_FILE_BYTES = 2**31


@dataclass(frozen=True, slots=True)
class Step:
    """`target` is an entry's id, or the path of a page or of what was moved."""

    sort: Literal["entry", "page", "move"]
    target: str
    persona: str = ""
    # An entry's record or a page's text; None when the step created it.
    before: Any = None
    # The revision that the step left, None when it left nothing; for a move, the new path.
    after: str | None = None
    # The revision before the step, which outlives `before`.
    parent: str | None = None
    # Erased or past the undo period: `before` is gone.
    dropped: bool = False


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
    return {name: item for name, item in fields if item or (name == "before" and item is not None)}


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
    return (read_bytes(root / path, _FILE_BYTES) or b"").splitlines(keepends=True)


def read_changes(root: Path, path: str) -> Iterator[Change | StorageError]:
    for number, line in enumerate(read_lines(root, path), 1):
        try:
            yield from_line(line)
        except (ValueError, TypeError, KeyError):
            yield StorageError("store.bad_journal", path=path, line=number)


def record(catalog: Catalog, change: Change, path: str) -> None:
    """Make the change findable. Its payloads stay in the journal file alone."""
    actor = change.actor
    serial = catalog.value(
        "INSERT INTO changes VALUES(NULL,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING RETURNING serial",
        *(change.id, path, change.at.timestamp(), change.persona, actor.role, actor.chat, actor.turn),
        *(change.op, change.undoes, to_json(_head(change))),
    )
    if serial is None:
        catalog.rows("UPDATE changes SET path = ?, head = ? WHERE id = ?", path, to_json(_head(change)), change.id)
        return
    catalog.many("INSERT INTO steps VALUES(?,?,?)", [(serial, step.target, step.after) for step in change.steps])
    catalog.many(
        "INSERT INTO tombstones VALUES(?,?,?) ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
        [(key, why, change.at.timestamp()) for key, why in change.tombstones],
    )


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
        return next((from_line(line) for line in read_lines(root, path) if line.startswith(opening)), None)
    return None
