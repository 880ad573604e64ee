"""Time the operations through the API, the command line, the DSH bridge, MCP and the panel, at several sizes."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import measure
import psutil
import stores
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from systems import Nianlun

import nianlun
from nianlun.features import table
from nianlun.hosts import panel
from nianlun.hosts.panel.views import NAVIGATION
from nianlun.search.encoder import encoder_folder

_SOAK_TURNS = 10_000
_HOST_ANSWERS = {"face": {}, "sessions": []}
# Their work is the whole vault, the network or a model.
_WHOLE = {"memories", "doctor", "reindex", "upkeep", "backup.create", "encoder.fetch", "dream", "mirror.sync"}


def timed(work, inputs, figure="p50"):
    return measure.timed(work, inputs)[figure]


def api(path, messages, texts):
    with nianlun.open(path) as vault:
        vault.recall(messages[0])
        ids = []
        yield "API remember", timed(lambda text: ids.append(vault.remember(text).id), itertools.islice(texts, 30))
        yield "API recall", timed(vault.recall, messages)
        yield "API first turn", timed(lambda text: vault.chat(f"{time.time()}").context(text), messages[:30])
        yield "API read", timed(lambda id: vault.run("read", id=id), ids)
        yield "API revise", timed(lambda id: vault.run("revise", id=id, importance=4), ids)
        yield "API link", timed(lambda id: vault.run("link", id=id, to=ids[0]), ids[1:])
        yield "API archive", timed(vault.archive, ids)
        yield "API restore", timed(vault.restore, ids)
        yield "API undo", timed(lambda _: vault.undo(), ids)
        pages = {
            "skill.save": lambda text: {"name": "timing", "text": text},
            "note.add": lambda text: {"text": text},
            "handoff.write": lambda text: {"text": text},
            "day.file": lambda text: {"title": "day", "summary": "a day", "text": text},
            "persona.edit": lambda text: {"tone": text},
            "private.append": lambda text: {"path": "timing.md", "text": text},
        }
        others = {
            name: timed(lambda text, n=name, a=arguments: vault.run(n, **a(text)), itertools.islice(texts, 9))
            for name, arguments in pages.items()
        }
        for name, operation in table.offered().items():
            needs = any(field.is_required() for field in operation.parameters.model_fields.values())
            reads = operation.agent == "read" or name.endswith(("list", "status", "history", "chats"))
            if reads and not needs and name not in _WHOLE:
                others[name] = timed(lambda _, n=name: _attempt(vault, n), range(5))
        slowest = max(others, key=others.get)
        print(f"  slowest of {len(others)} others: {slowest}", file=sys.stderr)
        yield "API, slowest other operation", others[slowest]
        yield "API erase", timed(vault.erase, ids[:3])
        yield from pages_of_the_panel(vault, messages)


def pages_of_the_panel(vault, messages):
    def page(address):
        assert panel.forward(vault, "GET", f"page={address}", {}, b"")[0] == 200, address

    panel.warm(vault)
    hit = vault.recall("", kind="diary", limit=1, offset=50)[0]
    addresses = [
        *(name for group in NAVIGATION for name in group),
        *(f"memories&{filters}" for filters in ("kind=fact", "state=frozen", "p=10")),
        *("core", "dates", "dreams", "persona", "anchors", "versions", "judgments", "history&who=agent"),
        *(f"memory&id={hit.id}", f"erase&id={hit.id}", f"day&when={hit.at:%Y-%m-%d}"),
        *(f"period&name={hit.at:%Y-%m}", f"period&name={hit.at:%Y}"),
    ]
    yield f"Panel, slowest of {len(addresses)} pages", max(timed(page, [address] * 5) for address in addresses)
    yield "Panel search", timed(page, [f"memories&query={quote(text)}" for text in messages[:30]])


def _attempt(vault, name):
    try:
        vault.run(name)
    except LookupError:
        return


def cli(path, messages, texts):
    def run(*words):
        subprocess.run([sys.executable, "-m", "nianlun", *words], check=True, capture_output=True)

    yield "CLI --help", timed(run, ["--help"] * 5)
    yield "CLI remember", timed(lambda text: run("remember", "--vault", path, "--", text), itertools.islice(texts, 5))
    yield "CLI recall", timed(lambda text: run("recall", "--vault", path, "--", text), messages[:5])
    yield "CLI context", timed(lambda text: run("context", "--vault", path, "--", text), messages[:5])


class Engine:
    """The engine process, driven as the DSH plugin drives it."""

    def __init__(self, path, stack):
        plugin = path.with_name("plugin")
        plugin.mkdir(exist_ok=True)
        command = [sys.executable, "-m", "nianlun.hosts.dsh", plugin, path]
        self.process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self._serial, self._sent = itertools.count(), []
        self._chat = None

    def call(self, method, **params):
        who = {"chat": self._chat, "forked_from": None, "cwd": None, "preset": None, "subagent": False}
        self._send({"id": next(self._serial), "method": method, "params": {"who": who, **params}})
        while "method" in (reply := json.loads(self.process.stdout.readline())):
            self._send({"id": reply["id"], "result": _HOST_ANSWERS.get(reply["method"])})
        return reply["result"]

    def _send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def turn(self, message):
        """Ten turns to a chat."""
        if len(self._sent) in (0, 10):
            self._chat, self._sent = f"{time.time()}", []
        held = [sent["sent"] for sent in self._sent if sent["text"]]
        deadline = 1000 * time.time() + 1800
        self._sent.append(
            self.call("context", message=message, turn=len(self._sent) + 1, in_context=held, deadline=deadline)
        )


def bridge(path, messages, texts, soak):
    with ExitStack() as stack:
        engine = Engine(path, stack)
        engine.turn(messages[0])
        engine.call("tool", name="nianlun_recall", arguments={"query": messages[0]})
        yield "Bridge turn, p95", timed(engine.turn, messages, "p95")
        yield (
            "Bridge save",
            timed(
                lambda text: engine.call("tool", name="nianlun_save", arguments={"text": text}),
                itertools.islice(texts, 30),
            ),
        )
        yield (
            "Bridge recall",
            timed(lambda text: engine.call("tool", name="nianlun_recall", arguments={"query": text}), messages[:50]),
        )
        if soak:
            process, resident = psutil.Process(engine.process.pid), []
            for number in range(_SOAK_TURNS + 1000):
                engine.turn(f"{messages[number % len(messages)]} {number}")
                if number in (999, _SOAK_TURNS + 999):
                    resident.append(process.memory_info().rss / 1e6)
            time.sleep(2)
            busy = sum(process.cpu_times()[:2])
            time.sleep(20)
            idle = sum(process.cpu_times()[:2]) - busy
            print(f"Resident before and after {_SOAK_TURNS} turns: {resident} MB; CPU in 20 idle s: {idle:.2f} s\n")


def mcp(path, messages, texts):
    arguments = ["-m", "nianlun", "mcp", "--vault", str(path)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def call(tool, name):
            return lambda text: portal.call(client.call_tool, tool, {name: text})

        call("nianlun_recall", "query")(messages[0])
        yield "MCP save", timed(call("nianlun_save", "text"), itertools.islice(texts, 30))
        yield "MCP recall", timed(call("nianlun_recall", "query"), messages[:50])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of labelled stores, as JSON Lines")
    parser.add_argument("work", type=Path, help="the folder that run.py builds its stores in")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--soak", action="store_true", help="also watch memory and idle CPU, at the first size")
    options = parser.parse_args()
    os.environ["NIANLUN_ENCODER"] = str(encoder_folder())
    messages, _ = stores.messages(options.data)
    results = {}
    for size in options.sizes:
        print(size, file=sys.stderr)
        folder = options.work.resolve() / f"nianlun-{size}"
        os.environ.update(
            dict.fromkeys(("XDG_CACHE_HOME", "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(folder))
        )
        if not folder.exists():
            folder.mkdir(parents=True)
            measure.build(Nianlun, folder, options.data, size)
        given = (
            folder / "vault",
            messages,
            (one["text"] for one in stores.sized(options.data, 10_000, seed=time.time())),
        )
        soak = options.soak and size == options.sizes[0]
        for name, value in itertools.chain(api(*given), cli(*given), bridge(*given, soak), mcp(*given)):
            results.setdefault(name, []).append(f"{value:,.0f}" if value >= 10 else f"{value:.1f}")
    print("| ms |", " | ".join(f"{size:,}" for size in options.sizes), "|\n|---" + "|---:" * len(options.sizes) + "|")
    print("\n".join(f"| {name} | {' | '.join(values)} |" for name, values in results.items()))


if __name__ == "__main__":
    main()
