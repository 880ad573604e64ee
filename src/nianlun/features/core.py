"""Core lines (同游) and rules: what is injected whole, and so has to stay small."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.model.entry import LIVE, Entry
from nianlun.model.errors import BadInput, Refused
from nianlun.model.words import say


@dataclass(frozen=True, slots=True)
class Retired:
    lines: tuple[Entry, ...]
    message: str


def check_length(call: Call, entry: Entry) -> None:
    limit = call.settings.core.line_chars
    if entry.kind == "core" and len(entry.text) > limit:
        raise Refused("core.too_long", length=len(entry.text), limit=limit)


def lack_of_room(call: Call, entry: Entry, leaving: Sequence[Entry] = ()) -> Refused | None:
    """Why a core line or a rule does not fit once `leaving` are gone. What does not grow always fits."""
    if entry.kind not in ("core", "rule") or entry.state not in LIVE:
        return None
    freed = [old for old in leaving if old.kind == entry.kind and old.state in LIVE]
    if entry.kind == "core":
        limit = call.settings.core.lines
        full = not freed and call.catalog.count(entry.persona, ["core"]) >= limit
        return Refused("core.full", limit=limit) if full else None
    growth = len(entry.text) - sum(len(old.text) for old in freed)
    query = f"SELECT total(length(text)) FROM entries WHERE persona = ? AND kind = 'rule' AND state IN {LIVE}"
    size, limit = int(call.catalog.value(query, entry.persona)) + growth, call.settings.context.rules
    return Refused("core.rules_full", size=size, limit=limit) if growth > 0 and size > limit else None


def is_retired(entry: Entry) -> bool:
    return "retired" in entry.extra


def reinstated(entry: Entry) -> Entry:
    return replace(entry, kind="core", extra={name: value for name, value in entry.extra.items() if name != "retired"})


@operation("core.list", agent="read")
def core_lines(call: Call) -> list[Entry]:
    """The oldest first."""
    return call.catalog.select(call.persona, ["core"])


def _chosen(call: Call, ids: Sequence[str]) -> list[Entry]:
    lines = [call.entry(id) for id in dict.fromkeys(ids)]
    if not lines:
        raise BadInput("core.none_chosen")
    for line in lines:
        if line.kind != "core" or line.state not in LIVE:
            raise BadInput("core.not_a_line", id=line.id)
    return lines


def _surplus(call: Call) -> list[Entry]:
    lines = core_lines(call)
    return lines[: max(len(lines) - call.settings.core.keep, 0)]


def _listed(lines: Sequence[Entry]) -> str:
    return say("core.would_retire", count=len(lines), lines="\n".join(f"- {line.text}" for line in lines))


def _preview_retire(call: Call, ids: list[str]) -> str:
    return _listed(_chosen(call, ids))


def _preview_tidy(call: Call) -> str:
    if not (lines := _surplus(call)):
        raise BadInput("core.tidy_already", keep=call.settings.core.keep)
    return _listed(lines)


@operation("core.retire", agent="propose", preview=_preview_retire)
def retire(call: Call, ids: list[str]) -> Retired:
    """The lines become plain facts under the same ids: no longer always injected, and still found."""
    with call.change("core.retire") as change:
        mark = {"retired": change.now.date().isoformat()}
        lines = [change.get(call.persona, line.id) for line in _chosen(call, ids)]
        moved = tuple(change.put(replace(line, kind="fact", extra={**line.extra, **mark})) for line in lines)
    return Retired(moved, say("core.retired", count=len(moved)))


@operation("core.tidy", agent="ask", preview=_preview_tidy)
def tidy(call: Call) -> Retired:
    with call.change("core.tidy"):
        if lines := _surplus(call):
            return retire(call, [line.id for line in lines])
    return Retired((), say("core.tidy_already", keep=call.settings.core.keep))
