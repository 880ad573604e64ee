"""Whether anything is worth injecting for a message, and which of the ranked rows are.

A high rank says nothing about that: some memory is always the closest. So this looks at absolute evidence.
"""

import tomllib
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np

from nianlun.language.tokens import is_unspaced, spellings
from nianlun.search.encoder import Encoder, Floats
from nianlun.search.index import Index
from nianlun.search.postings import Array
from nianlun.search.question import Question, parse, size, topic_of
from nianlun.search.ranking import Ranking

_LEADERS = 3
# Evidence is the best cosine, plus these shares of how personal the message is and of how much of it is matched.
_PERSONAL, _COVERED, _SPEAKS_OF_SELF = 0.6, 0.28, 0.06
_ENOUGH = 0.74
# Among many memories some are close by chance: this much more is asked for each tenfold past `_FEW`.
_CROWD, _FEW = 0.02, 150
# A shared name counts for it. Turns of old chats count against it, since any chat resembles another.
_NAMES, _CHATTY = 0.06, 0.06
_SMALL_TALK = 0.85
# What words alone must cover: of any message, of one about the speaker, and of one clause of a long message.
_COVERS, _COVERS_OF_SELF, _COVERS_OF_CLAUSE = 0.6, 0.3, 0.5
_WHOLE, _RARE = 0.95, 3.0
_BEHIND_THE_BEST, _COSINE_BEHIND = 1.6, 0.16
_FOLLOW_UP_SIZE = 36


class Bearings:
    """Where personal messages, general questions and small talk lie for this encoder."""

    def __init__(self, encoder: Encoder) -> None:
        examples = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
        personal, general = (encoder.embed(examples[sort]).mean(axis=0) for sort in ("personal", "general"))
        self._encoder = encoder
        self._axis = (personal - general) / np.linalg.norm(personal - general)
        self._middle = float(self._axis @ (personal + general)) / 2
        self._small_talk = encoder.embed(examples["small_talk"])

    def personal(self, vector: Floats) -> float:
        """Above zero for a message about the user's own affairs, below for one that anybody might send."""
        return float(self._axis @ vector) - self._middle

    def is_uncommon(self, term: str, question: Question) -> bool:
        """Whether it is a word that the encoder's vocabulary lacks, as names mostly are."""
        return len(term) > 1 and not self._encoder.knows(spellings(question.folded).get(term, term))

    def is_small_talk(self, vector: Floats) -> bool:
        return bool((self._small_talk @ vector).max() > _SMALL_TALK)


@lru_cache(maxsize=1)
def bearings_of(encoder: Encoder) -> Bearings:
    return Bearings(encoder)


def after(previous: str, question: Question, today: date) -> Question:
    """A follow-up with the topic of the message before. Its own words also count as a clause by themselves."""
    both = parse(f"{previous}\n{question.text}", today)
    clauses = [question.folded] if question.topic else []
    if question.spans:
        both = replace(both, spans=question.spans, spans_ahead=question.spans_ahead)
    return replace(both, clauses=clauses)


def is_idle(question: Question) -> bool:
    """Whether it has no topic and asks about no date: 好的, go on."""
    return not question.topic and not (question.spans and (question.shows("happenings") or question.shows("asks")))


def follows_up(question: Question) -> bool:
    """Whether it is too short to stand alone: 那端口呢, how old is she?, 几点?"""
    if size(question.text) > _FOLLOW_UP_SIZE:
        return False
    return question.shows("follow_up") or (len(question.topic) <= 1 and question.shows("asks"))


def worthwhile(
    index: Index, question: Question, ranking: Ranking, bearings: Bearings | None, vector: Floats | None
) -> Array:
    """The places in the ranking that are worth injecting."""
    if not len(ranking.rows):
        return ranking.rows
    near = ranking.scores >= ranking.scores[0] - _BEHIND_THE_BEST
    if question.spans and question.shows("happenings") and len(question.topic) <= 3 and ranking.dated.any():
        return np.flatnonzero(ranking.dated)
    by_words = _by_words(index, question, ranking, strict=bool(ranking.cosines[0, 0]))
    if bearings and vector is not None and _evidence(index, question, ranking, bearings, vector) > 0:
        cosines = ranking.cosines.max(axis=0)
        return np.flatnonzero(by_words | near & (cosines >= cosines.max() - _COSINE_BEHIND))
    return np.flatnonzero(by_words & near)


def _evidence(index: Index, question: Question, ranking: Ranking, bearings: Bearings, vector: Floats) -> float:
    """Above zero when the best rows fit the message well enough."""
    if bearings.is_small_talk(vector):
        return -1
    found = float(ranking.cosines[0, :_LEADERS].max() + _COVERED * ranking.covers[:_LEADERS].max())
    found += _PERSONAL * bearings.personal(vector) + _SPEAKS_OF_SELF * question.shows("self")
    leaders = ranking.holds[:, :_LEADERS][:, index["chat"][ranking.rows[:_LEADERS]] == 0]
    shared = [question.terms[place] for place in leaders.any(axis=1).nonzero()[0].tolist()]
    if not question.clauses and any(bearings.is_uncommon(term, question) for term in shared if term in question.topic):
        found += _NAMES
    if not leaders.shape[1] and not ranking.spoken[0]:
        found -= _CHATTY
    return found - _ENOUGH - _CROWD * float(np.log10(max(index.count / _FEW, 1)))


def _by_words(index: Index, question: Question, ranking: Ranking, *, strict: bool) -> Array:
    """Rows whose words alone make the case. With a cosine to go by, only a whole match or an identifier does."""
    standing = index["chat"][ranking.rows] == 0
    identifiers = np.array([_is_identifier(term) for term in question.terms], bool) & (ranking.rarity > _RARE)
    sure: Array = ranking.holds[identifiers].any(axis=0)
    if strict:
        sure |= standing & (ranking.covers > _WHOLE)
        return sure
    words = np.array([term in question.topic and len(term) > 1 for term in question.terms], bool)
    shared = ranking.holds[words].sum(axis=0)
    needed = _COVERS_OF_SELF if question.shows("self") else _COVERS
    sure |= standing & ((ranking.covers > _WHOLE) | (shared > 0) & (ranking.covers >= needed))
    sure |= (shared + ranking.spoken >= 3) & (ranking.covers >= _COVERS)
    for clause in question.clauses:
        topic = topic_of(clause)
        inside = np.array([term in topic for term in question.terms], bool)
        held = ranking.holds[inside].sum(axis=0)
        sure |= standing & (held >= _COVERS_OF_CLAUSE * len(topic)) & (ranking.holds[inside & words].sum(axis=0) >= 2)
    return sure


def _is_identifier(term: str) -> bool:
    """A name that nobody says by chance, such as settle_done_v2 or 10.0.0.7. Plain numbers and x-ray are not."""
    if is_unspaced(term) or len(term) < 5:
        return False
    coded = any(c.isdigit() for c in term) and (term[0].isalpha() or term.count(".") >= 3)
    return coded or "_" in term
