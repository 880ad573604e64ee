"""One run: plan with no lock on the vault, then apply everything, with the dream pages, as one change."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from nianlun.features import settings
from nianlun.features.call import Call
from nianlun.features.cited import spell_out
from nianlun.features.night import dream_page, progress, schedule
from nianlun.features.night.answers import Waits
from nianlun.features.night.applying import Applying
from nianlun.features.night.distil import distil
from nianlun.features.night.gather import Backlog, Gathering
from nianlun.features.night.letting_go import let_go
from nianlun.features.night.link import look_over
from nianlun.features.night.model import Model
from nianlun.features.night.plan import Plan
from nianlun.features.night.rings import grow
from nianlun.features.night.state import State
from nianlun.model.actor import Actor
from nianlun.model.errors import NianlunError
from nianlun.model.words import say
from nianlun.store.transaction import Transaction

FAILURES = ("failed", "unusable", "language", "model_down", "transcripts")
# A part that fails on this many days while the model manages other work, as when a provider's filter rejects it,
# is passed over: otherwise the rest of its chat would wait behind it for ever.
_STRIKES = 5


@dataclass(frozen=True, slots=True)
class Dream:
    dry_run: bool
    # The change that one undo reverts; None if nothing was written.
    change: str | None
    pages: tuple[str, ...]
    # Counts by sort of change, and by reason.
    done: dict[str, int]
    left_out: dict[str, int]
    waiting: dict[str, int]
    tokens: int
    message: str


class _RollBack(Exception):
    pass


class Run:
    def __init__(self, call: Call, state: State) -> None:
        self._call = Call(call.engine, Actor("agent", "night"), call.persona, host=call.host, heard=())
        self._state = state
        self._progress = progress.load(call)
        self._plans = {
            name: Plan(replace(self._call, persona=name), self._progress.personas.setdefault(name, progress.Marks()))
            for name in call.store.personas()
        }
        self._model = Model(self._call, state)
        # What waits that is no one persona's.
        self._waiting: Counter[str] = Counter()

    def dream(self, *, dry_run: bool, since: float | None = None) -> Dream:
        if since is not None:
            self._progress.asked = (since, self._call.now().timestamp())
            if not dry_run:
                # Kept at once: it may be another night, or another host, that can read them.
                with self._call.change("dream") as change:
                    progress.save(change, self._progress)
        backlogs = self._read_chats()
        for name, plan in self._plans.items():
            unread = (one.parts[0].messages[0].at.date() for one in backlogs if one.parts and one.chat.persona == name)
            look_over(plan, self._model)
            let_go(plan, self._model)
            grow(plan, self._model, min(unread, default=None))
        return self._apply(dry_run=dry_run)

    @property
    def waits(self) -> list[str]:
        cause = [say("night.cause", cause=self._model.cause)] * bool(self._model.cause)
        return dream_page.counted("waits", self._all_waiting()) + cause

    def _all_waiting(self) -> Counter[str]:
        return sum((plan.waiting for plan in self._plans.values()), self._waiting)

    def _read_chats(self) -> list[Backlog]:
        call, state = self._call, self._state
        gathering = Gathering(call, self._progress, self._model.room, schedule.manual_spans(call, state))
        gathering.from_vault()
        try:
            gathering.from_host()
            gathering.from_earlier()
        except (NianlunError, OSError) as error:
            self._waiting["transcripts"] += 1
            self._model.cause = call.mask(str(error))[:200]
        self._waiting["missing"] = len(gathering.missing)
        self._waiting["elsewhere"] = gathering.held_elsewhere()
        backlogs = [backlog for backlog in gathering.backlogs if backlog.chat.persona in self._plans]
        # Those that have failed before go last, so that they cannot use up the patience for the others.
        backlogs.sort(key=lambda backlog: (state.failures(backlog.chat.id)[0], backlog.end))
        failed = [backlog for backlog in backlogs if not self._read(backlog)]
        for backlog in failed:
            own_fault = backlog.parts[0].route in self._model.worked
            state.failed(backlog.chat.id, call.now().date(), own_fault=own_fault)
        gathering.settle()
        return backlogs

    def _read(self, backlog: Backlog) -> bool:
        """False if the model failed at it."""
        chat, plan = backlog.chat, self._plans[backlog.chat.persona]
        plan.left_out += backlog.left_out
        while backlog.parts:
            try:
                distil(plan, self._model, chat, backlog.parts[0])
            except Waits as waits:
                failed = waits.reason in ("failed", "unusable", "language")
                if not failed or self._state.failures(chat.id)[1] < _STRIKES:
                    plan.waiting[waits.reason] += len(backlog.parts)
                    return not failed
                plan.left_out["given_up"] += 1
            self._state.passed(chat.id)
            backlog.advance()
        return True

    def _apply(self, *, dry_run: bool) -> Dream:
        call = self._call
        done: Counter[str] = Counter()
        pages: dict[str, str] = {}
        id = None
        if plans := [plan for plan in self._plans.values() if plan.has_work]:
            if not dry_run and not call.settings.night.device:
                settings.set_setting(call, "night.device", call.store.device)
            with suppress(_RollBack), call.change("dream") as change:
                # A persona that was removed meanwhile must not be brought back as a stray folder.
                for plan in (plan for plan in plans if plan.call.persona in call.store.personas()):
                    done += self._apply_one(plan, change, pages)
                progress.save(change, self._progress)
                if dry_run:
                    raise _RollBack
                id = change.id
        if not dry_run:
            self._state.drop_answers()
        left_out = sum((plan.left_out for plan in plans), Counter[str]())
        tokens = sum(plan.tokens for plan in self._plans.values())
        headline = "tried" if dry_run and pages else "dreamt" if pages else "not_yet" if self.waits else "nothing_new"
        message = "\n".join([say(f"night.{headline}"), *self.waits, *pages.values()]).strip()
        return Dream(dry_run, id, tuple(pages), dict(done), dict(left_out), dict(self._all_waiting()), tokens, message)

    def _apply_one(self, plan: Plan, change: Transaction, pages: dict[str, str]) -> Counter[str]:
        did = Applying(plan, change).run()
        path, text = page_path(plan.call, plan.call.now().date()), dream_page.section(plan, did)
        change.write_page(path, dream_page.with_section(change.read_page(path), plan, text))
        pages[path] = f"\n{path}\n{spell_out(plan.call, text)}"
        return Counter({sort: len(found) for sort, found in did.items()})


def page_path(call: Call, day: date) -> str:
    return call.path(f"dreams/{day}.md")
