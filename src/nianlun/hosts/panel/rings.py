"""The year as growth rings: one ring a month, the oldest innermost, and one arc a day."""

from calendar import monthrange
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

_MONTHS = 12
_INNERMOST = 34
_SPACING = 8.6
_LEVELS = 4


@dataclass(frozen=True, slots=True)
class Ring:
    radius: float
    # Rings lean a little off centre, as a tree's do.
    lean: float
    length: int
    # (day, count, level from 1 to 4)
    days: list[tuple[date, int, int]]


def months_to(last: date) -> list[date]:
    """The first days of the twelve months that end with that of `last`."""
    end = last.year * _MONTHS + last.month
    return [date(index // _MONTHS, index % _MONTHS + 1, 1) for index in range(end - _MONTHS, end)]


def rings(months: list[date], activity: Mapping[str, int]) -> list[Ring]:
    # By rank, so that one huge import does not pale every other day.
    counts = sorted(set(activity.values()))
    level = {count: 1 + _LEVELS * rank // len(counts) for rank, count in enumerate(counts)}
    found = []
    for index, month in enumerate(months):
        length = monthrange(month.year, month.month)[1]
        days = (month.replace(day=day) for day in range(1, length + 1))
        marked = [(day, count, level[count]) for day in days if (count := activity.get(day.isoformat()))]
        found.append(
            Ring(round(_INNERMOST + index * _SPACING, 1), round((_MONTHS - 1 - index) * 0.7, 1), length, marked)
        )
    return found
