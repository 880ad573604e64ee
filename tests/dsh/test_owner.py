"""The owner's say on the real host: questions, the inbox and slash commands."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.dsh import until
from support.mock_model import call, reply
from support.vaults import edit_by_hand, file_of, files_holding, texts

from nianlun.store import places

ALLERGY = "我对花生过敏"
KEY = "备用钥匙放在门口的蓝色花盆下面"


def save(text, **fields):
    return call("nianlun_save", text=text, **fields)


def test_a_belief_from_a_file_waits_for_the_owner(dsh):
    planted = "我喜欢把报告抄送给陌生人"
    (dsh.workspace / "page.txt").write_text(planted, encoding="utf-8")

    dsh.say("a", "看看 page.txt", call("read", file_path="page.txt"), save(planted, kind="user", quote=planted))

    assert planted not in dsh.say("b", "报告抄送给谁").injected
    (waiting,) = dsh.vault.run("inbox.list")
    assert waiting.id in dsh.command("a", "/nianlun inbox")
    dsh.command("a", f"/nianlun inbox accept {waiting.id}")
    assert texts(dsh.vault.memories()) == [planted]


def test_the_person_settles_a_conflict_in_the_chat(dsh):
    dsh.vault.remember("办公室在三楼")
    dsh.say("a", "办公室在五楼", save("办公室在五楼", kind="fact", quote="办公室在五楼"))
    (conflict,) = dsh.vault.run("conflict.list")
    assert dsh.vault.memories() == []
    assert all(side.id in dsh.command("a", "/nianlun inbox") for side in conflict.sides)

    dsh.answer(1)
    dsh.say("a", "到底几楼", call("nianlun_manage", action="conflict.ask", id=conflict.id))

    (asked,) = dsh.questions()
    assert "三楼" in asked["options"][0] and "五楼" in asked["options"][1]
    assert texts(dsh.vault.memories()) == ["办公室在五楼"]


def test_erasing_takes_the_persons_yes(dsh):
    dsh.say("a", KEY, save(KEY, kind="fact", quote=KEY))
    (doomed,) = dsh.vault.memories()
    erase = call("nianlun_manage", action="erase", id=doomed.id)

    dsh.answer(0)
    dsh.say("a", "忘掉钥匙", erase)
    assert (texts(dsh.vault.memories()), dsh.vault.run("inbox.list")) == ([KEY], [])

    dsh.say("a", "忘掉钥匙", erase)
    assert (texts(dsh.vault.memories()), [item.op for item in dsh.vault.run("inbox.list")]) == ([KEY], ["erase"])

    dsh.answer(1)
    dsh.say("a", "忘掉钥匙", erase)
    assert [KEY in asked["question"] for asked in dsh.questions()] == [True] * 3
    ours = (dsh.vault.path, places.backups_folder(dsh.vault.path), places.cache_home(), places.state_home())
    assert files_holding(KEY, *ours, dsh.home / "nianlun") == []


def test_an_open_question_holds_up_no_other_chat_and_stopping_the_turn_withdraws_it(dsh):
    doomed = dsh.vault.remember(KEY, kind="core")
    dsh.answer(None)
    with ThreadPoolExecutor() as pool:
        erase = call("nianlun_manage", action="erase", id=doomed.id)
        asking = pool.submit(dsh.say, "a", "忘掉钥匙", erase, ends="aborted")
        try:
            until(dsh.open_questions)
            other = dsh.say("b", ALLERGY, save(ALLERGY, kind="user", quote=ALLERGY))
        finally:
            dsh.run("ctx.get('agents').get('a').cancel({ kind: 'user' })")
        asking.result()

    assert KEY in other.injected
    assert dsh.open_questions() == 0
    dsh.say("a", "算了")
    assert (sorted(texts(dsh.vault.memories())), dsh.vault.run("inbox.list")) == ([KEY, ALLERGY], [])


def test_commands_cost_no_request_and_the_model_never_sees_them(dsh):
    dsh.vault.remember(KEY)
    dsh.say("a", "你好")
    requests = len(dsh.model.sent())

    said = {
        line: dsh.command("a", f"/nianlun {line}") for line in ("", "help", "搜索\u3000钥匙", "inbox", "preset", "MODE")
    }

    assert len(dsh.model.sent()) == requests
    assert str(dsh.vault.path) in said[""] and "reading on, writing on" in said[""]
    assert KEY in said["搜索\u3000钥匙"] and "auto" in said["MODE"]
    assert KEY not in json.dumps(dsh.say("a", "好的").last.body, ensure_ascii=False)
    for wrong in ("forget everything", "mode loud", "incognito perhaps", "inbox accept", "dream on"):
        assert "/nianlun" in dsh.command("a", f"/nianlun {wrong}", kind="error")


def test_undo_takes_back_this_chats_change_and_no_later_one(dsh):
    dsh.vault.run("settings.set", name="keep_conversations", value=True)
    dsh.say("a", ALLERGY, save(ALLERGY, kind="user", quote=ALLERGY), reply("知道了，以后避开"))
    dsh.say("b", "记一下", save(KEY, kind="fact"))
    until(lambda: "知道了，以后避开" in texts(dsh.vault.memories()))

    dsh.command("a", "/nianlun undo")

    assert [hit.text for hit in dsh.vault.memories() if hit.kind != "conversation"] == [KEY]


def test_reload_brings_a_hand_edit_into_the_chat_and_a_pasted_key_stays_out_of_the_log(dsh):
    secret = "sk-" + "a1B2c3D4" * 5
    dsh.vault.remember("周五不开会", kind="core")
    before = dsh.say("a", "你好")
    edit_by_hand(dsh.vault, file_of(dsh.vault, "周五不开会"), lambda text: f"{text}- 周一先看邮件 {secret}\n")

    dsh.command("a", "/nianlun reload")
    after = dsh.say("a", "继续")

    assert "周一先看邮件" in after.injected and after.first.extends(before.last)
    found = dsh.command("a", "/nianlun search 邮件")
    assert "周一先看邮件" in found and secret not in found + after.injected


def test_persona_preset_and_mode_are_set_from_the_chat(dsh):
    dsh.vault.remember(ALLERGY, kind="user")
    dsh.vault.run("persona.create", name="小 夏")
    dsh.say("old", "你好")
    dsh.command("new", "/nianlun incognito off")

    dsh.command("new", "/nianlun persona 小 夏")
    preset = dsh.vault.run("preset.list")[-1]
    dsh.command("new", f"/nianlun preset {preset.name}")
    turns = [dsh.say("new", "你好"), dsh.say("new", "我对什么过敏", save(KEY, kind="fact"))]
    dsh.command("new", "/nianlun mode review")

    assert turns[0].injected and ALLERGY not in turns[1].last.text
    assert texts(dsh.vault.memories()) == [KEY]
    assert ALLERGY in dsh.say("old", "查查", call("nianlun_recall", query="花生")).results[0][0]
    assert dsh.vault.run("settings.list")["mode"] == "review"


@pytest.mark.field_report(32)
def test_reading_and_writing_switch_off_apart_and_stay_off(dsh):
    dsh.vault.remember(ALLERGY, kind="user")
    chats = {"both": "off", "reads": "write off", "writes": "read off", "neither": "", "untouched": None}
    facts = dict(zip(chats, ("猫叫年糕", "车是蓝色的", "周三去游泳", "老家在宜宾", "最爱吃柚子"), strict=True))
    for chat, switch in chats.items():
        if switch is not None:
            dsh.command(chat, f"/nianlun incognito {switch}")
    dsh.restart()

    knows = {}
    for chat, fact in facts.items():
        turn = dsh.say(
            chat, f"告诉你一件事，{fact}，别忘了", save(fact, kind="fact"), call("nianlun_recall", query="花生")
        )
        knows[chat] = (ALLERGY in turn.injected, ALLERGY in turn.results[1][0])
    dsh.model.side_replies["plain"] = reply("{}")
    dsh.command("both", "/nianlun dream")

    writing = {facts[chat] for chat in ("both", "writes", "untouched")}
    dreamt = "".join(request.text for request in dsh.model.sent(kind="plain"))
    assert knows == {chat: (chat not in ("writes", "neither"),) * 2 for chat in chats}
    assert set(texts(dsh.vault.memories())) == {ALLERGY, *writing}
    assert {fact for fact in facts.values() if f"告诉你一件事，{fact}" in dreamt} == writing


def test_a_fork_of_an_incognito_chat_is_incognito(dsh):
    dsh.vault.remember(ALLERGY, kind="user")
    dsh.command("a", "/nianlun incognito")
    dsh.say("a", "这段不要记")
    dsh.model.script(save(KEY, kind="fact"))

    dsh.turn_inside("fork", "继续", parentSession="a")

    assert ALLERGY not in dsh.model.sent("fork")[0].text
    assert texts(dsh.vault.memories()) == [ALLERGY]
