"""What a source brings besides its records. An empty vault takes it, and one in use keeps its own."""

from collections.abc import Iterator, Sequence

from nianlun.features import pages, roster
from nianlun.features.call import Call
from nianlun.features.settings import list_settings
from nianlun.features.transfer.drafts import Past, Place, Remark, Setting
from nianlun.features.transfer.homes import Homes
from nianlun.features.transfer.report import Offer, Tally
from nianlun.model.words import say
from nianlun.store import journal, layout
from nianlun.store.settings_file import with_setting
from nianlun.store.transaction import Transaction


def follow(
    call: Call, change: Transaction, homes: Homes, extras: Sequence[Setting | Past], tally: Tally
) -> Iterator[str]:
    """Yields the receipts that come with the source."""
    empty = bool(extras) and homes.is_blank("personas")
    present = list_settings(call)
    for extra in extras:
        if isinstance(extra, Past):
            if empty:
                _take_journal(call, change, extra)
                yield from extra.received
            continue
        value = extra.value
        if extra.name == "persona":
            value = homes.name_of(value) or pages.spelled(value, roster.names(call)) or call.settings.persona
        if value == present[extra.name]:
            continue
        if extra.adopt and empty:
            # Not through `settings.set`, which cannot yet see a persona that this change creates.
            text = with_setting(change.read_page(layout.SETTINGS) or "", extra.name, value)
            change.write_page(layout.SETTINGS, text)
            if extra.name == "persona":
                tally.note(Remark(Place(layout.SETTINGS), say("transfer.switched", name=value)))
        elif extra.name in {"persona", "mode"}:
            tally.offers.append(Offer(extra.name, value, say(f"transfer.offer_{extra.name}", value=value)))


def _take_journal(call: Call, change: Transaction, past: Past) -> None:
    """Audit, page versions and tombstones. The files get a folder of their own, as a device's do."""
    for name, data in past.journal.items():
        device, _, file = name.rpartition("/")
        path = f"{layout.OWN}/journal/{layout.slug(f'{device[:40]}-{change.id}')}/{file}"
        kept = []
        for line in data.splitlines():
            try:
                earlier = journal.from_line(line)
            except (ValueError, TypeError, KeyError, RecursionError):
                continue
            if not call.catalog.value("SELECT 1 FROM changes WHERE id = ?", earlier.id):
                journal.record(call.catalog, earlier, path)
                kept.append(line + b"\n")
        if kept:
            change.write_file(path, b"".join(kept))
