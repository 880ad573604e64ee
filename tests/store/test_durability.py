import errno
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.vaults import every_byte, file_of, files_holding, texts

import nianlun
from nianlun.store import files

WRITER = [sys.executable, Path(__file__).with_name("writer.py")]


@pytest.mark.field_report(8)
def test_four_processes_writing_to_one_file_lose_nothing(tmp_path):
    path = tmp_path / "v"
    writers = [subprocess.Popen([*WRITER, "write", path, name, "250"], stdout=subprocess.PIPE) for name in "abcd"]

    acknowledged = [id for writer in writers for id in writer.communicate()[0].decode().split()]

    assert [writer.returncode for writer in writers] == [0] * 4
    with nianlun.open(path) as vault:
        vault.engine.store.rebuild()
        assert len(acknowledged) == 1000
        assert {memory.id for memory in vault.memories()} == set(acknowledged)
        assert len(vault.run("history", limit=2000)) == 1000


@pytest.mark.skipif(os.name == "nt", reason="the writers are forked")
def test_200_kills_lose_no_acknowledged_write_and_leave_no_half_change(tmp_path):
    path = tmp_path / "v"

    done = subprocess.run([*WRITER, "die", path, "200"], capture_output=True, check=True)

    assert done.stderr == b""
    acknowledged = set(done.stdout.decode().split())
    with nianlun.open(path) as vault:
        stored = Counter(texts(vault.memories()))
        assert len(acknowledged) > 100
        assert acknowledged < set(stored)
        assert set(stored.values()) == {2}
        assert len(vault.run("history", limit=10_000)) == len(stored)
        assert vault.run("doctor").findings == ()


def failing(monkeypatch, name, error, when):
    real = getattr(os, name)
    calls = []

    def call(*arguments):
        calls.append(arguments)
        if when(len(calls), *arguments):
            raise error
        return real(*arguments)

    monkeypatch.setattr(os, name, call)
    monkeypatch.setattr(files, "_RETRY_PAUSES", (0,) * 6)


@pytest.mark.parametrize("fatal", range(1, 5))
def test_a_full_disk_gives_an_error_and_an_intact_vault(vault, monkeypatch, fatal):
    vault.remember("钥匙在抽屉里")
    before = every_byte(vault.path)

    with monkeypatch.context() as patch:
        failing(patch, "fsync", OSError(errno.ENOSPC, "No space left on device"), lambda n, *_: n >= fatal)
        with pytest.raises(nianlun.NianlunError, match="No space left"):
            vault.remember("伞在门后")

    assert every_byte(vault.path) == before
    assert texts(vault.memories()) == ["钥匙在抽屉里"]
    assert vault.remember("伞在门后").status == "saved"


@pytest.mark.field_report(11)
def test_a_rename_that_fails_twice_is_retried(vault, monkeypatch):
    failing(monkeypatch, "replace", PermissionError("held"), lambda n, *_: n <= 2)

    vault.remember("伞在门后")

    assert file_of(vault, "伞在门后").name == "2027-01.md"


@pytest.mark.field_report(11)
@pytest.mark.parametrize("held", [".md", ".jsonl"])
def test_a_file_that_stays_held_is_an_error_and_the_text_is_recoverable(vault, monkeypatch, held):
    vault.remember("钥匙在抽屉里")
    before = every_byte(vault.path)

    with monkeypatch.context() as patch:
        failing(patch, "replace", PermissionError("held"), lambda _, source, target: target.suffix == held)
        with pytest.raises(nianlun.NianlunError, match="the new text is kept in"):
            vault.remember("伞在门后")

    (kept,) = files_holding("伞在门后", vault.path)
    assert {path: data for path, data in every_byte(vault.path).items() if path != kept} == before
    assert texts(vault.memories()) == ["钥匙在抽屉里"]
    assert str(kept) in vault.run("doctor").message


def test_a_vault_at_its_quota_refuses_new_text_but_can_be_tidied(vault):
    vault.run("settings.set", name="quota_mb", value=1)
    results = [vault.remember(f"{n} " + "记" * 19_000, kind="diary") for n in range(20)]

    assert [result.status for result in results] == ["saved"] * 18 + ["refused"] * 2
    assert "quota_mb" in results[-1].message
    vault.erase(results[0].id)
    assert vault.remember("现在放得下了", kind="diary").status == "saved"


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_files_are_private_to_the_user(vault):
    vault.remember("钥匙在抽屉里")

    assert [path for path in (vault.path, *vault.path.rglob("*")) if path.stat().st_mode & 0o077] == []
