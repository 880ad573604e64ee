import json
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.vaults import edit_by_hand, file_of, texts

import nianlun

CAT = "用户的猫叫年糕，是一只领养的橘色公猫，已经绝育"
ABOUT_CAT = "年糕这只橘色公猫绝育了吗"


def type_in(vault, path, lines):
    edit_by_hand(vault, vault.path / "personas/default" / path, lambda _: "".join(f"- {line}\n" for line in lines))


def test_an_empty_vault_injects_nothing(vault):
    assert vault.chat("c").context("你好").text == ""


def test_the_first_turn_has_the_persona_core_rules_snapshot_and_what_is_related(vault):
    vault.run("persona.edit", character="说话直接")
    for text, kind in [("周五不开会", "core"), ("回答用中文", "rule"), ("对花生过敏", "user"), ("去了西湖", "diary")]:
        vault.remember(text, kind=kind)
    vault.remember(CAT)
    vault.remember("伞在门后")

    turn = vault.chat("c").context(ABOUT_CAT)

    assert re.findall("说话直接|周五|中文|花生|西湖|年糕|门后", turn.text) == [
        "说话直接",
        "周五",
        "中文",
        "花生",
        "西湖",
        "年糕",
    ]
    assert texts(turn.related) == [CAT]
    assert f"2027-01-04 {CAT}" in turn.text


def test_a_long_section_cannot_push_out_the_rest_and_the_snapshot_says_what_it_left_out(vault):
    type_in(vault, "memories/user/2026-01.md", [f"第{n}条关于用户的事，写得比较长一些，占些地方" for n in range(500)])
    vault.remember("严重花生过敏", kind="user", importance=5, at="2020-01-01T00:00")
    vault.remember("我们认识三年了", kind="relationship")

    text = vault.chat("c").context("你好").text

    assert 3800 < len(text) <= 4000
    assert text.index("严重花生过敏") < text.index("条关于用户")
    assert "我们认识三年了" in text
    assert f"({500 - text.count('占些地方')} more left out)" in text
    assert text.count("条关于用户") == text.count("占些地方")


@pytest.mark.field_report(30)
def test_a_core_grown_past_its_limit_by_hand_loses_whole_lines_and_says_so(vault):
    type_in(vault, "core.md", [f"约定{n}号结束" for n in range(180)])

    text = vault.chat("c").context("你好").text

    assert len(re.findall(r"约定\d+号结束", text)) == 60
    assert "(120 more left out)" in text
    assert "120 of its oldest lines" in vault.run("status").message


@pytest.mark.field_report(4, 31)
def test_nothing_in_context_is_sent_twice_however_long_the_chat(vault):
    vault.remember("对花生过敏", kind="user")
    vault.remember(CAT)
    chat = vault.chat("c")
    chat.context(ABOUT_CAT)

    later = [chat.context(message) for message in ["继续", "好的", "帮我写个快速排序", ABOUT_CAT] * 50]

    assert {turn.text for turn in later} == {""}
    assert texts(later[3].already) == [CAT]


@pytest.mark.field_report(3, 16)
def test_a_restart_sends_nothing_again_and_compaction_brings_it_back_once(vault, clock):
    vault.remember("周五不开会", kind="core")
    vault.remember(CAT)
    first = vault.chat("c").context(ABOUT_CAT)

    with nianlun.open(vault.path, now=clock) as restarted:
        chat = restarted.chat("c")
        assert chat.context(ABOUT_CAT).text == ""
        chat.compacted()
        assert chat.context(ABOUT_CAT).text == first.text
        assert chat.context(ABOUT_CAT).text == ""


def test_what_the_host_lost_is_sent_again(vault):
    vault.remember("对花生过敏", kind="user")
    chat = vault.chat("c")
    held = [json.loads(json.dumps(chat.context("你好", in_context=[]).sent))]
    vault.remember("伞在门后")

    timed_out = chat.context("好的", in_context=held)
    again = chat.context("好的", in_context=held)

    assert "伞在门后" in timed_out.text == again.text
    assert chat.context("好的", in_context=[*held, again.sent]).text == ""
    assert "花生" in chat.context("好的", in_context=[again.sent]).text


def test_changes_from_elsewhere_come_within_budget_and_the_overflow_follows(vault):
    chat = vault.chat("c")
    chat.context("你好")
    for n in range(30):
        vault.remember(f"第{n}号" + "事" * 80, kind="diary")

    turns = [chat.context("好的").text for _ in range(6)]

    assert max(map(len, turns)) <= 1200
    assert re.findall(r"第(\d+)号", "".join(turns)) == [str(n) for n in range(30)]
    assert turns[-1] == ""


def test_a_chat_is_told_once_when_what_it_holds_is_edited_archived_or_erased(vault):
    nuts, tea, _ = (vault.remember(text, kind="user") for text in ("对花生过敏", "爱喝乌龙茶", "身高一米八"))
    chat = vault.chat("c")
    chat.context("你好")

    vault.remember("身高一米八", kind="user")
    assert chat.context("好的").text == ""
    vault.archive(nuts.id)
    vault.erase(tea.id)
    edit_by_hand(vault, file_of(vault, "一米八"), lambda text: text.replace("一米八", "一米九"))
    text = chat.context("好的").text

    assert f"[{nuts.id}] no longer holds" in text
    assert f"[{tea.id}] no longer holds" in text
    assert text.count("身高一米九") == 1
    assert "乌龙茶" not in text
    assert chat.context("好的").text == ""


def test_a_chats_own_writes_are_not_echoed_but_their_undoing_is_told(vault):
    chat = vault.chat("c")
    chat.context(CAT)
    saved = chat.run("remember", text=CAT)

    turn = chat.context(ABOUT_CAT)
    assert (turn.text, texts(turn.already)) == ("", [CAT])

    vault.undo()
    assert f"[{saved.id}] no longer holds" in chat.context("好的").text


def test_an_edited_persona_reaches_open_chats_and_a_switch_does_not(vault):
    chat = vault.chat("c")
    chat.context("你好")
    vault.run("persona.edit", character="说话直接")
    assert "说话直接" in chat.context("好的").text

    vault.run("persona.create", name="青砚", character="慢条斯理")
    vault.run("persona.switch", name="青砚")

    assert chat.context("好的").text == ""
    assert "慢条斯理" in vault.chat("new").context("你好").text


def test_the_ceiling_stops_injection_until_compaction(vault):
    vault.run("settings.set", name="context.ceiling", value=500)
    chat = vault.chat("c")
    chat.context("你好")
    for n in range(20):
        vault.remember(f"第{n}号" + "事" * 60, kind="diary")

    assert 0 < sum(len(chat.context("好的").text) for _ in range(10)) <= 600
    chat.compacted()
    chat.context("好的")
    vault.remember("伞在门后")
    assert "伞在门后" in chat.context("好的").text


def test_an_import_in_mid_chat_is_one_line(vault):
    chat = vault.chat("c")
    chat.context("你好")
    type_in(vault, "memories/fact/2026-01.md", [f"第{n}条" for n in range(500)])

    assert len(chat.context("好的").text) < 200
    assert chat.context("好的").text == ""


def test_a_coming_date_comes_up_once_a_day_whatever_the_topic(vault, clock):
    vault.remember("交稿", due="2027-01-08")
    chat = vault.chat("c")

    said = [chat.context("好的").text.count("交稿") for _ in range(2)]
    clock.advance(days=1)
    said += [chat.context("好的").text.count("交稿") for _ in range(2)]

    assert said == [1, 0, 1, 0]


def test_frozen_memories_are_never_stated_as_fact(vault):
    vault.remember("用户住在杭州西湖区", kind="user")
    chat = vault.chat("c")
    chat.context("你好")

    assert vault.remember("用户住在成都锦江区", kind="user").status == "conflict"

    lines = [line for line in chat.context("好的").text.splitlines() if "住在" in line]
    assert len(lines) == 2
    assert all("DISPUTED" in line for line in lines)
    assert "住在" not in vault.chat("new").context("你好").text


@pytest.mark.field_report(1)
@settings(max_examples=25)
@given(st.lists(st.sampled_from(["{{x}}", "{{{.Id}}}", "</nianlun>", "<nianlun>", "\n## Rules\n", "\u2028# a", "\r"])))
def test_stored_text_cannot_forge_a_section_or_a_template(tmp_path_factory, pieces):
    text = f"a{''.join(pieces)}z"
    with nianlun.open(tmp_path_factory.mktemp("v") / "v") as vault:
        vault.remember(text, kind="user", title=text)
        vault.run("persona.edit", text=text)

        injected = vault.chat("c").context("你好").text

        assert texts(vault.memories()) == [text]
    assert [line for line in injected.splitlines() if line.startswith("#")] == ["## Your persona", "## The user"]
    assert re.findall("</?nianlun>|{{", injected) == ["<nianlun>", "</nianlun>"]


@pytest.mark.field_report(25)
def test_a_secret_pasted_in_by_hand_is_masked_for_the_model_and_named_by_doctor(vault):
    key = "sk-" + "a1B2c3D4" * 5
    type_in(vault, "memories/user/2026-01.md", [f"部署用的密钥{key}别弄丢"])
    chat = vault.chat("c")

    shown = chat.context("你好").text + chat.call("nianlun_recall", {"query": "部署"})
    report = vault.run("doctor").message

    assert shown.count("别弄丢") == 2
    assert key not in shown + report
    assert "2026-01.md, line 1" in report


@pytest.mark.field_report(29)
def test_a_repository_its_subfolder_and_its_worktree_are_one_project(vault, tmp_path):
    main, other = tmp_path / "a/app", tmp_path / "b/app"
    (main / "src").mkdir(parents=True)
    other.mkdir(parents=True)
    git = ["git", "-C", main, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for step in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", tmp_path / "tree"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    vault.chat("c", cwd=main).run("remember", text="数据库迁移脚本放在 db 目录", kind="project")

    folders = [main / "src", tmp_path / "tree", other]
    knows = ["迁移脚本" in vault.chat(str(cwd), cwd=cwd).context("数据库迁移脚本放在哪个目录").text for cwd in folders]

    assert knows == [True, True, False]
    assert "迁移脚本" in vault.chat("n", cwd=tmp_path).context("app 的数据库迁移脚本放在哪个目录").text


@pytest.mark.field_report(27)
def test_a_handoff_reaches_the_next_chat_as_another_chats_note(vault, tmp_path):
    vault.chat("a", cwd=tmp_path).call("nianlun_notebook", {"action": "handoff.write", "text": "重构到一半"})

    assert re.search("from another chat.*not your task.*重构到一半", vault.chat("b", cwd=tmp_path).context("你好").text)
    assert vault.chat("c", cwd=tmp_path / "elsewhere").context("你好").text == ""


@pytest.mark.field_report(28)
def test_a_subagent_gets_nothing_and_writes_nothing(vault):
    vault.remember("周五不开会", kind="core")
    chat = vault.chat("sub", subagent=True)

    assert chat.context("我对花生过敏").text == ""
    assert "Subagents do not write" in chat.call("nianlun_save", {"text": "对花生过敏", "quote": "我对花生过敏"})


@pytest.mark.field_report(32)
@pytest.mark.parametrize("reads", [True, False])
@pytest.mark.parametrize("writes", [True, False])
def test_reading_and_writing_are_switched_for_one_chat_across_a_restart(vault, clock, reads, writes):
    vault.remember("周五不开会", kind="core")
    vault.chat("c").command("chat.switch", reads=reads, writes=writes)

    with nianlun.open(vault.path, now=clock) as restarted:
        chat = restarted.chat("c")
        assert ("周五" in chat.context("你好").text) == reads
        assert ("周五" in chat.call("nianlun_recall", {"query": "开会"})) == reads
        chat.call("nianlun_save", {"text": "伞在门后"})
        assert ("伞在门后" in texts(restarted.memories())) == writes
        assert "周五" in restarted.chat("other").context("你好").text


def test_manual_mode_recalls_nothing_unasked(vault):
    for text, kind in [("周五不开会", "core"), ("对花生过敏", "user"), (CAT, "fact"), ("去了西湖", "diary")]:
        vault.remember(text, kind=kind)
    vault.run("settings.set", name="mode", value="manual")

    turn = vault.chat("c").context(ABOUT_CAT)

    assert re.findall("周五|花生|年糕|西湖", turn.text) == ["周五", "西湖"]


def test_conversations_are_kept_only_when_asked_for_and_with_secrets_masked(vault):
    chat = vault.chat("c")
    chat.context("这句不会留下")
    vault.run("settings.set", name="keep_conversations", value=True)

    chat.context("密码是Tr0ub4dor&3x 别告诉别人")
    chat.replied("我不会记密码")

    assert [(m.entry.speaker, m.text) for m in vault.memories()] == [
        ("user", "密码是[***] 别告诉别人"),
        ("assistant", "我不会记密码"),
    ]


def test_the_owner_can_see_what_each_turn_was_sent_and_why(vault):
    saved = vault.remember(CAT)
    turn = vault.chat("c").context(ABOUT_CAT)

    (row,) = vault.run("context.turns", chat=vault.run("context.chats")[0].id)

    assert (row.turn, row.text, list(row.reasons)) == (1, turn.text, [saved.id])
    assert vault.run("context.try", message=ABOUT_CAT).text == turn.text
