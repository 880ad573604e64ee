"""Putting one turn's injection together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from nianlun.features.call import Call
from nianlun.features.context import changes, snapshot, standing
from nianlun.features.context.lines import Line, Section, entry_line, entry_mark, fitting, framed, room_in
from nianlun.features.context.sent import GONE, Cursor, Held, Sent
from nianlun.features.projects import belongs, is_named
from nianlun.features.recall import Hit, hit
from nianlun.model.entry import Entry
from nianlun.model.words import say


@dataclass(frozen=True, slots=True)
class Turn:
    text: str = ""
    related: list[Hit] = field(default_factory=list)
    already: list[Hit] = field(default_factory=list)
    sent: Sent = field(default_factory=lambda: Sent(marks={}, chars=0, cursor=["", 0, 0], opening=False))
    # Why each entry was sent, by its id.
    reasons: dict[str, str] = field(default_factory=dict)


class _Draft:
    """The sections so far, and what the chat will hold once they are sent."""

    def __init__(self, call: Call, held: Held) -> None:
        self.call, self.held = call, held
        self.end = Cursor.at_end(call.catalog)
        self.own: Mapping[str, str | None] = changes.own_writes(call, held.opened, self.end)
        self.cursor = self.end
        self.sections: list[Section] = []
        self.marks: dict[str, str] = {}
        self.chars = 0

    def holds(self, key: str, mark: str) -> bool:
        return self.marks.get(key, self.held.marks.get(key)) == mark

    def holds_entry(self, entry: Entry) -> bool:
        return self.holds(entry.id, entry_mark(entry)) or self.own.get(entry.id) == entry.rev

    def fresh(self, lines: Iterable[Line]) -> list[Line]:
        return [line for line in lines if not self.holds(line.key, line.mark)]

    def add(self, section: Section, *, counted: bool = False) -> None:
        self.sections.append(section)
        self.chars += len(section.text()) * counted
        for line in section.lines:
            self.marks[line.key] = line.mark
            if line.entry:
                self.marks[line.entry.id] = entry_mark(line.entry)

    def room(self, budget: int, name: str) -> int:
        return room_in(min(budget, self.call.settings.context.ceiling - self.held.chars - self.chars), name)


def compose(call: Call, message: str, previous: str, held: Held) -> Turn:
    draft = _Draft(call, held)
    _add_pages(draft)
    if held.opened:
        _add_changes(draft)
    else:
        _add_opening(draft)
    related, already = _add_related(draft, message, previous) if call.settings.mode != "manual" else ([], [])
    text = framed(draft.sections)
    sent = Sent(marks=draft.marks, chars=draft.chars, cursor=list(draft.cursor), opening=not held.opened)
    reasons = {
        line.entry.id: line.why or say(f"context.{section.name}")
        for section in draft.sections
        for line in section.lines
        if line.entry
    }
    return Turn(text, related, already, sent, reasons)


def _add_pages(draft: _Draft) -> None:
    call, mark = draft.call, standing.pages_mark(draft.call)
    if draft.held.opened and draft.holds(standing.PAGES, mark):
        return
    sections = standing.page_sections(call)
    withdrawn = standing.withdrawn_pages(call, draft.held.marks, sections)
    for section in (*sections, Section("changes", withdrawn)):
        draft.add(Section(section.name, draft.fresh(section.lines)))
    draft.marks[standing.PAGES] = mark


def _add_opening(draft: _Draft) -> None:
    for section in standing.entry_sections(draft.call):
        lines = draft.fresh(section.lines)
        draft.add(Section(section.name, lines, section.total - len(section.lines) + len(lines)))
    for section in snapshot.snapshot(draft.call, [key for key, mark in draft.held.marks.items() if mark != GONE]):
        draft.add(section)


def _add_changes(draft: _Draft) -> None:
    call, held, end = draft.call, draft.held, draft.end
    budget = call.settings.context.changes
    whole = room_in(budget, "changes")
    due = draft.fresh(snapshot.reminders(call)) if call.settings.mode != "manual" else []
    # A chat past its ceiling is still told what is due and what no longer holds.
    urgent = fitting([*changes.corrections(call, held, draft.own, whole), *due], whole)
    room = draft.room(budget, "changes") - sum(line.cost for line in urgent)
    told = {line.entry.id for line in urgent if line.entry}
    since = held.cursor.row if held.cursor and held.cursor.epoch == end.epoch else end.row
    lines = []
    for row, line in changes.news(call, since, end, whole):
        if line.entry and (line.key in told or draft.holds_entry(line.entry)):
            continue
        if line.cost > room:
            # The overflow follows next turn.
            draft.cursor = end._replace(row=row - 1)
            break
        lines.append(line)
        room -= line.cost
    draft.add(Section("changes", urgent + lines), counted=True)


def _add_related(draft: _Draft, message: str, previous: str) -> tuple[list[Hit], list[Hit]]:
    call = draft.call
    # Until the chat is compacted, its own kept turns are in context.
    heard = call.actor.chat if draft.held.opened else None
    matches = call.engine.search.related(call.persona, message, previous, heard=heard) if message.strip() else []
    whole = room_in(call.settings.context.related, "related")
    already, lines = [], []
    for match in matches:
        entry = match.entry
        if not belongs(entry.project, call.project) and not is_named(entry.project or "", message):
            continue
        if draft.holds_entry(entry):
            already.append(hit(entry, match.why))
        else:
            lines.append(entry_line(call, entry, match.why, whole))
    chosen = fitting(lines, draft.room(call.settings.context.related, "related"))
    draft.add(Section("related", chosen), counted=True)
    return [hit(line.entry, line.why) for line in chosen if line.entry], already
