"""Putting ids, paths, dates and pages into words for the templates. All that comes out is text, never markup."""

import difflib
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from nianlun.features.diary.periods import CITATION, span_named
from nianlun.features.projects import project_name
from nianlun.hosts.panel.desk import Desk
from nianlun.language.recurrence import describe
from nianlun.language.shorten import one_line
from nianlun.model.entry import MEMORY_KINDS, STATES
from nianlun.model.settings import DEFAULT_PERSONA
from nianlun.model.words import chapter, say

_ID = re.compile(r"\[?(?<![A-Za-z0-9])([mh][a-z0-9]{10})(?![A-Za-z0-9])\]?")
_LINE = re.compile(r"(?:(#{1,6}) +|\s*([-*]) +)?(.*)")
_LINE_OPENING = re.compile(r"^(?:[-*]|#+|title:|summary:) ")
_QUOTED_CHARS = 30
_CITED_CHARS = 120


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    url: str | None = None
    hint: str = ""


def word(key: str, /, **values: object) -> str:
    return say(f"panel.{key}", **values)


def known(key: str, otherwise: str = "") -> str:
    """For keys made from data, which a newer release or a hand edit may have written."""
    return word(key) if key in chapter("panel") else otherwise


def plain(desk: Desk, message: str) -> str:
    """A message with the memories themselves in place of their ids."""
    entries = desk.ask("overview.entries", ids=_ID.findall(message))

    def quoted(match: re.Match[str]) -> str:
        entry = entries.get(match[1])
        return word("quoted", text=one_line(entry.text, _QUOTED_CHARS)) if entry else match[0]

    return _ID.sub(quoted, message)


def month_name(month: int) -> str:
    return word("months").split()[month - 1]


def day_name(day: date | str, today: date | None = None) -> str:
    """The year is left out when it is that of `today`."""
    day = date.fromisoformat(day) if isinstance(day, str) else day
    key = "day" if today and day.year == today.year else "day_of_year"
    return word(key, year=day.year, month=month_name(day.month), day=day.day)


def weekday(day: date) -> str:
    return word("weekdays").split()[day.weekday()]


def moment(at: datetime, today: date) -> str:
    day = known(f"days_ago_{(today - at.date()).days}") or day_name(at, today)
    return f"{day} {at:%H:%M}"


def period_name(name: str) -> str:
    if not (span := span_named(name)):
        return name
    if span.first == span.last:
        return day_name(span.first)
    if span.is_range:
        return word("range", first=day_name(span.first), last=day_name(span.last, span.first))
    return word("month_of_year" if "-" in name else "year", year=span.first.year, month=month_name(span.first.month))


def persona_name(name: str) -> str:
    return word("default_persona") if name == DEFAULT_PERSONA else name


def place(path: str) -> str:
    """What the owner calls the page or folder at this path of the vault."""
    match path.removesuffix(".md").split("/"):
        case ["personas", persona] | ["personas", persona, "persona"] | ["archive", persona]:
            return word("place_persona", name=persona_name(persona))
        case ["personas", _, "anchors", name] if f"title_{name}" in chapter("anchors"):
            return say(f"anchors.title_{name}")
        case ["personas", _, "guide"]:
            return word("guide")
        case ["personas", _, "private", "diary", _]:
            return word("diary")
        case [*_, folder, name] if f"place_{folder}" in chapter("panel"):
            return word(f"place_{folder}", name=period_name(name))
        case ["nianlun.toml"]:
            return word("settings")
    return path.rpartition("/")[2]


def argument(value: object, name: str) -> str:
    """One argument of a proposed operation."""
    if isinstance(value, bool):
        return word("yes" if value else "no")
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if name == "kind" and value in MEMORY_KINDS:
        return say(f"kind.{value}")
    prefix = {"type": "link", "outcome": "promise"}.get(name, name)
    return known(f"{prefix}_{value}", str(value)) if name in {"type", "outcome", "importance"} else str(value)


def size(count: int) -> str:
    return f"{count / 2**20:,.1f} MB" if count >= 2**20 else f"{math.ceil(count / 2**10):,} KB"


def blocks(text: str, desk: Desk, spelled: bool = False) -> list[tuple[str, list[Piece]]]:
    """A page's lines as headings, items and paragraphs, with its citations as links.

    A link shows the memory's day, or with `spelled` its words.
    """
    entries = desk.ask("overview.entries", ids=[cited.strip() for cited in CITATION.findall(text)])

    def citation(cited: str) -> Piece:
        if entry := entries.get(cited):
            day, words = day_name(entry.day, entry.day), one_line(entry.text, _CITED_CHARS)
            url = desk.url("memory", id=cited) if entry.kind in MEMORY_KINDS else None
            return Piece(word("quoted", text=words), url, day) if spelled else Piece(day, url, words)
        if span_named(cited):
            return Piece(period_name(cited), desk.url("period", name=cited))
        return Piece(word("gone_citation") if _ID.fullmatch(cited) else f"[[{cited}]]")

    found = []
    for match in filter(None, map(_LINE.match, text.splitlines())):
        if match[3].strip():
            parts = enumerate(CITATION.split(match[3]))
            pieces = [citation(part.strip()) if index % 2 else Piece(part) for index, part in parts]
            found.append(("heading" if match[1] else "item" if match[2] else "line", pieces))
    return found


def uncited(line: str) -> str:
    return _LINE_OPENING.sub("", CITATION.sub("", line)).strip()


def difference(before: str, after: str) -> list[tuple[str, str]]:
    """The lines that differ and their neighbours, each with "+", "-" or " "."""
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))[2:]
    return [(line[0], line[1:]) for line in lines if line[0] != "@" and line[1:].strip()]


def choices(prefix: str, values: Iterable[object]) -> list[tuple[object, str]]:
    return [(value, known(f"{prefix}_{value}", str(value))) for value in values]


GLOBALS: dict[str, Any] = {
    "t": word,
    "known": known,
    "say": say,
    "choices": choices,
    "kinds": lambda: [(kind, say(f"kind.{kind}")) for kind in MEMORY_KINDS],
    "KINDS": MEMORY_KINDS,
    "STATES": STATES,
}
FILTERS: dict[str, Any] = {
    "argument": argument,
    "blocks": blocks,
    "day": day_name,
    "moment": moment,
    "month": month_name,
    "number": "{:,}".format,
    "period": period_name,
    "persona": persona_name,
    "place": place,
    "plain": lambda message, desk: plain(desk, message),
    "project": project_name,
    "recurrence": describe,
    "size": size,
    "uncited": uncited,
    "weekday": weekday,
}
