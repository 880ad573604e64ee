"""What only `dsh web` has: the panel's route, presets and the Plugins page."""

import json

import httpx
import pytest
from support.mock_model import call

from nianlun.hosts.dsh import connection

ALLERGY = "用户对花生过敏"


@pytest.fixture
def browser():
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=120) as client:
        yield client


def panel_of(login):
    return httpx.URL(login).join("/api/nianlun/panel")


def test_the_panel_answers_only_those_who_are_logged_in(dsh, browser):
    login = dsh.web()

    strangers = [browser.request(method, panel_of(login)).status_code for method in ("GET", "POST")]
    browser.get(login)
    page = browser.get(panel_of(login))

    assert strangers == [401, 401]
    assert (page.status_code, page.headers["content-type"]) == (200, "text/html; charset=utf-8")
    assert "content-security-policy" in page.headers


def test_presets_can_be_left_out_and_minimal_still_gets_the_instructions(dsh, browser):
    dsh.vault.remember(ALLERGY, kind="user")
    dsh.vault.run("settings.set", name="dsh.skip_presets", value="standard")
    login = dsh.web()
    browser.get(login)
    browser.get(panel_of(login))

    def first_request(chat, preset, *script):
        dsh.model.script(*script)
        return dsh.turn_inside(chat, "你好", agentPreset=preset)

    skipped = first_request("a", "standard", call("nianlun_save", text="不该保存", kind="fact"))
    minimal = first_request("b", "minimal")
    dsh.vault.run("settings.set", name="dsh.skip_presets", value=[])
    dsh.vault.run("settings.set", name="dsh.only_presets", value="standard")
    not_listed = first_request("c", "minimal")

    assert "nianlun_save" not in json.dumps(skipped.body)
    assert [ALLERGY in request.text for request in (skipped, minimal, not_listed)] == [False, True, False]
    assert "nianlun_save" in minimal.tools and dsh.vault.chat("any").instructions() in minimal.text
    assert [hit.text for hit in dsh.vault.memories()] == [ALLERGY]


def test_adding_the_folder_on_the_plugins_page_too_loads_the_plugin_once(dsh, browser):
    # What the Plugins page leaves: a link in the profile's packages, and the bundle's own row.
    packages = dsh.home / "profiles" / "web" / "node_modules"
    packages.mkdir(parents=True)
    (packages / "nianlun").symlink_to(connection.plugin_folder(dsh.home), target_is_directory=True)
    dsh.rows.append({"insert": [{"id": "nianlun", "name": "nianlun"}]})
    login = dsh.web()

    assert browser.get(login).status_code == 200
    assert browser.get(panel_of(login)).status_code == 200
    assert len([child for child in dsh.descendants() if "nianlun.hosts.dsh" in child.cmdline()]) == 1


def test_the_route_carries_any_bytes_and_keeps_the_cookie_from_the_engine(dsh, browser):
    dsh.run_engine_after("""
from nianlun.hosts import panel
panel.forward = lambda vault, method, target, headers, body: (201, {"x-seen": " ".join([target, *headers])}, body)
""")
    login = dsh.web()
    browser.get(login)
    data = bytes(range(256)) * 8000

    echo = browser.post(panel_of(login), params={"q": "猫"}, content=data, headers={"x-nianlun": "1"})

    assert (echo.status_code, echo.content) == (201, data)
    assert echo.headers["x-seen"] == "q=%E7%8C%AB host x-nianlun"
