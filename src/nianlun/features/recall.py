"""Searching, listing and reading memories."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import Field

from nianlun.features import sharing
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.language.dates import parse_span
from nianlun.model import limits
from nianlun.model.entry import LIVE, MEMORY_KINDS, STATES, Entry, Kind, MemoryKind, State
from nianlun.model.errors import BadInput, NotFound
from nianlun.model.words import say
from nianlun.search.search import Scope

_LONGEST_CHAIN = 50
_ID_CHARS = 40


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    text: str
    kind: Kind
    at: datetime
    ref: str | None
    state: State
    why: str
    entry: Entry
    # It was true once and is no longer; `why` says what became of it.
    outdated: bool = False


@dataclass(frozen=True, slots=True)
class Link:
    type: str
    entry: Entry


@dataclass(frozen=True, slots=True)
class Reading:
    entry: Entry
    # Who saved it, when, and on which words.
    source: str
    links: list[Link]
    linked_from: list[Link]
    # What it replaced and what replaced it, oldest first and itself among them. Empty if there is neither.
    chain: list[Entry]
    # From 1 when new toward 0 as it fades.
    strength: float


def hit(entry: Entry, why: str = "", outdated: bool = False) -> Hit:
    return Hit(entry.id, entry.text, entry.kind, entry.at, entry.ref, entry.state, why, entry, outdated)


@operation("recall", agent="read")
def recall(
    call: Call,
    query: str = "",
    limit: Annotated[int, Field(ge=1, le=10**6)] = 10,
    kind: MemoryKind | None = None,
    project: str | None = None,
    when: str | None = None,
    state: State | None = None,
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0,
    wait: bool = True,
    persona: str | None = None,
) -> list[Hit]:
    """With no query, the latest memories that pass the filters. An id as the query finds that memory."""
    if len(query) > limits.MESSAGE_CHARS:
        raise BadInput("recall.too_long", length=len(query), limit=limits.MESSAGE_CHARS)
    own, call, query = call.persona, sharing.borrow(call, persona), query.strip()
    first, last = parse_span(when, call.now().date()) if when else (None, None)
    scope = Scope((kind,) if kind else MEMORY_KINDS, (state,) if state else LIVE, project or None, first, last)
    if not query:
        return [hit(entry) for entry in call.engine.search.latest(call.persona, scope, limit, offset)]
    named = call.catalog.get(call.persona, query) if len(query) <= _ID_CHARS and query.isascii() else None
    if named and named.kind in scope.kinds and named.state in scope.states:
        return [hit(named, say("recall.why_id"))][offset:]
    matches = call.engine.search.find(call.persona, query, scope, offset + limit, wait=wait)[offset:]
    if matches and not offset:
        _count_use(call, own, matches[0].entry)
    return [hit(match.entry, match.why, match.outdated) for match in matches]


def _count_use(call: Call, own: str, entry: Entry) -> None:
    """Neither a borrower nor the owner browsing in the panel keeps a memory from fading."""
    if call.persona == own and call.actor.via != "panel":
        call.engine.search.used([entry])


@operation("memories", agent="read")
def memories(call: Call) -> list[Hit]:
    return [hit(entry) for entry in call.catalog.select(call.persona, states=["active"])]


@operation("read", agent="read")
def read(call: Call, id: str, persona: str | None = None) -> Reading:
    """One entry in any state. Of a shared persona, only its memories can be read."""
    own, call = call.persona, sharing.borrow(call, persona)
    search = call.engine.search

    def visible(id: str | None) -> Entry | None:
        found = call.catalog.get(call.persona, id) if id else None
        return found if found and (call.persona == own or found.kind in MEMORY_KINDS) else None

    if not (entry := visible(id.strip())):
        raise NotFound("store.no_entry", id=call.mask(id[:_ID_CHARS]))
    _count_use(call, own, entry)
    links = [Link(type, other) for type, to in entry.links if (other := visible(to))]
    linked_from = [
        Link(type, other) for other in search.linking_to(entry) for type, to in other.links if to == entry.id
    ]
    chain = [entry]
    while len(chain) < _LONGEST_CHAIN and (older := visible(chain[0].replaces)) and older not in chain:
        chain.insert(0, older)
    while len(chain) < 2 * _LONGEST_CHAIN and (newer := visible(chain[-1].replaced_by)) and newer not in chain:
        chain.append(newer)
    strength = round(search.strength(entry), 2)
    return Reading(entry, _source(entry), links, linked_from, chain if len(chain) > 1 else [], strength)


def _source(entry: Entry) -> str:
    ways = {"": "hand", "chat": "agent", "mcp": "agent", "night": "night", "import": "import"}
    parts = [say(f"recall.by_{ways.get(entry.by, 'owner')}", at=f"{entry.at:%Y-%m-%d %H:%M}")]
    if entry.chat:
        parts.append(say("recall.in_chat", chat=entry.chat))
    if entry.unverified:
        parts.append(say("recall.unverified"))
    elif entry.quote:
        parts.append(say("recall.on_words", quote=entry.quote))
    return say("recall.why_and").join(parts)


@operation("reindex", agent="never")
def reindex(call: Call) -> str:
    """Read every file again and index it. Only texts that have no vector yet are embedded."""
    call.store.rebuild()
    call.engine.search.rebuild()
    call.engine.search.catch_up(wait=True)
    return say("recall.reindexed", count=call.catalog.count(call.persona, states=STATES))
