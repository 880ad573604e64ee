"""One conversation in a host, acting as the agent."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from nianlun.api import tools
from nianlun.features import context, table
from nianlun.features.call import Call
from nianlun.features.projects import project_of
from nianlun.model.actor import Actor, Via
from nianlun.model.errors import NianlunError, PersonaGone
from nianlun.model.host import Host

if TYPE_CHECKING:
    from nianlun.api.vault import Vault

Result = TypeVar("Result")


class Chat:
    """Cheap to make: all that it knows is in the state folder, so it survives a restart."""

    def __init__(
        self,
        vault: Vault,
        id: str,
        cwd: str | os.PathLike[str] | None = None,
        *,
        via: Via = "chat",
        subagent: bool = False,
        host: Host | None = None,
    ) -> None:
        self.id = id
        self._vault = vault
        self._project = project_of(cwd)
        self._via = via
        self._subagent = subagent
        self._host = {"host": host} if host else {}

    def context(
        self, message: str, *, in_context: Sequence[context.Sent] | None = None, turn: int | None = None
    ) -> context.Turn:
        """What to inject for this message.

        A host that knows its context passes the `sent` of each earlier turn that is still in it.
        """
        try:
            return self._serve(lambda call: context.take_turn(call, message, in_context, turn))
        except PersonaGone:
            return context.Turn()

    def replied(self, text: str) -> None:
        """The assistant's answer, which is kept if the owner keeps conversations."""
        self._serve(lambda call: context.keep(call, "assistant", text))

    def compacted(self) -> None:
        """The host has compacted the chat, so the snapshot is due again."""
        context.forget_sent(self._vault.engine.chats, self.id)

    def tools(self) -> list[dict[str, Any]]:
        return self._vault.serve(lambda _: tools.definitions())

    def instructions(self) -> str:
        return self._vault.serve(lambda _: tools.instructions())

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Run a tool. A failure comes back as text that tells the model how to correct the call."""
        try:
            return self.call_or_raise(name, arguments)
        except NianlunError as error:
            return str(error)

    def call_or_raise(self, name: str, arguments: Mapping[str, Any]) -> str:
        """For hosts that flag a tool's result as an error."""
        return self._serve(lambda call: tools.answer(call, name, arguments))

    def run(self, operation: str, /, **arguments: Any) -> Any:
        """Any operation of the table, as the agent."""
        return self._serve(lambda call: table.run(call, operation, arguments))

    def command(self, operation: str, /, **arguments: Any) -> Any:
        """Any operation of the table, as the owner who types a slash command in this chat."""
        return self._serve(lambda call: table.run(call, operation, arguments), "owner")

    def _serve(self, work: Callable[[Call], Result], role: Literal["owner", "agent"] = "agent") -> Result:
        engine = self._vault.engine
        engine.store.refresh()
        state = engine.chats.find(self.id)
        persona = state.persona if state and state.turn else engine.store.settings.persona
        actor = Actor(
            role, self._via if role == "agent" else "command", self.id, state.turn if state else None, self._subagent
        )

        def checked(call: Call) -> Result:
            if role == "agent" and persona != call.settings.persona and persona not in call.store.personas():
                raise PersonaGone("roster.gone")
            return work(call)

        return self._vault.serve(checked, actor=actor, persona=persona, project=self._project, **self._host)
