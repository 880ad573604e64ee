"""Which records were imported before, whatever has become of them since.

A receipt lists digests and no text. It is what keeps a second run from bringing back a record that the owner
has since edited, merged, rejected or deleted by hand. Undoing its import voids it.
"""

from collections.abc import Collection

from nianlun.features.call import Call
from nianlun.features.history import UNDONE
from nianlun.store import layout
from nianlun.store.files import read_text
from nianlun.store.transaction import Transaction

FOLDER = f"{layout.OWN}/imports"


def received(call: Call) -> set[str]:
    found: set[str] = set()
    for path in (call.store.root / FOLDER).glob("*.txt"):
        if not call.catalog.value(f"SELECT {UNDONE} FROM changes WHERE id = ?", path.stem):
            found.update((read_text(path) or "").split())
    return found


def keep(change: Transaction, marks: Collection[str]) -> None:
    if marks:
        change.write_file(f"{FOLDER}/{change.id}.txt", "".join(f"{mark}\n" for mark in sorted(marks)).encode())
