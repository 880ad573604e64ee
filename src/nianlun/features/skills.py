"""Skills: pages of know-how that stay out of context until they are looked for, or kept always on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from nianlun.features import evidence, pages, sharing
from nianlun.features.call import Call
from nianlun.features.operation import DECLARED, operation
from nianlun.features.pages import Excerpt, Page, Version
from nianlun.features.paging import Offset
from nianlun.features.proposals import Saved, propose_operation
from nianlun.language.fold import fold
from nianlun.language.intent import Wish
from nianlun.language.tokens import tokens
from nianlun.model.errors import BadInput, NotFound
from nianlun.model.words import say
from nianlun.store import layout

SKILL_CHARS = 100_000
SUMMARY_CHARS = 200
_ALWAYS = "always"
_YES = {"true", "yes", "on", "1", "是", "开", "常驻"}
# An opened skill comes in parts of the skills' budget, unless that is set too low to read by.
_SMALLEST_PART = 1000
# What the user must have asked for, in manual mode.
_REQUESTS: dict[str, tuple[Wish, ...]] = {
    "skill.save": ("keep", "correction"),
    "skill.rollback": ("bring_back", "correction"),
    "skill.archive": ("put_away",),
    "skill.restore": ("bring_back",),
}


@dataclass(frozen=True, slots=True)
class Skill:
    name: str
    text: str


@dataclass(frozen=True, slots=True)
class SkillRow:
    name: str
    summary: str
    tags: tuple[str, ...]
    always: bool
    size: int
    rev: str
    problem: str


def _paths(call: Call) -> dict[str, str]:
    return pages.pages_in(call, call.path("skills"))


def _find(call: Call, name: str) -> tuple[str, Page] | None:
    paths = _paths(call)
    found = pages.spelled(name, paths) or pages.spelled(name.removesuffix(".md"), paths)
    return (found, pages.read(call, paths[found])) if found else None


def _get(call: Call, name: str) -> tuple[str, Page]:
    if found := _find(call, name):
        return found
    raise NotFound("skills.unknown")


def _is_on(page: Page) -> bool:
    return page.value(_ALWAYS).lower() in _YES


def _budgeted(call: Call, every: Mapping[str, Page]) -> tuple[list[Skill], list[str]]:
    """The always-on skills that fit, whole, and the names of those that do not."""
    fitting, left, room = [], [], call.settings.context.skills
    for name, page in every.items():
        if _is_on(page) and page.body:
            if (cost := len(name) + len(page.body)) <= room:
                fitting.append(Skill(name, page.body))
                room -= cost
            else:
                left.append(name)
    return fitting, left


def _every(call: Call) -> dict[str, Page]:
    return {name: pages.read(call, path) for name, path in _paths(call).items()}


def always_on(call: Call) -> list[Skill]:
    return _budgeted(call, _every(call))[0]


def left_out(call: Call) -> list[str]:
    """The always-on skills that the budget has no room for."""
    return _budgeted(call, _every(call))[1]


def _problems(call: Call, every: Mapping[str, Page]) -> dict[str, str]:
    limit = call.settings.context.skills
    unfit = {name: say("skills.does_not_fit", name=name, limit=limit) for name in _budgeted(call, every)[1]}
    return {name: page.problem for name, page in every.items() if page.problem} | unfit


def warnings(call: Call) -> list[str]:
    return list(_problems(call, _every(call)).values())


def _row(name: str, page: Page, problem: str) -> SkillRow:
    # Other agents' SKILL.md files call it a description.
    summary = pages.clipped(page.value("summary") or page.value("description"), SUMMARY_CHARS)
    return SkillRow(name, summary, tuple(page.values("tags")), _is_on(page), len(page.body), page.rev, problem)


def _score(query: str, row: SkillRow, body: str) -> int:
    wanted = set(tokens(query))
    # One shared character says little when the query has whole words.
    wanted = {token for token in wanted if len(token) > 1} or wanted
    places = ((5, row.name), (3, " ".join([row.summary, *row.tags])), (1, body))
    return sum(
        weight * (len(wanted.intersection(tokens(text))) + 2 * (fold(query) in fold(text))) for weight, text in places
    )


@operation("skill.list", agent="read")
def list_skills(
    call: Call, query: Annotated[str, Field(max_length=2000)] = "", persona: str | None = None
) -> list[SkillRow]:
    """Without their texts. With a query, those that match it, the best first."""
    call = sharing.borrow(call, persona)
    every = _every(call)
    problems = _problems(call, every)
    rows = [_row(name, page, problems.get(name, "")) for name, page in every.items()]
    if not query.strip():
        return rows
    scores = {row.name: _score(query.strip(), row, every[row.name].body) for row in rows}
    return sorted((row for row in rows if scores[row.name]), key=lambda row: -scores[row.name])


@operation("skill.open", agent="read")
def open_skill(call: Call, name: str, persona: str | None = None, offset: Offset = 0) -> Excerpt:
    """It changes nothing: the text reaches the model as this result, for the task in hand."""
    name, page = _get(sharing.borrow(call, persona), name)
    if page.source is None:
        page.sound()
    part = pages.excerpt(call, name, page.body, page.rev, offset, max(call.settings.context.skills, _SMALLEST_PART))
    note = say("skills.opened", name=name) if call.actor.is_agent and not _is_on(page) else ""
    message = " ".join(filter(None, [note, part.message, page.problem]))
    return Excerpt(name, part.text, part.rev, part.next_offset, message)


@operation("skill.close", agent="read")
def close_skill(call: Call, name: str, persona: str | None = None) -> str:
    """What was sent cannot be taken back without breaking the prompt cache, so closing tells the model to stop."""
    lender = sharing.borrow(call, persona)
    name, page = _get(lender, name)
    return say("skills.stays_on" if _is_on(page) and lender.persona == call.persona else "skills.closed", name=name)


def _held(call: Call, op: str, page: Page, quote: str | None, arguments: dict[str, Any]) -> Saved | None:
    """The proposal that the agent's change becomes, if it has to wait for the owner."""
    if not call.actor.is_agent:
        return None
    reason = evidence.reason_to_hold(call, (), vouched=True, asked=evidence.last_asks(call, quote, *_REQUESTS[op]))
    # A page that cannot be parsed may well be an always-on one.
    reason = "skills.waits" if _is_on(page) or page.error else reason
    if not reason:
        return None
    given = {name: value for name, value in arguments.items() if value is not None}
    return propose_operation(call, DECLARED[op], given, reason)


def _told(call: Call, name: str, message: str) -> Saved:
    unfit = [say("skills.does_not_fit", name=left, limit=call.settings.context.skills) for left in left_out(call)]
    return Saved("saved", name, " ".join([message, *unfit]))


def _preview_save(call: Call, name: str, text: str, **_: object) -> str:
    return say("skills.would_become", name=name, text=text)


@operation("skill.save", agent="gated", preview=_preview_save)
def save_skill(
    call: Call,
    name: str,
    text: str,
    summary: str | None = None,
    tags: tuple[str, ...] | None = None,
    quote: str | None = None,
    rev: str | None = None,
) -> Saved:
    """Saving over a skill keeps its earlier text as a version. A summary or tags left out stay as they are."""
    if not pages.tidy(text):
        raise BadInput("skills.empty")
    pages.check_size(say("skills.what"), len(text), SKILL_CHARS)
    pages.check_size(say("skills.what_summary"), max(len(summary or ""), len("".join(tags or ()))), SUMMARY_CHARS)
    fields = {"summary": summary, "tags": None if tags is None else [tag.strip() for tag in tags if tag.strip()]}
    with call.change("skill.save") as change:
        if found := _find(call, name):
            name, page = found
        else:
            name = layout.checked_name(name.removesuffix(".md"))
            page = pages.read(call, call.path(f"skills/{name}.md"))
        pages.check_rev(page, rev)
        new = pages.edited(page, fields, text)
        if new is page:
            return Saved("duplicate", name, say("skills.same", name=name))
        if proposal := _held(call, "skill.save", page, quote, {"name": name, "text": text, **fields}):
            return proposal
        change.write_page(new.path, new.source)
    return _told(call, name, say("skills.saved" if page.source is None else "skills.saved_over", name=name))


@operation("skill.always", agent="never")
def keep_on(call: Call, name: str, on: bool = True, rev: str | None = None) -> Saved:
    with call.change("skill.always") as change:
        name, page = _get(call, name)
        pages.check_rev(page.sound(), rev)
        if on != _is_on(page):
            change.write_page(page.path, pages.edited(page, {_ALWAYS: on}).source)
    return _told(call, name, say("skills.on" if on else "skills.off", name=name))


@operation("skill.versions", agent="read")
def versions(call: Call, name: str) -> list[Version]:
    return pages.versions(call, _get(call, name)[1].path)


def _preview_rollback(call: Call, name: str, version: int, **_: object) -> str:
    old = pages.rolled_back(_get(call, name)[1], versions(call, name), version, keeping=_ALWAYS)
    return _preview_save(call, name, old.body)


@operation("skill.rollback", agent="gated", preview=_preview_rollback)
def rollback(call: Call, name: str, version: int, quote: str | None = None, rev: str | None = None) -> Saved:
    with call.change("skill.rollback") as change:
        name, page = _get(call, name)
        pages.check_rev(page, rev)
        old = pages.rolled_back(page, pages.versions(call, page.path), version, keeping=_ALWAYS)
        if proposal := _held(call, "skill.rollback", page, quote, {"name": name, "version": version}):
            return proposal
        change.write_page(old.path, old.source)
    return _told(call, name, say("pages.rolled_back", name=name, version=version))


@operation("skill.archive", agent="gated", preview=lambda call, name, **_: say("skills.would_archive", name=name))
def archive(call: Call, name: str, quote: str | None = None) -> Saved:
    with call.change("skill.archive") as change:
        name, page = _get(call, name)
        if proposal := _held(call, "skill.archive", page, quote, {"name": name}):
            return proposal
        pages.put_away(call, change, page.path)
    return Saved("saved", name, say("skills.archived", name=name))


@operation("skill.restore", agent="gated", preview=lambda call, name, **_: say("skills.would_restore", name=name))
def restore(call: Call, name: str, quote: str | None = None) -> Saved:
    """Of several archived under one name, the last; `name~2` and so on choose one."""
    with call.change("skill.restore") as change:
        stored = pages.pages_in(call, call.path("archive/skills"))
        same = [path for kept, path in stored.items() if pages.spelled(name, [kept, kept.partition("~")[0]])]
        if not same:
            raise NotFound("skills.not_archived")
        path = max(same, key=lambda path: layout.split_part(path)[1])
        target = pages.way_back(call, path)
        if proposal := _held(call, "skill.restore", pages.read(call, path), quote, {"name": name}):
            return proposal
        change.move(path, target)
    name = target.rpartition("/")[2].removesuffix(".md")
    return _told(call, name, say("pages.restored", name=name))
