"""Recall with no encoder."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.recall import found, load

from nianlun import NianlunError

CAT = "周末带猫去打疫苗，顺便修了nginx配置"


@pytest.mark.field_report(26)
@pytest.mark.parametrize(
    "query", ["猫", "疫苗", "週末", "nginx", "ＮＧＩＮＸ", '"疫苗"?', "猫 OR * NEAR(", "'; 疫苗 --"]
)
def test_any_word_of_a_chinese_sentence_finds_it(vault, query):
    load(vault, CAT, "今天天气很好")

    assert found(vault, query) == [CAT]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("ラーメンが大好きです", "ラーメン"),
        ("김치찌개를 좋아해요", "김치"),
        ("She bought two bicycles", "buy bicycle"),
        ("Met Zoë at the café", "zoe cafe"),
        ("测试环境端口 6380", "6380"),
        ("开关叫 refund_flow_v3", "refund"),
    ],
)
def test_other_scripts_word_forms_and_numbers_are_found(vault, text, query):
    load(vault, text, CAT)

    assert found(vault, query) == [text]


@pytest.mark.parametrize(
    ("wanted", "other", "query"),
    [("The engine is written in C++", "Written in C", "C++"), ("The host is 10.0.1.7", "At 10.0.7.1", "10.0.1.7")],
)
def test_a_whole_identifier_beats_its_parts(vault, wanted, other, query):
    load(vault, wanted, other)

    assert found(vault, query)[0] == wanted


def test_titles_and_tags_are_searched(vault):
    vault.remember("Turn the valve left", title="Boiler", tags=["plumbing"])

    assert found(vault, "boiler") == found(vault, "plumbing") == ["Turn the valve left"]


def test_any_query_is_answered(vault):
    load(vault, CAT, {"text": "hello there", "kind": "conversation", "speaker": "Ann", "chat": "c"})

    @given(st.text(st.characters(codec="utf-8") | st.sampled_from("猫昨天。 \nann")))
    def answered(query):
        assert set(found(vault, query)) <= {CAT, "hello there"}

    answered()


def test_a_query_past_the_limit_is_refused(vault):
    with pytest.raises(NianlunError, match="limit"):
        vault.recall("猫" * 1_000_001)


def test_filters_narrow_a_search_and_a_listing(vault):
    vault.remember("The app deploys on Tuesday", kind="project", project="app", at="2026-03-02T10:00")
    vault.remember("The site deploys by hand", kind="project", project="site", at="2026-05-02T10:00")
    vault.remember("Watched a deploy fail", kind="diary", at="2026-05-03T10:00")

    for query in ("deploy", ""):
        assert found(vault, query, project="app") == ["The app deploys on Tuesday"]
        assert found(vault, query, kind="diary") == ["Watched a deploy fail"]
        assert set(found(vault, query, when="2026-05")) == {"The site deploys by hand", "Watched a deploy fail"}
    assert found(vault, "", limit=1, offset=1) == ["The site deploys by hand"]


def test_an_id_finds_its_memory(vault):
    id = vault.remember(CAT).id

    assert found(vault, id) == [CAT]


def test_archived_memories_are_found_only_on_request(vault):
    vault.archive(vault.remember(CAT).id)

    assert (found(vault, "猫"), found(vault, "猫", state="archived")) == ([], [CAT])


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("我昨天干嘛了", "整理书房"),
        ("上周三有什么事", "部门聚餐"),
        ("10 月 19 号发生了什么", "淋了大雨"),
        ("去年中秋怎么过的", "河边赏月"),
        ("What did I do last spring?", "茶园徒步"),
    ],
)
def test_a_date_selects_by_time(vault, query, wanted):
    days = {"整理书房": "2027-01-03", "部门聚餐": "2026-12-30", "淋了大雨": "2026-10-19", "河边赏月": "2026-09-25"}
    days["茶园徒步"] = "2026-04-10"
    load(vault, *({"text": text, "kind": "diary", "at": f"{day}T12:00"} for text, day in days.items()))

    assert found(vault, query)[0] == wanted


@pytest.mark.field_report(23)
def test_a_promise_is_found_by_the_day_it_is_due(vault):
    vault.remember("交稿", due="2027-03-04")

    assert found(vault, "3月4号有什么安排") == found(vault, "", when="2027-03-04") == ["交稿"]


def turns(*said, chat="c"):
    return [{"kind": "conversation", "chat": chat, "speaker": speaker, "text": text} for speaker, text in said]


def test_an_answer_is_found_by_the_words_of_its_question(vault):
    load(vault, *turns(("Ann", "What is your favourite film?"), ("Bob", "Spirited Away, easily.")))
    load(vault, *turns(("Bob", "The bus was late."), chat="other"))

    assert found(vault, "Bob's favourite film")[0] == "Spirited Away, easily."


def test_naming_a_speaker_prefers_their_turns(vault):
    load(vault, *turns(("小满", "我在学陶艺"), chat="a"), *turns(("老裴", "我在学书法"), chat="b"))

    assert [found(vault, f"{name}在学什么")[0] for name in ("小满", "老裴")] == ["我在学陶艺", "我在学书法"]


def test_links_bring_in_either_end(vault):
    cause, effect = vault.remember("证书过期").id, vault.remember("Checkout was down").id
    vault.run("link", id=effect, to=cause, type="cause")

    assert found(vault, "checkout") == ["Checkout was down", "证书过期"]
    assert found(vault, "证书") == ["证书过期", "Checkout was down"]


@pytest.mark.field_report(35)
def test_each_hit_says_why_it_matched(vault):
    load(vault, {"text": "带猫去打疫苗 allergies", "kind": "diary", "at": "2027-01-03T09:00"})

    assert vault.recall("昨天 打疫苗 Allergies")[0].why == "words: 打疫苗 allergies; date"


def test_near_identical_hits_leave_room_for_others(vault):
    load(vault, *(f"Nightly backup of the database finished, run {n}" for n in range(300)))
    load(vault, "The key for restoring a backup of the database is in the safe downstairs")

    assert any("safe" in text for text in found(vault, "nightly database backup", limit=6))
