"""Figures and short lists about a persona as a whole, for the panel. Each costs little however large the vault."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime

from nianlun.features import calendar
from nianlun.features.call import Call
from nianlun.features.conflicts import conflicts as list_conflicts
from nianlun.features.night.plan import AXES
from nianlun.features.operation import operation
from nianlun.model.entry import MEMORY_KINDS, STATES, Entry, State
from nianlun.store import journal

# The balance is of recent memories, so that it moves as life does.
_BALANCE_OF = 1000
_CONFLICTS_COUNTED = 100
_WORDINGS = 10
_KINDS = json.dumps(MEMORY_KINDS)


@dataclass(frozen=True, slots=True)
class Counts:
    memories: dict[State, int]
    # Proposals, conflicts and overdue promises.
    waiting: int


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    until: datetime


@operation("overview.counts", agent="never")
def counts(call: Call) -> Counts:
    count, persona = call.catalog.count, call.persona
    by_state = {state: count(persona, states=[state]) for state in STATES}
    conflicts = list_conflicts(call, _CONFLICTS_COUNTED) if by_state["frozen"] else ()
    return Counts(by_state, count(persona, ["proposal"]) + len(conflicts) + len(calendar.overdue(call)))


@operation("overview.activity", agent="never")
def activity(call: Call, first: date, last: date) -> dict[str, int]:
    """How many memories each day has. Days with none are left out."""
    span = (call.persona, first.isoformat(), last.isoformat())
    # Counting everything reads the index alone; the few entries that are not memories are then taken off.
    every = "SELECT day, count(*) FROM entries WHERE persona = ? AND day BETWEEN ? AND ? GROUP BY day"
    others = (
        "SELECT day, count(*) FROM entries INDEXED BY entries_kind WHERE persona = ?1 AND day BETWEEN ?2 AND ?3"
        " AND kind IN (SELECT kind FROM tallies WHERE kind NOT IN (SELECT value FROM json_each(?4))) GROUP BY day"
    )
    rows = call.catalog.rows
    return dict(Counter(dict(rows(every, *span))) - Counter(dict(rows(others, *span, _KINDS))))


@operation("overview.years", agent="never")
def years(call: Call) -> list[int]:
    """The years that have entries, the earliest first."""
    found: list[int] = []
    following = "SELECT min(day) FROM entries WHERE persona = ? AND day > ?"
    while day := call.catalog.value(following, call.persona, f"{found[-1]:04}-99" if found else ""):
        found.append(int(day[:4]))
    return found


@operation("overview.axes", agent="never")
def axes(call: Call) -> dict[str, int]:
    """How many of the latest memories are tagged with each of the five axes."""
    query = (
        "SELECT value, count(*) FROM (SELECT meta, state FROM entries WHERE persona = ? ORDER BY day DESC LIMIT ?),"
        " json_each(meta, '$.tags') WHERE state = 'active' GROUP BY value"
    )
    tagged = dict(call.catalog.rows(query, call.persona, _BALANCE_OF))
    return {axis: tagged.get(axis, 0) for axis in AXES}


@operation("overview.projects", agent="never")
def projects(call: Call) -> list[str]:
    """A project's memories are filed together, so one entry of each file names them all."""
    folder = call.path("memories/projects")
    query = (
        "SELECT DISTINCT (SELECT project FROM entries WHERE entries.path = files.path LIMIT 1)"
        " FROM files WHERE path > ? AND path < ?"
    )
    return sorted(project for (project,) in call.catalog.rows(query, f"{folder}/", f"{folder}0") if project)


@operation("overview.entries", agent="never")
def entries(call: Call, ids: list[str]) -> dict[str, Entry]:
    """Those of the ids that exist. Unlike reading, looking one up does not count as using it."""
    return {id: entry for id in ids if (entry := call.catalog.get(call.persona, id))}


@operation("overview.wordings", agent="never")
def wordings(call: Call, id: str) -> list[Wording]:
    """What a memory said before its latest edits, the oldest first, for as long as the journal keeps it."""
    found, later = [], call.entry(id).text
    edits = "op IN ('revise', 'undo') AND serial IN (SELECT serial FROM steps WHERE target = ?)"
    for head in journal.heads(call.catalog, edits, id, limit=_WORDINGS):
        change = journal.load(call.store.root, call.catalog, head.id)
        for step in change.steps if change else ():
            if (step.target, step.persona) == (id, call.persona) and step.before and step.before["text"] != later:
                later = step.before["text"]
                found.append(Wording(later, head.at))
    return found[::-1]
