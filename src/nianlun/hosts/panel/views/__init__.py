"""Each page is a function that asks operations for what its template, of the same name, shows."""

from collections.abc import Callable
from typing import Any

from nianlun.hosts.panel.desk import Desk
from nianlun.hosts.panel.views import memories, notebook, overview, personas, timeline, vault

NAVIGATION = (
    ("overview", "inbox", "memories", "timeline"),
    ("personas", "skills", "notebook"),
    ("context", "history", "archive", "data", "settings"),
)
PAGES: dict[str, Callable[[Desk], dict[str, Any]]] = {
    view.__name__: view for module in (memories, notebook, overview, personas, timeline, vault) for view in module.VIEWS
}


def frame(desk: Desk) -> dict[str, Any]:
    """What every page shows around its own content."""
    counts = desk.ask("overview.counts")
    return {"desk": desk, "url": desk.url, "today": desk.today, "counts": counts}
