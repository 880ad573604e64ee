"""Links, replacements and conflicts between imported entries, tied once every entry has its id."""

from collections.abc import Iterator
from dataclasses import replace

from nianlun.features.call import Call
from nianlun.features.proposals import propose_draft
from nianlun.features.transfer.drafts import Home, Link, Memory
from nianlun.features.transfer.homes import Homes
from nianlun.model.entry import LIVE, Entry
from nianlun.store.transaction import Transaction


class Ties:
    def __init__(self, call: Call, change: Transaction, homes: Homes) -> None:
        self._call, self._change, self._homes = call, change, homes
        self._ids: dict[tuple[Home | None, str], str] = {}
        self._stored: dict[tuple[str, str], Memory] = {}

    def name(self, draft: Memory, id: str, *, merged: bool = False) -> None:
        """Of the records that share a key, the first is the one that others point at."""
        if merged:
            self._ids[draft.home, draft.key] = id
        else:
            self._ids.setdefault((draft.home, draft.key), id)

    def stored(self, draft: Memory, entry: Entry) -> None:
        if not (draft.home and draft.home.removed):
            self._stored[entry.persona, entry.id] = draft

    def entry(self, home: Home | None, key: str | None) -> Entry | None:
        id = self._ids.get((home, key or ""))
        return self._change.find(self._homes.call(home).persona, id) if id else None

    def pointed(self, draft: Memory, entry: Entry) -> Entry:
        """The entry with its draft's pointers, less those whose other end did not come in."""

        def id_of(key: str | None) -> str | None:
            other = self.entry(draft.home, key)
            return other.id if other and other.id != entry.id else None

        links = [(how, id) for how, key in draft.fields.get("links", ()) if (id := id_of(key))]
        return replace(
            entry,
            links=tuple(dict.fromkeys([*entry.links, *links])),
            conflicts=tuple(filter(None, map(id_of, draft.fields.get("conflicts", ())))),
            replaces=id_of(draft.fields.get("replaces")),
            replaced_by=id_of(draft.fields.get("replaced_by")),
        )

    def link(self, link: Link) -> bool:
        source, target = self.entry(None, link.source), self.entry(None, link.target)
        if not source or not target:
            return False
        if source.id != target.id and (link.how, target.id) not in source.links:
            self._change.put(replace(source, links=(*source.links, (link.how, target.id))))
        return True

    def tie(self) -> Iterator[str]:
        """Yields the kind of each entry that has gone to the inbox after all."""
        for (persona, id), draft in self._stored.items():
            entry = self.pointed(draft, self._change.get(persona, id))
            rivals = [self._change.find(persona, other) for other in entry.conflicts]
            live = tuple(rival.id for rival in rivals if rival and rival.state in LIVE)
            fellows = tuple(other for other in live if (persona, other) in self._stored)
            if entry.state != "frozen":
                self._change.put(entry)
            elif fellows or not live:
                self._change.put(replace(entry, conflicts=fellows, state="frozen" if fellows else "active"))
            else:
                # Imported text never freezes a memory that was here before it.
                self._change.remove(entry)
                alone = replace(entry, state="active", conflicts=(), rev="", parent="")
                propose_draft(replace(self._call, persona=persona), alone, "writing.waits_conflict", live)
                yield entry.kind
