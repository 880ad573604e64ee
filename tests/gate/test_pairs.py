"""The verdicts on labelled pairs. The comparison was tuned on these files, so they guard it and do not measure it."""

from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nianlun.language import intent
from nianlun.language.compare import compare, question_of
from nianlun.language.compare.lexicon import lexicon

FILES = sorted(Path(__file__).parent.glob("pairs-*.txt"))


def pairs(path):
    relation = None
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            relation = line.strip("[]")
        elif not line.startswith("#"):
            yield *line.split(" | "), relation


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_nothing_different_is_merged_and_most_else_is_judged_rightly(path):
    verdicts = Counter((relation, compare(known, new)) for known, new, relation in pairs(path))
    sizes = Counter(relation for _, _, relation in pairs(path))

    assert verdicts["conflict", "same"] == verdicts["distinct", "same"] == 0
    assert verdicts["conflict", "conflict"] >= 0.8 * sizes["conflict"]
    assert verdicts["distinct", "conflict"] <= 0.05 * sizes["distinct"]
    assert verdicts["same", "same"] >= 0.7 * sizes["same"]


def test_remembering_gives_the_same_verdicts(vault):
    statuses = {"same": "duplicate", "conflict": "conflict", "distinct": "saved"}
    for known, new, _ in list(pairs(FILES[0]))[::5]:
        saved = [vault.remember(known), vault.remember(new)]

        assert saved[1].status == statuses[compare(known, new)], new
        for one in saved:
            vault.archive(one.id)


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("The check is x != 1", "The check is x = 1"),
        ("Logs go to /a/bc", "Logs go to /ab/c"),
        ("Logs go to /var/App", "Logs go to /var/app"),
        ("The link does 100 Mb", "The link does 100 MB"),
        ("Python 3.10 works", "Python 3.1 works"),
        ("用户住在杭州", "用户住在杭州？"),
        ("今天决定明天去", "明天决定今天去"),
        ("用户选了方案A", "用户选了方案"),
        ("He left because she cried", "He left, so she cried"),
        ("用户欠我一顿饭", "我欠用户一顿饭"),
        ("用户会去北京", "用户能去北京"),
        ("用户在看医生", "用户在读医生"),
        ("I owe the user an apology", "The user owes me an apology"),
        ("用户叫我小年", "用户叫小年"),
        ("用户的朋友叫张都", "用户的朋友叫张均"),
        ("工资涨到8000", "工资降到8000"),
        ("会议推迟到周五", "会议提前到周五"),
        ("用户觉得这家店一般好吃", "用户觉得这家店非常好吃"),
        ("用户每周三开会", "用户周三开会"),
        ("用户不习惯早起", "用户不早起"),
        ("The user's sister lives in Rome", "The user's sisters live in Rome"),
    ],
)
def test_a_small_sign_can_make_another_statement(vault, known, new):
    vault.remember(known)

    assert vault.remember(new).status != "duplicate"


@pytest.mark.parametrize(
    ("known", "new", "relation"),
    [
        ("The user parks in bay 7", "The user parks in bay 9", "conflict"),
        ("The reading group meets on Wednesday evening", "The reading group meets on Thursday evening", "conflict"),
        ("读书会周三晚上聚", "读书会周四晚上聚", "conflict"),
        ("The user prefers tabs", "The user prefers spaces", "conflict"),
        ("用户吃辣", "用户不能吃辣", "conflict"),
        ("The shop accepts cash", "The shop doesn't accept cash", "conflict"),
        ("The user is pregnant with twins", "The user is not pregnant", "conflict"),
        ("The spare key is under the mat", "The spare key is in the shed", "conflict"),
        ("Invoices go to finance@acme.example", "Invoices go to billing@acme.example", "conflict"),
        ("The team uses two-week sprints", "The team uses three-week sprints", "conflict"),
        ("The user's passport expires in 2029", "The user's passport expires in 2031", "conflict"),
        ("项目由老张负责", "项目由小刘负责", "conflict"),
        ("年会在三亚举办", "年会在厦门举办", "conflict"),
        ("The library is open on Monday", "The library is open on Friday", "distinct"),
        ("The note from worker 3", "The note from worker 4", "distinct"),
        ("用户不能喝酒", "用户想喝酒", "distinct"),
        ("项目用 pnpm 管理依赖", "项目使用pnpm来管理依赖", "same"),
    ],
)
def test_a_second_value_conflicts_only_where_there_is_room_for_one(known, new, relation):
    assert compare(known, new) == compare(new, known) == relation


FRAMES = ["用户有{}只猫", "端口是{}", "每月{}号交房租", "The user is {} years old", "note {} from the worker", "v1.{}"]


@given(st.sampled_from(FRAMES), st.lists(st.integers(0, 10**12), min_size=2, max_size=2, unique=True))
def test_texts_that_differ_in_a_number_are_never_the_same(frame, numbers):
    assert compare(*map(frame.format, numbers)) != "same"


@pytest.mark.parametrize(
    "frame",
    ["进程{}写的第{}条记忆", "worker {} memory {}", "writer {} saved note {}", "p{}-{}", "进程{}的记忆，编号{}"],
)
def test_numbered_lines_do_not_contradict_each_other(frame):
    lines = [frame.format(a, b) for a in (1, 2) for b in (1, 2, 30)]

    assert {compare(one, other) for one in lines for other in lines if one != other} == {"distinct"}


WORDS = st.one_of(
    st.deferred(lambda: st.sampled_from([names[0] for names in lexicon().spellings.values()])),
    st.sampled_from(["3", "2019", "十", "点", "月", "第", "7:30", "，", "#a=b", "不", "是", "用户", "of", "在", "从"]),
    st.text(max_size=3),
)


@settings(max_examples=300)
@given(st.lists(WORDS, min_size=1, max_size=7), WORDS, st.sampled_from(["", " "]))
def test_any_words_get_a_verdict(words, other, space):
    known, new = space.join(words), space.join([*words[:-1], other])

    assert compare(known, new) in ("same", "conflict", "distinct")
    assert compare(known, known) == "same"
    assert isinstance(question_of(new), str)
    assert intent.bears_out(known, new) in (True, False)
