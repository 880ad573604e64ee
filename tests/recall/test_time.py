"""Fading, use, and memories that are no longer true."""

import pytest
from support.recall import found, load, related
from support.vaults import every_byte


def strength(vault, id):
    return vault.engine.search.strength(vault.engine.store.catalog.get("default", id))


@pytest.mark.parametrize(("kind", "days"), [("topic", 30), ("fact", 90), ("project", 180), ("user", 365)])
def test_strength_halves_with_the_half_life_of_the_kind(vault, clock, kind, days):
    id = vault.remember("Likes tea", kind=kind).id
    clock.advance(days=days)

    assert strength(vault, id) == pytest.approx(0.5)


@pytest.mark.parametrize("fields", [{"kind": "core"}, {"kind": "rule"}, {"due": "2027-03-01"}, {"on": "农历八月十二"}])
def test_some_memories_do_not_fade(vault, clock, fields):
    id = vault.remember("Call Mum", **fields).id
    clock.advance(days=3000)

    assert strength(vault, id) == 1


def test_half_lives_are_settings(vault, clock):
    id = vault.remember("Likes tea").id
    vault.run("settings.set", name="half_life.fact", value="10")
    clock.advance(days=20)

    assert strength(vault, id) == pytest.approx(0.25)


def test_use_lengthens_a_half_life_up_to_eight_times_and_injection_does_not(vault, clock):
    read, shown = vault.remember("The wifi is called Heron").id, vault.remember("Bins go out on Monday").id
    for _ in range(20):
        vault.run("read", id=read)
        vault.engine.search.shown([vault.engine.store.catalog.get("default", shown)])
        clock.advance(days=36)

    assert (strength(vault, read), strength(vault, shown)) == pytest.approx((0.5, 0.5**8))


def test_fading_orders_equals_but_never_buries_the_answer(vault):
    load(
        vault,
        {"text": "Lunch with Ann", "kind": "diary"},
        {"text": "Lunch with Bob", "kind": "diary", "at": "2020-01-01"},
    )
    vault.remember("The attic key is under the blue pot", kind="topic", at="2015-01-01T00:00")
    load(vault, *(f"Cleaned the attic {part}" for part in ("floor", "window", "stairs", "door")))

    assert found(vault, "lunch") == ["Lunch with Ann", "Lunch with Bob"]
    assert found(vault, "attic key")[0] == "The attic key is under the blue pot"


@pytest.mark.field_report(31)
def test_a_memory_shown_often_gives_way_for_a_while(vault, clock):
    load(vault, "Pottery class with Ann", "Pottery class with Bob")
    first, second = related(vault, "pottery class")
    for _ in range(5):
        vault.engine.search.shown([hit.entry for hit in vault.memories() if hit.text == first])

    assert related(vault, "pottery class") == [second, first]
    clock.advance(days=1)
    assert related(vault, "pottery class") == [first, second]


@pytest.mark.field_report(13)
def test_searching_and_reading_change_nothing_in_the_vault(vault):
    id = vault.remember("Likes tea").id
    before = every_byte(vault.path)

    vault.recall("tea"), vault.run("read", id=id), vault.chat("c").context("tea")

    assert every_byte(vault.path) == before


@pytest.fixture
def moves(vault):
    ids = [None]
    for year, city in enumerate(("杭州", "成都", "西安"), 2024):
        ids.append(vault.remember(f"用户住在{city}", kind="user", at=f"{year}-05-01T12:00", replaces=ids[-1]).id)
    return ids[1:]


@pytest.mark.field_report(18)
def test_the_present_gets_one_answer_and_the_past_gets_the_chain(vault, moves):
    assert found(vault, "我住在哪") == found(vault, "我之前说过我住在哪") == ["用户住在西安"]
    past = sorted(vault.recall("我以前住在哪"), key=lambda hit: hit.at)
    assert [(hit.id, hit.outdated) for hit in past] == list(zip(moves, (True, True, False), strict=True))


@pytest.mark.field_report(19)
def test_a_diary_line_with_the_old_value_is_marked_and_not_injected(vault):
    old = vault.remember("用户住在杭州", kind="user", at="2025-01-01T12:00").id
    vault.remember("聊到我住在杭州很方便", kind="diary", at="2025-02-01T12:00")
    vault.remember("我住在酒店等装修", kind="diary", at="2025-03-01T12:00")
    new = vault.remember("用户搬去成都住了", kind="user", replaces=old).id

    hits = {hit.text: hit for hit in vault.recall("我住在哪")}

    assert [text for text, hit in hits.items() if hit.outdated] == ["聊到我住在杭州很方便"]
    assert new in hits["聊到我住在杭州很方便"].why
    assert "聊到我住在杭州很方便" not in related(vault, "我住在杭州吗")


def test_a_memory_past_its_period_is_marked_and_not_injected(vault, clock):
    vault.remember("Staying at the Harbour hotel", until="2027-01-10")
    assert related(vault, "Harbour hotel")
    clock.advance(days=7)

    assert related(vault, "Harbour hotel") == []
    assert [hit.outdated for hit in vault.recall("Harbour hotel")] == [True]


@pytest.mark.field_report(35)
def test_reading_shows_the_source_the_links_and_the_chain(vault, moves):
    job, visit = vault.remember("换了工作").id, vault.remember("朋友来玩").id
    vault.run("link", id=moves[2], to=job, type="cause")
    vault.run("link", id=visit, to=moves[2], type="sequence")

    reading = vault.run("read", id=moves[2])

    assert reading.source == "saved by the owner, dated 2026-05-01 12:00"
    assert [(link.type, link.entry.id) for link in reading.links] == [("cause", job)]
    assert [(link.type, link.entry.id) for link in reading.linked_from] == [("sequence", visit)]
    assert [entry.id for entry in vault.run("read", id=moves[1]).chain] == moves
