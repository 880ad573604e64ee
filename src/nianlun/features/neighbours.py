"""The stored memories that a text may repeat or contradict, and what it does to each."""

import re
from bisect import bisect
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from weakref import WeakKeyDictionary

from nianlun.features.call import Call
from nianlun.language.compare import compare, names_one_day, overtakes, question_of
from nianlun.language.dates import absolute
from nianlun.language.fold import bare, fold
from nianlun.language.tokens import tokens
from nianlun.model.entry import LIVE, STATEMENTS, Entry
from nianlun.store.catalog import Row
from nianlun.store.transaction import Transaction

OF_STATEMENTS = f"kind IN {STATEMENTS}"

_CANDIDATES = 8
_CANDIDATES_IN_BULK = 3
# An import compares this many of its first drafts with one another, and the rest by exact text alone.
_COMPARED_IN_BULK = 500
_POOLED_IN_BULK = 500
_GIVEN_UP_CHECKED = 2000
_PER_WORD = 24
# Sorting this many stored texts costs about as much as one search.
_SORTED_PER_SEARCH = 50
_UNITS = re.compile(r"[a-z]+|[0-9]+|\w").findall


@dataclass(frozen=True, slots=True)
class Neighbours:
    twins: tuple[Entry, ...] = ()
    rivals: tuple[Entry, ...] = ()
    near: tuple[Entry, ...] = ()
    # Those of `near` that no longer hold if the change that a quoted text tells of is the latest.
    outdated: tuple[Entry, ...] = ()


class _Pool:
    """A word index of a few rows that the search index does not offer. It keeps the latest rows of each word."""

    def __init__(self, texts: Iterable[tuple[int, str]] = ()) -> None:
        self._rows: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_PER_WORD))
        self.size = 0
        self.add(texts)

    def add(self, texts: Iterable[tuple[int, str]]) -> None:
        for n, text in texts:
            self.size += 1
            for word in set(tokens(text)):
                self._rows[word].append(n)

    def entries(self, call: Call, text: str, limit: int) -> list[Entry]:
        """Those that share most words with `text`, if they are still in the catalog."""
        if not self.size:
            return []
        words = dict.fromkeys(tokens(text))
        shared = Counter(chain.from_iterable(self._rows.get(word, ()) for word in words))
        numbers = [n for n, count in shared.most_common(limit) if 4 * count >= len(words)]
        return list(call.catalog.numbered(numbers).values()) if numbers else []


def _trimmed(text: str) -> str:
    return fold(text).rstrip(".。").removeprefix("the ").replace("的", "").replace("不", "")


class _Sorted:
    """Stored texts sorted from either end, for the long tail of an import, where a search for each is too slow.

    A repeat or a rival begins or ends as the text does, so it stands next to it in one of the two orders.
    """

    def __init__(self, texts: Iterable[tuple[int, str]]) -> None:
        self._forward = sorted((_trimmed(text), n) for n, text in texts)
        self._backward = sorted((text[::-1], n) for text, n in self._forward)

    def entries(self, call: Call, text: str, limit: int) -> list[Entry]:
        if not self._forward:
            return []
        text = _trimmed(text)
        units, shares = set(_UNITS(text)), Counter[int]()
        for order, step in ((self._forward, 1), (self._backward, -1)):
            place = bisect(order, (text[::step], 0))
            for known, n in order[max(place - 1, 0) : place + 1]:
                others = set(_UNITS(known[::step]))
                shares[n] = 200 * len(units & others) // (len(units) + len(others) or 1)
        numbers = [n for n, share in shares.most_common(limit) if share >= 50]
        return list(call.catalog.numbered(numbers).values()) if numbers else []


@dataclass
class _Batch:
    """What one transaction has learned about one persona, so that a bulk write does not ask again."""

    seen: int
    count: int
    # The statements from before, where a bulk write is faster with an index of its own.
    stored: _Pool | _Sorted | None
    staged: _Pool = field(default_factory=_Pool)
    judged: int = 0
    given_up: _Pool | None = None


_batches: WeakKeyDictionary[Transaction, dict[str, _Batch]] = WeakKeyDictionary()


def _batch(call: Call, change: Transaction, persona: str) -> _Batch:
    batches = _batches.setdefault(change, {})
    if persona not in batches:
        count = call.catalog.count(persona, STATEMENTS)
        few = count <= (_POOLED_IN_BULK if call.actor.via == "import" else 0)
        batches[persona] = _Batch(change.counter, count, _Pool(_stored(call, change, persona)) if few else None)
    return batches[persona]


def _stored(call: Call, change: Transaction, persona: str) -> Iterable[tuple[int, str]]:
    query = f"SELECT n, text FROM entries WHERE persona = ? AND {OF_STATEMENTS} AND state IN {LIVE} AND +n <= ?"
    return call.catalog.rows(query, persona, change.counter)


def same_wording(call: Call, entry: Entry, mark: str) -> list[Row]:
    """Rows in any state with this text but for its spelling. A record matches only its own day, ref and speaker."""
    condition = "mark = ? AND +persona = ?"
    values: list[object] = [mark, entry.persona]
    if entry.kind in STATEMENTS:
        condition += f" AND (+{OF_STATEMENTS} OR +kind = 'proposal')"
    else:
        condition += " AND (+kind = ? AND +day = ? AND json_extract(meta, '$.ref') IS ? OR +kind = 'proposal')"
        values += [entry.kind, entry.day.isoformat(), entry.ref]
    # The mark leaves out signs that can matter, as in `x != 1`.
    return [
        row
        for row in call.catalog.where(condition, *values)
        if row.entry.id != entry.id and compare(row.entry.text, entry.text) == "same"
        if row.entry.kind == "proposal" or _same_matter(row.entry, entry)
    ]


def around(call: Call, change: Transaction, entry: Entry, exact: Iterable[Row] = ()) -> Neighbours:
    """Live statements near `entry`, those staged in this transaction included. `exact` are known to match."""
    candidates = {row.entry.id: row.entry for row in exact if row.entry.state in LIVE and row.entry.kind != "proposal"}
    if entry.kind in STATEMENTS and entry.state in LIVE:
        candidates |= {known.id: known for known in _candidates(call, change, entry)}
    twins, rivals, near = [], [], []
    for known in candidates.values():
        if known.id == entry.id or not _same_matter(known, entry):
            continue
        relation = compare(known.text, entry.text)
        if relation == "same" and entry.on and known.on not in (None, entry.on):
            relation = "conflict" if names_one_day(entry.text) else "distinct"
        if relation == "same" and _holds_as_long(known, entry, change.now.date()):
            twins.append(known)
        elif relation == "conflict" and _may_clash(known, entry, change.now.date()):
            rivals.append(known)
        else:
            near.append(known)
    outdated = (
        known
        for known in (near if entry.quote and call.actor.via != "import" else ())
        if overtakes(known.text, entry.text) and _may_clash(known, entry, change.now.date())
    )
    return Neighbours(tuple(twins), tuple(rivals), tuple(near), tuple(outdated))


def _candidates(call: Call, change: Transaction, entry: Entry) -> list[Entry]:
    batch, bulk = _batch(call, change, entry.persona), call.actor.via == "import"
    limit = _CANDIDATES_IN_BULK if bulk else _CANDIDATES
    if bulk and batch.judged == max(_COMPARED_IN_BULK, batch.count // _SORTED_PER_SEARCH):
        batch.stored = _Sorted(_stored(call, change, entry.persona))
    if batch.stored:
        found = batch.stored.entries(call, entry.text, limit)
    else:
        found = call.engine.search.nearest(entry.persona, entry.text, limit)
    # In a crowded vault the nearest all share the text's rarest words, which are just those that a rival lacks.
    if len(found) == limit and not bulk and (question := question_of(entry.text)):
        found = [*found, *call.engine.search.nearest(entry.persona, question, limit)]
    batch.judged += 1
    # Entries that bring their own source stood side by side in the vault that they were exported from.
    if bulk and (batch.judged > _COMPARED_IN_BULK or entry.by != "import"):
        return found
    query = f"SELECT n, text FROM entries WHERE n > ? AND +persona = ? AND +{OF_STATEMENTS} AND +state IN {LIVE}"
    if fresh := call.catalog.rows(query, batch.seen, entry.persona):
        batch.staged.add(fresh)
        batch.seen = fresh[-1][0]
    return [*found, *batch.staged.entries(call, entry.text, limit)]


def was_given_up(call: Call, change: Transaction, entry: Entry) -> bool:
    """Whether an archived or replaced memory says the same in other words, or came from the same quote."""
    batch = _batch(call, change, entry.persona)
    if batch.given_up is None:
        query = f"SELECT n, text FROM entries WHERE persona = ? AND {OF_STATEMENTS} AND state IN (?, ?)"
        latest = call.catalog.rows(
            f"{query} ORDER BY +n DESC LIMIT ?", entry.persona, "archived", "replaced", _GIVEN_UP_CHECKED
        )
        batch.given_up = _Pool(reversed(latest))
    return any(
        compare(known.text, entry.text) == "same" or (entry.quote and bare(known.quote or "") == bare(entry.quote))
        for known in batch.given_up.entries(call, entry.text, _CANDIDATES)
        if known.id != entry.replaces
    )


def _same_matter(known: Entry, new: Entry) -> bool:
    if (known.project, known.speaker) != (new.project, new.speaker):
        return False
    # A settled promise is over: the same words are a new promise.
    return new.due == known.due or (not known.outcome and None in (new.due, known.due))


def _holds_as_long(known: Entry, new: Entry, today: date) -> bool:
    if known.until and known.until < today and new.until != known.until:
        return False
    # 明天去医院, said again next month, is another visit.
    if known.day != new.day and absolute(new.text, known.day) != absolute(new.text, new.day):
        return False
    return new.since in (None, known.since) and new.until in (None, known.until)


def _may_clash(one: Entry, other: Entry, today: date) -> bool:
    return _overlap(one, other, today) and not _kept_both(one, other)


def _overlap(one: Entry, other: Entry, today: date) -> bool:
    """Whether both claim some day. With no dates, an entry is about now and what follows."""
    start = max(entry.since or min(today, entry.until or today) for entry in (one, other))
    end = min(entry.until or date.max for entry in (one, other))
    # One may end on the day that the other begins.
    return start < end or (start == end and (one.since, one.until) == (other.since, other.until))


def _kept_both(one: Entry, other: Entry) -> bool:
    return other.id in one.extra.get("beside", ()) or one.id in other.extra.get("beside", ())
