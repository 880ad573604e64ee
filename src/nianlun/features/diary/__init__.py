"""The diary: days, the summaries that stand for older ones, and the index of both."""

from nianlun.features.diary import days, filing, tidying
from nianlun.features.diary.index import day_lines, period_lines
from nianlun.features.diary.periods import (
    Period,
    Span,
    citations,
    load_period,
    period_name,
    period_path,
    save_period,
    span_named,
    summarised,
    unknown_citations,
)

__all__ = [
    "Period",
    "Span",
    "citations",
    "day_lines",
    "days",
    "filing",
    "load_period",
    "period_lines",
    "period_name",
    "period_path",
    "save_period",
    "span_named",
    "summarised",
    "tidying",
    "unknown_citations",
]
