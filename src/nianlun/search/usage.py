"""How often each memory was used and shown, and how that slows its fading. Kept in the state folder."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from nianlun.model.entry import Entry
from nianlun.model.settings import HalfLives
from nianlun.store.database import Database, is_damage

_SCHEMA = """
CREATE TABLE IF NOT EXISTS usage(
    persona TEXT, id TEXT, uses INT, heat REAL, at REAL, PRIMARY KEY(persona, id)) WITHOUT ROWID;
"""
_MOST_LENGTHENED = 8
_COOLING_SECONDS = 3600
# Kinds that have no setting of their own.
_FADES_LIKE = {"relationship": "user", "diary": "fact", "conversation": "fact"}


@dataclass(frozen=True, slots=True)
class Use:
    uses: int = 0
    # How often it was injected lately, as of `at`. It halves every hour.
    heat: float = 0
    # When it was last used or injected.
    at: float = 0

    def heat_at(self, now: float) -> float:
        return float(self.heat * 0.5 ** (max(now - self.at, 0) / _COOLING_SECONDS))


UNUSED = Use()


def strength(entry: Entry, use: Use, half_lives: HalfLives, now: datetime) -> float:
    """1 when new, and half of that after each half-life. Saying a thing again counts as using it."""
    if entry.kind in {"core", "rule"} or entry.on or (entry.due and not entry.outcome):
        return 1
    days: int = getattr(half_lives, _FADES_LIKE.get(entry.kind, entry.kind), half_lives.fact)
    age = max(now.timestamp() - entry.at.timestamp(), 0) / 86400
    return float(0.5 ** (age / (days * min(1 + use.uses + max(entry.repeats, 0), _MOST_LENGTHENED))))


class Usage:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "usage.db", _SCHEMA)

    def _rows(self, sql: str, *values: object) -> list[Any]:
        """Counters only shade the order, so a damaged or full disk must not fail a search."""
        try:
            return self._database.rows(sql, *values)
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                self._database.reset()
            return []

    def of(self, entries: Sequence[Entry]) -> dict[str, Use]:
        """For entries of one persona. Those never used or shown are absent."""
        if not entries:
            return {}
        query = "SELECT id, uses, heat, at FROM usage WHERE persona = ? AND id IN (SELECT value FROM json_each(?))"
        found = self._rows(query, entries[0].persona, json.dumps([entry.id for entry in entries]))
        return {id: Use(*use) for id, *use in found}

    def count(self, entries: Sequence[Entry], now: datetime, *, uses: int = 0, shown: int = 0) -> None:
        for entry in entries:
            use, at = self.of([entry]).get(entry.id, UNUSED), now.timestamp()
            values = (entry.persona, entry.id, use.uses + uses, use.heat_at(at) + shown, at)
            self._rows("INSERT OR REPLACE INTO usage VALUES(?,?,?,?,?)", *values)

    def known(self) -> list[tuple[str, str]]:
        return self._rows("SELECT persona, id FROM usage")

    def forget(self, gone: Sequence[tuple[str, str]]) -> None:
        if gone:
            self._database.many("DELETE FROM usage WHERE persona = ? AND id = ?", gone)
            self._database.scrub()

    def close(self) -> None:
        self._database.close()
