import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.vaults import edit_by_hand, every_byte, texts

from nianlun.features import pages, personas
from nianlun.model.errors import BadInput, Changed, NotFound, Refused, StorageError


def page(vault, name="default"):
    return vault.path / "personas" / name / "persona.md"


def names(vault):
    return [row.name for row in vault.run("persona.list")]


def folder(vault, name):
    root = vault.path / "personas" / name
    return {path.relative_to(root): data for path, data in every_byte(root).items()}


def test_a_new_vault_has_a_neutral_persona_that_costs_nothing(vault):
    assert [(row.name, row.active) for row in vault.run("persona.list")] == [("default", True)]
    assert vault.serve(personas.persona_text) == ""
    assert vault.serve(personas.warnings) == []


def test_the_active_persona_works_without_its_folder(vault):
    page(vault).parent.rmdir()

    assert names(vault) == ["default"]
    vault.run("persona.edit", tone="brief")
    assert vault.serve(personas.persona_text) == "Tone: brief"


def test_every_field_reaches_the_model(vault):
    fields = {"self_name": "我", "user_name": "阿青", "character": "直率", "tone": "轻快", "boundaries": "不聊股票"}
    vault.run("persona.create", name="小满", text="喜欢 {{user}} 和下雨天", **fields)
    vault.run("persona.switch", name="小满")

    assert vault.serve(personas.persona_text).splitlines() == [
        *("Your name: 小满", "You call yourself: 我", "You call the user: 阿青", "Character: 直率"),
        *("Tone: 轻快", "Boundaries: 不聊股票", "喜欢 {{user}} 和下雨天"),
    ]


@pytest.mark.parametrize("name", ["", " ", "..", "../x", "a/b", "a\\b", "CON", "x.", ".x", "a:b", "长" * 61])
def test_a_name_must_be_a_file_name_everywhere(vault, name):
    with pytest.raises(BadInput):
        vault.run("persona.create", name=name)


def test_names_differ_by_more_than_case(vault):
    vault.run("persona.create", name="Mira")

    with pytest.raises(Refused, match="Mira"):
        vault.run("persona.create", name="mira")
    assert vault.run("persona.switch", name="MIRA").id == "Mira"


def test_undoing_a_creation_leaves_no_ghost(vault):
    vault.remember("I am allergic to peanuts", kind="user")
    vault.run("persona.create", name="Mira", copy_profile=True)

    vault.undo()

    assert names(vault) == ["default"]
    vault.run("persona.create", name="mira")
    assert sorted(path.name for path in (vault.path / "personas").iterdir()) == ["default", "mira"]


def test_every_edit_is_a_version_and_so_is_a_hand_edit(vault):
    vault.run("persona.edit", tone="warm")
    vault.run("persona.edit", tone="dry")
    vault.run("persona.edit", tone="loud")
    edit_by_hand(vault, page(vault), lambda text: text + "Typed by hand.\n")

    assert vault.run("persona.versions")[-1].who == "hand"
    vault.run("persona.rollback", version=2)

    assert vault.serve(personas.persona_text) == "Tone: warm"
    versions = vault.run("persona.versions")
    assert [(v.who, v.text.removeprefix("---\ntone: ").split()[:3]) for v in versions[1:]] == [
        ("owner", ["warm", "---"]),
        ("owner", ["dry", "---"]),
        ("owner", ["loud", "---"]),
        ("hand", ["loud", "---", "Typed"]),
        ("owner", ["warm", "---"]),
    ]
    assert [v.number for v in versions if v.current] == [len(versions)]
    vault.run("persona.rollback", version=1)
    assert vault.serve(personas.persona_text) == ""
    with pytest.raises(NotFound):
        vault.run("persona.rollback", version=0)


def test_versions_outlive_the_cache_and_the_undo_period(vault, clock):
    vault.run("persona.edit", tone="warm")
    vault.run("persona.edit", tone="dry")
    before = vault.run("persona.versions")

    clock.advance(days=400)
    vault.run("upkeep")
    vault.engine.store.rebuild()

    assert vault.run("persona.versions") == before


@pytest.mark.parametrize(
    ("op", "arguments"),
    [("persona.edit", {"tone": "x"}), ("persona.rollback", {"version": 1}), ("preset.apply", {"name": "quiet"})],
)
def test_a_stale_revision_overwrites_nothing(vault, op, arguments):
    seen = vault.run("persona.show").rev
    edit_by_hand(vault, page(vault), lambda _: "Mine.")

    with pytest.raises(Changed):
        vault.run(op, rev=seen, **arguments)
    assert page(vault).read_bytes() == b"Mine."
    assert vault.run(op, rev=vault.run("persona.show").rev, **arguments).status == "saved"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_hand_written_page_reads_the_same_however_it_was_saved(vault, encoding, newline):
    typed = "---\ntone: 温和\nboundaries:\n  - 不催\n  - 不骗\navatar: cat.png\n---\n第一行\n第二行\n"
    page(vault).write_bytes(typed.replace("\n", newline).encode(encoding))

    assert vault.serve(personas.persona_text) == "Tone: 温和\nBoundaries: 不催\n不骗\n第一行\n第二行"
    vault.run("persona.edit", tone="", character="慢性子")
    saved = page(vault).read_bytes().decode()
    assert f"avatar: cat.png{newline}" in saved
    assert "tone" not in saved


def test_editing_the_text_leaves_the_front_matter_as_typed(vault):
    head = "---\ntone:   dry  # my note\nage: 5\n---\n"
    edit_by_hand(vault, page(vault), lambda _: head + "Old")

    vault.run("persona.edit", text="New", tone="dry")

    assert page(vault).read_bytes().decode() == head + "New\n"


@pytest.mark.parametrize(
    "fields",
    [
        "tone: " + "[" * 200_000 + "]" * 200_000,
        "tone:\n" + "- " * 200_000 + "deep",
        "a0: &a0 [x]\n" + "\n".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60)) + "\ntone: *a60",
    ],
    ids=["brackets", "dashes", "aliases"],
)
def test_tangled_front_matter_is_reported_and_the_chat_goes_on(vault, fields):
    edit_by_hand(vault, page(vault), lambda _: f"---\n{fields}\n---\nBe kind.")
    vault.remember("No meetings on Fridays", kind="core")

    assert "the front matter is" in vault.serve(personas.warnings)[0]
    assert "No meetings on Fridays" in vault.chat("a").context("hello").text


def test_a_broken_page_is_reported_kept_and_can_be_rolled_back(vault):
    vault.run("persona.create", name="Mira")
    page(vault, "Mira").write_bytes("温和".encode("gbk"))
    vault.run("persona.edit", tone="warm")
    edit_by_hand(vault, page(vault), lambda _: "---\ntone: a: b\n---\nBe kind.")

    assert ["UTF-8" in row.problem for row in vault.run("persona.list")] == [True, False]
    assert "line 2" in vault.serve(personas.warnings)[0]
    assert "Be kind." in vault.serve(personas.persona_text)
    with pytest.raises(StorageError, match="front matter"):
        vault.run("persona.edit", tone="x")
    vault.run("persona.rollback", version=2)
    assert (vault.serve(personas.persona_text), vault.serve(personas.warnings)) == ("Tone: warm", [])


def test_size_is_limited_when_written_and_flagged_after_a_hand_edit(vault):
    with pytest.raises(Refused, match="3000"):
        vault.run("persona.edit", text="长" * 2000, tone="长" * 1500)
    edit_by_hand(vault, page(vault), lambda _: "长" * 5000)

    assert "5000" in vault.serve(personas.warnings)[0]
    assert len(vault.serve(personas.persona_text)) == 5000
    assert vault.run("persona.edit", text="长" * 4000).status == "saved"


def test_a_secret_is_refused(vault):
    with pytest.raises(Refused):
        vault.run("persona.edit", tone="use sk-" + "a1B2" * 10)
    assert not page(vault).exists()


def test_the_agent_only_proposes_and_only_what_could_be_done(vault):
    vault.run("persona.create", name="Mira")
    chat = vault.chat("c")

    waiting = chat.run("persona.edit", tone="warm")

    assert (waiting.status, vault.serve(personas.persona_text)) == ("pending", "")
    for op, arguments in [
        ("persona.edit", {"text": "x" * 4000}),
        ("persona.edit", {"name": "Mira", "tone": "x"}),
        ("persona.rollback", {"name": "Mira", "version": 1}),
        ("preset.apply", {"name": "quiet", "persona": "Mira"}),
        ("persona.show", {"name": "Mira"}),
        ("persona.versions", {"name": "Mira"}),
        ("persona.create", {"name": "mira"}),
        ("persona.remove", {"name": "Mira"}),
    ]:
        with pytest.raises(Refused):
            chat.run(op, **arguments)
    vault.run("inbox.accept", ids=[waiting.id])
    assert vault.serve(personas.persona_text) == "Tone: warm"


def test_a_switch_applies_to_new_chats(vault):
    vault.run("persona.create", name="Mira")
    old = vault.chat("old")
    old.context("hello")

    vault.run("persona.switch", name="Mira")

    assert (old.run("persona.show").name, vault.chat("new").run("persona.show").name) == ("default", "Mira")


def test_a_new_persona_can_start_with_a_copy_of_the_profile(vault):
    original = vault.remember("我对花生过敏", kind="user")
    vault.remember("The server is in Tokyo")
    vault.archive(vault.remember("I collect stamps", kind="user").id)

    vault.run("persona.create", name="Mira", copy_profile=True)
    vault.run("persona.switch", name="Mira")

    (copy,) = vault.memories()
    assert (copy.text, copy.kind) == ("我对花生过敏", "user")
    with pytest.raises(NotFound):
        vault.archive(original.id)


def test_removing_archives_every_part_and_restoring_puts_it_back(vault):
    vault.run("persona.create", name="Mira", tone="dry")
    vault.run("persona.switch", name="Mira")
    vault.remember("The cat is called Doubao")
    vault.run("skill.save", name="tea", text="Boil water.")
    vault.run("private.write", path="a/b.md", text="mine")
    whole = folder(vault, "Mira")
    with pytest.raises(Refused, match="active"):
        vault.run("persona.remove", name="Mira")
    vault.run("persona.switch", name="default")

    vault.run("persona.remove", name="Mira")

    assert (names(vault), [gone.name for gone in vault.run("persona.removed")]) == (["default"], ["Mira"])
    with pytest.raises(Refused, match="removed"):
        vault.run("persona.create", name="mira")
    vault.undo()
    assert folder(vault, "Mira") == whole
    vault.run("persona.remove", name="Mira")
    vault.run("persona.restore", name="mira")
    assert folder(vault, "Mira") == whole
    assert texts(vault.perform("recall", {"query": "cat"}, persona="Mira")) == ["The cat is called Doubao"]
    vault.undo()
    assert names(vault) == ["default"]


def test_two_removed_personas_of_one_name_never_overwrite_each_other(vault):
    vault.run("persona.create", name="Mira", text="First")
    vault.run("persona.remove", name="Mira")
    edit_by_hand(vault, page(vault, "Mira"), lambda _: "Second")

    with pytest.raises(Refused, match="another persona"):
        vault.run("persona.restore", name="Mira")
    assert vault.run("persona.remove", name="Mira").id == "Mira~2"
    vault.run("persona.restore", name="Mira~2")

    assert vault.run("persona.show", name="Mira").text == "Second"


_PIECES = st.sampled_from(["---", "\n", "\r\n", "always: true", ": ", "# ", " ", "'", "中", "\u2028", "\x85"])
_TEXT = st.lists(_PIECES | st.text(max_size=3), max_size=12).map("".join)


@given(value=_TEXT, body=_TEXT)
def test_any_field_and_text_come_back_as_given(value, body):
    written = pages.edited(pages.Page("p.md", None), {"tone": value}, body)

    assert (written.problem, written.value("tone"), written.body) == ("", pages.tidy(value), pages.tidy(body))
    assert set(written.fields) <= {"tone"}
