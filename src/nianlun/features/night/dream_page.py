"""The dream page. It cites entries rather than repeat them, so erasing one leaves nothing of it here."""

from collections import Counter
from collections.abc import Mapping

from nianlun.features.night.applying import Done
from nianlun.features.night.plan import AXES, Plan
from nianlun.model.words import say

_CITED = 40


def counted(prefix: str, counts: Mapping[str, int]) -> list[str]:
    return [say(f"night.{prefix}_{reason}", count=count) for reason, count in sorted(counts.items()) if count]


def _cite(ids: tuple[str, ...]) -> str:
    return " ".join(f"[[{id}]]" for id in ids[:_CITED]) + (" …" if len(ids) > _CITED else "")


def _line(plan: Plan, sort: str, ids: tuple[str, ...]) -> str:
    anchor = ""
    if sort == "amended":
        anchor = say(f"anchors.title_{plan.call.entry(ids[0]).extra['anchor']}")
    return say(f"night.did_{sort}", first=_cite(ids[:1]), rest=_cite(ids[1:]), all=_cite(ids), anchor=anchor)


def _balance(plan: Plan, done: Done) -> str:
    new = (plan.call.entry(ids[0]) for sort in ("saved", "replaced", "conflict") for ids in done.get(sort, ()))
    tally = Counter(tag for entry in new for tag in entry.tags)
    return " · ".join(f"{name} {tally[axis]}" for axis, name in zip(AXES, say("night.axes").split("|"), strict=True))


def section(plan: Plan, done: Done) -> str:
    """One run's part of the day's page."""
    lines = {sort: [_line(plan, sort, ids) for ids in dict.fromkeys(found)] for sort, found in done.items()}
    anchors = lines.pop("amended", [])
    nothing = [say("night.none")]
    parts = {
        "changed": [line for found in lines.values() for line in found] or nothing,
        "anchors": anchors or nothing,
        "axes": [_balance(plan, done)],
        "left_out": counted("out", plan.left_out) + counted("waits", plan.waiting) or nothing,
        "cost": [say("night.cost", chats=len(plan.chats), tokens=plan.tokens)],
    }
    body = (
        f"### {say(f'night.head_{name}')}\n\n" + "".join(f"- {line}\n" for line in found)
        for name, found in parts.items()
    )
    return f"## {plan.call.now():%H:%M}\n\n" + "\n".join(body)


def with_section(page: str | None, plan: Plan, text: str) -> str:
    heading = f"# {say('night.title', day=plan.call.now().date())}"
    return f"{(page or heading).rstrip()}\n\n{text}"
