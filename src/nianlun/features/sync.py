"""Merging the conflict copies that a sync tool leaves when two devices changed one file.

Nianlun does no syncing itself. Entries are merged by id, and the journals of all devices tell which of two
revisions came from the other.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

from nianlun.features import freezing
from nianlun.features.call import Call
from nianlun.features.operation import DECLARED, operation
from nianlun.features.proposals import propose_draft, propose_operation
from nianlun.language.dates import absolute
from nianlun.model.actor import Actor
from nianlun.model.entry import LIVE, MEMORY_KINDS, RECORDS, Entry, digest, from_record
from nianlun.model.errors import BadInput, NianlunError
from nianlun.model.words import say
from nianlun.store import journal, layout, markdown
from nianlun.store.commit import STAGING, UNSAVED
from nianlun.store.files import read_text, write_whole
from nianlun.store.settings_file import parse_settings
from nianlun.store.transaction import Transaction, page_revision

_LOCAL_ONLY = (f"/{layout.OWN}/lock", f"/{STAGING}", f"/{UNSAVED}")
# Fields that two devices can both add to without disagreeing.
_SETS = ("tags", "words", "links", "conflicts")
_particulars = attrgetter(
    *("kind", "project", "speaker", "ref", "title", "summary", "importance", "due", "outcome", "on", "since", "until")
)
_SYNC = Actor("owner", "sync")
# Entries that are there as they were when this device took them out, with no backup restored since.
_RETURNED = """SELECT DISTINCT e.persona, e.id FROM changes c CROSS JOIN steps s USING (serial) CROSS JOIN entries e
WHERE c.at > ?1 AND instr(c.path, ?2) = 1 AND c.op != 'import' AND s.after IS NULL
AND e.id = s.target AND e.rev = s.parent
AND c.at > (SELECT coalesce(max(at), 0) FROM changes WHERE at > ?1 AND op = 'backup.restore')"""
_Edge = tuple[str | None, str | None]


def conflict_copies(call: Call) -> list[str]:
    flagged = [path for (path,) in call.catalog.rows("SELECT path FROM files WHERE problem IS NOT NULL")]
    settings = [path.name for path in call.store.root.glob("nianlun?*.toml")]
    return [path for path in (*flagged, *settings) if layout.original_of(path) != path]


def merge_copies(call: Call) -> int:
    """Merge each copy that can be read, and return how many. The rest stay, for `doctor` to name."""
    _keep_local_files_local(call)
    merged = 0
    for path in conflict_copies(call):
        persona = path.split("/")[1] if path.startswith("personas/") else call.persona
        own = replace(call, actor=_SYNC, persona=persona)
        with suppress(NianlunError), own.change("merge") as change:
            change.why = layout.original_of(path)
            if (text := change.read_page(path)) is None:
                continue
            if path.startswith(layout.JOURNAL):
                _merge_journal(own, change, path)
            elif layout.origin_of(path):
                _merge_entries(own, change, path, text)
            else:
                _merge_page(own, change, layout.original_of(path), text)
            change.write_file(path, None)
            merged += 1
    _remove_again(call)
    return merged


def _remove_again(call: Call) -> None:
    """Taking out a file's last entry deletes the file, and a sync brings it back whole if the other device wrote to it.

    Only the device that took it out acts: another may not have heard yet that this was undone in turn.
    """
    journals, own = f"{layout.JOURNAL}/", f"{layout.JOURNAL}/{call.store.device}/"
    others = "SELECT 1 FROM files WHERE path > ?1 AND path < ?1 || char(127) AND instr(path, ?2) != 1 LIMIT 1"
    if not call.catalog.value(others, journals, own):
        return
    since = (call.now() - timedelta(call.settings.undo_days)).timestamp()
    for persona, id in call.catalog.rows(_RETURNED, since, own):
        with suppress(NianlunError), replace(call, actor=_SYNC, persona=persona).change("merge") as change:
            if (entry := change.find(persona, id)) and _removed(call, entry):
                change.remove(entry)


def _keep_local_files_local(call: Call) -> None:
    """Syncthing marks its folders with `.stfolder`. It must not carry the lock or half-made changes across."""
    root = call.store.root
    if (root / ".stfolder").exists():
        with suppress(NianlunError, OSError):
            lines = (call.store.read_page(".stignore") or "").splitlines()
            if missing := [line for line in _LOCAL_ONLY if line not in lines]:
                write_whole(root / ".stignore", "\n".join([*missing, *lines, ""]).encode())


def _merge_journal(call: Call, change: Transaction, path: str) -> None:
    """Only an erasure or a restore rewrites another device's journal. The sweep then clears what comes back."""
    original = layout.original_of(path)
    lines: dict[object, bytes] = {}
    for line in (*journal.read_lines(call.store.root, original), *journal.read_lines(call.store.root, path)):
        parsed = journal.parse_line(line)
        lines.setdefault(parsed.id if parsed else line, line.rstrip(b"\n") + b"\n")
    change.write_file(original, b"".join(lines.values()))
    call.catalog.rows("UPDATE changes SET path = ? WHERE path = ?", original, path)


def _edges(call: Call, target: str, parents: Mapping[str, str]) -> list[_Edge]:
    """Each revision after its parent: those of `parents`, then the journal's in the order of their time."""
    query = "SELECT parent, after FROM steps JOIN changes USING (serial) WHERE target = ? ORDER BY at, serial"
    return [*((parent, rev) for rev, parent in parents.items()), *call.catalog.rows(query, target)]


def _leads(edges: Sequence[_Edge], start: str | None, end: str | None) -> bool:
    reached, size = {start}, 0
    while len(reached) > size:
        size = len(reached)
        reached |= {after for parent, after in edges if parent in reached and parent}
    return end in reached


def _newer(call: Call, target: str, ours: str | None, theirs: str | None, parents: Mapping[str, str]) -> str | None:
    """ "ours" or "theirs", whichever grew out of the other; None when they went separate ways."""
    edges = _edges(call, target, parents)
    forward, backward = _leads(edges, ours, theirs), _leads(edges, theirs, ours)
    if forward and backward:
        # An undo led back to an earlier revision, so the last step decides.
        return "theirs" if edges and edges[-1][1] == theirs else "ours"
    return "theirs" if forward else "ours" if backward else None


def _removed(call: Call, entry: Entry) -> bool:
    """Whether some device took this very revision out on purpose. Mere absence proves nothing."""
    return _edges(call, entry.id, {})[-1:] == [(entry.rev, None)]


def _read(call: Call, path: str, text: str) -> tuple[list[Entry], list[str]]:
    """A file's entries and its other lines."""
    origin, lines = layout.origin_of(path), markdown.split_lines(text)
    assert origin
    parsed = markdown.parse(lines, origin, path, call.now())
    if parsed.problem:
        raise parsed.problem
    return [item.entry for item in parsed.items], [line.rstrip() for line in markdown.prose(lines, parsed.items)]


def _merge_entries(call: Call, change: Transaction, path: str, text: str) -> None:
    original = layout.original_of(path)
    entries, prose = _read(call, path, text)
    kept, kept_prose = _read(call, original, read_text(call.store.root / original) or "")
    call.catalog.rows("DELETE FROM entries WHERE path = ?", path)
    for theirs in entries:
        if "erased" not in call.catalog.buried(theirs.id):
            _merge_entry(call, change, theirs)
    only_ours = _absent_from(entries, kept)
    for id in _absent_from(kept, entries):
        if arrived := change.find(call.persona, id):
            _merge_twin(call, change, arrived, only_ours)
    for theirs in entries:
        _settle_successors(call, change, theirs)
    for ours in only_ours.values():
        erased = "erased" in call.catalog.buried(ours.id)
        # A hand-typed line that the other device erased goes by a second id here.
        present = change.find(call.persona, "h" + digest(ours.id) if erased else ours.id)
        if present and (erased or _removed(call, present)):
            change.remove(present)
    if lost := [line for line in prose if line.strip() and line not in kept_prose and not line.startswith("# ")]:
        change.append_prose(original, "\n".join(lost))


def _absent_from(these: list[Entry], those: list[Entry]) -> dict[str, Entry]:
    ids = {entry.id for entry in these}
    return {entry.id: entry for entry in those if entry.id not in ids}


def _merge_entry(call: Call, change: Transaction, theirs: Entry) -> None:
    ours = change.find(call.persona, theirs.id)
    if not ours:
        if not _removed(call, theirs):
            change.put(replace(theirs, rev=""))
        return
    if ours.rev == theirs.rev:
        return
    newer = _newer(call, ours.id, ours.rev, theirs.rev, {ours.rev: ours.parent, theirs.rev: theirs.parent})
    if newer == "theirs":
        change.put(replace(theirs, rev=ours.rev))
    elif newer is None and ours.kind != "proposal":
        _reconcile(call, change, ours, theirs)


def _reconcile(call: Call, change: Transaction, ours: Entry, theirs: Entry) -> None:
    """Both devices changed the entry. What only adds up is added up; the owner decides the rest."""
    base = _last_shared(call, ours, theirs)
    settled = [_substance(entry) for entry in (ours, base) if entry]
    # What one device put away stays away until the owner says otherwise.
    put_away = theirs.state not in LIVE and ours.state in LIVE
    swap = _substance(theirs) not in settled and (put_away or (base and _substance(ours) == _substance(base)))
    kept, other = (theirs, ours) if swap else (ours, theirs)
    change.put(replace(_added_up(kept, other), rev=ours.rev))
    if _substance(other) in [_substance(entry) for entry in (kept, base) if entry]:
        return
    # Ids that follow from the content, so that two devices that merge at once make one proposal between them.
    name = digest(f"{other.id}{other.rev}")
    twin = replace(other, id=f"m{name}", rev="")
    if other.kind in MEMORY_KINDS and other.state in LIVE:
        waiting = propose_draft(call, replace(twin, replaces=kept.id), "sync.two_edits", (kept.id,), id=f"p{name}")
        # An erasure takes along each proposal whose arguments name the entry, and this one is that entry's own text.
        proposal = change.get(call.persona, waiting.id or "")
        change.put(replace(proposal, extra={**proposal.extra, "arguments": {"id": kept.id}}))
    elif (other.kind not in MEMORY_KINDS or other.text != kept.text) and not change.find(call.persona, twin.id):
        change.put(twin)


def _added_up(kept: Entry, other: Entry) -> Entry:
    sums: dict[str, Any] = {name: tuple(dict.fromkeys(getattr(kept, name) + getattr(other, name))) for name in _SETS}
    return replace(kept, repeats=max(kept.repeats, other.repeats), **sums)


def _substance(entry: Entry) -> Entry:
    """Without what two devices can both add to."""
    blank: dict[str, Any] = dict.fromkeys(_SETS, ())
    extra = {name: value for name, value in entry.extra.items() if name != "repeated_in"}
    return replace(entry, rev="", parent="", at=datetime.min, repeats=0, extra=extra, **blank)


def _last_shared(call: Call, ours: Entry, theirs: Entry) -> Entry | None:
    """The revision at which the two parted, while the journal still has it."""
    parents = {ours.rev: ours.parent, theirs.rev: theirs.parent}
    edges = _edges(call, ours.id, parents)
    for head in journal.touching(call.catalog, ours.id):
        change = journal.load(call.store.root, call.catalog, head.id)
        for step in change.steps if change else ():
            if step.target == ours.id and step.before and all(_leads(edges, step.parent, rev) for rev in parents):
                with suppress(KeyError, TypeError, ValueError):
                    return from_record(ours.persona, step.before)
    return None


def _settle_successors(call: Call, change: Transaction, theirs: Entry) -> None:
    """If each device replaced the entry with another, those two are a conflict for the owner."""
    ours = change.find(call.persona, theirs.id)
    if ours and ours.replaced_by and theirs.replaced_by and ours.replaced_by != theirs.replaced_by:
        one, other = (change.find(call.persona, id) for id in (ours.replaced_by, theirs.replaced_by))
        if one and other and one.state == other.state == "active":
            freezing.freeze(change, one, [other])


def _merge_twin(call: Call, change: Transaction, theirs: Entry, only_ours: Mapping[str, Entry]) -> None:
    """The same thing was saved or proposed on both devices, under two ids."""
    for ours in call.catalog.same_text(call.persona, theirs.text):
        if ours.id not in only_ours or _claim(ours) != _claim(theirs):
            continue
        stays, goes = sorted((ours, theirs), key=lambda entry: (entry.at, entry.id))
        change.remove(goes)
        change.put(_added_up(stays, goes))
        return


def _claim(entry: Entry) -> object:
    """Equal for two entries with one text if either can stand for both."""
    if entry.kind == "proposal" and "op" in entry.extra:
        return entry.extra
    if entry.kind not in MEMORY_KINDS or entry.kind == "conversation" or entry.state != "active" or entry.replaces:
        return entry.id
    return absolute(entry.text, entry.day), entry.kind in RECORDS and entry.day, entry.extra, _particulars(entry)


def _merge_page(call: Call, change: Transaction, path: str, theirs: str) -> None:
    ours = change.read_page(path)
    newer = "ours" if ours == theirs else _newer(call, path, page_revision(ours), page_revision(theirs), {})
    if "erased" in call.catalog.buried(path) and ours is None:
        return
    if newer == "theirs" or ours is None:
        change.write_page(path, theirs)
    elif newer is None:
        propose_operation(call, DECLARED["page.replace"], {"path": path, "text": theirs}, "sync.two_pages")


def _preview(call: Call, path: str, text: str) -> str:
    return f"{path}\n{call.mask(text)}"


@operation("page.replace", agent="never", preview=_preview)
def replace_page(call: Call, path: str, text: str) -> str:
    """What accepting the other device's text of a page does."""
    if path == layout.SETTINGS:
        parse_settings(text, path)
    elif not path.startswith("personas/") or not path.endswith(".md") or layout.origin_of(path):
        raise BadInput("erase.no_page")
    with call.change("page.replace") as change:
        change.write_page(path, text)
    return say("sync.replaced", path=path)
