"""What is related to a message, and when nothing is."""

import json
from pathlib import Path

import pytest
from support.recall import load, related

WRITTEN = Path(__file__).parents[2] / "benchmarks" / "data" / "written.jsonl"
STORES = [json.loads(line) for line in WRITTEN.read_text(encoding="utf-8").splitlines()]
PORTS = ["青鸟的端口是 8081", "灯塔的端口是 8443", "青鸟用 Go 编写", "灯塔用 Java 编写", "用户对花生过敏"]


@pytest.fixture(params=["words", "meaning"])
def either_way(request):
    if request.param == "meaning":
        request.getfixturevalue("encoder")


def shares(vault, store):
    """Of the queries that get a gold memory, and of the unrelated prompts that get any."""
    load(vault, *({**memory, "id": None, "ref": memory["id"]} for memory in store["memories"]))
    texts = {memory["id"]: memory["text"] for memory in store["memories"]}
    hits = [any(texts[id] in related(vault, query["text"]) for id in query["gold"]) for query in store["queries"]]
    false = [bool(related(vault, prompt)) for prompt in store["unrelated"]]
    return sum(hits) / len(hits), sum(false) / len(false)


@pytest.mark.parametrize("store", STORES, ids=lambda store: store["store"])
def test_most_queries_get_their_memory_and_few_unrelated_prompts_get_any(vault, encoder, store):
    hits, false = shares(vault, store)

    assert hits >= 0.75
    assert false <= 0.07


@pytest.mark.parametrize("store", STORES, ids=lambda store: store["store"])
def test_without_the_encoder_injection_errs_toward_silence(vault, store):
    hits, false = shares(vault, store)

    assert hits >= 0.2
    assert false <= 0.03


@pytest.mark.field_report(31)
@pytest.mark.parametrize("message", ["继续", "好的", "那就这样吧", "ok, go on", "明天见", "月球离地球有多远", "🎉", ""])
def test_small_talk_and_general_questions_inject_nothing_even_after_a_topic(vault, either_way, message):
    load(vault, *PORTS, "好的睡眠很重要", "打算继续学日语")

    assert related(vault, message, previous="青鸟是用什么写的") == []


@pytest.mark.parametrize(
    "message",
    [
        "说个冷笑话听听",
        "现在几点了",
        "第二个",
        "帮我润色：本季度我们团队完成了三个重点项目，客户满意度显著提升，下一步将继续优化流程。",
        "一道应用题：小明有 12 个苹果，给了妈妈 3 个，又给了姐姐剩下的三分之一，他还剩几个？",
        "Proofread this: Our team have completed three major project this quarter.",
    ],
)
def test_an_exercise_is_not_about_the_user(vault, encoder, message):
    load(vault, *({**memory, "id": None} for memory in STORES[0]["memories"]))

    assert related(vault, message) == []


@pytest.mark.parametrize(("name", "port"), [("青鸟", PORTS[0]), ("灯塔", PORTS[1])])
def test_a_short_follow_up_takes_the_topic_of_the_message_before(vault, either_way, name, port):
    load(vault, *PORTS)

    assert related(vault, "那端口呢", previous=f"{name}是用什么写的")[0] == port


def test_a_follow_up_that_names_another_subject_gets_that_one(vault, either_way):
    load(vault, *PORTS)

    assert PORTS[1] in related(vault, "那灯塔呢", previous="青鸟的端口是多少")[:2]


def test_an_identifier_in_a_long_message_brings_its_memory(vault, either_way):
    load(vault, *PORTS, "settle_done_v2 的消费者必须幂等")
    message = "周报里有几件事要写。" * 20 + "还有 settle_done_v2 又堆积了。" + "其余的都按计划进行。" * 20

    assert "settle_done_v2 的消费者必须幂等" in related(vault, message)


def test_the_turns_of_a_chat_that_is_in_context_can_be_left_out(vault):
    said = {"kind": "conversation", "speaker": "user"}
    load(vault, {**said, "chat": "now", "text": "settle_done_v2 is late"})
    load(vault, {**said, "chat": "old", "text": "settle_done_v2 needs a retry"})

    matches = vault.engine.search.related("default", "settle_done_v2", heard="now")

    assert [match.entry.chat for match in matches] == ["old"]
