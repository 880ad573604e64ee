"""The writing guide, which tells the model what is worth keeping."""

from dataclasses import dataclass

from nianlun.features import pages
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.proposals import Saved
from nianlun.model.words import say

GUIDE_CHARS = 1000


@dataclass(frozen=True, slots=True)
class Guide:
    text: str
    # True until the owner writes their own.
    built_in: bool
    limit: int
    rev: str
    problem: str


def _page(call: Call) -> pages.Page:
    return pages.read(call, call.path("guide.md"))


@operation("guide.read", agent="read")
def read_guide(call: Call) -> Guide:
    page = _page(call)
    built_in = page.source is None
    return Guide(say("guide.built_in") if built_in else page.body, built_in, GUIDE_CHARS, page.rev, page.problem)


def guide_text(call: Call) -> str:
    return pages.clipped(read_guide(call).text, GUIDE_CHARS)


def warnings(call: Call) -> list[str]:
    return pages.clipping_warnings(_page(call), GUIDE_CHARS)


def _preview(call: Call, text: str, rev: str | None = None) -> str:
    return pages.with_body(_page(call), text, rev, say("guide.what"), GUIDE_CHARS).body


@operation("guide.write", agent="propose", preview=_preview)
def write_guide(call: Call, text: str, rev: str | None = None) -> Saved:
    """An empty text leaves the model without a guide."""
    with call.change("guide.write") as change:
        page = pages.with_body(_page(call), text, rev, say("guide.what"), GUIDE_CHARS)
        change.write_page(page.path, page.source)
    return Saved("saved", None, say("guide.written"))


@operation("guide.reset", agent="never")
def reset_guide(call: Call, rev: str | None = None) -> Saved:
    with call.change("guide.reset") as change:
        page = _page(call)
        pages.check_rev(page, rev)
        change.write_page(page.path, None)
    return Saved("saved", None, say("guide.was_reset"))
