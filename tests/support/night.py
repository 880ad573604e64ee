"""A host with chat logs and a scripted model, for night runs."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from nianlun.model.host import Completion, Host, Message, Route, Transcript

HOME = Route("deepseek", "chat")
_TASKS = {"chat": "distil", "new": "link", "month": "month", "year": "year", "memories": "fold"}


def task_of(material):
    return next(task for key, task in _TASKS.items() if key in material)


def entry(text, quote, kind="fact", axis="智", **fields):
    return {"text": text, "quote": quote, "kind": kind, "axis": axis, **fields}


def label(material, text):
    """The id under which the model was shown the memory that holds `text`."""
    shown = [item for key in ("new", "known", "memories") for item in material.get(key, ())]
    return next(item["id"] for item in shown if text in item["text"])


def usual_answer(material):
    """Keeps each message of the user's word for word, links nothing, and cites all that it is shown."""
    match task_of(material):
        case "distil":
            return {
                "entries": [entry(said["text"], said["text"]) for said in material["chat"] if said["who"] == "user"]
            }
        case "link":
            return {"links": []}
        case "fold":
            memories = material["memories"]
            groups = (memories[start : start + 12] for start in range(0, len(memories), 12))
            return {"summaries": [{"text": f"{g[0]['day']} 前后的旧事", "cites": [m["id"] for m in g]} for g in groups]}
    cites = [item["id"] for item in material.get("memories") or material["months"]]
    section = {"heading": "日常", "statements": [{"text": "过得很充实。", "cites": cites}]}
    return {"title": "平常的日子", "summary": "一切如常", "sections": [section]}


@dataclass
class Asked:
    route: Route
    task: str
    prompt: str


class NightHost(Host):
    """`answers[task]` is an answer, a function from the material to one, or a list of those to use in turn."""

    keeps_transcripts = True

    def __init__(self):
        self.route = HOME
        self.logs = defaultdict(list)
        self.answers = {}
        self.asked = []

    def default_route(self):
        return self.route

    def transcripts(self, since):
        later = ((key, tuple(one for one in log if one.at > since)) for key, log in self.logs.items())
        return [Transcript(chat, route, messages) for (chat, route), messages in later if messages]

    def complete(self, route, system, prompt, max_tokens):
        material = json.loads(prompt)
        task = task_of(material)
        self.asked.append(Asked(route, task, prompt))
        answer = self.answers.get(task, usual_answer)
        if isinstance(answer, list):
            answer = answer.pop(0) if answer else usual_answer
        answer = answer(material) if callable(answer) else answer
        if isinstance(answer, Completion):
            return answer
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        return Completion(text, len(system + prompt + text) // 2)


class Night:
    def __init__(self, vault, clock):
        self.vault, self.clock, self.host = vault, clock, NightHost()

    def chat(self, id="a", **options):
        return self.vault.chat(id, host=self.host, **options)

    def talk(self, text, reply="好的。", *, chat="a", route=HOME, save=None, **options):
        """One turn, in which the agent saves `save` if it is given. Takes a minute or two."""
        self.chat(chat, **options).context(text)
        turn = self.vault.engine.chats.find(chat).turn
        now = self.clock()
        said = [Message("user", text, now, turn), Message("assistant", reply, now + timedelta(seconds=5), turn)]
        self.host.logs[chat, route] += said
        saved = self.chat(chat, **options).run("remember", **{"quote": text, **save}) if save else None
        self.clock.advance(minutes=2)
        return saved

    def dream(self, **arguments):
        return self.vault.perform("dream", arguments, host=self.host)

    def tick(self):
        return self.vault.perform("night.tick", {}, host=self.host)

    def set(self, **values):
        for name, value in values.items():
            self.vault.run("settings.set", name=name.replace("__", "."), value=value)

    def sent(self, task=None):
        return "\n".join(asked.prompt for asked in self.host.asked if task in (None, asked.task))

    def texts(self):
        return sorted(hit.text for hit in self.vault.memories())

    def inbox(self):
        return self.vault.run("inbox.list")
