"""DSH as the engine's `Host`: its user, its models and its chat logs."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from nianlun.hosts.dsh.rpc import Peer, RemoteError
from nianlun.model.errors import NianlunError
from nianlun.model.host import Completion, Host, Message, Route, Transcript


class DshHost(Host):
    keeps_transcripts = True

    def __init__(self, peer: Peer, serves: Callable[[str | None], bool]) -> None:
        """`serves` says whether chats of a DSH preset have memory."""
        self._peer = peer
        self._serves = serves

    def ask(self, question: str, options: Sequence[str]) -> int | None:
        # DSH answers with a label, so two that read the same must be told apart.
        distinct = len(set(options)) == len(options)
        labels = [option if distinct else f"{number}. {option}" for number, option in enumerate(options, 1)]
        try:
            chosen = self._peer.call("ask", question=question, options=labels)
        except RemoteError:
            return None
        return labels.index(chosen) if chosen in labels else None

    def default_route(self) -> Route | None:
        try:
            return _route(self._peer.call("route"))
        except RemoteError:
            return None

    def complete(self, route: Route, system: str, prompt: str, max_tokens: int) -> Completion:
        request = {"provider": route.provider, "model": route.model, "system": system, "prompt": prompt}
        try:
            return Completion(**self._peer.call("complete", **request, max_tokens=max_tokens))
        except RemoteError as error:
            return Completion("", 0, str(error))

    def transcripts(self, since: datetime) -> Sequence[Transcript]:
        after = since.timestamp() * 1000
        try:
            chats = self._peer.call("sessions", since=after)
        except RemoteError:
            # "No chats" would let the night run mark days as done that it never saw.
            raise NianlunError("dsh.no_transcripts") from None
        found = []
        for chat in chats:
            try:
                log = self._peer.call("transcript", chat=chat, since=after)
            except RemoteError:
                logging.getLogger("nianlun").warning("DSH could not read the log of chat %s", chat)
                continue
            by_route: dict[Route | None, list[Message]] = {}
            if not self._serves(log["preset"]):
                continue
            for said in log["messages"]:
                at = datetime.fromtimestamp(said["time"] / 1000, since.tzinfo)
                by_route.setdefault(_route(said["route"]), []).append(
                    Message(said["role"], said["text"], at, said["turn"])
                )
            found += [Transcript(chat, route, tuple(messages)) for route, messages in by_route.items()]
        return found


def _route(selection: dict[str, Any] | None) -> Route | None:
    return Route(selection["provider"], selection["model"]) if selection else None
