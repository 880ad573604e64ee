import pytest
from support.vaults import edit_by_hand, texts

from nianlun.features import personas, sharing
from nianlun.model.errors import BadInput, NotFound, Refused


@pytest.fixture
def cat(vault):
    """A memory of the persona Mira, who also has a skill and a private page."""
    vault.run("persona.create", name="Mira")
    vault.perform("skill.save", {"name": "tea", "text": "Boil water."}, persona="Mira")
    vault.perform("private.write", {"path": "mine.md", "text": "hush"}, persona="Mira")
    return vault.perform("remember", {"text": "The cat is called Doubao"}, persona="Mira").id


def test_nothing_crosses_personas_by_search_or_by_id(vault, cat):
    chat = vault.chat("c")

    assert (chat.run("recall", query="cat"), chat.run("skill.list")) == ([], [])
    assert [row.name for row in chat.run("persona.list")] == ["default"]
    with pytest.raises(NotFound):
        chat.run("read", id=cat)
    for persona in ("Mira", "mira", "../personas/Mira", "nobody"):
        for op, arguments in [("recall", {"query": "cat"}), ("read", {"id": cat}), ("skill.open", {"name": "tea"})]:
            with pytest.raises(Refused, match="shared"):
                chat.run(op, persona=persona, **arguments)


def test_sharing_opens_memories_and_skills_for_reading_one_way(vault, cat):
    vault.run("persona.share", name="Mira", reader="default")
    chat = vault.chat("c")

    assert texts(chat.run("recall", query="cat", persona="Mira")) == ["The cat is called Doubao"]
    assert chat.run("skill.open", name="tea", persona="Mira").text == "Boil water."
    assert (vault.serve(sharing.lenders), vault.serve(sharing.lenders, persona="Mira")) == (["Mira"], [])
    for op, arguments in [("skill.save", {"name": "tea", "text": "x"}), ("private.read", {"path": "mine.md"})]:
        with pytest.raises(BadInput):
            chat.run(op, persona="Mira", **arguments)
    with pytest.raises(NotFound):
        chat.run("archive", id=cat)
    with pytest.raises(Refused):
        chat.run("persona.show", name="Mira")


def test_the_reader_is_told_whose_it_may_open_and_ledgers_stay_closed(vault, cat):
    amendment = {"name": "origin", "text": "It began with a cat", "evidence": [cat]}
    hidden = vault.perform("anchor.amend", amendment, persona="Mira").id
    vault.run("persona.share", name="Mira", reader="default")
    chat = vault.chat("c")

    sent = chat.context("What is the cat called?").text

    assert ("Mira" in sent, "Doubao" in sent) == (True, False)
    assert "Doubao" in str(chat.run("read", id=cat, persona="Mira"))
    with pytest.raises(NotFound):
        chat.run("read", id=hidden, persona="Mira")


def test_only_the_owner_shares_and_sharing_is_not_passed_on(vault, cat):
    vault.run("persona.create", name="Lin")
    vault.run("persona.share", name="Mira", reader="Lin")
    vault.run("persona.share", name="Lin", reader="default")

    with pytest.raises(Refused, match="choose one of: Lin"):
        vault.chat("c").run("skill.list", persona="Mira")
    with pytest.raises(Refused):
        vault.chat("c").run("persona.share", name="Mira", reader="default")


def test_neither_a_rollback_nor_a_text_brings_a_share_back(vault, cat):
    vault.run("persona.share", name="Mira", reader="default")
    vault.run("persona.unshare", name="Mira", reader="default")

    vault.run("persona.rollback", version=2)
    assert vault.serve(sharing.lenders) == []
    vault.run("persona.edit", text="---\nreads_from: Mira\n---\nHello")
    assert vault.serve(sharing.lenders) == []


@pytest.mark.parametrize("typed", ["mira", "[Mira, ghost]", "ghost、Mira", "Mira，default", "\n  - Mira\n  - {a: b}"])
def test_sharing_can_be_typed_by_hand(vault, cat, typed):
    edit_by_hand(vault, vault.path / "personas/default/persona.md", lambda _: f"---\nreads_from: {typed}\n---\n")

    assert vault.serve(sharing.lenders) == ["Mira"]


def test_a_name_of_no_persona_is_flagged_and_opens_no_later_one(vault):
    edit_by_hand(vault, vault.path / "personas/default/persona.md", lambda _: "---\nreads_from: Lin\n---\n")
    assert "Lin" in vault.serve(personas.warnings)[0]

    vault.run("persona.create", name="Lin")

    assert vault.serve(sharing.lenders) == []


def test_a_share_rests_while_its_persona_is_removed(vault, cat):
    vault.run("persona.share", name="Mira", reader="default")

    vault.run("persona.remove", name="Mira")
    assert (vault.serve(sharing.lenders), vault.serve(personas.warnings)) == ([], [])
    vault.run("persona.restore", name="Mira")
    assert vault.serve(sharing.lenders) == ["Mira"]
