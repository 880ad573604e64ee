"""Whatever words are thrown together, the grammar answers soundly or refuses."""

from contextlib import suppress
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nianlun.language.dates import absolute, find_dates, parse_day, parse_span
from nianlun.language.recurrence import describe, next_occurrence, parse_recurrence, years_counted
from nianlun.model.errors import BadInput

PIECES = [
    *"年月日号天周前后上下这个初底末中半几多到至内的每闰正腊冬第一二三五九十廿卅百零两〇-~/.,:()（ 　\n\0İ２",
    *[
        "今年",
        "去年",
        "明天",
        "昨晚",
        "星期",
        "农历",
        "大年",
        "春节",
        "除夕",
        "中秋",
        "清明",
        "五一",
        "夏天",
        "季度",
        "最后一",
        "最近",
        "过",
        "以来",
        "之间",
        "从",
        "下旬",
        "每月",
        "每年",
    ],
    *[
        "0",
        "00",
        "1",
        "5",
        "12",
        "13",
        "29",
        "30",
        "31",
        "99",
        "1800",
        "1999",
        "2026",
        "2199",
        "9999",
        "0000",
        "2026-02-28",
        "2999-12-31",
        "1000-01-01",
        "3/4",
        "0th",
        "31st",
    ],
    *(f" {word} " for word in ("the", "of", "in", "last", "next", "this", "ago", "before", "after", "from", "to")),
    *(f" {word} " for word in ("May", "feb", "Friday", "weekend", "day", "weeks", "month", "years", "first", "fifth")),
    *(f" {word} " for word in ("a", "few", "half", "early", "end", "winter", "Easter", "since", "between", "and")),
    *(f" {word} " for word in ("every", "monthly", "lunar", "leap", "today", "within", "quarter", "q1")),
]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
days = st.dates(date(1950, 1, 1), date(2099, 12, 31))


def check(text, today):
    for lean in ("past", "future"):
        for mention in find_dates(text, today, lean):
            assert mention.first <= mention.last
            assert 0 <= mention.start < mention.end <= len(text)
        with suppress(BadInput):
            first, last = parse_span(text, today, lean)
            assert first <= last
        with suppress(BadInput):
            day = parse_day(text, today, lean)
            assert day.year < 1000 or parse_day(day.isoformat(), today) == day
    anchored = absolute(text, today)
    rest = iter(anchored)
    assert all(character in rest for character in text)
    assert absolute(anchored, today) == anchored
    assert describe(text)
    years_counted(text, next_occurrence(text, today) or today)
    try:
        on = parse_recurrence(text, today)
    except BadInput:
        return
    assert parse_recurrence(on, today) == on
    assert next_occurrence(on, today) >= today


@given(texts | st.text(max_size=40), days)
def test_any_text_is_read_soundly_or_refused(text, today):
    check(text, today)


@pytest.mark.parametrize("text", ["去年中", "上周一到周三", "下周五两周后", "明天一到周三"])
def test_what_fuzzing_once_broke_stays_mended(text):
    for today in (date(2027, 1, 6), date(2028, 2, 29), date(2033, 12, 31)):
        check(text, today)


@given(days, days)
def test_a_day_written_out_in_full_reads_back(day, today):
    for text in (f"{day}", f"{day.year}年{day.month}月{day.day}日", f"{day:%d %B %Y}", f"{day:%b %d, %Y}"):
        assert parse_day(text, today) == day


@given(days, st.sampled_from(["every friday", "monthly day 31", "02-29", "lunar 11-30", "lunar leap 11-30", "除夕"]))
def test_no_occurrence_is_skipped(today, on):
    coming = next_occurrence(on, today)

    assert 0 <= (coming - today).days <= 385
    assert next_occurrence(on, today - timedelta(1)) in {coming, today - timedelta(1)}
    assert next_occurrence(on, coming) == coming
