"""The table of operations. Each is declared once, with its typed parameters and who may call it.

The catalogue entry `<module>.op_<name>` describes it, with dots in the name as underscores.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from nianlun.model.errors import BadInput
from nianlun.model.words import say
from nianlun.store.settings_file import causes

# What happens when the agent calls it. The owner may call everything.
#   read     it runs, if the chat reads
#   write    it runs, if the chat writes; in review mode it becomes a proposal
#   gated    it runs, if the chat writes, and decides for itself what waits in the inbox
#   propose  it becomes a proposal
#   ask      the host asks the person; with nobody to ask it becomes a proposal
#   never    it is refused
Agent = Literal["read", "write", "gated", "propose", "ask", "never"]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    name: str
    agent: Agent
    function: Callable[..., Any]
    # Called like `function` before a proposal or a question: says what would happen, or raises if it cannot.
    preview: Callable[..., str] | None = None

    @cached_property
    def parameters(self) -> type[BaseModel]:
        declared = list(inspect.signature(self.function, eval_str=True).parameters.values())[1:]
        fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in declared}
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    @property
    def description(self) -> str:
        chapter = self.function.__module__.split(".")[2]
        return say(f"{chapter}.op_{self.name.replace('.', '_')}")

    def check(self, arguments: Mapping[str, Any]) -> BaseModel:
        try:
            return self.parameters.model_validate(dict(arguments))
        except ValidationError as error:
            known = ", ".join(name for name in self.parameters.model_fields if name != "rev") or "-"
            raise BadInput("operation.bad_arguments", causes=causes(error), known=known) from None


DECLARED: dict[str, Operation] = {}


def operation(name: str, *, agent: Agent, preview: Callable[..., str] | None = None) -> Callable[[Function], Function]:
    """Declare a function `(call, ...)` as an operation."""

    def declare(function: Function) -> Function:
        DECLARED[name] = Operation(name, agent, function, preview)
        return function

    return declare
