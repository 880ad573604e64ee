"""The one path by which drafts enter the vault."""

from dataclasses import dataclass, replace
from typing import Literal

from nianlun.features import gate
from nianlun.features.call import Call
from nianlun.features.transfer.drafts import Draft, Memory, Place, Skipped
from nianlun.model.entry import digest
from nianlun.model.errors import NianlunError
from nianlun.store.transaction import Transaction

Status = Literal["saved", "pending", "duplicate", "already", "skipped"]


@dataclass(frozen=True, slots=True)
class Outcome:
    place: Place
    status: Status
    sort: str = ""
    why: str = ""


def land(call: Call, change: Transaction, drafts: list[Draft]) -> list[Outcome]:
    outcomes = []
    for done, draft in enumerate(drafts):
        if done % 200 == 0:
            call.progress(done, len(drafts))
        if isinstance(draft, Skipped):
            outcomes.append(Outcome(draft.place, "skipped", why=draft.why))
        elif isinstance(draft, Memory):
            outcomes.append(_memory(replace(call, persona=draft.persona) if draft.persona else call, draft))
    call.progress(len(drafts), len(drafts))
    return outcomes


def _memory(call: Call, draft: Memory) -> Outcome:
    id = "i" + digest(f"{call.persona}\0{draft.key}\0{draft.text}", 13)
    if call.catalog.get(call.persona, id):
        return Outcome(draft.place, "already")
    try:
        saved = gate.admit(call, gate.draft(call, draft.kind, draft.text, draft.at, id=id, **draft.fields))
    except NianlunError as error:
        return Outcome(draft.place, "skipped", why=str(error))
    if saved.status == "refused":
        return Outcome(draft.place, "skipped", why=saved.message)
    return Outcome(draft.place, "saved" if saved.status == "conflict" else saved.status, draft.kind)
