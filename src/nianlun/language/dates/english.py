"""Dates in English. May, March, fall and the like are dates only with a day, a year or a word that cues them."""

import re
from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import Literal, cast

from nianlun.language.dates.cycles import (
    AUTUMN,
    SPRING,
    SUMMER,
    WEEKEND,
    WINTER,
    Cycle,
    MonthDay,
    Months,
    NthWeekday,
    Part,
    Portion,
    Until,
    Weekday,
    Whole,
    YearDay,
    add_months,
    turn_of,
)
from nianlun.language.dates.festivals import festivals
from nianlun.language.dates.grammar import (
    FEW,
    Grammar,
    Measure,
    Reading,
    Scene,
    Sure,
    away,
    beside,
    festival,
    from_today,
    stretch,
    sure_if,
    whole,
)
from nianlun.language.dates.numerals import ENGLISH_COUNT, ENGLISH_ORDINAL, english_count, english_number

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_WEEKDAY_NUMBERS = {name[:3]: number for number, name in enumerate(WEEKDAYS)}
_SEASONS = {"spring": SPRING, "summer": SUMMER, "autumn": AUTUMN, "fall": AUTUMN, "winter": WINTER}
# Verbs and people too.
_ALSO_WORDS = {"march", "april", "may", "june", "august"}

_MONTH_HINT = "|".join(_MONTH_NUMBERS)
_WEEKDAY_HINT = "mon|tue|wed|thu|fri|sat|sun|weekend"
_MONTH = rf"(?:(?:{'|'.join(MONTHS)})\b|(?:sept|{_MONTH_HINT})\b\.?)"
_WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|weekend|tues|thurs?|{'|'.join(_WEEKDAY_NUMBERS)})\b"
_DAY = rf"(?:{ENGLISH_ORDINAL}|\d\d?)\b(?![:%]|[.,]\d{{1,3}}\b)"
_MEASURE = r"(day|week|fortnight|month|year)s?\b"
_STEP = r"(?:(this past|this coming|last|next|this|coming) +)?"
_TIME_OF_DAY = r"(?: +(?:morning|afternoon|evening|night)\b)?"
_START = r"(?<![\w./\\@$#])"
_PORTIONS: dict[str, Portion] = {"early": "early", "start": "early", "beginning": "early"}
_PORTIONS |= {"mid": "mid", "middle": "mid", "late": "late", "end": "late"}

PART = (
    r"\b(?:the +)?(?:(early|late|mid)(?:-| +(?:in +)?)|(start|beginning|middle|end) +of +"
    rf"|({ENGLISH_ORDINAL}|last|final) +(day|week|half) +(?:of|in) +)(?:the +)?"
)
SHIFT = rf"\b(?:({ENGLISH_COUNT}) +|the +)?(day|night|week)s? +(before|after|from) +(?:the +)?"


@cache
def _festival_names() -> str:
    return "|".join(re.escape(name) for name in festivals() if name.isascii())


@cache
def _signs() -> str:
    # A festival gives itself away by its last word.
    endings = sorted({re.split("[- ]", name)[-1] for name in festivals() if name.isascii()})
    return (
        rf"\b(?:{_MONTH}|(?:{_WEEKDAY}|{_MEASURE}|to(?:day|night|morrow)|yesterday|night|morning|afternoon|evening"
        rf"|{'|'.join([*_SEASONS, *endings])}|ago|q[1-4]|quarter|\d\d?(?:st|nd|rd|th))\b)"
    )


GRAMMAR = Grammar(_signs)


def part(match: re.Match[str], cycle: Cycle) -> Part:
    """The reading of `PART`."""
    if word := match[1] or match[2]:
        return Part(cycle, _PORTIONS[word])
    nth = english_number(match[3])
    if match[4] == "half":
        return Part(cycle, "first half" if nth == 1 else "second half")
    return Part(cycle, "day" if match[4] == "day" else "week", nth)


def shift(match: re.Match[str]) -> tuple[int, int]:
    """The reading of `SHIFT`, in days. "The week before" is all seven of them."""
    way = -1 if match[3] == "before" else 1
    size = way * (7 if match[2] == "week" else 1)
    if not match[1]:
        return way, size * (FEW[1] if f"{match[2]}s" in match[0] else 1)
    least, most = english_count(match[1])
    return int(least * size), int(most * size)


def _weekday(word: str) -> Weekday:
    return WEEKEND if word == "weekend" else Weekday(_WEEKDAY_NUMBERS[word[:3]])


def _length(count: str | None, word: str) -> tuple[tuple[float, float], Measure]:
    least, most = english_count(count or "1")
    return ((2 * least, 2 * most), "week") if word == "fortnight" else ((least, most), cast(Measure, word))


def _habit(match: re.Match[str], scene: Scene) -> bool:
    return bool(scene.before(r"\b(?:every|each)(?: other)? +", match.start()))


def _stepped(reading: Reading, step: str | None, scene: Scene) -> Reading | None:
    """A month, season or festival after "last", "next" or "this"."""
    if not step:
        return reading
    reading = replace(reading, sure=Sure.ALWAYS)
    if step != "this":
        return beside(reading, scene.today, -1 if step in {"last", "this past"} else 1)
    turn = scene.today.year - (reading.cycle == WINTER and scene.today.month < 3)
    days = reading.cycle.days(turn)
    over = days and days.last < scene.today and scene.lean == "future"
    return replace(reading, turn=turn + bool(over), relative=True)


@GRAMMAR.rule(
    "day|night|morrow|this",
    rf"{_START}(?:(yesterday|last night)|(tomorrow)|today|tonight|this (?:morning|afternoon|evening))\b(?!\()"
    + _TIME_OF_DAY,
)
def _near_day(match: re.Match[str], scene: Scene) -> Reading | None:
    if match[1] == "last night" and scene.before(r"\b(?:the|our|my|his|her|their) +", match.start()):
        return None
    return from_today(scene.today + timedelta(-1 if match[1] else 1 if match[2] else 0))


@GRAMMAR.rule(
    "week|month|year|quarter",
    r"\b(?:(this (?:day|time) )?(last|next|this|previous) +(week|month|year|quarter)\b(?! +of\b)"
    r"|the +(week|month|year) +(before last|after next)\b)",
)
def _near_period(match: re.Match[str], scene: Scene) -> Reading | None:
    today, word = scene.today, match[3] or match[4]
    steps = {"last": -1, "previous": -1, "this": 0, "next": 1, "before last": -2, "after next": 2}[match[2] or match[5]]
    if word == "quarter":
        in_year, quarter = divmod(turn_of("month", today) // 3 + steps, 4)
        return Reading(Months(quarter * 3 + 1, 3), in_year, relative=True)
    if match[1]:
        day = today + timedelta(7 * steps) if word == "week" else add_months(today, steps * (1, 12)[word == "year"])
        return replace(from_today(day), slack=(15, 15) if (match[1], word) == ("this time ", "year") else (0, 0))
    return whole(cast(Literal["week", "month", "year"], word), today, steps)


@GRAMMAR.rule("week|month|year", r"(?<=of )(?:the +)?(week|month|year)\b(?! +of\b)")
def _open_period(match: re.Match[str], scene: Scene) -> Reading | None:
    """The end of the month."""
    if not scene.before(PART, match.start()):
        return None
    return Reading(Whole(cast(Literal["week", "month", "year"], match[1])), sure=Sure.IN_COMPANY)


@GRAMMAR.rule(_WEEKDAY_HINT, rf"{_START}{_STEP}({_WEEKDAY}){_TIME_OF_DAY}")
def _named_weekday(match: re.Match[str], scene: Scene) -> Reading | None:
    step, word, today = match[1], match[2], scene.today
    cycle = _weekday(word)
    if _habit(match, scene) or (step == "last" and scene.after(rf" +(?:of\b|in +{_MONTH})", match.end())):
        return None
    if not step:
        cued = word in WEEKDAYS or (word == "weekend" and scene.before(r"\bover the +", match.start()))
        return Reading(cycle, sure=sure_if(cued))
    if word in {"sat", "sun", "wed"} and not scene.asked and scene.original[match.start(2)].islower():
        return None
    week = turn_of("week", today)
    if step == "next":
        return Reading(cycle, week + 1, relative=True)
    if step == "this":
        over = scene.lean == "future" and cycle.weekday + cycle.length <= today.weekday()
        return Reading(cycle, week + over, relative=True)
    return beside(Reading(cycle), today, 1 if "coming" in step else -1)


@GRAMMAR.rule("s ago", rf"{_START}({ENGLISH_COUNT}) +({'|'.join(WEEKDAYS)}|weekend)s +ago\b")
def _weekdays_ago(match: re.Match[str], scene: Scene) -> Reading | None:
    least, most = english_count(match[1])
    return beside(Reading(_weekday(match[2])), scene.today, -int(least)) if least == most else None


@GRAMMAR.rule(
    _WEEKDAY_HINT,
    rf"\b(?:the +)?(first|second|third|fourth|fifth|[1-5](?:st|nd|rd|th)|last|final) +({_WEEKDAY})"
    rf"(?= +of\b| +in +{_MONTH}| *$)",
)
def _nth_weekday(match: re.Match[str], scene: Scene) -> Reading | None:
    if match[1] == "last" and not scene.after(" +(?:of|in)", match.end()):
        return None
    return Reading(NthWeekday(english_number(match[1]), _weekday(match[2])), sure=Sure.IN_COMPANY)


def _day_in_month(month: str, day: str, until: str | None, match: re.Match[str], scene: Scene) -> Reading:
    cycle: Cycle = YearDay(_MONTH_NUMBERS[month[:3]], english_number(day))
    name = scene.original[scene.text.index(month, match.start())]
    # "Step 5 may fail", "may first check".
    verb = month.rstrip(".") in {"may", "march", "mar", "dec"} and name.islower()
    plain = day[0].isdigit() and (not day.isdigit() or scene.before(r"\b(?:on|by|since|until) +", match.start()))
    return Reading(Until(cycle, english_number(until)) if until else cycle, sure=sure_if(plain or not verb))


@GRAMMAR.rule(_MONTH_HINT, rf"{_START}({_MONTH}) {{0,3}}(?:the )?({_DAY})(?:(?: ?- ?| to )({_DAY})(?! +{_MONTH}))?")
def _month_then_day(match: re.Match[str], scene: Scene) -> Reading:
    return _day_in_month(match[1], match[2], match[3], match, scene)


@GRAMMAR.rule(_MONTH_HINT, rf"{_START}(?<!:)(?:the +)?({_DAY})(?:(?: ?- ?| to )({_DAY}))?(?: +of +| +|-)({_MONTH})")
def _day_then_month(match: re.Match[str], scene: Scene) -> Reading:
    reading = _day_in_month(match[3], match[1], match[2], match, scene)
    # "The first may be wrong."
    return reading if match[1].isdigit() or " of " in match[0] else replace(reading, sure=_capital(match, 3, scene))


def _capital(match: re.Match[str], group: int, scene: Scene) -> Sure:
    return sure_if(scene.original[match.start(group)].isupper())


@GRAMMAR.rule(_MONTH_HINT, rf"{_START}{_STEP}({_MONTH})(?!'s|\(|_)")
def _month(match: re.Match[str], scene: Scene) -> Reading | None:
    step, word = match[1], match[2]
    if _habit(match, scene):
        return None
    if word in {"may", "march"} and step and not scene.asked and _capital(match, 2, scene) != Sure.ALWAYS:
        # "This may work."
        step = step if scene.after(r"\Z|[?.,!]| +(?:i|we)\b", match.end()) else None
    cued = scene.before(r"\b(?:in|since|during|until|till|throughout|month of) +", match.start())
    verb = word == "may" and scene.after(r" +(?:be|not|have|fail|take|need|cause)\b", match.end())
    sure = sure_if((cued and not verb) or (word in MONTHS and word not in _ALSO_WORDS))
    return _stepped(Reading(Months(_MONTH_NUMBERS[word[:3]]), sure=sure), step, scene)


@GRAMMAR.rule(r"\d(?:st|nd|rd|th)", r"\b(?:the +)?(\d\d?)(?:st|nd|rd|th)\b")
def _day_of_month(match: re.Match[str], scene: Scene) -> Reading:
    cued = scene.before(r"\b(?:on|by|since|until) +", match.start())
    alone = scene.after(r"\Z|[?.,!;]| +(?:i|we|at|and)\b", match.end())
    return Reading(MonthDay(int(match[1])), sure=sure_if(cued and alone))


@GRAMMAR.rule(
    "|".join(_SEASONS),
    rf"{_START}{_STEP}({'|'.join(_SEASONS)})\b(?![ -](?:boot|cloud|framework|bean|app|project|back|roll|onion)|\.\w)",
)
def _season(match: re.Match[str], scene: Scene) -> Reading | None:
    cued = scene.before(r"\b(?:over|during) the +", match.start())
    return _stepped(Reading(_SEASONS[match[2]], sure=sure_if(cued)), match[1], scene)


@GRAMMAR.rule("q[1-4]|quarter", rf"{_START}(?:q([1-4])|(?:the +)?(first|second|third|fourth) +quarter)\b")
def _quarter(match: re.Match[str], scene: Scene) -> Reading:
    cued = match[1] and scene.before(r"\b(?:in|since|during) +", match.start())
    return Reading(Months(english_number(match[1] or match[2]) * 3 - 2, 3), sure=sure_if(cued))


@GRAMMAR.rule(
    "day|mas|year|festival|eve|een|giving|easter|qi|autumn|fool|valen|twelve|solstice|equinox",
    lambda: rf"{_START}{_STEP}({_festival_names()})(?!\w| +(?:eggs?|trees?|island|resolutions?)\b)",
)
def _festival(match: re.Match[str], scene: Scene) -> Reading | None:
    return None if _habit(match, scene) else _stepped(festival(match[2]), match[1], scene)


@GRAMMAR.rule(
    "ago|back|now|hence|later",
    rf"{_START}({ENGLISH_COUNT}) +{_MEASURE} +(ago|back|from now|hence|later)\b( today\b)?",
)
def _counted_from_today(match: re.Match[str], scene: Scene) -> Reading | None:
    reading = away(scene.today, *_length(match[1], match[2]), -1 if match[3] in {"ago", "back"} else 1)
    if reading and match[4]:
        return replace(reading, slack=(0, 0))
    # In a story, "two days later" is counted from something else.
    return replace(reading, sure=Sure.IF_ASKED) if reading and match[3] == "later" else reading


@GRAMMAR.rule(
    "in |after", rf"\b(in|within|after) +({ENGLISH_COUNT}) +{_MEASURE}(?:'? time\b)?(?! +(?:ago|from|before|after))"
)
def _ahead(match: re.Match[str], scene: Scene) -> Reading | None:
    counts, measure = _length(match[2], match[3])
    if match[1] == "within":
        return stretch(scene.today, counts[1], measure, 1 if scene.lean == "future" else -1)
    reading = away(scene.today, counts, measure, 1)
    return replace(reading, sure=Sure.IF_ASKED) if reading and match[1] == "after" else reading


@GRAMMAR.rule(
    "last|past|next|coming|recent|previous",
    rf"\b(the +|this +|these +)?(last|past|previous|recent|next|coming) +(?:({ENGLISH_COUNT}) +)?{_MEASURE}(?! +of\b)",
)
def _stretch(match: re.Match[str], scene: Scene) -> Reading | None:
    plural = match[0].endswith("s")
    # "Last week" is a week of the calendar, and "the next day" is in a story.
    if not match[3] and not plural and (match[4] == "day" or not (match[1] or match[2] in {"past", "coming"})):
        return None
    (_, most), measure = _length(match[3] or ("few" if plural else None), match[4])
    most = 7 if (most, measure) == (FEW[1], "day") and match[3] not in {"6", "six"} else most
    return stretch(scene.today, most, measure, 1 if match[2] in {"next", "coming"} else -1)


@GRAMMAR.rule("other day|recently|lately", r"\b(?:(the other day)|recently|lately)\b")
def _lately(match: re.Match[str], scene: Scene) -> Reading:
    if match[1]:
        return from_today(scene.today - timedelta(7), scene.today - timedelta(1))
    return replace(stretch(scene.today, 30, "day", -1), sure=Sure.IF_ASKED)
