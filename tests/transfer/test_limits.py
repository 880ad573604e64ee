"""The limits of docs/import.md. The counts are lowered, so that passing one takes no time."""

import json
import os
import tracemalloc
import zipfile

import pytest
from support.transfer import owners_files, places
from support.vaults import texts

from nianlun.features.transfer import reading
from nianlun.features.transfer.formats import cards, database
from nianlun.model import limits
from nianlun.model.errors import NianlunError


def refused(vault, path, cause):
    before = owners_files(vault)
    with pytest.raises(NianlunError, match=cause):
        vault.import_path(path)
    assert owners_files(vault) == before


@pytest.mark.parametrize(
    ("name", "opening", "limit"),
    [
        ("note.md", b"# a", reading.NOTE_BYTES),
        ("card.png", cards.PNG, cards.CARD_BYTES),
        ("memweave.db", b"SQLite format 3\0", database.DATABASE_BYTES),
    ],
)
def test_a_file_past_its_size_is_refused(vault, tmp_path, name, opening, limit):
    (tmp_path / name).write_bytes(opening)
    os.truncate(tmp_path / name, limit + 1)

    refused(vault, tmp_path / name, f"{limit // 2**20} MB")


def test_a_json_list_of_too_many_records_is_refused_before_it_is_parsed(vault, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "LINES", 3)
    path = tmp_path / "list.json"
    path.write_text(json.dumps([{"text": text, "ref": text} for text in "一二三"], indent=1), "utf-8")
    assert vault.import_path(path).saved == 3
    path.write_text(json.dumps([{"text": "a"}] * 200_000), "utf-8")

    tracemalloc.start()
    try:
        refused(vault, path, "more than 3 lines")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 5 * path.stat().st_size


def test_a_table_of_too_many_rows_is_refused(vault, weave, monkeypatch):
    monkeypatch.setattr(reading, "LINES", 1)

    refused(vault, weave(), "more than 1 lines or rows")


def test_a_folder_or_a_zip_of_too_many_files_is_refused(vault, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "FILES", 2)
    (tmp_path / "notes").mkdir()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a.md", "b.md", "c.md"):
            (tmp_path / "notes" / name).write_text(name, "utf-8")
            archive.writestr(name, name)

    refused(vault, tmp_path / "notes", "more than 2 files")
    refused(vault, tmp_path / "a.zip", "more than 2 files")


def test_a_line_or_a_note_past_its_limit_costs_only_itself(vault, jsonl, tmp_path):
    lines = jsonl({"text": "一"}, {"text": "a", "more": "a" * reading.LINE_CHARS})
    (tmp_path / "notes").mkdir()
    for name in ("huge.md", "small.md"):
        (tmp_path / "notes" / name).write_text("伞在门后", "utf-8")
    os.truncate(tmp_path / "notes/huge.md", reading.NOTE_BYTES + 1)

    skipped = [places(vault.import_path(path).skipped) for path in (lines, tmp_path / "notes")]

    assert skipped == [[("memories.jsonl", 2)], [("huge.md", 0)]]
    assert sorted(texts(vault.memories())) == ["一", "伞在门后"]


def test_a_plugins_page_past_its_limit_costs_only_itself(vault, samples):
    page = "工坊/青砚/按需/长.md"
    (samples / "buwang/store" / page).write_text("长" * (limits.PAGE_CHARS + 1), "utf-8")

    report = vault.import_path(samples / "buwang/store")

    assert (page, 0) in places(report.skipped)
    assert report.saved
