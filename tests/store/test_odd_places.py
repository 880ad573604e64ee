"""Vaults and caches where people really keep them, and what happens to them meanwhile."""

import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.vaults import edit_by_hand, file_of, files_holding, texts

import nianlun

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links, names or deletion of open files")


@posix
def test_a_link_to_a_folder_with_chinese_and_spaces_is_the_same_vault(tmp_path):
    (real := tmp_path / "我的 记忆 [1] 50%").mkdir()
    (tmp_path / "link").symlink_to(real)

    with nianlun.open(tmp_path / "link") as linked, nianlun.open(real) as direct:
        saved = linked.remember("钥匙在抽屉里")
        direct.run("backup.create")
        assert texts(direct.recall("钥匙")) == ["钥匙在抽屉里"]
        direct.erase(saved.id)

    assert files_holding("钥匙", tmp_path) == []


def test_other_notes_in_the_folder_are_not_backed_up_restored_or_checked_but_move_along(vault, tmp_path):
    edit_by_hand(vault, vault.path / "论文/第一章.md", lambda _: "---\na: [\n---\n初稿")
    backup = vault.run("backup.create")
    edit_by_hand(vault, vault.path / "论文/第一章.md", lambda text: f"{text}，定稿")
    edit_by_hand(vault, vault.path / "购物单.md", lambda _: "- 牛奶")

    vault.run("backup.restore", name=backup.name)
    vault.run("vault.move", path=str(tmp_path / "moved"))

    assert files_holding("初稿", tmp_path / "vault-backups") == []
    assert len(files_holding("定稿", tmp_path)) == len(files_holding("牛奶", tmp_path)) == 2
    assert vault.run("doctor").findings == ()


def test_a_vault_deleted_while_open_starts_again_with_its_settings(vault):
    vault.run("settings.set", name="mode", value="review")
    vault.remember("钥匙在抽屉里")
    shutil.rmtree(vault.path)

    vault.remember("伞在门后")

    assert texts(vault.memories()) == ["伞在门后"]
    assert [row.op for row in vault.run("history")] == ["remember"]
    with nianlun.open(vault.path) as again:
        assert again.run("status").mode == "review"


def test_a_vault_replaced_by_an_older_copy_while_open_undoes_that_copys_last_change(vault, tmp_path):
    vault.remember("钥匙在抽屉里")
    shutil.copytree(vault.path, tmp_path / "older")
    vault.remember("伞在门后")
    shutil.rmtree(vault.path)
    shutil.copytree(tmp_path / "older", vault.path)
    vault.engine.store.refresh(force=True)

    vault.undo()

    assert vault.memories() == []


@posix
def test_the_cache_and_state_can_be_deleted_while_open(vault, home):
    vault.remember("钥匙在抽屉里")
    vault.recall("钥匙")
    shutil.rmtree(home)

    vault.remember("伞在门后")
    vault.engine.store.refresh(force=True)
    vault.erase(vault.remember("书在桌上").id)

    assert [texts(vault.recall(word)) for word in ("钥匙", "伞")] == [["钥匙在抽屉里"], ["伞在门后"]]


def test_a_cache_that_cannot_be_made_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NIANLUN_HOME", str(tmp_path / "file/own"))

    with pytest.raises(nianlun.NianlunError, match="NIANLUN_HOME"):
        nianlun.open(tmp_path / "v")


def test_two_caches_of_one_vault_lose_nothing_and_share_an_erasure(tmp_path, monkeypatch):
    vaults = []
    for name in "ab":
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / name))
        vaults.append(nianlun.open(tmp_path / "v"))
    with vaults[0] as first, vaults[1] as second:
        ids = [vaults[n % 2].remember(f"第{n}件事情", kind="diary").id for n in range(6)]
        first.erase(ids[1])
        second.engine.store.refresh(force=True)

        assert len(second.memories()) == 5
        assert files_holding("第1件", tmp_path) == []


@pytest.mark.parametrize("name", ["chats", "catalog"])
def test_a_database_that_is_damaged_inside_mends_itself(tmp_path, home, name):
    with nianlun.open(tmp_path / "v") as vault:
        vault.remember("我对花生过敏", kind="user")
        vault.chat("c").context("你好")
    (path,) = home.rglob(f"{name}-*.db")
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\x07" * (len(data) - 4096))

    with nianlun.open(tmp_path / "v") as vault:
        assert "花生" in vault.chat("c2").context("你好").text


def test_threads_that_share_a_vault_neither_deadlock_nor_lose_a_write(vault, clock):
    start = threading.Barrier(4)

    def work(job):
        start.wait()
        for number in range(6):
            job(number)

    def keep_up(_):
        clock.advance(days=1)
        vault.run("upkeep")

    jobs = [
        lambda n: vault.remember(f"留下{n}", kind="diary"),
        lambda n: vault.erase(vault.remember(f"要删掉的{n}", kind="diary").id),
        lambda n: (vault.run("backup.create"), vault.recall("留下")),
        keep_up,
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, jobs, timeout=100))

    assert sorted(texts(vault.memories())) == [f"留下{n}" for n in range(6)]
    assert files_holding("要删掉的", vault.path.parent) == []
    assert vault.run("doctor").findings == ()


@pytest.mark.skipif(os.uname().sysname != "Linux" if os.name != "nt" else True, reason="other disks refuse the name")
def test_a_file_name_in_another_encoding_is_named_and_stops_nothing(vault):
    saved = vault.remember("钥匙在抽屉里")
    name = os.fsdecode("日记.md".encode("gbk"))
    edit_by_hand(vault, file_of(vault, "钥匙").with_name(name), lambda _: "- 伞在门后\n")

    backup = vault.run("backup.create")
    vault.erase(saved.id)
    vault.run("backup.restore", name=backup.name)

    (finding,) = vault.run("doctor").findings
    assert "Rename it" in finding.encode().decode()


def test_a_persona_may_be_named_like_a_file(vault):
    vault.run("persona.create", name="SOUL.md", character="安静")
    vault.run("persona.switch", name="SOUL.md")
    vault.remember("钥匙在抽屉里")

    vault.engine.store.rebuild()

    assert texts(vault.memories()) == ["钥匙在抽屉里"]


def test_a_file_that_a_power_cut_zeroed_is_not_taken_as_emptied(vault):
    vault.remember("钥匙在抽屉里")
    path = file_of(vault, "钥匙")

    edit_by_hand(vault, path, lambda _: "\0" * 128)
    vault.remember("伞在门后")

    assert texts(vault.memories()) == ["钥匙在抽屉里", "伞在门后"]
    assert path.read_bytes() == b"\0" * 128
    assert "null bytes" in vault.run("status").message


@pytest.mark.parametrize("value", [None, 10**30, -3, 300, "\ud800", [], {"a": 1}, "0001-01-01", "9999-12-31", ""])
def test_no_value_in_a_comment_stops_the_vault(vault, value):
    names = ["at", "importance", "turn", "repeats", "tags", "links", "due", "until", "since", "on", "quote", "mine"]
    lines = [f"- 花生{n} <!-- nl {json.dumps({'id': f'm{n}', name: value})} -->\n" for n, name in enumerate(names)]

    edit_by_hand(vault, vault.path / "personas/default/memories/user/2027-01.md", lambda _: "".join(lines))

    assert len(vault.memories()) == len(names)
    assert vault.recall("花生")
    assert "花生" in vault.chat("c").context("花生").text


def test_a_damaged_comment_does_not_bring_an_archived_memory_back(vault):
    vault.archive(vault.remember("钥匙在抽屉里").id)

    edit_by_hand(vault, file_of(vault, "钥匙"), lambda text: text.replace("} -->", " -->"))

    assert vault.memories() == []


@pytest.mark.parametrize("damage", [{"id": []}, {"at": "2027-01-04"}, {"op": "\ud800"}, {"tombstones": [[{}, 1]]}])
def test_a_damaged_journal_line_stays_named_and_stops_nothing(vault, damage):
    vault.remember("钥匙在抽屉里")
    (path,) = vault.path.rglob("*.jsonl")
    edit_by_hand(vault, path, lambda text: text + json.dumps({**json.loads(text), **damage}) + "\n")

    vault.remember("伞在门后")

    assert len(vault.run("history")) == 2
    assert "line 2" in vault.run("doctor").message


def test_words_typed_again_after_their_first_line_was_revised_are_a_memory(vault):
    path = vault.path / "personas/default/core.md"
    edit_by_hand(vault, path, lambda _: "- 不喝冰的\n")
    vault.run("revise", id=vault.memories()[0].id, text="不喝咖啡")

    edit_by_hand(vault, path, lambda text: text + "- 不喝冰的\n")

    assert sorted(texts(vault.memories())) == ["不喝冰的", "不喝咖啡"]
