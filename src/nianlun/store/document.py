"""A file of entries that is being changed. Only the lines of the entries concerned are touched."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nianlun.model.entry import Entry
from nianlun.model.words import say
from nianlun.store import markdown
from nianlun.store.files import decode, read_bytes
from nianlun.store.layout import Origin, split_part
from nianlun.store.markdown import Item


def _heading(path: str, origin: Origin) -> str:
    detail = origin.project or (split_part(path)[0].rpartition("/")[2] if origin.day else "")
    return f"# {say(f'kind.{origin.kind}')} {detail}".rstrip() + "\n\n"


class Document:
    def __init__(self, root: Path, path: str, origin: Origin, now: datetime, text: str | None = None) -> None:
        """A new file starts with `text`, or else with a heading."""
        self._heading = _heading(path, origin)
        self._adopted = text is not None
        self.before = read_bytes(root / path)
        text, self._encoding = (text or self._heading, "utf-8") if self.before is None else decode(self.before, path)
        self._text = text
        self._newline = "\r\n" if "\r\n" in text[:4096] else "\n"
        self._parse: Callable[[list[str]], markdown.Parsed] = lambda lines: markdown.parse(lines, origin, path, now)
        # Appending needs no parse, so the lines are split only once an entry is changed.
        self._lines: list[str] | None = None
        # The items that are as they were read, by their text; and those that were written since, by their id.
        self._items: dict[str, list[Item]] = {}
        self._written: dict[str, Item] = {}
        self._holes: set[int] = set()
        self._appended: dict[str, str] = {}
        self.size = len(self.before or b"")

    def append(self, entry: Entry, meta: dict[str, object]) -> None:
        self._appended[entry.id] = markdown.render(entry, meta, newline=self._newline)
        self.size += len(self._appended[entry.id].encode())

    def append_prose(self, text: str) -> None:
        self._appended[f" {len(self._appended)}"] = self._newline + text + self._newline

    def change(self, old: Entry, new: Entry | None, identity: Callable[[Item], str]) -> None:
        """Put `new` where `old` stands, and drop the exact copies of `old`. `identity` gives a line's id."""
        if old.id in self._appended:
            if new:
                self._appended[old.id] = markdown.render(new, newline=self._newline)
            else:
                del self._appended[old.id]
            return
        self._split()
        copies = [item for item in self._items.get(old.text, []) if identity(item) == old.id]
        for item in [self._written.pop(old.id)] if old.id in self._written else copies:
            self._write(item, new)
            new = None

    def separate(self, old: Entry, identity: Callable[[Item], str]) -> None:
        """Stamp the lines that only share the id of `old`, which would else inherit it, or its tombstone."""
        self._split()
        for item in [item for items in self._items.values() for item in items if item.entry.id == old.id]:
            if item.entry.text != old.text:
                self._write(item, replace(item.entry, id=identity(item)))

    def _write(self, item: Item, entry: Entry | None) -> None:
        lines, alike = self._split(), self._items[item.entry.text]
        alike[:] = [other for other in alike if other is not item]
        lines[item.start : item.end] = [""] * (item.end - item.start)
        if entry and entry.id not in self._written:
            lines[item.start] = markdown.render(entry, bullet=item.bullet, newline=self._newline)
            self._written[entry.id] = item
        else:
            self._holes.add(item.start)

    def entries(self) -> list[Entry]:
        """What the file held when it was read, each id once."""
        self._split()
        found: dict[str, Entry] = {}
        for item in sorted((item for items in self._items.values() for item in items), key=lambda item: item.start):
            found.setdefault(item.entry.id, item.entry)
        return list(found.values())

    def _split(self) -> list[str]:
        if self._lines is None:
            lines = markdown.split_lines(self._text)
            parsed = self._parse(lines)
            if parsed.problem:
                raise parsed.problem
            self._lines = lines
            for item in parsed.items:
                self._items.setdefault(item.entry.text, []).append(item)
        return self._lines

    def after(self) -> bytes | None:
        """None once nothing is left but the heading that Nianlun gave the file."""
        text = self._text if self._lines is None else markdown.joined(self._lines, self._holes, self._newline)
        if self._appended and text and text[-1] not in "\r\n":
            text += self._newline
        text += "".join(self._appended.values())
        emptied = (self._lines is not None or self.before is None) and text.strip() == self._heading.strip()
        return None if emptied and not self._adopted else text.encode(self._encoding)
