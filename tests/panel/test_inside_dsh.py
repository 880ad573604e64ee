"""The panel and the card inside the real `dsh web`."""

import httpx
from playwright.sync_api import expect
from support.mock_model import call, reply
from support.vaults import texts


def test_the_sidebar_an_edit_the_card_and_its_undo(dsh, tab):
    dsh.vault.remember("Tea at four")
    login = dsh.web()
    route = login.partition("?")[0] + "api/nianlun/panel"
    for query in ("", "?asset=panel.js", "?card=a&turn=1"):
        assert httpx.get(route + query, trust_env=False, verify=False).status_code == 401
    # DSH waits for a network, which a sealed test machine does not have.
    tab.add_init_script("Object.defineProperty(navigator, 'onLine', { get: () => true })")
    tab.goto(login)
    tab.get_by_role("button", name="Continue").click()

    def say(text, *script):
        dsh.model.script(*script)
        tab.locator("[data-composer-input]").fill(text)
        tab.keyboard.press("Enter")

    card = tab.locator("[data-nianlun-card]")
    say("Good morning", reply("Morning!"))
    expect(tab.locator("[data-turn-tail]")).to_have_count(1)
    say("The printer is upstairs", call("nianlun_save", text="The printer is upstairs", kind="fact"), reply("Noted."))
    expect(card).to_have_text(["RememberedThe printer is upstairsUndo"])
    card.get_by_role("button", name="Undo").click()
    expect(card).to_have_text(["Undone"])
    assert texts(dsh.vault.memories()) == ["Tea at four"]

    tab.get_by_role("button", name="Nianlun").click()
    panel = tab.frame_locator("iframe[title=Nianlun]")
    panel.get_by_role("link", name="Memories", exact=True).click()
    panel.locator("#results summary").click()
    panel.locator("#results textarea").fill("Tea at five")
    tab.get_by_role("button", name="New session").first.click()
    expect(tab.locator("iframe[title=Nianlun]")).to_have_count(0)
    tab.get_by_role("button", name="Nianlun").click()
    expect(panel.locator("#results textarea")).to_have_value("Tea at five")
    panel.locator("#results").get_by_role("button", name="Save").click()
    expect(panel.get_by_role("status")).to_contain_text("Edited")
    assert texts(dsh.vault.memories()) == ["Tea at five"]

    expect(panel.locator("html")).to_have_attribute("data-theme", "light")
    tab.emulate_media(color_scheme="dark")
    expect(panel.locator("html")).to_have_attribute("data-theme", "dark")
