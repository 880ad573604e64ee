"""One measurement of one system, in a process of its own. `run.py` starts it; the last line printed is the result."""

import json
import statistics
import sys
import time
from collections import defaultdict
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp

import stores
from systems import SYSTEMS, Nianlun


def quality(system, folder, data, _):
    shares = defaultdict(lambda: defaultdict(list))
    for store in stores.labelled(data):
        found = shares[store["set"]]
        with closing(system(Path(mkdtemp(dir=folder)), store["now"])) as opened:
            opened.load(store["memories"])
            for query in store["queries"]:
                gold = set(query["gold"])
                found["recall"].append(len(gold.intersection(opened.search(query["text"]))) / len(gold))
            found["unrelated"] += [bool(opened.inject(prompt)) for prompt in store["unrelated"]]
            if isinstance(opened, Nianlun):
                found["injected"] += [not set(q["gold"]).isdisjoint(opened.inject(q["text"])) for q in store["queries"]]
    sets = {name: {what: 100 * statistics.mean(v) for what, v in found.items()} for name, found in shares.items()}
    return {"version": version(system.package), "sets": sets}


def build(system, folder, data, size):
    memories = list(stores.sized(data, size))
    with closing(system(folder, stores.NOW)) as opened:
        began = time.perf_counter()
        if not isinstance(opened, Nianlun):
            opened.load(memories)
            return {"import": time.perf_counter() - began}
        opened.load(memories, wait=False)
        assert opened.search(memories[0]["text"], wait=False)
        by_words = time.perf_counter() - began
        opened.vault.engine.search.catch_up(wait=True)
        return {"import": by_words, "import with vectors": time.perf_counter() - began}


def start(system, folder, data, _):
    """Ends at the first answer. The parent knows when the process began."""
    with closing(system(folder, stores.NOW)) as opened:
        assert opened.search("周末和朋友去了哪里 dog", **({"wait": False} if isinstance(opened, Nianlun) else {}))
        return {"answered": time.time()}


def speed(system, folder, data, _):
    import psutil

    short, long = stores.messages(data)
    with closing(system(folder, stores.NOW)) as opened:
        for query in short[:10]:
            opened.search(query)
        found = {"recall": timed(opened.search, short)}
        if isinstance(opened, Nianlun):
            from nianlun.search.encoder import installed, loading

            encoder = loading(installed()).result()
            found["embedding"] = timed(lambda text: encoder.embed([text]), short)
            chats = [opened.vault.chat(f"speed-{time.time()}-{n // 10}") for n in range(len(short))]
            found["context"] = timed(lambda text: chats.pop().context(text), short)
            found["long context"] = timed(opened.vault.chat(f"long-{time.time()}").context, long)
        if opened.add:
            facts = [memory["text"] for memory in stores.sized(data, 100, seed=time.time())]
            found["write"] = timed(opened.add, facts)
        return {**found, "resident": psutil.Process().memory_info().rss / 1e6}


def timed(work, texts):
    times = []
    for text in texts:
        began = time.perf_counter()
        work(text)
        times.append(1000 * (time.perf_counter() - began))
    return {"p50": statistics.median(times), "p95": statistics.quantiles(times, n=20, method="inclusive")[-1]}


if __name__ == "__main__":
    job, name, folder, data, size = sys.argv[1:]
    jobs = {"quality": quality, "build": build, "start": start, "speed": speed}
    print(json.dumps(jobs[job](SYSTEMS[name], Path(folder), data, int(size))))
