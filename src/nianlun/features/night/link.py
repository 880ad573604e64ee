"""Looking over what is new beside its neighbours: links, twins, contradictions, search words and anchors."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import get_args

from nianlun.features import anchors, mirror
from nianlun.features.night import answers
from nianlun.features.night.answers import Answer, Shown, Waits
from nianlun.features.night.model import Model
from nianlun.features.night.plan import Amendment, Parting, Plan
from nianlun.language.compare import compare
from nianlun.model.entry import PERSONAL, RECORDS, Entry, LinkType
from nianlun.model.host import Route

_terms = attrgetter("kind", "due", "outcome", "on", "since", "until", "speaker")
_MOST_NEW = 60
_AT_ONCE = 20
_NEIGHBOURS = 3
_MOST_AMENDMENTS = 2
_LISTS = ("links", "duplicates", "contradictions", "words", "anchors")
# An undo gives entries new row numbers, so what a night has touched once is known by the journal instead.
_NEW = """+persona = ? AND +state = 'active' AND +kind IN ('user','relationship','project','fact','lesson','topic')
AND coalesce(json_extract(meta, '$.by'), '') != 'night' AND NOT EXISTS(
SELECT 1 FROM steps s JOIN changes c USING(serial) WHERE s.target = entries.id AND c.op = 'dream')"""


def look_over(plan: Plan, model: Model) -> None:
    call = plan.call
    reached = (call.catalog.epoch, call.catalog.counter(), call.now().timestamp())
    new = _new_entries(plan)
    near = {entry.id: _neighbours(plan, entry) for entry in (*new, *(draft.entry for draft in plan.drafts))}
    for entry in new:
        for twin in near[entry.id]:
            if compare(twin.text, entry.text) == "same":
                _pair(plan, twin, entry, twins=True)
    groups: dict[Route | None, list[Entry]] = defaultdict(list)
    groups[model.own] += new
    # A draft is its chat in other words until it is saved, so it goes where the chat went.
    for draft in plan.drafts if call.settings.mode == "auto" else ():
        if draft.reads:
            groups[draft.route].append(draft.entry)
    size, behind = max(2, model.room(_AT_ONCE * 300) // 300), False
    for route, entries in groups.items():
        for start in range(0, len(entries), size):
            batch = entries[start : start + size]
            try:
                _ask(plan, model, route, batch, [known for entry in batch for known in near[entry.id]])
            except Waits as waits:
                if any(entry in new for entry in batch):
                    plan.waiting[waits.reason] += 1
                    behind = True
    if not behind:
        plan.marks.linked = reached


def _new_entries(plan: Plan) -> list[Entry]:
    """The latest since the last look. The bulk of a large import is passed over, as it would take years of nights."""
    call = plan.call
    epoch, counter, time = plan.marks.linked
    counter, time = (counter, 0) if epoch == call.catalog.epoch else (0, time)
    query = f"n > ? AND +at > ? AND {_NEW} ORDER BY n DESC LIMIT ?"
    return [row.entry for row in reversed(call.catalog.where(query, counter, time, call.persona, _MOST_NEW))]


def _neighbours(plan: Plan, entry: Entry) -> list[Entry]:
    found = plan.call.engine.search.nearest(entry.persona, entry.text, _NEIGHBOURS + 1)
    return [known for known in found if known.id != entry.id and known.state == "active"][:_NEIGHBOURS]


def _pair(plan: Plan, one: Entry, other: Entry, *, twins: bool) -> bool:
    """Of twins the older stays; of two that contradict, the newer. No entry is in two pairs, so never do both go."""
    older, newer = sorted((one, other), key=lambda entry: (entry.at, entry.id))
    taken = {entry.id for parting in plan.partings for entry in parting.entries}
    keepers = {parting.into.id for parting in plan.partings if parting.into}
    goes, stays = (newer, older) if twins else (older, newer)
    if one.id == other.id or taken & {one.id, other.id} or goes.id in keepers or one.project != other.project:
        return False
    if {one.kind, other.kind} & {*RECORDS, "core", "rule"} or goes.id in plan.marks.offered:
        return False
    relation = compare(older.text, newer.text)
    if not twins:
        plan.partings.append(Parting("contradicted", (goes,), stays, doubtful=True))
    elif relation != "conflict" and _terms(one) == _terms(other):
        plan.partings.append(Parting("duplicate", (goes,), stays, doubtful=relation != "same" or one.kind in PERSONAL))
    else:
        return False
    return True


def _ask(plan: Plan, model: Model, route: Route | None, new: Sequence[Entry], near: Sequence[Entry]) -> None:
    shown = Shown(plan.call, 120)
    material = {"new": shown.show(new), "known": shown.show(near), "anchors": anchors.anchor_lines(plan.call)}
    answer = model.ask(plan, route, "link", material, _LISTS, lambda answer: answer)
    for item in answers.objects(answer, "words"):
        if not (entry := shown.one(item, "id")):
            plan.left_out["invented"] += 1
        elif words := answers.search_words(item):
            plan.words.append((entry, words))
    for key in ("links", "duplicates", "contradictions"):
        for item in answers.objects(answer, key):
            one, other = shown.one(item, "from"), shown.one(item, "to")
            if not one or not other:
                plan.left_out["invented"] += 1
            elif not (one in new or other in new) or not _relate(plan, key, item, one, other):
                plan.left_out["not_allowed"] += 1
    for item in answers.objects(answer, "anchors"):
        _amend(plan, item, shown.named(item, "evidence"))


def _relate(plan: Plan, key: str, item: Answer, one: Entry, other: Entry) -> bool:
    if key != "links":
        planned = any(p.into and {one.id, other.id} == {p.entries[0].id, p.into.id} for p in plan.partings)
        return planned or _pair(plan, one, other, twins=key == "duplicates")
    how: LinkType
    for how in get_args(LinkType):
        if how == answers.line(item, "type").lower().replace(" ", "_") and one != other:
            plan.links.append((one, how, other))
            return True
    return False


def _amend(plan: Plan, item: Answer, evidence: list[Entry] | None) -> None:
    text = answers.line(item, "text")
    if not evidence:
        plan.left_out["no_evidence"] += 1
    elif any(map(mirror.stays_home, evidence)):
        # An amendment is mirrored, and would take their content along.
        plan.left_out["not_allowed"] += 1
    elif len(plan.amendments) == _MOST_AMENDMENTS or answers.translated(text, " ".join(e.text for e in evidence)):
        plan.left_out["not_allowed"] += 1
    else:
        plan.amendments.append(Amendment(answers.line(item, "name"), text, tuple(evidence)))
