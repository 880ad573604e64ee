"""Personas, their anchors, guide and versions, and their skills."""

from dataclasses import dataclass
from typing import Any

from nianlun.features import pages
from nianlun.features.pages import Version
from nianlun.features.personas import FIELDS
from nianlun.hosts.panel.desk import Desk, Listing
from nianlun.hosts.panel.wording import difference, known


@dataclass(frozen=True, slots=True)
class Revision:
    version: Version
    # What it changed from the version before.
    lines: list[tuple[str, str]]


def _readable(version: Version) -> str:
    """The page with its fields under the names that its form gives them."""
    page = pages.parse("", version.text)
    fields = (f"{known(f'field_{name}', name)}: {page.value(name)}" for name in page.fields)
    return "\n".join([*fields, page.body])


def _revisions(desk: Desk, found: list[Version]) -> Listing:
    listing = desk.cut(list(zip([None, *found], found, strict=False))[::-1])
    rows = [Revision(new, difference(_readable(old) if old else "", _readable(new))) for old, new in listing.rows]
    return Listing(rows, listing.before, listing.after)


def personas(desk: Desk) -> dict[str, Any]:
    return {"personas": desk.ask("persona.list"), "presets": desk.ask("preset.list")}


def persona(desk: Desk) -> dict[str, Any]:
    return {"persona": desk.ask("persona.show"), "fields": FIELDS, **personas(desk)}


def anchors(desk: Desk) -> dict[str, Any]:
    return {"persona": desk.ask("persona.show"), "anchors": desk.ask("anchor.list")}


def guide(desk: Desk) -> dict[str, Any]:
    return {"persona": desk.ask("persona.show"), "guide": desk.ask("guide.read")}


def versions(desk: Desk) -> dict[str, Any]:
    return {"persona": desk.ask("persona.show"), "revisions": _revisions(desk, desk.ask("persona.versions"))}


def skills(desk: Desk) -> dict[str, Any]:
    return {"skills": desk.cut(desk.ask("skill.list", **desk.given("query")))}


def skill(desk: Desk) -> dict[str, Any]:
    opened = desk.ask("skill.open", name=desk.query.get("name", ""))
    row = next(row for row in desk.ask("skill.list") if row.name == opened.name)
    return {"skill": row, "opened": opened, "revisions": _revisions(desk, desk.ask("skill.versions", name=row.name))}


VIEWS = (personas, persona, anchors, guide, versions, skills, skill)
