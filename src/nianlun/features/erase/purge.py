"""Removing every trace that an erasure leaves outside the entry's own lines."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from nianlun.features.call import Call
from nianlun.features.erase.repeats import repeating_entries, repeating_pages, words_of
from nianlun.features.night import state as night_state
from nianlun.model.actor import Actor
from nianlun.model.entry import new_id
from nianlun.model.errors import NianlunError, StorageError
from nianlun.store import scrub, snapshots
from nianlun.store.files import make_folder, write_synced
from nianlun.store.scrub import Erasure
from nianlun.store.transaction import page_revision

# Something stands at the erased path: a successor, or files whose deletion has not been synced yet.
_PUT_OFF = 2
# The steps at or under a path, each with whether it came after the erasure at a given time.
_STEPS_AT = (
    "SELECT (at, serial) > (?1, (SELECT coalesce(max(serial), 0) FROM changes WHERE at = ?1 AND op = 'erase')),"
    " parent, after FROM steps JOIN changes USING (serial) WHERE ?2 IN (target, after) OR instr(target, ?2 || '/') = 1"
)


def begin(call: Call, erasure: Erasure) -> Path:
    """Note what is to be cleared. Once the entry is gone, a crash would leave no other way to know its words."""
    note = call.engine.state / f"erasing-{new_id()}.json"
    sets = (erasure.keys, erasure.texts, erasure.chosen)
    try:
        make_folder(note.parent)
        write_synced(note, json.dumps([erasure.persona, erasure.spared is None, *map(list, sets)]).encode())
    except OSError as error:
        raise StorageError("store.no_cache", path=note.parent, cause=error) from error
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
    clean: set[tuple[str, int]] = set()
    faults: list[BaseException] = []

    @contextmanager
    def going_on() -> Iterator[None]:
        """One place that cannot be cleared must not leave the text in all the others."""
        try:
            yield
        except (OSError, StorageError, sqlite3.OperationalError) as error:
            faults.append(error.__cause__ or error)

    # From here on the note keeps a failure from being forgotten, and no call need try again.
    mark_swept(call, erasure.keys)
    erasure = _sparing_repeats(replace(call, persona=erasure.persona), erasure)
    with going_on(), call.change("erase") as change:
        for path, data in scrub.scrubbed(call.store.root, erasure, clean, live=True).items():
            change.write_file(path, data)
    with going_on(), call.store.locked():
        for backup in snapshots.all_backups(call.store.root):
            with going_on():
                snapshots.amend(backup, scrub.scrubbed(backup, erasure, clean, live=False))
    with going_on():
        for key in erasure.keys:
            if key.startswith("personas/") and key.count("/") == 1:
                call.engine.chats.forget_persona(key.removeprefix("personas/"))
        call.engine.chats.forget(erasure.texts, erasure.keys)
        night_state.forget(call.engine)
    with going_on():
        call.engine.search.forget()
        mark_swept(call, erasure.keys)
        call.catalog.scrub()
    if faults:
        raise StorageError("erase.unfinished", cause=faults[0]) from faults[0]
    note.unlink(missing_ok=True)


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
    keys = frozenset(key for key in unswept if _still_erased(call, key))
    if keys:
        with suppress(StorageError, OSError):
            _purge_by_key(call, keys)
    call.catalog.many(
        "UPDATE tombstones SET swept = ? WHERE key = ?", [(1 if key in keys else _PUT_OFF, key) for key in unswept]
    )


def _purge_by_key(call: Call, keys: frozenset[str]) -> None:
    """A tombstone holds no words, so they are taken from whatever copies are left."""
    present = {id for (id,) in call.catalog.rows("SELECT id FROM entries")}
    found = list(scrub.copies([call.store.root, *snapshots.all_backups(call.store.root)], keys, present))
    erasures = [
        Erasure(persona, keys, words_of(entry for entry in found if entry.persona == persona), frozenset())
        for persona in {entry.persona for entry in found} or {call.persona}
    ]
    for erasure, note in [(erasure, begin(call, erasure)) for erasure in erasures]:
        purge(call, erasure, note)


def catch_up(call: Call) -> None:
    """Try again what could not be finished before."""
    finish_pending(call)
    call.catalog.rows("UPDATE tombstones SET swept = 0 WHERE swept = ?", _PUT_OFF)
    sweep(call)


def _still_erased(call: Call, key: str) -> bool:
    """False once something new was made at a path. An edit of the erased page is not something new."""
    at = call.catalog.value("SELECT at FROM tombstones WHERE key = ? AND why = 'erased'", key)
    if at is None or "/" not in key:
        return at is not None
    steps = call.catalog.rows(_STEPS_AT, at, key)
    # What was made since may have been archived or removed, and still has its versions and backups.
    if any(since and not parent for since, parent, _ in steps):
        return False
    if not (call.store.root / key).is_file():
        return not files_at(call, key)
    erased = {rev for since, *revs in steps if not since for rev in revs if rev}
    for _ in steps:
        erased |= {after for _, parent, after in steps if parent in erased}
    try:
        return page_revision(call.store.read_page(key)) in erased
    except NianlunError:
        return False


def files_at(call: Call, path: str) -> list[str]:
    place = call.store.root / path
    return list(snapshots.vault_files(call.store.root, f"{path}/")) if place.is_dir() else [path] * place.is_file()
