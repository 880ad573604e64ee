"""The vault that `nianlun demo` shows: an invented year, lived through the public API."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from nianlun.api.vault import Vault
from nianlun.hosts.panel.example.year import Year

_HOME = "NIANLUN_HOME"


@contextmanager
def example_vault() -> Iterator[Vault]:
    """The vault, its backups, cache and state are all in one temporary folder, which goes at the end."""
    before = os.environ.get(_HOME)
    with TemporaryDirectory(prefix="nianlun-demo-", ignore_cleanup_errors=True) as scratch:
        os.environ[_HOME] = scratch
        try:
            year = Year(Path(scratch) / "NianlunMemory")
            with year.vault:
                year.live()
                yield year.vault
        finally:
            del os.environ[_HOME]
            os.environ.update({} if before is None else {_HOME: before})
