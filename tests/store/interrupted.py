"""Kills an erasure, a restore or a move at each of its renames and deletions, and checks what is left."""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import nianlun
from nianlun.features import table

TEXT, QUOTE = "用户确诊了甲状腺结节", "我查出来甲状腺有个结节"


def prepare(path):
    with nianlun.open(path) as vault:
        vault.remember("伞在门后")
        backup = vault.run("backup.create")
        chat = vault.chat("c")
        chat.context(QUOTE)
        saved = chat.run("remember", text=TEXT, kind="user", quote=QUOTE)
        chat.run("remember", text="去过医院", kind="diary", quote=QUOTE)
    return {
        "erase": ("erase", {"id": saved.id}),
        "restore": ("backup.restore", {"name": backup.name}),
        "move": ("vault.move", {"path": str(path.with_name("moved"))}),
    }


def die_at(fatal):
    calls = itertools.count()

    def at_risk(function):
        def call(*arguments, **options):
            if next(calls) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return call

    os.replace, os.unlink, os.utime = map(at_risk, (os.replace, os.unlink, os.utime))


def outcome(job, path):
    moved = (path.with_name("moved") / "nianlun.toml").exists()
    with nianlun.open(path.with_name("moved") if moved else path) as vault:
        held = {memory.text for memory in vault.memories()}
        assert vault.run("doctor").findings == ()
    if held == {"伞在门后", "去过医院", TEXT}:
        return "after" if moved else "before"
    assert held == {"erase": {"伞在门后", "去过医院"}, "restore": {"伞在门后"}}[job]
    if job == "erase":
        assert [
            file for file in path.parent.rglob("*") if file.is_file() and "甲状腺".encode() in file.read_bytes()
        ] == []
    return "after"


def main(folder, job):
    path, spare = folder / "now/vault", folder / "spare"
    os.environ["NIANLUN_HOME"] = str(path.with_name("own"))
    table.operations()
    operation, arguments = prepare(path)[job]
    shutil.copytree(path.parent, spare)
    for fatal in itertools.count():
        if not (pid := os.fork()):
            vault = nianlun.open(path)
            vault.memories()
            die_at(fatal)
            vault.run(operation, **arguments)
            os._exit(0)
        status = os.waitpid(pid, 0)[1]
        print(outcome(job, path), flush=True)
        if not os.WIFSIGNALED(status):
            return
        shutil.rmtree(path.parent)
        shutil.copytree(spare, path.parent)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
