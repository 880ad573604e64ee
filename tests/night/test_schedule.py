"""When and where the night runs, what it may spend, and what a kill does to it."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event

import pytest
from support.loopback import Loopback
from support.night import task_of, usual_answer
from support.vaults import every_byte, files_holding, texts

from nianlun.model.errors import Refused
from nianlun.model.host import Completion

FACTS = ["我在学吉他", "楼下的面馆关门了", "路由器在电视柜后面"]


class Endpoint:
    def __init__(self):
        self.requests, self.failures = [], []
        self.before_answering = lambda: None

    def __call__(self, path, headers, body):
        material = json.loads(body["messages"][1]["content"])
        self.requests.append((path, headers["Authorization"], body["model"], material))
        self.before_answering()
        if self.failures:
            return self.failures.pop(0)
        choice = {"message": {"content": json.dumps(usual_answer(material))}, "finish_reason": "stop"}
        return 200, {"choices": [choice], "usage": {"total_tokens": 100}}


@pytest.fixture
def endpoint(night, monkeypatch):
    """The owner's own model, and conversations kept for it."""
    answer = Endpoint()
    monkeypatch.setenv("MY_KEY", "k3y4test")
    with closing(Loopback(answer)) as server:
        night.set(night__endpoint=f"{server.url}/v1/", night__model="small", night__key_variable="MY_KEY")
        night.set(keep_conversations=True)
        yield answer


def learned(vault):
    return sorted((hit.text, hit.entry.repeats) for hit in vault.memories() if hit.kind == "fact")


def in_another_process(vault, clock, operation, before=""):
    script = f"""import nianlun, os, datetime
{before}
with nianlun.open({str(vault.path)!r}, now=lambda: datetime.datetime.fromisoformat({clock().isoformat()!r})) as vault:
    vault.run({operation!r})"""
    return subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parent)


def test_it_runs_at_half_past_eleven_and_not_again_that_night(night, clock):
    night.talk("我在学吉他")
    assert night.tick() is None

    clock.now = clock.now.replace(hour=23, minute=30)
    assert night.tick().done == {"saved": 1}

    night.talk("我养了一只猫")
    clock.advance(hours=20)
    assert night.tick() is None
    clock.advance(hours=4)
    assert night.tick().done == {"saved": 1}


def test_a_failed_night_is_tried_again_twice_an_hour_apart(night, clock):
    night.talk("我在学吉他")
    night.host.answers["distil"] = Completion("", 0, "HTTP 503")
    clock.advance(hours=4)

    for _ in range(30):
        night.tick()
        clock.advance(minutes=20)

    assert len(night.host.asked) == 3
    assert "HTTP 503" in night.vault.run("dream.status").message


def test_a_host_without_the_chats_says_so_and_leaves_the_night_to_the_one_that_has_them(night, vault, clock, endpoint):
    night.talk("我在学吉他")
    clock.advance(hours=4)

    assert vault.run("night.tick").waiting == {"elsewhere": 1}
    assert endpoint.requests == []
    assert night.tick().done == {"saved": 1}
    assert vault.run("dream").waiting == {}


@pytest.mark.field_report(34)
def test_after_three_nights_off_two_processes_make_one_catch_up_run(vault, clock, endpoint):
    for fact in FACTS:
        vault.chat(fact).context(fact)
        clock.advance(days=1)

    processes = [in_another_process(vault, clock, "night.tick") for _ in range(2)]

    assert [process.wait() for process in processes] == [0, 0]
    clock.advance(hours=1)
    assert vault.run("night.tick") is None
    assert learned(vault) == sorted((fact, 0) for fact in FACTS)
    assert len(vault.run("history", op="dream")) == 1
    assert [task_of(request[3]) for request in endpoint.requests].count("distil") == 3


def test_killed_while_the_model_thinks_it_loses_nothing_and_pays_for_no_answer_twice(vault, clock, endpoint):
    for fact in FACTS:
        vault.chat(fact).context(fact)
        clock.advance(minutes=1)

    def kill_at_the_third():
        if len(endpoint.requests) == 3:
            process.kill()
            endpoint.failures.append(None)

    endpoint.before_answering = kill_at_the_third
    process = in_another_process(vault, clock, "dream")
    assert process.wait() != 0
    assert learned(vault) == []

    vault.run("dream")

    assert learned(vault) == sorted((fact, 0) for fact in FACTS)
    assert [task_of(request[3]) for request in endpoint.requests].count("distil") == 4


@pytest.mark.parametrize("last_file", ["2027-01.md", "2027-01-04.md", "night.json"])
def test_killed_while_it_writes_each_batch_is_still_applied_exactly_once(vault, clock, endpoint, last_file):
    for fact in FACTS:
        vault.chat(fact).context(fact)
    dying = f"""
def replace(source, target, real=os.replace):
    real(source, target)
    if os.path.basename(target) == {last_file!r}:
        os.kill(os.getpid(), 9)
os.replace = replace"""

    assert in_another_process(vault, clock, "dream", dying).wait() != 0
    endpoint.requests.clear()
    vault.run("dream")

    assert (learned(vault), endpoint.requests) == (sorted((fact, 0) for fact in FACTS), [])
    assert vault.run("dream.read").text.count("Learned") == 3
    vault.undo()
    assert learned(vault) == []


def test_chats_go_on_and_a_second_run_is_refused_while_the_model_thinks(night, vault):
    night.talk("我在学吉他")
    thinking, go_on = Event(), Event()

    def slow(material):
        thinking.set()
        go_on.wait()
        return usual_answer(material)

    night.host.answers["distil"] = slow
    with ThreadPoolExecutor() as pool:
        running = pool.submit(night.dream)
        try:
            assert thinking.wait(60)
            saved = night.talk("我养了一只猫", chat="b", save={"text": "用户养了一只猫"})
            with pytest.raises(Refused, match="under way"):
                night.dream()
        finally:
            go_on.set()

    assert (saved.status, running.result().done) == ("saved", {"saved": 1})


def test_undoing_a_run_does_not_have_the_next_one_learn_it_again(night, vault):
    night.talk("我在学吉他")
    night.dream()
    vault.undo()
    night.host.asked.clear()

    night.dream()

    assert (night.texts(), night.host.asked, vault.run("dream.list")) == ([], [], [])


def test_a_dry_run_changes_nothing_and_the_real_run_then_does_what_it_showed(night, vault):
    night.talk("我在学吉他")
    before = every_byte(vault.path)

    tried = night.dream(dry_run=True)

    assert "我在学吉他" in tried.message
    assert (tried.change, every_byte(vault.path), vault.recall("吉他")) == (None, before, [])
    real = night.dream()
    assert (real.done, real.tokens) == (tried.done, 0)
    assert vault.run("dream.status").spent_today == tried.tokens


def test_manual_mode_has_no_night_and_what_was_said_in_it_is_not_mined_later(night, clock):
    night.talk("我养了一只猫")
    night.set(mode="manual")
    night.talk("我在学吉他")
    clock.advance(days=2)
    assert (night.tick(), night.host.asked) == (None, [])

    night.set(mode="auto")
    night.talk("我对花生过敏")
    night.tick()

    assert night.texts() == ["我养了一只猫", "我对花生过敏"]


@pytest.mark.parametrize("mode", ["review", "manual"])
def test_outside_auto_mode_a_run_writes_into_the_inbox(night, mode):
    night.set(mode=mode)
    night.talk("我在学吉他")

    night.dream()

    assert (night.texts(), texts(night.inbox())) == ([], ["我在学吉他"])


def test_the_first_device_to_run_claims_the_night_and_no_other_runs_it(night, vault, clock):
    night.talk("我在学吉他")
    night.dream()
    assert vault.run("settings.list")["night.device"] == vault.engine.store.device

    night.set(night__device="laptop")
    night.talk("我养了一只猫")
    clock.advance(days=1)

    assert night.tick() is None
    with pytest.raises(Refused, match=f"laptop.*{vault.engine.store.device}"):
        night.dream()


@pytest.mark.field_report(33)
def test_work_stops_at_the_daily_cap_and_goes_on_the_next_day(night, vault, clock):
    night.set(night__tokens=5000)
    for number in range(12):
        night.talk(f"第 {number} 号抽屉放着螺丝", chat=f"chat {number}")

    assert night.dream().waiting.keys() == {"cap"}

    status = vault.run("dream.status")
    assert 0 < status.spent_today <= status.cap == 5000
    assert f"{status.spent_today:,} of 5,000" in status.message
    assert f"{status.spent_today:,} of 5,000" in vault.run("status").message
    assert 0 < len(vault.recall("抽屉", limit=20)) < 12
    for _ in range(4):
        clock.advance(days=1)
        night.dream()
    assert night.sent("distil").count('"who":"user"') == len(night.texts()) == 12


def test_outside_dsh_kept_conversations_go_to_the_owners_endpoint(vault, endpoint, home):
    vault.chat("a").context("我在学吉他")
    endpoint.failures = [(401, {"error": "bad key k3y4test"}), (200, b"<html>"), None]

    messages = [vault.run("dream").message for _ in range(4)]

    assert ["HTTP 401" in messages[0], "/v1" in messages[1], "no answer" in messages[2]] == [True] * 3
    assert learned(vault) == [("我在学吉他", 0)]
    assert {request[:3] for request in endpoint.requests} == {("/v1/chat/completions", "Bearer k3y4test", "small")}
    assert files_holding("k3y4test", vault.path, home) == []


def test_with_no_model_kept_conversations_wait_and_the_report_says_so(night, vault):
    night.set(keep_conversations=True)
    vault.chat("a").context("我在学吉他")

    dream = vault.run("dream")

    assert (dream.change, dream.waiting) == (None, {"no_model": 1})
    assert "night.endpoint" in dream.message
