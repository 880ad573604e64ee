"""What the importers of Markdown have in common."""

import re
from datetime import date, datetime, time

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_DAY = re.compile(r"(?<!\d)(\d{4})[-./年_] ?(\d{1,2})[-./月_] ?(\d{1,2})(?!\d)")
_CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3])[:：]([0-5]\d)(?!\d)")


def plugin_fields(text: str) -> tuple[dict[str, str], str, int]:
    """The fields, the body and the body's first line. It is not YAML: values are written as they are."""
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text, 1
    pairs = (re.split("[:：]", line, maxsplit=1) for line in match[1].split("\n"))
    fields = {pair[0].strip(): pair[1].strip() for pair in pairs if len(pair) == 2}
    return fields, text[match.end() :], match[0].count("\n") + 1


def day_in(text: str) -> date | None:
    """The first date that begins with its year."""
    match = _DAY.search(text)
    try:
        return date(int(match[1]), int(match[2]), int(match[3])) if match else None
    except ValueError:
        return None


def at_clock(day: date, text: str) -> datetime:
    """That day at the time that `text` gives, or else at noon, which is the same day in the most zones."""
    match = _CLOCK.search(text)
    return datetime.combine(day, time(int(match[1]), int(match[2])) if match else time(12))


def without_title(body: str) -> tuple[str, str]:
    """The leading heading, if there is one, and the rest."""
    first, _, rest = body.strip().partition("\n")
    return (first[2:].strip(), rest.strip()) if first.startswith("# ") else ("", body.strip())
