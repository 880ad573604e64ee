"""An operation's result as plain text, or as JSON data."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from nianlun.features.calendar import Reminder
from nianlun.features.diary.days import Day
from nianlun.features.diary.tidying import Due
from nianlun.features.pages import Excerpt
from nianlun.features.recall import Hit, Reading
from nianlun.model.entry import Entry
from nianlun.model.words import say

# Stored text must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def data(result: Any) -> Any:
    return to_jsonable_python(result, fallback=str)


def plain(result: Any) -> str:
    return _CONTROL.sub("", _text(result)) or say("cli.nothing")


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case Entry():
            return _entry_line(value)
        case Hit():
            return _entry_line(value.entry) + f"  ({value.why})" * value.outdated
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case Day():
            return _lines(value.message, value.entries, value.memories)
        case Due():
            return _lines(value.message, [f"{day.day}  {day.summary}" for day in value.days])
        case Excerpt():
            return _lines(value.text, value.message)
        case Reminder():
            return f"{value.entry.id}  {value.line}"
        case Reading():
            links = [f"→ {link.type}: {_text(link.entry)}" for link in value.links]
            links += [f"← {link.type}: {_text(link.entry)}" for link in value.linked_from]
            chain = [_labelled(say("cli.chain"), _text(value.chain))] if value.chain else []
            return _lines(value.entry, value.entry.summary, value.source, links, chain)
        case Mapping():
            return "\n".join(_labelled(name, _text(item)) for name, item in value.items())
        case tuple() if all(isinstance(item, str) for item in value):
            return "  ".join(value)
        case list() | tuple():
            parts = [_text(item) for item in value]
            return ("\n\n" if any("\n" in part for part in parts) else "\n").join(parts)
    if is_dataclass(value):
        filled = {field.name: getattr(value, field.name) for field in fields(value) if field.name != "rev"}
        return filled.get("message") or _text({name: item for name, item in filled.items() if item or item == 0})
    return str(value)


def _lines(*parts: Any) -> str:
    return "\n".join(filter(None, map(_text, parts)))


def _labelled(name: object, text: str) -> str:
    return f"{name}:\n  " + text.replace("\n", "\n  ") if "\n" in text else f"{name}: {text}"


def _entry_line(entry: Entry) -> str:
    state = "" if entry.state == "active" else f" ({say(f'kind.{entry.state}')})"
    text = f"{entry.title}: {entry.text}" if entry.title else entry.text
    return f"{entry.id}  {entry.day}  {say(f'kind.{entry.kind}')}{state}  {text}"
