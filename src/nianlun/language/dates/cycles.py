"""What a date's words stand for: days that come round each week, month or year, or only once.

The turns of a cycle are numbered, a yearly one by its year. "Last May" is then a cycle and a number.
"""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from nianlun.language import lunar

Unit = Literal["once", "week", "moon", "month", "year"]
Lean = Literal["past", "future"]
Portion = Literal["early", "mid", "late", "first half", "second half", "day", "week"]

_MOON_DAYS = 29.530588
_A_NEW_MOON = date(2000, 1, 7)
# 29 February can be eight years away.
_REACH = 9


class Days(NamedTuple):
    """Both ends are included."""

    first: date
    last: date


def one(day: date | None) -> Days | None:
    return Days(day, day) if day else None


def turn_of(unit: Unit, day: date) -> int:
    """Weeks begin on Monday."""
    match unit:
        case "year":
            return day.year
        case "month":
            return day.year * 12 + day.month - 1
        case "week":
            return (day.toordinal() - 1) // 7
        case "moon":
            return int((day - _A_NEW_MOON).days // _MOON_DAYS)
    return 0


def month_days(turn: int) -> Days:
    year, month = divmod(turn, 12)
    return Days(date(year, month + 1, 1), date(year, month + 1, monthrange(year, month + 1)[1]))


def add_months(day: date, months: int) -> date:
    last = month_days(turn_of("month", day) + months).last
    return last.replace(day=min(day.day, last.day))


class Cycle:
    @property
    def unit(self) -> Unit:
        return "year"

    def _days(self, turn: int) -> Days | None:
        raise NotImplementedError

    def _stand_in(self, turn: int) -> Days | None:
        return None

    def days(self, turn: int, *, observed: bool = False) -> Days | None:
        """None if that turn has no such day. `observed` gives the day on which it is kept instead."""
        for attempt in (self._days, self._stand_in)[: 1 + observed]:
            try:
                if found := attempt(turn):
                    return found
            except (ValueError, OverflowError):
                continue
        return None

    def nearest(self, day: date, lean: Lean, *, observed: bool = False) -> int | None:
        """The latest turn that has begun by `day`, or the earliest that is not over before it."""
        way = 1 if lean == "future" else -1
        start = turn_of(self.unit, day) - way
        for turn in range(start, start + way * (_REACH + 1), way):
            found = self.days(turn, observed=observed)
            if found and (found.last >= day if lean == "future" else found.first <= day):
                return turn
        return None


@dataclass(frozen=True)
class Once(Cycle):
    first: date
    last: date

    @property
    def unit(self) -> Unit:
        return "once"

    def _days(self, turn: int) -> Days:
        return Days(self.first, self.last)


@dataclass(frozen=True)
class Whole(Cycle):
    """A whole week, month or year."""

    of: Unit

    @property
    def unit(self) -> Unit:
        return self.of

    def _days(self, turn: int) -> Days | None:
        if self.of == "week":
            return Weekday(0, 7).days(turn)
        return month_days(turn) if self.of == "month" else Months(1, 12).days(turn)


@dataclass(frozen=True)
class Weekday(Cycle):
    """Monday is 0."""

    weekday: int
    length: int = 1

    @property
    def unit(self) -> Unit:
        return "week"

    def _days(self, turn: int) -> Days:
        first = date.fromordinal(turn * 7 + 1 + self.weekday)
        return Days(first, first + timedelta(self.length - 1))


WEEKEND = Weekday(5, 2)


@dataclass(frozen=True)
class MonthDay(Cycle):
    day: int

    @property
    def unit(self) -> Unit:
        return "month"

    def _days(self, turn: int) -> Days | None:
        return one(month_days(turn).first.replace(day=self.day))

    def _stand_in(self, turn: int) -> Days | None:
        return one(month_days(turn).last) if 28 < self.day <= 31 else None


@dataclass(frozen=True)
class NthWeekday(Cycle):
    """Of a month. The last is -1."""

    nth: int
    which: Weekday

    @property
    def unit(self) -> Unit:
        return "month"

    def _days(self, turn: int) -> Days | None:
        month = month_days(turn)
        offsets = range((self.which.weekday - month.first.weekday()) % 7, month.last.day, 7)
        if self.nth > len(offsets):
            return None
        first = month.first + timedelta(offsets[self.nth - (self.nth > 0)])
        return Days(first, first + timedelta(self.which.length - 1))


@dataclass(frozen=True)
class YearDay(Cycle):
    month: int
    day: int

    def _days(self, turn: int) -> Days | None:
        return one(date(turn, self.month, self.day))

    def _stand_in(self, turn: int) -> Days | None:
        return one(date(turn, 2, 28)) if (self.month, self.day) == (2, 29) else None


@dataclass(frozen=True)
class Months(Cycle):
    """A month, season, quarter or half. Winter belongs to the year in which it begins."""

    month: int
    count: int = 1

    def _days(self, turn: int) -> Days:
        first = turn * 12 + self.month - 1
        return Days(month_days(first).first, month_days(first + self.count - 1).last)


SPRING, SUMMER, AUTUMN, WINTER = (Months(month, 3) for month in (3, 6, 9, 12))


@dataclass(frozen=True)
class LunarDay(Cycle):
    """With no day, the whole month. Its turns are lunar years."""

    month: int
    day: int | None
    leap: bool = False

    def _days(self, turn: int) -> Days | None:
        month = lunar.months(turn).get(-self.month if self.leap else self.month)
        if not month or self.day is None:
            return Days(month.first, month.day(30)) if month else None
        return one(month.day(self.day)) if 1 <= self.day <= month.days else None

    def _stand_in(self, turn: int) -> Days | None:
        months = lunar.months(turn)
        month = (months.get(-self.month) if self.leap else None) or months.get(self.month)
        return one(month.day(self.day)) if month and self.day and self.day <= 30 else None


@dataclass(frozen=True)
class MoonDay(Cycle):
    """A day of every lunar month, leap months too."""

    day: int

    @property
    def unit(self) -> Unit:
        return "moon"

    def _days(self, turn: int) -> Days | None:
        month = lunar.month_of(_A_NEW_MOON + timedelta((turn + 0.5) * _MOON_DAYS))
        return one(month.day(self.day)) if month and 1 <= self.day <= 30 else None


@dataclass(frozen=True)
class Derived(Cycle):
    """Days worked out from those of another cycle, turn by turn."""

    base: Cycle

    @property
    def unit(self) -> Unit:
        return self.base.unit

    def _from(self, days: Days, turn: int) -> Days | None:
        raise NotImplementedError

    def _days(self, turn: int) -> Days | None:
        days = self.base.days(turn)
        return self._from(days, turn) if days else None


@dataclass(frozen=True)
class Within(Derived):
    """The second Sunday of May."""

    inner: Cycle

    def _from(self, days: Days, turn: int) -> Days | None:
        return self.inner.days(turn_of(self.inner.unit, days.first))


@dataclass(frozen=True)
class Shifted(Derived):
    """From `near` to `far` days after the end or, if negative, before the start."""

    near: int
    far: int

    def _from(self, days: Days, turn: int) -> Days:
        edge = days.last if self.far > 0 else days.first
        return Days(*sorted((edge + timedelta(self.near), edge + timedelta(self.far))))


@dataclass(frozen=True)
class Until(Derived):
    """May 3-5: up to a later day of the same month."""

    day: int

    def _from(self, days: Days, turn: int) -> Days | None:
        return Days(days.first, days.first.replace(day=self.day)) if self.day >= days.first.day else None


@dataclass(frozen=True)
class Part(Derived):
    """`nth` counts days or weeks; the last is -1."""

    portion: Portion
    nth: int = 1

    def _from(self, days: Days, turn: int) -> Days | None:
        length = (days.last - days.first).days + 1
        start, end = self._offsets(length)
        if not 0 <= start < length:
            return None
        return Days(days.first + timedelta(start), days.first + timedelta(max(min(end, length) - 1, start)))

    def _offsets(self, length: int) -> tuple[int, int]:
        if self.portion in {"day", "week"}:
            size = 7 if self.portion == "week" else 1
            start = (self.nth - 1) * size if self.nth > 0 else max(length - size, 0)
            return start, start + size
        if length >= 365:
            # The ends of March, April, June, August and September.
            early, mid_start, half, mid_end, late = (day + length - 365 for day in (90, 120, 181, 243, 273))
        elif 28 <= length <= 31:
            early, mid_start, half, mid_end, late = 10, 10, 15, 20, 20
        else:
            early = mid_start = length // 3
            half, mid_end, late = length // 2, 2 * length // 3, 2 * length // 3
        return {
            "early": (0, early),
            "mid": (mid_start, mid_end),
            "late": (late, length),
            "first half": (0, half),
            "second half": (half, length),
        }[self.portion]
