"""Private pages: the persona's diary and its free folder.

Their writes never become proposals, even in review mode: the inbox is catalogued, and these pages must not be.
"""

from dataclasses import dataclass
from datetime import datetime

from nianlun.features import evidence, pages
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.pages import Excerpt, Page
from nianlun.features.paging import Offset
from nianlun.features.proposals import Saved
from nianlun.model import limits
from nianlun.model.errors import BadInput, NotFound, Refused
from nianlun.model.words import say
from nianlun.store import layout

QUOTA_BYTES = 64 * 2**20
PATH_CHARS = 120
_READ_CHARS = 8000
_DIARY = "private/diary"
_FREE = "private/free"


@dataclass(frozen=True, slots=True)
class DiaryPage:
    # Its hour, as in 2027-01-04-20; so are `earlier` and `later`.
    name: str
    title: str
    text: str
    earlier: str | None
    later: str | None
    path: str
    problem: str


@dataclass(frozen=True, slots=True)
class FreePage:
    path: str
    size: int
    at: datetime


@dataclass(frozen=True, slots=True)
class FreeFolder:
    pages: tuple[FreePage, ...]
    used: int
    quota: int


def _check_caller(call: Call) -> None:
    if call.actor.via == "night" or call.actor.subagent:
        raise Refused("private.not_for_you")


def _check_asked(call: Call, quote: str | None) -> None:
    if not (quote and evidence.last_asks(call, quote, "keep", "put_away")):
        evidence.require_request(call)


@operation("private.diary.write", agent="gated")
def write_diary(call: Call, text: str, title: str = "", quote: str | None = None) -> Saved:
    _check_caller(call)
    _check_asked(call, quote)
    if not pages.tidy(text):
        raise BadInput("private.empty")
    pages.check_size(say("private.what_diary"), len(title) + len(text), limits.ENTRY_CHARS)
    with call.change("private.diary.write") as change:
        name = f"{change.now:%Y-%m-%d-%H}"
        path = call.path(f"{_DIARY}/{name}.md")
        if change.read_page(path) is not None:
            raise Refused("private.one_an_hour")
        change.write_page(path, pages.edited(Page(path, None), {"title": title}, text).source)
    return Saved("saved", name, say("private.diary_written"))


@operation("private.diary.read", agent="never")
def read_diary(call: Call, name: str | None = None) -> DiaryPage | None:
    """The latest page, or None while there is none. `name` is an hour, or a day or month for its first page."""
    paths = pages.pages_in(call, call.path(_DIARY))
    names = sorted(paths)
    if not name and not names:
        return None
    at = next((i for i, known in enumerate(names) if known.startswith(name)), None) if name else len(names) - 1
    if at is None:
        raise NotFound("private.no_diary_page")
    page = pages.read(call, paths[names[at]])
    earlier, later = names[at - 1] if at else None, names[at + 1] if at + 1 < len(names) else None
    return DiaryPage(names[at], page.value("title"), page.body, earlier, later, page.path, page.problem)


def _locate(call: Call, path: str) -> str:
    """The page's path in the vault, spelled as on disk where it exists. It cannot lead out of the free folder."""
    _check_caller(call)
    parts = path.strip().split("/")
    if len(path) > PATH_CHARS or any(sign in path for sign in "\\:\0") or any(not p.strip(". ") for p in parts):
        raise BadInput("private.bad_path", limit=PATH_CHARS)
    place = call.path(_FREE)
    for part in parts:
        if layout.inside(call.store.root, place).is_file():
            raise BadInput("private.not_a_folder")
        # Files that the owner put here keep their names, whatever those are.
        known = pages.spelled(part, [child.name for child in pages.children(call, place)])
        place = f"{place}/{known or layout.checked_name(part)}"
    if layout.inside(call.store.root, place).is_dir() and next(pages.files_under(call, place), None):
        raise BadInput("private.is_a_folder")
    return place


def _shown(call: Call, place: str) -> str:
    return place.removeprefix(call.path(_FREE) + "/")


def _free_page(call: Call, path: str, rev: str | None = None) -> Page:
    """Free pages are plain text of any sort, so nothing in them is taken for front matter."""
    place = _locate(call, path)
    page = Page(place, None if (call.store.root / place).is_dir() else call.store.read_page(place))
    pages.check_rev(page, rev)
    return page


@operation("private.list", agent="read")
def list_free(call: Call) -> FreeFolder:
    _check_caller(call)
    zone = call.now().tzinfo
    found = tuple(
        FreePage(path, status.st_size, datetime.fromtimestamp(int(status.st_mtime), zone))
        for path, status in pages.files_under(call, call.path(_FREE))
    )
    return FreeFolder(found, sum(page.size for page in found), QUOTA_BYTES)


@operation("private.read", agent="read")
def read_free(call: Call, path: str, offset: Offset = 0) -> Excerpt:
    page = _free_page(call, path)
    if page.source is None:
        raise NotFound("private.no_page")
    return pages.excerpt(call, _shown(call, page.path), page.source, page.rev, offset, _READ_CHARS)


def _check_room(call: Call, page: Page, text: str) -> None:
    growth = len(text.encode(errors="replace")) - len((page.source or "").encode())
    if growth > 0 and list_free(call).used + growth > QUOTA_BYTES:
        raise Refused("private.quota", mb=QUOTA_BYTES // 2**20)


def _claim(call: Call, path: str, rev: str | None) -> Page:
    pages.clear_if_empty(call.store.root / _locate(call, path))
    return _free_page(call, path, rev)


@operation("private.write", agent="gated")
def write_free(call: Call, path: str, text: str, quote: str | None = None, rev: str | None = None) -> Saved:
    _check_asked(call, quote)
    with call.change("private.write") as change:
        page = _claim(call, path, rev)
        _check_room(call, page, text)
        change.write_page(page.path, text)
    return Saved("saved", _shown(call, page.path), say("private.written", path=_shown(call, page.path)))


@operation("private.append", agent="gated")
def append_free(call: Call, path: str, text: str, quote: str | None = None, rev: str | None = None) -> Saved:
    """The text starts on a line of its own. A page that does not exist is created."""
    _check_asked(call, quote)
    if not text:
        raise BadInput("private.empty")
    with call.change("private.append") as change:
        page = _claim(call, path, rev)
        old = page.source or ""
        if old and not old.endswith("\n") and text[0] not in "\r\n":
            text = ("\r\n" if "\r\n" in old else "\n") + text
        _check_room(call, page, old + text)
        change.append_page(page.path, text)
    return Saved("saved", _shown(call, page.path), say("private.written", path=_shown(call, page.path)))


@operation("private.delete", agent="gated")
def delete_free(call: Call, path: str, quote: str | None = None, rev: str | None = None) -> Saved:
    _check_asked(call, quote)
    with call.change("private.delete") as change:
        page = _free_page(call, path, rev)
        if page.source is None:
            raise NotFound("private.no_page")
        change.write_page(page.path, None)
    return Saved("saved", _shown(call, page.path), say("private.deleted", path=_shown(call, page.path)))
