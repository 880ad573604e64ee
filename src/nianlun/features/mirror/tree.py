"""What the mirror should hold: one document for each file of the vault, and one for each folder above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nianlun.features.call import Call
from nianlun.features.cited import spell_out
from nianlun.features.pages import files_under
from nianlun.model.entry import Entry
from nianlun.model.errors import NianlunError
from nianlun.model.words import say
from nianlun.store import layout
from nianlun.store.files import read_text
from nianlun.store.pages import split_front_matter

_DEPTH = 7
_TITLE_CHARS = 500
# Attributes, embedded queries, block references, remote images and HTML. A backslash would show inside code.
_ACTIVE = r"\{(?=[:{}])|\((?=\(\d{14})|!(?=\[)|<(?=[A-Za-z/!?])"
_WORD_JOINER = "\u2060"
_MARKUP = r"(?m)[\\`*_\[\]#~=^$|&>]|^ *\d*[-+.):](?= |$|[-:])"


@dataclass(frozen=True, slots=True)
class Page:
    """`path` is relative to the personas' folder, and a folder's ends with a slash."""

    path: str
    # None when the file cannot be read just now, which is not the same as gone.
    text: str | None
    # Whether `text` is memories, parted by NUL, rather than Markdown.
    is_list: bool = False

    @property
    def parent(self) -> str:
        return "".join(f"{folder}/" for folder in self.path.rstrip("/").split("/")[:-1][: _DEPTH - 1])

    @property
    def title(self) -> str:
        """As SiYuan will have it. Folders past its depth limit become part of the title."""
        name = self.path.removeprefix(self.parent).rstrip("/").removesuffix(".md")
        title = " ".join(name.replace("/", "／").split())[:_TITLE_CHARS].strip()
        return re.sub(r"\.(?=sy$|\.?$)", "．", title) or "-"

    def markdown(self, call: Call) -> str:
        text = self.text or ""
        if self.is_list:
            text = "\n".join("- " + _literal(call.mask(item)) for item in text.split("\0"))
        else:
            text = call.mask(text)
        return re.sub(_ACTIVE, rf"\g<0>{_WORD_JOINER}", text)


def stays_home(entry: Entry) -> bool:
    """Imports bring these tags along from plugins in which they meant just that."""
    return "nosync" in entry.tags or "sensitive" in entry.tags


def _literal(text: str) -> str:
    escaped = re.sub(_MARKUP, lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)
    return "\n  ".join(escaped.splitlines())


def _files(call: Call) -> list[str]:
    """The files that are mirrored, by their paths in the vault. The catalog knows none that is private or archived."""
    found = [path for (path,) in call.catalog.rows("SELECT path FROM files WHERE path LIKE 'personas/%/%.md'")]
    for persona in call.store.personas() if call.settings.mirror.private else ():
        folder = layout.persona_path(persona, "private")
        found += [f"{folder}/{path}" for path, _ in files_under(call, folder) if "/." not in f"/{path}"]
    return sorted(path for path in found if not layout.CONFLICT_COPY.search(path))


def pages(call: Call) -> Iterator[Page]:
    """Each folder comes before what is in it."""
    folders = {""}
    for path in _files(call):
        if page := _page(call, path):
            above = [Page(page.parent, "")]
            while above[-1].path not in folders:
                folders.add(above[-1].path)
                above.append(Page(above[-1].parent, ""))
            yield from reversed(above[:-1])
            yield page


def _page(call: Call, path: str) -> Page | None:
    name = path.removeprefix("personas/")
    if origin := layout.origin_of(path):
        live = "path = ? AND state IN ('active', 'frozen') AND kind != 'proposal' ORDER BY at, id"
        entries = (row.entry for row in call.catalog.where(live, path) if not stays_home(row.entry))
        lines = [f"{one.day} {say('mirror.disputed') * (one.state == 'frozen')}{one.text}" for one in entries]
        if not lines:
            return Page(name, None) if call.catalog.value("SELECT problem FROM files WHERE path = ?", path) else None
        items = (_with_citations(call, origin.persona, line) for line in lines)
        return Page(name, "\0".join(item.replace("\0", " ") for item in items), is_list=True)
    try:
        text = read_text(layout.inside(call.store.root, path))
        if text is None:
            return None
        fields, body = split_front_matter(text, path)
    except NianlunError:
        return Page(name, None)
    head = "".join(f"- {key}: {_literal(str(value))}\n" for key, value in fields.items() if value)
    return Page(name, _with_citations(call, name.partition("/")[0], f"{head}\n{body}".strip(), escape=True))


def _with_citations(call: Call, persona: str, text: str, *, escape: bool = False) -> str:
    """Only active memories are spelled out, so what is archived leaves the pages that cite it too."""
    if "[[" not in text:
        return text
    return spell_out(
        replace(call, persona=persona),
        text,
        lambda entry: entry.state == "active" and not stays_home(entry),
        _literal if escape else str,
    )
