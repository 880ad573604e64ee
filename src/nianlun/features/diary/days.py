"""Reading a day, and listing the days."""

from dataclasses import dataclass
from datetime import date
from itertools import islice, takewhile

from nianlun.features.call import Call
from nianlun.features.diary.index import DayLine, day_line, diary_days
from nianlun.features.diary.periods import span_of
from nianlun.features.operation import operation
from nianlun.features.paging import Limit, Offset
from nianlun.language.dates import parse_day, say_day
from nianlun.model.entry import STATEMENTS, Entry
from nianlun.model.words import say

# An import dates thousands of undated memories on one day.
_OTHER_MEMORIES = 50


@dataclass(frozen=True, slots=True)
class Day:
    day: date
    # Every diary entry of the day, whole.
    entries: tuple[Entry, ...]
    # What else was remembered that day.
    memories: tuple[Entry, ...]
    message: str


@operation("day.read", agent="read")
def read_day(call: Call, when: str = "today") -> Day:
    day = parse_day(when, call.now().date(), "past")
    entries = call.catalog.select(call.persona, ["diary"], first=day, last=day)
    memories = call.catalog.select(call.persona, STATEMENTS, first=day, last=day, limit=_OTHER_MEMORIES + 1)
    key = "diary.day" if entries else "diary.no_diary"
    message = say(key, day=say_day(day), count=len(entries))
    if len(memories) > _OTHER_MEMORIES:
        message += " " + say("diary.more_memories", shown=_OTHER_MEMORIES, day=day)
    return Day(day, tuple(entries), tuple(memories[:_OTHER_MEMORIES]), message)


@operation("day.list", agent="read")
def list_days(
    call: Call,
    when: str | None = None,
    limit: Limit = 31,
    offset: Offset = 0,
) -> list[DayLine]:
    """The days that have diary entries, summarised or not, the newest first."""
    span = span_of(call, when) if when else None
    first, last = (span.first, span.last) if span else (date.min, date.max)
    days = takewhile(lambda day: day >= first, diary_days(call, last))
    return [day_line(call, day) for day in islice(days, offset, offset + limit)]
