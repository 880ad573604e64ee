"""Installing the encoder."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nianlun import NianlunError


@pytest.fixture
def mirror(monkeypatch):
    """A mirror that lacks the model. Gives the requests that it got."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, dict(self.headers)))
            self.send_error(404)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        yield requests
        server.shutdown()


def test_the_mirror_is_asked_without_the_users_token_and_a_failure_says_how_to_retry(vault, mirror, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "invented")

    with pytest.raises(NianlunError, match=r"127\.0\.0\.1.*nianlun encoder fetch.*HF_ENDPOINT"):
        vault.run("encoder.fetch")

    ((path, headers),) = mirror
    assert path.startswith("/ibm-granite/")
    assert "invented" not in str(headers)
    assert vault.engine.search.status().encoder == "absent"


def test_a_hub_that_never_answers_is_given_up_on(vault, monkeypatch):
    monkeypatch.setattr("nianlun.search.install._ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")

        with pytest.raises(NianlunError, match="Timeout"):
            vault.run("encoder.fetch")


def test_a_folder_with_a_missing_or_a_wrong_file_is_refused(vault, tmp_path):
    with pytest.raises(NianlunError, match=r"has no sentencepiece\.bpe\.model"):
        vault.run("encoder.fetch", folder=str(tmp_path))
    (tmp_path / "sentencepiece.bpe.model").write_bytes(b"<html>Sign in</html>")

    with pytest.raises(NianlunError, match="incomplete"):
        vault.run("encoder.fetch", folder=str(tmp_path))


def test_fetching_again_asks_nobody(vault, encoder, mirror):
    assert (vault.run("encoder.fetch").installed, mirror) == (False, [])


def test_nothing_else_downloads_it_and_the_agent_may_not(vault, mirror):
    vault.remember("Likes tea"), vault.recall("tea"), vault.chat("c").context("tea")

    with pytest.raises(NianlunError, match="owner"):
        vault.chat("c").run("encoder.fetch")
    assert mirror == []
