"""Letting one persona read another's memories and skills. The reader's page lists whose."""

from dataclasses import replace

from nianlun.features import pages, roster
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.proposals import Saved
from nianlun.model.errors import BadInput, Refused
from nianlun.model.words import say
from nianlun.store.transaction import Transaction

FIELD = "reads_from"


def listed(call: Call, page: pages.Page) -> list[str]:
    """The names on a persona's page, also of personas that are gone. A name may itself hold a comma."""
    whole = page.value(FIELD)
    return [whole] if whole and pages.spelled(whole, roster.names(call)) else page.values(FIELD)


def lenders(call: Call) -> list[str]:
    """Whose memories and skills this persona may open. A broken page shares nothing."""
    wanted = listed(call, roster.page_of(call, call.persona))
    known = roster.names(call) if wanted else []
    return sorted({found for name in wanted if (found := pages.spelled(name, known))} - {call.persona})


def borrow(call: Call, persona: str | None) -> Call:
    """The same call inside another persona, for reading its memories and skills and for nothing else."""
    if not persona or persona == call.persona:
        return call
    if not call.actor.is_agent:
        return replace(call, persona=roster.named(call, persona))
    shared = lenders(call)
    if found := pages.spelled(persona, [call.persona, *shared]):
        return replace(call, persona=found)
    raise Refused("sharing.not_shared", known=", ".join(shared)) if shared else Refused("sharing.none_shared")


def _set(call: Call, change: Transaction, page: pages.Page, lender: str, shared: bool) -> None:
    before = listed(call, page)
    if bool(pages.spelled(lender, before)) != shared:
        others = [name for name in before if not pages.spelled(name, [lender])]
        change.write_page(page.path, pages.edited(page, {FIELD: others + [lender] * shared}).source)


def withdraw_everywhere(call: Call, change: Transaction, lender: str) -> None:
    """A new persona must not be open to those who could read an earlier one of its name."""
    for reader in roster.names(call):
        _set(call, change, roster.page_of(call, reader), lender, shared=False)


@operation("persona.share", agent="never")
def share(call: Call, name: str, reader: str, rev: str | None = None) -> Saved:
    """Let `reader` open the memories and skills of `name`. `rev` is that of the reader's page."""
    with call.change("persona.share") as change:
        name, reader = roster.named(call, name), roster.named(call, reader)
        if name == reader:
            raise BadInput("sharing.itself")
        page = roster.page_of(call, reader).sound()
        pages.check_rev(page, rev)
        _set(call, change, page, name, shared=True)
    return Saved("saved", reader, say("sharing.shared", name=name, reader=reader))


@operation("persona.unshare", agent="never")
def unshare(call: Call, name: str, reader: str, rev: str | None = None) -> Saved:
    with call.change("persona.unshare") as change:
        reader = roster.named(call, reader)
        page = roster.page_of(call, reader).sound()
        pages.check_rev(page, rev)
        name = pages.spelled(name, listed(call, page)) or roster.named(call, name)
        _set(call, change, page, name, shared=False)
    return Saved("saved", reader, say("sharing.unshared", name=name, reader=reader))
