"""What this machine knows of its night runs: spending, attempts, and answers that are not yet applied."""

import json
from datetime import date
from typing import Any

from nianlun.features.call import Engine
from nianlun.store.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS facts(name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS spending(day TEXT PRIMARY KEY, tokens INT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS answers(prompt TEXT PRIMARY KEY, text TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS failures(chat TEXT, day TEXT, own_fault INT, PRIMARY KEY(chat, day)) WITHOUT ROWID;
"""


class State(Database):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.state / "night.db", _SCHEMA)

    def fact(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM facts WHERE name = ?", name) or "null")

    def note(self, name: str, value: object) -> None:
        self.rows("INSERT OR REPLACE INTO facts VALUES(?,?)", name, json.dumps(value))

    def spent(self, first: date, last: date) -> int:
        return int(self.value("SELECT total(tokens) FROM spending WHERE day BETWEEN ? AND ?", str(first), str(last)))

    def spend(self, day: date, tokens: int) -> None:
        add = "INSERT INTO spending VALUES(?,?) ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens"
        self.rows(add, str(day), tokens)

    def answer(self, prompt: str) -> str | None:
        """By the prompt's digest. A run that was killed, or only tried, has paid for these already."""
        found: str | None = self.value("SELECT text FROM answers WHERE prompt = ?", prompt)
        return found

    def keep_answer(self, prompt: str, text: str) -> None:
        self.rows("INSERT OR REPLACE INTO answers VALUES(?,?)", prompt, text)

    def drop_answers(self) -> None:
        if self.rows("DELETE FROM answers RETURNING 1"):
            self.scrub()

    def failures(self, chat: str) -> tuple[int, int]:
        """On how many days this chat's next part failed, and on how many of those the model managed other work."""
        ((days, own),) = self.rows("SELECT count(*), total(own_fault) FROM failures WHERE chat = ?", chat)
        return days, int(own)

    def failed(self, chat: str, day: date, *, own_fault: bool) -> None:
        add = "INSERT INTO failures VALUES(?,?,?) ON CONFLICT DO UPDATE SET own_fault = max(own_fault, ?)"
        self.rows(add, chat, str(day), own_fault, own_fault)

    def passed(self, chat: str) -> None:
        self.rows("DELETE FROM failures WHERE chat = ?", chat)


def forget(engine: Engine) -> None:
    """Drop every kept answer: any of them may put erased text in other words."""
    state = State(engine)
    try:
        state.drop_answers()
    finally:
        state.close()
