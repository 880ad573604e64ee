"""The night on the real DeepSeek Harness."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from support.mock_model import reply
from support.night import entry, task_of

FOUND = {
    "花生": entry("用户对花生过敏", "我对花生过敏", "user", "体"),
    "豆包": entry("用户养了一只叫豆包的橘猫", "养了一只橘猫，叫豆包", "fact", "美"),
}


def material_of(request):
    return json.loads(request.text[request.text.rindex('{"guide"' if '{"guide"' in request.text else '{"new"') :])


def scripted(request):
    material = material_of(request)
    if task_of(material) == "link":
        return reply('{"links": []}')
    entries = [found for word, found in FOUND.items() if word in str(material["chat"])]
    return reply(f"```json\n{json.dumps({'entries': entries})}\n```")


@pytest.mark.field_report(16, 17, 32)
def test_two_chats_become_a_dream_page_and_a_memory_recalled_the_next_day(dsh):
    dsh.set_time(datetime.now(UTC))
    dsh.vault.run("settings.set", name="night.at", value=f"{datetime.now(UTC) + timedelta(hours=12):%H:%M}")
    dsh.vault.remember("说话直接一点", kind="core")
    dsh.model.side_replies["plain"] = scripted
    dsh.say("first", "对了，我对花生过敏", reply("记住了。"))
    dsh.say("second", "我养了一只橘猫，叫豆包", reply("好可爱。"))
    dsh.command("hidden", "/nianlun incognito")
    dsh.say("hidden", "我打算辞职", reply("想清楚了吗？"))
    dsh.restart()

    dsh.command("third", "/nianlun dream")

    read = [said["text"] for request in dsh.model.sent(kind="plain") for said in material_of(request).get("chat", ())]
    assert read == ["对了，我对花生过敏", "记住了。", "我养了一只橘猫，叫豆包", "好可爱。"]
    dsh.vault.engine.store.refresh(force=True)
    page = dsh.vault.run("dream.read").message
    assert all(found["text"] in page for found in FOUND.values())
    dsh.set_time(datetime.now(UTC) + timedelta(days=1))
    assert "用户养了一只叫豆包的橘猫" in dsh.say("next day", "我那只橘猫豆包该打疫苗了吗", reply("该了。")).first.text
