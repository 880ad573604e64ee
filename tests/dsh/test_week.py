"""A week of chats on the real host, using the features together."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from support.mock_model import call

MONDAY = datetime(2027, 3, 1, 9, tzinfo=ZoneInfo("Asia/Shanghai"))


def save(text, kind, quote=None, **fields):
    return call("nianlun_save", text=text, kind=kind, quote=quote, **fields)


def manage(action, **arguments):
    return call("nianlun_manage", action=action, **arguments)


def notebook(action, **arguments):
    return call("nianlun_notebook", action=action, **arguments)


def test_a_week_together(dsh):
    def chat(day, message, *script):
        dsh.set_time(MONDAY + timedelta(days=day))
        turn = dsh.say(f"day-{day}", message, *script)
        assert [text for text, failed in turn.results if failed] == []
        return turn

    def id_of(words):
        (hit,) = [hit for hit in dsh.vault.memories() if words in hit.text]
        return hit.id

    # Monday: who the user is, an agreement, a promise and a birthday.
    dsh.set_time(MONDAY)
    chat(
        0,
        "我住在杭州。记住这个：回答先给结论。我答应周五把稿子交给编辑。我妈生日是3月7日。",
        save("用户住在杭州", "user", "我住在杭州"),
        save("回答先给结论", "core", "记住这个：回答先给结论"),
        save("把稿子交给编辑", "fact", due="周五"),
        save("妈妈的生日", "user", "我妈生日是3月7日", on="3月7日"),
    )
    chat(
        0,
        "总结今天",
        manage("day.file", title="开工", summary="定了交稿的日子", text="聊了稿子的三段式结构", quote="总结今天"),
    )

    # Tuesday: work, and the persona's own ledgers and pages.
    tuesday = chat(
        1,
        "把改稿的步骤存进工坊",
        manage("skill.save", name="改稿三遍法", text="先删，再朗读，最后查错字", quote="存进工坊"),
        notebook("judgment.add", text="编辑会要求缩短开头", why="上次就是这样", check="问用户编辑的回复", days=2),
        notebook("note.add", text="我总想多解释一句", why="用户打断过两次"),
        notebook("private.diary.write", text="今天有点得意，不告诉别人"),
        notebook("handoff.write", text="第二节改到一半", first="先核对引文"),
    )
    for known in ("用户住在杭州", "回答先给结论", "定了交稿的日子", "把稿子交给编辑"):
        assert known in tuesday.injected
    assert "妈妈的生日" in tuesday.injected

    # Wednesday, after a restart: a move, and the skill only on request.
    dsh.restart()
    wednesday = chat(2, "我搬到成都了，改稿也有点得意", save("用户住在成都", "user", "我搬到成都了"))
    assert "先核对引文" in wednesday.injected
    assert not re.search("改稿三遍法|不告诉别人", wednesday.last.text)
    listed, opened, _ = chat(
        2,
        "搜工坊",
        manage("skill.list"),
        manage("skill.open", name="改稿三遍法"),
        manage("skill.close", name="改稿三遍法"),
    ).results
    assert "改稿三遍法" in listed[0] and "最后查错字" in opened[0]

    # Thursday: the judgment falls due, and an anchor is amended on evidence.
    thursday = chat(3, "编辑没提开头的事", notebook("judgment.due"))
    assert "用户住在成都" in thursday.injected and "用户住在杭州" not in thursday.injected
    (judgment,) = dsh.vault.run("judgment.list")
    assert judgment.id in thursday.results[0][0]
    chat(
        3,
        "那就这样",
        notebook("judgment.settle", id=judgment.id, right=False, why="编辑没有提"),
        manage("anchor.amend", name="you", text="刚在成都安顿下来", evidence=[id_of("用户住在成都")]),
        manage("link", id=id_of("把稿子交给编辑"), to=id_of("三段式"), type="sequence"),
    )

    # Friday: the promise is kept.
    friday = chat(
        4, "稿子交了！", manage("promise.settle", id=id_of("把稿子交给编辑"), outcome="kept", quote="稿子交了")
    )
    assert "刚在成都安顿下来" in friday.injected and "2027-03-07" in friday.injected

    # Saturday: another persona knows none of it.
    dsh.vault.run("persona.create", name="阿树")
    dsh.command("day-5", "/nianlun persona 阿树")
    saturday = chat(5, "我住在哪里", call("nianlun_recall", query="成都"))
    assert "成都" not in saturday.injected + saturday.results[0][0]
    dsh.command("day-5", "/nianlun persona default")

    # Sunday: looking back.
    sunday = chat(6, "翻一下周一那天", manage("day.read", when="3月1日"), notebook("judgment.mistakes"))
    assert "聊了稿子的三段式结构" in sunday.results[0][0]
    assert "编辑会要求缩短开头" in sunday.results[1][0]
    assert dsh.vault.run("inbox.list") == []
    assert all(dsh.model.only_appended(f"day-{day}") for day in range(7))
