"""Chats over a protocol that has none.

One connection can serve many conversations, in turn or at once, so it never stands for a chat. The model
opens a chat and passes its id back; a call with no id is a chat of its own.
"""

import os
from collections.abc import Mapping
from typing import Any

from nianlun.api.chat import Chat
from nianlun.api.vault import Vault
from nianlun.model.entry import new_id
from nianlun.model.host import Host
from nianlun.model.words import say

RECALL = "nianlun_recall"
_PREFIX = "mcp-"
_NEW = "new"


class Chats:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._folder = os.getcwd()

    def instructions(self) -> str:
        # Ours comes first, because some clients cut instructions at 2 KB.
        return f"{self.say('mcp.instructions')}\n{self._chat().instructions()}"

    def tools(self) -> list[dict[str, Any]]:
        return [self._with_chat(tool) for tool in self._chat().tools()]

    def snapshot(self) -> str:
        """Open a chat: what a host that can inject would put before its first message."""
        chat = self._chat()
        return f"{self.say('mcp.opened', id=chat.id)}\n\n{chat.context('').text}".rstrip()

    def call(self, name: str, arguments: Mapping[str, Any], host: Host) -> str:
        rest = {field: value for field, value in arguments.items() if field != "chat"}
        id = str(arguments.get("chat") or "")
        if name == RECALL and not any(rest.values()):
            return self.snapshot()
        answer = self._chat(id, host).call_or_raise(name, rest)
        return f"{self.snapshot()}\n\n{answer}" if name == RECALL and id == _NEW else answer

    def say(self, key: str, **values: object) -> str:
        return self._vault.serve(lambda _: say(key, **values))

    def _chat(self, id: str = "", host: Host | None = None) -> Chat:
        # Another host's id would lend its user's typed words to this caller's quotes.
        known = id.startswith(_PREFIX) and id.isascii() and self._vault.engine.chats.find(id)
        return self._vault.chat(id if known else _PREFIX + new_id()[1:], self._folder, via="mcp", host=host)

    def _with_chat(self, tool: dict[str, Any]) -> dict[str, Any]:
        schema = dict(tool["parameters"])
        opens = tool["name"] == RECALL
        chat = {"type": "string", "description": self.say("mcp.chat_opens" if opens else "mcp.chat")}
        schema["properties"] = {**schema.get("properties", {}), "chat": chat}
        if opens:
            schema.pop("required", None)
        return {**tool, "parameters": schema}
