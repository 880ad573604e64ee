"""Numbers, dates and times of day as tokens of the form `#unit=value`, however they are written."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

_DIGITS = {**{c: n for n, c in enumerate("零一二三四五六七八九")}, "两": 2, "〇": 0}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "亿": 100_000_000}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: n for n, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_WORDS |= {
    f"{stem}ty": 10 * n for n, stem in enumerate(["twen", "thir", "for", "fif", "six", "seven", "eigh", "nine"], 2)
}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_RANKS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_WEEKDAYS = ["mon", "tues", "wednes", "thurs", "fri", "satur", "sun"]
# Each unit, with the names that it goes by. A number after the unit says how many of it one name is.
_UNITS = (
    "span 0.001 毫秒|ms|milliseconds?; span 1 秒钟?|s|secs?|seconds?; span 60 分钟|mins?|minutes?;"
    "span 3600 个?小时|个钟头|h|hrs?|hours?; span 86400 天|days?; span 604800 周|个?星期|weeks?;"
    "months 1 个月|months?; age 1 周?岁|years? old|-years?-old; grade 1 年级; years 1 年|years?;"
    "grams 1 克|g|grams?; grams 500 斤; grams 1000 公斤|千克|kgs?|kilos?|kilograms?; grams 0.001 毫克|mg;"
    "pounds 1 磅|lbs?|pounds?; metres 1 米|meters?|metres?; metres 0.01 厘米|公分|cm;"
    "metres 1000 公里|千米|km|kilometers?|kilometres?; miles 1 英里|miles?; yuan 1 块钱|元|块|yuan|rmb;"
    "dollars 1 美元|美金|dollars?|usd; euros 1 欧元|euros?|eur; percent 1 %|percent; degrees 1 度|°c?|degrees?;"
    "kb 1 kb; mb 1 mb; gb 1 gb; tb 1 tb; px 1 px; times 1 次|遍|times; floor 1 楼|层; size 1 码; cups 1 杯|cups?;"
    "bottles 1 瓶; pills 1 片|粒;"
    "sets 1 套; rooms 1 间; courses 1 门; people 1 个人(?!住)|人;"
    "day 1 [号日](?![线楼机房馆厅门床码位]); month 1 月份?;"
    "count 1 (?!(?<=开一)[辆台])(?!个人住)[个只名位条台辆本张部件]|(?<=一)[家款种]"
)
_HAN_NUMBER = "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,11}"
_ARABIC = r"(?<![a-z0-9_.:/@#\\-])(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15}(?:\.\d{1,6})?)"
_END = r"(?![a-z0-9_]|[-.:/@][a-z0-9])"
_SHORT = r"(?:(?<![a-z0-9_.:/-])\d{1,2}|[一二两三四五六七八九十]{1,3})"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_ENGLISH = (
    rf"(?<![a-z-])(?:{'|'.join(sorted(_WORDS, key=len, reverse=True))})(?:[ -](?:{'|'.join(_SMALL.split()[1:10])}))?\b"
)
_AFTER_NOON = ("下午", "晚上", "傍晚", "中午", "晚", "pm", "p.m.")


@cache
def _units() -> list[tuple[str, Decimal, str]]:
    rows = (row.strip().split(" ", 2) for row in _UNITS.split(";"))
    return [(unit, Decimal(factor), names) for unit, factor, names in rows]


@cache
def _pattern() -> re.Pattern[str]:
    units = "|".join(f"(?P<u{n}>{names})" for n, (_, _, names) in enumerate(_units()))
    return re.compile(
        r"(?=[\d零〇一二两三四五六七八九十半第每周星礼凌早清上中下傍晚$¥€]|\b[adefhjmnostwz])(?:"
        rf"(?<![a-z0-9_./-])(?P<iso>\d{{4}})[-/](?P<im>\d\d?)[-/](?P<id>\d\d?){_END}"
        rf"|(?P<zm>{_SHORT}) ?月 ?初?(?P<zd>{_SHORT})(?!\d) ?[日号]?"
        rf"|\b(?P<em>{_MONTH})\.? (?P<ed>\d\d?)(?:st|nd|rd|th)?\b(?:,(?= \d{{4}}))?"
        rf"|\b(?P<fd>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<fm>{_MONTH})\b"
        rf"|\b(?P<month>{'|'.join(name for name in _MONTHS if name != 'may')}|(?<=in )may)\b"
        r"|(?:每个?)?(?:周|星期|礼拜)(?P<zw>[一二三四五六日天])(?![次天个节])"
        rf"|\b(?:(?:every|each) )?(?P<ew>{'|'.join(_WEEKDAYS)})days?\b"
        rf"|(?:(?P<part>凌晨|早上|早晨|清晨|上午|中午|下午|傍晚|晚上) ?)?(?P<hour>{_SHORT}|{_ENGLISH})"
        rf"(?:(?::(?P<mm>\d\d)(?![\d:])| ?(?<!一)点钟?| ?点(?=[钟半])|(?(part)点|(?!))| o'clock|(?= ?[ap]\.?m\b))"
        rf"(?:(?<=点)(?:(?P<half>半)|整| ?(?P<zmm>\d\d|[零一二三四五十]{{2,3}}|十(?=分))(?: ?分)?))?)"
        r"(?: ?(?P<ampm>[ap]m\b|[ap]\.m\.))?"
        rf"|\b(?P<rank>{'|'.join(_RANKS)})(?= (?:floor|grade|year)\b)|(?P<weekly>一(?:周|个?星期))(?=[^，。,]{{1,6}}次)"
        r"|(?P<tall>[一1]米[一二三四五六七八九1-9][零一二三四五六七八九0-9]?)"
        r"|(?P<halved>(?<![个一二两三])半个?小时|\bhalf an hour)"
        rf"|第 ?(?P<nth>\d{{1,9}}|{_HAN_NUMBER})|\b(?P<enth>\d{{1,9}})(?:st|nd|rd|th)\b"
        rf"|(?P<sign>[$¥€])?(?:(?P<arabic>{_ARABIC})(?: ?(?P<power>[万亿]|k\b))?|(?P<han>{_HAN_NUMBER})"
        rf"|(?P<word>{_ENGLISH}))"
        rf"(?:[ -]?(?:{units})(?:(?<![a-z])|{_END})|(?(han)(?<=[十百千万].|.[十百千万])|(?:(?<=[万亿])|{_END})))"
        r")",
        re.ASCII,
    )


def _number(text: str) -> Decimal:
    if text[0].isascii():
        if text[0].isdigit():
            return Decimal(text.replace(",", ""))
        return Decimal(sum(_WORDS[word] for word in text.replace("-", " ").split()))
    if not _POWERS.keys() & set(text):
        # 三四个 is three or four, and must not equal 34.
        digits = "".join(str(_DIGITS[c]) for c in text)
        return Decimal(f"{digits[0]}.{digits[1]}0001" if len(digits) == 2 else digits)
    total = group = digit = 0
    for c in text:
        if c in _DIGITS:
            digit = _DIGITS[c]
        elif _POWERS[c] < 10_000:
            group, digit = group + (digit or 1) * _POWERS[c], 0
        else:
            total, group, digit = total + (group + digit) * _POWERS[c], 0, 0
    # 一万二 is 12,000.
    return Decimal(total + group + digit * (_POWERS.get(text[-2], 10) // 10 if len(text) > 1 else 1))


def _month(name: str) -> int:
    return [month[:3] for month in _MONTHS].index(name[:3]) + 1


def _clock(match: re.Match[str]) -> str:
    """The value ends in a or p where the half of the day is known."""
    hour, said = int(_number(match["hour"])), match["part"] or match["ampm"]
    minutes = 30 if match["half"] else int(_number((match["mm"] or match["zmm"] or "0").lstrip("零") or "0"))
    if (hour == 12 and match["part"] in ("晚上", "凌晨")) or (said == "中午" and hour in (10, 11)):
        half = "a"
    else:
        half = "p" if hour > 12 or said in _AFTER_NOON else "a" if said or match["hour"][0] == "0" else ""
    return f"#clock={hour % 12 or 12}:{minutes:02}{half}"


def _measured(match: re.Match[str]) -> str:
    written = match["arabic"] or match["han"] or match["word"]
    value = _number(written) * (_POWERS.get(match["power"], 1000) if match["power"] else 1)
    last = match.lastgroup or ""
    unit, factor, _ = _units()[int(last[1:])] if last[0] == "u" else ("n", Decimal(1), "")
    unit = {"$": "dollars", "¥": "yuan", "€": "euros"}.get(match["sign"], unit)
    if unit == "years" and value > 1000:
        unit = "year"
    if unit == "n" and match["arabic"] and not match["power"]:
        # A version or a code: 3.10 is not 3.1, and 007 is not 7.
        return f"#n={written.replace(',', '')}"
    return f"#{unit}={(value * factor).normalize():f}"


def _tokens(match: re.Match[str]) -> list[str]:
    if match["iso"]:
        return [f"#year={match['iso']}", f"#date={int(match['im'])}-{int(match['id'])}"]
    if match["zm"]:
        return [f"#date={_number(match['zm']):f}-{_number(match['zd']):f}"]
    if name := match["em"] or match["fm"]:
        return [f"#date={_month(name)}-{int(match['ed'] or match['fd'])}"]
    if match["month"]:
        return [f"#month={_month(match['month'])}"]
    if match["zw"]:
        return [f"#week={_DIGITS.get(match['zw'], 7)}"]
    if match["ew"]:
        return [f"#week={_WEEKDAYS.index(match['ew']) + 1}"]
    if match["hour"]:
        return [_clock(match)]
    if match["rank"] or match["weekly"]:
        return [f"#nth={_RANKS.index(match['rank']) + 1}" if match["rank"] else "WEEKLY"]
    if match["tall"]:
        return [f"#metres=1.{''.join(str(_DIGITS.get(c, c)) for c in match['tall'][2:]).rstrip('0')}"]
    if match["halved"]:
        return ["#span=1800"]
    if place := match["nth"] or match["enth"]:
        return [f"#nth={_number(place):f}"]
    return [_measured(match)]


def split(text: str) -> Iterator[tuple[str, list[str]]]:
    """Folded text as stretches of words, each with the quantity that follows it."""
    done = 0
    for match in _pattern().finditer(text):
        yield text[done : match.start()], _tokens(match)
        done = match.end()
    yield text[done:], []


def unit_of(token: str) -> str:
    """Empty for a token that is no quantity."""
    return token[1 : token.index("=")] if token[:1] == "#" and "=" in token else ""


def agree(one: str, other: str) -> bool:
    """Whether one quantity is the other, said less exactly: 16 and 16.2, or seven o'clock and 7 pm."""
    short, long = sorted((one.partition("=")[2], other.partition("=")[2]), key=len)
    return long.startswith(short) and not long[len(short) :][:1].isdigit()
