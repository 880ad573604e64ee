"""A SQLite file outside the vault, shared by this process's threads and by other processes."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from nianlun.model.errors import StorageError
from nianlun.store.files import make_folder

WAIT_SECONDS = 120
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED


class Database:
    # Whether a file that turns out damaged starts afresh by itself. If not, its owner has to fill it again.
    _mends = True

    def __init__(self, path: Path, schema: str) -> None:
        """`schema` runs at every opening, so it says IF NOT EXISTS. A damaged file starts afresh."""
        self.path = path
        self.lock = threading.RLock()
        self._schema = schema
        self._open()

    def _open(self, *, afresh: bool = False) -> None:
        try:
            make_folder(self.path.parent)
            # Switching to WAL does not wait for other processes by itself.
            with FileLock(self.path.with_suffix(".lock")):
                for suffix in ("", "-wal", "-shm") if afresh else ():
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
                self._connection = sqlite3.connect(
                    self.path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
                )
                self._connection.executescript(
                    f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; {self._schema}"
                )
                self._inode = self.path.stat().st_ino
        except (sqlite3.DatabaseError, OSError) as error:
            if afresh or not is_damage(error):
                raise StorageError("store.no_cache", path=self.path.parent, cause=error) from error
            self.reset()

    def reset(self) -> None:
        with self.lock:
            self._connection.close()
            self._open(afresh=True)

    def reopen_if_replaced(self) -> bool:
        """After a cleaner or another process has deleted the file, go on with the one that the others use."""
        with self.lock:
            with suppress(FileNotFoundError):
                if self.path.stat().st_ino == self._inode:
                    return False
            self._connection.close()
            self._open()
            return True

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.lock:
            try:
                return self._connection.execute(sql, values).fetchall()
            except sqlite3.DatabaseError as error:
                if not (self._mends and is_damage(error)):
                    raise
            self.reset()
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
