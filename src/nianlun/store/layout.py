"""Which file an entry goes in, and what a file's name says about its entries.

Paths here are relative to the vault and use forward slashes on every system.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import cast

from nianlun.model import limits
from nianlun.model.entry import MEMORY_KINDS, Entry, Kind, digest
from nianlun.model.errors import BadInput

SETTINGS = "nianlun.toml"
OWN = ".nianlun"
JOURNAL = f"{OWN}/journal"
IMPORTS = f"{OWN}/imports"
ROLL_OVER_BYTES = 128 * 1024

_STEMS: dict[Kind, str] = {
    "core": "core",
    "rule": "rules",
    "proposal": "inbox",
    "note": "ledgers/notes",
    "crease": "ledgers/creases",
    "judgment": "ledgers/judgments",
    "handoff": "ledgers/handoffs",
    "amendment": "anchors/amendments",
}
_KINDS = {stem: kind for kind, stem in _STEMS.items()}
_PART = re.compile(r"(.*?)(?:~(\d{1,6}))?\.(?:md|jsonl)", re.IGNORECASE | re.DOTALL)
_DATE = re.compile(r"(\d{4})[-./年](\d{1,2})(?:[-./月](\d{1,2}))?")
_FORBIDDEN = re.compile(r'[\\/:*?"<>|~\x00-\x1f\x7f\ud800-\udfff]')
_RESERVED = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)
CONFLICT_COPY = re.compile(r"\.sync-conflict-[\w-]+| \([^()/]*(?:conflicted copy|冲突副本)[^()/]*\)")


@dataclass(frozen=True, slots=True)
class Origin:
    """What a hand-typed line takes from its file."""

    persona: str
    kind: Kind
    day: date | None = None
    project: str | None = None


def slug(name: str) -> str:
    """`name` if it is a valid file name everywhere, else a valid one that no other name gets."""
    name = unicodedata.normalize("NFC", name)
    safe = _FORBIDDEN.sub("-", name)[: limits.NAME_CHARS].strip(". ")
    if safe and safe == name and not _RESERVED.fullmatch(safe):
        return safe
    return f"{safe[: limits.NAME_CHARS - 8].replace('.', '-')}-{digest(name, 6)}".lstrip("-")


def checked_name(name: str) -> str:
    """For names that people choose and will look for as files."""
    name = unicodedata.normalize("NFC", name.strip())
    if slug(name) != name:
        raise BadInput("store.bad_name", limit=limits.NAME_CHARS)
    return name


def inside(root: Path, path: str) -> Path:
    """The absolute path, provided that neither `..` nor a link leads it elsewhere."""
    full = root / path
    if "\0" in path or ".." in full.parts or full.resolve() != full or not full.is_relative_to(root):
        raise BadInput("store.outside")
    return full


def persona_path(persona: str, path: str = "") -> str:
    return f"personas/{persona}/{path}".rstrip("/")


def stem_for(entry: Entry) -> str:
    """The entry's file, less its part number and suffix."""
    day = entry.day.isoformat()
    if entry.kind in _STEMS:
        stem = _STEMS[entry.kind]
    elif entry.kind == "diary":
        stem = f"days/{day[:4]}/{day[5:7]}/{day}"
    elif entry.kind == "project":
        # Lower case, so that App and app are one file on every disk.
        stem = f"memories/projects/{slug((entry.project or 'general').lower())}"
    else:
        stem = f"memories/{entry.kind}/{day[:7]}"
    return persona_path(entry.persona, stem)


def part_path(stem: str, part: int, suffix: str = ".md") -> str:
    return f"{stem}{suffix}" if part == 1 else f"{stem}~{part}{suffix}"


def split_part(path: str) -> tuple[str, int]:
    match = _PART.fullmatch(path)
    return (match[1], int(match[2] or 1)) if match else (path, 1)


def has_versions(path: str) -> bool:
    match path.split("/"):
        case ["personas", _, "persona.md"] | ["personas", _, "anchors" | "skills", *_]:
            return True
    return False


def is_managed(path: str) -> bool:
    """False for the owner's other files: a vault may share its folder with them."""
    return original_of(path).partition("/")[0] in {SETTINGS, OWN, "personas", "archive", "presets"}


def before_removal(path: str) -> str:
    """Where a file of a removed persona was; any other path as it is."""
    return re.sub(r"^archive/([^/~]+)(?:~\d+)?/", r"personas/\1/", path)


def original_of(path: str) -> str:
    """The file that a sync client's conflict copy belongs to; any other path as it is."""
    return CONFLICT_COPY.sub("", path)


@lru_cache(maxsize=1024)
def origin_of(path: str) -> Origin | None:
    """None for a file that holds no entries."""
    if not path.lower().endswith(".md"):
        return None
    match split_part(original_of(path))[0].split("/"):
        case ["personas", persona, "days", *_, name]:
            return Origin(persona, "diary", _day_in(name))
        case ["personas", persona, "memories", "projects", *_, name]:
            return Origin(persona, "project", project=None if name == "general" else name)
        case ["personas", persona, "memories", *folders, name]:
            kind = folders[0] if folders and folders[0] in MEMORY_KINDS else "fact"
            return Origin(persona, cast(Kind, kind), _day_in(name))
        case ["personas", persona, *rest] if "/".join(rest) in _KINDS:
            return Origin(persona, _KINDS["/".join(rest)])
    return None


def _day_in(name: str) -> date | None:
    if match := _DATE.search(name):
        with suppress(ValueError):
            return date(int(match[1]), int(match[2]), int(match[3] or 1))
    return None
