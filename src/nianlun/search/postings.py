"""Which rows hold which terms. A term is known only by its hash, so no file of the index holds a word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A posting is one number: the row, then this many bits for how often the term is in it.
COUNT_BITS = 4
MOST_COUNTED = 2**COUNT_BITS - 1


def hashed(text: str) -> int:
    return int.from_bytes(blake2b(text.encode("utf-8", "replace"), digest_size=8).digest(), "little", signed=True)


@dataclass(frozen=True, slots=True)
class Postings:
    """The postings of `terms[i]` are `packed[starts[i]:starts[i + 1]]`. Terms are sorted."""

    terms: Array
    starts: Array
    packed: Array

    @classmethod
    def of(cls, lists: Mapping[int, Sequence[int]]) -> Self:
        terms = sorted(lists)
        starts = np.cumsum([0, *(len(lists[term]) for term in terms)])
        packed = np.fromiter(chain.from_iterable(lists[term] for term in terms), np.int32)
        return cls(np.array(terms, np.int64), starts, packed)

    @classmethod
    def from_keys(cls, terms: Array, keys: Array) -> Self:
        """Each key is a place in `terms` in its upper half, and a posting in its lower. Sorts `keys` in place."""
        keys.sort()
        starts = np.searchsorted(keys, np.arange(len(terms) + 1, dtype=np.int64) << 32)
        used = starts[1:] > starts[:-1]
        return cls(terms[used], np.append(starts[:-1][used], len(keys)), keys.astype(np.int32))

    @classmethod
    def merged(cls, parts: Sequence["Postings"], kept: Array) -> Self:
        """All parts in one, with only the rows that are `kept`, numbered afresh."""
        terms = np.sort(np.concatenate([part.terms for part in parts]))
        terms = terms[np.diff(terms, prepend=terms[:1] - 1) != 0]
        dropped_before = np.cumsum(~kept, dtype=np.int32) << COUNT_BITS
        keys = np.empty(sum(len(part.packed) for part in parts), np.int64)
        filled = 0
        for part in parts:
            own = np.repeat(np.searchsorted(terms, part.terms) << 32, np.diff(part.starts))
            rows = part.packed >> COUNT_BITS
            own |= part.packed - dropped_before[rows]
            own = own if kept.all() else own[kept[rows]]
            keys[filled : filled + len(own)] = own
            filled += len(own)
        return cls.from_keys(terms, keys[:filled])

    def bounds(self, terms: Sequence[int]) -> tuple[Array, Array]:
        """Where in `packed` each term's postings begin and end."""
        wanted = np.array(terms, np.int64)
        return self.starts[self.terms.searchsorted(wanted)], self.starts[self.terms.searchsorted(wanted, "right")]
