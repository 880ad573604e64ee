"""Whether the user's words bear a memory out. Assistants repeat what was injected and relay what tools returned."""

import re
from collections.abc import Sequence

from nianlun.language.compare import compare
from nianlun.language.intent import content_words
from nianlun.language.tokens import tokens
from nianlun.model.entry import PERSONAL, Entry

_QUESTION = r"(?:[?？吗呢]|什么)\s*$"


class Grounding:
    """The words of one part of a chat, by who said them."""

    def __init__(self, user: Sequence[str], assistant: Sequence[str]) -> None:
        self._said = {term for text in user for term in tokens(text)}
        self._only_assistant = {word for text in assistant for word in content_words(text)} - self._said

    def supports(self, draft: Entry, message: str) -> bool:
        """`message` is the one that holds the quote."""
        terms = set(tokens(draft.text))
        grounded = terms.intersection(tokens(message))
        if draft.kind in PERSONAL:
            return len(grounded) >= max(1, len(terms & self._only_assistant))
        # What came of a piece of work is often in the assistant's words alone.
        return bool(terms & self._said)

    def echoes(self, draft: Entry, known: Entry) -> bool:
        """Whether it is a known memory over again, with nothing of the user's to add or to confirm it."""
        relation = compare(known.text, draft.text)
        terms, old = set(tokens(draft.text)), set(tokens(known.text))
        if relation == "same":
            quote = draft.quote or ""
            restated = len(terms.intersection(tokens(quote))) * 2 >= len(terms) and not re.search(_QUESTION, quote)
            # The agent saved it in this very chat, so this is not a second telling.
            return known.chat == draft.chat or not restated
        repeated = terms & old & self._only_assistant
        return relation != "conflict" and bool(repeated) and terms & self._said <= old
