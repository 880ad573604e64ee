"""What an importer yields: one draft for each record of its source, even for those that stay out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nianlun.features import pages
from nianlun.model.entry import Kind
from nianlun.model.words import say

# Where a persona's page keeps `Home.apart`.
APART_FIELD = "card"


@dataclass(frozen=True, slots=True)
class Place:
    """`line` is a row's number in a table or list, and 0 for a whole file."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, slots=True)
class Home:
    """A persona that the source names. A draft with no home goes to the persona in use."""

    name: str
    # Set for a persona that was removed, to tell it from others that had its name.
    removed: str = ""
    # Set for a character that must never merge with another of its name, to tell it from that one.
    apart: str = ""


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
    home: Home | None = None
    # The catalogue key that says why it goes to the inbox.
    waits: str | None = None
    # It comes from a Nianlun vault, and its key is its id.
    native: bool = False


@dataclass(frozen=True, slots=True)
class Page:
    """A whole document. `sort` is what the report counts it as."""

    place: Place
    sort: str
    # Inside the persona's folder, or inside the vault if it begins with a slash.
    path: str
    # Bytes for a file that is not text.
    content: str | bytes
    home: Home | None = None


@dataclass(frozen=True, slots=True)
class Sheet:
    """A vault's file of entries. It is taken whole where its persona is new, and else entry by entry."""

    page: Page
    memories: tuple[Memory, ...]
    # What was written between the entries.
    prose: str


@dataclass(frozen=True, slots=True)
class Link:
    place: Place
    source: str
    how: str
    target: str


@dataclass(frozen=True, slots=True)
class Suggestion:
    """An operation on the entry with the key `about`, for the owner to accept or reject."""

    place: Place
    operation: str
    about: str
    waits: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record that stays out: because of a fault, or on purpose, as what was deleted does."""

    place: Place
    why: str
    on_purpose: bool = False


@dataclass(frozen=True, slots=True)
class Remark:
    """Not a record: something that the owner should know about one."""

    place: Place
    why: str


@dataclass(frozen=True, slots=True)
class Setting:
    """Not a record: how the source was set up. With `adopt` an empty vault takes it; else it is offered."""

    name: str
    value: Any
    adopt: bool = False


@dataclass(frozen=True, slots=True)
class Past:
    """Not a record: a vault's journal files and import receipts, which only an empty vault takes."""

    journal: Mapping[str, bytes]
    received: tuple[str, ...]


Draft = Memory | Page | Sheet | Link | Suggestion | Skipped | Remark | Setting | Past


def left_out(place: Place, reason: str, **values: object) -> Skipped:
    return Skipped(place, say(f"transfer.left_{reason}", **values), on_purpose=True)


def document(body: str, **fields: Any) -> str:
    """A page's text, with those of the fields that are not empty as its front matter."""
    return pages.edited(pages.Page("", None), fields, body).source or ""
