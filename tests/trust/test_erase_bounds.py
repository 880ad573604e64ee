"""Erasure takes all that the owner chose and nothing else, however it is disturbed."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.vaults import edit_by_hand, every_byte, file_of, files_holding, texts

import nianlun
from nianlun.model.entry import MEMORY_KINDS
from nianlun.store import files

TEXT = "用户在瑞金医院确诊了甲状腺结节"
INTERRUPTED = [sys.executable, Path(__file__).parents[1] / "store/interrupted.py"]


@pytest.mark.parametrize("kind", MEMORY_KINDS)
def test_every_kind_goes_with_its_other_fields(vault, tmp_path, kind):
    fields = {"title": "zqtitle", "summary": "zqsummary", "tags": ["zqtag"], "project": "app"}
    saved = vault.remember(TEXT, kind=kind, **fields)
    vault.chat("c").context("甲状腺结节怎么样了")
    vault.run("backup.create")
    vault.archive(saved.id)

    vault.erase(saved.id)

    assert [files_holding(word, tmp_path) for word in ("甲状腺结节 ", TEXT, "zqtitle", "zqsummary", "zqtag")] == [
        []
    ] * 5


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("note.add", {"text": TEXT, "why": "zqwhy"}),
        ("judgment.add", {"claim": TEXT, "why": "zqwhy", "check": "zqwhy", "days": 3}),
        ("handoff.write", {"text": TEXT, "first": "zqwhy"}),
    ],
)
def test_ledger_lines_go_too(vault, tmp_path, operation, arguments):
    vault.run(operation, **arguments)
    vault.chat("c").context("你好")
    vault.run("backup.create")

    vault.erase(vault.run("history")[0].what[0][0])

    assert files_holding(TEXT, tmp_path) + files_holding("zqwhy", tmp_path) == []


def test_a_link_of_a_replaced_chain_goes_and_the_rest_can_be_read(vault, tmp_path):
    first = vault.remember("住在杭州西湖区")
    second = vault.remember("住在成都武侯区", replaces=first.id)
    third = vault.remember("住在大理古城里", replaces=second.id)

    vault.erase(second.id)

    assert files_holding("武侯", tmp_path) == []
    assert [vault.run("read", id=saved.id).entry.state for saved in (first, third)] == ["replaced", "active"]


@pytest.mark.parametrize(("short", "other"), [("好", "用户的爱好是爬山"), ("1", "用户有 12 只猫"), ("id", "用户姓陈")])
def test_a_chance_match_of_a_short_text_loses_nothing(vault, short, other):
    chat = vault.chat("c")
    chat.context(other)
    quoted = chat.run("remember", text="有出处的一条", quote=other)
    chat.run("remember", text=other, kind="user")
    undone = vault.remember(f"{other}！", kind="diary")
    backup = vault.run("backup.create")
    vault.undo()
    dream = vault.path / "personas/default/dreams/2027-01-03.md"
    edit_by_hand(vault, dream, lambda _: other)

    vault.erase(vault.remember(short, kind="conversation").id)

    assert vault.run("read", id=quoted.id).entry.quote == other
    assert [item.text for item in vault.run("inbox.list")] == [other]
    assert dream.read_text(encoding="utf-8") == other
    assert len(files_holding(undone.id, backup.path / "personas")) == 1


def test_a_waiting_copy_and_a_copied_persona_are_named_before_they_go(vault):
    saved = vault.remember(TEXT)
    shutil.copytree(vault.path / "personas/default", vault.path / "personas/青砚")
    waiting = vault.chat("c").run("remember", text=f"听说{TEXT}，很担心他", kind="relationship")
    vault.engine.store.refresh(force=True)

    going = vault.run("erase.preview", id=saved.id).going

    assert [item.key for item in going] == [saved.id, saved.id, waiting.id]
    assert "青砚" in going[1].text


def test_a_line_that_was_copied_and_edited_outlives_its_original(vault):
    saved = vault.remember(TEXT)
    path = file_of(vault, TEXT)
    edit_by_hand(vault, path, lambda text: text + text.splitlines()[-1].replace(TEXT, "伞在门后") + "\n")

    vault.erase(saved.id)
    vault.engine.store.rebuild()

    assert texts(vault.memories()) == ["伞在门后"]


def test_a_summary_whose_title_repeated_the_words_can_still_be_read(vault):
    saved = vault.remember(TEXT)
    vault.run("period.write", when="2026-12", title=f"{TEXT}之后", summary=TEXT, text="下雪")

    vault.erase(saved.id, repeats=True)

    assert vault.run("period.read", name="2026-12").title == "(…)之后"


def test_a_backup_from_while_the_persona_was_removed_is_cleared_too(vault, tmp_path):
    vault.run("persona.create", name="青砚", character="安静")
    saved = vault.perform("remember", {"text": TEXT}, persona="青砚")
    vault.perform("skill.save", {"name": "调香", "text": "zqrecipe"}, persona="青砚")
    vault.run("persona.remove", name="青砚")
    vault.run("backup.create")
    vault.run("persona.restore", name="青砚")
    vault.run("persona.switch", name="青砚")

    vault.erase(saved.id)
    vault.run("erase.page", path="skills/调香.md")

    assert files_holding(TEXT, tmp_path) + files_holding("zqrecipe", tmp_path) == []
    assert vault.run("doctor").findings == ()


def test_a_new_page_of_an_erased_name_keeps_its_backups_once_it_is_archived(vault):
    vault.run("skill.save", name="调香", text="旧的配方")
    vault.run("erase.page", path="skills/调香.md")
    vault.run("skill.save", name="调香", text="新的配方")
    backup = vault.run("backup.create")
    vault.run("skill.archive", name="调香")

    vault.run("doctor", repair=True)

    assert len(files_holding("新的配方", backup.path / "personas")) == 1


def test_a_page_takes_its_earlier_proposals_and_leaves_those_with_the_same_headings(vault, tmp_path):
    chat = vault.chat("c")
    vault.run("settings.set", name="mode", value="review")
    first = chat.run("skill.save", name="调香", text="## The steps\nzqfirst way to do it")
    vault.run("inbox.accept", ids=[first.id])
    vault.run("skill.save", name="调香", text="## The steps\nanother way to do it")
    other = chat.run("skill.save", name="泡茶", text="## The steps\nboil the water")

    vault.run("erase.page", path="skills/调香.md")

    assert files_holding("zqfirst", tmp_path) == []
    assert [item.id for item in vault.run("inbox.list")] == [other.id]


def test_what_a_persona_had_undone_goes_with_it(vault, clock, tmp_path):
    vault.run("persona.create", name="青砚", character="安静")
    clock.advance(days=31)
    vault.perform("remember", {"text": TEXT}, persona="青砚")
    vault.undo()

    vault.run("erase.persona", name="青砚")

    assert files_holding(TEXT, tmp_path) == []


def test_the_catalog_of_an_earlier_release_and_a_cache_made_anew_are_cleared(vault, tmp_path):
    saved = vault.remember(TEXT)
    cache = vault.engine.store.cache
    shutil.rmtree(cache, ignore_errors=True)
    with nianlun.open(vault.path) as other:
        other.recall("甲状腺")
    (cache / "catalog-000000.db").write_bytes(TEXT.encode())

    vault.erase(saved.id)

    assert files_holding(TEXT, tmp_path) == []


def test_vectors_go_while_another_vault_object_holds_the_cache_open(encoder, tmp_path):
    with nianlun.open(tmp_path / "v") as vault, nianlun.open(tmp_path / "v") as other:
        saved = vault.remember(TEXT)
        assert texts(other.recall("生了什么病")) == [TEXT]
        (path,) = vault.engine.store.cache.glob("vectors-*.db")
        with closing(sqlite3.connect(path)) as database:
            ((vector,),) = database.execute("SELECT vector FROM vectors")
        vault.remember("伞在门后")

        vault.erase(saved.id)

        assert TEXT not in texts(other.recall("生了什么病"))
    assert [path for path, data in every_byte(tmp_path).items() if vector in data or TEXT.encode() in data] == []


def test_an_erasure_that_a_held_backup_stopped_is_reported_and_finished_later(vault, tmp_path, monkeypatch):
    saved = vault.remember(TEXT)
    vault.run("backup.create")
    replace = os.replace

    def held(source, target):
        if "backups" in target.parts[len(tmp_path.parts)] and target.suffix == ".md":
            raise PermissionError("held")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", held)
        patch.setattr(files, "_RETRY_PAUSES", ())
        with pytest.raises(nianlun.NianlunError, match="doctor --repair"):
            vault.erase(saved.id)
    assert "not finished" in vault.run("status").message

    vault.run("upkeep")

    assert files_holding(TEXT, tmp_path) == []
    assert vault.run("doctor").findings == ()


@pytest.mark.skipif(os.name == "nt", reason="the workers are forked")
@pytest.mark.parametrize("job", ["erase", "restore", "move"])
def test_a_kill_at_any_point_leaves_all_or_nothing(tmp_path, job):
    done = subprocess.run([*INTERRUPTED, tmp_path, job], capture_output=True, check=False)

    assert done.stderr.decode() == ""
    assert len(outcomes := done.stdout.split()) > 3
    assert outcomes[-1] == b"after"


def test_a_new_page_of_an_erased_name_outlives_the_pruning_of_its_journal(vault, clock):
    vault.run("private.write", path="桂花.md", text="旧的")
    vault.run("erase.page", path="private/free/桂花.md")
    for text in ("新的", "更新的"):
        vault.run("private.write", path="桂花.md", text=text)
    clock.advance(days=40)
    vault.run("upkeep")

    vault.run("doctor", repair=True)

    assert file_of(vault, "更新的").name == "桂花.md"
