"""The shape of a grammar: rules that turn matches into readings."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import IntEnum
from functools import cache
from typing import Literal

from nianlun.language.dates.cycles import Cycle, Days, Lean, LunarDay, Once, Whole, add_months, turn_of
from nianlun.language.dates.festivals import festivals

Measure = Literal["day", "week", "month", "year"]
# What "a few" and 几 stand for.
FEW = (2, 6)
# No date's words lie further than this from the sign that gives it away.
_REACH = 48


class Sure(IntEnum):
    """When words are a date. Any of them is one where a date was asked for."""

    IF_ASKED = 0
    IN_COMPANY = 1
    ALWAYS = 2


def sure_if(condition: object, otherwise: Sure = Sure.IN_COMPANY) -> Sure:
    return Sure.ALWAYS if condition else otherwise


@dataclass(frozen=True, slots=True)
class Reading:
    cycle: Cycle
    # None if the words leave it open, as "Friday" and "8 May" do.
    turn: int | None = None
    sure: Sure = Sure.ALWAYS
    # It would be another date if it were said on another day.
    relative: bool = False
    # The days before and after that a search should take in: "two weeks ago" is seldom to the day.
    slack: tuple[int, int] = (0, 0)
    # "Within three days": as a due date, its last day.
    deadline: bool = False
    # Another way to read the same words.
    other: "Reading | None" = None

    def days(self, today: date, lean: Lean, *, observed: bool = False) -> Days | None:
        if self.turn is not None:
            return self.cycle.days(self.turn)
        # The 30th of a lunar month, with no year, means the month's last day rather than one years away.
        observed = observed or (isinstance(self.cycle, LunarDay) and not self.cycle.leap)
        turn = self.cycle.nearest(today, lean, observed=observed)
        return None if turn is None else self.cycle.days(turn, observed=observed)


@dataclass(frozen=True, slots=True)
class Scene:
    """`text` is `original` in plain lower case, character for character."""

    text: str
    original: str
    today: date
    lean: Lean
    # The text was given as a date, so it is not prose that may happen to look like one.
    asked: bool = False

    def before(self, pattern: str, position: int, floor: int = 0) -> re.Match[str] | None:
        return compiled(f"(?:{pattern})\\Z").search(self.text, max(position - _REACH, floor), position)

    def after(self, pattern: str, position: int, ceiling: int | None = None) -> re.Match[str] | None:
        found = compiled(pattern).match(self.text, position)
        return found if found and (ceiling is None or found.end() <= ceiling) else None


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """In a pattern, `␣` is a little space or none. Only ASCII counts as a word, so `\\b` holds beside Chinese."""
    return re.compile(pattern.replace("␣", " {0,3}"), re.ASCII)


Read = Callable[[re.Match[str], Scene], Reading | None]


@dataclass(frozen=True, slots=True)
class _Rule:
    hint: str
    pattern: str | Callable[[], str]
    read: Read


@dataclass(slots=True)
class Grammar:
    """Rules run only near one of the `signs`, and only if their hint is there. Until then none is compiled."""

    signs: Callable[[], str]
    rules: list[_Rule] = field(default_factory=list)

    def rule(self, hint: str, pattern: str | Callable[[], str]) -> Callable[[Read], Read]:
        def add(read: Read) -> Read:
            self.rules.append(_Rule(hint, pattern, read))
            return read

        return add

    def read(self, scene: Scene) -> Iterator[tuple[int, int, Reading]]:
        for start, end in self._windows(scene):
            for rule in self.rules:
                if not compiled(rule.hint).search(scene.text, start, end):
                    continue
                pattern = rule.pattern if isinstance(rule.pattern, str) else rule.pattern()
                for match in compiled(pattern).finditer(scene.text, start, end):
                    try:
                        reading = rule.read(match, scene)
                    except (ValueError, OverflowError):
                        # A number that is none, or a day beyond the calendar.
                        continue
                    if reading:
                        yield *match.span(), reading

    def _windows(self, scene: Scene) -> Iterator[tuple[int, int]]:
        if scene.asked:
            yield 0, len(scene.text)
            return
        start = end = 0
        for sign in compiled(self.signs()).finditer(scene.text):
            if sign.start() - _REACH > end:
                if end:
                    yield start, end
                start = sign.start() - _REACH
            end = sign.end() + _REACH
        if end:
            yield start, end


def from_today(first: date, last: date | None = None) -> Reading:
    return Reading(Once(*sorted((first, last or first))), 0, relative=True)


def whole(unit: Literal["week", "month", "year"], today: date, offset: int) -> Reading:
    return Reading(Whole(unit), turn_of(unit, today) + offset, relative=True)


def year(number: int, sure: Sure = Sure.ALWAYS) -> Reading:
    return Reading(Whole("year"), number, sure)


def festival(name: str) -> Reading:
    found, only_meaning = festivals()[name]
    return Reading(found, sure=sure_if(only_meaning), slack=found.holiday)


def beside(reading: Reading, today: date, steps: int) -> Reading | None:
    """The last one that is over (-1), or the next that has not begun (1), and so on."""
    turn = reading.cycle.nearest(today, "future" if steps < 0 else "past")
    return None if turn is None else replace(reading, turn=turn + steps, relative=True)


def moved(day: date, count: float, measure: Measure) -> date:
    if measure in {"day", "week"}:
        return day + timedelta(round(count * (7 if measure == "week" else 1)))
    months = count * (12 if measure == "year" else 1)
    return add_months(day, int(months)) + timedelta(round((months - int(months)) * 30))


def away(today: date, counts: tuple[float, float], measure: Measure, way: int) -> Reading | None:
    """So long ago (`way` is -1) or from now (1)."""
    if measure == "year" and counts[1] > 150:
        return None
    reading = from_today(*(moved(today, way * count, measure) for count in counts))
    if way > 0 or measure == "day":
        return reading
    slack = {"week": 3, "month": 15 if counts[0] >= 1 else 3, "year": 182 if counts[0] % 1 == 0 else 45}[measure]
    return replace(reading, slack=(slack, slack))


def stretch(today: date, count: float, measure: Measure, way: int) -> Reading:
    """The last or the next so long, today included."""
    return replace(from_today(today, moved(today, way * count, measure)), deadline=way > 0)
