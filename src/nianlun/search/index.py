"""One persona's index in memory: an immutable generation, and the few rows that came after it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from nianlun.model.entry import LIVE
from nianlun.search.columns import DROPPED, Columns, Record, among, describe
from nianlun.search.postings import COUNT_BITS, MOST_COUNTED, Array, Postings

# Rows described at once. It bounds the memory that a build needs.
_CHUNK = 5000
_SPARE_ROWS = 256


class Mark(NamedTuple):
    """A moment of the catalog: its epoch, its last row number and its last retirement."""

    epoch: str
    counter: int = 0
    retired: int = 0


@dataclass(frozen=True, slots=True)
class Generation:
    mark: Mark
    columns: Columns
    parts: tuple[Postings, ...]

    @classmethod
    def empty(cls, epoch: str) -> "Generation":
        columns, postings = describe([], 0)
        return cls(Mark(epoch), columns, (postings,))

    def extended(self, records: Sequence[Record], mark: Mark) -> "Generation":
        size = len(self.columns["n"])
        added = [describe(records[at : at + _CHUNK], size + at) for at in range(0, len(records), _CHUNK)]
        columns = {name: np.concatenate([old, *(new[name] for new, _ in added)]) for name, old in self.columns.items()}
        return Generation(mark, columns, (*self.parts, *(postings for _, postings in added)))

    def merged(self) -> "Generation":
        """In one part, and with nothing left of the rows that were dropped."""
        kept = self.columns["sort"] != DROPPED
        columns = {name: column[kept] for name, column in self.columns.items()}
        return replace(self, columns=columns, parts=(Postings.merged(self.parts, kept),))


@dataclass(frozen=True, slots=True)
class Found:
    """Postings side by side: the place of the term among those asked for, the row, and the count."""

    which: Array
    rows: Array
    counts: Array


class Index:
    """`index["day"]` is a column. `before` and `after` hold a turn's neighbours, or -1; `session` its chat's first."""

    def __init__(self, generation: Generation) -> None:
        self.mark = generation.mark
        (self._base,) = generation.parts
        self._delta: dict[int, list[int]] = defaultdict(list)
        self._described = tuple(generation.columns)
        self.size = len(generation.columns["n"])
        threads = {name: np.full(self.size, -1, np.intp) for name in ("before", "after", "session")}
        self._columns = {**generation.columns, **threads}
        # Rows added or dropped since the generation.
        self.changes = 0
        self.count = self.size
        self.total_length = float(self["length"].sum(dtype=np.float64))
        self.speakers: set[int] = set(self["speaker"].tolist()) - {0}
        self.has_turns = False
        self._thread(self["chat"])

    def __getitem__(self, name: str) -> Array:
        return self._columns[name][: self.size]

    def add(self, records: Sequence[Record]) -> None:
        columns, postings = describe(records, self.size)
        first, self.size = self.size, self.size + len(records)
        for name, column in self._columns.items():
            if len(column) < self.size:
                spare = np.empty((len(records) + _SPARE_ROWS, *column.shape[1:]), column.dtype)
                column = self._columns[name] = np.concatenate([column, spare])
            column[first : self.size] = columns.get(name, -1)
        starts, packed = postings.starts.tolist(), postings.packed.tolist()
        for place, term in enumerate(postings.terms.tolist()):
            self._delta[term] += packed[starts[place] : starts[place + 1]]
        self.speakers |= set(columns["speaker"].tolist()) - {0}
        self._tally(slice(first, None), len(records))

    def drop(self, numbers: Sequence[int]) -> None:
        """Row numbers of other personas, and ones dropped before, are passed over."""
        rows = self.rows_of(numbers)
        if len(rows := rows[self["sort"][rows] != DROPPED]):
            self["sort"][rows] = DROPPED
            self._tally(rows, -len(rows))

    def rows_of(self, numbers: Sequence[int]) -> Array:
        wanted = np.array(numbers, np.int64)
        rows = self["n"].searchsorted(wanted)
        return rows[rows < self["n"].searchsorted(wanted, "right")]

    def _tally(self, rows: Array | slice, growth: int) -> None:
        self.changes += abs(growth)
        self.count += growth
        self.total_length += float(self["length"][rows].sum(dtype=np.float64)) * (1 if growth > 0 else -1)
        self._thread(self["chat"][rows])

    def _thread(self, chats: Array) -> None:
        """Put the live turns of these chats in order again."""
        if not len(chats := chats[chats != 0]):
            return
        self.has_turns = True
        rows = np.flatnonzero(self["chat"] if len(chats) > _SPARE_ROWS else np.isin(self["chat"], chats))
        self["before"][rows] = self["after"][rows] = self["session"][rows] = -1
        rows = rows[among(self["sort"][rows], states=LIVE)]
        rows = rows[np.lexsort((self["at"][rows], self["chat"][rows]))]
        joined = self["chat"][rows[1:]] == self["chat"][rows[:-1]]
        self["before"][rows[1:][joined]] = rows[:-1][joined]
        self["after"][rows[:-1][joined]] = rows[1:][joined]
        opens = self["before"][rows] < 0
        self["session"][rows] = rows[opens][np.cumsum(opens) - 1]

    def _located(self, terms: Sequence[int]) -> tuple[Array, Array, list[Sequence[int]]]:
        """Where each term's postings begin in the generation and how many there are; and those that came later."""
        firsts, ends = self._base.bounds(terms)
        return firsts, ends - firsts, [self._delta.get(term, ()) for term in terms]

    def frequencies(self, terms: Sequence[int]) -> list[int]:
        """In how many rows each term is, counting those that were dropped since the generation."""
        _, sizes, late = self._located(terms)
        return [size + len(more) for size, more in zip(sizes.tolist(), late, strict=True)]

    def lookup(self, terms: Sequence[int], budget: int) -> Found:
        """The postings of these terms. Past `budget` postings, the commonest terms are left out."""
        firsts, sizes, late = self._located(terms)
        late_sizes = np.fromiter(map(len, late), np.intp, len(late))
        totals = sizes + late_sizes
        if totals.sum() > budget:
            order = totals.argsort(kind="stable")
            for place in order[totals[order].cumsum() - totals[order] > budget].tolist():
                sizes[place], late_sizes[place], late[place] = 0, 0, ()
        spans = zip(firsts.tolist(), (firsts + sizes).tolist(), strict=True)
        early = [self._base.packed[first:end] for first, end in spans]
        packed = np.concatenate([*early, np.fromiter(chain.from_iterable(late), np.intp)])
        places = np.arange(len(terms))
        which = np.concatenate([places.repeat(sizes), places.repeat(late_sizes)])
        if self.count < self.size:
            kept = self["sort"][packed >> COUNT_BITS] != DROPPED
            which, packed = which[kept], packed[kept]
        return Found(which, packed >> COUNT_BITS, (packed & MOST_COUNTED).astype(np.float32))

    def snapshot(self) -> Generation:
        """A copy that later changes do not touch, to be merged without holding anybody up."""
        columns = {name: self[name].copy() for name in self._described}
        return Generation(self.mark, columns, (self._base, Postings.of(self._delta)))
