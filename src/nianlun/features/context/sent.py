"""The record of one injection. It travels with the message, so the host can say what is still in context."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from nianlun.features.chats import Chats
from nianlun.store.catalog import Catalog

GONE = "gone"


class Sent(TypedDict):
    """Plain JSON, and free of memory text. Hosts store it and hand it back unread."""

    # A digest of what was shown, by entry id or by the name of a part.
    marks: dict[str, str]
    # What counts toward the chat's ceiling.
    chars: int
    cursor: list[Any]
    opening: bool


class Cursor(NamedTuple):
    """How far a chat has been told: the catalog's epoch, its last row and the journal's last change."""

    epoch: str
    row: int
    change: int

    @classmethod
    def at_end(cls, catalog: Catalog) -> "Cursor":
        return cls(catalog.epoch, catalog.counter(), catalog.value("SELECT max(serial) FROM changes") or 0)


@dataclass(frozen=True, slots=True)
class Held:
    """All that is still in the chat's context."""

    marks: dict[str, str]
    chars: int
    # Where the snapshot was taken; None when it is out of context or was never sent.
    opened: Cursor | None
    cursor: Cursor | None

    @classmethod
    def of(cls, records: Iterable[Sent]) -> "Held":
        marks: dict[str, str] = {}
        chars, opened, cursor = 0, None, None
        for sent in records:
            marks |= sent["marks"]
            chars += sent["chars"]
            cursor = Cursor(*sent["cursor"])
            opened = cursor if sent["opening"] else opened
        return cls(marks, chars, opened, cursor)


def held_by(chats: Chats, chat: str, in_context: Sequence[Sent] | None) -> Held:
    if in_context is None:
        rows = chats.rows("SELECT sent FROM turns WHERE chat = ? AND sent IS NOT NULL ORDER BY rowid", chat)
        return Held.of(json.loads(sent) for (sent,) in rows)
    if any(sent["opening"] for sent in in_context):
        return Held.of(in_context)
    # An opening with nothing to say made no message that the host could hand back.
    query = "SELECT sent FROM turns WHERE chat = ? AND sent IS NOT NULL AND silent ORDER BY rowid DESC LIMIT 1"
    return Held.of([*(json.loads(sent) for (sent,) in chats.rows(query, chat)), *in_context])


def forget_sent(chats: Chats, chat: str) -> None:
    chats.rows("UPDATE turns SET sent = NULL WHERE chat = ?", chat)
