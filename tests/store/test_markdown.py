from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nianlun.model.entry import Entry
from nianlun.store import markdown
from nianlun.store.layout import Origin

NOW = datetime(2027, 1, 4, tzinfo=UTC)
PIECES = [
    "-->",
    "<!--",
    "<!-- nl ",
    "## ",
    "---",
    "- ",
    "\n",
    "\r\n",
    "  ",
    "```",
    "&#10;",
    "\t",
    "1、",
    "猫",
    "*",
]
awkward = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1).map("".join).filter(str.strip)


def read(text):
    parsed = markdown.parse(markdown.split_lines(text), Origin("p", "fact"), "f.md", NOW)
    assert parsed.problem is None
    return [item.entry for item in parsed.items]


@settings(max_examples=400)
@given(st.lists(awkward, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]))
@example(["a\n\n\n- b\n"], "\n")
def test_any_text_round_trips(texts, newline):
    entries = [Entry(f"m{i}", "p", "fact", text, NOW, quote=text) for i, text in enumerate(texts)]

    found = read("".join(markdown.render(entry, newline=newline) for entry in entries))

    assert [(entry.text, entry.quote) for entry in found] == [(text, text) for text in texts]


@pytest.mark.parametrize("bullet", ["- ", "* ", "+ ", "1. ", "2) ", "3、", "-", "-\u3000", "  - ", "• "])
def test_a_hand_typed_item_is_a_memory_whatever_its_bullet(bullet):
    assert [entry.text for entry in read(f"# 标题\n\n随手写的话\n{bullet}不喝冰的  \n")] == ["不喝冰的"]


def test_lists_in_front_matter_fences_and_comments_are_not_memories():
    text = "---\ntags:\n- a\n---\n```\n- b\n```\n<!--\n- c\n-->\n---\n* * *\n- d\n"

    assert [entry.text for entry in read(text)] == ["d"]


def test_words_typed_after_the_comment_join_the_text():
    line = markdown.render(Entry("m1", "p", "fact", "不喝冰的", NOW)).rstrip() + "，除了夏天\n"

    assert [(entry.id, entry.text) for entry in read(line)] == [("m1", "不喝冰的，除了夏天")]
