"""Two-way JSON-RPC, one UTF-8 line a message. Each request has a thread, so a slow one holds up no other."""

import itertools
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, BinaryIO

from nianlun.hosts.crashes import log_crash
from nianlun.model.errors import NianlunError
from nianlun.model.words import say

Serve = Callable[[str, dict[str, Any]], Any]

_SHOWN_ERROR = 1
_INTERNAL_ERROR = -32603
_serving: ContextVar[int | None] = ContextVar("serving", default=None)


class RemoteError(Exception):
    """The other side could not do what it was asked."""


class Cancelled(BaseException):
    """Nobody waits for this work any more. Like KeyboardInterrupt, it passes through `except Exception`."""


class Peer:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._sending = threading.Lock()
        self._serial = itertools.count(1)
        self._asked: dict[int, Future[Any]] = {}
        self._wanted: set[int] = set()

    def listen(self, serve: Serve) -> None:
        """Serve until the input ends."""
        for line in self._incoming:
            match json.loads(line):
                case {"method": "$/ping"}:
                    # On a thread, since the output may be busy with a long answer that waits for this reader.
                    threading.Thread(target=self._send, args=({"method": "$/pong"},), daemon=True).start()
                case {"method": "$/cancel", "params": {"id": id}}:
                    self._wanted.discard(id)
                case {"method": method, "id": id, "params": params}:
                    self._wanted.add(id)
                    threading.Thread(target=self._answer, args=(serve, id, method, params), daemon=True).start()
                case {"id": id, "error": error}:
                    self._asked.pop(id).set_exception(RemoteError(error["message"]))
                case {"id": id, "result": result}:
                    self._asked.pop(id).set_result(result)

    def call(self, method: str, /, **params: Any) -> Any:
        """Ask the other side and wait. It is told which of its requests this serves, and cancels the two together."""
        self.check_wanted()
        id = next(self._serial)
        answer = self._asked[id] = Future[Any]()
        self._send({"id": id, "method": method, "params": {**params, "during": _serving.get()}})
        try:
            return answer.result()
        finally:
            self.check_wanted()

    def check_wanted(self) -> None:
        if (id := _serving.get()) is not None and id not in self._wanted:
            raise Cancelled

    def _answer(self, serve: Serve, id: int, method: str, params: dict[str, Any]) -> None:
        _serving.set(id)
        try:
            self._send({"id": id, "result": serve(method, params)})
        except Cancelled:
            pass
        except NianlunError as error:
            self._send({"id": id, "error": {"code": _SHOWN_ERROR, "message": str(error)}})
        except Exception as error:
            log_crash(method, error)
            message = say("dsh.crashed", cause=type(error).__name__)
            self._send({"id": id, "error": {"code": _INTERNAL_ERROR, "message": message}})
        finally:
            self._wanted.discard(id)

    def _send(self, message: dict[str, Any]) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        # A closed pipe means that DSH is gone, which the end of the input reports.
        with self._sending, suppress(OSError):
            self._outgoing.write(line)
            self._outgoing.flush()
