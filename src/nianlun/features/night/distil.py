"""Distilling one part of a chat into drafts, each resting on the user's own words."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import date

from nianlun.features import evidence, gate, guide
from nianlun.features.chats import ChatState
from nianlun.features.night import answers
from nianlun.features.night.answers import Answer, Shown, Waits
from nianlun.features.night.gather import Part
from nianlun.features.night.grounding import Grounding
from nianlun.features.night.model import Model
from nianlun.features.night.plan import AXES, Draft, Parting, Plan
from nianlun.features.night.retirement import may_let_go
from nianlun.language import intent
from nianlun.language.compare import compare
from nianlun.language.dates import absolute, find_dates, parse_day
from nianlun.language.recurrence import next_occurrence, parse_recurrence
from nianlun.language.secrets import MASK
from nianlun.model.entry import MEMORY_KINDS, RECORDS, Entry
from nianlun.model.errors import NianlunError
from nianlun.model.host import Message

_KINDS = ("user", "relationship", "project", "fact", "lesson", "topic", "diary")
_AXES = dict(zip(("conduct", "learning", "health", "beauty", "work"), AXES, strict=True)) | {a: a for a in AXES}
_MOST_DRAFTS = 12
_MOST_KNOWN = 20
_TEXT_CHARS = 600
_SAVED_IN_CHAT = """n IN (SELECT e.n FROM changes c JOIN steps s USING(serial) JOIN entries e ON e.id = s.target
WHERE c.chat = ? AND c.at >= ?) AND +persona = ? AND +state = 'active' ORDER BY n DESC"""


class _LeftOut(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason


def distil(plan: Plan, model: Model, chat: ChatState, part: Part) -> None:
    """Add to the plan what the part holds, or raise `Waits` and add nothing."""
    reader = _Reader(plan, chat, part)
    noted = [one.entry.text for one in plan.drafts if (one.entry.chat, one.route) == (chat.id, part.route)]
    material = {
        "guide": plan.call.mask(guide.guide_text(plan.call)),
        "known": reader.shown.show(_known(plan, chat, part) if chat.reads else ()),
        "noted": noted[-_MOST_KNOWN:],
        "chat": [{"who": one.role, "day": f"{one.at:%Y-%m-%d}", "text": one.text} for one in part.messages],
    }
    drafts, partings, left_out = model.ask(plan, part.route, "distil", material, ["entries"], reader.read)
    plan.drafts += drafts
    plan.partings += partings
    plan.left_out += left_out
    plan.chats.add(chat.id)


def _known(plan: Plan, chat: ChatState, part: Part) -> list[Entry]:
    """What was saved during this chat, then what is nearest to each thing that the user said."""
    call = plan.call
    rows = call.catalog.where(_SAVED_IN_CHAT, chat.id, part.messages[0].at.timestamp() - 60, call.persona)
    saved = [row.entry for row in rows if row.entry.extra.get("draft_kind", row.entry.kind) in (*_KINDS, "core")]
    near = [call.engine.search.nearest(call.persona, text, 4) for text in part.said_by("user")]
    by_rank = [found[rank] for rank in range(4) for found in near if rank < len(found)]
    return list({entry.id: entry for entry in (*saved[: _MOST_KNOWN // 2], *by_rank)}.values())[:_MOST_KNOWN]


class _Reader:
    def __init__(self, plan: Plan, chat: ChatState, part: Part) -> None:
        self._chat, self._part = chat, part
        self._heard = part.said_by("user")
        self._call = replace(plan.call, actor=replace(plan.call.actor, chat=chat.id), heard=self._heard)
        self._grounding = Grounding(self._heard, part.said_by("assistant"))
        self.shown = Shown(plan.call, 120)

    def read(self, answer: Answer) -> tuple[list[Draft], list[Parting], Counter[str]]:
        drafts: list[Draft] = []
        partings: list[Parting] = []
        left_out: Counter[str] = Counter()
        items = list(answers.objects(answer, "entries"))
        # Entries under other field names say nothing of the chat, which would be lost if it counted as read.
        if items and not any(answers.line(item, "text") and {"quote", "axis"} <= item.keys() for item in items):
            raise Waits("unusable")
        for item in items:
            try:
                if len(drafts) == _MOST_DRAFTS:
                    raise _LeftOut("not_allowed")
                drafts.append(self._draft(item))
            except _LeftOut as refusal:
                left_out[refusal.reason] += 1
        for item in answers.objects(answer, "finished"):
            try:
                partings.append(self._finished(item))
            except _LeftOut as refusal:
                left_out[refusal.reason] += 1
        return drafts, partings, left_out

    def _source(self, item: Answer) -> Message:
        said = evidence.user_said(self._call, answers.line(item, "quote"))
        for message in self._part.messages:
            if message.role == "user" and message.text == said:
                return message
        raise _LeftOut("no_quote")

    def _draft(self, item: Answer) -> Draft:
        text, quote = answers.line(item, "text"), answers.line(item, "quote")
        kind = answers.line(item, "kind").lower()
        kind = kind if kind in MEMORY_KINDS else "fact"
        if not 0 < len(text) <= _TEXT_CHARS or kind not in _KINDS:
            raise _LeftOut("not_allowed")
        source = self._source(item)
        if MASK in self._call.mask(text):
            raise _LeftOut("secret")
        if answers.translated(text, source.text) and answers.translated(text, " ".join(self._heard)):
            raise Waits("language")
        named = answers.line(item, "axis").lower()
        if not (axis := _AXES.get(named, _AXES.get(named[:1]))):
            raise _LeftOut("no_axis")
        old, against = self.shown.named(item, "replaces"), self.shown.named(item, "contradicts")
        if old is None or against is None:
            raise _LeftOut("invented")
        project = self._chat.project if kind == "project" else None
        entry = gate.draft(
            *(self._call, kind, text, source.at.replace(microsecond=0)),
            turn=source.turn,
            quote=quote,
            project=project,
            tags=(axis,),
            words=answers.search_words(item),
        )
        if not self._grounding.supports(entry, source.text):
            raise _LeftOut("no_quote")
        entry = _dated(replace(entry, text=absolute(text, entry.day), importance=_importance(item)), item, source.text)
        rivals = [known for known in (*old, *against) if known.kind not in (*RECORDS, "proposal")]
        self._check_against_vault(entry, rivals)
        draft = Draft(entry, self._heard, self._part.route, self._chat.reads)
        if len(rivals) == 1 and old and rivals[0].project in (None, entry.project):
            return replace(draft, replaces=rivals[0])
        return replace(draft, against=tuple(rivals))

    def _check_against_vault(self, entry: Entry, rivals: list[Entry]) -> None:
        call = self._call
        if entry.kind in RECORDS:
            rivals.clear()
            return
        near = call.engine.search.nearest(call.persona, entry.text, 8)
        near = [known for known in near if known.project in (None, entry.project)]
        if any(self._grounding.echoes(entry, known) for known in near):
            raise _LeftOut("known")
        # The night comes late: what was saved after these words were said is not theirs to overturn.
        opposed = [*rivals, *(known for known in near if compare(known.text, entry.text) == "conflict")]
        if any(known.at > entry.at for known in opposed):
            raise _LeftOut("outdated")

    def _finished(self, item: Answer) -> Parting:
        if not (entry := self.shown.one(item, "id")):
            raise _LeftOut("invented")
        source = self._source(item)
        if not may_let_go(entry) or entry.project or entry.at > source.at:
            raise _LeftOut("not_allowed")
        if not intent.mentions(source.text, entry.text):
            raise _LeftOut("no_quote")
        return Parting("finished", (entry,))


def _importance(item: Answer) -> int:
    return next((int(value) for value in answers.strings(item, "importance") if value in {*"12345"}), 3)


def _dated(entry: Entry, item: Answer, said: str) -> Entry:
    """A date that cannot be read is dropped: the text still has it, in the user's words.

    So is one that the model worked out itself, unless it agrees with the days that the user named.
    """
    if entry.kind in RECORDS:
        return entry
    due, on, named = answers.line(item, "due"), answers.line(item, "on"), find_dates(said, entry.day, "future")
    with suppress(NianlunError):
        if due:
            day = parse_day(due, entry.day)
            agrees = any(one.first <= day <= one.last for one in named) if named else day >= entry.day
            return replace(entry, due=day) if due in said or agrees else entry
        if on:
            rule = parse_recurrence(on, entry.day)
            agrees = not named or any((next_occurrence(rule, one.first) or date.max) <= one.last for one in named)
            return replace(entry, on=rule) if on in said or agrees else entry
    return entry
