"""The four tools. They translate between the model and the table of operations, and decide nothing."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_origin

from nianlun.api import show
from nianlun.features import table
from nianlun.features.call import Call
from nianlun.features.context.lines import entry_line, label
from nianlun.features.operation import Operation
from nianlun.features.proposals import Saved
from nianlun.features.recall import Hit
from nianlun.language.shorten import one_line
from nianlun.model.entry import MEMORY_KINDS
from nianlun.model.errors import BadInput, Refused
from nianlun.model.words import say

_RESULT_CHARS = 8000
# One entry or page may be read whole, and hosts spill results from about 50,000 characters.
_READING_CHARS = 30_000
_BRIEF_CHARS = 40
_NOTEBOOK = ("note.", "judgment.", "handoff.", "private.")
# They have tools of their own, or would list the whole vault.
_NOT_ACTIONS = {"remember", "recall", "read", "memories", "status"}
_STAND_INS = (
    *(("id", "ids"), ("text", "claim"), ("text", "query"), ("when", "due")),
    *(("when", "name"), ("why", "note"), ("title", "summary")),
)
_TEXT = {"type": "string"}


def _tool(name: str, required: list[str], /, **properties: Any) -> dict[str, Any]:
    schema = {"type": "object", "properties": properties, **({"required": required} if required else {})}
    return {"name": f"nianlun_{name}", "description": say(f"tools.{name}"), "parameters": schema}


def definitions() -> list[dict[str, Any]]:
    """Every character is paid for on every request, so rarer arguments are named in the descriptions only."""
    kinds = {"enum": [kind for kind in MEMORY_KINDS if kind != "conversation"], **_TEXT}

    def texts(names: str) -> dict[str, Any]:
        return dict.fromkeys(names.split(), _TEXT)

    return [
        _tool("save", ["text"], text=_TEXT, kind=kinds, **texts("quote replaces due on title")),
        _tool("recall", [], **texts("query id when kind")),
        _tool("manage", ["action"], **texts("action id name text title summary when quote")),
        _tool("notebook", ["action"], **texts("action id text why path")),
    ]


def instructions() -> str:
    return f"{say('tools.instructions')} {say('guide.built_in')}"


def answer(call: Call, name: str, arguments: Mapping[str, Any]) -> str:
    if not isinstance(arguments, Mapping):
        raise BadInput("tools.not_an_object")
    # Models fill arguments that they have no use for with null or "".
    given = {key: value for key, value in arguments.items() if value is not None and (value != "" or key == "text")}
    # Ids are shown in brackets.
    given |= {key: given[key].strip("[] ") for key in ("id", "replaces", "to") if isinstance(given.get(key), str)}
    match name:
        case "nianlun_save":
            text = _saved(call, table.run(call, "remember", _fitted(table.lookup("remember"), given)))
        case "nianlun_recall":
            text = _recall(call, given)
        case "nianlun_manage" | "nianlun_notebook":
            text = _act(call, name, given)
        case _:
            raise BadInput("tools.unknown", known=", ".join(tool["name"] for tool in definitions()))
    text = call.mask(text)
    return text if len(text) <= _READING_CHARS else f"{text[:_READING_CHARS]}\n{say('tools.cut')}"


def _saved(call: Call, saved: Saved) -> str:
    if saved.status == "refused":
        raise Refused("tools.refused", cause=saved.message)
    state = call.engine.chats.find(call.actor.chat or "")
    others = [entry for entry in saved.closest if entry.id not in saved.message and (not state or state.reads)]
    closest = [entry_line(call, entry, room=200).text for entry in others]
    return "\n".join([saved.message, say("tools.closest"), *closest]) if closest else saved.message


def _recall(call: Call, given: dict[str, Any]) -> str:
    if "id" in given:
        return show.plain(table.run(call, "read", {key: given[key] for key in given.keys() & {"id", "persona"}}))
    brief = given.pop("brief", False) in (True, "true")
    limit = given.get("limit")
    hits: list[Hit] = table.run(
        call, "recall", {**given, "limit": min(limit, 200)} if isinstance(limit, int) else given
    )
    lines: list[str] = []
    room = _RESULT_CHARS
    for found in hits:
        entry = found.entry
        if brief:
            line = f"- {label(entry)} {one_line(call.mask(entry.summary or entry.text), _BRIEF_CHARS)}"
        else:
            line = entry_line(call, entry, room=_RESULT_CHARS // 4, exact=True).text
        line += f" ({found.why})" * found.outdated
        if (room := room - len(line) - 1) < 0:
            return "\n".join([*lines, say("tools.more", count=len(hits) - len(lines))])
        lines.append(line)
    return "\n".join(lines) or say("tools.nothing")


def actions(tool: str) -> dict[str, Operation]:
    return {
        name: operation
        for name, operation in table.offered().items()
        if operation.agent != "never" and name not in _NOT_ACTIONS
        if name.startswith(_NOTEBOOK) == (tool == "nianlun_notebook")
    }


def signature(operation: Operation) -> str:
    fields = operation.parameters.model_fields
    names = [name + "?" * (not field.is_required()) for name, field in fields.items() if name != "rev"]
    return f"{operation.name}({', '.join(names)})"


def _act(call: Call, tool: str, given: dict[str, Any]) -> str:
    known = actions(tool)
    action = re.sub(r"[_ ]", ".", str(given.pop("action", "")).strip().lower())
    if action == "help":
        return "\n".join(f"{signature(one)}: {one.description}" for one in known.values())
    if action not in known:
        if action in table.operations() and table.lookup(action).agent == "never":
            raise Refused("operation.owner_only", name=action)
        other = "nianlun_manage" if tool == "nianlun_notebook" else "nianlun_notebook"
        raise BadInput("tools.no_action", known=", ".join(known), other=other)
    operation = known[action]
    result = table.run(call, action, _fitted(operation, given))
    return _saved(call, result) if isinstance(result, Saved) else show.plain(result)


def _fitted(operation: Operation, given: dict[str, Any]) -> dict[str, Any]:
    """Take the tool's few declared arguments for the operation's own, where that can only mean one thing."""
    fields = operation.parameters.model_fields
    fitted = {name: value for name, value in given.items() if name in fields or (name != "quote" and value != "")}
    for declared, own in _STAND_INS:
        if declared in fitted and declared not in fields and own in fields:
            fitted.setdefault(own, fitted.pop(declared))
    for name, value in fitted.items():
        if name in fields and isinstance(value, str) and get_origin(fields[name].annotation) in {list, tuple}:
            fitted[name] = _listed(name, value)
    return fitted


def _listed(name: str, value: str) -> list[Any]:
    """A list that the schema does not declare often arrives as one text: as JSON, or with commas."""
    if name in {"ids", "evidence", "also"}:
        return re.findall(r"\w+", value)
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(value), list):
            return items
    return re.split("[,，、]", value) if name in {"tags", "words"} else [value]
