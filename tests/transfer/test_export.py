"""Export, and the way back in."""

import json
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.transfer import entries, owners_files, places
from support.vaults import edit_by_hand, files_holding, texts

import nianlun
from nianlun import NianlunError
from nianlun.model.entry import MEMORY_KINDS


def contents(vault, copying=frozenset()):
    """All that makes two vaults equal. A hand-typed line gains a stamp on the way, and so a revision."""
    rows = vault.engine.store.catalog.where("1 ORDER BY persona, id")
    stamped = {row.path for row in rows if row.entry.id.startswith("h")} | {"nianlun.toml"} | copying
    files = {name: data for name, data in owners_files(vault).items() if name not in stamped}
    return [(row.path, replace(row.entry, rev="", parent="")) for row in rows], files, vault.run("settings.list")


def moved(vault, other, folder):
    return other.import_path(vault.run("export", path=str(folder)).path)


TEXT = st.lists(
    st.sampled_from(["住在", "上海", "北京", "不", "3", "cat ", "\n", "-->", "## ", "---", "🎉", "&#10;", "\r"]),
    min_size=1,
    max_size=4,
).map("".join)


def step(vault, action, text, number):
    def some():
        found = vault.engine.store.catalog.select(persona)
        return found[number % len(found)].id

    persona, run = vault.run("settings.list")["persona"], vault.run
    kind, folder = MEMORY_KINDS[number % len(MEMORY_KINDS)], vault.path / "personas" / persona
    if action in {"replace", "archive", "link", "erase"} and not vault.engine.store.catalog.select(persona):
        action = "remember"
    typed = ["core.md", "days/2026/01/2026-01-02.md", "memories/fact/mine.md", "inbox.md"][number % 4]
    {
        "remember": lambda: vault.remember(text, kind, at=f"2026-0{1 + number % 9}-01T23:30+00:00"),
        "conflict": lambda: [vault.remember(f"用户住在{city}", "user") for city in ("上海", "北京")],
        "promise": lambda: vault.remember(text, due="2027-03-01", on="农历八月十二"),
        "replace": lambda: vault.remember(text, replaces=some()),
        "archive": lambda: vault.archive(some()),
        "erase": lambda: vault.erase(some()),
        "link": lambda: run("link", id=vault.remember(text).id, to=some(), type="cause"),
        "propose": lambda: vault.chat("a").run("remember", text=text, kind="rule"),
        "suggest": lambda: vault.chat("a").run("persona.edit", tone=text),
        "note": lambda: run("note.add", text=text, why=text),
        "judgment": lambda: run("judgment.add", claim=text),
        "handoff": lambda: run("handoff.write", text=text),
        "persona": lambda: [
            run("persona.create", name=f"人{number}", text=text),
            run("persona.switch", name=f"人{number}"),
        ],
        "remove": lambda: [run("persona.create", name="旧", copy_profile=True), run("persona.remove", name="旧")],
        "edit": lambda: run("persona.edit", character=text),
        "skill": lambda: run("skill.save", name=f"s{number}", text=text),
        "anchor": lambda: run("anchor.write", name="you", text=text),
        "private": lambda: run("private.write", path=f"a/{number}.txt", text=text),
        "setting": lambda: run("settings.set", name="core.keep", value=number),
        "by hand": lambda: edit_by_hand(vault, folder / typed, lambda old: f"{old}\n一段话\n\n- {text}\n"),
        "undo": vault.undo,
    }[action]()


ACTIONS = [
    *("remember", "conflict", "promise", "replace", "archive", "erase", "link", "propose", "suggest", "note"),
    *("judgment", "handoff", "persona", "remove", "edit", "skill", "anchor", "private", "setting", "undo"),
]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from([*ACTIONS, "by hand", "by hand"]), TEXT, st.integers(0, 11)), min_size=4, max_size=14
    )
)
def test_an_export_imported_into_an_empty_vault_gives_an_equal_vault(tmp_path, clock, steps):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    with nianlun.open(folder / "a", now=clock) as vault, nianlun.open(folder / "b", now=clock) as other:
        for one in steps:
            with suppress(NianlunError):
                step(vault, *one)
        clock.advance(hours=1)

        report = moved(vault, other, folder)

        copying = {path for (path,) in vault.engine.store.catalog.rows("SELECT path FROM copies")}
        assert contents(other, copying) == contents(vault, copying)
        assert report.skipped == report.left_out == ()
        other.engine.store.rebuild()
        assert contents(other, copying) == contents(vault, copying)


def test_every_sample_survives_the_round_trip_and_is_not_imported_again(vault, other_vault, samples, weave, tmp_path):
    sources = [samples / "buwang/store", samples / "cyrene/store", samples / "selfmem/store", weave(15)]
    for source in sources:
        vault.import_path(source)
    vault.run("inbox.reject", ids=["all"])

    moved(vault, other_vault, tmp_path)

    assert owners_files(other_vault) == owners_files(vault)
    assert [(report.saved, report.pending) for report in map(other_vault.import_path, sources)] == [(0, 0)] * 4


def test_prose_pictures_versions_and_erasures_travel_too(vault, other_vault, tmp_path, jsonl, clock):
    edit_by_hand(vault, vault.path / "personas/default/core.md", lambda _: "# 约定\r\n\r\n我的批注\r\n- 不喝冰的\r\n")
    picture = vault.path / "personas/default/private/free/猫.png"
    picture.parent.mkdir(parents=True)
    picture.write_bytes(b"\x00a\x00\xd8\xff")
    for character in ("第一版", "第二版"):
        vault.run("persona.edit", character=character)
    vault.erase(vault.remember("我以前住在槐树巷").id)
    clock.advance(minutes=1)

    moved(vault, other_vault, tmp_path)

    assert contents(other_vault) == contents(vault)
    assert "我的批注\r\n- 不喝冰的 <!--".encode() in owners_files(other_vault)["personas/default/core.md"]
    assert other_vault.run("persona.versions")[1] == vault.run("persona.versions")[1]
    assert other_vault.import_path(jsonl({"text": "我以前住在槐树巷"})).saved == 0
    other_vault.undo()
    assert other_vault.memories() == []


def test_an_export_merges_into_a_vault_in_use_through_the_gate(vault, other_vault, tmp_path):
    old = vault.remember("例会在周三")
    vault.remember("例会改到线上", replaces=old.id)
    vault.remember("用户住在北京", "user")
    vault.remember("周五不开会")
    vault.run("settings.set", name="undo_days", value=5)
    other_vault.remember("用户住在上海", "user")
    other_vault.remember("周五不开会")

    report = moved(vault, other_vault, tmp_path)

    assert (report.saved, report.pending, report.duplicates) == (2, 1, 1)
    found = entries(other_vault)
    assert (found["用户住在上海"].state, found["例会在周三"].replaced_by) == ("active", found["例会改到线上"].id)
    assert other_vault.run("settings.list")["undo_days"] == 30


def test_an_older_export_does_not_bring_back_what_was_erased_or_archived_since(vault, tmp_path):
    erased, archived = vault.remember("我以前住在槐树巷"), vault.remember("书店周一休息")
    path = vault.run("export", path=str(tmp_path)).path
    vault.erase(erased.id)
    vault.archive(archived.id)

    assert vault.import_path(path).saved == 0
    assert vault.memories() == [] and files_holding("槐树巷", vault.path) == []


def test_settings_that_send_data_elsewhere_are_never_adopted(vault, other_vault, tmp_path):
    for name, value in {"night.endpoint": "http://127.0.0.1:9/v1", "mirror.on": True, "mode": "review"}.items():
        vault.run("settings.set", name=name, value=value)

    moved(vault, other_vault, tmp_path)

    adopted = other_vault.run("settings.list")
    assert (adopted["night.endpoint"], adopted["mirror.on"], adopted["mode"]) == ("", False, "review")


def test_another_vaults_folder_imports_like_its_export(vault, other_vault):
    vault.remember("周五不开会", "core")

    other_vault.import_path(vault.path)

    assert contents(other_vault) == contents(vault)


def test_the_plain_export_is_the_exchange_format(vault, other_vault, jsonl, tmp_path):
    line = {"text": "两\n行", "kind": "conversation", "at": "2026-05-01T23:30:00+08:00", "ref": "r", "speaker": "我"}
    vault.import_path(jsonl(line))
    vault.archive(vault.remember("封存的").id)

    path = vault.run("export", path=str(tmp_path / "out.jsonl"), plain=True).path

    assert json.loads(Path(path).read_bytes()) == line
    other_vault.import_path(path)
    assert texts(other_vault.memories()) == ["两\n行"]


def test_an_export_overwrites_nothing_and_stays_out_of_the_vault(vault, tmp_path):
    (tmp_path / "taken.zip").write_bytes(b"mine")

    for path, cause in (
        (tmp_path / "taken.zip", "exists"),
        (tmp_path / "taken.zip/a.zip", "taken.zip already"),
        (tmp_path / ("长" * 300), "Could not export"),
        (vault.path / "a.zip", "inside"),
        (tmp_path / "a.jsonl", "zip"),
    ):
        with pytest.raises(NianlunError, match=cause):
            vault.run("export", path=str(path))
    assert (tmp_path / "taken.zip").read_bytes() == b"mine"


def test_a_path_that_ends_in_a_slash_is_a_folder(vault, tmp_path):
    vault.run("export", path=f"{tmp_path}/我的 导出/")

    assert [path.suffix for path in (tmp_path / "我的 导出").iterdir()] == [".zip"]


def test_a_failed_export_leaves_no_file(vault, tmp_path):
    def fail(*_):
        raise OSError(28, "No space left on device")

    with pytest.raises(NianlunError, match="No space"):
        vault.perform("export", {"path": str(tmp_path / "out/a.zip")}, progress=fail)
    assert list((tmp_path / "out").iterdir()) == []


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_a_zip_writes_nowhere_but_in_the_owners_part_of_the_vault(vault, tmp_path):
    outside = ["personas/a/../../../out.md", "/root.md", "personas/a/..\\..\\b.md"]
    ours = [".nianlun/staging/plan.json"]
    files = {"nianlun.toml": "", "personas/a/core.md": "- 好的一条\n", **dict.fromkeys(outside + ours, "[]")}

    report = vault.import_path(zipped(tmp_path / "a.zip", files))

    assert places(report.skipped) == sorted((name, 0) for name in outside)
    assert set(owners_files(vault)) == {"nianlun.toml", "personas/a/core.md"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (lambda: {"nianlun.toml": "", "personas/a/core.md": bytes(65 * 2**20)}, "would unpack to more than"),
        (lambda: {"notes/a.md": "hi"}, "Unpack it"),
        (lambda: {"nianlun.toml": "format = 99"}, "Upgrade"),
    ],
)
def test_a_zip_that_cannot_be_imported_gets_its_cause(vault, tmp_path, files, cause):
    with pytest.raises(NianlunError, match=cause):
        vault.import_path(zipped(tmp_path / "a.zip", files()))


@pytest.mark.parametrize("way", ["export", "folder"])
def test_a_line_copied_with_its_id_and_then_edited_is_a_memory_of_its_own(vault, other_vault, tmp_path, way):
    vault.remember("周五不开会", "core")
    core = vault.path / "personas/default/core.md"
    edit_by_hand(vault, core, lambda text: text + text.splitlines(True)[-1].replace("周五不开会", "不喝冰的"))

    moved(vault, other_vault, tmp_path) if way == "export" else other_vault.import_path(vault.path)

    assert texts(other_vault.memories()) == ["周五不开会", "不喝冰的"]
