"""Period summaries, and the index of days and periods."""

from datetime import date, timedelta

import pytest
from support.vaults import edit_by_hand, texts

from nianlun.features import diary
from nianlun.model.errors import BadInput, NotFound, Refused

PAGE = {"title": "年末", "summary": "忙着搬家", "text": "搬了家。"}


def write_days(vault, *days):
    return [vault.remember(f"{day} 的事", kind="diary", at=f"{day}T09:00").id for day in days]


def index(vault):
    return [line.partition(":")[0] for lines in (diary.day_lines, diary.period_lines) for line in vault.serve(lines)]


def test_a_tidy_up_lists_the_due_days_and_takes_them_out_of_the_index(vault):
    first, *_ = write_days(vault, "2026-12-20", "2026-12-28", "2027-01-02", "2027-01-03", "2027-01-04")
    chat = vault.chat("a")
    assert index(vault) == ["2027-01-04", "2027-01-03", "2027-01-02", "2026-12-28 and earlier"]

    due = chat.run("period.due")
    chat.run("period.write", when=due.when, **{**PAGE, "text": f"搬了家 [[{first}]]"})

    assert [str(line.day) for line in due.days] == ["2026-12-20", "2026-12-28", "2027-01-02"]
    assert index(vault) == ["2027-01-04", "2027-01-03", "2026-12-20_2027-01-02"]
    assert chat.run("period.due").days == ()
    assert texts(chat.run("day.read", when="12月20日").entries) == ["2026-12-20 的事"]
    assert len(chat.run("day.list")) == 5
    vault.undo()
    assert chat.run("period.due") == due


def test_a_long_backlog_is_due_in_batches_that_do_not_span_a_summary(vault):
    write_days(vault, *(date(2026, 10, 1) + timedelta(number) for number in range(45)))
    vault.run("period.write", when="10月3日到5日", **PAGE)

    batches = []
    while when := vault.run("period.due").when:
        batches.append(vault.run("period.write", when=when, **PAGE).id)

    assert batches == ["2026-10-01_2026-10-02", "2026-10-06_2026-11-05", "2026-11-06_2026-11-14"]


def test_a_year_stands_for_its_months_and_a_month_just_ended_keeps_its_last_days(vault, clock):
    clock.advance(days=-3)
    write_days(vault, "2025-06-01", "2026-12-01", "2026-12-31")

    for name in ("2025-06", "2025", "2026-12"):
        vault.serve(lambda call, name=name: diary.save_period(call, name, **PAGE))

    assert index(vault) == ["2026-12-31", "2026-12", "2025"]
    assert [line.name for line in vault.run("period.list")] == ["2026-12", "2025", "2025-06"]


def test_a_summary_never_covers_days_to_come_nor_hides_today(vault):
    write_days(vault, "2027-01-03", "2027-01-04")

    assert vault.run("period.write", when="这个月", **PAGE).id == "2027-01-01_2027-01-04"
    assert index(vault) == ["2027-01-04", "2027-01-01_2027-01-04"]
    with pytest.raises(BadInput, match="not come yet"):
        vault.run("period.write", when="下个月", **PAGE)


def test_a_summary_may_cite_only_what_exists_in_this_persona(vault):
    (id,) = write_days(vault, "2026-12-20")
    foreign = vault.perform("remember", {"text": "别人的"}, persona="other").id

    for cited in ("mnosuchid00", "2026-11", foreign, "../persona"):
        with pytest.raises(BadInput, match="does not exist"):
            vault.run("period.write", when="2026", **{**PAGE, "text": f"[[{id}]] [[{cited}]]"})
    assert vault.run("period.list") == []

    vault.run("period.write", when="去年", **{**PAGE, "text": f"[[{id}|那天]] [[2026-12]]"})
    assert vault.run("period.read", name="去年夏天").name == "2026"


def test_a_summary_is_replaced_only_on_purpose_and_its_fields_stay_text(vault):
    vault.run("period.write", when="上个月", **PAGE)
    tricky = {"title": "no: #1\n---", "summary": "2027-01-04", "text": "---\na: b\n---\n正文"}

    with pytest.raises(Refused, match="overwrite"):
        vault.run("period.write", when="2026-12", **tricky)
    vault.run("period.write", when="2026-12", overwrite=True, **tricky)

    page = vault.run("period.read", name="2026-12")
    assert (page.title, page.summary, page.text) == ("no: #1 ---", "2027-01-04", tricky["text"])
    with pytest.raises(NotFound):
        vault.run("period.read", name="2026-11")


def test_pages_made_or_broken_by_hand_do_not_break_the_index(vault):
    folder = vault.path / "personas/default/periods"
    pages = {"2026-10": "\ufeff# 十月\r\n很平静", "2026-11": "---\ntitle: [\n---\n", "2026-13": "x", "notes": "x"}
    for name, text in pages.items():
        edit_by_hand(vault, folder / f"{name}.md", lambda _, text=text: text)

    broken, plain = vault.serve(diary.period_lines)

    assert "2026-11.md" in broken
    assert plain == "2026-10: 十月 很平静"


def test_a_crowded_day_still_takes_one_short_line(vault):
    for number in range(9):
        vault.remember("长" * 500 + str(number), kind="diary", title=f"第{number}件\n事", summary="很" * 100)

    (line,) = vault.serve(diary.day_lines)

    assert ("\n" in line, len(line) < 200, "第8件" in line, line.endswith("(and 5 more)")) == (False, True, True, True)


def test_the_days_of_a_period_are_listed(vault):
    write_days(vault, "2026-11-30", "2026-12-01", "2026-12-31", "2027-01-01")

    assert [str(line.day) for line in vault.run("day.list", when="上个月")] == ["2026-12-31", "2026-12-01"]
    assert [str(line.day) for line in vault.run("day.list", limit=1, offset=3)] == ["2026-11-30"]


def test_in_manual_mode_a_tidy_up_needs_asking_for(vault):
    vault.run("settings.set", name="mode", value="manual")
    chat = vault.chat("a")

    chat.context("晚安")
    with pytest.raises(Refused):
        chat.run("period.write", when="上个月", **PAGE)
    chat.context("整理一下")

    assert chat.run("period.write", when="上个月", **PAGE).status == "saved"


def test_in_review_mode_a_summary_waits_under_the_dates_that_were_meant(vault, clock):
    vault.run("settings.set", name="mode", value="review")
    waiting = vault.chat("a").run("period.write", when="上个月", **PAGE)
    clock.advance(days=40)
    assert vault.run("period.list") == []

    vault.run("inbox.accept", ids=[waiting.id])

    assert index(vault) == ["2026-12"]
