"""Bringing the notebook in line with the vault. What is there is read from SiYuan itself each time."""

from collections import Counter
from collections.abc import Callable

from nianlun.features.call import Call
from nianlun.features.mirror import tree
from nianlun.features.mirror.kernel import HASH, MARK, Document, Kernel, NotApplied, new_document_id
from nianlun.model.entry import digest
from nianlun.model.words import say

_GIVE_UP_AFTER = 5


class Sync:
    def __init__(
        self, call: Call, kernel: Kernel, notebook: str, vault: str, begun: dict[str, str], save: Callable[[], None]
    ) -> None:
        """`begun` maps the id of each document that was asked for, and is not yet marked, to its page's key."""
        self._call, self._kernel, self._notebook, self._vault = call, kernel, notebook, vault
        self._begun, self._save = begun, save
        self.done: Counter[str] = Counter()
        self.problems: list[str] = []

    def run(self) -> None:
        ours = self._our_documents()
        placed: dict[str, Document] = {}
        for page in tree.pages(self._call):
            known = ours.get(digest(page.path, 16), [])
            document = known.pop(0) if known else None
            if page.parent and page.parent not in placed:
                continue
            try:
                placed[page.path] = self._put(page, document, placed.get(page.parent))
            except NotApplied as error:
                self.problems.append(f"{page.path}: {error}")
                if len(self.problems) >= _GIVE_UP_AFTER and not self.done["written"]:
                    break
        else:
            self._remove_all(ours)

    def _mark(self, id: str, key: str) -> str:
        # A copy that the owner makes in SiYuan takes the attributes along, but has an id of its own.
        return f"{self._vault} {id} {key}"

    def _our_documents(self) -> dict[str, list[Document]]:
        ours: dict[str, list[Document]] = {}
        for document in self._kernel.documents(self._notebook):
            key = document.mark.rpartition(" ")[2] or self._begun.get(document.id, "")
            if document.mark == self._mark(document.id, key) or document.id in self._begun:
                ours.setdefault(key, []).append(document)
        return ours

    def _put(self, page: tree.Page, document: Document | None, parent: Document | None) -> Document:
        key = digest(page.path, 16)
        document = document or self._find_or_create(key, parent, page.title)
        if not document.mark:
            self._kernel.set_attributes(document.id, {MARK: self._mark(document.id, key)})
        self._begun.pop(document.id, None)
        self.done["documents"] += 1
        if page.text is None:
            self.done["unread"] += 1
            return document
        stamp = digest(f"{page.text}\0{self._call.settings.secret_patterns}", 12)
        if stamp != document.hash:
            self._write(document, page.markdown(self._call), stamp)
            self.done["written"] += 1
        return document

    def _find_or_create(self, key: str, parent: Document | None, title: str) -> Document:
        # SiYuan makes a second document rather than refuse, and its index may be behind or being rebuilt.
        titles = f"{parent.titles if parent else ''}/{title}"
        for id in self._kernel.ids_at(self._notebook, titles):
            attributes = self._kernel.attributes(id)
            if attributes.get(MARK) == self._mark(id, key) or self._begun.get(id) == key:
                return Document(id, "", titles, attributes.get(MARK, ""), attributes.get(HASH, ""))
        # A request that was never answered may yet be carried out, so it is repeated under the same id.
        id = next((id for id, begun in self._begun.items() if begun == key), new_document_id(self._call.now()))
        self._begun[id] = key
        self._save()
        return self._kernel.create(self._notebook, id, parent, title)

    def _write(self, document: Document, markdown: str, stamp: str) -> None:
        # The notice goes first, where no unclosed code block of the page can swallow it.
        self._kernel.write(document.id, f"> {say('mirror.notice')} {stamp}\n\n{markdown}\n", stamp)
        self._kernel.set_attributes(document.id, {HASH: stamp})

    def _remove_all(self, ours: dict[str, list[Document]]) -> None:
        left = [(key, document) for key, documents in ours.items() for document in documents]
        for key, document in sorted(left, key=lambda pair: -pair[1].path.count("/")):
            try:
                self._remove(key, document)
            except NotApplied as error:
                self.problems.append(str(error))

    def _remove(self, key: str, document: Document) -> None:
        """Removal takes the children along, so a document with any left is emptied instead."""
        if not self._kernel.has_children(self._notebook, document):
            self._kernel.remove(self._notebook, document)
            self._begun.pop(document.id, None)
            self.done["removed"] += 1
        elif document.hash != (stamp := digest(key, 12)):
            self._write(document, "", stamp)
            self.done["removed"] += 1
