"""Text cut down to one line of a list."""


def one_line(text: str, chars: int) -> str:
    """Mask secrets first: half a secret is no longer recognised."""
    line = " ".join(text.split())
    return line if len(line) <= chars else line[: chars - 1].rstrip() + "…"
