"""Dates inside queries and messages."""

import subprocess
import sys
from datetime import date

import pytest

from nianlun.language.dates import absolute, find_dates

WEDNESDAY = date(2027, 1, 6)


def found(text, today=WEDNESDAY):
    return " ".join(f"{m.first}" if m.first == m.last else f"{m.first}~{m.last}" for m in find_dates(text, today))


def table(rows):
    return [tuple(cell.strip() for cell in row.split("=")) for row in rows.strip().splitlines()]


CHINESE = """
昨天吃了什么 = 2027-01-05
前天晚上 = 2027-01-04
昨晚 = 2027-01-05
大前天 = 2027-01-03
比如今天 = 2027-01-06
他说明天来 = 2027-01-07
三天前 = 2027-01-03
两三天前 = 2027-01-03~2027-01-04
两周后 = 2027-01-20
两周前 = 2026-12-20~2026-12-26
上周三 = 2026-12-30
上禮拜三 = 2026-12-30
查一下周二的记录 = 2027-01-05
上上周 = 2026-12-21~2026-12-27
上周一起吃饭 = 2026-12-28~2027-01-03
这周天气 = 2027-01-04~2027-01-10
这周末 = 2027-01-09~2027-01-10
今天周三 = 2027-01-06
上个月 = 2026-12-01~2026-12-31
上个月初 = 2026-12-01~2026-12-10
上个月月底 = 2026-12-21~2026-12-31
上个月中奖了 = 2026-12-01~2026-12-31
上个月5号 = 2026-12-05
去年三月 = 2026-03-01~2026-03-31
去年3月下旬 = 2026-03-21~2026-03-31
去年夏天 = 2026-06-01~2026-08-31
今年冬天 = 2026-12-01~2027-02-28
今年年初 = 2027-01-01~2027-03-31
去年的今天 = 2026-01-06
去年第三季度 = 2026-07-01~2026-09-30
去年3/4的用户 = 2026-01-01~2026-12-31
上半年 = 2027-01-01~2027-06-30
最近几天 = 2026-12-30~2027-01-06
过去三个月 = 2026-10-06~2027-01-06
10 月 19 号 = 2026-10-19
１０月１９號 = 2026-10-19
二〇二五年十月十九日 = 2025-10-19
23年5月 = 2023-05-01~2023-05-31
2026年国庆 = 2026-10-01~2026-10-07
国庆那天 = 2026-10-01
去年中秋 = 2026-09-25
春节 = 2026-02-16~2026-02-23
除夕 = 2026-02-16
大年初三 = 2026-02-19
清明 = 2026-04-05
冬至 = 2026-12-22
雙十一 = 2026-11-11
圣诞 = 2026-12-25
农历八月十二 = 2026-09-22
腊月廿三 = 2026-02-10
今年腊月廿三 = 2027-01-30
2025年闰六月十五 = 2025-08-08
八月十五 = 2026-08-15 2026-09-25
3月到5月 = 2026-03-01~2026-05-31
3到5月 = 2026-03-01~2026-05-31
2023年11月至2月 = 2023-11-01~2024-02-29
10月1-7号 = 2026-10-01~2026-10-07
上周一到周三 = 2026-12-28~2026-12-30
5月以来 = 2026-05-01~2027-01-06
昨天和上周三 = 2027-01-05 2026-12-30
"""
ENGLISH = """
What did I eat yesterday? = 2027-01-05
the day before yesterday = 2027-01-04
last spring = 2026-03-01~2026-05-31
last Wednesday = 2026-12-30
last weekend = 2027-01-02~2027-01-03
next Friday = 2027-01-15
Friday last week = 2027-01-01
two weekends ago = 2026-12-26~2026-12-27
December 1,2023 = 2023-12-01
in two weeks = 2027-01-20
3 days ago = 2027-01-03
in the past week = 2026-12-30~2027-01-06
he left in May = 2026-05-01~2026-05-31
May 2023 = 2023-05-01~2023-05-31
early May 2023 = 2023-05-01~2023-05-10
8 May, 2023 = 2023-05-08
on Friday, May 8, 2026 = 2026-05-08
Oct. 13th 2023 = 2023-10-13
the twenty-first of June = 2026-06-21
May 3-5, 2023 = 2023-05-03~2023-05-05
the first week of June = 2026-06-01~2026-06-07
the last week of August 2023 = 2023-08-25~2023-08-31
the last Friday of May 2026 = 2026-05-29
summer of 2022 = 2022-06-01~2022-08-31
end of last year = 2026-10-01~2026-12-31
Q3 2025 = 2025-07-01~2025-09-30
Christmas 2025 = 2025-12-25
two days before Christmas = 2026-12-23
last Easter = 2026-04-05
Mother’s Day = 2026-05-10
in 2022 = 2022-01-01~2022-12-31
between May and July = 2026-05-01~2026-07-31
between May and July 2023 = 2023-05-01~2023-07-31
since March = 2026-03-01~2027-01-06
at 2026-03-01T10:00:00Z = 2026-03-01
3/4/2026 = 2026-03-04 2026-04-03
"""
LOOKALIKES = """
python 3.11.7|v2024.3.1|PyCharm 2024.3.1|版本 2024.10.1|gpt-4o-2024-08-06|port 2022|localhost:2023|192.168.1.1|$2020
19.99|2000元|1920x1080|in 2048 bytes|3/4 of users|may I help|this may work|step 5 may fail|a second may pass
march on|April said hi|spring boot|I sat in the sun|date.today()|every Friday|一点|十分|三月兔|五月天的歌|十月怀胎|5号线
每周三|一周三次|以前天天|如今年轻人|看一下周报|马上周会|初三的学生|下大雪了|清明上河图|不过年轻|十一个人|学了三年|第三天
后天努力|我喜欢夏天|今日头条|3个月|小年轻|2月30日|2027-13-01
"""


@pytest.mark.parametrize(("text", "days"), table(CHINESE) + table(ENGLISH))
def test_a_date_is_found(text, days):
    assert found(text) == days


@pytest.mark.parametrize("text", LOOKALIKES.strip().replace("\n", "|").split("|"))
def test_what_only_looks_like_a_date_is_none(text):
    assert found(text) == ""


def test_a_mention_says_where_it_stands_even_after_characters_that_fold_to_several():
    text = "İ㍿ﬁ 我们上週三去了，" + "很长的一段话。" * 500 + "and on 8 May, 2023."

    assert [text[m.start : m.end] for m in find_dates(text, WEDNESDAY)] == ["上週三", "8 May, 2023"]


def test_the_lunar_tables_are_loaded_only_for_a_lunar_date():
    script = (
        "import sys, datetime; from nianlun.language.dates import find_dates; today = datetime.date(2027, 1, 6)\n"
        "assert find_dates('上周三 and last Christmas', today) and 'tyme4py' not in sys.modules\n"
        "assert find_dates('去年中秋', today) and 'tyme4py' in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.field_report(23)
def test_a_relative_date_is_anchored_to_the_day_it_was_said():
    text = absolute("明天交稿", date(2027, 3, 3))

    assert text == "明天（2027-03-04）交稿"
    assert absolute(text, date(2027, 3, 5)) == text


@pytest.mark.parametrize(
    ("text", "anchored"),
    [
        ("Quit 3 days ago.", "Quit 3 days ago (2027-01-03)."),
        ("两年前搬的家", "两年前（≈2025-01-06）搬的家"),
        ("上个月很忙", "上个月（2026-12-01 ~ 2026-12-31）很忙"),
        ("每周三健身，生日是3月5日，三天内回复", "每周三健身，生日是3月5日，三天内回复"),
    ],
)
def test_only_words_that_count_from_today_are_anchored(text, anchored):
    assert absolute(text, WEDNESDAY) == anchored
