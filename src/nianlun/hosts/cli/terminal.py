"""What every command shares: its common options, who it acts as, and how it prints."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from nianlun.api import show
from nianlun.api.vault import Vault
from nianlun.language.secrets import mask
from nianlun.model import limits
from nianlun.model.actor import Actor
from nianlun.model.errors import BadInput, Refused
from nianlun.model.words import say, speaking
from nianlun.store.places import typed_path

VaultOption = Annotated[
    Path | None, typer.Option("--vault", metavar="FOLDER", parser=typed_path, help=say("cli.option_vault"))
]
JsonOption = Annotated[bool, typer.Option("--json", help=say("cli.option_json"))]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help=say("cli.option_yes"))]


def actor() -> Actor:
    """DSH sets DSH_SHELL in the shell that it gives the model."""
    return Actor("agent" if "DSH_SHELL" in os.environ else "owner", "cli")


def owner_only(command: str) -> None:
    if actor().is_agent:
        raise Refused("operation.owner_only", name=command)


@contextmanager
def opened(path: Path | None) -> Iterator[Vault]:
    """The vault, with what is printed meanwhile in its language."""
    with Vault(path, actor=actor()) as vault, speaking(vault.engine.store.settings.language):
        yield vault


def emit(result: Any, as_json: bool) -> None:
    text = json.dumps(show.data(result), ensure_ascii=False, indent=2) if as_json else show.plain(result)
    print(mask(text) if actor().is_agent else text, flush=True)


def piped() -> bytes:
    data = sys.stdin.buffer.read(limits.VAULT_FILE_BYTES + 1)
    if len(data) > limits.VAULT_FILE_BYTES:
        raise BadInput("cli.long_input", mb=limits.VAULT_FILE_BYTES // 2**20)
    return data


def confirmed(question: str) -> bool:
    """With no answer on standard input, the error says to pass --yes."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if answer := sys.stdin.readline():
        return answer.strip().lower() in {"y", "yes", "是", "好", "确定"}
    print(file=sys.stderr)
    raise Refused("cli.needs_yes")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A callback for `Call.progress`. The bar appears at its first call, and only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(label)

    def report(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total or None)

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
