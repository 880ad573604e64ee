"""What is injected into a chat, turn by turn."""

from nianlun.features.context.sent import Sent, forget_sent
from nianlun.features.context.session import keep, take_turn
from nianlun.features.context.standing import warnings
from nianlun.features.context.turn import Turn

__all__ = ["Sent", "Turn", "forget_sent", "keep", "take_turn", "warnings"]
