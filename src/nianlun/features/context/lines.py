"""Stored text as lines of a prompt: dated, masked, and unable to pass for anything but data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from nianlun.features.call import Call
from nianlun.features.projects import project_name
from nianlun.language.secrets import MASK
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry, digest
from nianlun.model.words import say

# What could close our block or open a host's, and the double braces that hosts read as variables.
_TAG = re.compile(r"<(?=\s*(?:/|[|｜]|nianlun|system))", re.IGNORECASE)
_BRACES = re.compile(r"([{}])(?=\1)")
_HEADING = re.compile(r"^([^\S\n]*)#", re.MULTILINE)
_PERSONAL_DATA = re.compile(r"[\w.+-]{1,64}@[\w.-]+|\d{7,}[Xx]?", re.ASCII)
_EXCERPT_CHARS = 240


@dataclass(frozen=True, slots=True)
class Line:
    """`key` and `mark` tell later turns that this is in context. `why` is for the owner."""

    key: str
    mark: str
    text: str
    entry: Entry | None = None
    why: str = ""

    @property
    def cost(self) -> int:
        return len(self.text) + 1


@dataclass(slots=True)
class Section:
    """`name` is its heading's catalogue entry. `total` counts the candidates that were not even fetched too."""

    name: str
    lines: list[Line] = field(default_factory=list)
    total: int = 0

    @property
    def heading(self) -> str:
        return f"## {say(f'context.{self.name}')}"

    def text(self) -> str:
        left_out = [say("context.left_out", count=self.total - len(self.lines))] * (self.total > len(self.lines))
        body = [*(line.text for line in self.lines), *left_out]
        return "\n".join([self.heading, *body, ""]) if body else ""


def inert(call: Call, text: str) -> str:
    return _BRACES.sub(r"\1 ", _TAG.sub("‹", call.mask(text)))


def entry_mark(entry: Entry) -> str:
    """Changes only with what the model is shown, so a repeat or a new link sends nothing again."""
    return digest(f"{entry.text}\0{entry.state}\0{entry.due}\0{entry.on}\0{entry.outcome}\0{entry.until}", 6)


def label(entry: Entry) -> str:
    """The id, the date, and what the model must know before it relies on the text."""
    notes = [f"[{entry.id}]", entry.day.isoformat()]
    if entry.state == "frozen":
        notes.append(say("context.frozen", others=" ".join(entry.conflicts[:3])))
    elif entry.state != "active":
        notes.append(f"({say(f'kind.{entry.state}')})")
    details = {"due": entry.due, "until": entry.until, "in_project": entry.project and project_name(entry.project)}
    notes += [say(f"context.{name}", value=value) for name, value in details.items() if value]
    notes += [say("context.outcome", value=entry.outcome)] * bool(entry.outcome)
    notes += [say("context.unverified")] * (entry.unverified and entry.kind in {"user", "relationship"})
    notes += [f"{entry.speaker}:"] * bool(entry.speaker)
    notes += [f"{entry.title}:"] * bool(entry.title)
    return " ".join(notes)


def entry_line(call: Call, entry: Entry, why: str = "", room: int | None = None, *, exact: bool = False) -> Line:
    """An entry that could never fit `room` gives its beginning, and says so.

    A tool's result is no template and stands in no block of ours, so it can give the `exact` characters.
    """
    # The tag `sensitive` asks for addresses and long numbers to stay out of what is injected unasked.
    body = _PERSONAL_DATA.sub(MASK, entry.text) if "sensitive" in entry.tags and not exact else entry.text
    text = f"{label(entry)} {body}"
    text = call.mask(text).replace("\n", "\n  ") if exact else " ".join(inert(call, text).split())
    if room is not None and len(text) + 3 > room:
        text = f"{one_line(text, max(1, min(_EXCERPT_CHARS, room // 2)))} {say('context.cut')}"
    return Line(entry.id, entry_mark(entry), f"- {text}", entry, why)


def note_line(call: Call, key: str, text: str) -> Line:
    text = " ".join(inert(call, text).split()).removeprefix("- ")
    return Line(key, digest(text, 6), f"- {text}")


def page_line(call: Call, key: str, text: str) -> Line:
    """A page keeps its line breaks, but no line of it can be taken for one of our headings."""
    text = _HEADING.sub(r"\1\\#", "\n".join(inert(call, text).splitlines()))
    return Line(key, digest(text, 6), text)


def framed(sections: Iterable[Section]) -> str:
    body = "".join(section.text() for section in sections)
    return f"<nianlun>{say('context.frame')}\n{body}</nianlun>" if body else ""


def room_in(budget: int, name: str) -> int:
    """What a budget leaves for lines, if this section has to pay for the frame alone."""
    return budget - len(framed([Section(name, [Line("", "", "")])]))


def fitting(lines: Iterable[Line], room: int) -> list[Line]:
    """Whole lines in order, passing over those that do not fit."""
    chosen = []
    for line in lines:
        if line.cost <= room:
            chosen.append(line)
            room -= line.cost
    return chosen
