"""The record of one injection, which travels with it so that the host can say what is still in context."""

from typing import TypedDict

from nianlun.features.chats import Chats


class Sent(TypedDict):
    """Plain JSON, and free of memory text. Hosts store it and hand it back unread."""

    marks: dict[str, str]
    chars: int


def forget_sent(chats: Chats, chat: str) -> None:
    chats.rows("UPDATE turns SET sent = NULL WHERE chat = ?", chat)
