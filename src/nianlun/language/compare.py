"""How a new text relates to a known one, judged from the words alone."""

from typing import Literal

from nianlun.language.fold import bare

Relation = Literal["same", "conflict", "distinct"]


def compare(known: str, new: str) -> Relation:
    return "same" if bare(known) == bare(new) else "distinct"


def canonical(text: str) -> str:
    return bare(text)


def denies(one: str, other: str) -> bool:
    return False


def gist(text: str) -> list[str]:
    from nianlun.language.tokens import tokens

    return tokens(text)


def names_one_day(text: str) -> bool:
    return False


def predicates(text: str) -> set[str]:
    return set()
