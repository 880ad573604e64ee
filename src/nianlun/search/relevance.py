"""Whether anything is worth injecting for a message, and which of the ranked rows are.

A high rank says nothing about that: some memory is always the closest. So this looks at absolute evidence.
"""

from dataclasses import replace
from datetime import date

import numpy as np

from nianlun.language.fold import bare
from nianlun.language.tokens import is_unspaced, spellings
from nianlun.search.index import Index
from nianlun.search.meaning import Sense
from nianlun.search.postings import Array
from nianlun.search.question import Question, parse, size, topic_of
from nianlun.search.ranking import Ranking

_LEADERS = 3
# Evidence is the best cosine, plus these shares of how personal the message is and of how much of it is matched.
_PERSONAL, _COVERED, _SPEAKS_OF_SELF = 0.6, 0.28, 0.06
# Being personal is not enough: a memory must fit as well.
_MOST_PERSONAL = 0.1
_ENOUGH = 0.735
# If no cosine reaches this, a shared word brings its own rows and none besides.
_ALIKE = 0.57
# Among many memories some are close by chance: this much more is asked for each tenfold past `_FEW`.
_CROWD, _FEW = 0.02, 150
# A shared name counts for it. Turns of old chats count against it, since any chat resembles another.
_NAMES, _CHATTY = 0.06, 0.06
_EXERCISE = 0.12
# What words alone must cover: of any message, of one about the speaker, and of one clause of a long message.
_COVERS, _COVERS_OF_SELF, _COVERS_OF_CLAUSE = 0.5, 0.2, 0.35
_WHOLE, _RARE = 0.95, 3.0
_BEHIND_THE_BEST, _COSINE_BEHIND = 2.0, 0.1
_FOLLOW_UP_SIZE = 36


def after(previous: str, question: Question, today: date) -> Question:
    """A follow-up with the topic of the message before. Its own words also count as a clause by themselves."""
    both = parse(f"{previous}\n{question.text}", today)
    clauses = [question.folded] if question.topic else []
    if question.spans:
        both = replace(both, spans=question.spans, spans_ahead=question.spans_ahead)
    return replace(both, clauses=clauses)


def is_idle(question: Question) -> bool:
    """Whether it has no topic and asks about no date: 好的, go on."""
    if len(question.topic) == 1 and len(min(question.topic)) == 1 and len(bare(question.text)) > 2:
        # One character left of a longer phrase is mostly its verb: 换一个.
        return not (question.spans or question.shows("asks") or question.shows("self"))
    return not question.topic and not (question.spans and question.shows("happenings"))


def follows_up(question: Question) -> bool:
    """Whether it is too short to stand alone: 那端口呢, how old is she?, 几点?"""
    if size(question.text) > _FOLLOW_UP_SIZE:
        return False
    return question.shows("follow_up") or (len(question.topic) <= 1 and question.shows("asks"))


def worthwhile(index: Index, question: Question, ranking: Ranking, sense: Sense | None) -> Array:
    """The places in the ranking that are worth injecting."""
    if not len(ranking.rows):
        return ranking.rows
    near = ranking.scores >= ranking.scores[0] - _BEHIND_THE_BEST
    if question.spans and question.shows("happenings") and len(question.topic) <= 3 and ranking.dated.any():
        return np.flatnonzero(ranking.dated)
    if sense and sense.model.bearings.is_small_talk(sense.vectors[0]) and bare(question.text) not in question.topic:
        return ranking.rows[:0]
    by_words = _by_words(index, question, ranking, strict=bool(ranking.cosines[0, 0]))
    cosines = ranking.cosines.max(axis=0)
    if sense and cosines.max() > _ALIKE and _evidence(index, question, ranking, sense) > 0:
        return np.flatnonzero(by_words | near & (cosines >= cosines.max() - _COSINE_BEHIND))
    return np.flatnonzero(by_words & near)


def _evidence(index: Index, question: Question, ranking: Ranking, sense: Sense) -> float:
    """Above zero when the best rows fit the message well enough."""
    bearings, vector = sense.model.bearings, sense.vectors[0]
    found = float(ranking.cosines[0, :_LEADERS].max() + _COVERED * ranking.covers[:_LEADERS].max())
    found += min(_PERSONAL * bearings.personal(vector) + _SPEAKS_OF_SELF * question.shows("self"), _MOST_PERSONAL)
    leaders = ranking.holds[:, :_LEADERS][:, index["chat"][ranking.rows[:_LEADERS]] == 0]
    shared = question.topic.intersection(question.terms[place] for place in np.flatnonzero(leaders.any(axis=1)))
    spelled = {} if question.clauses else spellings(question.folded)
    # Names are mostly words that the encoder's vocabulary lacks.
    names = (term for term in shared if len(term) > 1 and not sense.model.encoder.knows(spelled.get(term, term)))
    if not question.clauses and any(names):
        found += _NAMES
    if not leaders.shape[1] and not ranking.spoken[0]:
        found -= _CHATTY
    found -= _EXERCISE * question.shows("exercise")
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
    if question.shows("self"):
        sure |= standing & (ranking.covers >= _COVERS)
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
