"""Signs that two texts differ although they read alike, since a reading drops what seldom matters."""

import re
from collections.abc import Sequence

from nianlun.language.fold import fold

# Where capitals matter: paths, and bits against bytes.
_CASED = re.compile(r"[/\\][\w.-]+|(?<=\d) ?[KMGT][bB]", re.ASCII)
# A name may hold a character that says nothing elsewhere: 于洋, 何也.
_NAME = r"(?:叫(?:做|作|我|用户)?|名字是|姓名是|名为|姓(?!名)) ?([一-龥]{1,4}?)(?=[的了啦]|[^一-龥]|$)"
_PERSONS = r"(用户|\buser\b)|我(?!们)|\b(?:i|me|my)\b"
# One text may leave these open, but the two must not take different sides.
_SIDES = (
    r"(涨到|提高到|增加到|went up to|rose to)|(降到|减少到|dropped to)",
    r"(提前到)|(推迟到|延期到|postponed to)",
    r"(一般)|(很|非常|特别|十分|相当)",
    r"(每个?(?:周|星期|礼拜)[一二三四五六日天])|((?<![每个])(?:周|星期|礼拜)[一二三四五六日天])",
    r"(会)|(能)",
    r"(看)|(读)",
    r"(不习惯)|(不(?!习惯))",
)


def tell_apart(one: str, other: str) -> bool:
    cased = [_CASED.findall(text) for text in (one, other)]
    if cased[0] != cased[1] and str(cased[0]).lower() == str(cased[1]).lower():
        return True
    texts = fold(one), fold(other)
    names = [re.findall(_NAME, text) for text in texts]
    if all(names) and names[0] != names[1]:
        return True
    # Alone, "I" is the user. Beside "the user" it is the persona.
    persons = _alternatives(_PERSONS, texts)
    if persons[0] != persons[1] and any(len(set(found)) > 1 for found in persons):
        return True
    return any(all(sides := _alternatives(pattern, texts)) and set(sides[0]) != set(sides[1]) for pattern in _SIDES)


def _alternatives(pattern: str, texts: Sequence[str]) -> list[list[int | None]]:
    """For each text, which of the pattern's groups it has, in order."""
    return [[found.lastindex for found in re.finditer(pattern, text, re.ASCII)] for text in texts]
