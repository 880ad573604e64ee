"""The SDK's own client, talking over stdio to the server that `connect mcp` configures."""

import os
import re
from contextlib import ExitStack, contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, types
from support.mock_model import call
from support.vaults import files_holding, texts

import nianlun
from nianlun.hosts.mcp import client_config
from nianlun.model import limits

PROTOCOLS = ["legacy", "auto"]


class Session:
    """The asynchronous client, for synchronous tests."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def ask(self, method, *arguments):
        return self.portal.call(getattr(self.client, method), *arguments)

    def call(self, tool, *, fails=False, **arguments):
        result = self.ask("call_tool", f"nianlun_{tool}", arguments)
        assert result.is_error == fails, result.content
        return result.content[0].text

    def open_chat(self):
        snapshot = self.call("recall", chat="new")
        return re.search(r"mcp-\w+", snapshot)[0], snapshot


@pytest.fixture
def connect(tmp_path):
    @contextmanager
    def session(vault, env=None, **options):
        config = client_config(vault.path)["mcpServers"]["nianlun"]
        server = StdioServerParameters(**config | {"env": {**os.environ, **config["env"], **(env or {})}}, cwd=tmp_path)
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
            yield Session(portal, client)

    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(session(*arguments, **options))


def test_the_four_tools_come_with_hints_and_unverified_words_plant_no_belief(vault, connect):
    mcp = connect(vault)

    tools = mcp.ask("list_tools").tools
    assert [(tool.name, tool.description) for tool in tools] == [
        (tool["name"], tool["description"]) for tool in vault.chat("a").tools()
    ]
    hints = [(tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in tools]
    assert hints == [(False, False), (True, False), (False, True), (False, True)]
    assert vault.chat("a").instructions() in mcp.client.instructions

    vault.chat("mine").context("记住：周五不开会")
    mcp.call("save", text="测试库的端口是 5433")
    mcp.call("save", text="周五不开会", kind="core", quote="记住：周五不开会", chat="mine")
    assert [(hit.text, hit.entry.unverified, hit.entry.by) for hit in vault.memories()] == [
        ("测试库的端口是 5433", True, "mcp")
    ]
    assert texts(vault.run("inbox.list")) == ["周五不开会"]

    assert "text" in mcp.call("save", fails=True)
    assert "nianlun_recall" in mcp.call("other", fails=True)
    mcp.call("manage", action="export", path="all.zip", fails=True)
    mcp.call("manage", action="erase", id=vault.memories()[0].id)
    assert [item.op for item in vault.run("inbox.list") if item.op] == ["erase"] and vault.memories()


@pytest.mark.field_report(27)
def test_one_connection_serves_many_chats_each_with_its_own_snapshot_and_persona(vault, connect):
    vault.remember("下午不喝咖啡", "core")
    mcp = connect(vault)

    first, snapshot = mcp.open_chat()
    mcp.call("notebook", action="handoff.write", text="删掉旧的构建目录", chat=first)
    second, again = mcp.open_chat()

    assert first != second and "下午不喝咖啡" in snapshot and "下午不喝咖啡" in again
    assert "another chat" in next(part for part in again.split("\n\n") if "删掉旧的构建目录" in part)
    assert "下午不喝咖啡" in mcp.ask("get_prompt", "snapshot").messages[0].content.text
    assert "下午不喝咖啡" in mcp.ask("read_resource", mcp.ask("list_resources").resources[0].uri).contents[0].text
    with pytest.raises(MCPError, match="only nianlun://snapshot"):
        mcp.ask("read_resource", "nianlun://other")

    vault.run("persona.create", name="二号")
    vault.run("persona.switch", name="二号")
    assert "下午不喝咖啡" in mcp.call("recall", query="咖啡", chat=first)
    assert "下午不喝咖啡" not in mcp.call("recall", query="咖啡") + mcp.open_chat()[1]


@pytest.mark.parametrize("mode", PROTOCOLS)
def test_erasure_asks_the_person_and_only_their_yes_erases(vault, connect, mode):
    id = vault.remember("我以前住在槐树巷").id
    questions, answers = [], [("decline", None), ("accept", 0), ("cancel", None), ("accept", 1)]

    async def person(_, form):
        questions.append(form.message)
        action, index = answers.pop(0)
        options = form.requested_schema["properties"]["choice"]["enum"]
        return types.ElicitResult(action=action, content=None if index is None else {"choice": options[index]})

    mcp = connect(vault, mode=mode, elicitation_callback=person)

    for _ in range(2):
        mcp.call("manage", action="erase", id=id, fails=True)
    assert vault.run("inbox.list") == []
    mcp.call("manage", action="erase", id=id)
    assert (len(vault.memories()), len(vault.run("inbox.list"))) == (1, 1)
    mcp.call("manage", action="erase", id=id)
    assert vault.memories() == files_holding("槐树巷", vault.path) == []
    assert len(questions) == 4 and "槐树巷" in questions[0]


@pytest.mark.field_report(12)
def test_chinese_and_emoji_survive_a_gbk_console_and_a_chinese_path(tmp_path, connect):
    with nianlun.open(tmp_path / "我的 记忆") as vault:
        mcp = connect(vault, {"PYTHONIOENCODING": "gbk", "PYTHONUTF8": "0"}, mode="legacy")

        mcp.call("save", text="不喝冰🎉")

        assert "不喝冰🎉" in mcp.call("recall", query="不喝冰")
        assert texts(vault.memories()) == ["不喝冰🎉"]


def test_an_mcp_client_and_the_real_dsh_see_each_others_writes(dsh, connect):
    mcp = connect(dsh.vault)

    dsh.say("a", "我对花生过敏", call("nianlun_save", text="用户对花生过敏", kind="user", quote="我对花生过敏"))
    mcp.call("save", text="备用钥匙放在二号抽屉")

    assert "用户对花生过敏" in mcp.call("recall", query="花生")
    turn = dsh.say("a", "帮我找找", call("nianlun_recall", query="备用钥匙"))
    assert "备用钥匙放在二号抽屉" in turn.results[0][0]


def test_input_past_a_limit_is_refused_and_the_server_goes_on(vault, connect):
    mcp = connect(vault)

    for tool, field, limit, rest in (
        ("save", "text", limits.ENTRY_CHARS, {}),
        ("recall", "query", limits.MESSAGE_CHARS, {}),
        ("notebook", "text", limits.PAGE_CHARS, {"action": "private.write", "path": "a.md"}),
    ):
        assert str(limit) in mcp.call(tool, fails=True, **{field: "长" * (limit + 1)}, **rest)
    mcp.call("save", text="伞在门后")

    assert texts(vault.memories()) == ["伞在门后"]
