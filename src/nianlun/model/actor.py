"""Who acts. The entry point decides it; no argument can."""

from dataclasses import dataclass
from typing import Literal

Via = Literal["api", "cli", "panel", "command", "chat", "mcp", "night", "import", "sync"]


@dataclass(frozen=True, slots=True)
class Actor:
    role: Literal["owner", "agent"]
    via: Via
    chat: str | None = None
    turn: int | None = None
    subagent: bool = False

    @property
    def is_agent(self) -> bool:
        return self.role == "agent"
