"""A file of entries that is being changed. Only the lines of the entries concerned are touched."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from nianlun.model.entry import Entry, provisional_id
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
        self._items: dict[str, list[Item]] = {}
        self._appended: dict[str, str] = {}
        self.size = len(self.before or b"")

    def append(self, entry: Entry, meta: dict[str, object]) -> None:
        self._appended[entry.id] = markdown.render(entry, meta, newline=self._newline)
        self.size += len(self._appended[entry.id].encode())

    def append_prose(self, text: str) -> None:
        self._appended[f" {len(self._appended)}"] = self._newline + text + self._newline

    def change(self, old: Entry, new: Entry | None) -> None:
        """Put `new` where `old` stands, and drop the exact copies of `old`."""
        if old.id in self._appended:
            if new:
                self._appended[old.id] = markdown.render(new, newline=self._newline)
            else:
                del self._appended[old.id]
            return
        lines = self._split()
        typed = provisional_id(old.persona, old.kind, old.text, old.day)
        copies = self._items.get(old.id) or self._items.get(typed, [])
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

    def entries(self) -> list[Entry]:
        """What the file held when it was read, each id once."""
        self._split()
        return [items[0].entry for id, items in self._items.items() if items[0].entry.id == id]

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

    def after(self) -> bytes | None:
        """None once nothing is left but the heading that Nianlun gave the file."""
        text = self._text if self._lines is None else "".join(self._lines)
        if self._appended and text and text[-1] not in "\r\n":
            text += self._newline
        text += "".join(self._appended.values())
        emptied = (self._lines is not None or self.before is None) and text.strip() == self._heading.strip()
        return None if emptied and not self._adopted else text.encode(self._encoding)
