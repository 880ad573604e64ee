"""Dates that come round again."""

from datetime import date


def parse_recurrence(text: str, today: date) -> str:
    return text


def describe(on: str) -> str:
    return on


def next_occurrence(on: str, today: date) -> date | None:
    return None


def years_counted(on: str, day: date) -> int | None:
    return None
