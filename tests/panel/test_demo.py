"""The example vault, and every page that can be reached in it."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl

import httpx
import pytest
from support.panel import get, links, visible

from nianlun.features.table import operations
from nianlun.hosts import panel
from nianlun.hosts.panel.example import example_vault
from nianlun.hosts.panel.views import PAGES
from nianlun.model.words import chapter

_OF_EACH_PAGE = 6


def crawl(vault):
    """A few instances of each page that links lead to, as {page: [html]}."""
    found, waiting, seen = {}, ["?page=overview"], set()
    while waiting:
        query = dict(parse_qsl((link := waiting.pop(0))[1:]))
        if link not in seen and len(found.setdefault(query["page"], [])) < _OF_EACH_PAGE:
            seen.add(link)
            status, html = get(vault, **query)
            assert status == 200, (link, visible(html))
            found[query["page"]].append(html)
            waiting += sorted(links(html))
    return found


@pytest.mark.parametrize(("system", "name"), [("en_US.UTF-8", "Amber"), ("zh_CN.UTF-8", "阿樟")])
def test_every_page_of_the_example_has_something_to_show_in_plain_words(monkeypatch, system, name):
    monkeypatch.setenv("LANG", system)
    with example_vault() as vault:
        pages = crawl(vault)

    assert set(pages) == set(PAGES)
    assert name in pages["overview"][0]
    assert [page for page, found in pages.items() if all('class="empty"' in html for html in found)] == []
    technical = re.compile(
        "|".join(
            [r"\b[mc](?=[a-z]*\d)[a-z2-7]{10}\b", r'\{"', r"\[\[", *(re.escape(op) for op in operations() if "." in op)]
        )
    )
    # The Context page is there to show the model's exact text.
    assert {
        page: hit[0]
        for page, found in pages.items()
        for html in found
        if page != "chat" and (hit := technical.search(visible(html)))
    } == {}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal that lets a process clear up")
def test_the_demo_prints_its_login_and_leaves_nothing_behind(tmp_path, home, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("NIANLUN_VAULT", str(home / "mine"))
    command = [sys.executable, "-c", "from nianlun.hosts.cli import main; main()", "demo", "--no-open"]

    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as demo:
        try:
            with httpx.Client(trust_env=False, verify=False, follow_redirects=True, timeout=60) as client:
                assert "Amber" in client.get(demo.stdout.readline().strip()).text
        finally:
            demo.terminate()

    assert demo.returncode == 0
    assert [*home.iterdir(), *scratch.iterdir()] == []


def test_every_word_that_a_template_names_is_in_the_catalogue():
    templates = (Path(panel.__file__).parent / "templates").glob("*.html")
    named = {
        key for path in templates for key in re.findall(r"\b(?:t|empty)\('(\w+)'[,)]", path.read_text(encoding="utf-8"))
    }

    assert len(named) > 100
    assert named - chapter("panel").keys() == set()
