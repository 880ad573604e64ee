"""Importing, and its preview."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.transfer.report import Report, report_of
from nianlun.model.errors import BadInput, NianlunError, StorageError
from nianlun.model.words import say
from nianlun.store.places import typed_path


@dataclass(frozen=True, slots=True)
class Found:
    format: str
    path: str
    message: str


class _RollBack(Exception):
    pass


def _run(call: Call, path: str, *, preview: bool) -> Report:
    # The importers are loaded only when they are needed, so that engine start does not pay for them.
    from nianlun.features.transfer import sources
    from nianlun.features.transfer.landing import Landing

    source = typed_path(path)
    if source.is_relative_to(call.store.root):
        raise BadInput("transfer.own_vault")
    try:
        format, drafts = sources.read(source, call.now())
    except OSError as error:
        raise StorageError("store.unreadable", path=source, cause=error) from error
    call = replace(call, actor=replace(call.actor, via="import"))
    # A preview is the import itself, rolled back: nothing else could foretell the gate.
    with suppress(_RollBack), call.change("import") as change:
        change.why = format
        landing = Landing(call, change)
        landing.land(drafts)
        if preview:
            raise _RollBack
    return report_of(call, landing.tally, format, source, None if preview else change.id)


@operation("import", agent="never")
def import_(call: Call, path: str, wait: bool = True) -> Report:
    """With `wait` off, vectors are left to the background."""
    report = _run(call, path, preview=False)
    call.engine.search.catch_up(wait=wait)
    return report


@operation("import.preview", agent="never")
def preview(call: Call, path: str) -> Report:
    return _run(call, path, preview=True)


@operation("import.found", agent="never")
def found(call: Call) -> list[Found]:
    from nianlun.features.transfer import sources

    stores: dict[Path, str] = {}
    for format, path in sources.usual_places():
        with suppress(OSError, NianlunError):
            if path.is_dir() and sources.holds(format, path):
                stores.setdefault(path.resolve(), format)
    return [
        Found(format, str(path), say("transfer.found", format=say(f"transfer.format_{format}"), path=path))
        for path, format in stores.items()
    ]
