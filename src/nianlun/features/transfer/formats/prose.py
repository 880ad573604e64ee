"""What the importers of Markdown have in common."""

import re
from datetime import date, datetime, time

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
# It never runs past the next opening, so one that was left open hides nothing.
COMMENT = r"<!--(?:(?!<!--).)*?-->"
_DAY = re.compile(r"(?<!\d)(\d{4})[-./年_] ?(\d{1,2})[-./月_] ?(\d{1,2})(?!\d)")
_CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3])[:：]([0-5]\d)(?!\d)")


def front_matter(text: str) -> tuple[dict[str, str], str, int]:
    """The fields, the body and the body's first line.

    Plugins and people write front matter that is not YAML, so it is read line by line, with values as they are.
    """
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text, 1
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in map(str.strip, match[1].split("\n")):
        if line.startswith("- "):
            values.append(line[2:])
        elif len(pair := re.split("[:：]", line, maxsplit=1)) == 2:
            values = fields[pair[0].strip()] = [pair[1].strip()]
    joined = {name: ", ".join(filter(None, values)) for name, values in fields.items()}
    return joined, text[match.end() :], match[0].count("\n") + 1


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
