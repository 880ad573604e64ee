"""What is known about each chat. It lives in the state folder, never in the vault."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from nianlun.language.fold import bare
from nianlun.language.intent import content_words
from nianlun.store.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS chats(
    id TEXT PRIMARY KEY, persona TEXT, reads INT DEFAULT 1, writes INT DEFAULT 1, turn INT DEFAULT 0,
    project TEXT, at REAL, ever_muted INT DEFAULT 0, began REAL, transcribed INT DEFAULT 0);
CREATE INDEX IF NOT EXISTS chats_at ON chats(at);
CREATE TABLE IF NOT EXISTS typed(chat TEXT, turn INT, at REAL, text TEXT);
CREATE INDEX IF NOT EXISTS typed_chat ON typed(chat);
CREATE INDEX IF NOT EXISTS typed_at ON typed(at);
CREATE TABLE IF NOT EXISTS turns(chat TEXT, turn INT, at REAL, text TEXT, sent TEXT, reasons TEXT, silent INT);
CREATE INDEX IF NOT EXISTS turns_chat ON turns(chat, turn);
CREATE INDEX IF NOT EXISTS turns_at ON turns(at);
"""
# Long enough to pick a chat up again the next day and still quote from it.
_TYPED_KEPT = timedelta(days=2)
_TURNS_KEPT = timedelta(days=30)
_MESSAGES_CHECKED = 200
_WORD = re.compile(r"\w+", re.ASCII)
_CLAUSE = re.compile(r"[^,.;!?，。；！？\n]+|.", re.DOTALL)
# A line of the index of days gives the gist of entries without their ids.
_DAY_LINE = re.compile(r"^- \d{4}\b", re.MULTILINE)
_BLANK = "UPDATE turns SET text = '', reasons = '{}' WHERE"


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
    # When Nianlun first saw the chat, as a timestamp.
    began: float = 0
    transcribed: bool = False


class Chats(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "chats-1.db", _SCHEMA)

    def find(self, chat: str) -> ChatState | None:
        query = "SELECT persona, reads, writes, turn, project, ever_muted, began, transcribed FROM chats WHERE id = ?"
        for persona, reads, writes, turn, project, muted, began, transcribed in self.rows(query, chat):
            return ChatState(
                chat, persona, bool(reads), bool(writes), turn, project, bool(muted), began, bool(transcribed)
            )
        return None

    def begin(self, chat: str, persona: str, now: datetime, *, transcribed: bool = False) -> None:
        """A chat stays with the persona that it had at its first turn."""
        self.rows(
            "INSERT INTO chats(id, persona, at, began, transcribed) VALUES(?,?,?,?,?) ON CONFLICT DO UPDATE SET"
            " persona = iif(turn, persona, excluded.persona), transcribed = max(transcribed, excluded.transcribed)",
            *(chat, persona, now.timestamp(), now.timestamp(), transcribed),
        )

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
        """Drop what was typed or injected that holds one of these texts or entries, or tells of them in part."""
        needles = [bare(text) for text in texts if text.strip()]
        topic = {word for text in texts for word in content_words(text)}

        def holds(text: str) -> bool:
            plain = bare(text)
            return any(needle in plain for needle in needles) or any(word in ids for word in _WORD.findall(text))

        def unrelated(text: str) -> str:
            clauses = () if holds(text) else _CLAUSE.findall(text)
            return "".join(clause for clause in clauses if topic.isdisjoint(content_words(clause)))

        with self.writing():
            # An emptied message keeps its row, or an earlier one would pass for the latest.
            typed = self.rows("SELECT rowid, text FROM typed")
            cut = [(rest, row) for row, text in typed if (rest := unrelated(text)) != text]
            self.many("UPDATE typed SET text = ? WHERE rowid = ?", cut)
            turns = self.rows("SELECT rowid, text FROM turns WHERE text != ''")
            self.many(f"{_BLANK} rowid = ?", [(row,) for row, text in turns if _DAY_LINE.search(text) or holds(text)])
        self.scrub()

    def forget_persona(self, persona: str) -> None:
        theirs = "chat IN (SELECT id FROM chats WHERE persona = ?)"
        self.rows(f"DELETE FROM typed WHERE {theirs}", persona)
        self.rows(f"{_BLANK} {theirs}", persona)

    def prune(self, now: datetime) -> None:
        self.rows("DELETE FROM typed WHERE at < ?", (now - _TYPED_KEPT).timestamp())
        self.rows(f"{_BLANK} at < ? AND text != ''", (now - _TURNS_KEPT).timestamp())
