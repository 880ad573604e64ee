import json
import re

import pytest
from support.vaults import texts

from nianlun.features import table


@pytest.mark.parametrize("language", ["zh", "en"])
def test_the_tools_and_the_constant_prompt_fit_3300_characters(vault, language):
    vault.run("settings.set", name="language", value=language)
    chat = vault.chat("c")

    tools = json.dumps(chat.tools(), ensure_ascii=False, separators=(",", ":"))

    assert [tool["name"] for tool in chat.tools()] == [f"nianlun_{n}" for n in ("save", "recall", "manage", "notebook")]
    assert len(tools) + len(chat.instructions()) <= 3300


@pytest.mark.parametrize("language", ["zh", "en"])
def test_every_action_that_the_model_is_told_of_exists(vault, language):
    vault.run("settings.set", name="language", value=language)
    chat = vault.chat("c")
    told = " ".join([chat.instructions(), *(tool["description"] for tool in chat.tools())])

    named = set(re.findall(r"[a-z]+(?:\.[a-z]+)+", told))

    assert len(named) > 20
    assert named <= {name for name, operation in table.operations().items() if operation.agent != "never"}


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("nianlun_save", {"content": "x"}, "text: Field required"),
        ("nianlun_save", {"text": "x", "kind": "memo"}, "'fact'"),
        ("nianlun_save", {"text": "  "}, "no text"),
        ("nianlun_save", {"text": "x" * 30_000}, "limit is 20000"),
        ("nianlun_save", "x", "JSON object"),
        ("nianlun_manage", {"action": "fly"}, "must be one of"),
        ("nianlun_manage", {"action": "note.add"}, "nianlun_notebook"),
        ("nianlun_manage", {"action": "archive", "id": "nope"}, "Search first"),
        ("nianlun_manage", {"action": "settings.set"}, "Only the owner"),
        ("nianlun_recall", {"when": "某天"}, "2027"),
        ("memory_save", {}, "nianlun_save"),
    ],
)
def test_a_wrong_call_is_told_how_to_correct_itself(vault, tool, arguments, advice):
    assert advice in vault.chat("c").call(tool, arguments)
    assert vault.memories() == []


def test_what_people_say_maps_onto_the_declared_arguments(vault):
    chat = vault.chat("c")
    chat.context("周五交稿，把这个流程存进工坊")
    id = chat.run("remember", text="交稿", due="周五").id

    def manage(**arguments):
        return chat.call_or_raise("nianlun_manage", {"name": None, "id": "", **arguments})

    assert "2027-01-15" in manage(action="promise.extend", id=id, when="下周五")
    manage(action="skill.save", name="交稿流程", text="先通读，再查错别字", quote="存进工坊")
    assert "交稿流程" in manage(action="skill.list", text="交稿", quote="搜工坊")
    assert "先通读" in manage(action="skill_open", name="交稿流程")
    manage(action="day.file", title="赶稿", summary="写了一天", text="从早写到晚")
    assert "从早写到晚" in manage(action="day.read", when="1月4号")
    chat.call_or_raise("nianlun_notebook", {"action": "judgment.add", "text": "能按时交", "why": "进度不错"})
    assert "能按时交" in chat.call_or_raise("nianlun_notebook", {"action": "judgment.list"})
    assert "note.evict(id, why)" in chat.call("nianlun_notebook", {"action": "help"})


def test_recall_lists_briefly_reads_in_full_and_keeps_to_its_budget(vault):
    ids = [vault.remember(f"第{n}篇游记" + "山水" * 900 + "终", kind="diary").id for n in range(10)]
    chat = vault.chat("c")

    found = chat.call("nianlun_recall", {"query": "游记"})
    brief = chat.call("nianlun_recall", {"kind": "diary", "brief": True})

    assert len(found) <= 8100
    assert "6 more did not fit" in found
    assert all(id in brief for id in ids)
    assert len(brief) < 800
    assert texts(vault.memories())[0] in chat.call("nianlun_recall", {"id": ids[0]})


def test_proposals_with_the_same_text_are_one_only_if_nothing_else_differs(vault, clock):
    vault.run("settings.set", name="mode", value="review")
    chat = vault.chat("c")
    for _ in range(2):
        for _ in range(2):
            chat.call("nianlun_save", {"text": "跑了五公里", "kind": "diary"})
        clock.advance(days=1)
    for due in ("2027-03-01", "2027-04-01", "2027-04-01"):
        chat.call("nianlun_save", {"text": "交稿", "due": due})

    assert sorted(texts(vault.run("inbox.list"))) == ["交稿", "交稿", "跑了五公里", "跑了五公里"]


def test_one_value_stands_for_a_list_and_a_date_for_a_periods_name(vault):
    chat = vault.chat("c")
    vault.run("period.write", when="2026-12", title="十二月", summary="下雪", text="下了三场雪")

    chat.call_or_raise("nianlun_save", {"text": "伞在门后", "tags": "家"})

    assert vault.memories()[0].entry.tags == ("家",)
    assert "三场雪" in chat.call_or_raise("nianlun_manage", {"action": "period.read", "when": "上个月"})


def test_a_chinese_vault_answers_in_chinese(vault):
    vault.run("settings.set", name="language", value="zh")
    chat = vault.chat("c")

    assert "text: 必须给出; content: 没有这个参数" in chat.call("nianlun_save", {"content": "x"})
    assert "合计: 0" in chat.call("nianlun_notebook", {"action": "judgment.stats"})


def test_lists_given_as_text_and_ids_in_brackets_are_understood(vault):
    chat = vault.chat("c")
    chat.call("nianlun_save", {"text": "伞在门后", "tags": "家，雨具"})
    chat.call("nianlun_save", {"text": "构建要十分钟", "tags": '["ci", "慢"]'})
    first, second = vault.memories()

    assert (first.entry.tags, second.entry.tags) == (("家", "雨具"), ("ci", "慢"))
    assert "伞在门后" in chat.call("nianlun_recall", {"id": f"[{first.id}]"})
    assert "伞在门后" in chat.call("nianlun_recall", {"query": "伞", "brief": []})
