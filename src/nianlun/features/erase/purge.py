"""Removing every trace that an erasure leaves outside the entry's own lines."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nianlun.features.call import Call
from nianlun.features.erase.repeats import repeating_entries, repeating_pages, words_of
from nianlun.features.night import state as night_state
from nianlun.model.actor import Actor
from nianlun.model.entry import new_id
from nianlun.model.errors import StorageError
from nianlun.store import scrub, snapshots
from nianlun.store.files import make_folder, write_synced
from nianlun.store.scrub import Erasure
from nianlun.store.transaction import page_revision


def begin(call: Call, erasure: Erasure) -> Path:
    """Note what is to be cleared. Once the entry is gone, a crash would leave no other way to know its words."""
    note = call.engine.state / f"erasing-{new_id()}.json"
    sets = (erasure.keys, erasure.texts, erasure.chosen)
    try:
        make_folder(note.parent)
        write_synced(note, json.dumps([erasure.persona, erasure.spared is None, *map(list, sets)]).encode())
    except OSError as error:
        raise StorageError("store.no_cache", path=note.parent, cause=error.strerror) from error
    return note


def pending(call: Call) -> list[Path]:
    return sorted(call.engine.state.glob("erasing-*.json"))


def finish_pending(call: Call) -> None:
    """Take up the erasures that a crash or a held file cut short."""
    for note in pending(call):
        # Under the lock, the change that left the note is either committed or given up.
        with call.change("erase"):
            try:
                persona, whole, keys, texts, chosen = json.loads(note.read_bytes())
            except (FileNotFoundError, ValueError):
                keys = []
            keys = [key for key in keys if _still_erased(call, key)]
        if keys:
            spared = None if whole else frozenset[str]()
            purge(call, Erasure(persona, frozenset(keys), frozenset(texts), spared, frozenset(chosen)), note)
        note.unlink(missing_ok=True)


def purge(call: Call, erasure: Erasure, note: Path) -> None:
    """Clear the journal, stray copies, backups, caches and chat state."""
    root = call.store.root
    clean: set[tuple[str, int]] = set()
    # From here on the note keeps a failure from being forgotten, and no call need try again.
    mark_swept(call, erasure.keys)
    try:
        with call.change("erase") as change:
            erasure = _sparing_repeats(replace(call, persona=erasure.persona), erasure)
            for path, data in scrub.scrubbed(root, erasure, clean, live=True).items():
                change.write_file(path, data)
        with call.store.locked():
            for backup in snapshots.all_backups(root):
                snapshots.amend(backup, scrub.scrubbed(backup, erasure, clean, live=False))
        call.engine.search.forget()
        call.engine.chats.forget(erasure.texts, erasure.keys)
        for key in erasure.keys:
            if key.startswith("personas/") and key.count("/") == 1:
                call.engine.chats.forget_persona(key.removeprefix("personas/"))
                call.engine.chats.scrub()
        night_state.forget(call.engine)
        mark_swept(call, erasure.keys)
        call.catalog.scrub()
        note.unlink(missing_ok=True)
    except (OSError, StorageError, sqlite3.OperationalError) as error:
        raise StorageError("erase.unfinished", cause=error.__cause__ or error) from error


def mark_swept(call: Call, keys: Collection[str]) -> None:
    call.catalog.many("UPDATE tombstones SET swept = 1 WHERE key = ?", [(key,) for key in keys])


def is_own_report(call: Call, path: str) -> bool:
    return path.startswith(call.path("dreams") + "/")


def _sparing_repeats(call: Call, erasure: Erasure) -> Erasure:
    """What repeats the words now stays unless the owner chose otherwise. Dream pages are Nianlun's own reports."""
    if erasure.spared is None:
        return erasure
    entries = {entry.id for entry in repeating_entries(call, erasure)}
    pages = {page.key for page in repeating_pages(call, erasure) if not is_own_report(call, page.key)}
    return replace(erasure, spared=frozenset(entries | pages) - erasure.chosen)


def sweep(call: Call) -> None:
    """Finish erasures that arrived from another device, or that a crash cut short."""
    first, call.store.swept = not call.store.swept, True
    if not first and not call.catalog.unswept():
        return
    call = replace(call, actor=Actor("owner", "sync"))
    with suppress(StorageError):
        finish_pending(call)
    if not (unswept := call.catalog.unswept()):
        return
    with suppress(StorageError, OSError):
        keys = frozenset(key for key in unswept if _still_erased(call, key))
        found = list(scrub.copies([call.store.root, *snapshots.all_backups(call.store.root)], keys))
        erasures = [
            Erasure(persona, keys, words_of(entry for entry in found if entry.persona == persona), frozenset())
            for persona in {entry.persona for entry in found} or {call.persona}
            if keys
        ]
        for erasure, note in [(erasure, begin(call, erasure)) for erasure in erasures]:
            purge(call, erasure, note)
    mark_swept(call, unswept)


def _still_erased(call: Call, key: str) -> bool:
    """False once something new was made at a path. An edit of the erased page is not something new."""
    at = call.catalog.value("SELECT at FROM tombstones WHERE key = ? AND why = 'erased'", key)
    if at is None or "/" not in key:
        return at is not None
    if (call.store.root / key).is_file():
        return _is_erased_page(call, key)
    # What was made since may have been archived or removed, and still has its versions and backups.
    made_since = (
        "SELECT 1 FROM changes JOIN steps USING (serial) WHERE (at, serial) > "
        "(?1, (SELECT coalesce(max(serial), 0) FROM changes WHERE at = ?1 AND op = 'erase'))"
        " AND parent IS NULL AND (?2 IN (target, after) OR instr(target, ?2 || '/') = 1)"
    )
    return not files_at(call, key) and not call.catalog.value(made_since, at, key)


def files_at(call: Call, path: str) -> list[str]:
    place = call.store.root / path
    return list(snapshots.vault_files(call.store.root, f"{path}/")) if place.is_dir() else [path] * place.is_file()


def _is_erased_page(call: Call, path: str) -> bool:
    steps = call.catalog.rows("SELECT parent, after, dropped FROM steps WHERE target = ?", path)
    erased = {rev for parent, after, dropped in steps if dropped for rev in (parent, after) if rev}
    made_anew = {after for parent, after, dropped in steps if not dropped and not parent}
    for _ in steps:
        erased |= {after for parent, after, _ in steps if parent in erased - made_anew}
    return page_revision(call.store.read_page(path)) in erased - made_anew
