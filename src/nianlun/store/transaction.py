"""One change to the vault. Audit, undo and the catalog all follow from what passes through here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from nianlun.language.secrets import find_secret, mask
from nianlun.model import limits
from nianlun.model.actor import Actor
from nianlun.model.entry import Entry, digest, metadata, new_id, revision, strings_in, to_record
from nianlun.model.errors import BadInput, Changed, NotFound, Refused
from nianlun.model.settings import Settings
from nianlun.store import journal, layout, scan
from nianlun.store.catalog import Catalog, Row
from nianlun.store.commit import Write, commit
from nianlun.store.document import Document
from nianlun.store.files import decode, read_bytes, signature_of
from nianlun.store.journal import Burial, Change, Sort, Step

_NEVER_TEXT = frozenset(("id", "at", "state", "by"))


def page_revision(text: str | None) -> str | None:
    return None if text is None else digest(text, 8)


def _masked(value: Any, patterns: Sequence[str]) -> Any:
    if isinstance(value, str):
        return mask(value, patterns)
    if isinstance(value, dict):
        return {name: item if name in _NEVER_TEXT else _masked(item, patterns) for name, item in value.items()}
    return [_masked(item, patterns) for item in value] if isinstance(value, list | tuple) else value


class Transaction:
    """Staged entries show in the catalog at once; the files change only when the whole is committed."""

    def __init__(
        self,
        root: Path,
        catalog: Catalog,
        settings: Settings,
        now: datetime,
        actor: Actor,
        persona: str,
        op: str,
    ) -> None:
        self.id = new_id().replace("m", "c", 1)
        self.now = now
        self.op = op
        self.why = ""
        self.undoes: str | None = None
        # An erasure keeps no earlier state, and so cannot be undone.
        self.final = False
        # Run once the change is committed and the lock is free.
        self.afterwards: list[Callable[[], object]] = []
        # The row numbers above this one may yet be rolled back.
        self.counter = catalog.counter()
        self._root, self._catalog, self._settings = root, catalog, settings
        self._actor, self._persona = actor, persona
        self._documents: dict[str, Document] = {}
        # Files where lines share an id. Only reading them again tells what they hold after a change.
        self._tangled: set[str] = set()
        self._open_parts: dict[str, str] = {}
        self._files: dict[str, Write] = {}
        self._moves: list[tuple[str, str]] = []
        self._steps: dict[tuple[str, str], Step] = {}
        self.tombstones: list[tuple[str, Burial]] = []

    def screen(self, text: str, limit: int = limits.ENTRY_CHARS) -> None:
        """Refuse text that must not reach a file. The refusal never repeats the text."""
        if len(text) > limit:
            raise Refused("store.too_long", length=len(text), limit=limit)
        try:
            text.encode()
        except UnicodeEncodeError:
            raise Refused("store.broken_text") from None
        if sort := find_secret(text, self._settings.secret_patterns):
            raise Refused("store.secret", what=sort)

    def _screen_entry(self, entry: Entry, meta: dict[str, Any], old: Entry | None) -> None:
        # A secret that was pasted in by hand must not stop its entry from being archived or mended.
        known = set(strings_in(to_record(old))) if old else ()
        for text in strings_in([entry.text, *(meta[name] for name in meta if name not in _NEVER_TEXT)]):
            if text not in known:
                self.screen(text, limits.PAGE_CHARS if entry.kind == "proposal" else limits.ENTRY_CHARS)

    def find(self, persona: str, id: str) -> Entry | None:
        """The entry as its file has it now, even if it was edited a moment ago."""
        row = self._current(persona, id)
        return row.entry if row else None

    def get(self, persona: str, id: str) -> Entry:
        if entry := self.find(persona, id):
            return entry
        raise NotFound("store.no_entry", id=mask(id[:40]))

    def put(self, entry: Entry) -> Entry:
        """Add an entry, or store a new revision of the one that it was derived from with `replace`."""
        row = self._current(entry.persona, entry.id)
        old = row.entry if row else None
        if entry.rev != (old.rev if old else ""):
            raise Changed("store.changed", what=entry.id)
        if not entry.text.strip():
            raise BadInput("writing.empty")
        meta = metadata(entry)
        rev = revision(entry.kind, entry.text, meta)
        if old and rev == old.rev:
            return old
        self._screen_entry(entry, meta, old)
        entry = replace(entry, rev=rev, parent=old.rev if old else "")
        stem = layout.stem_for(entry)
        if row and stem == layout.stem_for(row.entry):
            self._change_lines(row, entry)
            path = row.path
        else:
            if row:
                self._change_lines(row, None)
            path = self._open_part(stem)
            self._documents[path].append(entry, meta)
        self._catalog.add(entry, path, meta)
        self._note("entry", entry.id, entry.persona, to_record(old) if old else None, entry.parent or None, rev)
        return entry

    def remove(self, entry: Entry) -> None:
        """Take the entry out of its file. The journal keeps it, so this is not yet an erasure."""
        row = self._current(entry.persona, entry.id)
        if not row or row.entry.rev != entry.rev:
            raise Changed("store.changed", what=entry.id)
        self._change_lines(row, None)
        self._note("entry", entry.id, entry.persona, to_record(entry), entry.rev, None)

    def adopt(self, path: str, text: str) -> list[Entry]:
        """Create a file of entries with exactly this text, prose and hand-typed lines included."""
        origin = layout.origin_of(path)
        if not origin or path in self._documents or layout.inside(self._root, path).exists():
            raise Refused("store.exists", path=path)
        self.screen(text, limits.VAULT_FILE_BYTES)
        document = Document(self._root, path, origin, self.now, text)
        entries = document.entries()
        if any(self._catalog.row(entry.persona, entry.id) or self._catalog.buried(entry.id) for entry in entries):
            raise Refused("store.exists", path=path)
        self._documents[path] = document
        for entry in entries:
            self._catalog.add(entry, path, metadata(entry))
            self._note("entry", entry.id, entry.persona, None, None, entry.rev)
        return entries

    def append_prose(self, path: str, text: str) -> None:
        """Add lines that are not entries to a file of entries."""
        self._document(path).append_prose(text)

    def read_page(self, path: str) -> str | None:
        data = self._file(path).after
        return None if data is None else decode(data, path)[0]

    def write_page(self, path: str, text: str | None) -> None:
        """Create, replace or, with None, delete a page."""
        old = self.read_page(path)
        if text == old:
            return
        if text is not None:
            self.screen(path)
            # The settings hold the owner's secret patterns, which can match themselves.
            if path != layout.SETTINGS:
                self.screen(text, limits.PAGE_CHARS)
        self.write_file(path, None if text is None else text.encode())
        self._note("page", path, "", old, page_revision(old), page_revision(text))
        if layout.has_versions(path):
            self._steps["", path] = replace(self._steps["", path], written=text)

    def append_page(self, path: str, text: str) -> None:
        """The journal keeps only the earlier length, so many appends to a long page stay cheap."""
        old = self.read_page(path)
        first = ("", path) not in self._steps
        self.write_page(path, (old or "") + text)
        if old and text and first:
            self._steps["", path] = replace(self._steps["", path], sort="append", before=len(old))

    def note_restore(self, way_back: str) -> None:
        """The files were replaced from a backup, and restoring the backup `way_back` undoes that."""
        self._note("backup", way_back, "", None, self.id, "restored")

    def write_file(self, path: str, data: bytes | None) -> None:
        """Replace bytes with no step in the journal: for the journal's own upkeep, merges and erasure."""
        self._files[path] = replace(self._file(path), after=data)

    def move(self, source: str, target: str) -> None:
        """Rename a page or a whole folder, after every write of this transaction."""
        layout.inside(self._root, source)
        if layout.inside(self._root, target).exists():
            raise Refused("store.exists", path=target)
        self._moves.append((source, target))
        self._note("move", source, "", None, None, target)

    def bury(self, key: str, why: Burial) -> None:
        """Leave a tombstone on an id, a page's path or a text's mark."""
        self.tombstones.append((key, why))

    def _file(self, path: str) -> Write:
        if path not in self._files:
            data = read_bytes(layout.inside(self._root, path), journal.FILE_BYTES)
            self._files[path] = Write(path, data, data)
        return self._files[path]

    def _note(self, sort: Sort, target: str, persona: str, before: Any, parent: str | None, after: str | None) -> None:
        first = self._steps.get((persona, target))
        if first:
            self._steps[persona, target] = replace(first, after=after)
        else:
            before = _masked(before, self._settings.secret_patterns) if target != layout.SETTINGS else before
            self._steps[persona, target] = Step(sort, target, persona, before, after, parent)

    def _current(self, persona: str, id: str) -> Row | None:
        row = self._catalog.row(persona, id)
        if row and row.path not in self._documents and self._freshen(row.path):
            return self._catalog.row(persona, id)
        return row

    def _freshen(self, path: str) -> bool:
        known = self._catalog.value("SELECT signature FROM files WHERE path = ?", path)
        if stale := known != signature_of(self._root / path):
            scan.read_in(self._root, self._catalog, [path], self.now.tzinfo)
        return bool(stale)

    def _document(self, path: str) -> Document:
        if path not in self._documents:
            origin = layout.origin_of(path)
            assert origin
            layout.inside(self._root, path)
            self._freshen(path)
            self._documents[path] = Document(self._root, path, origin, self.now)
        return self._documents[path]

    def _change_lines(self, row: Row, new: Entry | None) -> None:
        old, identity = row.entry, partial(scan.identity, self._catalog)
        own = layout.persona_path(old.persona) + "/"
        copies = [path for (path,) in self._catalog.rows("SELECT path FROM copies WHERE id = ?", old.id)]
        copies = [path for path in copies if path.startswith(own)]
        for path in dict.fromkeys([row.path, *copies]):
            self._document(path).change(old, new if path == row.path else None, identity)
            if path in copies and not new:
                self._document(path).separate(old, identity)
        self._tangled.update(copies)
        self._catalog.rows("DELETE FROM entries WHERE id = ? AND persona = ?", old.id, old.persona)

    def _open_part(self, stem: str) -> str:
        """The last part of this file if it is sound and has room, else a new one."""
        path = self._open_parts.get(stem) or layout.part_path(stem, self._last_part(stem))
        while True:
            if path not in self._documents:
                self._freshen(path)
                sound = not self._catalog.value("SELECT problem FROM files WHERE path = ?", path)
            else:
                sound = True
            if sound and self._document(path).size < layout.ROLL_OVER_BYTES:
                self._open_parts[stem] = path
                return path
            path = layout.part_path(stem, layout.split_part(path)[1] + 1)

    def _last_part(self, stem: str) -> int:
        return int(self._catalog.value("SELECT max(part) FROM files WHERE stem = ?", stem) or 1)

    def commit(self, device: str) -> None:
        writes = [Write(path, document.before, document.after()) for path, document in self._documents.items()]
        writes = [write for write in (*writes, *self._files.values()) if write.before != write.after]
        self._check_quota(writes)
        change = self._change()
        line = None
        if change.steps or change.tombstones:
            line = self._journal_write(device, change)
            writes = [*(write for write in writes if write.path != line.path), line]
            journal.record(self._catalog, change, line.path)
        if not writes:
            return
        commit(self._root, writes, self._moves)
        for path in [*self._documents, *([line.path] if line else [])]:
            scan.note_file(self._root, self._catalog, path)
        # These were replaced as bytes, so the catalog has yet to see what they hold.
        unread = [write.path for write in self._files.values() if write.before != write.after]
        unread = scan.stale_files(self._root, self._catalog) if self._moves else list(filter(scan.is_watched, unread))
        scan.read_in(self._root, self._catalog, {*unread, *self._tangled}, self.now.tzinfo)

    def _change(self) -> Change:
        steps = tuple(
            journal.without_payload(step) if self.final else step
            for step in self._steps.values()
            if step.after != step.parent
        )
        why = mask(self.why, self._settings.secret_patterns)
        return Change(
            self.id,
            self.now,
            self._actor,
            self._persona,
            self.op,
            why,
            self.undoes,
            steps,
            tuple(self.tombstones),
        )

    def _journal_write(self, device: str, change: Change) -> Write:
        stem = f"{layout.JOURNAL}/{device}/{self.now:%Y-%m}"
        part = self._last_part(stem)
        while True:
            path = layout.part_path(stem, part, ".jsonl")
            if path not in self._files:
                self._freshen(path)
            closed = "SELECT size >= ? OR problem IS NOT NULL FROM files WHERE path = ?"
            if not self._catalog.value(closed, layout.ROLL_OVER_BYTES, path):
                break
            part += 1
        write = self._file(path)
        lines = (write.after or b"").rstrip(b"\n")
        return replace(write, after=(lines and lines + b"\n") + journal.to_line(change))

    def _check_quota(self, writes: Sequence[Write]) -> None:
        """Only additions are refused, so a full vault can still be tidied and its quota raised."""
        adds = any(step.parent is None and step.sort != "move" for step in self._steps.values())
        if adds and not self.undoes:
            growth = sum(len(write.after or b"") - len(write.before or b"") for write in writes)
            quota = self._settings.quota_mb
            if self._catalog.value("SELECT total(size) FROM files") + growth > quota * 2**20:
                raise Refused("store.quota", mb=quota, more=quota * 2)
