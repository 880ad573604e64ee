"""Times the panel's pages on a vault of 100,000 made-up memories: `python tests/panel/measure.py [FOLDER]`.

A FOLDER is kept, so that a second run need not fill it again.
"""

import os
import random
import statistics
import sys
import time
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import nianlun
from nianlun.hosts import panel
from nianlun.hosts.panel.views import NAVIGATION
from nianlun.model.entry import Entry, new_id

MEMORIES = 100_000
RUNS = 9
KINDS = {"conversation": 35, "fact": 25, "diary": 20, "project": 10, "topic": 5, "lesson": 3, "user": 2}
WORDS = ("咖啡", "部署", "会议", "跑步", "妈妈", "成都", "数据库", "电影", "医生", "预算", "钢琴", "火车")


def fill(call):
    """All within one year, which is the worst case for the Overview and the Timeline."""
    chance, now = random.Random(1), call.now().replace(microsecond=0)
    with call.change("import") as change:
        for kind in chance.choices(list(KINDS), list(KINDS.values()), k=MEMORIES):
            text = "".join(chance.sample(WORDS, 2) + [chr(0x4E00 + chance.randrange(3000)) for _ in range(30)])
            entry = Entry(
                *(new_id(), call.persona, kind, text, now - timedelta(minutes=chance.randrange(525_600))),
                state="archived" if chance.random() < 0.03 else "active",
                project=f"p{chance.randrange(40)}" if kind == "project" else None,
                tags=(chance.choice("德智体美劳"),),
                due=now.date() + timedelta(chance.randrange(1, 300)) if chance.random() < 0.002 else None,
            )
            change.put(entry)


def addresses(vault):
    hit = vault.recall("", limit=1)[0]
    filters = ("query=咖啡跑步", "query=咖啡&kind=diary&p=3", "kind=lesson", "project=p7", "state=frozen", "p=100")
    return [
        *(name for group in NAVIGATION for name in group),
        *(f"memories&{query}" for query in filters),
        *("core", "dates", "dreams", "persona", "anchors", "versions", "judgments", "chat&chat=a", "history&who=agent"),
        *(f"memory&id={hit.id}", f"erase&id={hit.id}", f"day&when={hit.at:%Y-%m-%d}"),
        *(f"period&name={hit.at:%Y-%m}", f"period&name={hit.at:%Y}"),
    ]


def once(vault, address):
    wall, cpu = time.perf_counter(), time.thread_time()
    status, _, _ = panel.forward(vault, "GET", f"page={address}", {}, b"")
    assert status == 200, address
    return 1000 * (time.perf_counter() - wall), 1000 * (time.thread_time() - cpu)


def main(folder):
    os.environ["NIANLUN_HOME"] = folder
    with nianlun.open(Path(folder) / "vault") as vault:
        vault.run("settings.set", name="snapshots", value=0)
        if not vault.run("status").memories:
            vault.serve(fill)
        started = time.perf_counter()
        panel.warm(vault)
        print(f"warming up: {time.perf_counter() - started:.2f} s")
        print("first  median  slowest  median CPU (ms)")
        for address in addresses(vault):
            if address.startswith("chat"):
                vault.chat("a").context("咖啡")
            first = once(vault, address)[0]
            wall, cpu = zip(*(once(vault, address) for _ in range(RUNS)), strict=True)
            print(
                f"{first:5.0f} {statistics.median(wall):7.0f} {max(wall):8.0f} {statistics.median(cpu):7.0f}  {address}"
            )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
