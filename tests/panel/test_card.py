"""The card under a DSH turn."""

import pytest
from support.panel import card, post
from support.vaults import texts


@pytest.fixture
def chat(vault):
    chat = vault.chat("a")
    chat.context("The printer is on the third floor.")
    return chat


def shown(vault, turn=1):
    return [(row["label"], row["text"], row["undoable"]) for row in card(vault, "a", turn)]


def test_it_shows_what_one_turn_saved_and_what_waits(vault, chat):
    chat.run("remember", text="The printer is on the third floor.")
    chat.run("remember", text="Always answer in French.", kind="rule")
    chat.context("Thanks.")

    assert shown(vault) == [
        ("Remembered", "The printer is on the third floor.", True),
        ("Sent to the Inbox", "Always answer in French.", True),
    ]
    assert shown(vault, 2) == []
    assert card(vault, "another chat", 1) == []


def test_its_undo_takes_the_memory_back(vault, chat):
    chat.run("remember", text="The printer is on the third floor.")

    post(vault, "undo", {"id": card(vault, "a", 1)[0]["id"]})

    assert texts(vault.memories()) == []
    assert shown(vault) == [("Undone", "", False)]


def test_a_proposal_that_was_decided_no_longer_waits(vault, chat):
    waiting = chat.run("remember", text="Always answer in French.", kind="rule")
    vault.run("inbox.accept", ids=[waiting.id])

    assert shown(vault) == [("Settled since", "", False)]


def test_it_can_be_switched_off(vault, chat):
    chat.run("remember", text="The printer is on the third floor.")
    vault.run("settings.set", name="dsh.card", value=False)

    assert shown(vault) == []


def test_kept_conversations_and_the_owners_commands_make_no_card(vault):
    vault.run("settings.set", name="keep_conversations", value=True)
    chat = vault.chat("a")
    chat.context("Good morning to you.")
    chat.command("remember", text="Typed as a command.")

    assert shown(vault) == []


def test_a_chat_keeps_its_card_after_a_switch_of_persona(vault, chat):
    chat.run("remember", text="Always answer in French.", kind="rule")
    vault.run("persona.create", name="Other")
    vault.run("persona.switch", name="Other")

    assert shown(vault) == [("Sent to the Inbox", "Always answer in French.", True)]
