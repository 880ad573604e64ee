"""The Chinese calendar. Its tables are loaded when the first lunar date is met."""

from datetime import date, timedelta
from functools import cache
from typing import Any, NamedTuple

YEARS = range(1800, 2300)
MONTH_NAMES = ("正", "二", "三", "四", "五", "六", "七", "八", "九", "十", "冬", "腊")
_DIGITS = "一二三四五六七八九"
DAY_NAMES = (
    *(f"初{digit}" for digit in _DIGITS + "十"),
    *(f"十{digit}" for digit in _DIGITS),
    "二十",
    *(f"廿{digit}" for digit in _DIGITS),
    "三十",
)


class Month(NamedTuple):
    first: date
    days: int

    def day(self, number: int) -> date:
        """The 30th of a short month is its 29th."""
        return self.first + timedelta(min(number, self.days) - 1)


@cache
def months(year: int) -> dict[int, Month]:
    """By number, a leap month's being negative. The year is named after the one in which it begins."""
    if year not in YEARS:
        return {}
    from tyme4py.lunar import LunarYear

    return {
        month.get_month_with_leap(): Month(_date(month.get_first_julian_day().get_solar_day()), month.get_day_count())
        for month in LunarYear.from_year(year).get_months()
    }


def month_of(day: date) -> Month | None:
    both = (month for year in (day.year, day.year - 1) for month in months(year).values())
    return next((month for month in both if 0 <= (day - month.first).days < month.days), None)


def year_of(day: date) -> int:
    new_year = months(day.year).get(1)
    return day.year - 1 if new_year and day < new_year.first else day.year


@cache
def solar_term(year: int, name: str) -> date | None:
    if year not in YEARS:
        return None
    from tyme4py.solar import SolarTerm

    # The library's year opens with the winter solstice of the December before.
    return _date(SolarTerm.from_name(year + (name == "冬至"), name).get_solar_day())


def _date(day: Any) -> date:
    return date(day.get_year(), day.get_month(), day.get_day())
