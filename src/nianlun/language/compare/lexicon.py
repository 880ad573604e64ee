"""The words that the comparison knows, loaded on first use."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from nianlun.language.fold import HAN

_LETTER = rf"[^\W{HAN}]"
# A Chinese character, a word with the signs that make it a name (c++, .env, /api/v1, a@b.c), or one sign.
ATOM = rf"[{HAN}]|'s\b|(?:(?<!{_LETTER})[-~./$#@]{{1,3}})?{_LETTER}+(?:[-./:@\\]{{1,3}}{_LETTER}+)*[+#]*|[!<>=]=|\S"
_END = ""


@dataclass(frozen=True, slots=True)
class Lexicon:
    trie: dict[str, Any]
    # The class of a value, such as "city", and the sort of a noun, such as "attribute".
    classes: dict[str, str]
    nouns: dict[str, str]

    def tokens(self, atoms: Sequence[str]) -> Iterator[str]:
        place = 0
        while place < len(atoms):
            found, end = (atoms[place],), place + 1
            node, ahead = self.trie, place
            while ahead < len(atoms) and atoms[ahead] in node:
                node = node[atoms[ahead]]
                ahead += 1
                if _END in node:
                    found, end = node[_END], ahead
            yield from found
            place = end


@cache
def lexicon() -> Lexicon:
    data = tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text(encoding="utf-8"))
    known = Lexicon({}, {}, {})
    atoms = re.compile(ATOM).findall

    def add(phrase: str, tokens: Sequence[str]) -> None:
        node = known.trie
        for atom in atoms(phrase):
            node = node.setdefault(atom, {})
        node[_END] = tuple(tokens)

    for word in data["wholes"]["words"].split("|"):
        add(word, [word])
    for section, sorts in (("nouns", known.nouns), ("classes", known.classes)):
        for sort, things in data[section].items():
            for thing in things.split("|"):
                names = thing.split("=")
                sorts[names[0]] = sort
                for name in names:
                    add(name, names[:1])
    for tokens, phrases in data["phrases"].items():
        for phrase in phrases.split("|"):
            add(phrase, tokens.split())
    return known
