"""The Overview and the Inbox."""

from typing import Any

from nianlun.hosts.panel.deeds import deed, did
from nianlun.hosts.panel.desk import Desk
from nianlun.hosts.panel.rings import months_to, rings

_SHOWN = 5


def overview(desk: Desk) -> dict[str, Any]:
    months = months_to(desk.today)
    activity = desk.ask("overview.activity", first=months[0], last=desk.today)
    return {
        "persona": desk.ask("persona.show"),
        "rings": rings(months, activity),
        "days": len(activity),
        "axes": desk.ask("overview.axes"),
        "reminders": desk.ask("calendar.upcoming")[:_SHOWN],
        "deeds": [deed(desk, row) for row in desk.ask("history", limit=_SHOWN)],
        "status": desk.ask("status"),
    }


def inbox(desk: Desk) -> dict[str, Any]:
    return {"items": desk.paged("inbox.list"), "did": did}


VIEWS = (overview, inbox)
