"""Installing the plugin in DSH's home folder and removing it. Neither needs Node or pnpm.

The plugin is a copy, so that it is still there to tell the user when the Python environment has gone.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from nianlun.model.errors import StorageError
from nianlun.store import places
from nianlun.store.files import decode, make_folder, read_bytes, write_whole

if TYPE_CHECKING:
    from nianlun.api.vault import Vault

BUNDLE = Path(__file__).with_name("bundle")
_RECORD = "connection.json"
_PATCH_BYTES = 2**20


def dsh_home() -> Path:
    return Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser().absolute()


def is_installed() -> bool:
    """Whether DSH seems to be on this machine."""
    return bool(os.environ.get("DSH_HOME", "").strip()) or dsh_home().is_dir() or shutil.which("dsh") is not None


def plugin_folder(home: Path) -> Path:
    return home / "nianlun"


def patch_file(home: Path) -> Path:
    return home / "cordis.patch.yml"


def pinned_vault(plugin: Path) -> Path | None:
    """The vault that `connect` was given, where it is now. None means the usual one."""
    try:
        named = json.loads(read_bytes(plugin / _RECORD) or "{}").get("vault")
    except ValueError:
        return None
    return places.followed(Path(named)) if named else None


def is_current(plugin: Path) -> bool:
    return all(read_bytes(plugin / name) == data for name, data in _bundle_files())


def connect(home: Path, vault: "Vault", *, pin: bool) -> Path:
    """Install or mend the plugin, and return its folder. With `pin`, DSH uses `vault` whatever the usual one is."""
    from nianlun.hosts.dsh import patch
    from nianlun.hosts.dsh.face import face_of, save_face

    plugin, path = plugin_folder(home), patch_file(home)
    if not _is_ours(plugin) and plugin.exists() and any(plugin.iterdir()):
        raise StorageError("dsh.folder_taken", path=plugin)
    text = _read_patch(path)
    changed = patch.with_row(text, path)
    # Not resolved: a virtual environment's python is a link, and its target has none of the packages.
    record = {"python": sys.executable, **({"vault": str(vault.path)} if pin else {})}
    with _writing(home):
        for name, data in [(Path(_RECORD), json.dumps(record, indent=1).encode()), *_bundle_files()]:
            if read_bytes(plugin / name) != data:
                make_folder((plugin / name).parent)
                write_whole(plugin / name, data)
        save_face(plugin, face_of(vault, plugin))
        if changed != text:
            _write_patch(path, changed)
    return plugin


def disconnect(home: Path) -> bool:
    """Remove what `connect` added. Returns whether there was anything."""
    from nianlun.hosts.dsh import patch

    plugin, path = plugin_folder(home), patch_file(home)
    text = _read_patch(path)
    changed = patch.without_row(text, path)
    installed = _is_ours(plugin)
    with _writing(home):
        if text == patch.with_row("", path) and not path.is_symlink():
            path.unlink()
        elif changed != text:
            _write_patch(path, changed)
        if installed:
            shutil.rmtree(plugin)
    return installed or changed != text


def _is_ours(plugin: Path) -> bool:
    return (plugin / _RECORD).exists() or (plugin / "face.json").exists()


def _bundle_files() -> list[tuple[Path, bytes]]:
    return [(path.relative_to(BUNDLE), path.read_bytes()) for path in sorted(BUNDLE.rglob("*")) if path.is_file()]


def _read_patch(path: Path) -> str:
    text, encoding = decode(read_bytes(path, _PATCH_BYTES) or b"", path)
    if not encoding.startswith("utf-8"):
        # DSH reads nothing else, and so could not start with this file even now.
        raise StorageError("store.not_utf8", path=path, line=1)
    return text


def _write_patch(path: Path, text: str) -> None:
    """Keeps the file's byte-order mark and permissions, and a link to it stays a link."""
    target = path.resolve()
    before = read_bytes(target)
    mode = target.stat().st_mode if before is not None else None
    write_whole(target, text.encode(decode(before or b"", path)[1]))
    if mode is not None:
        target.chmod(mode)


@contextmanager
def _writing(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError("dsh.cannot_write", path=error.filename or home, cause=error) from error
