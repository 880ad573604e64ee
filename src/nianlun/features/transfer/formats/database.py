"""Reading a plugin's SQLite database without leaving a trace beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from nianlun.features.transfer import reading
from nianlun.model.entry import MemoryKind
from nianlun.model.errors import BadInput, StorageError
from nianlun.store.files import signature_of

Tables = dict[str, list[reading.Record]]

DATABASE_BYTES = 2**31
# The seven tables of memories that mem-weave and meow-memory share.
LAYERS: dict[str, MemoryKind] = {
    "soul": "relationship",
    "user": "user",
    "rules": "rule",
    "project": "project",
    "fact": "fact",
    "lesson": "lesson",
    "topic": "topic",
}
_ATTEMPTS = 5


def read(path: Path, wanted: Collection[str]) -> Tables:
    """The rows of those of the tables that exist.

    Even a read-only connection writes the -shm file, and one that is `immutable` misses what is in the log.
    So a copy is opened instead.
    """
    with tempfile.TemporaryDirectory(prefix="nianlun-") as folder:
        copy = Path(folder, "copy.db")
        _copy(path, copy)
        try:
            with closing(sqlite3.connect(copy)) as connection:
                connection.row_factory = sqlite3.Row
                connection.text_factory = lambda data: data.decode(errors="replace")
                plain = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
                names = {name for (name,) in connection.execute(plain)}
                return {name: _rows(connection, name) for name in wanted if name in names}
        except sqlite3.Error as error:
            raise StorageError("transfer.bad_database", path=path, cause=error) from error


def _rows(connection: sqlite3.Connection, table: str) -> list[reading.Record]:
    if connection.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0] > reading.LINES:
        raise BadInput("transfer.many_lines", limit=reading.LINES)
    rows = connection.execute(f'SELECT * FROM "{table}"')
    return [{name: value for name, value in dict(row).items() if not isinstance(value, bytes)} for row in rows]


def _copy(path: Path, copy: Path) -> None:
    """The plugin may be running, so the copy counts only if nothing changed meanwhile."""
    pairs = [(Path(f"{path}{suffix}"), Path(f"{copy}{suffix}")) for suffix in ("", "-wal", "-journal")]
    for _ in range(_ATTEMPTS):
        before = [signature_of(source) for source, _ in pairs]
        try:
            for (source, target), present in zip(pairs, before, strict=True):
                target.unlink(missing_ok=True)
                if present and source.stat().st_size > DATABASE_BYTES:
                    raise BadInput("transfer.too_large", path=source, mb=DATABASE_BYTES // 2**20)
                if present:
                    shutil.copyfile(source, target)
        except FileNotFoundError:
            continue
        if before == [signature_of(source) for source, _ in pairs]:
            return
    raise StorageError("transfer.busy_database", path=path)
