"""What reaches a model, and which model."""

from datetime import timedelta

import pytest
from support.night import HOME, entry
from support.vaults import files_holding

from nianlun.model.host import Message, Route


def test_a_chat_and_what_is_distilled_from_it_go_only_to_its_own_provider(night):
    local = Route("ollama", "qwen")
    night.talk("体检查出了脂肪肝", chat="a", route=local)
    night.talk("周末想去爬山", chat="b")

    night.dream()

    assert {asked.route for asked in night.host.asked if "脂肪肝" in asked.prompt} == {local}
    assert {asked.route for asked in night.host.asked if "爬山" in asked.prompt} == {HOME}
    assert len(night.texts()) == 2


def test_a_chat_that_changed_provider_is_split_where_it_changed(night):
    night.talk("体检查出了脂肪肝", route=Route("ollama", "qwen"))
    night.talk("我喜欢爬山")

    night.dream()

    assert [asked.route.provider for asked in night.host.asked if "脂肪肝" in asked.prompt] == ["ollama"] * 2
    assert night.texts() == ["体检查出了脂肪肝", "我喜欢爬山"]


@pytest.mark.field_report(32)
def test_nothing_is_picked_up_from_a_chat_in_which_writing_was_ever_off(night):
    night.chat("hidden").command("chat.switch", writes=False)
    night.talk("我打算辞职", chat="hidden")
    night.chat("hidden").command("chat.switch", writes=True)
    night.talk("还没告诉老板", chat="hidden")
    night.talk("我在学吉他", chat="open")

    night.dream()

    assert night.texts() == ["我在学吉他"]
    assert "辞职" not in night.sent()


@pytest.mark.field_report(32)
def test_a_chat_with_reading_off_is_learned_from_but_its_provider_is_shown_no_memory(night):
    night.vault.remember("吉他老师姓周")
    night.chat().command("chat.switch", reads=False)
    other = Route("other", "model")
    night.talk("我在学吉他", route=other)

    night.dream()

    assert "我在学吉他" in night.texts()
    assert [asked.task for asked in night.host.asked if asked.route == other and "姓周" in asked.prompt] == []


def test_a_chat_is_filed_under_the_persona_that_held_it_and_one_undo_reverts_both(night, vault):
    night.talk("我在学吉他", chat="a")
    vault.run("persona.create", name="青砚")
    vault.run("persona.switch", name="青砚")
    night.talk("我养了一只猫", chat="b")

    dream = night.dream()

    assert night.texts() == ["我养了一只猫"]
    assert [hit.text for hit in vault.perform("memories", {}, persona="default")] == ["我在学吉他"]
    assert len(dream.pages) == 2
    assert not [asked for asked in night.host.asked if "吉他" in asked.prompt and "猫" in asked.prompt]
    vault.undo()
    assert (night.texts(), vault.perform("memories", {}, persona="default")) == ([], [])


def test_what_was_said_before_nianlun_was_connected_is_read_only_when_asked_and_once(night, clock):
    long_ago = clock() - timedelta(days=9)
    night.host.logs["old", HOME].append(Message("user", "我对花生过敏", long_ago, 1))
    night.host.logs["resumed", HOME].append(Message("user", "我养了一只猫", long_ago, 1))
    night.talk("我在学吉他", chat="resumed")

    night.dream()
    assert night.texts() == ["我在学吉他"]

    night.dream(since="2026-12-01")
    assert night.texts() == ["我养了一只猫", "我在学吉他", "我对花生过敏"]
    night.host.asked.clear()
    night.dream(since="2026-12-01")
    assert night.sent("distil") == ""


def test_secrets_are_masked_before_the_model_and_reach_no_file(night, vault, home):
    key = "sk-" + "a1B2c3D4" * 4
    night.talk(f"部署用的密钥{key}放在服务器上", f"收到，{key}")

    night.dream()

    assert key not in night.sent()
    assert (night.texts(), files_holding(key, vault.path, home)) == ([], [])


def test_private_pages_are_never_given_to_the_model(night):
    night.talk("我在学吉他")
    night.chat().run("private.write", path="心事.md", text="吉他的悄悄话")

    night.dream()

    assert "悄悄话" not in night.sent()


def test_a_long_chat_is_read_in_parts_and_every_word_of_the_users_once(night):
    night.host.answers["distil"] = {"entries": []}
    for number in range(12):
        night.talk("".join(f"第{number}段第{line}句话写在这里。" for line in range(120)))

    night.dream()
    night.talk("第12段第0句话写在这里。")
    night.dream()

    assert len(night.host.asked) > 3
    assert {night.sent().count(f"第{n}段第{line}句话") for n in range(12) for line in range(120)} == {1}
    assert night.sent().count("第12段") == 1


@pytest.mark.field_report(16)
def test_a_fact_that_was_compacted_out_of_context_is_still_captured(night):
    night.talk("我对花生过敏")
    night.chat().compacted()
    night.clock.advance(days=3)

    night.dream()

    assert night.texts() == ["我对花生过敏"]


@pytest.mark.field_report(20)
@pytest.mark.parametrize("how", ["erase", "undo", "archive", "replace", "reject"])
def test_what_the_owner_got_rid_of_is_not_learned_again_in_other_words(night, vault, home, how):
    if how == "reject":
        night.set(mode="review")
    saved = night.talk("我的前女友叫林晚", save={"text": "用户的前女友叫林晚", "kind": "user"})
    {
        "erase": lambda: vault.erase(saved.id),
        "undo": vault.undo,
        "archive": lambda: vault.archive(saved.id),
        "replace": lambda: vault.remember("用户不想提以前的感情", replaces=saved.id),
        "reject": lambda: vault.run("inbox.reject", ids=[saved.id]),
    }[how]()
    night.set(mode="auto")
    night.clock.advance(minutes=1)
    night.talk("我在学吉他")
    reworded = entry("林晚曾是用户的女友", "前女友叫林晚")
    night.host.answers["distil"] = {"entries": [reworded, entry("用户在学吉他", "在学吉他")]}

    night.dream()
    vault.run("reindex")
    night.dream()

    assert "用户在学吉他" in night.texts()
    assert "林晚" not in night.sent() + "".join(night.texts())
    assert how != "erase" or files_holding("林晚", vault.path, home) == []


@pytest.mark.field_report(20)
def test_erased_words_are_withheld_from_another_chat_that_holds_them_too(night, vault):
    saved = night.talk("我的前女友叫林晚", save={"text": "用户的前女友叫林晚", "kind": "user"})
    night.talk("对了，我的前女友叫林晚，她很会做饭", chat="b")
    vault.erase(saved.id)

    night.dream()

    assert "林晚" not in night.sent()


@pytest.mark.field_report(20)
def test_an_erasure_while_the_model_thinks_is_honoured(night, vault, home):
    saved = night.talk("我的前女友叫林晚", save={"text": "用户的前女友叫林晚", "kind": "user"})

    def erase_meanwhile(_):
        vault.erase(saved.id)
        return {"entries": [entry("林晚和用户谈过恋爱", "前女友叫林晚")]}

    night.host.answers["distil"] = erase_meanwhile
    night.dream()

    assert files_holding("林晚", vault.path, home) == []


@pytest.mark.field_report(20)
def test_erasing_what_the_night_learned_leaves_no_trace_and_it_stays_gone(night, vault, home):
    night.talk("我的前女友叫林晚")
    night.dream()
    night.clock.advance(days=28)
    night.dream()
    night.talk("前女友送过我一把吉他", chat="b")
    night.host.answers["distil"] = [{"entries": [entry("前女友林晚送过一把吉他", "送过我一把吉他")]}]
    night.dream(dry_run=True)

    vault.erase(vault.memories()[0].id)

    assert files_holding("林晚", vault.path, home) == []
    night.dream()
    assert night.texts() == ["前女友送过我一把吉他"]


def test_an_erased_personas_chats_do_not_pass_to_a_new_one_of_the_same_name(night, vault):
    vault.run("persona.create", name="青砚")
    vault.run("persona.switch", name="青砚")
    night.talk("我的前女友叫林晚")
    vault.run("persona.switch", name="default")
    vault.run("erase.persona", name="青砚")
    vault.run("persona.create", name="青砚")

    night.dream()

    assert night.host.asked == []


def test_earlier_chats_asked_for_in_a_terminal_are_read_by_the_host_that_has_them(night, vault, clock):
    night.host.logs["old", HOME].append(Message("user", "我对花生过敏", clock() - timedelta(days=9), 1))
    night.talk("我在学吉他")
    vault.run("dream", since="2026-12-01")

    night.dream()

    assert night.texts() == ["我在学吉他", "我对花生过敏"]


def test_a_chat_whose_log_could_not_be_read_is_read_on_a_later_night(night, clock):
    night.talk("我在学吉他", chat="locked")
    log = night.host.logs.pop(("locked", HOME))
    clock.advance(hours=3)
    night.talk("周末想去爬山")
    assert night.dream().waiting == {"missing": 1}

    night.host.logs["locked", HOME] = log
    clock.advance(days=1)

    assert night.dream().waiting == {}
    assert night.texts() == ["周末想去爬山", "我在学吉他"]
    assert night.sent("distil").count('"who":"user"') + night.sent("distil").count('"who": "user"') == 2


def test_a_deleted_chat_is_not_waited_for_for_ever(night, clock):
    night.talk("我在学吉他")
    night.host.logs.clear()
    clock.advance(days=15)

    assert night.dream().waiting == {}
