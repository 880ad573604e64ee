"""Commands that need more than one operation, or that serve."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from nianlun.api import show
from nianlun.api.vault import Vault
from nianlun.hosts.cli.terminal import (
    JsonOption,
    VaultOption,
    YesOption,
    actor,
    confirmed,
    emit,
    opened,
    owner_only,
    piped,
    progress_bar,
)
from nianlun.model.entry import new_id
from nianlun.model.errors import NianlunError
from nianlun.model.words import say

_ENCODER_SECONDS = 1.5
OpenOption = Annotated[bool, typer.Option("--open/--no-open", help=say("cli.option_open"))]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help=say("cli.option_port"))]


def _agreed(preview: Any) -> None:
    print(show.plain(preview), file=sys.stderr)
    if not confirmed(say("cli.go_on")):
        print(say("cli.cancelled"), file=sys.stderr)
        raise typer.Exit(1)


def import_path(path: str, yes: YesOption = False, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    with opened(vault) as open_vault:
        if not yes:
            _agreed(open_vault.run("import.preview", path=path))
        with progress_bar(say("cli.command_import")) as progress:
            report = open_vault.perform("import", {"path": path}, progress=progress)
        emit(report, as_json)
        for offer in report.offers if not yes and sys.stdin.isatty() else ():
            if confirmed(offer.message):
                open_vault.run("settings.set", name=offer.setting, value=offer.value)


def _erase(vault: Vault, operation: str, arguments: dict[str, Any], yes: bool, as_json: bool) -> None:
    # The agent's request goes to the inbox, where the owner is asked.
    if not yes and not actor().is_agent:
        _agreed(vault.preview(operation, **arguments))
    emit(vault.run(operation, **arguments), as_json)


def erase(
    id: str,
    also: Annotated[list[str] | None, typer.Option(help=say("cli.option_also"))] = None,
    repeats: Annotated[bool, typer.Option("--repeats", help=say("cli.option_repeats"))] = False,
    yes: YesOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    with opened(vault) as open_vault:
        _erase(open_vault, "erase", {"id": id, "also": also or [], "repeats": repeats}, yes, as_json)


def erase_page(path: str, yes: YesOption = False, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    with opened(vault) as open_vault:
        _erase(open_vault, "erase.page", {"path": path}, yes, as_json)


def erase_persona(name: str, yes: YesOption = False, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    with opened(vault) as open_vault:
        _erase(open_vault, "erase.persona", {"name": name}, yes, as_json)


def doctor(
    repair: Annotated[bool, typer.Option("--repair", help=say("cli.option_repair"))] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    with opened(vault) as open_vault:
        report = open_vault.run("doctor", repair=repair)
        emit(report, as_json)
    raise typer.Exit(0 if report.sound else 1)


def context(
    message: Annotated[str | None, typer.Argument(help=say("cli.option_message"))] = None,
    chat: Annotated[str | None, typer.Option(help=say("cli.option_chat"))] = None,
    cwd: Path | None = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """A prompt hook must never fail the prompt, so every failure ends with status 0."""
    try:
        hook = {"prompt": message} if message is not None else _hook_input()
        with opened(vault) as open_vault:
            name = chat or str(hook.get("session_id") or new_id())
            if actor().is_agent:
                # From the agent's shell the message is the model's own, and must not verify a real chat's quote.
                name = f"shell:{name}"
            session = open_vault.chat(name, cwd or hook.get("cwd") or Path.cwd(), via="cli")
            if hook.get("source") in {"compact", "clear"}:
                session.compacted()
            open_vault.await_encoder(_ENCODER_SECONDS)
            turn = session.context(str(hook.get("prompt") or ""))
            if as_json:
                emit({"text": turn.text, "related": turn.related, "already": turn.already}, as_json=True)
            elif turn.text:
                print(turn.text)
    except Exception as error:
        cause = error if isinstance(error, NianlunError) else type(error).__name__
        print(say("cli.no_context", cause=cause), file=sys.stderr)


def _hook_input() -> dict[str, Any]:
    """The JSON object that hosts pass to a hook, or else the message itself."""
    text = "" if sys.stdin.isatty() else piped().decode("utf-8-sig", "replace")
    try:
        hook = json.loads(text)
    except ValueError:
        hook = None
    return hook if isinstance(hook, dict) else {"prompt": text}


def panel(browser: OpenOption = True, port: PortOption = 0, vault: VaultOption = None) -> None:
    from nianlun.hosts import panel

    owner_only("panel")
    panel.serve(vault, browser, port)


def demo(browser: OpenOption = True, port: PortOption = 0) -> None:
    from nianlun.hosts import panel

    panel.demo(browser, port)


def mcp(vault: VaultOption = None) -> None:
    from nianlun.hosts import mcp

    mcp.serve(vault)
