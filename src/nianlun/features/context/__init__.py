"""What is injected into a chat, turn by turn."""

from nianlun.features.context.sent import Sent, forget_sent
from nianlun.features.context.turn import Turn, take_turn

__all__ = ["Sent", "Turn", "forget_sent", "take_turn"]
