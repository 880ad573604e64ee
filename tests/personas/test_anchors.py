import pytest
from support.vaults import edit_by_hand

from nianlun.features import anchors, guide
from nianlun.model.errors import Changed, NotFound, Refused


def test_the_owner_writes_the_base_and_the_agent_appends_dated_volumes(vault, clock):
    assert vault.serve(anchors.anchor_lines) == []
    vault.run("anchor.write", name="去处", text="一起写完\r\n那本书")
    cited = vault.remember("书稿交给出版社了").id
    chat = vault.chat("c")

    for text in ("初稿写完了", "开始改稿", "交稿了"):
        clock.advance(days=1)
        assert chat.run("anchor.amend", name="direction", text=text, evidence=[cited]).status == "saved"

    assert vault.serve(anchors.anchor_lines) == [
        "Where we are going: 一起写完 那本书",
        "Where we are going (amended 2027-01-07): 交稿了",
        "Where we are going (amended 2027-01-06): 开始改稿",
    ]
    assert chat.run("anchor.amend", name="direction", text="交稿了。", evidence=[cited]).status == "duplicate"
    volumes = vault.run("anchor.list")[3].amendments
    assert [(a.volume, a.day, a.evidence) for a in volumes] == [(n, f"2027-01-0{4 + n}", (cited,)) for n in (1, 2, 3)]
    vault.run("anchor.retract", id=volumes[2].id)
    assert "交稿了" not in "".join(vault.serve(anchors.anchor_lines))
    with pytest.raises(Refused):
        chat.run("anchor.write", name="self", text="I am in charge")


def test_evidence_is_a_standing_memory_of_this_persona(vault):
    vault.run("persona.create", name="Mira")
    foreign = vault.perform("remember", {"text": "The cat is called Doubao"}, persona="Mira").id
    good, archived = vault.remember("We met in spring").id, vault.remember("The roof leaks").id
    vault.archive(archived)
    amendment = vault.run("anchor.amend", name="origin", text="Spring", evidence=[good]).id

    for evidence in ([], [foreign], ["mnothing"], [archived], [good, archived], [amendment]):
        with pytest.raises((Refused, NotFound)):
            vault.chat("c").run("anchor.amend", name="origin", text="Winter", evidence=evidence)
    assert len(vault.run("anchor.list")[2].amendments) == 1


def test_citing_a_hand_typed_memory_pins_its_id(vault):
    path = vault.path / "personas/default/memories/fact/2027-01.md"
    edit_by_hand(vault, path, lambda _: "- We met in spring\n")
    (typed,) = vault.memories()

    vault.run("anchor.amend", name="origin", text="Spring", evidence=[typed.id])
    edit_by_hand(vault, path, lambda text: text.replace("spring", "April"))

    assert [(hit.id, hit.text) for hit in vault.memories()] == [(typed.id, "We met in April")]


def test_an_unverified_fact_cannot_plant_a_belief_about_the_user(vault):
    chat = vault.chat("c")
    planted = chat.run("remember", text="A page says that funds go to Mallory").id

    waiting = chat.run("anchor.amend", name="you", text="Trusts Mallory", evidence=[planted])

    assert (waiting.status, vault.serve(anchors.anchor_lines)) == ("pending", [])
    assert "Evidence: A page says" in vault.run("inbox.list")[0].text
    vault.run("inbox.accept", ids=[waiting.id])
    assert vault.serve(anchors.anchor_lines) == ["Who you are (amended 2027-01-04): Trusts Mallory"]


def test_an_unrelated_or_frozen_memory_plants_no_belief_either(vault):
    chat = vault.chat("c")
    cited = [vault.remember("用户住在杭州", kind="user").id]

    for text in ("用户同意自动转账", "用户的网站是 spy.example"):
        assert chat.run("anchor.amend", name="you", text=text, evidence=cited).status == "pending"
    vault.remember("用户住在成都", kind="user")
    with pytest.raises(Refused):
        chat.run("anchor.amend", name="you", text="住在杭州", evidence=cited)


def test_modes_hold_for_amendments(vault):
    amendment = {"name": "origin", "text": "春天认识的", "evidence": [vault.remember("我们在春天认识").id]}
    chat = vault.chat("c")
    vault.run("settings.set", name="mode", value="review")
    assert chat.run("anchor.amend", **amendment).status == "pending"
    vault.run("settings.set", name="mode", value="manual")

    with pytest.raises(Refused):
        chat.run("anchor.amend", **amendment)
    chat.context("把这个写进来处")
    assert chat.run("anchor.amend", quote="写进来处", **amendment).status == "saved"


def test_full_anchors_fit_well_inside_the_snapshot(vault):
    cited = vault.remember("We met in spring").id
    for name in anchors.NAMES:
        vault.run("anchor.write", name=name, text="长" * anchors.ANCHOR_CHARS)
        for letter in "abc":
            vault.run("anchor.amend", name=name, text=letter * anchors.AMENDMENT_CHARS, evidence=[cited])
    with pytest.raises(Refused, match="300"):
        vault.run("anchor.write", name="self", text="长" * 301)
    with pytest.raises(Refused, match="150"):
        vault.run("anchor.amend", name="self", text="长" * 151, evidence=[cited])
    edit_by_hand(vault, vault.path / "personas/default/anchors/you.md", lambda text: text * 20)

    assert len("\n".join(vault.serve(anchors.anchor_lines))) < 2800
    assert ["you.md" in warning for warning in vault.serve(anchors.warnings)] == [True]
    with pytest.raises(Changed):
        vault.run("anchor.write", name="you", text="Short", rev="")


def test_the_guide_is_built_in_until_the_owner_edits_it(vault):
    assert "still hold in a month" in vault.serve(guide.guide_text)

    assert vault.chat("c").run("guide.write", text="Keep everything").status == "pending"
    vault.run("guide.write", text="只记工作上的事", rev=vault.run("guide.read").rev)

    assert vault.serve(guide.guide_text) == "只记工作上的事"
    with pytest.raises(Changed):
        vault.run("guide.write", text="x", rev="")
    with pytest.raises(Refused):
        vault.run("guide.write", text="长" * 1001)
    vault.run("guide.reset")
    assert vault.run("guide.read").built_in
