"""What every operation is given: the open vault, and who is asking."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nianlun.features.chats import Chats
from nianlun.language.secrets import mask
from nianlun.model.actor import Actor
from nianlun.model.entry import Entry
from nianlun.model.errors import NotFound
from nianlun.model.host import Host
from nianlun.model.settings import Settings
from nianlun.search.search import Search
from nianlun.store import layout, places
from nianlun.store.catalog import Catalog
from nianlun.store.store import Store
from nianlun.store.transaction import Transaction


class Engine:
    """The parts of one open vault. Safe to share between threads."""

    def __init__(self, root: Path, clock: Callable[[], datetime] | None = None) -> None:
        self.store = Store(root, clock)
        self.state = places.state_folder(root)
        self.chats = Chats(self.state)
        self.search = Search(self.store)

    def close(self) -> None:
        self.search.close()
        self.chats.close()
        self.store.close()


@dataclass(frozen=True, slots=True)
class Call:
    engine: Engine
    actor: Actor
    persona: str
    project: str | None = None
    host: Host = field(default_factory=Host)
    # The user's own messages, where they do not come from the chat in hand: the night run's transcripts.
    heard: Sequence[str] | None = None
    # Told (done, total) by long operations.
    progress: Callable[[int, int], None] = lambda done, total: None

    @property
    def store(self) -> Store:
        return self.engine.store

    @property
    def catalog(self) -> Catalog:
        return self.engine.store.catalog

    @property
    def settings(self) -> Settings:
        return self.engine.store.settings

    def now(self) -> datetime:
        return self.engine.store.now()

    def change(self, op: str) -> AbstractContextManager[Transaction]:
        return self.engine.store.change(self.actor, self.persona, op)

    def path(self, path: str = "") -> str:
        """A path inside this persona's folder."""
        return layout.persona_path(self.persona, path)

    def entry(self, id: str) -> Entry:
        if found := self.catalog.get(self.persona, id):
            return found
        raise NotFound("store.no_entry", id=self.mask(id[:40]))

    def mask(self, text: str) -> str:
        return mask(text, self.settings.secret_patterns)
