"""Memories: the list, one in full, the core, dates, the archive and erasure."""

from typing import Any, get_args

from nianlun.features.projects import project_name
from nianlun.hosts.panel.desk import Desk
from nianlun.model.entry import LinkType
from nianlun.model.errors import BadInput

_YEAR = 400
_LINK_CHOICES = 5


def memories(desk: Desk) -> dict[str, Any]:
    projects = desk.ask("overview.projects")
    return {
        "hits": desk.paged("recall", **desk.given("query", "kind", "project", "when", "state"), wait=False),
        "projects": projects,
        "project_choices": [(project, project_name(project)) for project in projects],
    }


def memory(desk: Desk) -> dict[str, Any]:
    id = desk.query.get("id", "")
    asked = desk.given("query")
    found = desk.ask("recall", **asked, limit=_LINK_CHOICES + 1, wait=False) if asked else []
    return {
        "read": desk.ask("read", id=id),
        "wordings": desk.ask("overview.wordings", id=id),
        "linkable": [hit.entry for hit in found if hit.id != id][:_LINK_CHOICES],
        "link_types": get_args(LinkType),
    }


def core(desk: Desk) -> dict[str, Any]:
    lines = desk.ask("core.list")
    return {"count": len(lines), "lines": desk.cut(lines[::-1], size=100)}


def dates(desk: Desk) -> dict[str, Any]:
    near = desk.ask("calendar.upcoming", days=_YEAR)
    listed = {one.entry.id for one in near if one.status != "recurring"}
    rest = [one for one in desk.ask("promise.list", settled=True) if one.entry.id not in listed]
    far = [one for one in rest if one.status == "open"]
    return {"reminders": desk.cut(near + far + [one for one in reversed(rest) if one.status != "open"])}


def archive(desk: Desk) -> dict[str, Any]:
    return {
        "hits": desk.paged("recall", **desk.given("query"), state="archived", wait=False),
        "pages": desk.cut(desk.ask("page.archived")),
        "removed": desk.ask("persona.removed"),
    }


def archived(desk: Desk) -> dict[str, Any]:
    return {"opened": desk.ask("page.read", path=desk.query.get("path", ""))}


def erase(desk: Desk) -> dict[str, Any]:
    """Of a memory by its `id`, a page by its `path` or a persona by its `name`."""
    if len(target := desk.given("id", "path", "name")) != 1:
        raise BadInput("panel.bad_address")
    return {"target": target}


VIEWS = (memories, memory, core, dates, archive, archived, erase)
