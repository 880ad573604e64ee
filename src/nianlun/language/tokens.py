"""Search terms: English stems, and single characters plus pairs for scripts without spaces."""

import re
import threading

import Stemmer

from nianlun.language.fold import HAN, fold

_UNSPACED = f"{HAN}\u3040-\u30ff\uac00-\ud7af"
_RUN = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_FUNCTION_CHARACTERS = frozenset("的了是在我你他她它们这那和与就都也还吗呢吧啊呀么什个有着过把被很")
_STOP_WORDS = frozenset(
    "a about am an and any are as at be been but by can could d did do does for from had has have he her "  # noqa: SIM905
    "him his how i if in into is it its ll m me my of on or our re s she should so t that the their them "
    "then there these they this those to us ve was we were what when where which who why will with would "
    "you your".split()
)
_stemmer = Stemmer.Stemmer("english")
# A stemmer keeps internal state, so two threads must not share it at once.
_stemming = threading.Lock()


def tokens(text: str) -> list[str]:
    found: list[str] = []
    words: list[str] = []
    for unspaced, word in _RUN.findall(fold(text)):
        if unspaced:
            found += [c for c in unspaced if c not in _FUNCTION_CHARACTERS]
            found += map(str.__add__, unspaced, unspaced[1:])
        elif word not in _STOP_WORDS:
            words.append(word)
    with _stemming:
        found += _stemmer.stemWords(words)
    return found
