"""Backups: plain copies of the vault in a folder beside it, each with a list of checksums."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nianlun.model.errors import StorageError
from nianlun.store.commit import STAGING
from nianlun.store.files import drop_empty_folders, make_folder, rename, write_synced, write_whole
from nianlun.store.layout import OWN, SETTINGS, is_managed
from nianlun.store.places import backups_folder

MANIFEST = f"{OWN}/backup.json"
_UNFINISHED = ".unfinished"
# Other programs' own data, and what only matters while a write is under way.
_LEFT_OUT = {".git", ".stfolder", ".stversions", STAGING, f"{OWN}/lock", MANIFEST}


def all_backups(root: Path) -> list[Path]:
    """Unfinished ones included: erasure must reach them too."""
    return sorted(path for path in backups_folder(root).glob("*") if path.is_dir())


def is_finished(backup: Path) -> bool:
    return backup.suffix != _UNFINISHED


def vault_files(root: Path, prefix: str = "", *, others: bool = False) -> Iterator[str]:
    """Every file of a vault or a backup, and with `others` those that share its folder. Links are not followed."""
    try:
        with os.scandir(root / prefix) as listing:
            children = sorted(listing, key=lambda child: child.name)
    except OSError as error:
        raise StorageError("store.unreadable", path=root / prefix, cause=error) from error
    for child in children:
        path = prefix + child.name
        if path in _LEFT_OUT or child.is_symlink() or not (prefix or others or is_managed(path)):
            continue
        if child.is_dir():
            yield from vault_files(root, f"{path}/")
        elif child.is_file():
            yield path


def contents(root: Path, path: str) -> bytes:
    # Called for every file of every backup, where pathlib would double the time.
    with open(f"{root}/{path}", "rb", buffering=0) as file:
        return file.readall()


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _copy(root: Path, target: Path, path: str) -> str:
    data, status = contents(root, path), (root / path).stat()
    write_synced(target / path, data)
    # A line typed by hand takes its date from its file.
    with suppress(OSError):
        os.utime(target / path, ns=(status.st_atime_ns, status.st_mtime_ns))
    if contents(target, path) != data:
        raise StorageError("backups.damaged", name=target.name, files=path)
    return checksum(data)


def copy_vault(root: Path, target: Path, shared: "Comparison | None" = None, *, others: bool = False) -> dict[str, str]:
    """Copy into a new folder and read the copy back. The caller holds the vault lock."""
    # The settings come last, so that a copy that was cut short does not pass for a vault.
    paths = sorted(vault_files(root, others=others), key=lambda path: path == SETTINGS)
    for folder in {path.rpartition("/")[0] for path in paths}:
        make_folder(target / folder)
    return {path: (shared and shared.link(path, target)) or _copy(root, target, path) for path in paths}


@dataclass(frozen=True, slots=True)
class Comparison:
    """A backup, verified and held against the vault."""

    backup: Path
    faults: list[str]
    # The checksums of its sound files that are still the same in the vault.
    same: dict[str, str]
    identical: bool

    def link(self, path: str, target: Path) -> str | None:
        """Share an unchanged file with a new backup, where the disk can. Returns its checksum."""
        if path in self.same:
            with suppress(OSError):
                os.link(f"{self.backup}/{path}", f"{target}/{path}")
                return self.same[path]
        return None


def compare(backup: Path, root: Path | None = None) -> Comparison:
    expected, present = manifest(backup), set(vault_files(root) if root else ())
    faults, same = [MANIFEST] * (expected is None), {}
    for path, wanted in (expected or {}).items():
        try:
            data = contents(backup, path)
        except OSError:
            data = None
        if data is None or checksum(data) != wanted:
            faults.append(path)
        elif root and path in present and contents(root, path) == data:
            same[path] = wanted
    return Comparison(backup, faults, same, not faults and len(same) == len(present) == len(expected or ()))


def take(root: Path, name: str, shared: Comparison | None = None) -> Path:
    """A new backup, under this name or the next free one. It gets the name only once it is whole."""
    for leftover in backups_folder(root).glob(f"*{_UNFINISHED}"):
        shutil.rmtree(leftover, ignore_errors=True)
    target, number = backups_folder(root) / name, 1
    while target.exists():
        number += 1
        target = target.with_name(f"{name}-{number}")
    partial = target.with_name(target.name + _UNFINISHED)
    try:
        make_folder(partial / OWN)
        write_synced(partial / MANIFEST, json.dumps(copy_vault(root, partial, shared)).encode())
        rename(partial, target)
    except OSError as error:
        raise StorageError("backups.failed", path=backups_folder(root), cause=error) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return target


def manifest(backup: Path) -> dict[str, str] | None:
    try:
        return dict(json.loads((backup / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def verify(backup: Path) -> list[str]:
    """The files that are missing or not as they were copied."""
    return compare(backup).faults


def amend(backup: Path, changes: Mapping[str, bytes | None]) -> None:
    """Rewrite or delete files of a backup, as erasure does, so that it still verifies."""
    # The checksums go first: if this is cut short, the same changes are found again and finish it.
    if changes and (expected := manifest(backup)) is not None:
        for path, data in changes.items():
            if data is None:
                expected.pop(path, None)
            elif expected.get(path) == checksum(contents(backup, path)):
                expected[path] = checksum(data)
        write_whole(backup / MANIFEST, json.dumps(expected).encode())
    for path, data in changes.items():
        if data is None:
            (backup / path).unlink()
            drop_empty_folders(backup, path)
        else:
            write_whole(backup / path, data)
