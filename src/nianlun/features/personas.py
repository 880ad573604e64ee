"""A persona's page: who it is, as the owner wrote it, and every version of that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from nianlun.features import pages, roster, sharing
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.pages import Page, Version
from nianlun.features.proposals import Saved
from nianlun.model.entry import new_id
from nianlun.model.errors import BadInput
from nianlun.model.settings import DEFAULT_PERSONA
from nianlun.model.words import say
from nianlun.store.transaction import Transaction

FIELDS = ("title", "self_name", "user_name", "character", "tone", "boundaries")


@dataclass(frozen=True, slots=True)
class Persona:
    # Its folder. `title` is the name that it goes by, where that is another.
    name: str
    title: str
    self_name: str
    user_name: str
    character: str
    tone: str
    boundaries: str
    text: str
    active: bool
    reads_from: tuple[str, ...]
    # Characters that it adds to a chat, and how many it may.
    size: int
    limit: int
    rev: str
    problem: str


@dataclass(frozen=True, slots=True)
class PersonaRow:
    name: str
    title: str
    active: bool
    memories: int
    reads_from: tuple[str, ...]
    problem: str


def _render(name: str, page: Page) -> str:
    values = {field: page.value(field) for field in FIELDS}
    if name != DEFAULT_PERSONA and (page.body or any(values.values())):
        values["title"] = values["title"] or name
    lines = [say(f"personas.line_{field}", value=value) for field, value in values.items() if value]
    return "\n".join([*lines, page.body]).strip()


def persona_text(call: Call) -> str:
    """What the model is told about itself. Empty for the neutral default."""
    return _render(call.persona, roster.page_of(call, call.persona))


def warnings(call: Call) -> list[str]:
    page = roster.page_of(call, call.persona)
    found = [page.problem] if page.problem else []
    size, limit = len(_render(call.persona, page)), call.settings.context.persona
    if size > limit:
        found.append(say("pages.past_limit", path=page.path, length=size, limit=limit))
    known = [*roster.names(call), *(persona.name for persona in roster.removed(call))]
    if strangers := [name for name in sharing.listed(call, page) if not pages.spelled(name, known)]:
        found.append(say("personas.unknown_lenders", path=page.path, names=call.mask(", ".join(strangers))))
    return found


def revised(call: Call, name: str, page: Page, values: Mapping[str, str | None]) -> Page:
    """The page with these of its fields and its `text` changed, if that fits."""
    limit, before = call.settings.context.persona, len(_render(name, page))
    # Measured raw first, so that a huge text is refused before YAML has to spell it out.
    longest = max((len(value.strip()) for value in values.values() if value), default=0)
    pages.check_size(say("personas.what"), longest, limit, len(page.source or ""))
    new = pages.edited(page, {field: values.get(field) for field in FIELDS}, values.get("text"))
    pages.check_size(say("personas.what"), len(_render(name, new)), limit, before)
    return new


@operation("persona.list", agent="read")
def list_personas(call: Call) -> list[PersonaRow]:
    """The agent sees its own persona and those shared with it."""
    rows = []
    for name in [call.persona, *sharing.lenders(call)] if call.actor.is_agent else roster.names(call):
        page = roster.page_of(call, name)
        lenders = tuple(sharing.lenders(replace(call, persona=name)))
        row = PersonaRow(
            name, page.value("title"), name == call.settings.persona, call.catalog.count(name), lenders, page.problem
        )
        rows.append(replace(row, reads_from=(), problem="") if call.actor.is_agent and name != call.persona else row)
    return rows


@operation("persona.show", agent="read")
def show(call: Call, name: str | None = None) -> Persona:
    name = roster.own(call, name)
    page = roster.page_of(call, name)
    return Persona(
        name=name,
        **{field: page.value(field) for field in FIELDS},
        text=page.body,
        active=name == call.settings.persona,
        reads_from=tuple(sharing.lenders(replace(call, persona=name))),
        size=len(_render(name, page)),
        limit=call.settings.context.persona,
        rev=page.rev,
        problem=page.problem,
    )


def _first_page(call: Call, name: str, values: Mapping[str, str | None]) -> Page:
    return revised(call, name, Page(roster.page_path(name), None), values)


def _preview_create(call: Call, name: str, copy_profile: bool = False, **values: str) -> str:
    name = roster.unclaimed(call, name)
    return say("personas.would_create", name=name, text=_render(name, _first_page(call, name, values)))


@operation("persona.create", agent="propose", preview=_preview_create)
def create(
    call: Call,
    name: str,
    title: str = "",
    self_name: str = "",
    user_name: str = "",
    character: str = "",
    tone: str = "",
    boundaries: str = "",
    text: str = "",
    copy_profile: bool = False,
) -> Saved:
    """With `copy_profile`, it starts with a copy of what the persona in hand knows about the user."""
    values = dict(zip(FIELDS, (title, self_name, user_name, character, tone, boundaries), strict=True), text=text)
    with call.change("persona.create") as change:
        name = roster.unclaimed(call, name)
        roster.make_room(call, name)
        page = _first_page(call, name, values)
        change.write_page(page.path, page.source)
        sharing.withdraw_everywhere(call, change, name)
        copied = _copy_profile(call, change, name) if copy_profile else 0
    return Saved("saved", name, say("personas.created_with" if copied else "personas.created", name=name, count=copied))


def _copy_profile(call: Call, change: Transaction, persona: str) -> int:
    """The copies get ids of their own and nothing that points back, so the two personas stay apart."""
    profile = call.catalog.select(call.persona, ["user"], ["active"])
    for entry in profile:
        alone = replace(entry, links=(), conflicts=(), replaces=None, replaced_by=None, chat=None, turn=None)
        change.put(replace(alone, id=new_id(), persona=persona, text=call.mask(entry.text), rev="", parent=""))
    return len(profile)


def _edit(call: Call, name: str | None, rev: str | None, values: Mapping[str, str | None]) -> tuple[str, Page]:
    name = roster.own(call, name)
    if all(value is None for value in values.values()):
        raise BadInput("personas.nothing", fields=", ".join([*FIELDS, "text"]))
    page = roster.page_of(call, name)
    pages.check_rev(page, rev)
    return name, revised(call, name, page, values)


def _preview_edit(call: Call, name: str | None = None, rev: str | None = None, **values: str | None) -> str:
    return would_become(*_edit(call, name, rev, values))


def would_become(name: str, page: Page) -> str:
    return say("personas.would_become", name=name, text=_render(name, page))


@operation("persona.edit", agent="propose", preview=_preview_edit)
def edit(
    call: Call,
    name: str | None = None,
    title: str | None = None,
    self_name: str | None = None,
    user_name: str | None = None,
    character: str | None = None,
    tone: str | None = None,
    boundaries: str | None = None,
    text: str | None = None,
    rev: str | None = None,
) -> Saved:
    """A field that is left out stays as it is, and an empty one is cleared."""
    values = dict(zip(FIELDS, (title, self_name, user_name, character, tone, boundaries), strict=True), text=text)
    with call.change("persona.edit") as change:
        name, page = _edit(call, name, rev, values)
        change.write_page(page.path, page.source)
    return Saved("saved", name, say("personas.edited", name=name))


@operation("persona.versions", agent="read")
def versions(call: Call, name: str | None = None) -> list[Version]:
    name = roster.own(call, name)
    return pages.versions(call, roster.page_path(name), born_blank=name == DEFAULT_PERSONA)


def _rollback(call: Call, version: int, name: str | None, rev: str | None) -> tuple[str, Page]:
    name = roster.own(call, name)
    page = roster.page_of(call, name)
    pages.check_rev(page, rev)
    old = pages.rolled_back(page, versions(call, name), version, keeping=sharing.FIELD)
    sizes = len(_render(name, old)), call.settings.context.persona, len(_render(name, page))
    pages.check_size(say("personas.what"), *sizes)
    return name, old


def _preview_rollback(call: Call, version: int, name: str | None = None, rev: str | None = None) -> str:
    return would_become(*_rollback(call, version, name, rev))


@operation("persona.rollback", agent="propose", preview=_preview_rollback)
def rollback(call: Call, version: int, name: str | None = None, rev: str | None = None) -> Saved:
    with call.change("persona.rollback") as change:
        name, page = _rollback(call, version, name, rev)
        change.write_page(page.path, page.source)
    return Saved("saved", name, say("pages.rolled_back", name=name, version=version))
