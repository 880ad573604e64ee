"""What an importer yields: one draft for each record of its source, even for those that stay out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nianlun.model.entry import Kind


@dataclass(frozen=True, slots=True)
class Place:
    """`line` is a row's number in a table or list, and 0 for a whole file."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, slots=True)
class Memory:
    """An entry. With its text, `key` tells it from every other record of the source, run after run."""

    place: Place
    key: str
    kind: Kind
    text: str
    at: datetime | None = None
    # Fields of `Entry`. Those that point at other entries hold their keys.
    fields: Mapping[str, Any] = field(default_factory=dict)
    # None is the persona in use.
    persona: str | None = None
    # The catalogue key that says why it goes to the inbox.
    waits: str | None = None


@dataclass(frozen=True, slots=True)
class Page:
    """A whole document. `path` is inside the persona's folder, and `sort` is what the report counts it as."""

    place: Place
    sort: str
    path: str
    text: str
    persona: str | None = None


@dataclass(frozen=True, slots=True)
class Skipped:
    place: Place
    why: str


Draft = Memory | Page | Skipped
