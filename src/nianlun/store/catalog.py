"""A rebuildable mirror of the vault's entries, kept in the cache folder.

Each revision of an entry gets a new row number `n`, and numbers never repeat. The highest one is the
commit counter: whoever remembers it can ask for just what came after.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from nianlun.language.fold import bare
from nianlun.model.entry import LIVE, MEMORY_KINDS, Entry, Kind, State, digest, from_metadata, new_id, to_json
from nianlun.store.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS facts(name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files(
    path TEXT PRIMARY KEY, stem TEXT, part INT, signature TEXT, size INT, problem TEXT) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_stem ON files(stem, part);
CREATE INDEX IF NOT EXISTS files_problem ON files(path) WHERE problem IS NOT NULL;
CREATE TABLE IF NOT EXISTS entries(
    n INTEGER PRIMARY KEY AUTOINCREMENT, persona TEXT, id TEXT, path TEXT, kind TEXT, state TEXT,
    at REAL, day TEXT, project TEXT, importance INT, dated INT, mark TEXT, rev TEXT, text TEXT, meta TEXT);
CREATE UNIQUE INDEX IF NOT EXISTS entries_id ON entries(id, persona);
CREATE INDEX IF NOT EXISTS entries_path ON entries(path);
CREATE INDEX IF NOT EXISTS entries_mark ON entries(mark);
CREATE INDEX IF NOT EXISTS entries_kind ON entries(persona, kind, state, at);
CREATE INDEX IF NOT EXISTS entries_day ON entries(persona, day, at);
CREATE INDEX IF NOT EXISTS entries_dated ON entries(persona) WHERE dated;
CREATE INDEX IF NOT EXISTS entries_snapshot ON entries(persona, kind, project, importance, at)
    WHERE kind IN ('user', 'relationship', 'project') AND state = 'active';
CREATE TABLE IF NOT EXISTS retired(serial INTEGER PRIMARY KEY AUTOINCREMENT, n INT);
CREATE TABLE IF NOT EXISTS tallies(
    persona TEXT, kind TEXT, state TEXT, count INT, PRIMARY KEY(persona, kind, state)) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS entry_added AFTER INSERT ON entries BEGIN
    INSERT INTO tallies VALUES(new.persona, new.kind, new.state, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER IF NOT EXISTS entry_dropped AFTER DELETE ON entries BEGIN
    INSERT INTO retired(n) VALUES(old.n);
    UPDATE tallies SET count = count - 1 WHERE (persona, kind, state) = (old.persona, old.kind, old.state);
END;
CREATE TABLE IF NOT EXISTS copies(id TEXT, path TEXT, PRIMARY KEY(id, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changes(
    serial INTEGER PRIMARY KEY, id TEXT UNIQUE, path TEXT, at REAL, persona TEXT, role TEXT, chat TEXT,
    turn INT, op TEXT, undoes TEXT, head TEXT);
CREATE INDEX IF NOT EXISTS changes_at ON changes(at);
CREATE INDEX IF NOT EXISTS changes_path ON changes(path);
CREATE INDEX IF NOT EXISTS changes_chat ON changes(chat, turn) WHERE chat IS NOT NULL;
CREATE INDEX IF NOT EXISTS changes_undoes ON changes(undoes) WHERE undoes IS NOT NULL;
CREATE TABLE IF NOT EXISTS steps(serial INT, target TEXT, after TEXT, parent TEXT, dropped INT);
CREATE INDEX IF NOT EXISTS steps_serial ON steps(serial);
CREATE INDEX IF NOT EXISTS steps_target ON steps(target);
CREATE TABLE IF NOT EXISTS tombstones(key TEXT, why TEXT, at REAL, swept INT, PRIMARY KEY(key, why)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS tombstones_unswept ON tombstones(why) WHERE why = 'erased' AND NOT swept;
"""
# The schema is in the file's name, so releases that differ in it never share a catalog.
_FILE = f"catalog-{digest(_SCHEMA, 6)}.db"
_COLUMNS = "n, path, persona, kind, text, meta"


@dataclass(frozen=True, slots=True)
class Row:
    n: int
    path: str
    entry: Entry


def text_mark(text: str) -> str:
    """Equal for texts that are the same but for spelling, and free of the text itself."""
    return digest(bare(text), 20)


def _slots(values: Collection[object]) -> str:
    return ",".join("?" * len(values))


class Catalog(Database):
    _mends = False

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / _FILE, _SCHEMA)

    def scrub(self) -> None:
        """The catalogs that other releases left hold the same texts."""
        for path in self.path.parent.glob("catalog-*"):
            if path.stem != self.path.stem:
                path.unlink(missing_ok=True)
        super().scrub()

    @property
    def epoch(self) -> str:
        """Row numbers of two epochs have nothing to do with each other."""
        query = "SELECT value FROM facts WHERE name = 'epoch'"
        if not (found := self.value(query)):
            self.rows("INSERT OR IGNORE INTO facts VALUES('epoch', ?)", new_id())
            found = self.value(query)
        return str(found)

    def counter(self) -> int:
        return int(self.value("SELECT seq FROM sqlite_sequence WHERE name = 'entries'") or 0)

    def add(self, entry: Entry, path: str, meta: dict[str, Any]) -> None:
        self.rows(
            "INSERT INTO entries VALUES(NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
            *(entry.persona, entry.id, path, entry.kind, entry.state, entry.at.timestamp()),
            *(entry.day.isoformat(), entry.project, entry.importance, bool(entry.due or entry.on)),
            *(text_mark(entry.text), entry.rev, entry.text),
            to_json({**meta, "rev": entry.rev, "parent": entry.parent}),
        )

    def drop(self, n: int) -> None:
        self.rows("DELETE FROM entries WHERE n = ?", n)

    def where(self, condition: str, *values: object) -> list[Row]:
        """Rows by a condition of our own, with an optional ORDER BY and LIMIT. Users' text goes in `values`."""
        return [
            Row(n, path, from_metadata(persona, kind, text, json.loads(meta), None))
            for n, path, persona, kind, text, meta in self.rows(
                f"SELECT {_COLUMNS} FROM entries WHERE {condition}", *values
            )
        ]

    def row(self, persona: str, id: str) -> Row | None:
        return next(iter(self.where("id = ? AND persona = ?", id, persona)), None)

    def get(self, persona: str, id: str) -> Entry | None:
        row = self.row(persona, id)
        return row.entry if row else None

    def numbered(self, numbers: Sequence[int]) -> dict[int, Entry]:
        found = self.where("n IN (SELECT value FROM json_each(?))", json.dumps(numbers))
        return {row.n: row.entry for row in found}

    def same_text(self, persona: str, text: str) -> list[Entry]:
        return [row.entry for row in self.where("mark = ? AND +persona = ?", text_mark(text), persona)]

    def dated(self, persona: str) -> list[Entry]:
        """Active entries with a due date or a recurring date."""
        found = self.where("n IN (SELECT n FROM entries INDEXED BY entries_dated WHERE dated AND persona = ?)", persona)
        return [row.entry for row in found if row.entry.state == "active"]

    def select(
        self,
        persona: str,
        kinds: Collection[Kind] = MEMORY_KINDS,
        states: Collection[State] = LIVE,
        *,
        project: str | None = None,
        first: date | None = None,
        last: date | None = None,
        newest_first: bool = False,
        limit: int = -1,
        offset: int = 0,
    ) -> list[Entry]:
        """Entries in the order of their time. `first` and `last` are included."""
        # A unary plus keeps SQLite off the index by kind, which would have to sort many kinds.
        plus = "+" if len(kinds) > 3 or first or last else ""
        condition = f"persona = ? AND {plus}kind IN ({_slots(kinds)}) AND state IN ({_slots(states)})"
        values: list[object] = [persona, *kinds, *states]
        for clause, value in (("project = ?", project), ("day >= ?", first), ("day <= ?", last)):
            if value is not None:
                condition += f" AND {clause}"
                values.append(str(value))
        way = "DESC" if newest_first else "ASC"
        order = f"day {way}, " * bool(plus) + f"at {way}, n {way}"
        found = self.where(f"{condition} ORDER BY {order} LIMIT ? OFFSET ?", *values, limit, offset)
        return [row.entry for row in found]

    def count(self, persona: str, kinds: Collection[Kind] = MEMORY_KINDS, states: Collection[State] = LIVE) -> int:
        condition = f"persona = ? AND kind IN ({_slots(kinds)}) AND state IN ({_slots(states)})"
        return int(self.value(f"SELECT total(count) FROM tallies WHERE {condition}", persona, *kinds, *states))

    def problems(self) -> list[str]:
        """Files that could not be read whole, each with its cause and the next step."""
        return [problem for (problem,) in self.rows("SELECT problem FROM files WHERE problem IS NOT NULL")]

    def buried(self, key: str) -> set[str]:
        """Why an id, a page's path or a text's mark has tombstones: erased, rejected or undone."""
        return {why for (why,) in self.rows("SELECT why FROM tombstones WHERE key = ?", key)}

    def unswept(self) -> set[str]:
        """Keys of erasures whose traces have not been looked for since they were read, or were seen again."""
        return {key for (key,) in self.rows("SELECT key FROM tombstones WHERE why = 'erased' AND NOT swept")}

    def resurfaced(self, key: str) -> bool:
        """Whether `key` was erased. If so, it is due for another sweep."""
        return bool(self.rows("UPDATE tombstones SET swept = 0 WHERE key = ? AND why = 'erased' RETURNING 1", key))
