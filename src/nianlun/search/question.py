"""A query or a message, taken apart."""

import re
from dataclasses import dataclass, replace
from datetime import date

from nianlun.language.dates import Mention, find_dates
from nianlun.language.fold import fold
from nianlun.language.tokens import FUNCTION_CHARACTERS, is_unspaced, terms
from nianlun.search import cues
from nianlun.search.index import Index
from nianlun.search.postings import hashed

# Sizes are in Latin letters. A Chinese character says as much as three.
_SHORT = 110
_CLAUSE = 36
_MOST_CLAUSES = 10
_CLAUSE_CHARS = 140
# Of a text that is longer even without its repeated lines, the two ends are read, and the alarms between them.
_READ_CHARS = 9000
_ALARMS = ("error", "exception", "fail", "fatal", "panic", "错误", "失败", "异常")
_MOST_TERMS = 128
_EMBEDDED_CHARS = 320
_MOST_SPANS = 4
_CLAUSE_END = re.compile(r"(?<=[。!?;,\n])(?<![0-9],)|(?<=[a-z]\.) ")
_DIGITS = str.maketrans("", "", "0123456789")


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    folded: str
    terms: list[str]
    hashes: list[int]
    # The terms that name its topic: no filler, and no date.
    topic: frozenset[str]
    # Empty for a short text, which is taken whole.
    clauses: list[str]
    # First and last days, as ordinals.
    spans: list[tuple[int, int]]
    # The same words read as dates to come.
    spans_ahead: list[tuple[int, int]]

    @property
    def wording(self) -> str:
        """What is embedded: Simplified characters, as most memories have, but capitals as they were typed."""
        return (self.text if self.text.isascii() else self.folded)[:_EMBEDDED_CHARS]

    @property
    def is_wide(self) -> bool:
        return len(self.terms) > _MOST_TERMS or len(self.clauses) > _MOST_CLAUSES

    def shows(self, cue: cues.Cue) -> bool:
        return cues.shows(self.folded, cue)


def size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def topic_of(folded: str) -> frozenset[str]:
    """A pair that holds a function character mostly straddles two words."""
    found = terms(cues.without_filler(folded))
    return frozenset(
        term
        for term in found
        if not is_unspaced(term) or (FUNCTION_CHARACTERS.isdisjoint(term) and not cues.LIGHT.issuperset(term))
    )


def parse(text: str, today: date) -> Question:
    text = _readable(text.strip())
    folded = rest = fold(text)
    short = size(text) <= _SHORT
    # In a long message a date is a detail of the story, or a log's timestamp.
    mentions = find_dates(folded, today)[:_MOST_SPANS] if size(text) <= 2 * _SHORT else []
    for mention in mentions:
        rest = rest[: mention.start] + " " * (mention.end - mention.start) + rest[mention.end :]
    ahead = find_dates(folded, today, "future")[:_MOST_SPANS] if mentions else []
    found = list(dict.fromkeys(terms(folded)))
    clauses = [] if short else _clauses(folded)
    hashes = [hashed(term) for term in found]
    return Question(text, folded, found, hashes, topic_of(rest), clauses, _spans(mentions), _spans(ahead))


def _spans(mentions: list[Mention]) -> list[tuple[int, int]]:
    return [(mention.first.toordinal(), mention.last.toordinal()) for mention in mentions]


def narrowed(question: Question, index: Index) -> Question:
    """A long text cut down to the terms that are rarest in the index, and the clauses that hold most of them."""
    counts = index.frequencies(question.hashes)
    known = sorted((count, place) for place, count in enumerate(counts) if count)[:_MOST_TERMS]
    worth = {question.terms[place]: len(question.terms[place]) / count for count, place in known}
    clauses = question.clauses
    if len(clauses) > _MOST_CLAUSES:
        # What the writer wants is mostly said first or last.
        first, *middle, last = clauses
        middle.sort(key=lambda clause: -sum(worth.get(term, 0) for term in set(terms(clause))) - _is_alarm(clause))
        clauses = [first, *middle[: _MOST_CLAUSES - 2], last]
    return replace(question, terms=list(worth), hashes=[question.hashes[place] for _, place in known], clauses=clauses)


def _readable(text: str) -> str:
    if len(text) <= _READ_CHARS // 8:
        return text
    # Lines of a log that differ only in their numbers say one thing.
    lines = text.splitlines()
    shapes = (line.encode("utf-8", "replace").translate(None, b"0123456789abcdef") for line in lines)
    text = "\n".join(dict(zip(shapes, lines, strict=True)).values())
    if len(text) <= _READ_CHARS:
        return text
    third = _READ_CHARS // 3
    alarms = [line[:_CLAUSE_CHARS] for line in text[third:-third].lower().splitlines() if _is_alarm(line)]
    return "\n".join([text[:third], "\n".join(alarms)[: third - 2], text[-third:]])


def _is_alarm(line: str) -> bool:
    return any(map(line.__contains__, _ALARMS))


def _clauses(folded: str) -> list[str]:
    found, current = [], ""
    for piece in _CLAUSE_END.split(folded):
        current += piece + " " * piece.endswith(".")
        if size(current) >= _CLAUSE:
            found += [current[at : at + _CLAUSE_CHARS].strip() for at in range(0, len(current), _CLAUSE_CHARS)]
            current = ""
    if size(current) >= _CLAUSE // 3:
        found.append(current.strip())
    found = list({clause.translate(_DIGITS): clause for clause in found if clause}.values())
    return found if len(found) > 1 else []
