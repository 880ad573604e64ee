"""Search terms: English stems, and single characters plus pairs for scripts without spaces."""

import re
import threading
import unicodedata
from functools import cache, lru_cache

import Stemmer

from nianlun.language.fold import HAN, fold

# Thai, kana and Hangul. Korean has spaces, but its particles cling to the word.
_UNSPACED = f"{HAN}\u0e01-\u0e4e\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af"
FUNCTION_CHARACTERS = frozenset("的了是在我你他她它们这那和与就都也还吗呢吧啊呀么什个有着过把被很")
_STOP_WORDS = frozenset(
    "a about am an and any are as at be been but by can could d did do does for from had has have he her "  # noqa: SIM905
    "him his how i if in into is it its ll m me my of on or our re s she should so t that the their them "
    "then there these they this those to us ve was we were what when where which who why will with would "
    "you your".split()
)
# Forms that no stemmer joins. Those that are also another common word (left, saw, fell) are not here.
_IRREGULAR = dict(
    pair.split(":")
    for pair in "ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break "  # noqa: SIM905
    "brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink "
    "drew:draw drawn:draw driven:drive drove:drive feet:foot felt:feel flew:fly flown:fly forgot:forget "
    "forgotten:forget found:find gave:give given:give gone:go went:go got:get gotten:get grew:grow grown:grow "
    "heard:hear held:hold kept:keep knew:know known:know lent:lend lost:lose made:make men:man met:meet paid:pay "
    "ran:run rode:ride said:say sang:sing sung:sing seen:see sent:send slept:sleep sold:sell spent:spend "
    "spoke:speak spoken:speak stole:steal stolen:steal swam:swim taken:take took:take taught:teach teeth:tooth "
    "thought:think threw:throw told:tell woke:wake women:woman won:win wore:wear written:write wrote:write".split()
)
_stemmer = Stemmer.Stemmer("english")
# A stemmer keeps internal state, so two threads must not share it at once.
_stemming = threading.Lock()


@cache
def _runs() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")


@cache
def _identifiers() -> re.Pattern[str]:
    # Possessive, and anchored at the start of a word, so that a long run of letters is read once.
    return re.compile(r"(?<![a-z0-9])[a-z0-9]++(?:(?:[_.-][a-z0-9]++)++|\+\+|#)")


@lru_cache(maxsize=16384)
def _stem(word: str) -> str:
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    with _stemming:
        stem: str = _stemmer.stemWord(_IRREGULAR.get(word, word))
    return stem


def forget_stems() -> None:
    """Erased words must not linger in memory either."""
    _stem.cache_clear()


def tokens(text: str) -> list[str]:
    return _tokens(fold(text))


def _tokens(folded: str) -> list[str]:
    found: list[str] = []
    for unspaced, word in _runs().findall(folded):
        if unspaced:
            found += [c for c in unspaced if c not in FUNCTION_CHARACTERS]
            found += map(str.__add__, unspaced, unspaced[1:])
        elif word not in _STOP_WORDS:
            found.append(_stem(word))
    return found


def terms(text: str) -> list[str]:
    """The tokens, and each identifier whole as well: refund_flow_v3, 10.0.0.7, C++."""
    folded = fold(text)
    return _tokens(folded) + _identifiers().findall(folded)


def is_unspaced(term: str) -> bool:
    found = _runs().match(term)
    return bool(found and found[1])


def spellings(text: str) -> dict[str, str]:
    """The word of `text` that each stem came from."""
    return {_stem(word): word for _, word in _runs().findall(fold(text)) if word}
