"""Finding memories."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from nianlun.language.tokens import tokens
from nianlun.model.entry import LIVE, MEMORY_KINDS, RECORDS, Entry, Kind, State
from nianlun.store.store import Store


@dataclass(frozen=True, slots=True)
class Match:
    entry: Entry
    score: float
    why: str = ""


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
        self._seen = 0
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)

    def find(self, persona: str, query: str, scope: Scope, limit: int, *, wait: bool = True) -> list[Match]:
        """The best matches for a question. `wait` waits for the encoder to load."""
        catalog = self._store.catalog
        with catalog.lock:
            top = self._store.transaction.counter if self._store.transaction else catalog.counter()
            for n, text in catalog.rows("SELECT n, text FROM entries WHERE n > ? AND n <= ?", self._seen, top):
                for term, count in Counter(tokens(text)).items():
                    self._postings[term][n] = count
            self._seen = top
        scores: dict[int, float] = defaultdict(float)
        for term in set(tokens(query)):
            for n, count in self._postings[term].items():
                scores[n] += math.log(1 + top / len(self._postings[term])) * count / (count + 1.2)
        best = sorted(scores, key=lambda n: -scores[n])[: limit * 20]
        entries = catalog.numbered(best)
        return [
            Match(entry, scores[n])
            for n in best
            if (entry := entries.get(n)) and entry.persona == persona
            if entry.kind in scope.kinds and entry.state in scope.states
            if scope.project in (None, entry.project)
            if (scope.first or date.min) <= entry.day <= (scope.last or date.max)
        ][:limit]

    def related(self, persona: str, message: str, previous: str = "") -> list[Match]:
        """Live memories worth injecting for a message, best first; none when nothing fits. Never waits."""
        asked = set(tokens(message))
        matches = self.find(persona, message, Scope(), 10, wait=False)
        return [match for match in matches if len(asked.intersection(tokens(match.entry.text))) >= 3]

    def nearest(self, persona: str, text: str, limit: int) -> list[Entry]:
        """Live memories, records aside, that share most words with `text`. The encoder has no part in it."""
        scope = Scope([kind for kind in MEMORY_KINDS if kind not in RECORDS])
        return [match.entry for match in self.find(persona, text, scope, limit, wait=False)]

    def shown(self, entries: Sequence[Entry]) -> None:
        """These were injected."""

    def used(self, entries: Sequence[Entry]) -> None:
        """These were read on purpose."""

    def catch_up(self, *, wait: bool) -> None:
        """Index and embed what is new: now, or in the background."""

    def forget(self) -> None:
        """Leave no trace, on disk or in memory, of what the catalog no longer holds."""
        self._seen = 0
        self._postings.clear()

    def status(self) -> SearchStatus:
        return SearchStatus("absent")

    def close(self) -> None:
        """Stop the background worker."""
