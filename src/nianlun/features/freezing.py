"""The states of a memory: frozen by a conflict, thawed again, replaced by another."""

from collections.abc import Sequence
from dataclasses import replace

from nianlun.model.entry import LIVE, Entry
from nianlun.store.transaction import Transaction


def freeze(change: Transaction, entry: Entry, rivals: Sequence[Entry]) -> Entry:
    """Store `entry`, frozen together with whatever it contradicts. With no rivals it is stored as it is."""
    if not rivals:
        return change.put(entry)
    ids = tuple(dict.fromkeys([*entry.conflicts, *(rival.id for rival in rivals)]))
    entry = change.put(replace(entry, state="frozen", conflicts=ids))
    for rival in rivals:
        rival = change.get(rival.persona, rival.id)
        change.put(replace(rival, state="frozen", conflicts=tuple(dict.fromkeys([*rival.conflicts, entry.id]))))
    return entry


def opponents(change: Transaction, entry: Entry) -> list[Entry]:
    found = (change.find(entry.persona, id) for id in entry.conflicts)
    return [other for other in found if other and other.state in LIVE]


def release(change: Transaction, entry: Entry) -> None:
    """Take `entry` out of its opponents' conflicts, and thaw those that are left with none."""
    for id in entry.conflicts:
        other = change.find(entry.persona, id)
        if other and other.state == "frozen":
            left = tuple(known.id for known in opponents(change, other) if known.id != entry.id)
            change.put(replace(other, state="frozen" if left else "active", conflicts=left))


def put_away(change: Transaction, entry: Entry) -> Entry:
    entry = change.get(entry.persona, entry.id)
    release(change, entry)
    return change.put(replace(entry, state="archived", conflicts=()))


def supersede(change: Transaction, old: Entry, new: Entry) -> None:
    """End the validity of `old` on the day that `new` takes over."""
    old = change.get(old.persona, old.id)
    release(change, old)
    end = max(new.since or new.day, old.day)
    change.put(replace(old, state="replaced", replaced_by=new.id, until=min(old.until or end, end), conflicts=()))
