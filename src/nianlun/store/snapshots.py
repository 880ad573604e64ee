"""Backups: plain copies of the vault in a folder beside it, each with a list of checksums."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from nianlun.model.errors import StorageError
from nianlun.store.commit import STAGING
from nianlun.store.files import make_folder, rename, write_synced, write_whole
from nianlun.store.layout import OWN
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


def vault_files(root: Path, prefix: str = "") -> Iterator[str]:
    """Every file of a vault or a backup. Links are not followed."""
    with os.scandir(root / prefix) as listing:
        children = sorted(listing, key=lambda child: child.name)
    for child in children:
        path = prefix + child.name
        if path in _LEFT_OUT or child.is_symlink():
            continue
        if child.is_dir():
            yield from vault_files(root, f"{path}/")
        elif child.is_file():
            yield path


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def checksums(root: Path) -> dict[str, str]:
    return {path: checksum((root / path).read_bytes()) for path in vault_files(root)}


def copy_vault(root: Path, target: Path) -> dict[str, str]:
    """Copy into a new folder and read the copy back. The caller holds the vault lock."""
    expected = {}
    for path in vault_files(root):
        data = (root / path).read_bytes()
        make_folder((target / path).parent)
        write_synced(target / path, data)
        expected[path] = checksum(data)
    if faults := _faults(target, expected):
        raise StorageError("backups.damaged", name=target.name, files=", ".join(faults[:5]))
    return expected


def take(root: Path, name: str) -> Path:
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
        write_synced(partial / MANIFEST, json.dumps(copy_vault(root, partial)).encode())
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
    expected = manifest(backup)
    return [MANIFEST] if expected is None else _faults(backup, expected)


def _faults(folder: Path, expected: Mapping[str, str]) -> list[str]:
    present = checksums(folder)
    return [path for path in expected if present.get(path) != expected[path]]


def amend(backup: Path, changes: Mapping[str, bytes | None]) -> None:
    """Rewrite or delete files of a backup, as erasure does, so that it still verifies."""
    expected = manifest(backup)
    for path, data in changes.items():
        sound = expected is not None and expected.get(path) == checksum((backup / path).read_bytes())
        if data is None:
            (backup / path).unlink()
        else:
            write_whole(backup / path, data)
        if expected is not None and data is None:
            expected.pop(path, None)
        elif expected is not None and data is not None and sound:
            expected[path] = checksum(data)
    if changes and expected is not None:
        write_whole(backup / MANIFEST, json.dumps(expected).encode())
