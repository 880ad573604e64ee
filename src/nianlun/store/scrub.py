"""Taking erased text out of a folder that is laid out as a vault: the vault itself, or a backup."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from nianlun.model.entry import Entry, from_record, metadata, strings_in, to_json
from nianlun.model.errors import StorageError
from nianlun.store import journal, layout, markdown
from nianlun.store.catalog import text_mark
from nianlun.store.commit import UNSAVED
from nianlun.store.files import decode
from nianlun.store.journal import Change, Step
from nianlun.store.snapshots import contents, vault_files

# Unlike square brackets, this leaves front matter valid YAML and is no Markdown link.
GAP = "(…)"
ids_in = re.compile(r'"(?:id|target)": ?"(\w+)"').findall
_NOT_SAID = frozenset(("id", "at", "state", "by", "chat"))


def is_telling(text: str) -> bool:
    """Four Chinese characters or eight letters. A shorter text, such as 是的, stands in half the vault."""
    return len(text) >= 8 or sum(1 if character.isascii() else 2 for character in text) >= 8


def said_in(entry: Entry) -> list[Any]:
    """The entry's text and the fields that can repeat one, less its quote."""
    return [entry.text, *_values({**metadata(entry), "quote": None})]


def _values(fields: dict[str, Any]) -> Iterator[Any]:
    for name, value in fields.items():
        if name not in _NOT_SAID:
            yield from _values(value) if isinstance(value, dict) else [value]


def _in_any_case(text: str) -> str:
    return re.escape(text) if text.lower() == text.upper() else f"(?i:{re.escape(text)})"


def _any_of(texts: Iterable[str]) -> re.Pattern[str]:
    """A short text does not match inside a word or a number."""
    choices = (
        rf"(?<![0-9A-Za-z]){_in_any_case(text)}(?![0-9A-Za-z])"
        if text.isascii() and not is_telling(text)
        else _in_any_case(text)
        for text in sorted(texts, key=len, reverse=True)
    )
    return re.compile("|".join(choices) or "(?!)")


@dataclass(frozen=True)
class Erasure:
    persona: str
    # Ids of entries, paths of pages, and paths of whole folders.
    keys: frozenset[str]
    texts: frozenset[str] = frozenset()
    # Entries and pages that repeat a text and stay. None spares them all: only proposals are copies then.
    spared: frozenset[str] | None = None
    # Pages that the owner chose to have the texts cut from.
    chosen: frozenset[str] = frozenset()

    @cached_property
    def _any_text(self) -> re.Pattern[str]:
        return _any_of(self.texts)

    @cached_property
    def _telling_text(self) -> re.Pattern[str]:
        return _any_of(filter(is_telling, self.texts))

    @cached_property
    def _any_trace(self) -> re.Pattern[str]:
        """Matches a file that may hold a text, however JSON or Markdown has escaped it."""
        pieces = [max(re.split(r'[\s"\\<>&*_\x00-\x1f\x7f\ufeff-]', text), key=len) for text in self.texts]
        names = [to_json({"persona": path.partition("/")[2]})[1:-1] for path in self._paths]
        return re.compile("|".join([*map(_in_any_case, pieces), *map(re.escape, [*self._paths, *names])]) or "(?!)")

    @cached_property
    def _paths(self) -> tuple[str, ...]:
        return tuple(key for key in self.keys if "/" in key)

    def may_touch(self, text: str) -> bool:
        return bool(self._any_trace.search(text)) or not self.keys.isdisjoint(ids_in(text))

    def covers(self, key: str) -> bool:
        return key in self.keys or any(key.startswith(f"{path}/") for path in self._paths)

    def holds(self, value: Any) -> bool:
        """Enough to show it to the owner as a repeat."""
        return any(self._any_text.search(text) for text in strings_in(value))

    def is_copied_in(self, value: Any) -> bool:
        """Enough to clear it unasked: more than a chance match."""
        return any(self._any_text.fullmatch(text) or self._telling_text.search(text) for text in strings_in(value))

    def spares(self, key: str) -> bool:
        return self.spared is None or key in self.spared

    def entry(self, entry: Entry, *, live: bool = False) -> Entry | None:
        """What remains of the entry. In the vault itself, a memory goes only by its id."""
        if entry.id in self.keys:
            return None
        if entry.persona != self.persona:
            return entry
        if entry.kind == "proposal":
            about = not self.keys.isdisjoint(strings_in(entry.extra.get("arguments")))
            return None if about or self.is_copied_in(said_in(entry)) else entry
        if self.spared is not None and self.is_copied_in(entry.quote):
            entry = replace(entry, quote=None)
        return entry if live or self.spares(entry.id) or not self.is_copied_in(said_in(entry)) else None

    def page(self, path: str, text: str) -> str | None:
        if self.covers(layout.original_of(path)):
            return None
        if not path.startswith(layout.persona_path(self.persona) + "/") or self.spares(path):
            return text
        return (self._any_text if path in self.chosen else self._telling_text).sub(GAP, text)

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

    @cached_property
    def _lines(self) -> dict[bytes, bytes]:
        """A large import is one line of the journal, and every backup has it."""
        return {}

    def line(self, line: bytes) -> bytes:
        """What remains of a line of the journal."""
        if line not in self._lines and self.may_touch(line.decode(errors="replace")):
            self._lines[line] = journal.rewritten([line], self.change, keep_damaged=False)
        return self._lines.get(line, line)

    def change(self, change: Change) -> Change:
        steps = tuple(map(self.step, change.steps))
        # The reason for a change is often the user's words about what it touched.
        touched = steps != change.steps or any(self.covers(step.target) for step in steps)
        return replace(change, why="" if touched or self.is_copied_in(change.why) else change.why, steps=steps)


def _files(root: Path, seen: set[tuple[str, int]]) -> Iterator[tuple[str, str, str, tuple[str, int]]]:
    """Each file that may hold text, with its text, its encoding and its key in `seen`.

    Backups are mostly alike, so a file that `seen` has from another is passed over.
    """
    for path in vault_files(root):
        data = contents(root, path)
        if (key := (path, hash(data))) not in seen:
            try:
                yield path, *decode(data, path), key
            except StorageError:
                yield path, data.decode("utf-8", "surrogateescape"), "utf-8", key


def _items(path: str, lines: list[str]) -> list[markdown.Item]:
    origin = layout.origin_of(layout.before_removal(path))
    return markdown.parse(lines, origin, path, datetime.now(UTC)).items if origin else []


def copies(roots: Iterable[Path], ids: frozenset[str], present: set[str]) -> Iterator[Entry]:
    """Every revision of these entries that the folders still hold, in their files or their journals.

    `ids` may hold the marks of texts too, which find a twin that was merged away and so is no longer `present`.
    """
    seen: set[tuple[str, int]] = set()
    any_typed = any(id.startswith("h") for id in ids)
    for root in roots:
        for path, text, _, key in _files(root, seen):
            seen.add(key)
            held = ids_in(text)
            named = not ids.isdisjoint(held) or (any_typed and markdown.may_hold_typed(text.splitlines()))
            if not named and (path.startswith(layout.OWN) or present.issuperset(held)):
                continue
            for entry in (item.entry for item in _items(path, markdown.split_lines(text))):
                if entry.id in ids or (entry.id not in present and text_mark(entry.text) in ids):
                    yield entry
            lines = journal.read_lines(root, path) if path.startswith(layout.JOURNAL) else ()
            for change in filter(None, map(journal.parse_line, lines)):
                steps = (step for step in change.steps if step.sort == "entry" and step.target in ids and step.before)
                yield from (from_record(step.persona, step.before) for step in steps)


def scrubbed(root: Path, erasure: Erasure, clean: set[tuple[str, int]], *, live: bool) -> dict[str, bytes | None]:
    """The new bytes of each file that has to change; None for one that has to go.

    `clean` collects the files that hold no trace, for the next folder of the same erasure.
    """
    changes: dict[str, bytes | None] = {}
    for path, text, encoding, key in _files(root, clean):
        # A backup may be from a time when the persona was removed.
        page = path if live else layout.before_removal(path)
        new: str | None = text
        # Only a page is followed there: a removed persona of the same name can be another one.
        if erasure.covers(layout.original_of(path)) or page in erasure.keys:
            new = None
        elif not erasure.may_touch(text):
            if layout.before_removal(path) == path:
                clean.add(key)
        elif path.startswith(layout.JOURNAL):
            lines = journal.read_lines(root, path)
            new = b"".join(map(erasure.line, lines)).decode(encoding, "surrogateescape")
        elif path.startswith(UNSAVED):
            new = None
        elif layout.origin_of(layout.before_removal(path)):
            new = _scrub_entries(page, text, erasure, live=live and layout.original_of(path) == path)
        elif not erasure.covers(page):
            new = erasure.page(page, text)
        if new != text:
            changes[path] = None if new is None else new.encode(encoding, "surrogateescape")
    return changes


def _scrub_entries(path: str, text: str, erasure: Erasure, *, live: bool) -> str:
    lines = markdown.split_lines(text)
    items = _items(path, lines)
    newline = "\r\n" if "\r\n" in text else "\n"
    for index, line in enumerate(markdown.prose(lines, items)):
        if line and (cut := erasure.page(path, line)):
            lines[index] = cut
    holes = set()
    for item in items:
        remains = erasure.entry(item.entry, live=live)
        # In the vault itself, an unstamped line that is still there was typed again since.
        if remains != item.entry and (item.stamped or not live):
            lines[item.start : item.end] = [""] * (item.end - item.start)
            if remains:
                lines[item.start] = markdown.render(remains, bullet=item.bullet, newline=newline)
            else:
                holes.add(item.start)
    return markdown.joined(lines, holes, newline)
