"""What one run means to do for one persona. Nothing in it has been written yet."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

from nianlun.features.call import Call
from nianlun.features.night.progress import Marks
from nianlun.model.entry import Entry, LinkType
from nianlun.model.host import Route

AXES = ("德", "智", "体", "美", "劳")
Why = Literal["duplicate", "contradicted", "finished", "expired", "unused", "idle"]


@dataclass(frozen=True, slots=True)
class Draft:
    entry: Entry
    # The user's messages that it was distilled from.
    heard: tuple[str, ...]
    route: Route | None
    # Whether its chat reads memory, and so whether that chat's provider may be shown any.
    reads: bool
    replaces: Entry | None = None
    against: tuple[Entry, ...] = ()


@dataclass(frozen=True, slots=True)
class Parting:
    """Entries to take out of recall, all or none, each as it was when the plan was made."""

    why: Why
    entries: tuple[Entry, ...]
    # The entry that stands for them, or the text of a new one.
    into: Entry | None = None
    summary: str = ""
    # It rests on the model's word alone, or touches what the agent may not: the owner decides.
    doubtful: bool = False


@dataclass(frozen=True, slots=True)
class Amendment:
    anchor: str
    text: str
    evidence: tuple[Entry, ...]


@dataclass(frozen=True, slots=True)
class PeriodPage:
    name: str
    title: str
    summary: str
    text: str
    # All that the model saw, down to the entries behind a month that is itself being written tonight.
    sources: tuple[Entry, ...]


@dataclass
class Plan:
    call: Call
    marks: Marks
    drafts: list[Draft] = field(default_factory=list)
    words: list[tuple[Entry, tuple[str, ...]]] = field(default_factory=list)
    links: list[tuple[Entry, LinkType, Entry]] = field(default_factory=list)
    amendments: list[Amendment] = field(default_factory=list)
    partings: list[Parting] = field(default_factory=list)
    lessons: list[Entry] = field(default_factory=list)
    periods: list[PeriodPage] = field(default_factory=list)
    # Counts by reason. Each reason has words in the catalogue: `night.out_<reason>` and `night.waits_<reason>`.
    left_out: Counter[str] = field(default_factory=Counter)
    waiting: Counter[str] = field(default_factory=Counter)
    chats: set[str] = field(default_factory=set)
    answers: int = 0
    tokens: int = 0

    @property
    def has_work(self) -> bool:
        return bool(self.answers or self.partings or self.lessons or self.left_out["given_up"])

    def in_chat(self, draft: Draft) -> Call:
        actor = replace(self.call.actor, chat=draft.entry.chat, turn=draft.entry.turn)
        return replace(self.call, actor=actor, project=draft.entry.project, heard=draft.heard)
