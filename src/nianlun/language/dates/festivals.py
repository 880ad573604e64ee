"""Festivals and solar terms, under the names that people call them."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from nianlun.language import lunar
from nianlun.language.dates.cycles import (
    Cycle,
    Days,
    LunarDay,
    Months,
    NthWeekday,
    Shifted,
    Weekday,
    Within,
    YearDay,
    one,
)


@dataclass(frozen=True)
class Festival(Cycle):
    """Its turns are the years in which it falls, so New Year's Eve 2026 is the eve of the 2026 Spring Festival."""

    zh: str
    en: str
    rule: Cycle
    # Further names, between bars. Those after a `?` are everyday words too, and are dates only beside a year.
    also: str = ""
    # The days before and after it that people mean too when they look back on it.
    holiday: tuple[int, int] = (0, 0)

    @property
    def ends_lunar_year(self) -> bool:
        return isinstance(self.rule, LunarDay) and self.rule.month == 12

    def _days(self, turn: int) -> Days | None:
        return self.rule.days(turn - self.ends_lunar_year, observed=True)


@dataclass(frozen=True)
class _Term(Cycle):
    name: str

    def _days(self, turn: int) -> Days | None:
        return one(lunar.solar_term(turn, self.name))


class _Easter(Cycle):
    def _days(self, turn: int) -> Days | None:
        """The Gregorian computus: the Sunday after the paschal full moon."""
        golden, century = turn % 19, turn // 100
        moon = (century - century // 4 - (8 * century + 13) // 25 + 19 * golden + 15) % 30
        moon -= moon == 29 or (moon == 28 and golden > 10)
        full = date(turn, 3, 21) + timedelta(moon)
        return one(full + timedelta(7 - full.isoweekday() % 7))


def _nth(month: int, nth: int, weekday: int) -> Cycle:
    return Within(Months(month), NthWeekday(nth, Weekday(weekday)))


_TERMS = (
    "小寒 Minor Cold,大寒 Major Cold,立春 Start of Spring,雨水 Rain Water,惊蛰 Awakening of Insects,"
    "春分 Spring Equinox,谷雨 Grain Rain,立夏 Start of Summer,小满 Grain Buds,芒种 Grain in Ear,夏至 Summer Solstice,"
    "小暑 Minor Heat,大暑 Major Heat,立秋 Start of Autumn,处暑 End of Heat,白露 White Dew,秋分 Autumn Equinox,"
    "寒露 Cold Dew,霜降 Frost's Descent,立冬 Start of Winter,小雪 Minor Snow,大雪 Major Snow,冬至 Winter Solstice"
)
# Weather and people's names.
_ALSO_WORDS = ("雨水", "小满", "白露", "小雪", "大雪", "谷雨", "小寒", "霜降")


def _all() -> list[Festival]:
    thanksgiving = _nth(11, 4, 3)
    new_year = "过年|农历新年|新春佳节|chinese new year|lunar new year"
    eve = "除夕夜|大年三十|年三十|大年夜|chinese new year's eve|spring festival eve"
    mid_autumn = "中秋|mid-autumn|mid autumn festival|mid autumn|moon festival"
    return [
        Festival("春节", "Spring Festival", LunarDay(1, 1), new_year, (1, 6)),
        Festival("元宵节", "Lantern Festival", LunarDay(1, 15), "上元节|?元宵"),
        Festival("龙抬头", "Longtaitou Festival", LunarDay(2, 2)),
        Festival("端午节", "Dragon Boat Festival", LunarDay(5, 5), "端午|端阳节"),
        Festival("七夕", "Qixi Festival", LunarDay(7, 7), "七夕节|七夕情人节|qixi|chinese valentine's day"),
        Festival("中元节", "Ghost Festival", LunarDay(7, 15), "七月半|?中元"),
        Festival("中秋节", "Mid-Autumn Festival", LunarDay(8, 15), mid_autumn),
        Festival("重阳节", "Double Ninth Festival", LunarDay(9, 9), "?重阳"),
        Festival("腊八节", "Laba Festival", LunarDay(12, 8), "腊八"),
        Festival("小年", "Little New Year", LunarDay(12, 23), "小年夜|北方小年"),
        Festival("南方小年", "Southern Little New Year", LunarDay(12, 24)),
        Festival("除夕", "Lunar New Year's Eve", LunarDay(12, 30), eve),
        Festival("清明节", "Qingming Festival", _Term("清明"), "清明|qingming|tomb-sweeping day|tomb sweeping day"),
        Festival("元旦", "New Year's Day", YearDay(1, 1), "元旦节|?new year's|?new year"),
        Festival("情人节", "Valentine's Day", YearDay(2, 14), "valentine's"),
        Festival("妇女节", "Women's Day", YearDay(3, 8), "三八节|三八妇女节|女神节"),
        Festival("植树节", "Tree Planting Day", YearDay(3, 12)),
        Festival("愚人节", "April Fools' Day", YearDay(4, 1), "april fool's day|april fools"),
        Festival("劳动节", "May Day", YearDay(5, 1), "五一|五一节|五一劳动节", (0, 4)),
        Festival("青年节", "Youth Day", YearDay(5, 4), "五四青年节"),
        Festival("儿童节", "Children's Day", YearDay(6, 1), "六一儿童节|六一"),
        Festival("建军节", "Army Day", YearDay(8, 1)),
        Festival("教师节", "Teachers' Day", YearDay(9, 10), "teacher's day"),
        Festival("国庆节", "National Day", YearDay(10, 1), "国庆|十一假期|十一长假|十一黄金周|?十一", (0, 6)),
        Festival("万圣夜", "Halloween", YearDay(10, 31), "万圣节"),
        Festival("双十一", "Singles' Day", YearDay(11, 11), "双11|光棍节|double eleven"),
        Festival("双十二", "Double Twelve", YearDay(12, 12), "双12"),
        Festival("平安夜", "Christmas Eve", YearDay(12, 24), "圣诞夜|xmas eve"),
        Festival("圣诞节", "Christmas", YearDay(12, 25), "圣诞|耶诞节|christmas day|xmas"),
        Festival("跨年夜", "New Year's Eve", YearDay(12, 31), "?跨年"),
        Festival("母亲节", "Mother's Day", _nth(5, 2, 6)),
        Festival("父亲节", "Father's Day", _nth(6, 3, 6)),
        Festival("感恩节", "Thanksgiving", thanksgiving, "thanksgiving day"),
        Festival("黑色星期五", "Black Friday", Shifted(thanksgiving, 1, 1), "?黑五"),
        Festival("复活节", "Easter", _Easter(), "easter sunday"),
        *(Festival(zh, en, _Term(zh)) for zh, _, en in (term.partition(" ") for term in _TERMS.split(","))),
    ]


@cache
def festivals() -> dict[str, tuple[Festival, bool]]:
    """By each name in lower case, the longest first: the festival, and whether the name means nothing else."""
    named = {}
    for festival in _all():
        # "The start of spring" is the season's, and "rain water" is water.
        plain = isinstance(festival.rule, _Term) and not festival.en.endswith(("Equinox", "Solstice", "Festival"))
        english = [] if plain else [festival.en.lower()]
        for name in filter(None, (festival.zh, *english, *festival.also.split("|"))):
            for spelling in (name, name.replace("'", "")):
                named[spelling.lstrip("?")] = festival, name[0] != "?" and name not in _ALSO_WORDS
    return dict(sorted(named.items(), key=lambda item: -len(item[0])))
