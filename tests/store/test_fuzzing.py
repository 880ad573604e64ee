"""Whatever stands in a file, a write changes one entry, and the catalog is what a fresh reading would give."""

import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.vaults import edit_by_hand

import nianlun
from nianlun.model.actor import Actor
from nianlun.model.entry import Entry
from nianlun.store import scan
from nianlun.store.catalog import Catalog

FOLDER = "personas/default/memories/fact"
PROSE = ["", "", "prose", "  indented", "\tcode", "# Title", "```", "~~~", "  ```", "<!--", "-->", "---", "a: b", "-"]
BULLETS = ["- ", "- ", "* ", "1. ", "  - ", "    - ", "\t- ", "\u3000- ", "1、", "-", "- [ ] ", "10. "]
ODD = [
    None,
    True,
    10**30,
    -1,
    1.5,
    float("nan"),
    "",
    "x",
    "\ud800",
    [],
    [[]],
    [1, 2],
    {"a": 1},
    "0001-01-01",
    "9999-12-31",
]
FIELDS = ["id", "at", "state", "importance", "turn", "tags", "links", "due", "quote", "rev", "project", "on", "mine"]


def stamp(id, **fields):
    return f" <!-- nl {json.dumps({'id': id, 'at': '2027-01-02T10:00:00+08:00', **fields})} -->"


ids = st.sampled_from(["ma", "mb", "mc", "md", "me"])
odd_stamps = st.builds(
    lambda id, name, value: f" <!-- nl {json.dumps({'id': id, name: value})} -->",
    *(ids, st.sampled_from(FIELDS), st.sampled_from(ODD)),
)
items = st.tuples(
    st.sampled_from(BULLETS),
    st.sampled_from(["甲", "乙", "丙", "丁", "戊 -->", "己\n  庚", "辛 <!-- x", "壬&#10;癸"]),
    st.one_of(st.just(""), st.just(""), ids.map(stamp), ids.map(stamp), odd_stamps),
).map("".join)
files = st.builds(
    lambda start, lines, newline, end: start + ("\n".join(lines) + end).replace("\n", newline),
    st.sampled_from(["", "", "\ufeff"]),
    st.lists(st.one_of(items, items, st.sampled_from(PROSE)), max_size=8),
    st.sampled_from(["\n", "\n", "\r\n", "\r"]),
    st.sampled_from(["\n", ""]),
)
writes = st.tuples(st.sampled_from(["add", "change", "remove"]), st.integers(0, 20))


def held(catalog):
    return {row.entry.id: (row.entry.text, row.entry.state) for row in catalog.where("1")}


def read_afresh(store, folder):
    folder.mkdir()
    catalog = Catalog(folder)
    with catalog.writing():
        scan.read_in(store.root, catalog, scan.stale_files(store.root, catalog), store.now().tzinfo)
    found = held(catalog)
    catalog.close()
    shutil.rmtree(folder)
    return found


def write(store, what, pick):
    """Returns the entries that there should be afterwards."""
    expected = held(store.catalog)
    with store.change(Actor("owner", "api"), "default", what) as change:
        if what == "add" or not expected:
            entry = change.put(Entry(f"mnew{store.catalog.counter()}", "default", "fact", "新\n\n- 的", change.now))
        else:
            entry = change.get("default", sorted(expected)[pick % len(expected)])
            if what == "remove":
                change.remove(entry)
                return {id: value for id, value in expected.items() if id != entry.id}
            entry = change.put(replace(entry, text=f"改{pick}\n第二行", state="archived"))
    return {**expected, entry.id: (entry.text, entry.state)}


@pytest.fixture
def store(vault):
    return vault.engine.store


@given(first=files, second=files, steps=st.lists(writes, min_size=1, max_size=4))
def test_a_write_changes_one_entry_and_the_catalog_equals_a_fresh_one(store, tmp_path, first, second, steps):
    (store.root / FOLDER).mkdir(parents=True, exist_ok=True)
    for path in (store.root / FOLDER).iterdir():
        path.unlink()
    store.refresh(force=True)
    for name, text in (("2027-01.md", first), ("2026-12.md", second)):
        (store.root / FOLDER / name).write_bytes(text.encode())
    store.refresh(force=True)

    for what, pick in steps:
        expected = held(store.catalog)
        try:
            expected = write(store, what, pick)
        except nianlun.NianlunError:
            assert store.catalog.problems()
        store.refresh(force=True)

        assert held(store.catalog) == expected
        assert read_afresh(store, tmp_path / "afresh") == expected


@pytest.mark.parametrize(
    "text",
    [
        f"- 甲\n- 乙{stamp('ma')}\n  - 丙\n",
        f"```\n- 甲\n- 乙{stamp('ma')}\n- 丙\n```\n",
        f"- 甲  \n- 甲{stamp('ma')}\n- 丙\n",
        f"- 乙{stamp('ma')}\n- 甲{stamp('ma')}\n- 丙\n",
    ],
)
def test_removing_an_entry_leaves_its_neighbours_as_they_were(vault, store, tmp_path, text):
    edit_by_hand(vault, store.root / FOLDER / "2027-01.md", lambda _: text)

    expected = write(store, "remove", -1)

    assert read_afresh(store, tmp_path / "afresh") == expected
    assert {text for text, _ in expected.values()} == {"甲", "丙"}
