"""Putting one turn's injection together."""

from collections.abc import Sequence
from dataclasses import dataclass

from nianlun.features.call import Call
from nianlun.features.context.sent import Sent
from nianlun.features.recall import Hit, hit


@dataclass(frozen=True, slots=True)
class Turn:
    text: str
    related: list[Hit]
    already: list[Hit]
    sent: Sent


def take_turn(call: Call, message: str, in_context: Sequence[Sent] | None, turn: int | None) -> Turn:
    chats, chat = call.engine.chats, call.actor.chat or ""
    chats.begin(chat, call.persona, call.now())
    chats.heard(chat, turn or (call.actor.turn or 0) + 1, call.project, call.mask(message), call.now())
    related = [hit(match.entry, match.why) for match in call.engine.search.related(call.persona, message)]
    text = "\n".join(found.text for found in related)
    return Turn(text, related, [], Sent(marks={}, chars=len(text)))
