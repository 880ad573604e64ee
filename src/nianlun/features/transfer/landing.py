"""The one path by which drafts enter the vault, all within one change."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from nianlun.features import gate, ledgers, pages, personas
from nianlun.features.call import Call
from nianlun.features.operation import DECLARED
from nianlun.features.proposals import Saved, propose_draft, propose_operation
from nianlun.features.transfer import receipts, setup
from nianlun.features.transfer.drafts import (
    Draft,
    Home,
    Link,
    Memory,
    Page,
    Past,
    Place,
    Remark,
    Setting,
    Sheet,
    Skipped,
    Suggestion,
    left_out,
)
from nianlun.features.transfer.homes import Homes
from nianlun.features.transfer.report import Tally
from nianlun.features.transfer.ties import Ties
from nianlun.model.entry import LIVE, MEMORY_KINDS, Entry, digest, metadata, revision, to_json
from nianlun.model.errors import NianlunError
from nianlun.model.words import say
from nianlun.store import layout, markdown
from nianlun.store.transaction import Transaction

_PROGRESS_EVERY = 200
_POINTERS = ("links", "conflicts", "replaces", "replaced_by")


def _turn(draft: Draft) -> int:
    """What is live comes before its archived twin, and whatever points at an entry comes after it."""
    if isinstance(draft, Memory):
        return 2 if draft.waits else draft.fields.get("state", "active") not in LIVE
    return 2 if isinstance(draft, Link | Suggestion) else 0


class Landing:
    def __init__(self, call: Call, change: Transaction) -> None:
        self.tally = Tally()
        self._call, self._change = call, change
        self._homes = Homes(call)
        self._ties = Ties(call, change, self._homes)
        self._before = receipts.received(call)
        self._unwanted = {key for (key,) in call.catalog.rows("SELECT key FROM tombstones WHERE why != 'undone'")}
        self._received: set[str] = set()
        # The lines of removed personas, by file. They are in no catalog, so they are written as pages.
        self._shelved: dict[str, list[str]] = defaultdict(list)

    def land(self, drafts: Sequence[Draft]) -> None:
        for done, draft in enumerate(sorted(drafts, key=_turn)):
            if done % _PROGRESS_EVERY == 0:
                self._call.progress(done, len(drafts))
            self._take(draft)
        for path, lines in self._shelved.items():
            self._shelve(path, lines)
        for kind in self._ties.tie():
            self.tally.held_back(kind)
        for home in {draft.home for draft in drafts if isinstance(draft, Memory) and draft.kind == "note"}:
            if not home or (not home.removed and self._homes.name_of(home.name)):
                ledgers.make_room(self._homes.call(home))
        extras = [draft for draft in drafts if isinstance(draft, Setting | Past)]
        if self.tally.changed or not self.tally.records:
            self._received.update(setup.follow(self._call, self._change, self._homes, extras, self.tally))
        receipts.keep(self._change, self._received)
        self._call.progress(len(drafts), len(drafts))

    def _take(self, draft: Draft) -> None:
        match draft:
            case Memory():
                self._memory(draft)
            case Page():
                content = draft.content if isinstance(draft.content, str) else hashlib.sha256(draft.content).hexdigest()
                self._once(draft.place, self._mark(draft.home, draft.path, content), lambda: self._page(draft))
            case Sheet():
                self._sheet(draft)
            case Link():
                mark = self._mark(None, draft.source, draft.how, draft.target)
                self._once(draft.place, mark, lambda: self._link(draft))
            case Suggestion():
                self._once(draft.place, self._mark(None, draft.operation, draft.about), lambda: self._suggest(draft))
            case Skipped() | Remark():
                self.tally.note(draft)

    def _mark(self, home: Home | None, *identity: str) -> str:
        whose = f"{home.name}/{home.removed}/{home.apart}" if home else f"{self._call.persona}//"
        return "i" + digest("\0".join((whose, *identity)), 15)

    def _once(self, place: Place, mark: str, store: Callable[[], bool]) -> None:
        """`store` tallies what it does, and says whether the record is settled. One that is not is tried again."""
        if mark in self._before:
            self.tally.count("already")
        elif mark in self._received:
            self.tally.count("duplicate")
        else:
            try:
                if store():
                    self._received.add(mark)
            except NianlunError as error:
                self.tally.note(Skipped(place, str(error)))

    def _memory_mark(self, draft: Memory) -> str:
        return self._mark(draft.home, draft.key, "" if draft.native else draft.text.strip())

    def _memory(self, draft: Memory) -> None:
        mark = self._memory_mark(draft)
        id = draft.key if draft.native else mark
        self._ties.name(draft, id)
        self._once(draft.place, mark, lambda: self._entry(draft, id))

    def _entry(self, draft: Memory, id: str) -> bool:
        call = self._homes.call(draft.home)
        # The gate looks for a plain memory's id itself, and a second query would slow a large import.
        if (draft.native or draft.waits or draft.kind not in MEMORY_KINDS) and call.catalog.row(call.persona, id):
            self.tally.count("already")
            return True
        if self._is_unwanted(id, draft.text):
            self.tally.note(left_out(draft.place, "unwanted"))
            return True
        fields = {name: value for name, value in draft.fields.items() if name not in _POINTERS}
        entry = gate.draft(call, draft.kind, draft.text, draft.at, id=id, **fields)
        # A vault's own entry keeps the zone, and so the day, that it was written in.
        entry = replace(entry, at=draft.at) if draft.native and draft.at else entry
        saved = self._store(call, draft, entry)
        if saved.status == "refused":
            self.tally.note(Skipped(draft.place, saved.message))
            return False
        if saved.status == "duplicate" and saved.id:
            self._ties.name(draft, saved.id, merged=True)
        elif saved.status == "saved" and any(draft.fields.get(name) for name in _POINTERS):
            self._ties.stored(draft, entry)
        self.tally.count("saved" if saved.status == "conflict" else saved.status, draft.kind)
        return True

    def _is_unwanted(self, id: str, text: str) -> bool:
        return bool(self._unwanted) and not self._unwanted.isdisjoint((id, *gate.marks(text)))

    def _store(self, call: Call, draft: Memory, entry: Entry) -> Saved:
        if draft.home and draft.home.removed:
            meta = metadata(entry)
            self._change.screen(entry.text)
            self._change.screen(to_json(meta))
            stem = layout.stem_for(entry).removeprefix(call.path())
            line = markdown.render(replace(entry, rev=revision(entry.kind, entry.text, meta)), meta)
            self._shelved[self._homes.folder(draft.home) + stem].append(line)
        elif draft.waits:
            entry = self._ties.pointed(draft, entry)
            return propose_draft(call, entry, draft.waits, (entry.replaces,) if entry.replaces else ())
        elif entry.kind in MEMORY_KINDS:
            return gate.admit(call, entry)
        else:
            self._change.put(entry)
        return Saved("saved", entry.id)

    def _shelve(self, stem: str, lines: list[str]) -> None:
        parts = [""]
        for line in lines:
            parts += [""] * (len(parts[-1]) > layout.ROLL_OVER_BYTES)
            parts[-1] += line
        for number, text in enumerate(parts, 1):
            self._change.write_page(layout.part_path(stem, number), text)

    def _page(self, draft: Page) -> bool:
        wanted = self._homes.wanted(draft)
        if wanted in self._unwanted:
            self.tally.note(left_out(draft.place, "unwanted"))
            return True
        path = self._homes.free_path(draft)
        if not path:
            self.tally.count("duplicate")
            return True
        if isinstance(draft.content, str):
            self._change.write_page(path, draft.content)
        else:
            text = f"{path}\n{draft.content.decode(errors='replace')}"
            self._change.screen(text, len(text))
            self._change.write_file(path, draft.content)
            self.tally.note(Remark(draft.place, say("transfer.not_undone", path=path)))
        if path != wanted:
            self.tally.note(Remark(draft.place, say("transfer.kept_beside", wanted=wanted, path=path)))
        elif draft.sort == "persona":
            self._check_fits(draft.place, pages.parse(path, str(draft.content)))
        self.tally.count("saved", draft.sort)
        return True

    def _check_fits(self, place: Place, page: pages.Page) -> None:
        length = len(page.body) + sum(len(page.value(field)) for field in personas.FIELDS)
        if length > (limit := self._call.settings.context.persona):
            self.tally.note(Remark(place, say("pages.past_limit", path=page.path, length=length, limit=limit)))

    def _sheet(self, sheet: Sheet) -> None:
        if not self._adopt(sheet):
            for memory in sheet.memories:
                self._memory(memory)
            if sheet.prose:
                self._take(replace(sheet.page, path=f"archive/{sheet.page.path}", content=sheet.prose))

    def _adopt(self, sheet: Sheet) -> bool:
        """With nothing there to repeat or contradict, only secrets and erasure can keep a line out."""
        page = sheet.page
        marks = {self._memory_mark(memory) for memory in sheet.memories}
        marks |= {self._mark(page.home, f"archive/{page.path}", sheet.prose)} if sheet.prose else set()
        if marks & self._before or any(self._is_unwanted(memory.key, memory.text) for memory in sheet.memories):
            return False
        try:
            if not self._homes.is_blank(self._homes.folder(page.home)):
                return False
            self._change.adopt(self._homes.wanted(page), str(page.content))
        except NianlunError:
            return False
        self._received |= marks
        for memory in sheet.memories:
            self._ties.name(memory, memory.key)
            self.tally.count("saved", memory.kind)
        return True

    def _link(self, link: Link) -> bool:
        if settled := self._ties.link(link):
            self.tally.count("saved", "link")
        else:
            self.tally.note(left_out(link.place, "dangling"))
        return settled

    def _suggest(self, draft: Suggestion) -> bool:
        if entry := self._ties.entry(None, draft.about):
            propose_operation(self._call, DECLARED[draft.operation], {"id": entry.id}, draft.waits)
            self.tally.count("pending")
        else:
            self.tally.note(left_out(draft.place, "dangling"))
        return bool(entry)
