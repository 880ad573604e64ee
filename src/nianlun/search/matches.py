"""From ranked rows to matches: what needs the entries themselves. Fading, links, corrections and reasons."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from nianlun.language.fold import fold
from nianlun.language.tokens import is_unspaced, spellings, terms
from nianlun.model.entry import RECORDS, Entry
from nianlun.model.words import say
from nianlun.search.columns import link_term
from nianlun.search.index import Index
from nianlun.search.postings import Array, hashed
from nianlun.search.question import Question, topic_of
from nianlun.search.ranking import Ranking
from nianlun.search.usage import UNUSED, Usage, strength
from nianlun.search.words import rarity
from nianlun.store.catalog import Catalog
from nianlun.store.store import Store

# Small beside what a good match scores, so these only decide between rows that fit about equally.
_FRESH, _IMPORTANT, _NO_LONGER_TRUE = 0.15, 0.04, 0.6
_TIRED, _SHOWN_FREELY, _MOST_TIRED = 0.15, 2, 0.6
_LINKING, _LINKED_KEEPS, _MOST_LINKED = 2, 0.7, 3
_SAYS_THE_OLD = 0.4
# How memories name the user, which says nothing about what changed.
_ANYBODY = ("用", "户", "用户", "user")
_CLOSE_IN_MEANING = 0.6
_WORDS_NAMED = 4


@dataclass(frozen=True, slots=True)
class Match:
    entry: Entry
    score: float
    why: str = ""
    # It was replaced, its period has ended, or it is a record of something that was corrected later.
    outdated: bool = False


class Matches:
    """The entries behind one ranking. Made and used under the catalog's lock."""

    def __init__(self, store: Store, usage: Usage, index: Index, question: Question, ranking: Ranking) -> None:
        self._catalog, self._half_lives = store.catalog, store.settings.half_life
        self._usage, self._index, self._question, self._ranking = usage, index, question, ranking
        self._spellings = spellings(question.folded)

    def at(self, places: Array, allowed: Array, now: datetime, limit: int, *, injecting: bool) -> list[Match]:
        ranking = self._ranking
        entries = zip(places.tolist(), entries_at(self._catalog, self._index, ranking.rows[places]), strict=True)
        found = {place: entry for place, entry in entries if entry}
        uses = self._usage.of(list(found.values()))
        corrections = self._corrections() if any(entry.kind in RECORDS for entry in found.values()) else []
        scores, notes = {}, {}
        for place, entry in found.items():
            use = uses.get(entry.id, UNUSED)
            score = float(ranking.scores[place]) + _FRESH * strength(entry, use, self._half_lives, now)
            score += _IMPORTANT * (min(max(entry.importance, 1), 5) - 3)
            if injecting:
                score -= min(_TIRED * max(use.heat_at(now.timestamp()) - _SHOWN_FREELY, 0), _MOST_TIRED)
            if note := self._outdated(entry, corrections, now):
                notes[place] = note
                score -= _NO_LONGER_TRUE * (not self._question.shows("past") and not ranking.dated[place])
            if not (note and injecting):
                scores[place] = score
        matches = [
            Match(found[place], scores[place], self._why(place, notes.get(place)), place in notes)
            for place in sorted(scores, key=lambda place: -scores[place])[:limit]
        ]
        return self._with_links(matches, allowed, now)[:limit]

    def _with_links(self, matches: list[Match], allowed: Array, now: datetime) -> list[Match]:
        """What the best matches link to, or are linked from, follows close behind them."""
        known = {match.entry.id: match for match in matches}
        for leader in matches[:_LINKING]:
            source, score = leader.entry, leader.score - (1 - _LINKED_KEEPS) * abs(leader.score)
            ends = (self._catalog.row(source.persona, id) for _, id in source.links[:_MOST_LINKED])
            rows = linking_to(self._index, source.id)[-_MOST_LINKED:]
            if source.links:
                rows = np.concatenate([rows, self._index.rows_of([end.n for end in ends if end])])
            for entry in entries_at(self._catalog, self._index, rows[allowed[rows]]):
                if entry and entry.id in known:
                    known[entry.id] = replace(known[entry.id], score=max(known[entry.id].score, score))
                elif entry and not self._outdated(entry, [], now):
                    known[entry.id] = Match(entry, score, say("recall.why_linked", id=source.id))
        return sorted(known.values(), key=lambda match: -match.score)

    def _corrections(self) -> list[tuple[Entry, dict[str, float]]]:
        """Replaced memories that fit the question, each with the terms that its successor no longer has."""
        found = []
        for old in entries_at(self._catalog, self._index, self._ranking.replaced):
            if old and old.replaced_by and (new := self._catalog.get(old.persona, old.replaced_by)):
                gone = list(topic_of(fold(old.text)).difference(terms(new.text), _ANYBODY))
                counts = np.array(self._index.frequencies([hashed(term) for term in gone]))
                found.append((old, dict(zip(gone, rarity(self._index, counts).tolist(), strict=True))))
        return found

    def _outdated(self, entry: Entry, corrections: list[tuple[Entry, dict[str, float]]], now: datetime) -> str:
        if entry.state == "replaced":
            return say("recall.why_replaced", id=entry.replaced_by or "?")
        if entry.until and entry.until < now.date():
            return say("recall.why_ended", day=entry.until)
        if entry.kind in RECORDS and corrections:
            held = set(terms(entry.text))
            for old, gone in corrections:
                shared = [term for term in gone if term in held]
                weight = sum(gone[term] for term in shared)
                repeats = any(len(term) > 1 or term.isdigit() for term in shared)
                earlier = entry.day <= (old.until or now.date())
                if earlier and repeats and weight >= _SAYS_THE_OLD * sum(gone.values()):
                    return say("recall.why_corrected", id=old.replaced_by)
        return ""

    def _why(self, place: int, note: str | None) -> str:
        ranking, question = self._ranking, self._question
        held = [question.terms[term] for term in ranking.holds[:, place].nonzero()[0].tolist()]
        words = self._as_words([term for term in held if term in question.topic] or held)
        reasons = [note] if note else []
        if words:
            reasons.append(say("recall.why_words", words=" ".join(words[:_WORDS_NAMED])))
        if ranking.dated[place]:
            reasons.append(say("recall.why_date"))
        if ranking.spoken[place]:
            reasons.append(say("recall.why_speaker"))
        cosine = max(ranking.cosines[:, place].tolist())
        if cosine > _CLOSE_IN_MEANING or (cosine and not reasons):
            reasons.append(say("recall.why_meaning", cosine=f"{cosine:.2f}"))
        return say("recall.why_and").join(reasons) or say("recall.why_around")

    def _as_words(self, held: list[str]) -> list[str]:
        """Stems as they were typed, overlapping pairs joined, and nothing that is part of another."""
        words: list[str] = []
        for term in held:
            if len(term) == 2 and words and words[-1][-1] == term[0] and len(words[-1]) > 1 and is_unspaced(term):
                words[-1] += term[1]
            else:
                words.append(self._spellings.get(term, term))
        return [word for word in words if not any(word != other and word in other for other in words)]


def linking_to(index: Index, id: str) -> Array:
    term = [link_term(id)]
    return index.lookup(term, 0).rows if index.frequencies(term)[0] else np.empty(0, np.intp)


def entries_at(catalog: Catalog, index: Index, rows: Array) -> list[Entry | None]:
    """None for a row that an open transaction or another process has just dropped."""
    numbers = index["n"][rows].tolist()
    found = catalog.numbered(numbers) if numbers else {}
    return [found.get(n) for n in numbers]
