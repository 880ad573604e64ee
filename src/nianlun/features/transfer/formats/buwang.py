"""buwang (不忘): a folder of Markdown with one branch for each persona."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath

from nianlun.features import diary, sharing
from nianlun.features.transfer import reading
from nianlun.features.transfer.drafts import Draft, Home, Memory, Page, Place, Remark, Setting, document, left_out
from nianlun.features.transfer.formats import prose
from nianlun.model.entry import Kind
from nianlun.model.errors import BadInput, NianlunError
from nianlun.store import layout

SETTINGS = "设置.json"
TOPS = ("人格", "记忆", "工坊", "自述", "封存")
_ITEM = re.compile(r"\s*(?:-|##)[ \t\u3000]+")
_RETIRED = re.compile(r"\s*##\s*从同游搬来")
_COMMENT = re.compile(prose.COMMENT, re.DOTALL)
_BOX = re.compile(r"(.+?)(?:-\d{4}-\d\d-\d\d(?:-\d+)?)?")
_UNNAMED = "我"


def is_store(root: Path) -> bool:
    if (root / SETTINGS).is_file() and any((root / top).is_dir() for top in TOPS):
        return True
    return any(any(root.glob(mark)) for mark in ("记忆/*/同游.md", "记忆/*/近期"))


def read(root: Path, now: datetime) -> Iterator[Draft]:
    if (root / "记忆/关于我.md").exists() and not any(root.glob("记忆/*/同游.md")):
        raise BadInput("transfer.old_buwang")
    settings: reading.Record = {}
    try:
        if (root / SETTINGS).exists():
            settings = reading.record(reading.parse_json(reading.text_of(root / SETTINGS)))
    except NianlunError as error:
        yield Remark(Place(SETTINGS), str(error))
    files = reading.files_in(root, lambda folder: not folder.name.startswith("."))
    files = [path for path in files if not path.name.startswith((".", "_debug")) and path != root / SETTINGS]
    store = _Store(root, files, "".join(reading.strings(settings.get("name"))), now)
    yield from reading.each_file(root, files, store.convert)
    active = settings.get("activePersona")
    if store.living:
        yield Setting("persona", active if active in store.living else store.living[0], adopt=True)
    yield Setting("mode", "manual")


def _listed(value: str) -> tuple[str, ...]:
    return reading.strings(re.split("[,，、]", value.removeprefix("[").removesuffix("]")))


class _Store:
    def __init__(self, root: Path, files: list[Path], user: str, now: datetime) -> None:
        self._root, self._now = root, now
        self._user = "" if user == _UNNAMED else user
        places = [path.relative_to(root).parts for path in files]
        pages = {PurePosixPath(parts[1]).stem for parts in places if len(parts) == 2 and parts[0] == "人格"}
        self.living = sorted(pages | {parts[1] for parts in places if len(parts) > 2 and parts[0] in {"记忆", "工坊"}})
        boxes = {parts[1] for parts in places if parts[0] == "封存" and self._is_boxed(parts[2:])}
        # A deleted persona's private and sealed pages stayed where they were. They belong with its latest box.
        self._boxes = {self._box_name(box): box for box in sorted(boxes)}

    @staticmethod
    def _is_boxed(parts: tuple[str, ...]) -> bool:
        return parts == ("人格.md",) or (len(parts) > 1 and parts[0] in {"记忆", "工坊"})

    @staticmethod
    def _box_name(box: str) -> str:
        match = _BOX.fullmatch(box)
        return match[1] if match else box

    def _home(self, name: str) -> Home:
        return Home(name) if name in self.living else Home(name, removed=self._boxes.get(name, name))

    def convert(self, place: Place, path: Path) -> Iterator[Draft]:
        parts = path.relative_to(self._root).parts
        if path.suffix.lower() != ".md" or parts[0] not in TOPS or len(parts) < (2 if parts[0] == "人格" else 3):
            return iter([left_out(place, "foreign")])
        if parts[0] == "人格":
            home, inner = Home(path.stem), ("人格.md",)
            return _File(place, path, home, self._now).drafts(inner, self._user)
        if parts[0] != "封存":
            return _File(place, path, self._home(parts[1]), self._now).drafts((parts[0], *parts[2:]), self._user)
        if self._is_boxed(parts[2:]):
            box = Home(self._box_name(parts[1]), removed=parts[1])
            return _File(place, path, box, self._now).drafts(parts[2:], self._user)
        return _File(place, path, self._home(parts[1]), self._now).sealed()


class _File:
    def __init__(self, place: Place, path: Path, home: Home, now: datetime) -> None:
        self._place, self._path, self._home = place, path, home
        self._fields, self._body, self._first_line = prose.front_matter(reading.text_of(path))
        heading, rest = prose.without_title(self._body)
        self._title = self._fields.get("title") or heading or path.stem
        self._text = rest if heading == self._title else self._body.strip()
        self._tags = _listed(self._fields.get("tags", ""))
        self._summary = self._fields.get("summary", "")
        self._modified = reading.modified(path).astimezone(now.tzinfo)

    def drafts(self, parts: tuple[str, ...], user: str) -> Iterator[Draft]:
        """`parts` is the file's path, less the persona's name."""
        match parts:
            case ("人格.md",):
                lenders = [layout.slug(name) for name in _listed(self._fields.get("shareFrom", ""))]
                title = self._title if self._title not in {self._home.name, "人格"} else ""
                fields = {"title": title, "summary": self._summary, "user_name": user, sharing.FIELD: lenders}
                yield self._page("persona", "persona.md", document(self._text, **fields))
            case ("记忆", "同游.md"):
                yield from self._items(retired=False)
            case ("记忆", "长期", name) if name.startswith("同游-"):
                yield from self._items(retired=True)
            case ("记忆", "长期", *_) if "归档" in self._tags:
                yield self._period("periods")
            case ("记忆", *_) if not self._fields and not self._body.strip():
                yield left_out(self._place, "empty")
            case ("记忆", *_):
                yield self._diary("active")
            case ("工坊", *folders, _):
                yield self._skill("skills", always="常驻" in folders)
            case _:
                yield self._private()

    def sealed(self) -> Iterator[Draft]:
        origin = self._fields.get("sealedFrom", "").replace("\\", "/").split("/")
        if origin[0] == "工坊":
            yield self._skill("archive/skills", always=False)
        elif origin[0] == "自述":
            yield self._private()
        elif origin[0] == "记忆" and "归档" in self._tags and "同游" not in self._tags:
            yield self._period("archive/periods")
        elif origin[0] == "记忆" and not origin[-1].startswith("同游"):
            yield self._diary("archived", origin[-1])
        else:
            path = f"archive/sealed/{layout.slug(self._path.stem)}.md"
            yield self._page("archived", path, document(self._text, title=self._title, summary=self._summary))

    def _page(self, sort: str, path: str, text: str) -> Page:
        return Page(self._place, "archived" if path.startswith("archive/") else sort, path, text, self._home)

    def _when(self, name: str = "") -> datetime:
        day = prose.day_in(self._fields.get("date", "")) or prose.day_in(name or self._path.stem)
        return prose.at_clock(day, self._fields.get("logged", "")) if day else self._modified

    def _diary(self, state: str, name: str = "") -> Memory:
        at = self._when(name)
        known = ("title", "summary", "date", "logged", "tags", "persona")
        extra = reading.others(self._fields, "buwang", known)
        fields = reading.filled(title=self._title, summary=self._summary, tags=self._tags, state=state, extra=extra)
        # buwang moves a diary between folders as it ages, so its path is no part of its identity.
        key = f"buwang:diary:{at if at is not self._modified else ''}"
        return Memory(self._place, key, "diary", self._text or self._title, at, fields, self._home)

    def _period(self, folder: str) -> Page:
        named = (diary.span_named(name.replace("~", "_")) for name in (self._fields.get("date", ""), self._path.stem))
        span = next(filter(None, named), None)
        text = document(self._text, title=self._title, summary=self._summary)
        if not span:
            return self._page("period", f"archive/summaries/{layout.slug(self._path.stem)}.md", text)
        return self._page("period", f"{folder}/{diary.period_name(span.first, span.last)}.md", text)

    def _skill(self, folder: str, *, always: bool) -> Page:
        version = self._fields.get("version", "")
        text = document(self._text, summary=self._summary, tags=list(self._tags), always=always, version=version)
        return self._page("skill", f"{folder}/{layout.slug(self._title)}.md", text)

    def _private(self) -> Page:
        text = document(self._text, title=self._title, summary=self._summary, logged=self._fields.get("logged"))
        return self._page("private", f"private/diary/{self._when():%Y-%m-%d-%H}.md", text)

    def _items(self, *, retired: bool) -> Iterator[Draft]:
        """An item takes every line up to the next one. Items have no time, and their order is their age."""
        body = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), self._body)
        at = self._modified
        items: list[tuple[int, datetime, list[str]]] = []
        for number, line in enumerate(body.split("\n"), self._first_line):
            if retired and _RETIRED.match(line):
                at = prose.at_clock(day, "") if (day := prose.day_in(line)) else at
            elif start := _ITEM.match(line):
                items.append((number, at, [line[start.end() :].strip()]))
            elif items:
                items[-1][2].append(line.strip())
            elif line.strip() and not line.startswith("# "):
                items.append((number, at, [line.strip()]))
        kind: Kind = "fact" if retired else "core"
        for number, at, lines in items:
            fields = {"extra": {"retired": at.date().isoformat()}} if retired else {}
            if text := "\n".join(lines).strip():
                yield Memory(Place(self._place.file, number), "buwang:core", kind, text, at, fields, self._home)
