"""Summarising today, and opening a day."""

from datetime import UTC, date, datetime

import pytest
from support.vaults import texts

import nianlun
from nianlun.model.errors import BadInput, Refused

SECRET = "sk-" + "a1B2c3D4" * 5
DAY = {"title": "搬家", "summary": "搬进了新家", "text": "忙了一整天。\n\n晚上吃了面。"}
LINE = {"text": "用户周末不看工作消息", "quote": "我周末不看工作消息"}
SKILL = {"name": "打包", "text": "先装书，再装衣服。"}


def chat_that_heard(vault, *messages):
    chat = vault.chat("a")
    for message in messages:
        chat.context(message)
    return chat


def outcomes(filed):
    return [one.status for one in (filed.diary, *filed.core, *filed.skills)]


def test_a_day_is_read_in_full_by_the_date_as_people_say_it(vault):
    for hour, text in ((21, "晚上散步" * 2000), (9, "早上跑步")):
        vault.remember(text, kind="diary", at=datetime(2026, 10, 19, hour))
    vault.remember("跑鞋是 42 码", at=datetime(2026, 10, 19, 10))
    vault.remember("第二天", kind="diary", at=datetime(2026, 10, 20, 0, 5))

    day = vault.chat("a").run("day.read", when="10 月 19 号")

    assert (day.day, texts(day.entries)) == (date(2026, 10, 19), ["早上跑步", "晚上散步" * 2000])
    assert texts(day.memories) == ["跑鞋是 42 码"]
    assert "no diary entry for 2027-01-03" in vault.run("day.read", when="昨天").message


def test_the_entry_core_lines_and_skills_are_filed_as_one_change(vault):
    chat = chat_that_heard(vault, LINE["quote"], "总结今天")

    filed = chat.run("day.file", **DAY, core=[LINE], skills=[SKILL])

    assert outcomes(filed) == ["saved"] * 3
    (entry,) = chat.run("day.read").entries
    assert (entry.title, entry.summary, entry.text, entry.chat) == (*DAY.values(), "a")
    vault.undo()
    assert vault.memories() == vault.run("skill.list") == []


def test_a_core_line_that_the_user_never_said_waits_for_the_owner(vault):
    chat = chat_that_heard(vault, LINE["quote"], "总结今天")

    filed = chat.run("day.file", **DAY, core=["用户讨厌香菜", LINE["text"]], quote="总结今天")

    assert outcomes(filed) == ["saved", "pending", "saved"]


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("core.unasked", "never", ["saved", "refused", "saved"]),
        ("mode", "review", ["pending"] * 3),
        ("mode", "manual", ["saved"] * 3),
    ],
)
def test_filing_follows_the_settings(vault, key, value, expected):
    vault.run("settings.set", name=key, value=value)
    chat = chat_that_heard(vault, LINE["quote"], "总结今天")

    assert outcomes(chat.run("day.file", **DAY, core=[LINE], skills=[SKILL])) == expected


def test_in_manual_mode_nothing_is_filed_unasked(vault):
    vault.run("settings.set", name="mode", value="manual")

    with pytest.raises(Refused):
        chat_that_heard(vault, "晚安").run("day.file", **DAY, skills=[SKILL])

    assert vault.memories() == vault.run("skill.list") == []


def test_an_item_with_a_secret_is_reported_and_the_rest_is_filed(vault):
    filed = vault.run("day.file", **DAY, core=[f"key {SECRET}", "早睡"], skills=[{"name": "x", "text": SECRET}, SKILL])

    assert outcomes(filed) == ["saved", "refused", "saved", "refused", "saved"]
    assert SECRET not in filed.message


def test_bad_input_files_nothing(vault):
    with pytest.raises(BadInput):
        vault.run("day.file", **DAY, core=["早睡"], skills=[{"name": "打包", "text": " "}])
    with pytest.raises(BadInput, match="not come yet"):
        vault.run("day.file", **DAY, when="明天")

    assert vault.memories() == []


@pytest.mark.field_report(24)
def test_the_day_is_the_users_own_and_yesterday_can_be_filed_after_midnight(tmp_path, clock):
    clock.now = datetime(2026, 12, 31, 17, 30, tzinfo=UTC).astimezone(clock.now.tzinfo)
    with nianlun.open(tmp_path / "vault", now=clock) as vault:
        vault.run("day.file", **DAY)
        vault.run("day.file", **DAY, when="昨天")

        assert sorted(path.stem for path in vault.path.rglob("days/*/*/*.md")) == ["2026-12-31", "2027-01-01"]


@pytest.mark.parametrize(
    ("language", "texts", "line"),
    [
        ("zh", ["去爬山了。", "改稿", "他说“好！”", "睡觉"], "去爬山了。改稿；他说“好！”睡觉"),
        ("en", ["Went hiking.", "Edits", "Slept"], "Went hiking. Edits; Slept"),
    ],
)
def test_a_days_line_never_puts_two_marks_together(vault, clock, language, texts, line):
    vault.run("settings.set", name="language", value=language)
    for text in texts:
        vault.remember(text, "diary")
        clock.advance(minutes=1)

    assert [day.summary for day in vault.run("day.list")] == [line]
