"""Dates as people say them, in Chinese and English. docs/dates.md lists the forms."""

from nianlun.language.dates.asked import parse_day, parse_span, say_day
from nianlun.language.dates.prose import Mention, absolute, find_dates

__all__ = ["Mention", "absolute", "find_dates", "parse_day", "parse_span", "say_day"]
