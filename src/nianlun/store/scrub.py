"""Taking erased text out of a folder that is laid out as a vault: the vault itself, or a backup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from nianlun.model.entry import Entry, from_record, metadata, strings_in
from nianlun.model.errors import StorageError
from nianlun.store import journal, layout, markdown
from nianlun.store.commit import UNSAVED
from nianlun.store.files import decode
from nianlun.store.journal import Change, Step
from nianlun.store.snapshots import vault_files

GAP = "[…]"
ids_in = re.compile(r'"(?:id|target)":"(\w+)"').findall


@dataclass(frozen=True)
class Erasure:
    persona: str
    # Ids of entries, paths of pages, and paths of whole folders.
    keys: frozenset[str]
    texts: frozenset[str] = frozenset()
    # Entries and pages that repeat a text and stay. None spares them all: only proposals are copies then.
    spared: frozenset[str] | None = None

    @cached_property
    def _any_text(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self.texts, key=len, reverse=True))) or "(?!)")

    @cached_property
    def _any_trace(self) -> re.Pattern[str]:
        """Matches a file that may hold a text, however JSON or Markdown has escaped it."""
        pieces = [max(re.split(r'[\s"\\<>&*_\x00-\x1f\x7f-]', text), key=len) for text in self.texts]
        return re.compile("|".join(map(re.escape, [*pieces, *self._paths])) or "(?!)")

    @cached_property
    def _paths(self) -> tuple[str, ...]:
        return tuple(key for key in self.keys if "/" in key)

    def may_touch(self, text: str) -> bool:
        return bool(self._any_trace.search(text)) or not self.keys.isdisjoint(ids_in(text))

    def covers(self, key: str) -> bool:
        return key in self.keys or any(key.startswith(f"{path}/") for path in self._paths)

    def holds(self, value: Any) -> bool:
        return any(self._any_text.search(text) for text in strings_in(value))

    def spares(self, key: str) -> bool:
        return self.spared is None or key in self.spared

    def cut(self, text: str) -> str:
        return self._any_text.sub(GAP, text)

    def entry(self, entry: Entry) -> Entry | None:
        """What remains of the entry."""
        if entry.id in self.keys:
            return None
        if entry.persona != self.persona:
            return entry
        if entry.kind == "proposal":
            about = not self.keys.isdisjoint(strings_in(entry.extra.get("arguments")))
            return None if about or self.holds([entry.text, metadata(entry)]) else entry
        if self.spared is not None and self.holds(entry.quote):
            entry = replace(entry, quote=None)
        return entry if self.spares(entry.id) or not self.holds([entry.text, metadata(entry)]) else None

    def page(self, path: str, text: str) -> str | None:
        if self.covers(layout.original_of(path)):
            return None
        own = path.startswith(layout.persona_path(self.persona) + "/")
        return self.cut(text) if own and not self.spares(path) else text

    def step(self, step: Step) -> Step:
        if self.covers(step.target) or (step.persona and self.covers(layout.persona_path(step.persona))):
            return journal.without_payload(step)
        if step.sort == "entry" and step.before:
            before = from_record(step.persona, step.before)
            return step if self.entry(before) == before else journal.without_payload(step)
        if step.sort == "page":
            old, written = (text and self.page(step.target, text) for text in (step.before, step.written))
            return replace(step, before=old, written=written)
        return step

    def change(self, change: Change) -> Change:
        # The reason for a change is often the user's words about what it touched.
        why = "" if any(self.covers(step.target) for step in change.steps) else self.cut(change.why)
        return replace(change, why=why, steps=tuple(map(self.step, change.steps)))


def _texts(root: Path) -> Iterator[tuple[str, str, str]]:
    """Each file that Nianlun may have put text in, with its text and its encoding."""
    for path in vault_files(root):
        if path.startswith(("personas/", "archive/", "presets/", layout.OWN)):
            data = (root / path).read_bytes()
            try:
                yield path, *decode(data, path)
            except StorageError:
                yield path, data.decode("utf-8", "surrogateescape"), "utf-8"


def _items(path: str, lines: list[str]) -> list[markdown.Item]:
    origin = layout.origin_of(path)
    return markdown.parse(lines, origin, path, datetime.now(UTC)).items if origin else []


def copies(root: Path, ids: frozenset[str]) -> Iterator[Entry]:
    """Every revision of these entries that the folder still holds, in its files or its journal."""
    for path, text, _ in _texts(root):
        if ids.isdisjoint(ids_in(text)):
            continue
        yield from (item.entry for item in _items(path, markdown.split_lines(text)) if item.entry.id in ids)
        lines = journal.read_lines(root, path) if path.startswith(layout.JOURNAL) else ()
        for change in filter(None, map(journal.parse_line, lines)):
            yield from (from_record(s.persona, s.before) for s in change.steps if s.target in ids and s.before)


def scrubbed(root: Path, erasure: Erasure, *, live: bool) -> dict[str, bytes | None]:
    """The new bytes of each file that has to change; None for one that has to go."""
    changes: dict[str, bytes | None] = {}
    for path, text, encoding in _texts(root):
        new: str | None = text
        if erasure.covers(layout.original_of(path)):
            new = None
        elif not erasure.may_touch(text):
            continue
        elif path.startswith(layout.JOURNAL):
            lines = journal.read_lines(root, path)
            lines = [
                line
                for line in lines
                if journal.parse_line(line) or not erasure.may_touch(line.decode(errors="replace"))
            ]
            new = journal.rewritten(lines, erasure.change).decode(encoding, "surrogateescape")
        elif path.startswith(UNSAVED):
            new = None
        elif layout.origin_of(path):
            new = _scrub_entries(path, text, erasure, live=live and layout.original_of(path) == path)
        else:
            new = erasure.page(path, text)
        if new != text:
            changes[path] = None if new is None else new.encode(encoding, "surrogateescape")
    return changes


def _scrub_entries(path: str, text: str, erasure: Erasure, *, live: bool) -> str:
    lines = markdown.split_lines(text)
    in_items: set[int] = set()
    for item in _items(path, lines):
        in_items.update(range(item.start, item.end))
        remains = erasure.entry(item.entry)
        # In the vault itself, an unstamped line that is still there was typed again since.
        if remains != item.entry and (item.stamped or not live):
            newline = "\r\n" if lines[item.start].endswith("\r\n") else "\n"
            lines[item.start : item.end] = [""] * (item.end - item.start)
            lines[item.start] = markdown.render(remains, bullet=item.bullet, newline=newline) if remains else ""
    return "".join(line if index in in_items else erasure.page(path, line) or "" for index, line in enumerate(lines))
