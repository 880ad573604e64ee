"""Changing several files all or not at all.

New contents are synced into a staging folder first. Writing the plan is the point of no return: after a
crash, whoever next holds the lock finishes it.
"""

import hashlib
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from nianlun.model.entry import new_id
from nianlun.model.errors import Changed, StorageError
from nianlun.store.files import drop_empty_folders, make_folder, read_bytes, rename, sync_folder, write_synced
from nianlun.store.layout import OWN, inside

STAGING = f"{OWN}/staging"
UNSAVED = f"{OWN}/unsaved"
_PLAN = f"{STAGING}/plan.json"


@dataclass(frozen=True, slots=True)
class Write:
    """None stands for no file."""

    path: str
    before: bytes | None
    after: bytes | None


def _hash(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha1(data, usedforsecurity=False).hexdigest()


def interrupted(root: Path) -> bool:
    return (root / _PLAN).exists()


def commit(root: Path, writes: Sequence[Write], moves: Sequence[tuple[str, str]] = ()) -> None:
    """Apply the writes, then the moves. The caller holds the vault lock."""
    staging = root / STAGING
    token = new_id()
    # Every step is a rename, so each can be taken back, even on a full disk.
    steps: list[tuple[str, str, str | None]] = []
    try:
        make_folder(staging)
        for number, write in enumerate(writes):
            staged = f"{STAGING}/{token}-{number}"
            if write.after is None:
                steps.append((write.path, staged, _hash(write.before)))
            else:
                write_synced(root / staged, write.after)
                steps.append((staged, write.path, _hash(write.before)))
        steps += [(source, target, None) for source, target in moves]
        for _, target, _ in steps:
            make_folder((root / target).parent)
        for write in writes:
            # An editor does not take the lock, so look once more just before replacing.
            if read_bytes(root / write.path, sys.maxsize) != write.before:
                raise Changed("store.changed", what=write.path)
        write_synced(root / _PLAN, json.dumps(steps).encode())
        sync_folder(staging)
    except BaseException as error:
        _clear(staging)
        if isinstance(error, OSError):
            raise StorageError("store.write_failed", cause=error) from error
        raise
    _apply(root, steps, {write.path: write.before for write in writes})


def _apply(root: Path, steps: list[tuple[str, str, str | None]], before: dict[str, bytes | None]) -> None:
    done: list[tuple[str, str]] = []
    try:
        for source, target, _ in steps:
            rename(root / source, root / target)
            done.append((source, target))
        for folder in {(root / path).parent for step in done for path in step} - {root / STAGING}:
            with suppress(FileNotFoundError):
                sync_folder(folder)
    except OSError as error:
        # If taking back fails too, the plan stays, and the next writer completes the change.
        for source, target in reversed(done):
            old = before.get(target)
            if old is None:
                rename(root / target, root / source)
            else:
                write_synced(root / source, (root / target).read_bytes())
                write_synced(root / f"{source}.old", old)
                rename(root / f"{source}.old", root / target)
        kept = _keep_unsaved(root, steps)
        _clear(root / STAGING)
        raise StorageError("store.write_failed_kept", cause=error, kept=kept) from error
    for source, _ in done:
        if not source.startswith(STAGING):
            drop_empty_folders(root, source)
    _clear(root / STAGING)


def _keep_unsaved(root: Path, steps: list[tuple[str, str, str | None]]) -> Path:
    with suppress(OSError):
        make_folder(root / UNSAVED)
        for source, target, _ in steps:
            if source.startswith(STAGING) and not target.startswith(OWN):
                kept = root / UNSAVED / f"{Path(source).name}-{Path(target).name}"
                write_synced(kept, (root / source).read_bytes())
    return root / UNSAVED


def recover(root: Path) -> None:
    """Finish the change that a crash cut short, or drop it if it had not begun. The caller holds the lock."""
    try:
        steps = json.loads((root / _PLAN).read_bytes())
    except (FileNotFoundError, ValueError):
        steps = []
    for source, target, expected in steps:
        origin, place = inside(root, source), inside(root, target)
        if not origin.exists():
            continue
        if target.startswith(STAGING):
            if _hash(read_bytes(origin, sys.maxsize)) != expected:
                continue
        elif source.startswith(STAGING) and _hash(read_bytes(place, sys.maxsize)) != expected:
            # Edited by hand since the crash: keep both, for the merge that conflict copies get.
            mark = f"sync-conflict-{datetime.now():%Y%m%d-%H%M%S}-RECOVER"
            place = place.with_name(f"{place.stem}.{mark}{place.suffix}")
        make_folder(place.parent)
        rename(origin, place)
        sync_folder(place.parent)
    _clear(root / STAGING)


def _clear(staging: Path) -> None:
    # What a virus scanner still holds is cleared by the next writer.
    with suppress(OSError):
        # The plan goes first: without it, what is left is only litter.
        for name in sorted(os.listdir(staging), key=lambda name: name != "plan.json"):
            (staging / name).unlink()
