"""Days, periods, months, years and dreams."""

from collections import Counter
from contextlib import suppress
from datetime import date
from typing import Any

from nianlun.features.diary.periods import span_named
from nianlun.hosts.panel.desk import Desk
from nianlun.hosts.panel.rings import months_to
from nianlun.model.errors import BadInput, NotFound

_ALL = 100_000


def timeline(desk: Desk) -> dict[str, Any]:
    """One year, or else the last twelve months."""
    year = min(desk.number("year"), date.max.year) if desk.given("year") else None
    first, last = (date(year, 1, 1), date(year, 12, 31)) if year else (months_to(desk.today)[0], desk.today)
    months: Counter[str] = Counter()
    for day, count in desk.ask("overview.activity", first=first, last=last).items():
        months[day[:7]] += count
    periods = {
        line.name: line for line in desk.ask("period.list", limit=_ALL) if line.first <= last and first <= line.last
    }
    names = sorted({*months, *(name[:7] for name in periods if "-" in name)}, reverse=True)
    return {
        "years": desk.ask("overview.years"),
        "year": year,
        "months": [(name, months[name]) for name in names],
        "periods": periods,
    }


def period(desk: Desk) -> dict[str, Any]:
    """A month is worth opening for its days, even before it has a summary."""
    if not (span := span_named(desk.query.get("name", ""))):
        raise BadInput("panel.bad_address")
    summary = None
    with suppress(NotFound):
        summary = desk.ask("period.read", name=span.name)
    activity = desk.ask("overview.activity", first=span.first, last=span.last)
    days = desk.cut(sorted(activity.items()), size=31)
    shown = f"{days.rows[0][0]}_{days.rows[-1][0]}" if days.rows else span.name
    lines = {line.day.isoformat(): line.summary for line in desk.ask("day.list", when=shown)}
    return {
        "span": span,
        "summary": summary if summary and summary.name == span.name else None,
        "days": days,
        "lines": lines,
    }


def day(desk: Desk) -> dict[str, Any]:
    read = desk.ask("day.read", when=desk.query.get("when") or desk.today.isoformat())
    return {"day": read, "entries": desk.cut(list(read.entries))}


def dreams(desk: Desk) -> dict[str, Any]:
    return {"dreams": desk.paged("dream.list"), "night": desk.ask("dream.status")}


def dream(desk: Desk) -> dict[str, Any]:
    return {"dream": desk.ask("dream.read", **desk.given("day"))}


VIEWS = (timeline, period, day, dreams, dream)
