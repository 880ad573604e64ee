"""The index of the diary: one line for each recent day, and one for each older period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from nianlun.features.call import Call
from nianlun.features.diary.periods import Period, Span, load_period, outermost, summarised
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry
from nianlun.model.errors import NianlunError
from nianlun.model.words import say

RECENT_DAYS = 3
_LINE_CHARS = 160
_ENTRIES_IN_A_LINE = 4
_PERIOD_LINES = 24
_CLOSERS = "\"')”’」』）"
# The index is of recent days, so it does not dig through years of summaries for one that they missed.
_PERIODS_PASSED = 40
# By time first, which the index by kind has; the day that an entry names is within this of its UTC day.
_ZONES = timedelta(hours=15)
_LATEST_DAY = (
    "SELECT day FROM entries INDEXED BY entries_kind WHERE persona = ? AND kind = 'diary' AND state = 'active'"
    " AND at < ? AND day <= ? ORDER BY at DESC LIMIT 1"
)
_DIARY_OF_DAY = "persona = ? AND day = ? AND +kind = 'diary' AND +state = 'active'"


@dataclass(frozen=True, slots=True)
class DayLine:
    day: date
    entries: int
    summary: str


def day_lines(call: Call, days: int = RECENT_DAYS) -> list[str]:
    """The latest `days` days that have diary entries and no period summary, the newest first."""
    found = islice(_recent(call, summarised(call), days), days)
    return [f"{line.day}: {line.summary}" for line in (day_line(call, day) for day in found)]


def period_lines(call: Call, days: int = RECENT_DAYS) -> list[str]:
    """What lies behind `day_lines(call, days)`, the newest first. A year stands for its months."""
    spans = summarised(call)
    older = islice(_recent(call, spans, days), days, days + 1)
    lines = [say("diary.older_days", day=day) for day in older]
    return lines + [f"{span.name}: {period_line(call, span)}" for span in outermost(spans)[:_PERIOD_LINES]]


def day_line(call: Call, day: date) -> DayLine:
    values = (call.persona, day.isoformat())
    count = call.catalog.value(f"SELECT count(*) FROM entries WHERE {_DIARY_OF_DAY}", *values)
    latest = call.catalog.where(f"{_DIARY_OF_DAY} ORDER BY at DESC, n DESC LIMIT ?", *values, _ENTRIES_IN_A_LINE)
    share = _LINE_CHARS // max(len(latest), 1)
    summary = _joined([one_line(call.mask(_gist(row.entry)), share) for row in reversed(latest)], say("diary.and"))
    more = count - len(latest)
    return DayLine(day, count, say("diary.more", summary=summary, more=more) if more > 0 else summary)


def period_line(call: Call, span: Span) -> str:
    try:
        period = load_period(call, span)
    except NianlunError as error:
        return one_line(str(error), 2 * _LINE_CHARS)
    return one_line(call.mask(_gist(period)), _LINE_CHARS)


def _gist(item: Entry | Period) -> str:
    named = [part for part in dict.fromkeys((item.title, item.summary)) if part]
    return _joined(named, say("diary.colon")) or item.text.lstrip("# ")


def _joined(parts: Sequence[str], mark: str) -> str:
    """A part that ends in a mark of its own gets no second one."""
    line = ""
    for part in parts:
        if line:
            end = line.rstrip(_CLOSERS)[-1:] or line[-1]
            line += "" if end in "。！？；，：" else " " if end in ".!?;,:…" else mark
        line += part
    return line


def diary_days(call: Call, last: date, skipped: Sequence[Span] = (), passes: int = -1) -> Iterator[date]:
    """The days up to `last` that have diary entries, the newest first, at one look-up for each.

    `skipped` is ordered as `outermost` leaves it. The walk ends after leaping `passes` of them.
    """
    place = 0
    while passes:
        end = (last - date(1970, 1, 1) + timedelta(1) + _ZONES).total_seconds()
        if not (found := call.catalog.value(_LATEST_DAY, call.persona, end, last.isoformat())):
            return
        day = date.fromisoformat(found)
        while place < len(skipped) and skipped[place].first > day:
            place += 1
        if place < len(skipped) and day <= skipped[place].last:
            day, passes = skipped[place].first, passes - 1
        else:
            yield day
        if day == date.min:
            return
        last = day - timedelta(1)


def _recent(call: Call, spans: list[Span], days: int) -> Iterator[date]:
    """Today is never summarised away, and the night run's page for a month just ended leaves its last days in."""
    today = call.now().date()
    covering = [
        span if span.last < limit else Span(span.name, span.first, limit - timedelta(1))
        for span in spans
        if span.first < (limit := today if span.is_range else today - timedelta(max(days - 1, 0)))
    ]
    covering.sort(key=lambda span: span.last, reverse=True)
    return diary_days(call, today, outermost(covering), _PERIODS_PASSED)
