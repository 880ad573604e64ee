"""A chat's turns: hearing the user, recording what was sent, and the chat's own switches."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from nianlun.features import gate
from nianlun.features.call import Call
from nianlun.features.chats import ChatState
from nianlun.features.context.sent import Held, Sent, held_by
from nianlun.features.context.turn import Turn, compose
from nianlun.features.operation import operation
from nianlun.features.paging import Limit, Offset
from nianlun.model import limits
from nianlun.model.entry import to_json
from nianlun.model.errors import BadInput
from nianlun.model.words import say


@dataclass(frozen=True, slots=True)
class ChatRow:
    id: str
    persona: str
    project: str | None
    at: datetime
    turns: int
    reads: bool
    writes: bool
    # All that was injected in the last 30 days.
    chars: int


@dataclass(frozen=True, slots=True)
class TurnRow:
    """`text` is empty once something in it may have been erased, and after 30 days."""

    turn: int
    at: datetime
    text: str
    reasons: dict[str, str]


@dataclass(frozen=True, slots=True)
class Switches:
    reads: bool
    writes: bool
    message: str


def _readable(call: Call, text: str) -> str:
    """Masked; of a message past the limit, only its two ends."""
    if len(text) > limits.MESSAGE_CHARS:
        text = f"{text[: limits.MESSAGE_CHARS // 2]}\n{text[-limits.MESSAGE_CHARS // 2 :]}"
    return call.mask(text.encode("utf-8", "replace").decode())


def _state(call: Call) -> ChatState:
    chats, chat = call.engine.chats, call.actor.chat
    if not chat:
        raise BadInput("context.no_chat")
    chats.begin(chat, call.persona, call.now(), transcribed=call.host.keeps_transcripts)
    state = chats.find(chat)
    assert state
    return state


def take_turn(call: Call, message: str, in_context: Sequence[Sent] | None, number: int | None) -> Turn:
    # A subagent's brief is not the user's words.
    if call.actor.subagent:
        return Turn()
    chats, state = call.engine.chats, _state(call)
    message, number = _readable(call, message), number or state.turn + 1
    previous = next(iter(chats.typed(state.id, 1)), "")
    chats.heard(state.id, number, call.project, message, call.now())
    turn = compose(call, message, previous, held_by(chats, state.id, in_context)) if state.reads else Turn()
    if turn.text or turn.sent["opening"]:
        values = (state.id, number, call.now().timestamp(), turn.text, to_json(turn.sent), to_json(turn.reasons))
        chats.rows("INSERT INTO turns VALUES(?,?,?,?,?,?,?)", *values, not turn.text)
    if turn.related:
        call.engine.search.shown([found.entry for found in turn.related])
    keep(replace(call, actor=replace(call.actor, turn=number)), "user", message)
    return turn


def keep(call: Call, speaker: str, text: str) -> None:
    """Keep one side of a turn word for word, if the owner has asked for that."""
    if not call.settings.keep_conversations or call.actor.subagent or not text.strip() or not _state(call).writes:
        return
    # It is the owner's setting that writes here, and no choice of the model's.
    owner, text = replace(call, actor=replace(call.actor, role="owner")), _readable(call, text)
    with owner.change("conversation"):
        for start in range(0, len(text), limits.ENTRY_CHARS):
            if (part := text[start : start + limits.ENTRY_CHARS]).strip():
                ref = f"{call.actor.chat}:{call.actor.turn}"
                gate.admit(owner, gate.draft(owner, "conversation", part, speaker=speaker, ref=ref))


@operation("chat.switch", agent="never")
def switch(call: Call, reads: bool | None = None, writes: bool | None = None, chat: str | None = None) -> Switches:
    call = replace(call, actor=replace(call.actor, chat=chat or call.actor.chat))
    id = _state(call).id
    if reads is not None:
        call.engine.chats.switch(id, "reads", reads)
    if writes is not None:
        call.engine.chats.switch(id, "writes", writes)
    state = _state(call)
    reading, writing = (say("context.on" if on else "context.off") for on in (state.reads, state.writes))
    return Switches(state.reads, state.writes, say("context.switches", reads=reading, writes=writing))


@operation("context.chats", agent="never")
def list_chats(call: Call, limit: Limit = 30, offset: Offset = 0) -> list[ChatRow]:
    query = (
        "SELECT id, persona, project, at, turn, reads, writes, (SELECT total(length(text)) FROM turns WHERE chat = id)"
        " FROM chats ORDER BY at DESC LIMIT ? OFFSET ?"
    )
    return [
        ChatRow(id, persona, project, _time(call, at), turn, bool(reads), bool(writes), int(chars))
        for id, persona, project, at, turn, reads, writes, chars in call.engine.chats.rows(query, limit, offset)
    ]


@operation("context.turns", agent="never")
def list_turns(call: Call, chat: str) -> list[TurnRow]:
    """The turns that were sent something."""
    query = "SELECT turn, at, text, reasons FROM turns WHERE chat = ? AND NOT silent ORDER BY rowid"
    rows = call.engine.chats.rows(query, chat)
    return [TurnRow(turn, _time(call, at), text, json.loads(reasons)) for turn, at, text, reasons in rows]


@operation("context.try", agent="never")
def try_message(call: Call, message: str) -> Turn:
    """What a new chat would be sent for this message. Nothing is recorded."""
    return compose(call, _readable(call, message), "", Held.of(()))


def _time(call: Call, timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, call.now().tzinfo)
