"""Linking, merging, anchors and letting go."""

from datetime import timedelta

import pytest
from support.night import entry, label
from support.vaults import edit_by_hand, every_byte, file_of, texts

OLD = ["楼下的面馆周一休息", "路由器在电视柜后面", "社保卡夹在蓝色文件夹里", "物业电话贴在冰箱上"]


def pair(material, one, other, **more):
    return {"from": label(material, one), "to": label(material, other), **more}


def type_by_hand(vault, *lines):
    path = vault.path / "personas/default/memories/fact/2027-01.md"
    edit_by_hand(vault, path, lambda text: text + "".join(f"- {line}\n" for line in lines))


def fill(vault, count=40):
    """Recent memories, beside which a few old ones are a small share."""
    for number in range(count):
        vault.remember(f"第 {number} 号抽屉", kind="fact")


@pytest.mark.field_report(14)
def test_of_two_twins_one_stays_both_meetings_stay_and_one_undo_restores_the_run(night, vault):
    type_by_hand(vault, "用户喜欢喝黑咖啡", "用户喜欢喝黑咖啡。", "周一开会", "周二开会")
    before = night.texts()

    def merge_everything(material):
        ids = [item["id"] for item in material["new"]]
        return {"duplicates": [{"from": one, "to": other} for one in ids for other in ids]}

    night.host.answers["link"] = merge_everything
    night.dream()

    assert [text.rstrip("。") for text in night.texts()] == ["周一开会", "周二开会", "用户喜欢喝黑咖啡"]
    vault.undo()
    assert night.texts() == before
    night.host.asked.clear()
    night.clock.advance(days=1)
    assert (night.dream().change, night.host.asked) == (None, [])


@pytest.mark.field_report(14)
def test_a_plan_that_retires_half_the_vault_waits_for_the_owner_who_is_asked_once(night, vault, clock):
    for text in OLD:
        vault.remember(text)
    clock.advance(days=181)
    fill(vault, 4)

    night.dream()
    clock.advance(days=8)
    night.dream()

    (item,) = night.inbox()
    assert len(night.texts()) == 8
    assert all(text in item.text for text in OLD)
    vault.run("inbox.accept", ids=[item.id])
    assert len(night.texts()) == 5


@pytest.mark.field_report(9)
def test_hand_edits_made_while_the_model_thinks_survive_and_the_changed_entry_is_skipped(night, vault):
    vault.remember("不喝冰的")
    vault.remember("在学吉他")

    def edit_meanwhile(material):
        path = file_of(vault, "不喝冰的")
        path.write_bytes(path.read_bytes().replace("冰的".encode(), "咖啡".encode()) + "- 周五不开会\n".encode())
        return {"words": [{"id": item["id"], "words": ["习惯"]} for item in material["new"]]}

    night.host.answers["link"] = edit_meanwhile
    dream = night.dream()

    words = {hit.text: hit.entry.words for hit in vault.memories()}
    assert words == {"不喝咖啡": (), "在学吉他": ("习惯",), "周五不开会": ()}
    assert dream.left_out == {"changed": 1}


@pytest.mark.field_report(21)
def test_a_second_run_with_nothing_new_writes_nothing_and_calls_no_model(night, vault, clock):
    for text in OLD:
        vault.remember(text)
    clock.advance(days=181)
    fill(vault)
    night.talk("我在学吉他")
    assert night.dream().done.keys() == {"saved", "period", "let_go_unused"}
    before = every_byte(vault.path)
    night.host.asked.clear()

    assert night.dream().change is None
    vault.run("reindex")
    clock.advance(days=8)
    assert night.dream().change is None

    assert (night.host.asked, every_byte(vault.path)) == ([], before)


def test_tonights_entry_is_linked_to_an_old_one(night, vault):
    old = vault.remember("服务器的磁盘快满了").id
    night.talk("服务器昨天宕机了")
    night.host.answers["link"] = lambda material: {"links": [pair(material, "磁盘", "宕机", type="cause")]}

    night.dream()

    links = {hit.id: hit.entry.links for hit in vault.memories()}
    (new,) = set(links) - {old}
    assert links[old] == (("cause", new),)


@pytest.mark.parametrize(("key", "stays"), [("contradictions", "晚饭吃了牛排"), ("duplicates", "一直吃素")])
def test_what_rests_on_the_models_word_alone_is_the_owners_to_decide(night, vault, clock, key, stays):
    vault.remember("一直吃素")
    clock.advance(hours=1)
    vault.remember("晚饭吃了牛排")
    night.host.answers["link"] = lambda material: {key: [pair(material, "吃素", "牛排")]}

    night.dream()

    assert len(night.texts()) == 2
    vault.run("inbox.accept", ids=[item.id for item in night.inbox()])
    assert night.texts() == [stays]


def test_an_anchor_is_amended_only_on_cited_evidence(night, vault):
    night.talk("我决定转行做木工")
    amendment = {"name": "direction", "text": "陪用户转行做木工"}
    night.host.answers["link"] = {"anchors": [{**amendment, "evidence": cited} for cited in ([], ["k7"], ["k1"])]}

    dream = night.dream()

    (volume,) = (volume for anchor in vault.run("anchor.list") for volume in anchor.amendments)
    assert (volume.text, volume.evidence) == ("陪用户转行做木工", (vault.memories()[0].id,))
    assert dream.left_out == {"no_evidence": 2}
    assert f"[[{volume.id}]]" in vault.run("dream.read").text


def test_no_anchor_is_amended_on_a_memory_that_is_kept_from_the_mirror(night, vault):
    vault.run("remember", text="在看心理医生", tags=["sensitive"])
    night.host.answers["link"] = {"anchors": [{"name": "you", "text": "正在看心理医生", "evidence": ["k1"]}]}

    assert night.dream().left_out == {"not_allowed": 1}


def test_unused_memories_fold_into_a_summary_and_stay_searchable_and_restorable(night, vault, clock):
    ids = [vault.remember(text).id for text in OLD]
    never = [("core", "说话直接一点"), ("rule", "先备份再删除"), ("user", "对花生过敏"), ("relationship", "叫我小满")]
    for kind, text in [*never, ("diary", "去了西湖")]:
        vault.remember(text, kind=kind)
    vault.remember("还钱给阿明", due="2027-02-01")
    vault.remember("结婚纪念日", on="每年5月20日")
    clock.advance(days=100)
    night.chat().run("read", id=ids[3])
    clock.advance(days=81)
    fill(vault)

    night.dream()

    assert sorted(texts(vault.recall("", state="archived"))) == sorted(OLD[:3])
    (summary,) = vault.recall("", kind="topic")
    assert all(f"[[{id}]]" in summary.text for id in ids[:3])
    assert texts(vault.recall("路由器", state="archived"))[0] == OLD[1]
    vault.restore(ids[1])
    vault.restore(ids[2])
    clock.advance(days=8)
    night.dream()
    assert {OLD[1], OLD[2]} <= set(night.texts())


def test_old_memories_that_were_just_brought_in_are_not_unused(night, vault, clock):
    fill(vault)
    for text in OLD:
        vault.remember(text, at=clock() - timedelta(days=900))

    night.dream()

    assert vault.recall("", state="archived") == []


def test_with_no_model_an_idle_project_and_a_settled_promise_are_still_put_away(night, vault, clock, tmp_path):
    night.host.route = None
    for project in ("idle", "visited"):
        vault.remember(f"{project} 用 PostgreSQL", kind="project", project=project)
        vault.remember(f"{project} 的测试很慢", kind="project", project=project)
    promise = vault.remember("交稿", due="2027-01-05").id
    vault.run("promise.settle", id=promise, outcome="kept")
    clock.advance(days=181)
    fill(vault)
    (tmp_path / "visited").mkdir()
    night.talk("你好", cwd=tmp_path / "visited")
    night.host.logs.clear()

    dream = night.dream()

    assert sorted(texts(vault.recall("", state="archived"))) == ["idle 用 PostgreSQL", "idle 的测试很慢", "交稿"]
    assert "waiting for a model" in dream.message
    vault.undo()
    clock.advance(days=8)
    night.dream()
    assert vault.recall("", state="archived") == []


def test_a_repeated_lesson_is_proposed_as_a_rule_once(night, vault, clock):
    vault.remember("改配置前先备份", kind="lesson")
    night.talk("又栽了，改配置前先备份")
    night.host.answers["distil"] = {"entries": [entry("改配置前先备份", "改配置前先备份", "lesson")]}

    night.dream()

    (item,) = night.inbox()
    assert (item.draft.kind, item.text) == ("rule", "改配置前先备份")
    vault.run("inbox.accept", ids=[item.id])
    clock.advance(days=1)
    night.dream()
    assert (night.inbox(), texts(vault.recall("", kind="rule"))) == ([], ["改配置前先备份"])
