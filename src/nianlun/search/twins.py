"""Keeping near-identical rows from crowding out the rest."""

import numpy as np

from nianlun.search.index import Index
from nianlun.search.postings import Array
from nianlun.search.words import best

# Rows are twins when they differ in at most this share of their terms.
_DIFFERING = 0.2
# Past this many differing bits, a sketch says nothing.
_READABLE_BITS = 64
# A few twins may all be wanted, as with one line for each of four ports. The others keep little of their score.
_WANTED, _KEEPS = 4, 0.3
_CROWDS, _PROBES, _MOST_COMPARED = 3, 4, 300


def _alike(index: Index, some: Array, others: Array) -> Array:
    sketches, lengths = index["sketch"], index["length"]
    bits = np.bitwise_count(sketches[some].T.copy()[:, :, None] ^ sketches[others].T.copy()[:, None, :])
    apart = bits.sum(axis=0, dtype=np.uint16)
    alike: Array = apart <= np.minimum(_DIFFERING * (lengths[some, None] + lengths[others]), _READABLE_BITS)
    return alike


def uncrowded(index: Index, rough: Array, candidates: Array, size: int, count: int) -> Array:
    """The best `size` candidates, with no more than `count` of any large crowd of twins."""
    rows = candidates[best(rough[candidates], size)]
    for _ in range(_CROWDS if len(rows) >= size // 3 else 0):
        probes = rows[:: size // _PROBES]
        crowds = _alike(index, probes, rows)
        largest = crowds.sum(axis=1).argmax()
        if crowds[largest].sum() <= max(size // 4, count):
            break
        others = candidates[~_alike(index, probes[largest, None], candidates)[0]]
        candidates = np.concatenate([rows[crowds[largest]][:count], others])
        rows = candidates[best(rough[candidates], size)]
    return rows


def demoted(index: Index, rows: Array, scores: Array, count: int) -> Array:
    """The scores of rows that are in order, lowered for each that has several twins before it."""
    # Usually the first `count` have no twins, and then it does not matter whether the rest have.
    for compared in (rows[: min(count, _MOST_COMPARED)], rows[:_MOST_COMPARED]):
        places = np.arange(len(compared))
        surplus = places[(_alike(index, compared, compared) & (places[:, None] > places)).sum(axis=1) >= _WANTED]
        if not len(surplus):
            return scores
    lowered = scores.copy()
    lowered[surplus] = np.minimum(scores[surplus], scores[surplus] * _KEEPS)
    return lowered
