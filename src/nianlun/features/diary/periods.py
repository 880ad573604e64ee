"""Period summaries: the pages that stand for a run of days, a month or a year."""

import re
from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from nianlun.features.call import Call
from nianlun.language.dates import parse_span
from nianlun.model.entry import MEMORY_KINDS, STATES
from nianlun.model.errors import BadInput, NotFound
from nianlun.store.pages import join_front_matter, split_front_matter

_NAME = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:_(\d{4}-\d\d-\d\d))?)?)?", re.ASCII)
# Obsidian writes [[target|label]] and [[target#heading]].
CITATION = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]")


@dataclass(frozen=True, slots=True)
class Span:
    """A period's name and its days, both ends included."""

    name: str
    first: date
    last: date

    @property
    def is_range(self) -> bool:
        return len(self.name) > len("YYYY-MM")


@dataclass(frozen=True, slots=True)
class Period:
    name: str
    first: date
    last: date
    title: str
    summary: str
    text: str


def period_name(first: date, last: date) -> str:
    """YYYY for a whole year, YYYY-MM for a whole month, else both ends."""
    whole = (span_named(first.isoformat()[:length]) for length in (4, 7))
    return next((span.name for span in whole if span and (span.first, span.last) == (first, last)), f"{first}_{last}")


@lru_cache(maxsize=8192)
def span_named(name: str) -> Span | None:
    if not (match := _NAME.fullmatch(name)):
        return None
    year, month, day, end = match.groups()
    try:
        first = date(int(year), int(month or 1), int(day or 1))
        if day:
            last = date.fromisoformat(end) if end else first
        else:
            last = date(first.year, int(month or 12), monthrange(first.year, int(month or 12))[1])
    except ValueError:
        return None
    return Span(name, first, last) if first <= last else None


def span_of(call: Call, when: str) -> Span:
    """`when` is a period's name, or its dates as people say them."""
    if named := span_named(when.strip()):
        return named
    first, last = parse_span(when, call.now().date())
    return Span(period_name(first, last), first, last)


def summarised(call: Call) -> list[Span]:
    """The periods that have a page, the latest first, and a longer one before those within it. Opens no file."""
    folder = call.path("periods") + "/"
    paths = call.catalog.rows("SELECT path FROM files WHERE path > ? AND path < ?", folder, folder + ":")
    found = (span_named(path[len(folder) :].removesuffix(".md")) for (path,) in paths)
    return sorted(filter(None, found), key=lambda span: (span.last, span.last - span.first), reverse=True)


def outermost(spans: Iterable[Span]) -> list[Span]:
    """Those of `summarised` that lie within no other."""
    kept: list[Span] = []
    for span in spans:
        if not kept or span.first < kept[-1].first:
            kept.append(span)
    return kept


def period_path(call: Call, name: str) -> str:
    return call.path(f"periods/{name}.md")


def load_period(call: Call, span: Span) -> Period:
    path = period_path(call, span.name)
    page = call.store.read_page(path)
    if page is None:
        raise NotFound("diary.no_period", name=span.name)
    fields, text = split_front_matter(page, path)
    title, summary = (str(fields.get(name) or "") for name in ("title", "summary"))
    return Period(span.name, span.first, span.last, title, summary, text.strip())


def citations(text: str) -> list[str]:
    return list(dict.fromkeys(cited.strip() for cited in CITATION.findall(text)))


def unknown_citations(call: Call, text: str) -> list[str]:
    """What `text` cites that is neither a memory of this persona nor a period with a page or memories."""
    return [cited for cited in citations(text) if not _exists(call, cited)]


def _exists(call: Call, cited: str) -> bool:
    if span := span_named(cited):
        if call.store.read_page(period_path(call, cited)) is not None:
            return True
        return bool(call.catalog.select(call.persona, states=STATES, first=span.first, last=span.last, limit=1))
    entry = call.catalog.get(call.persona, cited)
    return bool(entry and entry.kind in MEMORY_KINDS)


def check_period(call: Call, title: str, summary: str, text: str) -> None:
    if not text.strip():
        raise BadInput("diary.empty_period")
    if unknown := unknown_citations(call, f"{title}\n{summary}\n{text}"):
        raise BadInput("diary.unknown_citations", cited=call.mask(", ".join(unknown[:10])))


def save_period(call: Call, name: str, title: str, summary: str, text: str) -> Period:
    """Write or replace the page, within the caller's change if there is one. Who may is the caller's to decide.

    Raises `BadInput`, with nothing staged, if it cites what does not exist.
    """
    if not (span := span_named(name)):
        raise BadInput("diary.bad_period_name")
    period = Period(name, span.first, span.last, " ".join(title.split()), " ".join(summary.split()), text.strip())
    with call.change("period.write") as change:
        # Before YAML has escaped them, and before a citation is quoted in a refusal.
        for line in (title, summary):
            change.screen(line)
        page = join_front_matter({"title": period.title, "summary": period.summary}, period.text + "\n")
        check_period(call, title, summary, text)
        change.write_page(period_path(call, name), page)
    return period
