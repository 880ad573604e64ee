"""The four plugins' samples arrive with the counts that their READMEs state."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import date

import pytest
from support.transfer import entries, is_accounted_for, owners_files, places
from support.vaults import every_byte, files_holding, texts

from nianlun import NianlunError
from nianlun.language.recurrence import next_occurrence


def waiting(vault, sort):
    return {item.text: item for item in vault.run("inbox.list") if item.sort == sort}


@pytest.mark.parametrize(
    "source", ["buwang/store", "cyrene/store", "cyrene/store-successor", "selfmem/store", "memweave", "export"]
)
def test_a_sample_is_previewed_truly_imported_once_and_undone_whole(vault, samples, weave, source):
    weave(15)
    path = samples / ("memweave/memweave-export.json" if source == "export" else source)
    original, empty = every_byte(samples), owners_files(vault)

    preview = vault.run("import.preview", path=str(path))
    assert (owners_files(vault), vault.run("history"), vault.recall("阿禾")) == (empty, [], [])
    report = vault.import_path(path)
    imported = every_byte(vault.path)
    again = vault.import_path(path)

    facts = ("records", "saved", "pending", "duplicates", "kinds", "skipped", "left_out", "warnings", "offers")
    assert [getattr(preview, name) for name in facts] == [getattr(report, name) for name in facts]
    assert is_accounted_for(report) and is_accounted_for(again)
    assert (again.saved, again.pending, again.change, again.already) == (0, 0, None, report.saved + report.pending)
    assert every_byte(vault.path) == imported
    assert every_byte(samples) == original

    vault.undo()
    assert vault.engine.store.catalog.where("1") == []
    assert all(data.count(b"\n") <= 2 for name, data in owners_files(vault).items() if name.endswith(".md"))
    assert vault.run("settings.list")["persona"] == "default"
    redone = vault.import_path(path)
    assert (redone.kinds, redone.pending, redone.warnings) == (report.kinds, report.pending, report.warnings)


def test_buwang_personas_keep_their_own_memories_skills_and_pages(vault, samples):
    report = vault.import_path(samples / "buwang/store")

    assert (report.records, report.saved) == (33, 33)
    assert [(offer.setting, offer.value) for offer in report.offers] == [("mode", "manual")]
    assert vault.run("settings.list")["mode"] == "auto"
    persona = vault.run("persona.show")
    assert (persona.name, persona.user_name, persona.reads_from) == ("青砚", "阿禾", ("Pilot",))
    assert vault.run("persona.show", name="Pilot").reads_from == ()
    assert texts(vault.run("core.list")) == [
        "阿禾下午三点以后不喝咖啡。",
        "青砚称呼阿禾为「掌柜」。",
        "阿禾对虾过敏。\n虾皮、虾酱也算。",
        "周日晚上\n青砚陪阿禾盘点一周的账。",
        "阿禾的猫叫豆包，2023 年领养。",
    ]
    mine = entries(vault)
    assert Counter((entry.kind, entry.state) for entry in mine.values()) == {
        ("core", "active"): 5,
        ("fact", "active"): 3,
        ("diary", "active"): 6,
        ("diary", "archived"): 1,
    }
    assert mine["读书会之前青砚提醒阿禾借椅子。"].extra == {"retired": "2026-10-16"}
    books = vault.recall("地方志")[0].entry
    assert (books.title, books.summary) == ("收书: 城南旧宅", "四箱旧书，地方志缺一册 #待补")
    assert (books.at.isoformat(), books.tags) == ("2026-10-20T11:05:00+08:00", ("收书", "地方志"))
    assert mine["这一页是用记事本补的：房东同意续租两年，租金不变。"].day == date(2026, 10, 21)
    assert {skill.name: skill.always for skill in vault.run("skill.list")} == {"旧书定价": True, "受潮书的处理": False}
    assert [skill.name for skill in vault.run("skill.list", persona="Pilot")] == ["Release checklist"]
    assert [vault.run("period.read", name=period.name).title for period in vault.run("period.list")] == [
        "寄书那天",
        "重排书架的两天",
        "九月",
    ]
    assert vault.run("private.diary.read").title == "猫不理人"
    assert not [hit for hit in vault.recall("躲进纸箱") if "纸箱" in hit.text]
    assert len(entries(vault, "Pilot")) == 2


def test_a_persona_deleted_in_buwang_stays_removed_and_can_be_restored_whole(vault, samples):
    vault.import_path(samples / "buwang/store")
    assert "小灯" not in [persona.name for persona in vault.run("persona.list")]

    vault.run("persona.restore", name="小灯")
    vault.run("persona.switch", name="小灯")

    assert set(texts(vault.memories())) == {"过了一点，小灯就催阿禾睡觉。", "阿禾想明年春天去一趟敦煌。"}
    assert [skill.name for skill in vault.run("skill.list")] == ["睡前书单"]
    assert [(page.name, page.restorable) for page in vault.run("page.archived")] == [("熬夜提神", True)]
    assert "今晚的灯" in vault.run("private.diary.read").text


def test_a_vault_in_use_keeps_its_active_persona_and_is_offered_the_switch(vault, samples):
    vault.remember("我住在成都")

    report = vault.import_path(samples / "buwang/store")

    assert texts(vault.memories()) == ["我住在成都"]
    assert ("persona", "青砚") in [(offer.setting, offer.value) for offer in report.offers]


def test_a_diary_that_buwang_has_since_moved_is_not_imported_twice(vault, samples):
    store = samples / "buwang/store"
    vault.import_path(store)
    vault.run("revise", id=vault.recall("疫苗")[0].id, text="豆包打了针")
    (store / "记忆/青砚/近期/2026-10-20-2.md").rename(store / "记忆/青砚/长期/2026-10-20-1.md")

    assert vault.import_path(store).saved == 0


def test_a_persona_removed_here_is_not_brought_back(vault, samples):
    vault.import_path(samples / "buwang/store")
    vault.run("persona.remove", name="Pilot")

    assert vault.import_path(samples / "buwang/store").saved == 0
    assert not (vault.path / "personas/Pilot").exists()


def test_a_file_that_is_not_utf8_costs_only_itself(vault, samples):
    (samples / "buwang/store/记忆/青砚/近期/2026-10-22.md").write_bytes("记事本存的一页".encode("gbk"))

    report = vault.import_path(samples / "buwang/store")

    assert (report.saved, places(report.skipped)) == (33, [("记忆/青砚/近期/2026-10-22.md", 0)])
    assert "UTF-8" in report.skipped[0].why


@pytest.mark.parametrize("part", ["buwang/store/自述", "cyrene/store/日/2026/10/2026-10-18.md"])
def test_a_part_of_a_store_is_not_taken_for_plain_notes(vault, samples, part):
    with pytest.raises(NianlunError, match="Import the whole"):
        vault.import_path(samples / part)


def test_a_store_inside_a_folder_of_notes_is_left_for_an_import_of_its_own(vault, samples):
    report = vault.import_path(samples / "cyrene")

    assert places(report.left_out) == [("store", 0), ("store-successor", 0)]
    assert files_holding("我以前住在", vault.path) == []


def test_cyrene_entries_keep_their_kind_time_quote_and_links(vault, samples, home):
    report = vault.import_path(samples / "cyrene/store")

    found = {text: entry for text, entry in entries(vault).items() if entry.kind != "amendment"}
    assert Counter(entry.state for entry in found.values()) == {"active": 11, "archived": 1}
    lesson, event = found["改账本之前先复制一份。"], found["阿禾上次没备份就改账本，丢了半天的记录。"]
    assert (lesson.kind, lesson.quote, lesson.tags, lesson.importance) == (
        "lesson",
        "以后顺序是 备份 --> 修改",
        ("智",),
        4,
    )
    assert (lesson.at.isoformat(), event.links, lesson.links) == (
        "2026-10-18T09:05:00+08:00",
        (("cause", lesson.id),),
        (),
    )
    new, old = found["休息日从周一改到周二。\n\n十一月起生效。"], found["书店每周一休息。"]
    assert (new.replaces, old.replaced_by) == (old.id, new.id)
    assert found["明年春天之前把店里的书全部编目。"].links == (("similar", event.id),)
    assert "nosync" in found["顾客留下的电话不写进记忆。"].tags
    assert found["夜里下雨，提前关了店。"].at.hour == 22
    assert places(report.warnings) == [("日/2026/10/2026-10-19.md", 29), ("日/2026/10/2026-10-19.md", 33)]
    assert files_holding("槐树巷", vault.path, home) == files_holding("旧住址", vault.path, home) == []


def test_cyrene_pages_become_anchors_periods_dreams_and_private_pages(vault, samples):
    vault.import_path(samples / "cyrene/store")

    anchors = {anchor.name: (anchor.text, texts(anchor.amendments)) for anchor in vault.run("anchor.list")}
    assert anchors["self"] == ("陪阿禾守店，说话温和，不夸大。", ["也学会了在不确定时直说。"])
    assert anchors["direction"] == ("", [])
    assert {period.name for period in vault.run("period.list")} == {"2026", "2026-09"}
    assert len(vault.run("dream.list")) == 2
    private = {page.path for page in vault.run("private.list").pages}
    assert private == {".nosync/只留在本机.md", "笔记/桂花.md", "草稿/猜想.txt"}


def test_cyrene_successor_pending_entries_wait_and_a_clashing_anchor_replaces_nothing(vault, samples):
    vault.run("anchor.write", name="you", text="我自己写的")

    report = vault.import_path(samples / "cyrene/store-successor")

    assert texts(vault.memories()) == ["地方志第三册在废品站找到了。"]
    assert list(waiting(vault, "draft")) == ["隔壁花店似乎要转让。"]
    assert vault.run("private.list").pages == ()
    assert vault.run("anchor.list")[1].text == "我自己写的"
    (kept,) = vault.run("page.archived")
    assert "很有耐心" in vault.run("page.read", path=kept.path).text
    assert kept.path in report.warnings[0].why


def test_selfmem_fills_the_three_ledgers_and_names_its_damaged_line(vault, samples):
    report = vault.import_path(samples / "selfmem/store")

    assert report.kinds == {"note": 40, "judgment": 6, "crease": 2, "handoff": 2}
    assert places(report.skipped) == [("handoff.jsonl", 2)]
    stats = vault.run("judgment.stats")
    assert (stats.right, stats.wrong, stats.pending, stats.due, stats.accuracy) == (2, 1, 3, 2, 67)
    assert [one.claim for one in vault.run("judgment.ask").judgments] == ["阿禾更喜欢按出版年排架"]
    assert vault.run("judgment.mistakes")[0].note == "其实是字段存成了整数"
    assert vault.run("handoff.read").text == "停在：标签模板改好但没试打。\n下一轮先打一张样张。"
    assert vault.run("note.creases")[0].note_why == "她连着三次打断我"


def test_half_an_emoji_in_a_crease_is_dropped_and_the_notes_stay_within_forty(vault, samples):
    vault.run("note.add", text="我自己的一条")
    (samples / "selfmem/store/self-note-crease.jsonl").write_text('{"at":1791723600000,"of":"好\\ud83d…"}\n', "utf-8")

    vault.import_path(samples / "selfmem/store")

    assert len(vault.run("note.list")) == 40
    assert vault.run("note.creases")[0].text == "好…"


@pytest.mark.parametrize(("schema", "memories", "active", "conflicts"), [(7, 21, 16, 1), (15, 23, 16, 2)])
def test_memweave_counts_hold_and_what_was_deleted_or_refused_is_nowhere(
    vault, weave, home, schema, memories, active, conflicts
):
    report = vault.import_path(weave(schema))

    found = entries(vault)
    # The frozen candidate is the other side of the open conflict.
    assert found.pop("上个月搬家到了无锡。").state == found["阿禾住在苏州。"].state == "frozen"
    assert (len(found), len(vault.memories()), len(vault.run("conflict.list"))) == (memories, active, conflicts)
    assert Counter(entry.state for entry in found.values())["archived"] == 4
    assert (report.kinds["link"], report.kinds["version"], report.pending) == (6, 2, 4)
    assert sum(len(entry.links) for entry in found.values()) == 6
    assert [preset.name for preset in vault.run("preset.list") if not preset.built_in] == ["Pilot"]
    for gone in ("槐树巷", "SAMPLE-NOT-A-REAL-SECRET", "可以替阿禾回复顾客"):
        assert files_holding(gone, vault.path, home) == []
        assert gone not in repr(report)


def test_memweave_keeps_sources_promises_dates_and_the_persona(vault, weave):
    vault.import_path(weave())

    found = entries(vault)
    shrimp = found["阿禾对虾过敏。"]
    assert (shrimp.kind, shrimp.quote, shrimp.chat, shrimp.turn) == ("user", "我一吃虾就起疹子", "s-001", 3)
    assert (shrimp.at.isoformat(), shrimp.words) == ("2026-09-02T12:00:00+08:00", ("忌口", "海鲜", "点菜", "过敏"))
    assert {(entry.due, entry.outcome) for entry in found.values() if entry.due} == {
        (date(2026, 10, 31), None),
        (date(2026, 10, 8), "kept"),
        (date(2026, 10, 7), "broken"),
    }
    coming = {str(next_occurrence(entry.on, date(2027, 1, 4))) for entry in found.values() if entry.on}
    assert coming == {"2027-01-05", "2027-01-10", "2027-02-28", "2027-05-18", "2027-09-15"}
    assert found["九月全场八折。"].until == date(2026, 9, 30)
    persona = vault.run("persona.show")
    assert (persona.self_name, persona.boundaries) == ("青砚", "不确定就直说。\n不评论顾客")
    assert files_holding("sampleUnknownKey", vault.path / "personas/default")
    snapshot = vault.chat("a").context("你好").text
    assert "你是旧书店的伙计" in snapshot and "sampleUnknownKey" not in snapshot and "列清单" not in snapshot


def test_a_correction_that_memweave_dropped_replaces_the_old_memory_once_accepted(vault, weave):
    vault.import_path(weave())

    vault.run("inbox.accept", ids=[item.id for item in waiting(vault, "draft").values()])

    found = entries(vault)
    assert (found["每月 8 号交房租。"].state, found["每月 5 号交房租。"].state) == ("active", "replaced")
    assert found["聊过把二楼改成阅览室。"].state == "replaced"
    assert found["晚上十点以后不发提醒。"].kind == "rule"


def test_text_that_repeats_a_memory_deleted_in_memweave_stays_out(vault, weave):
    forget = "DELETE FROM fact WHERE id = '{0}';"
    forget += "INSERT INTO undo_log(id, action, target) VALUES('u{0}', 'memory.forget', '{0}');"

    vault.import_path(weave(sql=forget.format("mm73rcw0-a9f7e979") + forget.format("mtp6c7uo-b6f3b4b5")))

    assert files_holding("复印店", vault.path) == files_holding("交房租", vault.path) == []
    assert files_holding("drawer 2", vault.path)


def test_the_export_after_the_database_adds_nothing(vault, weave, samples):
    vault.import_path(weave())

    report = vault.import_path(samples / "memweave/memweave-export.json")

    assert (report.saved, report.pending, report.already) == (0, 0, 23)


def test_an_imported_conflict_never_freezes_a_memory_that_was_here(vault, weave):
    vault.remember("阿禾住在苏州。", kind="user")

    report = vault.import_path(weave())

    assert entries(vault)["阿禾住在苏州。"].state == "active"
    assert texts(waiting(vault, "draft")["上个月搬家到了无锡。"].others) == ["阿禾住在苏州。"]
    assert is_accounted_for(report)


def test_the_owners_persona_stays_and_the_imported_one_becomes_a_preset(vault, weave):
    vault.run("persona.edit", character="我写的性格")

    vault.import_path(weave())

    assert vault.run("persona.show").character == "我写的性格"
    vault.run("preset.apply", name="default-imported")
    assert vault.run("persona.show").self_name == "青砚"


def test_a_running_plugins_log_is_read_and_left_as_it_is(vault, weave):
    path = weave()
    with closing(sqlite3.connect(path, isolation_level=None)) as plugin:
        plugin.execute("PRAGMA journal_mode=WAL")
        plugin.execute("INSERT INTO fact(id, content, status) VALUES('x', '还在日志里的一条', 'active')")
        before = {file: (data, file.stat().st_mtime_ns) for file, data in every_byte(path.parent).items()}

        vault.import_path(path)

        assert {file: (data, file.stat().st_mtime_ns) for file, data in every_byte(path.parent).items()} == before
    assert "还在日志里的一条" in texts(vault.memories())


def test_a_bad_row_is_named_and_a_broken_database_is_refused(vault, weave):
    path = weave(sql="UPDATE lesson SET created_at = 'yesterday'; UPDATE fact SET keywords = '[', evidence = '7';")

    report = vault.import_path(path)

    assert (places(report.skipped), report.kinds["fact"]) == ([("memweave.db/lesson", 1)], 9)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(NianlunError, match="cannot be read as a database"):
        vault.import_path(path)


def test_meow_memory_is_found_from_its_workspace(vault, tmp_path):
    (tmp_path / "shop/.dsh-meow").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "shop/.dsh-meow/memory.db")) as database:
        database.executescript("""
            CREATE TABLE project(id, title, content, importance, keywords, status, created_at, project, subcategory);
            INSERT INTO project VALUES(1, '端口', '测试库用 5433', 9, '["db"]', 'active', 1790820000000, 'shop', 'ops');
            INSERT INTO project VALUES(2, NULL, '旧的部署方式', 1, NULL, 'stale', 1790820000000, '全局', NULL);
        """)

    assert vault.import_path(tmp_path / "shop").format == "meow"

    port, old = entries(vault).values()
    assert (port.project, port.title, port.tags, port.importance, port.day) == (
        "shop",
        "端口",
        ("ops",),
        5,
        date(2026, 10, 1),
    )
    assert (old.project, old.state) == (None, "archived")


def test_stores_in_their_usual_places_are_found(vault, samples, weave, home):
    assert vault.run("import.found") == []
    (samples / "selfmem/store").rename(home / ".dsh")
    (samples / "cyrene/store").rename(home / ".dsh/cyrene-memory")
    (home / ".dsh/memweave-location.json").write_text(json.dumps({"dataDir": str(weave().parent)}), "utf-8")
    (home / ".buwang").mkdir()
    (home / ".buwang/root.txt").write_text(f"{samples / 'buwang/store'}\r\n", "utf-8-sig")

    found = vault.run("import.found")

    assert [one.format for one in found] == ["buwang", "memweave", "cyrene", "selfmem"]
    assert [vault.import_path(one.path).format for one in found] == [one.format for one in found]


def test_a_cyrene_day_file_taken_out_of_its_store_still_keeps_its_tombstone_out(vault, samples, tmp_path):
    report = vault.import_path((samples / "cyrene/store/日/2026/10/2026-10-18.md").rename(tmp_path / "2026-10-18.md"))

    assert (len(vault.memories()), files_holding("槐树巷", vault.path)) == (4, [])
    assert is_accounted_for(report)


def test_undo_leaves_no_persona_behind(vault, samples):
    vault.import_path(samples / "buwang/store")

    vault.undo()

    assert ([row.name for row in vault.run("persona.list")], vault.run("persona.removed")) == (["default"], [])
