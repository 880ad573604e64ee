"""Any order of writes, undos, erasures, hand edits and restarts, against a plain model."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support.vaults import edit_by_hand, file_of, files_holding

import nianlun

picks = st.integers(0, 50)
any_memory = precondition(lambda self: self.model)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=Path.home()))
        self.vault = nianlun.open(self.folder / "v")
        # By id: (text, state). `past` holds the changes that stand, as (change, id, before, after).
        self.model, self.past, self.erased, self.texts = {}, [], set(), 0

    def text(self):
        self.texts += 1
        return f"第{self.folder.name}-{self.texts}件事"

    def pick(self, number):
        return list(self.model)[number % len(self.model)]

    def changed(self, id, after):
        self.past.append((self.vault.run("history", limit=1)[0].id, id, self.model.get(id), after))
        self.model[id] = after

    @rule(kind=st.sampled_from(["diary", "conversation"]))
    def remember(self, kind):
        text = self.text()
        self.changed(self.vault.remember(text, kind=kind).id, (text, "active"))

    @any_memory
    @rule(number=picks)
    def revise(self, number):
        id, text = self.pick(number), self.text()
        if self.model[id][1] == "active":
            self.vault.run("revise", id=id, text=text)
            self.changed(id, (text, "active"))

    @any_memory
    @rule(number=picks)
    def archive_or_restore(self, number):
        text, state = self.model[id := self.pick(number)]
        (self.vault.archive if state == "active" else self.vault.restore)(id)
        self.changed(id, (text, "archived" if state == "active" else "active"))

    @precondition(lambda self: self.past)
    @rule(number=picks)
    def undo(self, number):
        change, id, before, after = self.past[number % len(self.past)]
        try:
            self.vault.undo(change)
        except nianlun.NianlunError:
            assert self.model.get(id) != after
            return
        assert self.model.pop(id) == after
        self.past.remove((change, id, before, after))
        self.model.update({id: before} if before else {})

    @any_memory
    @rule(number=picks)
    def erase(self, number):
        self.vault.erase(id := self.pick(number))
        revisions = [revision for _, target, *pair in self.past if target == id for revision in pair if revision]
        self.erased |= {text for text, _ in [self.model.pop(id), *revisions]}

    @any_memory
    @rule(number=picks)
    def edit(self, number):
        (old, state), new = self.model[id := self.pick(number)], self.text()
        # A line with no id yet would become another memory.
        if id.startswith("m"):
            edit_by_hand(self.vault, file_of(self.vault, old), lambda text: text.replace(old, new))
            self.model[id] = (new, state)

    @rule()
    def type_a_line(self):
        line = self.text()
        path = self.vault.path / "personas/default/days/2026/12/2026-12-01.md"
        edit_by_hand(self.vault, path, lambda text: f"{text}* {line}\n")
        self.model[next(hit.id for hit in self.vault.memories() if hit.text == line)] = (line, "active")

    @rule()
    def back_up(self):
        self.vault.run("backup.create")

    @rule(cache_lost=st.booleans())
    def reopen(self, cache_lost):
        self.vault.close()
        if cache_lost:
            shutil.rmtree(self.vault.engine.store.cache)
        self.vault = nianlun.open(self.vault.path)

    @invariant()
    def the_vault_is_as_the_model(self):
        self.vault.memories()
        rows = self.vault.engine.store.catalog.where("1")
        assert {row.entry.id: (row.entry.text, row.entry.state) for row in rows} == self.model

    def teardown(self):
        findings = self.vault.run("doctor").findings
        self.vault.close()
        left = [files_holding(text, Path.home()) for text in self.erased]
        shutil.rmtree(self.folder)
        assert (findings, left) == ((), [[]] * len(self.erased))


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=12, stateful_step_count=25)
