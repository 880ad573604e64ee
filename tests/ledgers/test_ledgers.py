"""Self-notes, judgments and handoffs."""

import pytest
from support.vaults import edit_by_hand, file_of, files_holding, texts

from nianlun.features import ledgers
from nianlun.features.ledgers.judgments import Statistics
from nianlun.model.errors import NotFound, Refused


@pytest.fixture
def chat(vault):
    return vault.chat("a")


@pytest.fixture
def folders(tmp_path):
    made = [tmp_path / side / "app" for side in ("one", "two")]
    for folder in made:
        folder.mkdir(parents=True)
    return made


def claims(judgments):
    return [judgment.claim for judgment in judgments]


def test_the_41st_note_turns_the_oldest_into_a_crease_and_one_undo_reverts_both(vault, chat, clock):
    for number in range(40):
        chat.run("note.add", text=f"note {number} " + "长" * 50, why=f"reason {number}")
    before = chat.run("note.list")
    clock.advance(days=1)

    chat.run("note.add", text="one more")

    assert texts(chat.run("note.list")) == [*texts(before[1:]), "one more"]
    (crease,) = chat.run("note.creases")
    assert (crease.text, crease.note_why, crease.written_at) == (before[0].text, "reason 0", before[0].at)
    assert (crease.at, "oldest" in crease.why) == (clock.now, True)
    vault.undo()
    assert (set(chat.run("note.list")), chat.run("note.creases")) == (set(before), [])


def test_an_evicted_note_leaves_its_reason_and_can_be_erased_whole(vault, chat):
    id = chat.run("note.add", text="我总是太快道歉", why="发生过三次").id
    assert chat.run("note.add", text="我总是太快道歉", why="发生过三次").status == "duplicate"

    chat.run("note.evict", id=id, why="已经改掉了")

    assert [(crease.id, crease.why) for crease in chat.run("note.creases")] == [(id, "已经改掉了")]
    with pytest.raises(NotFound):
        chat.run("note.evict", id=id, why="again")
    vault.erase(id)
    assert files_holding("太快道歉", vault.path) == []


def test_a_secret_is_refused_and_evicts_nothing(vault, chat):
    edit_by_hand(
        vault, vault.path / "personas/default/ledgers/notes.md", lambda _: "".join(f"- n{n}\n" for n in range(40))
    )

    with pytest.raises(Refused):
        chat.run("note.add", text="fine", why="the key is sk-" + "a1B2c3D4" * 5)

    assert (len(chat.run("note.list")), chat.run("note.creases")) == (40, [])


def test_ledgers_are_not_memories_and_stay_with_their_persona(vault, chat):
    chat.run("note.add", text="quokka note")
    chat.run("judgment.add", claim="quokka claim")
    chat.run("handoff.write", text="quokka handoff")

    assert vault.recall("quokka") == vault.memories() == vault.run("promise.list") == []
    for name in ("note.list", "judgment.list", "handoff.history"):
        assert (len(vault.run(name)), vault.perform(name, {}, persona="other")) == (1, [])


def test_a_judgment_falls_due_after_three_days_unless_it_says_otherwise(vault, chat, clock):
    chat.run("judgment.add", claim="usual")
    chat.run("judgment.add", claim="soon", days=0.5)
    assert chat.run("judgment.due") == []
    clock.advance(hours=12)
    assert claims(chat.run("judgment.due")) == ["soon"]

    clock.advance(hours=60)

    assert [(one.claim, one.days_overdue) for one in chat.run("judgment.due")] == [("soon", 2), ("usual", 0)]
    assert vault.serve(ledgers.judgments_due) == 2


def test_settling_fills_the_book_of_mistakes_and_the_statistics(chat, clock):
    assert chat.run("judgment.stats") == Statistics(0, 0, 0, 0, 0, None)
    ids = []
    for number in range(4):
        ids.append(chat.run("judgment.add", claim=f"claim {number}").id)
        clock.advance(minutes=1)
    clock.advance(days=3)

    for id, right in zip(ids, (True, False, True), strict=False):
        chat.run("judgment.settle", id=id, right=right, note="checked")

    assert [(one.claim, one.note) for one in chat.run("judgment.mistakes")] == [("claim 1", "checked")]
    assert chat.run("judgment.stats") == Statistics(total=4, right=2, wrong=1, pending=1, due=1, accuracy=67)
    assert claims(chat.run("judgment.list", limit=2)) == ["claim 3", "claim 2"]


def test_only_the_owner_changes_a_verdict(vault, chat):
    id = chat.run("judgment.add", claim="it will rain").id
    chat.run("judgment.settle", id=id, right=False)

    with pytest.raises(Refused, match="already settled"):
        chat.run("judgment.settle", id=id, right=True)
    vault.run("judgment.settle", id=id, right=True)

    assert chat.run("judgment.mistakes") == []


def test_the_person_is_asked_only_about_due_claims_with_no_check(chat, clock):
    chat.run("judgment.add", claim="她会喜欢这本书")
    chat.run("judgment.add", claim="CI 会通过", check="看 CI")
    chat.run("judgment.add", claim="明年会搬家", days=300)
    clock.advance(days=3)

    questions = chat.run("judgment.ask")

    assert claims(questions.judgments) == ["她会喜欢这本书"]
    assert questions.message.endswith("1. On 2027-01-04 I thought: 她会喜欢这本书")


def test_a_mistyped_due_time_counts_as_the_usual_three_days(vault, chat, clock):
    chat.run("judgment.add", claim="typo", days=30)
    edit_by_hand(vault, file_of(vault, "typo"), lambda text: text.replace("2027-02-03T", "soon"))
    clock.advance(days=3)

    assert claims(chat.run("judgment.due")) == ["typo"]


@pytest.mark.field_report(27)
def test_each_project_has_its_own_handoff_which_names_its_chat_and_age(vault, clock, folders):
    writer = vault.chat("a", cwd=folders[0])
    writer.run("handoff.write", text="parser half done")
    writer.run("handoff.write", text="parser done", first="run the tests")
    clock.advance(hours=5)

    reader = vault.chat("b", cwd=folders[0])
    handoff = reader.run("handoff.read")

    assert (handoff.text, handoff.first, handoff.age, handoff.chat) == (
        "parser done",
        "run the tests",
        "5 hours ago",
        "a",
    )
    assert texts(reader.run("handoff.history")) == ["parser done", "parser half done"]
    assert vault.serve(ledgers.latest_handoff, project=handoff.project) == vault.run("handoff.read", project="app")
    with pytest.raises(NotFound):
        vault.chat("c", cwd=folders[1]).run("handoff.read")


def test_a_handoff_of_no_project_can_be_read_from_a_project_but_is_not_in_its_snapshot(vault, chat, folders):
    chat.run("handoff.write", text="from before projects")

    assert vault.chat("b", cwd=folders[0]).run("handoff.read").text == "from before projects"
    assert vault.serve(ledgers.latest_handoff, project="app@111111") is None


def test_in_review_mode_the_owner_sees_each_line_and_a_handoff_keeps_its_project(vault, folders):
    vault.run("settings.set", name="mode", value="review")
    chat = vault.chat("a", cwd=folders[0])
    waiting = [
        chat.run("handoff.write", text="stopped here"),
        chat.run("note.add", text="be brief"),
        chat.run("judgment.add", claim="it will rain"),
    ]
    assert chat.run("handoff.history") == chat.run("note.list") == chat.run("judgment.list") == []
    assert all(text in str(vault.run("inbox.list")) for text in ("stopped here", "be brief", "it will rain"))

    vault.run("inbox.accept", ids=[one.id for one in waiting])

    assert chat.run("handoff.read").project.startswith("app@")
    assert texts(chat.run("note.list")) == ["be brief"]


@pytest.mark.parametrize(
    ("action", "message", "written"),
    [
        ("handoff.write", "今天先到这里", False),
        ("handoff.write", "不用写交接了", False),
        ("handoff.write", "上次的交接写了什么", False),
        ("handoff.write", "写个交接吧", True),
        ("handoff.write", "Leave a handoff, please", True),
        ("note.add", "你好", False),
        ("note.add", "给自己写条自记", True),
        ("judgment.add", "你好", False),
        ("judgment.add", "把这个记下来", True),
    ],
)
def test_in_manual_mode_a_ledger_is_written_only_when_the_user_asks(vault, action, message, written):
    vault.run("settings.set", name="mode", value="manual")
    chat = vault.chat("a")
    chat.context(message)

    chat.call("nianlun_notebook", {"action": action, "text": "改到第三章"})

    assert (vault.run("history", limit=1)[0].op == action) == written
