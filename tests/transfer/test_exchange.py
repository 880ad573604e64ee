"""The exchange format, and through it the path that every importer shares."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.transfer import entries, is_accounted_for, owners_files, places
from support.vaults import edit_by_hand, file_of, files_holding, texts

from nianlun import NianlunError

KEY = "sk-" + "a1B2c3D4e5" * 4


def test_every_field_comes_back_and_a_time_with_no_zone_is_the_users(vault, jsonl):
    line = {
        "text": "明天去看海",
        "kind": "conversation",
        "at": "2026-05-01T23:30",
        "ref": 7,
        "speaker": "我",
        "chat": "c",
    }

    vault.import_path(jsonl(line, {"text": "猫叫豆包", "mood": "好"}))

    (hit,) = vault.recall("看海", limit=1)
    assert (hit.kind, hit.at.isoformat(), hit.ref) == ("conversation", "2026-05-01T23:30:00+08:00", "7")
    assert (hit.entry.speaker, hit.entry.chat, hit.entry.by) == ("我", "c", "import")
    assert entries(vault)["猫叫豆包"].extra == {"imported": {"mood": "好"}}


@pytest.mark.parametrize(
    "at",
    [
        "2026-05-01 08:00",
        "2026/5/1 8:00",
        "May 1, 2026 8:00",
        "1 May 2026 08:00",
        "2026年5月1日 08:00",
        "2026-05-01T00:00:00Z",
        1777593600,
        1777593600000,
    ],
)
def test_times_are_read_as_people_and_programs_write_them(vault, jsonl, at):
    vault.import_path(jsonl({"text": "一条", "at": at}))

    assert vault.memories()[0].at.isoformat() == "2026-05-01T08:00:00+08:00"


def test_each_bad_record_is_named_by_its_line_and_stops_no_other(vault, jsonl, home):
    bad = ["{broken", "[1]", {"kind": "fact"}, {"text": ["a"]}, {"text": "a", "kind": "gossip"}]
    bad += [{"text": "a", "at": "01/02/2026"}, {"text": f"密钥是{KEY}"}, {"text": "长" * 20_001}, "[" * 100_000]
    bad += [{"text": "a", "ref": "x" * 2**20}, '{"text": "a", "at": 1e999}']

    report = vault.import_path(jsonl(*bad, "", {"text": "好的一条"}))

    assert places(report.skipped) == [("memories.jsonl", line) for line in range(1, 12)]
    assert texts(vault.memories()) == ["好的一条"]
    assert is_accounted_for(report) and "memories.jsonl:7" in report.message
    assert KEY not in repr(report) and files_holding(KEY, vault.path, home) == []


def test_a_line_cut_in_the_middle_of_a_character_costs_only_itself(vault, jsonl):
    path = jsonl({"text": "完整的"}, {"text": "写到一半"})
    path.write_bytes(path.read_bytes()[:-4])

    report = vault.import_path(path)

    assert (texts(vault.memories()), places(report.skipped)) == (["完整的"], [("memories.jsonl", 2)])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "form", ['{"text": "一\u2028二"}\r\n\r\n{" Text": "三"}', '[\n{"text": "一\u2028二"},\n{"text": "三"}\n]']
)
def test_files_as_windows_and_people_save_them_read_the_same(vault, tmp_path, encoding, form):
    (tmp_path / "a b.txt").write_bytes(form.encode(encoding))

    vault.import_path(f'"{tmp_path / "a b.txt"}"')

    assert texts(vault.memories()) == ["一\u2028二", "三"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,age\n", "(?s)buwang.*mem-weave.*Obsidian.*character card"),
        (b'{"results": []}', "no format that Nianlun knows"),
        (b"\x00\x01\xff\xfe\x80", "UTF-8|no format"),
        (b" \n", "is empty"),
        ('{"text": "记事本存的"}'.encode("gbk"), "not UTF-8"),
        (b"[" * 1_000_000, "nested too deeply"),
        (b'{\n"spec": "memweave-export/1",\n"memories": [', "not valid JSON.*line 3"),
        (b'{"text": "a"}' + b"\n" * 1_000_001 + b'{"text": "b"}', "more than 1000000 lines"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_imported_gets_its_cause(vault, tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)

    with pytest.raises(NianlunError, match=cause):
        vault.import_path(tmp_path / "file")


def test_a_missing_or_oversized_file_and_the_vault_itself_are_refused(vault, jsonl, tmp_path):
    os.truncate(huge := jsonl({"text": "a"}), 257 * 2**20)

    for path, cause in (
        (huge, "256 MB"),
        (tmp_path / "none", "no file"),
        (vault.path, "inside this vault"),
        ("", "Give"),
    ):
        with pytest.raises(NianlunError, match=cause):
            vault.import_path(path)


def test_a_second_run_revives_nothing_that_the_owner_changed_or_got_rid_of(vault, jsonl):
    twin = vault.remember("周五不开会")
    vault.remember("用户住在上海", kind="user")
    said = ["我养了一只猫", "花园种了桂花", "钥匙放在抽屉", "外婆喜欢月饼", "周五不开会"]
    path = jsonl(*({"text": text} for text in said), {"text": "用户住在北京", "kind": "user"})
    first = vault.import_path(path)
    assert (first.saved, first.duplicates, first.pending) == (4, 1, 1)
    found = entries(vault)
    vault.run("revise", id=found["我养了一只猫"].id, text="家里有条狗")
    vault.run("revise", id=twin.id, text="例会改成线上")
    vault.archive(found["花园种了桂花"].id)
    vault.erase(found["钥匙放在抽屉"].id)
    vault.run("inbox.reject", ids=["all"])
    by_hand = file_of(vault, "外婆喜欢月饼")
    edit_by_hand(vault, by_hand, lambda text: "".join(line for line in text.splitlines(True) if "月饼" not in line))
    vault.engine.store.rebuild()
    before = owners_files(vault)

    assert vault.import_path(path).already == 6
    assert owners_files(vault) == before


def test_erased_text_stays_out_even_from_another_file(vault, jsonl):
    vault.erase(vault.remember("我以前住在槐树巷").id)

    report = vault.import_path(jsonl({"text": "我以前住在槐树巷。", "ref": "new"}))

    assert (len(report.left_out), vault.memories()) == (1, [])


def test_a_mended_record_comes_in_on_the_next_run(vault, jsonl):
    vault.import_path(jsonl({"text": "第一条"}, {"text": "另外的事", "at": "?"}))

    report = vault.import_path(jsonl({"text": "第一条"}, {"text": "另外的事"}))

    assert (report.already, report.saved) == (1, 1)


def test_one_file_can_be_imported_into_two_personas(vault, jsonl):
    vault.import_path(path := jsonl({"text": "共同的常识"}))
    vault.run("persona.create", name="二号")
    vault.run("persona.switch", name="二号")

    assert vault.import_path(path).saved == 1


def test_the_same_words_in_other_turns_are_other_records(vault, jsonl):
    turns = [{"text": "好的", "kind": "conversation", "at": "2026-05-01", "ref": ref} for ref in "aab"]

    report = vault.import_path(jsonl(*turns))

    assert (report.saved, report.duplicates) == (2, 1)


def test_progress_is_reported_and_an_interruption_leaves_nothing(vault, jsonl):
    path = str(jsonl(*({"text": f"第 {n} 天", "kind": "diary"} for n in range(450))))
    seen = []

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vault.perform("import", {"path": path}, progress=interrupt)
    assert vault.memories() == []
    vault.perform("import", {"path": path}, progress=lambda *step: seen.append(step))
    assert seen == [(0, 450), (200, 450), (400, 450), (450, 450)]


@pytest.mark.parametrize("operation", ["import", "import.preview", "export"])
def test_the_agent_may_neither_import_nor_export(vault, jsonl, operation):
    with pytest.raises(NianlunError) as refusal:
        vault.chat("a").run(operation, path=str(jsonl({"text": "a"})))

    assert refusal.value.key == "operation.owner_only"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(st.lists(st.dictionaries(st.sampled_from(["text", "kind", "at", "ref", "chat", "x"]), JSON), max_size=5))
def test_any_records_at_all_are_accounted_for(vault, jsonl, records):
    report = vault.run("import.preview", path=str(jsonl({"text": "first"}, *map(json.dumps, records))))

    assert report.records == len(records) + 1 and is_accounted_for(report)


def test_lines_pasted_from_a_chat_or_a_terminal_read_as_clean_ones(vault, jsonl):
    lines = ["```json", "// 我的记忆", {"text": " \x1b[32m绿的\x1b[0m\0", "at": "19/10/2026"}, "```"]

    report = vault.import_path(jsonl(*lines))

    assert (report.records, [(hit.text, f"{hit.at:%F}") for hit in vault.memories()]) == (1, [("绿的", "2026-10-19")])
