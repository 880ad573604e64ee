"""The system's Chromium, which is never downloaded and reaches nothing but loopback, and a panel for it to open."""

import shutil
import threading
from contextlib import contextmanager

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    if not (program := next(filter(None, map(shutil.which, _NAMES)), None)):
        pytest.skip("no Chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_OFFLINE) as browser:
        yield browser


@contextmanager
def serving(vault):
    from nianlun.hosts.panel.server import PanelServer

    with PanelServer(vault) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


# Playwright keeps an event loop running in this thread, which must be gone before another module's asyncio tests.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def panel_server(vault):
    with serving(vault) as server:
        yield server


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 1280, "height": 860}, locale="en-US") as context:
        yield context.new_page()


@pytest.fixture
def page(tab, panel_server):
    """Logged in. A script error or a breach of the content security policy fails the test."""
    faults = []
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    tab.goto(panel_server.login_url)
    yield tab
    assert faults == []
