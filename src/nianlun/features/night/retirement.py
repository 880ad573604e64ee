"""Taking memories out of recall, whole and restorable: by the night itself, or once the owner agrees."""

from dataclasses import dataclass, replace

from nianlun.features import freezing, gate, neighbours
from nianlun.features.call import Call
from nianlun.features.night.plan import Why
from nianlun.features.operation import operation
from nianlun.features.proposals import Saved
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry, Kind, new_id
from nianlun.model.words import say
from nianlun.store.transaction import Transaction

SCATTERED: tuple[Kind, ...] = ("fact", "lesson", "topic")
# The field that marks a summary. It is never folded again, or summaries of summaries would blur it away.
FOLDS = "folds"
_PREVIEWED = 30


@dataclass(frozen=True)
class Retirement:
    why: Why
    # The revision of each entry when it was planned. If any has changed, all of them stay.
    revs: dict[str, str]
    into: str | None = None
    summary: str = ""


def may_let_go(entry: Entry) -> bool:
    open_promise = entry.due and not entry.outcome
    return entry.kind in (*SCATTERED, "project") and entry.state == "active" and not (open_promise or entry.on)


def allowance(call: Call) -> int:
    """How many memories one run may retire unasked: a tenth, and a few more in a small vault."""
    live = call.catalog.count(call.persona, ("user", "relationship", "project", *SCATTERED))
    return max(1, min(5, live // 4), live // 10)


def carry_out(call: Call, change: Transaction, retirement: Retirement) -> str | None:
    """The id of the entry that stands for them, "" if none does, or None if they stay."""
    found = [change.find(call.persona, id) for id in retirement.revs]
    entries = [entry for entry in found if entry and entry.state == "active" and entry.rev == retirement.revs[entry.id]]
    keeper = change.find(call.persona, retirement.into) if retirement.into else None
    if not entries or len(entries) < len(found):
        return None
    if retirement.into and (not keeper or keeper.state != "active" or keeper.id in retirement.revs):
        return None
    if retirement.summary:
        return _fold(call, change, entries, retirement.summary)
    for entry in entries:
        if not keeper:
            freezing.put_away(change, entry)
        elif retirement.why == "contradicted":
            freezing.supersede(change, entry, keeper)
            keeper = change.put(replace(keeper, replaces=keeper.replaces or entry.id))
        else:
            change.put(replace(entry, state="archived", links=(*entry.links, ("similar", keeper.id))))
            keeper = change.put(_merged(keeper, entry))
    return retirement.into or ""


def _merged(keeper: Entry, twin: Entry) -> Entry:
    return replace(
        keeper,
        tags=tuple(dict.fromkeys((*keeper.tags, *twin.tags))),
        words=tuple(dict.fromkeys((*keeper.words, *twin.words))),
        links=tuple(link for link in dict.fromkeys((*keeper.links, *twin.links)) if link[1] != keeper.id),
        importance=max(keeper.importance, twin.importance),
        repeats=keeper.repeats + twin.repeats + 1,
    )


def _fold(call: Call, change: Transaction, entries: list[Entry], summary: str) -> str | None:
    id = new_id()
    # The originals go first, or the gate would take the summary for a twin or a rival of one of them.
    put_away = [change.put(replace(e, state="archived", links=(*e.links, ("part_of", id)))) for e in entries]
    text = f"{summary} {''.join(f'[[{entry.id}]]' for entry in entries)}"
    latest = max(entry.at for entry in entries)
    draft = gate.draft(call, "topic", text, latest, id=id, by="night", importance=2, extra={FOLDS: len(entries)})
    # A summary is no reason to freeze another memory or to trouble the owner.
    if not neighbours.around(call, change, draft).rivals and gate.admit(call, draft).status == "saved":
        return id
    for entry, archived in zip(entries, put_away, strict=True):
        change.put(replace(entry, rev=archived.rev))
    return None


def _preview(call: Call, plan: list[Retirement]) -> str:
    def text_of(id: str) -> str:
        entry = call.catalog.get(call.persona, id)
        return one_line(call.mask(entry.text), 100) if entry else id

    lines = []
    for retirement in plan:
        into = retirement.summary or (text_of(retirement.into) if retirement.into else "")
        lines.append(say(f"night.ask_{retirement.why}", count=len(retirement.revs), into=into))
        lines += [f"  - {text_of(id)}" for id in list(retirement.revs)[:_PREVIEWED]]
        lines += ["  - …"] * (len(retirement.revs) > _PREVIEWED)
    return "\n".join(lines)


@operation("dream.retire", agent="propose", preview=_preview)
def retire(call: Call, plan: list[Retirement]) -> Saved:
    """What the inbox runs when the owner accepts a night's plan."""
    with call.change("dream.retire") as change:
        done = sum(len(one.revs) for one in plan if carry_out(call, change, one) is not None)
    return Saved("saved", None, say("night.retired", done=done, skipped=sum(len(one.revs) for one in plan) - done))
