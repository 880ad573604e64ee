"""Measure Nianlun and its peers on the same data, and print the tables of docs/benchmarks.md."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import report
from systems import SYSTEMS

from nianlun.search.encoder import encoder_folder, is_installed

# Past these sizes a peer takes too long to fill.
_LARGEST = {"mem0": 6000, "mempalace": 20_000, "mempalace-minilm": 6000, "nianlun-words": 0}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of labelled stores, as JSON Lines")
    parser.add_argument("work", type=Path, help="a folder for the stores that are built, and for results.json")
    parser.add_argument("--peers", type=Path, help="a folder with a virtual environment named after each peer")
    parser.add_argument("--only", nargs="+", choices=SYSTEMS, help="the others keep their last results")
    parser.add_argument(
        "--jobs", nargs="+", choices=["quality", "build", "speed"], default=["quality", "build", "speed"]
    )
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 6000, 20_000, 100_000])
    parser.add_argument("--plot", type=Path, help="where to write the SVG of latency against size")
    options = parser.parse_args()
    if not is_installed(encoder_folder()):
        parser.error("the encoder is not installed: run `nianlun encoder fetch`")
    if not any(options.data.glob("*.jsonl")):
        parser.error(f"{options.data} holds no .jsonl file")
    names = options.only or [name for name in SYSTEMS if options.peers or name.startswith("nianlun")]
    if not options.peers and not all(name.startswith("nianlun") for name in names):
        parser.error("a peer needs --peers")
    options.work.mkdir(parents=True, exist_ok=True)
    saved = options.work / "results.json"
    results = json.loads(saved.read_text(encoding="utf-8")) if saved.exists() else {}
    for job in options.jobs:
        for name in names:
            for size in [0] if job == "quality" else [n for n in options.sizes if n <= _LARGEST.get(name, n)]:
                print(job, name, size or "", file=sys.stderr)
                results.setdefault(name, {}).setdefault(str(size), {}).update(_measure(options, job, name, size))
                saved.write_text(json.dumps(results, indent=1), encoding="utf-8")
    print(report.tables(results))
    if options.plot:
        options.plot.write_text(report.plot(results), encoding="utf-8")


def _measure(options, job, name, size):
    folder = options.work.resolve() / f"{name}-{size}"
    if job != "speed":
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    python = sys.executable
    if not name.startswith("nianlun"):
        python = options.peers / name.partition("-")[0] / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # Every system keeps its caches and settings in the folder, and none sees the user's own.
    homes = ("HOME", "USERPROFILE", "XDG_CACHE_HOME", "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    environment = {**os.environ, **dict.fromkeys(homes, str(folder)), "NIANLUN_ENCODER": str(encoder_folder())}

    def child(job):
        command = [python, Path(__file__).with_name("measure.py"), job, name, folder, options.data, str(size)]
        printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
        return json.loads(printed.splitlines()[-1])

    def started():
        began = time.time()
        return child("start")["answered"] - began

    found = child(job)
    return {**found, "start": statistics.median(started() for _ in range(3))} if job == "speed" else found


if __name__ == "__main__":
    main()
