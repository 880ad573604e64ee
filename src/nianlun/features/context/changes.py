"""What changed elsewhere since a chat was last told."""

import json
from collections.abc import Mapping

from nianlun.features.call import Call
from nianlun.features.context.lines import Line, entry_line, entry_mark, note_line
from nianlun.features.context.sent import GONE, Cursor, Held
from nianlun.features.projects import belongs
from nianlun.model.entry import LIVE, MEMORY_KINDS, Entry, MemoryKind
from nianlun.model.words import say

# More than this at once is an import, which is told in one line and left to recall.
_BULK = 200
_STANDING: tuple[MemoryKind, ...] = ("core", "rule")
_NEWS = tuple(kind for kind in MEMORY_KINDS if kind != "conversation")


def own_writes(call: Call, opened: Cursor | None, end: Cursor) -> dict[str, str | None]:
    """The revisions that the model wrote in this chat since its snapshot: its own calls show it those."""
    if not opened or opened.epoch != end.epoch:
        return {}
    query = (
        "SELECT target, after FROM changes JOIN steps USING (serial)"
        " WHERE chat = ? AND serial > ? AND role = 'agent' AND op != 'dream' ORDER BY serial"
    )
    return dict(call.catalog.rows(query, call.actor.chat, opened.change))


def corrections(call: Call, held: Held, own: Mapping[str, str | None], room: int) -> list[Line]:
    """Lines for entries in context that no longer stand as they were shown."""
    ids = [key for key in {**held.marks, **own} if key.isalnum() and held.marks.get(key) != GONE]
    rows = call.catalog.where("id IN (SELECT value FROM json_each(?)) AND +persona = ?", json.dumps(ids), call.persona)
    present = {row.entry.id: row.entry for row in rows}
    lines = []
    for id in ids:
        entry = present.get(id)
        if entry and (own.get(id) == entry.rev or entry.kind not in MEMORY_KINDS):
            continue
        if entry and entry.state in LIVE:
            if held.marks.get(id) != entry_mark(entry):
                lines.append(entry_line(call, entry, say("context.why_changed"), room))
        elif entry or id in held.marks or _taken_back(call, id):
            lines.append(Line(id, GONE, f"- {say('context.gone', id=id)}"))
    return lines


def _taken_back(call: Call, id: str) -> bool:
    """A proposal also vanishes when it is decided, and that takes nothing back."""
    query = "SELECT op FROM steps JOIN changes USING (serial) WHERE target = ? ORDER BY serial DESC LIMIT 1"
    return call.catalog.value(query, id) in {"undo", "erase"}


def news(call: Call, since: int, end: Cursor, room: int) -> list[tuple[int, Line]]:
    """New and changed memories, each with its row number, in the order in which they came."""
    kinds = _STANDING if call.settings.mode == "manual" else _NEWS
    condition = f"n > ? AND n <= ? AND +persona = ? AND +kind IN {kinds} AND +state IN {LIVE} ORDER BY n LIMIT ?"
    rows = call.catalog.where(condition, since, end.row, call.persona, _BULK + 1)
    if len(rows) > _BULK:
        standing = call.catalog.select(call.persona, _STANDING, newest_first=True, limit=call.settings.core.lines)
        lines = [entry_line(call, entry, say("context.why_changed"), room) for entry in standing]
        return [(since + 1, line) for line in (*lines, note_line(call, f"bulk:{end.row}", say("context.bulk")))]
    return [
        (row.n, entry_line(call, row.entry, say("context.why_changed"), room))
        for row in rows
        if _is_news(call, row.entry)
    ]


def _is_news(call: Call, entry: Entry) -> bool:
    return belongs(entry.project, call.project) and not entry.ended_before(call.now().date())
