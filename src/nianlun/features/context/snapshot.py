"""The snapshot that opens a chat."""

from collections.abc import Collection

from nianlun.features import anchors, calendar, diary, ledgers, sharing
from nianlun.features.call import Call
from nianlun.features.context.lines import Line, Section, entry_line, entry_mark, framed, note_line
from nianlun.features.projects import project_name
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry, MemoryKind, digest
from nianlun.model.words import say

# No line is shorter, so no budget holds more lines than its size over this.
_SHORTEST_LINE = 30
_HANDOFF_CHARS = 500


def snapshot(call: Call, held: Collection[str]) -> list[Section]:
    """`held` are the keys of what is in context already."""
    if call.settings.mode == "manual":
        index = _notes(call, "day", [*diary.day_lines(call), *diary.period_lines(call)])
        return shared_fairly([Section("index", index), Section("notes", _lenders(call))], call.settings.context.index)
    due = reminders(call)
    taken = {*held, *(line.entry.id for line in due if line.entry)}
    projects = {call.project, project_name(call.project)} if call.project else ()
    sections = [
        Section("coming", [line for line in due if line.key not in held]),
        Section("anchors", _notes(call, "anchor", anchors.anchor_lines(call))),
        _most_important(call, "user", [None], taken),
        _most_important(call, "relationship", [None], taken),
        _most_important(call, "project", projects, taken),
        Section("days", _notes(call, "day", diary.day_lines(call))),
        Section("notes", [*_ledgers(call), *_lenders(call)]),
    ]
    return shared_fairly(sections, call.settings.context.snapshot)


def reminders(call: Call) -> list[Line]:
    """Today's date is in the key, so each comes up once a day."""
    return [
        Line(
            f"{one.entry.id}@{call.now():%m%d}:{one.status}",
            entry_mark(one.entry),
            note_line(call, "", f"[{one.entry.id}] {one.line}").text,
            one.entry,
            say("context.coming"),
        )
        for one in calendar.coming_up(call)
    ]


def _notes(call: Call, prefix: str, texts: list[str]) -> list[Line]:
    return [note_line(call, f"{prefix}:{digest(text, 6)}", text) for text in texts]


def _most_important(call: Call, kind: MemoryKind, projects: Collection[str | None], taken: Collection[str]) -> Section:
    source = (
        "entries INDEXED BY entries_snapshot WHERE kind IN ('user', 'relationship', 'project') AND state = 'active'"
        " AND persona = ? AND kind = ? AND project IS ?"
    )
    limit = call.settings.context.snapshot // _SHORTEST_LINE
    entries: list[Entry] = []
    total = 0 if kind == "project" else call.catalog.count(call.persona, [kind], ["active"])
    for project in projects:
        best = f"n IN (SELECT n FROM {source} ORDER BY importance DESC, at DESC LIMIT ?)"
        entries += [row.entry for row in call.catalog.where(best, call.persona, kind, project, limit)]
        if kind == "project":
            total += call.catalog.value(f"SELECT count(*) FROM {source}", call.persona, kind, project)
    today = call.now().date()
    wanted = [entry for entry in entries if entry.id not in taken and not entry.ended_before(today)]
    wanted.sort(key=lambda entry: (entry.importance, entry.repeats, entry.at), reverse=True)
    return Section(kind, [entry_line(call, entry) for entry in wanted], total - len(entries) + len(wanted))


def _ledgers(call: Call) -> list[Line]:
    notes = []
    if (handoff := ledgers.latest_handoff(call)) and handoff.chat != call.actor.chat:
        text, first = (one_line(call.mask(part), _HANDOFF_CHARS) for part in (handoff.text, handoff.first or "-"))
        notes.append(say("context.handoff", id=handoff.id, age=handoff.age, text=text, first=first))
    if count := ledgers.judgments_due(call):
        notes.append(say("context.judgments", count=count))
    return _notes(call, "ledger", notes)


def _lenders(call: Call) -> list[Line]:
    names = sharing.lenders(call)
    return _notes(call, "lenders", [say("context.lenders", names=", ".join(names))] if names else [])


def shared_fairly(candidates: list[Section], budget: int) -> list[Section]:
    """The section that has had least so far takes the next line, so a long one cannot push out the rest."""
    candidates = [section for section in candidates if section.lines]
    chosen = [Section(section.name, [], max(section.total, len(section.lines))) for section in candidates]
    # As yet each section is only its heading and its "left out" line, which later lines can only shorten.
    while chosen and len(framed(chosen)) > budget:
        chosen.pop()
    room = budget - len(framed(chosen))
    waiting = {index: iter(candidates[index].lines) for index in range(len(chosen))}
    spent = dict.fromkeys(waiting, 0)
    while waiting:
        index = min(waiting, key=spent.__getitem__)
        if line := next((line for line in waiting[index] if line.cost <= room), None):
            chosen[index].lines.append(line)
            spent[index] += line.cost
            room -= line.cost
        else:
            del waiting[index]
    return chosen
