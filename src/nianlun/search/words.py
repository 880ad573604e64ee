"""Scores by words alone: BM25, for a row by itself and for a turn among its neighbours."""

from collections.abc import Sequence

import numpy as np

from nianlun.search.index import Found, Index
from nianlun.search.postings import Array

_K1, _B = 1.2, 0.6
# In a vault of three memories no word is common yet.
_FEWEST_ROWS = 50
_POSTINGS_READ = 120_000
# How much the words of the two turns before and the two after count for a turn. A reply leans on its question.
_LENT = np.array([1, 0.7, 0.4, 0.4, 0.2], np.float32)


def rarity(index: Index, frequencies: Array) -> Array:
    weights: Array = np.log((max(index.count, _FEWEST_ROWS) + 1) / (frequencies + 0.5)).clip(0.01)
    return weights


def best(scores: Array, count: int) -> Array:
    """The places of the highest scores, in order. Of equal ones, the later comes first."""
    places = np.arange(len(scores))
    if len(scores) > count:
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[scores[places].argsort(kind="stable")[: -count - 1 : -1]]


def windows(index: Index, rows: Array) -> Array:
    """For each row: itself, the turn before, the one before that, the next and the one after; or -1."""
    before, after = index["before"][rows], index["after"][rows]
    earlier, later = np.where(before < 0, -1, index["before"][before]), np.where(after < 0, -1, index["after"][after])
    return np.array([rows, before, earlier, after, later])


class Words:
    """What one query's terms find in the index."""

    def __init__(
        self, index: Index, terms: Sequence[int], weights: Sequence[float] | float = 1, budget: int = _POSTINGS_READ
    ) -> None:
        self._index, self._size = index, len(terms)
        found = index.lookup(terms, budget)
        self.frequencies = np.bincount(found.which, minlength=len(terms))
        self.rarity = rarity(index, self.frequencies)
        self._weights = self.rarity * weights
        self.named = [place for place, term in enumerate(terms) if term in index.speakers]
        if self.named:
            # In a dialogue a name is mostly said by the other speaker, in greeting.
            names = np.zeros(len(terms), bool)
            names[self.named] = True
            kept = ~names[found.which] | (index["chat"][found.rows] == 0)
            found = Found(found.which[kept], found.rows[kept], found.counts[kept])
        self._found = found

    def _saturated(self, counts: Array, lengths: Array, scale: float = 1) -> Array:
        usual = scale * max(self._index.total_length / max(self._index.count, 1), 1)
        return counts * (_K1 + 1) / (counts + (_K1 * (1 - _B) + lengths * (_K1 * _B / usual)))

    def scores(self) -> Array:
        """BM25 of every row."""
        found = self._found
        weights = self._saturated(found.counts, self._index["length"][found.rows]) * self._weights[found.which]
        return np.bincount(found.rows, weights, self._index.size).astype(np.float32)

    def _gathered(self, wanted: Array, owners: Array) -> Array:
        """Counts by term and by each of `wanted`, given the owner of each posting. Nothing is owned by -1."""
        places = np.zeros(self._index.size + 1, np.int32)
        places[wanted.ravel()] = np.arange(1, wanted.size + 1, dtype=np.int32)
        places[-1] = 0
        spots = places[owners]
        inside = spots.nonzero()[0]
        cells = self._found.which[inside] * (wanted.size + 1) + spots[inside]
        counts = np.bincount(cells, self._found.counts[inside], self._size * (wanted.size + 1))
        return counts.reshape(self._size, wanted.size + 1).take(places[wanted], axis=1)

    def counts(self, rows: Array) -> Array:
        """How often each term is in each of these rows."""
        return self._gathered(rows, self._found.rows)

    def in_window(self, window: Array, counts: Array) -> Array:
        """BM25 of each row as if it also held some of its neighbours' words. `counts` are the window's."""
        lent = _LENT[:, None] * (window >= 0)
        lengths = (self._index["length"][window] * lent).sum(axis=0) / lent.sum(axis=0)
        scores: Array = self._weights @ self._saturated((counts * lent).sum(axis=1), lengths)
        return scores

    def in_session(self, rows: Array) -> Array:
        """How much of the query the whole chat of each row covers."""
        sessions = self._index["session"]
        counts = self._gathered(sessions[rows], sessions[self._found.rows])
        scores: Array = self._weights @ (counts / (counts + _K1))
        return scores
