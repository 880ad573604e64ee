"""Every persona's index: kept in step with the catalog, and saved in the cache folder.

The catalog's lock guards the indexes too. Whoever also needs the folder's lock takes it second.
"""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from nianlun.model.entry import MEMORY_KINDS, digest
from nianlun.search.columns import SELECTED
from nianlun.search.index import Generation, Index, Mark
from nianlun.search.postings import Postings
from nianlun.store.files import make_folder, rename
from nianlun.store.store import Store

# Raise it whenever the same entries would give other terms or columns.
_FORMAT = "2"
# A process that starts has to read this many changes at most, beyond the saved generation.
_MERGE_AFTER = 400
_RETIRED = "coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'retired'), 0)"
_MARK = (
    "SELECT (SELECT value FROM facts WHERE name = 'epoch'), "
    f"coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'entries'), 0), {_RETIRED}"
)
_ADDED = (
    f"SELECT {SELECTED} FROM entries WHERE n > ? AND n <= ? AND +persona = ? AND +kind IN {MEMORY_KINDS} ORDER BY n"
)
_DROPPED = "SELECT n FROM retired WHERE serial > ? AND serial <= ?"

Query = Callable[..., list[Any]]


class Shelf:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.cache / "index"
        self._indexes: dict[str, Index] = {}
        self.file_lock = FileLock(store.cache / "search.lock")

    def personas(self) -> list[str]:
        """Those that have memories."""
        query = f"SELECT DISTINCT persona FROM tallies WHERE count > 0 AND kind IN {MEMORY_KINDS}"
        return [persona for (persona,) in self._store.catalog.rows(query)]

    def current(self, persona: str) -> Index:
        """The index of what is committed. Hold the catalog's lock for as long as it is used."""
        mark = self._mark()
        index = self._indexes.get(persona)
        if index and index.mark == mark:
            return index
        # Out of the shelf meanwhile, so that an update that fails halfway leaves nothing behind.
        self._indexes.pop(persona, None)
        opening = not index or not _precedes(index.mark, mark)
        if not index or opening:
            index = Index(self._read(persona, mark) or Generation.empty(mark.epoch))
        with self._committed(index.mark, mark) as (query, mark):
            added = query(_ADDED, index.mark.counter, mark.counter, persona)
            index.drop([n for (n,) in query(_DROPPED, index.mark.retired, mark.retired)])
        if len(added) + index.changes * opening > _MERGE_AFTER:
            generation = index.snapshot().extended(added, mark)
            del added
            index = self._saved(persona, generation.merged())
        elif added:
            index.add(added)
        index.mark = mark
        self._indexes[persona] = index
        return index

    def _mark(self) -> Mark:
        catalog = self._store.catalog
        epoch, counter, retired = catalog.rows(_MARK)[0]
        transaction = self._store.transaction
        return Mark(epoch or catalog.epoch, transaction.counter if transaction else counter, retired)

    @contextmanager
    def _committed(self, since: Mark, mark: Mark) -> Iterator[tuple[Query, Mark]]:
        """An open transaction may have dropped rows that a rollback brings back. Another connection sees past it."""
        catalog = self._store.catalog
        if not self._store.transaction or since.retired == mark.retired:
            yield catalog.rows, mark
            return
        with closing(sqlite3.connect(catalog.path)) as other:

            def query(sql: str, *values: object) -> list[Any]:
                return other.execute(sql, values).fetchall()

            try:
                epoch, _, retired = query(_MARK)[0]
            except sqlite3.DatabaseError:
                epoch = None
            if epoch == mark.epoch:
                yield query, mark._replace(retired=retired)
            else:
                # The file was replaced under us. An index of no epoch serves this call and is built again after.
                yield catalog.rows, mark._replace(epoch="")

    def overdue(self) -> list[str]:
        return [persona for persona, index in list(self._indexes.items()) if index.changes > _MERGE_AFTER]

    def merge(self, persona: str) -> None:
        """Start a new generation. The slow part holds no lock."""
        lock = self._store.catalog.lock
        with lock:
            old = self.current(persona)
            generation = old.snapshot()
        generation = generation.merged()
        with lock:
            if self._indexes.get(persona) is old:
                self._indexes[persona] = self._saved(persona, generation)

    def forget(self) -> None:
        """Write every index afresh, and delete every other file. Hold the catalog's lock."""
        fresh = {persona: self.current(persona).snapshot().merged() for persona in self.personas()}
        self.clear()
        self._indexes = {persona: self._saved(persona, generation) for persona, generation in fresh.items()}

    def clear(self) -> None:
        self._indexes = {}
        with self.file_lock:
            for path in self._folder.glob("*"):
                path.unlink(missing_ok=True)

    def _path(self, persona: str) -> Path:
        return self._folder / f"{digest(persona, 16)}-{_FORMAT}.npz"

    def _read(self, persona: str, now: Mark) -> Generation | None:
        # Read whole and not mapped: its checksums get checked, and any process may replace or delete the file.
        try:
            with self._path(persona).open("rb") as file, np.load(file) as saved:
                mark = Mark(str(saved["epoch"]), *saved["mark"].tolist())
                if not _precedes(mark, now):
                    return None
                columns = {name: saved[name] for name in Generation.empty("").columns}
                return Generation(mark, columns, (Postings(saved["terms"], saved["starts"], saved["packed"]),))
        # Damage shows as any of a dozen errors of zipfile and NumPy, and the cure is the same for all.
        except Exception:
            return None

    def _saved(self, persona: str, generation: Generation) -> Index:
        """A cache that cannot be written costs time at the next start, and nothing else."""
        (postings,) = generation.parts
        arrays: dict[str, Any] = {
            **generation.columns, "epoch": generation.mark.epoch, "mark": generation.mark[1:],
            "terms": postings.terms, "starts": postings.starts, "packed": postings.packed,
        }  # fmt: skip
        scratch = self._folder / f"{secrets.token_hex(6)}.tmp"
        with suppress(OSError), self.file_lock:
            # What was dropped since the snapshot may have been erased, and must not reach the disk again.
            if self._store.transaction or self._mark().retired == generation.mark.retired:
                make_folder(self._folder)
                for left in self._folder.glob("*.tmp"):
                    left.unlink()
                with scratch.open("wb") as file:
                    np.savez(file, **arrays)
                rename(scratch, self._path(persona))
        return Index(generation)


def _precedes(earlier: Mark, later: Mark) -> bool:
    return earlier.epoch == later.epoch and earlier.counter <= later.counter and earlier.retired <= later.retired
