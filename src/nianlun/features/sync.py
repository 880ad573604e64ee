"""Merging the conflict copies that a sync tool leaves when two devices changed one file.

Nianlun does no syncing itself. Entries are merged by id, and the journals of all devices tell which of two
revisions came from the other.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from nianlun.features.call import Call
from nianlun.features.operation import DECLARED, operation
from nianlun.features.proposals import propose_draft, propose_operation
from nianlun.model.actor import Actor
from nianlun.model.entry import MEMORY_KINDS, Entry, digest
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
        own = replace(call, actor=Actor("owner", "sync"), persona=persona)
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
    return merged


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


def _newer(call: Call, target: str, ours: str | None, theirs: str | None, parents: dict[str, str]) -> str | None:
    """ "ours" or "theirs", whichever grew out of the other; None when they went separate ways."""
    query = "SELECT parent, after FROM steps JOIN changes USING (serial) WHERE target = ? ORDER BY at, serial"
    steps = call.catalog.rows(query, target)
    edges = [*steps, *((parent, rev) for rev, parent in parents.items() if parent)]

    def leads(start: str | None, end: str | None) -> bool:
        reached, size = {start}, 0
        while len(reached) > size:
            size = len(reached)
            reached |= {after for parent, after in edges if parent in reached and parent}
        return end in reached

    forward, backward = leads(ours, theirs), leads(theirs, ours)
    if forward and backward:
        # An undo led back to an earlier revision, so the last step decides.
        return "theirs" if steps and steps[-1][1] == theirs else "ours"
    return "theirs" if forward else "ours" if backward else None


def _removed(call: Call, entry: Entry) -> bool:
    """Whether some device took this very revision out on purpose. Mere absence proves nothing."""
    query = "SELECT parent, after FROM steps JOIN changes USING (serial) WHERE target = ? ORDER BY at DESC, serial DESC"
    return call.catalog.rows(f"{query} LIMIT 1", entry.id) == [(entry.rev, None)]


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
    for ours in _absent_from(entries, kept):
        erased = "erased" in call.catalog.buried(ours.id)
        # A hand-typed line that the other device erased goes by a second id here.
        present = change.find(call.persona, "h" + digest(ours.id) if erased else ours.id)
        if present and (erased or _removed(call, present)):
            change.remove(present)
    if lost := [line for line in prose if line.strip() and line not in kept_prose and not line.startswith("# ")]:
        change.append_prose(original, "\n".join(lost))


def _absent_from(entries: list[Entry], kept: list[Entry]) -> Iterator[Entry]:
    ids = {entry.id for entry in entries}
    return (entry for entry in kept if entry.id not in ids)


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
    sums = {name: tuple(dict.fromkeys((*getattr(ours, name), *getattr(theirs, name)))) for name in _SETS}
    ours = change.put(replace(ours, repeats=max(ours.repeats, theirs.repeats), **sums))  # type: ignore[arg-type]
    alike = {name: getattr(ours, name) for name in (*_SETS, "repeats", "rev", "parent", "at")}
    if replace(theirs, **alike) == ours:
        return
    # Ids that follow from the content, so that two devices that merge at once make one proposal between them.
    name = digest(f"{theirs.id}{theirs.rev}")
    if ours.kind in MEMORY_KINDS:
        other = replace(theirs, id=f"m{name}", rev="", replaces=ours.id)
        propose_draft(call, other, "sync.two_edits", (ours.id,), id=f"p{name}")
    elif not change.find(call.persona, f"m{name}"):
        change.put(replace(theirs, id=f"m{name}", rev=""))


def _merge_page(call: Call, change: Transaction, path: str, theirs: str) -> None:
    ours = change.read_page(path)
    newer = "ours" if ours == theirs else _newer(call, path, page_revision(ours), page_revision(theirs), {})
    if "erased" in call.catalog.buried(path) and ours is None:
        return
    if newer == "theirs" or ours is None:
        change.write_page(path, theirs)
    elif newer is None:
        propose_operation(call, DECLARED["page.replace"], {"path": path, "text": theirs}, "sync.two_pages")


@operation("page.replace", agent="never")
def replace_page(call: Call, path: str, text: str) -> str:
    """What accepting the other device's text of a page does."""
    if path == layout.SETTINGS:
        parse_settings(text, path)
    elif not path.startswith("personas/") or not path.endswith(".md") or layout.origin_of(path):
        raise BadInput("erase.no_page")
    with call.change("page.replace") as change:
        change.write_page(path, text)
    return say("sync.replaced", path=path)
