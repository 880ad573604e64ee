"""Handoffs: where a run stopped and what to do first, for the project's next chat."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from nianlun.features.call import Call
from nianlun.features.ledgers.lines import held, latest, new_line, words, would_add
from nianlun.features.operation import operation
from nianlun.features.paging import Limit
from nianlun.features.projects import belongs, project_name
from nianlun.features.proposals import Saved
from nianlun.model.entry import Entry
from nianlun.model.errors import NotFound
from nianlun.model.words import say


@dataclass(frozen=True, slots=True)
class Handoff:
    id: str
    text: str
    first: str
    project: str | None
    at: datetime
    # In words, such as "3 hours ago".
    age: str
    # The chat that wrote it. To any other it is a note, never its own task.
    chat: str | None
    rev: str


@operation("handoff.write", agent="gated", preview=lambda call, text, first, project: would_add("handoff", text, first))
def write_handoff(call: Call, text: str, first: str = "", project: str | None = None) -> Saved:
    project = _project(call, project)
    line = new_line(call, "handoff", text, project, first=first)
    # The owner accepts it from somewhere else, so the project goes with it.
    if proposal := held(call, "handoff.write", text=text, first=first, project=project or ""):
        return proposal
    with call.change("handoff.write") as change:
        change.put(line)
    return Saved("saved", line.id, say("ledgers.handed_off", id=line.id))


@operation("handoff.read", agent="read")
def read_handoff(call: Call, project: str | None = None) -> Handoff:
    if found := history(call, project, 1):
        return found[0]
    raise NotFound("ledgers.no_handoff")


@operation("handoff.history", agent="read")
def history(call: Call, project: str | None = None, limit: Limit = 20) -> list[Handoff]:
    """The newest first.

    A project with none of its own has those that belong to no project, as imported ones do. The owner,
    outside any project, has all.
    """
    if project is None and call.project is None and not call.actor.is_agent:
        return _shown(call, latest(call, "handoff", limit))
    return _of_project(call, _project(call, project), limit) or ([] if project else _of_project(call, None, limit))


def latest_handoff(call: Call) -> Handoff | None:
    """For the snapshot: this project's own, and never another's."""
    return next(iter(_of_project(call, call.project, 1)), None)


def _project(call: Call, given: str | None) -> str | None:
    if given is None or (call.project and belongs(given.strip(), call.project)):
        return call.project
    return given.strip() or None


def _of_project(call: Call, project: str | None, limit: int) -> list[Handoff]:
    """A bare name, as people type it, and a key with that name stand for each other."""
    if project is None:
        return _shown(call, latest(call, "handoff", limit, "project IS NULL"))
    condition = "(project = ? OR lower(project) = lower(?) OR instr(project, lower(?) || '@') = 1)"
    return _shown(call, latest(call, "handoff", limit, condition, (project, project_name(project), project)))


def _shown(call: Call, lines: list[Entry]) -> list[Handoff]:
    now = call.now()
    return [
        Handoff(one.id, one.text, words(one, "first"), one.project, one.at, _age(now - one.at), one.chat, one.rev)
        for one in lines
    ]


def _age(age: timedelta) -> str:
    for unit in ("days", "hours", "minutes"):
        if (count := age // timedelta(**{unit: 1})) >= 2:
            return say(f"ledgers.{unit}_ago", count=count)
    return say("ledgers.just_now")
