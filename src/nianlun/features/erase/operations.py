"""Erasing memories, pages and whole personas."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from nianlun.features import freezing, gate
from nianlun.features.call import Call
from nianlun.features.erase.purge import begin, files_at, is_own_report, mark_swept, purge
from nianlun.features.erase.repeats import (
    Repeat,
    cites,
    dropped_proposals,
    excerpt,
    repeating_entries,
    repeating_pages,
    words_of,
)
from nianlun.features.operation import operation
from nianlun.model.entry import LIVE, RECORDS, Entry, from_record
from nianlun.model.errors import NotFound, Refused, StorageError
from nianlun.model.words import say
from nianlun.store import journal, layout
from nianlun.store.catalog import text_mark
from nianlun.store.files import read_bytes
from nianlun.store.journal import Step
from nianlun.store.scrub import Erasure, ids_in, is_telling
from nianlun.store.transaction import Transaction

_LISTED = 20


@dataclass(frozen=True, slots=True)
class Erased:
    """`going` is what the erasure takes; `repeats` say the same and stay unless they are chosen too."""

    going: tuple[Repeat, ...]
    repeats: tuple[Repeat, ...]
    out_of_reach: str
    message: str


@dataclass(frozen=True, slots=True)
class _Plan:
    erasure: Erasure
    entries: list[Entry]
    pages: list[Repeat]
    staying: list[Repeat]


def _steps(call: Call, target: str) -> list[Step]:
    """The steps that may hold an earlier text. The one that created an entry has none, and can be in a huge change."""
    condition = "serial IN (SELECT serial FROM steps WHERE target = ? AND (parent NOT NULL OR instr(target, '/')))"
    heads = journal.heads(call.catalog, condition, target)
    changes = filter(None, (journal.load(call.store.root, call.catalog, head.id) for head in heads))
    return [step for change in changes for step in change.steps if step.target == target]


def _revisions(call: Call, id: str) -> list[Entry]:
    """The entry as it is and as it was. One that was undone or rejected is only in the journal."""
    earlier = [from_record(s.persona, s.before) for s in _steps(call, id) if s.persona == call.persona and s.before]
    return [call.entry(id), *earlier] if not earlier or call.catalog.get(call.persona, id) else earlier


def _plan(call: Call, id: str, also: Iterable[str], repeats: bool) -> _Plan:
    chosen = dict.fromkeys([id, *also])
    histories = [_revisions(call, key) for key in chosen if key == id or "/" not in key]
    entries = [revisions[0] for revisions in histories]
    words = words_of(revision for revisions in histories for revision in revisions)
    erasure = Erasure(call.persona, frozenset(entry.id for entry in entries), words, frozenset())
    chats = {entry.chat for entry in entries if entry.chat and entry.kind != "conversation"}
    marks, staying = {text_mark(entry.text) for entry in entries}, []
    for other in repeating_entries(call, erasure):
        # The kept turn that a memory was quoted from is its quote, and a twin that was put away is the memory itself.
        twin = other.state not in LIVE and other.kind not in RECORDS and text_mark(other.text) in marks
        if repeats or twin or (other.kind == "conversation" and other.chat in chats):
            entries.append(other)
        else:
            staying.append(Repeat(other.id, excerpt(other.text)))
    erasure = replace(erasure, keys=frozenset(entry.id for entry in entries))
    pages: list[Repeat] = []
    for page in repeating_pages(call, erasure):
        goes = repeats or page.key in chosen or is_own_report(call, page.key)
        (pages if goes else staying).append(page)
    asked = frozenset(page.key for page in pages if repeats or page.key in chosen)
    return _Plan(replace(erasure, chosen=asked), entries, pages, staying)


def _twins(call: Call, entries: Iterable[Entry]) -> list[Repeat]:
    """A tombstone holds for the whole vault, so the copy in a persona that was copied from this one goes too."""
    rows = (row for entry in entries for row in call.catalog.where("id = ? AND persona != ?", entry.id, call.persona))
    named = not call.actor.is_agent
    return [Repeat(row.entry.id, f"{row.entry.persona}: {excerpt(row.entry.text)}" if named else "") for row in rows]


def _listing(call: Call, items: Iterable[Repeat]) -> str:
    lines = [call.mask(f"- {item.key}  {item.text}".rstrip()) for item in items]
    return "\n".join(lines[:_LISTED] + [say("erase.more", count=len(lines) - _LISTED)] * (len(lines) > _LISTED))


def _report(call: Call, headline: str, going: Iterable[Repeat], staying: Iterable[Repeat] = ()) -> Erased:
    going, staying = tuple(going), tuple(staying)
    parts = [headline, say("erase.repeats", listing=_listing(call, staying)) if staying else "", say("erase.reach")]
    return Erased(going, staying, say("erase.reach"), "\n".join(filter(None, parts)))


@operation("erase.preview", agent="never")
def preview(call: Call, id: str, also: tuple[str, ...] = (), repeats: bool = False) -> Erased:
    plan = _plan(call, id, also, repeats)
    going = [*(Repeat(entry.id, excerpt(entry.text)) for entry in plan.entries), *plan.pages]
    going += [*_twins(call, plan.entries), *dropped_proposals(call, plan.erasure)]
    return _report(call, say("erase.question", listing=_listing(call, going)), going, plan.staying)


@operation("erase", agent="ask", preview=lambda call, **arguments: preview(call, **arguments).message)
def erase(call: Call, id: str, also: tuple[str, ...] = (), repeats: bool = False) -> Erased:
    """`also` names more entries to erase, and pages to cut the words from. `repeats` takes them all."""
    call.store.refresh(force=True)
    with call.change("erase") as change:
        plan = _plan(call, id, also, repeats)
        for known in plan.entries:
            if entry := change.find(call.persona, known.id):
                freezing.release(change, entry)
                change.remove(change.get(call.persona, entry.id))
            change.bury(known.id, "erased")
            if known.chat and known.turn:
                change.bury(f"chat:{known.chat}:{known.turn}", "erased")
        for mark in {mark for text in plan.erasure.texts for mark in gate.marks(text)}:
            change.bury(mark, "erased")
        for page in plan.pages:
            if page.key.startswith(call.path("periods")):
                lines = (change.read_page(page.key) or "").splitlines(keepends=True)
                change.write_page(page.key, "".join(line for line in lines if not cites(line, plan.erasure.keys)))
        _finish(call, change, plan.erasure)
    going = [Repeat(item, "") for item in (*plan.erasure.keys, *(page.key for page in plan.pages))]
    return _report(call, say("erase.done", count=len(plan.entries)), going, plan.staying)


def _finish(call: Call, change: Transaction, erasure: Erasure) -> None:
    change.op, change.final = "erase", True
    change.afterwards.append(partial(mark_swept, call, [key for key, _ in change.tombstones]))
    change.afterwards.append(partial(purge, call, erasure, begin(call, erasure)))


def _earlier_paths(call: Call, path: str) -> set[str]:
    """The path, and those that the page or folder had before it was archived or restored."""
    paths = {path}
    moves = call.catalog.rows("SELECT target, after FROM steps WHERE instr(after, '/') ORDER BY serial DESC")
    for source, target in moves:
        # Where something else stands at the old path now, what the journal holds for it may be that one's.
        if target in paths and not files_at(call, source):
            paths.add(source)
    return paths


def _is_there(call: Call, path: str) -> bool:
    """Under exactly this spelling. A disk that ignores case would erase the file and miss it in the journal."""
    parts = path.split("/")
    return layout.inside(call.store.root, path).exists() and all(
        name in os.listdir(call.store.root.joinpath(*parts[:depth])) for depth, name in enumerate(parts)
    )


def _page_path(call: Call, path: str) -> str:
    path = path.replace("\\", "/").strip("/")
    path = path if path.startswith(("personas/", "presets/")) else call.path(path)
    if call.actor.is_agent and not path.startswith(call.path() + "/"):
        raise NotFound("erase.no_page")
    known = _is_there(call, path) or journal.touching(call.catalog, path)
    if (
        not known
        or layout.origin_of(path)
        or (call.store.root / path).is_dir()
        or path.count("/") < 1 + path.startswith("personas/")
    ):
        raise NotFound("erase.no_page")
    return path


def _page_erasure(call: Call, path: str) -> Erasure:
    """The words are the lines of every version. Headings are left out, since other pages have the same."""
    paths = _earlier_paths(call, path)
    versions = [text for key in paths for step in _steps(call, key) for text in (step.before, step.written)]
    versions.append((read_bytes(call.store.root / path) or b"").decode(errors="replace"))
    lines = (line.strip() for text in versions if isinstance(text, str) for line in text.splitlines())
    persona = path.split("/")[1] if path.startswith("personas/") else call.persona
    return Erasure(persona, frozenset(paths), frozenset(line for line in lines if is_telling(line) and line[0] != "#"))


def _preview_page(call: Call, path: str) -> str:
    path = _page_path(call, path)
    erasure = _page_erasure(call, path)
    going = [Repeat(path, ""), *dropped_proposals(replace(call, persona=erasure.persona), erasure)]
    return _report(call, say("erase.question", listing=_listing(call, going)), ()).message


@operation("erase.page", agent="ask", preview=_preview_page)
def erase_page(call: Call, path: str) -> Erased:
    """`path` is relative to the persona's folder or to the vault."""
    path = _page_path(call, path)
    with call.change("erase") as change:
        erasure = _page_erasure(call, path)
        try:
            change.write_page(path, None)
        except StorageError:
            # It is not text, and has no revision for the journal.
            change.write_file(path, None)
        for key in erasure.keys:
            change.bury(key, "erased")
        _finish(call, change, erasure)
    return _report(call, say("erase.done", count=1), [Repeat(path, "")])


def _persona_folder(call: Call, name: str) -> str:
    if name == call.settings.persona:
        raise Refused("erase.active_persona")
    for folder in (layout.persona_path(name), f"archive/{name}"):
        if name.strip(".") and not set(name) & set("/\\") and _is_there(call, folder):
            return folder
    raise NotFound("erase.no_persona", known=", ".join(call.store.personas()))


def _preview_persona(call: Call, name: str) -> str:
    folder = _persona_folder(call, name)
    question = say("erase.question_persona", name=name, files=len(files_at(call, folder)))
    return _report(call, question, ()).message


@operation("erase.persona", agent="never", preview=_preview_persona)
def erase_persona(call: Call, name: str) -> Erased:
    """A persona in use or a removed one, with all that it remembers."""
    folder = _persona_folder(call, name)
    with call.change("erase") as change:
        paths = _earlier_paths(call, folder)
        ids = _ids_in(call, folder)
        for path in files_at(call, folder):
            change.write_file(path, None)
        for key in (*paths, *ids):
            change.bury(key, "erased")
        _finish(call, change, Erasure(name, frozenset([*paths, *ids])))
        # Only empty folders are left by then.
        change.afterwards.append(lambda: shutil.rmtree(call.store.root / folder, ignore_errors=True))
    return _report(call, say("erase.done_persona", name=name), [Repeat(folder, "")])


def _ids_in(call: Call, folder: str) -> set[str]:
    """The ids in a persona's files, less those that another persona has too."""
    ids = {
        id
        for path in files_at(call, folder)
        for id in ids_in((call.store.root / path).read_bytes().decode(errors="replace"))
    }
    own = folder.removeprefix("personas/")
    return ids - {id for (id,) in call.catalog.rows("SELECT id FROM entries WHERE persona != ?", own)}
