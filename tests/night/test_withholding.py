"""What the owner took back is not learned again, wherever it was said."""

import pytest
from support.night import entry
from support.vaults import edit_by_hand, file_of

SAID = "最近睡不好，医生给我开了舍曲林"
SAVED = {"text": "用户在服用舍曲林", "quote": "医生给我开了舍曲林", "kind": "user"}
HOW = ["undo", "archive", "replace", "reject", "revise"]


def take_back(night, how, id):
    vault = night.vault
    {
        "undo": vault.undo,
        "archive": lambda: vault.archive(id),
        "replace": lambda: vault.remember("用户不想谈健康问题", replaces=id),
        "reject": lambda: vault.run("inbox.reject", ids=[id]),
        "revise": lambda: vault.run("revise", id=id, text="用户在遵医嘱"),
    }[how]()
    night.set(mode="auto")
    night.clock.advance(minutes=1)


def assert_only_the_rest_is_read(night):
    night.talk("周末想去学陶艺")
    night.dream()
    assert "舍曲林" not in night.sent()
    assert "周末想去学陶艺" in night.texts()


@pytest.mark.parametrize("how", HOW)
def test_words_that_a_later_turn_saved_are_withheld(night, how):
    night.set(mode="review" if how == "reject" else "auto")
    night.talk(SAID)
    saved = night.talk("把刚才那件事记一下", save=SAVED)

    take_back(night, how, saved.id)

    assert_only_the_rest_is_read(night)


@pytest.mark.parametrize("how", HOW)
def test_the_same_news_in_another_chat_is_withheld(night, how):
    night.set(mode="review" if how == "reject" else "auto")
    night.talk("服用舍曲林能喝咖啡吗", chat="b")
    saved = night.talk(SAID, save=SAVED)

    take_back(night, how, saved.id)

    assert_only_the_rest_is_read(night)


@pytest.mark.parametrize("how", ["undo", "archive", "replace", "revise"])
def test_what_the_owner_saved_and_took_back_is_withheld(night, vault, how):
    night.talk("我在服用舍曲林，有点犯困")

    take_back(night, how, vault.remember("在服用舍曲林").id)

    assert_only_the_rest_is_read(night)


def test_what_the_owner_cut_from_a_memory_by_hand_is_withheld(night, vault):
    night.talk(SAID, save=SAVED)

    edit_by_hand(vault, file_of(vault, "舍曲林"), lambda text: text.replace("在服用舍曲林", "在遵医嘱"))

    assert_only_the_rest_is_read(night)


def test_a_correction_and_what_is_said_after_an_archiving_are_still_read(night, vault):
    home, tea = vault.remember("用户住在杭州", kind="user"), vault.remember("用户常喝乌龙茶")
    night.clock.advance(days=1)
    moved = {"text": "用户住在苏州", "kind": "user", "replaces": home.id}
    night.talk("我不住在杭州了，现在住在苏州，还养了只猫", save=moved)
    vault.archive(tea.id)
    night.clock.advance(minutes=1)
    night.talk("以前常喝乌龙茶，如今在学手冲咖啡")
    night.host.answers["distil"] = {"entries": [entry("养了只猫", "还养了只猫"), entry("在学手冲咖啡", "在学手冲咖啡")]}

    night.dream()

    assert night.texts() == sorted(["用户住在苏州", "养了只猫", "在学手冲咖啡"])


def test_what_was_said_in_a_spell_of_manual_mode_that_no_run_saw_is_not_read(night):
    for mode, said in [("auto", "我养了一只猫"), ("manual", "我在学吉他"), ("auto", "我对花生过敏")]:
        night.set(mode=mode)
        night.clock.advance(minutes=1)
        night.talk(said)
        night.set(undo_days=len(said) + 30)

    night.dream()

    assert night.texts() == ["我养了一只猫", "我对花生过敏"]
