"""Recall with the real encoder."""

import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from support.recall import found, load, numbered
from support.vaults import every_byte

import nianlun
from nianlun.search.encoder import Encoder

pytestmark = pytest.mark.usefixtures("encoder")

FACTS = ["用户的姐姐在苏州当药剂师", "月租 4800，每月 5 号交", "用户的键盘是茶轴的", "外甥对恐龙特别着迷"]


@pytest.fixture
def embedded(vault, monkeypatch):
    """The texts that were embedded once the encoder had loaded."""
    vault.engine.search.catch_up(wait=True)
    texts, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, batch: texts.extend(batch) or embed(self, batch))
    return texts


def background_ends():
    for thread in threading.enumerate():
        if thread.name == "nianlun-search":
            thread.join(120)
            assert not thread.is_alive()


@pytest.mark.parametrize(
    ("query", "wanted"),
    [("What does my sister do?", FACTS[0]), ("得给房东打多少钱", FACTS[1]), ("dinosaurs", FACTS[3])],
)
def test_what_was_just_saved_is_found_by_meaning(vault, query, wanted):
    for fact in FACTS:
        vault.remember(fact)

    assert found(vault, query)[0] == wanted


def test_the_line_that_matters_is_found_in_a_long_log(vault):
    lesson = "ClickHouse 报 Too many parts 是写入太碎，要攒批"
    load(vault, *FACTS, lesson, *numbered(40))
    noise = [f"12:00:{n % 60} INFO user {'ghijklmnop'[n % 10] * (n % 97)} signed in" for n in range(2000)]

    assert found(vault, "\n".join([*noise[:500], "ERROR Too many parts (3001)", *noise[500:]]))[0] == lesson


def test_saving_alone_does_not_load_the_encoder(vault):
    code = "import nianlun, sys; nianlun.open(sys.argv[1]).remember('tea'); sys.exit('ctranslate2' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code, vault.path], check=False).returncode == 0


def test_no_text_is_embedded_twice(vault, clock, embedded):
    load(vault, *FACTS)

    vault.archive(id := vault.memories()[0].id)
    vault.restore(id)
    vault.run("reindex")
    with nianlun.open(vault.path, now=clock) as again:
        again.engine.search.catch_up(wait=True)

    assert sorted(embedded) == sorted(FACTS)


def test_a_backlog_delays_no_search_and_resumes_after_a_restart(vault, clock, embedded, monkeypatch):
    reached, released, embed = threading.Event(), threading.Event(), Encoder.embed

    def held_up(self, batch):
        if len(embedded) >= 40 and threading.current_thread() is not threading.main_thread():
            reached.set()
            released.wait()
        return embed(self, batch)

    monkeypatch.setattr(Encoder, "embed", held_up)
    load(vault, *numbered(200), wait=False)
    try:
        assert reached.wait(120)
        assert found(vault, "p3x", wait=False)[0] == numbered(200)[3]
        assert vault.engine.search.status().encoder == "catching up"
    finally:
        released.set()
    vault.close()

    with nianlun.open(vault.path, now=clock) as again:
        again.engine.search.catch_up(wait=False)
        background_ends()
        assert again.engine.search.status().encoder == "ready"
    assert sorted(text for text in embedded if text != "p3x") == sorted(numbered(200))


def test_the_first_turn_starts_the_encoder_in_the_background(vault):
    vault.remember(FACTS[0])

    vault.chat("a").context("hello")
    background_ends()

    assert [hit.text for hit in vault.chat("b").context("What does my sister do?").related] == FACTS[:1]


def test_damaged_vectors_are_made_again(vault, clock):
    load(vault, *FACTS, *numbered(60))
    vault.close()
    (path,) = vault.engine.store.cache.glob("vectors-*.db")
    data = path.read_bytes()

    for damaged in (b"junk" * 5000, data[:4096] + b"\xff" * (len(data) - 4096)):
        path.write_bytes(damaged)
        with nianlun.open(vault.path, now=clock) as again:
            assert found(again, "dinosaurs")[0] == FACTS[3]


@pytest.mark.field_report(20)
def test_erasing_leaves_no_vector(vault):
    id = vault.remember(FACTS[3]).id
    vault.recall("dinosaurs")
    (path,) = vault.engine.store.cache.glob("vectors-*.db")
    with closing(sqlite3.connect(path)) as database:
        ((vector,),) = database.execute("SELECT vector FROM vectors")
    load(vault, *FACTS[:3])

    vault.erase(id)

    assert not any(vector in data for data in every_byte(path.parent).values())
    assert found(vault, "What does my sister do?")[0] == FACTS[0]


def test_with_a_damaged_encoder_recall_goes_by_words(vault, encoder, tmp_path, monkeypatch):
    broken = shutil.copytree(encoder, tmp_path / "broken", ignore=shutil.ignore_patterns("model.bin"))
    (broken / "model.bin").write_bytes(b"cut off")
    monkeypatch.setenv("NIANLUN_ENCODER", str(broken))
    vault.remember(FACTS[3])

    assert found(vault, "恐龙") == FACTS[3:]
    assert vault.engine.search.status().encoder == "absent"
    monkeypatch.setenv("NIANLUN_ENCODER", str(encoder))
    assert found(vault, "dinosaurs") == FACTS[3:]
