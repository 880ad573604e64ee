"""A SQLite file outside the vault, shared by this process's threads and by other processes."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

WAIT_SECONDS = 120
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED


class Database:
    def __init__(self, path: Path, schema: str) -> None:
        """`schema` runs at every opening, so it says IF NOT EXISTS. A damaged file starts afresh."""
        self.path = path
        self.lock = threading.RLock()
        self._schema = schema
        try:
            self._connect()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            self.reset()

    def _connect(self) -> None:
        # Switching to WAL does not wait for other processes by itself.
        with FileLock(self.path.with_suffix(".lock")):
            self._connection = sqlite3.connect(
                self.path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.executescript(
                f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; {self._schema}"
            )

    def reset(self) -> None:
        with self.lock:
            self._connection.close()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            self._connect()

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.lock:
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        found = self.rows(sql, *values)
        return found[0][0] if found else None

    def many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.writing():
            self._connection.executemany(sql, rows)

    @contextmanager
    def writing(self, wait: float = WAIT_SECONDS) -> Iterator[None]:
        """One SQLite transaction; a nested use joins it. Raises `TimeoutError` after `wait` seconds."""
        with self.lock:
            if self._connection.in_transaction:
                yield
                return
            self._begin(wait)
            try:
                yield
                self._connection.commit()
            finally:
                self._connection.rollback()

    def _begin(self, wait: float) -> None:
        self.rows(f"PRAGMA busy_timeout={int(wait * 1000)}")
        try:
            self.rows("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise TimeoutError from error
            raise
        finally:
            self.rows(f"PRAGMA busy_timeout={WAIT_SECONDS * 1000}")

    def copy_to(self, folder: Path) -> None:
        with self.lock, closing(sqlite3.connect(folder / self.path.name)) as copy:
            self._connection.backup(copy)

    def scrub(self) -> None:
        """Leave no byte of deleted rows in the file or its log."""
        self.rows("VACUUM")
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self.lock:
            self._connection.close()
