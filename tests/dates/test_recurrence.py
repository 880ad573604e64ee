"""Dates that come round again."""

from datetime import date, timedelta

import pytest

from nianlun.language.dates.festivals import festivals
from nianlun.language.recurrence import describe, next_occurrence, parse_recurrence, years_counted
from nianlun.model.errors import BadInput
from nianlun.model.words import speaking

TODAY = date(2027, 1, 6)
SAID = [
    ("每周三", "every wednesday", "2027-01-06"),
    ("every Friday", "every friday", "2027-01-08"),
    ("Fridays", "every friday", "2027-01-08"),
    ("每個星期天", "every sunday", "2027-01-10"),
    ("每月5号", "monthly day 5", "2027-02-05"),
    ("the 5th of every month", "monthly day 5", "2027-02-05"),
    ("first of every month", "monthly day 1", "2027-02-01"),
    ("lunar month 8, day 12", "lunar 08-12", "2027-09-12"),
    ("每月最后一天", "monthly day 31", "2027-01-31"),
    ("每月第一个周一", "first monday of every month", "2027-02-01"),
    ("last Friday of every month", "last friday of every month", "2027-01-29"),
    ("农历每月十五", "monthly lunar 15", "2027-01-22"),
    ("3月5日", "03-05", "2027-03-05"),
    ("every year on March 5", "03-05", "2027-03-05"),
    ("每年的今天", "01-06", "2027-01-06"),
    ("2020-05-20", "2020-05-20", "2027-05-20"),
    ("2030年5月20日", "2030-05-20", "2030-05-20"),
    ("农历八月十二", "lunar 08-12", "2027-09-12"),
    ("腊月廿三", "lunar 12-23", "2027-01-30"),
    ("1965年农历八月十二", "lunar 1965-08-12", "2027-09-12"),
    ("农历2025年闰六月十五", "lunar 2025-leap 06-15", "2027-07-18"),
    ("闰九月初一", "lunar leap 09-01", "2027-09-30"),
    ("second Sunday of May", "second sunday of may", "2027-05-09"),
    ("母亲节", "母亲节", "2027-05-09"),
    ("中秋", "中秋节", "2027-09-15"),
    ("清明", "清明节", "2027-04-05"),
    ("Thanksgiving", "感恩节", "2027-11-25"),
    *((daily, "every day", "2027-01-06") for daily in ("每天", "每晚", "每天早上八点", "daily", "every day at 9am")),
    *((text, "every monday, thursday", "2027-01-07") for text in ("每週一和週四", "每周一四七点", "Mon & Thurs")),
    ("每周一、三、五晚上7点", "every monday, wednesday, friday", "2027-01-06"),
    ("Tuesdays and Fridays", "every tuesday, friday", "2027-01-08"),
    ("每周六至周一", "every monday, saturday, sunday", "2027-01-09"),
    ("工作日", "every monday, tuesday, wednesday, thursday, friday", "2027-01-06"),
    ("每周末", "every saturday, sunday", "2027-01-09"),
    ("每月1号和15号", "monthly day 1; monthly day 15", "2027-01-15"),
    ("the 5th and last day of every month", "monthly day 5; monthly day 31", "2027-01-31"),
    ("每月初一十五", "monthly lunar 1; monthly lunar 15", "2027-01-08"),
    ("Easter", "复活节", "2027-03-28"),
]


def turns(text, start, count):
    on, day, days = parse_recurrence(text, TODAY), date.fromisoformat(start), []
    for _ in range(count):
        days.append(next_occurrence(on, day))
        day = days[-1] + timedelta(1)
    return list(map(str, days))


@pytest.mark.parametrize(("text", "stored", "coming"), SAID)
def test_a_recurring_date_is_stored_in_one_form_and_comes_round(text, stored, coming):
    assert parse_recurrence(text, TODAY) == stored
    assert str(next_occurrence(stored, TODAY)) == coming


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("stored", sorted({stored for _, stored, _ in SAID}))
def test_the_stored_form_and_its_description_read_back_as_the_same(stored, language):
    with speaking(language):
        assert parse_recurrence(describe(stored), TODAY) == parse_recurrence(stored, TODAY) == stored


def test_every_name_of_every_festival_can_recur():
    for name, (festival, _) in festivals().items():
        assert parse_recurrence(name, TODAY) == festival.zh, name
        assert 0 <= (next_occurrence(festival.zh, TODAY) - TODAY).days < 385


def test_several_days_a_week_come_round_in_turn():
    assert turns("每周一三五", "2027-01-07", 4) == ["2027-01-08", "2027-01-11", "2027-01-13", "2027-01-15"]


def test_29_february_falls_on_the_28th_in_other_years():
    assert turns("2月29日", "2027-01-01", 3) == ["2027-02-28", "2028-02-29", "2029-02-28"]


def test_the_31st_falls_on_the_last_day_of_a_short_month():
    assert turns("每月31号", "2027-02-01", 3) == ["2027-02-28", "2027-03-31", "2027-04-30"]


def test_a_missing_lunar_30th_falls_on_the_29th():
    assert turns("腊月三十", "2024-01-01", 3) == ["2024-02-09", "2025-01-28", "2026-02-16"]


def test_a_leap_month_birthday_keeps_the_leap_month_when_there_is_one():
    assert turns("闰六月初一", "2024-01-01", 3) == ["2024-07-06", "2025-07-25", "2026-07-14"]


def test_an_ordinary_birthday_is_not_repeated_in_the_leap_month():
    assert turns("农历六月初一", "2025-01-01", 2) == ["2025-06-25", "2026-07-14"]


def test_a_lunar_monthly_day_comes_in_leap_months_too():
    assert turns("每月初一", "2025-06-01", 3) == ["2025-06-25", "2025-07-25", "2025-08-23"]


def test_anniversaries_are_counted_in_their_own_calendar():
    assert years_counted("2020-05-20", date(2027, 5, 20)) == 7
    assert years_counted("2020-05-20", date(2020, 5, 20)) is None
    assert years_counted("lunar 1990-12-23", date(2027, 1, 30)) == 36
    assert years_counted("05-20", date(2027, 5, 20)) is None


@pytest.mark.parametrize(
    "text",
    [
        "明天",
        "下周五",
        "每周三天",
        "每周2-3次",
        "每周二 7",
        "下周一三五",
        "每周一三五，节假日除外",
        "every other Friday",
        "every second Friday",
        "每两周周三",
        "3月",
        "",
    ],
)
def test_what_names_no_days_of_each_week_month_or_year_is_refused(text):
    with pytest.raises(BadInput, match="not name days of each"):
        parse_recurrence(text, TODAY)


def test_a_date_that_may_be_lunar_or_solar_is_refused_with_both_readings():
    with pytest.raises(BadInput, match=r"12 August or .* lunar month 8"):
        parse_recurrence("八月十二", TODAY)


@pytest.mark.parametrize("on", ["", "someday", "明天", "每年的今天", "02-30", "lunar 13-01", "lunar 08-00", "x" * 5000])
def test_an_unreadable_stored_form_never_comes_round(on):
    assert (next_occurrence(on, TODAY), years_counted(on, TODAY)) == (None, None)
    assert "cannot be read" in describe(on)
