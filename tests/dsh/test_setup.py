"""`nianlun setup`, `connect`, `disconnect` and `uninstall`, as typed in a terminal."""

import io
import json
import shutil
import sys
from pathlib import Path

import pytest
from support.vaults import every_byte, texts

import nianlun
from nianlun.hosts.cli import main
from nianlun.hosts.dsh import connection
from nianlun.store import places


@pytest.fixture
def run(capsys, monkeypatch):
    # Keeps a `dsh` on this machine's PATH from being found.
    monkeypatch.setenv("PATH", "")

    def run(*words, typed="", status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture
def plugin(home):
    (home / ".dsh").mkdir()
    return connection.plugin_folder(home / ".dsh")


def record(plugin):
    return json.loads((plugin / "connection.json").read_bytes())


def test_setup_needs_no_terminal_and_leaves_nothing_of_its_trial(run, home):
    said = run("setup", "--no-encoder")

    for expected in (str(home / "NianlunMemory"), "spends your tokens", "nianlun connect dsh", "found it", "Next:"):
        assert expected in said
    for own in (places.cache_home(), places.state_home()):
        assert [note.read_bytes() for note in own.glob("vaults/*/vault")] == [bytes(home / "NianlunMemory")]
    assert not (home / ".dsh").exists()
    with nianlun.open() as vault:
        assert vault.memories() == []


@pytest.mark.parametrize(
    ("typed", "mode"), [("3\n", "manual"), ("什么\n２\r\n", "review"), (" Manual \n", "manual"), ("\n", "auto")]
)
def test_the_chosen_mode_is_set_and_a_second_setup_keeps_it(run, typed, mode):
    run("setup", "--no-encoder", typed=typed)

    assert json.loads(run("setup", "--yes", "--no-encoder", "--json"))["mode"] == mode


def test_setup_goes_on_when_the_encoder_cannot_be_had(run, plugin, tmp_path):
    said = run("setup", "--yes", "--encoder-from", tmp_path / "nothing here")

    assert "nianlun encoder fetch" in said and "found it" in said
    assert str(plugin) in said


def test_setup_with_the_encoder_reports_it(encoder, run):
    assert json.loads(run("setup", "--yes", "--json"))["encoder"] is True


def test_setup_mends_the_connection_and_keeps_its_vault(run, plugin, tmp_path):
    run("connect", "dsh", "--vault", tmp_path / "别处")
    whole = every_byte(plugin.parent)
    (plugin / "connection.json").write_text(json.dumps({**record(plugin), "python": "/gone/python"}), encoding="utf-8")
    (plugin / "turns.js").write_bytes(b"// an older version")
    (plugin / "face.json").write_bytes(b"{ cut off")

    run("setup", "--yes", "--no-encoder")

    assert every_byte(plugin.parent) == whole
    assert record(plugin) == {"python": sys.executable, "vault": str(tmp_path / "别处")}


def test_a_vault_given_to_setup_becomes_the_usual_one(run, tmp_path):
    run("setup", "--yes", "--no-encoder", "--vault", tmp_path / "我的 记忆")

    assert places.locate() == tmp_path / "我的 记忆"


def test_setup_points_out_the_store_of_another_plugin(run, home):
    store = next(Path(__file__).parents[1].glob("fixtures/*/buwang/store"))
    shutil.copytree(store, home / "Documents" / "buwang")

    assert "nianlun import" in run("setup", "--yes", "--no-encoder")


def test_a_broken_patch_file_fails_setup_but_only_after_the_rest(run, plugin, home):
    connection.patch_file(plugin.parent).write_bytes(b"- a: [\n")

    assert "cordis.patch.yml" in run("setup", "--yes", "--no-encoder", "--mode", "review", status=1)
    with nianlun.open() as vault:
        assert vault.run("settings.list")["mode"] == "review"


def test_connect_honours_dsh_home(run, tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "新 home"))

    connected = json.loads(run("connect", "dsh", "--json"))

    assert (Path(connected["plugin"]) / "package.json").is_file()
    assert Path(connected["home"]) == tmp_path / "新 home"
    assert [json.loads(run("disconnect", "dsh", "--json"))["removed"] for _ in range(2)] == [True, False]


def test_connect_mcp_prints_nothing_but_the_configuration(run):
    assert "nianlun" in json.loads(run("connect", "mcp"))["mcpServers"]


def test_uninstall_keeps_only_the_vaults_and_says_where(run, plugin, home):
    inside = places.cache_home() / "my vault"
    for path in (None, inside):
        with nianlun.open(path) as vault:
            vault.remember("留着这句话")
    run("setup", "--yes", "--no-encoder")

    said = run("uninstall")

    assert str(home / "NianlunMemory") in said and str(inside) in said
    kept = {folder for root in (home / "NianlunMemory", inside) for folder in (root, places.backups_folder(root))}
    assert [path for path in every_byte(home) if kept.isdisjoint(path.parents)] == []
    with nianlun.open(inside) as vault:
        assert texts(vault.memories()) == ["留着这句话"]


@pytest.mark.parametrize("words", ["setup --yes --no-encoder", "connect dsh", "disconnect dsh", "uninstall --yes"])
def test_the_agents_shell_may_do_none_of_this(run, home, monkeypatch, words):
    monkeypatch.setenv("DSH_SHELL", "1")

    assert "Only the owner" in run(*words.split(), status=1)
    assert every_byte(home) == {}
