"""Summarising today: the day's diary entry, core lines and skills, filed as one change."""

from dataclasses import dataclass
from datetime import datetime, time
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.proposals import Saved
from nianlun.features.skills import save_skill
from nianlun.features.writing import Labels, remember
from nianlun.language import intent
from nianlun.language.dates import parse_day, say_day
from nianlun.model.errors import BadInput, Refused
from nianlun.model.words import say

_MOST_ITEMS = 60
# A longer message is a pasted document, in which any words can be found.
_QUOTE_CHARS = 300


class _Item(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class CoreLine(_Item):
    text: str
    # The user's words that bear it out. If none are given or found, the agent's line waits in the inbox.
    quote: str | None = None


class NewSkill(_Item):
    name: str
    text: str
    summary: str | None = None
    tags: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Filed:
    diary: Saved
    core: tuple[Saved, ...]
    skills: tuple[Saved, ...]
    message: str


@operation("day.file", agent="gated")
def file_day(
    call: Call,
    title: str,
    summary: str,
    text: str,
    core: Annotated[tuple[str | CoreLine, ...], Field(max_length=_MOST_ITEMS)] = (),
    skills: Annotated[tuple[NewSkill, ...], Field(max_length=_MOST_ITEMS)] = (),
    tags: Labels = (),
    when: str | None = None,
    quote: str | None = None,
) -> Filed:
    """A core line or skill that is refused is reported, and the rest is filed. Any other failure files nothing."""
    today = call.now().date()
    day = parse_day(when, today, "past") if when else today
    if day > today:
        raise BadInput("diary.future", day=day)
    at = None if day == today else datetime.combine(day, time(12))
    with call.change("day.file") as change:
        entry = remember(call, text, "diary", at, quote=quote, title=title, summary=summary, tags=tags)
        if entry.status == "refused":
            raise Refused("diary.not_filed", cause=entry.message)
        change.why = quote or ""
        lines = tuple(_file_core_line(call, line) for line in core)
        pages = tuple(_file_skill(call, skill, quote) for skill in skills)
    report = [
        say("diary.filed", day=say_day(day), outcome=entry.message),
        *(say("diary.filed_core", number=number, outcome=one.message) for number, one in enumerate(lines, 1)),
        *(say("diary.filed_skill", number=number, outcome=one.message) for number, one in enumerate(pages, 1)),
    ]
    return Filed(entry, lines, pages, "\n".join(report))


def _file_core_line(call: Call, line: str | CoreLine) -> Saved:
    line = CoreLine(text=line) if isinstance(line, str) else line
    return remember(call, line.text, "core", quote=line.quote or _words_behind(call, line.text))


def _words_behind(call: Call, text: str) -> str | None:
    """The user's latest message that says this. Asking for a summary bears out no line in particular."""
    if not call.actor.is_agent or len(text) > call.settings.core.line_chars:
        return None
    typed = (message for message in call.engine.chats.typed(call.actor.chat or "") if len(message) <= _QUOTE_CHARS)
    return next((said for said in typed if intent.mentions(said, text) and intent.bears_out(said, text)), None)


def _file_skill(call: Call, skill: NewSkill, request: str | None) -> Saved:
    try:
        return save_skill(call, skill.name, skill.text, skill.summary, skill.tags, request)
    except Refused as refusal:
        return Saved("refused", None, str(refusal))
