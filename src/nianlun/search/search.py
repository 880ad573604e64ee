"""Finding memories: the one door to the index, the encoder and the usage counters."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from filelock import FileLock, Timeout

from nianlun.language.tokens import forget_stems, terms
from nianlun.model.entry import LIVE, MEMORY_KINDS, STATEMENTS, Entry, Kind, State
from nianlun.search import relevance
from nianlun.search.columns import among, in_project, within
from nianlun.search.encoder import Floats
from nianlun.search.index import Index
from nianlun.search.matches import Match as Match
from nianlun.search.matches import Matches, entries_at, linking_to
from nianlun.search.meaning import Meaning, Sense
from nianlun.search.postings import Array, hashed
from nianlun.search.question import Question, narrowed, parse
from nianlun.search.ranking import Ranking, rank
from nianlun.search.shelf import Shelf
from nianlun.search.usage import UNUSED, Usage, strength
from nianlun.search.words import Words, best
from nianlun.search.worker import Worker
from nianlun.store import places
from nianlun.store.store import Store

# A backlog up to this size is embedded before answering: by a caller that waits, and by one that does not.
_WAITED_FOR, _SLIPPED_IN = 512, 4
# Fading and the like can only reorder the rows that are fetched.
_SPARE = 4
_MOST_RELATED = 8
_PREVIOUS_CHARS = 60
_NEAREST_POSTINGS = 20_000


@dataclass(frozen=True, slots=True)
class Scope:
    kinds: Collection[Kind] = MEMORY_KINDS
    states: Collection[State] = LIVE
    project: str | None = None
    first: date | None = None
    last: date | None = None


@dataclass(frozen=True, slots=True)
class SearchStatus:
    # "absent", "loading", "catching up" or "ready". Short of ready, some or all of recall is by words alone.
    encoder: str
    backlog: int = 0


class Search:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = store.catalog.lock
        self._shelf = Shelf(store)
        self._meaning = Meaning(store, self._shelf)
        self._worker = Worker(self._work)
        self._opened_usage: Usage | None = None
        # Whether the background is to do more than merge. A command that only writes never asks for it.
        self._wants_vectors = False

    @property
    def _usage(self) -> Usage:
        with self._lock:
            self._opened_usage = self._opened_usage or Usage(places.state_folder(self._store.root))
            return self._opened_usage

    def find(self, persona: str, query: str, scope: Scope, limit: int, *, wait: bool = True) -> list[Match]:
        """The best matches for a question. `wait` waits for the encoder to load.

        A question about how things used to be also reaches replaced memories, unless the scope names its states.
        """
        now = self._store.now()
        with self._worker.turn():
            question = parse(query, now.date())
            if wait and not self._in_transaction():
                self._meaning.load()
            question, vectors = self._prepared(persona, question, _WAITED_FOR if wait else _SLIPPED_IN)
            if scope.states is LIVE and question.shows("past"):
                scope = replace(scope, states=(*LIVE, "replaced"))
            with self._lock:
                index = self._index(persona)
                allowed = _allowed(index, scope)
                if not allowed.any():
                    return []
                ranking = self._rank(index, question, self._meaning.sense(persona, index, vectors), allowed, limit)
                matches = Matches(self._store, self._usage, index, question, ranking)
                return matches.at(np.arange(len(ranking.rows)), allowed, now, limit, injecting=False)

    def latest(self, persona: str, scope: Scope, limit: int, offset: int) -> list[Entry]:
        """The newest memories in a scope."""
        with self._lock:
            index = self._index(persona)
            rows = np.flatnonzero(_allowed(index, scope))
            return self._entries(index, rows[best(index["at"][rows], offset + limit)[offset:]])

    def _entries(self, index: Index, rows: Array) -> list[Entry]:
        return [entry for entry in entries_at(self._store.catalog, index, rows) if entry]

    def related(self, persona: str, message: str, previous: str = "", *, heard: str | None = None) -> list[Match]:
        """Live memories worth injecting for a message, best first; none when nothing fits. Never waits.

        `heard` names a chat whose own turns are in context, and so are left out.
        """
        now = self._store.now()
        if not self._wants_vectors:
            self.catch_up(wait=False)
        with self._worker.turn():
            question = parse(message, now.date())
            follows = previous and relevance.follows_up(question)
            if relevance.is_idle(question) and not (follows and question.shows("asks")):
                return []
            if follows and (found := self._related(persona, question, heard, previous[-_PREVIOUS_CHARS:])):
                return found
            return [] if relevance.is_idle(question) else self._related(persona, question, heard)

    def _related(self, persona: str, question: Question, heard: str | None, previous: str = "") -> list[Match]:
        now = self._store.now()
        if previous:
            question = relevance.after(previous, question, now.date())
        question, vectors = self._prepared(persona, question, _SLIPPED_IN)
        with self._lock:
            index = self._index(persona)
            allowed = among(index["sort"], states=LIVE) & (index["until"] >= now.toordinal())
            if heard and index.has_turns:
                allowed &= index["chat"] != hashed(heard)
            if not allowed.any():
                return []
            sense = self._meaning.sense(persona, index, vectors)
            ranking = self._rank(index, question, sense, allowed, _MOST_RELATED)
            fitting = relevance.worthwhile(index, question, ranking, sense)
            if not len(fitting):
                return []
            matches = Matches(self._store, self._usage, index, question, ranking)
            return matches.at(fitting, allowed, now, _MOST_RELATED, injecting=True)

    def _rank(self, index: Index, question: Question, sense: Sense | None, allowed: Array, limit: int) -> Ranking:
        def text_of(row: int) -> str:
            return self._store.catalog.value("SELECT text FROM entries WHERE n = ?", int(index["n"][row])) or ""

        return rank(index, question, sense, allowed, limit + _SPARE, text_of)

    def _index(self, persona: str) -> Index:
        index = self._shelf.current(persona)
        if self._shelf.overdue():
            self._worker.wake()
        return index

    def _prepared(self, persona: str, question: Question, embedded_now: int) -> tuple[Question, Floats | None]:
        """All that needs the encoder, done before the lock is taken for ranking."""
        if question.is_wide:
            with self._lock:
                question = narrowed(question, self._index(persona))
        model = self._meaning.model
        backlog = self._meaning.backlog(persona) if model else 0
        if backlog > embedded_now or (not model and self._meaning.available):
            self._wants_vectors = True
            self._worker.wake()
        if not model or self._in_transaction():
            return question, None
        while 0 < backlog <= embedded_now and self._meaning.embed_some(persona):
            backlog = self._meaning.backlog(persona)
        return question, model.encoder.embed([question.wording, *question.clauses])

    def _in_transaction(self) -> bool:
        """Whether this thread is. Another's would have held the lock."""
        with self._lock:
            return self._store.transaction is not None

    def nearest(self, persona: str, text: str, limit: int) -> list[Entry]:
        """Live memories, records aside, that share most words with `text`. The encoder has no part in it."""
        catalog = self._store.catalog
        with self._lock:
            if not catalog.count(persona, STATEMENTS):
                return []
            index = self._index(persona)
            scores = Words(
                index, [hashed(term) for term in sorted(set(terms(text)))], budget=_NEAREST_POSTINGS
            ).scores()
            rows = np.flatnonzero(scores > 0)
            rows = rows[among(index["sort"][rows], STATEMENTS, LIVE)]
            return self._entries(index, rows[best(scores[rows], limit)])

    def linking_to(self, entry: Entry) -> list[Entry]:
        """Memories in any state that link to this one."""
        with self._lock:
            index = self._index(entry.persona)
            return self._entries(index, linking_to(index, entry.id))

    def shown(self, entries: Sequence[Entry]) -> None:
        """These were injected."""
        self._usage.count(entries, self._store.now(), shown=1)

    def used(self, entries: Sequence[Entry]) -> None:
        """These were read on purpose."""
        self._usage.count(entries, self._store.now(), uses=1)

    def last_used(self, entries: Sequence[Entry]) -> dict[str, float]:
        """When each was last injected or used, by id. One that never was is absent."""
        return {id: use.at for id, use in self._usage.of(entries).items()}

    def strength(self, entry: Entry) -> float:
        """From 1 when new toward 0 as it fades."""
        use = self._usage.of([entry]).get(entry.id, UNUSED)
        return strength(entry, use, self._store.settings.half_life, self._store.now())

    def catch_up(self, *, wait: bool) -> None:
        """Index and embed what is new: now, or in the background."""
        self._wants_vectors = True
        if not wait:
            self._worker.wake()
            return
        # As a turn, or the background would embed the same texts meanwhile.
        with self._worker.turn():
            self._meaning.load()
            for persona in self._shelf.personas():
                with self._lock:
                    self._index(persona)
                while self._meaning.model and self._meaning.embed_some(persona):
                    pass

    def _work(self) -> None:
        worker = self._worker
        for persona in self._shelf.overdue():
            self._shelf.merge(persona)
        if self._wants_vectors and worker.give_way():
            self._meaning.load()
        active = self._store.settings.persona
        personas = sorted(self._shelf.personas() if self._wants_vectors else (), key=lambda name: name != active)
        for persona in personas:
            if worker.give_way():
                with self._lock:
                    self._shelf.current(persona)
        # One process at a time, or each would embed the same backlog.
        with suppress(Timeout), FileLock(self._store.cache / "embedding.lock", timeout=0):
            for persona in personas if self._meaning.model else ():
                while worker.give_way() and self._meaning.embed_some(persona, worker):
                    for overdue in self._shelf.overdue():
                        self._shelf.merge(overdue)

    def forget(self) -> None:
        """Leave no trace, on disk or in memory, of what the catalog no longer holds."""
        catalog = self._store.catalog
        with self._lock:
            self._shelf.forget()
            self._meaning.forget()
            held = "SELECT 1 FROM entries WHERE persona = ? AND id = ?"
            self._usage.forget([used for used in self._usage.known() if not catalog.value(held, *used)])
        forget_stems()

    def rebuild(self) -> None:
        """Index every memory again. Vectors of texts that are still there are kept."""
        with self._lock:
            self._shelf.clear()
            self._shelf.forget()
            self._meaning.forget()

    def status(self) -> SearchStatus:
        if not self._meaning.available:
            return SearchStatus("absent")
        if not self._meaning.model and self._wants_vectors:
            self._worker.wake()
            return SearchStatus("loading")
        backlog = sum(self._meaning.backlog(persona) for persona in self._shelf.personas())
        return SearchStatus("catching up" if backlog else "ready", backlog)

    def close(self) -> None:
        """Stop the background worker."""
        self._worker.stop()
        with self._lock:
            self._meaning.close()
            if self._opened_usage:
                self._opened_usage.close()


def _allowed(index: Index, scope: Scope) -> Array:
    passes = among(index["sort"], scope.kinds, scope.states)
    if scope.project:
        passes &= in_project(index["project"], scope.project)
    if scope.first or scope.last:
        span = [((scope.first or date.min).toordinal(), (scope.last or date.max).toordinal())]
        passes &= within(index["day"], span) | within(index["about"], span)
    return passes
