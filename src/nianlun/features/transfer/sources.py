"""Telling a source's format from what it holds, and where the plugins keep their stores."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from nianlun.features.transfer import reading
from nianlun.features.transfer.drafts import Draft, Place, Remark
from nianlun.features.transfer.formats import (
    buwang,
    cards,
    cyrene,
    database,
    exchange,
    graph,
    memweave,
    meow,
    native,
    notes,
    selfmem,
)
from nianlun.model.errors import BadInput, NianlunError, NotFound
from nianlun.model.words import say
from nianlun.store import layout

Source = tuple[str, Iterable[Draft]]

_DATABASES = {"memweave": "memweave.db", "meow": ".dsh-meow/memory.db"}
_IS_STORE: dict[str, Callable[[Path], bool]] = {
    "nianlun": lambda folder: (folder / layout.SETTINGS).is_file(),
    "buwang": buwang.is_store,
    "cyrene": cyrene.is_store,
    "memweave": lambda folder: (folder / _DATABASES["memweave"]).is_file(),
    "selfmem": lambda folder: any((folder / name).is_file() for name in selfmem.FILES),
    "meow": lambda folder: (folder / _DATABASES["meow"]).is_file(),
}
_FOLDER_READERS: dict[str, Callable[[Path, datetime], Iterable[Draft]]] = {
    "nianlun": native.read_folder,
    "buwang": buwang.read,
    "cyrene": cyrene.read,
    "selfmem": selfmem.read,
}
# A part of these would pass for plain notes, with what was private, sealed or deleted in it.
_WHOLE = ("nianlun", "buwang", "cyrene")
_LINES_TRIED = 200


def holds(format: str, folder: Path) -> bool:
    return _IS_STORE[format](folder)


def _store_in(folder: Path) -> str | None:
    return next((format for format in _IS_STORE if holds(format, folder)), None)


def read(path: Path, now: datetime) -> tuple[str, list[Draft]]:
    if not path.exists():
        raise NotFound("transfer.no_source", path=path)
    format, drafts = _folder(path, now) if path.is_dir() else _file(path, now)
    return format, list(drafts)


def _folder(root: Path, now: datetime) -> Source:
    format = _store_in(root)
    if format in _FOLDER_READERS:
        beside = [child for child in sorted(root.iterdir()) if format == "selfmem" and _is_store(child)]
        remarks = [Remark(Place(child.name), say("transfer.left_store")) for child in beside]
        return format, [*_FOLDER_READERS[format](root, now), *remarks]
    if format and not (root / ".obsidian").is_dir():
        return _file(root / _DATABASES[format], now)
    _check_not_a_part(root)
    if drafts := list(notes.read_folder(root, _is_store, now)):
        return "notes", drafts
    for name in ("memory.db", "memory.jsonl"):
        if (root / name).is_file():
            return _file(root / name, now)
    raise _unknown(root)


def _is_store(folder: Path) -> bool:
    return folder.is_dir() and any(holds(format, folder) for format in (*_WHOLE, "memweave"))


def _check_not_a_part(path: Path) -> None:
    for folder in islice(path.parents, 5):
        for format, tops in (("buwang", buwang.TOPS), ("cyrene", cyrene.TOPS), ("nianlun", native.TOPS)):
            if path.relative_to(folder).parts[0] in tops and holds(format, folder):
                raise BadInput("transfer.part_of_store", format=say(f"transfer.format_{format}"), path=folder)


def _file(path: Path, now: datetime) -> Source:
    if not path.is_file():
        raise _unknown(path)
    with path.open("rb") as file:
        opening = file.read(16)
    if opening.startswith(b"SQLite format 3"):
        tables = database.read(path, (*memweave.TABLES, "schema_version"))
        if not set(database.LAYERS).intersection(tables):
            raise _unknown(path)
        is_weave = "schema_version" in tables or "candidates" in tables
        return (
            ("memweave", memweave.read(tables, path.name, now)) if is_weave else ("meow", meow.read(tables, path.name))
        )
    if opening.startswith(b"PK"):
        return "nianlun", native.read_archive(path, now)
    if opening.startswith(cards.PNG):
        return "card", cards.read_png(reading.bytes_of(path, cards.CARD_BYTES), path.name)
    if path.suffix.lower() in notes.SUFFIXES:
        _check_not_a_part(path)
        return "notes", notes.read_file(path, now)
    if path.name == buwang.SETTINGS:
        return _folder(path.parent, now)
    if path.name in selfmem.FILES:
        return "selfmem", selfmem.read_file(path, now)
    return _json(path, now)


def _json(path: Path, now: datetime) -> Source:
    text = reading.lines_of(reading.bytes_of(path))
    if not text.strip():
        raise BadInput("transfer.empty", path=path)
    # Less a chat app's code fence round it, or a comment above it.
    document, fault = re.sub(r"\A\s*(?:```|//|#).*", "", text).strip().removesuffix("```"), None
    reading.check_list_length(document)
    try:
        whole = reading.parse_json(document)
    except BadInput as error:
        whole, fault = None, error
    if isinstance(whole, dict) and (format := _format_of_document(whole)):
        reading.check_decoded(text)
        if format == "card":
            return format, cards.read(whole, path.name)
        return format, memweave.read_export(whole, path.name, now)
    listed = whole if isinstance(whole, list) else [whole] if whole else None
    for first in islice(listed or _parsed_lines(text), _LINES_TRIED):
        if format := _format_of_record(first):
            convert = exchange.memory if format == "exchange" else graph.converter(reading.modified(path))
            if listed:
                reading.check_decoded(text)
                return format, reading.each_record(path.name, listed, convert)
            return format, reading.json_lines(text, path.name, convert)
    if text.lstrip()[0] in "{[":
        reading.check_decoded(text)
        if fault and not any(isinstance(line, dict) for line in _parsed_lines(text)):
            raise BadInput("transfer.in_file", path=path, cause=fault)
    raise _unknown(path)


def _parsed_lines(text: str) -> Iterator[Any]:
    for line in text.lstrip().split("\n", _LINES_TRIED)[:_LINES_TRIED]:
        if len(line) <= reading.LINE_CHARS:
            with suppress(BadInput):
                yield reading.parse_line(line)


def _format_of_document(found: reading.Record) -> str | None:
    if str(found.get("spec")).startswith("memweave-export/"):
        return "memweave"
    return "card" if cards.is_card(found) else None


def _format_of_record(found: Any) -> str | None:
    if not isinstance(found, dict):
        return None
    if found.get("type") in ("entity", "relation"):
        return "graph"
    return "exchange" if "text" in exchange.spelled(found) else None


def _unknown(path: Path) -> BadInput:
    return BadInput("transfer.unknown", path=path)


def usual_places() -> Iterator[tuple[str, Path]]:
    home = Path.home()
    dsh = Path(os.environ.get("DSH_HOME") or home / ".dsh").expanduser()
    with suppress(NianlunError, OSError):
        if moved := reading.text_of(home / ".buwang/root.txt").strip():
            yield "buwang", Path(moved)
    if moved := os.environ.get("BUWANG_HOME", ""):
        yield "buwang", Path(moved)
    yield "buwang", home / "Documents/buwang"
    with suppress(NianlunError, OSError):
        location = reading.record(reading.parse_json(reading.text_of(dsh / "memweave-location.json")))
        yield "memweave", Path(reading.required(location, "dataDir"))
    yield "memweave", dsh / "memweave"
    yield "cyrene", dsh / "cyrene-memory"
    yield "selfmem", dsh
    yield "meow", Path.cwd()
