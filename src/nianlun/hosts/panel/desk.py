"""What one request has to work with: the table of operations, as the owner, for one persona."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any
from urllib.parse import urlencode

from nianlun.api.vault import Vault
from nianlun.model.actor import Actor
from nianlun.model.errors import BadInput
from nianlun.model.settings import Settings

OWNER = Actor("owner", "panel")
PAGE_SIZE = 30
_LAST_PAGE = 10**6


@dataclass(frozen=True, slots=True)
class Listing:
    """One page of a list, and the addresses of its neighbours."""

    rows: list[Any]
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class Desk:
    vault: Vault
    query: Mapping[str, str]
    persona: str
    settings: Settings
    today: date

    def ask(self, operation: str, /, **arguments: Any) -> Any:
        return self.vault.perform(operation, arguments, actor=OWNER, persona=self.persona)

    def given(self, *names: str) -> dict[str, str]:
        """Those of the query's fields that are filled in."""
        return {name: self.query[name] for name in names if self.query.get(name, "").strip()}

    def url(self, page: str, /, **fields: object) -> str:
        """Only a query, so that it holds under DSH's one route as well. A persona being visited is kept."""
        fields = {"page": page, **self.given("persona"), **fields}
        return "?" + urlencode({name: value for name, value in fields.items() if value not in (None, "")})

    def here(self, **fields: object) -> str:
        fields = {**self.query, **fields}
        return self.url(str(fields.pop("page", "overview")), **fields)

    def number(self, name: str, default: int = 1) -> int:
        text = self.query.get(name) or str(default)
        if not text.isdecimal() or len(text) > 7 or not 1 <= int(text) <= _LAST_PAGE:
            raise BadInput("panel.bad_address")
        return int(text)

    def paged(self, operation: str, /, **arguments: Any) -> Listing:
        """For operations that take `limit` and `offset`. The one extra row tells whether more follow."""
        offset = (self.number("p") - 1) * PAGE_SIZE
        return self._listing(self.ask(operation, **arguments, limit=PAGE_SIZE + 1, offset=offset), PAGE_SIZE)

    def reach(self) -> int:
        """The `limit` to give an operation that has no `offset`, before its list is `cut`."""
        return self.number("p") * PAGE_SIZE + 1

    def cut(self, rows: list[Any], size: int = PAGE_SIZE) -> Listing:
        return self._listing(rows[(self.number("p") - 1) * size :], size)

    def _listing(self, rows: list[Any], size: int) -> Listing:
        page = self.number("p")
        before = self.here(p=page - 1) if page > 1 else None
        return Listing(rows[:size], before, self.here(p=page + 1) if len(rows) > size else None)
