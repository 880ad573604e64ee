"""Removing every trace that an erasure leaves outside the entry's own lines."""

from contextlib import suppress
from dataclasses import replace

from nianlun.features.call import Call
from nianlun.features.erase.repeats import repeating_entries, repeating_pages, words_of
from nianlun.features.night import state as night_state
from nianlun.model.actor import Actor
from nianlun.model.errors import StorageError
from nianlun.store import scrub, snapshots
from nianlun.store.scrub import Erasure
from nianlun.store.transaction import page_revision


def purge(call: Call, erasure: Erasure) -> None:
    """Clear the journal, stray copies, backups, caches and chat state."""
    root = call.store.root
    try:
        with call.change("erase") as change:
            for path, data in scrub.scrubbed(root, erasure, live=True).items():
                change.write_file(path, data)
            for backup in snapshots.all_backups(root):
                snapshots.amend(backup, scrub.scrubbed(backup, erasure, live=False))
    except OSError as error:
        raise StorageError("erase.unfinished", cause=error) from error
    call.engine.search.forget()
    call.engine.chats.forget(erasure.texts, erasure.keys)
    night_state.forget(call.engine)
    call.catalog.many("UPDATE tombstones SET swept = 1 WHERE key = ?", [(key,) for key in erasure.keys])
    call.catalog.scrub()


def sparing_repeats(call: Call, erasure: Erasure) -> Erasure:
    """What repeats the words stays unless the owner chose otherwise. Dream pages are Nianlun's own reports."""
    entries = [entry.id for entry in repeating_entries(call, erasure)]
    pages = [page.key for page in repeating_pages(call, erasure) if not page.key.startswith(call.path("dreams"))]
    return replace(erasure, spared=frozenset(entries + pages))


def sweep(call: Call) -> None:
    """Finish erasures that arrived from another device, or that a crash cut short."""
    if not (keys := call.catalog.unswept()):
        return
    # Marked first, since the changes below would otherwise start the sweep again.
    call.catalog.many("UPDATE tombstones SET swept = 1 WHERE key = ?", [(key,) for key in keys])
    call = replace(call, actor=Actor("owner", "sync"))
    keys = {key for key in keys if "/" not in key or _still_erased(call, key)}
    with suppress(StorageError, OSError):
        folders = [call.store.root, *snapshots.all_backups(call.store.root)]
        found = [entry for folder in folders for entry in scrub.copies(folder, frozenset(keys))]
        for persona in {entry.persona for entry in found} or {call.persona}:
            own = replace(call, persona=persona)
            erasure = Erasure(persona, frozenset(keys), words_of(e for e in found if e.persona == persona))
            purge(own, sparing_repeats(own, erasure))


def _still_erased(call: Call, path: str) -> bool:
    """False once something new stands at the path. An edit of the erased page is not something new."""
    place = call.store.root / path
    if not place.is_file():
        return not place.exists()
    steps = call.catalog.rows("SELECT parent, after, dropped FROM steps WHERE target = ?", path)
    erased = {rev for parent, after, dropped in steps if dropped for rev in (parent, after) if rev}
    made_anew = {after for parent, after, dropped in steps if not dropped and not parent}
    for _ in steps:
        erased |= {after for parent, after, _ in steps if parent in erased - made_anew}
    return page_revision(call.store.read_page(path)) in erased - made_anew
