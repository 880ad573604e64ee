"""Reading what a model answered: liberal about its wrapping, strict about its content."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from nianlun.features.call import Call
from nianlun.language.fold import HAN
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry

_OPENINGS = 300
_ITEMS = 100
# How models fill in a field that they should have left out.
_NOTHING = ("null", "none", "false", "n/a", "无")
_END_OF_REASONING = r"</(?:think|thinking|thought|reasoning)>"
Answer = Mapping[str, Any]


class Waits(Exception):
    """This piece of work cannot be done tonight. It stays as it is for a later run."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def parse(text: str, keys: Collection[str]) -> Answer:
    """The last object that has one of these lists. A quota notice in JSON has none, and nor has a cut-off answer.

    Prose may show an empty answer as an example. That never stands in for one that is filled in, or broken.
    """
    text = re.split(_END_OF_REASONING, text)[-1]
    decoder = json.JSONDecoder(strict=False)
    whole: list[Answer] = []
    end, broken = 0, False
    for opening in islice(re.finditer(r"\{(?=[\s\"']*(\w*))", text), _OPENINGS):
        if opening.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            if opening[1] in keys:
                whole, broken = [], True
            continue
        whole += [value] * any(isinstance(value.get(key), list) for key in keys)
    usable = [value for value in whole if any(value.get(key) for key in keys)] or ([] if broken else whole)
    if not usable or any(usable[-1].get(key) and not any(objects(usable[-1], key)) for key in keys):
        raise Waits("unusable")
    return usable[-1]


def objects(answer: Answer, key: str) -> Iterator[Answer]:
    value = answer.get(key)
    return (item for item in (value[:_ITEMS] if isinstance(value, list) else ()) if isinstance(item, dict))


def line(answer: Answer, key: str) -> str:
    """A field, or the first item of a list, as one line of plain text. Citations are the engine's to write."""
    value = answer.get(key)
    value = value[0] if isinstance(value, list) and value else value
    if not isinstance(value, str):
        return ""
    whole = value.encode("utf-8", "replace").decode()
    return " ".join(re.sub(r"\[\[[^\[\]]*\]\]", "", whole).replace("[[", "[ [").split())


def strings(answer: Answer, key: str) -> list[str]:
    value = answer.get(key)
    items = value[:_ITEMS] if isinstance(value, list) else [value]
    found = (line({key: str(item)}, key) for item in items if isinstance(item, str | int))
    return list(dict.fromkeys(filter(None, found)))


def search_words(answer: Answer) -> tuple[str, ...]:
    return tuple(word for word in strings(answer, "words") if len(word) <= 30)[:8]


def translated(text: str, source: str) -> bool:
    """Whether `text` has left the language of its source. Names and terms of the source count for neither."""
    han, latin = f"[{HAN}]", r"[a-z]{2,}"
    text_han, source_han = len(re.findall(han, text)), len(re.findall(han, source))
    if not source_han:
        return text_han > 0
    source_words = re.findall(latin, source.lower())
    new_words = len(set(re.findall(latin, text.lower())).difference(source_words))
    return source_han >= len(source_words) and new_words >= max(2, text_han)


class Shown:
    """Memories as the model sees them. It can name only these, by short labels."""

    def __init__(self, call: Call, chars: int) -> None:
        self._call, self._chars = call, chars
        self._labels: dict[str, str] = {}
        self.entries: dict[str, Entry] = {}

    def show(self, entries: Iterable[Entry]) -> list[dict[str, str]]:
        """Never the quote: that is a chat's own words."""
        shown = []
        for entry in entries:
            if entry.id not in self._labels:
                label = self._labels[entry.id] = f"k{len(self._labels) + 1}"
                self.entries[label] = entry
                text = one_line(self._call.mask(entry.text), self._chars)
                shown.append({"id": label, "kind": entry.kind, "day": str(entry.day), "text": text})
        return shown

    def named(self, answer: Answer, key: str) -> list[Entry] | None:
        """None if any of them is invented."""
        labels = [label for label in strings(answer, key) if label.lower() not in _NOTHING]
        return [self.entries[label] for label in labels] if set(labels) <= self.entries.keys() else None

    def one(self, answer: Answer, key: str) -> Entry | None:
        found = self.named(answer, key)
        return found[0] if found and len(found) == 1 else None
