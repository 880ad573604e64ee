"""When the mirror is brought up to date, and how that went."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from nianlun.features.call import Call
from nianlun.features.mirror.kernel import Kernel, Notebook, Unreachable
from nianlun.features.mirror.sync import Sync
from nianlun.features.operation import operation
from nianlun.model.entry import new_id
from nianlun.model.errors import NianlunError
from nianlun.model.words import say
from nianlun.store import layout
from nianlun.store.files import read_bytes, write_whole

_EVERY = timedelta(minutes=30)
# Tells this vault's documents from another's in the same notebook. It travels with the vault.
_VAULT_ID = f"{layout.OWN}/mirror-id"


@dataclass(frozen=True, slots=True)
class MirrorStatus:
    on: bool
    # When it was last whole.
    synced: datetime | None
    # Why the last attempt fell short; empty when it did not.
    problem: str
    documents: int
    written: int
    removed: int
    message: str


@dataclass
class _State:
    tried: datetime | None = None
    synced: datetime | None = None
    problem: str = ""
    documents: int = 0
    written: int = 0
    removed: int = 0
    # The name in the settings and the id that it stood for, so that renaming the notebook changes nothing.
    pinned: tuple[str, str] = ("", "")
    begun: dict[str, str] = field(default_factory=dict)


def _load(call: Call) -> _State:
    if data := read_bytes(call.engine.state / "mirror.json"):
        with suppress(ValidationError):
            return TypeAdapter(_State).validate_json(data)
    return _State()


@operation("mirror.status", agent="never")
def mirror_status(call: Call) -> MirrorStatus:
    state, on = _load(call), call.settings.mirror.on
    if not on:
        message = say("mirror.off")
    elif state.problem:
        message = say("mirror.behind", cause=state.problem)
    elif state.synced:
        counts = {"documents": state.documents, "written": state.written, "removed": state.removed}
        message = say("mirror.synced", when=f"{state.synced:%Y-%m-%d %H:%M}", **counts)
    else:
        message = say("mirror.never")
    problem = state.problem if on else ""
    return MirrorStatus(on, state.synced, problem, state.documents, state.written, state.removed, message)


@operation("mirror.sync", agent="never")
def sync(call: Call) -> MirrorStatus:
    """SiYuan being closed is part of the status, never an error."""
    _sync(call, asked=True)
    return mirror_status(call)


def sync_if_due(call: Call) -> None:
    _sync(call, asked=False)


def _sync(call: Call, *, asked: bool) -> None:
    if not call.settings.mirror.on:
        return
    with suppress(Timeout), FileLock(call.engine.state / "mirror.lock", timeout=60 if asked else 0):
        state, now = _load(call), call.now()
        if not asked and state.tried and timedelta(0) <= now - state.tried < _EVERY:
            return
        adapter = TypeAdapter(_State)

        def save() -> None:
            write_whole(call.engine.state / "mirror.json", adapter.dump_json(state))

        state.tried = now
        try:
            with closing(Kernel(call.settings.mirror)) as kernel:
                notebook = _notebook(call, kernel, state)
                call.store.refresh(force=True)
                run = Sync(call, kernel, notebook.id, _vault_id(call), state.begun, save)
                run.run()
            state.problem = call.mask(run.problems[0]) if run.problems else ""
            state.problem = state.problem or (say("mirror.unread", count=run.done["unread"]) * bool(run.done["unread"]))
            state.documents, state.written, state.removed = (run.done[n] for n in ("documents", "written", "removed"))
            state.synced = state.synced if state.problem else now
        except NianlunError as error:
            state.problem = call.mask(str(error))
        save()


def _notebook(call: Call, kernel: Kernel, state: _State) -> Notebook:
    name = call.settings.mirror.notebook.strip()
    if not name:
        raise Unreachable("mirror.no_notebook")
    notebooks = kernel.notebooks()
    found = [notebook for notebook in notebooks if (name, notebook.id) == state.pinned]
    found = found or [notebook for notebook in notebooks if name in (notebook.name, notebook.id)]
    if len(found) > 1:
        raise Unreachable("mirror.two_notebooks", ids=", ".join(notebook.id for notebook in found))
    notebook = found[0] if found else kernel.create_notebook(name)
    if notebook.id != state.pinned[1]:
        state.begun.clear()
    state.pinned = (name, notebook.id)
    # A closed notebook looks empty.
    if notebook.closed:
        raise Unreachable("mirror.notebook_closed", name=notebook.name)
    return notebook


def _vault_id(call: Call) -> str:
    if not (id := call.store.read_page(_VAULT_ID)):
        id = new_id()
        with call.change("mirror.sync") as change:
            change.write_file(_VAULT_ID, id.encode())
    return id.strip()
