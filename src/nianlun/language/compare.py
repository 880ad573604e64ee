"""How a new text relates to a known one, judged from the words alone."""

from typing import Literal

from nianlun.language.fold import bare

Relation = Literal["same", "conflict", "distinct"]


def compare(known: str, new: str) -> Relation:
    return "same" if bare(known) == bare(new) else "distinct"
