"""The index follows every change, and is only ever a cache."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.recall import found, load, numbered
from support.vaults import edit_by_hand, every_byte, file_of

import nianlun
from nianlun.search import index as index_module
from nianlun.search.postings import hashed
from nianlun.store import places


@pytest.fixture
def described(monkeypatch):
    """The texts that were indexed."""
    texts, describe = [], index_module.describe

    def watched(records, first_row):
        texts.extend(record[-2] for record in records)
        return describe(records, first_row)

    monkeypatch.setattr(index_module, "describe", watched)
    return texts


def test_a_write_a_hand_edit_and_a_restart_index_only_what_changed(vault, clock, described):
    load(vault, *numbered(600))
    described.clear()

    vault.remember("Likes tea")
    assert found(vault, "tea") == ["Likes tea"]
    edit_by_hand(vault, file_of(vault, "Likes tea"), lambda text: text.replace("tea", "cocoa"))
    assert (found(vault, "tea"), found(vault, "cocoa")) == ([], ["Likes cocoa"])
    with nianlun.open(vault.path, now=clock) as again:
        assert found(again, "p599x") == ["Parcel p599x went to depot d4"]

    assert described == ["Likes tea", "Likes cocoa", "Likes cocoa"]


def test_another_process_is_seen_at_once(vault):
    load(vault, "Likes tea")
    code = "import nianlun, sys; nianlun.open(sys.argv[1]).remember('Plays the oboe')"

    subprocess.run([sys.executable, "-c", code, vault.path], check=True)

    assert found(vault, "oboe") == ["Plays the oboe"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"\xff" * len(data),
        lambda data: data[:-3000] + bytes(byte ^ 1 for byte in data[-3000:-2000]) + data[-2000:],
    ],
)
def test_a_damaged_index_rebuilds_itself(vault, clock, damage):
    load(vault, *numbered(450))
    expected = found(vault, "depot d3 p10x")
    vault.close()
    (saved,) = vault.engine.store.cache.glob("index/*")
    for path in (saved, vault.engine.state / "usage.db"):
        path.write_bytes(damage(path.read_bytes()))

    with nianlun.open(vault.path, now=clock) as again:
        assert found(again, "depot d3 p10x") == expected


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not delete open files")
def test_deleting_the_cache_under_a_running_vault_loses_nothing(vault):
    load(vault, "Likes tea")
    shutil.rmtree(places.cache_home())

    load(vault, *numbered(450))

    assert (found(vault, "tea"), len(found(vault, "p7x"))) == (["Likes tea"], 1)


def test_a_change_that_is_rolled_back_leaves_the_index_as_it_was(vault):
    id = vault.remember("Likes green tea").id

    def abandoned(call):
        with call.change("revise") as change:
            change.put(replace(change.get("default", id), text="Likes black coffee"))
            assert call.engine.search.nearest("default", "black coffee", 5) == []
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vault.serve(abandoned)
    vault.remember("Plays the oboe")

    assert [found(vault, query) for query in ("tea", "coffee", "oboe")] == [["Likes green tea"], [], ["Plays the oboe"]]


def test_one_personas_words_do_not_weigh_on_anothers(vault):
    load(vault, "A red kite", "A blue boat")
    before = [match.score for match in vault.engine.search.related("default", "red kite")]
    vault.run("persona.create", name="Mira")
    for n in range(5):
        vault.perform("remember", {"text": f"Red kite {n}", "kind": "diary"}, persona="Mira")

    assert [match.score for match in vault.engine.search.related("default", "red kite")] == before != []


@pytest.mark.field_report(20)
def test_erasing_leaves_no_term_and_no_counter(vault, clock):
    id = vault.remember("The zanzibar affair").id
    load(vault, *numbered(450))
    vault.run("read", id=id)
    folders = (vault.engine.store.cache, vault.engine.state)
    term = hashed("zanzibar").to_bytes(8, "little", signed=True)
    assert any(term in data for data in every_byte(*folders).values())

    with nianlun.open(vault.path, now=clock) as other:
        assert found(other, "zanzibar")
        vault.erase(id)
        load(other, *(text + " again" for text in numbered(450)))

    assert not any(term in data for data in every_byte(*folders).values())
    assert not any(id.encode() in path.read_bytes() for path in vault.engine.state.glob("usage.db*"))


def test_reindexing_gives_the_same_answers(vault):
    load(vault, *numbered(30))
    before = found(vault, "p3x")

    assert "30" in vault.run("reindex")
    assert found(vault, "p3x") == before != []


def test_searches_and_writes_may_run_side_by_side(vault, monkeypatch):
    monkeypatch.setattr("nianlun.search.shelf._MERGE_AFTER", 5)
    start = threading.Barrier(3)

    def save_and_find(name):
        start.wait()
        for n in range(20):
            vault.remember(f"{name}{n}z", kind="diary")
            assert found(vault, f"{name}{n}z") == [f"{name}{n}z"]

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(save_and_find, "abc"))


WORDS = ["tea", "oboe", "猫", "疫苗"]


@settings(max_examples=15)
@given(steps=st.lists(st.tuples(st.sampled_from(["save", "save", "archive", "merge"]), st.sampled_from(WORDS))))
def test_after_any_changes_a_word_finds_exactly_the_memories_that_hold_it(tmp_path_factory, steps):
    with nianlun.open(tmp_path_factory.mktemp("vault")) as vault:
        for number, (step, word) in enumerate(steps):
            if step == "save":
                vault.remember(f"{word} {number}", kind="diary")
            elif step == "merge":
                vault.engine.search.forget()
            elif hits := vault.recall(word):
                vault.archive(hits[0].id)
            holding = {hit.text for hit in vault.memories() if word in hit.text}
            assert set(found(vault, word, limit=100)) == holding
