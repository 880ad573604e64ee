"""Days grow into a page for their month, and months into a page for their year. Every statement cites."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta

from nianlun.features import diary, mirror
from nianlun.features.diary import Span
from nianlun.features.night import answers
from nianlun.features.night.answers import Answer, Shown, Waits
from nianlun.features.night.model import Model, estimate
from nianlun.features.night.plan import PeriodPage, Plan
from nianlun.language.shorten import one_line
from nianlun.model.entry import Entry
from nianlun.model.errors import NianlunError

_MONTHS_BACK = 12
_MOST_ENTRIES = 150
_MATERIAL_TOKENS = 10_000
# Twelve months, and the years around them.
_REMEMBERED = 30
_OF_A_MONTH = """persona = ? AND day BETWEEN ? AND ? AND +state = 'active' AND json_extract(meta, '$.folds') IS NULL
AND +kind IN ('user','relationship','project','fact','lesson','topic','diary')
ORDER BY importance DESC, kind = 'diary' DESC, id LIMIT ?"""


def grow(plan: Plan, model: Model, unread: date | None) -> None:
    """`unread` is the day of the oldest words that still wait: a page is written only once its days are all in."""
    call = plan.call
    today = call.now().date()
    # A chat that is stuck for good must not hold the pages back for good.
    unread = unread if unread and today - unread < timedelta(days=40) else None
    complete = min([today, unread or today, *(draft.entry.day for draft in plan.drafts)])
    done = {*plan.marks.periods, *(span.name for span in diary.summarised(call))}
    months = [f"{number // 12}-{number % 12 + 1:02}" for number in _month_numbers(today)]
    for span in filter(None, map(diary.span_named, [*months, str(today.year - 1)])):
        if span.name in done or span.last >= complete:
            continue
        try:
            page = _month(plan, model, span) if span.name in months else _year(plan, model, span)
        except Waits as waits:
            plan.waiting[waits.reason] += 1
            # The year is told from its months, so it waits for them.
            complete = min(complete, date(span.last.year, 12, 31))
            continue
        if page:
            plan.periods.append(page)


def _month_numbers(today: date) -> range:
    this = today.year * 12 + today.month - 1
    return range(this - _MONTHS_BACK, this)


def remember_written(plan: Plan, name: str) -> None:
    """So that a page that the owner undid, rejected or deleted is not written again."""
    plan.marks.periods = [*plan.marks.periods, name][-_REMEMBERED:]


def _month(plan: Plan, model: Model, span: Span) -> PeriodPage | None:
    call = plan.call
    rows = call.catalog.where(_OF_A_MONTH, call.persona, str(span.first), str(span.last), _MOST_ENTRIES)
    # The page is mirrored, and would take their content along.
    rows = [row for row in rows if not mirror.stays_home(row.entry)]
    if not rows:
        return None
    entries: list[Entry] = []
    room = model.room(_MATERIAL_TOKENS)
    for row in rows:
        room -= estimate(row.entry.text[:160]) + 25
        if room >= 0 or not entries:
            entries.append(row.entry)
    shown = Shown(call, 160)
    material = {"month": span.name, "memories": shown.show(sorted(entries, key=lambda entry: (entry.at, entry.id)))}
    cites = {label: entry.id for label, entry in shown.entries.items()}
    read = _reader(plan, span, cites, " ".join(entry.text for entry in entries), entries, _as_list)
    return model.ask(plan, model.own, "month", material, ["sections"], read)


def _year(plan: Plan, model: Model, span: Span) -> PeriodPage | None:
    call = plan.call
    tonight = [page for page in plan.periods if page.name.startswith(f"{span.name}-")]
    texts = {page.name: f"{page.summary}\n{page.text}" for page in tonight}
    for month in diary.summarised(call):
        if month.name.startswith(f"{span.name}-") and not month.is_range:
            try:
                page = diary.load_period(call, month)
            except NianlunError:
                continue
            texts[month.name] = f"{page.summary}\n{page.text}"
    if not texts:
        return None
    chars = model.room(_MATERIAL_TOKENS) // len(texts)
    plain = {name: one_line(call.mask(re.sub(r"\[\[\w+\]\]", "", text)), chars) for name, text in sorted(texts.items())}
    material = {"year": span.name, "months": [{"id": name, "text": text} for name, text in plain.items()]}
    cited = (call.catalog.get(call.persona, id) for text in texts.values() for id in diary.citations(text))
    read = _reader(plan, span, {name: name for name in plain}, " ".join(plain.values()), filter(None, cited), " ".join)
    return model.ask(plan, model.own, "year", material, ["sections"], read)


def _as_list(statements: Sequence[str]) -> str:
    return "\n".join(f"- {statement}" for statement in statements)


def _reader(
    plan: Plan,
    span: Span,
    cites: Mapping[str, str],
    source: str,
    entries: Iterable[Entry],
    lay_out: Callable[[Sequence[str]], str],
) -> Callable[[Answer], PeriodPage]:
    sources = tuple(entries)

    def read(answer: Answer) -> PeriodPage:
        sections, said, dropped = [], [], 0
        for section in answers.objects(answer, "sections"):
            statements = []
            for item in answers.objects(section, "statements"):
                text, labels = answers.line(item, "text")[:1000], answers.strings(item, "cites")
                if text and labels and set(labels) <= cites.keys():
                    statements.append(f"{text} {''.join(f'[[{cites[label]}]]' for label in labels)}")
                    said.append(text)
                else:
                    dropped += 1
            if statements:
                sections.append(f"## {answers.line(section, 'heading')[:60] or span.name}\n\n{lay_out(statements)}")
        if not sections:
            raise Waits("unusable")
        if answers.translated(" ".join(said), source):
            raise Waits("language")
        plan.left_out["no_evidence"] += dropped
        title, summary = answers.line(answer, "title")[:60], answers.line(answer, "summary")[:200]
        return PeriodPage(span.name, title or span.name, summary, "\n\n".join(sections), sources)

    return read
