import codecs
import shutil
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from support.vaults import edit_by_hand, every_byte, file_of, texts

import nianlun
from nianlun.store import places


def persona_file(vault, path):
    return vault.path / "personas/default" / path


def test_a_typed_line_takes_its_kind_and_day_from_its_file(vault):
    edit_by_hand(vault, persona_file(vault, "days/2026/10/2026-10-19.md"), lambda _: "# 周一\n\n* 去了西湖\n")

    assert [(m.text, m.kind, m.at.date()) for m in vault.memories()] == [("去了西湖", "diary", date(2026, 10, 19))]


def test_a_typed_line_is_stamped_only_when_a_write_touches_it(vault):
    path = persona_file(vault, "memories/fact/2027-01.md")
    edit_by_hand(vault, path, lambda _: "随手写的话\n\n1. 钥匙在抽屉里\n2. 伞在门后\n\n<!-- 备注 -->\n")
    keys = vault.recall("钥匙")[0]

    vault.archive(keys.id)

    lines = path.read_text(encoding="utf-8").splitlines()
    assert lines[:2] + lines[3:] == ["随手写的话", "", "2. 伞在门后", "", "<!-- 备注 -->"]
    assert lines[2].startswith(f'1. 钥匙在抽屉里 <!-- nl {{"id":"{keys.id}"')


@pytest.mark.field_report(9)
def test_an_edit_made_a_moment_ago_survives_a_save_and_an_archive(vault):
    first = vault.remember("不喝冰的", kind="core")
    path = file_of(vault, "不喝冰的")
    path.write_bytes(path.read_bytes().replace("冰的".encode(), "咖啡".encode()) + "- 早睡\n".encode())

    vault.remember("周五不开会", kind="core")
    vault.archive(first.id)
    vault.restore(first.id)

    assert sorted(texts(vault.memories())) == sorted(["不喝咖啡", "早睡", "周五不开会"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad_reads_the_same_and_keeps_its_form(vault, encoding):
    vault.remember("第一行\n第二行")
    path = file_of(vault, "第一行")
    path.write_bytes(path.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))
    before = path.read_bytes()

    vault.remember("猫叫年糕")

    assert texts(vault.memories()) == ["第一行\n第二行", "猫叫年糕"]
    assert path.read_bytes().startswith(before)
    assert path.read_bytes().decode(encoding).endswith("-->\r\n")


def test_a_copied_line_counts_once_until_it_is_edited(vault):
    saved = vault.remember("钥匙在抽屉里")
    path = file_of(vault, "钥匙")
    line = path.read_text(encoding="utf-8").splitlines(keepends=True)[-1]

    edit_by_hand(vault, path, lambda text: text + line)
    assert texts(vault.memories()) == ["钥匙在抽屉里"]

    edit_by_hand(vault, path, lambda _: line.replace("钥匙在抽屉里", "伞在门后") + line)
    ids = {memory.text: memory.id for memory in vault.memories()}
    assert ids["钥匙在抽屉里"] == saved.id != ids["伞在门后"]

    vault.archive(ids["伞在门后"])
    assert texts(vault.memories()) == ["钥匙在抽屉里"]


def test_a_line_moved_to_another_file_keeps_its_id_and_takes_that_kind(vault):
    saved = vault.remember("周五不开会")
    source = file_of(vault, "周五")
    line = source.read_text(encoding="utf-8").splitlines(keepends=True)[-1]

    edit_by_hand(vault, persona_file(vault, "core.md"), lambda _: line)
    edit_by_hand(vault, source, lambda _: "")

    assert [(m.id, m.kind) for m in vault.memories()] == [(saved.id, "core")]


def test_unknown_fields_survive_a_write(vault):
    saved = vault.remember("钥匙在抽屉里")
    path = file_of(vault, "钥匙")
    edit_by_hand(vault, path, lambda text: text.replace('"by":', '"mood":{"a":[1]},"by":'))

    vault.archive(saved.id)

    assert '"mood":{"a":[1]}' in path.read_text(encoding="utf-8")


@pytest.mark.field_report(10)
def test_a_broken_file_is_named_with_its_line_and_the_rest_is_searchable(vault):
    files = {
        "a.md": b"---\ntitle: x\ntags: [oops\n---\n- alpha note\n",
        "b.md": codecs.BOM_UTF8 + b"- bravo note\r\n",
        "c.md": b"---\ntitle: 2027-01-04\n---\n- charlie note\n",
        "d.md": b"---\n- delta note\n---\n",
        "e.md": b'- echo note\n- foxtrot note <!-- nl {"id":"mabc", -->\n',
    }
    folder = persona_file(vault, "memories/fact")
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)

    findings = vault.run("doctor", repair=True).findings

    assert len(vault.recall("note")) == 6
    assert [finding.split(":")[0].rpartition("/")[2] for finding in findings] == ["a.md, line 4", "e.md, line 2"]
    with pytest.raises(nianlun.NianlunError, match="line 2"):
        vault.archive("mabc")
    assert {name: (folder / name).read_bytes() for name in files} == files


@pytest.mark.field_report(13)
def test_a_file_that_cannot_be_read_is_neither_taken_as_deleted_nor_rewritten(vault):
    vault.remember("钥匙在抽屉里")
    path = file_of(vault, "钥匙")
    path.write_bytes(path.read_text(encoding="utf-8").encode("gbk"))
    before = path.read_bytes()

    vault.remember("伞在门后")

    assert texts(vault.memories()) == ["钥匙在抽屉里", "伞在门后"]
    assert path.read_bytes() == before
    assert "save it as UTF-8" in vault.run("status").message


@pytest.mark.field_report(13)
def test_reading_changes_nothing_and_a_conflict_copy_is_reported_but_not_counted(vault, clock):
    vault.remember("钥匙在抽屉里")
    path = file_of(vault, "钥匙")
    shutil.copy(path, path.with_name("2027-01.sync-conflict-20270104-120000-ABCDEFG.md"))
    before = {p: (data, p.stat().st_mtime_ns) for p, data in every_byte(vault.path).items()}

    with nianlun.open(vault.path, now=clock) as reader:
        assert texts(reader.recall("钥匙")) == ["钥匙在抽屉里"]
        reader.chat("c").context("钥匙在哪个抽屉里")
        assert "conflict copy" in reader.run("status").message

    assert {p: (data, p.stat().st_mtime_ns) for p, data in every_byte(vault.path).items()} == before


@pytest.mark.parametrize("damage", ["deleted", "garbage", "half"])
def test_a_lost_or_corrupt_cache_rebuilds_itself(tmp_path, damage):
    with nianlun.open(tmp_path / "v") as vault:
        saved = vault.remember("钥匙在抽屉里")
        vault.recall("钥匙")
    for path in [p for p in places.cache_folder(vault.path).rglob("*") if p.is_file() and p.name != "vault"]:
        data = path.read_bytes()
        path.unlink()
        if damage != "deleted":
            kept = 4096 * (damage == "half")
            path.write_bytes(data[:kept] + b"\xa5" * (len(data) - kept))

    with nianlun.open(tmp_path / "v") as vault:
        assert [hit.id for hit in vault.recall("钥匙")] == [saved.id]
        vault.undo()
        assert vault.memories() == []


def test_files_roll_over_and_every_entry_stays_reachable(vault):
    ids = [vault.remember(f"第{n}天 " + "记" * 10_000, kind="diary").id for n in range(12)]

    sizes = [path.stat().st_size for path in persona_file(vault, "days").rglob("*.md")]
    vault.archive(ids[7])

    assert len(sizes) == 3
    assert max(sizes) < 170_000
    assert [m.id for m in vault.memories()] == ids[:7] + ids[8:]


def test_a_vault_of_a_newer_format_is_refused_untouched(tmp_path):
    (tmp_path / "nianlun.toml").write_text("format = 2\nmode = 'unheard of'\n", encoding="utf-8")
    before = every_byte(tmp_path)

    with pytest.raises(nianlun.NianlunError, match="Upgrade Nianlun"):
        nianlun.open(tmp_path)

    assert every_byte(tmp_path) == before


@pytest.mark.field_report(24)
def test_the_day_is_the_users_and_not_the_machines(tmp_path):
    moment = datetime(2026, 12, 31, 17, 30, tzinfo=UTC)
    with nianlun.open(tmp_path / "v", now=lambda: moment.astimezone(ZoneInfo("Asia/Shanghai"))) as vault:
        vault.remember("跨年了", kind="diary", at=moment)

        assert file_of(vault, "跨年了") == persona_file(vault, "days/2027/01/2027-01-01.md")


def test_the_cache_of_a_deleted_vault_does_not_linger(tmp_path, home):
    with nianlun.open(tmp_path / "old") as vault:
        vault.remember("钥匙在抽屉里")
        vault.chat("c").context("钥匙呢")
    shutil.rmtree(tmp_path / "old")

    nianlun.open(tmp_path / "new").close()

    assert not any("钥匙".encode() in data for data in every_byte(home).values())
