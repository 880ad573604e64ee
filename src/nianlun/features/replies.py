"""What a write says back, to the model and to the person alike."""

from collections.abc import Sequence

from nianlun.features.call import Call
from nianlun.language.dates import say_day
from nianlun.language.recurrence import describe, next_occurrence
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry
from nianlun.model.words import say

_SHOWN_CHARS = 120
_SHOWN_ENTRIES = 5


def short(call: Call, entry: Entry) -> str:
    return one_line(call.mask(entry.text), _SHOWN_CHARS)


def named(call: Call, entries: Sequence[Entry]) -> str:
    shown = [say("writing.named", id=entry.id, text=short(call, entry)) for entry in entries[:_SHOWN_ENTRIES]]
    return "; ".join([*shown, "…"] if len(entries) > _SHOWN_ENTRIES else shown)


def dates_understood(call: Call, entry: Entry) -> list[str]:
    days = {"due": entry.due, "since": entry.since, "until": entry.until}
    lines = [say(f"writing.{name}", day=say_day(day)) for name, day in days.items() if day]
    # An imported date is kept as it came, and nobody reads the reply to each line.
    if entry.on and call.actor.via != "import":
        day = next_occurrence(entry.on, call.now().date())
        lines.append(say("writing.on", on=describe(entry.on), day=say_day(day) if day else "-"))
    return lines


def outcome(call: Call, key: str, entry: Entry, rivals: Sequence[Entry] = (), ended: Sequence[Entry] = ()) -> str:
    """`key` says what was done. The rest says what followed from it."""
    lines = [say(key, id=entry.id), *dates_understood(call, entry)]
    if ended:
        lines.append(say("writing.replaces", others=named(call, ended)))
    if rivals:
        advice = "writing.conflict_agent" if call.actor.is_agent else "writing.conflict_owner"
        lines += [say("writing.conflict", others=named(call, rivals)), say(advice, id=entry.id)]
    elif entry.state == "frozen":
        lines.append(say("writing.still_frozen"))
    return " ".join(lines)
