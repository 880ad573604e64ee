"""What the owner erased, undid, rejected, archived or replaced, and so must not be learned again.

A model can put anything in other words, so marks on the text are not enough: the exchanges that it came from
are kept from the model altogether.
"""

import re
from collections.abc import Sequence
from itertools import islice

from nianlun.features import gate
from nianlun.features.call import Call
from nianlun.model.host import Message
from nianlun.store import layout
from nianlun.store.catalog import text_mark

_CLAUSES = 200
_CLAUSES_IN_A_QUOTE = 4
# The chat's changes to entries that have since gone or been retired, and those that archived one.
_TAKEN_BACK = """
SELECT DISTINCT c.turn, c.at FROM changes c JOIN steps s USING(serial)
LEFT JOIN entries e ON e.id = s.target AND e.persona = c.persona
WHERE c.chat = ? AND c.at >= ? AND s.target NOT LIKE '%/%' AND s.target != ?
AND (e.n IS NULL OR e.state = 'archived' OR (e.state = 'replaced' AND e.rev != s.after))
"""


def erased_at(call: Call, chat: str) -> float:
    """When something said in this chat was last erased, or an erasure asked for in it; 0 if never."""
    buried = "SELECT max(at) FROM tombstones WHERE key >= ? AND key < ? AND why = 'erased'"
    asked = "SELECT max(at) FROM changes WHERE chat = ? AND op LIKE 'erase%'"
    # A new persona may have taken the name of one that was erased whole.
    persona = "SELECT max(at) FROM tombstones WHERE key = ? AND why = 'erased'"
    times = (
        call.catalog.value(buried, f"chat:{chat}:", f"chat:{chat};"),
        call.catalog.value(asked, chat),
        call.catalog.value(persona, call.path()),
    )
    return float(max(time or 0 for time in times))


def withheld(call: Call, chat: str, openings: Sequence[Message]) -> list[bool]:
    """For each exchange, given by its first message, whether the model must not see it."""
    times = [message.at.timestamp() for message in openings]
    taken_back = call.catalog.rows(_TAKEN_BACK, chat, min(times, default=0) - 60, layout.SETTINGS)
    turns = {turn for turn, _ in taken_back}
    starts = {max((time for time in times if time <= at), default=None) for _, at in taken_back}
    # Talk of an erased thing spreads over a chat, not least in asking to have it erased.
    erased = erased_at(call, chat)
    return [
        time <= erased
        or (time in starts if message.turn is None else message.turn in turns)
        or _holds_erased(call, message.text)
        for message, time in zip(openings, times, strict=True)
    ]


def _holds_erased(call: Call, text: str) -> bool:
    """Whether the text or a run of its clauses is an erased text or quote, as when it was said in two chats."""
    clauses = [found[0] for found in islice(re.finditer(r"[^，。！？；：,.!?;:\n]+.?", text, re.DOTALL), _CLAUSES)]
    runs = {
        "".join(clauses[start : start + length])
        for start in range(len(clauses))
        for length in range(1, _CLAUSES_IN_A_QUOTE + 1)
    }
    return any("erased" in call.catalog.buried(text_mark(run)) for run in {text, *runs} if len(run) <= 2000)


def is_buried(call: Call, *texts: str | None) -> bool:
    return any(call.catalog.buried(mark) for text in texts if text for mark in gate.marks(text))
