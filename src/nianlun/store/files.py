"""Reading and durably writing single files."""

import errno
import json
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from nianlun.model import limits
from nianlun.model.errors import StorageError
from nianlun.model.settings import DEFAULT_PERSONA

# Windows refuses a rename while an editor, a virus scanner or a sync client holds the file.
_RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
_WINDOWS = os.name == "nt"


def signature(status: os.stat_result) -> str:
    # On Windows ctime is when the file was made, and a listing and a stat need not agree on it.
    return f"{status.st_mtime_ns}:{0 if _WINDOWS else status.st_ctime_ns}:{status.st_size}"


def signature_of(path: Path) -> str | None:
    try:
        return signature(path.stat())
    except (FileNotFoundError, NotADirectoryError):
        return None


def decode(data: bytes, name: object) -> tuple[str, str]:
    """The text, and the encoding that writes it back as it was (with its byte-order mark)."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise StorageError("store.not_utf8", path=name, line=line) from None


def read_bytes(path: Path, limit: int = limits.VAULT_FILE_BYTES) -> bytes | None:
    """The file's bytes, or None when there is no such file."""
    try:
        if path.stat().st_size > limit:
            raise StorageError("store.too_large", path=path, mb=limit // 2**20)
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise StorageError("store.unreadable", path=path, cause=error) from error


def read_text(path: Path, limit: int = limits.VAULT_FILE_BYTES) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data, path)[0]


def make_folder(path: Path) -> None:
    """Like `mkdir -p`, but the parents that it makes are private too."""
    if not path.is_dir():
        if not path.parent.exists():
            make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def drop_empty_folders(root: Path, path: str) -> None:
    """Remove the folders that a file leaves empty. The top ones stay, and so does the default persona."""
    with suppress(OSError):
        for folder in Path(path).parents[:-2]:
            if folder != Path("personas", DEFAULT_PERSONA):
                (root / folder).rmdir()


def write_synced(path: Path, data: bytes) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    # Windows cannot open a folder, and commits renames through its own log.
    if not _WINDOWS:
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        except OSError as error:
            # Network shares and shared folders of virtual machines cannot sync a folder.
            if error.errno not in {errno.EINVAL, errno.ENOTSUP}:
                raise
        finally:
            os.close(handle)


def rename(source: Path, target: Path) -> None:
    for pause in _RETRY_PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)


def write_whole(path: Path, data: bytes) -> None:
    """Replace one file atomically. Files of the vault go through a transaction instead."""
    temporary = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        write_synced(temporary, data)
        rename(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
