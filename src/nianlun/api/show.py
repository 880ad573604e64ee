"""An operation's result as plain text, or as JSON data."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from nianlun.features.calendar import Reminder
from nianlun.features.context import Turn
from nianlun.features.diary.days import Day
from nianlun.features.diary.index import DayLine
from nianlun.features.diary.periods import Period
from nianlun.features.diary.tidying import Due, PeriodLine
from nianlun.features.history import AuditRow
from nianlun.features.inbox import Item
from nianlun.features.pages import Excerpt
from nianlun.features.recall import Hit, Reading
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry
from nianlun.model.words import chapter, say

# Stored text must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_AUDIT_CHARS = 60


def data(result: Any) -> Any:
    return to_jsonable_python(result, fallback=str)


def plain(result: Any) -> str:
    return _CONTROL.sub("", _text(result)) or say("cli.nothing")


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return say("field.yes" if value else "field.no")
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case Mapping():
            return "\n".join(_labelled(name, _text(item)) for name, item in value.items())
        case tuple() if all(isinstance(item, str) for item in value):
            return "  ".join(value)
        case list() | tuple():
            parts = [_text(item) for item in value]
            return ("\n\n" if any("\n" in part for part in parts) else "\n").join(parts)
    return _result(value) if is_dataclass(value) else str(value)


def _result(value: Any) -> str:
    match value:
        case Entry():
            return _entry_line(value)
        case Hit():
            return _entry_line(value.entry) + f"  ({value.why})" * value.outdated
        case Reading():
            links = [f"→ {link.type}: {_text(link.entry)}" for link in value.links]
            links += [f"← {link.type}: {_text(link.entry)}" for link in value.linked_from]
            chain = [_labelled(say("cli.chain"), _text(value.chain))] if value.chain else []
            return _lines(value.entry, value.entry.summary, value.source, links, chain)
        case Item():
            return _lines(f"{value.id}  {value.text}", value.reason, value.others)
        case AuditRow():
            what = "; ".join(one_line(text or target, _AUDIT_CHARS) for target, text in value.what)
            undone = f"  ({say('field.undone')})" * value.undone
            return f"{value.id}  {_text(value.at)}  {say(f'field.{value.who}')}  {value.op}  {what}{undone}"
        case Day():
            return _lines(value.message, value.entries, value.memories)
        case Due():
            return _lines(value.message, value.days)
        case DayLine():
            return f"{value.day}  {value.summary}"
        case PeriodLine():
            return f"{value.name}  {value.summary}"
        case Period():
            return _lines(f"{value.name}  {value.title}", value.summary, value.text)
        case Excerpt():
            return _lines(value.text, value.message)
        case Reminder():
            return f"{value.entry.id}  {value.line}"
        case Turn():
            return value.text
    filled = {field.name: getattr(value, field.name) for field in fields(value) if field.name != "rev"}
    shown = {name: item for name, item in filled.items() if item or type(item) is int or name in {"reads", "writes"}}
    labels = {name: say(f"field.{name}") for name in shown if name in chapter("field")}
    return filled.get("message") or _text({labels.get(name, name): item for name, item in shown.items()})


def _lines(*parts: Any) -> str:
    return "\n".join(filter(None, map(_text, parts)))


def _labelled(name: object, text: str) -> str:
    return f"{name}:\n  " + text.replace("\n", "\n  ") if "\n" in text else f"{name}: {text}"


def _entry_line(entry: Entry) -> str:
    state = "" if entry.state == "active" else f" ({say(f'kind.{entry.state}')})"
    text = f"{entry.title}: {entry.text}" if entry.title else entry.text
    return f"{entry.id}  {entry.day}  {say(f'kind.{entry.kind}')}{state}  {text}"
