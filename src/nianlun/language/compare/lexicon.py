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
_ADVERBS = frozenset(("currently", "also", "still", "really", "usually", "actually"))
_VERBS = (
    "PLACED",
    "HAVE",
    "DRIVES",
    "COMMUTE",
    "READ",
    "WEAR",
    "LIKE",
    "LEARN",
    "FEAR",
    "PLAN",
    "WANT",
    "远程",
    "现场",
)


@dataclass(frozen=True, slots=True)
class Lexicon:
    trie: dict[str, Any]
    # The class of a value, such as "city", and the sort of a noun, such as "attribute".
    classes: dict[str, str]
    nouns: dict[str, str]
    # The ways in which a token is written.
    spellings: dict[str, list[str]]

    def tokens(self, atoms: Sequence[str]) -> Iterator[str]:
        # These would split a phrase, as in "is currently living in".
        atoms = [atom for atom in atoms if atom not in _ADVERBS]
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
    known = Lexicon({}, {}, {}, {})
    atoms = re.compile(ATOM).findall

    def add(phrase: str, tokens: Sequence[str]) -> None:
        node = known.trie
        for atom in atoms(phrase):
            node = node.setdefault(atom, {})
        node[_END] = tuple(tokens)

    phrases = [(tokens.split(), phrase) for tokens, listed in data["phrases"].items() for phrase in listed.split("|")]
    # What the file lists comes later, and so wins over these.
    for tokens, phrase in phrases:
        for form, meaning in _inflections(phrase, tokens):
            add(form, meaning)
    for word in data["wholes"]["words"].split("|"):
        add(word, [word])
    opposites = {f"opposite {n}": one.replace("/", "|") for n, one in enumerate(data["opposites"]["sets"].split("|"))}
    data["classes"] |= opposites
    for section, sorts in (("nouns", known.nouns), ("classes", known.classes)):
        for sort, things in data[section].items():
            for thing in things.split("|"):
                names = thing.split("=")
                sorts[names[0]] = sort
                known.spellings[names[0]] = names
                for name in names:
                    add(name, names[:1])
                    if name.endswith("s") and name.isascii():
                        # "Does not accept" denies "accepts".
                        add(f"not {name[: -2 if name.endswith('sses') else -1]}", ["NEG", names[0]])
    for tokens, phrase in phrases:
        add(phrase, tokens)
        if tokens[:1] != ["NEG"]:
            known.spellings.setdefault("".join(tokens[-1:]), []).append(phrase)
    return known


def _inflections(phrase: str, tokens: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The other persons of an English verb phrase, and the denial that splits "is afraid of"."""
    verb, _, rest = phrase.partition(" ")
    if verb == "is" and rest:
        for form in ("is", "am", "are"):
            yield f"{form} {rest}", tokens
            yield f"{form} not {rest}", ["NEG", *tokens]
            yield f"{form} no longer {rest}", ["NEG", *tokens]
    elif verb in ("has", "goes"):
        yield f"{'have' if verb == 'has' else 'go'} {rest}", tokens
    elif verb.endswith("s") and len(verb) > 3 and tokens and tokens[-1] in _VERBS:
        yield f"{verb[:-1]} {rest}", tokens
