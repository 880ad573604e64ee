"""Bringing the catalog in line with the files, after hand edits, a sync or a lost cache."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import Path

from nianlun.model.entry import digest, metadata
from nianlun.model.errors import StorageError
from nianlun.model.words import say
from nianlun.store import journal, markdown
from nianlun.store.catalog import Catalog
from nianlun.store.files import read_text, signature
from nianlun.store.layout import JOURNAL, OWN, origin_of, original_of, split_part
from nianlun.store.markdown import Item

# Never looked into: what is private is not even named in the cache.
_SKIPPED = {"private", "archive"}
_SUFFIXES = (".md", ".MD", ".jsonl")


def is_watched(path: str) -> bool:
    match path.split("/"):
        case ["personas", _, first, *_]:
            return first not in _SKIPPED and path.endswith(_SUFFIXES)
    return path.startswith(JOURNAL) and path.endswith(_SUFFIXES)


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
        if name[0] in ".~":
            continue
        if name.endswith(_SUFFIXES):
            try:
                yield f"{prefix}/{name}", signature(child.stat(follow_symlinks=False))
            except OSError:
                unlisted.append(f"{prefix}/{name}")
        elif child.is_dir(follow_symlinks=False) and not (name in _SKIPPED and prefix.count("/") == 1):
            yield from _walk(child.path, f"{prefix}/{name}", unlisted)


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


def _read(root: Path, catalog: Catalog, path: str, zone: tzinfo | None) -> tuple[list[Item], str | None]:
    # Noted before it is read, so that an edit in between is seen by the next look.
    status = note_file(root, catalog, path)
    if not status:
        return [], None
    try:
        if path.startswith(OWN):
            return [], _read_journal(root, catalog, path)
        if not (origin := origin_of(path)):
            return [], None
        if (root / path).is_symlink():
            return [], f"{path}: {say('store.outside')}"
        lines = markdown.split_lines(read_text(root / path) or "")
    except StorageError as error:
        if error.key == "store.unreadable":
            # It can become readable without changing, as when a cloud drive fetches it.
            catalog.rows("UPDATE files SET signature = '' WHERE path = ?", path)
        return [], str(error)
    parsed = markdown.parse(lines, origin, path, datetime.fromtimestamp(int(status.st_mtime), zone))
    return parsed.items, str(parsed.problem) if parsed.problem else None


def _read_journal(root: Path, catalog: Catalog, path: str) -> str | None:
    problem = None
    for number, line in enumerate(journal.read_lines(root, path), 1):
        if not (change := journal.parse_line(line)):
            problem = say("store.bad_journal", path=path, line=number)
            continue
        journal.record(catalog, change, path)
        for step in change.steps:
            if step.before:
                catalog.resurfaced(step.target)
    return problem


@lru_cache(maxsize=64)
def _is_copy(path: str) -> bool:
    return original_of(path) != path


def _admit(catalog: Catalog, path: str, item: Item) -> None:
    """A conflict copy only fills gaps until it is merged, so nothing is missing or counted twice meanwhile."""
    entry = item.entry
    while "erased" in catalog.buried(entry.id):
        if item.stamped or _is_copy(path):
            catalog.resurfaced(entry.id)
            return
        # The owner has typed the erased words again, and that is a new memory.
        entry = replace(entry, id="h" + digest(entry.id))
    query = "SELECT n, path, text FROM entries WHERE id = ? AND persona = ?"
    for n, held_in, text in catalog.rows(query, entry.id, entry.persona):
        if _is_copy(path):
            return
        if _is_copy(held_in):
            catalog.drop(n)
            break
        catalog.rows("INSERT OR IGNORE INTO copies VALUES(?, ?)", entry.id, path)
        entry = replace(entry, id=item.provisional_id)
        if text == entry.text or catalog.rows(query, entry.id, entry.persona):
            return
    catalog.add(entry, path, metadata(entry))
