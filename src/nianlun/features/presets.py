"""Presets: a character without memories, which can be put on any persona and handed to others."""

from dataclasses import dataclass

from nianlun.features import pages, personas, roster
from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.pages import Page
from nianlun.features.proposals import Saved
from nianlun.model.errors import BadInput, NotFound, Refused, StorageError
from nianlun.model.words import chapter, say
from nianlun.store import files, layout
from nianlun.store.places import typed_path

BUILT_IN = ("lively", "quiet")
FOLDER = "presets"
_FILE_BYTES = 2**20
# A preset replaces the whole character, but leaves the names alone unless it brings its own.
_CHARACTER = ("character", "tone", "boundaries")
_NAMES = ("title", "self_name", "user_name")


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    label: str
    summary: str
    built_in: bool
    problem: str


@dataclass(frozen=True, slots=True)
class Exported:
    text: str
    message: str


def _portable(page: Page, name: str) -> Page:
    """Only the character: whom a persona may read does not travel with it."""
    fields = {field: page.value(field) for field in ("summary", *_NAMES, *_CHARACTER)}
    return pages.edited(Page(f"{FOLDER}/{name}.md", None), fields, page.sound().body)


def _built_in(name: str) -> Page:
    fields = {field: say(f"presets.{name}_{field}") for field in ("summary", "character", "tone")}
    return Page("", None, {**fields, "boundaries": say("presets.boundaries")}, say(f"presets.{name}_text"))


def _built_in_named(name: str) -> str | None:
    labels = {known: chapter("presets")[f"{known}_label"].values() for known in BUILT_IN}
    return next((known for known in BUILT_IN if pages.spelled(name, [known, *labels[known]])), None)


def _get(call: Call, name: str) -> tuple[str, Page]:
    own = pages.pages_in(call, FOLDER)
    if found := pages.spelled(name, own):
        return found, pages.read(call, own[found])
    if found := _built_in_named(name):
        return found, _built_in(found)
    raise NotFound("presets.unknown", known=", ".join([*BUILT_IN, *own]))


@operation("preset.list", agent="read")
def list_presets(call: Call) -> list[Preset]:
    found = [Preset(name, say(f"presets.{name}_label"), say(f"presets.{name}_summary"), True, "") for name in BUILT_IN]
    for name, path in pages.pages_in(call, FOLDER).items():
        page = pages.read(call, path)
        found.append(Preset(name, name, page.value("summary"), False, page.problem))
    return found


def _applied(call: Call, name: str, persona: str | None, rev: str | None) -> tuple[str, Page]:
    persona = roster.own(call, persona)
    preset, page = _get(call, name)[1].sound(), roster.page_of(call, persona)
    pages.check_rev(page, rev)
    values = {field: preset.value(field) for field in _CHARACTER}
    names = {field: preset.value(field) or None for field in _NAMES}
    return persona, personas.revised(call, persona, page, {**values, **names, "text": preset.body})


def _preview_apply(call: Call, name: str, persona: str | None = None, rev: str | None = None) -> str:
    return personas.would_become(*_applied(call, name, persona, rev))


@operation("preset.apply", agent="propose", preview=_preview_apply)
def apply(call: Call, name: str, persona: str | None = None, rev: str | None = None) -> Saved:
    with call.change("preset.apply") as change:
        persona, page = _applied(call, name, persona, rev)
        change.why, preset = _get(call, name)
        name = change.why if preset.path else say(f"presets.{change.why}_label")
        if page.source == change.read_page(page.path):
            return Saved("duplicate", persona, say("presets.already", name=name, persona=persona))
        earlier = len(personas.versions(call, persona))
        change.write_page(page.path, page.source)
    message = say("presets.applied", name=name, persona=persona)
    return Saved("saved", persona, f"{message} {say('presets.way_back', version=earlier)}" if earlier else message)


@operation("preset.export", agent="never")
def export(call: Call, path: str | None = None, name: str | None = None, persona: str | None = None) -> Exported:
    """The preset `name`, or else a persona's character, as Markdown; written to `path` if one is given."""
    if name:
        name, page = _get(call, name)
    else:
        name = roster.own(call, persona)
        page = roster.page_of(call, name)
    text = call.mask(_portable(page, name).source or "")
    if not text:
        raise Refused("presets.nothing_to_export")
    if not path:
        return Exported(text, text)
    target = typed_path(path)
    try:
        target = target / f"{name}.md" if target.is_dir() else target
        if target.exists():
            raise Refused("store.exists", path=target)
        files.write_whole(target, text.encode())
    except OSError as error:
        raise StorageError("presets.cannot_write", path=target, cause=error) from error
    return Exported(text, say("presets.exported", path=target))


@operation("preset.import", agent="never")
def import_preset(call: Call, path: str, name: str | None = None) -> Saved:
    """A Markdown file as `preset.export` writes it; a persona.md or plain text will do too."""
    source = typed_path(path)
    if source.suffix.lower() in {".json", ".png"}:
        raise BadInput("presets.other_format")
    text = files.read_text(source, _FILE_BYTES)
    if text is None:
        raise NotFound("presets.no_file", path=source)
    pages.parse(str(source), text).sound()
    return add(call, name or layout.slug(source.stem), text)


@operation("preset.add", agent="never")
def add(call: Call, name: str, text: str) -> Saved:
    """Like `preset.import`, from the file's text."""
    name = layout.checked_name(name)
    pages.check_size(say("presets.what"), len(text), _FILE_BYTES)
    page = _portable(pages.parse(name, pages.tidy(text)), name)
    values = {field: page.value(field) for field in personas.FIELDS} | {"text": page.body}
    if not any(values.values()):
        raise BadInput("presets.empty")
    personas.revised(call, name, Page(page.path, None), values)
    with call.change("preset.import") as change:
        if pages.spelled(name, pages.pages_in(call, FOLDER)) or _built_in_named(name):
            if _portable(_get(call, name)[1], name).source == page.source:
                return Saved("duplicate", name, say("presets.known", name=name))
            raise Refused("presets.taken", name=name)
        change.write_page(page.path, page.source)
    return Saved("saved", name, say("presets.imported", name=name))


@operation("preset.remove", agent="never")
def remove(call: Call, name: str) -> Saved:
    with call.change("preset.remove") as change:
        name, page = _get(call, name)
        if not page.path:
            raise Refused("presets.built_in")
        change.write_page(page.path, None)
    return Saved("saved", name, say("presets.removed", name=name))
