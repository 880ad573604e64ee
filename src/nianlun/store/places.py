"""Where things live on this machine: the vault, and the cache and state that go with it."""

import os
import platform
from contextlib import suppress
from pathlib import Path

import platformdirs

from nianlun.model.entry import digest, new_id
from nianlun.store.files import make_folder, write_whole
from nianlun.store.layout import slug


def cache_home() -> Path:
    return platformdirs.user_cache_path("nianlun", appauthor=False)


def state_home() -> Path:
    # On Windows the cache is a folder inside the state folder, so the state gets one of its own.
    return platformdirs.user_state_path("nianlun", appauthor=False) / "state"


def _vault_folder(home: Path, root: Path) -> Path:
    folder = home / "vaults" / digest(os.path.normcase(root), 16)
    if not (folder / "vault").exists():
        make_folder(folder)
        # The owner of the folder, so that it can be cleared once that vault is gone.
        write_whole(folder / "vault", os.fsencode(root))
    return folder


def cache_folder(root: Path) -> Path:
    return _vault_folder(cache_home(), root)


def state_folder(root: Path) -> Path:
    return _vault_folder(state_home(), root)


def locate(given: str | os.PathLike[str] | None = None) -> Path:
    """The given folder, then NIANLUN_VAULT, then the saved location, then ~/NianlunMemory."""
    chosen = given or os.environ.get("NIANLUN_VAULT")
    if not chosen:
        with suppress(FileNotFoundError):
            chosen = os.fsdecode((state_home() / "location").read_bytes())
    return Path(chosen or "~/NianlunMemory").expanduser().resolve()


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
