"""Long-term memory and persona for agents, kept as a folder of Markdown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nianlun.model.errors import NianlunError

if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import datetime
    from os import PathLike

    from nianlun.api.vault import Vault

__all__ = ["NianlunError", "open"]


def open(path: str | PathLike[str] | None = None, *, now: Callable[[], datetime] | None = None) -> Vault:
    """Open the vault at `path`, creating it if it is absent. `now` gives the time and the user's zone."""
    # Imported late so that `nianlun --help` does not pay for NumPy and pydantic.
    from nianlun.api.vault import Vault

    return Vault(path, now=now)
