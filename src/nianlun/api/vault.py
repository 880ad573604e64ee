"""An open vault, acting as its owner."""

import os
import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any, Self, TypeVar

from nianlun.api.chat import Chat
from nianlun.features import erase, sync, table, upkeep
from nianlun.features.call import Call, Engine
from nianlun.features.history import Undone
from nianlun.features.proposals import Saved
from nianlun.features.recall import Hit
from nianlun.model.actor import Actor
from nianlun.model.errors import NianlunError
from nianlun.model.host import Host
from nianlun.model.words import speaking
from nianlun.store import places
from nianlun.store.database import is_damage

Result = TypeVar("Result")
OWNER = Actor("owner", "api")
# Memories saved just before DSH was closed may still lack their vectors; an import's worth is not waited for.
_SHORT_BACKLOG = 32


class Vault:
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        now: Callable[[], datetime] | None = None,
        actor: Actor = OWNER,
        host: Host | None = None,
    ) -> None:
        """Hosts give their own `actor`, and a `host` through which the engine can ask them for things."""
        self.path = places.locate(path)
        self.engine = Engine(self.path, now)
        self._actor = actor
        self._host = host or Host()
        self._closed = False
        self.engine.store.before_change = lambda: sync.merge_copies(self._call())

    def run(self, operation: str, /, **arguments: Any) -> Any:
        """Any operation of the table, by its name."""
        return self.perform(operation, arguments)

    def perform(self, operation: str, arguments: Mapping[str, Any], /, **caller: Any) -> Any:
        """Like `run`. `caller` sets fields of the `Call`, such as `persona`, `actor` or `progress`."""
        return self.serve(lambda call: table.run(call, operation, arguments), **caller)

    def preview(self, operation: str, /, **arguments: Any) -> str:
        """What the operation would do, in the words that the owner confirms."""
        return self.serve(lambda call: table.preview(call, operation, arguments))

    def serve(self, work: Callable[[Call], Result], /, **caller: Any) -> Result:
        """Do `work` on fresh data and in the vault's language."""
        store = self.engine.store

        def attempt() -> Result:
            store.refresh()
            with speaking(store.settings.language):
                call = self._call(**caller)
                erase.sweep(call)
                return work(call)

        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        store.rebuild()
        return attempt()

    def _call(self, **caller: Any) -> Call:
        defaults = {"actor": self._actor, "persona": self.engine.store.settings.persona, "host": self._host}
        return Call(self.engine, **{**defaults, **caller})

    def await_encoder(self, seconds: float) -> bool:
        """Wait so that a new process's first turn goes by meaning too. False if it is not ready in time."""
        search, until = self.engine.search, time.monotonic() + seconds
        self.serve(lambda _: search.catch_up(wait=False))
        while (status := search.status()).encoder == "loading" or 0 < status.backlog <= _SHORT_BACKLOG:
            if time.monotonic() >= until:
                return False
            time.sleep(0.02)
        return True

    def remember(
        self,
        text: str,
        kind: str = "fact",
        at: datetime | str | None = None,
        replaces: str | None = None,
        *,
        due: date | str | None = None,
        **fields: Any,
    ) -> Saved:
        due = None if due is None else str(due)
        saved: Saved = self.run("remember", text=text, kind=kind, at=at, replaces=replaces, due=due, **fields)
        return saved

    def recall(self, query: str, limit: int = 10, **filters: Any) -> list[Hit]:
        return list(self.run("recall", query=query, limit=limit, **filters))

    def memories(self) -> list[Hit]:
        return list(self.run("memories"))

    def import_path(self, path: str | os.PathLike[str], wait: bool = True) -> Any:
        return self.run("import", path=os.fspath(path), wait=wait)

    def archive(self, id: str) -> None:
        self.run("archive", id=id)

    def restore(self, id: str) -> None:
        self.run("restore", id=id)

    def erase(self, id: str, **options: Any) -> Any:
        return self.run("erase", id=id, **options)

    def undo(self, id: str | None = None) -> Undone:
        undone: Undone = self.run("undo", id=id)
        return undone

    def chat(self, id: str, cwd: str | os.PathLike[str] | None = None, **options: Any) -> Chat:
        return Chat(self, id, cwd, **options)

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        # Without a long-running host, nobody else would take the daily snapshot. `doctor` names a failure.
        if self.engine.store.changed:
            with suppress(NianlunError, OSError, sqlite3.Error), speaking(self.engine.store.settings.language):
                upkeep.upkeep(self._call())
        self.engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
