"""What the engine gets from DSH for the night run, and what it does unasked."""

import json
from datetime import UTC, datetime, timedelta

from support.dsh import until
from support.mock_model import call, fail, reply

from nianlun.store import places

# Adds the command `/nianlun host CODE`, which evaluates CODE inside the engine.
PEEK = """
import dataclasses, datetime, json
from nianlun.hosts.dsh import commands
def peek(typed):
    since = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
    result = typed.vault.serve(lambda call: eval(typed.rest, {"host": call.host, "since": since}))
    return json.dumps(result, default=lambda it: dataclasses.asdict(it) if dataclasses.is_dataclass(it) else str(it))
commands._COMMANDS["host"] = peek
"""


def peek(dsh, code):
    return json.loads(dsh.command("peek", f"/nianlun host {code}"))


def test_transcripts_hold_only_what_the_two_said_with_the_route_of_each(dsh):
    dsh.run_engine_after(PEEK)
    dsh.vault.remember("用户对花生过敏", kind="user")
    dsh.say("a", "第一句", call("nianlun_recall", query="花生"), reply("第一答"))
    dsh.model_name = "deepseek-v4-pro"
    dsh.restart()
    dsh.say("a", "第二句", reply("第二答"))
    dsh.turn_inside("helper", "子任务", origin="subagent", parentSession="a")
    dsh.restart()

    transcripts = peek(dsh, "host.transcripts(since)")

    said = [
        (one["chat"], one["route"]["model"], [(m["role"], m["text"], m["turn"]) for m in one["messages"]])
        for one in transcripts
    ]
    assert said == [
        ("a", "deepseek-v4-flash", [("user", "第一句", 1), ("assistant", "第一答", 1)]),
        ("a", "deepseek-v4-pro", [("user", "第二句", 2), ("assistant", "第二答", 2)]),
    ]
    last = transcripts[-1]["messages"][-1]["at"]
    assert peek(dsh, f"host.transcripts(since.fromisoformat({last!r}))") == []


def test_a_completion_reports_its_tokens_or_why_it_failed(dsh):
    dsh.run_engine_after(PEEK)
    complete = "host.complete(host.default_route(), '你来整理 {{x}}', '今天', 100)"

    dsh.model.side_replies["plain"] = reply("整理好了", input_tokens=40)
    assert peek(dsh, complete) == {"text": "整理好了", "tokens": 45, "failure": ""}
    dsh.model.side_replies["plain"] = fail(402)
    assert peek(dsh, complete)["failure"].startswith("error")

    assert {(request.system, request.text) for request in dsh.model.sent(kind="plain")} == {("你来整理 {{x}}", "今天")}


def test_upkeep_and_the_night_run_come_by_themselves(dsh):
    dsh.vault.remember("用户对花生过敏", kind="user")
    dsh.model.side_replies["plain"] = reply("{}")
    dsh.run_engine_after("from nianlun.hosts import chores\nchores.FIRST_SECONDS = chores.TICK_SECONDS = 0.2")
    dsh.say("a", "我上个月开始每周三晚上去游泳了，教练姓周")

    dsh.set_time(datetime.now(UTC) + timedelta(days=2))
    dsh.restart()

    until(lambda: any("教练姓周" in request.text for request in dsh.model.sent(kind="plain")))
    assert list(places.backups_folder(dsh.vault.path).iterdir())


def test_chats_from_before_the_connection_are_read_only_on_request(bare_dsh):
    dsh = bare_dsh
    dsh.model.side_replies["plain"] = reply("{}")
    dsh.start(ready=False)
    dsh.say("old", "我上个月开始每周三晚上去游泳了，教练姓周")
    dsh.stop()
    dsh.connect()

    dsh.command("a", "/nianlun dream")
    assert dsh.model.sent(kind="plain") == []

    dsh.command("a", "/nianlun dream since 2020-01-01")
    assert "教练姓周" in dsh.model.sent(kind="plain")[0].text
