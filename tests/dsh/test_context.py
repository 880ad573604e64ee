"""What the model is sent on the real host."""

import json
import os

import pytest
from support.dsh import until
from support.mock_model import Reply, call, reply, together
from support.vaults import files_holding, texts

ALLERGY = "我对花生过敏"
KEY = "备用钥匙放在门口的蓝色花盆下面"


@pytest.mark.field_report(3)
def test_what_one_chat_saved_the_next_one_knows(encoder, bare_dsh):
    dsh = bare_dsh
    dsh.cli("connect", "dsh", "--vault", dsh.vault.path)
    dsh.say("a", ALLERGY, call("nianlun_save", text=ALLERGY, kind="user", quote=ALLERGY))
    dsh.say("a", "顺便说一下车的事", call("nianlun_save", text="那辆丰田每五千公里要换一次机油", kind="fact"))

    dsh.restart()
    until(lambda: "丰田" in dsh.command("b", "/nianlun search 汽车多久保养"))
    opening = dsh.say("b", "你好")
    reworded = dsh.say("b", "我的汽车多久该做保养？")
    dsh.say("a", "我回来了")

    assert ALLERGY in opening.first.text
    assert "丰田" in reworded.first.text
    assert dsh.model.only_appended("a")
    assert dsh.model.only_appended("b")


@pytest.mark.field_report(1)
def test_template_braces_stay_text(dsh):
    braces = "{{user}} {{.Id}} {{{x}}}"
    dsh.vault.remember(f"模板写法是 {braces}", kind="core")
    dsh.vault.remember("今天调了模板", kind="diary", title=braces)
    dsh.vault.run("persona.edit", character=f"爱用 {braces}")

    turns = [dsh.say("a", text) for text in ("你好", f"模板 {braces} 怎么写", "继续")]

    assert "user" in turns[0].injected and ".Id" in turns[0].injected
    assert [turn.notes("notice") for turn in turns] == [[], [], []]
    assert len(files_holding(braces, dsh.vault.path / "personas")) == 3


@pytest.mark.field_report(2)
def test_a_chat_opens_and_goes_on_after_the_plugin_is_removed(dsh):
    doomed = dsh.vault.remember(KEY, kind="core")
    dsh.answer(1)
    dsh.say("a", ALLERGY, call("nianlun_save", text=ALLERGY, kind="user", quote=ALLERGY))
    dsh.command("a", "/nianlun status")
    last = dsh.say("a", "忘掉钥匙", call("nianlun_manage", action="erase", id=doomed.id)).last
    dsh.stop()

    dsh.cli("disconnect", "dsh")
    dsh.start(ready=False)
    after = dsh.say("a", "还在吗").first

    assert "nianlun_save" not in after.tools
    assert after.text.startswith(last.text)


@pytest.mark.field_report(4)
def test_two_hundred_steps_add_no_memory_text(dsh):
    dsh.vault.remember(ALLERGY, kind="user")
    dsh.vault.remember(KEY)
    dsh.say("a", "备用钥匙放在哪里")

    later = [dsh.say("a", "备用钥匙放在哪里", *[call("job_list")] * 9) for _ in range(20)]

    assert sum(len(turn.requests) for turn in later) == 200
    assert {turn.injected for turn in later} == {""}
    assert (later[-1].last.text.count(ALLERGY), later[-1].last.text.count(KEY)) == (1, 1)
    assert dsh.model.only_appended("a")


@pytest.mark.field_report(12)
def test_text_crosses_the_pipes_whole_whatever_the_code_page(dsh):
    # The plugin passes no PYTHON* variable on, so the engine's own streams are changed from within.
    gbk = """
import sys
for stream in (sys.stdin, sys.stdout, sys.stderr): stream.reconfigure(encoding="gbk")
"""
    dsh.run_engine_after(gbk)
    text = "不喝冰🎉"

    dsh.say("a", f"{text}\u2028半个字符\ud83c", call("nianlun_save", text=text, kind="user", quote=text))

    assert texts(dsh.vault.memories()) == [text]
    assert text in dsh.say("b", "你好").injected


@pytest.mark.field_report(16)
def test_compaction_brings_the_snapshot_back_once_and_lets_old_hits_return(dsh):
    dsh.vault.remember("周五不开会", kind="core")
    dsh.vault.remember(KEY)
    dsh.say("a", "备用钥匙放在哪里", reply("很长的回答。" * 3000))
    dsh.say("a", ALLERGY, call("nianlun_save", text=ALLERGY, kind="user", quote=ALLERGY))
    dsh.restart()

    dsh.command("a", "/compact")
    dsh.say("a", "你好")
    sent = dsh.say("a", "备用钥匙放在哪里").last.text

    assert "A summary." in sent
    assert [sent.count(text) for text in ("周五不开会", KEY)] == [1, 1]
    assert ALLERGY in sent


@pytest.mark.field_report(16)
def test_a_compaction_in_the_middle_of_a_turn_brings_the_snapshot_back_in_that_turn(dsh):
    dsh.vault.remember("周五不开会", kind="core")
    dsh.rows.append({"id": "compaction-basic", "config": {"retainTokens": 200}})
    dsh.say("a", "你好", reply("很长的回答。" * 3000))
    full = Reply("快满了。" * 500, call("job_list").calls, input_tokens=990_000)

    turn = dsh.say("a", "继续", full, call("job_list"))

    assert dsh.model.sent("a", "compaction")
    assert [request.text.count("周五不开会") for request in turn.requests] == [1, 1, 1]
    assert "周五不开会" in turn.injected
    assert dsh.vault.engine.chats.find("a").turn == 2


@pytest.mark.field_report(27)
def test_two_chats_on_one_engine_keep_their_own_words_and_changes(dsh):
    dsh.say("a", "把数据库整个迁移到新机房", call("nianlun_save", text=KEY, kind="fact"))
    borrowed = call("nianlun_save", text="用户要迁移数据库", kind="user", quote="把数据库整个迁移到新机房")

    other = dsh.say("b", "备用钥匙放在哪里", borrowed)

    assert "新机房" not in other.first.text
    assert [(hit.text, hit.entry.chat) for hit in dsh.vault.memories()] == [(KEY, "a")]
    dsh.command("b", "/nianlun undo")
    dsh.command("b", "/nianlun undo", kind="error")
    assert texts(dsh.vault.memories()) == [KEY]


@pytest.mark.field_report(28)
def test_subagents_get_no_memory_and_write_none(dsh):
    dsh.vault.remember(ALLERGY, kind="user")

    def subagent(request):
        if request.chat == "a" or request.tool_results:
            return reply("done")
        return call("nianlun_save", text="用户喜欢子任务", kind="user", quote="我喜欢子任务")

    dsh.model.default = subagent
    dsh.say(
        "a", "分头去做", together(*(call("subagent", description=f"t{n}", prompt="我喜欢子任务") for n in range(5)))
    )

    def finished():
        done = [request for request in dsh.model.sent() if request.chat != "a" and request.tool_results]
        return len(done) == 5 and done

    for request in until(finished):
        assert ALLERGY not in json.dumps(request.body, ensure_ascii=False)
        assert [failed for _, failed in request.tool_results] == [True]
    assert len(dsh.vault.run("history")) == 1
    assert dsh.vault.engine.chats.typed("a") == ["分头去做"]


def test_a_prompt_that_drops_plugin_sections_gets_the_instructions_as_one_message(dsh):
    instructions = dsh.vault.chat("any").instructions()
    ordinary = dsh.say("a", "你好").first
    dsh.run("ctx.get('systemPrompt').section({ name: 'only', order: 0, text: 'Be brief.', complete: true })")

    dsh.say("b", "你好")
    dropped = dsh.say("b", "继续").first

    assert instructions in ordinary.system and instructions not in ordinary.text
    assert (dropped.system, dropped.text.count(instructions)) == ("Be brief.", 1)


def test_file_tools_stay_out_of_the_vault_and_all_that_goes_with_it(dsh):
    dsh.vault.remember(KEY)
    (page,) = files_holding(KEY, dsh.vault.path / "personas")
    backup = dsh.vault.run("backup.create")
    (dsh.workspace / "notes.txt").write_text("钥匙 plain", encoding="utf-8")
    attempts = [
        call("read", file_path=str(page)),
        call("read", file_path=os.path.relpath(page, dsh.workspace)),
        call("write", file_path=str(dsh.vault.path / "personas" / "new" / "core.md"), content="- x"),
        call("edit", file_path=str(page), old_string="蓝", new_string="红"),
        call("grep", pattern="钥匙", path=str(backup.path)),
        call("glob", pattern="*", path=str(dsh.vault.engine.state)),
        call("glob", pattern="*", path=str(dsh.vault.engine.store.cache)),
        call("grep", pattern="钥匙", path=".."),
    ]
    if os.name != "nt":
        (dsh.workspace / "link").symlink_to(page.parent)
        attempts.append(call("read", file_path=f"link/{page.name}"))

    *refused, allowed = dsh.say("a", "看看文件", *attempts, call("grep", pattern="钥匙")).results

    assert [failed and "Nianlun's memory" in text for text, failed in refused] == [True] * len(attempts)
    assert "plain" in allowed[0] and KEY not in allowed[0]


def test_the_engine_follows_a_vault_that_the_owner_moves(dsh):
    dsh.say("a", ALLERGY, call("nianlun_save", text=ALLERGY, kind="user", quote=ALLERGY))
    dsh.command("quiet", "/nianlun incognito")
    moved = dsh.root / "新位置"

    dsh.cli("vault", "move", moved, "--vault", dsh.vault.path)
    reads = [call("read", file_path=str(root / "nianlun.toml")) for root in (moved, dsh.vault.path)]
    turn = dsh.say("a", "继续", call("nianlun_save", text=KEY, kind="fact"), *reads)

    assert [failed for _, failed in turn.results] == [False, True, True]
    assert files_holding(KEY, moved) and not files_holding(KEY, dsh.vault.path)
    assert dsh.say("quiet", "你好").injected == ""
