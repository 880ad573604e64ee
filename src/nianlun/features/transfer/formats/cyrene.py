"""cyrene-memory (一页永恒), in its first layout and in its successor's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from nianlun.features import diary
from nianlun.features.transfer import reading
from nianlun.features.transfer.drafts import Draft, Link, Memory, Page, Place, Remark, document, left_out
from nianlun.features.transfer.formats import prose
from nianlun.model import limits
from nianlun.model.entry import Kind
from nianlun.model.errors import BadInput
from nianlun.model.words import say
from nianlun.store import layout

STAMP = "<!--cyrene:"
_MARKS = ("锚/[我你]是谁.md", "岁月涟漪/日档", "元/索引.jsonl", "元/梦.json")
_DAYS_TRIED = 5
_PRIVATE = ("余页", "自留地", "如我所书")
TOPS = ("日", "月", "年", "梦", "锚", "档", "元", "岁月涟漪", "梦境", *_PRIVATE)
_SUCCESSORS = {"日档": "日", "月响": "月", "年轮": "年"}
_GENERATED = (("指南.md",), ("这是什么.md",), *((folder, "关于这里.md") for folder in _PRIVATE))
_ANCHORS = {"我是谁": "self", "你是谁": "you", "来处": "origin", "去处": "direction"}
_KINDS: dict[str, Kind] = {"event": "diary", "lesson": "lesson", "rule": "rule", "topic": "topic"}
_LINKS = {"因果": "cause", "相似": "similar", "对立": "opposite", "时序": "sequence", "归属": "part_of"}
_AXES = tuple("德智体美劳")
_PLACED = (
    *("id", "axis", "I", "kw", "src_quote", "src_ids", "sup", "links", "fact_time", "created_at", "day", "path"),
    *("sync", "S", "reviewed_at", "touched_at", "n_recall", "n_review", "axis_scores"),
)
_METADATA = re.compile(r"<!--\s*cyrene:(.*?)(?:-->|$)", re.MULTILINE)
_QUOTE = re.compile(r"^>\s*原话[：:]\s*「(.*)」\s*\Z", re.DOTALL | re.MULTILINE)
_VOLUME = re.compile(r"^(?:---\s*\n\s*)?## 卷\s*\d+(.*)$", re.MULTILINE)
_PLACEHOLDER = re.compile(r"[#>].*|[（(].*[）)]|")


def _key(id: object) -> str:
    return f"cyrene:{id}"


def _role(parts: tuple[str, ...]) -> str:
    """The folder that the first layout would have it in."""
    if parts[0] == "岁月涟漪" and len(parts) > 2:
        return _SUCCESSORS.get(parts[1], "")
    return "梦" if parts[0] == "梦境" else parts[0]


def is_store(root: Path) -> bool:
    days = (path for path in islice(root.glob("日/*/*/*.md"), _DAYS_TRIED) if path.is_file())
    stamped = (path.stat().st_size <= reading.NOTE_BYTES and STAMP.encode() in path.read_bytes() for path in days)
    return any(any(root.glob(mark)) for mark in _MARKS) or any(stamped)


def read_day(place: Place, path: Path, now: datetime) -> Iterator[Draft]:
    """A day file that was taken out of its store."""
    return _tied(list(_day(place, path, now)))


def read(root: Path, now: datetime) -> Iterator[Draft]:
    files = reading.files_in(root, lambda folder: not folder.name.startswith(".") or folder.parent != root)
    places = {path: path.relative_to(root).parts for path in files}
    moved = {(_role(parts), parts[-1]) for parts in places.values() if parts[0] in {"岁月涟漪", "梦境"}}

    def convert(place: Place, path: Path) -> Iterator[Draft]:
        parts = places[path]
        role = _role(parts)
        if role == "元" or parts in _GENERATED:
            yield left_out(place, "generated")
        elif role == parts[0] and (role, path.name) in moved:
            yield left_out(place, "moved")
        elif role in _PRIVATE and parts[1:2] == ("待定",) and path.suffix == ".md":
            yield from _day(place, path, now, "transfer.waited")
        elif role in {*_PRIVATE, "档"} or parts[:2] == ("锚", "历史"):
            folder = "private/free" if role in _PRIVATE else "archive/cyrene"
            inner = "/".join(part if part == ".nosync" else layout.slug(part) for part in parts[1:])
            sort = "private" if role in _PRIVATE else "archived"
            yield reading.any_file(place, sort, f"{folder}/{inner}", reading.bytes_of(path, limits.VAULT_FILE_BYTES))
        elif path.suffix.lower() != ".md":
            yield left_out(place, "foreign")
        elif role == "日":
            yield from _day(place, path, now)
        elif role == "锚" and path.stem in _ANCHORS:
            yield from _anchor(place, path)
        elif role in {"月", "年", "梦"} and diary.span_named(path.stem):
            yield _document(place, path, "dream" if role == "梦" else "period")
        else:
            yield left_out(place, "foreign")

    return _tied(list(reading.each_file(root, files, convert)))


def _tied(drafts: list[Draft]) -> Iterator[Draft]:
    """cyrene keeps a link on both its ends and gives `sup` no direction. Both go by which entry is older."""
    memories = {draft.key: draft for draft in drafts if isinstance(draft, Memory)}
    ages = {key: (str(memory.at)[:19], key) for key, memory in memories.items()}
    pointers: dict[str, dict[str, str]] = {}
    links: set[tuple[str, ...]] = set()
    for draft in drafts:
        if isinstance(draft, Link):
            old, new = sorted((draft.source, draft.target), key=lambda key: ages.get(key, ("", key)))
            if draft.how == "sup":
                pointers.setdefault(new, {})["replaces"] = old
                pointers.setdefault(old, {})["replaced_by"] = new
            elif (old, draft.how, new) not in links:
                links.add((old, draft.how, new))
                yield replace(draft, source=old, target=new)
    for draft in drafts:
        if isinstance(draft, Memory):
            yield replace(draft, fields={**draft.fields, **pointers.get(draft.key, {})})
        elif not isinstance(draft, Link):
            yield draft


def _document(place: Place, path: Path, sort: str) -> Page:
    title, text = prose.without_title(prose.front_matter(reading.text_of(path))[1])
    return Page(place, sort, f"{sort}s/{path.stem}.md", document(text, title=title))


def _anchor(place: Place, path: Path) -> Iterator[Draft]:
    fields, body, _ = prose.front_matter(reading.text_of(path))
    name = _ANCHORS[path.stem]
    base, *volumes = _VOLUME.split(body)
    base = prose.without_title(base)[1]
    # A first version may also be the owner's own words, typed over the placeholder.
    if not base or (
        fields.get("version") == "1" and all(_PLACEHOLDER.fullmatch(line.strip()) for line in base.split("\n"))
    ):
        yield left_out(place, "placeholder")
    else:
        yield Page(place, "anchor", f"anchors/{name}.md", document(base))
    for heading, text in zip(volumes[::2], volumes[1::2], strict=True):
        at = prose.at_clock(day, "") if (day := prose.day_in(heading)) else reading.modified(path)
        yield Memory(place, _key(name), "amendment", text.strip(), at, {"extra": {"anchor": name}})


def _day(place: Place, path: Path, now: datetime, waits: str | None = None) -> Iterator[Draft]:
    fields, body, line = prose.front_matter(reading.text_of(path))
    day = prose.day_in(path.stem) or prose.day_in(fields.get("date", ""))
    if not day:
        raise BadInput("transfer.bad_time", field="date")
    opening, *blocks = re.split(r"^(?=## )", body, flags=re.MULTILINE)
    if typed := prose.without_title(opening)[1]:
        yield Memory(Place(place.file, line), _key(day), "diary", typed, prose.at_clock(day, ""), waits=waits)
    line += opening.count("\n")
    for block in blocks:
        yield from reading.guarded(Place(place.file, line), _block, block, day, now, waits)
        line += block.count("\n")


def _block(place: Place, block: str, day: date, now: datetime, waits: str | None) -> Iterator[Draft]:
    heading, _, body = block.partition("\n")
    meta: reading.Record = {}
    comment = _METADATA.search(body)
    with suppress(BadInput):
        meta = reading.record(reading.parse_json(comment[1] if comment else ""))
    body = "\n".join(line.rstrip() for line in _METADATA.sub("", body).strip().split("\n"))
    quote = _QUOTE.search(body)
    text = body[: quote.start() if quote else None].strip()
    if not meta and not comment and not quote:
        text = text or heading[3:].strip()
    # A tombstone keeps its quotation and keywords, and is known by having no text even if its metadata is broken.
    if not text or (comment and re.search(r'"status"\s*:\s*"tombstone"', comment[1])):
        yield left_out(place, "deleted")
        return
    if not meta:
        yield Remark(place, say("transfer.no_metadata"))
    at = prose.at_clock(day, heading)
    created = reading.moment(meta.get("created_at"), "created_at")
    if created and created.astimezone(now.tzinfo).date() == day:
        at = created.astimezone(now.tzinfo)
    since = reading.day_of(meta.get("fact_time"), "fact_time", now.tzinfo)
    key = _key(meta.get("id") or day)
    fields = _fields(meta, heading) | reading.filled(
        quote=quote[1].replace("\n> ", "\n") if quote else reading.words(meta, "src_quote"),
        since=since if meta.get("fact_time") != meta.get("created_at") else None,
    )
    yield Memory(place, key, _kind(meta), text, at, fields, waits=waits)
    for link in reading.strings(meta.get("links")):
        other, _, how = link.partition("|")
        yield Link(place, key, _LINKS.get(how, "similar"), _key(other))
    if meta.get("sup"):
        yield Link(place, key, "sup", _key(meta["sup"]))


def _kind(meta: reading.Record) -> Kind:
    kind = reading.words(meta, "kind")
    if kind in {"identity", "style"}:
        return "user" if meta.get("q") == "你" else "relationship"
    return _KINDS.get(kind, "fact")


def _fields(meta: reading.Record, heading: str) -> dict[str, Any]:
    keywords = reading.strings(meta.get("kw") if meta else re.findall(r"(?<=\s#)[^\s#]+", heading))
    return reading.filled(
        state="archived" if meta.get("status") == "archived" else None,
        importance=reading.importance(meta.get("I", 4), best=10),
        tags=reading.strings([meta.get("axis") in _AXES and meta["axis"], meta.get("sync") is False and "nosync"]),
        words=keywords,
        links=[("similar", _key(id)) for id in reading.strings(meta.get("src_ids"))],
        extra=reading.others(meta, "cyrene", _PLACED),
    )
