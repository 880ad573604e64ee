"""Whether two readings cannot both be true: one denies the other, or they give one thing two values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from nianlun.language.compare.lexicon import lexicon
from nianlun.language.compare.quantities import unit_of
from nianlun.language.compare.reading import (
    PASSING_DAYS,
    PREDICATES,
    PREPOSITIONS,
    SINGLE,
    Reading,
    Tokens,
    is_time,
    singular,
    words,
)
from nianlun.language.compare.sameness import strip_common
from nianlun.language.compare.slots import Hints, fill_one_slot

_CLAUSES = 10
_SOFT = words(
    "NEG QUIT ALONE PARTED NOW ALL ANYMORE DONE ALWAYS OFTEN ONLY ABOUT HIS HER THEIR THIS_YEAR"
    " EVERY RIDE MUCH UNDONE BECAUSE SO fluent 着 再 又 还 太 就 will"
)
_MODALS = words("IS NEED SHOULD MAY")
_IRREGULAR = words(
    "went bought ran ate drank saw met got took gave made spent paid sold wrote sent won lost flew drove slept came"
    " found said told 过"
)
# What is denied of all is denied of each sort.
_SORTS = {
    "SIBLING": words("哥哥 姐姐 弟弟 妹妹 brother sister"),
    "孩子": words("儿子 女儿 son daughter child"),
    "宠物": words("猫 狗 cat dog pet"),
    "MEAT": words("牛肉 猪肉 羊肉 鸡肉"),
    "酒": words("红酒 啤酒 白酒"),
}
_NAMING = SINGLE | words("IS USE PREFER COHABIT")
_CHANGED_FOR_GOOD = words("LIVE WORK_AT USE NAMED")
_NEGATING = ("un", "in", "im", "dis", "non", "non-", "ir", "il")


@dataclass(frozen=True, slots=True)
class Claim:
    """A clause with its subject, and without the words that change only its tone."""

    tokens: Tokens
    denied: bool
    # It tells of something that happened, which can happen again another way.
    event: bool
    capitals: frozenset[str]
    definite: bool
    impersonal: bool


def _subject(clause: Tokens) -> Tokens | None:
    """None if nothing shows where the subject ends."""
    for place, token in enumerate(clause):
        if token in PREDICATES or token in ("NEG", "AT", "TOWARD"):
            return clause[:place]
    return None


def _whole_clauses(reading: Reading) -> Iterator[Tokens]:
    """Later clauses carry on the subject of the first, and any condition or setting that it gave."""
    carried: Tokens = ()
    for place, clause in enumerate(reading.clauses[:_CLAUSES]):
        subject = _subject(clause)
        yield (*carried, *clause)
        if subject is None or "WHEN" in clause or clause[0] in PREPOSITIONS:
            carried = (*carried, *clause) if not place or "WHEN" in clause else carried
        elif subject or not place:
            carried = (*carried, *subject)


def undated(reading: Reading) -> Reading:
    """Without the dates of its changes. In 改到3月5日 the date is the new value, and stays."""
    clauses = (
        tuple(token for token in clause if unit_of(token) not in ("year", "month", "date"))
        if "NOW" in clause and not _CHANGED_FOR_GOOD.isdisjoint(clause)
        else clause
        for clause in reading.clauses
    )
    return replace(reading, clauses=tuple(clauses))


def _is_past(token: str, last: str) -> bool:
    return token in _IRREGULAR or (len(token) > 4 and token.endswith("ed") and last not in ("IS", "NEG"))


@lru_cache(maxsize=2048)
def claims(reading: Reading) -> tuple[Claim, ...]:
    found, classes = [], lexicon().classes
    for clause in _whole_clauses(reading):
        if "?" in clause or not PASSING_DAYS.isdisjoint(clause):
            continue
        denied = (clause.count("NEG") + clause.count("QUIT")) % 2 == 1
        tokens = [token if token in classes else singular(token) for token in clause if token not in _SOFT]
        if tokens[-1:] in (["VEGETARIAN"], ["VEGAN"]):
            denied, tokens[-1:] = not denied, ["EAT", "MEAT"]
        if "before" in tokens and "NOW" in clause:
            del tokens[tokens.index("before") :]
        event = "PAST" in clause or ("DONE" in clause and "NOW" not in clause)
        event = event or any(map(_is_past, clause, ("", *clause)))
        if tokens:
            found.append(Claim(tuple(tokens), denied, event, reading.capitals, reading.definite, reading.impersonal))
    return tuple(found)


def deny(one: Claim, other: Claim) -> bool:
    """Whether one claim says no to the other."""
    if one.denied == other.denied:
        start, first, second = strip_common(one.tokens, other.tokens)
        if not one.denied and {first, second} in ({("LIKE",), ("AVOID",)}, {("LIKE",), ("FEAR",)}):
            return True
        short, long = sorted((" ".join(first), " ".join(second)), key=len)
        described = "IS" in one.tokens[:start]
        prefixes = _NEGATING if described else ("dis",)
        return len(short) > 3 and any(long == prefix + short for prefix in prefixes)
    no, yes = (one, other) if one.denied else (other, one)
    if ("PAST" in no.tokens) != ("PAST" in yes.tokens) or ("SOMETIMES" in no.tokens):
        return False
    general, said = _plain(no.tokens), _plain(yes.tokens)
    if "CAN" not in yes.tokens and not yes.event and "WANT" not in said:
        # Who cannot do it does not do it.
        general = tuple(token for token in general if token != "CAN")
    if "HAVE" not in said:
        # 没退休.
        general = tuple(token for token in general if token != "HAVE")
    if general[-1:] == ("COHABIT",):
        return said[: len(general)] == general
    if not general or _same_but_for_order(general, said):
        return bool(general)
    # What is denied outright is denied at any time and in any amount.
    said = tuple(
        token
        for token in said
        if token in general or not (is_time(token) or unit_of(token) or token in ("SOMETIMES", "OF", "DEFAULT"))
    )
    for detail in ("NAMED", "with"):
        if detail in said and detail not in general:
            said = said[: said.index(detail)]
    if general and said and said[-1] in _SORTS.get(general[-1], ()):
        said = (*said[:-1], general[-1])
    if PREDICATES.isdisjoint(general):
        # 戒了咖啡 names no verb.
        said = tuple(token for token in said if token not in ("EAT", "DRINK"))
    if "LIKE" in said and "LIKE" not in general:
        # Who likes coffee drinks it.
        verbs = ("EAT", "DRINK")
        general = tuple("LIKE" if token in verbs else token for token in general)
        return general in (said, tuple(token for token in said if token != "LIKE"))
    return general == said


def _plain(tokens: Tokens) -> Tokens:
    plain = (token for token in tokens if token not in _MODALS and token not in PREPOSITIONS)
    return tuple("LIKE" if token in ("PREFER", "FAVOURITE") else token for token in plain)


def _same_but_for_order(one: Tokens, other: Tokens) -> bool:
    """The switch can stand before or after what it switches."""
    rest = [tuple(token for token in tokens if token != "ENABLED") for tokens in (one, other)]
    return len(one) == len(other) and rest[0] == rest[1]


def _swap_roles(one: Tokens, other: Tokens) -> bool:
    """As in "tabs over spaces" and "spaces over tabs"."""
    if sorted(one) != sorted(other):
        return False
    _, first, second = strip_common(one, other)
    ranks = {"THAN", "before", "after", "REPORTS_TO"} | ({"TO"} if "PREFER" in one else set())
    for place, token in enumerate(first):
        if token in ranks and 0 < place < len(first) - 1:
            return first[0] != second[0] and first[-1] != second[-1]
    return False


def _unrelated(one: set[str], other: set[str]) -> bool:
    """A quick look, since long texts have many pairs of clauses. Only a name or a title differs at length."""
    shared = one & other
    if not shared:
        return len(one) > 2
    return min(len(one), len(other)) - len(shared) > 3 and _NAMING.isdisjoint(shared)


def contradict(one: Claim, other: Claim) -> bool:
    if _unrelated(set(one.tokens), set(other.tokens)):
        return False
    if deny(one, other):
        return True
    if one.denied or other.denied or one.tokens == other.tokens:
        return False
    if _swap_roles(one.tokens, other.tokens):
        return True
    both = one.definite and other.definite, one.impersonal and other.impersonal
    hints = Hints(one.event or other.event, one.capitals | other.capitals, *both)
    return fill_one_slot(one.tokens, other.tokens, hints)


def clash(one: Reading, other: Reading) -> bool:
    first, second = claims(one), claims(other)
    # A clause that both texts have is agreed on, whatever else either says.
    agreed = {(claim.tokens, claim.denied) for claim in first} & {(claim.tokens, claim.denied) for claim in second}
    return any(
        contradict(a, b)
        for a in first
        if (a.tokens, a.denied) not in agreed
        for b in second
        if (b.tokens, b.denied) not in agreed
    )
