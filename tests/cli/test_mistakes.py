"""Commands as people mistype them."""

import io
import re
import sys
from pathlib import Path

import pytest
from support.vaults import every_byte, texts

from nianlun.api.vault import Vault
from nianlun.hosts.cli import main
from nianlun.model import limits, words


@pytest.fixture
def run(vault, capsys, monkeypatch):
    monkeypatch.setenv("NIANLUN_VAULT", str(vault.path))

    def run(*typed, piped=b"", status):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped), encoding="utf-8"))
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in typed])
        printed = capsys.readouterr()
        assert ended.value.code == status, printed
        vault.engine.store.refresh(force=True)
        return printed.out + printed.err

    return run


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (["remember", "我", "住在杭州"], "双引号"),
        (["import", "我的", "笔记"], "双引号"),
        (["remember"], "缺少 TEXT"),
        (["remember", "x", "--knd", "user"], "没有 --knd 这个选项.*--kind"),
        (["remember", "x", "--kind"], "--kind 的值不对"),
        (["connect"], r"缺少 HOST.*dsh \| mcp"),
        (["setup", "--mode", "快"], "--mode 的值不对.*review"),
        (["panel", "--port", "abc"], "--port 的值不对"),
        (["status", "--vault", ""], "--vault 的值不对"),
        (["persona", "add"], "没有这个命令.*nianlun persona create"),
    ],
)
def test_wrong_usage_gets_its_cause_in_the_users_language(run, monkeypatch, tmp_path, typed, cause):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    monkeypatch.chdir(tmp_path)

    assert re.search(cause, run(*typed, status=2), re.DOTALL)
    assert not (tmp_path / "nianlun.toml").exists()


@pytest.mark.parametrize("typed", ["help persona create", "persona create -h"])
def test_help_is_given_however_it_is_asked_for(run, typed):
    assert "Usage: nianlun persona create" in run(*typed.split(), status=0)


def test_piped_text_is_read_as_it_was_written_or_refused(run, vault):
    run("remember", "-", piped="我养了一只狗\r\n叫豆豆\r\n".encode("utf-16"), status=0)

    assert "UTF-8" in run("remember", "-", piped="我喜欢龙井".encode("gbk"), status=1)
    assert texts(vault.memories()) == ["我养了一只狗\n叫豆豆"]


def test_piped_input_is_read_only_up_to_its_limit(run, vault):
    before, endless = every_byte(vault.path), b"a" * (limits.VAULT_FILE_BYTES + 2**20)

    assert "32 MB" in run("remember", "-", piped=endless, status=1)
    assert sys.stdin.buffer.tell() < len(endless)
    assert "32 MB" in run("context", piped=endless, status=0)
    assert every_byte(vault.path) == before


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (PermissionError(13, "Permission denied", "/locked"), "/locked: Permission denied"),
        (KeyError("钥匙在抽屉里"), r"KeyError, test_mistakes.py:\d+.*nianlun doctor"),
    ],
)
def test_an_unforeseen_failure_is_one_line_with_no_memory_in_it(run, monkeypatch, error, cause):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(Vault, "perform", fail)

    (line,) = run("status", status=1).splitlines()

    assert re.search(cause, line)
    assert "钥匙" not in line


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (("settings", "set", "night.at", "十一点"), "应为 23:30 这样的时间"),
        (("settings", "set", "zone", "北京"), "Asia/Shanghai 这样的时区名"),
        (("settings", "set", "mode", "自动"), "'review' 或 'manual'"),
        (("settings", "set", "secret_patterns", "("), "不是有效的正则表达式"),
        (("remember", "下雪了", "--at", "那天"), "应写成 2027-01-04"),
        (("preset", "import", "~没有这个人/a.md"), "~没有这个人"),
        (("import", "长" * 300), "名字太长"),
    ],
)
def test_causes_are_given_in_chinese(run, vault, typed, cause):
    vault.run("settings.set", name="language", value="zh")

    assert cause in run(*typed, status=1)


def test_a_time_may_have_a_full_width_colon(vault):
    vault.run("settings.set", name="night.at", value="22：15")

    assert vault.run("settings.list")["night.at"] == "22:15"


@pytest.mark.parametrize("synonym", ["编码器", "智能体", "收件箱", "记录指南", "小结"])
def test_chinese_has_one_name_for_each_thing(synonym):
    catalogue = Path(words.__file__).parent.glob("*.toml")

    assert [path.name for path in catalogue if synonym in path.read_text(encoding="utf-8")] == []
