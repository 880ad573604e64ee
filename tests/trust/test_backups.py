import shutil

import pytest
from support.vaults import every_byte, file_of, texts

import nianlun


def test_a_backup_never_overwrites_another_and_opens_as_a_vault(vault):
    vault.remember("钥匙在抽屉里")
    first = vault.run("backup.create")
    vault.remember("伞在门后")

    second = vault.run("backup.create")

    assert first.path != second.path
    with nianlun.open(first.path) as copy:
        assert texts(copy.memories()) == ["钥匙在抽屉里"]


def test_a_restore_saves_the_present_first_and_can_be_undone(vault):
    vault.remember("钥匙在抽屉里")
    backup = vault.run("backup.create")
    vault.remember("去了西湖", kind="diary")
    file_of(vault, "钥匙").write_bytes(b"\xff\xfe\xfd broken")

    vault.run("backup.restore", name=backup.name)
    assert texts(vault.memories()) == ["钥匙在抽屉里"]

    vault.undo()
    assert "去了西湖" in texts(vault.memories())


def test_a_deleted_vault_comes_back_from_its_backup(tmp_path):
    with nianlun.open(tmp_path / "v") as vault:
        vault.remember("钥匙在抽屉里")
    shutil.rmtree(tmp_path / "v")

    with nianlun.open(tmp_path / "v") as vault:
        vault.run("backup.restore", name=vault.run("backup.list")[0].name)

        assert texts(vault.memories()) == ["钥匙在抽屉里"]


def test_a_damaged_backup_is_named_by_doctor_and_not_restored(vault):
    vault.remember("钥匙在抽屉里")
    backup = vault.run("backup.create")
    next(backup.path.rglob("2027-01.md")).write_bytes(b"- rot\n")
    before = every_byte(vault.path)

    with pytest.raises(nianlun.NianlunError, match=r"damaged .*2027-01\.md"):
        vault.run("backup.restore", name=backup.name)

    assert every_byte(vault.path) == before
    assert backup.name in vault.run("doctor").message


def test_daily_snapshots_keep_the_last_seven_and_idle_days_take_none(vault, clock):
    manual = vault.run("backup.create")
    for day in range(12):
        if day < 9:
            vault.remember(f"第{day}天", kind="diary")
        vault.run("upkeep")
        vault.run("upkeep")
        clock.advance(days=1)

    names = sorted(backup.name for backup in vault.run("backup.list"))

    assert names == [manual.name, *(f"daily-2027-01-{day:02}" for day in range(6, 13))]


def test_moving_copies_repoints_and_keeps_the_old_folder(vault, tmp_path):
    vault.remember("钥匙在抽屉里")
    vault.chat("secret").command("chat.switch", writes=False)
    for bad in (vault.path / "inside", tmp_path):
        with pytest.raises(nianlun.NianlunError):
            vault.run("vault.move", path=str(bad))

    vault.run("vault.move", path=str(tmp_path / "新 家"))

    assert file_of(vault, "钥匙").exists()
    with nianlun.open() as moved:
        assert (moved.path.name, texts(moved.memories())) == ("新 家", ["钥匙在抽屉里"])
        assert "switched off" in moved.chat("secret").call("nianlun_save", {"text": "伞在门后"})
        moved.run("vault.move", path=str(vault.path), repoint=True)
    with nianlun.open() as back:
        assert back.path == vault.path


def test_a_snapshot_takes_no_rot_from_the_one_before(vault, clock):
    vault.remember("钥匙在抽屉里")
    vault.run("upkeep")
    next(vault.run("backup.list")[0].path.rglob("2027-01.md")).write_bytes(b"- rot\n")
    clock.advance(days=1)

    assert "daily-2027-01-04" in vault.run("upkeep").faults[0]

    vault.remember("伞在门后")
    vault.run("backup.restore", name="daily-2027-01-05")
    assert texts(vault.memories()) == ["钥匙在抽屉里"]


def test_a_snapshot_that_cannot_be_taken_is_named_until_it_can(vault, tmp_path):
    vault.remember("钥匙在抽屉里")
    (tmp_path / "vault-backups").touch()

    vault.run("upkeep")

    assert "Could not copy" in vault.run("status").message
    assert "Could not copy" in vault.run("doctor").message
    (tmp_path / "vault-backups").unlink()
    assert vault.run("doctor").sound


def test_an_import_can_be_repeated_after_a_restore_took_it_away(vault, tmp_path):
    backup = vault.run("backup.create")
    (source := tmp_path / "in.jsonl").write_bytes('{"text": "钥匙在抽屉里", "ref": "1"}\n'.encode())
    vault.import_path(source)
    vault.run("backup.restore", name=backup.name)

    vault.import_path(source)

    assert texts(vault.memories()) == ["钥匙在抽屉里"]
