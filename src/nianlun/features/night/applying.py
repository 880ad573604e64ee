"""Applying a plan through the ordinary gate, inside the run's one change."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial

from nianlun.features import diary, evidence, gate, neighbours, table
from nianlun.features.call import Call
from nianlun.features.night import letting_go, retirement, rings
from nianlun.features.night.plan import Draft, Parting, Plan
from nianlun.features.night.retirement import Retirement
from nianlun.features.night.withheld import erased_at, is_buried
from nianlun.features.operation import DECLARED
from nianlun.features.proposals import Saved, propose_draft, propose_operation
from nianlun.model.entry import Entry
from nianlun.model.errors import BadInput, NotFound, Refused
from nianlun.store.transaction import Transaction

_MOST_RULES = 3
# What was done, by sort: the ids or names that each line of the dream page cites. See `night.did_<sort>`.
Done = dict[str, list[tuple[str, ...]]]


class Applying:
    def __init__(self, plan: Plan, change: Transaction) -> None:
        self._plan, self._call, self._change = plan, plan.call, change
        # Outside auto mode the gate sends the night's writes to the inbox.
        self._held = plan.call.settings.mode != "auto"
        self._allowance = retirement.allowance(plan.call)
        # Settled before the first write, since the run's own writes change revisions too.
        self._intact = {
            entry.id: entry.id
            for entry in _stored(plan)
            if (present := change.find(entry.persona, entry.id)) and present.rev == entry.rev
        }
        self.done: Done = defaultdict(list)

    def run(self) -> Done:
        plan = self._plan
        for draft in sorted(plan.drafts, key=lambda draft: draft.entry.at):
            self._admit(draft)
        self._add_words()
        self._link()
        self._amend()
        self._write_periods()
        self._propose_rules()
        self._part()
        return dict(self.done)

    def _present(self, entries: Iterable[Entry]) -> list[Entry] | None:
        """As they are now, drafts as they were saved. None if any was edited meanwhile or is no longer active."""
        entries = list(entries)
        found = (self._change.find(e.persona, self._intact[e.id]) for e in entries if e.id in self._intact)
        present = [entry for entry in found if entry and entry.state == "active"]
        if len(present) == len(entries):
            return present
        self._plan.left_out["changed"] += any(entry.rev and entry.id not in self._intact for entry in entries)
        return None

    def _attempt(self, sort: str, work: Callable[[], object], *cited: str) -> None:
        try:
            result = work()
        except (BadInput, NotFound, Refused):
            self._plan.left_out["refused"] += 1
            return
        if not isinstance(result, Saved):
            self.done[sort].append(cited)
        elif result.status == "pending":
            self.done["pending"].append((result.id or "",))
        elif result.status == "refused":
            self._plan.left_out["refused"] += 1
        elif result.status != "duplicate":
            self.done[sort].append((result.id or "", *cited) if sort == "amended" else cited)

    def _admit(self, draft: Draft) -> None:
        call, entry = self._plan.in_chat(draft), draft.entry
        # Looked at again: the owner may have erased something, or gone incognito, while the model was thinking.
        chat = call.engine.chats.find(entry.chat or "")
        if (
            (chat and chat.ever_muted)
            or is_buried(call, entry.text, entry.quote)
            or erased_at(call, entry.chat or "") >= entry.at.timestamp() + 1
        ):
            self._plan.left_out["withheld"] += 1
            return
        saved = self._through_gate(call, draft)
        if saved.status == "refused" or not saved.id:
            self._plan.left_out["refused"] += 1
            return
        stored = self._change.get(call.persona, saved.id)
        if saved.status in ("saved", "duplicate"):
            self._intact[entry.id] = saved.id
        if saved.status == "saved" and stored.replaces:
            self._allowance -= 1
            self.done["replaced"].append((stored.id, stored.replaces))
        else:
            self.done[saved.status].append((stored.id,))
        if saved.status == "duplicate" and letting_go.is_repeated_lesson(self._plan, stored):
            self._plan.lessons.append(stored)

    def _through_gate(self, call: Call, draft: Draft) -> Saved:
        entry = draft.entry
        rivals = (draft.replaces,) if draft.replaces else draft.against
        if not rivals:
            return gate.admit(call, entry)
        if draft.replaces and self._present(rivals):
            entry = replace(entry, replaces=draft.replaces.id)
            if self._allowance > 0 and draft.replaces.kind != "core":
                return gate.admit(call, entry)
        if neighbours.was_given_up(call, self._change, entry):
            return Saved("refused", None)
        against = tuple(rival.id for rival in rivals if self._change.find(call.persona, rival.id))
        try:
            return propose_draft(call, entry, "night.asks_draft", against)
        except Refused as refusal:
            return Saved("refused", None, str(refusal))

    def _add_words(self) -> None:
        # One proposal for each would bury the inbox, so then there are none.
        for planned, words in self._plan.words if not self._held else ():
            for entry in self._present([planned]) or ():
                if not entry.words:
                    self._attempt("words", partial(self._change.put, replace(entry, words=words)), entry.id)

    def _link(self) -> None:
        for start, how, end in self._plan.links:
            pair = self._present([start, end])
            # A link that needs the user's words is not worth a question to the owner.
            if not pair or any(entry.kind == "rule" or evidence.needs_words(self._call, entry) for entry in pair):
                continue
            one, other = (entry.id for entry in pair)
            if one != other:
                link = partial(table.run, self._call, "link", {"id": one, "to": other, "type": how})
                self._attempt("linked", link, one, other)

    def _amend(self) -> None:
        for amendment in self._plan.amendments:
            cited = self._present(amendment.evidence)
            if cited and not is_buried(self._call, amendment.text):
                ids = [entry.id for entry in cited]
                arguments = {"name": amendment.anchor, "text": amendment.text, "evidence": ids}
                self._attempt("amended", partial(table.run, self._call, "anchor.amend", arguments), *ids)

    def _write_periods(self) -> None:
        call = self._call
        for page in self._plan.periods:
            if any(entry.id not in self._intact for entry in page.sources):
                self._plan.left_out["changed"] += 1
            elif self._change.read_page(diary.period_path(call, page.name)) is None:
                fields = {"title": page.title, "summary": page.summary, "text": page.text}
                write: Callable[[], object]
                if self._held:
                    write = partial(table.run, call, "period.write", {"when": page.name, **fields})
                else:
                    write = partial(diary.save_period, call, page.name, **fields)
                self._attempt("period", write, page.name)
                rings.remember_written(self._plan, page.name)

    def _propose_rules(self) -> None:
        call, offered = self._call, self._plan.marks.offered
        for lesson in self._plan.lessons[:_MOST_RULES]:
            offered[f"rule {lesson.id}"] = self._change.now.date()
            present = self._change.find(call.persona, lesson.id)
            if present and present.text == lesson.text and not is_buried(call, lesson.text):
                rule = gate.draft(call, "rule", lesson.text, links=(("cause", lesson.id),))
                self._attempt("pending", partial(propose_draft, call, rule, "night.asks_rule"))

    def _part(self) -> None:
        sure: list[tuple[Parting, Retirement]] = []
        doubtful: list[tuple[Parting, Retirement]] = []
        for parting in self._plan.partings:
            present = self._present([*parting.entries, *filter(None, [parting.into])])
            if present and len({entry.id for entry in present}) == len(present):
                into = present.pop().id if parting.into else None
                planned = Retirement(parting.why, {entry.id: entry.rev for entry in present}, into, parting.summary)
                (doubtful if parting.doubtful else sure).append((parting, planned))
        too_many = sum(len(planned.revs) for _, planned in sure) > self._allowance
        if sure and (too_many or self._held):
            self._ask_owner(sure, "night.asks_many" if too_many else "operation.waits")
            sure = []
        for _, planned in sure:
            if (into := retirement.carry_out(self._call, self._change, planned)) is not None:
                self.done[f"let_go_{planned.why}"].append((*filter(None, [into]), *planned.revs))
            elif planned.summary:
                self._plan.marks.offered |= dict.fromkeys(planned.revs, self._change.now.date())
        for pair in doubtful:
            self._ask_owner([pair], f"night.asks_{pair[1].why}")

    def _ask_owner(self, pairs: list[tuple[Parting, Retirement]], reason: str) -> None:
        arguments = {"plan": [asdict(planned) for _, planned in pairs]}
        self._attempt("pending", partial(propose_operation, self._call, DECLARED["dream.retire"], arguments, reason))
        for parting, planned in pairs:
            keys = [f"project {parting.entries[0].project}"] if parting.why == "idle" else planned.revs
            self._plan.marks.offered |= dict.fromkeys(keys, self._change.now.date())


def _stored(plan: Plan) -> list[Entry]:
    """Every stored entry that the plan rests on. A draft has no revision yet."""
    entries = [
        *(entry for draft in plan.drafts for entry in (draft.replaces, *draft.against)),
        *(entry for entry, _ in plan.words),
        *(entry for one, _, other in plan.links for entry in (one, other)),
        *(entry for amendment in plan.amendments for entry in amendment.evidence),
        *(entry for parting in plan.partings for entry in (*parting.entries, parting.into)),
        *(entry for page in plan.periods for entry in page.sources),
    ]
    return [entry for entry in entries if entry and entry.rev]
