"""The user's own words: whether they were said, and what they let the agent do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nianlun.features.call import Call
from nianlun.language import intent, rewording
from nianlun.language.compare import compare, denies
from nianlun.language.fold import bare
from nianlun.language.intent import Wish
from nianlun.model.entry import PERSONAL, Entry
from nianlun.model.errors import Refused

# How much of a long message around the quote counts, and how many messages before it.
_AROUND = 300
_EARLIER = 3
_ELLIPSIS = re.compile(r"…+|\.{3,}")


@dataclass(frozen=True, slots=True)
class Said:
    """A quote that was found. `age` counts the user's messages since."""

    quote: str
    passage: str
    earlier: tuple[str, ...]
    age: int

    def wishes(self, wish: Wish) -> bool:
        return intent.wishes(self.passage, wish)

    def points(self, wish: Wish) -> bool:
        """A bare "remember that" is about what is in hand, so it lasts for one turn."""
        return self.age == 0 and intent.only_points(self.passage, wish)

    def leaves_the_choice(self) -> bool:
        """It asks for a write without giving the text: 总结今天, or "save that recipe"."""
        return self.wishes("summary") or intent.refers_back(self.passage)

    def bears_out(self, text: str, old: str = "") -> bool:
        if self.points("keep"):
            return self._may_point_at(text, old)
        about_it = intent.mentions(self.quote, text) or any(intent.wishes(self.quote, w) for w in ("keep", "change"))
        # "Yes" or a fragment of a short message: the message is then the real quote.
        about_it = about_it or compare(self.passage, text) == "same"
        if not about_it or rewording.slips_in_licence(text, [self.passage, *self.earlier, old]):
            return False
        # A question or a task names a topic, and gives no leave to say just anything about it.
        closely = not (old or self.wishes("keep") or rewording.tells(self.passage))
        return intent.bears_out(self.passage, text, self.earlier, old, closely=closely)

    def backs(self, text: str) -> bool:
        """Enough for a new memory that displaces none: it may be in quite other words, or another language."""
        if self.bears_out(text):
            return True
        if self.age == 0 and intent.refers_back(self.passage):
            return self._may_point_at(text, "")
        possible = rewording.may_mean(self.quote, self.passage, text)
        return possible and not intent.rules_out(self.passage, text, self.earlier)

    def _may_point_at(self, text: str, old: str) -> bool:
        known = [*self.earlier, old]
        denied = any(denies(message, text) for message in self.earlier[:1])
        return not (denied or intent.adds_address(text, known) or rewording.adds_licence(text, known))

    def asks(self, about: Sequence[Entry], *wishes: Wish) -> bool:
        """Whether the user asks for one of these things to be done with one of these entries."""
        if any(map(self.points, wishes)):
            return True
        return any(map(self.wishes, wishes)) and any(intent.mentions(self.passage, entry.text) for entry in about)


def _heard(call: Call) -> Sequence[str]:
    if call.heard is not None:
        return call.heard
    return call.engine.chats.typed(call.actor.chat) if can_hear(call) and call.actor.chat else ()


def can_hear(call: Call) -> bool:
    """An MCP client and a shell never show what the user typed."""
    return call.heard is not None or (bool(call.actor.chat) and call.actor.via != "mcp")


def _place(heard: Sequence[str], quote: str | None) -> int | None:
    if not quote or len(bare(quote)) < 2:
        return None
    # Folding is slow on a pasted document, and most quotes are exact.
    exact = next((age for age, message in enumerate(heard) if quote in message), None)
    if exact is not None:
        return exact
    # Models shorten a long quote with an ellipsis.
    pieces = [bare(piece) for piece in _ELLIPSIS.split(quote) if piece.strip()]
    return next((age for age, message in enumerate(heard) if _holds_in_order(bare(message), pieces)), None)


def _holds_in_order(message: str, pieces: Sequence[str]) -> bool:
    for piece in pieces:
        _, found, message = message.partition(piece)
        if not found:
            return False
    return bool(pieces)


def user_said(call: Call, quote: str | None) -> str | None:
    """The message of the user's that holds `quote`, if there is one."""
    heard = _heard(call) if quote else ()
    age = _place(heard, quote)
    return None if age is None else heard[age]


def find(call: Call, quote: str | None) -> Said | None:
    heard = _heard(call) if quote else ()
    age = _place(heard, quote)
    if age is None or not quote:
        return None
    passage = heard[age]
    if len(passage) > 2 * _AROUND + len(quote):
        start = passage.find(quote)
        passage = quote if start < 0 else passage[max(start - _AROUND, 0) : start + len(quote) + _AROUND]
    if call.heard is not None:
        # The night run has no turn in hand, and its messages come from many chats.
        return Said(quote, passage, (), 1)
    return Said(quote, passage, tuple(map(_ends, heard[age + 1 : age + 1 + _EARLIER])), age)


def latest(call: Call) -> Said | None:
    """The user's last message, for a write that quotes nothing."""
    if call.heard is not None or not can_hear(call):
        return None
    heard = [_ends(message) for message in call.engine.chats.typed(call.actor.chat or "", 1 + _EARLIER)]
    return Said(heard[0], heard[0], tuple(heard[1:]), 0) if heard else None


def _ends(message: str) -> str:
    return message if len(message) <= 2 * _AROUND else f"{message[:_AROUND]}\n{message[-_AROUND:]}"


def is_overtaken(call: Call, said: Said, entry: Entry) -> bool:
    """Whether the user said what `entry` rests on later than `said`."""
    later = find(call, entry.quote) if entry.chat == call.actor.chat and not entry.unverified else None
    return later is not None and later.age < said.age


def needs_words(call: Call, entry: Entry) -> bool:
    """Whether the agent needs the user's words to touch this stored entry."""
    if entry.state == "frozen" and not entry.unverified:
        return True
    if call.actor.via == "mcp" and entry.unverified and entry.kind != "core":
        return False
    return entry.kind in PERSONAL


def wording(entry: Entry) -> str:
    """All of an entry that the model will read as a statement."""
    return "\n".join(filter(None, (entry.text, entry.title, entry.summary)))


def may_replace(said: Said, old: Entry, new: Entry) -> bool:
    """True words about one thing must not push out a memory about another."""
    return intent.same_topic(old.text, new.text) or said.asks([old], "change", "put_away") or said.wishes("correction")


def outranked(rivals: Sequence[Entry], *, vouched: bool) -> bool:
    """Unverified text never freezes an established memory."""
    return not vouched and any(not rival.unverified for rival in rivals)


def last_asks(call: Call, quote: str | None, *wishes: Wish) -> bool:
    """Whether the quoted message, or with no quote the user's last one, asks for one of these."""
    said = find(call, quote) if quote else latest(call)
    return said is not None and any(map(said.wishes, wishes))


def require_request(call: Call) -> None:
    """In manual mode, refuse the agent's write unless the user's last message asks for one."""
    manual = call.actor.is_agent and call.settings.mode == "manual"
    if manual and not last_asks(call, None, "keep", "put_away", "bring_back"):
        raise Refused("writing.not_asked")


def reason_to_hold(call: Call, touched: Sequence[Entry], *, vouched: bool, asked: bool) -> str | None:
    """Why the agent's change to these entries waits in the inbox, as a catalogue key; None if it need not."""
    if not call.actor.is_agent:
        return None
    if call.settings.mode == "review":
        return "writing.waits_review"
    if call.settings.mode == "manual" and not asked:
        if can_hear(call) and call.actor.via != "night":
            raise Refused("writing.not_asked")
        return "writing.waits_manual"
    if any(entry.kind == "rule" for entry in touched):
        return "writing.waits_rule"
    if not vouched and any(needs_words(call, entry) for entry in touched):
        return "writing.waits_quote" if can_hear(call) else "writing.waits_unheard"
    return None
