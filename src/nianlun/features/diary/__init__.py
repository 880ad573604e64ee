"""The diary: days, the summaries that stand for older ones, and the index of both."""

from nianlun.features.diary import days, filing, tidying
from nianlun.features.diary.index import day_lines, period_lines
from nianlun.features.diary.periods import (
    Span,
    citations,
    load_period,
    period_name,
    period_path,
    save_period,
    span_named,
    summarised,
)

__all__ = [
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
]
