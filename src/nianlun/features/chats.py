"""What is known about each chat. It lives in the state folder, never in the vault."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from nianlun.language.fold import bare
from nianlun.store.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS chats(
    id TEXT PRIMARY KEY, persona TEXT, reads INT DEFAULT 1, writes INT DEFAULT 1, turn INT DEFAULT 0,
    project TEXT, at REAL, ever_muted INT DEFAULT 0);
CREATE TABLE IF NOT EXISTS typed(chat TEXT, turn INT, at REAL, text TEXT);
CREATE INDEX IF NOT EXISTS typed_chat ON typed(chat);
CREATE INDEX IF NOT EXISTS typed_at ON typed(at);
CREATE TABLE IF NOT EXISTS turns(chat TEXT, turn INT, at REAL, text TEXT, sent TEXT, reasons TEXT);
CREATE INDEX IF NOT EXISTS turns_chat ON turns(chat, turn);
CREATE INDEX IF NOT EXISTS turns_at ON turns(at);
"""
# Long enough to pick a chat up again the next day and still quote from it.
_TYPED_KEPT = timedelta(days=2)
_MESSAGES_CHECKED = 200


@dataclass(frozen=True, slots=True)
class ChatState:
    id: str
    persona: str
    reads: bool = True
    writes: bool = True
    turn: int = 0
    project: str | None = None
    # Writing was off at some time. The night run leaves such a chat alone.
    ever_muted: bool = False


class Chats(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "chats.db", _SCHEMA)

    def find(self, chat: str) -> ChatState | None:
        query = "SELECT persona, reads, writes, turn, project, ever_muted FROM chats WHERE id = ?"
        for persona, reads, writes, turn, project, ever_muted in self.rows(query, chat):
            return ChatState(chat, persona, bool(reads), bool(writes), turn, project, bool(ever_muted))
        return None

    def begin(self, chat: str, persona: str, now: datetime) -> None:
        """A chat stays with the persona that it began with."""
        self.rows("INSERT OR IGNORE INTO chats(id, persona, at) VALUES(?,?,?)", chat, persona, now.timestamp())

    def switch(self, chat: str, what: Literal["reads", "writes"], on: bool) -> None:
        self.rows(f"UPDATE chats SET {what} = ? WHERE id = ?", on, chat)
        self.rows("UPDATE chats SET ever_muted = 1 WHERE id = ? AND NOT writes", chat)

    def heard(self, chat: str, turn: int, project: str | None, masked: str, now: datetime) -> None:
        """A new turn, and what the user typed in it. A chat that does not write keeps no text."""
        with self.writing():
            update = "UPDATE chats SET turn = ?, project = ?, at = ? WHERE id = ? RETURNING writes"
            if self.value(update, turn, project, now.timestamp(), chat) and masked:
                self.rows("INSERT INTO typed VALUES(?,?,?,?)", chat, turn, now.timestamp(), masked)
            self.rows("DELETE FROM typed WHERE at < ?", (now - _TYPED_KEPT).timestamp())

    def typed(self, chat: str, limit: int = _MESSAGES_CHECKED) -> list[str]:
        """What the user typed in this chat, the latest first."""
        query = "SELECT text FROM typed WHERE chat = ? ORDER BY rowid DESC LIMIT ?"
        return [text for (text,) in self.rows(query, chat, limit)]

    def forget(self, texts: Collection[str], ids: Collection[str]) -> None:
        """Drop what was typed or injected that holds one of these texts or entries."""
        needles = [bare(text) for text in texts if text.strip()]

        def holds(text: str) -> bool:
            plain = bare(text)
            return any(needle in plain for needle in needles) or any(id in text for id in ids)

        with self.writing():
            typed = self.rows("SELECT rowid, text FROM typed")
            self.many("DELETE FROM typed WHERE rowid = ?", [(row,) for row, text in typed if holds(text)])
            turns = self.rows("SELECT rowid, text FROM turns")
            blank = "UPDATE turns SET text = '', reasons = '{}' WHERE rowid = ?"
            self.many(blank, [(row,) for row, text in turns if holds(text)])
        self.scrub()
