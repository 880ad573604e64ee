"""Reading the files and values of a source, within the stated limits."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path
from typing import Any

from nianlun.features.transfer.drafts import Draft, Home, Page, Place, Skipped
from nianlun.language.fold import bare
from nianlun.model import limits
from nianlun.model.errors import BadInput, NianlunError, NotFound, StorageError, cause_of
from nianlun.model.words import say
from nianlun.store.files import decode, read_bytes

FILE_BYTES = 256 * 2**20
LINE_CHARS = 2**20
LINES = 1_000_000
NOTE_BYTES = 8 * 2**20
FILES = 200_000

Record = Mapping[str, Any]
Converter = Callable[[Place, Record], Iterable[Draft]]
_TYPED_TIME = r"(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})日?(?:[ T]*(\d{1,2})[:：](\d\d)(?:[:：](\d\d))?)?"
# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 10**11
_NOT_THE_USERS = {"node_modules", "__MACOSX", "Thumbs.db", "desktop.ini", ".DS_Store", ".git"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEARS = range(1000, 9000)


def bytes_of(path: Path, limit: int = FILE_BYTES) -> bytes:
    # A pipe or a device has no size to check, and may never end.
    if not path.is_file() or (data := read_bytes(path, limit)) is None:
        raise NotFound("transfer.no_source", path=path)
    return data


def text_of(path: Path, limit: int = NOTE_BYTES) -> str:
    return _without_debris(_unix(decode(bytes_of(path, limit), path.name)[0]))


def lines_of(data: bytes) -> str:
    """The text of a file with a record on each line, where a broken byte must cost only its own line."""
    try:
        return _unix(data.decode(json.detect_encoding(data), "surrogateescape"))
    except UnicodeDecodeError:
        raise BadInput("transfer.not_utf8") from None


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def modified(path: Path) -> datetime:
    return datetime.fromtimestamp(int(path.stat().st_mtime), UTC)


def files_in(root: Path, enter: Callable[[Path], bool] = lambda _: True) -> list[Path]:
    """Every file at any depth, in the folders that `enter` lets in. Links to folders are not followed."""

    def refuse(error: OSError) -> None:
        raise StorageError("store.unreadable", path=error.filename, cause=error)

    found: list[Path] = []
    for top, folders, names in os.walk(root, onerror=refuse):
        folders[:] = [name for name in folders if name not in _NOT_THE_USERS and enter(Path(top, name))]
        found += [Path(top, name) for name in names if name not in _NOT_THE_USERS and not name.startswith("._")]
        if len(found) > FILES:
            raise BadInput("transfer.many_files", limit=FILES)
    # By stem, so that 10-20.md comes before 10-20-2.md.
    return sorted(found, key=lambda path: (path.parent, path.stem, path.suffix))


def each_file(root: Path, files: Iterable[Path], convert: Callable[[Place, Path], Iterable[Draft]]) -> Iterator[Draft]:
    for path in files:
        place = Place(os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace"))
        if path.is_symlink() and not path.resolve().is_relative_to(root):
            yield Skipped(place, say("transfer.link_out"))
        else:
            yield from guarded(place, convert, path)


def any_file(place: Place, sort: str, path: str, data: bytes, home: Home | None = None) -> Page:
    """A file of the user's own. It is a page if it is text, and else it keeps its bytes."""
    try:
        text, encoding = decode(data, place)
    except StorageError:
        return Page(place, sort, path, data, home)
    is_text = encoding == "utf-8" or path.lower().endswith((".md", ".txt"))
    return Page(place, sort, path, text if is_text and len(text) <= limits.PAGE_CHARS else data, home)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno} column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise BadInput("transfer.bad_json", cause=f"{error.msg}: {where}") from None
    except (RecursionError, ValueError):
        raise BadInput("transfer.deep_json") from None


def check_list_length(text: str) -> None:
    """Counts a JSON list's items one at a time, since parsed together they could fill the memory."""
    if not text.startswith("[") or text.count(",") < LINES:
        return
    decoder, gap, end = json.JSONDecoder(strict=False), re.compile(r"\s*(?:,\s*)?"), 1
    try:
        for _ in range(LINES + 1):
            end = decoder.raw_decode(text, gap.match(text, end).end())[1]  # type: ignore[union-attr]
    except (RecursionError, ValueError):
        return
    raise BadInput("transfer.many_lines", limit=LINES)


def guarded(place: Place, convert: Callable[..., Iterable[Draft]], *arguments: Any) -> list[Draft]:
    """The drafts of one record, or why it stays out. A bad record never stops the next."""
    try:
        return list(convert(place, *arguments))
    except NianlunError as error:
        return [Skipped(place, str(error))]
    except OSError as error:
        return [Skipped(place, say("store.unreadable", path=place.file, cause=cause_of(error)))]
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        # The exception's own words may repeat the record, and so a secret.
        return [Skipped(place, say("transfer.bad_record"))]


def check_decoded(text: str) -> None:
    if re.search("[\udc80-\udcff]", text):
        raise BadInput("transfer.not_utf8")


def parse_line(line: str) -> Any:
    if len(line) > LINE_CHARS:
        raise BadInput("transfer.long_line", limit=LINE_CHARS)
    check_decoded(line)
    # Files that were joined keep a byte-order mark where each began.
    return parse_json(line.strip().lstrip("\ufeff").removesuffix(","))


def json_lines(text: str, name: str, convert: Converter) -> Iterator[Draft]:
    def parsed(place: Place, line: str) -> Iterable[Draft]:
        return convert(place, record(parse_line(line)))

    if text.count("\n") > LINES:
        raise BadInput("transfer.many_lines", limit=LINES)
    for number, line in enumerate(text.split("\n"), 1):
        # A chat app's code fence round the lines, and comments typed between them, are not records.
        if line.strip() and not line.lstrip().startswith(("```", "//", "#")):
            yield from guarded(Place(name, number), parsed, line)


def each_record(name: str, found: Any, convert: Converter) -> Iterator[Draft]:
    if not isinstance(found, list):
        yield Skipped(Place(name), say("transfer.bad_record"))
        return
    if len(found) > LINES:
        raise BadInput("transfer.many_lines", limit=LINES)
    for number, item in enumerate(found, 1):
        yield from guarded(Place(name, number), lambda place, value: convert(place, record(value)), item)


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
    return _without_debris(str(value).encode("utf-8", "ignore").decode()).strip()


def _without_debris(text: str) -> str:
    """Less the terminal's colour codes and the padding of fixed-width exports."""
    return re.sub(r"\x1b\[[\d;]*m|\x00", "", text) if "\x1b" in text or "\0" in text else text


def keyword(found: Record, name: str) -> str:
    """A field that holds one of a few words, however it was typed."""
    text = words(found, name)
    return text.lower() if text.isascii() and text.isalpha() else bare(text)


def required(found: Record, name: str) -> str:
    if not (text := words(found, name)):
        raise BadInput("transfer.no_field", field=name)
    return text


def nested(found: Record, name: str) -> Any:
    """A field that a database keeps as JSON text and an export as the value itself. None if it is broken."""
    value = found.get(name)
    try:
        return parse_json(value) if isinstance(value, str) else value
    except BadInput:
        return None


def strings(value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    texts = (words({"": item}, "") for item in listed if type(item) in (str, int, float))
    return tuple(dict.fromkeys(filter(None, texts)))


def filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", (), [], {})}


def others(found: Record, source: str, known: Iterable[str]) -> dict[str, Any]:
    """The fields that have no place of their own here, to be kept under the source's name."""
    taken = set(known)
    return filled(**{source: {name: value for name, value in found.items() if value and name not in taken}})


def importance(value: Any, best: int = 5) -> int:
    """On our scale of 1 to 5, from one that ends at `best`."""
    try:
        return min(5, max(1, math.ceil(float(value or "nan") * 5 / best)))
    except (ValueError, TypeError, OverflowError):
        return 3


def day_of(value: Any, name: str, zone: tzinfo | None) -> date | None:
    at = moment(value, name)
    return at and (at.astimezone(zone) if at.tzinfo else at).date()


def moment(value: Any, name: str = "at") -> datetime | None:
    """Unix time in seconds or milliseconds, or a date that can be read in only one way. It may lack a zone."""
    if value in (None, "", 0, "0"):
        return None
    try:
        found = _moment(value.strip() if isinstance(value, str) else value)
        if found.year in _YEARS:
            return found
    except (ValueError, TypeError, OverflowError, OSError):
        pass
    raise BadInput("transfer.bad_time", field=name)


def _year_first(text: str) -> str:
    """19/10/2026, 10/19/2026, 19 Oct 2026 and October 19, 2026 as 2026-10-19. 01/02/2026 is left as it is."""
    if not (match := re.fullmatch(r"(\w+)[-/. ]+(\w+)[-/., ]+(\d{4}),?(.*)", text)):
        return text
    one, other, year, rest = match.groups()
    readings = {(_month(month), day) for month, day in ((one, other), (other, one)) if day.isdecimal()}
    days = {f"{year}-{month}-{int(day)}{rest}" for month, day in readings if month}
    return days.pop() if len(days) == 1 else text


def _month(name: str) -> int | None:
    if name.isdecimal():
        return int(name) if int(name) <= len(_MONTHS) else None
    return _MONTHS.index(name[:3].lower()) + 1


def _moment(value: Any) -> datetime:
    if isinstance(value, str) and not re.fullmatch(r"\d{9,13}(\.\d+)?", value):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            if not (typed := re.fullmatch(_TYPED_TIME, _year_first(value))):
                raise
        year, month, day, hour, minute, second = (int(part or 0) for part in typed.groups())
        return datetime(year, month, day, hour, minute, second)
    number = float(value)
    if number < 10**8:
        # A year, a spreadsheet's day number or 20270104: not a time in 1970.
        raise ValueError
    return datetime.fromtimestamp(number // 1000 if number >= _MILLISECONDS_FROM else int(number), UTC)
