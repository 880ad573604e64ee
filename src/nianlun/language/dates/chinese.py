"""Dates in Chinese. With no spaces between words, most rules also list the words that only look like theirs."""

import re
from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import Literal

from nianlun.language.dates.cycles import (
    AUTUMN,
    SPRING,
    SUMMER,
    WEEKEND,
    WINTER,
    Cycle,
    LunarDay,
    MonthDay,
    Months,
    MoonDay,
    NthWeekday,
    Part,
    Portion,
    Weekday,
    Whole,
    YearDay,
    add_months,
    turn_of,
)
from nianlun.language.dates.festivals import festivals
from nianlun.language.dates.grammar import (
    Grammar,
    Measure,
    Reading,
    Scene,
    Sure,
    away,
    beside,
    festival,
    from_today,
    stretch,
    sure_if,
    whole,
    year,
)
from nianlun.language.dates.numerals import chinese_count, chinese_number


@cache
def _festival_names() -> str:
    return "|".join(name for name in festivals() if not name.isascii())


@cache
def _signs() -> str:
    return f"[年月日号天周晚早夜晨儿季春夏秋冬初假历]|星期|礼拜|lunar|{_festival_names()}"


GRAMMAR = Grammar(_signs)
_DIGIT = "一二三四五六七八九"
_NOT_IN_NUMBER = rf"(?<![0-9a-z.{_DIGIT}十百千万两第])"
_MONTH = rf"(?:1[0-2]|0?[1-9]|十[一二]?|[{_DIGIT}])"
DAY = rf"(?:\d\d?(?!\d)|[二三]?十[{_DIGIT}]?|[廿卅][{_DIGIT}十]?|[{_DIGIT}])"
_COUNT = rf"(?:\d{{1,4}}|[{_DIGIT}两十百零]{{1,5}}几?|好?几|数|半)"
_WEEK = "(?:周|星期|礼拜)"
# 上周一起吃饭 is about last week, and 这周天气 about this week's weather.
_WEEKDAY = (
    "(?:一(?![直共些个定般样切整口块旦边路]|起(?![,.。 ]|$)|下(?!午)|点(?!钟|半))|[二三四五六]|[1-7](?![0-9.])"
    "|日(?![程志记报常期子历])|天(?![气天]))(?![次遍趟十百千万]|天(?!气)|小时|个[月小人])"
)
_STEP = "((?<![马晚早线加网以路身手])上{1,3}|(?<![一以线楼手剩眼当])下{1,3}|这|(?<![基版成根文脚样日资])本)"
_HABIT = "(?!␣(?:喜欢|一般|通常|经常|常常|总是))"
_TIME_OF_DAY = "(?:␣(?:早上|早晨|上午|中午|下午|傍晚|晚上|夜里|半夜|凌晨))?"
# What a number is followed by when it counts something.
_COUNTER = "(?![个次人元块万千百岁点时分秒名位件份条篇本台倍%:]|[.]\\d|小时|公[里斤])"
_LUNAR_AFTER = r"␣(?:\([农阴旧]历\)|,?␣[农阴旧]历$)"
_MEASURES: dict[str, Measure] = {"天": "day", "日": "day", "月": "month", "年": "year"}
_PORTIONS: dict[str, Portion] = {"初": "early", "头": "early", "中": "mid", "底": "late", "末": "late", "尾": "late"}
_PORTIONS |= {"上旬": "early", "中旬": "mid", "下旬": "late", "上半月": "first half", "下半月": "second half"}
_SEASONS = {"春": SPRING, "夏": SUMMER, "秋": AUTUMN, "冬": WINTER}
_NEAR = {
    "大大前": -4,
    "大前": -3,
    "前": -2,
    "昨": -1,
    "去": -1,
    "今": 0,
    "本": 0,
    "明": 1,
    "后": 2,
    "大后": 3,
    "大大后": 4,
}
_NEAR_WORD = "(大{1,2}[前后]|(?<![以之目从提当眼面空])前|(?<![然以之最随背今此前落])后|(?<!(?<![比例假譬不])如)今|明"

PART = (
    "␣的?(?:(上旬|中旬|下旬|[上下]半月|初(?![中次步恋级])|底(?![下层部])|末|中(?=$|[的,.。?(到至 ]))"
    rf"|(?:第({DAY})|(最后一))个?(天|{_WEEK}))"
)
SHIFT = f"␣的?[之以]?([前后])的?␣({_COUNT})␣个?(天|{_WEEK})"


def part(match: re.Match[str], cycle: Cycle) -> Part:
    """The reading of `PART`."""
    if match[1]:
        return Part(cycle, _PORTIONS[match[1]])
    return Part(cycle, "day" if match[4] == "天" else "week", -1 if match[3] else chinese_number(match[2]))


def shift(match: re.Match[str]) -> tuple[int, int]:
    """The reading of `SHIFT`, in days."""
    size = (-1 if match[1] == "前" else 1) * (1 if match[3] == "天" else 7)
    least, most = chinese_count(match[2])
    return int(least * size), int(most * size)


def _steps(word: str) -> int:
    return word.count("下") - word.count("上")


def _weekday(word: str) -> Weekday:
    return WEEKEND if word == "末" else Weekday(6 if word in "日天" else chinese_number(word) - 1)


def _year_number(digits: str, scene: Scene) -> int:
    number = chinese_number(digits)
    latest = scene.today.year + 10
    return number if len(digits) == 4 else latest - (latest - number) % 100


@GRAMMAR.rule(
    "[今明昨前后]",
    _NEAR_WORD + "|昨)(天|儿个?(?![子童])|(?<![前后])日(?!头条|方舟|之|重现|黄花)|晚上?|(?<![前后])(?:早上?|夜|晨))"
    "(?<!后晚)(?<!后晚上)(?!(?<=后天)的?(?:性|培养|努力|形成|习得|环境|因素))" + _TIME_OF_DAY,
)
def _near_day(match: re.Match[str], scene: Scene) -> Reading:
    return from_today(scene.today + timedelta(_NEAR[match[1]]))


@GRAMMAR.rule(
    "年", _NEAR_WORD + "|(?<![过失])去|(?<![基版成根文脚样日资])本)年(?![龄轻纪代级])度?(的?(?:今天|今日|这个?时候))?"
)
def _near_year(match: re.Match[str], scene: Scene) -> Reading:
    if not match[2]:
        return whole("year", scene.today, _NEAR[match[1]])
    same_day = from_today(add_months(scene.today, 12 * _NEAR[match[1]]))
    return replace(same_day, slack=(15, 15)) if "时候" in match[2] else same_day


@GRAMMAR.rule("年", rf"{_NOT_IN_NUMBER}((?:19|20|21)?\d\d|(?:一九|二[〇零])?[〇零{_DIGIT}]{{2}})␣年(?![级龄])度?")
def _year(match: re.Match[str], scene: Scene) -> Reading:
    return year(_year_number(match[1], scene), sure_if(len(match[1]) == 4))


@GRAMMAR.rule(_WEEK, f"{_STEP}一?个?{_WEEK}(?![围边期年转刊岁])(?:(末|{_WEEKDAY}){_TIME_OF_DAY})?")
def _near_week(match: re.Match[str], scene: Scene) -> Reading:
    week = whole("week", scene.today, _steps(match[1]))
    return replace(week, cycle=_weekday(match[2])) if match[2] else week


@GRAMMAR.rule(_WEEK, f"{_WEEK}(末|{_WEEKDAY}){_TIME_OF_DAY}")
def _open_weekday(match: re.Match[str], scene: Scene) -> Reading | None:
    if scene.before(rf"每个?|每逢|(?<![周期拜0-9/.-])[0-9{_DIGIT}两几]个?", match.start()):
        return None
    return Reading(_weekday(match[1]), sure=sure_if(scene.after(_HABIT, match.end()), Sure.IF_ASKED))


@GRAMMAR.rule(_WEEK, f"(?:第([1-5一二三四五])|最后一)个{_WEEK}(末|{_WEEKDAY})")
def _nth_weekday(match: re.Match[str], scene: Scene) -> Reading:
    return Reading(NthWeekday(chinese_number(match[1]) if match[1] else -1, _weekday(match[2])), sure=Sure.IN_COMPANY)


@GRAMMAR.rule("月|季度", f"{_STEP}一?个?(月(?![亮饼球光子经])份?|季度)")
def _near_month(match: re.Match[str], scene: Scene) -> Reading:
    if match[2] != "季度":
        return whole("month", scene.today, _steps(match[1]))
    in_year, quarter = divmod(turn_of("month", scene.today) // 3 + _steps(match[1]), 4)
    return Reading(Months(quarter * 3 + 1, 3), in_year, relative=True)


@GRAMMAR.rule(
    "月",
    rf"([公阳新国西]历␣)?(?:{_NOT_IN_NUMBER}|(?<=[周期拜][一二三四五六]))({_MONTH}|元)␣月份?"
    rf"(?:␣({DAY})(?:␣([日号])(?![线楼])|{_COUNTER}(?![天周年起直共些定般样切]))"
    rf"{_TIME_OF_DAY}|(?![兔饼亮球光薪租嫂]|天(?!气)|花(?![了费的销])|怀胎|飞[雪霜]|雪|有余|之久|[一两几]次))",
)
def _month(match: re.Match[str], scene: Scene) -> Reading | None:
    if scene.before("每", match.start()):
        return None
    month = 1 if match[2] == "元" else chinese_number(match[2])
    if not match[3]:
        return Reading(Months(month))
    day = chinese_number(match[3])
    if scene.after(_LUNAR_AFTER, match.end()):
        return None
    # 八月十五, with no 号, is how lunar dates are said too.
    either = not (match[1] or match[4] or match[2].isascii() or match[3].isascii()) and day <= 30
    if either and match[3][0] in "廿卅":
        return None
    return Reading(YearDay(month, day), other=Reading(LunarDay(month, day)) if either else None)


@GRAMMAR.rule("[日号]", rf"{_NOT_IN_NUMBER}(1[0-2]|0?[1-9])[./](\d\d?)␣[日号](?![线楼])")
def _dotted_day(match: re.Match[str], scene: Scene) -> Reading:
    return Reading(YearDay(int(match[1]), int(match[2])))


@GRAMMAR.rule(
    "[日号]",
    rf"{_NOT_IN_NUMBER}({DAY})(?:␣[日号](?![线楼门院房厅桌床位机馆口台码游]|电池|选手)(?!␣[之以]?[后内])"
    rf"|␣号(?=[之以]?[后内])|(?=␣[-~到至]␣{DAY}␣[日号])){_TIME_OF_DAY}",
)
def _day_of_month(match: re.Match[str], scene: Scene) -> Reading:
    """Mostly 5号 numbers a thing, so it is a day only before words that follow a day."""
    spoken = scene.after("(?<=[上午晚晨里])|那天|当天|[之以]?前|我|要|去|发生|有什么|做了|干了", match.end())
    return Reading(
        MonthDay(chinese_number(match[1])),
        sure=sure_if(spoken and not scene.before("[路街弄巷道每]|每个?月", match.start())),
    )


@GRAMMAR.rule("月", rf"{_NOT_IN_NUMBER}(?<![-/月])({_MONTH})(?=␣[-~到至]␣{_MONTH}␣月)")
def _month_opening_a_range(match: re.Match[str], scene: Scene) -> Reading:
    return Reading(Months(chinese_number(match[1])), sure=Sure.IN_COMPANY)


@GRAMMAR.rule(
    "[农阴旧]历|[正腊冬闰初廿卅]",
    rf"([农阴旧]历的?␣(?:(\d{{4}}|[〇零{_DIGIT}]{{4}})␣年␣)?|{_NOT_IN_NUMBER})([闰润])?␣({_MONTH}|[正腊冬])␣月份?"
    rf"(?:␣(初[{_DIGIT}十1-9]0?|{DAY})(?:␣[日号]|{_COUNTER}(?![起直共些定般样切]))|(?![饼亮球光薪租嫂]))({_LUNAR_AFTER})?",
)
def _lunar(match: re.Match[str], scene: Scene) -> Reading | None:
    prefix, in_year, leap, month, day, suffix = match.groups()
    named = month in "正腊冬"
    if not (prefix or suffix or leap or named or (day and day[0] in "初廿卅")):
        return None
    if not day and scene.before("[真反修纠改校更端希]", match.start()):
        return None
    cycle = LunarDay(
        {"正": 1, "冬": 11, "腊": 12}[month] if named else chinese_number(month),
        chinese_number(day.lstrip("初")) if day else None,
        bool(leap),
    )
    return Reading(cycle, chinese_number(in_year) if in_year else None)


@GRAMMAR.rule("历|lunar", r"(?:[农阴旧]历|\blunar)␣(?:(\d{4})[-./ ])?(闰|leap )?(\d\d?)[-./](\d\d?)(?!\d)")
def _lunar_in_digits(match: re.Match[str], scene: Scene) -> Reading:
    return Reading(LunarDay(int(match[3]), int(match[4]), bool(match[2])), int(match[1]) if match[1] else None)


@GRAMMAR.rule(
    "初|历|大年",
    rf"(大年|(?<![今去明前后])年(?=初)|[农阴旧]历)?(?:初([{_DIGIT}十])|(?<=[年历])({DAY}))(?![月年]){_COUNTER}",
)
def _lunar_day(match: re.Match[str], scene: Scene) -> Reading | None:
    """Alone, 初三 is a year at school."""
    day = chinese_number(match[2] or match[3])
    if match[1] in {"大年", "年"}:
        return Reading(LunarDay(1, day), sure=sure_if(match[1] == "大年", Sure.IF_ASKED)) if day <= 15 else None
    return Reading(MoonDay(day), sure=sure_if(match[1], Sure.IF_ASKED)) if match[1] or match[2] else None


@GRAMMAR.rule(
    "[年月]", r"(?<![0-9每个青少童老成岁])([年月])(初(?![中次步恋级])|底(?![下层部薪])|末|尾|中(?![国文间心奖旬])|中旬)"
)
def _part_of_open_period(match: re.Match[str], scene: Scene) -> Reading:
    unit: Literal["year", "month"] = "year" if match[1] == "年" else "month"
    return Reading(Part(Whole(unit), _PORTIONS[match[2]]), deadline=_PORTIONS[match[2]] == "late")


@GRAMMAR.rule("半年|季度|假", "([上下])半年|第?([一二三四1-4])季度|([寒暑])假")
def _part_of_year(match: re.Match[str], scene: Scene) -> Reading:
    if match[3]:
        return Reading(Months(1 if match[3] == "寒" else 7, 2), sure=Sure.IN_COMPANY)
    if match[2]:
        return Reading(Months(chinese_number(match[2]) * 3 - 2, 3))
    return Reading(Months(1 if match[1] == "上" else 7, 6))


@GRAMMAR.rule(
    "[春夏秋冬]", "(?:([上下这])一?个|(?<![如至古])(今))?(?:([春夏秋冬])[天季]|(?<=[年今])([春夏秋冬])(?![运晚招游令]))"
)
def _season(match: re.Match[str], scene: Scene) -> Reading | None:
    season = _SEASONS[match[3] or match[4]]
    if match[1] in {"上", "下"}:
        return beside(Reading(season), scene.today, _steps(match[1]))
    if match[1] or match[2]:
        return Reading(season, scene.today.year - (season == WINTER and scene.today.month < 3), relative=True)
    return Reading(season, sure=Sure.IN_COMPANY)


@GRAMMAR.rule("", lambda: f"(?:([上下])一?个)?({_festival_names()})")
def _festival(match: re.Match[str], scene: Scene) -> Reading | None:
    name, (start, end) = match[2], match.span()
    numeral = name in {"五一", "六一", "十一"}
    if numeral and (
        scene.before(f"[周期拜第0-9{_DIGIT}十百]", start)
        or scene.after("[月日号点个岁年起直共些定般样次]|广场|路", end)
    ):
        return None
    if name == "过年" and (scene.before("[不超经通错难度看说见]", start) or scene.after("[龄轻纪度报薪会]", end)):
        return None
    if scene.after("上河图|[粥蒜树]|老人|[轻龄纪糕]|(?<=冬至)今", end) or scene.before("每年的?", start):
        return None
    reading = festival(name)
    if scene.after("␣的?(?:那天|当天|那晚|晚上|早上)", end):
        reading = replace(reading, slack=(0, 0))
    return beside(reading, scene.today, _steps(match[1])) if match[1] else reading


def _length(count: str, half: str | None, unit: str) -> tuple[tuple[float, float], Measure]:
    least, most = chinese_count(count)
    return (least + 0.5 * bool(half), most + 0.5 * bool(half)), _MEASURES.get(unit, "week")


@GRAMMAR.rule(
    "[前后内]",
    rf"{_NOT_IN_NUMBER}({_COUNT})␣(多)?(个)?(半)?(多)?([天日月年]|{_WEEK})(半)?(多)?[以之]?"
    "(前(?![端台后])|后(?![端台])|内(?![容存部]))(的今天)?",
)
def _counted_from_today(match: re.Match[str], scene: Scene) -> Reading | None:
    count, unit, side = match[1], match[6], match[9]
    # 3月前 and 5日前 are before March and before the 5th.
    if count[0] not in "两几数半好" and ((unit == "月" and not match[3]) or (unit, side) == ("日", "前")):
        return None
    counts, measure = _length(count, match[4] or match[7], unit)
    if "多" in match[0]:
        counts = counts[0], counts[1] + (9 if match[2] else 0.9)
    if side == "内":
        return stretch(scene.today, counts[1], measure, 1 if scene.lean == "future" else -1)
    reading = away(scene.today, counts, measure, -1 if side == "前" else 1)
    return replace(reading, slack=(0, 0)) if reading and match[10] else reading


@GRAMMAR.rule(
    "[近过这前来后]",
    rf"(最近|(?<![将接附靠])近|过去|这|(?<![提以之目])前|未来|接下来|今后|再过|(?<![不超经通错难度去来做住待学玩])过)的?␣"
    rf"({_COUNT})␣个?(半)?([天日月年]|{_WEEK})(?![级龄期])(?:以?[来内])?",
)
def _stretch(match: re.Match[str], scene: Scene) -> Reading | None:
    word, count = match[1], match[2]
    counts, measure = _length(count, match[3], match[4])
    if match[4] == "月" and "个" not in match[0] and count not in "一两几半":
        return None
    # 两天 after 前, 这 or 过 is "a couple of days".
    loose = count in {"几", "好几"} or (count, measure) == ("两", "day")
    if loose and word in {"前", "这", "过"}:
        counts = 1, (4 if count == "两" else 7 if measure == "day" else counts[1])
    if word in {"过", "再过"}:
        reading = away(scene.today, counts, measure, 1)
        sure = word == "再过" or loose or scene.before(r"^|[,.。 我你他她们等]", match.start())
        return reading and replace(reading, sure=sure_if(sure, Sure.IF_ASKED))
    if word == "前":
        # 前三天 is as often the first three.
        reading = away(scene.today, (1, counts[1]), measure, -1) if loose or count == "两" else None
        return reading and replace(reading, slack=(0, 0))
    if word == "这" and (count, measure) == ("一", "day"):
        return None
    ahead = word in {"未来", "接下来", "今后"} or (word, scene.lean) == ("这", "future")
    return stretch(scene.today, 7 if (count, measure) == ("几", "day") else counts[1], measure, 1 if ahead else -1)


@GRAMMAR.rule("近|些|阵|段", "最近|近期|前些[天日]子?|前一?阵子|前一?段时间")
def _lately(match: re.Match[str], scene: Scene) -> Reading:
    """Too vague to narrow a search by, unless a date was asked for."""
    return replace(stretch(scene.today, 30, "day", -1), sure=Sure.IF_ASKED)
