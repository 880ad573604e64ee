"""Dates as people say them."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from nianlun.model.errors import BadInput

_ISO = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class Mention:
    """The days, both ends included, that `text[start:end]` names."""

    first: date
    last: date
    start: int
    end: int


def find_dates(text: str, today: date, lean: Literal["past", "future"] = "past") -> list[Mention]:
    """Every day or period that `text` names. `lean` settles a date that gives no year or week."""
    found = []
    for match in _ISO.finditer(text):
        try:
            day = date.fromisoformat(match[0])
        except ValueError:
            continue
        found.append(Mention(day, day, *match.span()))
    return found


def parse_span(text: str, today: date, lean: Literal["past", "future"] = "past") -> tuple[date, date]:
    """The one day or period that `text` is."""
    match find_dates(text, today, lean):
        case [only]:
            return only.first, only.last
    raise BadInput("dates.unknown")


def parse_day(text: str, today: date, lean: Literal["past", "future"] = "future") -> date:
    first, last = parse_span(text, today, lean)
    if first != last:
        raise BadInput("dates.unknown")
    return first


def absolute(text: str, said_on: date) -> str:
    return text


def say_day(day: date) -> str:
    return day.isoformat()
