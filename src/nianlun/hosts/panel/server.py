"""The panel on its own: loopback only, behind a login that lasts for one run."""

import secrets
import signal
import threading
import webbrowser
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext, suppress
from socketserver import TCPServer, ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug import Request, Response
from werkzeug.utils import redirect

from nianlun.api.vault import Vault
from nianlun.hosts.chores import Chores
from nianlun.hosts.panel.app import VAULT, application, warm
from nianlun.model.errors import BadInput
from nianlun.model.words import say, speaking
from nianlun.store import places

_LOOPBACK = "127.0.0.1"


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Addresses hold the token and what was searched for, so they are not logged."""


class PanelServer(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, vault: Vault, port: int = 0) -> None:
        self._vault, self._place = vault, places.followed(vault.path)
        self._moving, self._opened = threading.Lock(), ExitStack()
        try:
            super().__init__((_LOOPBACK, port), _Quiet)
        except (OSError, OverflowError):
            raise BadInput("panel.port_taken", port=port) from None
        self._token = secrets.token_urlsafe(32)
        # Browsers share cookies between ports, and two panels may run at once.
        self._cookie = f"nianlun-{self.server_port}"
        self.login_url = f"http://{_LOOPBACK}:{self.server_port}/?token={self._token}"
        self.set_app(self._guarded)

    def server_bind(self) -> None:
        # The inherited one looks the address up in DNS, which can take many seconds.
        TCPServer.server_bind(self)
        self.server_name, self.server_port = _LOOPBACK, self.server_address[1]
        self.setup_environ()

    def server_close(self) -> None:
        super().server_close()
        self._opened.close()

    def vault(self) -> Vault:
        """Once the owner has moved the vault, nothing more may be written to the folder that it left."""
        with self._moving:
            if (place := places.followed(self._vault.path)) != self._place:
                self._vault, self._place = self._opened.enter_context(Vault(place)), place
            return self._vault

    def _guarded(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        vault = self.vault()
        with speaking(vault.engine.store.settings.language):
            stopped = self._check(Request(environ))
        return (stopped or application())({**environ, VAULT: vault}, start)

    def _check(self, request: Request) -> Response | None:
        """The answer to a request that goes no further: a refusal, or the login itself."""
        host = request.headers.get("Host")
        ours = host in {f"{_LOOPBACK}:{self.server_port}", f"localhost:{self.server_port}"}
        if not ours or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return Response(say("panel.cross_site"), 403)
        if request.method == "GET" and self._is_token(request.args.get("token")):
            response = redirect("/", 303)
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="Strict")
            return response
        return None if self._is_token(request.cookies.get(self._cookie)) else Response(say("panel.log_in"), 401)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self._token.encode())


def serve_until_stopped(vault: Vault, open_browser: bool, port: int, *, chores: bool) -> None:
    with speaking(vault.engine.store.settings.language), PanelServer(vault, port) as server:
        if threading.current_thread() is threading.main_thread():
            # Unwinding as for Ctrl+C closes the vault, and clears the demo's folders.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        with (
            ThreadPoolExecutor(1) as background,
            suppress(KeyboardInterrupt),
            Chores(server.vault) if chores else nullcontext(),
        ):
            background.submit(warm, vault)
            print(server.login_url, say("panel.serving"), sep="\n", flush=True)
            if open_browser:
                # A text-mode browser would block until it is closed.
                threading.Thread(target=webbrowser.open, args=[server.login_url], daemon=True).start()
            server.serve_forever()
