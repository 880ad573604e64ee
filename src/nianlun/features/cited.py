"""Showing a page with the memories that it cites."""

import re
from collections.abc import Callable

from nianlun.features.call import Call
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry

_CHARS = 200


def spell_out(call: Call, text: str, shown: Callable[[Entry], bool] = bool, escape: Callable[[str], str] = str) -> str:
    """`text` with each [[id]] replaced by that entry's present words. What is gone stays an id."""

    def words(citation: re.Match[str]) -> str:
        entry = call.catalog.get(call.persona, citation[1])
        if not entry or not shown(entry):
            return citation[0]
        return f"「{escape(one_line(call.mask(entry.text.partition('[[')[0] or entry.text), _CHARS))}」"

    return re.sub(r"\[\[(\w{1,40})\]\]", words, text)
