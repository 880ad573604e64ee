"""The three ledgers and the private pages."""

from typing import Any

from nianlun.features.ledgers.notes import MOST_NOTES
from nianlun.hosts.panel.desk import Desk


def notebook(desk: Desk) -> dict[str, Any]:
    creases = desk.cut(desk.ask("note.creases", limit=desk.reach())[::-1])
    return {"notes": desk.ask("note.list")[::-1], "most": MOST_NOTES, "creases": creases}


def judgments(desk: Desk) -> dict[str, Any]:
    only = desk.query.get("only")
    listed = "judgment.mistakes" if only == "wrong" else "judgment.list"
    found = desk.ask("judgment.due") if only == "due" else desk.ask(listed, limit=desk.reach())
    return {"judgments": desk.cut(found), "stats": desk.ask("judgment.stats"), "only": only}


def handoffs(desk: Desk) -> dict[str, Any]:
    return {"handoffs": desk.cut(desk.ask("handoff.history", limit=desk.reach()))}


def diary(desk: Desk) -> dict[str, Any]:
    return {"diary": desk.ask("private.diary.read", **desk.given("name"))}


def free(desk: Desk) -> dict[str, Any]:
    folder = desk.ask("private.list")
    return {"folder": folder, "pages": desk.cut(list(folder.pages))}


def free_page(desk: Desk) -> dict[str, Any]:
    return {"opened": desk.ask("private.read", path=desk.query.get("path", ""))}


VIEWS = (notebook, judgments, handoffs, diary, free, free_page)
