"""Bringing the catalog in line with the files, after hand edits, a sync or a lost cache."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import Path

from nianlun.model.entry import digest, metadata
from nianlun.model.errors import NianlunError, StorageError
from nianlun.model.words import say
from nianlun.store import journal, markdown
from nianlun.store.catalog import Catalog
from nianlun.store.files import read_text, signature
from nianlun.store.layout import JOURNAL, OWN, origin_of, original_of, split_part
from nianlun.store.markdown import Item

# Never looked into: what is private is not even named in the cache.
_SKIPPED = {"private", "archive"}
_SUFFIXES = (".md", ".MD", ".jsonl")


def is_unicode(name: str) -> bool:
    """False for a file name in another encoding, as unpacking a zip from Windows can leave."""
    return name.isascii() or name == name.encode(errors="replace").decode()


def is_watched(path: str) -> bool:
    match path.split("/"):
        case ["personas", _, first, *_] if first in _SKIPPED:
            return False
    return path.startswith(("personas/", JOURNAL)) and path.endswith(_SUFFIXES) and is_unicode(path)


def stale_files(root: Path, catalog: Catalog) -> list[str]:
    known = dict(catalog.rows("SELECT path, signature FROM files"))
    unlisted: list[str] = []
    stale = [
        path
        for top in ("personas", JOURNAL)
        for path, mark in _walk(f"{root}/{top}", top, unlisted)
        if known.pop(path, None) != mark
    ]
    # What is in a folder that cannot be listed is not thereby deleted.
    return stale + [path for path in known if not path.startswith(tuple(unlisted))]


def _walk(folder: str, prefix: str, unlisted: list[str]) -> Iterator[tuple[str, str]]:
    try:
        with os.scandir(folder) as listing:
            children = list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError:
        unlisted.append(f"{prefix}/")
        return
    for child in children:
        name = child.name
        if name[0] in ".~" or not is_unicode(name):
            continue
        if child.is_dir(follow_symlinks=False):
            if not (name in _SKIPPED and prefix.count("/") == 1):
                yield from _walk(child.path, f"{prefix}/{name}", unlisted)
        elif name.endswith(_SUFFIXES):
            try:
                yield f"{prefix}/{name}", signature(child.stat(follow_symlinks=False))
            except OSError:
                unlisted.append(f"{prefix}/{name}")


def note_file(root: Path, catalog: Catalog, path: str) -> os.stat_result | None:
    """Record the file as it is now on disk."""
    try:
        status = (root / path).lstat()
    except (FileNotFoundError, NotADirectoryError):
        catalog.rows("DELETE FROM files WHERE path = ?", path)
        return None
    catalog.rows(
        "INSERT OR REPLACE INTO files VALUES(?,?,?,?,?,NULL)",
        *(path, *split_part(path), signature(status), status.st_size),
    )
    return status


def read_in(root: Path, catalog: Catalog, paths: Iterable[str], zone: tzinfo | None) -> None:
    """Re-read these files. The caller holds the catalog's write transaction."""
    arrivals: list[tuple[str, Item]] = []
    uncovered: set[str] = set()
    # The journal comes first, so that tombstones are known before the entries that they bury.
    paths = sorted(paths, key=lambda path: (not path.startswith(OWN), split_part(path)))
    for path in paths:
        items, problem = _read(root, catalog, path, zone)
        known = {id: (n, rev) for id, n, rev in catalog.rows("SELECT id, n, rev FROM entries WHERE path = ?", path)}
        catalog.rows("DELETE FROM copies WHERE path = ?", path)
        present = {item.entry.id for item in items}
        for item in items:
            id = item.entry.id
            if id in known and known[id][1] == item.entry.rev:
                del known[id]
            else:
                arrivals.append((path, item))
                if item.stamped and known.get(item.provisional_id, (0, ""))[1] == item.entry.rev:
                    del known[item.provisional_id]
        for id, (n, _) in known.items():
            # What a damaged file no longer shows is not thereby deleted.
            if not problem or id in present:
                catalog.drop(n)
                uncovered.update(copy for (copy,) in catalog.rows("SELECT path FROM copies WHERE id = ?", id))
        if _is_copy(path) and path.startswith(OWN):
            # The changes that both files hold may have been noted as the copy's.
            uncovered.add(original_of(path))
        if _is_copy(path):
            problem = problem or say("store.conflict_copy", path=path)
        if problem:
            catalog.rows("UPDATE files SET problem = ? WHERE path = ?", problem, path)
    # Of two lines with one id, the one that is still as Nianlun wrote it keeps the id.
    arrivals.sort(key=lambda arrival: (_is_copy(arrival[0]), arrival[1].stamped and not arrival[1].intact))
    for path, item in arrivals:
        _admit(catalog, path, item)
    if uncovered := uncovered.difference(paths):
        read_in(root, catalog, uncovered, zone)


def problem_in(root: Path, path: str, error: NianlunError) -> str:
    """The error, with the file named from the vault's root."""
    return str(error).replace(str(root / path), path)


def _read(root: Path, catalog: Catalog, path: str, zone: tzinfo | None) -> tuple[list[Item], str | None]:
    # Noted before it is read, so that an edit in between is seen by the next look.
    status = note_file(root, catalog, path)
    try:
        if path.startswith(OWN):
            return [], _read_journal(root, catalog, path)
        if not status or not (origin := origin_of(path)):
            return [], None
        if (root / path).is_symlink():
            return [], f"{path}: {say('store.outside')}"
        lines = markdown.split_lines(read_text(root / path) or "")
    except StorageError as error:
        if error.key == "store.unreadable":
            # It can become readable without changing, as when a cloud drive fetches it.
            catalog.rows("UPDATE files SET signature = '' WHERE path = ?", path)
        return [], problem_in(root, path, error)
    parsed = markdown.parse(lines, origin, path, datetime.fromtimestamp(int(status.st_mtime), zone))
    return parsed.items, str(parsed.problem) if parsed.problem else None


def _read_journal(root: Path, catalog: Catalog, path: str) -> str | None:
    problem = None
    gone = {id for (id,) in catalog.rows("SELECT id FROM changes WHERE path = ?", path)}
    for number, line in enumerate(journal.read_lines(root, path), 1):
        if not (change := journal.parse_line(line)):
            problem = say("store.bad_journal", path=path, line=number)
            continue
        journal.record(catalog, change, path)
        gone.discard(change.id)
        for step in change.steps:
            if step.before:
                catalog.resurfaced(step.target)
    journal.unrecord(catalog, gone)
    return problem


@lru_cache(maxsize=64)
def _is_copy(path: str) -> bool:
    return original_of(path) != path


def identity(catalog: Catalog, item: Item) -> str:
    """The id that a line goes by: its own, unless that is another text's or was erased.

    So a line that was copied and edited is a memory of its own, and so are erased words that are typed again.
    """
    entry, id = item.entry, item.entry.id
    while True:
        held = catalog.value("SELECT text FROM entries WHERE id = ? AND persona = ?", id, entry.persona)
        if held == entry.text or (held is None and "erased" not in catalog.buried(id)):
            return id
        id = item.provisional_id if id == entry.id != item.provisional_id else "h" + digest(id)


def _admit(catalog: Catalog, path: str, item: Item) -> None:
    """A conflict copy only fills gaps until it is merged, so nothing is missing or counted twice meanwhile."""
    entry = item.entry
    if (item.stamped or _is_copy(path)) and "erased" in catalog.buried(entry.id):
        catalog.resurfaced(entry.id)
        return
    held = "SELECT n, path FROM entries WHERE id = ? AND persona = ?"
    holders = catalog.rows(held, entry.id, entry.persona)
    for n, held_in in holders:
        if _is_copy(path):
            return
        if _is_copy(held_in):
            catalog.drop(n)
        else:
            catalog.rows("INSERT OR IGNORE INTO copies VALUES(?, ?)", entry.id, path)
    if holders or not item.stamped:
        entry = replace(entry, id=identity(catalog, item))
        if catalog.rows(held, entry.id, entry.persona):
            catalog.rows("INSERT OR IGNORE INTO copies VALUES(?, ?)", entry.id, path)
            return
    catalog.add(entry, path, metadata(entry))
