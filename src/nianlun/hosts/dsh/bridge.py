"""The plugin's requests, translated into calls on the vault."""

import base64
import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypedDict

from nianlun.api.chat import Chat
from nianlun.api.vault import Vault
from nianlun.features import table
from nianlun.features.context import Sent
from nianlun.hosts import panel
from nianlun.hosts.chores import Chores
from nianlun.hosts.dsh import commands, connection
from nianlun.hosts.dsh.face import face_of, save_face
from nianlun.hosts.dsh.host import DshHost
from nianlun.hosts.dsh.rpc import Peer
from nianlun.model.errors import NianlunError, Refused
from nianlun.model.settings import Settings
from nianlun.model.words import speaking
from nianlun.store import places

# Of the time that a turn waits, this much is kept for putting its text together.
_RESERVE_SECONDS = 0.7


class Who(TypedDict):
    # For a subagent, the chat that it works for: it has that chat's persona and switches.
    chat: str
    forked_from: str | None
    cwd: str | None
    preset: str | None
    subagent: bool


class Bridge:
    def __init__(self, peer: Peer, plugin: Path, vault: str | None, now: Callable[[], datetime] | None) -> None:
        self._peer = peer
        self._plugin = plugin
        self._given = vault
        self._now = now
        self._host = DshHost(peer, self._serves)
        self._lock = threading.Lock()
        self._vault: Vault | None = None
        self._published: Settings | None = None
        self._starting = True
        self._closing = ExitStack()
        self._chores = Chores(self._current, panel.warm).__enter__()

    def serve(self, method: str, params: dict[str, Any]) -> Any:
        methods: dict[str, Callable[..., Any]] = {
            "hello": self._hello,
            "context": self._context,
            "replied": self._replied,
            "compacted": self._compacted,
            "tool": self._tool,
            "command": self._command,
            "panel": self._panel,
        }
        vault = self._current()
        self._peer.check_wanted()
        with speaking(vault.engine.store.settings.language):
            return methods[method](vault, **params)

    def close(self) -> None:
        self._chores.__exit__()
        self._closing.close()

    def _current(self) -> Vault:
        """The vault where it is now. One that was moved stays open for the requests that are still using it."""
        with self._lock:
            path = places.followed(places.locate(self._given or connection.pinned_vault(self._plugin)))
            if self._vault is None or self._vault.path != path:
                self._vault = self._closing.enter_context(Vault(path, now=self._now, host=self._host))
                self._vault.serve(lambda call: call.engine.search.catch_up(wait=False))
            settings = self._vault.serve(lambda call: call.settings)
            if settings is not self._published:
                self._publish(self._vault, settings)
                self._published = settings
            return self._vault

    def _publish(self, vault: Vault, settings: Settings) -> None:
        """The engine starts with no secret in its environment, and is handed the one that the settings name."""
        face = face_of(vault, self._plugin)
        variables = [settings.mirror.token_variable] if settings.mirror.on else []
        os.environ.update(self._peer.call("face", face=face, variables=variables))
        with suppress(OSError, NianlunError):
            save_face(self._plugin, face)

    def _serves(self, preset: str | None) -> bool:
        """Presets exist in DSH's web and desktop apps only, so a chat that has none is served."""
        chosen = self._current().engine.store.settings.dsh
        return preset is None or (preset not in chosen.skip_presets and preset in (chosen.only_presets or [preset]))

    def _chat(self, vault: Vault, who: Who) -> Chat:
        chats = vault.engine.chats
        parent = chats.find(who["forked_from"]) if who["forked_from"] else None
        if parent and not chats.find(who["chat"]):
            # A fork goes on with its parent's persona, and an incognito chat stays incognito.
            now = vault.engine.store.now()
            chats.begin(who["chat"], parent.persona, now)
            chats.heard(who["chat"], parent.turn, parent.project, "", now)
            chats.switch(who["chat"], "reads", parent.reads)
            chats.switch(who["chat"], "writes", parent.writes)
        return vault.chat(who["chat"], who["cwd"], subagent=who["subagent"], host=self._host)

    def _hello(self, vault: Vault) -> None:
        table.operations()

    def _context(
        self, vault: Vault, who: Who, message: str, turn: int, in_context: list[Sent] | None, deadline: float
    ) -> dict[str, Any] | None:
        if not self._serves(who["preset"]):
            return None
        if self._starting:
            self._starting = not vault.await_encoder(deadline / 1000 - _RESERVE_SECONDS - time.time())
        taken = self._chat(vault, who).context(message, in_context=in_context, turn=turn)
        return {"text": taken.text, "sent": taken.sent}

    def _replied(self, vault: Vault, who: Who, text: str) -> None:
        if self._serves(who["preset"]):
            self._chat(vault, who).replied(text)

    def _compacted(self, vault: Vault, who: Who) -> None:
        self._chat(vault, who).compacted()

    def _tool(self, vault: Vault, who: Who, name: str, arguments: dict[str, Any]) -> str:
        if not self._serves(who["preset"]):
            raise Refused("dsh.preset_left_out")
        return self._chat(vault, who).call_or_raise(name, arguments)

    def _command(self, vault: Vault, who: Who, line: str, lost: list[str]) -> str:
        standing = commands.Standing(lost, self._serves(who["preset"]), connection.is_current(self._plugin))
        return commands.run(vault, self._chat(vault, who), line, standing)

    def _panel(self, vault: Vault, method: str, target: str, headers: dict[str, str], body: str) -> dict[str, Any]:
        status, sent_headers, data = panel.forward(vault, method, target, headers, base64.b64decode(body))
        # The owner may just have changed a setting or moved the vault, which the guard must know at once.
        with suppress(NianlunError):
            self._current()
        return {"status": status, "headers": dict(sent_headers), "body": base64.b64encode(data).decode()}
