"""An operation's result as plain text, or as JSON data."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from nianlun.features.recall import Hit
from nianlun.model.entry import Entry
from nianlun.model.words import say

# Stored text must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def data(result: Any) -> Any:
    return to_jsonable_python(result, fallback=str)


def plain(result: Any) -> str:
    return _CONTROL.sub("", _text(result)) or say("cli.nothing")


def _text(value: Any) -> str:
    if isinstance(value, Hit | Entry):
        return _entry_line(value.entry if isinstance(value, Hit) else value)
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if is_dataclass(value):
        message = getattr(value, "message", "")
        return message or _text({field.name: getattr(value, field.name) for field in fields(value)})
    if isinstance(value, Mapping):
        shown = {name: _text(item) for name, item in value.items()}
        return "\n".join(_labelled(name, text) for name, text in shown.items() if text or type(value[name]) is str)
    if isinstance(value, list | tuple):
        parts = [_text(item) for item in value]
        if isinstance(value, tuple) and all(isinstance(item, str) for item in value):
            return "  ".join(parts)
        return ("\n\n" if any("\n" in part for part in parts) else "\n").join(parts)
    return "" if value is None else str(value)


def _labelled(name: object, text: str) -> str:
    return f"{name}:\n  " + text.replace("\n", "\n  ") if "\n" in text else f"{name}: {text}"


def _entry_line(entry: Entry) -> str:
    state = "" if entry.state == "active" else f" ({say(f'kind.{entry.state}')})"
    text = f"{entry.title}: {entry.text}" if entry.title else entry.text
    return f"{entry.id}  {entry.day}  {say(f'kind.{entry.kind}')}{state}  {text}"
