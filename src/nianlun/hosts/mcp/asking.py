"""Asking the person through elicitation.

The 2026 protocol has no request from server to client: the server returns its question, and the client
repeats the call with the answer. So a question unwinds the operation, which has written nothing by then,
and the operation runs again once the answer is in. Earlier protocols take the same path.
"""

from collections.abc import Mapping, Sequence

from mcp import types

from nianlun.model.entry import digest
from nianlun.model.errors import Refused
from nianlun.model.host import Host
from nianlun.model.words import say


class Question(Exception):
    def __init__(self, text: str, options: Sequence[str]) -> None:
        # An answer counts only for the very question that the person saw.
        self.key = digest("\0".join([text, *options]), 20)
        choice = {"type": "string", "title": say("mcp.choice"), "enum": list(options)}
        schema = {"type": "object", "properties": {"choice": choice}, "required": ["choice"]}
        self.form = types.ElicitRequestFormParams(message=text, requested_schema=schema)


class AskingHost(Host):
    def __init__(self, answers: Mapping[str, object]) -> None:
        self._answers = answers

    def ask(self, question: str, options: Sequence[str]) -> int | None:
        asked = Question(question, options)
        if asked.key not in self._answers:
            raise asked
        match self._answers[asked.key]:
            case types.ElicitResult(action="decline"):
                raise Refused("operation.declined")
            case types.ElicitResult(action="accept", content={"choice": str(choice)}) if choice in options:
                return options.index(choice)
        return None


def shows_forms(capabilities: types.ClientCapabilities | None) -> bool:
    """A client that names no mode of elicitation means forms."""
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)
