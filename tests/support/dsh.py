"""The real DeepSeek Harness, in a scratch home and talking only to the scripted model.

def test_something(dsh):                # connected to `dsh.vault`, the owner's own handle on the vault
    turn = dsh.say("a", "我对花生过敏", call("nianlun_save", text="...", kind="user", quote="..."))
    turn.first.text, turn.results, turn.injected
    dsh.command("a", "/nianlun status"); dsh.restart(); url = dsh.web()
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
from deepseek_harness import DeepSeekHarness
from deepseek_harness_runtime import resolve_bundled_launch_args
from support.mock_model import MockModel

import nianlun
from nianlun.hosts.dsh import connection
from nianlun.store.files import write_whole

_HERE = Path(__file__).parent
# Rows that report to, or fetch from, anything but the model.
_OUTBOUND = (
    "session-telemetry-otel",
    "session-log-deepseek",
    "plugin-package-inventory-deepseek",
    "web-search-deepseek",
    "web-deepseek-api",
    "web-fetch-http",
    "tool-web",
)
# The wheel's `dsh web` cannot resolve one of its own packages.
_WEB_REPAIR = """
- id: workspace-controller
  disabled: !!js |
    (globalThis.pickerFix ??= process.getBuiltinModule('node:module').registerHooks({
      resolve: (name, context, next) => next(name, name !== '@deepseek-ai/dsh-host-directory-picker' ? context : {
        ...context,
        parentURL: 'file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/'
          + '@deepseek-ai/dsh-host-directory-picker-browse/lib/index.js' })
    }), false)
"""
_TURN_INSIDE = """
const { chat, text, meta } = values
const { provider, model } = ctx.get('agentDefaultModel').currentSelection()
const setup = async (inner) => void (meta.agentPreset && (await ctx.get('agentPresets').mount(inner, meta.agentPreset)))
const { agent } = await ctx.get('agents').create({ sessionId: chat, meta, agentOptions: { provider, model }, setup })
agent.followup({ id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } })
await agent.whenIdle()
"""


def until(condition, seconds=90):
    """Wait for another process to reach a state, and return what `condition` then gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.05)
    return value


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@dataclass(frozen=True)
class Turn:
    requests: list
    events: list

    @property
    def first(self):
        return self.requests[0]

    @property
    def last(self):
        return self.requests[-1]

    @property
    def results(self):
        """(text, is_error) of this turn's tool calls."""
        calls = sum(event["type"] == "tool/result" for event in self.events)
        return self.last.tool_results[-calls:] if calls else []

    def notes(self, part):
        """The texts that the plugin appended in this turn: memory, notice or instructions."""
        messages = (event["data"] for event in self.events if event["type"] == "user/message")
        return [message["content"][0]["text"] for message in messages if message["source"].get("part") == part]

    @property
    def injected(self):
        return "\n".join(self.notes("memory"))


class Dsh:
    """Starts on first use. Before that, set `config` (the plugin's options), `rows` (a patch) or `env`."""

    def __init__(self, root):
        self.root = root
        self.home = root / "dsh home"
        self.workspace = root / "workspace"
        self.workspace.mkdir()
        self.model = MockModel()
        self.model_name = "deepseek-v4-flash"
        self.config = {}
        self.rows = []
        self.env = {
            "DSH_HOME": str(self.home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DSH_PERMISSION_MODE": "workspace-write",
            "DEEPSEEK_BASE_URL": self.model.url,
            "DEEPSEEK_SEARCH_BASE_URL": self.model.url,
            "DEEPSEEK_API_KEY": "mock-key",
            "NO_PROXY": "127.0.0.1,localhost",
            "no_proxy": "127.0.0.1,localhost",
        }
        self._clock = root / "clock"
        self._preludes = ""
        self.vault = nianlun.open(root / "记忆 vault")
        self._sdk = self._web = None
        self._known, self._live = set(), set()

    def connect(self):
        connection.connect(self.home, self.vault, pin=True)

    def cli(self, *arguments):
        """Run the real `nianlun` command beside this DSH."""
        command = [sys.executable, "-c", "from nianlun.hosts.cli import main; main()", *map(str, arguments)]
        env = {**os.environ, "DSH_HOME": str(self.home)}
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def set_time(self, moment):
        """The engine's clock; call it once before the start. DSH still dates its logs by the real one."""
        write_whole(self._clock, moment.isoformat().encode())
        self.run_engine_after("")

    def run_engine_after(self, code):
        """Have the engine process run this Python first, to give it a fault or to look inside it."""
        self._preludes += code + "\n"
        script = str(_HERE / "dsh_engine.py")
        self.config["command"] = [sys.executable, "-P", script, self._preludes, str(self._clock)]

    def start(self, *, ready=True):
        """With `ready`, waits for the engine however loaded the machine is, so that no first turn misses it."""
        if self._sdk or self._web:
            return
        self._sdk = DeepSeekHarness(
            model=self.model_name,
            dsh_home=str(self.home),
            cwd=str(self.workspace),
            patches=(self._patch(answers=True),),
            env=self.env,
            initialize_timeout_seconds=180,
            request_timeout_seconds=180,
            shutdown_timeout_seconds=10,
        )
        self._sdk.start()
        self._process = self._sdk.client._proc
        if ready:
            self.command(f"ready-{time.time_ns()}", "/nianlun search ready")

    def web(self):
        """Start `dsh web` with one workspace, in place of the SDK, and return its login URL."""
        repair, log = self.root / "web.patch.yml", self.root / "web.log"
        repair.write_text(_WEB_REPAIR, encoding="utf-8")
        patches = ("--patch", self._patch(answers=False), "--patch", str(repair))
        command = [*resolve_bundled_launch_args(), "web", *patches, "--no-open", "--port", "0"]
        with log.open("wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self._web = self._process = subprocess.Popen(
                command, cwd=self.workspace, env=os.environ | self.env, **streams
            )

        def printed():
            text = log.read_text(encoding="utf-8", errors="replace")
            assert self._web.poll() is None, text
            return re.search(r"http://127\.0\.0\.1:\d+/\S*token=[\w-]+", text)

        url = until(printed, 180)[0]
        self.run("await ctx.get('workspaceRegistry').create(values.folder)", folder=str(self.workspace))
        return url

    def stop(self):
        children = self.descendants()
        if self._sdk:
            self._sdk.close()
            self._process.stdout.close()
            self._process.stderr.close()
        if self._web:
            self._web.kill()
            self._web.wait()
        self._sdk = self._web = None
        self._live.clear()
        try:
            until(lambda: all(map(is_gone, children)), 30)
        finally:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()

    def restart(self, **options):
        self.stop()
        self.start(**options)

    def close(self):
        try:
            self.stop()
        finally:
            self.model.close()
            self.vault.close()

    def say(self, chat, text, *script, ends="completed"):
        """One whole turn. The model answers with `script`, and then with "ok"."""
        self._open(chat)
        self.model.script(*script)
        before = len(self.model.sent(chat))
        result = self._sdk.run(text, session_id=chat)
        assert result.finish_reason == ends, result.events[-2:]
        return Turn(self.model.sent(chat)[before:], result.events)

    def turn_inside(self, chat, text, **header):
        """The first turn of a chat that the SDK cannot make: one with `agentPreset` or `parentSession`."""
        self.run(_TURN_INSIDE, chat=chat, text=text, meta={"cwd": str(self.workspace), **header})
        return self.model.sent(chat)[0]

    def command(self, chat, line, *, kind="success"):
        self._open(chat)
        result = self._probe("command", chat=chat, line=line)
        assert result["kind"] == kind, result
        return result.get("text")

    def answer(self, choice):
        """Have the person pick this option of the next question, or with None leave it open."""
        self._probe("answer", choice=choice)

    def questions(self):
        return self._probe("questions")["questions"]

    def open_questions(self):
        return self._probe("questions")["open"]

    def run(self, code, **values):
        """The body of an async function of `ctx` and `values`, run inside DSH."""
        return self._probe("run", code=code, values=values)

    def descendants(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self._process.pid).children(recursive=True) if self._sdk or self._web else []
        return []

    def engine(self):
        plugin = str(connection.plugin_folder(self.home))
        return next(child for child in self.descendants() if any(plugin in word for word in child.cmdline()))

    def kill(self):
        self._process.kill()

    @property
    def log(self):
        return "\n".join(self._sdk.client._stderr_lines)

    def _open(self, chat):
        """Resume the chat, or have the SDK create it without a message."""
        self.start()
        if self._sdk and chat not in self._live:
            if chat in self._known:
                self._sdk.resume_session(chat)
            else:
                self._sdk.start_session(chat).get_working_directory()
            self._known.add(chat)
            self._live.add(chat)

    def _patch(self, answers):
        self._port = self.root / "probe.port"
        self._port.unlink(missing_ok=True)
        options = {"portFile": str(self._port), "answers": answers}
        rows = [
            *({"id": row, "disabled": True} for row in _OUTBOUND),
            {"insert": [{"id": "probe", "name": str(_HERE / "dsh_probe.mjs"), "config": options}]},
            *([{"id": "nianlun", "config": self.config}] if self.config else []),
            *self.rows,
        ]
        path = self.root / "test.patch.yml"
        path.write_text(json.dumps(rows), encoding="utf-8")
        return str(path)

    def _probe(self, action, **values):
        self.start()
        port = until(lambda: self._port.exists() and self._port.read_text(encoding="utf-8"))
        url = f"http://127.0.0.1:{port}/{action}"
        answer = httpx.post(url, json=values, timeout=180, trust_env=False, verify=False).json()
        assert "error" not in answer, answer["error"]
        return answer["result"]
