"""Frozen memories, and the owner's decision between them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from nianlun.features import freezing, gate, replies
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.paging import Limit, Offset
from nianlun.features.proposals import Saved
from nianlun.model.entry import LIVE, MEMORY_KINDS, Entry
from nianlun.model.errors import BadInput, Changed
from nianlun.model.words import say
from nianlun.store.transaction import Transaction


@dataclass(frozen=True, slots=True)
class Conflict:
    """Memories that cannot all be true, the oldest first. The id of any side names the conflict."""

    id: str
    sides: tuple[Entry, ...]


def _gather(entry: Entry, find: Callable[[str, str], Entry | None]) -> Conflict:
    sides, waiting = {entry.id: entry}, list(entry.conflicts)
    while waiting:
        id = waiting.pop()
        if id not in sides and (other := find(entry.persona, id)) and other.state in LIVE:
            sides[id] = other
            waiting += other.conflicts
    ordered = sorted(sides.values(), key=lambda side: side.at)
    return Conflict(entry.id, tuple(ordered))


@operation("conflict.list", agent="read")
def conflicts(call: Call, limit: Limit = 50, offset: Offset = 0) -> list[Conflict]:
    """The latest first."""
    query = f"SELECT id FROM entries WHERE persona = ? AND kind IN {MEMORY_KINDS} AND state = 'frozen' ORDER BY +n DESC"
    found: list[Conflict] = []
    listed: set[str] = set()
    for (id,) in call.catalog.rows(query, call.persona):
        if len(found) == offset + limit:
            break
        if id not in listed and (entry := call.catalog.get(call.persona, id)):
            found.append(_gather(entry, call.catalog.get))
            listed.update(side.id for side in found[-1].sides)
    return found[offset:]


def _frozen(entry: Entry) -> Entry:
    if entry.state != "frozen":
        raise BadInput("conflicts.not_frozen", id=entry.id)
    return entry


@operation("conflict.resolve", agent="never")
def resolve(call: Call, id: str, keep: tuple[str, ...] = (), text: str | None = None) -> Saved:
    """Keep some sides, or write a new text. The others are marked as replaced, and stay readable."""
    with call.change("conflict.resolve") as change:
        sides = _gather(_frozen(change.get(call.persona, id)), change.find).sides
        ids = [side.id for side in sides]
        if not (keep or text) or not set(keep) <= set(ids):
            raise BadInput("conflicts.choose", ids=", ".join(ids))
        kept = [side for side in sides if side.id in keep]
        lost = [side for side in sides if side.id not in keep]
        for side in kept:
            _thaw(change, side, kept)
        if text:
            kind = next((side.kind for side in sides if side.kind in ("core", "rule")), sides[0].kind)
            last = sides[-1]
            new = gate.draft(call, kind, text, project=last.project, tags=last.tags, importance=last.importance)
            on = last.on if all(side.on == last.on for side in sides) else None
            return gate.enter(call, change, replace(new, due=last.due, on=on), over=lost, beside=kept)
        for side in lost:
            winner = next((one for one in kept if one.id in side.conflicts), kept[-1])
            _give_way(call, change, side, winner)
        return Saved("saved", kept[-1].id, say("conflicts.kept", kept=replies.named(call, kept)))


def _thaw(change: Transaction, side: Entry, kept: list[Entry]) -> None:
    beside = [*side.extra.get("beside", ()), *(other.id for other in kept if other.id in side.conflicts)]
    extra = {**side.extra, "beside": beside} if beside else side.extra
    change.put(replace(side, state="active", conflicts=(), unverified=False, extra=extra))


def _give_way(call: Call, change: Transaction, side: Entry, winner: Entry) -> None:
    freezing.supersede(change, side, winner)
    winner = change.get(call.persona, winner.id)
    if not winner.replaces:
        change.put(replace(winner, replaces=side.id))


@operation("conflict.ask", agent="gated")
def ask(call: Call, id: str) -> Saved:
    """The host puts the question to the person, so the answer is the owner's and not the model's."""
    sides = _gather(_frozen(call.entry(id)), call.catalog.get).sides
    choices = [(side.id,) for side in sides] + [tuple(side.id for side in sides)]
    options = [f"{replies.short(call, side)} ({side.day})" for side in sides]
    answer = call.host.ask(say("conflicts.question"), [*options, say("conflicts.all_true"), say("conflicts.later")])
    if answer is None or not 0 <= answer < len(choices):
        return Saved("conflict", id, say("conflicts.undecided"), sides)
    owner = replace(call, actor=replace(call.actor, role="owner"))
    with owner.change("conflict.resolve") as change:
        if _gather(change.get(call.persona, id), change.find).sides != sides:
            raise Changed("store.changed", what=id)
        return resolve(owner, id, choices[answer])
