"""Finding keys, tokens, private keys and passwords in text."""

import re
from collections.abc import Iterator, Sequence

MASK = "[***]"
_SHAPES = re.compile(
    r"(?P<key>(?<![A-Za-z0-9])(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|AKIA[0-9A-Z]{16}))"
    r"|(?P<private_key>-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*)"
    r"|(?:密码|(?i:password))\s*(?:是|is|[:：=])\s*(?P<password>[!-~]{6,})",
    re.ASCII,
)


def _spans(text: str, patterns: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    for match in _SHAPES.finditer(text):
        name = match.lastgroup or "key"
        yield name, *match.span(name)
    for pattern in patterns:
        for match in re.finditer(pattern, text):
            yield "pattern", *match.span()


def find_secret(text: str, patterns: Sequence[str] = ()) -> str | None:
    """The sort of the first secret in `text`, never the secret itself."""
    return next((name for name, _, _ in _spans(text, patterns)), None)


def mask(text: str, patterns: Sequence[str] = ()) -> str:
    pieces: list[str] = []
    done = 0
    for _, start, end in sorted(_spans(text, patterns), key=lambda span: span[1]):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
