import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support.vaults import nianlun_command as run
from support.vaults import texts

from nianlun.features import table
from nianlun.hosts.cli import command_names, dispatch, main
from nianlun.model import words


def test_help_loads_no_heavy_package():
    code = "import sys; from nianlun.hosts.cli import main; main(['--help']); print(sorted(sys.modules))"

    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True).stdout

    assert "remember" in printed
    assert [name for name in ("numpy", "pydantic", "typer", "rich") if f"'{name}'" in printed] == []


def test_every_operation_has_a_command_that_explains_itself(capsys):
    assert {name.partition(".")[0] for name in dispatch.names()} == set(command_names())

    for name in dispatch.names():
        with pytest.raises(SystemExit) as stop:
            main([*name.split("."), "--help"])
        assert stop.value.code == 0
        assert f"Usage: nianlun {name.replace('.', ' ')}" in capsys.readouterr().out


def test_every_text_of_the_catalogue_exists_in_both_languages():
    for path in Path(words.__file__).parent.glob("*.toml"):
        for key, entry in tomllib.loads(path.read_text(encoding="utf-8")).items():
            assert set(entry) == {"en", "zh"}, (path.name, key)
    assert all(operation.description for operation in table.operations().values())


@pytest.mark.field_report(12)
def test_chinese_and_emoji_round_trip_under_a_gbk_console(tmp_path):
    path, env = tmp_path / "我的 记忆", {**os.environ, "PYTHONIOENCODING": "gbk", "PYTHONUTF8": "0"}

    run("--vault", path, "remember", "不喝冰🎉", "--kind", "core", env=env)
    found = run("recall", "冰", "--json", "--vault", path, env=env)
    hook = run("context", "--vault", path, input=json.dumps({"session_id": "s", "prompt": "你好🎉"}), env=env)

    assert [hit["text"] for hit in json.loads(found.stdout)] == ["不喝冰🎉"]
    assert "不喝冰🎉" in hook.stdout


def test_text_that_looks_like_an_option_or_a_pattern_stays_text(vault):
    for text in ("-5 度不出门", "* $HOME %PATH% [red]x"):
        assert run("remember", text, "--vault", vault.path).returncode == 0

    assert texts(vault.memories()) == ["-5 度不出门", "* $HOME %PATH% [red]x"]


def test_a_failure_names_its_cause_and_ends_with_a_status(vault):
    secret = run("remember", "密码是Tr0ub4dor&3x", "--vault", vault.path)
    kind = run("remember", "x", "--kind", "memo", "--vault", vault.path)

    assert (secret.returncode, kind.returncode, run("frobnicate").returncode) == (1, 1, 2)
    assert "Tr0ub4dor" not in secret.stdout + secret.stderr
    assert "'fact'" in kind.stderr
    assert "Traceback" not in kind.stderr


def test_erase_asks_first(vault):
    id = vault.remember("钥匙在抽屉里").id

    unanswered = run("erase", id, "--vault", vault.path)
    declined = run("erase", id, "--vault", vault.path, input="n\n")
    assert "--yes" in unanswered.stderr
    assert "钥匙在抽屉里" in declined.stderr
    assert len(vault.memories()) == 1

    run("erase", id, "--vault", vault.path, input="y\n")
    assert vault.memories() == []


def test_in_the_agents_shell_the_command_acts_as_the_agent(vault):
    id = vault.remember("钥匙在抽屉里").id
    env = {**os.environ, "DSH_SHELL": "1", "NIANLUN_VAULT": str(vault.path)}

    run("context", "我对花生过敏", "--chat", "real", env=env)
    results = [
        run(*words, env=env) for words in (["erase", id, "--yes"], ["settings", "set", "mode", "auto"], ["panel"])
    ]

    assert [result.returncode for result in results] == [0, 1, 1]
    assert vault.chat("real").run("remember", text="对花生过敏", kind="user", quote="我对花生过敏").status == "pending"
    assert texts(vault.memories()) == ["钥匙在抽屉里"]


def test_the_hook_never_fails_the_prompt(tmp_path):
    (tmp_path / "nianlun.toml").write_text("mode = ", encoding="utf-8")

    result = run("context", "--vault", tmp_path, input="{not json")

    assert (result.returncode, result.stdout) == (0, "")
    assert "nianlun.toml" in result.stderr


def test_recall_finds_a_reworded_memory_that_another_command_saved(vault, encoder):
    for text in ("用户对花生过敏", "伞在门后"):
        run("remember", text, "--vault", vault.path)

    found = run("recall", "Which nuts can't I eat?", "--json", "--vault", vault.path)

    assert json.loads(found.stdout)[0]["text"] == "用户对花生过敏"
