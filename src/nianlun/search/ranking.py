"""Ranking: a cheap score for every row, then a careful one for the best of them.

A score of 1 is what the best match by words is worth. The weights are set by hand.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nianlun.language.tokens import terms
from nianlun.model.entry import RECORDS, Kind, State
from nianlun.search import cues, twins
from nianlun.search.columns import among, within
from nianlun.search.index import Index
from nianlun.search.meaning import Sense
from nianlun.search.postings import Array, hashed
from nianlun.search.question import Question
from nianlun.search.space import Space
from nianlun.search.words import Words, best, windows

_POOL = 100
_DIARY: tuple[Kind, ...] = ("diary",)
_REPLACED: tuple[State, ...] = ("replaced",)

# Words. Terms that are not part of the topic, and single characters, say less than their rarity suggests.
_OFF_TOPIC, _CHARACTER = 0.5, 0.8
_WHOLE_TOPIC = 1.0

# Meaning. For each standard deviation: of the plain cosine, of the centred one, and of the best clause's.
_PLAIN, _CENTRED, _CLAUSE = 0.15, 0.1, 0.2
_BLAND = 2.5
# A row that still waits for its vector is taken to mean what its words suggest.
_UNEMBEDDED = 1.5
# Below this cosine, a row that shares no word, date or speaker with the query is no match at all.
_FAINT = 0.45

# Time. A standing fact outranks a record of one day, unless the question is about an occasion.
_STANDING, _SAME_OCCASION = 0.6, 0.8
_DATE, _DATE_OF_STANDING = 2.5, 0.4
# People tell of a day in the days after it.
_TOLD_AFTERWARDS, _DAYS_AFTERWARDS = 0.6, 8

# Dialogue. The shares are of the turn itself, the two before it and the two after.
_MEANING_AROUND = np.array([0.6, 0.3, 0.15, 0.15, 0.1], np.float32)
_SPEAKER = 0.8
_SESSION_WORDS, _SESSION_MEANING = 0.3, 0.4
_MANNER = {cues.QUESTION: -0.3, cues.DATED: 0.25, cues.OWN: 0.15, cues.ADDRESSED: -0.2}
_TELLS_WHEN, _LENGTH = 0.2, 0.15

# The second hop.
_LIKE_THE_BEST, _BEST_FEW = 1.0, 5
_WORDS_OF_THE_BEST, _HOP_CHARS, _HOP_POSTINGS = 0.3, 200, 4000


@dataclass(frozen=True, slots=True)
class Ranking:
    """The best rows in order. The last axis of every other array runs beside them."""

    rows: Array
    scores: Array
    # Whether each term of the question is in the row.
    holds: Array
    # The share of the question's topic that the row holds, with rare terms counting more.
    covers: Array
    # With the whole question, then with each clause. Zero without a vector.
    cosines: Array
    dated: Array
    spoken: Array
    rarity: Array
    # The replaced memories that fit best, whether allowed or not.
    replaced: Array


def rank(
    index: Index, question: Question, sense: Sense | None, allowed: Array, count: int, text_of: Callable[[int], str]
) -> Ranking:
    weights = [
        _OFF_TOPIC if term not in question.topic else _CHARACTER if len(term) == 1 else 1 for term in question.terms
    ]
    words = Words(index, question.hashes, weights)
    by_words = words.scores()
    top_words = float((by_words * allowed).max()) or 1.0
    by_words /= top_words
    by_meaning, cosines = _by_meaning(index, sense, by_words)
    by_date, by_speaker = _by_date(index, question), _by_speaker(index, question, words)
    occasion = bool(question.spans) or question.shows("event")
    standing = np.float32(0 if occasion else _STANDING if sense else _STANDING / 4)
    by_facts = by_date + by_speaker + standing * ~among(index["sort"], RECORDS)
    rough = by_words + by_meaning + by_facts
    found = (by_words > 0) | (cosines[0] > _FAINT) | (by_date > 0) | (by_speaker > 0)
    replaced = np.flatnonzero(among(index["sort"], states=_REPLACED) & found)
    rows = twins.uncrowded(index, rough, np.flatnonzero(allowed & found), max(_POOL, 2 * count), count)
    if index.has_turns:
        rows = np.unique(np.concatenate([rows, windows(index, rows[: _POOL // 4]).ravel()]))
        rows = rows[(rows >= 0) & allowed[rows]]
    if index.has_turns and index["chat"][rows].any():
        scores, counts = _in_dialogue(index, question, words, rows, by_meaning)
    else:
        scores, counts = by_words[rows] + by_meaning[rows], words.counts(rows)
    covers = _covers(index, question, words, counts, by_speaker[rows] > 0)
    scores = scores + by_facts[rows] + _WHOLE_TOPIC * covers**2
    if occasion and not question.spans and len(rows):
        scores += _SAME_OCCASION * _same_occasion(index, rows, scores)
    if sense and len(rows) > _BEST_FEW:
        scores -= _BLAND * sense.space.blandness(rows, sense.model.bearings)
        scores += _LIKE_THE_BEST * _like_the_best(sense.space, rows, scores)
    if len(rows) > _BEST_FEW:
        scores += _WORDS_OF_THE_BEST * _sharing_words(index, rows, scores.argmax(), text_of)
    order = best(scores, count + _POOL // 2)
    scores = twins.demoted(index, rows[order], scores[order], count)
    again = (-scores).argsort(kind="stable")[:count]
    order, rows = order[again], rows[order[again]]
    return Ranking(
        rows, scores[again], counts[:, order] > 0, covers[order], cosines[:, rows], by_date[rows] > 0,
        by_speaker[rows] > 0, words.rarity, replaced[best(rough[replaced], _BEST_FEW)],
    )  # fmt: skip


def _by_meaning(index: Index, sense: Sense | None, by_words: Array) -> tuple[Array, Array]:
    if not sense:
        return np.zeros(index.size, np.float32), np.zeros((1, index.size), np.float32)
    space = sense.space
    close = space.closeness(sense.vectors)
    centred = space.standard(close.centred)
    scores = _PLAIN * space.standard(close.cosine[:1])[0] + _CENTRED * centred[0] + _CLAUSE * centred.max(axis=0)
    scores[space.missing] = _UNEMBEDDED * by_words[space.missing]
    close.cosine[:, space.missing] = 0
    return scores, close.cosine


def _by_date(index: Index, question: Question) -> Array:
    """A record belongs to its day. A standing fact merely was noted on it, unless it speaks of that day."""
    if not question.spans:
        return np.zeros(index.size, np.float32)
    on_the_day = within(index["day"], question.spans)
    scores = np.where(among(index["sort"], RECORDS), np.float32(1), np.float32(_DATE_OF_STANDING)) * on_the_day
    if index.has_turns:
        told = within(index["day"], question.spans, _DAYS_AFTERWARDS) & (index["chat"] != 0)
        scores[told & ~on_the_day] = _TOLD_AFTERWARDS
    scores[within(index["about"], question.spans + question.spans_ahead)] = 1
    # The more else a message says, the less it is about the date.
    weight = _DATE if question.shows("happenings") else _DATE / max(1, len(question.topic) / 4)
    weighted: Array = scores * np.float32(weight)
    return weighted


def _by_speaker(index: Index, question: Question, words: Words) -> Array:
    if len(words.named) != 1:
        return np.zeros(index.size, np.float32)
    scores: Array = (index["speaker"] == question.hashes[words.named[0]]) * np.float32(_SPEAKER)
    return scores


def _in_dialogue(index: Index, question: Question, words: Words, rows: Array, by_meaning: Array) -> tuple[Array, Array]:
    """Scores by words and meaning in which a turn draws on the turns around it; and each row's own counts."""
    window = windows(index, rows)
    counts = words.counts(window)
    turns = index["chat"][rows] != 0
    around = (by_meaning[window] * (window >= 0) * _MEANING_AROUND[:, None]).sum(axis=0)
    own, sessions = by_meaning[rows], index["session"][rows]
    session_best = np.where(sessions[:, None] == sessions, own, 0).max(axis=1) if len(rows) < 8 * _POOL else own
    manner = index["manner"][rows]
    extra = sum(weight * (manner & flag > 0) for flag, weight in _MANNER.items())
    extra += _LENGTH * np.log((1 + index["length"][rows]) / (1 + index.total_length / index.count)).clip(max=1)
    if question.shows("when"):
        extra += _TELLS_WHEN * (manner & cues.DATED > 0)
    # Without the encoder, words and the speaker are all that these have to stay in proportion to.
    extra *= 1 if by_meaning.any() else 0.5
    # The session's share only ever subtracts, so that turns do not outbid memories that have no session.
    extra += _SESSION_WORDS * (_scaled(words.in_session(rows)) - 1)
    extra += _SESSION_MEANING * (session_best - session_best.max())
    scores = _scaled(words.in_window(window, counts)) + np.where(turns, around + extra, own)
    return scores, counts[:, 0]


def _scaled(scores: Array) -> Array:
    scaled: Array = scores / (scores.max() or 1)
    return scaled


def _covers(index: Index, question: Question, words: Words, counts: Array, spoken: Array) -> Array:
    weights = words.rarity * np.array([term in question.topic for term in question.terms], bool)
    unlisted = len(question.topic) - np.count_nonzero(weights)
    holds = counts > 0
    holds[words.named] |= spoken
    covers: Array = weights @ holds / (weights.sum() + unlisted * np.log(index.count + 2) or 1)
    return covers


def _same_occasion(index: Index, rows: Array, scores: Array) -> Array:
    """If the best match is a diary line, so are the others of that day and of the days on either side."""
    diary, days, leader = among(index["sort"][rows], _DIARY), index["day"][rows], scores.argmax()
    same: Array = diary & diary[leader] & (np.abs(days - days[leader]) <= 1)
    return same / max(1, same.sum() / _BEST_FEW)


def _sharing_words(index: Index, rows: Array, leader: np.intp, text_of: Callable[[int], str]) -> Array:
    """A second hop by words: the best match may give the name under which the rest of the answer is kept."""
    hashes = [hashed(term) for term in dict.fromkeys(terms(text_of(rows[leader])[:_HOP_CHARS]))]
    gains = Words(index, hashes, budget=_HOP_POSTINGS).scores()[rows]
    own, gains[leader] = gains[leader], 0
    gains[leader] = gains.max()
    # Measured against the nearest row, unless even that shares little.
    scaled: Array = gains / (max(gains[leader], own / 4) or 1)
    return scaled


def _like_the_best(space: Space, rows: Array, scores: Array) -> Array:
    """A second hop: what resembles the best few matches is likelier to belong with them."""
    leaders = best(scores, _BEST_FEW)
    vectors = space.centred(rows)
    alike = np.einsum("ik,jk->ij", vectors[leaders], vectors)
    # A leader gains as much as its nearest neighbour does, not its perfect likeness to itself.
    own = (np.arange(_BEST_FEW), leaders)
    alike[own] = 0
    alike[own] = alike.max(axis=1)
    shares = np.exp(2 * (scores[leaders] - scores[leaders[0]]))
    gains: Array = shares @ alike / shares.sum()
    return gains
