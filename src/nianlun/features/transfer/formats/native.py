"""Nianlun's own: an export, or the folder of another vault or of a backup."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath

from nianlun.features import presets
from nianlun.features.transfer import reading
from nianlun.features.transfer.drafts import Draft, Home, Memory, Page, Past, Place, Remark, Setting, Sheet, Skipped
from nianlun.features.transfer.exporting import JOURNAL, RECEIVED
from nianlun.model.entry import Entry
from nianlun.model.errors import BadInput, StorageError
from nianlun.store import layout, markdown
from nianlun.store.files import decode
from nianlun.store.settings_file import parse_settings

TOPS = ("personas", "archive", presets.FOLDER)
ARCHIVE_BYTES = 2**32
# Real vaults shrink about fivefold. Small ones may do better, and cost nothing to unpack.
_MOST_SHRINKAGE = 100
_ALWAYS_UNPACKED = 64 * 2**20
# These would send memories, or a key from the environment, to an address that the file chose.
_NEVER_ADOPTED = ("format", "mirror.", "night.endpoint", "night.model", "night.key_variable", "night.device")
_SORTS = {"persona.md": "persona", "anchors": "anchor", "skills": "skill", "periods": "period", "dreams": "dream"}
_SORTS |= {"private": "private", "archive": "archived", presets.FOLDER: "preset"}
_CARRIED = [
    field.name for field in fields(Entry) if field.name not in {"id", "persona", "kind", "text", "at", "rev", "parent"}
]

Files = Mapping[str, Callable[[], bytes]]


def read_archive(path: Path, now: datetime) -> Iterator[Draft]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            _check_size(path, members)
            names = [member.filename for member in members]
            # Unpacked and zipped again, an export has a folder round it.
            tops = [name.removesuffix(layout.SETTINGS) for name in names if PurePosixPath(name).name == layout.SETTINGS]
            if not tops:
                raise BadInput("transfer.other_zip", path=path)
            top = min(tops, key=len)
            files = {name[len(top) :]: partial(_member, archive, name) for name in names if name.startswith(top)}
            yield from _vault(files, now)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        raise BadInput("transfer.bad_zip", path=path) from None


def _check_size(path: Path, members: list[zipfile.ZipInfo]) -> None:
    if len(members) > reading.FILES:
        raise BadInput("transfer.many_files", limit=reading.FILES)
    limit = min(ARCHIVE_BYTES, max(_ALWAYS_UNPACKED, path.stat().st_size * _MOST_SHRINKAGE))
    if sum(member.file_size for member in members) > limit:
        raise BadInput("transfer.zip_bomb", path=path, mb=limit // 2**20)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    try:
        # Only these two methods stop at the size that the member declares.
        if member.compress_type in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            with archive.open(member) as file:
                return file.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        pass
    raise BadInput("transfer.bad_zip", path=name)


def read_folder(root: Path, now: datetime) -> Iterator[Draft]:
    paths = reading.files_in(
        root, lambda folder: folder.parent != root or folder.name[0] != "." or folder.name == layout.OWN
    )
    files = {
        path.relative_to(root).as_posix(): partial(reading.bytes_of, path) for path in paths if not path.is_symlink()
    }
    return _vault(files, now)


def _vault(files: Files, now: datetime) -> Iterator[Draft]:
    settings = parse_settings(decode(files[layout.SETTINGS](), layout.SETTINGS)[0], layout.SETTINGS)
    texts: dict[tuple[str, str], str] = {}
    for name, load in files.items():
        if name and name != layout.SETTINGS and not name.startswith(".") and not name.endswith("/"):
            yield from reading.guarded(Place(name), _file, load, now, texts)
    for section, value in settings.model_dump(mode="json").items():
        flat = (
            {f"{section}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {section: value}
        )
        yield from (Setting(*pair, adopt=True) for pair in flat.items() if not pair[0].startswith(_NEVER_ADOPTED))
    journal = {
        name.removeprefix(f"{JOURNAL}/"): load()
        for name, load in files.items()
        if name.startswith(f"{JOURNAL}/") and name.endswith(".jsonl") and _is_safe(name)
    }
    yield Past(journal, tuple(files[RECEIVED]().decode(errors="replace").split()) if RECEIVED in files else ())


def _is_safe(name: str) -> bool:
    parts = name.split("/")
    return all(part.strip(". ") and len(part.encode(errors="replace")) < 256 for part in parts) and not {*"\\:\0"} & {
        *name
    }


def _file(place: Place, load: Callable[[], bytes], now: datetime, texts: dict[tuple[str, str], str]) -> Iterator[Draft]:
    """`texts` holds the text that each persona's ids were first seen with."""
    name = place.file
    if not _is_safe(name):
        raise BadInput("store.outside")
    top, *rest = name.split("/")
    if top != "personas" or len(rest) < 2:
        yield reading.any_file(place, _SORTS.get(top, "page"), f"/{name}", load())
        return
    home, path = Home(rest[0]), "/".join(rest[1:])
    page = reading.any_file(place, _SORTS.get(rest[1], "page"), path, load(), home)
    origin = layout.origin_of(name)
    if not origin or layout.CONFLICT_COPY.search(name):
        yield page
        return
    try:
        text = decode(load(), name)[0]
    except StorageError as error:
        yield Skipped(place, str(error))
        return
    lines = markdown.split_lines(text)
    parsed = markdown.parse(lines, origin, name, now.replace(microsecond=0))
    whole = list(lines)
    if parsed.problem:
        yield Remark(place, str(parsed.problem))
    memories: dict[str, Memory] = {}
    for item in parsed.items:
        entry = item.entry
        # A line that was copied with its id and then edited goes by an id of its own.
        copied = texts.setdefault((entry.persona, entry.id), entry.text) != entry.text
        id = item.provisional_id if copied else entry.id
        if copied:
            stamped = markdown.render(replace(entry, id=id), bullet=item.bullet)
            whole[item.start : item.end] = [stamped, *[""] * (item.end - item.start - 1)]
        carried = {field: getattr(entry, field) for field in _CARRIED}
        memory = Memory(Place(name, item.start + 1), id, entry.kind, entry.text, entry.at, carried, home, native=True)
        memories.setdefault(id, memory)
        lines[item.start : item.end] = [""] * (item.end - item.start)
    has_prose = any(line.strip() and not line.startswith("#") for line in lines)
    yield Sheet(
        Page(place, "archived", path, "".join(whole), home), tuple(memories.values()), "".join(lines) * has_prose
    )
