"""What the plugin must know while the engine is slow or absent. It is saved beside the plugin."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from nianlun.api.vault import Vault
from nianlun.model.words import say, speaking
from nianlun.store import layout, places
from nianlun.store.files import read_bytes, write_whole

_FILE = "face.json"
_WORDS = ("absent", "stopped", "slow", "notice", "inside", "above", "command")


def face_of(vault: Vault, plugin: Path) -> dict[str, Any]:
    settings = vault.engine.store.settings
    chat = vault.chat("")
    with speaking(settings.language):
        words = {key: say(f"dsh.{key}") for key in _WORDS}
    vaults = sorted({str(vault.path), *_earlier_vaults(plugin)})
    backups = [places.backups_folder(Path(root)) for root in vaults]
    return {
        "tools": chat.tools(),
        "instructions": chat.instructions(),
        "words": words,
        "vaults": vaults,
        "guarded": [*vaults, *map(str, (*backups, places.cache_home(), places.state_home()))],
        "only_presets": settings.dsh.only_presets,
        "skip_presets": settings.dsh.skip_presets,
    }


def save_face(plugin: Path, face: dict[str, Any]) -> None:
    data = json.dumps(face, indent=1).encode()
    if read_bytes(plugin / _FILE) != data:
        write_whole(plugin / _FILE, data)


def _earlier_vaults(plugin: Path) -> list[str]:
    """A move leaves the old folder behind, with all its memories."""
    with suppress(ValueError, KeyError):
        known = json.loads(read_bytes(plugin / _FILE) or "")["vaults"]
        return [root for root in known if Path(root, layout.SETTINGS).exists()]
    return []
