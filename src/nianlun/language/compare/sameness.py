"""Whether two readings say the same. Nothing is guessed: every word must be accounted for."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from nianlun.language.compare.lexicon import lexicon
from nianlun.language.compare.quantities import unit_of
from nianlun.language.compare.reading import (
    DAY_PARTS,
    PREDICATES,
    PREPOSITIONS,
    Reading,
    Tokens,
    activity,
    is_time,
    singular,
    words,
)

# One text may leave these out, but where both have one of a group, it must be the same one.
_OMISSIBLE = (PREPOSITIONS, words("HIS HER THEIR"), words("NOW"), words("ALL"), words("ANYMORE"), words("DONE"))
_DROPPED = frozenset().union(*_OMISSIBLE) - PREPOSITIONS
_STATES = words("NOW NEG ENABLED MARRIED QUIT HAVE 去世 retired")
_PARTICLES = words("着 里 个 家 家里 来")
_MOST_EDITED = 6
_LONGEST_EDITED = 80
_UNORDERED = words("LIKE ALLERGIC SPEAK HAVE FEAR EAT DRINK PLAY GOOD_AT INTERESTED SUPPORT USE")
_MOVABLE = words("DEFAULT ALWAYS OFTEN SOMETIMES ABOUT ENABLED")


def strip_common(one: Tokens, other: Tokens) -> tuple[int, Tokens, Tokens]:
    """The length of the start that the two share, and what is left of each without that and their common end."""
    most = min(len(one), len(other))
    start = next((n for n in range(most) if one[n] != other[n]), most)
    end = next((n for n in range(most - start) if one[-1 - n] != other[-1 - n]), most - start)
    return start, one[start : len(one) - end], other[start : len(other) - end]


@lru_cache(maxsize=64)
def essence(reading: Reading) -> Tokens:
    """The tokens that a rewording keeps."""
    out: list[str] = []
    named = any("NAMED" in clause for clause in reading.clauses)
    for clause in reading.clauses:
        generic = "ALLERGIC" in clause
        for place, token in enumerate(clause):
            last = clause[place - 1] if place else ""
            if token == "ALL" and "NEG" in clause:
                out.append(token)
            elif (
                token in _DROPPED
                or (token == "#count=1" and (last in ("IS", "WORK_AS", "WORK_AT", "DRIVES") or named))
                or (token == "HAVE" and named and not out)
            ):
                continue
            elif token == "NEG" and last == "IS":
                out.insert(-1, token)
            else:
                out.append(singular(token) if generic else token)
    return tuple(out)


def say_the_same(one: Reading, other: Reading) -> bool:
    first, second = essence(one), essence(other)
    if not first or not second or len(set(first) ^ set(second)) > _MOST_EDITED:
        return False
    used = [{token for clause in reading.clauses for token in clause} for reading in (one, other)]
    if any(group & (used[0] - used[1]) and group & (used[1] - used[0]) for group in _OMISSIBLE):
        return False
    # 去了北京 happened and 去北京 may be a plan. Only a state reads the same without its 了.
    state = any(token in _STATES or unit_of(token) == "age" for token in used[0] | used[1])
    if ("DONE" in used[0]) != ("DONE" in used[1]) and not state:
        return False
    if _match(first, second) or _lightly_edited(first, second):
        return True
    # Where both have a copula, its place tells who is what.
    spare = ("AT",) if ("IS" in first) == ("IS" in second) else ("AT", "IS")
    if ("HAVE" in first) != ("HAVE" in second) or ("PAST" in first):
        spare = ("AT",)
    first, second = (tuple(token for token in tokens if token not in spare) for tokens in (first, second))
    return _match(first, second) or _lightly_edited(_times_last(first), _times_last(second))


def _lightly_edited(one: Tokens, other: Tokens) -> bool:
    """Whether every difference is one that changes no meaning."""
    if len(one) > _LONGEST_EDITED or any(token not in other and _weighs(token) for token in one):
        return False
    if "IS" in one and "IS" in other and len(one) == len(other) and sorted(one) == sorted(other):
        return False
    one, other = sorted((one, other))
    return all(
        _harmless(one[a:b], other[c:d], one[:a], one[b:]) or _harmless(other[c:d], one[a:b], other[:c], other[d:])
        for edit, a, b, c, d in SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
        if edit != "equal"
    )


def _weighs(token: str) -> bool:
    """A quick look for a word whose absence no harmless edit explains."""
    return not token.isascii() and token not in _PARTICLES


def _harmless(short: Tokens, long: Tokens, before: Tokens, after: Tokens) -> bool:
    """Whether `long` can stand for `short` between `before` and `after`."""
    if not long:
        return False
    last, following = before[-1] if before else "", after[0] if after else ""
    noun = lexicon().nouns.get(last)
    if not short:
        if long == ("HAVE",):
            # 有近视, 养的猫.
            return not before and not following.isascii() and PREDICATES.isdisjoint(after[:1])
        if long == ("THIS_YEAR",):
            return any(unit_of(token) == "age" for token in after[:2])
        if long in (("SHOULD",), ("NEED",)):
            return last in ("NEED", "SHOULD") or following in ("NEED", "SHOULD")
        if long == ("来",):
            # 用 pnpm 来管理.
            return "USE" in before[:-1] and last.isascii() and len(after) > 1
        if long == ("FOR",):
            return unit_of(following) in ("span", "months", "years")
        return len(long) == 1 and long[0] in ("着", "里", "个", "AT") and bool(before)
    if len(short) == 1 and long[:-1] in ((), ("IS",)) and _same_word(short[0], long[-1], len(long) == 2, before):
        return True
    pair = {" ".join(short), " ".join(long)}
    if pair == {"上", "READ"}:
        return unit_of(following) == "grade" or lexicon().classes.get(following) == "study"
    if pair == {"TO", "THAN"}:
        return "PREFER" in before[:-1]
    if pair in ({"IS", "USE"}, {"IS", "NAMED"}):
        return noun == "attribute" or ("NAMED" in pair and noun in ("role", "being") and len(after) <= 3)
    if pair in ({"IS", "SCHEDULED"}, {"AT", "SCHEDULED"}, {"IS", "AT"}):
        return is_time(following)
    return pair in ({"runs", "RUNS PLACED"}, {"家", "家里"}, {"IS", "COSTS"}, {"NAMED", "ADDRESS"})


def _same_word(one: str, other: str, progressive: bool, before: Tokens) -> bool:
    if unit_of(one) == "n" and unit_of(other) in ("age", "yuan", "count"):
        return one.partition("=")[2] == other.partition("=")[2]
    if not (one.islower() and one.isalpha() and other.isascii()):
        return False
    if progressive:
        return activity(singular(one)) == activity(other) and other.endswith("ing")
    # "Does not cook" and "never cooks". The plural of a noun is another number.
    return singular(other) == one and before in (("NEG",), ("ALWAYS",), ("OFTEN",))


def _times_last(tokens: Tokens) -> Tokens:
    rest, times = _times_aside(tokens)
    return rest + times


def _match(one: Tokens, other: Tokens) -> bool:
    if one == other:
        return True
    if len(one) != len(other) or sorted(one) != sorted(other):
        return False
    if _times_aside(one) == _times_aside(other):
        return True
    start, first, second = strip_common(one, other)
    end = start + len(first)
    if "AND" in first and end == len(one) and start and one[start - 1] in _UNORDERED:
        return sorted(_items(first)) == sorted(_items(second))
    if sum(token in PREDICATES for token in one) > 2:
        return False
    for cut in range(1, len(first)):
        if first[cut:] + first[:cut] == second:
            return _moves_freely(first[:cut], first[cut:], start, end == len(one))
    return False


def _times_aside(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """When something happens can be said anywhere in a sentence, if it tells of one time only."""
    times = [token for token in tokens if is_time(token)]
    sorts = [unit_of(token) or token for token in times]
    days = [sort for sort in sorts if sort not in ("clock", "year", *DAY_PARTS)]
    bound = len(days) > 1 or words("before after since until by from TO THAN WHEN AND 前 后 到 至 起 从").intersection(
        tokens
    )
    if bound or len(set(sorts)) < len(sorts) or sum(token in PREDICATES for token in tokens) > 1:
        return tokens, ()
    return tuple(token for token in tokens if not is_time(token)), tuple(sorted(times))


def _items(tokens: Sequence[str]) -> list[str]:
    return " ".join(tokens).split(" AND ")


def _moves_freely(left: Tokens, right: Tokens, start: int, to_the_end: bool) -> bool:
    """Whether two neighbouring stretches can change places and mean the same."""
    if "NEG" in left + right and not (not start and to_the_end):
        return False
    for moved, rest in ((left, right), (right, left)):
        if len(moved) == 1 and moved[0] in _MOVABLE and "NEG" not in rest:
            return True
        placed = (moved[0] in PREPOSITIONS or moved[0] == "FOR") and len(moved) > 1 and PREDICATES.isdisjoint(moved)
        if placed and not start and to_the_end and not PREDICATES.isdisjoint(rest) and PREPOSITIONS.isdisjoint(rest):
            return True
        # 16 版本 and 版本 16.
        if len(moved) == 1 == len(rest) and unit_of(moved[0]) and lexicon().nouns.get(rest[0]) == "attribute":
            return True
    return False
