"""How close in meaning a query is to each row of one index."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import simsimd

from nianlun.search.bearings import Bearings
from nianlun.search.columns import DROPPED
from nianlun.search.encoder import Floats
from nianlun.search.index import Index
from nianlun.search.postings import Array
from nianlun.search.vectors import Vectors, lengths, quantised

_SAMPLED = 1024
# A handful of memories have no centre of their own yet, so theirs is drawn toward none at all.
_CENTRE_DOUBT = 8
_LEAST_SPREAD = 0.025


@dataclass(frozen=True, slots=True)
class Closeness:
    """One line for each query vector, one column for each row."""

    cosine: Floats
    # The cosine once what all of this persona's memories have in common is taken out.
    centred: Floats


class Space:
    """Rows of an index, lined up with their vectors. It describes one moment of both: see `updated`."""

    def __init__(self, index: Index, vectors: Vectors, slots: Array | None = None) -> None:
        self.index, self.vectors = index, vectors
        self._moment = (index.changes, len(vectors.keys))
        self.slots = vectors.slots(index["key"]) if slots is None else slots
        alive = index["sort"] != DROPPED
        self.missing = np.flatnonzero(alive & (self.slots < 0))
        embedded = np.flatnonzero(alive & (self.slots >= 0))
        self.count = len(embedded)
        self._sample = embedded[:: self.count // _SAMPLED + 1]

    def updated(self, index: Index, vectors: Vectors) -> "Space":
        if index is not self.index or vectors is not self.vectors:
            return Space(index, vectors)
        if self._moment == (index.changes, len(vectors.keys)):
            return self
        slots = np.concatenate([self.slots, vectors.slots(index["key"][len(self.slots) :])])
        arrived = self.missing[np.isin(index["key"][self.missing], vectors.keys[self._moment[1] :])]
        slots[arrived] = vectors.slots(index["key"][arrived])
        return Space(index, vectors, slots)

    def unit(self, rows: Array) -> Floats:
        slots = self.slots[rows]
        found: Floats = self.vectors.matrix[slots] * self.vectors.scales[slots, None]
        return found

    @cached_property
    def _centre(self) -> tuple[Floats, Floats, Floats]:
        """The mean vector; each row's product with it; and one over each row's distance from it."""
        centre = self.unit(self._sample).sum(axis=0) / np.float32(len(self._sample) + _CENTRE_DOUBT)
        square = centre @ centre
        products = self._cosines(centre[None])[0] * np.sqrt(square)
        return centre, products, 1 / np.sqrt((1 - 2 * products + square).clip(1e-3))

    def _cosines(self, queries: Floats) -> Floats:
        small = quantised(queries)
        dots = np.asarray(simsimd.cdist(small, self.vectors.matrix, "dot", out_dtype="float32"))
        dots *= self.vectors.scales
        dots /= lengths(small)[:, None]
        found: Floats = dots.take(self.slots, axis=1)
        return found

    def closeness(self, queries: Floats) -> Closeness:
        """The columns of rows that are `missing` hold nothing of use."""
        centre, products, scales = self._centre
        cosine = self._cosines(queries)
        centred = cosine - products
        centred -= ((queries - centre) @ centre)[:, None]
        centred *= scales
        centred /= np.linalg.norm(queries - centre, axis=1, keepdims=True)
        return Closeness(cosine, centred)

    def standard(self, values: Floats) -> Floats:
        """Each line in standard deviations above its mean, which makes queries and vaults comparable."""
        sample = values.take(self._sample, axis=1)
        mean = sample.sum(axis=1, keepdims=True) / np.float32(len(self._sample))
        spread = np.sqrt(np.square(sample - mean).sum(axis=1, keepdims=True) / np.float32(len(self._sample)))
        found: Floats = (values - mean) / np.maximum(spread, np.float32(_LEAST_SPREAD))
        return found

    def blandness(self, rows: Array, bearings: Bearings) -> Floats:
        """Above the mean of these rows; zero for a row that has no vector. Worked out once for each."""
        slots = self.slots[rows]
        embedded = slots[slots >= 0]
        known = self.vectors.blandness
        if len(new := embedded[np.isnan(known[embedded])]):
            known[new] = bearings.blandness(self.vectors.matrix[new])
        found: Floats = np.where(slots >= 0, known[slots] - known[embedded].sum() / max(len(embedded), 1), 0)
        return found

    def centred(self, rows: Array) -> Floats:
        """These rows' vectors as seen from the centre; zero for a row that has none."""
        centre, _, scales = self._centre
        found: Floats = (self.unit(rows) - centre) * (scales[rows] * (self.slots[rows] >= 0))[:, None]
        return found
