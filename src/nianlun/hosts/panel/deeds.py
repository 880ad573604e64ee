"""Rows of the audit in words, for the History page and for the card under a DSH turn."""

from dataclasses import dataclass, replace
from typing import Any

from nianlun.features.history import AuditRow
from nianlun.features.table import operations
from nianlun.hosts.panel.desk import Desk
from nianlun.hosts.panel.wording import Piece, known, period_name, persona_name, place, word
from nianlun.language.shorten import one_line
from nianlun.model.entry import MEMORY_KINDS
from nianlun.model.words import chapter, say
from nianlun.store import layout

_CARD_ROWS = 20
_TEXT_CHARS = 160
# Their reason is the name of a format, a preset or a folder.
_CODED_WHY = ("import", "preset.apply", "backup.restore")


@dataclass(frozen=True, slots=True)
class Deed:
    row: AuditRow
    label: str
    things: list[Piece]
    why: str
    # An entry that it touched and that only the journal still holds.
    gone: str | None


def did(operation: str) -> str:
    declared = operations().get(operation)
    return known(f"did_{operation.replace('.', '_')}") or (declared.description if declared else word("did_change"))


def deed(desk: Desk, row: AuditRow) -> Deed:
    entries = replace(desk, persona=row.persona).ask("overview.entries", ids=[target for target, _ in row.what])
    visit = {} if row.persona == desk.persona else {"persona": row.persona}
    things = []
    for target, text in row.what:
        if text:
            opens = target in entries and entries[target].kind in MEMORY_KINDS
            things.append(Piece(one_line(text, _TEXT_CHARS), desk.url("memory", id=target, **visit) if opens else None))
        elif ("/" in target or "." in target) and not target.startswith(layout.OWN):
            things.append(Piece(place(target)))
    label, why = did(row.op), period_name(row.why)
    if row.who == "agent" and entries and all(entry.kind == "proposal" for entry in entries.values()):
        label = word("did_propose")
    elif row.op == "remember" and any(entry.state == "frozen" for entry in entries.values()):
        label = word("did_conflict")
    elif row.op == "settings.set" and (name := row.why.replace(".", "_")) in chapter("setting"):
        things, why = [Piece(known(f"setting_{name}") or say(f"setting.{name}"))], ""
    elif row.op == "persona.switch":
        things, why = [Piece(persona_name(row.why))], ""
    traced = row.count == 1 and not things and (row.undone or row.undoable)
    return Deed(row, label, things, "" if row.op in _CODED_WHY else why, row.what[0][0] if traced else None)


def card(desk: Desk) -> dict[str, Any]:
    """What the agent did in one turn, the earliest first."""
    asked = {"chat": desk.query["card"], "turn": desk.number("turn"), "who": "agent", "limit": _CARD_ROWS}
    found = [deed(desk, row) for row in reversed(desk.ask("history", **asked))] if desk.settings.dsh.card else []
    rows = [
        {
            "id": one.row.id,
            "label": word("undone" if one.row.undone else "card_settled") if _is_over(one) else one.label,
            "text": " · ".join(thing.text for thing in one.things),
            "undone": one.row.undone,
            "undoable": one.row.undoable and not _is_over(one),
        }
        for one in found
    ]
    return {"rows": rows, "undo": word("undo"), "offline": word("offline")}


def _is_over(one: Deed) -> bool:
    """What it made is gone if it was undone, or was a proposal that the owner has decided."""
    return one.row.undone or not one.things
