"""Duplicates, conflicts, the inbox, the core and links, as the owner meets them."""

from dataclasses import replace
from datetime import date

import pytest
from support.vaults import edit_by_hand, texts

from nianlun.model.errors import BadInput, Changed, NotFound, Refused
from nianlun.model.host import Host


def stored(vault, id):
    return vault.engine.store.catalog.get("default", id)


@pytest.fixture
def sides(vault, clock):
    first = vault.remember("用户住在杭州", kind="user")
    clock.advance(hours=1)
    return first.id, vault.remember("用户住在成都", kind="user").id


def test_a_duplicate_strengthens_the_original_and_loses_no_field(vault):
    first = vault.remember("用户的猫叫团子", tags=["猫"])

    again = vault.remember("用戶養的貓名字叫團子", kind="user", tags=["家"], importance=5)

    entry = stored(vault, first.id)
    assert (again.status, again.id) == ("duplicate", first.id)
    assert (entry.text, entry.repeats, entry.tags, entry.importance) == ("用户的猫叫团子", 1, ("猫", "家"), 5)
    assert entry.kind == "user"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"kind": "project", "project": "a"}, {"kind": "project", "project": "b"}),
        ({"due": "2027-03-01"}, {"due": "2027-04-01"}),
        ({"speaker": "Ann"}, {"speaker": "Bo"}),
        ({"kind": "user"}, {"kind": "core"}),
        ({"kind": "diary", "at": "2027-01-01T09:00"}, {"kind": "diary", "at": "2027-01-02T09:00"}),
        ({"kind": "conversation", "ref": "1"}, {"kind": "conversation", "ref": "2"}),
    ],
)
def test_the_same_words_about_another_matter_are_another_memory(vault, one, other):
    assert [vault.remember("交房租", **fields).status for fields in (one, other)] == ["saved", "saved"]


def test_records_and_separate_periods_never_conflict(vault):
    vault.remember("用户住在杭州", since="2019-01-01", until="2021-06-01")
    vault.remember("用户住在西安", kind="diary")

    assert vault.remember("用户住在成都").status == "saved"


def test_a_save_returns_the_closest_memories(vault):
    vault.remember("用户喜欢吃苹果")

    assert texts(vault.remember("用户喜欢吃香蕉").closest) == ["用户喜欢吃苹果"]


def test_replacing_ends_the_old_memory_once(vault):
    old = vault.remember("用户住在杭州")
    new = vault.remember("用户住在成都", replaces=old.id)

    again = vault.remember("用户住在西安", replaces=old.id)

    assert (new.status, again.status, texts(vault.memories())) == ("saved", "refused", ["用户住在成都"])
    assert new.id in again.message


def test_the_reply_states_the_dates_understood(vault):
    promise, birthday = vault.remember("交稿", due="下周五"), vault.remember("妈妈的生日", on="农历八月十二")

    assert "2027-01-15" in promise.message
    assert "2027-09-12" in birthday.message
    assert vault.remember("妈妈的生日", on="农历八月十三").status == "conflict"
    for field in ("due", "on"):
        with pytest.raises(BadInput):
            vault.remember("见面", **{field: "改天"})


def test_a_revision_changes_what_is_given_and_an_empty_value_clears(vault):
    before = stored(vault, vault.remember("交稿", due="2027-03-01", tags=["工作"], importance=4).id)

    vault.run("revise", id=before.id, text="交终稿", due="", tags=[], rev=before.rev)

    after = stored(vault, before.id)
    assert (after.text, after.due, after.tags, after.importance) == ("交终稿", None, (), 4)
    with pytest.raises(Changed):
        vault.run("revise", id=before.id, text="不交了", rev=before.rev)


@pytest.mark.parametrize(
    "mend",
    [
        lambda vault, id: vault.archive(id),
        lambda vault, id: vault.erase(id),
        lambda vault, id: vault.remember("用户的姐姐住在杭州", replaces=id),
        lambda vault, id: vault.run("revise", id=id, text="用户以前住在杭州"),
        lambda vault, id: vault.run("revise", id=id, text="用户居住在成都"),
        lambda vault, id: vault.remember("用户搬到成都了", kind="user"),
    ],
)
def test_mending_one_side_thaws_the_other(vault, sides, mend):
    mend(vault, sides[0])

    assert (stored(vault, sides[1]).state, vault.run("conflict.list")) == ("active", [])


def test_a_side_stays_frozen_while_it_has_an_opponent(vault, sides):
    third = vault.remember("用户住在西安")

    vault.archive(sides[0])

    (conflict,) = vault.run("conflict.list")
    assert {side.id for side in conflict.sides} == {sides[1], third.id}


def test_restoring_or_revising_into_a_contradiction_freezes(vault, sides):
    vault.archive(sides[0])
    assert vault.run("restore", id=sides[0]).status == "conflict"
    vault.run("revise", id=sides[0], text="用户喜欢杭州")

    assert vault.run("revise", id=sides[0], text="用户住在西安").status == "conflict"


@pytest.mark.parametrize(
    ("keep", "text", "left"),
    [
        ([0], None, ["用户住在杭州"]),
        ([1], None, ["用户住在成都"]),
        ([0, 1], None, ["用户住在杭州", "用户住在成都"]),
        ([], "用户住在西安", ["用户住在西安"]),
        ([], "用户住在杭州", ["用户住在杭州"]),
    ],
)
def test_the_owner_keeps_one_side_both_or_a_new_text(vault, sides, keep, text, left):
    vault.run("conflict.resolve", id=sides[0], keep=[sides[n] for n in keep], text=text)

    assert (texts(vault.memories()), vault.run("inbox.list")) == (left, [])
    vault.undo()
    assert [stored(vault, id).state for id in sides] == ["frozen", "frozen"]


def test_sides_that_were_both_kept_stay_thawed(vault, sides):
    vault.run("conflict.resolve", id=sides[0], keep=sides)

    vault.archive(sides[0])
    vault.restore(sides[0])

    assert vault.remember("用户住在成都", kind="user").status == "duplicate"
    assert len(vault.memories()) == 2


@pytest.mark.parametrize(("answer", "left"), [(1, ["用户住在成都"]), (3, []), (None, [])])
def test_the_agent_has_the_host_ask_the_owner(vault, sides, answer, left):
    class Person(Host):
        def ask(self, question, options):
            assert "用户住在成都" in options[1]
            return answer

    vault.chat("c", host=Person()).run("conflict.ask", id=sides[0])

    assert texts(vault.memories()) == left


def test_a_proposal_keeps_every_field(vault):
    fields = {"due": "2027-03-01", "on": "每周五", "tags": ["家"], "words": ["生日"], "importance": 5, "title": "题"}
    proposal = vault.chat("c").run("remember", text="给妈妈打电话", kind="user", ref="r1", **fields)
    (item,) = vault.run("inbox.list")

    vault.run("inbox.accept", ids=[proposal.id], text="给妈妈打视频")

    (hit,) = vault.memories()
    assert (item.draft.due, item.draft.chat, item.draft.ref) == (date(2027, 3, 1), "c", "r1")
    assert replace(hit.entry, rev="", extra={}) == replace(item.draft, text="给妈妈打视频", unverified=False)
    vault.undo()
    assert (vault.memories(), len(vault.run("inbox.list"))) == ([], 1)


@pytest.mark.parametrize(
    ("both", "left"), [(False, ["服务端口是 9090"]), (True, ["服务端口是 8080", "服务端口是 9090"])]
)
def test_accepting_a_contradiction_replaces_what_the_inbox_showed_beside_it(vault, both, left):
    vault.remember("服务端口是 8080")
    proposal = vault.chat("c").run("remember", text="服务端口是 9090")
    assert texts(vault.run("inbox.list")[0].others) == ["服务端口是 8080"]

    vault.run("inbox.accept", ids=[proposal.id], both=both)

    assert texts(vault.memories()) == left


def test_accepting_in_bulk_is_all_or_nothing(vault):
    known = vault.remember("用户对花生过敏", kind="user")
    chat = vault.chat("c")
    draft = chat.run("remember", text="用户喜欢猫", kind="user")
    revision = chat.run("revise", id=known.id, text="用户对核桃过敏")
    vault.run("revise", id=known.id, text="用户对花生严重过敏")

    with pytest.raises(Refused, match=revision.id):
        vault.run("inbox.accept", ids=[draft.id, revision.id])

    assert (texts(vault.memories()), len(vault.run("inbox.list"))) == (["用户对花生严重过敏"], 2)


def test_a_proposed_operation_runs_on_accepting_with_the_date_as_it_was_understood(vault, clock):
    known = vault.remember("给妈妈打电话", kind="user")
    vault.chat("c").run("revise", id=known.id, due="明天", on="每周五", tags=["家"])
    clock.advance(days=3)

    vault.run("inbox.accept", ids=["all"])

    entry = stored(vault, known.id)
    assert (entry.due, entry.tags, bool(entry.on)) == (date(2027, 1, 5), ("家",), True)


def test_a_rejected_text_is_not_proposed_again_until_the_user_says_it(vault):
    chat = vault.chat("c")
    vault.run("inbox.reject", ids=[chat.run("remember", text="用户喜欢猫", kind="user").id])

    assert chat.run("remember", text="用户很喜爱猫", kind="user").status == "refused"
    chat.context("我喜欢猫")
    assert chat.run("remember", text="用户喜欢猫", kind="user", quote="我喜欢猫").status == "saved"


def test_the_inbox_pages_through_conflicts_promises_and_proposals(vault, sides, clock):
    vault.remember("交稿", due="2027-01-06")
    vault.chat("c").run("archive", id=sides[0])
    vault.chat("c").run("remember", text="用户喜欢猫", kind="user")
    clock.advance(days=10)

    pages = [vault.run("inbox.list", limit=1, offset=n) for n in range(5)]

    assert [[item.sort for item in page] for page in pages] == [["conflict"], ["overdue"], ["draft"], ["operation"], []]
    assert [side.id for side in pages[0][0].others] == list(sides)


def test_a_line_typed_into_the_inbox_can_be_accepted(vault):
    edit_by_hand(vault, vault.path / "personas/default/inbox.md", lambda _: "- 周末去看海\n")

    vault.run("inbox.accept", ids=[item.id for item in vault.run("inbox.list")])

    assert texts(vault.memories()) == ["周末去看海"]


def test_a_full_core_makes_room_word_for_word(vault, clock):
    vault.run("settings.set", name="core.lines", value="3")
    lines = []
    for text in ("不喝冰的", "周五不开会", "回答用中文"):
        lines.append(vault.remember(text, kind="core").id)
        clock.advance(minutes=1)
    chat = vault.chat("c")
    chat.context("记住，睡前不聊工作")

    assert vault.remember("少用感叹号", kind="core").status == "refused"
    assert chat.run("remember", text="睡前不聊工作", kind="core", quote="睡前不聊工作").status == "pending"
    assert chat.run("core.retire", ids=[lines[0]]).status == "pending"
    vault.run("inbox.accept", ids=["all"])

    assert texts(vault.run("core.list")) == ["周五不开会", "回答用中文", "睡前不聊工作"]
    assert (vault.recall("冰")[0].id, vault.recall("冰")[0].text) == (lines[0], "不喝冰的")
    with pytest.raises(Refused):
        vault.restore(lines[0])


def test_tidying_keeps_the_latest_lines_and_restore_puts_one_back(vault, clock):
    vault.run("settings.set", name="core.keep", value="1")
    first = vault.remember("不喝冰的", kind="core")
    clock.advance(minutes=1)
    vault.remember("周五不开会", kind="core")

    assert texts(vault.run("core.tidy").lines) == ["不喝冰的"]
    vault.restore(first.id)

    assert texts(vault.run("core.list")) == ["不喝冰的", "周五不开会"]


def test_what_would_not_fit_the_prompt_is_refused_when_written(vault):
    rule = vault.remember("规" * 2000, kind="rule")

    assert vault.remember("矩" * 1001, kind="rule").status == "refused"
    assert vault.remember("长" * 201, kind="core").status == "refused"
    with pytest.raises(Refused):
        vault.run("revise", id=rule.id, text="规" * 3001)
    assert vault.remember("矩" * 2500, kind="rule", replaces=rule.id).status == "saved"


def test_links_are_made_once_and_removed_from_either_end(vault):
    one, other = vault.remember("证书过期了").id, vault.remember("服务中断半小时").id

    statuses = [vault.run("link", id=one, to=other, type="cause").status for _ in range(2)]

    assert (statuses, stored(vault, one).links) == (["saved", "duplicate"], (("cause", other),))
    vault.run("unlink", id=other, to=one)
    assert stored(vault, one).links == ()
    with pytest.raises(NotFound):
        vault.run("unlink", id=one, to=other)
    with pytest.raises(BadInput):
        vault.run("link", id=one, to=one)


@pytest.mark.parametrize(
    ("text", "status"),
    [("明天去医院", "saved"), ("Dentist next Friday", "saved"), ("用户每周三上瑜伽课", "duplicate")],
)
def test_words_that_count_from_their_day_are_news_on_another(vault, clock, text, status):
    vault.remember(text)
    assert vault.remember(text).status == "duplicate"
    clock.advance(days=20)

    assert vault.remember(text).status == status
