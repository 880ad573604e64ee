"""Where things live on this machine: the vault, and the cache and state that go with it."""

import os
import platform
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs

from nianlun.model.entry import digest, new_id
from nianlun.model.errors import BadInput
from nianlun.store.files import make_folder, write_whole
from nianlun.store.layout import slug


def cache_home() -> Path:
    if home := os.environ.get("NIANLUN_HOME"):
        return Path(home, "cache")
    return platformdirs.user_cache_path("nianlun", appauthor=False)


def state_home() -> Path:
    if home := os.environ.get("NIANLUN_HOME"):
        return Path(home, "state")
    # On Windows the cache is a folder inside the state folder, so the state gets one of its own.
    return platformdirs.user_state_path("nianlun", appauthor=False) / "state"


def _folder_for(home: Path, root: Path) -> Path:
    return home / "vaults" / digest(os.path.normcase(root), 16)


def _vault_folder(home: Path, root: Path) -> Path:
    folder = _folder_for(home, root)
    if not (folder / "vault").exists():
        make_folder(folder)
        # The owner of the folder, so that it can be cleared once that vault is gone.
        write_whole(folder / "vault", os.fsencode(root))
    return folder


def cache_folder(root: Path) -> Path:
    return _vault_folder(cache_home(), root)


def state_folder(root: Path) -> Path:
    return _vault_folder(state_home(), root)


def clear_leftovers(fresh: Path | None = None) -> None:
    """Remove the cache and state of vaults that were deleted, and of a `fresh` one that has no memories yet."""
    for home in (cache_home(), state_home()):
        for marker in home.glob("vaults/*/vault"):
            with suppress(OSError):
                root = Path(os.fsdecode(marker.read_bytes()))
                # Without its parent, the vault may be on a drive that is only unplugged. A cache is cheap to lose.
                deleted = not root.exists() and (home == cache_home() or root.parent.exists())
                if deleted and (marker.parent / "moved").exists():
                    for database in marker.parent.glob("*.db*"):
                        database.unlink()
                elif deleted or (root == fresh and not (root / "personas").exists()):
                    shutil.rmtree(marker.parent)


def typed_path(path: str) -> Path:
    """Windows' "Copy as path" puts quotes round it. A `~` that names nobody's home is part of the name."""
    path = path.strip().strip('"')
    if not path or "\0" in path:
        raise BadInput("store.no_path")
    return Path(os.path.realpath(os.path.expanduser(path)))


def locate(given: str | os.PathLike[str] | None = None) -> Path:
    """The given folder, then NIANLUN_VAULT, then the saved location, then ~/NianlunMemory."""
    chosen = given or os.environ.get("NIANLUN_VAULT")
    if not chosen:
        with suppress(FileNotFoundError):
            chosen = os.fsdecode((state_home() / "location").read_bytes())
    return Path(os.path.expanduser(chosen or "~/NianlunMemory")).resolve()


def note_move(old: Path, new: Path) -> None:
    """Hosts that were given the old folder by name follow the vault from there."""
    (state_folder(new) / "moved").unlink(missing_ok=True)
    write_whole(state_folder(old) / "moved", os.fsencode(new))
    save_location(new)


def followed(root: Path) -> Path:
    """Where the vault that was at `root` is now."""
    with suppress(FileNotFoundError):
        return followed(Path(os.fsdecode((_folder_for(state_home(), root) / "moved").read_bytes())))
    return root


def backups_folder(root: Path) -> Path:
    return root.parent / f"{root.name or 'nianlun'}-backups"


def save_location(root: Path) -> None:
    make_folder(state_home())
    write_whole(state_home() / "location", os.fsencode(root))


def device() -> str:
    """This machine's name in the vault. Each device writes only its own journal."""
    path = state_home() / "device"
    if not path.exists():
        make_folder(path.parent)
        write_whole(path, f"{slug(platform.node())[:20].lower()}-{new_id()[1:5]}".encode())
    return path.read_text(encoding="utf-8").strip()
