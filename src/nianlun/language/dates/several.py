"""Rules that name several days of each week or month, such as 每周一三五, taken apart into one rule for each day."""

from nianlun.language.dates.english import WEEKDAYS
from nianlun.language.dates.grammar import compiled

# The hour is read strictly, so that 每周一三五七点 keeps its days.
_TIME_OF_DAY = (
    r"(?:十[一二]?|[一二两三四五六七八九]|\d\d?) ?点(?:半|钟|整|[一三]刻|[0-9零一二三四五十]{1,3}分?)?"
    r"|\d\d?:\d\d(?: ?[ap]m\b)?|\b\d\d? ?[ap]m\b|早上|早晨|[上中下]午|傍晚|晚上|夜里|睡前|的|都"
    r"|\b(?:at|on|in|the|(?<!every )(?<!each )(?:morning|afternoon|evening|night)s?)\b"
)
_AND = r"[,、/&和与及跟]|\band\b"
_RUNS = {
    r"每一?[天日晚早]|天天|daily|nightly|everyday|(?:every|each) (?:day|morning|afternoon|evening|night)": range(7),
    r"(?:每一?个?|每逢)?工作日|(?:every|each) (?:week|work|working )day|weekdays|workdays": range(5),
    r"(?:每一?个?|每逢)周末|(?:every|each) weekend|weekends": range(5, 7),
}
_ENGLISH_DAY = r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?days?)?\b\.?"
_CHINESE_DAYS = str.maketrans("一二三四五六日天七", "123456777")
# 每周三天 is three days a week, and the digit in 每周二 7 is an hour.
_NO_LIST = r"[一二三四五六七\d] ?天|[一二三四五六日天] ?\d"
_MONTHLY = r"每一?个?月|每逢|\b(?:(?:of )?(?:every|each) month|monthly)\b"
_LUNAR = r"[农阴旧]历|\blunar\b"
_DAY_OF_MONTH = (
    r"(?:day )?\d\d?(?:st|nd|rd|th|[号日])?|最后一天|月底|last day"
    r"|初[一二三四五六七八九十]|(?:(?:二?十|廿)[一二三四五六七八九]?|三十一?|[一二三四五六七八九])[号日]?"
)


def single_rules(text: str) -> list[str]:
    """`text` is folded. What names one day, or is not understood, comes back as it is."""
    words = " ".join(compiled(_TIME_OF_DAY).sub(" ", text).split()).rstrip(".。 ")
    if len(weekdays := _weekdays(words)) > 1:
        return [f"every {WEEKDAYS[day]}" for day in sorted(weekdays)]
    return _days_of_month(words) or [text]


def _weekdays(words: str) -> set[int]:
    for pattern, run in _RUNS.items():
        if compiled(pattern).fullmatch(words):
            return set(run)
    if compiled(_NO_LIST).search(words):
        return set()
    if start := compiled(r"(?:每一?个?|每逢)? ?(?=周|星期|礼拜)").match(words):
        days = compiled(r"每?(?:周|星期|礼拜)").sub("", words[start.end() :]).translate(_CHINESE_DAYS)
    elif compiled(r"\d").search(words):
        return set()
    else:
        names = [name[:3] for name in WEEKDAYS]
        days = compiled(_ENGLISH_DAY).sub(lambda day: str(names.index(day[1]) + 1), words)
    days = compiled(rf"{_AND}|\b(?:every|each|week|weekly|from)\b").sub(" ", days)
    days = compiled(r"[到至~–]|\b(?:to|through)\b").sub("-", days).replace(" ", "")
    if not compiled(r"(?:[1-7](?:-[1-7])?)+").fullmatch(days):
        return set()
    runs = [(int(first), int(last or first)) for first, last in compiled(r"(\d)(?:-(\d))?").findall(days)]
    return {(first - 1 + step) % 7 for first, last in runs for step in range((last - first) % 7 + 1)}


def _days_of_month(words: str) -> list[str]:
    listed, monthly = compiled(_MONTHLY).subn("", words)
    listed, lunar = compiled(_LUNAR).subn("", listed)
    listed = compiled(r"(?<=[号日])(?=.)|(?<=初.)(?=.)").sub("、", listed)
    days = [day.strip() for day in compiled(_AND).split(listed) if day.strip()]
    if not monthly or len(days) < 2 or not all(map(compiled(_DAY_OF_MONTH).fullmatch, days)):
        return []
    # In 初一和十五 the first day tells that both are lunar.
    calendar = "农历" * bool(lunar or "初" in listed)
    return [f"monthly {calendar}{day}" for day in days]
