"""The limits of the user guide, through the API, the command line and the panel."""

import os

import pytest
from support.panel import post
from support.vaults import edit_by_hand, every_byte, file_of, texts
from support.vaults import nianlun_command as run

from nianlun.model import limits
from nianlun.model.errors import NianlunError


def by_api(vault, operation, arguments):
    try:
        return vault.run(operation, **arguments).message
    except NianlunError as error:
        return str(error)


def by_command(vault, operation, arguments):
    named = [arguments["path"]] if "path" in arguments else ["--kind", arguments["kind"]]
    result = run(*operation.split("."), *named, "-", "--vault", vault.path, input=arguments["text"])
    assert result.returncode == 1
    return result.stdout + result.stderr


def by_panel(vault, operation, arguments):
    return post(vault, operation, arguments)[1]["error"]


@pytest.mark.parametrize("send", [by_api, by_command, by_panel])
@pytest.mark.parametrize(
    ("operation", "arguments", "limit"),
    [
        ("remember", {"kind": "fact"}, limits.ENTRY_CHARS),
        ("remember", {"kind": "core"}, 200),
        ("private.write", {"path": "a.md"}, limits.PAGE_CHARS),
    ],
    ids=["memory", "core line", "page"],
)
def test_text_past_its_limit_is_refused_and_changes_nothing(vault, send, operation, arguments, limit):
    vault.remember("伞在门后")
    before = every_byte(vault.path)

    assert str(limit) in send(vault, operation, {**arguments, "text": "x" * (limit + 1)})
    assert every_byte(vault.path) == before


def test_of_a_long_message_only_the_two_ends_are_read(vault):
    chat, filler = vault.chat("a"), "la " * limits.MESSAGE_CHARS
    said = ["我对花生过敏", "我养了一只猫", "我住在成都"]

    chat.context(filler.join(f"{words}。" for words in said))

    saved = [chat.run("remember", text=words, kind="user", quote=words) for words in said]
    assert [result.status for result in saved] == ["saved", "pending", "saved"]


def test_a_vault_file_past_its_limit_is_reported_and_left_as_it_is(vault):
    vault.remember("伞在门后")
    huge = file_of(vault, "伞在门后").with_name("2020-01.md")
    huge.write_text("- 旧事\n", encoding="utf-8")
    os.truncate(huge, limits.VAULT_FILE_BYTES + 1)
    vault.engine.store.refresh(force=True)

    vault.remember("那年下了大雪", at="2020-01-05")
    doctor = run("doctor", "--vault", vault.path)

    assert doctor.returncode == 1
    assert doctor.stdout.count("2020-01.md") == doctor.stdout.count("32 MB") == 1
    assert set(texts(vault.memories())) == {"伞在门后", "那年下了大雪"}
    assert huge.stat().st_size == limits.VAULT_FILE_BYTES + 1


def test_a_hand_typed_memory_past_the_limit_is_kept_reported_and_found_by_its_start(vault, encoder):
    vault.remember("伞在门后")
    typed = "那年下了大雪" + "。" * limits.ENTRY_CHARS + "完"
    edit_by_hand(vault, file_of(vault, "伞在门后"), lambda text: f"{text}- {typed}\n")

    assert vault.recall("大雪")[0].text == typed
    assert vault.run("status").backlog == 0
    assert [str(limits.ENTRY_CHARS) in finding for finding in vault.run("doctor").findings] == [True]
