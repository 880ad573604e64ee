"""Judgments: claims that the agent commits to, and later settles as right or wrong."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from nianlun.features.call import Call
from nianlun.features.ledgers.lines import held, latest, line_of, moment, new_line, words, would_add
from nianlun.features.operation import operation
from nianlun.features.paging import Limit
from nianlun.features.proposals import Saved
from nianlun.model.entry import Entry
from nianlun.model.errors import Refused
from nianlun.model.words import say

_USUAL_DAYS = 3
_OUTCOME = "json_extract(meta, '$.outcome')"
_UNSETTLED = f"coalesce({_OUTCOME}, '') NOT IN ('right', 'wrong')"


@dataclass(frozen=True, slots=True)
class Judgment:
    id: str
    claim: str
    why: str
    check: str
    at: datetime
    due_at: datetime
    # Whole days; None unless it is unsettled and due.
    days_overdue: int | None
    outcome: str | None
    note: str
    settled_at: datetime | None


@dataclass(frozen=True, slots=True)
class Statistics:
    total: int
    right: int
    wrong: int
    pending: int
    due: int
    # The percentage of settled claims that were right; None while none is settled.
    accuracy: int | None


@dataclass(frozen=True, slots=True)
class Questions:
    """Due claims that only the person can answer, and a message ready to send to them."""

    judgments: tuple[Judgment, ...]
    message: str


@operation(
    "judgment.add",
    agent="gated",
    preview=lambda call, claim, why, check, days: would_add("judgment", claim, why, check),
)
def add_judgment(
    call: Call,
    claim: str,
    why: str = "",
    check: str = "",
    days: Annotated[float, Field(ge=0, le=36_500)] = _USUAL_DAYS,
) -> Saved:
    # Models fill a number that they have no view on with 0.
    due_at = (call.now() + timedelta(days=days or _USUAL_DAYS)).replace(microsecond=0)
    line = new_line(call, "judgment", claim, why=why, check=check, due_at=due_at.isoformat())
    if proposal := held(call, "judgment.add", claim=claim, why=why, check=check, days=days):
        return proposal
    with call.change("judgment.add") as change:
        change.put(line)
    return Saved("saved", line.id, say("ledgers.judged", id=line.id, due=f"{due_at:%Y-%m-%d %H:%M}"))


@operation("judgment.due", agent="read")
def due_judgments(call: Call) -> list[Judgment]:
    """Unsettled and due, the longest overdue first."""
    unsettled = _shown(call, latest(call, "judgment", condition=_UNSETTLED)[::-1])
    return sorted((one for one in unsettled if one.days_overdue is not None), key=lambda one: one.due_at)


def judgments_due(call: Call) -> int:
    return len(due_judgments(call))


@operation("judgment.list", agent="read")
def list_judgments(call: Call, limit: Limit = 50) -> list[Judgment]:
    return _shown(call, latest(call, "judgment", limit))


def _check_unsettled(call: Call, id: str, right: bool, **_: object) -> str:
    line = line_of(call, "judgment", id)
    if call.actor.is_agent and line.outcome in {"right", "wrong"}:
        raise Refused("ledgers.already_settled", id=id, outcome=say(f"ledgers.{line.outcome}"))
    return say("ledgers.would_settle", outcome=say("ledgers.right" if right else "ledgers.wrong"), text=line.text)


@operation("judgment.settle", agent="gated", preview=_check_unsettled)
def settle_judgment(call: Call, id: str, right: bool, note: str = "") -> Saved:
    """The agent settles a claim once, so it cannot mend its own record. The owner can correct a verdict."""
    outcome = "right" if right else "wrong"
    with call.change("judgment.settle") as change:
        line = change.get(call.persona, id)
        _check_unsettled(call, id, right)
        if proposal := held(call, "judgment.settle", id=id, right=right, note=note):
            return proposal
        verdict = {"note": note.strip() or words(line, "note"), "settled_at": change.now.isoformat(timespec="seconds")}
        change.put(replace(line, outcome=outcome, extra={**line.extra, **verdict}))
    return Saved("saved", id, say("ledgers.settled", id=id, outcome=say(f"ledgers.{outcome}")))


@operation("judgment.mistakes", agent="read")
def mistakes(call: Call, limit: Limit = 50) -> list[Judgment]:
    return _shown(call, latest(call, "judgment", limit, f"{_OUTCOME} = 'wrong'"))


@operation("judgment.stats", agent="read")
def statistics(call: Call) -> Statistics:
    query = (
        f"SELECT {_OUTCOME}, count(*) FROM entries WHERE persona = ? AND kind = 'judgment' AND state = 'active'"
        " GROUP BY 1"
    )
    counts = dict(call.catalog.rows(query, call.persona))
    total, right, wrong = sum(counts.values()), counts.get("right", 0), counts.get("wrong", 0)
    accuracy = int(100 * right / (right + wrong) + 0.5) if right + wrong else None
    return Statistics(total, right, wrong, total - right - wrong, judgments_due(call), accuracy)


@operation("judgment.ask", agent="read")
def ask(call: Call) -> Questions:
    """A claim that says how to check it is left out: what reality can answer, the agent checks itself."""
    unchecked = tuple(one for one in due_judgments(call) if not one.check)
    if not unchecked:
        return Questions((), say("ledgers.nothing_to_ask"))
    lines = [
        say("ledgers.question", number=number, day=one.at.date(), claim=" ".join(one.claim.split()))
        for number, one in enumerate(unchecked, 1)
    ]
    return Questions(unchecked, "\n".join([say("ledgers.questions"), *lines]))


def _shown(call: Call, lines: list[Entry]) -> list[Judgment]:
    now = call.now()
    return [_judgment(line, now) for line in lines]


def _judgment(line: Entry, now: datetime) -> Judgment:
    due_at = moment(line, "due_at") or line.at + timedelta(days=_USUAL_DAYS)
    outcome = line.outcome if line.outcome in {"right", "wrong"} else None
    overdue = (now - due_at).days if due_at <= now and not outcome else None
    return Judgment(
        *(line.id, line.text, words(line, "why"), words(line, "check"), line.at, due_at, overdue),
        *(outcome, words(line, "note"), moment(line, "settled_at")),
    )
