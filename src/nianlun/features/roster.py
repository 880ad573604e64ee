"""Which personas there are: finding one by name, switching, removing and restoring."""

from dataclasses import dataclass

from nianlun.features import pages
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.proposals import Saved
from nianlun.features.settings import set_setting
from nianlun.model.errors import NotFound, Refused
from nianlun.model.words import say
from nianlun.store import layout

_REMOVED = "archive"


@dataclass(frozen=True, slots=True)
class Removed:
    # What `persona.restore` takes: the persona's name, with ~2 and so on if several had it.
    name: str
    path: str


def names(call: Call) -> list[str]:
    return call.store.personas()


def named(call: Call, name: str) -> str:
    known = names(call)
    if found := pages.spelled(name, known):
        return found
    raise NotFound("roster.unknown", known=", ".join(known))


def own(call: Call, name: str | None) -> str:
    """The persona whose page is to be read or changed. For the agent that is only ever its own."""
    if not name or pages.spelled(name, [call.persona]):
        return named(call, name) if name and not call.actor.is_agent else call.persona
    if call.actor.is_agent:
        raise Refused("roster.not_yours")
    return named(call, name)


def page_path(persona: str) -> str:
    return layout.persona_path(persona, "persona.md")


def page_of(call: Call, persona: str) -> pages.Page:
    return pages.read(call, page_path(persona))


def unclaimed(call: Call, name: str) -> str:
    """A name for a new persona. A removed one keeps its name, with the versions and chats that go by it."""
    name = layout.checked_name(name)
    if taken := pages.spelled(name, names(call)):
        raise Refused("roster.taken", name=taken)
    if taken := pages.spelled(name, [persona.name for persona in removed(call)]):
        raise Refused("roster.taken_by_removed", name=taken)
    return name


def make_room(call: Call, name: str) -> None:
    """Clear the empty folders that an undone persona of this name left, however it was spelled."""
    if left := pages.spelled(name, [child.name for child in pages.children(call, "personas")]):
        pages.clear_if_empty(call.store.root / layout.persona_path(left))


def _preview_switch(call: Call, name: str) -> str:
    return say("roster.would_switch", name=named(call, name))


@operation("persona.switch", agent="propose", preview=_preview_switch)
def switch(call: Call, name: str) -> Saved:
    with call.change("persona.switch") as change:
        name = named(call, name)
        if name != call.settings.persona:
            set_setting(call, "persona", name)
            change.why = name
    return Saved("saved", name, say("roster.switched", name=name))


@operation("persona.remove", agent="never")
def remove(call: Call, name: str) -> Saved:
    with call.change("persona.remove") as change:
        name = named(call, name)
        if name == call.settings.persona:
            raise Refused("roster.active", name=name)
        pages.clear_if_empty(call.store.root / _REMOVED / name)
        target = pages.unused(call, _REMOVED, name)
        change.move(layout.persona_path(name), target)
    kept_as = target.rpartition("/")[2]
    return Saved("saved", kept_as, say("roster.removed", name=name, kept_as=kept_as))


@operation("persona.removed", agent="never")
def removed(call: Call) -> list[Removed]:
    """Undo leaves folders with no file behind, and those are nobody."""
    found = (Removed(child.name, f"{_REMOVED}/{child.name}") for child in pages.children(call, _REMOVED))
    return [one for one in found if one.name[0] != "." and next(pages.files_under(call, one.path), None)]


@operation("persona.restore", agent="never")
def restore(call: Call, name: str) -> Saved:
    with call.change("persona.restore") as change:
        known = [persona.name for persona in removed(call)]
        if not (kept_as := pages.spelled(name, known)):
            raise NotFound("roster.not_removed", known=", ".join(known) or "-")
        name = layout.split_part(f"{kept_as}.md")[0]
        make_room(call, name)
        if taken := pages.spelled(name, [child.name for child in pages.children(call, "personas")]):
            raise Refused("roster.in_the_way", name=taken)
        change.move(f"{_REMOVED}/{kept_as}", layout.persona_path(name))
    return Saved("saved", name, say("roster.restored", name=name))
