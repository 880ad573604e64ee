"""Setting Nianlun up, connecting it to hosts, and taking it off the machine."""

import json
import os
import shutil
import sys
import tempfile
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from nianlun.api import show
from nianlun.api.vault import Vault
from nianlun.hosts.cli.terminal import (
    JsonOption,
    VaultOption,
    YesOption,
    confirmed,
    emit,
    opened,
    owner_only,
    progress_bar,
)
from nianlun.hosts.dsh import connection
from nianlun.model.errors import NianlunError, StorageError
from nianlun.model.settings import Mode
from nianlun.model.words import say
from nianlun.store import layout, places

Tell = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class Connected:
    home: Path
    plugin: Path
    python: str
    vault: Path
    message: str


@dataclass(frozen=True, slots=True)
class Disconnected:
    home: Path
    removed: bool
    message: str


def setup(
    yes: YesOption = False,
    mode: Annotated[Mode | None, typer.Option(help=say("setup.option_mode"))] = None,
    no_encoder: Annotated[bool, typer.Option("--no-encoder", help=say("setup.option_no_encoder"))] = False,
    encoder_from: Annotated[Path | None, typer.Option(metavar="FOLDER", help=say("setup.option_encoder_from"))] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    owner_only("setup")

    def tell(text: str) -> None:
        print(text, file=sys.stderr if as_json else sys.stdout, flush=True)

    with opened(vault) as open_vault:
        if vault:
            places.save_location(open_vault.path)
        tell(say("setup.vault", path=open_vault.path))
        mode = _settle_mode(open_vault, mode, not yes, tell)
        if no_encoder and not encoder_from:
            encoder = open_vault.engine.search.status().encoder != "absent"
        else:
            encoder = _fetch_encoder(open_vault, encoder_from, tell)
        if not encoder:
            tell(say("setup.no_encoder"))
        connected, failure = None, None
        try:
            connected = _connect_dsh(vault) if connection.is_installed() else None
            tell(connected.message if connected else say("setup.no_dsh"))
        except NianlunError as error:
            failure = error
        found = open_vault.run("import.found")
        for store in found:
            tell(show.plain(store))
        tell(_try_out())
        if failure:
            raise failure
        tell(say("setup.next_dsh" if connected else "setup.next"))
        if as_json:
            emit({"vault": open_vault.path, "mode": mode, "encoder": encoder, "dsh": connected, "found": found}, True)


def _settle_mode(vault: Vault, mode: Mode | None, ask: bool, tell: Tell) -> Mode:
    settings = vault.engine.store.settings
    night = say("setup.night", tokens=settings.night.tokens)
    asking = ask and not mode
    if asking:
        options = (f"  {n}. {name:<8}{say(f'setup.mode_{name}')}" for n, name in enumerate(get_args(Mode), 1))
        tell("\n".join([say("setup.modes"), *options, night]))
        mode = _ask_mode(settings.mode)
    mode = mode or settings.mode
    if mode != settings.mode:
        vault.run("settings.set", name="mode", value=mode)
    tell(say("setup.mode", mode=mode))
    if not asking and mode != "manual":
        tell(night)
    return mode


def _ask_mode(present: Mode) -> Mode:
    """With no terminal, the end of the input answers as Enter does."""
    answers: dict[str, Mode] = {"": present}
    for number, name in enumerate(get_args(Mode), 1):
        answers |= {str(number): name, name: name, say(f"dsh.word_{name}"): name}
    while True:
        print(say("setup.choose", mode=present), end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline() if sys.stdin else ""
        if not line:
            print(file=sys.stderr)
        if chosen := answers.get(unicodedata.normalize("NFKC", line).strip().rstrip(".。").lower()):
            return chosen


def _fetch_encoder(vault: Vault, folder: Path | None, tell: Tell) -> bool:
    tell(say("setup.encoder"))
    try:
        with suppress(KeyboardInterrupt):
            with progress_bar("") as progress:
                fetched = vault.perform("encoder.fetch", {"folder": folder and str(folder)}, progress=progress)
            tell(show.plain(fetched))
            return True
    except NianlunError as error:
        tell(str(error))
    return False


def _try_out() -> str:
    """A real save and recall that leaves nothing behind."""
    text, query = say("setup.trial_text"), say("setup.trial_query")
    with tempfile.TemporaryDirectory(prefix="nianlun-", ignore_cleanup_errors=True) as folder:
        # Inside the scratch folder, so that the snapshot beside the vault goes with it.
        root = places.locate(Path(folder, "vault"))
        try:
            with Vault(root) as scratch:
                saved = scratch.remember(text)
                if saved.id not in [hit.id for hit in scratch.recall(query)]:
                    raise NianlunError("setup.trial_failed")
        finally:
            for own in (places.cache_folder(root), places.state_folder(root)):
                shutil.rmtree(own, ignore_errors=True)
    return say("setup.trial", text=text, query=query)


def connect(
    host: Annotated[Literal["dsh", "mcp"], typer.Argument(help="dsh | mcp", case_sensitive=False)],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    owner_only("connect")
    if host == "dsh":
        emit(_connect_dsh(vault), as_json)
        return
    from nianlun.hosts.mcp import client_config

    if not as_json:
        print(say("setup.mcp"), file=sys.stderr)
    print(json.dumps(client_config(vault), ensure_ascii=False, indent=2))


def _connect_dsh(vault: Path | None) -> Connected:
    home = connection.dsh_home()
    # A desktop app does not inherit this terminal's variables, so a vault that one of them names is recorded.
    named = vault or os.environ.get("NIANLUN_VAULT") or connection.pinned_vault(connection.plugin_folder(home))
    with opened(Path(named) if named else None) as open_vault:
        plugin = connection.connect(home, open_vault, pin=bool(named))
        message = say("setup.connected", home=home, vault=open_vault.path, plugin=plugin)
        return Connected(home, plugin, sys.executable, open_vault.path, message)


def disconnect(
    host: Annotated[Literal["dsh"], typer.Argument(help="dsh", case_sensitive=False)],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    owner_only("disconnect")
    emit(_disconnect_dsh(), as_json)


def _disconnect_dsh() -> Disconnected:
    home = connection.dsh_home()
    removed = connection.disconnect(home)
    return Disconnected(home, removed, say("setup.disconnected" if removed else "setup.not_connected", home=home))


def uninstall(yes: YesOption = False, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    owner_only("uninstall")
    if not yes and sys.stdin and sys.stdin.isatty() and not confirmed(say("setup.uninstall")):
        print(say("cli.cancelled"), file=sys.stderr)
        raise typer.Exit(1)
    homes = (places.cache_home(), places.state_home())
    opened_here = (Path(os.fsdecode(note.read_bytes())) for home in homes for note in home.glob("vaults/*/vault"))
    known = dict.fromkeys([places.locate(vault), *opened_here])
    vaults = [root for root in known if (root / layout.SETTINGS).exists()]
    disconnected = _disconnect_dsh()
    for home in homes:
        _clear(home.resolve(), vaults)
    # On Windows and macOS, this is the folder of ours that held them.
    with suppress(OSError):
        places.state_home().parent.rmdir()
    lines = [disconnected.message] if disconnected.removed else []
    lines += [say("setup.cleared"), *(say("setup.kept", path=root) for root in vaults), say("setup.remove_package")]
    result = {"disconnected": disconnected.removed, "cleared": homes, "vaults": vaults}
    emit(result if as_json else "\n".join(lines), as_json)


def _clear(path: Path, vaults: list[Path]) -> None:
    """Delete `path`, but for a vault or its backups that the owner keeps inside it. No link is followed."""
    kept = [folder for root in vaults for folder in (root, places.backups_folder(root))]
    try:
        if path.resolve() in kept:
            return
        if any(folder.is_relative_to(path) for folder in kept):
            for child in path.iterdir():
                _clear(child, vaults)
        elif path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError("setup.not_cleared", path=path, cause=error) from error
