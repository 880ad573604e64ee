"""Playing story.toml into a vault, with a clock that runs through the past year."""

import json
import random
import tomllib
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import tzlocal

from nianlun.api.vault import Vault
from nianlun.features.call import Call
from nianlun.hosts.panel.desk import OWNER
from nianlun.hosts.panel.rings import months_to
from nianlun.model.host import Completion, Host, Message, Route, Transcript
from nianlun.model.words import system_language

_ROUTE = Route("example", "example")
_THINGS_A_DAY = (0, 0, 0, 0, 1, 1, 1, 1, 2, 3)


def _in_language(value: Any, chinese: bool) -> Any:
    if isinstance(value, dict):
        return {name: _in_language(item, chinese) for name, item in value.items()}
    if isinstance(value, list):
        is_pair = len(value) == 2 and isinstance(value[0], str)
        return value[chinese] if is_pair else [_in_language(item, chinese) for item in value]
    return value


class _Storyteller(Host):
    """Stands in for the model, so that the example's dreams are real night runs."""

    keeps_transcripts = True

    def __init__(self) -> None:
        self.chats: list[Transcript] = []
        self.gathered: list[dict[str, str]] = []

    def default_route(self) -> Route:
        return _ROUTE

    def complete(self, route: Route, system: str, prompt: str, max_tokens: int) -> Completion:
        answer = {"entries": self.gathered, "links": [], "summaries": [], "sections": []}
        return Completion(json.dumps(answer), len(system + prompt) // 2)

    def transcripts(self, since: datetime) -> Sequence[Transcript]:
        return [chat for chat in self.chats if chat.messages[-1].at > since]


class Year:
    def __init__(self, path: Path) -> None:
        self._zone = tzlocal.get_localzone()
        self._today = datetime.now(self._zone).date()
        self._then: datetime | None = None
        self._host = _Storyteller()
        self.vault = Vault(path, now=lambda: self._then or datetime.now(self._zone), actor=OWNER, host=self._host)
        story = tomllib.loads(Path(__file__).with_name("story.toml").read_text(encoding="utf-8"))
        self._story = _in_language(story, system_language() == "zh")
        self._months = months_to(self._today)[:-1]
        self._events: list[list[tuple[str, str]]] = [[] for _ in self._months]

    def live(self) -> None:
        for day, scene in sorted(self._scenes(), key=lambda pair: pair[0]):
            self._then = datetime.combine(day, time(20, 5 + day.day), self._zone)
            scene()
        self._then = None
        self._leave_things_open()

    def _scenes(self) -> list[tuple[date, Callable[[], object]]]:
        months = self._months
        scenes: list[tuple[date, Callable[[], object]]] = [(months[0], self._begin), (months[6], self._settle_in)]
        for index, month in enumerate(months):
            following = (month + timedelta(31)).replace(day=1)
            scenes += [(month.replace(day=7 + 12 * at), partial(self._event, index, at)) for at in (0, 1)]
            scenes.append((following - timedelta(1), partial(self._close_month, index)))
        scenes += [(self._ago(20), self._take_stock), (self._ago(9), self._promise)]
        scenes.append((self._ago(3), partial(self.vault.serve, self._strew)))
        scenes += [(self._ago(2 - index), partial(self._chat, index)) for index in (0, 1)]
        return scenes

    def _ago(self, days: int) -> date:
        return self._today - timedelta(days)

    def _begin(self) -> None:
        story, run = self._story, self.vault.run
        run("persona.edit", **story["persona"])
        for name, text in story["anchors"].items():
            run("anchor.write", name=name, text=text)
        self._old_home = self.vault.remember(story["moved"][0], "user").id
        self._flat_hunt = self.vault.remember(story["archived"], "topic").id
        for memory in story["standing"]:
            if memory["kind"] in {"core", "rule", "user", "relationship"}:
                self.vault.remember(**memory)

    def _settle_in(self) -> None:
        story, run = self._story, self.vault.run
        self.vault.remember(story["moved"][1], "user", replaces=self._old_home)
        run("archive", id=self._flat_hunt)
        run("persona.edit", **story["persona_later"])
        run("persona.create", **story["second"])
        run("persona.create", **story["removed"])
        run("persona.remove", name=story["removed"]["name"])
        for skill in story["skills"]:
            run("skill.save", name=skill["name"], summary=skill["summary"], text=skill["text"])
            run("skill.always", name=skill["name"], on=skill["always"])
            if "later" in skill:
                run("skill.save", name=skill["name"], text=skill["text"] + skill["later"])
            if "archived" in skill:
                run("skill.archive", name=skill["name"])

    def _strew(self, call: Call) -> None:
        """The small things of the whole year, as one change: each change waits for the disk."""
        chance = random.Random(1)
        with call.change("remember"):
            for ago in range(3, (self._today - self._months[0]).days):
                for small in chance.sample(self._story["routine"], chance.choice(_THINGS_A_DAY)):
                    text, at = small["text"].format(n=chance.randint(3, 7)), datetime.combine(self._ago(ago), time(19))
                    self.vault.remember(text, "diary", at, tags=[small["axis"]])

    def _event(self, month: int, at: int) -> None:
        event = self._story["months"][month]["events"][at]
        saved = self.vault.remember(event["text"], "diary", tags=[event["axis"]], importance=4)
        self._events[month].append((str(saved.id), event["text"]))

    def _close_month(self, index: int) -> None:
        month, title, events = self._months[index], self._story["months"][index]["title"], self._events[index]
        text = "\n".join(f"- {text} [[{id}]]" for id, text in events)
        self.vault.run("period.write", when=f"{month:%Y-%m}", title=title, summary=events[1][1], text=text)
        if month.month == 12:
            told = zip(self._months[: index + 1], self._events, strict=False)
            text = "\n".join(f"{events[0][1]} [[{month:%Y-%m}]]" for month, events in told)
            self.vault.run("period.write", when=str(month.year), text=text, **self._story["year"])

    def _take_stock(self) -> None:
        story, run = self._story, self.vault.run
        for memory in story["standing"]:
            if memory["kind"] in {"project", "lesson", "topic"}:
                self.vault.remember(**memory, project=story["project"])
        overwork, refusal = self._events[3][1][0], self._events[7][0][0]
        run("link", id=overwork, to=refusal, type="cause")
        run("anchor.amend", name="you", text=story["amendment"], evidence=[refusal])
        for note in story["notes"]:
            saved = run("note.add", text=note["text"], why=note["why"])
            if "evicted" in note:
                run("note.evict", id=saved.id, why=note["evicted"])
        for judgment in story["judgments"]:
            saved = run("judgment.add", claim=judgment["claim"], why=judgment["why"], days=14)
            if "right" in judgment:
                run("judgment.settle", id=saved.id, right=judgment["right"], note=judgment["note"])
        run("private.write", **story["free_page"])

    def _promise(self) -> None:
        for promise in self._story["promises"]:
            self.vault.remember(promise["text"], due=self._today + timedelta(promise["days"]))

    def _chat(self, index: int) -> None:
        assert self._then
        scene, chat = self._story["chats"][index], self.vault.chat(f"evening-{index}")
        chat.context(scene["said"])
        if "saved" in scene:
            chat.run("remember", **scene["saved"])
        chat.run("private.diary.write", **self._story["private_diary"][index])
        self._host.chats.append(Transcript(chat.id, _ROUTE, (Message("user", scene["said"], self._then),)))
        self._host.gathered = [scene["gathered"]]
        self._then = self._then.replace(hour=23, minute=30)
        self.vault.run("dream")
        self._host.gathered = []

    def _leave_things_open(self) -> None:
        story, chat = self._story, self.vault.chat("today")
        self.vault.perform("remember", {"text": story["second_knows"]}, persona=story["second"]["name"])
        self.vault.run("backup.create")
        self.vault.run("handoff.write", **story["handoff"], project=story["project"])
        for text in story["conflict"]:
            self.vault.remember(text)
        for proposal in story["proposals"]:
            chat.run("remember", **proposal)
