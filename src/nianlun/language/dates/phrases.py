"""From single words to whole dates: 去年 + 三月 + 底, "the first week of" + June + 2023, May + to + July."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from nianlun.language import lunar
from nianlun.language.dates import chinese, english, numeric
from nianlun.language.dates.cycles import (
    WINTER,
    Cycle,
    Lean,
    LunarDay,
    MonthDay,
    Months,
    Once,
    Part,
    Shifted,
    Unit,
    Weekday,
    Whole,
    Within,
    YearDay,
    turn_of,
)
from nianlun.language.dates.festivals import Festival
from nianlun.language.dates.grammar import Reading, Scene, Sure, compiled

# The characters that the rules name.
_TRADITIONAL = (
    "號後週禮農曆歷舊陰陽臘閏潤兩幾個這來過內節慶聖誕雙兒婦親師勞動萬復樹軍龍頭驚蟄穀滿種處從間當現數時裡"
    "裏陣長黃線樓氣約於齡輕紀級圍邊轉歲餅經懷飛條記報誌樣塊點鐘門廳電選們發說馬網資腳錯難會國總歡養習環為"
    "築圖"
)
_SIMPLIFIED = (
    "号后周礼农历历旧阴阳腊闰润两几个这来过内节庆圣诞双儿妇亲师劳动万复树军龙头惊蛰谷满种处从间当现数时里"
    "里阵长黄线楼气约于龄轻纪级围边转岁饼经怀飞条记报志样块点钟门厅电选们发说马网资脚错难会国总欢养习环为"
    "筑图"
)
_JOINED = r"␣[的,-]?␣|,? +(?:of|in|on) +(?:the +)?"
_RANGE = r"␣(?:[-~_]|--|\.\.|一?直?到|至)␣| +(?:to|through|thru|until|till) +(?:the +)?"
_UP_TO_NOW = r"␣(?:以来|至今|到现在|到目前)| +(?:until|to|till) now\b"


@dataclass(frozen=True, slots=True)
class Phrase:
    start: int
    end: int
    reading: Reading


@cache
def _plain() -> dict[int, str]:
    """One character for one, so that places in the text stay as they are. `fold` does not keep them."""
    table = {code: chr(code).lower() for code in range(0x20, 0x7F)}
    table |= {code + 0xFEE0: table[code] for code in range(0x21, 0x7F)}
    pairs = zip(_TRADITIONAL + "\u3000\xa0\u2009\u202f\t–—‑〜’○", _SIMPLIFIED + "     ---~'〇", strict=True)
    return table | {ord(old): new for old, new in pairs}


def scene_of(text: str, today: date, lean: Lean, *, asked: bool = False) -> Scene:
    return Scene(text.translate(_plain()), text, today, lean, asked)


def phrases(scene: Scene) -> list[Phrase]:
    """All that could be a date, in order and without overlap."""
    if not (found := _words(scene)):
        return found
    found = _grown(scene, found, _with_part)
    found = _joined(scene, found, _placed)
    found = _joined(scene, found, _placed)
    found = _joined(scene, found, _with_weekday)
    found = _grown(scene, found, _shifted)
    found = _joined(scene, found, _ranged)
    return _grown(scene, found, _since)


def _words(scene: Scene) -> list[Phrase]:
    """Of two that overlap, the one that starts first, and then the longer."""
    found = [word for grammar in (numeric, english, chinese) for word in grammar.GRAMMAR.read(scene)]
    kept: list[Phrase] = []
    for start, end, reading in sorted(found, key=lambda word: (word[0], -word[1])):
        if not kept or start >= kept[-1].end:
            kept.append(Phrase(start, end, reading))
    return kept


def _grown(scene: Scene, found: list[Phrase], grow: Callable[[Scene, Phrase, int, int], Phrase]) -> list[Phrase]:
    """`grow` may take in the words between a phrase and its neighbours."""
    grown: list[Phrase] = []
    for place, phrase in enumerate(found, 1):
        ceiling = found[place].start if place < len(found) else len(scene.text)
        try:
            grown.append(grow(scene, phrase, grown[-1].end if grown else 0, ceiling))
        except ValueError:
            # Numerals that make no number.
            grown.append(phrase)
    return grown


def _joined(scene: Scene, found: list[Phrase], join: Callable[[Scene, Phrase, Phrase], Phrase | None]) -> list[Phrase]:
    joined = found[:1]
    for phrase in found[1:]:
        near = phrase.start - joined[-1].end <= len(" through the ") + 4
        both = join(scene, joined[-1], phrase) if near else None
        # In 去年3/4的用户 the doubtful half must not take the certain one with it.
        if both and (
            scene.asked or both.reading.sure == Sure.ALWAYS or Sure.ALWAYS not in _sureness(joined[-1], phrase)
        ):
            joined[-1] = both
        else:
            joined.append(phrase)
    return joined


def _sureness(*both: Phrase) -> set[Sure]:
    return {phrase.reading.sure for phrase in both}


def _between(scene: Scene, left: Phrase, right: Phrase, pattern: str) -> re.Match[str] | None:
    return compiled(pattern).fullmatch(scene.text, left.end, right.start)


def _in_company(*readings: Reading) -> Sure:
    return Sure.ALWAYS if min(reading.sure for reading in readings) else Sure.IF_ASKED


def _with_part(scene: Scene, phrase: Phrase, floor: int, ceiling: int) -> Phrase:
    reading, cycle = phrase.reading, phrase.reading.cycle
    if not (isinstance(cycle, Whole | Months) or (isinstance(cycle, LunarDay) and cycle.day is None)):
        return phrase
    if match := scene.after(chinese.PART, phrase.end, ceiling):
        phrase, part = replace(phrase, end=match.end()), chinese.part(match, cycle)
    elif match := scene.before(english.PART, phrase.start, floor):
        phrase, part = replace(phrase, start=match.start()), english.part(match, cycle)
    else:
        return phrase
    return replace(
        phrase, reading=replace(reading, cycle=part, sure=_in_company(reading), deadline=part.portion == "late")
    )


def _holds(cycle: Cycle) -> Unit | None:
    if isinstance(cycle, Whole):
        return cycle.unit
    return "month" if isinstance(cycle, Months) and cycle.count == 1 else None


def _placed(scene: Scene, left: Phrase, right: Phrase) -> Phrase | None:
    """A year, month or week, and something within it, in either order."""
    for outer, inner in ((left, right), (right, left)):
        if inner.reading.turn is not None or _holds(outer.reading.cycle) != inner.reading.cycle.unit:
            continue
        words = scene.text[inner.start : inner.end]
        # Chinese goes from the larger to the smaller; and "2023 may be" is no month.
        if inner is left and not words.isascii():
            continue
        if (
            inner is right
            and words.isascii()
            and words.isalpha()
            and not scene.asked
            and inner.reading.sure != Sure.ALWAYS
        ):
            continue
        if _between(scene, left, right, _JOINED):
            return Phrase(left.start, right.end, _inside(scene, outer.reading, inner.reading))
    return None


def _inside(scene: Scene, outer: Reading, inner: Reading) -> Reading:
    cycle, turn = inner.cycle, outer.turn
    if isinstance(outer.cycle, Months):
        cycle = YearDay(outer.cycle.month, cycle.day) if isinstance(cycle, MonthDay) else Within(outer.cycle, cycle)
    elif turn is not None and outer.relative:
        turn += _years_off(scene, cycle, turn)
    placed = replace(inner, cycle=cycle, turn=turn, sure=_in_company(outer, inner), relative=outer.relative)
    if outer.relative and turn == scene.today.year + 1 and not inner.other and _new_year_is_ahead(scene, cycle):
        return replace(placed, other=replace(placed, turn=turn - 1))
    return replace(placed, other=inner.other and _inside(scene, outer, inner.other))


def _new_year_is_ahead(scene: Scene, cycle: Cycle) -> bool:
    """Between the two New Years, 明年正月 is a few weeks off by one calendar and over a year by the other."""
    rule = cycle.rule if isinstance(cycle, Festival) else cycle
    return isinstance(rule, LunarDay) and rule.month < 11 and lunar.year_of(scene.today) < scene.today.year


def _years_off(scene: Scene, cycle: Cycle, turn: int) -> int:
    """In January, "this year" is still the old one for its winter and its last lunar months."""
    today = scene.today
    base = cycle.base if isinstance(cycle, Part) else cycle
    if base == WINTER:
        return -(today.month < 3)
    if isinstance(base, LunarDay) and base.month >= 11:
        return lunar.year_of(today) - today.year
    if isinstance(base, Festival) and base.ends_lunar_year and scene.lean == "future" and turn == today.year:
        days = base.days(turn)
        return int(bool(days and days.last < today))
    return 0


def _with_weekday(scene: Scene, left: Phrase, right: Phrase) -> Phrase | None:
    """Friday 8 May. A weekday that does not fit stays as a second reading where a date was asked for."""
    for named, dated in ((left.reading, right.reading), (right.reading, left.reading)):
        weekday = named.cycle
        if not isinstance(weekday, Weekday) or weekday.length > 1 or dated.cycle.unit == "week":
            continue
        days = dated.days(scene.today, scene.lean)
        if not days or days.first != days.last or not _between(scene, left, right, r"␣[,.(]?␣"):
            continue
        other = replace(named, turn=turn_of("week", days.first)) if named.turn is None else named
        if other.days(scene.today, scene.lean) != days and not dated.other:
            if not scene.asked and named.turn is not None:
                return None
            dated = replace(dated, other=other if scene.asked else None)
        return Phrase(left.start, right.end, replace(dated, sure=_in_company(dated)))
    return None


def _shifted(scene: Scene, phrase: Phrase, floor: int, ceiling: int) -> Phrase:
    reading = phrase.reading
    if match := scene.after(chinese.SHIFT, phrase.end, ceiling):
        days = reading.days(scene.today, scene.lean)
        # 上个月前三天 is the first three days of the month.
        if not days or days.first != days.last:
            return phrase
        phrase, by = replace(phrase, end=match.end()), chinese.shift(match)
    elif scene.before("(?:before|after|from) +(?:the +)?", phrase.start, max(floor, phrase.start - 16)) and (
        match := scene.before(english.SHIFT, phrase.start, floor)
    ):
        if match[3] == "from" and not match[1]:
            return phrase
        phrase, by = replace(phrase, start=match.start()), english.shift(match)
    else:
        return phrase

    if reading.turn is None and reading.cycle.unit == "week":
        # "A week from Friday" counts from the coming Friday, though last Friday's week is up sooner.
        reading = replace(reading, turn=reading.cycle.nearest(scene.today, scene.lean))

    def shifted(one: Reading) -> Reading:
        return replace(one, cycle=Shifted(one.cycle, *by), slack=(0, 0), other=one.other and shifted(one.other))

    return replace(phrase, reading=shifted(reading))


def _ranged(scene: Scene, left: Phrase, right: Phrase) -> Phrase | None:
    """An end that leaves its year or week open takes it from the other end."""
    joint = _between(scene, left, right, f"{_RANGE}|( +and +|␣[和与]␣)")
    if not joint:
        return None
    opener = scene.before(r"\b(between|from) +(?:the +)?|从␣", left.start)
    if joint[1] and not (opener and opener[1] == "between") and not scene.after("␣之间", right.end):
        return None
    first, last, today = left.reading, right.reading, scene.today
    if first.turn is None and (last.turn is not None or scene.lean == "future") and last.cycle.unit != "month":
        end = last.days(today, scene.lean)
        start = end and first.days(end.last, "past")
    else:
        start = first.days(today, scene.lean)
        end = start and last.days(start.first, "future")
    if not start or not end or start.first > end.last or (scene.asked and (first.other or last.other)):
        return None
    sure = _in_company(first, last) if opener or Sure.ALWAYS in {first.sure, last.sure} else Sure.IF_ASKED
    reading = Reading(Once(start.first, end.last), 0, sure, first.relative or last.relative)
    return Phrase(opener.start() if opener else left.start, right.end, reading)


def _since(scene: Scene, phrase: Phrase, floor: int, ceiling: int) -> Phrase:
    if match := scene.after(_UP_TO_NOW, phrase.end, ceiling):
        grown = replace(phrase, end=match.end())
    elif match := scene.before(r"\bsince +(?:the +)?", phrase.start, max(floor, phrase.start - 16)):
        grown = replace(phrase, start=match.start())
    else:
        return phrase
    days = phrase.reading.days(scene.today, "past")
    if not days or days.first > scene.today or phrase.reading.other:
        return phrase
    return replace(grown, reading=Reading(Once(days.first, scene.today), 0, phrase.reading.sure))
