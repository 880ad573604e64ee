"""Whatever happens to the engine or to a host service, the chat goes on."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.dsh import is_gone, until
from support.mock_model import call, reply

from nianlun.hosts.dsh import connection

ALLERGY = "用户对花生过敏"


@pytest.fixture
def dsh(dsh):
    dsh.vault.remember(ALLERGY, kind="user")
    return dsh


@pytest.mark.field_report(5)
def test_an_absent_engine_costs_one_notice_and_no_byte_of_the_prefix(dsh):
    healthy = dsh.say("a", "你好")
    dsh.config["python"] = str(dsh.root / "moved away" / "python")
    dsh.restart(ready=False)

    first = dsh.say("a", "还在吗", call("nianlun_recall", query="花生"))
    later = [dsh.say("a", "继续"), dsh.say("b", "你好")]

    assert first.first.extends(healthy.last)
    (notice,) = first.notes("notice")
    assert "nianlun setup" in notice
    assert [turn.notes("notice") for turn in later] == [[], []]
    assert [failed for _, failed in first.results] == [True]
    assert "moved away" in dsh.command("a", "/nianlun status", kind="error")


@pytest.mark.field_report(5)
def test_a_hung_engine_holds_no_turn_and_reload_replaces_it(dsh):
    dsh.start()
    hung = dsh.engine()
    hung.suspend()

    turns = [dsh.say("a", "你好", call("nianlun_recall", query="花生")), dsh.say("a", "继续")]

    assert not is_gone(hung)
    assert [(len(turn.notes("notice")), turn.injected) for turn in turns] == [(1, ""), (0, "")]
    dsh.command("a", "/nianlun reload")
    assert ALLERGY in dsh.say("a", "现在呢").injected
    until(lambda: is_gone(hung))


@pytest.mark.field_report(5)
def test_a_turn_has_its_memory_while_the_night_run_waits_for_the_model(dsh):
    dreaming, wake = threading.Event(), threading.Event()

    def slowly(request):
        dreaming.set()
        wake.wait()
        return reply("{}")

    dsh.model.side_replies["plain"] = slowly
    dsh.say("a", "我上个月开始每周三晚上去游泳了，教练姓周，感觉肩膀好多了")
    with ThreadPoolExecutor() as pool:
        dream = pool.submit(dsh.command, "a", "/nianlun dream")
        try:
            until(lambda: dreaming.is_set() or dream.done())
            turn = dsh.say("b", "你好", call("nianlun_save", text="办公室在三楼", kind="fact"))
            assert not dream.done()
        finally:
            wake.set()

    assert ALLERGY in turn.injected
    assert "办公室在三楼" in [hit.text for hit in dsh.vault.memories()]


def test_an_engine_that_starts_late_has_its_tools_and_hears_what_it_missed(dsh):
    gate = dsh.root / "go"
    wait = f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.02)\n"
    dsh.run_engine_after(f"print('a banner', flush=True)\n{wait}")
    dsh.start(ready=False)

    missed = dsh.say("a", "我住在成都")
    gate.touch()
    until(lambda: dsh.vault.engine.chats.typed("a"))
    caught_up = dsh.say("a", "记一下", call("nianlun_save", text="用户住在成都", kind="user", quote="我住在成都"))

    assert missed.injected == ""
    assert ALLERGY in caught_up.injected
    assert caught_up.first.extends(missed.last)
    assert "用户住在成都" in [hit.text for hit in dsh.vault.memories()]


def test_a_crashed_engine_is_started_again(dsh):
    dsh.start()
    crashed = dsh.engine()
    crashed.kill()
    until(lambda: not crashed.is_running())

    assert ALLERGY in dsh.command("a", "/nianlun search 花生")
    assert dsh.engine().pid != crashed.pid


def test_a_broken_settings_file_is_named_once_and_mending_it_is_enough(dsh):
    dsh.start()
    settings = dsh.vault.path / "nianlun.toml"
    good = settings.read_bytes()
    settings.write_bytes(good + b"mode = \n")

    broken = [dsh.say("a", "你好"), dsh.say("a", "继续")]
    settings.write_bytes(good)

    assert [["nianlun.toml" in notice for notice in turn.notes("notice")] for turn in broken] == [[True], []]
    assert ALLERGY in dsh.say("a", "好了").injected


@pytest.mark.field_report(6)
@pytest.mark.parametrize(
    ("row", "named"),
    [("user-questions", "questions to you"), ("session-query-sqlite", "reading chats"), ("commands", "commands")],
)
def test_a_missing_host_service_loses_only_its_own_feature(dsh, row, named):
    dsh.rows.append({"id": row, "disabled": True})
    dsh.start(ready=row != "commands")

    until(lambda: ALLERGY in dsh.say("a", "你好", call("nianlun_recall", query="花生")).results[0][0])

    assert ALLERGY in dsh.say("b", "你好").injected
    assert named in (dsh.log if row == "commands" else dsh.command("a", "/nianlun status"))


@pytest.mark.field_report(6)
def test_a_renamed_host_method_loses_only_its_own_feature(dsh):
    # Only Nianlun is given the changed host, since DSH's own plugins need these methods.
    wrapper = dsh.root / "renamed.mjs"
    entry = json.dumps((connection.plugin_folder(dsh.home) / "index.js").as_uri())
    wrapper.write_text(
        f"""import * as nianlun from {entry}
        const changed = (it, name, value) => new Proxy(it, {{ get: (_, key) => key === name ? value : it[key] }})
        const host = (inner) => changed(inner, 'tools', inner.get('tools') && changed(inner.get('tools'), 'guard'))
        export const apply = (ctx) =>
          nianlun.apply(changed(ctx, 'inject', (names, use) => ctx.inject(names, (inner) => use(host(inner)))))""",
        encoding="utf-8",
    )
    dsh.rows += [{"id": "nianlun", "disabled": True}, {"insert": [{"id": "renamed", "name": str(wrapper)}]}]

    turn = dsh.say("a", "你好", call("nianlun_recall", query="花生"))

    assert ALLERGY in turn.injected and ALLERGY in turn.results[0][0]
    assert "keeping file tools out" in dsh.command("a", "/nianlun status")


@pytest.mark.field_report(7)
def test_no_process_and_no_lock_outlives_a_killed_host(dsh):
    for round in range(10):
        # Every other kill falls while the engine may still be starting.
        dsh.start(ready=round % 2 == 0)
        descendants = dsh.descendants()
        assert descendants

        dsh.kill()

        until(lambda descendants=descendants: all(map(is_gone, descendants)), 30)
        dsh.stop()
        assert dsh.vault.remember(f"第{round}次之后仍然能写").status == "saved"


def test_the_engine_gets_no_key_but_the_one_that_the_owner_names(dsh):
    seen = dsh.root / "seen.json"
    spy = f"""
import json, os, pathlib
from nianlun.hosts.dsh import commands
commands._COMMANDS["reload"] = lambda _: str(pathlib.Path({str(seen)!r}).write_text(json.dumps(dict(os.environ))))
"""
    dsh.run_engine_after(spy)
    dsh.env |= {"MY_NOTES": "token-1", "OPENAI_API_KEY": "key-2", "NIANLUN_MODEL_KEY": "key-3"}

    def secrets_seen():
        dsh.command("a", "/nianlun reload")
        return {"mock-key", "token-1", "key-2", "key-3"}.intersection(json.loads(seen.read_bytes()).values())

    assert secrets_seen() == set()
    dsh.vault.run("settings.set", name="mirror.token_variable", value="MY_NOTES")
    # The stand-in address is the scripted model's, so that a sync could reach nothing else.
    dsh.vault.run("settings.set", name="mirror.url", value=dsh.model.url)
    dsh.vault.run("settings.set", name="mirror.on", value=True)
    assert secrets_seen() == {"token-1"}


def test_a_crash_is_logged_without_the_text_that_caused_it(dsh):
    fault = """
from nianlun.api import chat
chat.Chat.context = lambda self, message, **_: int(message)
"""
    dsh.run_engine_after(fault)

    turn = dsh.say("a", "my private words")

    assert "ValueError" in turn.notes("notice")[0]
    until(lambda: "context failed: ValueError" in dsh.log)
    assert "private words" not in dsh.log
