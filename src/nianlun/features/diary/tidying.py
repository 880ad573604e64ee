"""The tidy-up in chat: list the days that are due, and write the summary that stands for them."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated

from pydantic import Field

from nianlun.features import evidence
from nianlun.features.call import Call
from nianlun.features.diary import periods
from nianlun.features.diary.index import DayLine, day_line, diary_days, period_line
from nianlun.features.diary.periods import Period, Span
from nianlun.features.operation import operation
from nianlun.features.paging import Limit, Offset
from nianlun.features.proposals import Saved
from nianlun.features.writing import hold
from nianlun.model.errors import BadInput, Refused
from nianlun.model.words import say

# As many as one summary can do justice to, and one tool result can hold.
_DAYS_AT_ONCE = 31


@dataclass(frozen=True, slots=True)
class Due:
    """The oldest days that no summary covers. `when` is for `period.write`, and `more` days come after them."""

    days: tuple[DayLine, ...]
    when: str | None
    more: int
    message: str


@dataclass(frozen=True, slots=True)
class PeriodLine:
    name: str
    first: date
    last: date
    summary: str


@operation("period.due", agent="read")
def due_days(call: Call, keep: Annotated[int, Field(ge=1, le=3660)] = 2) -> Due:
    """The last `keep` days, today among them, are not due."""
    covered = periods.outermost(periods.summarised(call))
    days = list(diary_days(call, call.now().date() - timedelta(keep), covered))[::-1]
    if not days:
        return Due((), None, 0, say("diary.nothing_due"))
    # A summary that reached across an older one would hide it from the index.
    barrier = min((span.first for span in covered if span.first > days[0]), default=date.max)
    batch = [day for day in days[:_DAYS_AT_ONCE] if day < barrier]
    when, more = periods.period_name(batch[0], batch[-1]), len(days) - len(batch)
    message = say("diary.due_more" if more else "diary.due", when=when, more=more)
    return Due(tuple(day_line(call, day) for day in batch), when, more, message)


def _preview(call: Call, when: str, title: str, summary: str, text: str, **_: object) -> str:
    return say("diary.would_write", name=when, title=title, summary=summary, text=text)


@operation("period.write", agent="gated", preview=_preview)
def write_period(
    call: Call, when: str, title: str, summary: str, text: str, overwrite: bool = False, quote: str | None = None
) -> Saved:
    """The days stay as they are, and leave the recent index."""
    span = _so_far(periods.span_of(call, when), call.now().date())
    with call.change("period.write"):
        if not overwrite and call.store.read_page(periods.period_path(call, span.name)) is not None:
            raise Refused("diary.period_exists", name=span.name)
        asked = evidence.last_asks(call, quote, "keep")
        if reason := evidence.reason_to_hold(call, (), vouched=True, asked=asked):
            periods.check_period(call, title, summary, text)
            arguments = {"when": span.name, "title": title, "summary": summary, "text": text, "overwrite": overwrite}
            return hold(call, "period.write", reason, **arguments)
        periods.save_period(call, span.name, title, summary, text)
    return Saved("saved", span.name, say("diary.period_written", name=span.name, first=span.first, last=span.last))


@operation("period.list", agent="read")
def list_periods(call: Call, limit: Limit = 50, offset: Offset = 0) -> list[PeriodLine]:
    spans = periods.summarised(call)[offset : offset + limit]
    return [PeriodLine(span.name, span.first, span.last, period_line(call, span)) for span in spans]


@operation("period.read", agent="read")
def read_period(call: Call, name: str) -> Period:
    """`name` may be dates as people say them. With no page of their own, the shortest that covers them is read."""
    asked = periods.span_of(call, name)
    around = [span for span in periods.summarised(call) if span.first <= asked.first and asked.last <= span.last]
    nearest = min(around, key=lambda span: (span.name != asked.name, span.last - span.first), default=asked)
    return periods.load_period(call, nearest)


def _so_far(span: Span, today: date) -> Span:
    """A summary cannot stand for days that are yet to come."""
    if span.first > today:
        raise BadInput("diary.future", day=span.first)
    return span if span.last <= today else Span(periods.period_name(span.first, today), span.first, today)
