"""Night runs, and a stand-in for SiYuan."""

from contextlib import closing

import pytest


@pytest.fixture
def night(vault, clock):
    from support.night import Night

    return Night(vault, clock)


@pytest.fixture
def siyuan(vault, monkeypatch):
    """The vault mirrors into its notebook 记忆."""
    from support.siyuan import SiYuan

    monkeypatch.delenv("SIYUAN_TOKEN", raising=False)
    with closing(SiYuan()) as kernel:
        for name, value in {"url": kernel.url, "notebook": "记忆", "on": True}.items():
            vault.run("settings.set", name=f"mirror.{name}", value=value)
        yield kernel
