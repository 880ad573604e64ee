"""SiYuan's HTTP API. Its replies say "success" for much that failed, so every write here is read back."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from nianlun.features import remote
from nianlun.model.errors import NianlunError
from nianlun.model.settings import MirrorSettings

MARK = "custom-nianlun-id"
HASH = "custom-nianlun-hash"
_ID = re.compile(r"\d{14}-[a-z0-9]{7}")
_ROWS = 1000
_SECONDS = 60


class Unreachable(NianlunError):
    """SiYuan is closed or will not talk to us: nothing more can be done this time."""


class NotApplied(NianlunError):
    """One request failed. Others may still succeed."""


@dataclass(frozen=True, slots=True)
class Notebook:
    id: str
    name: str
    closed: bool


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    # The file's path, made of ids, and the path that people see, made of titles.
    path: str
    titles: str
    mark: str = ""
    hash: str = ""


def new_document_id(now: datetime) -> str:
    return f"{now:%Y%m%d%H%M%S}-{secrets.token_hex(4)[:7]}"


class Kernel:
    def __init__(self, settings: MirrorSettings) -> None:
        self._client = remote.connect(settings.url, "Token", settings.token_variable, _SECONDS)

    def close(self) -> None:
        self._client.close()

    def notebooks(self) -> list[Notebook]:
        found = self._post("notebook/lsNotebooks", dict).get("notebooks")
        if not isinstance(found, list):
            raise Unreachable("mirror.not_siyuan")
        return [_notebook(item) for item in found]

    def create_notebook(self, name: str) -> Notebook:
        return _notebook(self._post("notebook/createNotebook", dict, name=name).get("notebook"))

    def documents(self, notebook: str) -> list[Document]:
        self._post("sqlite/flushTransaction", object)
        ours = f"box = '{notebook}' AND name IN ('{MARK}', '{HASH}') ORDER BY block_id, name"
        rows = self._rows(f"SELECT block_id, name, value FROM attributes WHERE {ours}")
        values = {(row["block_id"], row["name"]): row["value"] for row in rows}
        return [
            Document(
                row["id"], row["path"], row["hpath"], *(values.get((row["id"], name), "") for name in (MARK, HASH))
            )
            for row in self._rows(
                f"SELECT id, path, hpath FROM blocks WHERE type = 'd' AND box = '{notebook}' ORDER BY id"
            )
        ]

    def ids_at(self, notebook: str, titles: str) -> list[str]:
        """Unlike `documents`, this does not wait on the search index."""
        return list(self._post("filetree/getIDsByHPath", list | None, notebook=notebook, path=titles) or ())

    def attributes(self, id: str) -> dict[str, str]:
        return dict(self._post("attr/getBlockAttrs", dict, id=id))

    def set_attributes(self, id: str, attributes: dict[str, str]) -> None:
        self._post("attr/setBlockAttrs", object, id=id, attrs=attributes)
        if not attributes.items() <= self.attributes(id).items():
            raise NotApplied("mirror.not_applied")

    def create(self, notebook: str, id: str, parent: Document | None, title: str) -> Document:
        """An empty document. The parent goes by its id, since the owner's documents may have the same titles."""
        titles = f"{parent.titles if parent else ''}/{title}"
        place = {"notebook": notebook, "path": titles, "parentID": parent.id if parent else ""}
        if self._post("filetree/createDocWithMd", str, id=id, markdown="", **place) != id:
            raise NotApplied("mirror.not_applied")
        return Document(id, f"{parent.path.removesuffix('.sy') if parent else ''}/{id}.sy", titles)

    def write(self, id: str, markdown: str, stamp: str) -> None:
        """Replace the content. Markdown does not come back as it was sent, so `stamp` is looked for instead."""
        self._post("block/updateBlock", object, id=id, dataType="markdown", data=markdown)
        if stamp not in self._post("block/getBlockKramdown", dict, id=id).get("kramdown", ""):
            raise NotApplied("mirror.not_applied")

    def has_children(self, notebook: str, document: Document) -> bool:
        listing = self._post("filetree/listDocsByPath", dict, notebook=notebook, path=document.path, showHidden=True)
        return bool(listing.get("files"))

    def remove(self, notebook: str, document: Document) -> None:
        self._post("filetree/removeDocByID", object, id=document.id)
        self._post("sqlite/flushTransaction", object)
        if document.id in self.ids_at(notebook, document.titles):
            raise NotApplied("mirror.not_applied")

    def _rows(self, query: str) -> Iterator[dict[str, str]]:
        offset = 0
        while rows := self._post("query/sql", list | None, stmt=f"{query} LIMIT {_ROWS} OFFSET {offset}"):
            yield from rows
            offset += len(rows)

    def _post(self, route: str, expected: Any, **body: object) -> Any:
        import httpx

        try:
            response = self._client.post(f"api/{route}", json=body)
        except httpx.HTTPError:
            raise Unreachable("mirror.closed") from None
        if response.status_code in (401, 403):
            raise Unreachable("mirror.bad_token")
        try:
            reply = response.json()
            code, data = reply["code"], reply.get("data")
        except (ValueError, TypeError, KeyError):
            raise Unreachable("mirror.not_siyuan") from None
        if code != 0:
            raise NotApplied("mirror.refused", cause=str(reply.get("msg"))[:200])
        if not isinstance(data, expected):
            raise NotApplied("mirror.not_applied")
        return data


def _notebook(item: Any) -> Notebook:
    # The id goes into SQL.
    if not isinstance(item, dict) or not _ID.fullmatch(str(item.get("id"))):
        raise Unreachable("mirror.not_siyuan")
    return Notebook(item["id"], str(item.get("name")), bool(item.get("closed")))
