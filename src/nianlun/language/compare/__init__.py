"""How a new text relates to a known one, judged from the words alone."""

from typing import Literal

from nianlun.language.compare.contradiction import claims, clash, deny, undated
from nianlun.language.compare.lexicon import lexicon
from nianlun.language.compare.reading import PREDICATES, SINGLE, is_time, read, singular, words
from nianlun.language.compare.sameness import essence, say_the_same
from nianlun.language.compare.telltales import tell_apart
from nianlun.language.fold import bare, fold

Relation = Literal["same", "conflict", "distinct"]

# Past this length a text is no single statement, and equals only itself.
_READ_CHARS = 1000
_GENERAL = words("ENABLED SMOKE WAKE SLEEP VEGETARIAN VEGAN MEAT MARRIED ALLERGIC BORN WORK")
_EMPTY = words(
    "with from by will would you your them they so or"
    " 你 们 就 还 又 把 被 给 个 着 过 得 地 上 下 里 到 来 去 吗 ? 一 了"
)


def compare(known: str, new: str) -> Relation:
    if known == new:
        return "same"
    if max(len(known), len(new)) > _READ_CHARS:
        return "same" if known.split() == new.split() else "distinct"
    one, other = read(known), read(new)
    if say_the_same(one, other) or fold(known).strip() == fold(new).strip():
        return "distinct" if tell_apart(known, new) else "same"
    return "conflict" if clash(one, other) else "distinct"


def overtakes(known: str, new: str) -> bool:
    """Whether `new` contradicts `known` once the day of a move or a switch is set aside: 2月搬到了成都."""
    if max(len(known), len(new)) > _READ_CHARS:
        return False
    readings = read(known), read(new)
    plain = undated(readings[0]), undated(readings[1])
    return plain != readings and clash(*plain)


def canonical(text: str) -> str:
    """Equal for plain rewordings."""
    return (len(text) <= _READ_CHARS and " ".join(essence(read(text)))) or bare(text)


def denies(one: str, other: str) -> bool:
    """Whether a clause of one says no to a clause of the other, and no other clause of it says yes."""
    said, claimed = claims(read(one[:_READ_CHARS])), claims(read(other[:_READ_CHARS]))
    stated = {(claim.tokens, claim.denied) for claim in said}
    return any(deny(a, b) for b in claimed if (b.tokens, b.denied) not in stated for a in said)


def _tokens(text: str) -> list[str]:
    pieces = (text[start : start + _READ_CHARS] for start in range(0, len(text), _READ_CHARS))
    return [token for piece in pieces for clause in read(piece).clauses for token in clause]


def gist(text: str) -> list[str]:
    """The content of a text in order: its names, things and numbers, without the grammar around them."""
    return [
        token.partition("=")[2].rstrip("ap") + "#" if token[0] == "#" and "=" in token else singular(token)
        for token in _tokens(text)
        if token in _GENERAL or is_time(token) or not (token.isupper() or token in _EMPTY)
        if token[0] == "#" or any(map(str.isalnum, token))
    ]


def predicates(text: str) -> set[str]:
    """What a text tells about, such as where someone lives."""
    return {token for token in _tokens(text) if token in PREDICATES and token != "IS"}


def question_of(text: str) -> str:
    """Search words for what a text tells about, without its answer: who lives somewhere, and not where.

    Empty if it names nothing that has just one answer.
    """
    clause = next(iter(read(text[:_READ_CHARS]).clauses), ())
    place = next((n for n, token in enumerate(clause) if token in SINGLE or token in ("IS", "USE")), None)
    if place is None or (not place and clause[0] not in SINGLE):
        return ""
    english, pieces = text.isascii(), []
    for token in ("USER",) * (not place) + clause[: place + (clause[place] != "IS")]:
        spellings = [word for word in lexicon().spellings.get(token, [token]) if word.isascii() == english]
        spellings = spellings[:1] if token == "USER" else spellings or [token] * (not token.isupper())
        pieces.append(token if len(token) == 1 and not token.isascii() else f" {' '.join(spellings)} ")
    return "".join(pieces)


def names_one_day(text: str) -> bool:
    """Whether the text is about something that has one date, such as a birthday."""
    return any(token == "BORN" or lexicon().nouns.get(token) == "attribute" for token in _tokens(text))
