import pytest

from nianlun.features import personas, sharing
from nianlun.model.errors import BadInput, NotFound, Refused, StorageError


@pytest.mark.parametrize(("language", "honest"), [("en", "say that you are"), ("zh", "如实说是")])
@pytest.mark.parametrize("name", ["lively", "quiet", "活泼", "安静"])
def test_the_built_in_presets_speak_both_languages_and_admit_to_being_an_ai(vault, name, language, honest):
    vault.run("settings.set", name="language", value=language)

    vault.run("preset.apply", name=name)

    text = vault.serve(personas.persona_text)
    assert honest in text
    assert len(text) < 1000


def test_applying_saves_the_present_persona_first_and_keeps_its_names(vault):
    (vault.path / "personas/default/persona.md").write_bytes(b"---\nuser_name: Qing\ntone: odd\n---\nMy own words.")
    before = vault.serve(personas.persona_text)

    assert "version 1" in vault.run("preset.apply", name="lively").message

    shown = vault.run("persona.show")
    assert shown.user_name == "Qing"
    assert "odd" not in shown.tone
    assert vault.run("preset.apply", name="lively").status == "duplicate"
    vault.run("persona.rollback", version=1)
    assert vault.serve(personas.persona_text) == before


def test_a_character_travels_as_a_file_without_its_permissions(vault, tmp_path):
    vault.run("persona.create", name="Mira", self_name="本喵", tone="懒洋洋\n拖长音", text="爱晒太阳")
    vault.run("persona.share", name="default", reader="Mira")
    vault.run("persona.create", name="Lin")

    exported = vault.run("preset.export", path=str(tmp_path), persona="Mira")
    vault.run("preset.import", path=str(tmp_path / "Mira.md"), name="猫")
    vault.run("preset.apply", name="猫", persona="Lin")

    lin = vault.run("persona.show", name="Lin")
    assert (lin.self_name, lin.tone, lin.text, lin.reads_from) == ("本喵", "懒洋洋\n拖长音", "爱晒太阳", ())
    assert "reads_from" not in exported.text
    assert [preset.name for preset in vault.run("preset.list")] == ["lively", "quiet", "猫"]
    with pytest.raises(Refused, match="exists"):
        vault.run("preset.export", path=str(tmp_path / "Mira.md"), name="quiet")
    with pytest.raises(StorageError):
        vault.run("preset.export", path=str(tmp_path / "no" / "x.md"), name="quiet")


def test_an_imported_preset_cannot_grant_sharing_or_replace_another(vault):
    vault.run("persona.create", name="Mira")
    text = "\ufeff---\r\nreads_from: Mira\r\ntone: sly\r\n---\r\n"
    vault.run("preset.add", name="fox", text=text)

    vault.run("preset.apply", name="fox")

    assert (vault.serve(personas.persona_text), vault.serve(sharing.lenders)) == ("Tone: sly", [])
    assert vault.run("preset.add", name="fox", text=text).status == "duplicate"
    for name in ("Fox", "quiet", "活泼"):
        with pytest.raises(Refused):
            vault.run("preset.add", name=name, text="Another")
    vault.run("preset.remove", name="fox")
    with pytest.raises(NotFound, match="lively, quiet"):
        vault.run("preset.apply", name="fox")


@pytest.mark.parametrize(
    ("file", "data", "error"),
    [
        ("a.md", b"", BadInput),
        ("a.json", b"{}", BadInput),
        ("a.md", b"x" * 4000, Refused),
        ("a.md", b"---\ntone: a: b\n---\n", StorageError),
        ("a.md", "温和".encode("gbk"), StorageError),
    ],
    ids=["empty", "json", "long", "broken", "gbk"],
)
def test_a_file_that_is_no_preset_is_refused(vault, tmp_path, file, data, error):
    (tmp_path / file).write_bytes(data)

    with pytest.raises(error):
        vault.run("preset.import", path=str(tmp_path / file))
    assert len(vault.run("preset.list")) == 2
