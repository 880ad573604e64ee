import pytest
from support.siyuan import WRITES
from support.vaults import edit_by_hand, file_of, files_holding

import nianlun

FACTS = "/default/memories/fact/2027-01"


def sync(vault):
    return vault.run("mirror.sync")


def write(vault, path, text):
    edit_by_hand(vault, vault.path / "personas/default" / path, lambda _: text)


def test_the_notebook_gets_the_vaults_tree_and_a_second_sync_writes_nothing(vault, siyuan):
    vault.remember("不喝冰的")
    vault.remember("去了西湖", kind="diary")

    assert sync(vault).problem == ""

    assert siyuan.tree() == [
        *("/default", "/default/days", "/default/days/2027", "/default/days/2027/01"),
        *("/default/days/2027/01/2027-01-04", "/default/memories", "/default/memories/fact", FACTS),
    ]
    assert siyuan.at(FACTS).text.endswith("- 2027-01-04 不喝冰的\n")
    siyuan.calls.clear()
    assert sync(vault).written == 0
    assert not WRITES.intersection(siyuan.calls)


def test_nothing_is_contacted_until_it_is_switched_on(vault, siyuan):
    vault.run("settings.set", name="mirror.on", value=False)
    vault.remember("不喝冰的")

    vault.run("night.tick")

    assert (sync(vault).on, siyuan.calls) == (False, [])


def test_edits_archiving_and_erasure_follow_in_the_same_document(vault, siyuan):
    ids = [vault.remember(text).id for text in ("不喝冰的", "养了一只猫", "在学吉他")]
    write(vault, "dreams/2027-01-03.md", f"记下 [[{ids[1]}]]")
    sync(vault)
    document = siyuan.at(FACTS).id
    assert "养了一只猫" in siyuan.at("/default/dreams/2027-01-03").text

    edit_by_hand(vault, file_of(vault, "不喝冰的"), lambda text: text.replace("冰的", "咖啡"))
    vault.archive(ids[1])
    vault.erase(ids[2])
    sync(vault)

    assert siyuan.at(FACTS).id == document
    assert [word in siyuan.all_text() for word in ("咖啡", "冰的", "猫", "吉他")] == [True, False, False, False]
    vault.erase(ids[0])
    sync(vault)
    assert not [path for path in siyuan.tree() if "memories" in path]


def test_the_owners_documents_are_never_changed_or_removed(vault, siyuan):
    box = siyuan.createNotebook("记忆")["notebook"]["id"]
    namesake = siyuan.add(box, None, "default", "我的")
    saved = vault.remember("不喝冰的")
    sync(vault)
    child = siyuan.add(box, siyuan.at(FACTS), "批注", "我的")
    copy = siyuan.add(box, None, "副本", "我的")
    copy.attrs = dict(siyuan.at(FACTS).attrs)

    vault.erase(saved.id)
    sync(vault)

    assert [siyuan.docs[doc.id].text for doc in (namesake, child, copy)] == ["我的"] * 3
    assert namesake.attrs == {}
    assert not [doc for doc in siyuan.docs.values() if doc.parent is namesake]
    assert "冰的" not in siyuan.all_text()


def test_two_vaults_in_one_notebook_leave_each_other_alone(vault, siyuan, tmp_path, clock):
    vault.remember("不喝冰的")
    sync(vault)
    with nianlun.open(tmp_path / "other", now=clock) as other:
        for name, value in {"url": siyuan.url, "notebook": "记忆", "on": True}.items():
            other.run("settings.set", name=f"mirror.{name}", value=value)
        other.remember("在学吉他")
        sync(other)
    sync(vault)

    assert "不喝冰的" in siyuan.all_text()
    assert "在学吉他" in siyuan.all_text()


@pytest.mark.parametrize("route", ["createNotebook", "createDocWithMd", "setBlockAttrs", "updateBlock"])
def test_a_request_that_was_carried_out_but_not_answered_makes_no_twin(vault, siyuan, route):
    vault.remember("不喝冰的")
    siyuan.unanswered.add(route)

    assert "not answering" in sync(vault).problem
    assert sync(vault).problem == ""

    assert siyuan.tree() == ["/default", "/default/memories", "/default/memories/fact", FACTS]
    assert len(siyuan.notebooks) == 1


@pytest.mark.parametrize("route", ["createDocWithMd", "setBlockAttrs", "updateBlock", "removeDocByID"])
def test_a_success_reply_for_what_was_not_done_is_found_out_and_made_good(vault, siyuan, route):
    gone = vault.remember("在学吉他", kind="topic")
    sync(vault)
    vault.archive(gone.id)
    vault.remember("不喝冰的")
    siyuan.swallowed.add(route)

    assert "did not carry out" in sync(vault).problem

    siyuan.swallowed.clear()
    assert sync(vault).problem == ""
    assert siyuan.tree() == ["/default", "/default/memories", "/default/memories/fact", FACTS]
    assert "不喝冰的" in siyuan.at(FACTS).text


def test_neither_lost_state_nor_an_empty_index_nor_many_documents_make_twins(vault, siyuan):
    for number in range(70):
        write(vault, f"skills/{number}.md", "内容")
    sync(vault)
    before = siyuan.tree()

    (vault.engine.state / "mirror.json").unlink()
    assert sync(vault).written == 0
    siyuan.indexing = False
    assert sync(vault).written == 0

    assert siyuan.tree() == before


def test_siyuan_being_closed_is_a_status_line_and_it_is_tried_every_half_hour(vault, siyuan, clock):
    vault.remember("不喝冰的")
    siyuan.running = False
    vault.run("night.tick")
    assert "not answering" in vault.run("mirror.status").message

    siyuan.running = True
    clock.advance(minutes=29)
    vault.run("night.tick")
    assert siyuan.calls == []
    clock.advance(minutes=1)
    vault.run("night.tick")
    assert vault.run("mirror.status").synced == clock()


def test_a_renamed_notebook_is_followed_and_a_closed_one_is_waited_for(vault, siyuan):
    vault.remember("不喝冰的")
    sync(vault)
    before = siyuan.tree()
    siyuan.notebooks[0].update(name="别的名字", closed=True)

    assert "别的名字 is closed" in sync(vault).problem
    siyuan.notebooks[0]["closed"] = False
    assert sync(vault).problem == ""
    assert (len(siyuan.notebooks), siyuan.tree()) == (1, before)


def test_a_read_only_kernel_is_reported(vault, siyuan):
    siyuan.read_only = True
    assert "read-only" in sync(vault).problem


def test_the_token_comes_from_the_named_variable_and_reaches_no_file(vault, siyuan, monkeypatch, home):
    siyuan.token = "t0ken4test"
    assert "token" in sync(vault).problem

    vault.run("settings.set", name="mirror.token_variable", value="MY_NOTES")
    monkeypatch.setenv("MY_NOTES", "t0ken4test\n")

    assert sync(vault).problem == ""
    assert files_holding("t0ken4test", vault.path, home) == []


def test_private_pages_go_only_by_their_own_switch_and_leave_with_it(vault, siyuan):
    write(vault, "private/free/a/b/c/d/e/心事 .sy.md", "悄悄话")
    sync(vault)
    assert siyuan.tree() == []

    vault.run("settings.set", name="mirror.private", value=True)
    assert sync(vault).problem == ""
    assert "悄悄话" in siyuan.at("/default/private/free/a/b/c/d／e／心事 ．sy").text

    vault.run("settings.set", name="mirror.private", value=False)
    sync(vault)
    assert siyuan.tree() == []


def test_text_stays_text_and_secrets_are_masked(vault, siyuan):
    vault.remember('模板 {{SELECT * FROM blocks}}\n{: id="x"}\n# <img src=x> ![](pic.png)')
    key = "sk-" + "a1B2c3D4" * 4
    write(vault, "skills/部署.md", f"# 步骤\n{{: custom-x}}\n<script>x</script> {key}")

    assert sync(vault).problem == ""

    assert [text for text in ("{{", "{:", "<img", "<script", "![", key) if text in siyuan.all_text()] == []
    assert "\n  \\# " in siyuan.at(FACTS).text
    assert "\n# 步骤" in siyuan.at("/default/skills/部署").text


def test_a_file_that_cannot_be_read_is_not_taken_as_deleted(vault, siyuan):
    write(vault, "skills/部署.md", "先备份")
    sync(vault)
    (vault.path / "personas/default/skills/部署.md").write_bytes("先备份再说".encode("gbk"))

    assert "could not be read" in sync(vault).problem
    assert "先备份" in siyuan.at("/default/skills/部署").text


def test_an_address_without_a_scheme_names_the_cause(vault, siyuan):
    vault.run("settings.set", name="mirror.url", value=siyuan.url.removeprefix("http://"))
    assert "http://" in sync(vault).problem


def test_what_is_marked_to_stay_home_is_not_mirrored_even_through_a_page_that_cites_it(vault, siyuan):
    saved = vault.remember("在吃抗抑郁药", tags=["nosync"])
    vault.remember("工资三万", tags=["sensitive"])
    write(vault, "dreams/2027-01-03.md", f"记下 [[{saved.id}]]")
    write(vault, "private/free/.nosync/心事.md", "悄悄话")
    vault.run("settings.set", name="mirror.private", value=True)

    sync(vault)

    assert siyuan.tree() == ["/default", "/default/dreams", "/default/dreams/2027-01-03"]
    assert "抑郁" not in siyuan.all_text()
