"""Whether two claims that differ in one place give two values to something that has only one."""

from dataclasses import dataclass

from nianlun.language.compare.lexicon import lexicon
from nianlun.language.compare.quantities import agree, unit_of
from nianlun.language.compare.reading import (
    HABITS,
    PREDICATES,
    PREPOSITIONS,
    SEVERAL,
    SINGLE,
    SURNAMES,
    TIME_UNITS,
    Tokens,
    is_time,
    words,
)
from nianlun.language.compare.sameness import strip_common

_LINKS = words("with FOR WHEN AND THAN since until before after")
_COUNTED = words("HAVE EAT DRINK TAKE OWE WANT PLAN SUPPORT CAN PLAY LEARN WEAR")
_LEADS_TO_COUNT = words(
    "USE NEED MAY TO OF with after FOR run contain hold accept keep retry retain manage lead target"
)
_ONCE = words("BORN GRADUATE MARRIED")
_APPOINTMENTS = words("开会 约会 见 课 电话 call appointment lesson class 提醒")
_FREQUENCIES = words("DAILY WEEKLY MONTHLY YEARLY")
_PLACES = words("city province country")
# One can like several colours or cities, but a liking for one of these is a choice against the others.
_CHOICES = words("theme length register seat indent quotes naming measure degrees volume")
# Tools add up, unless the word before them picks one.
_TOOLS = words(
    "database queue frontend backend installer python_installer builder bundler test_runner ci cloud licence editor"
    " system distribution phone shell browser encoding data api"
)
_PICKS = words("IN ON AT TO by via run runs return output target 回 出 选 走")
# These also tell two things apart, as in 大房子, so they count only at the end or in a comparison.
_DEGREES = words("bulk worth amount span earliness")
# These name a thing, so they exclude each other only where the predicate asks for one.
_THINGS = _PLACES | words("tongue colour job sign breed code make transport season heat size")
_TRAVEL = words("COMMUTE WORK TAKE by 去 骑 DAILY")
_ADJECTIVE_ENDS = ("ed", "ing", "ble", "ful", "ous", "ive", "y", "al", "less", "ent", "ant", "ic", "ish")
# After most nouns a number is a label, as in "the note from worker 3", and the two texts tell of two things.
_NUMBERED_PLACES = words("房间 工位 座位 平台 gate bay building block floor hall 公寓 locker terminal ward spot")
_LOCATIVES = words("IN under behind beside")
_TRADES = words("工程师 程序员 developer")
_DISTRICTS = words("区 县 镇 村 路 街 市 省 street road avenue")
_REMARKS = words("important secret unknown wrong correct new old good bad soon tight flexible 重要 秘 好 紧 保")


@dataclass(frozen=True, slots=True)
class Hints:
    """What the two texts show besides their tokens."""

    event: bool
    capitals: frozenset[str]
    definite: bool
    impersonal: bool


@dataclass(frozen=True, slots=True)
class _Frame:
    """What stands around the place where two claims differ."""

    before: Tokens
    after: Tokens
    event: bool

    @property
    def governor(self) -> str:
        """The nearest predicate or linking word before the place."""
        return next((token for token in reversed(self.before) if token in PREDICATES or token in _LINKS), "")

    @property
    def subject(self) -> Tokens:
        governor = self.governor
        return self.before[: len(self.before) - 1 - self.before[::-1].index(governor)] if governor else self.before

    @property
    def last(self) -> str:
        return next((token for token in reversed(self.before) if token not in PREPOSITIONS), "")

    @property
    def in_subject(self) -> bool:
        return not self.governor and not PREDICATES.isdisjoint(self.after)

    def has(self, tokens: frozenset[str]) -> bool:
        return not tokens.isdisjoint(self.before + self.after)

    def has_noun(self, *sorts: str) -> bool:
        return any(_noun(token) in sorts for token in self.before + self.after)


def _noun(token: str) -> str:
    return lexicon().nouns.get(token, "")


def _class(token: str) -> str:
    return lexicon().classes.get(token, "")


def fill_one_slot(one: Tokens, other: Tokens, hints: Hints) -> bool:
    event = hints.event
    if "COMMUTE" in one + other or "WORK" in one:
        ways = [[token for token in tokens if _class(token) == "transport"] for tokens in (one, other)]
        if all(ways) and set(ways[0]).isdisjoint(ways[1]) and _who(one) == _who(other):
            return True
    if ("NAMED" in one) != ("NAMED" in other) and _noun(one[0]) == "role":
        one, other = (tuple("IS" if token == "NAMED" else token for token in tokens) for tokens in (one, other))
    if ("LUNAR" in one) != ("LUNAR" in other):
        return False
    if ("IS" in one) != ("IS" in other) or ("SCHEDULED" in one) != ("SCHEDULED" in other):
        one, other = _with_copula(one), _with_copula(other)
    start, first, second = strip_common(one, other)
    if not first or not second or ("HOMETOWN" in one and "TO" in one):
        return False
    frame = _Frame(one[:start], one[start + len(first) :], event)
    if _two_whereabouts(frame, first, second, hints):
        return True
    if all(map(is_time, first + second)):
        return _two_times(frame, first, second) or _two_days(frame, first, second, hints)
    if len(first) == len(second):
        if sorted(one) == sorted(other):
            return False
        pairs = [(n, a, b) for n, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]
        if all(_alike(a, b) for _, a, b in pairs):
            verdicts = [_two_values(_Frame(one[:n], one[n + 1 :], event), a, b) for n, a, b in pairs]
            if all(verdicts) or unit_of(first[0]) or len(pairs) > 1:
                return all(verdicts)
    return _two_names(frame, first, second, hints)


def _two_whereabouts(frame: _Frame, first: Tokens, second: Tokens, hints: Hints) -> bool:
    """One particular thing or habit has one place, whatever the verb: a room, a gate, an address to write to."""
    if frame.event or frame.has(SEVERAL) or any(map(is_time, first + second)) or frame.in_subject:
        return False
    before = frame.before
    if len(first) == 1 == len(second) and not frame.after and len(before) > 1:
        if unit_of(first[0]) == "n" == unit_of(second[0]):
            leads = before[-2] in ("IN", "AT", "ON", "from") and before[-1] in _NUMBERED_PLACES
            return leads and len(before) > 2 and not agree(first[0], second[0])
        if all("@" in value[0][1:] or "/" in value[0] for value in (first, second)):
            return before[-1] == "TO"
    if frame.governor != "IS" or not frame.subject or not (hints.definite and hints.impersonal):
        return False
    places = [before[len(frame.subject) + 1 :] + middle + frame.after for middle in (first, second)]
    plain = all(place[0] in _LOCATIVES and 1 < len(place) < 4 and not any(map(_class, place)) for place in places)
    return plain and not _within(places[0][1:], places[1]) and not _within(places[1][1:], places[0])


def _who(tokens: Tokens) -> Tokens:
    return tuple(token for token in tokens if _class(token) != "transport" and token not in _TRAVEL)


def _with_copula(tokens: Tokens) -> Tokens:
    """Chinese can leave it out before a number: 身高 175."""
    tokens = tuple("IS" if token == "SCHEDULED" else token for token in tokens)
    if PREDICATES.isdisjoint(tokens):
        for place, token in enumerate(tokens):
            if unit_of(token):
                return (*tokens[:place], "IS", *tokens[place:])
    return tokens


def _alike(one: str, other: str) -> bool:
    if unit_of(one) and unit_of(other):
        units = {unit_of(one), unit_of(other)}
        return len(units) == 1 or "n" in units or units in ({"span", "months"}, {"months", "years"}, {"span", "years"})
    return _class(one) == _class(other) != ""


def _two_values(frame: _Frame, one: str, other: str) -> bool:
    if _class(one):
        return _two_of_a_class(frame, one, other)
    if agree(one, other) and (unit_of(one) == unit_of(other) or "n" in (unit_of(one), unit_of(other))):
        return False
    unit = unit_of(other) if unit_of(one) == "n" else unit_of(one)
    return _is_set_time(frame, unit) if unit in TIME_UNITS else _is_amount(frame, unit)


def _two_times(frame: _Frame, first: Tokens, second: Tokens) -> bool:
    differing = [unit_of(a) for a in first for b in second if unit_of(a) == unit_of(b) != "" and not agree(a, b)]
    if differing:
        habits = [HABITS.intersection(tokens) for tokens in (first, second)]
        return (habits[0] == habits[1] or not all(habits)) and all(_is_set_time(frame, unit) for unit in differing)
    # Backups run daily, or weekly.
    if len(first) > 1 or len(second) > 1 or unit_of(first[0]) or unit_of(second[0]):
        return False
    how_often = {*first, *second} <= _FREQUENCIES and frame.governor == "IS" and bool(frame.subject)
    return how_often or _is_set_time(frame, "week")


def _two_days(frame: _Frame, first: Tokens, second: Tokens, hints: Hints) -> bool:
    thing = hints.impersonal or (frame.governor == "IS" and bool(frame.subject) and frame.last.endswith("ed"))
    weekdays = unit_of(first[0]) == "week" == unit_of(second[0]) and first[0] != second[0]
    # A shop is open on many days.
    return (
        thing
        and weekdays
        and frame.last not in ("open", "closed", "available", "busy")
        and bool(frame.before)
        and not frame.event
        and not frame.has(SEVERAL)
    )


def _is_set_time(frame: _Frame, unit: str) -> bool:
    """Whether the time says when one thing is, as opposed to which of several things is meant."""
    if frame.has(_ONCE) or frame.has_noun("once"):
        return True
    lead = [token for token in frame.before if not is_time(token)]
    if frame.governor in ("SCHEDULED", "since", "until") or (lead[-1:] == ["IS"] and len(lead) > 1):
        return not frame.event or frame.has_noun("attribute")
    # In "the reading group meets" and "takes the 7:15 train", the word next to the time says what it is the time of.
    beside = _noun(frame.last) == "fixture" and "HAVE" not in lead
    beside = beside or (frame.last == "TAKE" and _class("".join(frame.after)) == "transport")
    if frame.event or (not beside and (frame.has(SEVERAL) or unit == "year")) or "WHEN" in frame.after:
        return False
    if unit == "clock":
        # A day has room for several meetings and calls, and for one of most else.
        return frame.has(HABITS) or not frame.has(_APPOINTMENTS)
    if frame.in_subject and not lead:
        return False
    monthly = unit in ("day", "date", "month") and frame.has(words("MONTHLY YEARLY"))
    starts = bool(lead) and frame.has(words("START END"))
    return monthly or starts or frame.has_noun("fixture") or (bool(lead) and _noun(lead[-1]) == "attribute")


def _is_amount(frame: _Frame, unit: str) -> bool:
    """Whether the number says how much of one thing, as opposed to which of several things is meant."""
    governor, last = frame.governor, frame.last
    if "WHEN" in frame.after or ("WHEN" in frame.before and not PREDICATES.intersection(frame.before)):
        return False
    if frame.in_subject and (unit in ("n", "nth", "count", "floor") or not frame.has(HABITS)):
        return False
    if unit == "age" and not frame.after:
        return "PAST" not in frame.before
    if frame.event and not (unit == "years" and not frame.after and "PAST" not in frame.before):
        return _noun(last) == "attribute" and "PAST" not in frame.before
    if last == "IS":
        return frame.subject[-1:] != ("THIS",) and (unit != "nth" or bool(frame.subject))
    if last in ("编号", "id", "号码"):
        return False
    if _noun(last) == "attribute" or last in SINGLE or last in ("MAXIMUM", "MINIMUM"):
        return governor not in SEVERAL - _COUNTED
    if unit == "nth":
        return frame.after[:1] in (("floor",), ("grade",)) or (frame.has(words("MONTHLY")) and last != "")
    if unit != "n":
        return unit == "size" or (
            (governor not in SEVERAL or governor in _COUNTED) and bool(frame.before or unit == "age")
        )
    if governor == "IS" and not frame.after and _noun("".join(frame.subject[-1:])) == "attribute":
        return True
    if _class(last) or (governor == "USE" and not frame.after):
        return governor in ("USE", "NEED", "IS", "PLACED", "WRITTEN_IN") or frame.before[-2:-1] in (
            ("target",),
            ("run",),
        )
    if not frame.after and len(frame.before) > 2 and frame.before[-2] in _LEADS_TO_COUNT:
        return True
    # A bare number counts the word after it if a verb leads up to it. After a noun it is a label.
    counts = bool(frame.after) and frame.after[0].isalpha() and frame.after[0] not in PREDICATES
    return counts and (last in _COUNTED or last in _LEADS_TO_COUNT or frame.has(HABITS))


def _two_of_a_class(frame: _Frame, one: str, other: str) -> bool:
    sort, governor = _class(one), frame.governor
    if (frame.event and not frame.has(_ONCE)) or frame.in_subject or {one, other} <= _TRADES:
        return False
    if any(_noun(token) == "several" for token in frame.subject[-1:]):
        return False
    if sort in _DEGREES:
        return governor == "THAN" or (bool(frame.before) and not frame.after and governor not in SEVERAL | _LINKS)
    if sort in ("study", "degree", "tenure") and not frame.has(words("WANT HAVE LIKE GRADUATE")):
        return not frame.after or governor == "WORK_AS"
    if sort.startswith("opposite") or sort == "stance":
        return governor not in SEVERAL and bool(frame.before or sort == "stance")
    if sort == "make" and frame.last == "开":
        return True
    if governor in SEVERAL:
        return sort in _CHOICES or (governor == "WANT" and sort == "tongue" and bool(frame.subject or frame.after))
    if governor in SINGLE or governor == "PREFER":
        return True
    if governor == "USE":
        personal = not frame.subject and not frame.after
        return not (personal and sort in ("code", "tongue", "database", "frontend", "backend", "cloud", "queue"))
    if governor == "IS":
        return frame.after in ((), ("人",)) or sort not in _PLACES
    if governor == "with":
        return sort not in _THINGS and SEVERAL.isdisjoint(frame.before) and not frame.after
    if governor in _LINKS or not (frame.before or sort == "study"):
        return False
    if sort in _TOOLS:
        return frame.before[-1] in _PICKS
    if sort == "tongue":
        return frame.before[-1] == "IN"
    if sort in _PLACES:
        return frame.before[-1] == "AT" and not frame.after and len(frame.before) > 1
    return sort not in _THINGS and (
        len(frame.after) < 3 or sort in _CHOICES or sort in ("gearbox", "presence", "stance")
    )


def _two_names(frame: _Frame, first: Tokens, second: Tokens, hints: Hints) -> bool:
    """Values that the lexicon does not know: only the predicate and their shape can tell."""
    governor, subject = frame.governor, frame.subject
    if frame.event and not frame.has(_ONCE):
        return False
    if _within(first, second) or _within(second, first) or any(map(is_time, first + second)):
        return False
    if not (PREDICATES | _LINKS).isdisjoint(first[:1] + second[:1]):
        return False
    lead = frame.before[len(subject) + 1 :]
    values = [_value(lead + middle + frame.after) for middle in (first, second)]
    if not all(values) or _within(values[0], values[1]) or _within(values[1], values[0]):
        return False
    if any(_noun(token) == "several" for token in subject[-1:]) and "FAVOURITE" not in subject:
        return bool({"best", "最"} & set(subject))
    if governor == "NAMED":
        return "HAVE" not in subject
    if governor in ("LIVE", "HOMETOWN", "BORN", "WORK_AT", "STUDY_AT", "PLACED", "GRADUATE", "GREW_UP"):
        return _two_places(governor, values, hints.capitals)
    if governor in SINGLE:
        return not all(_TRADES.intersection(value) for value in values) or values[0][-1] == values[1][-1]
    if governor == "PREFER":
        # Of one sort of thing: aisle seats or window seats.
        return bool(frame.after) and (_LINKS | PREPOSITIONS).isdisjoint(first + frame.after[:1])
    if governor == "USE":
        # The same job, done with another tool.
        named = all(middle[0].isascii() and not _class(middle[0]) for middle in (first, second))
        slots = subject[-1:] + frame.after[:1]
        for_a_job = frame.after[:1] in (("FOR",), ("AS",), ("做",)) or any(
            _noun(token) == "attribute" for token in slots
        )
        return for_a_job and (named or len(first) == 1 == len(second))
    # "Returns JSON format": the noun after the values names their slot.
    slot = len(frame.after) == 1 and _noun(frame.after[0]) == "attribute" and len(first) == 1 == len(second)
    if governor == "IS" and slot and lead == ("IN",):
        return True
    if governor == "IS" and subject and lead[-1:] in (("IN",), ("AT",), ("TO",), ("by",)):
        # "Is in Vienna", "is assigned to Mia".
        names = [middle + frame.after for middle in (first, second)]
        named = all(_class(name[0]) in _PLACES or _is_name(name, hints.capitals) for name in names)
        return named and len(lead) < 3 and len(frame.after) < 2 and _two_places("LIVE", names, hints.capitals)
    if governor == "IS":
        return _two_identities(subject, values, hints)
    return slot and governor not in SEVERAL and bool(frame.before)


def _value(tokens: Tokens) -> Tokens:
    """Up to where the sentence goes on to something else."""
    tokens = tokens[1:] if tokens[0] in PREPOSITIONS or tokens[0] == "FROM" else tokens
    ends = (
        n for n, token in enumerate(tokens) if n and (token in PREDICATES or token in _LINKS or token in PREPOSITIONS)
    )
    return tokens[: next(ends, len(tokens))]


def _within(short: Tokens, long: Tokens) -> bool:
    rest = iter(long)
    return all(token in rest for token in short)


def _place_level(value: Tokens) -> str:
    if any(_noun(token) == "dwelling" or unit_of(token) == "floor" for token in value):
        return "vague"
    return _class(value[0]) if _class(value[0]) in _PLACES else value[-1] if value[-1] in _DISTRICTS else "name"


def _two_places(governor: str, values: list[Tokens], capitals: frozenset[str]) -> bool:
    """A city and a country, or a city and an employer, are two answers to two questions."""
    heads = [value[0] for value in values]
    if governor in ("GRADUATE", "STUDY_AT") and values[0][-1] == values[1][-1]:
        return values[0][-1] not in ("小学", "中学") or governor == "STUDY_AT"
    if _class(heads[0]) == _class(heads[1]) in _PLACES:
        if heads[0] != heads[1]:
            return True
        values = [value[1:] for value in values]
    levels = {_place_level(value) for value in values}
    if "vague" in levels or (governor == "WORK_AT" and sum(value[-1] == "公司" for value in values) == 1):
        return False
    if levels == {"city", "name"} and governor not in ("WORK_AT", "STUDY_AT", "GRADUATE"):
        return all(
            _class(value[0]) or value[0] in capitals or (not value[0].isascii() and len(value) < 5) for value in values
        )
    return len(levels) == 1


def _is_name(value: Tokens, capitals: frozenset[str]) -> bool:
    if value[0].isascii():
        return value[0] in capitals or f"{value[0]}s" in capitals
    return value[0] in SURNAMES and len("".join(value)) <= 4


def _is_description(value: Tokens, capitals: frozenset[str]) -> bool:
    if value[0].isupper() or unit_of(value[0]) or value[0] in _REMARKS or value[0] in _LINKS or value[0] == "by":
        return True
    if _class(value[-1]) and _class(value[-1]) not in ("make", "phone") and len(value) == 1:
        return True
    return value[-1].endswith(_ADJECTIVE_ENDS) and value[-1] not in capitals


def _two_identities(subject: Tokens, values: list[Tokens], hints: Hints) -> bool:
    capitals = hints.capitals
    if not subject or subject[-1] in ("THIS", "HE", "SHE", "WE"):
        return False
    head = subject[subject.index("FOR") - 1] if "FOR" in subject else subject[-1]
    head = subject[subject.index("OF") - 1] if "OF" in subject else head
    if not words("FAVOURITE DEFAULT MAIN").isdisjoint(subject) or _noun(head) == "attribute":
        remark = any(
            value[0] in _REMARKS or value[0] == "ENABLED" or value[0].endswith(("ed", "able")) for value in values
        )
        return not remark and bool(unit_of(values[0][0])) == bool(unit_of(values[1][0]))
    if values[0][-1] == "人" == values[1][-1] and all("国" in "".join(value) for value in values):
        return True
    if _class(values[0][-1]) != _class(values[1][-1]) and _noun(head) != "belonging":
        return False
    coded = all(len(value) == 1 and value[0].isascii() and not value[0].replace("-", "").isalpha() for value in values)
    # What "the" thing is, it is but once. Adjectives add up, and so does what is said of people and pets.
    living = _noun(head) in ("role", "being") or _class(head) == "job" or head in capitals
    living = living or _noun(head) == "dwelling"
    described = any(_is_description(value, capitals) for value in values)
    if hints.definite and not living and not described and max(map(len, values)) <= 6:
        return True
    owned = _noun(head) == "role" or _class(head) == "job" or head not in capitals
    return (coded and not unit_of(values[0][0])) or (owned and all(_is_name(value, capitals) for value in values))
