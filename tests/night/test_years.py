"""Days into months, months into years."""

import random
from datetime import date

from support.night import entry
from support.vaults import every_byte, texts

from nianlun.features.diary import citations


def periods(vault):
    return [line.name for line in vault.run("period.list")]


def test_a_month_gets_its_page_once_it_has_ended_and_every_statement_cites_what_exists(night, vault, clock):
    saved = vault.remember("去了西湖", kind="diary")
    statements = [
        {"text": "游了西湖[[mnothing]]", "cites": ["k1"]},
        {"text": "爬了山", "cites": ["k9"]},
        {"text": "吃了鱼"},
    ]
    night.host.answers["month"] = {"title": "一月", "sections": [{"heading": "出游", "statements": statements}]}
    clock.advance(days=27)
    night.dream()
    assert periods(vault) == []

    clock.advance(days=1)
    night.dream()

    assert vault.run("period.read", name="2027-01").text == f"## 出游\n\n- 游了西湖 [[{saved.id}]]"
    assert night.texts() == ["去了西湖"]
    vault.undo()
    night.dream()
    assert periods(vault) == []


def test_a_month_waits_for_its_last_chats(night, vault, clock):
    vault.remember("去了西湖", kind="diary")
    night.talk("我在学吉他")
    clock.advance(days=30)

    night.dream()
    night.dream()

    assert sorted(citations(vault.run("period.read", name="2027-01").text)) == sorted(h.id for h in vault.memories())


def test_in_review_mode_the_page_waits_in_the_inbox(night, vault, clock):
    vault.remember("去了西湖", kind="diary")
    night.set(mode="review")
    clock.advance(days=30)

    night.dream()
    night.dream()

    (item,) = night.inbox()
    assert periods(vault) == []
    vault.run("inbox.accept", ids=[item.id])
    assert periods(vault) == ["2027-01"]


def test_a_page_that_the_owner_wrote_stays_as_it_is(night, vault, clock):
    vault.remember("去了西湖", kind="diary")
    clock.advance(days=30)
    vault.run("period.write", when="2027-01", title="一月", summary="我写的", text="我自己写的")
    before = every_byte(vault.path)

    night.dream()

    assert every_byte(vault.path) == before


def test_three_years_of_daily_use_keep_the_first_turn_flat_and_every_original_reachable(night, vault, clock):
    choose = random.Random(7)
    letters = [chr(code) for code in range(0x5C00, 0x5F00)]

    def a_diary_line_and_a_fact(material):
        said = material["chat"][0]["text"]
        return {"entries": [entry(said[:10], said, "diary", "美"), entry(said[10:], said)]}

    night.host.answers["distil"] = a_diary_line_and_a_fact
    clock.now = clock.now.replace(hour=23, minute=29)
    originals, first_turns, tokens = set(), [], []
    for day in range(3 * 365):
        said = "".join(choose.choices(letters, k=20))
        originals |= {said[:10], said[10:]}
        night.talk(said, chat=f"day {day}")
        # One catch-up run a week, which keeps this quick.
        if day % 7 == 2:
            tokens.append(night.tick().tokens)
            night.host.logs.clear()
        if day % 365 == 364:
            first_turns.append(len(vault.chat(f"year {day}").context("你好").text))
        clock.advance(days=1, minutes=-2)

    assert 0 < max(first_turns) <= min(first_turns) * 1.25
    assert sum(tokens[-52:]) <= sum(tokens[-104:-52]) * 1.1
    archived = vault.recall("", state="archived", limit=5000)
    everything = [*vault.recall("", limit=5000), *archived]
    assert len(archived) > 850
    assert originals <= set(texts(everything))
    for hit in choose.sample(archived, 20):
        assert vault.recall(hit.text, state="archived")[0].id == hit.id
    assert [item for item in night.inbox() if item.op] == []
    assert len(periods(vault)) == 35 + 2
    months = citations(vault.run("period.read", name="2027").text)
    cited = {id for month in months for id in citations(vault.run("period.read", name=month).text)}
    assert {hit.id for hit in everything if hit.at.date() < date(2028, 1, 1) and hit.kind != "topic"} == cited
