"""`start.py`, with the installation itself left out."""

import runpy
import signal
import subprocess
import venv
from pathlib import Path

import pytest


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs it with programs that end with `status`, and gives the arguments of the last."""
    (tmp_path / "uv.lock").touch()
    (tmp_path / "start.py").write_bytes((Path(__file__).parents[2] / "start.py").read_bytes())
    monkeypatch.setattr(venv, "create", lambda folder, **_: folder.mkdir(exist_ok=True))
    main, handler = runpy.run_path(str(tmp_path / "start.py"))["main"], signal.getsignal(signal.SIGINT)

    def start(typed, status=0, interrupt=False):
        commands = []

        def call(command):
            commands.append(" ".join(command[2:]))
            if interrupt and command[2] == "nianlun":
                signal.getsignal(signal.SIGINT)(signal.SIGINT, None)
            return status

        monkeypatch.setattr(subprocess, "call", call)
        try:
            main(typed.split())
        except KeyboardInterrupt:
            return None
        finally:
            signal.signal(signal.SIGINT, handler)
        return commands[-1]

    return start


@pytest.mark.parametrize("typed", ["", "--no-encoder", "--vault here --mode review"])
def test_with_no_command_it_sets_up_and_says_how_to_type_commands(start, capsys, typed):
    assert start(typed) == f"nianlun setup {typed}".strip()
    assert "start.py panel" in capsys.readouterr().err


@pytest.mark.parametrize("typed", ["status", "--vault here status", "--json status", "-h"])
def test_a_command_is_passed_on_as_it_is(start, capsys, typed):
    assert start(typed) == f"nianlun {typed}"
    assert capsys.readouterr().err == ""


def test_ctrl_c_is_left_to_the_command(start):
    assert start("", interrupt=True) == "nianlun setup"


def test_a_failed_installation_says_what_to_do(start, monkeypatch):
    with pytest.raises(SystemExit, match="PIP_INDEX_URL"):
        start("", status=1)

    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(venv, "create", refuse)
    with pytest.raises(SystemExit, match="where you can write"):
        start("")
