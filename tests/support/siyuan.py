"""A stand-in for SiYuan's kernel that is as treacherous as the real one is known to be.

A second document is made at a taken path, SQL sees only what was flushed and gives 64 rows unless told otherwise,
a closed notebook looks empty, titles are altered, removal takes the children along, and a bad field or a failed
transaction is answered with success.
"""

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count

from support.loopback import Loopback

WRITES = {"createNotebook", "createDocWithMd", "updateBlock", "setBlockAttrs", "removeDocByID"}


class Failure(Exception):
    pass


@dataclass
class Doc:
    id: str
    box: str
    parent: "Doc | None"
    title: str
    text: str = ""
    attrs: dict = field(default_factory=dict)

    @property
    def hpath(self):
        return f"{self.parent.hpath if self.parent else ''}/{self.title}"

    @property
    def path(self):
        return f"{self.parent.path[:-3] if self.parent else ''}/{self.id}.sy"


class SiYuan:
    def __init__(self):
        self.notebooks, self.docs, self.calls = [], {}, []
        self.token = ""
        self.running, self.read_only, self.indexing = True, False, True
        # Routes that are answered with success and not carried out, and routes carried out once and not answered.
        self.swallowed, self.unanswered = set(), set()
        self._index = ([], [])
        self._serial = count(1)
        self._server = Loopback(self._answer)
        self.url = self._server.url

    def close(self):
        self._server.close()

    def tree(self):
        return sorted(doc.hpath for doc in self.docs.values())

    def at(self, hpath):
        (doc,) = [doc for doc in self.docs.values() if doc.hpath == hpath]
        return doc

    def all_text(self):
        return "\n".join(f"{doc.title}\n{doc.text}" for doc in self.docs.values())

    def add(self, box, parent, title, text="", id=None):
        doc = Doc(id or self._new_id(), box, parent, title, text)
        if doc.id in self.docs or doc.path.count("/") > 7:
            raise Failure
        self.docs[doc.id] = doc
        return doc

    def _new_id(self):
        return f"20270101000000-{next(self._serial):07}"

    def _answer(self, path, headers, body):
        if not self.running:
            return None
        if headers.get("Authorization", "") != (self.token and f"Token {self.token}"):
            return 401, {"code": -1, "msg": "Auth failed"}
        route = path.rpartition("/")[2]
        self.calls.append(route)
        try:
            if self.read_only and route in WRITES:
                raise Failure
            data = None if route in self.swallowed else getattr(self, route)(**body)
        except Failure:
            return 200, {"code": -1, "msg": "操作失败", "data": None}
        except TypeError:
            data = None
        if route in self.unanswered:
            self.unanswered.remove(route)
            return None
        return 200, {"code": 0, "msg": "", "data": data}

    def _open(self):
        return {notebook["id"] for notebook in self.notebooks if not notebook["closed"]}

    def _doc(self, id):
        if id not in self.docs or self.docs[id].box not in self._open():
            raise Failure
        return self.docs[id]

    def lsNotebooks(self):
        return {"notebooks": self.notebooks}

    def createNotebook(self, name):
        self.notebooks.append({"id": self._new_id(), "name": name, "closed": False})
        return {"notebook": self.notebooks[-1]}

    def getIDsByHPath(self, notebook, path):
        return [
            doc.id for doc in self.docs.values() if (doc.box, doc.hpath) == (notebook, path) and doc.box in self._open()
        ]

    def createDocWithMd(self, notebook, path, markdown, id=None, parentID=""):
        if notebook not in self._open():
            raise Failure
        *folders, title = (re.sub(r"[\t\r\n]", "", part).strip() for part in path.removesuffix(".sy").split("/")[1:])
        parent = self.docs.get(parentID)
        if not parent or parent.hpath != "/" + "/".join(folders):
            parent = None
            for depth, folder in enumerate(folders, 1):
                found = self.getIDsByHPath(notebook, "/" + "/".join(folders[:depth]))
                parent = self.docs[found[0]] if found else self.add(notebook, parent, folder)
        return self.add(notebook, parent, title[:512], markdown, id).id

    def updateBlock(self, id, dataType, data):
        if "{:" in data:
            raise Failure
        self._doc(id).text = data
        return [{"doOperations": []}]

    def getBlockKramdown(self, id):
        return {"id": id, "kramdown": self._doc(id).text.replace("\n- ", "\n* ") + f'\n{{: id="{id}"}}'}

    def getBlockAttrs(self, id):
        return {"id": id, **self.docs[id].attrs} if id in self.docs else {}

    def setBlockAttrs(self, id, attrs):
        if not all(re.fullmatch(r"custom-[a-z][a-z0-9-]*", name) and isinstance(v, str) for name, v in attrs.items()):
            raise Failure
        doc = self._doc(id)
        doc.attrs = {name: value for name, value in {**doc.attrs, **attrs}.items() if value}

    def listDocsByPath(self, notebook, path, showHidden=False):
        return {"files": [{"id": doc.id} for doc in self.docs.values() if doc.parent and doc.parent.path == path]}

    def removeDocByID(self, id):
        self._doc(id)
        self.docs = {key: doc for key, doc in self.docs.items() if id not in doc.path}

    def flushTransaction(self):
        docs = [doc for doc in self.docs.values() if doc.box in self._open() and self.indexing]
        self._index = (
            [(doc.id, doc.box, doc.path, doc.hpath, "d") for doc in docs],
            [(doc.id, doc.box, *attribute) for doc in docs for attribute in doc.attrs.items()],
        )

    def sql(self, stmt):
        with closing(sqlite3.connect(":memory:")) as database:
            database.row_factory = sqlite3.Row
            database.execute("CREATE TABLE blocks(id, box, path, hpath, type)")
            database.execute("CREATE TABLE attributes(block_id, box, name, value)")
            database.executemany("INSERT INTO blocks VALUES(?,?,?,?,?)", self._index[0])
            database.executemany("INSERT INTO attributes VALUES(?,?,?,?)", self._index[1])
            return [dict(row) for row in database.execute(stmt if "LIMIT" in stmt else f"{stmt} LIMIT 64")]
