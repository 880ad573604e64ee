"""A file of entries that is being changed. Only the lines of the entries concerned are touched."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from nianlun.model.entry import Entry
from nianlun.store import markdown
from nianlun.store.files import decode, read_bytes
from nianlun.store.layout import Origin
from nianlun.store.markdown import Item


class Document:
    def __init__(self, root: Path, path: str, origin: Origin, now: datetime, heading: str = "") -> None:
        self.before = read_bytes(root / path)
        text, self._encoding = (heading, "utf-8") if self.before is None else decode(self.before, path)
        self._text = text
        self._newline = "\r\n" if "\r\n" in text[:4096] else "\n"
        self._parse: Callable[[list[str]], markdown.Parsed] = lambda lines: markdown.parse(lines, origin, path, now)
        # Appending needs no parse, so the lines are split only once an entry is changed.
        self._lines: list[str] | None = None
        self._items: dict[str, list[Item]] = {}
        self._appended: dict[str, str] = {}
        self.size = len(self.before or b"")

    def append(self, entry: Entry, meta: dict[str, object]) -> None:
        self._appended[entry.id] = markdown.render(entry, meta, newline=self._newline)
        self.size += len(self._appended[entry.id].encode())

    def change(self, old: Entry, new: Entry | None) -> None:
        """Put `new` where `old` stands, and drop the exact copies of `old`."""
        if old.id in self._appended:
            if new:
                self._appended[old.id] = markdown.render(new, newline=self._newline)
            else:
                del self._appended[old.id]
            return
        lines = self._split()
        copies = self._items.get(old.id, [])
        copies = self._items[old.id] = [item for item in copies if item.entry.text == old.text] or copies
        for item in copies:
            lines[item.start : item.end] = [""] * (item.end - item.start)
        if new and copies:
            lines[copies[0].start] = markdown.render(new, bullet=copies[0].bullet, newline=self._newline)

    def drop_copies(self, entry: Entry) -> None:
        """Drop the lines that repeat an entry of another file, and leave those that only share its id."""
        self._split()
        if any(item.entry.text == entry.text for item in self._items.get(entry.id, [])):
            self.change(entry, None)

    def _split(self) -> list[str]:
        if self._lines is None:
            lines = markdown.split_lines(self._text)
            parsed = self._parse(lines)
            if parsed.problem:
                raise parsed.problem
            self._lines = lines
            self._index(parsed.items)
        return self._lines

    def _index(self, items: Iterable[Item]) -> None:
        for item in items:
            self._items.setdefault(item.entry.id, []).append(item)
            if item.stamped and not item.intact:
                # A line that was copied with its id and then edited goes by its provisional id.
                self._items.setdefault(item.provisional_id, []).append(item)

    def after(self) -> bytes:
        text = self._text if self._lines is None else "".join(self._lines)
        if self._appended and text and text[-1] not in "\r\n":
            text += self._newline
        return (text + "".join(self._appended.values())).encode(self._encoding)
