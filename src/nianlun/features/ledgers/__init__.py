"""The agent's ledgers: self-notes with their creases, judgments and handoffs.

Each line is an entry. Text in `extra` may be missing, and times there are ISO 8601 with an offset.

note      text: the note.  extra: `why`.
crease    An evicted note, under the note's own id.  text: the note.  at: when it was evicted.
          extra: `why` (the reason for evicting it), `note_why` (the note's own), `written_at`.
judgment  text: the claim.  outcome: "right" or "wrong" once settled.  `due` stays empty: it marks promises.
          extra: `why`, `check`, `due_at`, and once settled `note`, `settled_at`.
handoff   text: where the run stopped.  project: its project, or None.  extra: `first` (what to do first).
          All stay active; the latest of a project is its handoff and the rest are its history.
"""

from nianlun.features.ledgers.handoffs import Handoff, latest_handoff
from nianlun.features.ledgers.judgments import Judgment, judgments_due
from nianlun.features.ledgers.notes import MOST_NOTES, Crease, Note, make_room

__all__ = ["MOST_NOTES", "Crease", "Handoff", "Judgment", "Note", "judgments_due", "latest_handoff", "make_room"]
