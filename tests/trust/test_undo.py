import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.vaults import edit_by_hand, file_of, files_holding, texts

import nianlun


def test_repeated_undo_walks_back_and_an_undo_can_be_undone(vault):
    keys = vault.remember("钥匙在抽屉里")
    vault.remember("伞在门后")
    vault.archive(keys.id)

    vault.undo()
    vault.undo()
    assert texts(vault.memories()) == ["钥匙在抽屉里"]

    vault.undo(vault.run("history")[0].id)
    assert sorted(texts(vault.memories())) == ["伞在门后", "钥匙在抽屉里"]


@settings(max_examples=10)
@given(st.permutations(range(4)))
def test_independent_changes_can_be_undone_in_any_order(tmp_path_factory, order):
    with nianlun.open(tmp_path_factory.mktemp("v") / "v") as vault:
        left = [f"第{n}件事" for n in range(4)]
        for text in left:
            vault.remember(text, kind="diary")
        changes = [row.id for row in reversed(vault.run("history"))]

        for index in order:
            vault.undo(changes[index])
            left.remove(f"第{index}件事")
            assert texts(vault.memories()) == left


def test_an_undo_that_would_overwrite_a_later_edit_does_nothing(vault):
    vault.remember("钥匙在抽屉里")
    edit_by_hand(vault, file_of(vault, "钥匙"), lambda text: text.replace("抽屉", "书包"))

    with pytest.raises(nianlun.NianlunError, match="has changed since"):
        vault.undo()

    assert texts(vault.memories()) == ["钥匙在书包里"]


def test_past_the_undo_period_earlier_text_goes_and_the_audit_stays(vault, clock):
    saved = vault.remember("钥匙在抽屉里")
    vault.run("revise", id=saved.id, text="钥匙在书包里")
    clock.advance(days=29)
    assert vault.run("history")[0].undoable

    clock.advance(days=2)
    vault.run("upkeep")

    assert files_holding("抽屉", vault.path) == []
    assert [(row.op, row.who, row.undoable) for row in vault.run("history")] == [
        ("revise", "owner", False),
        ("remember", "owner", False),
    ]
    with pytest.raises(nianlun.NianlunError):
        vault.undo()


def test_the_audit_says_who_wrote_in_which_chat_and_turn(vault):
    chat = vault.chat("c1")
    chat.context("你好")
    chat.context("钥匙在抽屉里")
    chat.call("nianlun_save", {"text": "钥匙在抽屉里"})
    vault.remember("伞在门后")

    row = vault.run("history", who="agent")[0]
    chat.command("undo", chat="c1")

    assert (row.chat, row.turn, row.op, row.what[0][1]) == ("c1", 2, "remember", "钥匙在抽屉里")
    assert texts(vault.memories()) == ["伞在门后"]


def test_a_setting_keeps_the_owners_comments_and_can_be_undone(vault):
    edit_by_hand(vault, vault.path / "nianlun.toml", lambda text: f"# 我的设置\n{text}")

    vault.run("settings.set", name="context.related", value="500")
    assert vault.run("settings.list")["context.related"] == 500
    assert (vault.path / "nianlun.toml").read_text(encoding="utf-8").startswith("# 我的设置\n")
    with pytest.raises(nianlun.NianlunError, match="auto"):
        vault.run("settings.set", name="mode", value="sometimes")

    vault.undo()
    assert vault.run("settings.list")["context.related"] == 900


@pytest.mark.parametrize("operation", ["undo", "backup.create", "history", "doctor"])
def test_the_agent_may_not_do_what_is_the_owners(vault, operation):
    vault.remember("钥匙在抽屉里")

    with pytest.raises(nianlun.NianlunError, match="Only the owner"):
        vault.chat("c").run(operation)


def test_a_longer_undo_period_does_not_let_half_of_a_pruned_change_be_undone(vault, clock):
    vault.remember("住在成都", replaces=vault.remember("住在杭州").id)
    change = vault.run("history")[0].id
    clock.advance(days=40)
    vault.run("upkeep")
    vault.run("settings.set", name="undo_days", value=90)

    with pytest.raises(nianlun.NianlunError, match="cannot be undone"):
        vault.undo(change)

    assert texts(vault.memories()) == ["住在成都"]
