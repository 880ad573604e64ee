"""Folding: the form in which two spellings of the same words are equal."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_has_han = re.compile(f"[{HAN}]").search
# Signs that belong to a number or a name stay: 1.5 is not 15, and C++ is not C.
_ORNAMENT = re.compile(
    r"(?<![0-9])[,.:/]|[,.:/](?![0-9])|(?<![0-9]) | (?![0-9])|[!?;'\"`()\[\]。、“”‘’「」『』《》【】…]"
)


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert


@lru_cache(maxsize=512)
def fold(text: str) -> str:
    """Lower case, ordinary widths and Simplified characters."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\0", " ")
    text = text.encode("utf-8", "replace").decode("utf-8")
    return _simplifier()(text) if _has_han(text) else text


def plain(text: str) -> str:
    """Folded, with one apostrophe for both spellings of "don't"."""
    return fold(text).replace("’", "'")


@lru_cache(maxsize=16)
def bare(text: str) -> str:
    """Folded, without the spacing and punctuation that carry no meaning. Equal means the same text."""
    folded = " ".join(fold(text).split())
    return _ORNAMENT.sub("", folded) or folded
