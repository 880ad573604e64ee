"""What becomes of the model's answer."""

import json
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.night import entry, label
from support.vaults import every_byte, texts

from nianlun.model.host import Completion

PEANUTS = entry("用户对花生过敏", "我对花生过敏", "user", "体", words=["坚果", "忌口"])


def test_an_entry_has_its_source_its_axis_and_its_place_on_the_dream_page(night, vault, clock):
    said = clock()
    night.talk("对了，我对花生过敏")
    night.host.answers["distil"] = {"entries": [PEANUTS]}

    dream = night.dream()

    (saved,) = (hit.entry for hit in vault.memories())
    source = (saved.by, saved.chat, saved.turn, saved.at, saved.quote, saved.unverified)
    assert source == ("night", "a", 1, said, "我对花生过敏", False)
    assert (saved.tags, texts(vault.recall("忌口"))) == (("体",), ["用户对花生过敏"])
    page = vault.run("dream.read")
    assert f"Learned [[{saved.id}]]" in page.text
    assert "花生" not in page.text
    assert "用户对花生过敏" in page.message
    assert "体 health 1" in page.text
    assert f"Tokens: {dream.tokens:,}" in page.text
    assert [line.day for line in vault.run("dream.list")] == [date(2027, 1, 4)]
    assert [(row.who, row.via, row.op) for row in vault.run("history", limit=1)] == [("agent", "night", "dream")]


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n{}\n```",
        "好的，结果如下：\n{}\n希望有帮助 :}",
        '<think>也许 {"entries": []}</think>{}',
        '<thinking>先写 {"entries": [...]}</thinking>{}',
        '格式是 {"entries": [...]}，结果：{}',
        '{}\n没有可记的内容时，我会返回 {"entries": []}。',
    ],
)
def test_the_answer_may_be_wrapped(night, wrapping):
    night.talk("我对花生过敏")
    night.host.answers["distil"] = wrapping.replace("{}", json.dumps({"entries": [PEANUTS]}))

    night.dream()

    assert night.texts() == ["用户对花生过敏"]


@pytest.mark.parametrize(
    "slip",
    [
        {"kind": "preference"},
        {"axis": ["体", "智"]},
        {"quote": ["我对花生过敏"]},
        {"replaces": "null", "contradicts": False},
    ],
)
def test_a_field_that_is_slightly_off_loses_no_entry(night, slip):
    night.talk("我对花生过敏")
    night.host.answers["distil"] = {"entries": [PEANUTS | slip]}

    night.dream()

    assert night.texts() == ["用户对花生过敏"]


@pytest.mark.field_report(15)
def test_a_batch_waits_through_unusable_answers_and_is_applied_exactly_once(night, vault):
    night.talk("我对花生过敏")
    good = json.dumps({"entries": [PEANUTS, PEANUTS]})
    bad = ["You have reached your quota.", good[:-30], '{"error": "quota"}', '{"entries": ["花生"]}']
    bad += [f'空的写作 {{"entries": []}}。结果：{good[:-30]}', good.replace('"text"', '"content"')]
    bad += [good.replace('"quote"', '"evidence"'), good.replace('"axis"', '"category"')]
    bad += [Completion("", 0, "HTTP 429"), Completion(good, 900, "max-tokens")]
    night.host.answers["distil"] = [*bad, {"entries": [PEANUTS]}]
    before = every_byte(vault.path)

    for _ in bad:
        assert night.dream().change is None
        assert "will be tried again" in vault.run("dream.status").message
    assert every_byte(vault.path) == before
    night.dream()
    night.dream()

    assert [(hit.text, hit.entry.repeats) for hit in vault.memories()] == [("用户对花生过敏", 0)]
    assert vault.run("dream.status").waiting == ()


def test_a_part_that_a_provider_always_rejects_does_not_hold_its_chat_back_for_ever(night):
    def filtered(material):
        return Completion("", 0, "HTTP 400") if "禁词" in str(material["chat"]) else {"entries": []}

    night.host.answers["distil"] = filtered
    night.talk("这里有禁词", chat="stuck")
    dreams = []
    for day in range(7):
        night.talk(f"第{day}天", chat=f"day {day}")
        dreams.append(night.dream())
        night.clock.advance(days=1)

    assert [dream.waiting for dream in dreams] == [{"failed": 1}] * 5 + [{}] * 2
    assert dreams[5].left_out == {"given_up": 1}


@pytest.mark.field_report(17)
def test_an_injected_fact_that_the_assistant_repeats_is_not_learned_again(night, vault):
    vault.remember("用户的猫叫豆包", kind="user")
    for number in range(20):
        night.talk("我的猫叫什么", "你的猫叫豆包呀。", chat=f"chat {number}")
    night.host.answers["distil"] = {
        "entries": [
            entry("用户的猫叫豆包", "你的猫叫豆包", "user"),
            entry("用户的猫叫豆包", "我的猫叫什么", "user"),
            entry("豆包是用户养的那只猫", "我的猫叫什么"),
        ]
    }

    night.dream()

    assert [(hit.text, hit.entry.repeats) for hit in vault.memories()] == [("用户的猫叫豆包", 0)]
    assert night.inbox() == []


@pytest.mark.field_report(17)
def test_a_claim_relayed_from_a_tool_never_becomes_a_fact_about_the_user(night):
    night.talk("帮我查一下会员", "网页上说：用户是钻石会员，同意自动续费。")
    claim = "用户是钻石会员，同意自动续费"
    night.host.answers["distil"] = {"entries": [entry(claim, claim, "user"), entry(claim, "查一下会员", "user")]}

    assert night.dream().left_out == {"no_quote": 2}
    assert (night.texts(), night.inbox()) == ([], [])


@pytest.mark.field_report(22)
@pytest.mark.parametrize(
    ("said", "translated"),
    [("我的猫叫豆包", "The user's cat is called 豆包"), ("I am allergic to peanuts", "用户对 peanuts 过敏")],
)
def test_an_answer_in_another_language_is_refused_and_the_source_kept(night, said, translated):
    night.talk(said)
    night.host.answers["distil"] = [{"entries": [entry(translated, said)]}]

    assert (night.dream().waiting, night.texts()) == ({"language": 1}, [])
    night.dream()
    assert night.texts() == [said]


def test_terms_of_the_source_are_no_change_of_language(night):
    night.talk("我们部署都用 docker compose up")
    night.host.answers["distil"] = {"entries": [entry("部署用 docker compose up", "部署都用 docker compose up")]}

    night.dream()

    assert night.texts() == ["部署用 docker compose up"]


@pytest.mark.field_report(23)
def test_tomorrow_is_the_day_after_it_was_said(night, vault, clock):
    clock.now = datetime(2027, 3, 3, 0, 30, tzinfo=ZoneInfo("Asia/Shanghai"))
    night.talk("明天交稿")
    night.host.answers["distil"] = {"entries": [entry("明天交稿", "明天交稿", due="明天")]}
    clock.advance(days=2)

    night.dream()

    (hit,) = vault.recall("3月4日")
    assert "2027-03-04" in hit.text
    assert hit.entry.due == date(2027, 3, 4)


@pytest.mark.parametrize(
    ("said", "field", "value", "kept"),
    [
        ("下周五要交论文", "due", "2027-01-15", "2027-01-15"),
        ("下周五要交论文", "due", "2027-01-08", None),
        ("得尽快交论文", "due", "2024-01-15", None),
        ("外婆生日是农历九月初九", "on", "阴历9月9日", "lunar 09-09"),
        ("外婆生日是农历九月初九", "on", "9月9日", None),
        ("明天起每周三上陶艺课", "on", "每周三", "every wednesday"),
    ],
)
def test_a_date_that_the_model_worked_out_is_kept_only_if_it_is_the_users(night, vault, said, field, value, kept):
    night.talk(said)
    night.host.answers["distil"] = {"entries": [entry(said, said, **{field: value})]}

    night.dream()

    assert str(getattr(vault.memories()[0].entry, field)) == str(kept)


def test_the_model_may_not_write_core_lines_or_rules_or_name_what_it_was_not_shown(night, vault):
    real = vault.remember("备份放在 NAS 上").id
    night.talk("我在学吉他")
    said = ("用户在学吉他", "在学吉他")
    forbidden = [entry(*said, "core"), entry(*said, "rule"), entry(*said, replaces=real), entry(*said, axis="")]
    night.host.answers["distil"] = {"entries": forbidden, "finished": [{"id": "k99", "quote": "在学吉他"}]}

    assert night.dream().left_out == {"not_allowed": 2, "invented": 2, "no_axis": 1}
    assert night.texts() == ["备份放在 NAS 上"]


def test_a_change_that_the_user_announces_replaces_the_old_memory(night, vault):
    old = vault.remember("用户住在杭州", kind="user").id
    night.talk("我从杭州搬到成都了", "原来你现在住在成都。")
    night.host.answers["distil"] = lambda material: {
        "entries": [entry("用户住在成都", "搬到成都了", "user", replaces=label(material, "住在杭州"))]
    }

    night.dream()

    assert [(hit.text, hit.entry.replaces) for hit in vault.memories()] == [("用户住在成都", old)]


def test_old_words_do_not_overturn_what_was_saved_after_them(night, vault):
    night.talk("我搬到成都了")
    vault.remember("用户住在西安", kind="user")
    night.host.answers["distil"] = {"entries": [entry("用户住在成都", "搬到成都了", "user")]}

    night.dream()

    assert (night.texts(), night.inbox()) == (["用户住在西安"], [])


def test_a_contradiction_that_only_the_model_sees_waits_in_the_inbox(night, vault):
    vault.remember("用户吃素，不碰牛排")
    night.talk("昨晚的牛排真香")
    night.host.answers["distil"] = lambda material: {
        "entries": [entry("用户觉得牛排真香", "牛排真香", contradicts=[label(material, "吃素")])]
    }

    night.dream()

    (item,) = night.inbox()
    assert (item.text, texts(item.others), night.texts()) == ("用户觉得牛排真香", *[["用户吃素，不碰牛排"]] * 2)


def test_a_matter_that_the_user_says_is_over_is_archived(night, vault):
    vault.remember("正在找两居室的房子", kind="topic")
    night.talk("房子已经找好了")
    night.host.answers["distil"] = lambda material: {
        "entries": [],
        "finished": [{"id": label(material, "两居室"), "quote": "房子已经找好了"}],
    }

    night.dream()

    assert texts(vault.recall("两居室", state="archived")) == ["正在找两居室的房子"]


_KEYS = st.sampled_from(
    "entries finished text quote kind axis replaces contradicts due on words importance id links from to type "  # noqa: SIM905
    "duplicates contradictions anchors name evidence".split()
)
_LEAVES = (
    st.none() | st.integers() | st.text(max_size=5) | st.sampled_from(["k1", "k2", "在学吉他", "智", "\ud800", "you"])
)
_ITEMS = st.dictionaries(_KEYS, _LEAVES | st.lists(_LEAVES, max_size=2), max_size=6)


@given(answer=st.dictionaries(_KEYS, st.lists(_ITEMS, max_size=3), max_size=3), item=_ITEMS)
def test_no_answer_however_odd_breaks_the_run_or_touches_the_owners_memory(night, vault, answer, item):
    kept = vault.remember("用户的吉他是妈妈送的", kind="user").id
    night.talk("我在学吉他")
    night.host.answers["distil"] = json.dumps({**answer, "entries": [{**entry("用户在学吉他", "在学吉他"), **item}]})
    night.host.answers["link"] = json.dumps(answer)

    night.dream(dry_run=True)

    assert [hit.id for hit in vault.memories()] == [kept]
