import pytest
from support.vaults import edit_by_hand, file_of, files_holding, texts

import nianlun
from nianlun.model.host import Host

TEXT = "用户在瑞金医院确诊了甲状腺结节"
QUOTE = "我上周在瑞金医院确诊了甲状腺结节"


class Person(Host):
    def __init__(self, answer):
        self.answer, self.questions = answer, []

    def ask(self, question, options):
        self.questions.append(question)
        return self.answer


@pytest.mark.field_report(20)
def test_erased_text_and_its_quote_are_in_no_file_at_all(vault, tmp_path):
    vault.run("settings.set", name="keep_conversations", value=True)
    vault.remember("伞在门后")
    chat = vault.chat("c1")
    chat.context(QUOTE)
    saved = chat.run("remember", text=TEXT, kind="user", quote=QUOTE)
    chat.run("remember", text="用户上周去过医院", quote=QUOTE)
    vault.run("backup.create")
    vault.run("revise", id=saved.id, text=f"{TEXT}，良性")
    vault.archive(saved.id)
    vault.restore(saved.id)
    assert TEXT in vault.chat("c2").context("你好").text
    vault.recall("甲状腺")
    vault.run("upkeep")

    result = vault.erase(saved.id)

    assert files_holding("甲状腺", tmp_path) == []
    assert vault.recall("甲状腺结节") == []
    assert sorted(texts(vault.memories())) == ["伞在门后", "你好", "用户上周去过医院"]
    assert "chat logs" in result.message
    assert vault.run("doctor").findings == ()


@pytest.mark.parametrize("text", ['say "hi" \\ --> <!-- x', "第一行\n\n  第二行  \n", "a&#10;b\ttab"])
def test_awkward_text_is_erased_from_the_journal_and_backups_too(vault, tmp_path, text):
    saved = vault.remember(f"zqmarker {text}")
    vault.archive(saved.id)
    vault.run("backup.create")

    vault.erase(saved.id)

    assert files_holding("zqmarker", tmp_path) == []


def test_neither_undo_nor_a_restore_brings_it_back(vault):
    vault.remember("伞在门后")
    saved = vault.remember(TEXT)
    vault.archive(saved.id)
    archived = vault.run("history")[0].id
    backup = vault.run("backup.create")
    vault.erase(saved.id)

    for change in (archived, vault.run("history")[0].id):
        with pytest.raises(nianlun.NianlunError, match="erasure cannot be undone"):
            vault.undo(change)
    vault.run("backup.restore", name=backup.name)

    assert texts(vault.run("recall", state="archived")) == []
    assert texts(vault.memories()) == ["伞在门后"]


def test_an_old_copy_of_the_file_put_back_by_hand_does_not_revive_it(vault, tmp_path):
    saved = vault.remember(TEXT)
    vault.remember("伞在门后")
    path = file_of(vault, TEXT)
    old = path.read_text(encoding="utf-8")
    vault.erase(saved.id)

    edit_by_hand(vault, path, lambda _: old)

    assert texts(vault.memories()) == ["伞在门后"]
    assert files_holding(TEXT, tmp_path) == []


def test_the_owner_can_type_erased_words_again(vault):
    path = vault.path / "personas/default/core.md"
    edit_by_hand(vault, path, lambda _: "- 不喝冰的\n")
    vault.erase(vault.memories()[0].id)

    edit_by_hand(vault, path, lambda _: "- 不喝冰的\n")
    vault.run("revise", id=vault.memories()[0].id, importance=5)
    vault.run("doctor", repair=True)
    vault.engine.store.rebuild()

    assert texts(vault.memories()) == ["不喝冰的"]


def test_what_repeats_it_is_shown_and_goes_only_when_chosen(vault, tmp_path):
    saved = vault.remember(TEXT)
    diary = vault.remember(f"今天得知{TEXT}，有点担心", kind="diary")
    vault.run(
        "period.write", when="2026-12", title="十二月", summary="看病", text=f"- {TEXT}\n- 看病 [[{saved.id}]]\n- 下雪"
    )

    preview = vault.run("erase.preview", id=saved.id)
    assert [repeat.key for repeat in preview.repeats] == [diary.id, "personas/default/periods/2026-12.md"]

    vault.erase(saved.id, repeats=True)
    assert files_holding(TEXT, tmp_path) == []
    assert vault.run("period.read", name="2026-12").text.strip() == "- (…)\n- 下雪"


def test_a_short_text_does_not_take_its_neighbours_along(vault):
    saved = vault.remember("跑步")
    vault.remember("周末去西湖跑步十公里", kind="diary")

    result = vault.erase(saved.id)

    assert texts(vault.memories()) == ["周末去西湖跑步十公里"]
    assert len(result.repeats) == 1


def test_text_that_went_through_the_inbox_is_erased_there_too(vault, tmp_path):
    chat = vault.chat("c")
    accepted, rejected = (chat.run("remember", text=text, kind="user") for text in (TEXT, "用户欠了赌债"))
    vault.run("inbox.accept", ids=[accepted.id])
    vault.run("inbox.reject", ids=[rejected.id])

    vault.erase(vault.memories()[0].id)
    vault.erase(rejected.id)

    assert files_holding(TEXT, tmp_path) + files_holding("赌债", tmp_path) == []


@pytest.mark.parametrize(("answer", "left"), [(1, []), (0, [TEXT]), (None, [TEXT])])
def test_the_agent_erases_only_when_the_person_says_so(vault, answer, left):
    saved, person = vault.remember(TEXT), Person(answer)

    vault.chat("c", host=person).call("nianlun_manage", {"action": "erase", "id": saved.id})

    assert TEXT in person.questions[0]
    assert texts(vault.memories()) == left
    assert [item.op for item in vault.run("inbox.list")] == ["erase"] * (answer is None)


def test_accepting_the_agents_proposal_erases(vault, tmp_path):
    saved = vault.remember(TEXT)
    proposal = vault.chat("c").run("erase", id=saved.id)

    vault.run("inbox.accept", ids=[proposal.id])

    assert files_holding(TEXT, tmp_path) == []
    assert vault.run("inbox.list") == []


def test_a_page_goes_with_its_versions_even_from_the_archive(vault, tmp_path):
    vault.run("skill.save", name="调香", text="zqfirst version of the recipe")
    vault.run("backup.create")
    vault.run("skill.save", name="调香", text="zqsecond version of the recipe")
    vault.run("skill.archive", name="调香")

    vault.run("erase.page", path="archive/skills/调香.md")

    assert files_holding("zq", tmp_path / "vault", tmp_path / "vault-backups") == []
    assert files_holding("version of the recipe", tmp_path) == []


def test_a_new_page_of_the_same_name_outlives_later_sweeps(vault):
    vault.run("skill.save", name="调香", text="旧的配方")
    vault.run("erase.page", path="skills/调香.md")
    vault.run("skill.save", name="调香", text="新的配方")

    vault.engine.store.rebuild()
    vault.run("doctor", repair=True)

    assert vault.run("skill.open", name="调香").text.strip() == "新的配方"


@pytest.mark.parametrize("removed", [False, True])
def test_a_persona_goes_whole(vault, tmp_path, removed):
    vault.remember("伞在门后")
    vault.run("persona.create", name="青砚", character="zqcharacter")
    vault.run("persona.switch", name="青砚")
    vault.archive(vault.remember(TEXT).id)
    vault.chat("c").context(QUOTE)
    vault.run("backup.create")
    with pytest.raises(nianlun.NianlunError, match="Switch to another"):
        vault.run("erase.persona", name="青砚")
    vault.run("persona.switch", name="default")
    if removed:
        vault.run("persona.remove", name="青砚")

    vault.run("erase.persona", name="青砚")

    assert files_holding("甲状腺", tmp_path) + files_holding("zqcharacter", tmp_path) == []
    assert texts(vault.memories()) == ["伞在门后"]
    assert vault.run("persona.removed") == []


def test_repeats_in_another_letter_case_are_shown_and_go_with_it(vault, tmp_path):
    saved = vault.remember("Émile zqmarker [1]?")
    other = vault.remember("see ÉMILE ZQMARKER [1]? again", kind="diary")
    vault.run("skill.save", name="notes", text="About émile Zqmarker [1]? and more")
    vault.run("backup.create")

    shown = vault.run("erase.preview", id=saved.id).repeats
    vault.erase(saved.id, repeats=True)

    assert [repeat.key for repeat in shown] == [other.id, "personas/default/skills/notes.md"]
    assert [files_holding(word, tmp_path) for word in ("zqmarker", "ZQMARKER", "Zqmarker")] == [[], [], []]


def test_what_the_user_typed_about_it_in_other_words_goes_and_the_rest_can_be_quoted(vault, tmp_path):
    saved = vault.remember("用户是乙肝携带者", kind="user")
    chat = vault.chat("c")
    chat.context("忘掉我有乙肝这件事，我喜欢爬山")

    vault.erase(saved.id)

    assert files_holding("乙肝", tmp_path) == []
    assert chat.run("remember", text="用户喜欢爬山", kind="user", quote="我喜欢爬山").status == "saved"


def test_the_line_that_told_a_chat_of_a_diary_entry_goes_with_it(vault, tmp_path):
    saved = vault.remember("今天去了医院", kind="diary", title="妇科复查")
    assert "妇科" in vault.chat("c").context("你好").text

    vault.erase(saved.id)

    assert files_holding("妇科", tmp_path) == []


def test_a_summary_or_an_amendment_that_cites_it_is_shown_as_a_repeat(vault):
    saved = vault.remember(TEXT)
    summary = vault.remember(f"那年身体不好 [[{saved.id}]]", kind="topic")
    amendment = vault.run("anchor.amend", name="you", text="她在看病", evidence=[saved.id])

    shown = vault.run("erase.preview", id=saved.id).repeats
    vault.erase(saved.id, repeats=True)

    assert {repeat.key for repeat in shown} == {summary.id, amendment.id}
    assert vault.chat("c").context("那年身体不好").text == ""


def test_a_twin_that_was_put_away_goes_with_the_memory(vault, tmp_path):
    vault.archive(vault.remember("确诊了甲状腺结节").id)
    again = vault.remember("确诊了甲状腺结节")

    vault.erase(again.id)

    assert files_holding("甲状腺", tmp_path) == []
