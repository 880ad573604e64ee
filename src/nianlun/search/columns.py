"""What the index keeps of a memory: its terms, and the few numbers that ranking needs."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from itertools import count
from typing import Any

import numpy as np

from nianlun.language.tokens import terms, tokens
from nianlun.model import limits
from nianlun.model.entry import MEMORY_KINDS, STATES, Kind, State
from nianlun.search import cues
from nianlun.search.postings import COUNT_BITS, MOST_COUNTED, Array, Postings, hashed

SELECTED = "n, kind, state, at, day, project, text, meta"
Record = tuple[int, str, str, float, str, str | None, str, str]
Columns = dict[str, Array]

# A row's `sort` is its state and its kind in one byte.
DROPPED = 255
NEVER = date.max.toordinal()
_SKETCH_WORDS = 4
_TYPES = {
    "n": np.int64,
    "sort": np.uint8,
    "at": np.float64,
    "day": np.int32,
    # A day that it speaks of, or 0.
    "about": np.int32,
    "until": np.int32,
    "length": np.float32,
    # Hashes, or 0: of the text that is embedded, of the project, and of a turn's chat and speaker.
    "key": np.int64,
    "project": np.int64,
    "chat": np.int64,
    "speaker": np.int64,
    "manner": np.uint8,
}
# Memories and queries speak of "the user" all the time, without asking for the user's own turns.
_ROLES = ("user", "assistant", "用户", "助手")
_FULL_DATE = re.compile(r"(?<!\d)(\d{4}) ?[-年/] ?(\d\d?) ?[-月/] ?(\d\d?)")


def _sort(kind: Any, state: Any) -> int:
    return STATES.index(state) * len(MEMORY_KINDS) + MEMORY_KINDS.index(kind)


@cache
def _table(kinds: frozenset[Kind], states: frozenset[State]) -> Array:
    table = np.zeros(DROPPED + 1, bool)
    table[[_sort(kind, state) for kind in kinds.intersection(MEMORY_KINDS) for state in states]] = True
    return table


def among(sorts: Array, kinds: Collection[Kind] = MEMORY_KINDS, states: Collection[State] = STATES) -> Array:
    """Which of these rows are of one of the kinds and in one of the states."""
    return _table(frozenset(kinds), frozenset(states)).take(sorts)


def link_term(id: str) -> int:
    """The term of every entry that links to `id`. No text can spell it."""
    return hashed(f"\0{id}")


def _project_key(project: str | None) -> int:
    """Of `app@3f2a1c`: the name's hash in the upper half, and the place's in the lower."""
    name, _, place = (project or "").partition("@")
    return hashed(name.casefold()) >> 32 << 32 | (hashed(place) & 0xFFFFFFFF if place else 0) if name else 0


def in_project(keys: Array, project: str) -> Array:
    """A bare name, whether asked for or stored, stands for every project of that name."""
    wanted = _project_key(project)
    found: Array = keys >> 32 == wanted >> 32
    return found & ((keys == wanted) | (keys & 0xFFFFFFFF == 0)) if "@" in project else found


def within(days: Array, spans: Sequence[tuple[int, int]], later: int = 0) -> Array:
    inside: Array = np.logical_or.reduce([(days >= first) & (days <= last + later) for first, last in spans])
    return inside


def embedded_text(text: str, meta: Mapping[str, Any]) -> str:
    lead, text = meta.get("speaker") or meta.get("title"), text[: limits.ENTRY_CHARS]
    return f"{lead}: {text}" if lead else text


@lru_cache(maxsize=64)
def _speaker_key(speaker: str) -> int:
    """The term by which a question would name them: a first name, or the last two characters."""
    found = [] if speaker.casefold() in _ROLES else tokens(speaker)
    return hashed(found[0] if speaker.isascii() else found[-1]) if found else 0


def _ordinal(day: str) -> int:
    return date.fromisoformat(day).toordinal()


def _about(text: str, meta: Mapping[str, Any]) -> int:
    if "due" in meta:
        return _ordinal(meta["due"])
    if found := _FULL_DATE.search(text):
        with suppress(ValueError):
            return date(*map(int, found.groups())).toordinal()
    return 0


def describe(records: Sequence[Record], first_row: int) -> tuple[Columns, Postings]:
    places: dict[str, int] = defaultdict(count().__next__)
    occurrences: list[int] = []
    sizes, values = [], []
    for n, kind, state, at, day, project, whole, source in records:
        # Only a line typed by hand can be longer than the limit.
        text, meta = whole[: limits.ENTRY_CHARS], json.loads(source)
        labels = (meta.get("title", ""), meta.get("summary", ""), *meta.get("tags", ()), *meta.get("words", ()))
        found = terms("\n".join((text, *labels)))
        length = len(found)
        found += [f"\0{to}" for _, to in meta.get("links", ())]
        occurrences += map(places.__getitem__, found)
        sizes.append(len(found))
        spoken = kind == "conversation"
        values.append((
            n, _sort(kind, state), at, _ordinal(day), _about(text, meta),
            _ordinal(meta["until"]) if "until" in meta else NEVER, length,
            hashed(embedded_text(text, meta)), _project_key(project),
            hashed(meta.get("chat") or day) if spoken else 0,
            _speaker_key(meta.get("speaker", "")) if spoken else 0,
            cues.manner(text) if spoken else 0,
        ))  # fmt: skip
    table = np.array(values, list(_TYPES.items()))
    columns = {name: table[name] for name in _TYPES}
    hashes = np.fromiter(map(hashed, places), np.int64, len(places))
    known, ranks = np.unique(hashes, return_inverse=True)
    pairs, counts = np.unique(
        ranks[np.array(occurrences, np.intp)] << 32 | np.repeat(np.arange(len(records)), sizes), return_counts=True
    )
    places_of, rows = pairs >> 32, pairs & 0xFFFFFFFF
    columns["sketch"] = _sketches(len(records), rows, known[places_of])
    keys = places_of << 32 | (rows + first_row) << COUNT_BITS | np.minimum(counts, MOST_COUNTED)
    return columns, Postings.from_keys(known, keys)


def _sketches(size: int, rows: Array, hashes: Array) -> Array:
    """Each term flips one bit, so two rows differ in about as many bits as they do in terms."""
    sketches = np.zeros(size * _SKETCH_WORDS, np.uint64)
    bits = np.uint64(1) << (hashes & 63).astype(np.uint64)
    np.bitwise_xor.at(sketches, rows * _SKETCH_WORDS + (hashes >> 6) % _SKETCH_WORDS, bits)
    return sketches.reshape(size, _SKETCH_WORDS)
