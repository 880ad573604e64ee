"""What a long-running host does unasked: indexing, upkeep and the night run."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Self

from nianlun.api.vault import Vault
from nianlun.hosts.crashes import log_crash

# The first chat after a start has the machine to itself for this long.
FIRST_SECONDS = 10.0
TICK_SECONDS = 120.0
_UPKEEP_EVERY = timedelta(hours=1)


class Chores:
    """A background thread, for use in `with`. `vault` gives the vault in use, which its owner may move."""

    def __init__(self, vault: Callable[[], Vault], warm: Callable[[Vault], object] = lambda _: None) -> None:
        """`warm` runs once, after the first chat has had its head start."""
        self._warm = warm
        self._vault = vault
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._work, name="nianlun-chores", daemon=True)
        self._kept_up: datetime | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Does not wait for a night run under way: that is safe to cut short."""
        self._stopped.set()

    def _work(self) -> None:
        self._attempt("indexing", lambda vault: vault.serve(lambda call: call.engine.search.catch_up(wait=False)))
        self._stopped.wait(FIRST_SECONDS)
        self._attempt("warming", self._warm)
        while not self._stopped.is_set():
            self._attempt("upkeep", self._keep_up)
            self._attempt("night.tick", lambda vault: vault.run("night.tick"))
            self._stopped.wait(TICK_SECONDS)

    def _keep_up(self, vault: Vault) -> None:
        # By the calendar, since a monotonic clock stands still while a laptop sleeps.
        now = vault.engine.store.now()
        if self._kept_up is None or abs(now - self._kept_up) >= _UPKEEP_EVERY:
            self._kept_up = now
            vault.run("upkeep")

    def _attempt(self, name: str, chore: Callable[[Vault], object]) -> None:
        try:
            if not self._stopped.is_set():
                chore(self._vault())
        except Exception as error:
            if not self._stopped.is_set():
                log_crash(name, error)
