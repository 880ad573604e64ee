"""Who gets an answer, and what the panel cannot be made to do."""

import subprocess
import sys

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.panel import OURS, get, post, visible
from support.vaults import every_byte, texts

from nianlun import NianlunError
from nianlun.hosts import panel
from nianlun.hosts.panel.server import PanelServer
from nianlun.hosts.panel.views import PAGES


@pytest.fixture
def client(panel_server):
    with httpx.Client(base_url=f"http://127.0.0.1:{panel_server.server_port}", trust_env=False, verify=False) as client:
        yield client


@pytest.mark.parametrize(
    "target",
    ["/", "/?page=memories", "/?asset=panel.css", "/?card=a&turn=1", "/?job=a", "/?token=wrong", "/?token=年", "/x"],
)
def test_without_the_login_nothing_is_served(client, target):
    reply = client.get(target)

    assert (reply.status_code, reply.text) == (
        401,
        "You are not logged in. Open the login address that was printed at start-up.",
    )
    assert "set-cookie" not in reply.headers


def test_without_the_login_nothing_is_written(client, vault):
    assert client.post("/?do=remember", json={"text": "planted"}, headers=OURS).status_code == 401
    assert vault.memories() == []


def test_the_login_address_trades_its_token_for_a_cookie_that_scripts_and_other_sites_cannot_use(client, panel_server):
    reply = client.get(panel_server.login_url)

    assert (reply.status_code, reply.headers["location"]) == (303, "/")
    assert {"HttpOnly", "SameSite=Strict"} <= set(reply.headers["set-cookie"].split("; "))
    assert client.get("/").status_code == 200
    assert panel_server.server_address[0] == "127.0.0.1"


def test_a_token_lasts_for_one_run(client, vault):
    with PanelServer(vault) as other:
        assert client.get("/?" + other.login_url.partition("?")[2]).status_code == 401


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_login(client, panel_server, vault, header):
    client.get(panel_server.login_url)

    assert client.get("/", headers=header).status_code == 403
    assert client.post("/?do=remember", json={"text": "planted"}, headers=OURS | header).status_code == 403
    assert vault.memories() == []


@pytest.mark.parametrize(
    "headers",
    [
        {"content-type": "application/json"},
        OURS | {"sec-fetch-site": "cross-site"},
        OURS | {"sec-fetch-site": "same-site"},
    ],
)
def test_a_forwarded_post_from_another_site_is_refused(vault, headers):
    assert post(vault, "remember", {"text": "planted"}, headers)[0] == 403
    assert vault.memories() == []


def test_no_preflight_is_granted_and_a_get_changes_nothing(vault):
    assert panel.forward(vault, "OPTIONS", "do=remember", {"origin": "https://other.example"}, b"")[0] == 405
    get(vault, do="remember", text="planted")
    assert vault.memories() == []


def test_a_taken_port_is_explained(panel_server, vault):
    with pytest.raises(NianlunError, match="Choose another"):
        PanelServer(vault, panel_server.server_port)


def test_pages_allow_no_inline_or_outside_code_and_are_not_cached(vault):
    headers = panel.forward(vault, "GET", "", {}, b"")[1]

    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_no_address_leads_out_of_the_vault(vault, tmp_path):
    (tmp_path / "outside.md").write_text("kept outside", encoding="utf-8")
    ways = [
        str(tmp_path / "outside.md"),
        *("../" * up + name for up in range(1, 6) for name in ("outside.md", "outside")),
    ]

    for way in ways:
        assert get(vault, asset=way)[0] == get(vault, page=way)[0] == get(vault, persona=way)[0] == 404
        for page in ("skill", "free_page", "archived", "period", "diary", "dream", "erase"):
            assert "kept outside" not in get(vault, page=page, name=way, path=way, day=way)[1]
        assert post(vault, "private.write", {"path": way, "text": "overwritten"})[0] == 400
        assert post(vault, "remember", {"text": "elsewhere"}, persona=way)[0] == 404
    assert (tmp_path / "outside.md").read_text(encoding="utf-8") == "kept outside"


def test_presets_travel_as_text_and_never_by_a_path(vault, tmp_path):
    vault.run("persona.edit", character="Calm.")

    _, reply = post(vault, "preset.export", {"path": str(tmp_path / "out.md")})

    assert "Calm." in reply["file"]["text"]
    assert not (tmp_path / "out.md").exists()
    assert post(vault, "preset.import", {"path": str(tmp_path / "in.md")})[0] == 404


def test_a_refused_secret_is_neither_stored_nor_repeated(vault, home):
    key = "sk-" + "a1B2c3D4" * 5

    status, reply = post(vault, "remember", {"text": f"the key is {key}"})

    assert status == 400
    assert key not in reply["error"]
    assert not any(key.encode() in data for data in every_byte(vault.path, home).values())


def test_a_body_that_is_too_large_or_not_an_object_gets_a_message(vault):
    assert post(vault, "remember", {"text": "x" * 6_000_000}) == (
        413,
        {"error": "That is too long to save. Split it into smaller parts."},
    )
    assert post(vault, "remember", ["text"])[0] == 400
    assert panel.forward(vault, "POST", "do=remember", OURS, b"{")[0] == 400
    assert texts(vault.memories()) == []


_FIELDS = ("id", "name", "path", "p", "year", "when", "day", "kind", "state", "query", "who", "op", "chat", "only")
_VALUES = st.text(max_size=12) | st.sampled_from(
    ["0", "-1", "9999", "999999", "0001", "0001-01-01", "9999-12", "2027-02-30", "²"]
)


@given(page=st.sampled_from(sorted(PAGES)), query=st.dictionaries(st.sampled_from(_FIELDS), _VALUES, max_size=6))
def test_a_mistyped_address_gets_a_page_and_never_a_crash(vault, page, query):
    status, html = get(vault, page=page, **query)

    assert status in {200, 400, 404}, visible(html)


def test_importing_the_panel_does_not_import_flask():
    code = "import sys, nianlun.hosts.panel; sys.exit('flask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
