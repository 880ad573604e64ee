"""Every page, driven in Chromium as its owner would."""

import json
import re
from datetime import date

import pytest
from playwright.sync_api import expect
from support.dsh import until
from support.vaults import files_holding, texts

from nianlun.hosts.panel.views import NAVIGATION

MARKUP = """<img src=x onerror="document.title='ran'"></textarea><b>bold</b> {{ 7 * 7 }} '"&amp;"""


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=re.compile("^" + re.escape(name).replace("/", r"\/") + r"( \d+)?$")).first.click()


def unfold(scope, name):
    scope.locator("summary", has_text=name).first.click()


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def done(page, message):
    expect(page.get_by_role("status")).to_contain_text(message)


def row(page, text):
    return page.locator("main li", has_text=text)


def test_an_empty_vault_opens_on_a_guide_and_every_section_fits_a_narrow_pane(page):
    expect(page.get_by_role("heading", name="The first ring starts here")).to_be_visible()
    page.set_viewport_size({"width": 340, "height": 700})

    for name in (name for group in NAVIGATION for name in group):
        follow(page, name.title())
        expect(page).to_have_title(f"{name.title()} · Nianlun")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


def test_a_day_on_the_rings_opens_that_day(page, vault):
    vault.remember("Went sailing.", "diary", at="2026-12-20T10:00")
    page.reload()

    page.locator(".rings a circle").dispatch_event("click")

    expect(page.get_by_role("heading", level=1)).to_contain_text("20 December 2026")


def test_a_memory_is_added_edited_archived_and_restored(page, vault):
    follow(page, "Memories")
    unfold(page, "Add a memory")
    page.locator("#add").get_by_label("Text").fill("Return the ladder\nto Joe")
    page.locator("#add").get_by_label("Due").fill("tomorrow")
    press(page, "Save")
    expect(row(page, "ladder")).to_contain_text("Due 5 January")

    unfold(row(page, "ladder"), "Edit")
    row(page, "ladder").get_by_label("Text").fill("Return the saw\nto Joe")
    press(row(page, "ladder"), "Save")
    done(page, "Edited")
    assert [(hit.text, hit.entry.due, hit.entry.by) for hit in vault.memories()] == [
        ("Return the saw\nto Joe", date(2027, 1, 5), "panel")
    ]

    press(page, "Archive")
    done(page, "Archived")
    assert vault.memories() == []
    follow(page, "Archive")
    press(page, "Restore")
    done(page, "Restored")
    assert texts(vault.memories()) == ["Return the saw\nto Joe"]


def test_search_filters_and_editing_work_by_keyboard_alone(page, vault):
    vault.remember("妈妈喜欢桂花糕", "user")
    vault.remember("The printer is upstairs.")
    follow(page, "Memories")
    page.wait_for_load_state()

    page.keyboard.press("/")
    page.keyboard.type("桂花")
    expect(page.locator("#results li")).to_have_count(1)
    page.locator("#results summary").focus()
    page.keyboard.press("Enter")
    expect(page.locator("#results textarea")).to_be_focused()
    page.keyboard.press("End")
    page.keyboard.type("和藕粉")
    page.keyboard.press("Control+Enter")
    done(page, "Edited")
    assert "妈妈喜欢桂花糕和藕粉" in texts(vault.memories())

    page.get_by_role("searchbox").fill("")
    page.get_by_role("search").get_by_label("Kind").select_option("fact")
    expect(page.locator("#results li")).to_have_text([re.compile("printer")])


def test_a_long_list_comes_in_pages(page, vault, clock):
    for number in range(31):
        vault.remember(f"Day {number} at sea.", "diary", at=clock.now.replace(minute=number))
    follow(page, "Memories")
    expect(page.locator("#results li")).to_have_count(30)

    follow(page, "Next")

    expect(page.locator("#results li")).to_have_text([re.compile("Day 0 at sea")])


def test_memory_text_is_never_markup(page, vault):
    saved = vault.remember(MARKUP, "diary", title=MARKUP, tags=[MARKUP])
    vault.run("period.write", when="2027-01-04", title=MARKUP, summary=MARKUP, text=f"# {MARKUP} [[{saved.id}]]")
    vault.chat("a").run("remember", text=MARKUP, kind="rule")
    base = page.url

    for query in (
        "overview",
        "memories",
        f"memory&id={saved.id}",
        f"erase&id={saved.id}",
        "day",
        "inbox",
        "history",
        "period&name=2027-01-04_2027-01-04",
    ):
        page.goto(f"{base}?page={query}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)


def test_an_error_keeps_what_was_typed(page, vault):
    follow(page, "Memories")
    unfold(page, "Add a memory")
    form = page.locator("#add")
    form.get_by_label("Text").fill("A long thought that must not be lost")
    form.get_by_label("Due").fill("whenever")

    press(form, "Save")

    expect(form.get_by_role("alert")).to_be_visible()
    expect(form.get_by_label("Text")).to_have_value("A long thought that must not be lost")
    assert vault.memories() == []


def test_a_panel_that_does_not_answer_keeps_what_was_typed(page):
    follow(page, "Memories", "Core")
    page.get_by_role("textbox").fill("Conclusions first")
    page.route("**/*do=remember*", lambda route: route.abort())

    press(page, "Add")

    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_role("textbox")).to_have_value("Conclusions first")


def test_saving_over_a_change_made_elsewhere_shows_both_texts(page, vault):
    id = vault.remember("Tea at four").id
    follow(page, "Memories")
    unfold(page.locator("#results"), "Edit")
    form = page.locator("#results form[data-do=revise]")
    form.get_by_label("Text").fill("Tea at four, with scones")
    vault.run("revise", id=id, text="Tea at five", tags=["habit"])

    press(form, "Save")

    expect(form.get_by_role("alert")).to_contain_text("Tea at five")
    expect(form.get_by_label("Text")).to_have_value("Tea at four, with scones")
    assert texts(vault.memories()) == ["Tea at five"]

    form.get_by_label("Text").fill("Tea at five, with scones")
    press(form, "Save")
    done(page, "Edited")
    assert [(hit.text, hit.entry.tags) for hit in vault.memories()] == [("Tea at five, with scones", ("habit",))]


def test_a_memory_shows_its_source_earlier_values_and_links(page, vault):
    old = vault.remember("Lives in Leeds.", "user")
    vault.remember("Took a job at the harbour.")
    chat = vault.chat("a")
    chat.context("Actually I moved, I live in Hull now.")
    chat.run("remember", text="Lives in Hull.", kind="user", quote="I moved, I live in Hull now", replaces=old.id)
    follow(page, "Memories", "Lives in Hull.")

    for text in ("I moved, I live in Hull now", "Saved by the assistant", "Lives in Leeds.", "Strength"):
        expect(page.locator("main")).to_contain_text(text)
    page.get_by_role("searchbox").fill("harbour")
    press(page, "Link")
    done(page, "Linked")
    press(page, "Unlink")
    done(page, "Unlinked")


def test_erasing_shows_repeats_and_what_is_out_of_reach_first(page, vault, home):
    vault.remember("The spare key is under the blue heron.")
    vault.remember("Told Joe: The spare key is under the blue heron.", "diary")
    follow(page, "Memories", "The spare key is under the blue heron.", "Erase")
    expect(page.locator("main")).to_contain_text("Out of reach")
    assert len(vault.memories()) == 2

    page.get_by_label("Told Joe").check()
    press(page, "Erase for good")

    done(page, "Erased")
    assert files_holding("blue heron", vault.path, home) == []


def test_the_core_counts_its_lines_and_is_tidied(page, vault):
    vault.run("settings.set", name="core.keep", value=1)
    vault.remember("Conclusions first.", "core")
    follow(page, "Memories", "Core")
    page.get_by_role("textbox").fill("No meetings on Fridays.")
    press(page, "Add")
    expect(page.locator("main")).to_contain_text("2 / 60")

    press(page, "Tidy: keep the latest 1")

    expect(page.locator("main")).to_contain_text("1 / 60")


def test_a_promise_is_put_off_and_then_kept(page, vault):
    vault.remember("Return the ladder.", due="2027-01-05")
    follow(page, "Memories", "Promises and dates")
    unfold(page, "Put off")
    page.get_by_label("New due date").fill("2027-02-01")
    press(page, "Save")
    expect(row(page, "ladder")).to_contain_text("1 February")

    press(page, "Kept")

    done(page, "Promise settled")
    assert vault.memories()[0].entry.outcome == "kept"


def test_citations_lead_from_a_year_down_to_the_entry(page, vault):
    id = vault.remember("Saw seals off the point.", "diary", at="2026-08-09T10:00").id
    vault.run("period.write", when="2026-08", title="At sea", summary="Sailing", text=f"- Seals. [[{id}]]")
    vault.run("period.write", when="2026", title="Boats", summary="A wet year", text="It began in summer. [[2026-08]]")

    follow(page, "Timeline")
    page.get_by_text("A wet year").click()
    follow(page, "August 2026")
    page.locator(".cite").click()

    expect(page.locator("main")).to_contain_text("Saw seals off the point.")


def test_a_past_day_is_opened_as_people_say_it_and_written_to(page, vault):
    follow(page, "Timeline")
    page.get_by_label("Open a day").fill("10月19号")
    press(page, "Open a day")
    unfold(page, "Write about this day")
    page.get_by_label("Text").fill("Picked apples.")
    press(page, "Save")

    done(page, "Remembered")
    assert [(hit.kind, hit.at.date()) for hit in vault.memories()] == [("diary", date(2026, 10, 19))]


def test_a_dream_is_run_and_read_with_the_memories_that_it_cites(page, vault, clock):
    vault.remember("The lift is out of order.", until="2027-01-05")
    clock.advance(days=40)
    follow(page, "Timeline", "Dreams")

    press(page, "Dream now")
    follow(page, "Dream of 13 February 2027")

    expect(page.locator("article")).to_contain_text("The lift is out of order.")


def test_a_persona_is_created_edited_shared_rolled_back_and_switched_to(page, vault):
    follow(page, "Personas")
    unfold(page, "New persona")
    page.get_by_label("Name").fill("小满")
    page.get_by_label("Character").fill("Curious.")
    press(page, "Save")
    follow(page.locator("section", has_text="小满"), "Edit")
    page.get_by_label("Character", exact=False).first.fill("Sleepy.")
    press(page, "Save")
    done(page, "Persona edited")
    press(page, "Share")
    done(page, "Shared")
    assert vault.run("persona.show").reads_from == ("小满",)

    follow(page, "Versions")
    expect(page.locator("del")).to_have_text("Character: Curious.")
    expect(page.locator("ins").first).to_have_text("Character: Sleepy.")
    press(page, "Go back to this")
    done(page, "rolled back")
    follow(page, "Personas")
    press(page, "Use this one")
    done(page, "switched")
    persona = vault.run("persona.show")
    assert (persona.name, persona.character) == ("小满", "Curious.")


def test_a_removed_persona_comes_back_from_the_archive_or_is_erased(page, vault):
    vault.run("persona.create", name="Guide")
    follow(page, "Personas")
    press(page, "Remove")
    done(page, "Persona archived")
    follow(page, "Archive")
    press(page, "Restore")
    done(page, "Persona restored")

    follow(page, "Personas")
    follow(page.locator("section", has_text="Guide"), "Edit")
    follow(page, "Erase this persona")
    press(page, "Erase for good")

    done(page, "Persona erased")
    assert [one.name for one in vault.run("persona.list")] == ["default"]


def test_a_preset_is_applied_exported_and_imported(page, vault):
    follow(page, "Personas", "Edit")
    press(page, "Apply")
    done(page, "Preset applied")
    with page.expect_download() as download:
        press(page, "Export this character")

    unfold(page, "Import a preset")
    page.get_by_label("Import a preset").set_input_files(download.value.path())
    expect(page.get_by_label("Choose a file above")).not_to_be_empty()
    page.get_by_label("Name of the preset").fill("Mine")
    press(page.locator("#import"), "Save")

    done(page, "Preset imported")
    assert "Mine" in [preset.name for preset in vault.run("preset.list")]


def test_saving_one_anchor_keeps_what_is_typed_in_another_and_a_clash_shows_both(page, vault):
    follow(page, "Personas", "Edit", "Anchors")
    first, second = page.locator("#anchor-self"), page.locator("#anchor-you")
    first.get_by_role("textbox").fill("A patient listener.")
    second.get_by_role("textbox").fill("A sailor.")
    press(first, "Save")
    done(page, "Anchor written")
    vault.run("anchor.write", name="you", text="A gardener.")

    press(second, "Save")

    expect(second.get_by_role("alert")).to_contain_text("A gardener.")
    expect(second.get_by_role("textbox")).to_have_value("A sailor.")
    assert [anchor.text for anchor in vault.run("anchor.list")[:2]] == ["A patient listener.", "A gardener."]


def test_the_guide_is_edited(page, vault):
    follow(page, "Personas", "Edit", "Writing guide")
    page.get_by_role("textbox").fill("Keep recipes.")
    press(page, "Save")

    done(page, "Guide edited")
    assert vault.run("guide.read").text == "Keep recipes."


def test_a_skill_is_written_switched_on_edited_and_archived(page, vault):
    follow(page, "Skills")
    unfold(page, "New skill")
    page.get_by_label("Name").fill("Knots")
    page.get_by_label("Text").fill("Bowline first.")
    press(page, "Save")
    page.get_by_label("Always on").check()
    done(page, "Skill switched")
    follow(page, "Knots")
    page.get_by_label("Text").fill("Reef knot first.")
    press(page, "Save")
    done(page, "Skill saved")
    assert "Reef knot first." in vault.chat("a").context("hello").text

    press(page, "Archive")
    done(page, "Skill archived")
    follow(page, "Archive", "Skill: Knots")
    expect(page.locator("article")).to_have_text("Reef knot first.")


def test_a_new_skill_does_not_overwrite_one_of_the_same_name(page, vault):
    vault.run("skill.save", name="Knots", text="Bowline first.")
    follow(page, "Skills")
    unfold(page, "New skill")
    page.get_by_label("Name").fill("knots")
    page.get_by_label("Text").fill("Something else.")
    press(page, "Save")

    expect(page.get_by_role("alert")).to_contain_text("name is taken")
    assert vault.run("skill.open", name="Knots").text == "Bowline first."


def test_the_ledgers_are_read_and_settled(page, vault):
    vault.run("note.add", text="I talk too fast.")
    vault.run("judgment.add", claim="It will rain.")
    vault.run("handoff.write", text="Stopped at chapter five.", first="The captions.")
    follow(page, "Notebook")
    unfold(page, "Let go")
    page.get_by_label("Why?").fill("Mended.")
    press(page, "Let go")
    expect(page.locator("section", has_text="Creases").last).to_contain_text("Mended.")

    follow(page, "Judgments")
    unfold(page, "Settle")
    press(page, "Wrong")
    done(page, "Judgment settled")
    assert vault.run("judgment.stats").wrong == 1
    follow(page, "Handoffs")
    expect(page.locator("main")).to_contain_text("First: The captions.")


def test_private_pages_are_paged_through_and_edited(page, vault, clock):
    for text in ("The first page.", "The second page."):
        vault.run("private.diary.write", text=text)
        clock.advance(hours=2)
    vault.run("private.write", path="lists/words.md", text="\nheartwood")
    follow(page, "Notebook", "Private diary", "← Earlier")
    expect(page.locator("article")).to_contain_text("The first page.")
    follow(page, "Later →")
    expect(page.locator("article")).to_contain_text("The second page.")

    follow(page, "Free pages")
    expect(page.locator("main")).to_contain_text("of 64.0 MB")
    follow(page, "lists/words.md")
    expect(page.get_by_role("textbox")).to_have_value("\nheartwood")
    page.get_by_role("textbox").fill("sapwood")
    press(page, "Save")
    done(page, "Page saved")
    assert vault.run("private.read", path="lists/words.md").text == "sapwood"


def test_the_inbox_decides_conflicts_and_proposals_singly_and_in_bulk(page, vault):
    vault.remember("读书会定在周三晚上。")
    vault.remember("读书会定在周四晚上。")
    for rule in ("Answer in French.", "Sign every letter.", "Use metric units."):
        vault.chat("a").run("remember", text=rule, kind="rule")
    follow(page, "Inbox")

    press(page.locator(".inset", has_text="周四"), "Keep this one")
    done(page, "Conflict decided")
    french = page.locator("section", has_text="French")
    unfold(french, "Edit and accept")
    french.get_by_role("textbox").fill("Answer in Dutch.")
    press(french, "Save")
    done(page, "Accepted")
    page.get_by_label("Select all").check()
    press(page, "Reject selected")

    expect(page.locator("main")).to_contain_text("Nothing waits for you.")
    assert sorted(texts(vault.memories())) == ["Answer in Dutch.", "读书会定在周四晚上。"]


def test_a_proposed_erasure_is_left_out_of_bulk_and_goes_through_its_preview(page, vault):
    vault.chat("a").run("erase", id=vault.remember("The spare key is under the heron.").id)
    follow(page, "Inbox")
    expect(page.get_by_role("checkbox")).to_have_count(0)

    follow(page, "See what would go")
    press(page, "Erase for good")

    done(page, "Erased")
    assert vault.memories() == vault.run("inbox.list") == []


def test_context_shows_what_a_turn_was_sent_and_tries_a_message(page, vault):
    vault.remember("Conclusions first.", "core")
    sent = vault.chat("a").context("hello").text
    follow(page, "Context")
    page.get_by_label("Try a message").fill("good morning")
    press(page, "Try")
    expect(page.locator("#tried li")).to_contain_text("Conclusions first.")

    follow(page, "Chat of Today 20:00")

    assert page.locator(".sent").text_content() == sent


def test_history_filters_and_undoes_and_so_does_the_toast(page, vault):
    vault.remember("Mine.")
    vault.chat("a").run("remember", text="The printer is upstairs.")
    follow(page, "History")
    page.get_by_label("Who").select_option("agent")
    expect(page.locator("#results li")).to_have_count(1)
    press(page, "Undo")
    done(page, "Undid")
    assert texts(vault.memories()) == ["Mine."]

    follow(page, "Memories")
    press(page, "Archive")
    press(page.get_by_role("status"), "Undo")
    expect(row(page, "Mine.")).to_be_visible()
    assert texts(vault.memories()) == ["Mine."]


def test_a_backup_is_made_and_restored(page, vault):
    vault.remember("Before.")
    follow(page, "Data")
    press(page, "Back up now")
    done(page, "Backed up")
    vault.remember("Something later.")

    unfold(page, "Restore")
    press(page, "Put the whole vault back to this time")

    done(page, "Backup restored")
    assert texts(vault.memories()) == ["Before."]


def test_an_import_is_previewed_first_and_the_vault_is_exported_checked_and_moved(page, vault, tmp_path):
    source = tmp_path / "旧的.jsonl"
    source.write_text(json.dumps({"text": "The printer is upstairs."}), encoding="utf-8")
    follow(page, "Data")
    page.get_by_label("Path of the file").fill(f'"{source}"')
    press(page, "Preview")
    expect(page.get_by_role("button", name="Import these")).to_be_visible()
    assert vault.memories() == []
    press(page, "Import these")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    assert texts(vault.memories()) == ["The printer is upstairs."]

    page.get_by_label("Folder or file to write").fill(str(tmp_path / "all.zip"))
    press(page, "Export")
    expect(page.locator("#export-report")).to_contain_text("all.zip")
    press(page, "Check for damage")
    expect(page.locator("#folder-report")).not_to_be_empty()
    page.get_by_label("New folder").fill(str(tmp_path / "moved"))
    press(page, "Move the vault")
    expect(page.locator("#move-report")).to_contain_text("moved")
    assert (tmp_path / "all.zip").is_file()
    assert files_holding("printer", tmp_path / "moved")

    follow(page, "Memories", "Core")
    page.get_by_role("textbox").fill("Written after the move.")
    press(page, "Add")
    done(page, "Remembered")
    assert files_holding("after the move", vault.path, tmp_path / "moved") == [
        tmp_path / "moved/personas/default/core.md"
    ]


def test_a_failed_preview_leaves_no_earlier_one_to_confirm(page, jsonl, tmp_path):
    follow(page, "Data")
    page.get_by_label("Path of the file").fill(str(jsonl({"text": "The printer is upstairs."})))
    press(page, "Preview")
    expect(page.get_by_role("button", name="Import these")).to_be_visible()

    page.get_by_label("Path of the file").fill(str(tmp_path / "none"))
    press(page, "Preview")

    expect(page.get_by_role("alert")).to_contain_text("There is no file")
    expect(page.get_by_role("button", name="Import these")).to_have_count(0)


def test_the_folder_is_opened_and_a_failed_encoder_install_is_explained(page, vault, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("typer.launch", opened.append)
    follow(page, "Data")

    press(page, "Open the folder")
    done(page, "Opened")
    page.get_by_label("Or install from a folder").fill(str(tmp_path / "nothing here"))
    press(page, "Install")

    expect(page.get_by_role("alert")).to_contain_text("nothing here")
    assert opened == [str(vault.path)]


def test_settings_save_as_they_change_and_a_bad_one_stays_on_the_page(page, vault):
    follow(page, "Settings")
    page.get_by_label("Review").check()
    done(page, "Setting changed")
    patterns = page.get_by_label("More regular expressions")
    patterns.fill("ID-\\d+\n(")
    patterns.blur()
    expect(page.get_by_role("alert")).to_be_visible()
    patterns.fill("ID-\\d+")
    patterns.blur()
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_label("Language").select_option("zh")

    expect(page.get_by_role("heading", level=1)).to_have_text("设置")
    settings = vault.run("settings.list")
    assert (settings["mode"], settings["secret_patterns"]) == ("review", ["ID-\\d+"])


def test_settings_typed_one_after_another_are_all_saved(page, vault):
    follow(page, "Settings")
    page.get_by_label("an unused topic").fill("11")
    page.keyboard.press("Tab")
    page.keyboard.type("2")
    done(page, "Setting changed")
    page.keyboard.type("2")

    follow(page, "History")

    until(lambda: vault.run("settings.list")["half_life.fact"] == 22)
    assert vault.run("settings.list")["half_life.topic"] == 11


@pytest.mark.parametrize(("scheme", "paper"), [("light", "rgb(248, 244, 236)"), ("dark", "rgb(28, 26, 23)")])
def test_on_its_own_it_follows_the_systems_theme(page, scheme, paper):
    page.emulate_media(color_scheme=scheme)

    expect(page.locator("html")).to_have_css("background-color", paper)
