"""Finding what is finished, expired or long unused, and the lessons that keep coming back."""

from collections.abc import Sequence
from datetime import timedelta

from nianlun.features import mirror
from nianlun.features.call import Call
from nianlun.features.night import answers
from nianlun.features.night.answers import Answer, Shown, Waits
from nianlun.features.night.model import Model
from nianlun.features.night.plan import Parting, Plan
from nianlun.features.night.retirement import FOLDS, SCATTERED, may_let_go
from nianlun.features.night.withheld import is_buried
from nianlun.features.projects import project_name
from nianlun.model.entry import Entry

IDLE = timedelta(days=180)
_GRACE = timedelta(days=7)
_FOLD_EVERY = timedelta(days=7)
# Of each kind. A larger vault is gone through a window at a time, so a night's work stays the same.
_WINDOW = 700
_MOST_FOLDED = 200
_AT_ONCE = 40
_IN_A_SUMMARY = 12
_SUMMARY_CHARS = 600
_LAST_CHANGE = """SELECT c.at, c.op FROM steps s JOIN changes c USING(serial) WHERE s.target = ?
ORDER BY c.at DESC, c.serial DESC LIMIT 1"""


def let_go(plan: Plan, model: Model) -> None:
    call = plan.call
    today = call.now().date()
    plan.marks.offered = {id: day for id, day in plan.marks.offered.items() if today - day < IDLE}
    for entry in _window(plan, today.toordinal()):
        if is_repeated_lesson(plan, entry):
            plan.lessons.append(entry)
        ended = entry.due if entry.outcome else entry.until
        if ended and today - ended >= _GRACE and _free(plan, entry) and _left_alone(call, entry):
            plan.partings.append(Parting("finished" if entry.outcome else "expired", (entry,)))
    if today - plan.marks.folded >= _FOLD_EVERY:
        _put_away_projects(plan)
        _fold(plan, model)


def is_repeated_lesson(plan: Plan, entry: Entry) -> bool:
    """And one that is not yet a rule, nor proposed or rejected as one."""
    if (entry.kind, entry.state) != ("lesson", "active") or not entry.repeats:
        return False
    if f"rule {entry.id}" in plan.marks.offered or is_buried(plan.call, entry.text):
        return False
    twins = plan.call.catalog.same_text(entry.persona, entry.text)
    return all(twin.kind not in ("rule", "proposal") for twin in twins)


def _window(plan: Plan, turn: int) -> list[Entry]:
    """The turn follows from the date, so a second run on one day finds nothing more."""
    call, found = plan.call, []
    for kind in SCATTERED:
        windows = call.catalog.count(call.persona, [kind], ["active"]) // _WINDOW + 1
        found += call.catalog.select(call.persona, [kind], ["active"], limit=_WINDOW, offset=turn % windows * _WINDOW)
    return found


def _free(plan: Plan, entry: Entry) -> bool:
    return may_let_go(entry) and not entry.project and entry.id not in plan.marks.offered


def _left_alone(call: Call, entry: Entry) -> bool:
    """One that the owner brought back stays until it has gone unused."""
    last = call.catalog.rows(_LAST_CHANGE, entry.id)
    return all(
        op not in ("undo", "restore") and call.now().timestamp() - at >= _GRACE.total_seconds() for at, op in last
    )


def _unused(call: Call, entries: Sequence[Entry]) -> list[Entry]:
    """A change counts as use, so an import of old memories has its 180 days too."""
    since = (call.now() - IDLE).timestamp()
    old = [entry for entry in entries if entry.at.timestamp() <= since]
    used = call.engine.search.last_used(old) if old else {}
    return [
        entry
        for entry in old
        if used.get(entry.id, 0) <= since and (call.catalog.value(_LAST_CHANGE, entry.id) or 0) <= since
    ]


def _put_away_projects(plan: Plan) -> None:
    call = plan.call
    since = (call.now() - IDLE).timestamp()
    # A project that was typed or imported goes by its bare name, and is active if a folder of that name is.
    visited = call.engine.chats.rows("SELECT DISTINCT project FROM chats WHERE at > ? AND project NOT NULL", since)
    active = {name for (project,) in visited for name in (project, project_name(project))}
    quiet = """SELECT project FROM entries WHERE persona = ? AND kind = 'project' AND state = 'active'
    AND project NOT NULL GROUP BY project HAVING max(at) <= ?"""
    for (project,) in call.catalog.rows(quiet, call.persona, since):
        if project.lower() not in active and f"project {project}" not in plan.marks.offered:
            entries = call.catalog.select(call.persona, ["project"], ["active"], project=project)
            leaving = tuple(entry for entry in entries if may_let_go(entry))
            if leaving and len(_unused(call, entries)) == len(entries):
                plan.partings.append(Parting("idle", leaving))


def _fold(plan: Plan, model: Model) -> None:
    today = plan.call.now().date()
    taken = {entry.id for parting in plan.partings for entry in parting.entries}
    window = _window(plan, today.toordinal() // _FOLD_EVERY.days)
    loose = [entry for entry in window if _free(plan, entry) and FOLDS not in entry.extra and entry.id not in taken]
    # A summary is mirrored, and would take their content along.
    unused = _unused(plan.call, [entry for entry in loose if not mirror.stays_home(entry)])[:_MOST_FOLDED]
    size = max(2, model.room(_AT_ONCE * 120) // 120)
    for start in range(0, len(unused) - 1, size):
        try:
            _summarise(plan, model, unused[start : start + size])
        except Waits as waits:
            plan.waiting[waits.reason] += 1
            # Once some are folded the rest can wait their week, which keeps the runs from adding up to a purge.
            break
        plan.marks.folded = today


def _summarise(plan: Plan, model: Model, entries: Sequence[Entry]) -> None:
    shown = Shown(plan.call, 300)

    def read(answer: Answer) -> list[tuple[str, list[Entry] | None]]:
        found = [
            (answers.line(item, "text"), shown.named(item, "cites")) for item in answers.objects(answer, "summaries")
        ]
        if any(cited and answers.translated(text, " ".join(e.text for e in cited)) for text, cited in found):
            raise Waits("language")
        return found

    left = {entry.id for entry in entries}
    for text, cited in model.ask(plan, model.own, "fold", {"memories": shown.show(entries)}, ["summaries"], read):
        ids = {entry.id for entry in cited or ()}
        if cited and 2 <= len(ids) <= _IN_A_SUMMARY and ids <= left and 0 < len(text) <= _SUMMARY_CHARS:
            plan.partings.append(Parting("unused", tuple(cited), summary=text))
            left -= ids
        else:
            plan.left_out["invented" if cited is None else "not_allowed"] += 1
    plan.marks.offered |= dict.fromkeys(sorted(left), plan.call.now().date())
