"""The encoder at work in one vault: loading it, and giving every memory a vector."""

import json
import sqlite3
import threading
from contextlib import ExitStack
from dataclasses import dataclass

from nianlun.search.bearings import Bearings
from nianlun.search.columns import embedded_text
from nianlun.search.encoder import Encoder, Floats, Installed, installed, loading
from nianlun.search.index import Index
from nianlun.search.shelf import Shelf
from nianlun.search.space import Space
from nianlun.search.vectors import Vectors, vectors_path
from nianlun.search.worker import Worker
from nianlun.store.store import Store

_BATCH, _WAITED_BATCH = 32, 256
_TEXTS = "SELECT n, text, meta FROM entries WHERE n IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True)
class Model:
    encoder: Encoder
    bearings: Bearings


@dataclass(frozen=True, slots=True)
class Sense:
    """A question's vectors, and what they are compared with."""

    model: Model
    space: Space
    vectors: Floats


class Meaning:
    def __init__(self, store: Store, shelf: Shelf) -> None:
        self._store, self._shelf = store, shelf
        self.model: Model | None = None
        self._loading = threading.Lock()
        self._damaged: Installed | None = None
        # Guarded, like the indexes, by the catalog's lock.
        self._vectors: Vectors | None = None
        self._spaces: dict[str, Space] = {}
        self._erasures = 0

    def _installed(self) -> Installed | None:
        found = installed()
        return found if found != self._damaged else None

    @property
    def available(self) -> bool:
        """Asked of the disk until the encoder is loaded, so one that is installed later needs no restart."""
        return bool(self.model or self._installed())

    def load(self) -> None:
        """A damaged encoder counts as absent until fetched again."""
        if self.model:
            return
        with self._loading:
            if self.model or not (found := self._installed()):
                return
            with ExitStack() as unused:
                try:
                    encoder = loading(found)
                    erasures, vectors = self._erasures, Vectors(self._store.cache)
                    unused.callback(vectors.close)
                    vectors.read()
                    model = Model(encoder.result(), Bearings(encoder.result()))
                except (ImportError, OSError, RuntimeError, ValueError, sqlite3.Error):
                    self._damaged = found
                    return
                unused.pop_all()
        with self._store.catalog.lock:
            if self._vectors or erasures != self._erasures:
                vectors.close()
            else:
                self._vectors = vectors
            self.model = model

    def _open(self) -> Vectors:
        if not self._vectors:
            self._vectors = Vectors(self._store.cache)
        return self._vectors

    def space(self, persona: str, index: Index) -> Space:
        """Hold the catalog's lock for as long as it is used."""
        vectors, space = self._open(), self._spaces.get(persona)
        if not space or space.index is not index or len(space.missing) or len(space.slots) < index.size:
            vectors.read()
        space = self._spaces[persona] = space.updated(index, vectors) if space else Space(index, vectors)
        return space

    def sense(self, persona: str, index: Index, vectors: Floats | None) -> Sense | None:
        """None unless both the question and some memory have vectors."""
        if not self.model or vectors is None:
            return None
        space = self.space(persona, index)
        return Sense(self.model, space, vectors) if space.count else None

    def backlog(self, persona: str) -> int:
        with self._store.catalog.lock:
            return len(self.space(persona, self._shelf.current(persona)).missing)

    def embed_some(self, persona: str, worker: Worker | None = None) -> bool:
        """Embed a batch, the newest first. False when there is no more to do. A `worker` gives way to turns."""
        assert self.model
        catalog = self._store.catalog
        with catalog.lock:
            space = self.space(persona, self._shelf.current(persona))
            rows = space.missing[-(_BATCH if worker else _WAITED_BATCH) :]
            keys = dict(zip(space.index["n"][rows].tolist(), space.index["key"][rows].tolist(), strict=True))
            records = catalog.rows(_TEXTS, json.dumps(list(keys)))
        texts = {n: embedded_text(text, json.loads(meta)) for n, text, meta in records}
        embed = self.model.encoder.embed
        if worker:
            made = {n: embed([text])[0] for n, text in texts.items() if worker.give_way()}
        else:
            made = dict(zip(texts, embed(list(texts.values())), strict=True))
        with catalog.lock, self._shelf.file_lock:
            # An entry that was erased meanwhile must leave no vector.
            still = [n for n, _, _ in catalog.rows(_TEXTS, json.dumps(list(made)))]
            if still:
                self._open().add([keys[n] for n in still], [made[n] for n in still])
        return bool(made)

    def forget(self) -> None:
        """Hold the catalog's lock."""
        self._erasures += 1
        current = vectors_path(self._store.cache)
        keys = [key for persona in self._shelf.personas() for key in self._shelf.current(persona)["key"].tolist()]
        with self._shelf.file_lock:
            for path in current.parent.glob("vectors-*"):
                if not path.name.startswith(current.stem + "."):
                    path.unlink(missing_ok=True)
            if self._vectors or current.exists():
                self._open().keep_only(keys)
        self.close()

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()
        self._vectors, self._spaces = None, {}
