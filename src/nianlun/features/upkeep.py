"""Housekeeping that needs no model: merging after a sync, the daily snapshot, and pruning."""

from dataclasses import dataclass, replace
from datetime import timedelta

from nianlun.features import backups, erase, sync
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.model.errors import StorageError
from nianlun.model.words import say
from nianlun.store import journal, layout
from nianlun.store.journal import Change


@dataclass(frozen=True, slots=True)
class Upkeep:
    merged: int
    faults: tuple[str, ...]
    message: str


@operation("upkeep", agent="never")
def upkeep(call: Call) -> Upkeep:
    merged = sync.merge_copies(call)
    call.engine.chats.prune(call.now())
    _prune_journal(call)
    faults = []
    try:
        erase.catch_up(call)
    except StorageError as error:
        faults.append(str(error))
    faults += snapshot(call)
    return Upkeep(merged, tuple(faults), "\n".join([say("upkeep.done", merged=merged), *faults]))


def snapshot(call: Call) -> list[str]:
    """The daily snapshot. Nobody watches it being taken, so a fault is kept for `status` to show."""
    try:
        faults = backups.daily_snapshot(call)
    except StorageError as error:
        faults = [str(error)]
    if faults:
        call.catalog.rows("INSERT OR REPLACE INTO facts VALUES('backup fault', ?)", faults[0])
    return faults


def _prune_journal(call: Call) -> None:
    """Past the undo period, earlier texts go. Versions, tombstones and who did what stay for good."""
    horizon = call.now() - timedelta(days=call.settings.undo_days)
    done = call.catalog.value("SELECT value FROM facts WHERE name = 'pruned'") or 0
    own = f"{layout.JOURNAL}/{call.store.device}/"
    found = call.catalog.rows("SELECT DISTINCT path FROM changes WHERE at >= ? AND at < ?", done, horizon.timestamp())

    def pruned(change: Change) -> Change:
        if change.at >= horizon or not any(step.before for step in change.steps):
            return change
        # Every step is marked, or a longer undo period would later let half of the change be undone.
        steps = (step if layout.has_versions(step.target) else journal.without_payload(step) for step in change.steps)
        return replace(change, steps=tuple(steps))

    if paths := [path for (path,) in found if path.startswith(own)]:
        with call.change("upkeep") as change:
            for path in paths:
                change.write_file(path, journal.rewritten(journal.read_lines(call.store.root, path), pruned))
        call.catalog.rows("INSERT OR REPLACE INTO facts VALUES('pruned', ?)", horizon.timestamp())
