"""The data: labelled stores for quality, and stores of any size made from their text for speed."""

import json
import random
from datetime import datetime, timedelta
from pathlib import Path

NOW = "2027-01-04T20:00:00"
WRITTEN = Path(__file__).parent / "data" / "written.jsonl"
_SHORT_BYTES = 110
_TURNS_IN_A_CHAT = 20


def labelled(folder):
    """Every store in the folder's JSON Lines files and in ours, with its memories in the exchange format."""
    for path in [*sorted(Path(folder).glob("*.jsonl")), WRITTEN]:
        name = path.name.partition(".")[0]
        for line in path.read_text(encoding="utf-8").splitlines():
            store = json.loads(line)
            memories = [_exchanged(memory, dialogue=name == "locomo") for memory in store["memories"]]
            yield {"now": NOW, **store, "set": name, "memories": memories}


def _exchanged(memory, dialogue):
    record = {"text": memory["text"], "at": memory["at"], "ref": memory["id"], "kind": memory.get("kind", "diary")}
    if dialogue:
        speaker, _, text = memory["text"].partition(": ")
        record.update(text=text, speaker=speaker, chat=memory["at"], kind="conversation")
    return record


def sized(folder, size, seed=0):
    """Half English turns, half Chinese diary lines and facts. Each text joins parts of several, so none repeats."""
    memories = [memory for store in labelled(folder) for memory in store["memories"]]
    english = [memory["text"].split() for memory in memories if memory["text"].isascii()]
    chinese = [memory["text"] for memory in memories if len(memory["text"].encode()) > 2 * len(memory["text"])]
    chance, end = random.Random(seed), datetime.fromisoformat(NOW)
    for number in range(size):
        chat = number // (2 * _TURNS_IN_A_CHAT)
        at = end - timedelta(days=730 * (1 - chat * 2 * _TURNS_IN_A_CHAT / size))
        record = {"ref": str(number), "at": at.isoformat(timespec="seconds")}
        if number % 2:
            one, other = chance.sample(english, 2)
            text = " ".join(one[: len(one) // 2] + other[len(other) // 2 :])
            speaker = ("Ada", "Ben")[number // 2 % 2]
            yield {**record, "text": text, "kind": "conversation", "speaker": speaker, "chat": f"c{chat}"}
        else:
            text = "，".join(part[chance.randrange(len(part) // 2) :] for part in chance.sample(chinese, 3))
            yield {**record, "text": text, "kind": "diary" if number % 6 else "fact"}


def messages(folder):
    """Short queries, as many Chinese as English; and long messages, some of them pasted logs."""
    stores = list(labelled(folder))
    texts = [query["text"] for store in stores for query in store["queries"]]
    short = [text for text in texts if len(text.encode()) <= _SHORT_BYTES]
    chance = random.Random(0)
    english, chinese = ([text for text in short if text.isascii() == wanted] for wanted in (True, False))
    count = min(100, len(english), len(chinese))
    short = chance.sample(english, count) + chance.sample(chinese, count)
    chance.shuffle(short)
    long = sorted(texts, key=lambda text: -len(text.encode()))[:60]
    lines = (
        f"12:{n // 60 % 60:02}:{n % 60:02} INFO request {chance.getrandbits(64):x} took {n} ms" for n in range(2000)
    )
    log = "\n".join(lines)
    return short, long[:20] + ["\n".join(long[n : n + 20]) for n in range(5)] + [log + text for text in long[:5]]
