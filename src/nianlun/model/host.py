"""What the engine may ask of the program that hosts it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, slots=True)
class Route:
    provider: str
    model: str


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    at: datetime
    turn: int | None = None


@dataclass(frozen=True, slots=True)
class Transcript:
    """What the user and the assistant said in one chat: no injected text, tool output or subagent."""

    chat: str
    route: Route | None
    messages: tuple[Message, ...]


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    tokens: int
    # Why the answer is missing or cut off; empty when it is whole.
    failure: str = ""


class Host:
    """A host with no person, model or transcripts. Real hosts override what they have."""

    # Such a host's chats go only to the provider that they were held with.
    keeps_transcripts: bool = False

    def ask(self, question: str, options: Sequence[str]) -> int | None:
        """The index of the option that the person chose, or None when nobody answered."""
        return None

    def default_route(self) -> Route | None:
        """The host's own model, or None when it has none."""
        return None

    def complete(self, route: Route, system: str, prompt: str, max_tokens: int) -> Completion:
        return Completion("", 0, "no model")

    def transcripts(self, since: datetime) -> Sequence[Transcript]:
        """Chats with messages later than `since`, holding only those messages."""
        return ()
