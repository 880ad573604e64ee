"""Backups, daily snapshots, restoring, and moving the vault."""

import shutil
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.model.errors import BadInput, NotFound, StorageError
from nianlun.model.words import say
from nianlun.store import journal, layout, places, snapshots
from nianlun.store.database import Database
from nianlun.store.files import make_folder, read_bytes, read_text
from nianlun.store.settings_file import parse_settings
from nianlun.store.transaction import Transaction

_DAILY = "daily-"


@dataclass(frozen=True, slots=True)
class Backup:
    name: str
    path: Path
    at: datetime
    daily: bool
    message: str


@dataclass(frozen=True, slots=True)
class Moved:
    path: Path
    message: str


def _finished(call: Call) -> list[Path]:
    return [path for path in snapshots.all_backups(call.store.root) if snapshots.is_finished(path)]


def _describe(call: Call, path: Path, message: str) -> Backup:
    at = datetime.fromtimestamp(path.stat().st_mtime, call.now().tzinfo)
    return Backup(path.name, path, at, path.name.startswith(_DAILY), message)


def _take(call: Call, suffix: str = "") -> Path:
    with call.store.locked():
        return snapshots.take(call.store.root, f"{call.now():%Y-%m-%d-%H%M%S}{suffix}")


@operation("backup.create", agent="never")
def create(call: Call) -> Backup:
    path = _take(call)
    return _describe(call, path, say("backups.created", path=path))


@operation("backup.list", agent="never")
def list_backups(call: Call) -> list[Backup]:
    return sorted((_describe(call, path, path.name) for path in _finished(call)), key=lambda b: b.at, reverse=True)


@operation("backup.restore", agent="never")
def restore(call: Call, name: str) -> Backup:
    with call.change("backup.restore") as change:
        source = _verified(call, name)
        way_back = _take(call, "-before-restore")
        put_back(call, change, source.name)
        change.why = source.name
        change.note_restore(way_back.name)
    return _describe(call, way_back, say("backups.restored", name=source.name, way_back=way_back.name))


def _verified(call: Call, name: str) -> Path:
    known = {path.name: path for path in _finished(call)}
    if not (source := known.get(Path(name).name)):
        raise NotFound("backups.unknown", known=", ".join(known) or "-")
    if faults := snapshots.verify(source):
        raise StorageError("backups.damaged", name=source.name, files=", ".join(faults[:5]))
    parse_settings(read_text(source / layout.SETTINGS) or "", source)
    return source


def put_back(call: Call, change: Transaction, name: str) -> None:
    """Make the files those of a backup. The journal only gains, so audit and tombstones outlive a restore."""
    source, root = _verified(call, name), call.store.root
    wanted = snapshots.manifest(source) or {}
    for path in {*wanted, *snapshots.vault_files(root)}:
        # Receipts go back with what they vouch for, or an import could not be repeated.
        restored = not path.startswith(layout.OWN) or path.startswith(layout.IMPORTS) or not (root / path).exists()
        # On a disk that ignores case, a file may be the backup's under another spelling, and must not be deleted.
        if restored and layout.is_managed(path):
            change.write_file(path, read_bytes(source / path, journal.FILE_BYTES))


def daily_snapshot(call: Call) -> list[str]:
    """Take today's snapshot if it is due, check the one before it, and drop the oldest. Returns any faults."""
    root, keep = call.store.root, call.settings.snapshots
    name = f"{_DAILY}{call.now():%Y-%m-%d}"
    # The copy of a vault that was deleted while open would only push a real snapshot out.
    if not keep or (places.backups_folder(root) / name).exists() or not (root / layout.SETTINGS).exists():
        return []
    with call.store.locked():
        earlier = [path for path in _finished(call) if path.name.startswith(_DAILY)]
        if any(path.name == name for path in earlier):
            return []
        try:
            last = snapshots.compare(earlier[-1], root) if earlier else None
        except OSError as error:
            raise StorageError("backups.failed", path=places.backups_folder(root), cause=error) from error
        # Idle days must not push the snapshots of busy ones out.
        if last and last.identical:
            return []
        snapshots.take(root, name, last)
        for path in earlier[: max(0, len(earlier) + 1 - keep)]:
            shutil.rmtree(path, ignore_errors=True)
    if last and last.faults:
        return [say("backups.damaged", name=last.backup.name, files=", ".join(last.faults[:5]))]
    return []


def damaged_backups(call: Call) -> list[str]:
    checked = ((path.name, snapshots.verify(path)) for path in _finished(call))
    return [say("backups.damaged", name=name, files=", ".join(faults[:5])) for name, faults in checked if faults]


@operation("vault.move", agent="never")
def move(call: Call, path: str, repoint: bool = False) -> Moved:
    """Copy the vault to an empty folder and use that from now on; with `repoint`, use a vault that is there."""
    root, target = call.store.root, places.typed_path(path)
    if target.is_relative_to(root) or target.is_relative_to(places.backups_folder(root)):
        raise BadInput("backups.move_inside")
    if repoint:
        if (text := read_text(target / layout.SETTINGS)) is None:
            raise NotFound("backups.not_a_vault", path=target)
        parse_settings(text, target)
    else:
        _copy(call, target)
    places.note_move(root, target)
    return Moved(target, say("backups.moved", path=target, old=root))


def _copy(call: Call, target: Path) -> None:
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise BadInput("backups.move_not_empty", path=target)
        make_folder(target)
        with call.store.locked():
            snapshots.copy_vault(call.store.root, target, others=True)
        # Chats keep their persona and their incognito switches, and memories their record of use.
        for path in call.engine.state.glob("*.db"):
            with closing(Database(path, "")) as database:
                database.copy_to(places.state_folder(target))
    except OSError as error:
        raise StorageError("backups.failed", path=target, cause=error) from error
