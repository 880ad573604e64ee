"""The one catalogue of words for people and models.

The key `inbox.empty` is the entry `empty` of `inbox.toml`, which has an `en` and a `zh` text.
"""

import locale
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, Literal

Language = Literal["zh", "en"]

_language: ContextVar[Language | None] = ContextVar("language", default=None)


def system_language() -> Language:
    """Chinese unless the system names another language: desktop apps often start with no locale."""
    name = (os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or "C").lower()
    return "zh" if name.partition(".")[0] in {"c", "posix"} or name.startswith(("zh", "chinese")) else "en"


def language() -> Language:
    return _language.get() or system_language()


@contextmanager
def speaking(chosen: Language) -> Iterator[None]:
    token = _language.set(chosen)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def chapter(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def say(key: str, /, **values: object) -> str:
    """The text for `key` in the current language. Values are filled in once, so they stay text."""
    name, _, entry = key.partition(".")
    text: str = chapter(name)[entry][language()]
    return text.format(**values) if values else text
