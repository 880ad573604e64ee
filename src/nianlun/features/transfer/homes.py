"""Where in the vault a source's personas and pages go, without ever replacing what is there."""

from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath

from nianlun.features import pages, presets, roster
from nianlun.features.call import Call
from nianlun.features.transfer.drafts import APART_FIELD, Home, Page
from nianlun.model import limits
from nianlun.store import layout

# Sorts whose names are free, so that two of one name can stand side by side.
_SIDE_BY_SIDE = ("skill", "private", "preset")


class Homes:
    """It looks at the disk, and so sees the vault as it was before the import."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._folders: dict[Home | None, str] = {None: call.path()}
        self._blank: dict[str, bool] = {}
        self._written: dict[str, str] = {}

    def folder(self, home: Home | None) -> str:
        if home not in self._folders:
            assert home
            self._folders[home] = self._choose(home)
        return self._folders[home]

    def call(self, home: Home | None) -> Call:
        return replace(self._call, persona=self.folder(home).rpartition("/")[2]) if home else self._call

    def name_of(self, name: str) -> str | None:
        """What a living persona that this import has written to is called here."""
        used = (home for home in self._folders if home and home.name == name and not home.removed)
        return next((self.call(home).persona for home in used), None)

    def is_blank(self, folder: str) -> bool:
        if folder not in self._blank:
            self._blank[folder] = not any(self._holds_something(folder, *file) for file in self._files(folder))
        return self._blank[folder]

    def _files(self, folder: str) -> list[tuple[str, int]]:
        return [(path, status.st_size) for path, status in pages.files_under(self._call, folder)]

    def _holds_something(self, folder: str, name: str, size: int) -> bool:
        """An undone import leaves files of entries with nothing but their headings."""
        if size > 200 or not layout.origin_of(f"{folder}/{name}"):
            return not name.rpartition("/")[2].startswith(".")
        return not all(line.startswith("#") for line in pages.read(self._call, f"{folder}/{name}").body.splitlines())

    def _choose(self, home: Home) -> str:
        call, name = self._call, layout.slug(home.name)
        chosen = [folder.rpartition("/")[2] for other, folder in self._folders.items() if other and other.removed]
        removed = [persona.name for persona in roster.removed(call)]
        if home.removed:
            parts = (layout.part_path(name, part, "") for part in count(1))
            return "archive/" + next(part for part in parts if not pages.spelled(part, [*removed, *chosen]))
        if home.apart:
            names = (name if n == 1 else f"{name[: limits.NAME_CHARS - 4]} {n}" for n in count(1))
            taken = [*roster.names(call), *removed]
            name = next(
                name
                for name in names
                if not pages.spelled(name, taken) or roster.page_of(call, name).value(APART_FIELD) == home.apart
            )
        if known := pages.spelled(name, roster.names(call)):
            return layout.persona_path(known)
        return layout.persona_path(roster.unclaimed(call, name))

    def wanted(self, page: Page) -> str:
        return page.path[1:] if page.path.startswith("/") else f"{self.folder(page.home)}/{page.path}"

    def free_path(self, page: Page) -> str | None:
        """The page's own path, or another if that is taken. None if this very page is there already."""
        path = PurePosixPath(self.wanted(page))
        for n in count(1):
            spot = path if n == 1 else self._elsewhere(page, path, n - 1)
            taken = self._written.get(str(spot).casefold()) or self._on_disk(spot)
            if not taken:
                self._written[str(spot).casefold()] = str(spot)
                return str(spot)
            if self._is_same(taken, page.content):
                break
        return None

    def _elsewhere(self, page: Page, path: PurePosixPath, n: int) -> PurePosixPath:
        if page.sort in _SIDE_BY_SIDE or page.path.startswith(("/", "archive/")):
            return path.with_stem(f"{path.stem}-{n + 1}")
        folder = self.folder(page.home)
        if page.sort == "persona":
            # As a preset it can be put on with one command.
            return PurePosixPath(presets.FOLDER, f"{folder.rpartition('/')[2]}-imported{f'-{n}' * (n > 1)}.md")
        return PurePosixPath(folder, "archive", page.path).with_stem(layout.part_path(path.stem, n, ""))

    def _on_disk(self, path: PurePosixPath) -> str | None:
        found = pages.spelled(path.name, [child.name for child in pages.children(self._call, str(path.parent))])
        return found and str(path.with_name(found))

    def _is_same(self, path: str, content: str | bytes) -> bool:
        if isinstance(content, str):
            return pages.read(self._call, path).source == content
        file = self._call.store.root / path
        return file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content
