"""Bringing the catalog in line with the files, after hand edits, a sync or a lost cache."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path

from nianlun.model.entry import metadata
from nianlun.model.errors import StorageError
from nianlun.model.words import say
from nianlun.store import journal, markdown
from nianlun.store.catalog import Catalog
from nianlun.store.files import read_text, signature
from nianlun.store.layout import CONFLICT_COPY, OWN, origin_of, split_part
from nianlun.store.markdown import Item

# Never looked into: what is private is not even named in the cache.
_SKIPPED = {"private", "archive"}


def stale_files(root: Path, catalog: Catalog) -> list[str]:
    known = dict(catalog.rows("SELECT path, signature FROM files"))
    unlisted: list[str] = []
    stale = [
        path
        for top in ("personas", f"{OWN}/journal")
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
        if name.endswith((".md", ".jsonl", ".MD")):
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
    paths = sorted(paths, key=split_part)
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
        if problem:
            catalog.rows("UPDATE files SET problem = ? WHERE path = ?", problem, path)
    # Of two lines with one id, the one that is still as Nianlun wrote it keeps the id.
    for path, item in sorted(arrivals, key=lambda arrival: arrival[1].stamped and not arrival[1].intact):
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
        if CONFLICT_COPY.search(path):
            return [], say("store.conflict_copy", path=path)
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
    for change in journal.read_changes(root, path):
        if isinstance(change, StorageError):
            problem = str(change)
        else:
            journal.record(catalog, change, path)
    return problem


def _admit(catalog: Catalog, path: str, item: Item) -> None:
    entry = item.entry
    query = "SELECT text FROM entries WHERE id = ? AND persona = ?"
    holder = catalog.value(query, entry.id, entry.persona)
    if holder is not None:
        catalog.rows("INSERT OR IGNORE INTO copies VALUES(?, ?)", entry.id, path)
        entry = replace(entry, id=item.provisional_id)
        if holder == entry.text or catalog.value(query, entry.id, entry.persona) is not None:
            return
    catalog.add(entry, path, metadata(entry))
