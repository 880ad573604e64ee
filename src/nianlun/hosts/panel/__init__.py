"""The panel: one web app, served inside DSH and on its own. Flask is imported only when it is used."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping
    from os import PathLike

    from nianlun.api.vault import Vault

__all__ = ["demo", "forward", "serve", "warm"]


def forward(
    vault: Vault, method: str, target: str, headers: Mapping[str, str], body: bytes
) -> tuple[int, dict[str, str], bytes]:
    """Answer a request whose login the host has checked. `target` is its query string."""
    from nianlun.hosts.panel.app import answer

    return answer(vault, method, target, headers, body)


def warm(vault: Vault) -> None:
    """Do what would otherwise slow the first page and the first search. For a background thread."""
    from nianlun.hosts.panel.app import warm

    warm(vault)


def serve(vault_path: str | PathLike[str] | None = None, open_browser: bool = True, port: int = 0) -> None:
    """Print the login URL and serve on loopback until interrupted. Port 0 takes any free one."""
    from nianlun.api.vault import Vault
    from nianlun.hosts.panel.server import serve_until_stopped

    with Vault(vault_path) as vault:
        serve_until_stopped(vault, open_browser, port, chores=True)


def demo(open_browser: bool = True, port: int = 0) -> None:
    """Like `serve`, on an example vault that is thrown away afterwards."""
    from nianlun.hosts.panel.example import example_vault
    from nianlun.hosts.panel.server import serve_until_stopped

    with example_vault() as vault:
        serve_until_stopped(vault, open_browser, port, chores=False)
