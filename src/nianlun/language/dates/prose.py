"""Dates inside ordinary text."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, pairwise

from nianlun.language.dates.cycles import Days, Lean
from nianlun.language.dates.grammar import Reading, Scene, Sure, compiled
from nianlun.language.dates.phrases import Phrase, phrases, scene_of

_ADDED = r"((?: ?\(|（)≈?\d{4}-\d\d-\d\d(?: ~ \d{4}-\d\d-\d\d)?[)）])"


@dataclass(frozen=True, slots=True)
class Mention:
    """The days, both ends included, that `text[start:end]` names."""

    first: date
    last: date
    start: int
    end: int


def find_dates(text: str, today: date, lean: Lean = "past") -> list[Mention]:
    """Every day or period that `text` names. `lean` settles a date that gives no year or week.

    Words with two readings, such as 3/4/2026, give a mention for each.
    """
    return [
        Mention(*widened(reading, days), phrase.start, phrase.end)
        for phrase in _certain(scene_of(text, today, lean))
        for reading in (phrase.reading, phrase.reading.other)
        if reading and (days := reading.days(today, lean))
    ]


def absolute(text: str, said_on: date) -> str:
    """`text` with the date after each word that counts from the day it was said: 明天（2027-03-04）交稿.

    The words stay, so nothing is lost if they were not meant as a date. Doing it twice adds nothing.
    """
    # The text is read without the dates that it already has, so that it reads the same the second time.
    pieces = compiled(_ADDED).split(text)
    words = "".join(pieces[::2])
    added: dict[int, str] = {}
    for place, note in zip(accumulate(map(len, pieces[::2])), pieces[1::2], strict=False):
        added[place] = added.get(place, "") + note
    scene = scene_of(words, said_on, "past")
    for phrase in _certain(scene):
        reading = phrase.reading
        days = reading.days(said_on, "past")
        # "Within a week" looks back or ahead by the tense, which the words do not give.
        either_way = scene.text[phrase.end - 1] == "内" or scene.text.startswith("within", phrase.start)
        if days and reading.relative and not either_way and not reading.other:
            note = "≈" * (max(reading.slack) > 7) + iso(days)
            added.setdefault(phrase.end, f" ({note})" if words[phrase.end - 1].isascii() else f"（{note}）")
    edges = [0, *sorted(added)]
    return "".join(words[start:end] + added[end] for start, end in pairwise(edges)) + words[edges[-1] :]


def iso(days: Days) -> str:
    return str(days.first) if days.first == days.last else f"{days.first} ~ {days.last}"


def widened(reading: Reading, days: Days) -> Days:
    before, after = reading.slack
    first, last = max(days.first.toordinal() - before, 1), min(days.last.toordinal() + after, date.max.toordinal())
    return Days(date.fromordinal(first), date.fromordinal(last))


def _certain(scene: Scene) -> Iterator[Phrase]:
    return (phrase for phrase in phrases(scene) if phrase.reading.sure == Sure.ALWAYS)
