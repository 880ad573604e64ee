"""The `nianlun` command. Only the command that was asked for is loaded, which keeps start-up quick."""

import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence

from nianlun.model.errors import NianlunError, cause_of
from nianlun.model.words import chapter, say


def command_names() -> list[str]:
    return [key.removeprefix("command_") for key in chapter("cli") if key.startswith("command_")]


def overview() -> str:
    rows = "\n".join(f"  {name:<12}{say(f'cli.command_{name}')}" for name in command_names())
    return say("cli.overview", commands=rows)


def main(arguments: Sequence[str] | None = None) -> None:
    # Pipes on Windows default to a code page that cannot hold every character.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    words = _command_first(list(sys.argv[1:] if arguments is None else arguments))
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    if not words or words[0] in {"--help", "-h"}:
        print(overview())
        return
    if words[0] == "--version":
        from importlib.metadata import version

        print(f"nianlun {version('nianlun')}")
        return
    if words[0] not in command_names():
        print(say("cli.unknown", known=", ".join(command_names())), file=sys.stderr)
        raise SystemExit(2)
    _hasten(words[0])
    from nianlun.hosts.cli.dispatch import dispatch

    try:
        dispatch(words)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        print(_explained(error), file=sys.stderr)
        raise SystemExit(1) from None


def _hasten(command: str) -> None:
    """Most of a command's time is start-up, which makes many objects and hardly any garbage."""
    gc.set_threshold(50_000)
    if command in {"recall", "context"}:
        from nianlun.search import encoder

        if found := encoder.installed():
            encoder.loading(found)


def _explained(error: Exception) -> str:
    if isinstance(error, NianlunError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return say("cli.bad_path", path=error.filename, cause=cause_of(error))
    # The type and the place only: an exception's message may quote a memory.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return say("cli.crashed", cause=f"{type(error).__name__}, {os.path.basename(frame.filename)}:{frame.lineno}")


def _command_first(words: list[str]) -> list[str]:
    """`--vault` and `--json` may also stand before the command."""
    leading: list[str] = []
    while words and (words[0] in {"--vault", "--json"} or words[0].startswith("--vault=")):
        size = 2 if words[0] == "--vault" else 1
        leading, words = leading + words[:size], words[size:]
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], *leading, *words[end:]] if words else []
