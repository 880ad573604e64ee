"""A scripted model on loopback, speaking the Messages protocol that DSH's DeepSeek provider uses.

    model.script(call("nianlun_save", text="likes tea"), reply("Noted."))

Only a chat's own requests use up the script. The others (`Request.kind`) are answered from `side_replies`.
"""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple = ()
    status: int = 200
    input_tokens: int = 10


def reply(text, **options):
    return Reply(text, **options)


def call(tool, /, **arguments):
    """A tool call. DSH runs it and asks again."""
    return Reply(calls=((tool, arguments),))


def together(*replies):
    return Reply(calls=tuple(one for each in replies for one in each.calls))


def fail(status=400):
    return Reply("scripted failure", status=status)


def _text(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content or ())


@dataclass(frozen=True)
class Request:
    headers: dict
    body: dict

    @property
    def kind(self):
        """chat, compaction, title, or plain for one that belongs to no chat, as the night run's do."""
        if self.headers.get("x-deepseek-harness-compact"):
            return "compaction"
        if not self.chat:
            return "plain"
        return "title" if not self.tools and "title" in self.system[:200].lower() else "chat"

    @property
    def chat(self):
        return self.headers.get("x-deepseek-harness-session-id")

    @property
    def system(self):
        return _text(self.body.get("system"))

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def tools(self):
        return {tool["name"]: tool for tool in self.body.get("tools", ())}

    @property
    def text(self):
        """All that was typed or injected, oldest first."""
        return "\n".join(block["text"] for block in self._blocks("text"))

    @property
    def tool_results(self):
        """(text, is_error), oldest first."""
        return [(_text(block.get("content")), bool(block.get("is_error"))) for block in self._blocks("tool_result")]

    def extends(self, earlier):
        """Whether this only appends to `earlier`, so that the provider's prompt cache survives."""

        def prefix(request):
            return json.dumps([request.body.get("system"), request.tools, request.messages[: len(earlier.messages)]])

        return prefix(self) == prefix(earlier)

    def _blocks(self, kind):
        for message in self.messages:
            if message["role"] == "user" and isinstance(message["content"], list):
                yield from (block for block in message["content"] if block["type"] == kind)


class MockModel:
    """A step of the script is a `Reply`, or a function from the `Request` to one."""

    def __init__(self):
        self.default = reply("ok")
        self.side_replies = {"title": reply("A title"), "compaction": reply("A summary."), "plain": fail(503)}
        self.requests = []
        self._script = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *steps):
        self._script.extend(steps)

    def sent(self, chat=None, kind="chat"):
        return [request for request in self.requests if request.kind == kind and chat in (None, request.chat)]

    def only_appended(self, chat):
        """Whether every request of the chat extends the one before."""
        return all(later.extends(earlier) for earlier, later in pairwise(self.sent(chat)))

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        self.requests.append(request)
        step = self.side_replies.get(request.kind) or (self._script.popleft() if self._script else self.default)
        return step(request) if callable(step) else step


def _events(model, answer):
    usage = {"input_tokens": answer.input_tokens, "output_tokens": 0}
    message = {"id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": answer.text})] if answer.text else []
    for name, arguments in answer.calls:
        opening = {"type": "tool_use", "id": f"call_{time.time_ns()}_{len(blocks)}", "name": name, "input": {}}
        blocks.append((opening, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    for index, (opening, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if answer.calls else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            answer = self.server.model.answer(Request({k.lower(): v for k, v in self.headers.items()}, body))
        except Exception as error:
            # A broken step should fail the turn, not hang it.
            answer = Reply(f"the script failed: {error!r}", status=400)
        if answer.status == 200:
            events = _events(body.get("model", ""), answer)
            kind, text = "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        else:
            error = {"type": "error", "error": {"type": "mock_error", "message": answer.text}}
            kind, text = "application/json", json.dumps(error)
        try:
            self.send_response(answer.status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass
