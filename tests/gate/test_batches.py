"""Imports and night runs: many drafts in one transaction, from sources that may be out of date."""

import json
from datetime import timedelta

import pytest
from support.vaults import texts

from nianlun.features import gate
from nianlun.model.actor import Actor


def admit(vault, actor, drafts, **caller):
    def work(call):
        with call.change("batch"):
            return [gate.admit(call, gate.draft(call, **{"kind": "user", **draft})).status for draft in drafts]

    return vault.serve(work, actor=actor, **caller)


def imported(vault, *drafts):
    return admit(vault, Actor("owner", "import"), [{"text": one} if isinstance(one, str) else one for one in drafts])


def dreamt(vault, *drafts, heard=None):
    return admit(vault, Actor("agent", "night"), drafts, heard=heard or [draft["quote"] for draft in drafts])


def test_an_import_only_adds_and_a_second_run_adds_nothing(vault):
    vault.remember("用户住在杭州", kind="user")
    vault.remember("用户喜欢猫", kind="user")
    before = vault.memories()
    drafts = ["用户住在成都", "用户很喜欢猫", "用户会游泳", "用户不会游泳", "用户会游泳。"]

    assert imported(vault, *drafts) == ["pending", "duplicate", "saved", "pending", "duplicate"]
    changes = len(vault.run("history"))
    assert imported(vault, *drafts) == ["pending", "duplicate", "duplicate", "pending", "duplicate"]
    assert (vault.memories()[:2], len(vault.run("history"))) == (before, changes)


def test_an_import_keeps_a_chain_that_came_back_to_its_start(vault):
    chain = [
        {"text": "用户住在杭州", "id": "a1", "state": "replaced", "replaced_by": "a2"},
        {"text": "用户住在成都", "id": "a2", "state": "replaced", "replaces": "a1", "replaced_by": "a3"},
        {"text": "用户住在杭州", "id": "a3", "replaces": "a2"},
    ]

    assert imported(vault, *chain) == ["saved"] * 3
    assert [(hit.id, hit.entry.replaces) for hit in vault.memories()] == [("a3", "a2")]


def test_a_refusal_stops_nothing_else_in_a_batch(vault):
    assert imported(vault, "密码是hunter22", "长" * 20_001, "用户喜欢猫") == ["refused", "refused", "saved"]


def test_an_undone_import_can_be_run_again(vault):
    imported(vault, "用户喜欢猫")
    vault.undo()

    assert imported(vault, "用户喜欢猫") == ["saved"]


def archive(vault):
    vault.archive(vault.remember("用户喜欢猫", kind="user").id)


def supersede(vault):
    vault.remember("用户养狗", replaces=vault.remember("用户喜欢猫", kind="user").id)


def erase(vault):
    vault.erase(vault.remember("用户喜欢猫", kind="user").id)


def reject(vault):
    vault.run("inbox.reject", ids=[vault.chat("c").run("remember", text="用户喜欢猫", kind="user").id])


@pytest.mark.field_report(20)
@pytest.mark.parametrize("get_rid", [archive, supersede, erase, reject])
def test_what_the_owner_got_rid_of_is_not_learned_again(vault, get_rid):
    get_rid(vault)
    before = vault.memories()

    imported(vault, "用户喜欢猫")
    dreamt(vault, {"text": "用户喜欢猫", "quote": "我喜欢猫"}, {"text": "用户很喜爱猫", "quote": "我喜欢猫"})

    assert (vault.memories(), vault.run("inbox.list")) == (before, [])


@pytest.mark.field_report(20)
def test_what_the_owner_undid_is_not_dreamt_again(vault):
    draft = {"text": "用户喜欢猫", "quote": "我喜欢猫"}
    dreamt(vault, draft)
    vault.undo()

    assert dreamt(vault, draft) == ["refused"]


def test_a_night_run_checks_quotes_and_compares_its_own_drafts(vault):
    statuses = dreamt(
        vault,
        {"text": "用户住在杭州", "quote": "我住杭州"},
        {"text": "用户居住在杭州", "quote": "我住杭州"},
        {"text": "用户住在成都", "quote": "搬到成都了"},
        {"text": "用户喜欢被叫主人", "quote": "叫我主人"},
        heard=["我住杭州", "搬到成都了"],
    )

    assert (statuses, texts(vault.memories())) == (["saved", "duplicate", "saved", "pending"], ["用户住在成都"])


def test_an_old_chat_does_not_correct_a_newer_memory(vault, clock):
    vault.remember("用户住在西安", kind="user")

    statuses = dreamt(vault, {"text": "用户住在成都", "quote": "搬到成都了", "at": clock.now - timedelta(days=1)})

    assert (statuses, texts(vault.memories())) == (["pending"], ["用户住在西安"])


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("用户住在杭州", "用户住在成都"),
        ("用户的家在杭州", "用户目前定居于成都"),
        ("The user lives in Lisbon", "The user lives in Oslo"),
        ("The user works at Acme", "The user is employed by Globex"),
    ],
)
def test_a_conflict_is_found_among_thousands_that_share_its_words(vault, known, new):
    frames = [
        "用户的第{}位客户住在成都",
        "用户第{}次去成都出差",
        "The user's client {} lives in Oslo",
        "Globex order {}",
    ]
    vault.remember(known, kind="user")
    imported(vault, *(frame.format(n) for n in range(500) for frame in frames))

    assert vault.remember(new, kind="user").status == "conflict"


def test_the_end_of_a_long_import_is_still_compared_with_the_vault(vault, tmp_path):
    vault.remember("用户住在杭州")
    vault.remember("The user likes hiking")
    lines = [*(f"note {n} about topic {n % 4}" for n in range(520)), "用户住在成都", "User enjoys hiking."]
    path = tmp_path / "long.jsonl"
    path.write_text("".join(json.dumps({"text": line}) + "\n" for line in lines), encoding="utf-8")

    report = vault.import_path(path)

    assert (report.saved, report.pending, report.duplicates) == (520, 1, 1)
