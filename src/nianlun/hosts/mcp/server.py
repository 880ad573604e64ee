"""Translating MCP requests into calls on the vault."""

import os
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from nianlun.api.vault import Vault
from nianlun.hosts.chores import Chores
from nianlun.hosts.crashes import log_crash
from nianlun.hosts.mcp.asking import AskingHost, Question, shows_forms
from nianlun.hosts.mcp.chats import RECALL, Chats
from nianlun.model.errors import NianlunError
from nianlun.model.host import Host
from nianlun.model.words import say

Context = ServerRequestContext[Any]

_SNAPSHOT = "nianlun://snapshot"
_PROMPT = "snapshot"
# From this protocol on, a question is a result and not a request.
_STATELESS = "2026-07-28"
_ONLY_ADD = (RECALL, "nianlun_save")


def run(vault_path: str | os.PathLike[str] | None) -> None:
    with Vault(vault_path) as vault, Chores(lambda: vault):
        anyio.run(_serve, _Handlers(Chats(vault)).server())


async def _serve(server: Server[Any]) -> None:
    # The SDK speaks UTF-8 on the raw pipes, whatever the console's code page.
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _text(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


class _Handlers:
    def __init__(self, chats: Chats) -> None:
        self._chats = chats

    def server(self) -> Server[Any]:
        return Server(
            "nianlun",
            version=version("nianlun"),
            instructions=self._chats.instructions(),
            on_list_tools=self.list_tools,
            on_call_tool=self.call_tool,
            on_list_prompts=self.list_prompts,
            on_get_prompt=self.get_prompt,
            on_list_resources=self.list_resources,
            on_read_resource=self.read_resource,
        )

    async def list_tools(self, _: Context, __: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool["name"],
                description=tool["description"],
                input_schema=tool["parameters"],
                annotations=types.ToolAnnotations(
                    read_only_hint=tool["name"] == RECALL,
                    destructive_hint=tool["name"] not in _ONLY_ADD,
                    open_world_hint=False,
                ),
            )
            for tool in await run_sync(self._chats.tools)
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        answers: dict[str, object] = dict(params.input_responses or {})
        host = AskingHost(answers) if shows_forms(context.session.client_capabilities) else Host()
        while True:
            try:
                return _text(await run_sync(self._chats.call, params.name, params.arguments or {}, host))
            except NianlunError as error:
                return _text(str(error), failed=True)
            except Question as question:
                form = question.form
                if context.protocol_version >= _STATELESS:
                    return types.InputRequiredResult(input_requests={question.key: types.ElicitRequest(params=form)})
                try:
                    answer = await context.session.elicit_form(form.message, form.requested_schema, context.request_id)
                except MCPError:
                    answer = None
                answers[question.key] = answer
            except Exception as error:
                # The SDK would send the exception's own words, which may hold a memory.
                log_crash("mcp", error)
                return _text(say("mcp.crashed"), failed=True)

    async def list_prompts(self, _: Context, __: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[types.Prompt(name=_PROMPT, description=await self._about())])

    async def get_prompt(self, _: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        content = types.TextContent(text=await self._snapshot(params.name, _PROMPT))
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    async def list_resources(self, _: Context, __: object) -> types.ListResourcesResult:
        resource = types.Resource(uri=_SNAPSHOT, name=_PROMPT, description=await self._about(), mime_type="text/plain")
        return types.ListResourcesResult(resources=[resource])

    async def read_resource(self, _: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        text = await self._snapshot(params.uri, _SNAPSHOT)
        contents = types.TextResourceContents(uri=_SNAPSHOT, text=text, mime_type="text/plain")
        return types.ReadResourceResult(contents=[contents])

    async def _about(self) -> str:
        return await run_sync(self._chats.say, "mcp.snapshot")

    async def _snapshot(self, asked: str, known: str) -> str:
        if asked != known:
            raise MCPError(types.INVALID_PARAMS, await run_sync(partial(self._chats.say, "mcp.only", known=known)))
        return await run_sync(self._chats.snapshot)
