"""The figures behind the Overview."""

from datetime import date

from support.panel import get, visible
from support.vaults import every_byte

from nianlun.hosts import panel


def test_activity_counts_memories_by_day_and_leaves_ledgers_and_other_personas_out(vault):
    vault.remember("Went sailing.", "diary", at="2026-03-01T10:00")
    vault.remember("Boats need paint.", at="2026-03-01T23:30")
    vault.remember("Long ago.", "diary", at="2019-05-05T10:00")
    vault.run("note.add", text="A note is no memory.")
    vault.run("persona.create", name="Other")
    vault.perform("remember", {"text": "Not ours."}, persona="Other")

    assert vault.run("overview.activity", first=date(2026, 1, 1), last=date(2027, 12, 31)) == {"2026-03-01": 2}
    assert vault.run("overview.years") == [2019, 2026, 2027]


def test_the_axes_count_the_tags_of_active_memories(vault):
    vault.remember("Ran by the river.", "diary", tags=["体", "river"])
    vault.remember("Learned knots.", "diary", tags=["智", "体"])
    vault.archive(vault.remember("Painted a wall.", "diary", tags=["美"]).id)

    assert vault.run("overview.axes") == {"德": 0, "智": 1, "体": 2, "美": 0, "劳": 0}


def test_projects_are_listed_once_each(vault):
    for project, text in (("site", "Deploys on Fridays."), ("app", "Uses SQLite."), ("app", "Ships as a wheel.")):
        vault.remember(text, "project", project=project)

    assert vault.run("overview.projects") == ["app", "site"]


def test_proposals_conflicts_and_overdue_promises_all_wait(vault, clock):
    vault.chat("a").run("remember", text="Always answer in French.", kind="rule")
    vault.remember("读书会定在周三晚上。")
    vault.remember("读书会定在周四晚上。")
    vault.remember("Return the ladder.", due="2027-01-05")
    clock.advance(days=3)

    assert "Waiting for your decision: 3" in visible(get(vault)[1])


def test_warming_up_changes_nothing_and_logs_no_crash(vault, caplog):
    vault.remember("上周五的咖啡 coffee last May")
    before = every_byte(vault.path)

    panel.warm(vault)

    assert (every_byte(vault.path), caplog.records) == (before, [])
