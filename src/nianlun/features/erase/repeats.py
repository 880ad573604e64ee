"""Finding what else says the words that are about to be erased."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from nianlun.features.anchors import evidence_of
from nianlun.features.call import Call
from nianlun.language.secrets import mask
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry, to_json
from nianlun.model.errors import StorageError
from nianlun.store import layout, markdown
from nianlun.store.files import decode
from nianlun.store.scrub import Erasure, is_telling, said_in
from nianlun.store.snapshots import contents, vault_files

_EXCERPT_CHARS = 80
_GLOB_CHARS = 60


@dataclass(frozen=True, slots=True)
class Repeat:
    """`key` is an entry's id or a page's path."""

    key: str
    text: str


def words_of(entries: Iterable[Entry]) -> frozenset[str]:
    found = set()
    for entry in entries:
        found.add(entry.text.strip())
        found.update(filter(is_telling, ((entry.quote or "").strip(), (entry.summary or "").strip())))
    return frozenset(found)


def dropped_proposals(call: Call, erasure: Erasure) -> list[Repeat]:
    """What waits in the inbox with a copy of the words. A request to erase goes without saying."""
    waiting = call.catalog.select(call.persona, ["proposal"])
    copies = (entry for entry in waiting if entry.id not in erasure.keys and not erasure.entry(entry))
    return [Repeat(e.id, excerpt(e.text)) for e in copies if not str(e.extra.get("op")).startswith("erase")]


def repeating_entries(call: Call, erasure: Erasure) -> list[Entry]:
    """A quote alone does not make a repeat: it is taken off the entry, which stays."""
    found: dict[str, Entry] = {}
    for text in erasure.texts:
        condition = "+persona = ? AND kind != 'proposal' AND (text GLOB ? OR meta GLOB ?)"
        for row in call.catalog.where(condition, call.persona, _glob(text), _glob(to_json(text)[1:-1])):
            entry = row.entry
            if entry.id not in erasure.keys and erasure.holds(said_in(entry)):
                found[entry.id] = entry
    return list({**found, **{entry.id: entry for entry in _resting_on(call, erasure.keys)}}.values())


def _resting_on(call: Call, ids: Collection[str]) -> Iterator[Entry]:
    """The night's summaries and the anchors' amendments tell in other words what they cite."""
    condition = "persona = ? AND (kind = 'amendment' OR kind = 'topic' AND instr(text, '[['))"
    for row in call.catalog.where(condition, call.persona):
        entry = row.entry
        if entry.id not in ids and (cites(entry.text, ids) or any(id in ids for id in evidence_of(entry))):
            yield entry


def _glob(text: str) -> str:
    """Matches what holds the beginning of `text` in either case. SQLite itself folds ASCII alone."""
    start = text[:_GLOB_CHARS].partition("\0")[0]
    return "*" + "".join(f"[{c}{c.swapcase()}]" if c != c.swapcase() or c in "*?[" else c for c in start) + "*"


def repeating_pages(call: Call, erasure: Erasure) -> list[Repeat]:
    """Pages that hold the words or cite the entry, and files of entries whose prose holds them."""
    found = []
    folder = call.store.root / call.path()
    for path in vault_files(call.store.root, call.path() + "/") if folder.is_dir() else ():
        try:
            text = decode(contents(call.store.root, path), path)[0]
        except (StorageError, OSError):
            continue
        lines = _prose(call, path, text) if erasure.holds(text) else []
        if erasure.holds("".join(lines)):
            line = next((line for line in lines if erasure.holds(line)), "")
            found.append(Repeat(path, "" if path.startswith(call.path("private")) else excerpt(line)))
        elif path.startswith(call.path("periods")) and (citing := _citing(text, erasure.keys)):
            found.append(Repeat(path, excerpt(citing)))
    return found


def _prose(call: Call, path: str, text: str) -> list[str]:
    lines = markdown.split_lines(text)
    origin = layout.origin_of(path)
    return markdown.prose(lines, markdown.parse(lines, origin, path, call.now()).items) if origin else lines


def _citing(text: str, ids: Collection[str]) -> str | None:
    return next((line for line in text.splitlines() if cites(line, ids)), None)


def cites(line: str, ids: Collection[str]) -> bool:
    return any(f"[[{id}]]" in line for id in ids)


def excerpt(text: str) -> str:
    return one_line(mask(text), _EXCERPT_CHARS)
