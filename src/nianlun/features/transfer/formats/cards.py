"""Character cards V1 to V3, as JSON or inside a PNG: a persona, with its lore as memories."""

import base64
import re
import struct
import zlib
from collections.abc import Iterator
from functools import partial

from nianlun.features.transfer import reading
from nianlun.features.transfer.drafts import APART_FIELD, Draft, Home, Memory, Page, Place, Remark, Setting, document
from nianlun.features.transfer.reading import Record, words
from nianlun.language.fold import bare
from nianlun.model.entry import digest
from nianlun.model.errors import BadInput
from nianlun.model.words import say

PNG = b"\x89PNG\r\n\x1a\n"
CARD_BYTES = 64 * 2**20
TEXT_BYTES = 16 * 2**20
_CHUNKS = 200_000
# The better one first.
_KEYWORDS = (b"ccv3", b"chara")
_V1_FIELDS = ("description", "personality", "scenario", "first_mes", "mes_example")
# Kept for the owner to read, and out of every prompt: instructions from a stranger, notes and sample talk.
_SET_ASIDE = (
    *("system_prompt", "post_history_instructions", "creator", "creator_notes", "creatorcomment"),
    *("first_mes", "alternate_greetings", "group_only_greetings", "mes_example", "tags"),
)
_MACRO = re.compile(r"\{\{([^{}]{0,2000})\}\}|<(bot|char|user)>", re.IGNORECASE)
_ALWAYS_IMPORTANCE = 5


def is_card(found: Record) -> bool:
    is_v1 = "name" in found and "text" not in found and any(name in found for name in _V1_FIELDS[1:])
    return is_v1 or str(found.get("spec")).startswith("chara_card")


def read_png(data: bytes, name: str) -> Iterator[Draft]:
    chunks = dict(_text_chunks(data))
    found = next((chunks[keyword] for keyword in _KEYWORDS if keyword in chunks), None)
    if not found:
        raise BadInput("transfer.no_card", path=name)
    try:
        text = reading.lines_of(base64.b64decode(_unpacked(*found) + b"=="))
    except (ValueError, zlib.error) as error:
        if isinstance(error, BadInput):
            raise
        raise BadInput("transfer.bad_card", path=name) from None
    reading.check_decoded(text)
    return read(reading.record(reading.parse_json(text)), name)


def _text_chunks(data: bytes) -> Iterator[tuple[bytes, tuple[bytes, bytes]]]:
    """The picture itself is never decoded."""
    offset = len(PNG)
    for _ in range(_CHUNKS):
        if offset + 8 > len(data):
            return
        length, sort = struct.unpack_from(">I4s", data, offset)
        if sort in {b"tEXt", b"zTXt", b"iTXt"}:
            keyword, _, rest = data[offset + 8 : offset + 8 + length].partition(b"\0")
            yield keyword.lower(), (sort, rest)
        offset += length + 12


def _unpacked(sort: bytes, data: bytes) -> bytes:
    compressed = sort == b"zTXt" or (sort == b"iTXt" and data[:1] == b"\1")
    data = data[1:] if sort == b"zTXt" else data[2:].split(b"\0", 2)[-1] if sort == b"iTXt" else data
    data = zlib.decompressobj().decompress(data, TEXT_BYTES + 1) if compressed else data
    if len(data) > TEXT_BYTES:
        raise BadInput("transfer.large_card", mb=TEXT_BYTES // 2**20)
    return data


def read(card: Record, file: str) -> Iterator[Draft]:
    data = card["data"] if isinstance(card.get("data"), dict) else card
    name = " ".join(reading.required(data, "name").split())
    nickname = words(data, "nickname")
    resolved = partial(_resolved, nickname or name)
    description, personality, scenario = (resolved(words(data, field)) for field in _V1_FIELDS[:3])
    body = "\n\n".join(filter(None, [description, scenario and say("transfer.scenario", value=scenario)]))
    # By the card's own words, so that it is the same card in either container and either language.
    home = Home(name, apart=digest("\0".join(bare(words(data, field)) for field in _V1_FIELDS[:3])))
    place = Place(file)
    page = document(body, title=name, self_name=nickname, character=personality, **{APART_FIELD: home.apart})
    yield Page(place, "persona", "persona.md", page, home)
    aside = {field: texts for field in _SET_ASIDE if (texts := reading.strings(data.get(field)))}
    if aside:
        sections = "\n\n".join("\n\n".join([f"## {field}", *texts]) for field, texts in aside.items())
        yield Page(place, "archived", "archive/card/card.md", document(sections, title=name), home)
    if aside.keys() & _SET_ASIDE[:2]:
        yield Remark(place, say("transfer.card_prompt"))
    book = data.get("character_book")
    entries = book.get("entries", []) if isinstance(book, dict) else []
    entries = list(entries.values()) if isinstance(entries, dict) else entries
    yield from reading.each_record(f"{file}/character_book", entries, partial(_lore, home, nickname or name))
    yield Setting("persona", name)


def _lore(home: Home, name: str, place: Place, entry: Record) -> Iterator[Draft]:
    # V3 decorators are lines for the front end.
    content = re.sub(r"\A(?:@@.*\n)+", "", reading.required(entry, "content"))
    keys = [*reading.strings(entry.get("keys") or entry.get("key")), *reading.strings(entry.get("secondary_keys"))]
    fields = reading.filled(
        title=_resolved(name, words(entry, "name") or words(entry, "comment")),
        words=reading.strings([_resolved(name, key) for key in keys if not re.fullmatch(r"/.+/[a-z]*", key)]),
        importance=_ALWAYS_IMPORTANCE if entry.get("constant") else None,
        state="active" if entry.get("enabled", True) and not entry.get("disable") else "archived",
    )
    yield Memory(place, "lore", "fact", _resolved(name, content), None, fields, home)


def _resolved(name: str, text: str) -> str:
    """Names filled in, comments dropped, and other macros left as plain words that no host will expand."""

    def value(match: re.Match[str]) -> str:
        macro = (match[1] or match[2] or "").strip()
        if macro.lower() in {"char", "bot"}:
            return name
        if macro.lower() == "user":
            return "用户" if chinese else "the user"
        return "" if macro.lower().startswith(("//", "comment:", "hidden_key:")) else f"[{macro}]"

    chinese = re.search("[\u4e00-\u9fff]", text)
    return re.sub(r"([{}])\1+", r"\1", _MACRO.sub(value, text)).replace("\r\n", "\n").strip()
