"""What every sort of page shares: reading it however it was typed, editing, versions and the archive."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.proposals import Saved
from nianlun.model.errors import BadInput, Changed, NianlunError, NotFound, Refused
from nianlun.model.words import say
from nianlun.store import journal, layout
from nianlun.store.pages import join_front_matter, split_front_matter
from nianlun.store.transaction import Transaction, page_revision

_RESTORABLE = ("skills", "periods", "dreams")


@dataclass(frozen=True, slots=True)
class Page:
    path: str
    # The file as it is; None when there is none, or when it cannot be read.
    source: str | None
    fields: Mapping[str, Any] = field(default_factory=dict)
    body: str = ""
    error: NianlunError | None = None

    @property
    def rev(self) -> str:
        """Empty for a page that does not exist, so that "it was not there" can be checked too."""
        return page_revision(self.source) or ""

    @property
    def problem(self) -> str:
        if not self.error:
            return ""
        return str(self.error) if "path" in self.error.values else f"{self.path}: {self.error}"

    def value(self, name: str) -> str:
        return _as_text(self.fields.get(name, ""))

    def values(self, name: str) -> list[str]:
        """A list, which by hand may also be typed as `a, b` or `a、b`."""
        value = self.fields.get(name, "")
        items = map(_as_text, value) if isinstance(value, list) else re.split(r"[,，、;；\n]", self.value(name))
        return [item.strip() for item in items if item.strip()]

    def sound(self) -> "Page":
        """For those who would write it back: a broken page is reported, never rewritten."""
        if self.error:
            raise self.error
        return self


@dataclass(frozen=True, slots=True)
class Version:
    number: int
    # The whole file, front matter included.
    text: str
    rev: str
    current: bool
    # These keep their defaults for a text that Nianlun did not write.
    at: datetime | None = None
    who: Literal["owner", "agent", "hand"] = "hand"
    op: str = ""


@dataclass(frozen=True, slots=True)
class Excerpt:
    name: str
    text: str
    rev: str
    # Where to read on, when `text` stops before the end.
    next_offset: int | None = None
    message: str = ""


@dataclass(frozen=True, slots=True)
class Archived:
    # Relative to the vault.
    path: str
    # The folder that it came from, such as "skills".
    sort: str
    name: str
    restorable: bool


def _as_text(value: Any) -> str:
    """People also type a field as a YAML list or table."""
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_as_text(item)}" for name, item in value.items())
    return "\n".join(map(_as_text, value)) if isinstance(value, list) else str(value).strip()


def tidy(text: str) -> str:
    return text.replace("\r\n", "\n").removeprefix("\ufeff").strip()


def parse(path: str, source: str | None) -> Page:
    """A page whose front matter is broken has no fields, and all of its text as the body."""
    text = (source or "").replace("\r\n", "\n")
    try:
        fields, body = split_front_matter(text, path)
    except NianlunError as error:
        return Page(path, source, body=text.strip(), error=error)
    return Page(path, source, fields, body.strip())


def read(call: Call, path: str) -> Page:
    """Never raises: one broken page must not break a listing or a turn."""
    try:
        return parse(path, call.store.read_page(path))
    except NianlunError as error:
        return Page(path, None, error=error)


def check_rev(page: Page, rev: str | None) -> None:
    if rev is not None and rev != page.rev:
        raise Changed("store.changed", what=page.path)


def edited(page: Page, fields: Mapping[str, Any], body: str | None = None) -> Page:
    """The page with these changes. A field that is None stays, an empty one goes, and unknown ones survive."""
    merged = dict(page.sound().fields)
    for name, value in fields.items():
        if value is not None and _as_text(value or "") != page.value(name):
            merged[name] = tidy(value) if isinstance(value, str) else value
            if not merged[name]:
                del merged[name]
    body = page.body if body is None else tidy(body)
    if page.source is not None and (merged, body) == (page.fields, page.body):
        return page
    old = (page.source or "").replace("\r\n", "\n")
    # Untouched front matter keeps its comments and its spelling.
    kept = old.removesuffix(split_front_matter(old, page.path)[1]).rstrip("\n")
    head = kept and f"{kept}\n" if merged == page.fields else join_front_matter(merged, "")
    # Text that opens like front matter must stay text, or it could set fields.
    text = (head or "\n" * body.startswith("---")) + (body and f"{body}\n")
    return parse(page.path, text.replace("\n", "\r\n") if "\r\n" in (page.source or "") else text)


def check_size(what: str, size: int, limit: int, before: int = 0) -> None:
    """A page that a hand edit took past its limit can still be shortened step by step."""
    if size > max(limit, before):
        raise Refused("pages.too_long", what=what, length=size, limit=limit)


def with_body(page: Page, text: str, rev: str | None, what: str, limit: int) -> Page:
    check_rev(page, rev)
    check_size(what, len(tidy(text)), limit, len(page.body))
    return edited(page, {}, text)


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def clipping_warnings(page: Page, limit: int) -> list[str]:
    """What is wrong with a page of which the model is sent `limit` characters at most."""
    if page.problem:
        return [page.problem]
    return [say("pages.clipped", path=page.path, length=len(page.body), limit=limit)] * (len(page.body) > limit)


def excerpt(call: Call, name: str, text: str, rev: str, offset: int, size: int) -> Excerpt:
    """The owner gets all the rest, and the agent as much as its budget holds."""
    end = offset + size
    if not call.actor.is_agent or end >= len(text):
        return Excerpt(name, text[offset:], rev)
    return Excerpt(name, text[offset:end], rev, end, say("pages.more", length=len(text), offset=end))


def spelled(wanted: str, names: Iterable[str]) -> str | None:
    """The one of `names` that a case-insensitive disk would take `wanted` for."""

    def key(name: str) -> str:
        return unicodedata.normalize("NFC", name.strip()).casefold()

    same = [name for name in names if key(name) == key(wanted)]
    return wanted if wanted in same else min(same, default=None)


def children(call: Call, folder: str) -> list[os.DirEntry[str]]:
    """What is in a folder of the vault, apart from links."""
    with suppress(OSError, BadInput), os.scandir(layout.inside(call.store.root, folder)) as listing:
        return sorted((child for child in listing if not child.is_symlink()), key=lambda child: child.name)
    return []


def files_under(call: Call, folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """Each file at any depth, by its path from `folder`."""
    for child in children(call, folder):
        if child.is_dir():
            yield from ((f"{child.name}/{path}", stat) for path, stat in files_under(call, f"{folder}/{child.name}"))
        elif child.is_file():
            with suppress(FileNotFoundError):
                yield child.name, child.stat()


def pages_in(call: Call, folder: str) -> dict[str, str]:
    """The path of each page of a folder by its name, without editors' and sync clients' leavings."""
    return {
        child.name[:-3]: f"{folder}/{child.name}"
        for child in children(call, folder)
        if child.name.lower().endswith(".md")
        and child.name[0] not in ".~"
        and not layout.CONFLICT_COPY.search(child.name)
        and child.is_file()
    }


def clear_if_empty(folder: Path) -> None:
    """Folders without files, as deletions and undo leave them, must not keep a name taken."""
    for path, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(path)


def versions(call: Call, path: str, *, born_blank: bool = False) -> list[Version]:
    """Each text that the page has had, the oldest first. With `born_blank`, having no file counts as one."""
    texts: list[tuple[str, journal.Change | None]] = []
    written: str | None = None

    def note_found(text: str | None, rev: str | None) -> None:
        """A text that is not the one last written was put there by hand."""
        if text is None and born_blank and not texts:
            texts.append(("", None))
        elif text is not None and rev != written:
            texts.append((text, None))

    for head in reversed(journal.touching(call.catalog, path)):
        change = journal.load(call.store.root, call.catalog, head.id)
        for step in change.steps if change else ():
            if step.sort == "page" and step.target == path:
                if not step.dropped:
                    note_found(step.before, step.parent)
                written = None if step.written is None else step.after
                if step.written is not None:
                    texts.append((step.written, head))
    present = read(call, path).source
    note_found(present, page_revision(present))
    found = []
    for number, (text, by) in enumerate(texts, 1):
        version = Version(number, text, page_revision(text) or "", number == len(texts) and text == (present or ""))
        found.append(replace(version, at=by.at, who=by.actor.role, op=by.op) if by else version)
    return found


def rolled_back(page: Page, history: list[Version], number: int, keeping: str) -> Page:
    """The page as it was in that version, but for the field `keeping`: a permission must not come back unasked."""
    if not 1 <= number <= len(history):
        raise NotFound("pages.no_version", count=len(history))
    if page.source is None:
        page.sound()
    return edited(parse(page.path, history[number - 1].text), {keeping: page.fields.get(keeping, "")})


def unused(call: Call, folder: str, name: str, suffix: str = "") -> str:
    """A path in `folder` that nothing has yet: name, name~2 and so on."""
    taken = [child.name for child in children(call, folder)]
    part = 1
    while spelled(layout.part_path(name, part, suffix), taken):
        part += 1
    return f"{folder}/{layout.part_path(name, part, suffix)}"


def put_away(call: Call, change: Transaction, path: str) -> None:
    """Move one of this persona's pages into its archive."""
    folder, _, name = path.removeprefix(call.path() + "/").rpartition("/")
    change.move(path, unused(call, call.path(f"archive/{folder}"), name[:-3], ".md"))


def way_back(call: Call, path: str) -> str:
    """Where an archived page goes when it is restored."""
    page = _archived(call, path)
    if not page.restorable:
        raise Refused("pages.no_way_back")
    if spelled(page.name, pages_in(call, call.path(page.sort))):
        raise Refused("pages.in_the_way", name=page.name)
    return call.path(f"{page.sort}/{page.name}.md")


@operation("page.archived", agent="never")
def archived(call: Call) -> list[Archived]:
    found = []
    for path, _ in files_under(call, call.path("archive")):
        sort, _, name = path.rpartition("/")
        if name[0] != ".":
            restorable = sort in _RESTORABLE and name.lower().endswith(".md")
            found.append(Archived(call.path(f"archive/{path}"), sort, layout.split_part(name)[0], restorable))
    return found


def _archived(call: Call, path: str) -> Archived:
    for page in archived(call):
        if page.path == path:
            return page
    raise NotFound("pages.not_archived")


@operation("page.read", agent="never")
def read_archived(call: Call, path: str) -> Excerpt:
    name = _archived(call, path).name
    page = parse(path, call.store.read_page(path))
    return Excerpt(name, page.body, page.rev, message=page.problem)


@operation("page.restore", agent="never")
def restore_archived(call: Call, path: str) -> Saved:
    with call.change("page.restore") as change:
        target = way_back(call, path)
        change.move(path, target)
    return Saved("saved", target, say("pages.restored", name=Path(target).stem))
