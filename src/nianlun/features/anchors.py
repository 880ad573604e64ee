"""Anchors: four short pages that the owner writes, and that the agent amends only on evidence."""

from dataclasses import dataclass, replace

from nianlun.features import gate, pages
from nianlun.features.call import Call
from nianlun.features.evidence import last_asks, reason_to_hold, user_said
from nianlun.features.operation import DECLARED, operation
from nianlun.features.proposals import Saved, propose_operation
from nianlun.language.fold import bare
from nianlun.language.intent import adds_address
from nianlun.language.rewording import adds_licence
from nianlun.language.shorten import one_line
from nianlun.model.entry import MEMORY_KINDS, Entry
from nianlun.model.errors import BadInput, NotFound, Refused
from nianlun.model.words import chapter, say

NAMES = ("self", "you", "origin", "direction")
# Four full anchors with their latest amendments come to 2,400 characters, before labels and dates.
ANCHOR_CHARS = 300
AMENDMENT_CHARS = 150
LATEST = 2
_MOST_EVIDENCE = 20


@dataclass(frozen=True, slots=True)
class Amendment:
    volume: int
    id: str
    day: str
    text: str
    evidence: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Anchor:
    name: str
    title: str
    text: str
    amendments: tuple[Amendment, ...]
    limit: int
    rev: str
    problem: str


def _named(name: str) -> str:
    """By its file's name, or by its title in either language."""
    for known in NAMES:
        if bare(name) in map(bare, [known, *chapter("anchors")[f"title_{known}"].values()]):
            return known
    raise NotFound("anchors.unknown")


def _title(name: str) -> str:
    return say(f"anchors.title_{name}")


def _page(call: Call, name: str) -> pages.Page:
    return pages.read(call, call.path(f"anchors/{name}.md"))


def _amendments(call: Call, name: str, limit: int = -1) -> list[Entry]:
    """The latest first. A line typed by hand names no anchor, and counts for the first."""
    condition = (
        "persona = ? AND kind = 'amendment' AND state = 'active'"
        " AND coalesce(json_extract(meta, '$.anchor'), ?) = ? ORDER BY at DESC, n DESC LIMIT ?"
    )
    return [row.entry for row in call.catalog.where(condition, call.persona, NAMES[0], name, limit)]


def anchor_lines(call: Call) -> list[str]:
    """The base texts, then the latest amendments: in the order in which a tight budget should keep them."""
    bases = [(name, one_line(call.mask(_page(call, name).body), ANCHOR_CHARS)) for name in NAMES]
    lines = [say("anchors.line", title=_title(name), text=text) for name, text in bases if text]
    latest = [(name, entry) for name in NAMES for entry in _amendments(call, name, LATEST)]
    for name, entry in sorted(latest, key=lambda pair: pair[1].at, reverse=True):
        text = one_line(call.mask(entry.text), AMENDMENT_CHARS)
        lines.append(say("anchors.amendment_line", title=_title(name), day=entry.day, text=text))
    return lines


def warnings(call: Call) -> list[str]:
    return [warning for name in NAMES for warning in pages.clipping_warnings(_page(call, name), ANCHOR_CHARS)]


def evidence_of(entry: Entry) -> tuple[str, ...]:
    cited = entry.extra.get("evidence")
    return tuple(map(str, cited)) if isinstance(cited, list | tuple) else ()


@operation("anchor.list", agent="read")
def list_anchors(call: Call) -> list[Anchor]:
    found = []
    for name in NAMES:
        page = _page(call, name)
        volumes = tuple(
            Amendment(volume, entry.id, entry.day.isoformat(), entry.text, evidence_of(entry))
            for volume, entry in enumerate(reversed(_amendments(call, name)), 1)
        )
        problem = "".join(pages.clipping_warnings(page, ANCHOR_CHARS))
        found.append(Anchor(name, _title(name), page.body, volumes, ANCHOR_CHARS, page.rev, problem))
    return found


@operation("anchor.write", agent="never")
def write(call: Call, name: str, text: str, rev: str | None = None) -> Saved:
    name = _named(name)
    with call.change("anchor.write") as change:
        page = pages.with_body(_page(call, name), text, rev, say("anchors.what"), ANCHOR_CHARS)
        change.write_page(page.path, page.source)
    return Saved("saved", name, say("anchors.written", title=_title(name)))


def _preview_amend(call: Call, name: str, text: str, evidence: tuple[str, ...], **_: object) -> str:
    grounds = " / ".join(one_line(call.mask(call.entry(id).text), AMENDMENT_CHARS) for id in evidence)
    return say("anchors.would_amend", title=_title(_named(name)), text=text, grounds=grounds)


@operation("anchor.amend", agent="gated", preview=_preview_amend)
def amend(call: Call, name: str, text: str, evidence: tuple[str, ...], quote: str | None = None) -> Saved:
    """Add a dated volume. `evidence` holds the ids of this persona's memories that bear it out."""
    name, text, evidence = _named(name), pages.tidy(text), tuple(dict.fromkeys(evidence))
    if not text:
        raise BadInput("anchors.empty")
    pages.check_size(say("anchors.what_amendment"), len(text), AMENDMENT_CHARS)
    if not 1 <= len(evidence) <= _MOST_EVIDENCE:
        raise Refused("anchors.no_evidence", most=_MOST_EVIDENCE)
    with call.change("anchor.amend") as change:
        change.screen(text)
        cited = [change.get(call.persona, id) for id in evidence]
        for entry in cited:
            if entry.kind not in MEMORY_KINDS or entry.state != "active":
                raise Refused("anchors.not_evidence", id=entry.id)
        for earlier in _amendments(call, name, 1):
            if bare(earlier.text) == bare(text):
                return Saved("duplicate", earlier.id, say("anchors.same", title=_title(name)))
        if reason := _reason_to_wait(call, name, text, cited, quote):
            arguments = {"name": name, "text": text, "evidence": list(evidence)}
            return propose_operation(call, DECLARED["anchor.amend"], arguments, reason)
        for entry in cited:
            # Stamps a line typed by hand with its id, so that the citation outlives a rewording.
            change.put(entry)
        stored = change.put(gate.draft(call, "amendment", text, extra={"anchor": name, "evidence": list(evidence)}))
    return Saved("saved", stored.id, say("anchors.amended", title=_title(name)))


def _reason_to_wait(call: Call, name: str, text: str, cited: list[Entry], quote: str | None) -> str | None:
    if not call.actor.is_agent:
        return None
    if reason := reason_to_hold(call, (), vouched=True, asked=last_asks(call, quote, "keep", "correction")):
        return reason
    # Otherwise a web page could plant a fact, and through it a standing belief about the user.
    grounds = list(filter(None, [user_said(call, quote), *(entry.text for entry in cited if not entry.unverified)]))
    unfounded = (name == "you" and not grounds) or adds_address(text, grounds) or adds_licence(text, grounds)
    return "anchors.unverified" if unfounded else None


@operation("anchor.retract", agent="never")
def retract(call: Call, id: str) -> Saved:
    with call.change("anchor.retract") as change:
        entry = change.get(call.persona, id)
        if entry.kind != "amendment":
            raise NotFound("anchors.no_amendment")
        change.put(replace(entry, state="archived"))
    return Saved("saved", id, say("anchors.retracted"))
