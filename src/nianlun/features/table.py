"""Running an operation by its name, as far as its caller may."""

import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import nianlun.features
from nianlun.features import evidence
from nianlun.features.call import Call
from nianlun.features.operation import DECLARED, Operation
from nianlun.features.proposals import propose_operation
from nianlun.model.errors import NotFound, Refused
from nianlun.model.words import say

# Run by the engine, the inbox or the panel, and offered neither as commands nor as actions.
_INTERNAL = ("night.", "overview.", "dream.retire", "page.replace")


def offered() -> dict[str, Operation]:
    return {name: operation for name, operation in sorted(operations().items()) if not name.startswith(_INTERNAL)}


@cache
def operations() -> Mapping[str, Operation]:
    """Every operation. A feature package imports the modules that declare its own in `__init__`."""
    for module in pkgutil.iter_modules(nianlun.features.__path__):
        importlib.import_module(f"nianlun.features.{module.name}")
    return DECLARED


def lookup(name: str) -> Operation:
    if found := DECLARED.get(name) or operations().get(name):
        return found
    raise NotFound("operation.unknown", known=", ".join(sorted(operations())))


def preview(call: Call, name: str, arguments: Mapping[str, Any]) -> str:
    operation = lookup(name)
    values = dict(operation.check(arguments))
    return operation.preview(call, **values) if operation.preview else operation.description


def run(call: Call, name: str, arguments: Mapping[str, Any]) -> Any:
    operation = lookup(name)
    checked = operation.check(arguments)
    values = dict(checked)
    if not call.actor.is_agent:
        return operation.function(call, **values)
    _check_switches(call, operation)
    if operation.agent == "write":
        evidence.require_request(call)
    waits = operation.agent == "write" and call.settings.mode == "review"
    if not waits and operation.agent not in {"propose", "ask"}:
        return operation.function(call, **values)
    question = preview(call, name, arguments)
    if operation.agent == "ask":
        answer = call.host.ask(call.mask(question), [say("operation.no"), say("operation.yes")])
        if answer == 1:
            return operation.function(replace(call, actor=replace(call.actor, role="owner")), **values)
        if answer == 0:
            raise Refused("operation.declined")
    return propose_operation(call, operation, checked.model_dump(mode="json", exclude_unset=True))


def _check_switches(call: Call, operation: Operation) -> None:
    if operation.agent == "never":
        raise Refused("operation.owner_only", name=operation.name)
    chat = call.engine.chats.find(call.actor.chat) if call.actor.chat else None
    if operation.agent == "read":
        if chat and not chat.reads:
            raise Refused("operation.not_reading")
    elif call.actor.subagent:
        raise Refused("operation.subagent")
    elif chat and not chat.writes:
        raise Refused("operation.not_writing")
