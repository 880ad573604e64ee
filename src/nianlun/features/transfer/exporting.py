"""Export: the whole vault as a zip of its own files, or one persona's memories in the exchange format."""

import os
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from nianlun.features import pages
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.transfer import receipts
from nianlun.model.entry import metadata, revision, to_json
from nianlun.model.errors import BadInput, Refused, StorageError
from nianlun.model.words import say
from nianlun.store import layout, scan
from nianlun.store.document import Document
from nianlun.store.files import make_folder, rename
from nianlun.store.places import typed_path

JOURNAL = f"{layout.OWN}/journal"
RECEIVED = f"{receipts.FOLDER}/exported.txt"
# What an exchange line holds besides text, kind and time.
SOURCE_FIELDS = ("ref", "speaker", "chat")


@dataclass(frozen=True, slots=True)
class Exported:
    path: str
    files: int
    entries: int
    message: str


@operation("export", agent="never")
def export(call: Call, path: str, plain: bool = False) -> Exported:
    """`plain` writes the active persona's current memories in the exchange format, and nothing else."""
    target = _target(call, path, ".jsonl" if plain else ".zip")
    files, entries = _write_new(target, lambda file: _plain(call, file) if plain else _whole(call, file))
    key = "transfer.exported_plain" if plain else "transfer.exported"
    return Exported(str(target), files, entries, say(key, path=target, files=files, entries=entries))


def _target(call: Call, path: str, suffix: str) -> Path:
    target = typed_path(path)
    if target.is_relative_to(call.store.root):
        raise BadInput("transfer.export_inside")
    if os.path.isdir(target) or path.strip(' "').endswith(("/", os.sep)):
        return target / f"nianlun-{call.now():%Y%m%d-%H%M%S}{suffix}"
    if suffix == ".zip" and target.suffix.lower() in {".jsonl", ".json"}:
        raise BadInput("transfer.export_which")
    return target


def _write_new(target: Path, write: Callable[[BinaryIO], tuple[int, int]]) -> tuple[int, int]:
    """The name is claimed first and filled last, so nothing is overwritten and no half export looks whole."""
    temporary = target.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        make_folder(target.parent)
        target.touch(mode=0o600, exist_ok=False)
        try:
            temporary.touch(mode=0o600)
            with temporary.open("wb") as file:
                counts = write(file)
                file.flush()
                os.fsync(file.fileno())
            rename(temporary, target)
        except BaseException:
            temporary.unlink(missing_ok=True)
            target.unlink()
            raise
    except FileExistsError as error:
        raise Refused("store.exists", path=error.filename) from None
    except OSError as error:
        raise StorageError("transfer.export_failed", path=target, cause=error) from error
    return counts


def _plain(call: Call, file: BinaryIO) -> tuple[int, int]:
    """Frozen memories stay out: this format could only state them as fact."""
    entries = call.catalog.select(call.persona, states=["active"])
    for entry in entries:
        source = {name: getattr(entry, name) for name in SOURCE_FIELDS if getattr(entry, name)}
        line = {"text": call.mask(entry.text), "kind": entry.kind, "at": entry.at.isoformat(), **source}
        file.write(to_json(line).encode() + b"\n")
    return 1, len(entries)


def _whole(call: Call, file: BinaryIO) -> tuple[int, int]:
    import zipfile

    with call.catalog.lock, call.store.locked(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        call.store.refresh(force=True)
        paths = [layout.SETTINGS, *_paths(call)]
        for done, path in enumerate(paths, 1):
            archive.writestr(path, _contents(call, path))
            call.progress(done, len(paths))
        archive.writestr(RECEIVED, "\n".join(sorted(receipts.received(call))))
        return len(paths), call.catalog.value("SELECT count(*) FROM entries")


def _paths(call: Call) -> Iterator[str]:
    """All that the owner keeps in the vault, without Nianlun's scratch files and other programs' folders."""

    def fail(error: OSError) -> None:
        raise error

    root = call.store.root
    for top, folders, names in os.walk(root, onerror=fail):
        here = Path(top).relative_to(root)
        if not here.parts:
            folders[:] = [name for name in folders if not name.startswith(".")]
            names = [name for name in names if not name.startswith(".") and name != layout.SETTINGS]
        yield from ((here / name).as_posix() for name in sorted(names) if not Path(top, name).is_symlink())
    yield from (f"{JOURNAL}/{path}" for path, _ in pages.files_under(call, JOURNAL))


def _contents(call: Call, path: str) -> bytes:
    """A line typed by hand has its time from its file and the zone, so it is stamped, as a write would do.

    A write would also drop the exact copies of an entry that other files hold.
    """
    origin, catalog = layout.origin_of(path), call.catalog
    if not origin or catalog.value("SELECT problem FROM files WHERE path = ?", path):
        return (call.store.root / path).read_bytes()
    document, identity = Document(call.store.root, path, origin, call.now()), partial(scan.identity, catalog)
    for row in catalog.where("path = ? AND id GLOB 'h*'", path):
        entry = row.entry
        document.change(entry, replace(entry, rev=revision(entry.kind, entry.text, metadata(entry))), identity)
    copied = "id IN (SELECT id FROM copies WHERE path = ?1) AND path != ?1 AND +persona = ?2"
    for row in catalog.where(copied, path, origin.persona):
        document.change(row.entry, None, identity)
    return document.after() or b""
