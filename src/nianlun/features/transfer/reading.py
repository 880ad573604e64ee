"""Reading the files and values of a source, within the stated limits."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nianlun.features.transfer.drafts import Draft, Place, Skipped
from nianlun.model.errors import BadInput, NianlunError, NotFound
from nianlun.model.words import say
from nianlun.store.files import read_text

FILE_BYTES = 256 * 2**20
LINE_CHARS = 2**20
RECORDS = 1_000_000

Record = Mapping[str, Any]
_TYPED_TIME = r"(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})日?(?:[ T]*(\d{1,2})[:：](\d\d)(?:[:：](\d\d))?)?"
# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 10**11
_YEARS = range(1000, 9000)


def text_of(path: Path, limit: int = FILE_BYTES) -> str:
    text = read_text(path, limit)
    if text is None:
        raise NotFound("transfer.no_source", path=path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise BadInput("transfer.bad_json", cause=error) from None
    except (RecursionError, ValueError):
        raise BadInput("transfer.deep_json") from None


def guarded(place: Place, convert: Callable[..., Iterable[Draft]], *arguments: Any) -> list[Draft]:
    """The drafts of one record, or why it stays out. A bad record never stops the next."""
    try:
        return list(convert(place, *arguments))
    except NianlunError as error:
        return [Skipped(place, str(error))]
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        # The exception's own words may repeat the record, and so a secret.
        return [Skipped(place, say("transfer.bad_record"))]


def json_lines(text: str, name: str, convert: Callable[[Place, Record], Iterable[Draft]]) -> Iterator[Draft]:
    def parsed(place: Place, line: str) -> Iterable[Draft]:
        if len(line) > LINE_CHARS:
            raise BadInput("transfer.long_line", limit=LINE_CHARS)
        # Files that were joined keep a byte-order mark where each began.
        return convert(place, record(parse_json(line.strip().lstrip("\ufeff"))))

    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield from guarded(Place(name, number), parsed, line)


def record(value: Any) -> Record:
    if not isinstance(value, dict):
        raise BadInput("transfer.not_object")
    return value


def words(found: Record, name: str) -> str:
    """A field as text, empty if it is missing. Half an emoji, which a cut in UTF-16 leaves, is dropped."""
    value = found.get(name)
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise BadInput("transfer.not_text", field=name)
    return str(value).encode("utf-8", "ignore").decode()


def required(found: Record, name: str) -> str:
    if not (text := words(found, name)).strip():
        raise BadInput("transfer.no_field", field=name)
    return text


def moment(value: Any, name: str = "at") -> datetime | None:
    """Unix time in seconds or milliseconds, or a date that begins with its year. It may lack a zone."""
    if value in (None, "", 0):
        return None
    try:
        found = _moment(value.strip() if isinstance(value, str) else value)
        if found.year in _YEARS:
            return found
    except (ValueError, TypeError, OverflowError, OSError):
        pass
    raise BadInput("transfer.bad_time", field=name)


def _moment(value: Any) -> datetime:
    if isinstance(value, str) and not re.fullmatch(r"\d{9,13}(\.\d+)?", value):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            if not (typed := re.fullmatch(_TYPED_TIME, value)):
                raise
        year, month, day, hour, minute, second = (int(part or 0) for part in typed.groups())
        return datetime(year, month, day, hour, minute, second)
    number = float(value)
    if number < 10**8:
        # A year, a spreadsheet's day number or 20270104: not a time in 1970.
        raise ValueError
    return datetime.fromtimestamp(number // 1000 if number >= _MILLISECONDS_FROM else int(number), UTC)
