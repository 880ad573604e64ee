"""Numbers in words."""

from nianlun.language.dates.grammar import FEW

_DIGITS = {digit: value for value, digits in enumerate(["零〇", "一", "二两", *"三四五六七八九"]) for digit in digits}
_TENS = {"十": 10, "百": 100}
_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
)
_ROUND = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth"
    " fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_WORDS = {
    **{word: value for words in (_SMALL, _ORDINALS) for value, word in enumerate(words.split(), 1)},
    **{word: value * 10 for value, word in enumerate(_ROUND.split(), 2)},
    "a": 1,
    "an": 1,
    "thirtieth": 30,
    "last": -1,
    "final": -1,
}

ENGLISH_COUNT = (
    rf"(?:\d{{1,4}}(?:\.5)?|(?:{_ROUND.replace(' ', '|')})(?:[- ](?:{'|'.join(_SMALL.split()[:9])}))?"
    rf"|{_SMALL.replace(' ', '|')}|(?:a )?couple(?: of)?|(?:a )?few|several|half an?|an?)"
)
ENGLISH_ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:twenty[- ]|thirty[- ])?(?:{_ORDINALS.replace(' ', '|')})|thirtieth)"


def chinese_number(text: str) -> int:
    """12, 十二, 廿三, 一百零五 or, digit by digit, 二〇二六. Raises `ValueError` for anything else."""
    if text.isascii():
        return int(text)
    text = text.replace("廿十", "廿").replace("廿", "二十").replace("卅", "三十")
    if all(sign in _DIGITS for sign in text):
        return int("".join(str(_DIGITS[sign]) for sign in text))
    total, digit, place = 0, 0, 1000
    for sign in text:
        if sign in _DIGITS and not digit:
            digit = _DIGITS[sign]
        elif _TENS.get(sign, place) < place:
            place = _TENS[sign]
            total, digit = total + (digit or 1) * place, 0
        else:
            raise ValueError(text)
    return total + digit


def chinese_count(text: str) -> tuple[float, float]:
    """The least and the most that it can be: 两三 is two or three, and 十几 is eleven to nineteen."""
    if text in {"几", "好几", "数"}:
        return FEW
    if text == "半":
        return 0.5, 0.5
    if text.endswith("几"):
        base = chinese_number(text[:-1])
        return base + 1, base + 9
    if len(text) == 2 and all(sign in _DIGITS for sign in text):
        return _DIGITS[text[0]], _DIGITS[text[1]]
    return chinese_number(text), chinese_number(text)


def english_number(text: str) -> int:
    """21, 21st, twenty-one or twenty-first. "Last" is -1."""
    if text[0].isdigit():
        return int(text.rstrip("stndrh"))
    return sum(_WORDS[word] for word in text.replace("-", " ").split())


def english_count(text: str) -> tuple[float, float]:
    if "few" in text or text == "several":
        return FEW
    if "couple" in text:
        return 2, 3
    count = 0.5 if text.startswith("half") else float(text) if text[0].isdigit() else english_number(text)
    return count, count
