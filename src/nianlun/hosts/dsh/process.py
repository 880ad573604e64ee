"""The engine process: it serves the plugin on stdio, and ends when stdin does."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from nianlun.hosts.crashes import log_crash
from nianlun.hosts.dsh.rpc import Peer

_CLOSING_SECONDS = 1.0


def main(now: Callable[[], datetime] | None = None) -> NoReturn:
    if len(sys.argv) < 2:
        sys.exit("DSH starts this program. To set that up, run: nianlun connect dsh")
    # Ctrl+C in DSH's terminal reaches its children too; it is for DSH to decide what that means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.excepthook = lambda crash: log_crash("thread", crash.exc_value)
    logging.basicConfig(format="%(message)s")
    peer = Peer(*_take_stdio())
    loading = threading.Lock()
    loaded: list[Any] = []

    def serve(method: str, params: dict[str, Any]) -> Any:
        # Imported by the first request, so that pings and the end of stdin are noticed meanwhile.
        with loading:
            if not loaded:
                from nianlun.hosts.dsh.bridge import Bridge

                loaded.append(Bridge(peer, Path(sys.argv[1]), next(iter(sys.argv[2:]), None), now))
        return loaded[0].serve(method, params)

    peer.listen(serve)
    for bridge in loaded:
        closing = threading.Thread(target=bridge.close, daemon=True)
        closing.start()
        closing.join(_CLOSING_SECONDS)
    # No worker may keep the process alive, and a write cut short is recovered like any crash.
    os._exit(0)


def _take_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of the pipes, so that no stray print or child process can touch the protocol.

    On Windows, loading a DLL also blocks for as long as another thread is reading the real stdin.
    """
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing
