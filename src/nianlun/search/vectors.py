"""The vectors of a vault, keyed by the hash of their text, so that they outlive any rebuild of the index."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path

import numpy as np

from nianlun.search.encoder import NAME, WIDTH, Floats
from nianlun.search.postings import Array
from nianlun.store.database import Database, is_damage

_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors(serial INTEGER PRIMARY KEY AUTOINCREMENT, key INT UNIQUE, vector BLOB);"
_READ_AT_ONCE = 4096
_SPARE = 1024


def vectors_path(cache: Path) -> Path:
    return cache / f"vectors-{NAME}.db"


def quantised(vectors: Floats) -> Array:
    """A quarter of the size, and the same direction to within a thousandth."""
    small: Array = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)
    return small


def lengths(vectors: Array) -> Floats:
    found: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32).clip(1))
    return found


class Vectors:
    """The file, and a copy of it in memory. A vector's slot is its row in `matrix`."""

    def __init__(self, cache: Path) -> None:
        self._database = Database(vectors_path(cache), _SCHEMA)
        self._serial = 0
        self._slots: dict[int, int] = {}
        self._matrix = np.empty((0, WIDTH), np.int8)
        self._scales = np.empty(0, np.float32)
        # By slot, and not a number until somebody has worked it out.
        self.blandness = np.empty(0, np.float32)
        self.keys: list[int] = []

    @property
    def matrix(self) -> Array:
        return self._matrix[: len(self.keys)]

    @property
    def scales(self) -> Floats:
        """What brings each vector to length 1."""
        return self._scales[: len(self.keys)]

    def slots(self, keys: Array) -> Array:
        """-1 for a key that has no vector."""
        return np.fromiter(map(self._slots.get, keys.tolist(), repeat(-1)), np.intp, len(keys))

    @contextmanager
    def _mending(self) -> Iterator[None]:
        """A damaged file starts afresh. What cannot be stored is embedded again after a restart."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                self._database.reset()
                self._serial = 0
        except TimeoutError:
            pass

    def read(self) -> None:
        """Take in what the file has gained, from this process or another."""
        query = "SELECT serial, key, vector FROM vectors WHERE serial > ? AND length(vector) = ? ORDER BY 1 LIMIT ?"
        with self._mending():
            if not self.keys:
                self._reserve(self._database.value("SELECT count(*) FROM vectors"))
            while found := self._database.rows(query, self._serial, WIDTH, _READ_AT_ONCE):
                self._serial = found[-1][0]
                _, keys, vectors = zip(*found, strict=True)
                self._append(keys, np.frombuffer(b"".join(vectors), np.int8).reshape(-1, WIDTH))

    def add(self, keys: Sequence[int], vectors: Sequence[Floats]) -> None:
        small = quantised(np.array(vectors))
        new = {key: vector for key, vector in zip(keys, small, strict=True) if key not in self._slots}
        self._append(list(new), np.array(list(new.values()), np.int8).reshape(-1, WIDTH))
        with self._mending():
            rows = [(key, vector.tobytes()) for key, vector in new.items()]
            self._database.many("INSERT OR REPLACE INTO vectors(key, vector) VALUES(?, ?)", rows)

    def _reserve(self, size: int) -> None:
        if size > len(self._scales):
            old, scales = self.matrix, self.scales
            # Pages that are never written take no memory.
            self._matrix = np.empty((size + size // 4 + _SPARE, WIDTH), np.int8)
            self._scales = np.empty(len(self._matrix), np.float32)
            self.blandness = np.full(len(self._matrix), np.nan, np.float32)
            self._matrix[: len(old)], self._scales[: len(old)] = old, scales

    def _append(self, keys: Sequence[int], matrix: Array) -> None:
        if not self._slots.keys().isdisjoint(keys):
            new = [place for place, key in enumerate(keys) if key not in self._slots]
            keys, matrix = [keys[place] for place in new], matrix[new]
        first, end = len(self.keys), len(self.keys) + len(keys)
        self._reserve(end)
        self._matrix[first:end], self._scales[first:end] = matrix, 1 / lengths(matrix)
        self._slots.update(zip(keys, range(first, end), strict=True))
        self.keys += keys

    def keep_only(self, keys: Sequence[int]) -> None:
        """Leave no byte of any other vector in the file. The copy in memory is of no use afterwards."""
        try:
            query = "DELETE FROM vectors WHERE key NOT IN (SELECT value FROM json_each(?))"
            self._database.rows(query, json.dumps(keys))
            self._database.scrub()
        except sqlite3.DatabaseError:
            self._database.reset()

    def close(self) -> None:
        self._database.close()
