"""Text that was given as a date. All of it has to be understood, and in one way only."""

from dataclasses import dataclass
from datetime import date, timedelta

from nianlun.language.dates.cycles import Days, Lean, LunarDay
from nianlun.language.dates.grammar import Reading, compiled
from nianlun.language.dates.phrases import phrases, scene_of
from nianlun.language.dates.prose import iso, widened
from nianlun.model.errors import BadInput
from nianlun.model.words import say

_LONGEST = 120
_HOUR = "[0-9零一二两三四五六七八九十]{1,3}"
# Words around a date that do not change it. Any other might, as in "the Monday after Easter".
_HARMLESS = (
    r"t?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?␣(?:z|[-+]\d\d:?\d\d|[ap]\.?m\b)?|\b\d\d?␣(?:[ap]\.?m\b|o'clock)"
    rf"|{_HOUR}␣[点时](?:半|钟|整|[一三]刻|{_HOUR}分?)?|早上|早晨|上午|中午|下午|傍晚|晚上|夜里|凌晨|下班|睡觉?"
    r"|\b(?:on|in|at|the|of|due|during|over|for|around|about|noon|midnight|morning|afternoon|evening|night|eod)\b"
    r"|那一?天|当天|那晚|期间|假期|之间|时候|左右|日记|[公阳新国西]历|[的在于从那日号]|[\s,.。、!?:;()\[\]\"'“”「」≈]"
)
_BY = r"\b(?:by|until|till|no later than)\b|截止到?|截至|为止|最[晚迟]|[之以]?内"
_BEFORE = r"\bbefore\b|[之以]?前"
_AFTER = r"\bafter\b|[之以]?后"
_EITHER = r"\b(?:or|and)\b|或者?|还是|[和与及/]"


@dataclass(frozen=True, slots=True)
class Asked:
    # Each way to read it, with its days.
    readings: list[tuple[Reading, Days]]
    # The words that make it a limit, such as "before".
    limit: str

    def says(self, pattern: str) -> bool:
        return bool(compiled(pattern).search(self.limit))

    def only(self) -> tuple[Reading, Days]:
        if len({days for _, days in self.readings}) > 1:
            named = (_named(reading, days) for reading, days in self.readings)
            raise BadInput("dates.ambiguous", readings=say("dates.or").join(dict.fromkeys(named)))
        return self.readings[0]


def read_asked(text: str, today: date, lean: Lean, *, observed: bool = False) -> Asked:
    """With `observed`, a date with no year is possible even if it comes only once in decades."""
    text = " ".join(text.split())
    if len(text) > _LONGEST:
        raise BadInput("dates.unknown")
    scene = scene_of(text, today, lean, asked=True)
    found = phrases(scene)
    edges = [0, *(edge for phrase in found for edge in (phrase.start, phrase.end)), len(text)]
    rest = " ".join(scene.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    rest = compiled(_HARMLESS).sub(" ", rest)
    readings = []
    for phrase in found:
        ways = [
            (way, way.days(today, lean, observed=observed)) for way in (phrase.reading, phrase.reading.other) if way
        ]
        if not any(days for _, days in ways):
            raise BadInput("dates.impossible")
        readings += [(way, days) for way, days in ways if days]
    allowed = f"{_BY}|{_EITHER}" if len(found) > 1 else f"{_BY}|{_BEFORE}|{_AFTER}"
    if not found or compiled(allowed).sub("", rest).strip():
        raise BadInput("dates.unknown")
    return Asked(readings, rest)


def parse_span(text: str, today: date, lean: Lean = "past") -> tuple[date, date]:
    """The one day or period that `text` is. "Before May" and "after May" are open at one end."""
    asked = read_asked(text, today, lean)
    reading, days = asked.only()
    if asked.says(_BEFORE) and days.first > date.min:
        return date.min, days.first - timedelta(1)
    if asked.says(_AFTER) and days.last < date.max:
        return days.last + timedelta(1), date.max
    if asked.says(r"by|til|截|为止"):
        return date.min, days.last
    first, last = widened(reading, days)
    return first, last


def parse_day(text: str, today: date, lean: Lean = "future") -> date:
    """The one day that `text` is. As a limit, 周五之前 is Friday, and 五月底 or "the end of May" the 31st."""
    asked = read_asked(text, today, lean)
    reading, days = asked.only()
    if asked.says(_AFTER):
        raise BadInput("dates.unknown")
    if days.first == days.last:
        return days.first
    within = compiled(r"内|(?i:within)").search(text)
    limited = asked.says(f"{_BY}|{_BEFORE}") or compiled(r"[月年][底末]|(?i:\bend of\b)").search(text)
    if lean == "future" and (within or (reading.deadline and limited)):
        return days.last
    raise BadInput("dates.period", first=days.first, last=days.last)


def say_day(day: date) -> str:
    """With its weekday, by which people notice a misread date."""
    return say("dates.day", day=day, weekday=say(f"dates.weekday_{day.weekday()}"))


def _named(reading: Reading, days: Days) -> str:
    named = say_day(days.first) if days.first == days.last else iso(days)
    return say("dates.lunar", day=named) if isinstance(reading.cycle, LunarDay) else named
