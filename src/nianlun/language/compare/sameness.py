"""Whether two readings say the same. Nothing is guessed: every word must be accounted for."""

from collections.abc import Sequence

from nianlun.language.compare.lexicon import lexicon
from nianlun.language.compare.quantities import unit_of
from nianlun.language.compare.reading import PREDICATES, PREPOSITIONS, Reading, Tokens, is_time, singular, words

# One text may leave these out, but where both have one of a group, it must be the same one.
_OMISSIBLE = (PREPOSITIONS, words("HIS HER THEIR"), words("NOW"), words("ALL"), words("ANYMORE"), words("DONE"))
_DROPPED = frozenset().union(*_OMISSIBLE) - PREPOSITIONS
_UNORDERED = words("LIKE ALLERGIC SPEAK HAVE FEAR EAT DRINK PLAY GOOD_AT INTERESTED SUPPORT USE")
_MOVABLE = words("DEFAULT ALWAYS OFTEN SOMETIMES ABOUT ENABLED")


def strip_common(one: Tokens, other: Tokens) -> tuple[int, Tokens, Tokens]:
    """The length of the start that the two share, and what is left of each without that and their common end."""
    most = min(len(one), len(other))
    start = next((n for n in range(most) if one[n] != other[n]), most)
    end = next((n for n in range(most - start) if one[-1 - n] != other[-1 - n]), most - start)
    return start, one[start : len(one) - end], other[start : len(other) - end]


def essence(reading: Reading) -> Tokens:
    """The tokens that a rewording keeps."""
    out: list[str] = []
    for clause in reading.clauses:
        generic = "ALLERGIC" in clause
        for place, token in enumerate(clause):
            last = clause[place - 1] if place else ""
            if token == "ALL" and "NEG" in clause:
                out.append(token)
            elif token in _DROPPED or (
                token == "#count=1" and (last in ("IS", "WORK_AS", "WORK_AT") or "NAMED" in clause)
            ) or (token == "HAVE" and "NAMED" in clause and not place):
                continue
            elif token == "NEG" and last == "IS":
                out.insert(-1, token)
            else:
                out.append(singular(token) if generic else token)
    return tuple(out)


def say_the_same(one: Reading, other: Reading) -> bool:
    first, second = essence(one), essence(other)
    if abs(len(first) - len(second)) > 3 or not first or not second:
        return False
    used = [{token for clause in reading.clauses for token in clause} for reading in (one, other)]
    if any(group & (used[0] - used[1]) and group & (used[1] - used[0]) for group in _OMISSIBLE):
        return False
    # 去了北京 happened and 去北京 may be a plan. Only a change of state reads the same without its 了.
    if ("DONE" in used[0]) != ("DONE" in used[1]) and not any(words("NOW NEG ENABLED MARRIED") & side for side in used):
        if not any(unit_of(token) == "age" for token in first):
            return False
    if _match(first, second):
        return True
    for spare in (PREPOSITIONS, words("IS"), PREPOSITIONS | words("IS")):
        # Where both have the word, its place tells who is what.
        if ("IS" not in spare or ("IS" in first) != ("IS" in second)) and _match(
            tuple(token for token in first if token not in spare),
            tuple(token for token in second if token not in spare),
        ):
            return True
    return False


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
    bound = words("before after since until by from TO THAN WHEN AND 前 后 到 至 起 从").intersection(tokens)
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
        placed = moved[0] in PREPOSITIONS and len(moved) > 1 and PREDICATES.isdisjoint(moved)
        if placed and not start and to_the_end and not PREDICATES.isdisjoint(rest) and PREPOSITIONS.isdisjoint(rest):
            return True
        # 16 版本 and 版本 16.
        if len(moved) == 1 == len(rest) and unit_of(moved[0]) and lexicon().nouns.get(rest[0]) == "attribute":
            return True
    return False
