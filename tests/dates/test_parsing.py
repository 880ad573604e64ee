"""Text that is given as a date."""

from datetime import date

import pytest

from nianlun.language.dates import parse_day, parse_span
from nianlun.model.errors import BadInput

WEDNESDAY = date(2027, 1, 6)
SAID = {
    "2027-01-07": ["明天", "tomorrow at 5pm", "明天（2027-01-07）", " 明天晚上八点半。\n"],
    "2027-01-08": ["周五", "周五之前", "Fri", "by this Friday"],
    "2027-01-09": ["三天内", "in 3 days", "大后天", "过三天", "3天后"],
    "2027-01-15": ["下周五", "next Friday", "下周五下午3点前", "下個星期五", "a week from Friday", "15-Jan-2027"],
    "2027-01-31": ["月底前", "月底", "end of the month", "by the end of the month", "这个月最后一天"],
    "2027-02-05": ["5号", "the 5th", "除夕", "腊月三十", "春节前一天"],
    "2027-03-01": ["2027-03-01", "2027/3/1", "2027.3.1", "20270301", "2027年3月1日", "2027-03-01 10:00:00+08:00"],
    "2027-09-12": ["农历八月十二", "農曆8月12日", "8月12日（农历）", "lunar 08-12", "八月十二 农历"],
    "2027-09-22": ["八月廿二"],
    "2027-10-01": ["国庆", "十一"],
    "2027-10-19": ["10月19号", "10/19", "19/10", "10.19", "10月19号（周二）", "oct 19", "19 October"],
    "2028-02-29": ["2月29日"],
}


@pytest.mark.parametrize(("text", "day"), [(text, day) for day, texts in SAID.items() for text in texts])
def test_a_day_is_understood(text, day):
    assert str(parse_day(text, WEDNESDAY)) == day


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("3/4", "2027-03-04.* or 2027-04-03"),
        ("明天或后天", "2027-01-07.* or 2027-01-08"),
        ("八月十二", "2027-08-12.* or 2027-09-12.*lunar"),
        ("明年正月初八", "2028-02-02.* or 2027-02-13"),
        ("明年春节前", "2028-01-26.* or 2027-02-06"),
        ("Friday 8 May", "2027-05-08.* or 2027-05-07"),
        ("下周", "period, from 2027-01-11 to 2027-01-17"),
        ("by next week", "period"),
        ("30 February", "no such day"),
        ("2027年2月29日", "no such day"),
        ("2026年农历八月三十", "no such day"),
        ("after Friday", "not understood"),
        ("the Monday after Easter", "not understood"),
        ("不是明天", "not understood"),
        ("3个工作日后", "not understood"),
        ("", "not understood"),
        ("明天" * 100, "not understood"),
    ],
)
def test_what_is_not_one_certain_day_is_refused_with_its_readings(text, named):
    with pytest.raises(BadInput, match=named):
        parse_day(text, WEDNESDAY)


def test_next_year_is_plain_once_the_lunar_year_has_turned_too():
    assert parse_day("明年春节", date(2027, 3, 1)) == date(2028, 1, 26)


def test_a_date_with_no_year_leans_the_way_it_is_asked_to():
    assert parse_day("10月19号", WEDNESDAY, "past") == date(2026, 10, 19)
    assert parse_day("周三", WEDNESDAY, "past") == parse_day("周三", WEDNESDAY, "future") == WEDNESDAY


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2026", "2026-01-01", "2026-12-31"),
        ("2026-02", "2026-02-01", "2026-02-28"),
        ("may", "2026-05-01", "2026-05-31"),
        ("2026-03-01..2026-03-05", "2026-03-01", "2026-03-05"),
        ("2026-03-01 ~ 2026-03-05", "2026-03-01", "2026-03-05"),
        ("最近", "2026-12-07", "2027-01-06"),
        ("2026年5月之前", "0001-01-01", "2026-04-30"),
        ("after May 2026", "2026-06-01", "9999-12-31"),
    ],
)
def test_a_period_is_understood(text, first, last):
    assert tuple(map(str, parse_span(text, WEDNESDAY))) == (first, last)
