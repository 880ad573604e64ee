"""The four tools."""

from collections.abc import Mapping
from typing import Any

from nianlun.features import table
from nianlun.features.call import Call

_OPERATIONS = {"nianlun_save": "remember", "nianlun_recall": "recall"}


def definitions() -> list[dict[str, Any]]:
    return [{"name": name, "description": name, "parameters": {"type": "object"}} for name in _OPERATIONS]


def instructions() -> str:
    return "Nianlun is your long-term memory."


def answer(call: Call, name: str, arguments: Mapping[str, Any]) -> str:
    return str(table.run(call, _OPERATIONS[name], arguments))
