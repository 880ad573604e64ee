"""Connecting and disconnecting leave DSH's patch file as its owner wrote it."""

import json
import os
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.vaults import every_byte

from nianlun import NianlunError
from nianlun.hosts.dsh import connection, patch

FILES = {
    "no rows": "[]\n",
    "no rows, with comments": "# 我的设置\n[ ] # none yet",
    "block rows": "# mine\n- id: tool-web\n  disabled: true # for now\n\n# the end\n",
    "script tags": "- id: tool-web\n  disabled: !!js 1 === 2\n- id: hmr\n  disabled: !!js |+\n    true\n\n",
    "no final line break": "- id: tool-web\n  disabled: !!js |\n    true",
    "indented": "---\n  - id: tool-web\n    disabled: true\n...\n",
    "a dash alone on its line": "-\n  id: tool-web\n  disabled: true\n",
    "flow rows": "[{ id: tool-web, disabled: true }, # why\n { id: hmr, disabled: !!js '1 > 0' },\n]\n",
    "json with tabs": '[\n\t{"id": "tool-web",\t"disabled": true}\n]',
    "windows": "\ufeff# 记事本\r\n- id: tool-web\r\n  disabled: true\r\n",
    "windows, no rows": "\ufeff[]\r\n",
    "anchors": "- &off { id: tool-web, disabled: true }\n- *off\n",
    "an emoji and a line separator": "# 🎉 a\u2028b\n- id: tool-web\n  disabled: true\n",
    "our name in a comment": f"# - {patch.ROW}\n- id: tool-web\n  disabled: true\n",
}


@pytest.fixture
def dsh_home(tmp_path):
    (tmp_path / "dsh").mkdir()
    return tmp_path / "dsh"


def rows_in(path):
    return yaml.load(path.read_text(encoding="utf-8-sig").translate({9: " ", 0x2028: " "}), yaml.BaseLoader)


OURS = {"insert": [{"id": "nianlun", "name": patch.ENTRY}]}


@pytest.mark.parametrize("name", FILES)
def test_connecting_adds_one_row_and_disconnecting_restores_every_byte(dsh_home, vault, name):
    path = connection.patch_file(dsh_home)
    path.write_bytes(FILES[name].encode())
    before, rows = every_byte(dsh_home), rows_in(path)

    connection.connect(dsh_home, vault, pin=False)
    once = every_byte(dsh_home)
    connection.connect(dsh_home, vault, pin=False)

    assert rows_in(path) == [OURS, *rows]
    assert every_byte(dsh_home) == once
    assert connection.disconnect(dsh_home)
    assert every_byte(dsh_home) == before


@pytest.mark.parametrize("name", ["script tags", "json with tabs", "windows", "no rows, with comments"])
def test_the_real_host_loads_the_plugin_from_an_edited_file(bare_dsh, name):
    bare_dsh.home.mkdir()
    connection.patch_file(bare_dsh.home).write_bytes(FILES[name].encode())

    bare_dsh.connect()

    assert "nianlun_save" in bare_dsh.say("a", "hello").first.tools


def test_a_home_that_had_no_patch_file_is_left_with_none(dsh_home, vault):
    connection.connect(dsh_home, vault, pin=False)

    assert connection.disconnect(dsh_home)
    assert list(dsh_home.iterdir()) == []
    assert not connection.disconnect(dsh_home)


@pytest.mark.parametrize(
    ("since", "left"),
    [
        ("{ours}- id: hmr\n", "- id: hmr\n"),
        ("# mine\n{ours}", "# mine\n[]\n"),
        ("- id: a\n- insert:\n    - id: nianlun\n      name: {entry}\n# mine\n- id: b\n", "- id: a\n# mine\n- id: b\n"),
        ("- insert:\n    - name: {entry}\n    - name: other # mine\n", "- insert:\n    - name: other # mine\n"),
        ("[{{id: a}}, {{insert: [{{name: b}}, {{name: {entry}}}]}}]", "[{id: a}, {insert: [{name: b}]}]"),
        ("{ours}{ours}- id: hmr\n", "- id: hmr\n"),
    ],
)
def test_disconnecting_finds_the_row_however_it_was_rearranged(since, left):
    text = since.format(ours=patch.with_row("", "file"), entry=patch.ENTRY)

    assert patch.without_row(text, "file") == left


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"[]\n- id: a\n", "line 2"),
        (b"id: a\n", "line 1"),
        (b"- id: a\n- text\n", "line 2"),
        (b"- id: a\n---\n- id: b\n", "line 2"),
        (b"[" * 5000, "line 1"),
        ("# 中文\n[]".encode("gbk"), "UTF-8"),
        ("[]".encode("utf-16"), "UTF-8"),
    ],
    ids=range(7),
)
def test_a_file_that_dsh_could_not_read_is_named_and_left_alone(dsh_home, vault, data, cause):
    connection.patch_file(dsh_home).write_bytes(data)

    with pytest.raises(NianlunError, match=cause):
        connection.connect(dsh_home, vault, pin=False)

    assert every_byte(dsh_home) == {connection.patch_file(dsh_home): data}


@given(
    rows=st.lists(st.dictionaries(st.text(min_size=1), st.text() | st.lists(st.text()), min_size=1), max_size=4),
    flow=st.sampled_from([True, False, None]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_any_list_of_rows_survives_the_round_trip(rows, flow, newline):
    text = yaml.safe_dump(rows, default_flow_style=flow, line_break=newline)

    connected = patch.with_row(text, "file")

    assert yaml.safe_load(connected) == [OURS, *rows]
    assert patch.without_row(connected, "file") == text


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_a_linked_patch_file_stays_linked_and_the_interpreter_stays_unresolved(dsh_home, vault, tmp_path):
    kept = tmp_path / "dotfiles.yml"
    kept.write_bytes(b"[]\n")
    kept.chmod(0o644)
    connection.patch_file(dsh_home).symlink_to(kept)

    plugin = connection.connect(dsh_home, vault, pin=False)

    assert rows_in(kept) == [OURS]
    assert kept.stat().st_mode & 0o777 == 0o644
    assert json.loads((plugin / "connection.json").read_bytes()) == {"python": sys.executable}


def test_a_folder_of_the_same_name_that_is_not_ours_is_never_touched(dsh_home, vault):
    (dsh_home / "nianlun").mkdir()
    (dsh_home / "nianlun" / "notes.md").write_bytes(b"mine")

    with pytest.raises(NianlunError, match="did not put there"):
        connection.connect(dsh_home, vault, pin=False)
    connection.disconnect(dsh_home)

    assert list(every_byte(dsh_home).values()) == [b"mine"]
