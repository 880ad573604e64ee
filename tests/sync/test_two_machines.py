import os
import shutil
from contextlib import contextmanager

import pytest
from support.syncthing import Pair
from support.vaults import edit_by_hand, every_byte, file_of, files_holding, texts

import nianlun


class Machine:
    """A vault with a cache, a state folder and a device name of its own."""

    def __init__(self, folder, clock, monkeypatch):
        self.folder, self.path = folder, folder / "vault"
        self._clock, self._monkeypatch = clock, monkeypatch
        self.path.mkdir(parents=True)

    @contextmanager
    def open(self):
        self._monkeypatch.setenv("NIANLUN_HOME", str(self.folder / "own"))
        self._clock.advance(minutes=1)
        with nianlun.open(self.path, now=self._clock) as vault:
            yield vault


@pytest.fixture
def machines(tmp_path, clock, monkeypatch):
    return [Machine(tmp_path / name, clock, monkeypatch) for name in ("laptop", "desktop")]


def deliver(source, target, only=""):
    """What a sync tool does with changed files, in an order that the test chooses. The sender's file wins."""
    for path, data in every_byte(source.path).items():
        there = target.path / path.relative_to(source.path)
        if only not in path.as_posix() or path.name == "lock" or (there.exists() and there.read_bytes() == data):
            continue
        there.parent.mkdir(parents=True, exist_ok=True)
        if there.exists() and path.suffix == ".md":
            os.replace(there, there.with_name(f"{there.stem}.sync-conflict-20270104-200000-AAAAAAA.md"))
        if not (there.exists() and len(there.read_bytes()) > len(data)):
            there.write_bytes(data)


@pytest.mark.skipif(not shutil.which("syncthing"), reason="needs Syncthing")
def test_two_real_syncthings_lose_nothing_count_nothing_twice_and_keep_an_erasure(machines, tmp_path):
    laptop, desktop = machines
    pair = Pair(tmp_path / "syncthing", [laptop.path, desktop.path])
    with laptop.open() as vault:
        keys, illness, tea = (
            vault.remember(text).id for text in ("钥匙在抽屉里", "确诊了甲状腺结节", "常喝的茶是乌龙")
        )
        vault.remember("早上跑了步", kind="diary")
    pair.sync()

    with laptop.open() as vault:
        vault.remember("中午吃了面", kind="diary")
        vault.run("revise", id=keys, text="钥匙在书包里")
        vault.run("revise", id=tea, text="常喝的茶是大红袍")
        vault.erase(illness)
    with desktop.open() as vault:
        vault.remember("晚上看了电影", kind="diary")
        vault.run("revise", id=keys, text="钥匙在车上")
        vault.run("revise", id=illness, text="确诊了甲状腺结节，良性")
        vault.chat("c").context("确诊了甲状腺结节，良性")
    pair.sync()
    assert any("sync-conflict" in path.name for path in laptop.path.rglob("*.md"))
    for _ in range(2):
        for machine in machines:
            with machine.open() as vault:
                vault.run("upkeep")
        pair.sync()

    for machine in machines:
        with machine.open() as vault:
            (waiting,) = vault.run("inbox.list")
            kept = sorted(text for text in texts(vault.memories()) if "钥匙" not in text)
            assert kept == sorted(["早上跑了步", "中午吃了面", "晚上看了电影", "常喝的茶是大红袍"])
            assert {waiting.text, *texts(vault.recall("钥匙"))} == {"钥匙在书包里", "钥匙在车上"}
            assert vault.run("doctor").findings == ()
        assert files_holding("甲状腺", machine.folder) == []


@pytest.mark.parametrize("first", ["journal", "personas"])
def test_a_half_arrived_sync_ends_whole_once_the_rest_arrives(machines, first):
    laptop, desktop = machines
    with laptop.open() as vault:
        keys, illness = (vault.remember(text).id for text in ("钥匙在抽屉里", "确诊了甲状腺结节"))
    deliver(laptop, desktop)
    with desktop.open() as vault:
        vault.remember("伞在门后")
    with laptop.open() as vault:
        vault.run("revise", id=keys, text="钥匙在书包里")
        vault.erase(illness)
        vault.remember("去了西湖", kind="diary")

    deliver(laptop, desktop, first)
    with desktop.open() as vault:
        assert "伞在门后" in texts(vault.memories())
        vault.remember("看了电影", kind="diary")
    deliver(laptop, desktop, {"journal": "personas", "personas": "journal"}[first])

    with desktop.open() as vault:
        vault.run("upkeep")
        assert sorted(texts(vault.memories())) == sorted(["钥匙在书包里", "伞在门后", "去了西湖", "看了电影"])
        assert vault.run("inbox.list") == []
    assert files_holding("甲状腺", desktop.folder) == []


def test_a_decided_proposal_and_an_undone_save_do_not_come_back(machines):
    laptop, desktop = machines
    with laptop.open() as vault:
        proposal = vault.chat("c").run("remember", text="对花生过敏", kind="user")
        vault.chat("c").run("remember", text="爱喝乌龙茶", kind="user")
        vault.remember("钥匙在抽屉里")
        vault.remember("伞在门后")
    deliver(laptop, desktop)
    with laptop.open() as vault:
        vault.undo()
        vault.run("inbox.accept", ids=[proposal.id])

    deliver(laptop, desktop)

    with desktop.open() as vault:
        vault.run("upkeep")
        assert sorted(texts(vault.memories())) == ["对花生过敏", "钥匙在抽屉里"]
        assert texts(vault.run("inbox.list")) == ["爱喝乌龙茶"]


def test_hand_typed_lines_and_prose_of_the_losing_file_are_kept(machines):
    laptop, desktop = machines
    with laptop.open() as vault:
        vault.remember("钥匙在抽屉里")
    deliver(laptop, desktop)
    with desktop.open() as vault:
        edit_by_hand(vault, file_of(vault, "钥匙"), lambda text: text + "- 伞在门后\n\n随手写的一段话\n")
    with laptop.open() as vault:
        vault.remember("猫叫年糕")

    deliver(laptop, desktop)

    with desktop.open() as vault:
        assert len(vault.memories()) == 3
        vault.remember("去了西湖", kind="diary")
        assert sorted(texts(vault.memories())) == sorted(["钥匙在抽屉里", "伞在门后", "猫叫年糕", "去了西湖"])
        assert file_of(vault, "随手写的一段话").name == "2027-01.md"


def both_edit_the_persona(laptop, desktop):
    with laptop.open() as vault:
        vault.run("persona.edit", character="温和")
    deliver(laptop, desktop)
    for machine, character in ((desktop, "爱开玩笑"), (laptop, "说话直接")):
        with machine.open() as vault:
            vault.run("persona.edit", character=character)


def test_two_edits_of_one_page_go_to_the_inbox(machines):
    laptop, desktop = machines
    both_edit_the_persona(laptop, desktop)

    deliver(laptop, desktop)

    with desktop.open() as vault:
        vault.run("upkeep")
        assert vault.run("persona.show").character == "说话直接"
        vault.run("inbox.accept", ids=[vault.run("inbox.list")[0].id])
        assert vault.run("persona.show").character == "爱开玩笑"


def test_a_typed_line_that_one_device_erased_leaves_the_others_backups(machines):
    laptop, desktop = machines
    with laptop.open() as vault:
        edit_by_hand(vault, vault.path / "personas/default/core.md", lambda _: "- 确诊了甲状腺结节\n- 不喝冰的\n")
    deliver(laptop, desktop)
    with desktop.open() as vault:
        vault.run("backup.create")
    with laptop.open() as vault:
        vault.erase(vault.memories()[0].id)
    shutil.copytree(laptop.path, desktop.path, dirs_exist_ok=True)

    with desktop.open() as vault:
        assert texts(vault.memories()) == ["不喝冰的"]
    assert files_holding("甲状腺", desktop.folder) == []


def test_a_text_saved_on_both_and_erased_on_one_leaves_the_others_backups(machines):
    laptop, desktop = machines
    with laptop.open() as vault:
        vault.remember("不喝冰的")
    deliver(laptop, desktop)
    for machine in machines:
        with machine.open() as vault:
            vault.remember("确诊了甲状腺结节", at="2027-01-02" if machine is laptop else "2027-01-03")
            vault.run("backup.create")
    deliver(desktop, laptop)
    with laptop.open() as vault:
        vault.run("upkeep")
        (twin,) = [hit for hit in vault.memories() if "甲状腺" in hit.text]
        vault.erase(twin.id)
    shutil.copytree(laptop.path, desktop.path, dirs_exist_ok=True)

    with desktop.open() as vault:
        assert texts(vault.memories()) == ["不喝冰的"]
    assert files_holding("甲状腺", desktop.folder) == []


def test_a_persona_leaves_the_others_backups_even_if_its_files_go_after_the_journal_arrives(machines):
    laptop, desktop = machines
    with laptop.open() as vault:
        vault.run("persona.create", name="青砚", character="zqcharacter")
    deliver(laptop, desktop)
    with desktop.open() as vault:
        vault.run("backup.create")
    with laptop.open() as vault:
        vault.run("erase.persona", name="青砚")
    shutil.copytree(laptop.path, desktop.path, dirs_exist_ok=True)

    with desktop.open() as vault:
        vault.memories()
        shutil.rmtree(desktop.path / "personas/青砚")
        vault.run("upkeep")

    assert files_holding("zqcharacter", desktop.folder) == []


def test_an_edit_of_a_page_that_the_other_device_erased_goes_too(machines):
    laptop, desktop = machines
    with laptop.open() as vault:
        vault.run("skill.save", name="调香", text="zqfirst recipe")
    deliver(laptop, desktop)
    with laptop.open() as vault:
        vault.run("erase.page", path="skills/调香.md")
    with desktop.open() as vault:
        vault.run("skill.save", name="调香", text="zqfirst recipe, improved")
    deliver(laptop, desktop, only="journal")
    shutil.copytree(laptop.path, desktop.path, dirs_exist_ok=True)

    with desktop.open() as vault:
        vault.run("upkeep")

    assert files_holding("zqfirst", desktop.folder) == []


def after_both_wrote(machines, on_laptop, on_desktop):
    """Each works on one memory that they share, the laptop's files win, and the desktop merges."""
    laptop, desktop = machines
    with laptop.open() as vault:
        id = vault.remember("护照在书房抽屉").id
    deliver(laptop, desktop)
    for machine, work in ((laptop, on_laptop), (desktop, on_desktop)):
        with machine.open() as vault:
            work(vault, id)
    deliver(laptop, desktop)
    with desktop.open() as vault:
        vault.run("upkeep")
        return sorted(texts(vault.memories())), texts(vault.run("inbox.list"))


WORK = {
    "repeat": lambda vault, _: vault.remember("护照在书房抽屉"),
    "edit": lambda vault, id: vault.run("revise", id=id, text="护照在卧室抽屉"),
    "archive": lambda vault, id: vault.archive(id),
    "replace": lambda vault, id: vault.remember("护照在保险柜", replaces=id),
    "replace otherwise": lambda vault, id: vault.remember("护照在行李箱", replaces=id),
    "add": lambda vault, _: vault.remember("猫叫汤圆"),
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("both", "memories", "inbox"),
    [
        (("repeat", "edit"), ["护照在卧室抽屉"], []),
        (("repeat", "archive"), [], []),
        (("edit", "archive"), [], ["护照在卧室抽屉"]),
        (("replace", "replace otherwise"), [], ["护照在保险柜", "护照在行李箱"]),
        (("add", "add"), ["护照在书房抽屉", "猫叫汤圆"], []),
    ],
)
def test_the_result_is_the_same_whichever_file_wins(machines, order, both, memories, inbox):
    kept, waiting = after_both_wrote(machines, *(WORK[name] for name in both[::order]))

    assert (kept, sorted(side for item in waiting for side in item.split(" / "))) == (memories, inbox)


def test_erasing_an_entry_takes_the_other_devices_edit_out_of_the_inbox(machines):
    after_both_wrote(machines, WORK["edit"], lambda vault, id: vault.run("revise", id=id, text="护照在车里"))

    with machines[1].open() as vault:
        vault.erase(vault.memories()[0].id)

    assert files_holding("护照在车里", machines[1].folder) == []


def test_what_left_with_its_whole_file_does_not_return_with_the_other_devices_file(machines):
    laptop, desktop = machines
    with laptop.open() as vault:
        proposal = vault.chat("c").run("remember", text="对芒果过敏", kind="user")
        vault.remember("护照在书房抽屉")
    deliver(laptop, desktop)
    with laptop.open() as vault:
        vault.undo()
        vault.run("inbox.reject", ids=[proposal.id])
    with desktop.open() as vault:
        vault.chat("d").run("remember", text="爱吃面", kind="user")
        vault.remember("猫叫汤圆")

    deliver(desktop, laptop)

    with laptop.open() as vault:
        vault.run("upkeep")
        assert (texts(vault.memories()), texts(vault.run("inbox.list"))) == (["猫叫汤圆"], ["爱吃面"])


def test_what_a_restored_backup_brings_back_stays(machines):
    after_both_wrote(machines, WORK["repeat"], WORK["repeat"])
    with machines[1].open() as vault:
        vault.remember("猫叫汤圆")
        backup = vault.run("backup.create")
        vault.undo()
        vault.run("backup.restore", name=backup.name)
        vault.run("upkeep")

        assert "猫叫汤圆" in texts(vault.memories())


def test_a_page_that_both_devices_merged_waits_once_and_shows_its_text(machines):
    laptop, desktop = machines
    both_edit_the_persona(laptop, desktop)
    deliver(laptop, desktop)
    shutil.copytree(desktop.path, laptop.path, dirs_exist_ok=True)
    for machine in machines:
        with machine.open() as vault:
            vault.run("upkeep")

    deliver(laptop, desktop)

    with desktop.open() as vault:
        vault.run("upkeep")
        (waiting,) = texts(vault.run("inbox.list"))
        assert "爱开玩笑" in waiting
