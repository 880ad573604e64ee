"""Entries as Markdown list items: the text first, then its metadata in a comment."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import MAXYEAR, MINYEAR, datetime, time
from typing import Any, cast

from nianlun.model.entry import Entry, State, from_metadata, metadata, provisional_id, revision, to_json
from nianlun.model.errors import StorageError
from nianlun.store.layout import Origin
from nianlun.store.pages import split_front_matter

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Chinese keyboards give 1、 and a full-width space, and people leave the space out before Chinese text.
_BULLET = re.compile(
    r"([ \t\u3000]*)(?:(?:[-*+•·－]|\d{1,9}[.)])(?:[ \t\u3000\xa0]+|$)"
    r"|(?:[-•·－]|\d{1,9}[.．）])(?=[\u3400-\u9fff])|\d{1,9}、[ \u3000]*)"
)
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
_FENCE = re.compile(r" {0,3}(```|~~~)")
_INDENT = re.compile(r" {1,2}|\t|\u3000")
_OPENER = "<!-- nl "
# Stands where an entry was, if the lines around it would otherwise be read differently.
_PLACEHOLDER = f"{_OPENER}-->"
_TANGLING = (" ", "\t", "\u3000", "```", "~~~", "<!--", "---")
_ID = re.compile(r'"id": ?"(\w+)"')
_STATE = re.compile(r'"state": ?"(archived|replaced)"')
# Character references are how Markdown itself spells what a list item cannot hold as it is.
_UNSAFE = re.compile(
    r"&(?=#\d+;)|<(?=!--)|[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff]|\A\s|\s\Z|[^\S\n]$|\A[-*_](?=[-*_ ]*$)",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"&#(\d{1,5});")


@dataclass(frozen=True, slots=True)
class Item:
    """An entry and the lines `start:end` that hold it."""

    entry: Entry
    start: int
    end: int
    bullet: str
    stamped: bool
    # False once the line differs from what Nianlun wrote.
    intact: bool

    @property
    def provisional_id(self) -> str:
        return provisional_id(self.entry.persona, self.entry.kind, self.entry.text, self.entry.day)


@dataclass(frozen=True, slots=True)
class Parsed:
    items: list[Item]
    problem: StorageError | None


def split_lines(text: str) -> list[str]:
    return _LINE.findall(text)


def render(entry: Entry, meta: dict[str, Any] | None = None, bullet: str = "- ", newline: str = "\n") -> str:
    stamp = {**(meta or metadata(entry)), "rev": entry.rev}
    if entry.parent:
        stamp["parent"] = entry.parent
    comment = to_json(stamp).replace("--", "-\\u002d").replace(">", "\\u003e").replace("<", "\\u003c")
    first, *rest = _UNSAFE.sub(lambda match: f"&#{ord(match[0])};", entry.text).split("\n")
    margin = bullet[: len(bullet) - len(bullet.lstrip())] + "  "
    body = newline.join([first, *(line and margin + line for line in rest)])
    return f"{bullet}{body} {_OPENER}{comment} -->{newline}"


def parse(lines: list[str], origin: Origin, path: str, fallback: datetime) -> Parsed:
    """`fallback` dates a hand-typed line whose file names no day, and gives the zone."""
    # Nianlun writes no NUL. A file full of them is what a power cut or an unfinished download leaves.
    zeroed = next((number for number, line in enumerate(lines, 1) if "\0" in line), None)
    problem = StorageError("store.zeroed", path=path, line=zeroed) if zeroed else None
    skip = 0
    if lines and lines[0].startswith("---"):
        try:
            skip = len(lines) - len(split_lines(split_front_matter("".join(lines), path)[1]))
        except StorageError as error:
            problem = error
    at = datetime.combine(origin.day, time(12), fallback.tzinfo) if origin.day else fallback
    items = []
    for start, end, bullet, body in _blocks(lines, skip):
        text, comment = _split_comment(body)
        if not text:
            continue
        entry = None
        if comment is not None:
            try:
                entry = _stamped(origin, text, comment, at)
            except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
                problem = problem or StorageError("store.bad_comment", path=path, line=end)
        if entry is None:
            known = _ID.search(comment or "")
            id = known[1] if known else provisional_id(origin.persona, origin.kind, text, at.date())
            rev = revision(origin.kind, text, {})
            entry = Entry(id, origin.persona, origin.kind, text, at, rev=rev, project=origin.project)
            # Damage must not bring back what was put away.
            if state := _STATE.search(comment or ""):
                entry = replace(entry, state=cast(State, state[1]))
            items.append(Item(entry, start, end, bullet, stamped=bool(known), intact=False))
            continue
        rev = revision(entry.kind, text, metadata(entry))
        intact = rev == entry.rev
        entry = entry if intact else replace(entry, rev=rev, parent=entry.rev)
        items.append(Item(entry, start, end, bullet, stamped=True, intact=intact))
    return Parsed(items, problem)


def _stamped(origin: Origin, text: str, comment: str, at: datetime) -> Entry:
    meta = json.loads(comment)
    if "null" in comment:
        meta = {name: value for name, value in meta.items() if value is not None or name not in Entry.__slots__}
    if "\\u" in comment:
        # Raises for half a surrogate pair, which no file can hold.
        to_json(meta).encode()
    entry = from_metadata(origin.persona, origin.kind, text, {"at": at.isoformat(), **meta}, at.tzinfo)
    if not entry.id or not MINYEAR < entry.at.year < MAXYEAR or abs(entry.repeats) + abs(entry.turn or 0) >= 2**31:
        raise ValueError("out of range")
    return entry if 1 <= entry.importance <= 5 else replace(entry, importance=min(max(entry.importance, 1), 5))


def may_hold_typed(lines: list[str]) -> bool:
    return any(_OPENER not in line and _BULLET.match(line) for line in lines)


def joined(lines: list[str], holes: Collection[int], newline: str) -> str:
    """The file's text once items were taken out at `holes`, such that what is left reads as it did."""
    text = "".join(lines)
    if not holes or not any(line.startswith(_TANGLING) for line in lines):
        return text
    held = "".join(_PLACEHOLDER + newline if index in holes else line for index, line in enumerate(lines))
    plain, kept = ([block[3] for block in _blocks(split_lines(each), 0)] for each in (text, held))
    return text if plain == kept and not text.startswith("---") else held


def prose(lines: list[str], items: list[Item]) -> list[str]:
    """The lines, with those of the items emptied."""
    rest = list(lines)
    for item in items:
        rest[item.start : item.end] = [""] * (item.end - item.start)
    return rest


def _blocks(lines: list[str], index: int) -> Iterator[tuple[int, int, str, str]]:
    """Each list item outside code fences: its lines, its bullet and its unindented body."""
    while index < len(lines):
        line = lines[index].rstrip("\r\n")
        bullet = _BULLET.match(line)
        if not bullet or _RULE.match(line):
            index = _after_prose(lines, index)
            continue
        margin = bullet[1]
        body = [line[bullet.end() :].rstrip()]
        closed = _OPENER in line
        end = probe = index + 1
        while probe < len(lines):
            line = lines[probe].rstrip()
            probe += 1
            if not line and not closed:
                continue
            indent = line.startswith(margin) and _INDENT.match(line, len(margin))
            if not indent or (closed and _BULLET.match(line)):
                break
            body += [*[""] * (probe - 1 - end), line[indent.end() :]]
            closed = closed or _OPENER in line
            end = probe
        yield index, end, bullet[0] if bullet[0][-1] == " " else f"{margin}- ", "\n".join(body)
        index = end


def _after_prose(lines: list[str], index: int) -> int:
    """The next line, or the one after the code fence or comment that opens here.

    A block never hides a stamped entry, so one left open cannot swallow what is appended after it.
    """
    fence = _FENCE.match(lines[index])
    commented = lines[index].startswith("<!--") and "-->" not in lines[index]
    if fence or commented:
        for probe in range(index + 1, len(lines)):
            if _OPENER in lines[probe]:
                break
            if lines[probe].lstrip(" ").startswith(fence[1]) if fence else "-->" in lines[probe]:
                return probe + 1
    return index + 1


def _split_comment(body: str) -> tuple[str, str | None]:
    before, opened, rest = body.partition(_OPENER)
    comment, _, after = rest.partition("-->")
    text = (before.rstrip(" ") + after).strip()
    if "&#" in text:
        text = _REFERENCE.sub(_character, text)
    return text, comment if opened else None


def _character(match: re.Match[str]) -> str:
    code = int(match[1])
    return match[0] if 0xD800 <= code <= 0xDFFF else chr(code)
