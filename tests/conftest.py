"""No test can reach the real home folder, and each has a clock of its own."""

import os
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, settings

import nianlun

pytest_plugins = [f"support.{path.stem}" for path in Path(__file__).parent.glob("support/fixtures_*.py")]

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


class Clock:
    def __init__(self):
        self.now = datetime(2027, 1, 4, 20, tzinfo=ZoneInfo("Asia/Shanghai"))

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(("NIANLUN_", "DSH_", "XDG_", "LC_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("LANG", "en_US.UTF-8")
    return home


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def vault(tmp_path, clock):
    with nianlun.open(tmp_path / "vault", now=clock) as opened:
        yield opened
