"""A folder of Markdown notes, such as an Obsidian vault. Daily notes become diary entries, and others facts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from pathlib import Path

from nianlun.features.transfer import reading
from nianlun.features.transfer.drafts import Draft, Memory, Place, Remark, Skipped, left_out
from nianlun.features.transfer.formats import cyrene, prose
from nianlun.language.secrets import find_secret
from nianlun.model.entry import Kind
from nianlun.model.words import say

SUFFIXES = (".md", ".markdown")
# A memory is recalled and injected whole, so a longer passage is cut into several.
PASSAGE_CHARS = 800
_STANDS_ALONE_BYTES = 16
_TEMPLATES = ("templates", "_templates", "模板")
# The `type` of Claude Code's memory files.
_KINDS: dict[str, Kind] = {"user": "user", "feedback": "lesson", "project": "project"}
_HEADING = re.compile(r" {0,3}#{1,6}[ \t\u3000]+(.*)")
_ITEM = re.compile(r"(?:[-*+•·－]|\d{1,9}[.)）．])(?:[ \t\u3000\xa0]+|$)|[-•·－](?=[\u4e00-\u9fff])|\d{1,9}、 ?")
# A key's armour counts as a fence, so that the gate sees the key whole.
_FENCE = re.compile(r" {0,3}(```|~~~|-----(?=BEGIN))")
_RULE = re.compile(r" {0,3}([-*_=])(?: *\1){2,} *")
_CODE = r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`"
_HIDDEN = re.compile(f"{_CODE}|(%%.*?%%|{prose.COMMENT})", re.DOTALL | re.MULTILINE)
_WIKI_LINK = re.compile(r"(?<!!)\[\[([^\[\]|#\n]{1,200})")
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_LEADING_CLOCK = re.compile(r"\W{0,6}\d{1,2}[:：]\d\d")
_YEAR_LAST = re.compile(r"\d{1,2}[-. ]\d{1,2}[-. ]\d{4}")


@dataclass(slots=True)
class _Block:
    line: int
    heading: str
    is_item: bool
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n")


def read_folder(root: Path, is_store: Callable[[Path], bool], now: datetime) -> Iterator[Draft]:
    passed: list[Draft] = []

    def enter(folder: Path) -> bool:
        if folder.name.startswith("."):
            return False
        reason = "template" if folder.name.lower() in _TEMPLATES else "store" if is_store(folder) else ""
        if reason:
            passed.append(left_out(Place(folder.relative_to(root).as_posix()), reason))
        return not reason

    files = [path for path in reading.files_in(root, enter) if path.suffix.lower() in SUFFIXES]
    yield from reading.each_file(
        root, [path for path in files if not path.name.startswith((".", "~$"))], partial(_note, now)
    )
    yield from passed


def read_file(path: Path, now: datetime) -> Iterator[Draft]:
    return _note(now, Place(path.name), path)


def _note(now: datetime, place: Place, path: Path) -> Iterator[Draft]:
    if path.stem.endswith(".excalidraw"):
        yield left_out(place, "foreign")
        return
    source = reading.text_of(path)
    if f"\n{cyrene.STAMP}" in source and prose.day_in(path.stem):
        # As plain notes, the quotations of its deleted entries would come back.
        yield from cyrene.read_day(place, path, now)
        return
    # A note may open with a rule, and then what follows is its text.
    opens_with_field = re.match(r"\s*---[ \t]*\n(?:[\w -]{1,40}[:：]|---)", source)
    found, body, first_line = prose.front_matter(source) if opens_with_field else ({}, source, 1)
    front = defaultdict(str, {name.lower(): value.strip("\"'") for name, value in found.items()})
    daily = _day_named(path)
    dated = daily or prose.day_in(front["date"]) or prose.day_in(front["created"])
    if not dated and _YEAR_LAST.match(path.stem):
        yield Remark(place, say("transfer.unclear_day"))
    kind: Kind = "diary" if daily else _KINDS.get(front["type"].lower(), "fact")
    name = front["title"] or front["name"] or ("" if daily else path.stem)
    tags = [tag.strip("#[]\"'") for tag in re.split(r"[,，、\s]+", front["tags"])]
    visible = _HIDDEN.sub(lambda match: "\n" * match[0].count("\n") if match[2] else match[0], body)
    blocks = list(_joined(_blocks(visible, first_line)))
    if not blocks:
        yield left_out(place, "empty")
    for block in blocks:
        clock = next((text for text in (block.text, block.heading) if _LEADING_CLOCK.match(text)), "")
        at = prose.at_clock(dated, clock) if dated else reading.modified(path)
        heading = "" if daily and prose.day_in(block.heading) else block.heading
        if sort := " " not in block.text and find_secret(f"{heading or name}: {block.text}"):
            # Only its heading says that it is a password, and the gate looks at each field alone.
            yield Skipped(Place(place.file, block.line), say("store.secret", what=sort))
            continue
        for text in _passages(block.text):
            fields = reading.filled(
                title=" · ".join(reading.strings([name, heading])),
                tags=reading.strings([*tags, *_TAG.findall(text)]),
                links=[("similar", _key(target.rpartition("/")[2])) for target in _WIKI_LINK.findall(text)],
                extra={"file": place.file},
            )
            yield Memory(Place(place.file, block.line), _key(str(daily or path.stem)), kind, text, at, fields)


def _key(name: str) -> str:
    return f"note:{name.strip().casefold()}"


def _day_named(path: Path) -> date | None:
    """2027-01-04.md, 20270104.md, 2027年1月4日 周一.md or 2027/01/04.md."""
    if compact := re.match(r"((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)", path.stem):
        return prose.day_in("-".join(compact.groups()))
    spread = "/".join([*path.parent.parts[-2:], path.stem])
    return prose.day_in(spread if re.search(r"\d{4}/(\d\d?/\d\d?|\d\d?-\d\d?)$", spread) else path.stem)


def _blocks(body: str, first_line: int) -> Iterator[_Block]:
    """Paragraphs, code blocks, and top-level list items with all that is indented under them."""
    heading, fence, gap = "", "", True
    block: _Block | None = None
    for number, line in enumerate(body.split("\n"), first_line):
        line, opened = line.rstrip(), _FENCE.match(line)
        if block and fence:
            fence = "" if line.lstrip().startswith(fence) else fence
            block.lines.append(line)
            continue
        if not line:
            gap = True
            continue
        title, item = _HEADING.match(line), _ITEM.match(line)
        if title or _RULE.fullmatch(line):
            heading, block = title[1].strip("# ") if title else heading, None
        elif block and not item and (not gap or (opened and not block.is_item) or line[0].isspace()):
            block.lines += [""] * gap + [line]
        else:
            block = _Block(number, heading, bool(item), [line])
            # It is filled in as its lines arrive, so it is only to be read once the next has begun.
            yield block
        fence, gap = opened[1] if opened else "", False


def _joined(blocks: Iterator[_Block]) -> Iterator[_Block]:
    """Blocks that mean nothing alone go together: a lead-in with its list, and a run of very short items."""
    groups: list[list[_Block]] = []
    for block in list(blocks):
        if block.is_item and not _without_bullet(block).strip("[ ]"):
            continue
        if groups and groups[-1][0].heading == block.heading and _belongs(groups[-1], block):
            groups[-1].append(block)
        else:
            groups.append([block])
    for group in groups:
        text = _without_bullet(group[0]) if len(group) == 1 else "\n".join(block.text for block in group)
        yield _Block(group[0].line, group[0].heading, False, [text.strip()])


def _belongs(group: list[_Block], block: _Block) -> bool:
    if not group[0].is_item and group[0].text.endswith((":", "：")):
        return len(group) == 1 or (block.is_item and group[-1].is_item)
    return all(one.is_item and len(_without_bullet(one).encode()) < _STANDS_ALONE_BYTES for one in (group[-1], block))


def _without_bullet(block: _Block) -> str:
    return _ITEM.sub("", block.text, count=1) if block.is_item else block.text


def _passages(text: str) -> Iterator[str]:
    """Cut at the end of a line or a sentence. A code block or a key is better long than cut."""
    passage = ""
    whole = "```" in text or "-----BEGIN" in text
    for piece in [text] if whole else re.split(r"(?<=[\n。！？])|(?<=[.!?] )", text):
        if passage.strip() and len(passage) + len(piece) > PASSAGE_CHARS:
            yield passage.strip()
            passage = ""
        passage += piece
    if passage.strip():
        yield passage.strip()
