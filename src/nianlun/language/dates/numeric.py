"""Dates in digits alone, which have to be told from versions, fractions, prices and ports."""

import re
from dataclasses import replace

from nianlun.language.dates.cycles import Months, YearDay
from nianlun.language.dates.grammar import Grammar, Reading, Scene, Sure, sure_if, year

GRAMMAR = Grammar(lambda: r"\d(?:(?<=[12])[09]\d\d|/\d)")
# Not the tail of a name, path, price or longer number. A digit before a dash may be the start of a range.
_OPEN = r"(?<![a-z0-9$¥£€#@=+])(?<![a-z][-_.:/])(?<![0-9][.,:/])(?<!/)"
_CLOSE = r"(?![0-9a-z%]|[.,/:][0-9])"
_CUE = r"\b(?:on|by|since|from|until|till|to|and|before|after|due|dated?) +|[在于从到至]␣"
_VERSION = r"(?:\b(?:version|ver|release|build|tag)|版本号?|升级|更新)[是为到至:]?␣(?:to )?"
_COUNTED = (
    r"␣(?:[个元块米字行条人次名张台件份万亿克步分秒端]|毫|公里|像素)|[ -]?(?:[kmgt]i?b|ms|px|rpm|bit|byte|"
    r"char|token|word|"
    r"line|row|step|item|user|file|page|second|minute|hour|day|year|dollar|euro|yuan|usd|rmb|mile|meter|metre|piece|"
    r"iteration|request|record|case|time|people|calorie)s?\b"
)


@GRAMMAR.rule(r"\d{4}[-/.]", _OPEN + r"([12]\d{3})([-/.])(\d\d?)\2(\d\d?)(?:(?=t\d\d)|(?![0-9a-z]|\.\d))")
def _year_first(match: re.Match[str], scene: Scene) -> Reading:
    start = match.start()
    # PyCharm 2024.3.1
    named = match[2] == "." and scene.before(r"[a-z] +", start) and not scene.before(_CUE, start)
    sure = sure_if(not named and not scene.before(_VERSION, start) and "19" <= match[1] < "22", Sure.IF_ASKED)
    return Reading(YearDay(int(match[3]), int(match[4])), int(match[1]), sure)


@GRAMMAR.rule(r"\d{4}[-/.]", _OPEN + r"((?:19|20)\d\d)([-/.])(0?[1-9]|1[0-2])(?!-\d\d?\b)" + _CLOSE)
def _year_and_month(match: re.Match[str], scene: Scene) -> Reading:
    plain = match[2] != "." and len(match[3]) == 2 and not scene.before(_VERSION, match.start())
    return Reading(Months(int(match[3])), int(match[1]), sure_if(plain, Sure.IF_ASKED))


@GRAMMAR.rule(r"\d{8}", _OPEN + r"((?:19|20)\d\d)(\d\d)(\d\d)" + _CLOSE)
def _compact(match: re.Match[str], scene: Scene) -> Reading:
    return Reading(YearDay(int(match[2]), int(match[3])), int(match[1]), Sure.IF_ASKED)


@GRAMMAR.rule(r"\d[-/.]\d", _OPEN + r"(\d\d?)([-/.])(\d\d?)(?:\2((?:19|20)\d\d))?(?!-\d\d?(?![\d/.]))" + _CLOSE)
def _either_way_round(match: re.Match[str], scene: Scene) -> Reading | None:
    first, mark, second, in_year = int(match[1]), match[2], int(match[3]), match[4]
    if in_year:
        sure = sure_if(not scene.before(_VERSION, match.start()), Sure.IF_ASKED)
    elif mark == "/" and scene.before(r"\b(?:on|since|until|due) +", match.start()):
        sure = sure_if(not scene.after(r" +(?:of|cups?|inch|scale|speed)\b", match.end()), Sure.IF_ASKED)
    elif scene.asked or mark == "/":
        sure = Sure.IF_ASKED
    else:
        return None
    month_first = Reading(YearDay(first, second), int(in_year) if in_year else None, sure)
    day_first = replace(month_first, cycle=YearDay(second, first))
    if first > 12:
        return day_first
    # 03-05 is an ISO date without its year.
    iso = mark == "-" and len(match[0]) == len("03-05")
    return month_first if iso or second > 12 or first == second else replace(month_first, other=day_first)


@GRAMMAR.rule(r"\d{4}", rf"(?:{_OPEN}|(?<=\d,)|(?<=\d-[a-z]{{3}}-))((?:19|20)\d\d)" + _CLOSE + f"(?!{_COUNTED})")
def _year(match: re.Match[str], scene: Scene) -> Reading:
    number = int(match[1])
    cued = scene.before(r"\b(?:in|since|during|throughout|year|before|after|until) +", match.start())
    return year(number, sure_if(cued and number <= scene.today.year + 15))
