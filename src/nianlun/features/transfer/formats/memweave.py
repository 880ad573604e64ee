"""mem-weave: its database, schemas 7 to 15, and its JSON export."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from nianlun.features.transfer.drafts import Draft, Link, Memory, Place, Remark, Suggestion, left_out
from nianlun.features.transfer.formats import memweave_persona as personas
from nianlun.features.transfer.formats.database import LAYERS, Tables
from nianlun.features.transfer.reading import (
    Record,
    day_of,
    each_record,
    filled,
    importance,
    keyword,
    moment,
    nested,
    others,
    record,
    required,
    strings,
    words,
)
from nianlun.language.recurrence import parse_recurrence
from nianlun.model.entry import Kind
from nianlun.model.errors import BadInput, NianlunError
from nianlun.model.words import say

# The audit log is not among them, and must never be: it holds deleted text and refused secrets.
TABLES = (
    *LAYERS,
    *("persona", "persona_history", "persona_presets", "candidates", "conflicts", "memory_conflicts"),
    *("links", "undo_log", "l0_messages"),
)
_PLACED = (
    *("id", "level", "project", "content", "keywords", "search_terms", "importance", "status", "evidence"),
    *("valid_from", "valid_to", "created_at", "session_id", "due_at", "promise_state", "promise_label"),
    *("calendar_anchor", "hash", "access_count", "boost", "verdict", "risk", "reason", "merged_into", "patch"),
)
_OPEN = ("pending", "frozen")
_CORE_IMPORTANCE = 5
_LINKS = {"merged": "part_of", "time": "sequence"}
_WEEKDAYS = "日一二三四五六"


def _key(id: object) -> str:
    return f"memweave:{id}"


def read_export(found: Record, name: str, now: datetime) -> Iterator[Draft]:
    weave = _Weave({}, now)

    def memory(place: Place, item: Record) -> Iterator[Draft]:
        row = {re.sub("(?=[A-Z])", "_", field).lower(): value for field, value in item.items()}
        if (level := keyword(row, "level")) not in LAYERS:
            raise BadInput("transfer.bad_kind", known=", ".join(LAYERS))
        return weave.memory(LAYERS[level], place, row)

    yield from each_record(f"{name}/memories", found.get("memories"), memory)
    if found.get("persona"):
        yield from each_record(f"{name}/persona", [{"config": found["persona"]}], personas.current)
    yield from each_record(f"{name}/presets", found.get("presets") or [], personas.preset)


def read(tables: Tables, name: str, now: datetime) -> Iterator[Draft]:
    weave = _Weave(tables, now)
    converters: dict[str, Callable[[Place, Record], Iterable[Draft]]] = {
        **{table: partial(weave.memory, kind) for table, kind in LAYERS.items()},
        "persona": personas.current,
        "persona_history": personas.earlier,
        "persona_presets": personas.preset,
        "candidates": weave.candidate,
        "links": weave.link,
        "undo_log": weave.discarded,
    }
    for table, convert in converters.items():
        yield from each_record(f"{name}/{table}", tables.get(table, []), convert)
    if messages := tables.get("l0_messages"):
        yield left_out(Place(f"{name}/l0_messages"), "chat_log", count=len(messages))


class _Weave:
    def __init__(self, tables: Tables, now: datetime) -> None:
        self._now = now
        self._rows = {row.get("id"): (kind, row) for table, kind in LAYERS.items() for row in tables.get(table, [])}
        log = tables.get("undo_log", [])
        self._forgotten = {row.get("target") for row in log if row.get("action") == "memory.forget"} - set(self._rows)
        self._rivals = self._open_conflicts(tables)

    def _open_conflicts(self, tables: Tables) -> dict[Any, list[Any]]:
        """A memory in an open conflict is still `active` in its own table."""
        groups = [
            [side.get("id") for side in sides if isinstance(side, dict)]
            for row in tables.get("conflicts", [])
            if row.get("status") == "open" and isinstance(sides := nested(row, "contenders"), list)
        ]
        pairs = (row for row in tables.get("memory_conflicts", []) if row.get("status") == "pending")
        groups += [[row.get("memory_id_a"), row.get("memory_id_b")] for row in pairs]
        live = {id for id, (_, row) in self._rows.items() if row.get("status") == "active"}
        live |= {row.get("id") for row in tables.get("candidates", []) if row.get("verdict") in _OPEN}
        rivals: dict[Any, list[Any]] = defaultdict(list)
        for group in groups:
            sides = [id for id in group if isinstance(id, str) and id in live]
            for id in sides:
                rivals[id] += [other for other in sides if other != id and other not in rivals[id]]
        return rivals

    def memory(self, kind: Kind, place: Place, row: Record) -> Iterator[Draft]:
        fields = self._fields(row)
        try:
            fields |= filled(on=self._recurrence(nested(row, "calendar_anchor")))
        except (NianlunError, ValueError, TypeError, LookupError):
            fields["extra"] = {**fields.get("extra", {}), "calendar_anchor": row["calendar_anchor"]}
            yield Remark(place, say("transfer.bad_anchor"))
        if row.get("is_sensitive"):
            fields["tags"] = ("sensitive",)
            yield Remark(place, say("transfer.sensitive"))
        if keyword(row, "status") not in {"active", ""}:
            fields["state"] = "archived"
        elif rivals := self._rivals.get(row.get("id")):
            fields |= {"state": "frozen", "conflicts": list(map(_key, rivals))}
        # A summary repeats its originals line by line, also those that were deleted for good afterwards.
        lines = required(row, "content").split("\n")
        text = "\n".join(line for line in lines if line.partition("]")[0].removeprefix("- [") not in self._forgotten)
        yield Memory(place, _key(words(row, "id")), kind, text, moment(row.get("created_at"), "created_at"), fields)

    def _fields(self, row: Record) -> dict[str, Any]:
        zone = self._now.tzinfo
        evidence = nested(row, "evidence")
        cited = [item for item in (evidence if isinstance(evidence, list) else [evidence]) if item]
        first = cited[0] if cited and isinstance(cited[0], dict) else {}
        chat, _, turn = words(row, "session_id").partition("#")
        since = day_of(row.get("valid_from"), "valid_from", zone)
        anchor = nested(row, "calendar_anchor")
        rest = {**row, "more_evidence": cited[bool(first.get("quote")) :]}
        usual = ["tier"] * (row.get("tier") == "hot") + ["updated_at"] * (
            row.get("updated_at") == row.get("created_at")
        )
        return filled(
            project=words(row, "project"),
            title=words(row, "promise_label") or (words(anchor, "label") if isinstance(anchor, dict) else ""),
            # The core tier was always injected, and here it is importance that decides what the snapshot holds.
            importance=_CORE_IMPORTANCE if row.get("tier") == "core" else importance(row.get("importance")),
            words=strings([*strings(nested(row, "search_terms")), *strings(nested(row, "keywords"))]),
            quote=words(first, "quote"),
            chat=chat or words(first, "sessionId"),
            turn=int(turn) if turn.isdecimal() else None,
            since=since if since != day_of(row.get("created_at"), "created_at", zone) else None,
            until=day_of(row.get("valid_to"), "valid_to", zone),
            due=day_of(row.get("due_at"), "due_at", zone),
            outcome=row.get("promise_state") if row.get("promise_state") in ("kept", "broken") else None,
            extra=others(rest, "memweave", (*_PLACED, *usual)),
        )

    def _recurrence(self, anchor: Any) -> str | None:
        if not anchor:
            return None
        match anchor["kind"]:
            case "weekly":
                spoken = f"每周{_WEEKDAYS[int(anchor['weekday']) % 7]}"
            case "monthly":
                spoken = f"每月{int(anchor['day'])}号"
            case "festival":
                spoken = str(anchor["festival"])
            case _:
                year = f"{int(anchor['sinceYear']):04}-" if anchor.get("sinceYear") else ""
                spoken = f"{year}{int(anchor['month']):02}-{int(anchor['day']):02}"
        return parse_recurrence(spoken, self._now.date())

    def candidate(self, place: Place, row: Record) -> Iterator[Draft]:
        about, reason = row.get("merged_into"), words(row, "reason")
        kind: Kind = "rule" if row.get("level") == "persona" else LAYERS.get(words(row, "level"), "fact")
        if row.get("verdict") not in _OPEN:
            yield left_out(place, "decided")
        elif about and about not in self._rows:
            yield left_out(place, "deleted")
        elif self._rivals.get(row.get("id")):
            yield from self.memory(kind, place, row)
        elif about and reason == "archive-suggest":
            yield Suggestion(place, "archive", _key(about), "transfer.waited")
        elif about and isinstance(patch := nested(row, "patch"), dict):
            text = words(patch, "content") or required(row, "content")
            yield self._new_text(place, row, about, text, row.get("created_at"), "transfer.waited")
        else:
            at = moment(row.get("created_at"), "created_at")
            kind = "core" if reason == "core-suggest" else kind
            text = required(row, "content")
            yield Memory(place, _key(words(row, "id")), kind, text, at, self._fields(row), waits="transfer.waited")

    def _new_text(self, place: Place, row: Record, about: Any, text: str, at: Any, waits: str) -> Memory:
        kind, old = self._rows[about]
        kept = ("project", "importance", "due", "title")
        fields = {name: value for name, value in self._fields(old).items() if name in kept}
        fields["replaces"] = _key(about)
        return Memory(place, _key(words(row, "id")), kind, text, moment(at), fields, waits=waits)

    def link(self, place: Place, row: Record) -> Iterator[Draft]:
        ends = _key(required(row, "src")), _key(required(row, "dst"))
        how = _LINKS.get(words(row, "kind"), "similar")
        # There a summary points at its originals, and here each original is part of the summary.
        source, target = reversed(ends) if how == "part_of" else ends
        yield Link(place, source, how, target)

    def discarded(self, place: Place, row: Record) -> Iterator[Draft]:
        """Text that mem-weave took for a duplicate survives only here, and is often a correction."""
        if row.get("action") != "govern.resurrect" or row.get("undone"):
            return
        if row.get("target") not in self._rows:
            # It says nearly the same as a memory that was deleted for good.
            yield left_out(place, "deleted")
            return
        text = required(record(nested(row, "payload")), "content")
        yield self._new_text(place, row, row["target"], text, row.get("ts"), "transfer.discarded")
