"""A vault as release 0.1.0 wrote it. Every later release must open it whole, so the fixture never changes."""

import shutil
from pathlib import Path

import pytest
from support.vaults import every_byte, texts

import nianlun

FROZEN = Path(__file__).parents[1] / "fixtures/format-1/vault"
MEMORIES = {
    ("core", "active", "周五不开会"),
    ("rule", "active", "改文件之前先问一声"),
    ("user", "active", "用户对花生过敏"),
    ("user", "replaced", "用户住在杭州"),
    ("user", "active", "用户住在成都"),
    ("user", "active", "妈妈的生日"),
    ("user", "active", "用户在学大提琴"),
    ("relationship", "active", "我们是在一次深夜调试时熟起来的"),
    ("project", "active", "The shop deploys from the release branch"),
    ("lesson", "active", "换药之前先问医生和药师"),
    ("topic", "active", "最近在读《海错图》"),
    ("fact", "active", "第一行 -->\n## 不是标题\n---\n  缩进 <!-- x --> "),
    ("fact", "frozen", "团队的例会在周二"),
    ("fact", "frozen", "团队的例会在周四"),
    ("fact", "archived", "旧手机放在抽屉里"),
    ("fact", "active", "把书还给许青"),
    ("fact", "active", "给印厂发勘误表"),
    ("fact", "active", "阳台上种了薄荷"),
    ("diary", "active", "下午沿着西湖走了一圈，看到了残荷。"),
    ("conversation", "active", "I adopted a beagle"),
}


@pytest.fixture
def vault(tmp_path, clock):
    with nianlun.open(shutil.copytree(FROZEN, tmp_path / "vault"), now=clock) as opened:
        yield opened


def entry(vault, query):
    return vault.recall(query, limit=1)[0].entry


def test_every_memory_is_there_and_nothing_is_damaged_or_rewritten(vault):
    before = every_byte(vault.path / "personas")

    hits = [hit for state in ("active", "frozen", "replaced", "archived") for hit in vault.recall("", 99, state=state)]

    assert sorted((hit.kind, hit.state, hit.text) for hit in hits) == sorted(MEMORIES)
    assert vault.run("doctor").findings == ()
    assert every_byte(vault.path / "personas") == before


def test_memories_keep_their_fields(vault):
    allergy, turn, cello = (entry(vault, query) for query in ("忌口", "beagle", "大提琴"))

    assert (allergy.at.isoformat(), allergy.importance, allergy.tags) == ("2026-12-30T09:06:00+08:00", 5, ("体",))
    assert entry(vault, "药师").links == (("cause", allergy.id),)
    assert (turn.speaker, turn.chat, turn.ref) == ("Ada", "c1", "t1")
    assert (cello.chat, cello.turn, cello.quote) == ("chat-1", 1, "我在学大提琴")
    assert vault.run("read", id=entry(vault, "成都").replaces).entry.text == "用户住在杭州"
    assert (entry(vault, "deploys").project, str(entry(vault, "海错图").until)) == ("shop", "2027-03-01")
    assert entry(vault, "勘误表").outcome == "kept"
    coming = {one.entry.text: str(one.day) for one in vault.run("calendar.upcoming", days=365)}
    assert (coming["把书还给许青"], coming["妈妈的生日"]) == ("2027-01-20", "2027-09-12")


def test_pages_ledgers_and_the_inbox_are_there(vault):
    first_turn = vault.chat("a").context("你好").text

    assert all(text in first_turn for text in ("阿樟", "温和", "一个记性好的朋友。", "你在意饮食安全。"))
    assert vault.engine.store.settings.undo_days == 45
    assert sorted(item.sort for item in vault.run("inbox.list")) == ["conflict", "draft"]
    for operation, arguments, text in [
        ("guide.read", {}, "只记一个月后还成立的事。"),
        ("skill.open", {"name": "旧书定价"}, "先看版次，再看品相。"),
        ("page.archived", {}, "Release"),
        ("private.read", {"path": "笔记/桂花.md"}, "桂花开了。"),
        ("private.diary.read", {}, "今天很安静。"),
        ("period.read", {"name": "2026-12-30"}, "年末去了一趟西湖。"),
        ("period.read", {"name": "2026-12"}, "过得很充实。"),
        ("dream.read", {"day": "2027-01-03"}, "2026-12"),
        ("note.list", {}, "先给结论"),
        ("note.creases", {}, "已成习惯"),
        ("judgment.mistakes", {}, "周四会下雨"),
        ("judgment.list", {}, "缓存是瓶颈"),
        ("handoff.read", {"project": "shop"}, "先跑测试"),
        ("preset.list", {}, "Plain"),
    ]:
        assert text in repr(vault.run(operation, **arguments)), operation


def test_shared_and_removed_personas_are_there(vault):
    assert texts(vault.chat("a").run("recall", query="bees", persona="Mira")) == ["Mira keeps bees"]

    vault.run("persona.restore", name="小灯")
    vault.run("persona.switch", name="小灯")

    assert texts(vault.memories()) == ["小灯会讲睡前故事"]


def test_the_journal_still_gives_undo_versions_and_tombstones(vault, tmp_path):
    (tmp_path / "again.jsonl").write_text('{"text": "储物柜在三楼东侧"}\n', encoding="utf-8")

    vault.undo()
    vault.run("skill.rollback", name="旧书定价", version=1)
    vault.import_path(tmp_path / "again.jsonl")

    assert entry(vault, "换药").text == "换药之前先问医生"
    assert "品相" not in repr(vault.run("skill.open", name="旧书定价"))
    assert vault.recall("储物柜") == []
