import os

import pytest
from support.vaults import every_byte, files_holding

from nianlun.features import private
from nianlun.model.actor import Actor
from nianlun.model.errors import BadInput, Changed, NotFound, Refused


@pytest.fixture
def chat(vault):
    return vault.chat("c")


def listed(caller):
    return [page.path for page in caller.run("private.list").pages]


def test_the_agent_writes_one_diary_page_an_hour_and_only_the_owner_reads(vault, chat, clock):
    assert vault.run("private.diary.read") is None
    chat.run("private.diary.write", text="今天聊得很开心", title="雨")
    clock.advance(minutes=59)
    with pytest.raises(Refused, match="hour"):
        chat.run("private.diary.write", text="还想再写")
    clock.advance(minutes=1)
    chat.run("private.diary.write", text="夜深了")

    latest = vault.run("private.diary.read")
    first = vault.run("private.diary.read", name=latest.earlier)

    assert (latest.text, latest.later) == ("夜深了", None)
    assert (first.title, first.text, first.earlier, first.later) == ("雨", "今天聊得很开心", None, "2027-01-04-21")
    assert listed(chat) == []
    with pytest.raises(Refused):
        chat.run("private.diary.read")


def test_free_pages_are_listed_read_written_appended_and_deleted(vault, chat):
    chat.run("private.write", path="想法/Trip.md", text="---\na: b: c\n---")
    chat.run("private.append", path="想法/trip.md", text="去看海")

    assert listed(chat) == ["想法/Trip.md"]
    assert chat.run("private.read", path="想法/Trip.md").text == "---\na: b: c\n---\n去看海"
    with pytest.raises(Changed):
        vault.run("private.write", path="想法/Trip.md", text="x", rev="")
    vault.undo()
    assert chat.run("private.read", path="想法/Trip.md").text == "---\na: b: c\n---"
    for path in ("想法", "想法/Trip.md/x"):
        with pytest.raises(BadInput):
            chat.run("private.write", path=path, text="x")
    chat.run("private.delete", path="想法/Trip.md")
    with pytest.raises(NotFound):
        chat.run("private.read", path="想法/Trip.md")
    chat.run("private.append", path="想法", text="now a page")
    assert listed(chat) == ["想法"]


@pytest.mark.parametrize(
    "path",
    [
        *("..", "../diary/2027-01-04-20.md", "a/../../x", ".. /x", "/x", "C:x", "C:/x", "a\\b", "..\\x", "a.md:s"),
        *("", ".", "a//b", "a/", "a\0", "NUL", "com1.txt", "a/aux/b", "a.", "~/x", "a/" * 100 + "b"),
    ],
)
def test_no_path_leads_out_of_the_free_folder(vault, chat, path):
    chat.run("private.diary.write", text="hush")
    before = every_byte(vault.path)

    for op, arguments in [("read", {}), ("delete", {}), ("write", {"text": "x"}), ("append", {"text": "x"})]:
        with pytest.raises(BadInput):
            chat.run(f"private.{op}", path=path, **arguments)
    assert every_byte(vault.path) == before


@pytest.mark.skipif(os.name == "nt", reason="making links needs a privilege")
def test_links_are_not_followed(vault, chat, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "note.md").write_bytes(b"theirs")
    chat.run("private.write", path="a.md", text="mine")
    (vault.path / "personas/default/private/free/out").symlink_to(outside)
    (vault.path / "personas/default/private/free/note.md").symlink_to(outside / "note.md")

    for path in ("out/note.md", "note.md", "out/new.md"):
        for op, arguments in [("read", {}), ("delete", {}), ("write", {"text": "x"})]:
            with pytest.raises(BadInput):
                chat.run(f"private.{op}", path=path, **arguments)
    assert (listed(chat), every_byte(outside)) == (["a.md"], {outside / "note.md": b"theirs"})


def test_the_quota_stops_growth_but_not_tidying(vault, chat):
    chat.run("private.write", path="a.md", text="12345")
    with (vault.path / "personas/default/private/free/big.bin").open("wb") as file:
        file.truncate(private.QUOTA_BYTES - 6)

    with pytest.raises(Refused, match="64 MB"):
        chat.run("private.append", path="a.md", text="字")
    chat.run("private.write", path="a.md", text="1")
    assert chat.run("private.list").used == private.QUOTA_BYTES - 5


@pytest.mark.parametrize("mode", ["auto", "review"])
def test_private_text_is_in_no_index_search_context_or_audit(vault, chat, home, mode):
    vault.run("settings.set", name="mode", value=mode)
    chat.run("private.diary.write", text="- zebrafinch at dawn")
    chat.run("private.write", path="a.md", text="- zebrafinch at noon")
    chat.run("private.append", path="a.md", text="- zebrafinch at dusk")
    vault.engine.store.rebuild()

    assert vault.recall("zebrafinch") == []
    assert "zebrafinch" not in vault.chat("new").context("at dawn, noon or dusk?").text + str(vault.run("history"))
    assert files_holding("zebrafinch at", home) == []


@pytest.mark.parametrize("actor", [Actor("agent", "night"), Actor("agent", "chat", "c", subagent=True)])
def test_the_night_run_and_subagents_are_kept_out(vault, chat, actor):
    chat.run("private.write", path="a.md", text="hush")

    for op, arguments in [("list", {}), ("read", {"path": "a.md"}), ("diary.write", {"text": "x"})]:
        with pytest.raises(Refused):
            vault.perform(f"private.{op}", arguments, actor=actor)


def test_in_manual_mode_the_user_must_ask(vault, chat):
    vault.run("settings.set", name="mode", value="manual")

    with pytest.raises(Refused, match="manual"):
        chat.run("private.write", path="a.md", text="hush")
    chat.context("写一篇日记吧")
    assert chat.run("private.diary.write", text="hush", quote="写一篇日记").status == "saved"


def test_appending_does_not_copy_the_page_into_the_journal(vault, chat):
    chat.run("private.write", path="log.md", text="a long line\n" * 5000)

    for number in range(20):
        chat.run("private.append", path="log.md", text=f"line {number}")

    assert sum(map(len, every_byte(vault.path / ".nianlun/journal").values())) < 20_000
    assert chat.run("private.read", path="log.md").next_offset == 8000
    assert vault.run("private.read", path="log.md").text.endswith("line 18\nline 19")
