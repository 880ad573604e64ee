"""Importing, and its preview."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from nianlun.features.call import Call
from nianlun.features.operation import operation
from nianlun.features.transfer import exchange
from nianlun.features.transfer.landing import land
from nianlun.features.transfer.reading import text_of


@dataclass(frozen=True, slots=True)
class Report:
    records: int
    saved: int
    message: str


@operation("import", agent="never")
def import_(call: Call, path: str, wait: bool = True) -> Report:
    call = replace(call, actor=replace(call.actor, via="import"))
    drafts = list(exchange.read(text_of(Path(path)), Path(path).name))
    with call.change("import") as change:
        outcomes = land(call, change, drafts)
    call.engine.search.catch_up(wait=wait)
    counts = Counter(outcome.status for outcome in outcomes)
    return Report(len(outcomes), counts["saved"], str(dict(counts)))
