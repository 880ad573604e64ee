"""The state of the vault at a glance, and a close look for damage."""

from dataclasses import dataclass
from pathlib import Path

from nianlun.features import anchors, backups, context, erase, guide, mirror, night, personas, skills, sync, upkeep
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.language.secrets import find_secret
from nianlun.model import limits
from nianlun.model.entry import MEMORY_KINDS, STATES
from nianlun.model.errors import NianlunError
from nianlun.model.words import say
from nianlun.store import layout, scan, snapshots
from nianlun.store.commit import UNSAVED
from nianlun.store.pages import split_front_matter


@dataclass(frozen=True, slots=True)
class Status:
    vault: Path
    persona: str
    mode: str
    memories: int
    frozen: int
    archived: int
    # Proposals in the inbox.
    waiting: int
    encoder: str
    backlog: int
    night: night.NightStatus
    mirror: mirror.MirrorStatus
    warnings: tuple[str, ...]
    message: str


@dataclass(frozen=True, slots=True)
class Diagnosis:
    sound: bool
    findings: tuple[str, ...]
    repaired: tuple[str, ...]
    message: str


def _warnings(call: Call) -> list[str]:
    pages = [warning for part in (context, personas, anchors, skills, guide) for warning in part.warnings(call)]
    return [*call.catalog.problems(), *pages, *([say("status.erasing")] if erase.pending(call) else [])]


@operation("status", agent="read")
def status(call: Call) -> Status:
    catalog, persona, search = call.catalog, call.persona, call.engine.search.status()
    counts = {state: catalog.count(persona, MEMORY_KINDS, [state]) for state in STATES}
    waiting = catalog.count(persona, ["proposal"])
    dreams, mirrored = night.night_status(call), mirror.mirror_status(call)
    warnings = (*_warnings(call), *filter(None, [catalog.value("SELECT value FROM facts WHERE name = 'backup fault'")]))
    lines = [
        say(
            "status.summary", vault=call.store.root, persona=persona, mode=call.settings.mode, waiting=waiting, **counts
        ),
        say(f"status.encoder_{search.encoder.replace(' ', '_')}", backlog=search.backlog),
        dreams.message,
        mirrored.message,
        *(f"! {warning}" for warning in warnings),
    ]
    return Status(
        vault=call.store.root,
        persona=persona,
        mode=call.settings.mode,
        memories=counts["active"],
        frozen=counts["frozen"],
        archived=counts["archived"],
        waiting=waiting,
        encoder=search.encoder,
        backlog=search.backlog,
        night=dreams,
        mirror=mirrored,
        warnings=warnings,
        message="\n".join(filter(None, lines)),
    )


@operation("doctor", agent="never")
def doctor(call: Call, repair: bool = False) -> Diagnosis:
    """Repairs touch only what can be rebuilt or merged. A damaged file of the owner's is never rewritten."""
    repaired = []
    if call.catalog.value("PRAGMA quick_check") != "ok":
        call.store.rebuild()
        repaired.append(say("status.rebuilt"))
    call.store.refresh(force=True)
    if repair:
        if merged := sync.merge_copies(call):
            repaired.append(say("status.merged", count=merged))
        # Sweeping again finishes any erasure that a held file cut short.
        call.catalog.rows("UPDATE tombstones SET swept = 0")
        erase.catch_up(call)
    damaged = backups.damaged_backups(call)
    # A snapshot that failed is tried again, which also tells whether the cause is still there.
    if not damaged and call.catalog.rows("DELETE FROM facts WHERE name = 'backup fault' RETURNING 1"):
        damaged = upkeep.snapshot(call)
    found = [*_warnings(call), *_file_findings(call), *_overlong(call), *_copies(call), *damaged]
    findings = list(dict.fromkeys(found))
    lines = [*repaired, *(f"- {finding}" for finding in findings)] + [say("status.sound")] * (not findings)
    return Diagnosis(not findings, tuple(findings), tuple(repaired), "\n".join(lines))


def _file_findings(call: Call) -> list[str]:
    findings = []
    for path in snapshots.vault_files(call.store.root):
        if not scan.is_unicode(path):
            findings.append(say("status.bad_name", path=path.encode(errors="replace").decode()))
        elif path.startswith(UNSAVED):
            findings.append(say("status.unsaved", path=call.store.root / path))
        elif path.endswith((".md", ".toml")) and not path.startswith(layout.OWN):
            if layout.original_of(path) != path:
                merges = scan.is_watched(path) or layout.original_of(path) == layout.SETTINGS
                findings.append(say("store.conflict_copy" if merges else "status.own_conflict", path=path))
            try:
                findings += _page_findings(call, path)
            except NianlunError as error:
                findings.append(scan.problem_in(call.store.root, path, error))
    return findings


def _page_findings(call: Call, path: str) -> list[str]:
    text = call.store.read_page(path) or ""
    patterns = () if path == layout.SETTINGS else call.settings.secret_patterns
    if not path.startswith(call.path("private/free")):
        split_front_matter(text, path)
    if not find_secret(text, patterns):
        return []
    # Metadata is left out: Nianlun screened it, and its ids can look like keys.
    lines = (line.partition("<!-- nl ")[0] for line in text.splitlines())
    found = ((number, find_secret(line, patterns)) for number, line in enumerate(lines, 1))
    return [say("status.secret", path=path, line=number, what=sort) for number, sort in found if sort]


def _overlong(call: Call) -> list[str]:
    limit = limits.ENTRY_CHARS
    rows = call.catalog.rows("SELECT id, path FROM entries WHERE kind != 'proposal' AND length(text) > ?", limit)
    return [say("status.overlong", id=id, path=path, limit=limit) for id, path in rows]


def _copies(call: Call) -> list[str]:
    query = "SELECT copies.id, copies.path, entries.path FROM copies JOIN entries USING (id) LIMIT 50"
    return [
        say("status.copy", id=id, path=path, other=other)
        for id, path, other in call.catalog.rows(query)
        if path != other
    ]
