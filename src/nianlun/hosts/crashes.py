"""Logging a crash in a long-running host."""

import logging
import traceback


def log_crash(doing: str, error: BaseException | None) -> None:
    """The type and the place only: an exception's message may quote a memory."""
    frames = "".join(traceback.format_tb(error.__traceback__)) if error else ""
    logging.getLogger("nianlun").error("%s%s failed: %s", frames, doing, type(error).__name__)
