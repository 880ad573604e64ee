"""The pages about the vault as a whole: Context, History, Data and Settings."""

from typing import Any, get_args

from nianlun.hosts.panel.deeds import deed, did
from nianlun.hosts.panel.desk import Desk
from nianlun.model.settings import CoreSettings, Mode
from nianlun.model.words import Language

_FILTERED = (
    *("remember", "revise", "archive", "restore", "erase", "undo", "inbox.accept", "inbox.reject"),
    *("conflict.resolve", "persona.edit", "skill.save", "settings.set", "import", "dream"),
)
_OPTIONS = {
    "mode": get_args(Mode),
    "language": get_args(Language),
    "core.unasked": get_args(CoreSettings.model_fields["unasked"].annotation),
}
_GROUPS = ("mode", "general", "half_life", "context", "core", "safety", "night", "mirror", "dsh")
_TURNS = 10
_SAFETY = ("secret_patterns", "undo_days", "snapshots", "quota_mb")


def context(desk: Desk) -> dict[str, Any]:
    return {"chats": desk.paged("context.chats")}


def chat(desk: Desk) -> dict[str, Any]:
    return {"turns": desk.cut(desk.ask("context.turns", chat=desk.query.get("chat", "")), size=_TURNS)}


def history(desk: Desk) -> dict[str, Any]:
    listing = desk.paged("history", **desk.given("who", "op", "chat", "target"))
    return {
        "listing": listing,
        "deeds": [deed(desk, row) for row in listing.rows],
        "sorts": [(name, did(name)) for name in _FILTERED],
    }


def data(desk: Desk) -> dict[str, Any]:
    return {
        "backups": desk.cut(desk.ask("backup.list")),
        "status": desk.ask("status"),
        "found": desk.ask("import.found"),
    }


def settings(desk: Desk) -> dict[str, Any]:
    groups: dict[str, dict[str, Any]] = {group: {} for group in _GROUPS}
    for name, value in desk.ask("settings.list").items():
        group = "safety" if name in _SAFETY else name.partition(".")[0]
        # The Personas page switches that one.
        if name != "persona":
            groups.get(group, groups["general"])[name] = value
    return {
        "groups": groups,
        "options": _OPTIONS,
        "mirror": desk.ask("mirror.status") if desk.settings.mirror.on else None,
    }


VIEWS = (context, chat, history, data, settings)
