"""A process that writes, and prints what was acknowledged."""

import os
import sys

import nianlun


def write(path, name, count):
    with nianlun.open(path) as vault:
        for number in range(count):
            print(vault.remember(f"{name} {number}", kind="diary").id, flush=True)


def write_until_killed(path, rounds):
    """Forks, so that the hundreds of writers to kill do not each pay for the imports."""
    import random
    import signal

    from nianlun.features import gate, table

    table.operations()
    for round in range(rounds):
        if pid := os.fork():
            os.waitpid(pid, 0)
            continue
        chance = random.Random(round)

        def at_risk(function, chance=chance):
            def call(*arguments, **options):
                for step in (function, None):
                    if chance.random() < 0.02:
                        os.kill(os.getpid(), signal.SIGKILL)
                    if step:
                        result = step(*arguments, **options)
                return result

            return call

        os.replace, os.fsync, os.unlink = at_risk(os.replace), at_risk(os.fsync), at_risk(os.unlink)
        vault = nianlun.open(path)
        for number in range(1000):

            def pair(call, name=f"{round}x{number}"):
                with call.change("remember"):
                    for kind in ("diary", "conversation"):
                        gate.admit(call, gate.draft(call, kind, name))
                return name

            os.write(1, f"{vault.serve(pair)}\n".encode())


if __name__ == "__main__":
    job, path, *rest = sys.argv[1:]
    write(path, rest[0], int(rest[1])) if job == "write" else write_until_killed(path, int(rest[0]))
