"""Dates that come round again, as `Entry.on` holds them.

The stored form is one more way of saying the date, so one typed into a file by hand works just as well:
`every wednesday`, `monthly day 5`, `03-05`, `2020-05-20`, `lunar 08-12`, `lunar 2025-leap 06-15`, `中秋节`.
Several days are `every day`, `every monday, friday` or `monthly day 1; monthly day 15`.
"""

from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from nianlun.language import lunar
from nianlun.language.dates.asked import read_asked
from nianlun.language.dates.chinese import DAY
from nianlun.language.dates.cycles import (
    Cycle,
    LunarDay,
    MonthDay,
    Months,
    MoonDay,
    NthWeekday,
    Once,
    Part,
    Weekday,
    Whole,
    Within,
    YearDay,
)
from nianlun.language.dates.english import MONTHS, WEEKDAYS
from nianlun.language.dates.festivals import Festival
from nianlun.language.dates.grammar import Reading, compiled
from nianlun.language.dates.numerals import ENGLISH_ORDINAL, english_number
from nianlun.language.dates.phrases import scene_of
from nianlun.language.dates.several import single_rules
from nianlun.model.errors import BadInput
from nianlun.model.words import say

_HOW_OFTEN = {
    "year": r"每一?年的?|\b(?:(?:of )?(?:every|each) year|yearly|annually|anniversary(?: of)?|birthday)\b"
    r"|周年|纪念日|生日是?",
    "month": r"每一?个?月的?|\b(?:(?:of )?(?:every|each|the) month|monthly)\b",
    "week": r"每一?个?(?=周|星期|礼拜)|\b(?:(?:every|each) week|weekly)\b",
}
_SINCE = r",?␣(?:\bsince|始于)␣((?:19|20)\d\d)␣年?$"
_LONGEST = 1000
# Stored forms are read on this day, so that they mean the same for ever.
_ANY_DAY = date(2020, 1, 1)
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", -1: "last"}


@dataclass(frozen=True, slots=True)
class _Recurrence:
    cycle: Cycle
    # The year in which it first happened.
    began: int | None = None


def parse_recurrence(text: str, today: date) -> str:
    """The form for `Entry.on`. Raises `BadInput` unless `text` names days of each week, month or year."""
    rules = _read_all(text, today)
    if weekdays := _several_weekdays(rules):
        return "every day" if len(weekdays) == len(WEEKDAYS) else f"every {', '.join(WEEKDAYS[d] for d in weekdays)}"
    return "; ".join(_stored(rule.cycle, rule.began) for rule in rules)


def describe(on: str) -> str:
    """In the current language. What cannot be read is said to be so."""
    rules = _from_stored(on)
    if weekdays := _several_weekdays(rules):
        names = say("dates.comma").join(say(f"dates.weekday_{day}") for day in weekdays)
        return say("dates.daily") if len(weekdays) == len(WEEKDAYS) else say("dates.weekly", weekday=names)
    described = (
        say("dates.since", rule=_described(rule.cycle), year=rule.began) if rule.began else _described(rule.cycle)
        for rule in rules
    )
    return say("dates.semicolon").join(described) or say("dates.unreadable")


@lru_cache(maxsize=4096)
def next_occurrence(on: str, today: date) -> date | None:
    """Today or later. None if `on` cannot be read."""
    return min(filter(None, (_next(rule, today) for rule in _from_stored(on))), default=None)


def _next(recurrence: _Recurrence, today: date) -> date | None:
    if (turn := recurrence.cycle.nearest(today, "future", observed=True)) is None:
        return None
    days = recurrence.cycle.days(max(turn, recurrence.began or turn), observed=True)
    return days.first if days else None


def years_counted(on: str, day: date) -> int | None:
    """Which anniversary falls on `day`, if `on` says in what year it began."""
    recurrence = next((rule for rule in _from_stored(on) if _next(rule, day) == day), None)
    if not recurrence or not recurrence.began:
        return None
    turn = recurrence.cycle.nearest(day, "future", observed=True)
    return turn - recurrence.began if turn and turn > recurrence.began else None


@lru_cache(maxsize=4096)
def _from_stored(on: str) -> tuple[_Recurrence, ...]:
    try:
        return _read_all(on, _ANY_DAY, relative=False)
    except BadInput:
        return ()


def _read_all(text: str, today: date, *, relative: bool = True) -> tuple[_Recurrence, ...]:
    if len(text) > _LONGEST:
        raise BadInput("dates.not_recurring")
    parts = scene_of(text, today, "past").text.strip("; ").split(";")
    rules = (_read(rule, today, relative=relative) for part in parts for rule in single_rules(part.strip()))
    return tuple(dict.fromkeys(rules))


def _several_weekdays(rules: tuple[_Recurrence, ...]) -> list[int]:
    weekdays = sorted(rule.cycle.weekday for rule in rules if isinstance(rule.cycle, Weekday))
    return weekdays if len(weekdays) == len(rules) > 1 else []


def _read(words: str, today: date, *, relative: bool) -> _Recurrence:
    since = compiled(_SINCE).search(words)
    words, often = _without_how_often(words[: since.start()] if since else words)
    try:
        readings = [reading for reading, _ in read_asked(words, today, "past", observed=True).readings]
    except BadInput as error:
        raise error if error.key == "dates.impossible" else BadInput("dates.not_recurring") from None
    if not relative and any(reading.relative for reading in readings):
        raise BadInput("dates.not_recurring")
    if since:
        readings = [replace(reading, turn=int(since[1])) for reading in readings]
    found = list(dict.fromkeys(_recurrence(reading, often) for reading in readings))
    if len(found) > 1:
        raise BadInput("dates.ambiguous_rule", readings=say("dates.or").join(_described(one.cycle) for one in found))
    return found[0]


def _without_how_often(text: str) -> tuple[str, str | None]:
    text = compiled(r"day (\d+) of every lunar month").sub(r"monthly lunar \1", text)
    text = compiled(r"day (\d+) of (leap )?lunar month (\d+)").sub(r"lunar \2\3-\1", text)
    text = compiled(r"lunar month (\d+),? day (\d+)").sub(r"lunar \1-\2", text)
    often = None
    for unit, pattern in _HOW_OFTEN.items():
        text, count = compiled(pattern).subn("", text)
        often = often or (unit if count else None)
    text = compiled(r"每逢?|\b(?:every|each|since)\b|(?<=day)s\b").sub("", text).strip()
    if often == "month":
        if compiled(r"(?:on )?(?:the )?(?:last day|end)|最后一天|月?[底末]").fullmatch(text):
            return "31号", often
        if compiled(f"(?:day )?{DAY}").fullmatch(text):
            return f"{text.removeprefix('day ')}号", often
        if ordinal := compiled(f"(?:on )?(?:the )?({ENGLISH_ORDINAL})(?: day)?").fullmatch(text):
            return f"{english_number(ordinal[1])}号", often
        text = compiled(r"^lunar (?=\d\d?$)").sub("农历", text)
        # "The last Friday" is one of a month only before "of".
        text = compiled(r"(\blast \w+day)$").sub(r"\1 of", text)
    return text, often


def _recurrence(reading: Reading, often: str | None) -> _Recurrence:
    cycle, began = reading.cycle, reading.turn
    if isinstance(cycle, Once) and cycle.first == cycle.last and often == "year":
        cycle, began = YearDay(cycle.first.month, cycle.first.day), None
    if isinstance(cycle, Part) and isinstance(cycle.base, Months | Whole) and (cycle.portion, cycle.nth) == ("day", -1):
        # Of a leap year, so that the end of February is the 29th where there is one.
        last = cycle.days(2000) if cycle.unit == "year" else None
        cycle = YearDay(last.last.month, last.last.day) if last else cycle
    unit = "month" if cycle.unit == "moon" else cycle.unit
    # "Every second Friday" is every other one.
    needs_saying = isinstance(cycle, NthWeekday) and not often
    if often not in {None, unit} or needs_saying or (began is not None and unit != "year"):
        raise BadInput("dates.not_recurring")
    _stored(cycle, began)
    return _Recurrence(cycle, began)


def _stored(cycle: Cycle, began: int | None) -> str:
    year = f"{began}-" if began else ""
    match cycle:
        case Weekday(weekday, 1):
            return f"every {WEEKDAYS[weekday]}"
        case MonthDay(day):
            return f"monthly day {day}"
        case MoonDay(day):
            return f"monthly lunar {day}"
        case NthWeekday(nth, Weekday(weekday, 1)):
            return f"{_ORDINALS[nth]} {WEEKDAYS[weekday]} of every month"
        case Within(Months(month, 1), NthWeekday(nth, Weekday(weekday, 1))):
            return f"{_ORDINALS[nth]} {WEEKDAYS[weekday]} of {MONTHS[month - 1]} {began or ''}".strip()
        case YearDay(month, day):
            return f"{year}{month:02}-{day:02}"
        case LunarDay(month, int(day), leap):
            return f"lunar {year}{'leap ' * leap}{month:02}-{day:02}"
        case Festival():
            return f"{began}年{cycle.zh}" if began else cycle.zh
    raise BadInput("dates.not_recurring")


def _described(cycle: Cycle) -> str:
    match cycle:
        case Weekday(weekday):
            return say("dates.weekly", weekday=say(f"dates.weekday_{weekday}"))
        case MonthDay(day):
            return say("dates.monthly_last" if day == 31 else "dates.monthly", day=day)
        case MoonDay(day):
            return say("dates.moonly", day=day, name=lunar.DAY_NAMES[day - 1])
        case NthWeekday():
            return say("dates.monthly_nth", nth=_nth(cycle))
        case Within(Months(month), NthWeekday() as nth):
            return say("dates.yearly_nth", nth=_nth(nth), month=month, name=MONTHS[month - 1].title())
        case YearDay(month, day):
            return say("dates.yearly", month=month, day=day, name=MONTHS[month - 1].title())
        case LunarDay(month, int(day), leap):
            name = f"{lunar.MONTH_NAMES[month - 1]}月{lunar.DAY_NAMES[day - 1]}"
            return say("dates.lunar_leap" if leap else "dates.lunar_yearly", month=month, day=day, name=name)
    assert isinstance(cycle, Festival)
    return say("dates.festival", zh=cycle.zh, en=cycle.en)


def _nth(cycle: NthWeekday) -> str:
    weekday = say(f"dates.weekday_{cycle.which.weekday}")
    key = "dates.nth" if cycle.nth > 0 else "dates.nth_last"
    return say(key, number=cycle.nth, word=_ORDINALS[cycle.nth], weekday=weekday)
