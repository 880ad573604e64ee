"""What the owner erased, undid, rejected, archived or replaced, and so must not be learned again.

A model can put anything in other words, so marks on the text are not enough: the exchanges that it came from
are kept from the model altogether.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from nianlun.features import gate
from nianlun.features.call import Call
from nianlun.features.chats import ChatState
from nianlun.language.fold import bare
from nianlun.language.intent import content_words
from nianlun.model.entry import LIVE, MEMORY_KINDS, from_record
from nianlun.model.host import Message
from nianlun.store import journal, layout
from nianlun.store.catalog import text_mark
from nianlun.store.journal import Change

_CLAUSES = 200
_CLAUSES_IN_A_QUOTE = 4
_SHORTEST_QUOTE = 4
_MOST_CHANGES = 500
_MOST_STEPS = 200
# The chat's changes to entries that have since gone, been retired or been edited by hand, and those that archived one.
_TAKEN_BACK = """
SELECT DISTINCT c.turn, c.at FROM changes c JOIN steps s USING(serial)
LEFT JOIN entries e ON e.id = s.target AND e.persona = c.persona
WHERE c.chat = ? AND c.at >= ? AND s.target NOT LIKE '%/%' AND s.target != ?
AND (e.n IS NULL OR e.state = 'archived' OR (e.state = 'replaced' AND e.rev != s.after)
OR NOT EXISTS(SELECT 1 FROM steps made WHERE made.target = e.id AND made.after = e.rev))
"""
# The latest changes to what was there already, wherever they were made.
_REVISING = """
SELECT id FROM changes c WHERE at >= ? AND op NOT IN ('dream', 'merge')
AND EXISTS(SELECT 1 FROM steps s WHERE s.serial = c.serial AND s.parent NOT NULL AND s.target NOT LIKE '%.%')
ORDER BY at DESC LIMIT ?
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


@dataclass(frozen=True, slots=True)
class _GivenUp:
    """A memory or a proposal as it stood before `change` took it back."""

    change: Change
    persona: str
    quote: str
    words: set[str]

    def told_by(self, chat: str, message: Message, plain: str, words: set[str]) -> bool:
        """What the user says later is said anew, and so is the correction that ended it."""
        actor = self.change.actor
        if message.at > self.change.at or (actor.chat, actor.turn) == (chat, message.turn):
            return False
        quoted = len(self.quote) >= _SHORTEST_QUOTE and self.quote in plain
        return quoted or len(self.words & words) >= max(2, len(self.words) / 2)


class Withholding:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._given_up_in = cache(self._read_change)

    def hidden(self, chat: ChatState, openings: Sequence[Message]) -> list[bool]:
        """For each exchange, given by its first message, whether the model must not see it."""
        call = replace(self._call, persona=chat.persona)
        times = [message.at.timestamp() for message in openings]
        taken_back = call.catalog.rows(_TAKEN_BACK, chat.id, min(times) - 60, layout.SETTINGS)
        turns = {turn for turn, _ in taken_back}
        starts = {max((time for time in times if time <= at), default=None) for _, at in taken_back}
        # Talk of an erased thing spreads over a chat, not least in asking to have it erased.
        erased = erased_at(call, chat.id)
        changes = call.catalog.rows(_REVISING, min(times), _MOST_CHANGES)
        given_up = [one for (id,) in changes for one in self._given_up_in(id) if one.persona == chat.persona]

        def tells_of_any(message: Message) -> bool:
            plain, words = bare(message.text), content_words(message.text)
            return any(one.told_by(chat.id, message, plain, words) for one in given_up)

        return [
            time <= erased
            or (time in starts if message.turn is None else message.turn in turns)
            or _holds_erased(call, message.text)
            or (bool(given_up) and tells_of_any(message))
            for message, time in zip(openings, times, strict=True)
        ]

    def _read_change(self, id: str) -> list[_GivenUp]:
        catalog, found = self._call.catalog, []
        if not (change := journal.load(self._call.store.root, catalog, id)):
            return []
        for step in change.steps[:_MOST_STEPS]:
            # A line of the journal can be edited into any shape.
            with suppress(AttributeError, KeyError, TypeError, ValueError):
                old = from_record(step.persona, step.before)
                stands = any(twin.state in LIVE for twin in catalog.same_text(old.persona, old.text))
                if old.state in LIVE and old.extra.get("draft_kind", old.kind) in MEMORY_KINDS and not stands:
                    quote = old.extra.get("draft", {}).get("quote") or old.quote or ""
                    found.append(_GivenUp(change, old.persona, bare(quote), content_words(old.text)))
        return found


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
