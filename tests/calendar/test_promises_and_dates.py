"""Promises and recurring dates, from saving them to their coming up."""

from datetime import date

import pytest
from support.vaults import edit_by_hand, file_of

from nianlun.features import calendar
from nianlun.model.errors import BadInput, NotFound


def coming(vault, **caller):
    return [reminder.line for reminder in vault.serve(calendar.coming_up, **caller)]


def days_on_which_something_comes_up(vault, clock, days):
    seen = []
    for _ in range(days):
        if coming(vault):
            seen.append(clock.now.day)
        clock.advance(days=1)
    return seen


def statuses(vault):
    return [(promise.status, str(promise.day)) for promise in vault.run("promise.list", settled=True)]


def test_the_reply_states_the_date_understood(vault):
    assert "2027-01-15 (Friday)" in vault.remember("交稿", due="下周五").message
    assert "2027-09-12" in vault.remember("妈妈的生日", kind="user", on="农历八月十二").message


def test_an_ambiguous_date_saves_nothing(vault):
    with pytest.raises(BadInput, match="could be"):
        vault.remember("交稿", due="3/4")

    assert vault.memories() == []


def test_a_promise_comes_up_from_seven_days_before_and_stops_nagging_a_week_after(vault, clock):
    vault.remember("交稿", due="1月15日")

    assert days_on_which_something_comes_up(vault, clock, 26) == list(range(8, 23))
    (waiting,) = vault.run("calendar.upcoming")
    assert (waiting.status, "waiting for the owner" in waiting.line) == ("overdue", True)
    assert vault.serve(calendar.overdue) == [waiting]


def test_a_recurring_date_comes_up_from_three_days_ahead(vault, clock):
    vault.remember("妈妈的生日", kind="user", on="腊月初八")

    assert days_on_which_something_comes_up(vault, clock, 20) == [12, 13, 14, 15]


def test_an_anniversary_comes_up_with_its_count(vault):
    vault.remember("结婚纪念日", kind="user", on="2020-01-05")

    (reminder,) = vault.serve(calendar.coming_up)

    assert (reminder.day, reminder.count) == (date(2027, 1, 5), 7)
    assert "tomorrow" in reminder.line


def test_what_comes_up_follows_every_change_at_once(vault):
    assert coming(vault) == []
    id = vault.remember("还书", due="明天").id
    assert len(coming(vault)) == 1
    vault.run("promise.settle", id=id, outcome="kept")
    assert coming(vault) == []
    vault.undo()
    assert len(coming(vault)) == 1
    vault.archive(id)
    assert coming(vault) == []


def test_a_date_typed_by_hand_works_and_an_unreadable_one_breaks_nothing(vault):
    vault.remember("倒垃圾", on="每周日")
    vault.remember("交房租", on="每月20号")

    edit_by_hand(
        vault,
        file_of(vault, "倒垃圾"),
        lambda text: text.replace("every sunday", "每周二").replace('"monthly day 20"', '{"oops": 1}'),
    )

    assert [line[-3:] for line in coming(vault)] == ["倒垃圾"]
    assert [reminder.entry.text for reminder in vault.run("calendar.upcoming", days=400)] == ["倒垃圾"]


def test_a_recurring_date_ends_with_its_validity(vault, clock):
    vault.remember("游泳课", on="每周三", until="1月10日")

    assert days_on_which_something_comes_up(vault, clock, 14) == [4, 5, 6]


def test_another_projects_promise_does_not_come_up(vault):
    vault.perform("remember", {"text": "发布 2.0", "kind": "project", "due": "明天"}, project="app@111111")

    assert len(coming(vault, project="app@111111")) == 1
    assert coming(vault, project="app@222222") == coming(vault) == []


def test_extending_reopens_a_broken_promise(vault):
    id = vault.remember("交稿", due="明天").id
    vault.run("promise.settle", id=id, outcome="broken")
    assert (statuses(vault), vault.run("promise.list")) == ([("broken", "2027-01-05")], [])

    assert "2027-01-15" in vault.run("promise.extend", id=id, due="下周五").message
    assert statuses(vault) == [("open", "2027-01-15")]


def test_only_a_promise_of_this_persona_can_be_settled_and_not_into_the_past(vault):
    promise, plain = vault.remember("交稿", due="明天").id, vault.remember("天是蓝的").id

    with pytest.raises(BadInput, match="not a promise"):
        vault.run("promise.settle", id=plain, outcome="kept")
    with pytest.raises(BadInput, match="has passed"):
        vault.run("promise.extend", id=promise, due="昨天")
    with pytest.raises(NotFound):
        vault.perform("promise.settle", {"id": promise, "outcome": "kept"}, persona="other")


@pytest.mark.parametrize(("kind", "days_later"), [("user", 0), ("fact", 3)])
def test_the_agent_needs_the_users_word_for_a_personal_or_overdue_promise(vault, clock, kind, days_later):
    id = vault.remember("把书还给图书馆", kind=kind, due="明天").id
    clock.advance(days=days_later)
    chat = vault.chat("a")

    chat.context("你好呀")
    for quote in (None, "你好呀", "已经还了"):
        assert chat.run("promise.settle", id=id, outcome="kept", quote=quote).status == "pending"
    chat.context("搞定了")
    assert chat.run("promise.settle", id=id, outcome="kept", quote="搞定了").status == "saved"
    assert statuses(vault) == [("kept", "2027-01-05")]


def test_a_proposed_extension_keeps_the_date_that_was_meant(vault, clock):
    id = vault.remember("交稿", due="明天").id
    vault.run("settings.set", name="mode", value="review")
    waiting = vault.chat("a").run("promise.extend", id=id, due="下周五")
    clock.advance(days=7)

    vault.run("inbox.accept", ids=[waiting.id])

    assert statuses(vault) == [("open", "2027-01-15")]
